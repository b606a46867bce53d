"""A sum, maximum or soft maximum of |gain| |x − c|, or of x + c, for every pair of rows."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dendril._typing import Array
from dendril.kernels.pairs import Reduce, pair_gradients, reduce_pairs
from dendril.nn.operators.chunks import chunks, lattice_sum, shares, soft_maximum, stacked
from dendril.nn.operators.operator import Operator, Results, holds_nan, stack, unstack
from dendril.nn.operators.temperatures import degrees, temperature_beside

_OPERANDS = "Tensor x, Tensor c, Tensor? gain, Tensor? temperature, str reduce"


class _Pairs(Operator):
    """x is (…, rows, features), and c and the gain are (…, columns, features)."""

    schema = f"({_OPERANDS}) -> Tensor"
    maps_rows = True

    def allocate(self, x: Tensor, c: Tensor, *_: Any) -> Tensor:
        return x.new_empty((*x.shape[:-1], c.shape[-2]))

    def compiled(
        self, x: Tensor, c: Tensor, gain: Tensor | None, temperature: Tensor | None, reduce: Reduce
    ) -> Tensor | None:
        if (operands := _for_kernel(reduce, x, c, gain)) is None:
            return None
        return unstack(reduce_pairs(reduce, *operands, degrees(temperature)), x)

    def on_gpu(
        self, x: Tensor, c: Tensor, gain: Tensor | None, temperature: Tensor | None, reduce: Reduce
    ) -> Tensor:
        from dendril.nn.gpu import pairs as kernels

        out = self.allocate(x, c)
        kernels.reduce_pairs(reduce, x, c, gain, temperature_beside(x, temperature), out)
        return out

    def chunked(
        self, x: Tensor, c: Tensor, gain: Tensor | None, temperature: Tensor | None, reduce: Reduce
    ) -> Tensor:
        result, heat = self.allocate(x, c), degrees(temperature)
        out, x, *weights = stacked(result, x, *([c] if gain is None else [c, gain]))
        for s, i, j in chunks(out, x.shape[-1]):
            terms = _terms(x[s, i, None], *(each[s, None, j] for each in weights))
            top = terms.sum(-1) if reduce == "sum" else terms.amax(-1)
            if reduce == "soft":
                top = soft_maximum(top, shares(terms, top[..., None], heat).sum(-1), heat)
            out[s, i, j] = top
        return result

    def remember(self, ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        *tensors, ctx.reduce = inputs
        ctx.save_for_backward(output, *tensors)

    def backward(self, ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        wanted = ctx.needs_input_grad
        found = _gradients(gradient, *ctx.saved_tensors, ctx.reduce, any(wanted[1:]))
        return *(each if wanted[place] else None for place, each in enumerate(found)), None, None


class _Gradients(Operator):
    """Those of x, c and the gain. One that is not wanted is empty."""

    schema = (
        f"(Tensor gradient, Tensor out, {_OPERANDS}, bool for_weights) -> (Tensor, Tensor, Tensor)"
    )

    def allocate(
        self, gradient: Tensor, _: Tensor, x: Tensor, c: Tensor, gain: Tensor | None, *rest: Any
    ) -> Results:
        *batch, columns, features = c.shape
        wanted = rest[-1], rest[-1] and gain is not None
        shapes = x.shape, *((*batch, columns if is_on else 0, features) for is_on in wanted)
        return tuple(gradient.new_empty(shape) for shape in shapes)

    def compiled(self, *arguments: Any) -> Results | None:
        gradient, out, x, c, gain, temperature, reduce, for_weights = arguments
        if (operands := _for_kernel(reduce, x, c, gain)) is None:
            return None
        settings = degrees(temperature), for_weights
        found = pair_gradients(reduce, stack(gradient), stack(out), *operands, *settings)
        return *(unstack(each, x) for each in found), *self.allocate(*arguments)[len(found) :]

    def on_gpu(self, *arguments: Any) -> Results:
        from dendril.nn.gpu import pairs as kernels

        gradient, found, x, c, gain, temperature, reduce, for_weights = arguments
        if reduce == "max":
            found = found.new_empty(found.shape, dtype=torch.int32)
            kernels.reduce_pairs(reduce, x, c, gain, None, x.new_empty(found.shape), found)
        settings = temperature_beside(x, temperature), for_weights
        results = kernels.pair_gradients(reduce, gradient, found, x, c, gain, *settings)
        return *results, *self.allocate(*arguments)[len(results) :]

    def chunked(self, *arguments: Any) -> Results:
        gradient, out, x, c, gain, temperature, reduce, for_weights = arguments
        results, heat = tuple(map(Tensor.zero_, self.allocate(*arguments))), degrees(temperature)
        to_x, to_c, to_gain, gradient, out, x, c = stacked(*results, gradient, out, x, c)
        gains = [] if gain is None else stacked(gain)
        for s, i, j in chunks(out, x.shape[-1]):
            operands = [x[s, i, None], *(each[s, None, j] for each in (c, *gains))]
            part = gradient[s, i, j, None]
            if reduce == "soft":
                part = part * shares(_terms(*operands), out[s, i, j, None], heat)
            elif reduce == "max":
                features = torch.arange(x.shape[-1], device=x.device)
                part = torch.where(_terms(*operands).argmax(-1, keepdim=True) == features, part, 0)
            slope = part
            if gains:
                gap, flips = operands[0] - operands[1], operands[2].signbit()
                slope = part * gap.sign() * torch.where(flips, -operands[2], operands[2])
            to_x[s, i].add_(slope.sum(2))
            if for_weights:
                to_c[s, j].add_(slope.sum(1), alpha=-1 if gains else 1)
            if for_weights and gains:
                growth = (part * gap.abs().masked_fill((part == 0) & ~gap.isfinite(), 0)).sum(1)
                to_gain[s, j].add_(torch.where(flips[:, 0], -growth, growth))
        return results


def _terms(x: Tensor, c: Tensor, gain: Tensor | None = None) -> Tensor:
    return lattice_sum(x, c) if gain is None else (x - c).abs() * gain.abs()


def _for_kernel(
    reduce: Reduce, x: Tensor, c: Tensor, gain: Tensor | None
) -> tuple[Array, Array, Array | None] | None:
    """None if a term could be a NaN that should spread, since a compiled maximum would drop it."""
    X, C = stack(x), stack(c)
    if gain is None:
        return None if holds_nan(X) or holds_nan(C) else (X, C, None)
    operands = X, C, stack(gain)
    return operands if reduce == "sum" or all(np.isfinite(A).all() for A in operands) else None


pairs, _gradients = _Pairs("pairs"), _Gradients("pair_gradients")
