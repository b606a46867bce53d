"""Whether a probe is a noisy copy of its nearest pattern, or a stranger. See docs/memories.md.

A rival's *pull* is the share of the way from the pattern to that rival that the probe has gone,
counted entry by entry. Its *push* is the same for the rival's reflection through the pattern.
"""

import math

import numpy as np
from numba import types
from numba.extending import register_jitable
from numpy.typing import DTypeLike

from dendril._typing import Array, DType
from dendril.kernels import matching
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.row_sums import distance_tile, moments
from dendril.kernels.loading import Kernel
from dendril.kernels.matching import IMAGE_LENGTH

# Under noise that favours no side, pull exceeds push by at most these parts of the allowed pull.
_EVEN, _EVEN_FLAT = 0.4, 0.16  # a flat rival is far away, so its shares are steadier
_MOST_PULL = 0.42  # at 0.5, the probe is as near to the rival
_ROW_REACH, _IMAGE_REACH = 0.5, 20.0  # of the way to the farthest rival
_LEVELS = 24
_FEWEST_LEVELS = 4.0  # that must be intact; chance leaves about one
_DEVIATIONS = 3.5  # by which random flips may favour a rival
_MEAN_EXCESS = 0.12  # the mean pull that may be left once the flips are allowed for
_MOST_FLIPS = 1.4  # times the allowed pull
_ODDS = 5.0  # the logarithm of those by which flips must point to the pattern
_MOST_GAIN = 2.0  # or loss, under another light
_UNEXPLAINED = 0.5  # the most squared error that a change of light may leave

# Rows of the workspace. The first three are NaN where the probe is, and the next two 0.
_PATTERN, _PROBE, _REFLECTION, _KNOWN, _CENTRED, _FLAT, _BLANK, _WEIGHT, _KEPT = range(9)

_part = register_jitable(_nrt=False, error_model="numpy")
_inlined = register_jitable(forceinline=True, _nrt=False, error_model="numpy")
_has_flat_rival = _inlined(matching.has_flat_rival)


@_inlined
def _at(rows: Array, row: int) -> int:
    return np.int64(rows.ctypes.data) + row * rows.shape[1] * rows.itemsize


@_inlined
def _distances(work: Array, others: Array, other: int) -> tuple[float, float, float]:
    """From the pattern, the probe and its reflection, over the known entries."""
    ours = _at(work, _PATTERN), _at(work, _PROBE), _at(work, _REFLECTION)
    return distance_tile(True, work, others, ours, (_at(others, other),), work.shape[1])


@_part
def _lay_out(work: Array, probe: Array, pattern: Array, flat: float, span: float) -> int:
    """Gives the number of known entries. An error beyond `span` pulls no harder."""
    known = 0
    for i in range(len(probe)):
        error = probe[i] - pattern[i]
        error = -span if error < -span else span if error > span else error
        work[_PATTERN, i] = pattern[i] + 0 * error
        work[_PROBE, i], work[_REFLECTION, i] = pattern[i] + error, pattern[i] - error
        work[_FLAT, i], work[_KNOWN, i] = flat, 1.0 if error == error else 0.0
        work[_CENTRED, i] = pattern[i] - flat + error if error == error else 0.0
        known += error == error
    return known


@_part
def _weigh_levels(work: Array, probe: Array, pattern: Array, tallies: Array) -> float:
    """Give each of the pattern's grey levels a weight of 1 in all, and note what is kept of it.

    Gives the step between levels, or 0 if too few are kept.
    """
    low, high = np.inf, -np.inf
    for x in pattern:
        low, high = min(low, float(x)), max(high, float(x))
    step, kept = max((high - low) / _LEVELS, 1e-300), 0.0
    for level in range(len(tallies)):
        tallies[level] = 0
    for i in range(len(probe)):
        work[_WEIGHT, i] = (pattern[i] - low) / step
    for i in range(len(probe)):
        tallies[int(work[_WEIGHT, i])] += 1
    for i in range(len(probe)):
        work[_WEIGHT, i] = work[_KNOWN, i] / tallies[int(work[_WEIGHT, i])]
        work[_KEPT, i] = work[_WEIGHT, i] * (abs(probe[i] - pattern[i]) <= step / 2)
        kept += work[_KEPT, i]
    return step if kept >= _FEWEST_LEVELS else 0.0


