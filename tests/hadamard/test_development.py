import numpy as np
import pytest

from dendril import hadamard
from dendril.errors import InputError


@pytest.mark.parametrize("v", [3, 7, 23, 131])
def test_growth_gives_the_quadratic_residues(v):
    assert hadamard.odd_sums(v).tolist() == [n * n % v for n in range(1, (v + 1) // 2)]
    assert hadamard.grow(v) == hadamard.design(v)
    assert hadamard.grow(v, prune=True) == hadamard.design(v, complement=True)


def test_noise_derails_a_primitive_array():
    assert not np.array_equal(
        hadamard.odd_sums(23, hadamard.Noise(0.1, seed=0)), hadamard.odd_sums(23)
    )


def test_the_self_test_finds_the_miswired_rows_and_repair_mends_them():
    design = hadamard.design(23)
    wiring = design.incidence.copy()
    wiring[3, 4] = False
    wiring[20, [0, 2]] = wiring[20, [2, 0]]
    assert np.flatnonzero(~hadamard.self_test(wiring)).tolist() == [3, 20]
    assert (hadamard.measure_t(wiring), hadamard.measure_t(design.incidence)) == (7, 6)
    repair = hadamard.repair(wiring)
    assert repair.design == design
    assert (repair.added.tolist(), repair.pruned.tolist()) == ([[3, 4], [20, 0]], [[20, 2]])


@pytest.mark.parametrize(("v", "share"), [(11, 0.4), (11, 0.5), (23, 0.6), (43, 0.8)])
def test_repair_undoes_heavy_losses(v, share):
    array = hadamard.HadamardArray(v)
    for seed in range(20):
        repair = hadamard.repair(array.lesion(share, seed=seed))
        assert repair.design == array.design
        assert not len(repair.pruned)


def test_repair_keeps_a_primitive_sheet_primitive():
    wiring = np.eye(11, dtype=bool)
    wiring[3, 8] = True
    assert hadamard.repair(wiring).pruned.tolist() == [[3, 8]]


@pytest.mark.parametrize(("v", "faults"), [(11, 1), (43, 3), (263, 10)])
def test_repair_mends_a_fault_that_every_row_inherited(v, faults):
    wiring = hadamard.wire(hadamard.odd_sums(v)[faults:], v)
    mended = hadamard.repair(wiring).design
    assert mended.is_hadamard
    assert hadamard.self_test(mended.incidence).all()
    assert (mended.first_row != wiring[0]).sum() == faults


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hadamard.grow(15), "prime 4n"),
        (lambda: hadamard.grow_twins(7), "7 and 9"),
        (lambda: hadamard.repair(hadamard.wire([0, 1, 2], 8)), "no design"),
        (lambda: hadamard.repair(np.zeros((11, 11))), "no design"),
        (lambda: hadamard.repair(np.random.default_rng(0).random((23, 23)) < 0.5), "no design"),
        (lambda: hadamard.self_test([1, 0, 1]), "rows, lines"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
