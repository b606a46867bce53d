"""The modules: their formulas, PyTorch's habits, and whether they learn."""

import copy
import io

import pytest
import torch
from torch.utils.checkpoint import checkpoint

from dendril import nn
from dendril.errors import InputError
from tests.kernels.support import run_python
from tests.nn import support
from tests.nn.support import normal


def dendritic(layer, x, temperature):
    weights = layer.center.flatten(0, 1), layer.gain.flatten(0, 1)
    found = support.distances(x, *weights, layer.kind, temperature)
    return support.maximum(layer.bias - found.unflatten(-1, (4, 3)), temperature)


LAYERS = {  # each takes (…, 2, 5, 6)
    "MaxPlus(in_features=6, out_features=4)": (
        lambda **options: nn.MaxPlus(6, 4, **options),
        lambda layer, x, heat: support.max_product(x, layer.weight.T, heat),
    ),
    "MinPlus(in_features=6, out_features=9)": (
        lambda **options: nn.MinPlus(6, 9, **options),
        lambda layer, x, heat: support.min_product(x, layer.weight.T, heat),
    ),
    "Dendritic(in_features=6, out_features=4, dendrites=3, kind='city-block')": (
        lambda **options: nn.Dendritic(6, 4, 3, **options),
        dendritic,
    ),
    "Dendritic(in_features=6, out_features=4, dendrites=3, kind='box')": (
        lambda **options: nn.Dendritic(6, 4, 3, "box", **options),
        dendritic,
    ),
    "Dilation2d(channels=2, kernel_size=(3, 3), stride=(2, 2), padding=(1, 1))": (
        lambda **options: nn.Dilation2d(2, 3, 2, 1, **options),
        lambda layer, x, heat: support.dilation2d(x, layer.weight, (2, 2), (1, 1), heat),
    ),
    "Erosion2d(channels=2, kernel_size=(3, 1), stride=(1, 1), padding='same')": (
        lambda **options: nn.Erosion2d(2, (3, 1), padding="same", **options),
        lambda layer, x, heat: support.erosion2d(x, layer.weight, (1, 1), (1, 0), heat),
    ),
}
every_layer = pytest.mark.parametrize("name", LAYERS)


def randomised(name, **options):
    layer = LAYERS[name][0](**options)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


def outcome(model, x, call=None):
    result = (call or model)(x)
    return result, *torch.autograd.grad(result.square().sum(), [x, *model.parameters()])


def images(*batch):
    return normal(*batch, 2, 5, 6, dtype=torch.float32)


@every_layer
@pytest.mark.parametrize("batch", [(), (3, 2), (0,)])
def test_a_layer_is_soft_in_training_and_hard_afterwards(name, batch):
    layer, x, oracle = randomised(name, temperature=0.5), images(*batch), LAYERS[name][1]
    for is_training, heat in (True, 0.5), (False, 0):
        layer.train(is_training)
        expected = outcome(layer, x, lambda x, heat=heat: oracle(layer, x, heat))
        torch.testing.assert_close(outcome(layer, x), expected, rtol=1e-4, atol=1e-4)


@every_layer
def test_repr(name):
    assert repr(randomised(name)) == name
    assert repr(randomised(name, temperature=0.25)) == f"{name[:-1]}, temperature=0.25)"


@every_layer
def test_state_dicts_copies_and_pickles(name):
    layer, x, file = randomised(name), images(3), io.BytesIO()
    assert list(layer.state_dict()) in (["weight"], ["center", "gain", "bias"])
    loaded = LAYERS[name][0](device="meta")
    loaded.load_state_dict(layer.state_dict(), assign=True)
    torch.save(layer, file)
    file.seek(0)
    for twin in loaded, copy.deepcopy(layer), torch.load(file, weights_only=False):
        assert torch.equal(twin(x), layer(x))


@every_layer
def test_device_and_dtype(name):
    with torch.device("meta"):
        layer = LAYERS[name][0](dtype=torch.float64, temperature=0.5)
        result = layer(images(3).double())
    assert all(x.is_meta and x.dtype == torch.float64 for x in [result, *layer.parameters()])
    assert layer.temperature == 0.5


@every_layer
@pytest.mark.parametrize("temperature", [0, 0.5])
def test_checkpoints_autocast_and_changes_in_place(name, temperature):
    layer, x = randomised(name, temperature=temperature), images(3)
    expected = outcome(layer, x, lambda x: layer(x).relu())
    with torch.autocast("cpu"):
        found = outcome(layer, x, lambda x: checkpoint(layer, x, use_reentrant=False).relu_())
    torch.testing.assert_close(found, expected)


