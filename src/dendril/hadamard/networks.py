"""Fixed arrays, joined by a graph of switches that can change (fig. 2)."""

import functools
import graphlib
from collections.abc import Hashable, Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import one_of
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.designs import Design
from dendril.hadamard.links import Edge, Link, driven, incoming, link_table, majority_table
from dendril.hadamard.noise import Channel, as_channel
from dendril.hadamard.outputs import DECODINGS, NONE, Decoding


class Activity(NamedTuple):
    """Each field maps arrays' names to their values. The last two cover those that had loops."""

    lines: dict[Hashable, Array]
    rows: dict[Hashable, Array]
    expected: dict[Hashable, Array]  # the row that the loops expected, or a negative number
    surprise: dict[Hashable, Array]  # known lines that differ from that row's; 0 without one


class Network:
    """Named arrays, the switches that drive one from another, and loops that expect.

    An array's lines are the OR of its outside input and its switches. Switches may form no cycle;
    loops may point either way. `arrays` may be edited, to lesion one. An array with no active line
    gives no output, whatever the decoding.

    >>> network = Network({"eye": 7, "name": 11}).associate("eye", "name", [0, 1], [9, 4])
    >>> network.run({"eye": network.arrays["eye"].recall([1, 0, 5])}).rows["name"]
    array([ 4,  9, -1])
    """

    def __init__(
        self,
        arrays: Mapping[Hashable, HadamardArray | Design | int],
        decoding: Decoding = "threshold",
    ) -> None:
        one_of(decoding, DECODINGS, "decoding")
        if not isinstance(arrays, Mapping) or not arrays:
            raise InputError("arrays must be a dict from names to arrays, designs or sizes")
        self.arrays = {name: as_array(array) for name, array in arrays.items()}
        self.decoding = decoding
        self.switches: dict[Edge, Link] = {}
        self.loops: dict[Edge, Link] = {}

    def connect(
        self,
        source: Hashable,
        target: Hashable,
        table: ArrayLike | None = None,
        *,
        line: int | None = None,
        indexed_by: Hashable | None = None,
    ) -> Self:
        """Set or rewire the switch from one array to another.

        `table` gives each source row a target row (−1 for none), or else a row of bools over the
        target's lines. By default row i drives row i modulo the target's rows. With `line`, any
        output drives just that line. The output of `indexed_by` moves the lines, which adds.
        """
        if indexed_by is not None:
            self._array(indexed_by)
        wiring = link_table(self._array(source), self._array(target), table, line)
        changed = self.switches | {(source, target): Link(wiring, indexed_by, line)}
        self._order(changed)
        self.switches = changed
        return self

    def disconnect(self, source: Hashable, target: Hashable) -> Self:
        """Remove the switch and the loop from one array to another."""
        removed = [links.pop((source, target), None) for links in (self.switches, self.loops)]
        if not any(removed):
            raise InputError(f"nothing runs from {source!r} to {target!r}")
        return self

    def expect(self, source: Hashable, target: Hashable, table: ArrayLike | None = None) -> Self:
        """Add a loop, forward or back: the source's output names the row to expect."""
        wiring = link_table(self._array(source), self._array(target), table, None)
        self.loops[source, target] = Link(wiring)
        return self

    def associate(
        self,
        source: Hashable,
        target: Hashable,
        source_rows: ArrayLike,
        target_rows: ArrayLike,
        *,
        as_loop: bool = False,
    ) -> Self:
        """Learn a switch, or a loop, from pairs: each source row takes its commonest partner."""
        ends = self._array(source), self._array(target)
        table = majority_table(*ends, source_rows, target_rows)
        return (self.expect if as_loop else self.connect)(source, target, table)

    def learn(
        self, inputs: Mapping[Hashable, ArrayLike], target: Hashable, rows: ArrayLike
    ) -> Self:
        """Retrain every switch into `target`, so that these inputs give it these rows.

        A switch keeps to the line that it has. Each source row drives that line if the wanted rows
        mostly have it. A switch of whole rows learns as in `associate`.
        """
        activity, ends = self.run(inputs), self._array(target)
        if not (links := incoming(self.switches).get(target)):
            raise InputError(f"no switch leads to {target!r}; connect one first")
        for source, link in links.items():
            self.switches[source, target] = link.retrained(
                self.arrays[source], ends, activity.rows[source], rows, activity.rows
            )
        return self

    def run(
        self, inputs: Mapping[Hashable, ArrayLike], noise: Channel | None = None, passes: int = 1
    ) -> Activity:
        """Send lines through the arrays, with `noise` on every array's lines.

        In each pass after the first, expectations act. They fill in unknown lines, and settle an
        array that gave no single output, if no row has more active synapses than the expected one.
        """
        if not isinstance(inputs, Mapping) or not inputs:
            raise InputError("inputs must be a dict from arrays' names to their lines")
        given = {
            name: checked.line_values(lines, self._array(name).design.v, f"the inputs of {name!r}")
            for name, lines in inputs.items()
        }
        batch = checked.common_shape("the inputs", *(each.shape[:-1] for each in given.values()))
        self._refuse_misfits()
        channel, switches, order = as_channel(noise), incoming(self.switches), self.order()
        activity = Activity({}, {}, {}, {})
        for turn in range(checked.whole_number(passes, "passes", 1, 1000)):
            for name in order:
                array = self.arrays[name]
                if not turn or name in switches:
                    lines = driven(switches.get(name, {}), activity.rows, (*batch, array.design.v))
                    if name in given:
                        active, known = checked.lines(given[name], name=f"the inputs of {name!r}")
                        lines |= active
                        lines = checked.joined(lines, None if known is None else known | lines)
                    activity.lines[name] = channel(lines)
                activity.rows[name] = self._read(
                    array, activity.lines[name], activity.expected.get(name)
                )
            self._check(activity, batch)
        return activity

    def order(self) -> list[Hashable]:
        """The arrays' names, each after all that drive it."""
        return self._order(self.switches)

    def adjacency(self) -> Array:
        """Whether a switch runs from each array to each other, in the order of `arrays`."""
        return np.array([[(a, b) in self.switches for b in self.arrays] for a in self.arrays])

    def __repr__(self) -> str:
        parts = (f"{name}={len(getattr(self, name))}" for name in ("arrays", "switches", "loops"))
        return f"<Network: {', '.join(parts)}>"

    def _array(self, name: Hashable) -> HadamardArray:
        if name not in self.arrays:
            raise InputError(f"the network has no array named {name!r}")
        return self.arrays[name]

    def _refuse_misfits(self) -> None:
        for (source, target), link in *self.switches.items(), *self.loops.items():
            if link.table.shape != (self._array(source).n_outputs, self._array(target).design.v):
                raise InputError(
                    f"{source!r} or {target!r} has changed size since they were joined; "
                    "put in an array of the same size, or join them again"
                )

    def _order(self, switches: dict[Edge, Link]) -> list[Hashable]:
        edges = tuple((*edge, link.indexed_by) for edge, link in switches.items())
        return list(_sorted(tuple(self.arrays), edges))

    def _read(self, array: HadamardArray, lines: Array, expected: Array | None) -> Array:
        if expected is None:
            return self._output(array, lines)
        active, known = checked.lines(lines)
        if known is not None:
            is_settled = known | (expected >= 0)[..., None]
            lines = checked.joined(np.where(known, active, array.recall(expected)), is_settled)
        rows, counts = self._output(array, lines), array.counts(lines)
        own = np.take_along_axis(counts, np.maximum(expected, 0)[..., None], axis=-1)[..., 0]
        is_borne_out = (expected >= 0) & (own > 0) & (own == counts.max(axis=-1))
        return np.where((rows < 0) & is_borne_out, expected, rows)[()]

    def _output(self, array: HadamardArray, lines: Array) -> Array:
        if self.decoding == "threshold":
            return array.output(lines)
        # Some row is nearest even to silence, and would drive all that follows.
        return np.where((lines == 1).any(axis=-1), array.nearest(lines), NONE)[()]

    def _check(self, activity: Activity, batch: tuple[int, ...]) -> None:
        for name, loops in incoming(self.loops).items():
            array = self.arrays[name]
            wanted = driven(loops, activity.rows, (*batch, array.design.v))
            activity.expected[name] = expected = _exacting(array.design, array.n_outputs).output(
                wanted
            )
            active, known = checked.lines(activity.lines[name])
            differs = (active != wanted) & (np.True_ if known is None else known)
            activity.surprise[name] = differs.sum(axis=-1) * (expected >= 0)


@functools.lru_cache(16)
def _sorted(names: tuple[Hashable, ...], edges: tuple[tuple[Hashable, ...], ...]) -> list[Hashable]:
    """Each edge is a source, a target, and what indexes it or None."""
    sorter = graphlib.TopologicalSorter({name: list[Hashable]() for name in names})
    for source, target, indexed_by in edges:
        sorter.add(target, source, *([] if indexed_by is None else [indexed_by]))
    try:
        return list(sorter.static_order())
    except graphlib.CycleError as error:
        cycle = " to ".join(map(repr, error.args[1]))
        raise InputError(f"switches would run from {cycle}; use `expect` for feedback") from None


@functools.lru_cache(64)
def _exacting(design: Design, outputs: int) -> HadamardArray:
    """An intact array whose rows need all of their lines."""
    return HadamardArray(design, design.k, outputs=outputs)
