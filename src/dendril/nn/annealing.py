"""Cools a model's soft maxima as it trains."""

from typing import Any

import torch

from dendril.errors import InputError
from dendril.nn.checks import count
from dendril.nn.layer import LatticeLayer

_HARD_SHARE = 0.2  # of the steps, at the end, so that the weights suit the maxima that are used


class Annealing:
    """Sets the temperature of every lattice layer in a model. Call `step` after the optimiser's.

    It falls geometrically from `start` to `end`, and is 0 for the last fifth of the steps.

    >>> from dendril.nn import MaxPlus
    >>> layer = MaxPlus(3, 2)
    >>> annealing = Annealing(layer, steps=5, start=8, end=1)
    >>> for _ in range(5):
    ...     print(round(layer.temperature, 3))
    ...     annealing.step()
    8.0
    4.0
    2.0
    1.0
    0.0
    """

    def __init__(
        self, model: torch.nn.Module, steps: int, start: float = 0.3, end: float = 0.03
    ) -> None:
        if not isinstance(model, torch.nn.Module):
            raise InputError(f"give the model itself to anneal, not a {type(model).__name__}")
        if not 0 < end <= start:
            raise InputError(f"the temperature must fall and stay above 0, not {start} to {end}")
        self._layers = [each for each in model.modules() if isinstance(each, LatticeLayer)]
        if not self._layers:
            raise InputError("the model has no layer from dendril.nn to anneal")
        self.load_state_dict(
            {"steps": count(steps, "steps"), "start": float(start), "end": float(end), "taken": 0}
        )

    @property
    def temperature(self) -> float:
        steps, start, end, taken = (self._state[key] for key in ("steps", "start", "end", "taken"))
        soft_steps = round(steps * (1 - _HARD_SHARE))
        if taken >= soft_steps:
            return 0.0
        return start * (end / start) ** (taken / max(1, soft_steps - 1))

    def step(self) -> None:
        self.load_state_dict(self._state | {"taken": self._state["taken"] + 1})

    def state_dict(self) -> dict[str, Any]:
        return dict(self._state)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._state = dict(state)
        for layer in self._layers:
            layer.temperature = self.temperature
