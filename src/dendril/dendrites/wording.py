"""Weighted dendrites in words, with the names and units of the input."""

import math

import numpy as np

from dendril._typing import Array
from dendril.dendrites.features import Features
from dendril.dendrites.scaling import MARK, Scaling
from dendril.dendrites.values import date_text
from dendril.kernels.dendrites import Dendrites

_KEY = (
    "A row gets the class of the dendrite that keeps the most points. Each feature costs points\n"
    "as it leaves its best value: one at each end of the range shown."
)
_EXPLAINED = 4
_MANY_DAYS = 10  # over which the time of day says nothing


class Wording:
    def __init__(
        self, dendrites: Dendrites, scaling: Scaling, features: Features, columns: list[str]
    ) -> None:
        self._dendrites, self._scaling = dendrites, scaling
        names, sources = features.names(columns), features.sources
        self._names = names + [f"[{columns[sources[at][0]]} is missing]" for at in scaling.marked]
        self._is_indicator = [value is not None for _, value in sources]
        self._is_indicator += [True] * len(scaling.marked)
        self._is_date = [column in features.dates for column, _ in sources]
        self._no_and_yes = scaling(np.outer([0.0, 1.0], np.ones(len(names))))
        self._no_and_yes[1, len(names) :] = MARK
        self._best = scaling.inverse(dendrites.centres)
        self._widths = np.ptp(
            [scaling.inverse(dendrites.centres + by) for by in (-0.5, 0.5)], axis=0
        )

    def rules(self, labels: Array, wins: Array, most_terms: int | None) -> str:
        dendrites, lines = self._dendrites, [_KEY]
        for k, label in enumerate(dendrites.classes):
            if not k or label != dendrites.classes[k - 1]:
                lines += ["", str(labels[label])]
            joined = "the largest" if dendrites.is_box[k] else "the sum"
            points = f"{dendrites.biases[k]:.3g} points, less {joined} of these costs"
            lines.append(f"  dendrite {k} wins {wins[k]:.0%} of the rows: {points}")
            terms = self._strongest(k)
            width = max((len(self._names[i]) for i in terms[:most_terms]), default=0)
            lines += [
                f"    {self._names[i]:{width}}  {self._term(k, i)}" for i in terms[:most_terms]
            ]
            if rest := len(terms) - len(terms[:most_terms]):
                lines.append(f"    and {rest} weaker")
        return "\n".join(lines)

    def reason(self, k: int, rival: int, row: Array, inputs: Array) -> str:
        """The features that most favour dendrite k over other classes', above all the rival's."""
        centres, slopes, _, classes, _ = self._dendrites
        costs, is_other = slopes * np.abs(inputs - centres), classes != classes[k]
        usual = costs.sum(axis=0, where=is_other[:, None]) / max(is_other.sum(), 1)
        leads, parts = (costs[rival] + usual) / 2 - costs[k], []
        for i in np.argsort(-leads, kind="stable")[: min(_EXPLAINED, np.sum(leads > 0))]:
            name = self._names[i]
            if i < len(row) and np.isnan(row[i]):
                parts.append(f"{name} is missing")
            elif self._is_indicator[i]:
                parts.append(name if inputs[i] == self._no_and_yes[1, i] else f"not {name}")
            else:
                best = f" (best {self._number(k, i, self._best[k, i])})" if slopes[k, i] else ""
                value = float(str(row[i]))
                shown = date_text(value) if self._is_date[i] else f"{value:.12g}"
                parts.append(f"{name} = {shown}{best}")
        return f"dendrite {k}" + (": " if parts else "") + ", ".join(parts)

    def _strongest(self, k: int) -> list[int]:
        slopes = self._dendrites.slopes[k]
        return np.argsort(-slopes, kind="stable")[: np.count_nonzero(slopes)].tolist()

    def _term(self, k: int, i: int) -> str:
        centres, slope = self._dendrites.centres[k], float(self._dendrites.slopes[k, i])
        if self._is_indicator[i]:
            no, yes = slope * np.abs(self._no_and_yes[:, i] - centres[i])
            return f"costs {yes:.2g} if so, and {no:.2g} if not"
        ends = self._scaling.inverse(centres + np.array([[-1], [1]]) / max(slope, 1e-6))[:, i]
        best, low, high = (self._number(k, i, value) for value in (self._best[k, i], *ends))
        return f"best {best} ({low} to {high})"

    def _number(self, k: int, i: int, value: float) -> str:
        """To a few hundredths of the feature's spread near the best value."""
        scale = max(self._widths[k, i], abs(value - self._best[k, i]) / 10) or abs(value) or 1
        if self._is_date[i]:
            return date_text(float(np.rint(value) if scale > _MANY_DAYS else value))
        if not 0 < scale / 2 < math.inf:
            return f"{value:.3g}"
        return f"{round(float(value), 1 - math.floor(math.log10(scale / 2))) + 0.0:.12g}"
