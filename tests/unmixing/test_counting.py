import numpy as np
import pytest

from benchmarks.truth import KINDS, REAL_SCENES
from dendril.unmixing import endmembers
from tests.mixing import mixed, worst_angle


@pytest.mark.parametrize("count", [1, 2, 3, 6, 9])
@pytest.mark.parametrize("noise", [0, 0.004])
def test_fixed_spectra_are_counted_exactly(count, noise):
    assert len(endmembers(mixed(count, noise=noise, shade=0.3).pixels)) == count


def test_noise_alone_is_one_material():
    assert len(endmembers(np.random.default_rng(0).normal(size=(2000, 50)))) == 1


def test_noise_that_differs_between_bands():
    pixels = mixed(5, noise=0).pixels
    noise = np.random.default_rng(0).normal(size=pixels.shape) * np.geomspace(0.001, 0.02, 100)
    assert len(endmembers(pixels + noise)) == 5


def test_real_scenes(truth, shared_data):
    shared_data("scenes")
    scenes = map(truth.real_scene, REAL_SCENES)
    errors = [abs(len(endmembers(pixels)) - len(listed)) for pixels, listed, _ in scenes]
    assert np.mean(errors) <= 0.6


@pytest.mark.parametrize("seed", [104, 120])
def test_variability_that_fades_into_the_noise_is_not_counted(truth, seed):
    assert len(endmembers(truth.synthetic("variable", seed, 3).pixels)) == 3


def test_each_hard_kind_of_scene(truth):
    errors = [
        abs(len(endmembers(truth.synthetic(kind, 0, count).pixels)) - count)
        for kind in KINDS
        for count in (4, 6)
    ]
    assert np.mean(errors) <= 0.5


@pytest.mark.parametrize("size", [100, 300])
def test_a_few_spectra_of_very_many_bands(size):
    pixels, spectra, _ = mixed(3, size, bands=2151)
    found = endmembers(pixels)
    assert len(found) == 3
    assert worst_angle(found, spectra) < 1
