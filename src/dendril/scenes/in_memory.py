"""`dendril.unmix`."""

from typing import Any, Unpack

import numpy as np

from dendril.scenes.fitting import Job, Options
from dendril.scenes.mapping import Overview, mapped
from dendril.scenes.results import Findings, Unmixing
from dendril.unmixing.extraction import Count


def unmix(source: Any, n_endmembers: Count = "auto", **options: Unpack[Options]) -> Unmixing:
    """Find a scene's materials and map them. The scene is streamed; the maps are held in memory.

    Parameters
    ----------
    source
        A path, a (y, x, band) array or a DataArray: anything that `open_cube` takes.
    n_endmembers
        The number of materials, or "auto".
    constraint
        As for `unmixing.abundances`.
    endmembers
        A library's path, or a (materials, bands) array, to use in place of extraction.
    library
        The path of a spectral library, after which to name the materials.
    bands
        Those to use: ranges such as "5-100,120" or "400-1300nm", or indices from 0, or booleans.
    mask
        An image's path or a (y, x) array, which is non-zero at the pixels to use.
    variable, axes, wavelengths
        As for `open_cube`.
    scheduler
        A Dask scheduler's address, or a Client.
    progress
        Called with a stage's name, the blocks that it has done, and its total.

    Examples
    --------
    >>> from dendril.scenes import demo_scene
    >>> result = unmix(demo_scene(size=80).cube)
    >>> result.endmembers.shape, result.abundances.shape, result.residual.shape
    ((5, 178), (80, 80, 5), (80, 80))
    """
    job = Job(source, n_endmembers, **options)
    with job.fitted() as fit:
        shape, overview = job.cube.store.shape[:2], Overview.before(fit)
        abundances = np.full((*shape, len(fit.names)), np.nan, job.cube.dtype)
        residual = np.full(shape, np.nan, job.cube.dtype)
        for maps in mapped(fit, overview):
            abundances[maps.window], residual[maps.window] = maps.abundances, maps.residual
    return Unmixing(**vars(Findings.of(fit, overview)), abundances=abundances, residual=residual)
