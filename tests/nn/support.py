"""The layers' formulas by broadcasting, and a way to take the route of other devices."""

import math
import os
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np
import torch

from dendril.kernels import pairs, products, scatter, windows
from dendril.nn import gpu
from dendril.nn.operators import chunks, operator

ROUTES = ["compiled", "chunked"]
if torch.cuda.is_available():
    ROUTES += ["triton on a GPU", "chunked on a GPU"]
elif os.environ.get("TRITON_INTERPRET") == "1":
    ROUTES += ["interpreted"]
DTYPES = [torch.float32, torch.float64]


@contextmanager
def forced(route, chunk=5000):
    """New tensors lie on the route's device."""
    with ExitStack() as stack:
        if route in ("chunked", "interpreted"):
            for kind in operator.Operator.__subclasses__():
                method = kind.chunked if route == "chunked" else kind.on_gpu
                stack.enter_context(mock.patch.object(kind, "compiled", method))
        if "chunked" in route:
            stack.enter_context(mock.patch.object(gpu, "has_kernels", return_value=False))
            stack.enter_context(mock.patch.object(chunks, "CHUNK_TERMS", chunk))
        if "GPU" in route:
            stack.enter_context(torch.device("cuda"))
        if route == "interpreted":  # by NumPy
            stack.enter_context(np.errstate(all="ignore"))
        yield


@contextmanager
def torch_threads(count):
    """Shares even small work among that many threads."""
    before = torch.get_num_threads()
    least = [
        (products, "_THREAD_WORK"),
        (scatter, "_THREAD_ENTRIES"),
        (pairs, "_THREAD_TERMS"),
        (windows, "_THREAD_PIXELS"),
    ]
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, before)
        torch.set_num_threads(count)
        for module, name in least:
            stack.enter_context(mock.patch.object(module, name, 1))
        yield


def normal(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def tied(*shape, dtype=torch.float64):
    """Few values, so that ties are common and sums are exact."""
    return torch.randint(-3, 4, shape, dtype=dtype, requires_grad=True)


def maximum(terms, temperature=0):
    return (
        temperature * (terms / temperature).logsumexp(-1) if temperature else terms.max(-1).values
    )


def max_product(A, B, temperature=0):
    return maximum(A[..., None, :] + B.mT[..., None, :, :], temperature)


def min_product(A, B, temperature=0):
    return -max_product(-A, -B, temperature)


def distances(x, center, gain, kind, temperature=0):
    terms = (x[..., None, :] - center).abs() * torch.where(gain < 0, -gain, gain)
    return terms.sum(-1) if kind == "city-block" else maximum(terms, temperature)


def erosion2d(x, weight, stride, padding, temperature=0):
    return -dilation2d(-x, weight.flip(-2, -1), stride, padding, temperature)


def dilation2d(x, weight, stride, padding, temperature=0):
    (height, width), (above, beside) = weight.shape[-2:], padding
    padded = torch.nn.functional.pad(x, (beside, beside, above, above), value=-math.inf)
    patches = padded.unfold(-2, height, stride[0]).unfold(-2, width, stride[1])
    terms = patches + weight.flip(-2, -1)[..., None, None, :, :]
    return maximum(terms.flatten(-2), temperature)


def with_gradients(function, tensors, *settings, **options):
    """The result, then the gradient of each tensor, for the same uneven weights every time."""
    result = function(*tensors, *settings, **options)
    weights = (torch.arange(result.numel()) % 7 - 2).reshape(result.shape).to(result)
    return result, *torch.autograd.grad(result, tensors, weights)


def assert_like(function, oracle, tensors, *settings, exact=False, **options):
    """The oracle works in float64."""
    found = with_gradients(function, tensors, *settings, **options)
    doubles = [each.detach().double().requires_grad_() for each in tensors]
    expected = with_gradients(oracle, doubles, *settings, **options)
    error = 0 if exact else 200 * torch.finfo(tensors[0].dtype).eps
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.dtype == tensors[0].dtype
        scale = max([1, *theirs.detach().nan_to_num(0, 0, 0).abs().flatten().tolist()])
        torch.testing.assert_close(
            ours.double(), theirs, rtol=0, atol=error * scale, equal_nan=True
        )
