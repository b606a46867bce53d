"""A sum in time, where a step that starts too soon overwrites the one before it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.outputs import NONE
from dendril.hadamard.switches import SwitchArray
from dendril.hadamard.timing import Oscillator

_LAST_TICK = 1 << 60


class Run(NamedTuple):
    """After `result`, a value for each step. A step that never ran has −1 for each."""

    result: int  # what the register holds at the end, or −1 if a step gave no output
    starts: Array
    ends: Array
    outputs: Array
    is_overwritten: Array  # the next step started without this one's output


def run_steps(
    switch: SwitchArray,
    terms: ArrayLike,
    arrivals: ArrayLike = 0,
    latency: int = 2,
    gate: Literal["release"] | Oscillator | None = "release",
) -> Run:
    """Add terms that arrive at these ticks. A step writes the register `latency` ticks later.

    With "release", the output of one step opens the gate for the next, so a step that gives none
    stalls the rest. An oscillator lets in one step for each tick that it is active, and must be
    slow enough. With no gate, a step starts when its term arrives, from what the register holds.

    >>> steps = SwitchArray(7), [1, 1, 3, 4], range(4)
    >>> run_steps(*steps).result, run_steps(*steps, gate=None).result
    (2, 5)
    """
    if not isinstance(switch, SwitchArray):
        raise InputError(f"give a SwitchArray, such as SwitchArray(7), not {switch!r}")
    if not (gate is None or gate == "release" or isinstance(gate, Oscillator)):
        raise InputError(f'gate must be "release", an Oscillator or None, not {gate!r}')
    numbers, ticks = checked.broadcast_integers(
        checked.places(terms, "a term", switch.v), checked.places(arrivals, "arrivals", _LAST_TICK)
    )
    if numbers.ndim != 1 or (np.diff(ticks) < 0).any():
        raise InputError("give one list of terms, in the order of their arrivals")
    latency = checked.whole_number(latency, "latency", 1, 1 << 30)
    starts, ends, outputs = np.full((3, len(numbers)), NONE)
    register, written = 0, 0  # the steps before `written` have ended
    for step, (number, tick) in enumerate(zip(numbers.tolist(), ticks.tolist(), strict=True)):
        if gate == "release" and step:
            if outputs[step - 1] == NONE:
                break
            tick = max(tick, int(ends[step - 1]))
        elif isinstance(gate, Oscillator):
            tick = gate.next_active(max(tick, int(starts[step - 1]) + 1) if step else tick)
        while written < step and ends[written] <= tick:
            register, written = outputs[written], written + 1
        starts[step], ends[step] = tick, tick + latency
        outputs[step] = switch.step(np.asarray(register), np.asarray(number))
    is_overwritten = np.append((starts[1:] >= 0) & (starts[1:] < ends[:-1]), False)[: len(starts)]
    return Run(int(outputs[-1]) if len(outputs) else 0, starts, ends, outputs, is_overwritten)
