"""What a file says about its bands."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array, DType
from dendril.errors import InputError

_NANOMETRES_IN = {
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1.0),
    **dict.fromkeys(("um", "μm", "micron", "micrometer", "micrometre"), 1e3),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e6),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e7),
    **dict.fromkeys(("m", "meter", "metre"), 1e9),
    "angstrom": 0.1,
}
_NOT_LENGTHS = ("index", "wavenumber", "cm-1", "cm^-1", "1/cm", "hz", "mhz", "ghz", "thz", "ev")
_LONGEST_IN_MICROMETRES = 30


@dataclass(frozen=True, eq=False)
class Bands:
    """Each array has an entry for each band. A value is its stored number × gain + offset."""

    numbers: Array  # the band's place in its file, from 1, as ENVI and GDAL count
    wavelengths: Array | None  # in nanometres, in any order
    fwhm: Array | None  # in nanometres
    gains: Array
    offsets: Array
    is_good: Array  # False where the file flags the band as bad

    @classmethod
    def of(
        cls,
        count: int,
        name: str,
        *,
        wavelengths: ArrayLike | None = None,
        fwhm: ArrayLike | None = None,
        unit: str = "",
        gains: ArrayLike = 1.0,
        offsets: ArrayLike = 0.0,
        is_good: ArrayLike = True,
    ) -> "Bands":
        """Check what the file called `name` declares. With no known unit, the values decide."""

        def for_each(values: ArrayLike, what: str) -> Array:
            with np.errstate(invalid="ignore"):  # a signalling NaN, which is refused below
                array = np.asarray(values, float)
            if array.ndim and array.size != count:
                raise InputError(
                    f"{name} has {count} bands, but lists {array.size} {what}; correct that list"
                )
            if not np.isfinite(array).all():
                raise InputError(f"{name} lists {what} that are not finite; correct that list")
            return np.broadcast_to(array.ravel(), count)

        centres = widths = None
        unit = _singular(unit)
        if wavelengths is not None and unit not in _NOT_LENGTHS and not _only_count(wavelengths):
            centres = for_each(wavelengths, "wavelengths")
            guess = 1e3 if centres.max() <= _LONGEST_IN_MICROMETRES else 1.0
            factor = _NANOMETRES_IN.get(unit, guess)
            if factor in (1.0, 1e3):  # headers often name the wrong one of these two
                factor = guess
            centres = np.round(centres * factor, 6)
            widths = None if fwhm is None else np.round(for_each(fwhm, "band widths") * factor, 6)
        return cls(
            np.arange(1, count + 1),
            centres if centres is not None and centres.any() else None,
            widths if widths is not None and widths.any() else None,
            for_each(gains, "gains"),
            for_each(offsets, "offsets"),
            for_each(is_good, "bad-band flags") != 0,
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, indices: Array) -> "Bands":
        lists = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{k: v[indices] for k, v in lists.items() if v is not None})

    def scaled(self, stored: Array, dtype: DType, out: Array | None = None) -> Array:
        """The values of spectra that have these bands along their last axis."""
        gains, offsets = self._scale
        if out is None and gains is None and offsets is None:
            return stored.astype(dtype, copy=False)
        values = np.empty_like(stored, dtype) if out is None else out
        with np.errstate(over="ignore", invalid="ignore"):  # in fill
            values[...] = stored
            if gains is not None:
                values *= gains.astype(dtype)
            if offsets is not None:
                values += offsets.astype(dtype)
        return values

    @cached_property
    def _scale(self) -> list[Array | None]:
        """Gains and offsets: None if they change nothing, and one number if one will do."""
        return [
            None if (each == neutral).all() else each[0] if (each == each[0]).all() else each
            for each, neutral in ((self.gains, 1), (self.offsets, 0))
        ]


def band_ranges(numbers: Array) -> str:
    """Band numbers as `--bands` takes them.

    >>> band_ranges(np.array([1, 2, 3, 7]))
    '1-3,7'
    """
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def is_length_unit(unit: str) -> bool:
    return _singular(unit) in _NANOMETRES_IN


def _singular(unit: str) -> str:
    return unit.strip().casefold().removesuffix("s")


def _only_count(wavelengths: ArrayLike) -> bool:
    """Tools that know no wavelengths write 0, 1, 2… or 1, 2, 3… in their place."""
    listed = np.ravel(wavelengths).tolist()
    return any(listed == [*range(first, first + len(listed))] for first in (0, 1))
