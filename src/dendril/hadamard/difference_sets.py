"""The first rows of cyclic designs, and the little number theory that they need."""

import itertools
import math

import numpy as np

from dendril._typing import Array


def prime_factors(n: int) -> list[int]:
    """With repeats. Trial division is enough, since no design needs a number above 3 million."""
    factor = next((d for d in range(2, math.isqrt(n) + 1) if not n % d), n)
    return [factor, *prime_factors(n // factor)] if n > 1 else []


def is_prime(n: int) -> bool:
    return prime_factors(n) == [n]


def is_paley_prime(v: int) -> bool:
    return v % 4 == 3 and is_prime(v)


def smaller_twin(v: int) -> int | None:
    """p, if v is the product of the primes p and p + 2."""
    p = math.isqrt(v + 1) - 1
    return p if p * (p + 2) == v and is_prime(p) and is_prime(p + 2) else None


def plane_order(v: int) -> int | None:
    """q, if v = q² + q + 1 and q is a prime's power."""
    q = math.isqrt(v)
    return q if q * q + q + 1 == v and len(set(prime_factors(q))) == 1 else None


def primitive_root(p: int) -> int:
    """The least number whose powers modulo the prime p give all but 0."""
    divisors = _greatest_divisors(p - 1)
    return next(root for root in range(1, p) if all(pow(root, n, p) != 1 for n in divisors))


def quadratic_residues(p: int) -> Array:
    """Whether each number below the prime p is a square other than 0."""
    row = np.zeros(p, bool)
    row[np.arange(1, p) ** 2 % p] = True
    return row


def twin_prime_row(smaller: Array, larger: Array) -> Array:
    """Stanton and Sprott's set, from the quadratic residues of p and of p + 2."""
    points = np.arange(len(smaller) * len(larger))
    x, y = points % len(smaller), points % len(larger)
    return (y == 0) | ((x != 0) & (smaller[x] == larger[y]))


def singer_row(q: int, dimension: int) -> Array:
    """The powers of a generator of GF(q^dimension) whose trace down to GF(q) is zero."""
    p, *_ = factors = prime_factors(q)
    step = _generator(p, len(factors) * dimension)
    one = np.eye(len(step), dtype=np.int64)[0]
    frobenius = _orbit(one, _power(step, q, p), len(step), p)
    trace = sum(_power(frobenius, turns, p) for turns in range(dimension))
    points = _orbit(one, step, (q**dimension - 1) // (q - 1), p)
    return np.count_nonzero(points @ trace % p, axis=1) == 0


def _generator(p: int, degree: int) -> Array:
    """The matrix that multiplies by x, modulo the first primitive polynomial."""
    order, identity = p**degree - 1, np.eye(degree, dtype=np.int64)
    exponents = order, *_greatest_divisors(order)

    def is_primitive(step: Array) -> bool:
        are_one = (np.array_equal(_power(step, n, p), identity) for n in exponents)
        return next(are_one) and not any(are_one)

    tails = itertools.product(range(p), repeat=degree)
    steps = (np.vstack([identity[1:], -np.array(tail[::-1]) % p]) for tail in tails)
    return next(filter(is_primitive, steps))


def _greatest_divisors(n: int) -> list[int]:
    """Each divisor of n, other than n, divides one of these."""
    return [n // factor for factor in set(prime_factors(n))]


def _power(matrix: Array, exponent: int, p: int) -> Array:
    if not exponent:
        return np.eye(len(matrix), dtype=np.int64)
    rest = _power(matrix @ matrix % p, exponent // 2, p)
    return rest @ matrix % p if exponent % 2 else rest


def _orbit(start: Array, step: Array, length: int, p: int) -> Array:
    """start, start · step, start · step², and so on."""
    rows = start[None]
    while len(rows) < length:
        rows, step = np.vstack([rows, rows @ step % p]), step @ step % p
    return rows[:length]
