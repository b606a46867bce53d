"""The many-to-one array: input lines along the top, and one output neuron for each row."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard import lesions
from dendril.hadamard._checked import Seed, frozen, whole_number
from dendril.hadamard.designs import Design, as_design
from dendril.hadamard.outputs import rows_or_silence
from dendril.hadamard.tolerance import Tolerance, row_tolerances
from dendril.hadamard.wiring import Wiring


class Confirmation(NamedTuple):
    is_confirmed: Array
    polled: Array  # the guessed row's synapses that were silent
    found: Array  # those of them that the second look found active


class HadamardArray:
    """A design wired as neurons. It never changes: `lesion` and the like give a new array.

    Inputs are 0 and 1, or bools, with lines along the last axis. NaN or a mask means unknown.

    Parameters
    ----------
    design : Design or size
    threshold : int, from t to k
        The active synapses that fire a row. The default lies midway, rounded down.
    outputs : int
        Keep only so many rows, as in mapping 19 inputs to 10 outputs.
    wiring : (outputs, v) bools
        The synapses that exist, where they differ from the design.

    Examples
    --------
    >>> array = HadamardArray(11)
    >>> inputs = array.design.incidence[[2, 2]].copy()
    >>> inputs[1, [3, 5]] = False
    >>> array.output(inputs), array.nearest(inputs)
    (array([ 2, -1]), array([2, 2]))
    """

    def __init__(
        self,
        design: Design | int,
        threshold: int | None = None,
        *,
        outputs: int | None = None,
        wiring: ArrayLike | None = None,
    ) -> None:
        self._design = design = as_design(design)
        threshold = (design.t + design.k) // 2 if threshold is None else threshold
        self._threshold = whole_number(threshold, f"the threshold of {design}", design.t, design.k)
        given = None if wiring is None else checked.bits(wiring, design.v, "wiring")
        if outputs is None:
            outputs = design.v if given is None else len(given)
        matrix = design.incidence[: whole_number(outputs, "outputs", 1, design.v)]
        if given is not None and given.shape != matrix.shape:
            raise InputError(f"wiring must have shape {matrix.shape}, not {given.shape}")
        if given is None or not (changes := np.count_nonzero(given != matrix, axis=1)).any():
            self._wiring = Wiring(matrix, design.gap, is_cyclic=True)
        else:
            alive = changes[given.any(axis=1)]
            gap = design.gap - 2 * int(alive.max()) if len(alive) else 0
            self._wiring = Wiring(frozen(given.copy()), gap)

    @property
    def design(self) -> Design:
        return self._design

    @property
    def threshold(self) -> int:
        return self._threshold

    @property
    def wiring(self) -> Array:
        """(outputs, v) bools, read-only."""
        return self._wiring.matrix

    @property
    def n_outputs(self) -> int:
        return len(self.wiring)

    @property
    def is_intact(self) -> bool:
        return self._wiring.is_cyclic

    def counts(self, inputs: ArrayLike) -> Array:
        """The active synapses of each row, as int16. An unknown line counts as silent."""
        return self._wiring.counts(self._lines(inputs))

    def fire(self, inputs: ArrayLike) -> Array:
        """Whether each row reaches the threshold."""
        return self._wiring.counts(self._lines(inputs)) >= self._threshold

    def output(self, inputs: ArrayLike) -> Array:
        """The one row that fires, or else `NONE` (−1) or `SEVERAL` (−2)."""
        return self._wiring.output(self._lines(inputs), self._threshold)

    def distances(self, inputs: ArrayLike) -> Array:
        """On how many known lines each row's wiring differs. v + 1 for a row with no synapse."""
        return self._wiring.distances(self._lines(inputs))

    def nearest(self, inputs: ArrayLike) -> Array:
        """The row at the least distance. `NONE` if no line is known, or no row has a synapse.

        Among equals, line j weighs 1 − 2^−(j+2): the row that is wrong earliest wins.
        """
        return self._wiring.nearest(self._lines(inputs))

    def farthest(self, inputs: ArrayLike) -> Array:
        """The row at the greatest distance, which is the nearest to the negative image."""
        active, known = checked.lines(inputs, self.design.v)
        return self.nearest(checked.joined(~active, known))

    def scores(self, evidence: ArrayLike) -> Array:
        """For graded lines: the sum over a row's own lines, less that over the others.

        Evidence is positive for active and negative for silent; 0 and NaN say nothing. Integers
        give exact scores. A row with no synapse scores 0.
        """
        return self._wiring.scores(self._evidence(evidence))

    def strongest(self, evidence: ArrayLike) -> Array:
        """The first row with the highest score. `NONE` with no evidence, or no synapse."""
        return self._wiring.strongest(self._evidence(evidence))

    def impute(self, inputs: ArrayLike) -> Array:
        """The inputs, with each unknown line as the nearest row has it; silent if there is none."""
        lines = self._lines(inputs)
        filled = rows_or_silence(self.wiring, self._wiring.nearest(lines))
        return (lines == 1) | (filled & (lines != 0))

    def complete(self, inputs: ArrayLike) -> Array:
        """The inputs, with the missing lines of the row that fires, where just one does."""
        return checked.lines(inputs, self.design.v)[0] | self.recall(self.output(inputs))

    def recall(self, rows: ArrayLike) -> Array:
        """The lines that each row is wired to. `NONE` and `SEVERAL` give silence."""
        return rows_or_silence(self.wiring, checked.outputs(rows, "rows", self.n_outputs))

    def confirm(
        self, inputs: ArrayLike, guess: ArrayLike, second_look: ArrayLike, needed: int | None = None
    ) -> Confirmation:
        """Poll the guessed row's silent synapses, and only those, in a second look at the lines.

        The guess holds if both looks together give it `needed` synapses: the threshold by default.
        """
        needed = self.threshold if needed is None else whole_number(needed, "needed", 1)
        first, own = checked.lines(inputs, self.design.v)[0], self.recall(guess)
        second = checked.lines(second_look, self.design.v, "second_look")[0]
        checked.common_shape("the inputs and guesses", first.shape, second.shape, own.shape)
        polled = own & ~first
        found = polled & second
        return Confirmation(((own & first) | found).sum(axis=-1) >= needed, polled, found)

    def with_threshold(self, threshold: int) -> "HadamardArray":
        if isinstance(threshold, int) and threshold == self._threshold:
            return self
        other = HadamardArray(self.design, threshold, outputs=self.n_outputs)
        other._wiring = self._wiring
        return other

    def lesion(
        self,
        share: float = 0,
        *,
        synapses: ArrayLike = (),
        lines: ArrayLike = (),
        rows: ArrayLike = (),
        seed: Seed = None,
    ) -> "HadamardArray":
        """Without these (row, line) synapses, lines and rows, and a random share of the rest.

        Each may also be a mask, of bools or of 0 and 1.
        """
        left = lesions.without_named(self.wiring, synapses, lines, rows)
        wiring = lesions.without_share(left, share, seed)
        return HadamardArray(self.design, self.threshold, wiring=wiring)

    def thinned(self, synapses: int, seed: Seed = None) -> "HadamardArray":
        """Partial wiring: each row keeps so many synapses, and needs no more than that."""
        kept = whole_number(synapses, "synapses", self.design.t, self.design.k)
        wiring = lesions.thinned(self.wiring, kept, seed)
        return HadamardArray(self.design, min(kept, self.threshold), wiring=wiring)

    @functools.cached_property
    def row_tolerances(self) -> Array:
        """(outputs, 3): each row's own `tolerance`."""
        design, threshold = self.design, self.threshold
        if self.is_intact and self.n_outputs > 1:
            each = design.k - threshold, threshold - design.t, design.k - design.t
            return np.broadcast_to(each, (self.n_outputs, 3))
        return frozen(row_tolerances(design.incidence[: self.n_outputs], self._wiring, threshold))

    @property
    def tolerance(self) -> Tolerance:
        """The errors that every row survives, whichever lines they strike."""
        return Tolerance(*self.row_tolerances.min(axis=0).tolist())

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles no table, and no matrix that the design gives."""
        wiring = None if self.is_intact else self.wiring
        build = functools.partial(HadamardArray, outputs=self.n_outputs, wiring=wiring)
        return build, (self.design, self.threshold)

    def __repr__(self) -> str:
        synapses = self._wiring.sizes.sum()
        return (
            f"<HadamardArray {self.design}: threshold={self.threshold}, "
            f"outputs={self.n_outputs}, synapses={synapses}>"
        )

    def _lines(self, inputs: ArrayLike) -> Array:
        return checked.line_values(inputs, self._design.v)

    def _evidence(self, evidence: ArrayLike) -> Array:
        graded = real_array(evidence, "evidence")
        return checked.last_axis(graded, "evidence", self._design.v, "lines")


def as_array(given: HadamardArray | Design | int) -> HadamardArray:
    return given if isinstance(given, HadamardArray) else HadamardArray(given)


def caption(array: HadamardArray) -> str:
    """Its design, and how many of its synapses it has lost."""
    whole = array.design.incidence[: array.n_outputs]
    lost = 0 if array.is_intact else np.count_nonzero(whole & ~array.wiring)
    total = array.n_outputs * array.design.k
    return f"{array.design} less {lost:,} of {total:,} synapses" if lost else str(array.design)
