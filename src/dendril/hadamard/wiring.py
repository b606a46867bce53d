"""What a matrix of synapses makes of its lines: compiled, or by NumPy while the work is small."""

import functools
import sys

import numpy as np

from dendril._typing import Array
from dendril._validation import refuse_where
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.outputs import NONE, sole_output
from dendril.kernels.overlaps import COUNTS, DISTANCES, NEAREST, OUTPUT, PackedRows
from dendril.kernels.signed_sums import SignedRows
from dendril.kernels.threads import serial_blas, spans

_BLOCK = 1 << 21  # entries
_SERIAL_ANYWAY = 1 << 18  # BLAS starts no threads for so few products
_HALVES = 0.5 ** np.arange(2, 38)  # as many as float64 adds exactly to a count of lines


def blocks(rows: Array) -> list[slice]:
    """Slices of `rows` whose temporaries stay small."""
    return spans(len(rows), max(_BLOCK // rows.shape[1], 1))


class Wiring:
    """`matrix` is (rows, lines) bools. Rows with a synapse differ on `gap` lines or more.

    Methods take an array with the right number of lines, check its values, and keep its batch.
    """

    def __init__(self, matrix: Array, gap: int = 0, is_cyclic: bool = False) -> None:
        self.matrix, self.is_cyclic, self._gap = matrix, is_cyclic, gap
        self.sizes = np.resize(matrix[: 1 if self.is_cyclic else None].sum(axis=1), len(matrix))
        self._dead = np.flatnonzero(self.sizes == 0)

    def counts(self, X: Array) -> Array:
        if (found := self._compiled(COUNTS, X)) is not None:
            return found
        return self._times(checked.lines(X)[0], self._ones).astype(np.int16)

    def output(self, X: Array, threshold: int) -> Array:
        if (found := self._compiled(OUTPUT, X, threshold)) is not None:
            return found
        return sole_output(self._times(checked.lines(X)[0], self._ones) >= threshold)

    def distances(self, X: Array) -> Array:
        if (found := self._compiled(DISTANCES, X)) is not None:
            return found
        active, known = checked.lines(X)
        seen = X.shape[-1] if known is None else known.sum(axis=-1, keepdims=True)
        distances = (seen - self._times(_signed(active, known), self._signs)) / 2
        distances[..., self._dead] = X.shape[-1] + 1
        return distances.astype(np.int16)

    def nearest(self, X: Array) -> Array:
        if (found := self._compiled(NEAREST, X)) is not None:
            return found
        active, known = checked.lines(X)
        signed, run = _signed(active, known), len(_HALVES)
        scores = self._times(signed, self._weighted_signs)
        if len(self._dead):
            scores[..., self._dead] = -np.inf
        if known is not None or not self._ties_end_early:
            for start in range(run, X.shape[-1], run):
                is_tied = scores == scores.max(axis=-1, keepdims=True)
                if np.count_nonzero(is_tied) * len(self.matrix) == scores.size:
                    break
                signs = self._signs[start : start + run]
                ranks = signed[..., start : start + run] * -_HALVES[: len(signs)]
                scores = np.where(is_tied, self._times(ranks, signs), -np.inf)
        return self._best(scores, None if known is None else known.any(axis=-1))

    def scores(self, evidence: Array) -> Array:
        real, result = _exact_dtypes(evidence)
        rows = evidence.reshape(-1, evidence.shape[-1])
        sums = self._signed_rows.sums(rows, real)
        if sums is None:
            return self._sums(_known_evidence(evidence)).astype(result, copy=False)
        return _in_batch(sums.astype(result, copy=False), evidence)

    def strongest(self, evidence: Array) -> Array:
        rows = evidence.reshape(-1, evidence.shape[-1])
        winners = self._signed_rows.winners(rows, _exact_dtypes(evidence)[0])
        if winners is not None:
            return _in_batch(winners.ravel(), evidence)
        graded = _known_evidence(evidence)
        is_seen = None if np.count_nonzero(graded) == graded.size else graded.any(axis=-1)
        return self._best(self._sums(graded, -np.inf), is_seen)

    def _compiled(self, question: int, X: Array, threshold: int = 0) -> Array | None:
        rows = X if X.ndim == 2 else X.reshape(-1, X.shape[-1])
        found = self._packed_rows.answer(question, rows, threshold)
        return None if found is None else _in_batch(found, X)

    def _best(self, scores: Array, is_seen: Array | np.bool_ | None) -> Array:
        rows = scores.argmax(axis=-1)
        if len(self._dead) == len(self.matrix):
            return np.full_like(rows, NONE)[()]
        return rows if is_seen is None else np.where(is_seen, rows, NONE)[()]

    def _sums(self, graded: Array, if_dead: float = 0) -> Array:
        """Line by line, as the kernel adds them. The order of BLAS varies with the batch."""
        signs = self._signs if len(self.matrix) > 1 else self._signs.repeat(2, axis=1)
        sums = np.einsum("...l,lr->...r", graded, signs)[..., : len(self.matrix)]
        if len(self._dead):
            sums[..., self._dead] = if_dead
        return sums

    def _times(self, lines: Array, weights: Array) -> Array:
        """Only for sums that are exact, and so the same in any order."""
        if lines.size * weights.shape[1] <= _SERIAL_ANYWAY:
            return lines @ weights
        with serial_blas():
            return lines @ weights

    @functools.cached_property
    def _packed_rows(self) -> PackedRows:
        return PackedRows(self.matrix, self._gap, self.is_cyclic)

    @functools.cached_property
    def _signed_rows(self) -> SignedRows:
        return SignedRows([(self.matrix, self.is_cyclic)])

    @functools.cached_property
    def _ones(self) -> Array:
        return self.matrix.T.astype(np.float32, order="C")

    @functools.cached_property
    def _signs(self) -> Array:
        return 2 * self._ones.astype(float) - 1

    @functools.cached_property
    def _weighted_signs(self) -> Array:
        """Line j weighs 1 − 2^−(j+2), as far as that is exact."""
        signs = self._signs.copy()
        signs[: len(_HALVES)] *= 1 - _HALVES[: len(signs), None]
        return signs

    @functools.cached_property
    def _ties_end_early(self) -> bool:
        """Whether the weighted lines tell all rows apart."""
        return len({row.tobytes() for row in self.matrix[:, : len(_HALVES)]}) == len(self.matrix)


def _signed(active: Array, known: Array | None) -> Array:
    return np.where(active, 1.0, -1.0 if known is None else known * -1.0)


def _in_batch(found: Array, X: Array) -> Array:
    return found if X.ndim == 2 else found.reshape(X.shape[:-1] + found.shape[1:])[()]


def _exact_dtypes(evidence: Array) -> tuple[type, type]:
    """The floats to add in, and the dtype of the scores."""
    if evidence.dtype.kind == "f":
        return np.float64, np.float64
    if evidence.itemsize == 1:
        return np.float32, np.int32
    largest = max(int(evidence.max(initial=0)), -int(evidence.min(initial=0)))
    if (bound := largest * evidence.shape[-1]) >= 1 << 53:
        raise InputError(f"evidence as large as {largest} cannot be summed exactly")
    return (np.float32, np.int32) if bound < 1 << 24 else (np.float64, np.int64)


def _known_evidence(evidence: Array) -> Array:
    graded = np.ascontiguousarray(evidence, float)
    is_fair = np.abs(graded) <= sys.float_info.max / graded.shape[-1]
    if np.count_nonzero(is_fair) == graded.size:
        return graded
    refuse_where(~is_fair & ~np.isnan(graded), graded, "evidence, which must have a finite sum,")
    return np.where(is_fair, graded, 0)
