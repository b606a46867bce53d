"""Herbert's mechanisms as plain loops. Nothing here imports dendril."""

import itertools
import math
from fractions import Fraction

import numpy as np


def every_input(v):
    return (np.arange(1 << v)[:, None] >> np.arange(v) & 1).astype(bool)


def shifts(row):
    return [[row[(j - i) % len(row)] for j in range(len(row))] for i in range(len(row))]


def overlaps(wiring):
    return {sum(map(min, a, b)) for a, b in itertools.combinations(wiring, 2)}


def fire(wiring, lines, threshold):
    return [
        sum(x == 1 for w, x in zip(row, lines, strict=True) if w) >= threshold for row in wiring
    ]


def weighted_distance(row, lines):
    """The count of wrong lines, then the corrected weights, 1 − 2^−(j+2), as exact fractions."""
    wrong = [
        j for j, (w, x) in enumerate(zip(row, lines, strict=True)) if not math.isnan(x) and w != x
    ]
    return sum(1 - Fraction(1, 2 ** (j + 2)) for j in wrong)


def nearest(wiring, lines):
    alive = [i for i, row in enumerate(wiring) if any(row) and not all(map(math.isnan, lines))]
    return min(alive, key=lambda i: weighted_distance(wiring[i], lines), default=-1)


def flipping_until_the_tie_breaks(wiring, lines):
    """The paper's tie-break, or None once it has come back to where it started."""
    lines = list(lines)
    for step in range(2 * len(lines) + 1):
        distances = [sum(w != x for w, x in zip(row, lines, strict=True)) for row in wiring]
        if distances.count(min(distances)) == 1:
            return distances.index(min(distances))
        lines[step % len(lines)] = not lines[step % len(lines)]
    return None


def likeliest(scores, moduli, size):
    totals = [sum(s[x % m] for s, m in zip(scores, moduli, strict=True)) for x in range(size)]
    return totals.index(max(totals))
