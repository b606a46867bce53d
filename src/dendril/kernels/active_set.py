"""Exact non-negative least squares for many pixels in lockstep, one pixel in each lane.

It runs under NumPy or compiled, as `lanes` describes.

It minimises a'Ga - 2c'a + w (sum(a) - 1)² over a >= 0. Each round solves for the free variables.
The first rounds then exchange every variable that is on the wrong side (block principal pivoting),
which is quick but can cycle. Later rounds take Lawson and Hanson's descending steps.
"""

import math

from dendril._typing import Array
from dendril.kernels.lanes import Lanes, Rows, any_lane, rows_from, where

_GREEDY_ROUNDS = 12
_DEPENDENT = 1e-14  # a pivot this small, relative to its diagonal, marks a redundant variable
_ROUNDING = 2e-15  # the noise in a gradient, relative to its terms


def scratch_rows(count: int) -> int:
    return count * (count + 5)


def solve(gram: Array, sum_weight: float, target: Rows, solution: Rows, scratch: Rows) -> Lanes:
    """Fill `solution` with a, for c = `target`. Returns 2c'a - a'Ga, the energy that a explains."""
    count, longest = len(gram), 0.0
    free, trial, rest = scratch, rows_from(scratch, count), rows_from(scratch, 2 * count)
    zero = scale = abs(target[0]) * 0.0
    for i in range(count):
        free[i], solution[i] = zero + 1.0, zero
        scale = where(abs(target[i]) > scale, abs(target[i]), scale)
        longest = gram[i, i] if gram[i, i] > longest else longest
    # Part of the weight lifts the Gram matrix, which then has full rank even if one spectrum is
    # zero. All of a large weight would swamp it, so the rest acts through a multiplier.
    most = longest if longest > 0.0 else 1.0
    lift = zero + (most if sum_weight > most else sum_weight)
    slack = 1.0 / (sum_weight - most) if sum_weight > most else math.inf

    for round_ in range(_GREEDY_ROUNDS + 10 * count):
        multiplier = _solve_free(gram, lift, slack, target, free, trial, rest)
        greedy = round_ < _GREEDY_ROUNDS
        step = zero + 2.0  # how far towards the trial a stays non-negative; 2 if all the way
        pull = lift - multiplier  # of the sum, on every variable
        for i in range(count):
            reach = zero if greedy else _reach(solution[i], trial[i])
            step = where((free[i] > 0.0) & (trial[i] <= 0.0) & (reach < step), reach, step)
            pull = pull - lift * trial[i]
        feasible = step > 1.0
        unsettled, may_enter = ~feasible, (step >= 0.0) if greedy else feasible
        tolerance = (scale + lift + abs(multiplier)) * (_ROUNDING * count)

        for i in range(count):
            descent = target[i] + pull
            for j in range(count):
                descent = descent - trial[j] * gram[i, j]
            reach = zero if greedy else _reach(solution[i], trial[i])
            was_free = free[i] > 0.0
            enters = ~was_free & may_enter & (descent > tolerance)
            leaves = was_free & (trial[i] <= 0.0) & (reach <= step)
            moved = zero if greedy else solution[i] + step * (trial[i] - solution[i])
            solution[i] = where(feasible, trial[i], where(leaves | (moved < 0.0), zero, moved))
            free[i] = where(enters | (was_free & ~leaves), zero + 1.0, zero)
            unsettled = unsettled | enters
        if not any_lane(unsettled):
            break

    explained = zero
    for i in range(count):
        gain = target[i] + target[i]
        for j in range(count):
            gain = gain - solution[j] * gram[i, j]
        explained = explained + solution[i] * gain
    return explained


def _reach(current: Lanes, trial: Lanes) -> Lanes:
    """The fraction of the way to a negative trial value at which a variable reaches 0."""
    return where(current > 0.0, current / (current - trial), current)


def _solve_free(
    gram: Array, lift: Lanes, slack: float, target: Rows, free: Rows, trial: Rows, scratch: Rows
) -> Lanes:
    """Minimise with the other variables at 0, by LDL'. Returns the multiplier of the sum."""
    count = len(gram)
    inverse_pivot, ones = scratch, rows_from(scratch, count)
    unscaled, lower = rows_from(scratch, 2 * count), rows_from(scratch, 3 * count)
    zero = free[0] * 0.0
    total, stiffness = zero, zero
    for i in range(count):
        pivot, forward, forward_one = lift + gram[i, i], lift + target[i], zero + 1.0
        for j in range(i):
            entry = lift + gram[i, j]
            for k in range(j):
                entry = entry - unscaled[k] * lower[j * count + k]
            factor = entry * inverse_pivot[j]
            unscaled[j], lower[i * count + j] = entry, factor
            pivot = pivot - factor * entry
            forward = forward - factor * trial[j]
            forward_one = forward_one - factor * ones[j]
        # An inverse pivot of 0 takes the variable out of every later row.
        usable = (free[i] > 0.0) & (pivot > (lift + gram[i, i]) * _DEPENDENT)
        inverse = where(usable, (zero + 1.0) / pivot, zero)
        inverse_pivot[i], trial[i], ones[i] = inverse, forward, forward_one
        total = total + forward * forward_one * inverse
        stiffness = stiffness + forward_one * forward_one * inverse

    multiplier = where(stiffness + slack > 0.0, (total - 1.0) / (stiffness + slack), zero)
    for i in range(count - 1, -1, -1):
        value = (trial[i] - multiplier * ones[i]) * inverse_pivot[i]
        for j in range(i + 1, count):
            value = value - lower[j * count + i] * trial[j]
        trial[i] = value
    return multiplier
