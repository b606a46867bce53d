"""Reads an operator's temperature, which is a scalar tensor, or None for a hard maximum."""

import math

from torch import Tensor

from dendril.errors import InputError

_COLDEST = 1e-30  # its reciprocal fits in float32


def degrees(temperature: Tensor | None) -> float:
    """The temperature as a number, which is 0 for a hard maximum."""
    if temperature is None:
        return 0.0
    if not 0 < (value := temperature.item()) < math.inf:
        raise InputError(f"a temperature given as a tensor must be above 0, not {value}")
    return max(value, _COLDEST)


def temperature_beside(x: Tensor, temperature: Tensor | None) -> Tensor | None:
    """On the device of x, with no wait for that device."""
    if temperature is None:
        return None
    if temperature.is_cpu:
        return x.new_full((), degrees(temperature))
    return temperature.to(x).clamp(min=_COLDEST)
