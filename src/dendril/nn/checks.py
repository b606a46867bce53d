"""Checks of the arguments that the functions and layers share."""

import math
import numbers
from typing import Any, TypeAlias

import torch
from torch import Tensor

from dendril.errors import InputError

Pair: TypeAlias = int | tuple[int, int]


def floats(names: str, *tensors: Tensor) -> tuple[torch.dtype, tuple[Tensor, ...]]:
    """The dtype of their sum, and the tensors in that dtype or in float32, whichever is wider.

    Sums of gradients would stall in half precision: in bfloat16, 256 + 1 is 256.
    """
    for each in tensors:
        if not isinstance(each, Tensor):
            raise TypeError(f"{names} must be tensors, not {type(each).__name__}")
    device, dtype, is_mixed = tensors[0].device, tensors[0].dtype, False
    for each in tensors[1:]:
        if each.device != device:
            raise InputError(f"{names} must share a device, not {device} and {each.device}")
        if each.dtype is not dtype:
            dtype, is_mixed = torch.promote_types(dtype, each.dtype), True
    if not dtype.is_floating_point:
        raise InputError(f"{names} must hold real floats, not {dtype}")
    wide = torch.float64 if dtype is torch.float64 else torch.float32
    if is_mixed or wide is not dtype:
        return dtype, tuple(each.to(wide) for each in tensors)
    return dtype, tensors


def narrowed(result: Tensor, dtype: torch.dtype) -> Tensor:
    return result if result.dtype is dtype else result.to(dtype)


def count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)


def pair(value: Pair, name: str, least: int = 1) -> tuple[int, int]:
    """For the rows and the columns."""
    both = value if isinstance(value, (tuple, list)) else (value, value)
    if len(both) != 2:
        raise InputError(f"{name} must be a whole number or a pair of them, not {value!r}")
    return count(both[0], name, least), count(both[1], name, least)


def softness(temperature: float | Tensor) -> Tensor | None:
    """The temperature as the operators take it: a scalar tensor, or None for a hard maximum."""
    if type(temperature) is float and not temperature:  # the usual case, and the quickest test
        return None
    if isinstance(temperature, Tensor):
        if temperature.ndim or temperature.requires_grad:
            raise InputError("the temperature must be one number, and cannot be learned")
        return temperature
    if not 0 <= temperature < math.inf:
        raise InputError(f"the temperature must be finite and at least 0, not {temperature}")
    return torch.tensor(temperature, dtype=torch.float64, device="cpu") if temperature else None


def has_features(x: Tensor, features: int) -> None:
    if isinstance(x, Tensor) and (not x.ndim or x.shape[-1] != features):
        raise InputError(f"the input must have shape (…, {features}), not {tuple(x.shape)}")
