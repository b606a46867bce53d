"""How many materials a scene holds, from the survey that extraction needs anyway.

Where the materials are fixed spectra, each adds one axis above the noise, and that is the count.
Real materials vary, and add dozens of axes. Then materials are added while all stay distinct.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.unmixing import facets
from dendril.unmixing._linear import ROUNDING, energy, principal_axes, unexplained, unit
from dendril.unmixing.choice import Choice, TooManyMaterialsError, choose, rough_choices
from dendril.unmixing.rare import LEAST_PIXELS
from dendril.unmixing.spread import Spread
from dendril.unmixing.survey import Survey

MOST_COUNTED = 20

_VARIABLE_ROOM = 10
_GAP = 1.15  # neighbouring moments of noise are closer than this
_CLEAR_GAP = 2.0
_LAST_AXES = 4
_LEAST_ANGLE = 1.0  # degrees; variability of a few kinds leaves a clear gap too
_ALWAYS_TRIED = 5
_PATIENCE = 2  # counts in a row that may fail before the search ends


class Trial(NamedTuple):
    """A count's least distinct material, in degrees."""

    materials: int
    angle: float  # from the nearest mixture of the others
    needed: float


@dataclass(frozen=True)
class CountEvidence:
    rule: Literal["noise floor", "distinctness"]
    strengths: Array  # the root mean square along each leading axis, relative to the first
    rare: int = 0  # materials that are too rare to show in `strengths`
    trials: tuple[Trial, ...] = ()


def room_for(spread: Spread) -> int:
    """A little more than the count is likely to be."""
    count = _axes_above_noise(spread)
    return count + 2 if count else _VARIABLE_ROOM


def choose_counted(surveyed: Survey) -> tuple[Survey, Choice, CountEvidence]:
    """What `choose` gives for the count, and the survey that it was given."""
    moments = surveyed.spread.moments
    strengths = np.sqrt(moments[: MOST_COUNTED + 5] / moments[0])
    if fixed := _count_fixed_spectra(surveyed):
        return fixed[0], fixed[1], CountEvidence("noise floor", strengths, rare=fixed[2])

    count, trials = 1, list[Trial]()
    for materials, choice in enumerate(rough_choices(surveyed), 2):
        trials.append(Trial(materials, *choice.weakest))
        count = materials if choice.is_distinct else count
        if materials >= min(max(count + _PATIENCE, _ALWAYS_TRIED), MOST_COUNTED):
            break
    # Many materials, too well mixed to look distinct, end abruptly. Variability fades into noise.
    axes = _axes_above_noise(surveyed.spread)
    if 3 * count < axes and moments[axes - _LAST_AXES] > _CLEAR_GAP * moments[axes]:
        count, evidence = axes, CountEvidence("noise floor", strengths)
    else:
        evidence = CountEvidence("distinctness", strengths, trials=tuple(trials))
    surveyed = surveyed.with_room_for(count)
    return surveyed, choose(surveyed, count), evidence


def _count_fixed_spectra(surveyed: Survey) -> tuple[Survey, Choice, int] | None:
    """A choice that explains the scene to within its noise, and how many in it are rare."""
    if not (most := _axes_above_noise(surveyed.spread)):
        return None
    cloud = surveyed.cloud.take(~surveyed.is_lonely)
    (moments, axes), size = cloud.principal_axes, len(cloud.points)
    moments = np.maximum(moments, cloud.noise)
    strong = _last_gap(moments[: most + 1], size, _CLEAR_GAP)
    rest = cloud.points @ axes[:, strong:] / np.median(moments[strong:]) ** 0.5
    rare, rest = _without_rare_directions(rest)
    faint = _last_gap(np.maximum(principal_axes(rest, cloud.weights)[0], 1), size, _GAP)

    mean = np.average(cloud.points, axis=0, weights=cloud.weights)
    is_centred = mean @ mean < 0.05 * moments.sum()  # so no axis goes to the mean
    count = strong + rare + faint + int(is_centred)
    if not 0 < count <= MOST_COUNTED:
        return None
    surveyed = surveyed.with_room_for(count)
    try:
        choice = choose(surveyed, count)
    except TooManyMaterialsError:
        return None
    is_clear = most <= strong + 1 and choice.weakest[0] >= _LEAST_ANGLE
    return (surveyed, choice, rare) if is_clear or _fits_within_noise(choice) else None


def _last_gap(moments: Array, size: int, gap: float) -> int:
    """How many moments come before the last gap. Small samples scatter them more."""
    is_gap = moments[:-1] > (gap + 10 / size) * moments[1:]
    return int(np.flatnonzero(np.r_[True, is_gap])[-1])


def _axes_above_noise(spread: Spread) -> int:
    """How many moments exceed what white noise gives; 0 if too many do to know the noise."""
    bands, size = len(spread.moments), spread.size
    moments = np.maximum(spread.moments, ROUNDING * spread.moments[0])
    for count in range(1, min(MOST_COUNTED + 1, size // 2, bands - bands // 4)):
        edge = (1 + ((bands - count) / (size - count)) ** 0.5) ** 2  # Marchenko and Pastur
        if moments[count] <= _GAP * edge * moments[count:].mean():
            return count
    return 0


def _without_rare_directions(points: Array) -> tuple[int, Array]:
    """Count and remove the directions in which a few points stand out together from unit noise."""
    limit = points.shape[1] + 12 * points.shape[1] ** 0.5 + 20  # noise passes it once in a billion
    count, rows = 0, np.arange(len(points))
    while len(rows := rows[energy(points[rows]) > limit]):
        far = points[rows]
        is_alike = unit(far) @ unit(far)[energy(far).argmax()] > 0.7
        if is_alike.sum() >= LEAST_PIXELS:
            direction = unit(far[is_alike].sum(axis=0, keepdims=True))
            count, points = count + 1, points - points @ direction.T @ direction
        rows = rows[~is_alike]
    return count, points


def _fits_within_noise(choice: Choice) -> bool:
    """Whether noise alone keeps the median pixel outside the endmembers' simplex."""
    cloud, corners, coverage = choice.cloud, choice.cores.copy(), choice.windows.coverage
    vertices, is_better = facets.extrapolate(cloud, corners, coverage, choice.rare_places)
    corners[is_better] = vertices[is_better]
    span = np.linalg.qr(corners.T)[0]
    outside = energy(unexplained(cloud.points @ span, corners @ span))
    return bool(np.median(outside) <= cloud.noise * len(corners) / 2)
