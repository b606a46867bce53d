"""Recall through noise on faces and digits, and the speed of matching against faiss and SciPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from benchmarks.harness import DATA, Figure, best_seconds, peak_bytes
from benchmarks.noises import KINDS, noisy
from dendril import DendriticMemory, KernelMemory
from dendril._typing import Array
from dendril.kernels.threads import parallel_map, spans, thread_count

_PROBES = 1000
_PATTERNS, _LENGTH, _TIMED_PROBES = 15_000, 600, 500


def figures() -> Iterator[Figure]:
    rng = np.random.default_rng(1)
    faces = np.load(DATA / "images/faces.npz")["X"]
    digits = rng.permutation(np.load(DATA / "images/mnist5k.npz")["X"])
    yield from _faces(faces, rng)
    yield from _digits(digits, rng)
    yield from _bits("random patterns of 256 bits", rng.random((1100, 256)) < 0.5, rng)
    yield from _bits("binary digits", digits[:1100] > 127, rng)
    yield from _kernels(faces[:100:5], rng)
    yield from _speed(rng)


def _recalled(memory: DendriticMemory, kind: str, rng: np.random.Generator) -> float:
    rows = np.resize(np.arange(len(memory.patterns_)), _PROBES)
    answers = memory.recall(noisy(memory.patterns_[rows], kind, rng))
    return 100 * np.mean((answers == memory.outputs_[rows]).reshape(_PROBES, -1).all(axis=1))


def _accepted(memory: DendriticMemory, probes: Array) -> float:
    return 100 * np.mean(memory.match(probes) >= 0)


def _faces(faces: Array, rng: np.random.Generator) -> Iterator[Figure]:
    strangers, junk = faces[100:], rng.integers(0, 256, (_PROBES, *faces.shape[1:]))
    first = DendriticMemory().fit(faces[:100:5])
    people = DendriticMemory().fit(faces[:100], np.arange(100) // 5)
    for kind in KINDS:
        yield Figure(f"20 faces, {kind}: recalled", _recalled(first, kind, rng), "%", ">=", 98)
        accepted = _accepted(first, noisy(np.tile(strangers, (5, 1, 1)), kind, rng))
        yield Figure(f"20 faces, {kind}: strangers accepted", accepted, "%", "<=", 1)
        yield Figure(f"20 people, {kind}: right", _recalled(people, kind, rng), "%", ">=", 95)
    yield Figure("20 faces: clean strangers accepted", _accepted(first, strangers), "%", "<=", 1)
    yield Figure("20 faces: random images accepted", _accepted(first, junk), "%", "<=", 1)
    yield Figure("20 people: clean strangers accepted", _accepted(people, strangers), "%")
    for gain in 0.6, 0.85, 1.3:
        lit, others = ((gain * each).clip(0, 255) for each in (first.patterns_, strangers))
        recalled, work = 100 * np.mean(first.match(lit) == np.arange(20)), f"{gain}× as bright"
        yield Figure(f"20 faces, {work}: recalled", recalled, "%", ">=", 98)
        yield Figure(
            f"20 faces, {work}: strangers accepted", _accepted(first, others), "%", "<=", 1
        )
    lone = [_accepted(DendriticMemory().fit(face[None]), strangers) for face in faces[:100:5]]
    detail = f"at worst {max(lone):.0f}%"
    yield Figure("One face: strangers accepted", np.mean(lone), "%", detail=detail)


def _digits(digits: Array, rng: np.random.Generator) -> Iterator[Figure]:
    stored, strangers = digits[:1000], digits[1000:]
    memory, probes = DendriticMemory().fit(stored), noisy(stored, "salt and pepper", rng)
    ours = 100 * np.mean(memory.match(probes) == np.arange(1000))
    peer, beta = max((_hopfield(stored, probes, beta), beta) for beta in 4.0 ** np.arange(8))
    detail = f"Hopfield {peer:.1f}% at β = {beta:g}, and it accepts every stranger"
    yield Figure("1,000 digits, salt and pepper: recalled", ours, "%", ">=", peer, detail)
    accepted = max(_accepted(memory, x) for x in (strangers, noisy(strangers, KINDS[4], rng)))
    yield Figure("1,000 digits: strangers accepted, clean or noisy", accepted, "%", "<=", 2)
    few = DendriticMemory().fit(stored[:100])
    yield Figure("100 digits, occlusion: recalled", _recalled(few, "occlusion", rng), "%")
    yield Figure("100 digits: strangers accepted", _accepted(few, strangers), "%")


def _bits(name: str, bits: Array, rng: np.random.Generator) -> Iterator[Figure]:
    memory, rows = DendriticMemory().fit(bits[:100]), np.resize(np.arange(100), _PROBES)
    copies, strangers = (x ^ (rng.random(x.shape) < 0.25) for x in (bits[rows], bits[100:]))
    work = f"100 {name}, 25% flipped"
    yield Figure(f"{work}: recalled", 100 * np.mean(memory.match(copies) == rows), "%")
    yield Figure(f"{work}: strangers accepted", _accepted(memory, strangers), "%")


def _hopfield(stored: Array, probes: Array, beta: float) -> float:
    """One update, on centred patterns of unit length. It is right if it ends nearest the truth."""
    X, Q = (
        each.reshape(len(each), -1) - each.mean(axis=(1, 2))[:, None] for each in (stored, probes)
    )
    X, Q = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (X, Q))
    updated = softmax(beta * Q @ X.T, axis=1) @ X
    return 100 * np.mean((updated @ X.T).argmax(axis=1) == np.arange(len(X)))


def _kernels(faces: Array, rng: np.random.Generator) -> Iterator[Figure]:
    memory, rows = KernelMemory().fit(faces), np.resize(np.arange(20), _PROBES)
    copies, is_entry = faces[rows], (memory.kernels_ > faces.min()).any(axis=0)

    def exact(probes: Array) -> float:
        return 100 * np.mean((memory.recall(probes) == faces[rows]).all(axis=(1, 2)))

    spared = exact(np.where(is_entry, copies, noisy(copies, "salt and pepper", rng, 0.5)))
    detail = f"{memory.changed_.sum()} entries changed"
    yield Figure("Kernels, 50% salt and pepper that spares them", spared, "%", ">=", 100, detail)
    for level in 0.01, 0.1, 0.5:
        work = f"Kernels, {level:.0%} salt and pepper that does not"
        yield Figure(work, exact(noisy(copies, "salt and pepper", rng, level)), "%")


def _speed(rng: np.random.Generator) -> Iterator[Figure]:
    import faiss

    faiss.omp_set_num_threads(thread_count())
    patterns = rng.integers(0, 256, (_PATTERNS + _TIMED_PROBES // 2, 1, _LENGTH), np.uint8)
    chosen = rng.choice(_PATTERNS, _TIMED_PROBES // 2, replace=False)
    probes = np.vstack([noisy(patterns[chosen], "uniform", rng), patterns[_PATTERNS:]])[:, 0]
    patterns, truth = patterns[:_PATTERNS, 0], np.r_[chosen, np.full(len(chosen), -1)]
    index, floats = faiss.IndexFlat(_LENGTH, faiss.METRIC_L1), probes.astype(np.float32)
    index.add(patterns.astype(np.float32))

    for dtype, target in ("uint8", 4), ("float32", 2):
        X, Q = patterns.astype(dtype), probes.astype(dtype)
        memory, boxes = DendriticMemory().fit(X), DendriticMemory("box").fit(X)
        for each in memory, boxes:
            np.testing.assert_array_equal(each.match(Q), truth)
        for work, rows, least in ("500 probes", np.s_[:], target), ("One probe", np.s_[:1], 1):
            calls = partial(memory.match, Q[rows]), partial(index.search, floats[rows], 1)
            # faiss's threads spin after a search, so each side gets a long turn.
            ours, peer = best_seconds(*calls, repeats=1 if least > 1 else 200)
            detail = f"{1e3 * ours:.3g} ms against {1e3 * peer:.3g} ms"
            yield Figure(f"{work}, {dtype}, against faiss", peer / ours, "×", ">=", least, detail)
        calls = partial(boxes.match, Q), partial(_chebyshev, Q, X.astype(float))
        ours, peer = best_seconds(*calls, rounds=3)
        detail = f"{1e3 * ours:.3g} ms against {1e3 * peer:.0f} ms"
        yield Figure(f"Boxes, {dtype}, against cdist", peer / ours, "×", ">=", 8, detail)

    for dendrites in "city-block", "box":

        def fit(dendrites: str = dendrites) -> Array:
            return DendriticMemory(dendrites).fit(patterns).radii_

        (seconds,) = best_seconds(fit, rounds=2)
        peak = peak_bytes(fit) / 1e6
        work = f"Peak memory of fitting, radii included, {dendrites}"
        detail = f"{seconds:.2f} s; the limit is one byte for each pair"
        yield Figure(work, peak, " MB", "<", _PATTERNS**2 / 1e6, detail)


def _chebyshev(probes: Array, patterns: Array) -> list[Array]:
    parts = spans(len(probes), -(-len(probes) // thread_count()))
    return parallel_map(lambda at: cdist(probes[at], patterns, "chebyshev").argmin(axis=1), parts)
