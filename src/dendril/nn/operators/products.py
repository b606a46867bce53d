"""The hard max or min product, and its gradients, which need only the winning indices."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dendril._typing import Array
from dendril.kernels import products, scatter
from dendril.kernels.semirings import MAX_PLUS, MIN_PLUS
from dendril.nn.operators.chunks import chunks, lattice_sum, stacked
from dendril.nn.operators.operator import Operator, Results, holds_nan, stack, unstack


class _Product(Operator):
    """(…, rows, depth) by (…, depth, columns): the values, and the first k that attains each."""

    schema = "(Tensor a, Tensor b, bool largest) -> (Tensor, Tensor)"
    has_winners = maps_rows = True

    def allocate(self, a: Tensor, b: Tensor, largest: bool) -> Results:
        shape = (*a.shape[:-1], b.shape[-1])
        return a.new_empty(shape), a.new_empty(shape, dtype=torch.int64)

    def compiled(self, a: Tensor, b: Tensor, largest: bool) -> Results:
        A, B = stack(a), stack(b)
        semiring = MAX_PLUS if largest else MIN_PLUS
        found, indices, suspect = products.product(semiring, A, B, A.dtype, True)
        values, winners = np.ascontiguousarray(found), np.ascontiguousarray(indices)
        if suspect and (holds_nan(A) or holds_nan(B)):
            first_nan = np.minimum(_first_nan(A)[:, :, None], _first_nan(B.mT)[:, None])
            is_spoilt = first_nan < A.shape[2]
            values[is_spoilt], winners[is_spoilt] = np.nan, first_nan[is_spoilt]
        return unstack(values, a), unstack(winners, a)

    def on_gpu(self, a: Tensor, b: Tensor, largest: bool) -> Results:
        from dendril.nn.gpu.pairs import reduce_pairs

        values, winners = self.allocate(a, b, largest)
        reduce_pairs("max", a, b.mT, None, None, values, winners, 1 if largest else -1)
        return values, winners

    def chunked(self, a: Tensor, b: Tensor, largest: bool) -> Results:
        results = self.allocate(a, b, largest)
        values, winners, left, right = stacked(*results, a, b.mT)
        pick, identity = (torch.max, -math.inf) if largest else (torch.min, math.inf)
        for s, i, j in chunks(values, a.shape[-1]):
            terms = lattice_sum(left[s, i, None], right[s, None, j], identity)
            values[s, i, j], winners[s, i, j] = pick(terms, -1)
        return results

    def remember(self, ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
        b, strides = inputs[1], inputs[1].stride()
        ctx.save_for_backward(output[1])
        ctx.set_materialize_grads(False)  # or the winners get a tensor of zeros
        ctx.layout = b.shape[-2], bool(strides[-2] < strides[-1])

    def backward(self, ctx: Any, gradient: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
        if gradient is None:
            return None, None, None
        for_a, for_b, _ = ctx.needs_input_grad
        to_a, to_b = _gradients(gradient, ctx.saved_tensors[0], *ctx.layout, for_a, for_b)
        return to_a if for_a else None, to_b if for_b else None, None


def _first_nan(rows: Array) -> Array:
    """Its place in each row, or else the row's length."""
    is_nan = np.isnan(rows)
    return np.where(is_nan.any(axis=2), is_nan.argmax(axis=2), rows.shape[2])


class _Gradients(Operator):
    """One that is not wanted is empty. That of b lies as b does, or autograd would copy it."""

    schema = (
        "(Tensor gradient, Tensor winners, SymInt depth, bool by_columns, bool for_a, bool for_b)"
        " -> (Tensor, Tensor)"
    )

    def allocate(
        self, gradient: Tensor, _: Tensor, depth: int, by_columns: bool, for_a: bool, for_b: bool
    ) -> Results:
        *batch, rows, columns = gradient.shape
        rows, columns = rows if for_a else 0, columns if for_b else 0
        to_a = gradient.new_empty((*batch, rows, depth))
        if not by_columns:
            return to_a, gradient.new_empty((*batch, depth, columns))
        return to_a, gradient.new_empty((*batch, columns, depth)).mT

    def compiled(self, gradient: Tensor, winners: Tensor, *settings: Any) -> Results:
        to_a, to_b = scatter.product_gradients(stack(gradient), stack(winners), *settings)
        return unstack(to_a, gradient), unstack(to_b, gradient)

    def chunked(self, gradient: Tensor, winners: Tensor, *settings: Any) -> Results:
        to_a, to_b = self.allocate(gradient, winners, *settings)
        for to, axis in (to_a, -1), (to_b, -2):
            if to.numel():
                to.zero_().scatter_add_(axis, winners, gradient)
        return to_a, to_b

    on_gpu = chunked


product, _gradients = _Product("product"), _Gradients("product_gradients")
