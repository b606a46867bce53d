"""`projection.project`, with a pixel in each lane. It widens the spectra as it reads them."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from dendril._typing import Array, DType
from dendril.kernels.aligned import aligned_zeros
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.lanes import LANES, as_rows
from dendril.kernels.compiled.vectors import Value, Vectors
from dendril.kernels.lanes import rows_from
from dendril.kernels.loading import Kernel

_FLOAT = np.dtype(np.float64)
_AXES = 4  # at a time; their sums fill half of the registers
_RUN = 64  # pixels of a band to read at once, where bands lie apart


@intrinsic
def _copy_lanes(_: Any, spectra: Any, source: Any, stride: Any, destination: Any) -> Any:
    """Widen one value from each of LANES pixels. `spectra` gives only its dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        emit = Vectors(builder, "float64", LANES)
        values = Vectors(builder, spectra.dtype.name, LANES).gather(*arguments[1:3])
        emit.store(builder.fpext(values, emit.type), arguments[3])
        return context.get_dummy_value()

    return types.void(spectra, types.int64, types.int64, types.int64), generate


def _project(
    spectra: Array, axes: Array, coordinates: Array, energy: Array, panels: Array, sums: Array
) -> None:
    (pixels, bands), count = spectra.shape, coordinates.shape[1]
    source, (stride, band_stride) = np.int64(spectra.ctypes.data), spectra.strides
    start, out = np.int64(panels.ctypes.data), as_rows(np.int64(sums.ctypes.data))
    for first in range(0, pixels, len(panels) * LANES):
        groups = min(len(panels), -((first - pixels) // LANES))
        for band in range(bands):
            for group in range(groups):
                pixel = min(first + group * LANES, pixels - LANES)  # the last group overlaps
                place = start + (group * bands + band) * LANES * 8
                _copy_lanes(spectra, source + pixel * stride + band * band_stride, stride, place)

        for group in range(groups):
            panel, zero = rows_from(as_rows(start), group * bands), out[len(sums) - 1]
            squares = zero
            for band in range(bands):
                squares = squares + panel[band] * panel[band]
            out[len(sums) - 2] = squares
            for axis in range(0, count, _AXES):
                a, b, c, d = zero, zero, zero, zero
                for band in range(bands):
                    x, weights = panel[band], axes[axis // _AXES, band]
                    a, b = a + x * weights[0], b + x * weights[1]
                    c, d = c + x * weights[2], d + x * weights[3]
                out[axis], out[axis + 1], out[axis + 2], out[axis + 3] = a, b, c, d
            pixel = min(first + group * LANES, pixels - LANES)
            for lane in range(LANES):
                energy[pixel + lane] = sums[-2, lane]
                for axis in range(count):
                    coordinates[pixel + lane, axis] = sums[axis, lane]


def build(dtype: DType) -> Kernel:
    """kernel(spectra, axes, coordinates, energy), with a pixel in each row."""
    writes = [array_type(_FLOAT, dimensions, "C", writes=True) for dimensions in (2, 1, 3, 2)]
    reads = array_type(dtype, 2), array_type(_FLOAT, 3, "C")
    kernel = compile_kernel(_project, (dtype,), *reads, *writes)

    def run(spectra: Array, axes: Array, coordinates: Array, energy: Array) -> None:
        (pixels, bands), count = spectra.shape, axes.shape[1]
        if 0 < pixels < LANES:
            whole = np.empty((LANES, count)), np.empty(LANES)
            run(np.resize(spectra, (LANES, bands)), axes, *whole)
            coordinates[:], energy[:] = whole[0][:pixels], whole[1][:pixels]
            return
        padded = np.zeros((bands, count + -count % _AXES))
        padded[:, :count] = axes
        packed = np.ascontiguousarray(padded.reshape(bands, -1, _AXES).swapaxes(0, 1))
        groups = _RUN // LANES if spectra.strides[0] == dtype.itemsize else 1
        panels = aligned_zeros((groups, bands, LANES), _FLOAT)
        sums = aligned_zeros((padded.shape[1] + 2, LANES), _FLOAT)  # then the energy, then zeros
        kernel(spectra, packed, coordinates, energy, panels, sums)

    return run
