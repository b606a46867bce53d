import itertools
import random
from functools import partial

import numpy as np
import pytest

from dendril import hadamard
from dendril.errors import InputError
from dendril.hadamard import ResidueSystem
from tests.hadamard import naive
from tests.kernels.support import ROUTES, forced

PRIMES = hadamard.sizes(400, "residues")


@pytest.fixture(params=ROUTES)
def route(request):
    with forced(request.param):
        yield


@pytest.mark.parametrize("residue", [-1, 11, -(2**63)])
def test_one_residue_out_of_range_among_many_is_refused(route, residue):
    residues = np.ones((300, 2), int)
    residues[299, 1] = residue
    system = ResidueSystem([7, 11])
    for call in system.decode, partial(system.add, [1, 1]), partial(system.multiply, b=[0, 0]):
        with pytest.raises(InputError, match="from 0 to 10"):
            call(residues)


@pytest.mark.parametrize(
    "moduli",
    [[2], [7, 11], PRIMES[:8], PRIMES[:12], PRIMES[:13], PRIMES, [2**31 - 1, 2**31 - 2, 2**31 - 3]],
    ids=len,
)
def test_residues_match_pythons_integers(route, moduli):
    system, rng = ResidueSystem(moduli), random.Random(0)
    numbers = [0, system.size - 1, *(rng.randrange(system.size) for _ in range(260))]
    residues = system.encode(numbers)
    assert residues.tolist() == [[n % m for m in moduli] for n in numbers]
    assert system.decode(residues).tolist() == numbers
    assert system.decode(residues[1]) == numbers[1]
    pairs, others = list(zip(numbers, numbers[::-1], strict=True)), residues[::-1]
    for method, exact in (
        (system.add, int.__add__),
        (system.subtract, int.__sub__),
        (system.multiply, int.__mul__),
    ):
        assert system.decode(method(residues, others)).tolist() == [
            exact(*p) % system.size for p in pairs
        ]
    assert np.array_equal(system.subtract(residues, residues[0]), residues)
    assert system.compare(residues, others).tolist() == [(a > b) - (a < b) for a, b in pairs]


def test_narrow_and_unsigned_integers_never_wrap():
    system = ResidueSystem([251, 241])
    assert system.multiply(np.uint8([250, 240]), np.uint8([250, 240])).tolist() == [1, 1]
    wide = ResidueSystem(PRIMES[:14])
    assert wide.decode(wide.encode(np.uint64([2**64 - 1]))).tolist() == [2**64 - 1]
    assert wide.decode(wide.encode([2**63, 1])).tolist() == [2**63, 1]


def test_many_blocks_and_none():
    system = ResidueSystem(PRIMES[:9])
    for numbers in np.arange(0, system.size, system.size // 40_000), np.empty((0, 3), int):
        np.testing.assert_array_equal(system.decode(system.encode(numbers)), numbers, strict=True)


def test_soft_decoding_finds_the_likeliest_number():
    system, rng = ResidueSystem([7, 11], [15, 19]), np.random.default_rng(0)
    scores = [rng.integers(5, size=(60, m)) for m in system.moduli]
    expected = [naive.likeliest(each, system.moduli, 77) for each in zip(*scores, strict=True)]
    assert system.soft_decode(scores).tolist() == expected


def test_a_long_search_takes_a_runner_up():
    system = ResidueSystem([103, 107, 127], [131])
    scores = [10 * (np.arange(m) == 1_000_000 % m) for m in system.moduli]
    scores[0][0] = scores[2][0] = 11
    assert system.soft_decode(scores) == 1_000_000


@pytest.mark.parametrize("main", [PRIMES[1:3], PRIMES[:7], PRIMES[:14]], ids=len)
def test_two_spares_correct_one_wrong_residue_or_two_unknown(main):
    system = ResidueSystem(main, [401, 409])
    number, count = system.size * 2 // 3, len(system.moduli)
    residues = system.encode(number)
    wrong = (residues + np.eye(count, dtype=int)) % system.moduli
    pairs = np.array([np.isin(range(count), p) for p in itertools.combinations(range(count), 2)])
    assert set(system.correct(np.vstack([wrong, np.where(pairs, -1, residues)]))) == {number}
    wrong[1:, 0] = -1
    assert set(system.correct(wrong[1:])) == {-1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ResidueSystem([7, 15, 35]), "7 and 35 share the factor 7"),
        (lambda: ResidueSystem([7], [7]), "share"),
        (lambda: ResidueSystem([7, 19], [11]), "above 19"),
        (lambda: ResidueSystem([]), "number of moduli"),
        (lambda: ResidueSystem(7), "a list"),
        (lambda: ResidueSystem([7, 11]).encode([3, 77]), "0 to 76, not 77"),
        (lambda: ResidueSystem([7, 11]).encode(-1), "not -1"),
        (lambda: ResidueSystem([7, 11]).encode(2**70), "0 to 76"),
        (lambda: ResidueSystem([7, 11]).encode([1.5]), "whole numbers"),
        (lambda: ResidueSystem([7, 11]).decode([[7, 0]]), "0 to 6, not 7"),
        (lambda: ResidueSystem([7, 11]).decode([1, 2, 3]), "2 numbers"),
        (lambda: ResidueSystem([7], [11]).decode([1, 2]), "name no number"),
        (lambda: ResidueSystem([3]).soft_decode([[0, np.nan, 1]]), "NaN"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
