"""The Hadamard estimators against faiss's codes and scikit-learn's output codes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import DATA, Figure, best_seconds
from benchmarks.tables import DEVELOPMENT, HELD_OUT, splits, table
from dendril import HadamardClassifier, HadamardOutputCodeClassifier, LatticeMemory
from dendril._typing import Array
from dendril.hadamard import IndexedMemory

_STORED, _BITS, _DIGIT_SEEDS, _CODE_SEEDS = 4000, 256, 3, 5
_NOISES = "clean", "30% missing", "50% missing", "10% flipped"
_TARGETS = {"clean": 93, "50% missing": 90}
_PEERS = "faiss LSH", "faiss PQ"


def figures() -> Iterator[Figure]:
    yield from _digits()
    yield from _memory()
    yield from _output_codes()


def _digits() -> Iterator[Figure]:
    """Means over random splits of the binarised digits into 4,000 stored and 1,000 queries."""
    with np.load(DATA / "images/mnist5k.npz") as digits:
        X, y = (digits["X"] > 127).reshape(5000, -1).astype(np.float32), digits["y"]
    runs = [_digit_scores(X, y, seed) for seed in range(_DIGIT_SEEDS)]
    scores = {key: 100 * np.mean([run[key] for run in runs]) for key in runs[0]}
    for noise in _NOISES:
        others = {name: score for (name, kind), score in scores.items() if kind == noise}
        ours = others.pop("default")
        detail = ", ".join(f"{name} {score:.1f}" for name, score in others.items())
        target = (">=", _TARGETS[noise]) if noise in _TARGETS else ("", 0)
        yield Figure(f"MNIST at {_BITS} bits, {noise}", ours, "%", *target, detail)
        if noise == "50% missing":
            lead = ours - max(others[peer] for peer in _PEERS)
            yield Figure(f"MNIST, {noise}: points above the better peer", lead, "", ">=", 0.05)
    model = HadamardClassifier(_BITS, image_shape=(28, 28))
    calls = partial(model.fit, X[:_STORED], y[:_STORED]), partial(model.predict, X[_STORED:])
    fitting, predicting = best_seconds(*calls, rounds=2)
    yield Figure("MNIST: fitting 4,000", fitting, " s", detail=f"1,000 queries {predicting:.2f} s")
    peer = KNeighborsClassifier(20).fit(X[:_STORED], y[:_STORED])
    ours, theirs = best_seconds(calls[1], partial(peer.predict, X[_STORED:]), rounds=3)
    yield Figure("MNIST: predicting, over scikit-learn's 20 neighbours", theirs / ours, "×")


def _digit_scores(X: Array, y: Array, seed: int) -> dict[tuple[str, str], float]:
    rng = np.random.default_rng(seed)
    stored, asked = np.split(rng.permutation(len(X)), [_STORED])
    chance, clean = rng.random(X[asked].shape), X[asked]
    noisy = [np.where(chance < share, np.float32(np.nan), clean) for share in (0, 0.3, 0.5)]
    queries = dict(zip(_NOISES, [*noisy, np.where(chance < 0.1, 1 - clean, clean)], strict=True))
    make = partial(HadamardClassifier, _BITS, random_state=seed)
    models = {
        "default": make(image_shape=(28, 28)),
        "1 neighbour": make(image_shape=(28, 28), n_neighbors=1),
        "no shape": make(),
        "paper": make(wiring="paper"),
    }
    scores = {}
    for name, model in models.items():
        model.fit(X[stored], y[stored])
        scores |= {(name, kind): model.score(Q, y[asked]) for kind, Q in queries.items()}
    mean = X[stored].mean(axis=0)
    for name, index in zip(_PEERS, _faiss_indexes(X[stored] - mean), strict=True):
        for kind, Q in queries.items():
            scores[name, kind] = _best_vote(index, np.nan_to_num(Q - mean), y[stored], y[asked])
    return scores


def _faiss_indexes(X: Array) -> Iterator[Any]:
    import faiss

    padded = X.shape[1] + -X.shape[1] % (_BITS // 8)
    product = faiss.IndexPQ(padded, _BITS // 8, 8)
    product.pq.cp.min_points_per_centroid = 1  # or it warns for each sub-space
    padding = faiss.RemapDimensionsTransform(X.shape[1], padded, True)
    for index in (
        faiss.IndexLSH(X.shape[1], _BITS, True, True),
        faiss.IndexPreTransform(padding, product),
    ):
        index.train(X)
        index.add(X)
        yield index


def _best_vote(index: Any, queries: Array, labels: Array, truth: Array) -> float:
    """A peer gets the mean for missing pixels, and the better of its nearest and of our vote."""
    distances, found = index.search(queries, 21)
    weights = (distances[:, -1:] - distances) ** 2
    votes = np.einsum("qn,qnc->qc", weights, np.eye(10)[labels[found]])
    return max(np.mean(votes.argmax(axis=1) == truth), np.mean(labels[found[:, 0]] == truth))


def _memory() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    faces = np.load(DATA / "images/faces.npz")["X"][:100:5]
    wanted = np.tile(faces, (10, 1, 1))
    is_struck = rng.random(wanted.shape) < 0.3
    probes = np.where(is_struck, rng.choice(np.array([0, 255], np.uint8), wanted.shape), wanted)
    indexed, alone = (
        100 * np.mean((memory.fit(faces).recall(probes) == wanted).all(axis=(1, 2)))
        for memory in (IndexedMemory(), LatticeMemory())
    )
    work = "20 faces, 30% salt and pepper: recalled by indexer and W"
    yield Figure(work, indexed, "%", detail=f"W alone {alone:.0f}")


def _output_codes() -> Iterator[Figure]:
    names = [name for name in DEVELOPMENT + HELD_OUT if len(np.unique(table(name)[1])) >= 7]
    learners = {
        "trees": DecisionTreeClassifier(random_state=0),
        "logistic": LogisticRegression(max_iter=300),
    }
    for kind, learner in learners.items():
        gains = []
        for name in names:
            runs = [_code_scores(learner, *split) for split in splits(name)]
            ours, theirs, one_vs_rest = 100 * np.mean(runs, axis=0)
            gains.append(ours - theirs)
            detail = f"random codes {theirs:.1f}, one-vs-rest {one_vs_rest:.1f}"
            yield Figure(f"Output codes, {kind}, {name}", ours, "%", detail=detail)
        yield Figure(f"Output codes, {kind}: mean points gained", np.mean(gains), "", ">=", 2)


def _code_scores(learner: Any, X: Array, y: Array, queries: Array, truth: Array) -> list[float]:
    scaler = StandardScaler().fit(X)
    X, queries, pairs = scaler.transform(X), scaler.transform(queries), []
    for seed in range(_CODE_SEEDS):
        ours = HadamardOutputCodeClassifier(learner, random_state=seed).fit(X, y)
        size = (len(ours.estimators_) + 0.5) / len(ours.classes_)
        theirs = OutputCodeClassifier(learner, code_size=size, random_state=seed).fit(X, y)
        pairs.append([model.score(queries, truth) for model in (ours, theirs)])
    return [*np.mean(pairs, axis=0), OneVsRestClassifier(learner).fit(X, y).score(queries, truth)]
