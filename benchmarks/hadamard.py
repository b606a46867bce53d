"""Hadamard arrays: their tolerances, their speed against faiss and SymPy, and the estimators."""

from collections.abc import Iterator
from functools import partial

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import hadamard_estimators
from benchmarks.harness import Figure, best_seconds
from dendril import hadamard
from dendril._typing import Array
from dendril.kernels.threads import thread_limit

_TIMED_PAIRS = 6e8  # of line and row
_LEADS = {23: 10, 1019: 5}
_FEW_SIZES = 7, 23, 63, 127, 251, 503, 1019, 5183
_INPUTS = (0.1, "10% flips"), (0.5, "random input")
_MODULI = 7, 11, 13, 15, 19, 23, 31


def figures() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    yield from _tolerances(rng)
    yield from _use_of_rows()
    with threadpool_limits(1), thread_limit(1):
        yield from _nearest(rng)
    yield from _on_all_threads(rng)
    yield from _decoding(rng)
    yield from _channel(rng)
    yield from hadamard_estimators.figures()


def _tolerances(rng: np.random.Generator) -> Iterator[Figure]:
    broken = loose = 0
    sizes = 23, 31, 35, 63, 143, 255, 1019, 5183
    for design in (hadamard.design(v, side) for v in sizes for side in (False, True)):
        for threshold in design.t, (design.t + design.k) // 2, design.k:
            array = hadamard.HadamardArray(design, threshold)
            missing, spurious, flips = array.tolerance
            rows = rng.integers(design.v, size=100)
            errors = partial(
                _toward_rivals, design.incidence[rows], design.incidence[rows - 1], rng
            )
            broken += np.sum(array.output(errors(missing, spurious)) != rows)
            broken += np.sum(array.nearest(errors(flips // 2, flips - flips // 2)) != rows)
            loose += np.all(array.output(errors(missing + 1, 0)) == rows)
            loose += np.all(array.output(errors(0, spurious + 1)) == rows)
            loose += np.all(array.nearest(errors(flips // 2 + 1, flips - flips // 2)) == rows)
    yield Figure("Tolerances, v = 23 to 5183: failures within them", broken, "", "<=", 0)
    yield Figure("Tolerances: bounds that one more error does not break", loose, "", "<=", 0)


def _toward_rivals(
    words: Array, rivals: Array, rng: np.random.Generator, missing: int, spurious: int
) -> Array:
    """The worst errors: first on the lines where the rival differs."""
    noisy, priority = words.copy(), rng.random(words.shape) + (words == rivals)
    for count, is_spared in (missing, ~words), (spurious, words):
        struck = np.argpartition(priority + 2 * is_spared, count, axis=1)[:, :count]
        noisy[np.arange(len(words))[:, None], struck] ^= True
    return noisy


def _use_of_rows() -> Iterator[Figure]:
    inputs = np.arange(1 << 15)[:, None] >> np.arange(15) & 1
    for complement in False, True:
        array = hadamard.HadamardArray(hadamard.design(15, complement))
        uses = np.bincount(array.nearest(inputs))
        work = f"{array.design}, all inputs: most used row over least"
        yield Figure(work, uses.max() / uses.min(), "×", "<=", 1.6)


def _nearest(rng: np.random.Generator) -> Iterator[Figure]:
    """One thread each."""
    for flips, kind in _INPUTS:
        leads = {}
        for v in [*hadamard.sizes(), 1019, 1023, 5183]:
            leads[v], detail = _lead_over_faiss(hadamard.HadamardArray(v), flips, rng)
            if v in _LEADS and flips < 0.5:
                work = f"nearest, v = {v}, {kind}: over faiss"
                yield Figure(work, leads[v], "×", ">=", _LEADS[v], detail)
        yield _least(f"nearest, {len(leads)} sizes, {kind}", leads)
    damaged = {v: hadamard.HadamardArray(v).lesion(0.1, seed=0) for v in _FEW_SIZES}
    leads = {v: _lead_over_faiss(array, 0.1, rng)[0] for v, array in damaged.items()}
    yield _least(f"nearest, lesioned, {len(leads)} sizes", leads)


def _on_all_threads(rng: np.random.Generator) -> Iterator[Figure]:
    """faiss's threads spin, so on a busy machine this flatters dendril."""
    for flips, kind in _INPUTS:
        leads = {v: _lead_over_faiss(hadamard.HadamardArray(v), flips, rng)[0] for v in _FEW_SIZES}
        yield _least(f"nearest, all threads, {len(leads)} sizes, {kind}", leads)


def _least(work: str, leads: dict[int, float]) -> Figure:
    worst = min(leads, key=leads.__getitem__)
    detail = f"at v = {worst}; median {np.median(list(leads.values())):.1f}×"
    return Figure(f"{work}: least lead", leads[worst], "×", ">=", 2, detail)


def _lead_over_faiss(
    array: hadamard.HadamardArray, flips: float, rng: np.random.Generator
) -> tuple[float, str]:
    """faiss is given its queries already packed, and dendril packs its own."""
    v = array.design.v
    count = int(np.clip(_TIMED_PAIRS / v**2, 200, 2e5))
    inputs = array.design.words(rng.integers(v, size=count)) ^ (rng.random((count, v)) < flips)
    words, packed = np.packbits(array.wiring, axis=1), np.packbits(inputs, axis=1)
    index = faiss.IndexBinaryFlat(8 * words.shape[1])
    index.add(np.ascontiguousarray(words))
    distances = (array.recall(array.nearest(inputs)) != inputs).sum(axis=1)
    np.testing.assert_array_equal(distances, index.search(packed, 1)[0][:, 0])
    calls = partial(array.nearest, inputs), partial(index.search, packed, 1)
    ours, theirs = best_seconds(*calls, rounds=5)
    return theirs / ours, f"{1e9 * ours / count:.0f} ns an input"


def _decoding(rng: np.random.Generator) -> Iterator[Figure]:
    """SymPy's time is scaled up from 10,000 vectors."""
    from sympy.ntheory.modular import crt

    past_64_bits = 7, 11, 15, 19, 23, 31, 43, 47, 59, 67, 71, 79, 83, 103, 107, 127
    for moduli, target in (_MODULI, (">=", 200)), (past_64_bits, ("", 0)):
        system = hadamard.ResidueSystem(moduli)
        residues = rng.integers(moduli, size=(1_000_000, len(moduli)))
        few = residues[:10_000].tolist()

        def peer(few: list[list[int]] = few, moduli: tuple[int, ...] = moduli) -> list[int]:
            return [crt(moduli, row)[0] for row in few]

        np.testing.assert_array_equal(system.decode(few), peer())
        ours, theirs = best_seconds(partial(system.decode, residues), peer, rounds=3)
        work = f"Decoding 1M residue vectors of {system.size.bit_length()} bits: over SymPy"
        yield Figure(work, 100 * theirs / ours, "×", *target, f"{1000 * ours:.0f} ms")


def _channel(rng: np.random.Generator) -> Iterator[Figure]:
    noise = hadamard.Noise(0.2, seed=rng)
    calculator = hadamard.Calculator([7, 11, 15], [19, 23, 31], noise)
    numbers = rng.integers(calculator.size, size=20_000)
    lines = calculator.send(numbers)
    pairs = zip(calculator.switches, lines, strict=True)
    alone = np.column_stack([switch.read(each) for switch, each in pairs])
    work = "10 bits on 106 lines, 20% flips: word errors,"
    yield Figure(f"{work} soft", 100 * np.mean(calculator.read(lines) != numbers), "%")
    is_wrong = (alone != calculator.system.encode(numbers))[:, :3].any(axis=1)
    yield Figure(f"{work} row by row", 100 * is_wrong.mean(), "%")
