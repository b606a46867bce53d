"""`projection.project`, with a pixel in each lane. It widens the spectra as it reads them."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.lanes import LANES, as_rows
from dendril.kernels.compiled.vectors import Value, Vectors
from dendril.kernels.lanes import rows_from, spread
from dendril.kernels.loading import Kernel

_FLOAT = np.dtype(np.float64)
_AXES = 4  # at a time; their sums fill half of the registers
_GROUPS = 64 // LANES  # of pixels to read at once, where bands lie apart


@intrinsic
def _copy_lanes(_: Any, is_single: Any, source: Any, stride: Any, destination: Any) -> Any:
    """One value from each of LANES pixels. Both precisions share a kernel, to compile it once."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        is_single, source, stride, destination = arguments
        singles, doubles = Vectors(builder, "float32", LANES), Vectors(builder, "float64", LANES)
        with builder.if_else(is_single) as (single, double):
            with single:
                widened = builder.fpext(singles.gather(source, stride), doubles.type)
                doubles.store(widened, destination)
            with double:
                doubles.store(doubles.gather(source, stride), destination)
        return context.get_dummy_value()

    return types.void(types.boolean, types.int64, types.int64, types.int64), generate


def _project(spectra: Array, axes: Array, coordinates: Array, energy: Array, memory: Array) -> None:
    (pixels, bands, size), count = spectra.shape, axes.shape[1]
    live = LANES if pixels >= LANES else 1  # a few pixels go one by one
    source, stride = np.int64(spectra.ctypes.data), spectra.strides[0]
    run, step = (_GROUPS if stride == size else 1), (stride if live > 1 else 0)
    address = np.int64(memory.ctypes.data)
    skipped = -address % (8 * LANES)
    out, sums = as_rows(address + skipped), memory[skipped // 8 :]
    panels = address + skipped + (count + _AXES) * LANES * 8

    for first in range(0, pixels, run * live):
        groups = min(run, -((first - pixels) // live))
        for band in range(bands):
            for group in range(groups):
                pixel = min(first + group * live, pixels - live)  # the last group overlaps
                value = source + pixel * stride + band * spectra.strides[1]
                _copy_lanes(size == 4, value, step, panels + (group * bands + band) * LANES * 8)

        for group in range(groups):
            panel = rows_from(as_rows(panels), group * bands)
            for axis in range(0, count, _AXES):
                a = b = c = d = spread(0.0)
                second, third = min(axis + 1, count - 1), min(axis + 2, count - 1)
                fourth = min(axis + 3, count - 1)
                for band in range(bands):
                    x = panel[band]
                    a, b = a + x * axes[band, axis], b + x * axes[band, second]
                    c, d = c + x * axes[band, third], d + x * axes[band, fourth]
                out[axis], out[axis + 1], out[axis + 2], out[axis + 3] = a, b, c, d
            squares = spread(0.0)
            for band in range(bands):
                squares = squares + panel[band] * panel[band]
            out[count] = squares
            pixel = min(first + group * live, pixels - live)
            for lane in range(live):
                energy[pixel + lane] = sums[count * LANES + lane]
                for axis in range(count):
                    coordinates[pixel + lane, axis] = sums[axis * LANES + lane]


def build() -> Kernel:
    """kernel(spectra, axes, coordinates, energy), with a pixel of floats in each row."""
    reads = array_type(np.dtype(np.uint8), 3), array_type(_FLOAT, 2, "C")
    writes = [array_type(_FLOAT, dimensions, "C", writes=True) for dimensions in (2, 1, 1)]
    kernel = compile_kernel(_project, (), *reads, *writes)

    def run(spectra: Array, axes: Array, coordinates: Array, energy: Array) -> None:
        bands, count = axes.shape
        memory = np.empty((_GROUPS * bands + count + _AXES + 1) * LANES)
        kernel(spectra[..., None].view(np.uint8), axes, coordinates, energy, memory)

    return run
