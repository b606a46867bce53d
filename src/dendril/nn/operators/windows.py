"""The hard or soft maximum, or minimum, of pixel + weight over each window of a plane."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from dendril.kernels import windows as kernels
from dendril.kernels.windows import Windows
from dendril.nn.operators.chunks import lattice_sum, shares, soft_maximum
from dendril.nn.operators.operator import Operator, Results, stack, unstack
from dendril.nn.operators.temperatures import degrees, temperature_beside

_OPERANDS = "Tensor x, Tensor weight, Tensor? temperature, int[] stride, int[] padding, int sign"


class _Extremes(Operator):
    """x is (…, rows, columns), and each plane has weights. Gives the values and winning taps."""

    schema = f"({_OPERANDS}) -> (Tensor, Tensor)"
    has_winners = True

    def allocate(self, x: Tensor, weight: Tensor, _: Any, *settings: Any) -> Results:
        shape = (*x.shape[:-2], *_windows(x, weight, settings).counts)
        return x.new_empty(shape), x.new_empty(shape, dtype=torch.int32)

    def compiled(
        self, x: Tensor, weight: Tensor, temperature: Tensor | None, *settings: Any
    ) -> Results:
        X, weights = stack(x), stack(weight)
        where = _windows(x, weight, settings), settings[-1], degrees(temperature)
        results = kernels.window_extremes(X, weights.reshape(len(X), -1), *where)
        return tuple(unstack(each, x) for each in results)

    def on_gpu(
        self, x: Tensor, weight: Tensor, temperature: Tensor | None, *settings: Any
    ) -> Results:
        from dendril.nn.gpu.windows import window_extremes

        results = self.allocate(x, weight, None, *settings)
        where = temperature_beside(x, temperature), _windows(x, weight, settings), settings[-1]
        window_extremes(x, weight, *where, *results)
        return results

    def chunked(
        self, x: Tensor, weight: Tensor, temperature: Tensor | None, *settings: Any
    ) -> Results:
        windows, sign, heat = _windows(x, weight, settings), settings[-1], degrees(temperature)
        top, winners = self.allocate(x, weight, None, *settings)
        top.fill_(-math.inf)
        winners.zero_()
        for tap, terms in enumerate(_terms(x, weight, windows, sign)):
            winners.masked_fill_(~(terms <= top) & ~top.isnan(), tap)  # the first NaN wins
            torch.maximum(top, terms, out=top)
        if heat:
            total = torch.zeros_like(top)
            for terms in _terms(x, weight, windows, sign):
                total += shares(terms, top, heat)
            top = soft_maximum(top, total, heat)
        return sign * top, winners

    def remember(self, ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
        x, weight, temperature, *ctx.settings = inputs
        ctx.save_for_backward(output[1 if temperature is None else 0], x, weight, temperature)
        ctx.set_materialize_grads(False)  # or the winners get a tensor of zeros

    def backward(self, ctx: Any, gradient: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
        if gradient is None:
            return (None,) * 6
        return *_gradients(gradient, *ctx.saved_tensors, *ctx.settings), None, None, None, None


class _Gradients(Operator):
    """Those of x and the weights. `found` is the winning taps, or a soft maximum's values."""

    schema = f"(Tensor gradient, Tensor found, {_OPERANDS}) -> (Tensor, Tensor)"

    def allocate(
        self, gradient: Tensor, _: Tensor, x: Tensor, weight: Tensor, *rest: Any
    ) -> Results:
        return gradient.new_empty(x.shape), gradient.new_empty(weight.shape)

    def compiled(self, *arguments: Any) -> Results:
        gradient, found, x, weight, temperature, *settings = arguments
        G, out, windows = stack(gradient), stack(found), _windows(x, weight, settings)
        if temperature is None:
            to_x, to_weights = kernels.window_gradients(G, out, windows)
        else:
            X, weights = stack(x), stack(weight).reshape(len(G), -1)
            where = windows, settings[-1], degrees(temperature)
            to_x, to_weights = kernels.soft_window_gradients(G, out, X, weights, *where)
        return unstack(to_x, x), torch.from_numpy(to_weights.reshape(weight.shape))

    def on_gpu(self, *arguments: Any) -> Results:
        from dendril.nn.gpu.windows import window_gradients

        gradient, found, x, weight, temperature, *settings = arguments
        where = temperature_beside(x, temperature), _windows(x, weight, settings), settings[-1]
        return window_gradients(gradient, found, x, weight, *where)

    def chunked(self, *arguments: Any) -> Results:
        gradient, found, x, weight, temperature, *settings = arguments
        windows, sign, heat = _windows(x, weight, settings), settings[-1], degrees(temperature)
        if heat:
            top, terms = sign * found, _terms(x, weight, windows, sign)
            parts = (gradient * shares(each, top, heat) for each in terms)
        else:
            parts = (torch.where(found == tap, gradient, 0) for tap in itertools.count())
        to_x, to_weight = gradient.new_zeros((*x.shape[:-2], *windows.padded)), []
        for pixels, part in zip(_taps(windows), parts, strict=False):
            to_x[pixels] += part
            to_weight.append(part.sum((-2, -1)))
        to_x = torch.nn.functional.pad(to_x, [-each for each in windows.padding])
        return to_x.contiguous(), torch.stack(to_weight, -1).reshape(weight.shape)


def _windows(x: Tensor, weight: Tensor, settings: Any) -> Windows:
    return Windows(x.shape[-2:], weight.shape[-2:], tuple(settings[0]), tuple(settings[1]))


def _taps(windows: Windows) -> Iterator[Any]:
    """For each tap in turn, the pixels that it meets in a padded plane."""
    for starts in itertools.product(*map(range, windows.size)):
        axes = zip(starts, windows.counts, windows.stride, strict=True)
        yield ..., *(slice(start, start + count * step, step) for start, count, step in axes)


def _terms(x: Tensor, weight: Tensor, windows: Windows, sign: int) -> Iterator[Tensor]:
    """One tap at a time, so that they take no more room than the result."""
    padded = torch.nn.functional.pad(sign * x, windows.padding, value=-math.inf)
    weights = (sign * weight).flatten(-2)
    for tap, pixels in enumerate(_taps(windows)):
        yield lattice_sum(padded[pixels], weights[..., tap, None, None])


extremes, _gradients = _Extremes("window_extremes"), _Gradients("window_gradients")
