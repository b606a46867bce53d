"""The switch between two arrays: which of the target's lines each output of the source drives."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray
from dendril.hadamard.outputs import NONE, rows_or_silence
from dendril.hadamard.switches import reindexed

Edge: TypeAlias = tuple[Hashable, Hashable]  # the source's name, and the target's


class Link(NamedTuple):
    table: Array  # (source rows, target lines) bools
    indexed_by: Hashable | None = None
    line: int | None = None  # the only line that it may drive

    def lines(self, rows: Array, outputs: Mapping[Hashable, Array]) -> Array:
        """Silent where the source, or the array that indexes it, gave no single output."""
        lines = rows_or_silence(self.table, rows)
        if self.indexed_by is None:
            return lines
        steps = outputs[self.indexed_by]
        return reindexed(lines, steps) & (steps >= 0)[..., None]

    def retrained(
        self,
        source: HadamardArray,
        target: HadamardArray,
        rows: Array,
        wanted: ArrayLike,
        outputs: Mapping[Hashable, Array],
    ) -> "Link":
        goals = checked.outputs(wanted, "rows", target.n_outputs)
        if self.indexed_by is not None:
            steps, goals = checked.broadcast_integers(outputs[self.indexed_by], goals)
            unmoved = (goals - steps) % target.design.v
            is_usable = (steps >= 0) & (goals >= 0) & (unmoved < target.n_outputs)
            goals = np.where(is_usable, unmoved, NONE)
        if self.line is None:
            table = majority_table(source, target, rows, goals)
            return self._replace(table=link_table(source, target, table, None))
        signs = target.design.bipolar[: target.n_outputs, self.line]
        table = np.zeros_like(self.table)
        table[:, self.line] = _pair_counts(source, target, rows, goals) @ signs > 0
        return self._replace(table=table)


def incoming(links: Mapping[Edge, Link]) -> dict[Hashable, dict[Hashable, Link]]:
    """For each target, its links by their sources."""
    grouped: dict[Hashable, dict[Hashable, Link]] = {}
    for (source, target), link in links.items():
        grouped.setdefault(target, {})[source] = link
    return grouped


def driven(
    links: Mapping[Hashable, Link], outputs: Mapping[Hashable, Array], shape: tuple[int, ...]
) -> Array:
    """The lines of one target that any of its links drives."""
    lines = np.zeros(shape, bool)
    for source, link in links.items():
        lines |= link.lines(outputs[source], outputs)
    return lines


def link_table(
    source: HadamardArray, target: HadamardArray, table: ArrayLike | None, line: int | None
) -> Array:
    count, v = source.n_outputs, target.design.v
    if line is not None:
        if table is not None:
            raise InputError("give a table or a line, and not both")
        return np.tile(np.arange(v) == checked.whole_number(line, "line", 0, v - 1), (count, 1))
    given = np.arange(count) % target.n_outputs if table is None else real_array(table, "table")
    if given.shape == (count, v):
        return checked.bits(given, v, "table").copy()
    if given.shape != (count,):
        raise InputError(f"table must have shape ({count},) or ({count}, {v}), not {given.shape}")
    rows = checked.outputs(given, "a row in the table", target.n_outputs)
    return target.design.words(rows)


def majority_table(
    source: HadamardArray, target: HadamardArray, rows: ArrayLike, wanted: ArrayLike
) -> Array:
    counts = _pair_counts(source, target, rows, wanted)
    return np.where(counts.any(axis=1), counts.argmax(axis=1), NONE)


def _pair_counts(
    source: HadamardArray, target: HadamardArray, rows: ArrayLike, wanted: ArrayLike
) -> Array:
    froms, tos = checked.broadcast_integers(
        checked.outputs(rows, "a source row", source.n_outputs),
        checked.outputs(wanted, "a target row", target.n_outputs),
    )
    counts, is_pair = np.zeros((source.n_outputs, target.n_outputs), int), (froms >= 0) & (tos >= 0)
    np.add.at(counts, (froms[is_pair], tos[is_pair]), 1)
    return counts
