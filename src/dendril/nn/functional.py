"""The layers as functions of tensors.

A `temperature` T above 0 turns each maximum into T log Σ exp(term / T), and each minimum likewise.
"""

from typing import Literal, TypeAlias

import torch
from torch import Tensor

from dendril._validation import one_of
from dendril.errors import InputError
from dendril.nn.checks import Pair, floats, has_features, narrowed, pair, softness
from dendril.nn.operators.pairs import pairs
from dendril.nn.operators.products import product
from dendril.nn.operators.windows import extremes

Kind: TypeAlias = Literal["city-block", "box"]
Padding: TypeAlias = Pair | Literal["same", "valid"]

KINDS = ("city-block", "box")


def max_product(A: Tensor, B: Tensor, *, temperature: float | Tensor = 0.0) -> Tensor:
    """C[i, j] = max over k of A[i, k] + B[k, j], with vectors and batches as in `torch.matmul`.

    The first k that attains an entry gets its gradient. −∞ + ∞ is −∞, and NaN propagates.

    >>> max_product(torch.tensor([[0.0, 5], [2, 1]]), torch.tensor([3.0, 0]))
    tensor([5., 5.])
    """
    dtype, (A, B) = floats("A and B", A, B)
    return narrowed(_product(A, B, softness(temperature), largest=True), dtype)


def min_product(A: Tensor, B: Tensor, *, temperature: float | Tensor = 0.0) -> Tensor:
    """C[i, j] = min over k of A[i, k] + B[k, j], where −∞ + ∞ is ∞. Otherwise as `max_product`.

    >>> min_product(torch.tensor([[0.0, 5], [2, 1]]), torch.tensor([3.0, 0]))
    tensor([3., 1.])
    """
    dtype, (A, B) = floats("A and B", A, B)
    return narrowed(_product(A, B, softness(temperature), largest=False), dtype)


def distances(
    x: Tensor,
    center: Tensor,
    gain: Tensor,
    kind: Kind = "city-block",
    *,
    temperature: float | Tensor = 0.0,
) -> Tensor:
    """From each row of x to each centre: the sum, or in a box the maximum, of |gain| |x − centre|.

    x is (…, features). The centres and gains are (count, features), and the result is (…, count).

    >>> distances(torch.tensor([1.0, 2]), torch.zeros(1, 2), torch.tensor([[3.0, 1]]))
    tensor([5.])
    """
    one_of(kind, KINDS, "kind")
    dtype, (x, center, gain) = floats("x, center and gain", x, center, gain)
    if center.ndim != 2 or gain.shape != center.shape or not center.shape[1]:
        raise InputError(
            "center and gain must both have shape (count, features), "
            f"not {tuple(center.shape)} and {tuple(gain.shape)}"
        )
    has_features(x, center.shape[1])
    heat = softness(temperature)
    reduce = "sum" if kind == "city-block" else "max" if heat is None else "soft"
    if x.ndim == 2:
        return narrowed(pairs(x, center, gain, heat, reduce), dtype)
    found = pairs(x.reshape(-1, x.shape[-1]), center, gain, heat, reduce)
    return narrowed(found.reshape(*x.shape[:-1], center.shape[0]), dtype)


def dilation2d(
    x: Tensor,
    weight: Tensor,
    stride: Pair = 1,
    padding: Padding = 0,
    *,
    temperature: float | Tensor = 0.0,
) -> Tensor:
    """out[p] = max over q of x[p − q] + weight[q], in each channel, as in SciPy and kornia.

    x is (…, channels, rows, columns), and `weight` is (channels, rows, columns) or one plane for
    all. Padding never wins, nor does a weight of −∞. The first pixel of a window wins ties.

    >>> dilation2d(torch.tensor([[0.0, 9, 0]]), torch.tensor([[1.0, 2, 3]]), padding="same")
    tensor([[10., 11., 12.]])
    """
    return _morphology(x, weight, stride, padding, softness(temperature), 1)


def erosion2d(
    x: Tensor,
    weight: Tensor,
    stride: Pair = 1,
    padding: Padding = 0,
    *,
    temperature: float | Tensor = 0.0,
) -> Tensor:
    """out[p] = min over q of x[p + q] − weight[q]. Otherwise as `dilation2d`.

    >>> erosion2d(torch.tensor([[10.0, 11, 12]]), torch.tensor([[1.0, 2, 3]]))
    tensor([[9.]])
    """
    return _morphology(x, weight, stride, padding, softness(temperature), -1)


