"""Joins an operator's routes to autograd, `torch.compile` and `vmap`."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

# PyTorch has no public way to ask whether `torch.func`, or a mode, is watching.
from torch._C import _are_functorch_transforms_active, _len_torch_dispatch_stack
from torch.autograd.forward_ad import unpack_dual

from dendril._typing import Array
from dendril.kernels.threads import call_on_threads
from dendril.nn import gpu

Results: TypeAlias = Any  # a tensor or a tuple of them, as the schema says

_PLAIN = {Tensor, torch.nn.Parameter}
_SETTINGS = {bool, int, str, list, type(None)}
_TRANSFORMABLE: dict[str, Any] = {}


def stack(tensor: Tensor) -> Array:
    """The same memory if possible, as a stack of matrices."""
    array = tensor.numpy(force=True)
    if array.ndim == 2:
        return array[None]
    return array.reshape(math.prod(array.shape[:-2]), *array.shape[-2:])


def unstack(array: Array, like: Tensor) -> Tensor:
    """A stack of matrices, with the leading dimensions of `like`."""
    if like.ndim == 2:
        return torch.from_numpy(array[0])
    return torch.from_numpy(array.reshape(*like.shape[:-2], *array.shape[1:]))


def holds_nan(array: Array) -> bool:
    return math.isnan(array.max())


class Operator:
    """A subclass gives three routes and `allocate`, and one instance registers it.

    By default its own derivative is found from `chunked`, which serves for second derivatives.
    """

    schema: str
    compiled: Callable[..., Results | None]  # None hands the call on to `chunked`
    on_gpu: Callable[..., Results]
    chunked: Callable[..., Results]
    allocate: Callable[..., Results]  # empty results, with the right shapes and strides
    has_winners = False  # as a second result. Only the gradients need it, so a call may omit it
    maps_rows = False  # each row of a result comes from that row of the first argument

    def __init__(self, name: str) -> None:
        self._name = name
        self._definition = definition = torch.library.custom_op(
            f"dendril::{name}", self._run, mutates_args=(), schema=self.schema
        )
        definition.register_fake(self.allocate)
        definition.register_autograd(self.backward, setup_context=self.remember)
        self.overload = getattr(torch.ops.dendril, name).default
        definition.register_vmap(functools.partial(self._vmap, self.overload))

        def run_and_remember(ctx: Any, *arguments: Any) -> Results:
            self.remember(ctx, arguments, results := self._run(*arguments))
            return results[:1] if self.has_winners else results

        def function(**members: Any) -> Any:
            members["backward"] = self.backward
            return type(f"dendril_{name}", (torch.autograd.Function,), members)

        # The dispatcher takes longer than a small layer does, so plain tensors go round it,
        # and round the Python half of `apply`, which only serves `torch.func`.
        direct: Any = super(torch.autograd.Function, function(forward=run_and_remember))
        self._direct = direct.apply

        # `torch.func.grad` refuses what `register_autograd` makes.
        _TRANSFORMABLE[name] = function(
            forward=staticmethod(lambda *arguments: self.overload(*arguments)),
            setup_context=self.remember,
            vmap=functools.partial(self._vmap, functools.partial(_transformed, name)),
        )

    def __call__(self, *arguments: Any) -> Results:
        if _are_functorch_transforms_active():
            return _transformed(self._name, *arguments)
        if torch.compiler.is_compiling():
            return self.overload(*(_beside(arguments[0], each) for each in arguments))
        if not _are_plain(arguments):
            return self.overload(*arguments)
        if torch.is_grad_enabled() or _has_tangent(arguments):  # to refuse it, and not drop it
            return self._direct(*arguments)
        return self._run(*arguments)

    def remember(self, ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
        ctx.save_for_backward(*(each if isinstance(each, Tensor) else None for each in inputs))
        ctx.settings = [None if isinstance(each, Tensor) else each for each in inputs]

    def backward(self, ctx: Any, *gradients: Any) -> tuple[Tensor | None, ...]:
        saved = zip(ctx.saved_tensors, ctx.settings, strict=True)
        inputs = [setting if tensor is None else tensor for tensor, setting in saved]
        varied = {place: inputs[place] for place, is_on in enumerate(ctx.needs_input_grad) if is_on}

        def run(changes: dict[int, Tensor]) -> Results:
            return self.chunked(*(changes.get(place, each) for place, each in enumerate(inputs)))

        (found,) = torch.func.vjp(run, varied)[1](gradients)
        return tuple(found.get(place) for place in range(len(inputs)))

    def _run(self, *arguments: Any) -> Results:
        first = arguments[0]
        if not first.numel() * arguments[1].numel():
            return self.chunked(*arguments)
        if first.is_cpu:
            results = call_on_threads(torch.get_num_threads(), self.compiled, *arguments)
            if results is not None:
                return results
        elif gpu.has_kernels(first.device):
            with torch.cuda.device(first.device):
                return self.on_gpu(*arguments)
        return self.chunked(*arguments)

    def _vmap(
        self, call: Callable[..., Results], info: Any, axes: tuple[Any, ...], *arguments: Any
    ) -> tuple[Results, int]:
        is_mapped = [isinstance(axis, int) for axis in axes]
        if self.maps_rows and not any(is_mapped[1:]):  # or each sample would copy the weights
            rows = arguments[0].movedim(axes[0], -3)
            results = call(rows.flatten(-3, -2), *arguments[1:])
            if isinstance(results, Tensor):
                return results.unflatten(-2, rows.shape[-3:-1]), rows.ndim - 3
            return tuple(x.unflatten(-2, rows.shape[-3:-1]) for x in results), rows.ndim - 3

        def leading(each: Any, axis: Any) -> Any:
            if not isinstance(each, Tensor) or not each.ndim:
                return each
            return (
                each.expand(info.batch_size, *each.shape) if axis is None else each.movedim(axis, 0)
            )

        return call(*map(leading, arguments, axes)), 0


@torch.compiler.allow_in_graph
def _transformed(name: str, *arguments: Any) -> Results:
    """By name, since a compiled graph takes only tensors and constants."""
    return _TRANSFORMABLE[name].apply(*arguments)


def _beside(first: Tensor, argument: Any) -> Any:
    """A CUDA graph would replay a temperature from the CPU at the value that it recorded."""
    if first.is_cuda and isinstance(argument, Tensor):
        return argument.to(first.device, non_blocking=True)
    return argument


def _are_plain(arguments: tuple[Any, ...]) -> bool:
    """Whether these tensors have memory, and no tracer or mode wants to see the call."""
    try:
        for each in arguments:
            kind = type(each)
            if not (each.data_ptr() if kind in _PLAIN else kind in _SETTINGS):
                return False
    except RuntimeError:  # a batch of gradients, from `is_grads_batched`
        return False
    return not (_len_torch_dispatch_stack() or torch.jit.is_tracing())  # type: ignore[attr-defined, unused-ignore]


def _has_tangent(arguments: tuple[Any, ...]) -> bool:
    for each in arguments:  # noqa: SIM110 (a generator would double the time)
        if type(each) in _PLAIN and unpack_dual(each).tangent is not None:
            return True
    return False