@_part
def _is_intact(work: Array, rival: Array, step: float, allowed: float) -> bool:
    """Whether enough of the pattern's levels survive where it differs from the rival.

    An occluded copy keeps most of its grey levels. A stranger shares only the common ones.
    """
    weight, kept = 0.0, 0.0
    for i in range(len(rival)):
        differs = abs(rival[i] - work[_PATTERN, i]) > step
        weight, kept = weight + differs * work[_WEIGHT, i], kept + differs * work[_KEPT, i]
    return kept >= max((1 - 2 * allowed) * weight, _FEWEST_LEVELS)


@_inlined
def _flip_rate(work: Array, noise: float, known: int, span: float, patterns: int) -> float:
    """The share of entries that went from one end of the range to the other.

    It is 0.5 if others changed too, or if random bits would come as near to some pattern.
    """
    others = 0
    for i in range(work.shape[1]):
        others += 0 < abs(work[_PROBE, i] - work[_PATTERN, i]) < 0.999 * span
    rate = noise / (known * span)
    is_rare = (1 - 2 * rate) * math.sqrt(known) >= math.sqrt(2 * (math.log(patterns) + _ODDS))
    return rate if is_rare and known >= IMAGE_LENGTH and not others else 0.5


@_part
def _contest(
    work: Array,
    probe: Array,
    patterns: Array,
    best: int,
    rivals: Array,
    known: int,
    span: float,
    allowed: float,
    wants_margin: bool,
    tallies: Array,
) -> tuple[bool, float]:
    """Whether the pattern beats every rival, the flat one last, and its least lead."""
    length, pattern = len(probe), patterns[best]
    is_image, noise = length >= IMAGE_LENGTH, _distances(work, patterns, best)[1]
    rate, excesses = _flip_rate(work, noise, known, span, len(patterns)), 0.0
    odds = (
        math.log((1 - rate) / rate) if rate < _MOST_FLIPS * allowed else 0.0
    )  # that each entry adds
    is_scattered = odds > 0
    is_won, lead, step = True, 1.0, -1.0
    nearest, farthest, last_push = np.inf, -1.0, 0.0
    for turn in range(len(rivals) + 1):
        is_flat = turn == len(rivals)
        if is_flat:
            flat = (_at(work, _FLAT),)
            to_flat = distance_tile(False, work, patterns, flat, (_at(patterns, best),), length)[0]
            if not _has_flat_rival(to_flat, nearest, length, allowed):
                break
            if _to_blank(work, known) <= noise:
                return False, 0.0
            apart, to_probe, to_reflection = _distances(work, work, _FLAT)
        else:
            apart, to_probe, to_reflection = _distances(work, patterns, rivals[turn])
        pull, push = 0.5, 0.5  # a tie, if the known entries cannot tell the two apart
        if apart > 0:
            pull = (1 - (to_probe - noise) / apart) / 2
            push = (1 - (to_reflection - noise) / apart) / 2
        nearest, lead = min(nearest, apart), min(lead, 1 - 2 * pull)
        if apart > farthest:
            farthest, last_push = apart, push
        if is_scattered:  # a stranger's errors gather where the patterns differ; flips do not
            flips, excess = apart / span, pull - rate
            is_scattered = excess * math.sqrt(flips / (rate * (1 - rate))) <= _DEVIATIONS
            is_scattered &= (1 - 2 * pull) * flips * odds >= _ODDS
            excesses += excess / (1 - 2 * rate) - _MEAN_EXCESS
        is_even = pull - push <= allowed * (_EVEN_FLAT if is_flat else _EVEN)
        if not is_won or pull <= allowed + 1e-12 or (is_even and pull <= _MOST_PULL):
            continue
        if is_image and step < 0:
            step = _weigh_levels(work, probe, pattern, tallies)
        if is_flat:
            is_won = step > 0 and _is_intact(work, work[_FLAT], step, allowed)
        else:
            is_won = step > 0 and _is_intact(work, patterns[rivals[turn]], step, allowed)
        if not (is_won or is_scattered or wants_margin):
            return False, 0.0
    is_won |= is_scattered and excesses <= 0
    ours, its = (np.int64(probe.ctypes.data),), (_at(patterns, best),)
    distance = distance_tile(True, work, patterns, ours, its, length)[0]
    if farthest < 0:  # with no rival, nothing gives a scale
        return known > 0 and distance == 0, 1.0 if known > 0 and distance == 0 else 0.0
    # No rival pulls a probe that lies far beyond an outermost pattern.
    if last_push > 0.5 or distance > farthest * (_IMAGE_REACH if is_image else _ROW_REACH):
        return False, 0.0
    return is_won, max(lead, 0.0)


