"""The layers in plain PyTorch, and training steps that are checked against each other."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from dendril import nn

Step = Callable[[], tuple[Tensor, ...]]


def broadcast(layer: torch.nn.Module, x: Tensor, temperature: float = 0) -> Tensor:
    """The quickest forms tried. `x` has one batch dimension."""

    def maximum(terms: Tensor) -> Tensor:
        if temperature:
            return temperature * (terms / temperature).logsumexp(-1)
        return terms.max(-1).values

    if isinstance(layer, nn.MaxPlus):
        return maximum(x[:, None] + layer.weight)
    if isinstance(layer, nn.Dendritic):  # with four dimensions, the backward pass is far slower
        terms = (x[:, None] - layer.center.flatten(0, 1)).abs() * layer.gain.flatten(0, 1)
        found = terms.sum(2) if layer.kind == "city-block" else maximum(terms)
        return maximum(layer.bias - found.unflatten(1, layer.bias.shape))
    (height, width), (down, across), (above, beside) = (
        layer.kernel_size,
        layer.stride,
        layer.padding,
    )
    padded = torch.nn.functional.pad(x, [beside, beside, above, above], value=-torch.inf)
    patches = padded.unfold(2, height, down).unfold(3, width, across)
    return maximum((patches + layer.weight.flip(1, 2)[:, None, None]).flatten(-2))


def steps(tensors: list[Tensor], *forwards: Callable[[], Tensor]) -> list[Step]:
    """For each, a call that gives the result and every gradient. They must agree."""
    upstream = torch.randn_like(forwards[0]())

    def step(forward: Callable[[], Tensor]) -> tuple[Tensor, ...]:
        result = forward()
        return result, *torch.autograd.grad(result, tensors, upstream)

    ours, *peers = calls = [partial(step, forward) for forward in forwards]
    for peer in peers:
        for found, expected in zip(ours(), peer(), strict=True):
            # A near tie may go either way, so a few entries of a gradient can differ.
            assert (found - expected).norm() <= 0.01 * expected.norm()
    return calls
