"""MATLAB's .mat files. A field of a struct is a variable called `struct/field`."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from dendril.io import cf
from dendril.io.cube import Axes, Store
from dendril.io.matlab5 import version_5_variables
from dendril.io.reading import binary_file, parsing
from dendril.io.variables import Contents, Variable


def matlab_contents(path: Path) -> Contents:
    """Before version 7.3."""
    with binary_file(path) as file, parsing(path, "MATLAB"):
        if 0 not in file.read(4):  # which is how MATLAB tells version 4 from the rest
            return Contents(path, "MATLAB", version_5_variables(path, file))

        from scipy.io import loadmat

        with warnings.catch_warnings(action="ignore"):
            arrays = loadmat(file).items()
    found = {key: Variable.of(each) for key, each in arrays if isinstance(each, np.ndarray)}
    return Contents(path, "MATLAB", found)


def as_matlab(hdf5: Contents) -> Contents:
    """Version 7.3 is HDF5, with text as numbers."""
    variables = {
        key: _reversed(variable)
        for key, variable in hdf5.variables.items()
        if cf.text(variable.attributes, "MATLAB_class") != "char"
    }
    return replace(hdf5, format="MATLAB v7.3", variables=variables)


def _reversed(stored: Variable) -> Variable:
    """MATLAB writes its axes to HDF5 from last to first."""
    count = len(stored.shape)

    def store(axes: Axes) -> Store:
        y, x, band = (count - 1 - axis if axis < count else axis for axis in axes)
        return stored.store((y, x, band))

    return Variable(stored.shape[::-1], stored.dtype, lambda: stored.load().T, store)