@_inlined
def _moments(work: Array, rows: Array, row: int, level: float) -> tuple[float, float, float]:
    return moments(
        rows, _at(work, _KNOWN), _at(work, _CENTRED), _at(rows, row), level, work.shape[1]
    )


@_part
def _to_blank(work: Array, known: int) -> float:
    """The probe's distance from a blank at its own mean."""
    level = work[_FLAT, 0] + _moments(work, work, _CENTRED, 0.0)[0] / known
    for i in range(work.shape[1]):
        work[_BLANK, i] = level
    return _distances(work, work, _BLANK)[1]


@_part
def _relit(
    work: Array,
    probe: Array,
    patterns: Array,
    groups: Array,
    flats: Array,
    near: tuple[Array, Array],
    known: int,
    allowed: float,
) -> tuple[int, float]:
    """The pattern that the probe shows under another light, or −1, and its lead.

    With mean and spread made equal, a squared distance is 2 · (1 − correlation), and a blank's 1.
    """
    for i in range(len(probe)):  # clipped errors would lend it the nearest pattern's shape
        work[_CENTRED, i] = probe[i] - work[_FLAT, i] if work[_KNOWN, i] else 0.0
    total, squares, _ = _moments(work, work, _CENTRED, 0.0)
    mean, variance = total / known, squares - total * total / known
    best, least, rivalling, is_plausible = -1, np.inf, 1.0, False
    for turn in range(len(near[0]) + len(near[1])):
        j = near[0][turn] if turn < len(near[0]) else near[1][turn - len(near[0])]
        its_total, its_squares, product = _moments(work, patterns, j, flats[j])
        its_variance = its_squares - its_total * its_total / known
        covariance = product - mean * its_total
        distance = 2 - 2 * covariance / math.sqrt(variance * its_variance)
        if distance < least:
            if best >= 0 and groups[j] != groups[best]:
                rivalling = min(rivalling, least)
            best, least = j, distance
            its_mean = flats[j] + its_total / known
            shift = abs(work[_FLAT, 0] + mean - its_mean)
            error = variance + its_variance - 2 * covariance + known * shift * shift
            is_plausible = (
                variance * distance <= _UNEXPLAINED * error
                and 1 / _MOST_GAIN**2 <= variance / its_variance <= _MOST_GAIN**2
                and shift <= abs(its_mean) / _MOST_GAIN + math.sqrt(its_variance / known)
            )
        elif best >= 0 and distance < rivalling and groups[j] != groups[best]:
            rivalling = distance
    lead = 1 - math.sqrt((max(least, 0.0) + 1e-12) / max(rivalling, 1e-12))
    return (best, lead) if is_plausible and lead >= 1 - 2 * allowed else (-1, 0.0)


def build(stored: DType) -> Kernel:
    def judge(
        probes: Array,
        lists: Array,
        counts: Array,
        patterns: Array,
        groups: Array,
        flats: Array,
        low: float,
        high: float,
        allowed: float,
        wants_margins: bool,
        indices: Array,
        margins: Array,
    ) -> None:
        """`indices` come as the nearest patterns."""
        work, tallies = np.empty((_KEPT + 1, probes.shape[1])), np.empty(_LEVELS + 1, np.int64)
        for row in range(len(probes)):
            probe, best, rivals = probes[row], indices[row], lists[row, 0, : counts[row, 0]]
            known = _lay_out(work, probe, patterns[best], flats[best], high - low)
            settings = known, high - low, allowed, wants_margins, tallies
            is_won, margins[row] = _contest(work, probe, patterns, best, rivals, *settings)
            if not is_won:
                indices[row] = -1
            if not is_won and known >= IMAGE_LENGTH:
                near = rivals, lists[row, 1, : counts[row, 1]]
                best, lead = _relit(work, probe, patterns, groups, flats, near, known, allowed)
                if best >= 0:
                    indices[row], margins[row] = best, lead

    def dense(dtype: DTypeLike, dimensions: int, writes: bool = False) -> object:
        return array_type(np.dtype(dtype), dimensions, "C", writes)

    given = dense(float, 2), dense(np.int64, 3), dense(np.int64, 2)
    memory = dense(stored, 2), dense(np.int32, 1), dense(float, 1)
    settings = *[types.float64] * 3, types.boolean
    written = dense(np.int64, 1, True), dense(float, 1, True)
    return compile_kernel(judge, (stored,), *given, *memory, *settings, *written)
