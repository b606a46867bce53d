"""The hard or soft maximum, or minimum, of pixel + weight over each window of a plane."""

import math

import triton
import triton.language as tl
from torch import Tensor

from dendril.kernels.windows import Windows
from dendril.nn.gpu.shared import INFINITY, OPTIONS, blocks, share, side, softened

_PIXELS = 256  # in a program, which takes several planes if they are small


def window_extremes(
    x: Tensor,
    weight: Tensor,
    temperature: Tensor | None,
    windows: Windows,
    sign: int,
    out: Tensor,
    winners: Tensor,
) -> None:
    planes, pixels = math.prod(x.shape[:-2]), math.prod(windows.counts)
    length = side(pixels, _PIXELS)
    programs = blocks(planes, _PIXELS // length) * blocks(pixels, length)
    tensors = x.contiguous(), weight.contiguous(), temperature, out, winners
    _extremes[programs,](
        *tensors, planes, *_geometry(windows), sign, _PIXELS // length, length, **OPTIONS
    )


def window_gradients(
    gradient: Tensor,
    found: Tensor,
    x: Tensor,
    weight: Tensor,
    temperature: Tensor | None,
    windows: Windows,
    sign: int,
) -> tuple[Tensor, Tensor]:
    """Those of x and the weights. `found` is the winning taps, or a soft maximum's values."""
    planes, phase = math.prod(x.shape[:-2]), list(map(blocks, windows.padded, windows.steps))
    length = side(math.prod(phase), _PIXELS)
    pieces = blocks(math.prod(phase), length)
    programs = blocks(planes, _PIXELS // length) * pieces * math.prod(windows.steps)
    to_x, sums = x.new_empty(x.shape), x.new_empty((pieces, *weight.shape))
    if temperature is not None:  # a hard maximum reads neither
        x, weight = x.contiguous(), weight.contiguous()
    tensors = gradient.contiguous(), found.contiguous(), x, weight, temperature, to_x, sums
    settings = planes, *phase, *_geometry(windows), sign, _PIXELS // length, length
    _spread[programs,](*tensors, *settings, **OPTIONS)
    return to_x, sums.sum(0) if pieces > 1 else sums[0]


def _geometry(windows: Windows) -> tuple[object, ...]:
    left, _, top, _ = windows.padding
    index = tl.int32 if math.prod(windows.padded) < 1 << 28 else tl.int64  # within a plane
    return *windows.plane, *windows.counts, top, left, *windows.size, *windows.steps, index


@triton.jit
def _operands(
    X: tl.tensor,
    WEIGHT: tl.tensor,
    row: tl.tensor,
    column: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    SIGN: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:
    is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    x = tl.load(X + (row * width + column), is_inside, -SIGN * INFINITY)
    return x * SIGN, tl.load(WEIGHT) * SIGN


@triton.jit(do_not_specialize=["planes", "height", "width", "rows", "columns", "top", "left"])
def _extremes(
    X: tl.tensor,
    WEIGHT: tl.tensor,
    TEMPERATURE: tl.tensor,
    OUT: tl.tensor,
    WINNERS: tl.tensor,
    planes: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    top: tl.tensor,
    left: tl.tensor,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
    INDEX: tl.constexpr,
    SIGN: tl.constexpr,
    PLANES: tl.constexpr,
    LENGTH: tl.constexpr,
) -> None:
    pixels = rows.to(INDEX) * columns
    pieces = tl.cdiv(pixels, LENGTH)
    plane = tl.program_id(0) // pieces * PLANES + tl.arange(0, PLANES)[:, None]
    plane = tl.minimum(plane, planes - 1).to(tl.int64)  # the edge repeats
    pixel = tl.program_id(0) % pieces * LENGTH + tl.arange(0, LENGTH)[None, :]
    row, column = pixel // columns * DOWN - top, pixel % columns * ACROSS - left
    X, WEIGHT = X + plane * height * width, WEIGHT + plane * TALL * WIDE
    total = tl.zeros((PLANES, LENGTH), OUT.dtype.element_ty)
    best, winner = total - INFINITY, tl.zeros(total.shape, tl.int32)

    for i in range(TALL):
        for j in range(WIDE):
            tap = i * WIDE + j
            x, weight = _operands(X, WEIGHT + tap, row + i, column + j, height, width, SIGN)
            is_first_nan = ((x != x) | (weight != weight)) & (best == best)
            wins = (x + weight > best) | is_first_nan
            best, winner = tl.where(wins, x + weight, best), tl.where(wins, tap, winner)
    if TEMPERATURE is not None:
        temperature = tl.load(TEMPERATURE)
        for i in range(TALL):
            for j in range(WIDE):
                tap = i * WIDE + j
                x, weight = _operands(X, WEIGHT + tap, row + i, column + j, height, width, SIGN)
                total += share(x + weight, best, 1 / temperature)
        best = softened(best, total, temperature)

    place = plane * pixels + pixel
    tl.store(OUT + place, best * SIGN + 0, pixel < pixels)  # adding 0 turns −0 into 0
    tl.store(WINNERS + place, winner, pixel < pixels)


@triton.jit(
    do_not_specialize=[
        *("planes", "phase_rows", "phase_columns"),
        *("height", "width", "rows", "columns", "top", "left"),
    ]
)
def _spread(
    GRADIENT: tl.tensor,
    FOUND: tl.tensor,
    X: tl.tensor,
    WEIGHT: tl.tensor,
    TEMPERATURE: tl.tensor,
    TO_X: tl.tensor,
    SUMS: tl.tensor,
    planes: tl.tensor,
    phase_rows: tl.tensor,
    phase_columns: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    top: tl.tensor,
    left: tl.tensor,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
    INDEX: tl.constexpr,
    SIGN: tl.constexpr,
    PLANES: tl.constexpr,
    LENGTH: tl.constexpr,
) -> None:
    """Each pixel gathers from its windows. Pixels a stride apart, in one phase, share taps."""
    phase, block = tl.program_id(0) % (DOWN * ACROSS), tl.program_id(0) // (DOWN * ACROSS)
    pieces = tl.cdiv(phase_rows.to(INDEX) * phase_columns, LENGTH)
    plane = tl.minimum(block // pieces * PLANES + tl.arange(0, PLANES), planes - 1).to(tl.int64)
    SUMS += ((block % pieces).to(tl.int64) * planes + plane) * TALL * WIDE
    plane, pixel = plane[:, None], block % pieces * LENGTH + tl.arange(0, LENGTH)[None, :]
    step_down, step_across = pixel // phase_columns, pixel % phase_columns
    row = step_down * DOWN + phase // ACROSS - top
    column = step_across * ACROSS + phase % ACROSS - left
    is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    place = plane * height * width + (row * width + column)
    total = tl.zeros((PLANES, LENGTH), TO_X.dtype.element_ty)
    if TEMPERATURE is not None:
        x, rate = tl.load(X + place, is_inside, -SIGN * INFINITY), SIGN / tl.load(TEMPERATURE)

    for i in range(phase // ACROSS, TALL, DOWN):
        for j in range(phase % ACROSS, WIDE, ACROSS):
            down, across, tap = step_down - i // DOWN, step_across - j // ACROSS, i * WIDE + j
            is_window = (down >= 0) & (down < rows) & (across >= 0) & (across < columns)
            window = plane * rows * columns + (down * columns + across)
            part = tl.load(GRADIENT + window, is_window, 0)
            found = tl.load(FOUND + window, is_window, 0)
            if TEMPERATURE is None:
                part = tl.where(found == tap, part, 0)
            else:
                terms = x + tl.load(WEIGHT + plane * TALL * WIDE + tap)
                part = tl.where(found == found, part, float("nan"))
                part = tl.where(is_window, part * share(terms, found, rate), 0)
            total += part
            tl.store(SUMS + tap, tl.sum(part, 1))
    tl.store(TO_X + place, total, is_inside)
