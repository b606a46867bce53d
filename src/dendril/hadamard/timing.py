"""When inputs count, and when an array may fire."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_array, refuse_nonfinite
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard._checked import whole_number
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.designs import Design
from dendril.hadamard.outputs import NONE, sole_output


@dataclass(frozen=True)
class Oscillator:
    """A neuron that is active for `width` ticks in each `period`, from tick `phase`.

    >>> Oscillator(3, phase=1)(range(6)).astype(int)
    array([0, 1, 0, 0, 1, 0])
    """

    period: int
    width: int = 1
    phase: int = 0

    def __post_init__(self) -> None:
        whole_number(self.period, "period", 1, 1 << 62)
        whole_number(self.width, "width", 1, self.period)
        whole_number(self.phase, "phase", 0, self.period - 1)

    def __call__(self, ticks: ArrayLike) -> Array:
        return (
            checked.integers(ticks, "ticks") % self.period - self.phase
        ) % self.period < self.width

    def next_active(self, tick: int) -> int:
        """The first tick from this one on at which it is active."""
        return tick if self(tick) else tick + (self.phase - tick) % self.period


class GatedArray:
    """An array with one more input, wired along the diagonal to every row.

    No row fires without that synapse. `diagonal` says which rows still have theirs.
    """

    def __init__(
        self, array: HadamardArray | Design | int, diagonal: ArrayLike | None = None
    ) -> None:
        self.array = as_array(array)
        rows = self.array.n_outputs
        self.diagonal = (
            np.ones(rows, bool) if diagonal is None else checked.bits(diagonal, rows, "diagonal")
        )

    def fire(self, inputs: ArrayLike, gate: ArrayLike) -> Array:
        """`gate` is a bool for each input, such as an oscillator gives for their ticks."""
        fired, is_open = self.array.fire(inputs), self._open(gate)
        checked.common_shape("the inputs and gates", fired.shape[:-1], is_open.shape)
        return fired & self.diagonal & is_open[..., None]

    def output(self, inputs: ArrayLike, gate: ArrayLike) -> Array:
        if np.count_nonzero(self.diagonal) < len(self.diagonal):
            return sole_output(self.fire(inputs, gate))
        rows, is_open = self.array.output(inputs), self._open(gate)
        checked.common_shape("the inputs and gates", rows.shape, is_open.shape)
        return np.where(is_open, rows, NONE)[()]

    def _open(self, gate: ArrayLike) -> Array:
        return checked.bits(np.asanyarray(gate)[..., None], 1, "gate")[..., 0]


class Window:
    """The time from `start` to just before `start + length`, in which inputs count.

    Both may be arrays, with a value for each input.

    >>> Window(2, 3).timed([1.0, 2.0, 4.9, 5.0, np.nan]).astype(int)
    array([0, 1, 1, 0, 0])
    """

    def __init__(self, start: ArrayLike, length: ArrayLike) -> None:
        self.start, self.length = _finite(start, "start"), _finite(length, "length")
        checked.common_shape("start and length", self.start.shape, self.length.shape)
        if (self.length <= 0).any():
            raise InputError(f"a window's length must be above 0, not {self.length.min():g}")

    def tuned(self, signal: ArrayLike, delays: ArrayLike = 0, stretches: ArrayLike = 1) -> "Window":
        """Top-down control: each output row in `signal` picks a delay and a stretch from its table.

        Where the signal is `NONE` or `SEVERAL`, the window stays.
        """
        tables = _finite(delays, "delays"), _finite(stretches, "stretches")
        shape = checked.common_shape("delays and stretches", *(table.shape for table in tables))
        if len(shape) > 1:
            raise InputError(f"give a delay and a stretch for each row, not shape {shape}")
        rows = checked.outputs(signal, "signal", shape[0] if shape else 1 << 62)
        checked.common_shape("signal and window", rows.shape, self.start.shape, self.length.shape)
        delay, stretch = (
            np.broadcast_to(table, shape)[np.maximum(rows, 0)] if shape else table
            for table in tables
        )
        return Window(
            self.start + np.where(rows < 0, 0, delay), self.length * np.where(rows < 0, 1, stretch)
        )

    def timed(self, times: ArrayLike) -> Array:
        """Lines from (..., lines) times of one spike each. NaN is no spike."""
        return self._holds(times, axes=1)

    def rated(self, spikes: ArrayLike, least: ArrayLike, most: ArrayLike = np.inf) -> Array:
        """Lines from (..., lines, spikes) times: is the rate within these bounds?

        Trains may differ in length, or be padded with NaN. The bounds, in spikes for each unit of
        time, may also have a value for each input.
        """
        times = real_array(_padded(spikes), "spikes")
        if _is_raster(times):
            raise InputError("spikes must be times, not a raster: give np.flatnonzero of each line")
        counts = np.einsum("...s->...", self._holds(times, axes=2), dtype=np.int32)
        rates = counts / self.length[..., None]
        low, high = real_array(least, "least"), real_array(most, "most")
        checked.common_shape("the spikes and bounds", rates.shape[:-1], low.shape, high.shape)
        if np.count_nonzero(np.isnan(np.maximum(low, high))):
            raise InputError("a bound on the rate must not be NaN")
        return (rates >= low[..., None]) & (rates <= high[..., None])

    def _holds(self, times: ArrayLike, axes: int) -> Array:
        moments = real_array(times, "times")
        if moments.ndim < axes:
            raise InputError(f"times must have {axes} axes or more, not shape {moments.shape}")
        end, spread = self.start + self.length, (..., *[None] * axes)
        checked.common_shape("the times and windows", moments.shape[:-axes], end.shape)
        return (moments >= self.start[spread]) & (moments < end[spread])


def _is_raster(trains: Array) -> bool:
    """As times, three or more of 0 and 1 would be two spikes of one neuron at once."""
    may_be = trains.size and trains.shape[-1:] > (2,) and trains.flat[2] in (0, 1)
    return bool(may_be and np.isin(trains, (0, 1)).all())


def _padded(trains: Any) -> Any:
    """Nested lists of trains, with NaN after each train's last spike."""
    if not isinstance(trains, list | tuple) or not trains or np.isscalar(trains[0]):
        return trains
    parts = [real_array(_padded(each), "spikes") for each in trains]
    if len({part.shape[:-1] for part in parts}) > 1 or not all(part.ndim for part in parts):
        raise InputError("spikes must hold a train of times for each line of each input")
    padded = np.full((len(parts), *parts[0].shape[:-1], max(p.shape[-1] for p in parts)), np.nan)
    for row, part in zip(padded, parts, strict=True):
        row[..., : part.shape[-1]] = part
    return padded


def _finite(values: ArrayLike, name: str) -> Array:
    array = real_array(values, name).astype(float)
    refuse_nonfinite(array, name)
    return array
