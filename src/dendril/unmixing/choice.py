"""Provisional endmembers for a given count, from the survey alone."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.kernels.threads import parallel_map
from dendril.unmixing import averaging, rare, selection
from dendril.unmixing._linear import affine_rank, energy, principal_axes, rank, unexplained, unit
from dendril.unmixing.cloud import Cloud, lift
from dendril.unmixing.survey import Survey

LEAST_ANGLE = 3.0  # degrees from any mixture of the others
LEAST_SCATTERS = 1.75  # the same angle, in units of the material's own scatter

_NEEDED = 1.4  # a material is needed if the misfit would grow by this factor without it
_MOST_FITTED = 24  # the search takes time as the count to the fifth power
_JUDGES = 1500  # sampled pixels on which a choice of candidates is tried
_ROUGH_PIXELS, _ROUGH_JUDGES = 2500, 600
_SETTLING_ROUNDS = 8


@dataclass(frozen=True)
class Choice:
    """In the survey's coordinates, lifted to `height`."""

    corners: Array
    height: float
    is_kept: Array  # all of the survey's pixels but the outliers
    cloud: Cloud  # the kept ones
    rare_places: tuple[int, ...] = ()

    @cached_property
    def windows(self) -> averaging.Windows:
        return averaging.cores(self.cloud, self.corners, self.rare_places)

    @cached_property
    def cores(self) -> Array:
        return self.windows.weights @ self.cloud.points

    @cached_property
    def weakest(self) -> tuple[float, float]:
        """The least distinct material's angle from a mixture of the rest, and the angle it needs.

        One that falls short is a variant of another material, or a mixture of others.
        """
        cores = unit(self.cores)
        alone = [unexplained(core[None], np.delete(cores, n, 0)) for n, core in enumerate(cores)]
        weights, (count, dimensions) = self.windows.weights, cores.shape
        noise = (dimensions - count) * (weights @ self.cloud.angular_noise)
        scatter = weights @ energy(unexplained(self.cloud.directions, cores))
        scatter -= np.minimum(scatter, noise) * (1 - energy(weights))  # averaging removes noise
        angles = _degrees(energy(np.vstack(alone)))
        needed = np.maximum(LEAST_ANGLE, LEAST_SCATTERS * _degrees(scatter))
        place = (angles / needed).argmin()
        return float(angles[place]), float(needed[place])

    @property
    def is_distinct(self) -> bool:
        return self.weakest[0] >= self.weakest[1]


class TooManyMaterialsError(InputError):
    def __init__(self, count: int, most: int) -> None:
        super().__init__(f"{count} materials were asked for, but the data holds at most {most}")


def choose(surveyed: Survey, count: int) -> Choice:
    """Start from the largest simplex and from the best fit, and judge the two after averaging."""
    height = _height(surveyed, count)
    starts = [_simplex(surveyed, count, height)]
    if count <= _MOST_FITTED:
        starts.append(_best_fit(surveyed.thinned(_JUDGES), count, height, starts[0], []))
    return _best_averaged(surveyed, height, starts, _SETTLING_ROUNDS)


