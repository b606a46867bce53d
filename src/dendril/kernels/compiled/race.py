"""Emits a running maximum or minimum, hard or soft, in each lane of a vector."""

import math

import numpy as np
from numba.core import cgutils

from dendril.kernels.compiled.vectors import Value, Vectors
from dendril.kernels.semirings import Semiring

_DEGREES = {4: 7, 8: 13}  # by item size: enough terms of the series for the last place
_LOG_DEGREES = {4: 5, 8: 11}
_LEAST_POWER = -64  # of two. Smaller shares count as 0, since subnormal gradients are slow


class Race:
    """The best value so far, and the number of the first entrant to reach it."""

    def __init__(self, emit: Vectors, semiring: Semiring) -> None:
        self.emit, self.semiring, builder = emit, semiring, emit.builder
        self.numbers = emit.integers()
        self.best = cgutils.alloca_once_value(builder, emit.constant(semiring.identity(emit.dtype)))
        self.winner = cgutils.alloca_once_value(builder, self.numbers.constant(0))

    def enter(self, value: Value, number: Value) -> None:
        emit, builder = self.emit, self.emit.builder
        best, winner = builder.load(self.best), builder.load(self.winner)
        wins = emit.beats(self.semiring, value, best)
        builder.store(builder.select(wins, number, winner), self.winner)
        builder.store(emit.reduce(self.semiring, value, best), self.best)


class Softness:
    """The parts of a soft maximum, T log Σ exp(term / T)."""

    def __init__(self, emit: Vectors, temperature: Value) -> None:
        self.emit, builder = emit, emit.builder
        rate = builder.fdiv(temperature.type(math.log2(math.e)), temperature)
        self.rate = emit.splat(builder.fptrunc(rate, emit.scalar))
        self.temperature = emit.splat(builder.fptrunc(temperature, emit.scalar))

    def share(self, term: Value, top: Value) -> Value:
        """exp((term − top) / T), where no term is above the top. For NaN it is 0."""
        emit, builder, integers = self.emit, self.emit.builder, self.emit.integers()
        power = builder.fmul(builder.fsub(term, top), self.rate)
        digits = np.finfo(emit.dtype).nmant
        rounder = emit.constant(1.5 * 2.0**digits)  # leaves the whole part in a sum's last bits
        whole = builder.fadd(power, rounder)
        fraction = builder.fsub(power, builder.fsub(whole, rounder))
        degrees = range(_DEGREES[emit.dtype.itemsize])
        series = self._series(fraction, [math.log(2) ** n / math.factorial(n) for n in degrees])
        exponent = builder.shl(builder.bitcast(whole, integers.type), integers.constant(digits))
        bits = builder.add(builder.bitcast(series, integers.type), exponent)
        counts = emit.compare(">", power, emit.constant(_LEAST_POWER))
        return emit.masked(counts, builder.bitcast(bits, emit.type))

    def maximum(self, top: Value, total_share: Value) -> Value:
        """top + T log(total share), where a total below 1 counts as 1."""
        emit, builder, integers = self.emit, self.emit.builder, self.emit.integers()
        one, digits = emit.constant(1), integers.constant(np.finfo(emit.dtype).nmant)
        bits = builder.bitcast(emit.max(total_share, one), integers.type)
        least = builder.bitcast(emit.constant(math.sqrt(0.5)), integers.type)
        power = builder.lshr(builder.sub(bits, least), digits)
        rest = builder.bitcast(builder.sub(bits, builder.shl(power, digits)), emit.type)
        ratio = builder.fdiv(builder.fsub(rest, one), builder.fadd(rest, one))  # log is 2 artanh
        coefficients = [2 / (2 * n + 1) for n in range(_LOG_DEGREES[emit.dtype.itemsize])]
        log = builder.fmul(ratio, self._series(builder.fmul(ratio, ratio), coefficients))
        log = emit.multiply_add(builder.sitofp(power, emit.type), emit.constant(math.log(2)), log)
        return emit.multiply_add(self.temperature, log, top)

    def _series(self, x: Value, coefficients: list[float]) -> Value:
        *lower, total = map(self.emit.constant, coefficients)
        for coefficient in reversed(lower):
            total = self.emit.multiply_add(total, x, coefficient)
        return total
