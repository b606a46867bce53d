"""A sum, maximum or soft maximum of |gain| |x − c|, or of x + c, for every pair of rows.

Each lane of a warp takes its own features, and holds a whole tile of pairs in its registers.
"""

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

from dendril.kernels.pairs import Reduce
from dendril.nn.gpu.shared import INFINITY, OPTIONS, blocks, share, side, softened

_LANES = 32
_BUSY = 1 << 12  # programs that keep a large card busy
_GRADIENT_TILE = 4, 128
_LEAST_RUN = 16  # of rows, in each partial sum of a gradient


def reduce_pairs(
    reduce: Reduce,
    x: Tensor,
    c: Tensor,
    gain: Tensor | None,
    temperature: Tensor | None,
    out: Tensor,
    winners: Tensor | None = None,
    sign: int = 1,
) -> None:
    """With a sign of −1 it is the minimum. The first NaN, or else the first best term, wins."""
    (*batch, rows, columns), depth = out.shape, x.shape[-1]
    lanes = side(depth, _LANES)
    # The larger tile would leave a card idle on a small result, and spill float64 from registers.
    most = 8 if out.numel() >= 16 * _BUSY and x.dtype is torch.float32 else 4
    height, width = side(rows, most * _LANES // lanes), side(columns, most)
    programs = math.prod(batch) * blocks(rows, height) * blocks(columns, width)
    settings = rows, columns, depth, reduce, sign, height, width, lanes
    _reduce[programs,](*_dense(x, c, gain), temperature, out, winners, *settings, **OPTIONS)


def pair_gradients(
    reduce: Reduce,
    gradient: Tensor,
    found: Tensor,
    x: Tensor,
    c: Tensor,
    gain: Tensor | None,
    temperature: Tensor | None,
    for_weights: bool,
) -> list[Tensor]:
    """Those of x, and `for_weights` of c and any gain. `found` is the result, or its winners."""
    (*batch, rows, columns), depth = gradient.shape, x.shape[-1]
    operands = *_dense(gradient, found, x, c, gain), temperature

    def sweep(own: Tensor, others: int, is_weight: bool) -> list[Tensor]:
        lanes = side(depth, _GRADIENT_TILE[1])
        height = side(own.shape[-2], math.prod(_GRADIENT_TILE) // lanes)
        programs = math.prod(batch) * blocks(own.shape[-2], height) * blocks(depth, lanes)
        run = max(_LEAST_RUN, blocks(others, blocks(_BUSY, programs)))
        runs, has_gain = blocks(others, run), is_weight and gain is not None
        sums = [own.new_empty((runs, *own.shape)) for _ in range(1 + has_gain)]
        settings = rows, columns, depth, run, own.numel(), reduce, is_weight, height, lanes
        _spread[programs, runs](*operands, sums[0], sums[-1], *settings, **OPTIONS)
        return [torch.sum(each, 0) if runs > 1 else each[0] for each in sums]

    return sweep(x, columns, False) + (sweep(c, rows, True) if for_weights else [])


def _dense(*tensors: Tensor | None) -> list[Tensor | None]:
    return [None if each is None else each.contiguous() for each in tensors]


@triton.jit
def _program(AXIS: tl.constexpr) -> tl.tensor:
    return tl.program_id(AXIS).to(tl.int64)


@triton.jit
def _terms(
    X: tl.tensor,
    C: tl.tensor,
    GAIN: tl.tensor,
    i: tl.tensor,
    j: tl.tensor,
    k: tl.tensor,
    depth: tl.tensor,
    SIGN: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Also x and c. i and j are where the rows start. Past their ends, no term can win."""
    c = tl.load(C + j + k, k < depth, 0)
    if GAIN is None:
        x, c = tl.load(X + i + k, k < depth, -SIGN * INFINITY) * SIGN, c * SIGN
        terms = x + c
    else:
        x = tl.load(X + i + k, k < depth, 0)
        terms = tl.abs(x - c) * tl.abs(tl.load(GAIN + j + k, k < depth, 0))
    return terms, x, c


@triton.jit(do_not_specialize=["rows", "columns", "depth"])  # wide loads would break up the tile
def _reduce(
    X: tl.tensor,
    C: tl.tensor,
    GAIN: tl.tensor,
    TEMPERATURE: tl.tensor,
    OUT: tl.tensor,
    WINNERS: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    depth: tl.tensor,
    REDUCE: tl.constexpr,
    SIGN: tl.constexpr,
    HEIGHT: tl.constexpr,
    WIDTH: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    tile, down, across = _program(0), tl.cdiv(rows, HEIGHT), tl.cdiv(columns, WIDTH)
    item = tile // across // down
    row = tile // across % down * HEIGHT + tl.arange(0, HEIGHT)[:, None]
    column = tile % across * WIDTH + tl.arange(0, WIDTH)[None, :]
    i = ((item * rows + tl.minimum(row, rows - 1)) * depth)[:, :, None]  # the edge repeats
    j = ((item * columns + tl.minimum(column, columns - 1)) * depth)[:, :, None]
    lane = tl.arange(0, LANES)[None, None, :]
    total = tl.zeros((HEIGHT, WIDTH, LANES), OUT.dtype.element_ty)

    if REDUCE == "sum":
        for start in range(0, depth, LANES):
            total += _terms(X, C, GAIN, i, j, start + lane, depth, SIGN)[0]
        top = tl.sum(total, 2)
    else:
        best, winner = total - INFINITY, tl.zeros(total.shape, tl.int32)
        x_nan, c_nan = tl.zeros_like(i + lane) + depth, tl.zeros_like(j + lane) + depth
        x_nan, c_nan = x_nan.to(tl.int32), c_nan.to(tl.int32)
        for start in range(0, depth, LANES):
            k = start + lane
            terms, x, c = _terms(X, C, GAIN, i, j, k, depth, SIGN)
            if GAIN is None:  # the NaN of −∞ + ∞ must lose, so only the operands' own counts
                x_nan = tl.minimum(x_nan, tl.where(x == x, depth, k))
                c_nan = tl.minimum(c_nan, tl.where(c == c, depth, k))
                wins = terms > best
            else:
                wins = ~(terms <= best) & (best == best)
            best, winner = tl.where(wins, terms, best), tl.where(wins, k, winner)
        if GAIN is None:
            first_nan = tl.minimum(tl.min(x_nan, 2), tl.min(c_nan, 2))
        else:
            first_nan = tl.min(tl.where(best == best, depth, winner), 2)
        top = tl.max(best, 2)
        first = tl.min(tl.where(best == top[:, :, None], winner, depth), 2)
        if REDUCE == "soft":
            temperature = tl.load(TEMPERATURE)
            for start in range(0, depth, LANES):
                terms = _terms(X, C, GAIN, i, j, start + lane, depth, SIGN)[0]
                shares = share(terms, top[:, :, None], 1 / temperature)
                total += shares if GAIN is None else tl.where(start + lane < depth, shares, 0)
            top = softened(top, tl.sum(total, 2), temperature)
        top = tl.where(first_nan < depth, float("nan"), top)

    place, is_inside = (item * rows + row) * columns + column, (row < rows) & (column < columns)
    tl.store(OUT + place, top * SIGN + 0, is_inside)  # adding 0 turns −0 into 0
    if WINNERS is not None:
        tl.store(WINNERS + place, tl.where(first_nan < depth, first_nan, first), is_inside)


@triton.jit(do_not_specialize=["rows", "columns", "depth", "run", "size"])
def _spread(
    GRADIENT: tl.tensor,
    FOUND: tl.tensor,
    X: tl.tensor,
    C: tl.tensor,
    GAIN: tl.tensor,
    TEMPERATURE: tl.tensor,
    TO: tl.tensor,
    TO_GAIN: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    depth: tl.tensor,
    run: tl.tensor,
    size: tl.tensor,
    REDUCE: tl.constexpr,
    IS_WEIGHT: tl.constexpr,
    HEIGHT: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """A tile of the gradient of x, or of the weights, from one run of the other side's rows."""
    count, others = columns if IS_WEIGHT else rows, rows if IS_WEIGHT else columns
    tile, down, across = _program(0), tl.cdiv(count, HEIGHT), tl.cdiv(depth, LANES)
    item, first = tile // across // down, _program(1) * run
    own = tl.minimum(tile // across % down * HEIGHT + tl.arange(0, HEIGHT), count - 1)[:, None]
    k = tile % across * LANES + tl.arange(0, LANES)[None, :]
    total = tl.zeros((HEIGHT, LANES), TO.dtype.element_ty)
    growth = total

    for other in range(first, tl.minimum(first + run, others)):
        row, column = other if IS_WEIGHT else own, own if IS_WEIGHT else other
        i, j = (item * rows + row) * depth, (item * columns + column) * depth
        terms, x, c = _terms(X, C, GAIN, i, j, k, depth, 1)
        place = (item * rows + row) * columns + column
        part, found = tl.load(GRADIENT + place), tl.load(FOUND + place)
        if REDUCE == "soft":
            part = tl.where(found == found, part, float("nan"))
            part = part * share(terms, found, 1 / tl.load(TEMPERATURE))
        elif REDUCE == "max":
            part = tl.where(k == found, part, 0)
        if GAIN is None:
            total += part
        else:
            slope = tl.where(x > c, part, tl.where(x < c, -part, 0))
            total += slope * tl.abs(tl.load(GAIN + j + k, k < depth, 0))
            growth += tl.where(part == 0, 0, part * tl.abs(x - c))

    place = (item * count + own) * depth + k
    written = _program(1) * size + place
    if IS_WEIGHT and GAIN is not None:
        total, gain = -total, tl.load(GAIN + place, k < depth)
        tl.store(TO_GAIN + written, tl.where(gain < 0, -growth, growth), k < depth)
    tl.store(TO + written, total, k < depth)
