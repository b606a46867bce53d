import numpy as np
import pytest

from dendril import hadamard
from dendril.errors import InputError
from tests.hadamard import naive
from tests.kernels.support import run_python


@pytest.mark.parametrize("complement", [False, True])
def test_every_size_below_1000_borders_into_a_hadamard_matrix(complement):
    for v in hadamard.sizes()[complement :: 1 + 4 * complement]:
        matrix = hadamard.design(v, complement).orthogonal.astype(np.float32)
        assert set(np.unique(matrix)) == {-1, 1}
        assert np.array_equal(matrix @ matrix.T, (v + 1) * np.eye(v + 1))


@pytest.mark.parametrize(
    ("construction", "sizes"),
    [
        ("residues", [3, 7, 11, 19, 23, 31, 43, 47, 59, 67, 71, 79, 83]),
        ("twin-primes", [15, 35]),
        ("singer", [3, 7, 15, 31, 63]),
        ("plane", [7, 13, 21, 31, 57, 73, 91]),
    ],
)
def test_rows_of_each_construction_overlap_equally(construction, sizes):
    assert hadamard.sizes(100, construction) == sizes
    for v in sizes:
        design = hadamard.design(v, construction=construction)
        overlap = 1 if construction == "plane" else (v - 3) // 4
        assert naive.overlaps(design.incidence.tolist()) == {overlap} == {design.t - 1}


def test_the_forms_agree():
    design = hadamard.design(7)
    assert design.incidence.tolist() == naive.shifts([0, 1, 1, 0, 1, 0, 0])
    assert design.indices[[0, 3]].tolist() == [[1, 2, 4], [0, 4, 5]]
    assert np.array_equal(design.bipolar, 2 * design.incidence - 1)
    assert np.array_equal(design.complement().incidence, ~design.incidence)
    assert {design, hadamard.Design(design.first_row)} == {design}
    with pytest.raises(ValueError, match="read-only"):
        design.incidence[0, 0] = True


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((12,), "try 11 or 15"),
        ((27,), "try 23 or 31"),
        ((91,), 'construction "plane"'),
        ((43, False, "plane"), "try 31 or 57"),
        ((15, False, "residues"), "try 11 or 19"),
        ((2,), "from 3 to 20,000"),
        ((10**5000,), "from 3 to 20,000"),
        ((7.0,), "whole number"),
        ((7, False, "magic"), "must be one of"),
    ],
    ids=range(9),
)
def test_an_impossible_size_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        hadamard.design(*arguments)


def test_what_is_no_design_or_not_hadamard_is_refused():
    with pytest.raises(InputError, match="share from 0 to 2"):
        hadamard.Design([1, 1, 1, 0, 0, 0, 0])
    with pytest.raises(InputError, match="no Hadamard design"):
        _ = hadamard.design(13).orthogonal


def test_small_work_loads_nothing_heavy():
    code = """
        import sys
        from dendril import hadamard
        heavy = {"sklearn", "scipy", "numba"}
        print(heavy & set(sys.modules))
        hadamard.Calculator([7, 11], [19], hadamard.Noise(0.1)).add(range(50), 3)
        print(heavy & set(sys.modules))
    """
    assert run_python(code).split() == ["set()", "set()"]
