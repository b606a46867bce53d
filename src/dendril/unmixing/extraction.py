"""The default way to endmembers, in three passes over the scene. See docs/unmixing.md."""

import functools
import operator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.kernels.projection import project
from dendril.kernels.threads import serial_blas
from dendril.unmixing import averaging, facets
from dendril.unmixing._linear import energy, unit
from dendril.unmixing.blocks import Pixels, Scene, highest, union
from dendril.unmixing.choice import Choice, TooManyMaterialsError, choose
from dendril.unmixing.cloud import Cloud, lift
from dendril.unmixing.counting import CountEvidence, choose_counted, room_for
from dendril.unmixing.stripes import Stripes
from dendril.unmixing.subspace import Subspace
from dendril.unmixing.survey import Survey, sound_rows, survey

Count: TypeAlias = int | Literal["auto"]
MOST_MATERIALS = 64

_NEIGHBOURS = 128  # pixels gathered around each endmember, since a sample misses rare ones


class Extraction(NamedTuple):
    endmembers: Array  # from the most widespread material to the least
    evidence: CountEvidence | None  # for the count, unless it was given
    stripes: Stripes
    outlier_share: float  # of the sample


def checked_count(count: Count) -> Count:
    if isinstance(count, str) and count == "auto":
        return count
    if isinstance(count, bool) or not hasattr(count, "__index__"):
        raise InputError(f"the number of materials must be a whole number or 'auto', not {count!r}")
    if not 1 <= operator.index(count) <= MOST_MATERIALS:
        raise InputError(f"the number of materials must be 1 to {MOST_MATERIALS}, not {count}")
    return operator.index(count)


@serial_blas()
def extract(scene: Scene, sample: Pixels, count: Count) -> Extraction:
    evidence = None
    if count == "auto":
        surveyed, choice, evidence = choose_counted(survey(scene, sample, room_for))
    elif count > (most := min(scene.shape[0], scene.shape[1] + 1)):
        raise TooManyMaterialsError(count, most)
    else:
        surveyed = survey(scene, sample, lambda _: count)
        choice = choose(surveyed, count)
    is_kept = np.isin(surveyed.sample.positions, surveyed.pixels.positions[choice.is_kept])
    endmembers = _refined(scene, surveyed, choice)
    return Extraction(endmembers, evidence, surveyed.stripes, float(np.mean(~is_kept)))


def _refined(scene: Scene, surveyed: Survey, choice: Choice) -> Array:
    subspace, pixels, cloud = surveyed.subspace, surveyed.pixels, choice.cloud
    if not choice.is_kept.all():
        pixels = pixels.take(choice.is_kept)
    if surveyed.stands_for == 1:
        weights, coverage = choice.windows
    else:
        aim = (subspace, surveyed.stripes, choice.height, unit(choice.corners))
        near = scene.gather(functools.partial(_pick_neighbours, *aim))
        near = near.take(~np.isin(near.positions, surveyed.pixels.positions[~choice.is_kept]))
        weights, known = cloud.weights, pixels.positions
        pixels = union([pixels, near])
        points = lift(subspace.project(pixels.spectra).coordinates, choice.height)
        cloud = Cloud(points, np.ones(len(points)), cloud.noise)
        is_far = ~np.isin(known, near.positions)  # the near ones are all here, so each counts once
        cloud.weights[np.searchsorted(pixels.positions, known[is_far])] = weights[is_far]
        weights, coverage = averaging.cores(cloud, choice.corners, choice.rare_places)

    rows = np.flatnonzero(weights.any(axis=0))
    means = weights[:, rows] @ pixels.spectra[rows].astype(float, "C")
    endmembers = subspace.denoised(means, 1 / energy(weights), choice.rare_places)
    corners = weights @ cloud.points
    vertices, is_better = facets.extrapolate(cloud, corners, coverage, choice.rare_places)
    dimensions = subspace.axes.shape[1]
    endmembers[is_better] = vertices[is_better, :dimensions] @ subspace.axes.T * subspace.scale
    return endmembers[np.argsort(-cloud.total_shares(corners), kind="stable")]


def _pick_neighbours(
    subspace: Subspace, stripes: Stripes, height: float, targets: Array, pixels: Pixels
) -> Array:
    rows, coordinates, _ = sound_rows(subspace, stripes, pixels)
    if not len(rows):
        return rows
    cosines, _ = project(unit(lift(coordinates, height)), targets.T)
    return rows[np.unique(np.concatenate([highest(each, _NEIGHBOURS) for each in cosines.T]))]
