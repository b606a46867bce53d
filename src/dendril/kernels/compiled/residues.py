"""`residues`: a column at a time within a run of rows, and no division."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.vectors import I64, Value
from dendril.kernels.loading import Kernel

_RUN = 128  # rows, which stay in the cache
_ALL_ONES = np.uint64(2**64 - 1)


@intrinsic
def _modulo(_: Any, number: Any, modulus: Any, reciprocal: Any) -> Any:
    """Barrett's reduction of a number below 2⁶³. The quotient falls short by 1 at most."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        (number, modulus, reciprocal), wide = arguments, ir.IntType(128)
        product = builder.mul(builder.zext(number, wide), builder.zext(reciprocal, wide))
        quotient = builder.trunc(builder.lshr(product, wide(64)), I64)
        rest = builder.sub(number, builder.mul(quotient, modulus))
        less = builder.sub(rest, modulus)
        return builder.select(builder.icmp_unsigned("<", less, rest), less, rest)

    return types.int64(types.int64, types.int64, types.uint64), generate


def are_below(residues: Array, moduli: Array) -> bool:
    signs = 0
    for first in range(0, len(residues), _RUN):
        for place, modulus in enumerate(moduli):
            for row in range(np.uint64(first), np.uint64(min(first + _RUN, len(residues)))):
                signs |= residues[row, place] | (modulus - 1 - residues[row, place])
    return signs >= 0


def remainders(numbers: Array, moduli: Array, found: Array) -> None:
    for first in range(0, len(numbers), _RUN):
        for place, modulus in enumerate(moduli):
            reciprocal = _ALL_ONES // np.uint64(modulus)
            for row in range(np.uint64(first), np.uint64(min(first + _RUN, len(numbers)))):
                found[row, place] = _modulo(numbers[row, 0], modulus, reciprocal)


def combined(a: Array, moduli: Array, b: Array, operation: int, found: Array) -> bool:
    signs = 0
    for first in range(0, len(a), _RUN):
        for place, modulus in enumerate(moduli):
            reciprocal = _ALL_ONES // np.uint64(modulus)
            for row in range(np.uint64(first), np.uint64(min(first + _RUN, len(a)))):
                x, y = a[row, place], b[row, place]
                signs |= x | y | (modulus - 1 - max(x, y))
                whole = x * y if operation == 2 else x + modulus - y if operation else x + y
                found[row, place] = _modulo(whole, modulus, reciprocal)
    return signs >= 0


def weighted_sums(residues: Array, weights: Array, base: int, found: Array) -> None:
    reciprocal = _ALL_ONES // np.uint64(base)
    for first in range(0, len(residues), _RUN):
        rows = np.uint64(first), np.uint64(min(first + _RUN, len(residues)))
        for row in range(*rows):
            found[row] = 0
        for place, weight in enumerate(weights):
            for row in range(*rows):
                found[row] += residues[row, place] * weight
        for row in range(*rows):
            found[row] = _modulo(found[row], base, reciprocal)


def build(name: str) -> Kernel:
    int64 = np.dtype(np.int64)
    reads = array_type(int64, 2), array_type(int64, 1, "C")
    table = array_type(int64, 2, "C", writes=True)
    function, *others = {
        "are_below": [are_below],
        "remainders": [remainders, table],
        "combined": [combined, reads[0], types.int64, table],
        "weighted_sums": [weighted_sums, types.int64, array_type(int64, 1, "C", writes=True)],
    }[name]
    return compile_kernel(function, (), *reads, *others)
