"""Class scores of weighted dendrites, and their training. Everything is float32.

A dendrite's response is its bias less the sum of `slopes · |z − centres|`, or, in a box, less the
largest of those terms. A class scores the response of its best dendrite.
"""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel

BATCH = 64  # rows at a time, one in each lane
STRIP = 8  # features at a time; in training, rows are padded with zeros to a multiple of it
_RESPONSES = lazy_kernel("responses")


class Dendrites(NamedTuple):
    centres: Array  # (dendrites, features)
    slopes: Array  # the same, and never negative
    biases: Array
    classes: Array  # int64, in rising order
    is_box: Array


class Schedule(NamedTuple):
    """Adam, with a rate that falls as a cosine, on a maximum that hardens as it cools."""

    steps: float
    slope_rate: float
    centre_rate: float
    bias_rate: float
    first_temperature: float
    last_temperature: float
    decay: float  # these three penalise, for each row, half the slopes' squares,
    sparsity: float  # the logarithm of each feature's mean slope, which drops useless features,
    tie: float  # and half the squares of their differences from the other dendrites' mean
    most_spikes: float = 0.0  # if not 0, slopes are whole multiples of `spike`, up to so many


def class_scores(Z: Array, dendrites: Dendrites, count: int) -> Array:
    """(rows, classes), on the calling thread. Z may have more columns than the dendrites use."""
    centres, slopes, biases, classes, is_box = dendrites
    scores = np.empty((len(Z), count), np.float32)
    if kernel := _RESPONSES.get((8 * len(Z) * len(biases) + 20_000) * centres.shape[1]):
        kernel(np.ascontiguousarray(Z), *map(np.ascontiguousarray, dendrites), scores)
        return scores
    sums, largest = (np.tile(biases, (len(Z), 1)) for _ in range(2))
    for z, centre, slope in zip(Z.T, centres.T, slopes.T.astype(float), strict=False):
        terms = np.abs(z[:, None] - centre) * slope  # exact, so each step rounds as the kernel's
        sums = (sums - terms).astype(np.float32)
        largest = np.minimum(largest, (biases - terms).astype(np.float32))
    scores.fill(-np.inf)
    np.maximum.at(scores.T, classes, np.where(is_box, largest, sums).T)
    return scores


def train(
    Z: Array,
    labels: Array,
    rows: Array,
    dendrites: Dendrites,
    schedule: Schedule,
    seed: int,
    spike: Array | None = None,
) -> Dendrites:
    """Descend the cross-entropy on those `rows`. Every class has as many dendrites."""
    (count, features), width = dendrites.centres.shape, Z.shape[1]
    weights = np.zeros((3 * count + 1, width), np.float32)
    centres, slopes, used = (weights[n * count : (n + 1) * count, :features] for n in range(3))
    centres[:], slopes[:], weights[-1] = dendrites.centres, dendrites.slopes, 1
    weights[-1, :features] = 1 if spike is None else spike
    biases, plan = dendrites.biases.copy(), Schedule(*map(float, schedule))
    layout = features, dendrites.classes[-1] + 1, dendrites.is_box
    lazy_kernel("training").load()(Z, labels, rows.copy(), *layout, weights, biases, plan, seed)
    return dendrites._replace(centres=centres.copy(), slopes=used.copy(), biases=biases)


def cluster_centres(Z: Array, rows: Array, starts: Array, each: int, seed: int) -> Array:
    """A quick k-means of each class, whose rows are `rows[starts[c] : starts[c + 1]]`."""
    centres = np.zeros(((len(starts) - 1) * each, Z.shape[1]), np.float32)
    lazy_kernel("clusters").load()(Z, rows, starts, centres, seed)
    return centres
