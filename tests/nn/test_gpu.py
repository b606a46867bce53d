"""What only a GPU shows. `test_functional` checks the Triton kernels' values on small tensors."""

import copy
import functools
from unittest import mock

import pytest
import torch

from dendril import nn
from dendril.nn import gpu
from tests.nn import support
from tests.nn.support import assert_like, tied

if not torch.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)

hard_and_soft = pytest.mark.parametrize("temperature", [0, 0.5])


def network(temperature):
    model = torch.nn.Sequential(
        nn.Dilation2d(3, 3, stride=2, padding=1, temperature=temperature),
        nn.Erosion2d(3, 2, temperature=temperature),
        torch.nn.Flatten(),
        nn.MaxPlus(3 * 7 * 7, 90, temperature=temperature),
        nn.MinPlus(90, 40, temperature=temperature),
        nn.Dendritic(40, 20, kind="box", temperature=temperature),
        nn.Dendritic(20, 10, temperature=temperature),
    )
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return model.cuda(), torch.randn(50, 3, 16, 16, device="cuda")


def outcome(model, x, call=None):
    result = (call or model)(x)
    gradients = torch.autograd.grad(result.square().mean(), list(model.parameters()))
    return [each.detach().to("cpu", copy=True) for each in (result, *gradients)]


assert_close = functools.partial(torch.testing.assert_close, rtol=1e-3, atol=1e-4)


@hard_and_soft
@pytest.mark.parametrize(
    ("name", "shapes", "settings"),
    [
        ("max_product", [(2, 301, 203), (2, 203, 259)], ()),
        ("min_product", [(20001, 3), (3, 21)], ()),
        ("distances", [(301, 131), (259, 131), (259, 131)], ("city-block",)),
        ("distances", [(301, 131), (259, 131), (259, 131)], ("box",)),
        ("erosion2d", [(5, 3, 61, 47), (3, 5, 4)], ((2, 3), (2, 1))),
    ],
)
def test_tensors_of_many_tiles(name, shapes, settings, temperature):
    assert gpu.has_kernels(torch.device("cuda"))
    with torch.device("cuda"):
        tensors = [tied(*shape, dtype=torch.float32) for shape in shapes]
    both = getattr(nn, name), getattr(support, name)
    assert_like(*both, tensors, *settings, temperature=temperature, exact=not temperature)


@hard_and_soft
def test_a_network_agrees_with_the_cpu_under_autocast_and_channels_last(temperature):
    model, x = network(temperature)
    expected = outcome(copy.deepcopy(model).cpu(), x.cpu())
    assert_close(outcome(model, x), expected)
    with torch.autocast("cuda"):
        assert_close(outcome(model, x.to(memory_format=torch.channels_last)), expected)


@hard_and_soft
def test_nothing_waits_for_the_gpu(temperature):
    model, x = network(temperature)
    model(x).sum().backward()
    torch.cuda.set_sync_debug_mode("error")
    try:
        model(x).sum().backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")


@hard_and_soft
def test_deterministic_algorithms_give_the_same_bits(temperature):
    model, x = network(temperature)
    torch.use_deterministic_algorithms(True)
    try:
        assert all(map(torch.equal, outcome(model, x), outcome(model, x)))
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_compiled_network_follows_its_temperature(mode):
    """A CUDA graph must not replay the temperature that it was recorded with."""
    torch.compiler.reset()
    model, x = network(0)
    compiled = torch.compile(model, fullgraph=True, mode=mode)
    annealing = nn.Annealing(model, steps=15, start=1)
    for _ in range(15):
        assert_close(outcome(model, x, compiled), outcome(model, x))
        annealing.step()


@hard_and_soft
@pytest.mark.parametrize("layer", [nn.MaxPlus, functools.partial(nn.Dendritic, dendrites=1)])
def test_memory_is_a_few_times_that_of_the_operands(layer, temperature):
    model = layer(1024, 1024, temperature=temperature, device="cuda")
    x = torch.randn(1024, 1024, device="cuda", requires_grad=True)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    model(x).sum().backward()
    assert torch.cuda.max_memory_allocated() - before < 20 * x.nbytes


def test_a_broken_triton_only_slows_the_layers():
    x = torch.tensor([0.0, 5], device="cuda")
    with (
        mock.patch.object(gpu, "has_kernels", gpu.has_kernels.__wrapped__),
        mock.patch("dendril.nn.gpu.pairs.reduce_pairs", side_effect=RuntimeError("no C compiler")),
        pytest.warns(UserWarning, match="slower, since Triton fails: no C compiler"),
    ):
        assert nn.max_product(x, x).item() == 10
