"""What the chunked routes share. They are PyTorch operations, so they run on any device."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from dendril.kernels.threads import spans

CHUNK_TERMS = 1 << 22


def stacked(*tensors: Tensor) -> list[Tensor]:
    """Each with just one leading dimension."""
    return [each.reshape(math.prod(each.shape[:-2]), *each.shape[-2:]) for each in tensors]


def chunks(results: Tensor, depth: int) -> Iterator[tuple[slice, slice, slice]]:
    """Pieces of a stack of results that take `CHUNK_TERMS` terms at most, or else one entry's."""
    (batch, rows, columns), entries = results.shape, max(1, CHUNK_TERMS // depth)
    width = max(1, min(columns, max(math.isqrt(entries), entries // max(1, rows))))
    height = max(1, min(rows, entries // width))
    for items in spans(batch, entries // (width * height)):
        for down in spans(rows, height):
            for across in spans(columns, width):
                yield items, down, across


def lattice_sum(x: Tensor, y: Tensor, identity: float = -math.inf) -> Tensor:
    """x + y, where −∞ + ∞ is the identity, which never wins. NaN in x or y stays NaN."""
    total = (x + y).nan_to_num(identity, math.inf, -math.inf)
    for side in x, y:
        total += torch.where(side.isnan(), side.detach(), 0)
    return total


def shares(terms: Tensor, top: Tensor, temperature: float) -> Tensor:
    """exp((term − top) / T), which is 0 under an infinite top."""
    return (
        ((terms - torch.where(top.isinf(), 0, top)) / temperature)
        .masked_fill(top.isinf(), -math.inf)
        .exp()
    )


def soft_maximum(top: Tensor, total_share: Tensor, temperature: float) -> Tensor:
    return top + temperature * total_share.clamp(min=1).log()