def margins(size: tuple[int, int], stride: tuple[int, int], padding: Padding) -> list[int]:
    """The padding on the left, right, top and bottom, as erosion needs it."""
    if padding == "same":
        if stride != (1, 1):
            raise InputError(f"padding='same' needs a stride of 1, not {stride}")
        return [size[1] // 2, (size[1] - 1) // 2, size[0] // 2, (size[0] - 1) // 2]
    if isinstance(padding, str):
        one_of(padding, ("same", "valid"), "padding")
        return [0, 0, 0, 0]
    rows, columns = pair(padding, "padding", least=0)
    if rows >= size[0] or columns >= size[1]:
        raise InputError(f"padding {padding} would leave a window of size {size} with no pixel")
    return [columns, columns, rows, rows]


def _product(A: Tensor, B: Tensor, heat: Tensor | None, largest: bool) -> Tensor:
    left, right = A.shape, B.shape
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else 0]:
        raise InputError(f"shapes {tuple(left)} and {tuple(right)} have no common inner size")
    if not left[-1]:
        raise InputError("the inner size is 0, so there is nothing to compare")
    if len(left) == len(right) == 2:
        return _matrix_product(A, B, heat, largest)
    if B.ndim == 1:
        return _product(A, B[:, None], heat, largest).squeeze(-1)
    if A.ndim == 1:
        return _product(A[None], B, heat, largest).squeeze(-2)
    try:
        batch = torch.broadcast_shapes(A.shape[:-2], B.shape[:-2])
    except RuntimeError:
        message = f"the batches of shapes {tuple(A.shape)} and {tuple(B.shape)} differ"
        raise InputError(message) from None
    # One matrix for a whole batch must not get a gradient for each item.
    if B.shape[:-2].numel() == 1:
        tall = _matrix_product(A.flatten(0, -2), B.flatten(0, -2), heat, largest)
        return tall.reshape(*batch, A.shape[-2], B.shape[-1])
    if A.shape[:-2].numel() == 1:
        return _product(B.mT, A.mT, heat, largest).mT.contiguous()
    return _matrix_product(A.expand(*batch, -1, -1), B.expand(*batch, -1, -1), heat, largest)


def _matrix_product(A: Tensor, B: Tensor, heat: Tensor | None, largest: bool) -> Tensor:
    if heat is None:
        return product(A, B, largest)[0]
    if largest:  # a copy, since the gradients need the result and the next layer may change it
        return pairs(A, B.mT, None, heat, "soft").clone()
    return -pairs(-A, -B.mT, None, heat, "soft")


def _morphology(
    x: Tensor, weight: Tensor, stride: Pair, padding: Padding, heat: Tensor | None, sign: int
) -> Tensor:
    if isinstance(weight, Tensor) and weight.dtype is torch.bool:
        raise InputError("weight holds heights; for a footprint, pass torch.where(mask, 0, -inf)")
    dtype, (x, weight) = floats("x and weight", x, weight)
    if weight.ndim not in (2, 3) or not weight.shape[-2:].numel():
        shape = tuple(weight.shape)
        raise InputError(f"weight must be (channels, rows, columns) or one plane, not {shape}")
    if x.ndim < weight.ndim or (weight.ndim == 3 and x.shape[-3] != weight.shape[0]):
        axes = ", ".join(["…", *map(str, weight.shape[:-2]), "rows", "columns"])
        raise InputError(f"the input must have shape ({axes}), not {tuple(x.shape)}")
    size, stride = (weight.shape[-2], weight.shape[-1]), pair(stride, "stride")
    left, right, top, bottom = margins(size, stride, padding)
    rows, columns = x.shape[-2:]
    if rows < max(1, size[0] - top - bottom) or columns < max(1, size[1] - left - right):
        raise InputError(f"an image of {rows} × {columns} is too small for a window of size {size}")
    if sign > 0:  # mirrored, so that dilation after erosion is an opening
        weight, sides = weight.flip(-2, -1), [right, left, bottom, top]
    else:
        weight, sides = -weight, [left, right, top, bottom]
    out = extremes(x, weight.expand(*x.shape[:-2], *size), heat, list(stride), sides, sign)[0]
    return narrowed(out if heat is None else out.clone(), dtype)
