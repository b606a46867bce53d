"""The products of particular imaging spectrometers. One file for each sensor."""

from pathlib import Path

from dendril.errors import DendrilError, InputError
from dendril.io.cube import Cube
from dendril.io.sensors.aviris import open_aviris
from dendril.io.sensors.emit import open_emit
from dendril.io.sensors.prisma import open_prisma
from dendril.io.variables import Contents

_READERS = {"EMIT": open_emit, "AVIRIS": open_aviris, "PRISMA": open_prisma}


def open_hdf5_product(path: Path, contents: Contents) -> Cube | None:
    """An EMIT, AVIRIS-3 or PRISMA product, or None for any other HDF5 file."""
    for sensor, read in _READERS.items():
        try:
            if cube := read(path, contents):
                return cube
        except DendrilError:
            raise
        except (ValueError, TypeError, ArithmeticError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise InputError(
                f"{path} is not a valid {sensor} product: {cause}; "
                "give the file as it was downloaded"
            ) from error
    return None
