"""Provisional endmembers for a given count, from the survey alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.kernels.threads import parallel_map
from dendril.unmixing import averaging, rare, selection
from dendril.unmixing._linear import affine_rank, energy, principal_axes, rank, unexplained, unit
from dendril.unmixing.cloud import Cloud
from dendril.unmixing.survey import Survey

LEAST_ANGLE = 3.0  # degrees from any mixture of the others
LEAST_SCATTERS = 1.75  # the same angle, in units of the material's own scatter

_NEEDED = 1.4  # a material is needed if the misfit would grow by this factor without it
_MOST_FITTED = 24  # the search takes time as the count to the fifth power
JUDGES = 1500  # sampled pixels on which a choice of candidates is tried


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


def choose(surveyed: Survey, count: int, judges: int = JUDGES) -> Choice:
    """Start from the largest simplex and from the best fit, and judge the two after averaging."""
    height = _height(surveyed, count)
    cloud, rows = surveyed.cloud.lifted(height), np.flatnonzero(surveyed.is_shortlisted)
    candidates = cloud.points[rows]
    if (most := affine_rank(candidates) + 1) < count:
        raise TooManyMaterialsError(count, most)

    trusted = np.flatnonzero(~surveyed.is_lonely[rows])
    if len(trusted) < count or affine_rank(candidates[trusted]) + 1 < count:
        trusted = np.arange(len(rows))
    simplex = trusted[selection.largest_simplex(candidates[trusted], count)].tolist()
    fitted = simplex
    if count <= _MOST_FITTED:
        jury = surveyed.thinned(judges).cloud.lifted(height)
        fitted = selection.best_fit(jury, candidates, simplex)

    def averaged(chosen: list[int]) -> Choice:
        is_kept = ~surveyed.is_lonely
        is_kept[rows[chosen]] = True
        kept = cloud if is_kept.all() else cloud.take(is_kept)
        # Where materials vary, an extreme pixel is often alone, yet is the tail of a common one.
        is_fixed = (kept.principal_axes[0][count:] < 2 * kept.noise).all()
        _, _, islands = rare.set_apart(kept, candidates[chosen], range(count) if is_fixed else ())
        places = tuple(islands) if len(islands) < count else ()
        return Choice(
            averaging.settle(kept, candidates[chosen], places), height, is_kept, kept, places
        )

    starts = [simplex] if set(fitted) == set(simplex) else [simplex, fitted]
    choices = parallel_map(averaged, starts)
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
        corners = averaging.settle(cloud, corners, rare_places)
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