def rough_choices(surveyed: Survey) -> Iterator[Choice]:
    """For two materials, then three, and so on while the data holds them.

    A verdict on a count needs less care than a spectrum does. So these look at fewer pixels, and
    each best fit grows from the one before.
    """
    few, fitted = surveyed.thinned(_ROUGH_PIXELS), list[int]()
    for count in itertools.count(2):
        if count > surveyed.subspace.count:
            surveyed = surveyed.with_room_for(count + 4)
            few, fitted = surveyed.thinned(_ROUGH_PIXELS), []
        height = _height(few, count)
        try:
            simplex = _simplex(few, count, height)
        except TooManyMaterialsError:
            return
        fitted = _best_fit(few.thinned(_ROUGH_JUDGES), count, height, fitted)
        yield _best_averaged(few, height, [simplex, fitted], _SETTLING_ROUNDS // 2)


def _simplex(surveyed: Survey, count: int, height: float) -> list[int]:
    """Places in the shortlist. Outliers take part only if the rest are too few."""
    shortlist = lift(surveyed.cloud.points[surveyed.is_shortlisted], height)
    for rows in np.flatnonzero(~surveyed.is_lonely[surveyed.is_shortlisted]), range(len(shortlist)):
        if (most := affine_rank(shortlist[rows]) + 1 if len(rows) else 0) >= count:
            return [int(rows[n]) for n in selection.largest_simplex(shortlist[rows], count)]
    raise TooManyMaterialsError(count, most)


def _best_fit(surveyed: Survey, count: int, height: float, *starts: list[int]) -> list[int]:
    cloud = surveyed.cloud.lifted(height)
    return selection.best_fit(cloud, cloud.points[surveyed.is_shortlisted], count, starts)


def _best_averaged(surveyed: Survey, height: float, starts: list[list[int]], rounds: int) -> Choice:
    cloud, shortlist = surveyed.cloud.lifted(height), np.flatnonzero(surveyed.is_shortlisted)

    def averaged(chosen: list[int]) -> Choice:
        corners, count, is_kept = cloud.points[shortlist[chosen]], len(chosen), ~surveyed.is_lonely
        is_kept[shortlist[chosen]] = True
        kept = cloud if is_kept.all() else cloud.take(is_kept)
        # Where materials vary, an extreme pixel is often alone, yet is the tail of a common one.
        is_fixed = (kept.principal_axes[0][count:] < 2 * kept.noise).all()
        _, _, islands = rare.set_apart(kept, corners, range(count) if is_fixed else ())
        places = tuple(islands) if len(islands) < count else ()
        corners = averaging.settle(kept, corners, places, rounds)
        return Choice(corners, height, is_kept, kept, places)

    choices = parallel_map(averaged, starts[:1] if set(starts[0]) == set(starts[-1]) else starts)
    if len(choices) > 1:
        choices.sort(key=lambda choice: cloud.misfit(choice.corners))
    return _with_rare_materials(choices[0])


def _with_rare_materials(choice: Choice) -> Choice:
    """A rare material takes the place of a corner that is only a variant of the others."""
    cloud, places = choice.cloud, list(range(len(choice.corners)))
    while len(places) > 1 and (material := rare.overlooked(cloud, choice.cores)) is not None:
        loss, place = min((cloud.misfit(np.delete(choice.cores, n, 0)), n) for n in places)
        if choice.is_distinct and loss > _NEEDED * cloud.misfit(choice.cores):
            break
        corners, rare_places = choice.corners.copy(), (*choice.rare_places, place)
        corners[place] = material
        corners = averaging.settle(cloud, corners, rare_places, _SETTLING_ROUNDS)
        choice = replace(choice, corners=corners, rare_places=rare_places)
        places.remove(place)
    return choice


def _degrees(squared_sines: Array) -> Array:
    return np.degrees(np.arcsin(np.sqrt(np.clip(squared_sines, 0, 1))))


def _height(surveyed: Survey, count: int) -> float:
    """How far to lift the cloud: not at all, unless the scene is evenly lit.

    Then the pixels lie on a flat of count − 1 dimensions, and brightness tells materials apart.
    """
    cloud, dimensions = surveyed.cloud, surveyed.cloud.points.shape[1]
    extremes = cloud.points[surveyed.is_shortlisted]
    height = float(np.sqrt(cloud.principal_axes[0].sum()))
    if rank(extremes) < count:  # there is no room for a cone
        return height
    if dimensions <= count:
        return 0.0
    centred = cloud.points - np.average(cloud.points, axis=0, weights=cloud.weights)
    thickness = principal_axes(centred, cloud.weights)[0][count - 1]
    scatter = max(cloud.principal_axes[0][count], cloud.noise)
    extremes = extremes - extremes.mean(axis=0)  # rare materials must lie on the flat too
    off_flat = energy(extremes @ principal_axes(extremes)[1][:, count - 1 :])
    is_flat = (
        thickness < min(1.1 * scatter, 2 * cloud.noise) and off_flat.max() < 3 * cloud.tolerance
    )
    return height if is_flat else 0.0
