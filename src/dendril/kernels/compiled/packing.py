"""Packs lines of any dtype and layout into bits, and checks them on the way."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.vectors import I32, I64, Value, Vectors
from dendril.kernels.loading import Kernel
from dendril.kernels.overlaps import ALL_KNOWN, NOT_LINES, SOME_UNKNOWN, WORD

_SAMPLES = 8  # side by side, where a sample's lines lie apart


def _emitter(builder: Any, X: Any, lanes: int) -> Vectors:
    return Vectors(builder, X.dtype.name.replace("bool", "uint8"), lanes)


def _kinds(emit: Vectors, X: Any, values: Value) -> list[Value]:
    """Whether each value is active, is 0 or 1, and is other than NaN."""
    is_zero, is_number = (emit.compare("==", values, each) for each in (emit.constant(0), values))
    if X.dtype == types.boolean:
        return [emit.builder.not_(is_zero), is_number, is_number]
    is_one = emit.compare("==", values, emit.constant(1))
    return [is_one, emit.builder.or_(is_one, is_zero), is_number]


@intrinsic
def _along(_: Any, X: Any, address: Any) -> Any:
    """A word for each kind, from the values that start at `address`. X gives only its dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        emit = _emitter(builder, X, WORD)
        words = [builder.bitcast(each, I32) for each in _kinds(emit, X, emit.load(arguments[1]))]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.uint32, 3)(X, types.int64), generate


@intrinsic
def _across(_: Any, X: Any, address: Any, strides: Any, count: Any, words: Any) -> Any:
    """Stores (kinds, samples) words, from `count` lines of each sample."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        _, address, strides, count, words = arguments
        sample_stride, line_stride = cgutils.unpack_tuple(builder, strides)
        emit, bits = _emitter(builder, X, _SAMPLES), Vectors(builder, "uint32", _SAMPLES)
        kinds = [cgutils.alloca_once_value(builder, bits.constant(0)) for _ in range(3)]
        with cgutils.for_range(builder, count) as loop:
            line = builder.sub(builder.sub(count, I64(1)), loop.index)
            source = builder.add(address, builder.mul(line, line_stride))
            found = _kinds(emit, X, emit.gather(source, sample_stride))
            for word, is_set in zip(kinds, found, strict=True):
                moved = builder.shl(builder.load(word), bits.constant(1))
                builder.store(builder.sub(moved, builder.sext(is_set, bits.type)), word)
        for place, word in enumerate(kinds):
            bits.store(builder.load(word), words, place * _SAMPLES)
        return context.get_dummy_value()

    return types.void(X, types.int64, strides, types.int64, types.int64), generate


def build(dtype: DType) -> Kernel:
    """kernel(X, bits) fills (2, samples, words) with the active and the known lines."""
    size = dtype.itemsize

    def pack(X: Array, bits: Array) -> int:
        (samples, v), (stride, line_stride), words = X.shape, X.strides, bits.shape[2]
        base, scratch = np.int64(X.ctypes.data), np.empty((3, _SAMPLES), np.uint32)
        unknown = strange = np.uint32(0)
        whole = 0  # these samples can be read in whole words, without passing the end of X
        if line_stride == size and stride > 0:
            whole = max(samples + (v - words * WORD) * size // stride, 0)
        run = max(2048 // (v * size), 1) * _SAMPLES  # of samples, which stay in the cache
        for start in range(0, samples, run):
            stop = min(start + run, samples)
            for word in range(words):
                count = min(max(v - word * WORD, 0), WORD)
                mask, origin = np.uint32((1 << count) - 1), base + word * WORD * line_stride
                for sample in range(start, min(stop, whole)):
                    active, known, numbers = _along(X, origin + sample * stride)
                    bits[0, np.uint64(sample), word] = active & mask
                    bits[1, np.uint64(sample), word] = known & mask
                    unknown |= ~known & mask
                    strange |= numbers & ~known & mask
                first = max(start, whole)
                while first < stop:
                    taken = _SAMPLES if first + _SAMPLES <= stop else 1
                    strides = (stride if taken > 1 else 0, line_stride)
                    out = np.int64(scratch.ctypes.data)
                    _across(X, origin + first * stride, strides, count, out)
                    for lane in range(taken):
                        bits[0, np.uint64(first + lane), word] = scratch[0, lane]
                        bits[1, np.uint64(first + lane), word] = scratch[1, lane]
                        unknown |= ~scratch[1, lane] & mask
                        strange |= scratch[2, lane] & ~scratch[1, lane]
                    first += taken
        return NOT_LINES if strange else SOME_UNKNOWN if unknown else ALL_KNOWN

    packed = array_type(np.dtype(np.uint32), 3, "C", writes=True)
    return compile_kernel(pack, (dtype,), array_type(dtype, 2), packed)
