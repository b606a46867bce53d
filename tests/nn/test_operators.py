"""The operators under PyTorch's own checks and transforms."""

import functools
from unittest import mock

import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.func import grad, jacrev, vmap
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from dendril import nn
from dendril.kernels import pairs as pair_kernels
from dendril.kernels.threads import thread_count
from dendril.nn.operators import chunks, pairs, products, windows
from tests.kernels.support import run_python
from tests.nn import support
from tests.nn.support import ROUTES, forced, normal

CASES = {
    "product": ("min_product", [(3, 5), (5, 2)], ()),
    "city-block": ("distances", [(3, 4), (2, 4), (2, 4)], ("city-block",)),
    "box": ("distances", [(3, 4), (2, 4), (2, 4)], ("box",)),
    "erosion": ("erosion2d", [(2, 3, 4), (2, 2, 2)], ((2, 1), (1, 0))),
}


@pytest.fixture(
    params=[
        (case, heat) for case in CASES for heat in (0, 0.5) if (case, heat) != ("city-block", 0.5)
    ],
    ids=str,
)
def case(request):
    """Our function of some tensors, the same by broadcasting, and the tensors."""
    (name, shapes, settings), temperature = CASES[request.param[0]], request.param[1]

    def call(module, *tensors):
        return getattr(module, name)(*tensors, *settings, temperature=temperature)

    tensors = [normal(*shape) for shape in shapes]
    return functools.partial(call, nn), functools.partial(call, support), tensors


class Calls(TorchDispatchMode):
    """Notes each of our operators' calls, and the size of the largest tensor that any makes."""

    def __init__(self):
        super().__init__()
        self.ours, self.largest = [], 0

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        result = operator(*arguments, **options or {})
        if operator.namespace == "dendril":
            self.ours.append((operator, arguments))
        sizes = [x.untyped_storage().nbytes() for x in tree_leaves(result) if torch.is_tensor(x)]
        self.largest = max([self.largest, *sizes])
        return result


def test_opcheck(case):
    ours, _, tensors = case
    with Calls() as calls:
        ours(*tensors).sum().backward()
    (forward, arguments), (backward, more) = calls.ours
    torch.library.opcheck(forward, fresh(arguments, True))
    torch.library.opcheck(backward, fresh(more, False))


def fresh(arguments, learns):
    return [
        each.detach().requires_grad_(learns) if torch.is_tensor(each) and each.ndim else each
        for each in arguments
    ]


@pytest.mark.parametrize("route", ROUTES)
def test_first_and_second_derivatives(case, route):
    ours, _, tensors = case
    with forced(route, chunk=12):
        tensors = [normal(*each.shape) for each in tensors]
        assert gradcheck(ours, tensors, check_batched_grad=True)
        assert gradgradcheck(ours, tensors, fast_mode=True)


def test_vmap_over_each_operand_and_all(case):
    ours, oracle, tensors = case
    for mapped in [*({place} for place in range(len(tensors))), {0, 1, 2}]:
        axes = tuple(1 if place in mapped else None for place in range(len(tensors)))
        operands = [
            each if axis is None else normal(len(each), 3, *each.shape[1:])
            for each, axis in zip(tensors, axes, strict=True)
        ]
        support.assert_like(vmap(ours, axes), vmap(oracle, axes), operands)


def test_nested_vmap_jacobians_and_gradients_of_each_sample(case):
    ours, oracle, (x, *weights) = case
    samples, axes = normal(2, 3, *x.shape), (0, *[None] * len(weights))

    def transformed(function):
        each_sample = vmap(grad(lambda *tensors: function(*tensors).square().sum(), (0, 1)), axes)
        return (
            vmap(vmap(function, axes), axes)(samples, *weights),
            each_sample(samples[0], *weights),
            jacrev(function)(x, *weights),
        )

    torch.testing.assert_close(transformed(ours), transformed(oracle))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_without_gradients(case, mode):
    ours, oracle, tensors = case
    with mode():
        found = ours(*tensors)
        torch.testing.assert_close(found, oracle(*tensors))
    assert not found.requires_grad


def test_forward_mode_is_refused_and_never_dropped(case):
    ours, _, (x, *weights) = case
    with torch.no_grad(), forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        ours(forward_ad.make_dual(x, torch.ones_like(x)), *weights)


def test_meta_tensors_give_shapes(case):
    ours, oracle, tensors = case
    found = support.with_gradients(ours, [each.to("meta") for each in tensors])
    expected = support.with_gradients(oracle, tensors)
    assert [(x.shape, x.is_meta) for x in found] == [(x.shape, True) for x in expected]


def test_the_chunked_route_stays_on_its_device(case):
    """PyTorch answers for `meta` without running the route, so it is called by hand."""
    ours, _, tensors = case
    with Calls() as calls:
        ours(*tensors).sum().backward()
    forward = {"product": products.product, "pairs": pairs.pairs}.get(calls.ours[0][0]._opname)
    module = {products.product: products, pairs.pairs: pairs}.get(forward, windows)
    operators = forward or windows.extremes, module._gradients
    for operator, (overload, arguments) in zip(operators, calls.ours, strict=True):
        moved = [x.detach().to("meta") if torch.is_tensor(x) and x.ndim else x for x in arguments]
        found, expected = tree_leaves(operator.chunked(*moved)), tree_leaves(overload(*moved))
        assert [(x.shape, x.is_meta) for x in found] == [(x.shape, True) for x in expected]


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize("layer", [nn.MaxPlus, functools.partial(nn.Dendritic, dendrites=1)])
def test_no_route_builds_batch_by_out_by_in(layer, temperature):
    model, x = layer(50, 40, temperature=temperature), normal(60, 50, dtype=torch.float32)
    one_row = vmap(grad(lambda row: model(row).sum()))
    with Calls() as calls:
        vmap(model)(x).sum().backward()
        with mock.patch.dict(
            model._parameters, {k: v.detach() for k, v in model.named_parameters()}
        ):
            one_row(x.detach())
    assert calls.largest <= 8 * 60 * 50
    # Inside an operator the mode is off, so the chunked route is called by hand.
    module = products if calls.ours[0][0]._opname == "product" else pairs
    operators = getattr(module, calls.ours[0][0]._opname), module._gradients
    with mock.patch.object(chunks, "CHUNK_TERMS", 3000), torch.no_grad(), Calls() as inside:
        for operator, (_, arguments) in zip(operators, calls.ours, strict=False):
            operator.chunked(*arguments)
    assert 0 < inside.largest <= 8 * 60 * 50


@pytest.mark.parametrize("threads", [1, 3])
def test_the_thread_count_is_pytorchs(threads):
    seen = []

    def spy(*_):
        seen.append(thread_count())

    with support.torch_threads(threads), mock.patch.object(pair_kernels, "parallel_map", spy):
        nn.distances(*torch.ones(3, 2, 2))
    assert seen == [threads]


def test_without_pytorch_the_import_names_the_extra():
    code = """
        import sys
        from dendril import *
        assert "torch" not in sys.modules
        sys.modules["torch"] = None
        try:
            import dendril.nn
        except ImportError as error:
            print(error)
    """
    assert "pip install 'dendril[torch]'" in run_python(code)