def test_compiled_whole_with_no_recompiling_as_it_cools_or_the_batch_changes():
    names = list(LAYERS)
    model = torch.nn.ModuleList(randomised(name) for name in names)

    def run(x):
        return torch.cat([layer(x).flatten(1) for layer in model], 1)

    compiled = torch.compile(run, fullgraph=True, dynamic=True, backend="aot_eager")
    annealing = nn.Annealing(model, steps=5)
    for step in range(5):
        x = images(7 + step)
        with torch.compiler.set_stance("fail_on_recompile" if 0 < step < 4 else "default"):
            torch.testing.assert_close(outcome(model, x, compiled), outcome(model, x, run))
        annealing.step()


def test_compiled_gradients_of_each_sample():
    layer, x = nn.MaxPlus(6, 4), normal(3, 6, dtype=torch.float32).detach()
    each = torch.func.vmap(torch.func.grad(lambda row: layer(row).square().sum()))
    compiled = torch.compile(each, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(x), outcome(layer, x.clone().requires_grad_())[1])


def test_inductor_and_export():
    model = torch.nn.Sequential(nn.Dilation2d(2, 3), nn.MaxPlus(4, 6), nn.Dendritic(6, 2))
    x = images(3)
    expected = outcome(model, x)
    torch.testing.assert_close(outcome(model, x, torch.compile(model, fullgraph=True)), expected)
    torch.testing.assert_close(torch.export.export(model, (x,)).module()(x), expected[0])


def test_data_loader_workers_after_the_parent_has_used_its_threads():
    layer, samples = nn.Dilation2d(2, 3).requires_grad_(False), images(4).detach()
    with support.torch_threads(2):
        expected = layer(samples)
        loader = torch.utils.data.DataLoader(
            samples, batch_size=None, collate_fn=layer, num_workers=2, timeout=60
        )
        assert torch.equal(torch.stack(list(loader)), expected)


def test_annealing_reaches_every_layer_and_resumes():
    model = torch.nn.Sequential(nn.MaxPlus(2, 2), torch.nn.Sequential(nn.Dendritic(2, 2)))
    annealing = nn.Annealing(model, steps=5, start=8, end=1)
    annealing.step()
    state = annealing.state_dict()
    for _ in range(9):
        annealing.step()
    assert model[0].temperature == model[1][0].temperature == 0
    nn.Annealing(model, steps=99).load_state_dict(state)
    assert model[0].temperature == model[1][0].temperature == pytest.approx(4)


@pytest.mark.parametrize("kind", [nn.MaxPlus, nn.MinPlus])
@pytest.mark.parametrize("shape", [(40, 40), (60, 20), (20, 60)])
def test_at_the_start_every_input_is_heard_and_outputs_differ(kind, shape):
    layer, x = kind(*shape), normal(200, shape[0], dtype=torch.float32)
    result = layer(x)
    result.sum().backward()
    assert (x.grad != 0).any(0).all()
    layer.weight = torch.nn.Linear(*shape).weight
    assert torch.corrcoef(result.T).mean() < torch.corrcoef(layer(x).T).mean() / 2


def test_annealing_revives_weights_that_a_hard_maximum_starves():
    x, target = torch.randn(300, 8), torch.randn(4, 8)
    errors = []
    for is_annealed in False, True:
        layer = nn.MaxPlus(8, 4)
        optimiser = torch.optim.Adam(layer.parameters(), 0.05)
        annealing = nn.Annealing(layer, 300) if is_annealed else None
        for _ in range(300):
            optimiser.zero_grad()
            loss = (layer(x) - support.max_product(x, target.T)).square().mean()
            loss.backward()
            optimiser.step()
            if annealing:
                annealing.step()
        errors.append(loss.sqrt().item())
    assert errors[1] < errors[0] / 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.MaxPlus(0, 3), "in_features must be a whole number, at least 1, not 0"),
        (lambda: nn.MinPlus(3, 2.5), "out_features"),
        (lambda: nn.MaxPlus(3, 2)(torch.ones(5, 4)), r"shape \(…, 3\), not \(5, 4\)"),
        (lambda: nn.MaxPlus(3, 2, temperature=-1), "temperature"),
        (lambda: nn.Dendritic(3, 2, kind="ball"), "one of 'city-block', 'box'"),
        (lambda: nn.Dendritic(3, 2, 0), "dendrites"),
        (lambda: nn.Dilation2d(1, (3, 3, 3)), "or a pair"),
        (lambda: nn.Dilation2d(1, 3, 2, "same"), "stride of 1"),
        (lambda: nn.Annealing(torch.nn.Linear(1, 1), 5), "no layer"),
        (lambda: nn.Annealing(nn.MaxPlus(1, 1).parameters(), 5), "model itself"),
        (lambda: nn.Annealing(nn.MaxPlus(1, 1), 5, 0.1, 1), "must fall"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_layers_load_neither_numba_nor_scikit_learn():
    code = "import sys, dendril; dendril.nn.MaxPlus(2, 2); print(*sys.modules)"
    assert not {"numba", "sklearn"} & set(run_python(code).split())
