"""The Hadamard operations for `forms`, each beside its plain formula.

A circuit's formula also sends every number as lines, and reads it back by a product. Operations on
whole numbers get integer rows, since they refuse floats.
"""

import numpy as np
from sklearn.multiclass import OutputCodeClassifier
from sklearn.tree import DecisionTreeClassifier

import dendril
from benchmarks.harness import Operations
from dendril import hadamard
from dendril._typing import Array

_V, _TILES, _STORED, _BITS = 47, 8, 500, 64
_MODULI = 7, 11, 15, 19


def operations(rng: np.random.Generator) -> Operations:
    """For each name: ours, the formula, and a maker of so many rows of input."""
    parts = _arrays, _groups, _timing, _residues, _circuits, _estimators
    return {name: each for part in parts for name, each in part(rng).items()}


def _arrays(rng: np.random.Generator) -> Operations:
    array = hadamard.HadamardArray(_V)
    damaged, reverse = array.lesion(0.1, seed=0), hadamard.ReversedArray(array)
    words, noise = np.ascontiguousarray(array.wiring), hadamard.Noise(0.1, seed=0)
    wiring, left = words.T.astype(np.float32), damaged.wiring.T.astype(np.float32)
    signs, left_signs, threshold = 2 * wiring - 1, 2 * left - 1, array.threshold

    or_silence = np.vstack([words, np.zeros((2, _V), bool)])

    def rows(n: int) -> Array:
        return rng.integers(_V, size=(n, 1))

    def lines(n: int) -> Array:
        return rng.integers(2, size=(n, _V)).astype(float)

    def gappy(n: int) -> Array:
        return np.where(rng.random((n, _V)) < 0.2, np.nan, lines(n))

    def graded(n: int) -> Array:
        return rng.normal(0, 100, (n, _V))

    def nearest_known(X: Array) -> Array:
        return (np.nan_to_num(2 * X - 1) @ signs).argmax(axis=1)

    return {
        "HadamardArray.nearest": (array.nearest, lambda X: (X @ signs).argmax(axis=1), lines),
        "HadamardArray.fire": (array.fire, lambda X: X @ wiring >= threshold, lines),
        "HadamardArray.output": (array.output, lambda X: _sole(X @ wiring >= threshold), lines),
        "HadamardArray.distances": (
            array.distances,
            lambda X: (_V - (2 * X - 1) @ signs) / 2,
            lines,
        ),
        "HadamardArray.strongest": (array.strongest, lambda X: (X @ signs).argmax(axis=1), graded),
        "HadamardArray.scores": (array.scores, lambda X: X @ signs, graded),
        "HadamardArray.farthest": (array.farthest, lambda X: (X @ signs).argmin(axis=1), lines),
        "HadamardArray.complete": (
            array.complete,
            lambda X: (X > 0) | or_silence[_sole(X @ wiring >= threshold)],
            lines,
        ),
        "HadamardArray.recall": (array.recall, lambda X: or_silence[X], rows),
        "HadamardArray.impute": (
            array.impute,
            lambda X: np.where(np.isnan(X), words[nearest_known(X)], X),
            gappy,
        ),
        "nearest, unknown lines": (array.nearest, nearest_known, gappy),
        "nearest, lesioned": (
            damaged.nearest,
            lambda X: ((2 * X - 1) @ left_signs).argmax(axis=1),
            lines,
        ),
        "fire, lesioned": (damaged.fire, lambda X: X @ left >= threshold, lines),
        "ReversedArray.drive": (reverse.drive, lambda X: X @ wiring.T > 0, lines),
        "Noise": (noise, lambda X: (X > 0) ^ (rng.random(X.shape) < 0.1), lines),
        "on_off": (
            hadamard.on_off,
            lambda X: np.pad(np.dstack([X > 0, X == 0]).reshape(len(X), -1), ((0, 0), (0, 1))),
            lines,
        ),
    }


def _groups(rng: np.random.Generator) -> Operations:
    array, sheet = hadamard.HadamardArray(_V), hadamard.Sheet(_V, _TILES)
    gated = hadamard.GatedArray(array)
    network = hadamard.Network({"in": array, "out": array}).connect("in", "out")
    wiring, threshold = array.wiring.T.astype(np.float32), array.threshold
    words = np.vstack([wiring.T, np.zeros((2, _V), np.float32)])  # a failure is silent

    def near_rows(n: int, tiles: int = 1) -> Array:
        clean = array.recall(rng.integers(_V, size=(n, tiles))).reshape(n, -1)
        return (clean ^ (rng.random(clean.shape) < 0.05)).astype(float)

    def output(X: Array) -> Array:
        return _sole(X @ wiring >= threshold)

    return {
        "Sheet.output": (
            sheet.output,
            lambda X: output(X.reshape(-1, _V)).reshape(-1, _TILES),
            lambda n: near_rows(n, _TILES),
        ),
        "GatedArray.output": (
            lambda X: gated.output(X, True),
            lambda X: _sole((X @ wiring >= threshold) & gated.diagonal),
            near_rows,
        ),
        "Network.run": (
            lambda X: network.run({"in": X}),
            lambda X: output(words[output(X)]),
            near_rows,
        ),
    }


def _timing(rng: np.random.Generator) -> Operations:
    window = hadamard.Window(20, 50)

    def rated(X: Array) -> Array:
        return ((X >= 20) & (X < 70)).sum(axis=-1) / 50 >= 0.04

    return {
        "Window.timed": (
            window.timed,
            lambda X: (X >= 20) & (X < 70),
            lambda n: rng.uniform(0, 99, (n, _V)),
        ),
        "Window.rated": (
            lambda X: window.rated(X, 0.04),
            rated,
            lambda n: rng.uniform(0, 99, (n, 7, 5)),
        ),
    }


