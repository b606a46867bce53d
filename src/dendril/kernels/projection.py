"""The one sweep over a scene's values that each pass needs."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel
from dendril.kernels.threads import parallel_map, shares

_THREAD_WORK = 1 << 21  # multiplications, about a quarter of a millisecond
_PROJECTION = lazy_kernel("projection")


def project(spectra: Array, axes: Array) -> tuple[Array, Array]:
    """`spectra @ axes`, and each spectrum's squared length.

    Both are summed band by band in float64, so no bit depends on the layout or on other rows.
    """
    (pixels, bands), count = spectra.shape, axes.shape[1]
    coordinates, energy = np.empty((pixels, count)), np.empty(pixels)
    kernel = _PROJECTION.get((pixels + 256) * bands * (count + 1))
    if kernel is None:
        coordinates[:] = energy[:] = 0
        with np.errstate(over="ignore", invalid="ignore"):
            for values, weights in zip(spectra.T.astype(float), axes, strict=True):
                coordinates += values[:, None] * weights
                energy += values * values
        return coordinates, energy

    axes = np.ascontiguousarray(axes, float)
    if (most := spectra.size * (count + 4) // _THREAD_WORK) < 2:
        kernel(_floats(spectra), axes, coordinates, energy)
    else:
        parallel_map(
            lambda at: kernel(_floats(spectra[at]), axes, coordinates[at], energy[at]),
            shares(pixels, most),
        )
    return coordinates, energy


def _floats(values: Array) -> Array:
    """In the narrowest float that holds them."""
    return values.astype(np.promote_types(values.dtype, np.float32), copy=False)
