"""The lattice operations for `forms`, each beside its plain formula."""

from functools import partial

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

import dendril
from benchmarks.harness import Call, Operations
from dendril import algebra, dendrites, unmixing
from dendril._typing import Array

_Pairs = dict[str, tuple[Call, Call]]
_FEATURES, _STORED = 47, 40


def operations(rng: np.random.Generator) -> Operations:
    def make_rows(count: int) -> Array:
        return rng.integers(256, size=(count, _FEATURES)).astype(float)

    P = make_rows(_STORED)
    pairs = _algebra(P) | _memories(P) | _classifiers(P, make_rows(600)) | _neurons(P)
    pairs["abundances"] = (
        lambda X: unmixing.abundances(X, P[:6], "nonnegative"),
        lambda X: [nnls(P[:6].T, x)[0] for x in X],
    )
    return {name: (*pair, make_rows) for name, pair in pairs.items()}


def _differences(X: Array) -> Array:
    return X[:, :, None] - X[:, None]


def _dilated(X: Array, W: Array) -> Array:
    return (X[:, None] + W).max(axis=2)


def _is_needed(X: Array) -> Array:
    attains = (differences := _differences(X)) == differences.min(axis=0)
    return (attains & (attains.sum(axis=0) == 1)).any(axis=(1, 2))


def _free_columns(X: Array) -> Array:
    W = _differences(X).min(axis=0)
    return W.T[(W == -W.T).argmax(axis=1) == np.arange(len(W))]


def _is_strong(X: Array) -> bool:
    attains = (differences := _differences(X)) == differences.max(axis=0)
    return attains.all(axis=2).any(axis=1).all() and _is_needed(X).all()


def _algebra(P: Array) -> _Pairs:
    W = algebra.min_memory(P)
    return {
        "max_product": (lambda X: algebra.max_product(X, W.T), lambda X: _dilated(X, W)),
        "min_memory": (algebra.min_memory, lambda X: _differences(X).min(axis=0)),
        "minimax_combination": (
            partial(algebra.minimax_combination, W),
            lambda X: (X[:, :, None] + W).min(axis=1).max(axis=0),
        ),
        "in_span": (
            partial(algebra.in_span, P),
            lambda X: (_dilated(X, _differences(P).min(axis=0)) == X).all(axis=1),
        ),
        "is_independent": (algebra.is_independent, lambda X: _is_needed(X).all()),
        "is_strongly_independent": (algebra.is_strongly_independent, _is_strong),
        "span_dimension": (algebra.span_dimension, lambda X: len(_free_columns(X))),
        "strong_basis": (algebra.strong_basis, lambda X: (C := _free_columns(X))[_is_needed(C)]),
    }


def _memories(P: Array) -> _Pairs:
    W, kernels = algebra.min_memory(P), dendril.KernelMemory().fit(P)
    M, expand = algebra.max_memory(kernels.kernels_), algebra.min_memory(kernels.kernels_, P)
    return {
        "LatticeMemory.recall": (dendril.LatticeMemory().fit(P).recall, lambda X: _dilated(X, W)),
        "KernelMemory.recall": (kernels.recall, lambda X: _dilated(-_dilated(-X, -M), expand)),
        "DendriticMemory.match": (
            dendril.DendriticMemory().fit(P).match,
            lambda X: np.abs(X[:, None] - P).sum(axis=2).argmin(axis=1),
        ),
        "Boxes' match": (
            dendril.DendriticMemory("box").fit(P).match,
            lambda X: np.abs(X[:, None] - P).max(axis=2).argmin(axis=1),
        ),
    }


def _classifiers(P: Array, rows: Array) -> _Pairs:
    labels = cdist(rows[:, :5], P[:6, :5]).argmin(axis=1) % 3
    classifier = dendril.DendriticClassifier(8).fit(rows, labels)
    boxes = dendril.HyperboxClassifier().fit(rows, labels)

    def nearest_box(X: Array, corners: Array = boxes.boxes_) -> Array:
        return np.argmin([np.abs(X - X.clip(*each)).sum(axis=1) for each in corners], axis=0)

    def best_dendrite(X: Array, centres: Array = classifier.centres_) -> Array:
        return (np.abs(X[:, None] - centres) * centres).sum(axis=2).argmin(axis=1)

    return {
        "DendriticClassifier.predict": (classifier.predict, best_dendrite),
        "HyperboxClassifier.predict": (boxes.predict, nearest_box),
    }


def _neurons(P: Array) -> _Pairs:
    union, centre = dendrites.union(*(dendrites.box(p - 99, p + 99) for p in P)), P[0]
    return {
        "A union of boxes": (union, lambda X: np.abs(X[:, None] - P).max(axis=2).min(axis=1) <= 99),
        "l1_ball": (dendrites.l1_ball(centre, 9), lambda X: np.abs(X - centre).sum(axis=1) <= 9),
        "halfspace": (dendrites.halfspace(centre, 9), lambda X: X @ centre >= 9),
    }