def _residues(rng: np.random.Generator) -> Operations:
    system, moduli = hadamard.ResidueSystem(_MODULI), np.array(_MODULI)
    weights = np.array([system.size // m * pow(system.size // m, -1, m) for m in _MODULI])

    def residues(n: int) -> Array:
        return rng.integers(moduli, size=(n, len(moduli)))

    return {
        "ResidueSystem.encode": (
            system.encode,
            lambda X: X[..., None] % moduli,
            lambda n: rng.integers(system.size, size=(n, 1)),
        ),
        "ResidueSystem.decode": (system.decode, lambda X: X @ weights % system.size, residues),
        "ResidueSystem.add": (lambda X: system.add(X, X), lambda X: (X + X) % moduli, residues),
        "ResidueSystem.multiply": (
            lambda X: system.multiply(X, X),
            lambda X: X * X % moduli,
            residues,
        ),
    }


def _circuits(rng: np.random.Generator) -> Operations:
    switch, calculator = hadamard.SwitchArray(_V), hadamard.Calculator(_MODULI)
    decimal, system = hadamard.PlaceValueCalculator(10, 4), calculator.system
    weights = [system.size // m * pow(system.size // m, -1, m) for m in _MODULI]
    sizes = _V, decimal.switches[0].v, *_MODULI
    words = {v: hadamard.design(v).bipolar.astype(np.float32) for v in sizes}

    def read(v: int, lines: Array) -> Array:
        return (lines @ words[v].T).argmax(axis=-1)

    def moved(v: int, numbers: Array, steps: Array) -> Array:
        return read(v, words[v][numbers[..., None], (np.arange(v) - steps[..., None]) % v])

    def added(v: int, a: Array, b: Array) -> Array:
        return moved(v, b % v, read(v, words[v][a % v]))

    def by_residues(X: Array) -> Array:
        return sum(w * added(m, X, X) for w, m in zip(weights, _MODULI, strict=True)) % system.size

    def by_digits(X: Array, v: int = decimal.switches[0].v) -> Array:
        total, carry = 0, np.zeros_like(X)
        for power in 1, 10, 100, 1000:
            digit = X // power % 10
            carry, digit = np.divmod(moved(v, carry, added(v, digit, digit)), 10)
            total += digit * power
        return total

    def numbers(n: int) -> Array:
        return rng.integers(_V, size=(n, 1))

    return {
        "SwitchArray.add": (lambda X: switch.add(X, X), lambda X: added(_V, X, X), numbers),
        "Calculator.add": (lambda X: calculator.add(X, X), by_residues, numbers),
        "PlaceValueCalculator.add": (lambda X: decimal.add(X, X), by_digits, numbers),
    }


def _estimators(rng: np.random.Generator) -> Operations:
    """With short indexers, so that the sweep stays quick."""

    def table(n: int) -> Array:
        return rng.integers(256, size=(n, _V)).astype(float)

    X, tree = table(_STORED), DecisionTreeClassifier(max_depth=8, random_state=0)
    y = X[:, :4].argmax(axis=1)
    model, codes = (
        dendril.HadamardClassifier(_BITS).fit(X, y),
        dendril.HadamardOutputCodeClassifier(tree).fit(X, y),
    )
    indexer, senses = model.indexer_, model.indexer_._bank.senses
    known, edges = indexer.catalogue_.indexers, np.cumsum([0, *indexer.moduli_])
    signs = [array.design.bipolar.T.astype(np.float32) for array in indexer.arrays_]
    words = np.vstack([own[:, rows] for own, rows in zip(signs, known.T, strict=True)])
    features, levels, means = (
        each[senses.cells[:, 0]] for each in (senses.features, senses.levels, senses.means)
    )

    def lines(X: Array) -> Array:
        return (np.float32(64) * (X[:, features] > levels) - means) * senses.signs

    def indices(X: Array) -> Array:
        parts = zip(np.hsplit(lines(X), edges[1:-1]), signs, strict=True)
        return np.column_stack([(each @ own).argmax(axis=1) for each, own in parts])

    def voted(X: Array) -> Array:
        similar = lines(X) @ words
        leads = np.maximum(similar - np.partition(similar, -21, axis=1)[:, [-21]], 0)
        return (leads**2 @ np.eye(4)[y]).argmax(axis=1)

    return {
        "HadamardIndexer.transform": (indexer.transform, indices, table),
        "HadamardIndexer.similarity": (indexer.similarity, lambda X: lines(X) @ words, table),
        "HadamardClassifier.predict": (model.predict, voted, table),
        "IndexedMemory.recall": (
            hadamard.IndexedMemory(indexer).fit(X).recall,
            lambda probes: X[(lines(probes) @ words).argmax(axis=1)],
            table,
        ),
        "Catalogue.match": (
            lambda X: indexer.catalogue_.match(X).row,
            lambda X: (X[:, :, None] == known.T.copy()).sum(axis=1).argmax(axis=1),
            lambda n: rng.integers(indexer.moduli_, size=(n, len(signs))),
        ),
        "HadamardOutputCodeClassifier.predict": (
            codes.predict,
            OutputCodeClassifier(tree, code_size=1.75, random_state=0).fit(X, y).predict,
            table,
        ),
    }


def _sole(fired: Array) -> Array:
    count = fired.sum(axis=1)
    return np.where(count == 1, fired.argmax(axis=1), np.where(count, -2, -1))
