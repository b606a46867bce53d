"""The published dendritic memory: a box around each pattern (Ritter and Urcid, eq. 8 to 13)."""

from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_array
from dendril.algebra._checked import widened
from dendril.errors import InputError
from dendril.kernels.matching import Matches, match_boxes
from dendril.kernels.products import product
from dendril.kernels.semirings import MAX_MINUS
from dendril.memories.rivals import in_blocks, nearest_rivals

Alpha: TypeAlias = ArrayLike | Literal["each"] | None

_SCREENED = 32
_SCREENED_WORK = 1 << 17  # with less, testing every entry is quicker


class Boxes:
    """A box is the points within `reach` of its core: the pattern, or the box of eq. 13 itself.

    `clearances` are the Chebyshev distances to the nearest rivals, as far as they are known.
    """

    def __init__(self, X: Array, groups: Array, alpha: Alpha, clearances: Array) -> None:
        self._groups, given = groups, _given(alpha, X.shape)
        lower = upper = X.astype(widened(X.dtype), copy=False)
        if given is not None and given.ndim == 3:
            lower, upper = X - given[..., 0], X + given[..., 1]
        self._faces = np.hstack([lower, -upper])
        self._reach, self._every = np.zeros(len(X)), np.arange(len(X))
        if given is not None and given.ndim < 2:
            self._reach += given
        self.clearances = clearances[:0]
        if given is not None and given.ndim:  # a far rival may have the larger box
            room = nearest_rivals(self._room, X, groups, self.clearances)
        else:
            self.clearances = nearest_rivals(self._gaps, X, groups, clearances)
            room = self.clearances - 2 * self._reach
        if room.min() <= 0:
            self._refuse_overlap(int(room.argmin()))
        if given is None:  # with no rival, nothing gives a scale
            largest = np.nextafter(np.nan_to_num(self.clearances, posinf=0) / 2, 0)
            given = np.asarray(largest.min() if alpha is None else largest)
            self._reach += given
        self.alpha = given[()]
        self.radii = given.min(axis=(1, 2)) if given.ndim == 3 else self._reach.copy()

    def match(self, probes: Array, wants_margins: bool) -> Matches:
        return in_blocks(self._match, probes, self._faces)

    def _match(self, probes: Array) -> Matches:
        signed = probes.astype(float if probes.itemsize == 8 else widened(probes.dtype), copy=False)
        boxes = self._candidates(signed)
        faces = self._faces if boxes is self._every else self._faces[boxes]
        return match_boxes(_excess(faces, _mirrored(signed)), boxes, self._reach, self._groups)

    def _candidates(self, probes: Array) -> Array:
        """A few entries rule out most boxes."""
        if probes.shape[1] < 2 * _SCREENED or self._faces.size * len(probes) < _SCREENED_WORK:
            return self._every
        excesses = _excess(self._screen, _mirrored(probes[:, self._screened]))
        is_open = excesses.min(axis=0) <= self._reach
        is_open[0] = True
        return np.flatnonzero(is_open) if is_open.mean() < 0.5 else self._every

    @cached_property
    def _screened(self) -> Array:
        """The entry that varies most in each stretch of the patterns."""
        lower = self._faces[:: 1 + len(self._faces) // 256, : self._faces.shape[1] // 2]
        spreads = lower.std(axis=0, dtype=float)
        stretches = np.array_split(np.arange(len(spreads)), _SCREENED)
        return np.array([each[spreads[each].argmax()] for each in stretches])

    @cached_property
    def _screen(self) -> Array:
        columns = np.r_[self._screened, self._screened + self._faces.shape[1] // 2]
        return self._faces.take(columns, axis=1)

    def _gaps(self, rows: slice, columns: slice) -> Array:
        lower, negated_upper = np.hsplit(self._faces[rows], 2)
        return _excess(self._faces[columns], -np.hstack([negated_upper, lower]))

    def _room(self, rows: slice, columns: slice) -> Array:
        return self._gaps(rows, columns) - (self._reach[rows, None] + self._reach[columns])

    def _refuse_overlap(self, first: int) -> None:
        room = self._room(slice(first, first + 1), slice(None))[0]
        second = np.where(self._groups == self._groups[first], np.inf, room).argmin()
        raise InputError(
            f"the boxes of patterns {first} and {second} overlap; their alphas must together "
            f"shrink by more than {abs(room[second]):g}, or leave alpha out to get a safe one"
        )


def _mirrored(points: Array) -> Array:
    return np.concatenate([points, -points], axis=1)


def _excess(faces: Array, given: Array) -> Array:
    """How far each given box lies outside each core, along its worst axis. NaN has no say.

    The rows of `faces` are (lower, −upper), and those given are (upper, −lower).
    """
    dtype = np.promote_types(faces.dtype, given.dtype)
    return product(MAX_MINUS, faces[None], given.T[None], dtype).values[0].T


def _given(alpha: Alpha, shape: tuple[int, ...]) -> Array | None:
    if alpha is None or (isinstance(alpha, str) and alpha == "each"):
        return None
    count, length = shape
    forms = f'None, "each", a number, {count} numbers, or of shape ({count}, {length}, 2)'
    if isinstance(alpha, str):
        raise InputError(f"alpha must be {forms}, not {alpha!r}")
    given = real_array(alpha, "alpha").astype(float)
    if given.ndim > 2 and given.shape[0] == count and given[0].size == 2 * length:
        given = given.reshape(count, -1, given.shape[-1])
    if given.shape not in ((), (count,), (count, length, 2)):
        raise InputError(f"alpha must be {forms}, not of shape {given.shape}")
    if not ((given >= 0) & (given < np.inf)).all():
        raise InputError("alpha must be finite, and not negative")
    return given
