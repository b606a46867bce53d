"""Spectral libraries in text tables, with a spectrum in each column or in each row."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.io.library import Library
from dendril.io.table_numbers import is_missing
from dendril.io.tables import Table, read_table

_UNIT = r"(nm|[uμ]m|microns?|(?:nano|micro)met(?:er|re)s?|angstroms?)"
_IN_UNIT = rf"[\W_]*+(?:in )?{_UNIT}?\W*"
# Headings are matched whole and case-folded, which turns the micro sign into mu.
_WAVELENGTH = re.compile(
    rf"\W*(?:(?:band|cent[a-z]{{1,5}})[ _]?){{0,3}}"
    rf"(?:wave[ _]?lengths?|wave|wv?l|lambda|λ|cent(?:er|re)){_IN_UNIT}|\W*{_UNIT}\W*"
)
_BAND = re.compile(r"\W*(?:bands?|channels?)[ _]?(?:numbers?|no\.?|#)?")
_FWHM = re.compile(rf"(?:fwhm|band[ _]?widths?|resolution){_IN_UNIT}")
_GOOD = re.compile(r"bbl|good[ _](?:bands?|wavelengths?)")
_WAVENUMBER = re.compile(r"wave[ _]?number.*(?<! \(material\))", re.DOTALL)
_RESERVED = _WAVELENGTH, _BAND, _FWHM, _GOOD, _WAVENUMBER
_MARK = " (material)"  # after a material's name that would pass for one of those headings
_NAME = re.compile(r"(?:(?:spectr\w+|sample|material|endmember)[ _]?)?names?")
_LABEL = re.compile(rf"{_NAME.pattern}|(?:\w+[ _])?id|class|label|material|sample")
_ONE_BAND = re.compile(
    rf"(?:(?P<band>b|band|channel)|x|r|wv?l|wavelength|refl\w*?)?[ _.]?"
    rf"(?P<number>\d+(?:[.,]\d+)?(?:e[+-]?\d+)?){_IN_UNIT}"
)
_DAMAGED = re.compile(r"^#|\b\d")
_SPOILT_NUMBER = re.compile(r"[-+(]?\d[\d.,]*\s*[-%)]?|#[\w/]+[!?]")  # such as 12% or #div/0!
_FEWEST_BANDS = 2
_LARGEST_BAND = 1e9
_MOST_OVERLAPS = 4
_CLEARLY_LONGER = 3


def read_table_library(path: Path) -> Library:
    table = read_table(path, has_header=False)
    cells, has_numbers = table.cells, ~np.isnan(table.values)
    if not has_numbers.any():
        raise InputError(
            f"{path} has only text and no spectra; give the file that holds the values"
        )
    if _matching(_WAVENUMBER, cells[0]):
        raise InputError(f"{path} has wavenumbers; convert them to wavelengths in nm")

    top = int(has_numbers.any(axis=1).argmax())  # the rows above it have no numbers
    for row in range(top + 1):
        for pattern in _WAVELENGTH, _BAND:
            for column in _matching(pattern, cells[row]):
                if has_numbers[row + 1 :, column].any():
                    return _from_columns(table, row, column, max(top, row + 1))
    for row in range(max(top - 1, 0), top + 1):
        if _is_row_of_bands(table, row):
            return _from_rows(table, row)
    if not (top or has_numbers[0, 0] or (np.modf(table.values[0])[0] > 0).any()):
        top = 1  # the spectra have numbers for names
    if _is_axis(table.values[top:, 0]):
        return _from_columns(table, top - 1 if top else None, 0, top)
    raise InputError(
        f"{path}, line {table.lines[max(top - 1, 0)]}: the bands are unclear; head a column "
        "'wavelength' or 'band', or put a column 'name' and then the wavelengths in this row"
    )


def as_heading(name: str) -> str:
    """A heading for a material's column, from which its name reads back.

    >>> as_heading("soil"), as_heading("FWHM")
    ('soil', 'FWHM (material)')
    """
    return name + _MARK if _is_reserved(name) else name


def _is_reserved(name: str) -> bool:
    """Counting in earlier marks makes the marking reversible."""
    end = len(name)
    while name.endswith(_MARK, 0, end):
        end -= len(_MARK)
    return any(pattern.fullmatch(name[:end].casefold()) for pattern in _RESERVED)


def _matching(pattern: re.Pattern[str], headings: Array) -> list[int]:
    return [index for index, text in enumerate(headings) if pattern.fullmatch(text.casefold())]


def _is_possible(bands: Array) -> Array:
    return (bands >= 0) & (bands < _LARGEST_BAND)


def _is_axis(values: Array) -> bool:
    """Bands rise or fall without leaps, but for a step back where two detectors overlap."""
    if len(values) < _FEWEST_BANDS or not _is_possible(values).all():
        return False
    steps = np.diff(np.log10(values[values > 0]))
    overlaps = min((steps <= 0).sum(), (steps >= 0).sum())
    return bool(overlaps <= min(_MOST_OVERLAPS, len(steps) / 10) and (np.abs(steps) < 1).all())


def _band_headings(table: Table, row: int) -> tuple[Array, str]:
    """The number in each heading such as 450, 450 nm or B12 (NaN in others), and their unit."""
    values, unit = table.values[row].copy(), ""
    for column in np.flatnonzero(table.is_text[row]):
        if match := _ONE_BAND.fullmatch(table.cells[row, column].casefold()):
            values[column] = float(match["number"].replace(",", "."))
            unit = match[3] or ("band" if match["band"] else unit)
    return values, unit


def _is_row_of_bands(table: Table, row: int) -> bool:
    headings, _ = _band_headings(table, row)
    across = headings[~np.isnan(headings)]
    if len(across) < _FEWEST_BANDS or row + 1 == len(table.cells):
        return False
    if _matching(_LABEL, table.cells[row]):
        return True
    if row and not table.is_text[row].any():  # bare numbers below a header are its data
        return False
    down = table.values[row + np.isnan(table.values[row, 0]) :, 0]
    if not (_is_axis(across) and _is_axis(down)):
        return _is_axis(across)
    if _counts_up(across) != _counts_up(down):  # a data frame numbers its spectra
        return _counts_up(down)
    if 1 / _CLEARLY_LONGER < len(across) / len(down) < _CLEARLY_LONGER:
        raise InputError(
            f"{table.path}, line {table.lines[row]}: this row or the first column could hold the "
            "bands; head that column 'wavelength', or add a column 'name'"
        )
    return len(across) > len(down)


def _from_rows(table: Table, row: int) -> Library:
    headings, (axis, unit) = table.cells[row], _band_headings(table, row)
    is_band, body = ~np.isnan(axis), table.rows(np.s_[row + 1 :])
    body.refuse_totals()
    # Numbers under a damaged heading are part of each spectrum, and must not pass for labels.
    is_damaged = np.array([is_missing(text) or bool(_DAMAGED.search(text)) for text in headings])
    is_damaged &= ~is_band & ~np.isnan(body.values).all(axis=0)
    is_damaged[0] &= not _counts_up(body.values[:, 0])
    table.rows(np.s_[row : row + 1]).refuse(
        (is_damaged | is_band & ~_is_possible(axis))[None],
        "is not a wavelength; correct it, or give the column a name",
    )

    labels = np.flatnonzero(~is_band)
    worded = labels[body.is_text[:, labels].any(axis=0)]
    naming = [*_matching(_NAME, headings), *worded, *labels[headings[labels] != ""]]
    names = body.cells[:, naming[0]] if naming else np.full(len(body.cells), "", object)
    is_numbered = (
        unit == "band" or bool(_matching(_BAND, headings[:1])) or _counts_up(axis[is_band])
    )
    return _library(table.path, names, body.numbers(is_band), axis[is_band], unit, is_numbered)


def _from_columns(table: Table, row: int | None, column: int, top: int) -> Library:
    """`row` holds the names, `column` the wavelengths or band numbers, and `top` the first band."""
    headings = table.cells[row] if row is not None else np.full(table.cells.shape[1], "", object)
    body = table.rows(np.s_[top:])
    is_axis = np.arange(len(headings)) == column
    body.refuse(
        is_axis & ~_is_possible(body.values), "is not a wavelength or a band number; correct it"
    )
    axis, heading = body.values[:, column], headings[column].casefold()

    is_spectrum = ~is_axis
    for other in np.flatnonzero(np.isnan(body.values).all(axis=0)).tolist():
        is_label = body.is_text[:, other].any() or not headings[other]
        is_spectrum[other] = not is_label or bool(_matching(_SPOILT_NUMBER, body.cells[:, other]))
    for other in _matching(_WAVELENGTH, headings):
        if _is_axis(again := body.values[:, other]):
            is_spectrum[other] = False
            if not np.allclose(again * axis.max(), axis * again.max(), rtol=1e-4):
                raise InputError(
                    f"{table.path} has different wavelengths in columns {column + 1} and "
                    f"{other + 1}; give all spectra the same bands"
                )
    if column:  # band numbers or a data frame's index may come before the wavelengths
        is_spectrum[0] &= not _counts_up(body.values[:, 0])
    is_spectrum[_matching(_BAND, headings)] = False
    names, spectra = headings[is_spectrum], body.numbers(is_spectrum).T

    unit = re.search(_UNIT + r"\W*$", heading)
    is_numbered = not _WAVELENGTH.fullmatch(heading) and (
        _counts_up(axis) or bool(_BAND.fullmatch(heading) and not (axis % 1).any())
    )
    return _library(table.path, names, spectra, axis, unit[1] if unit else "", is_numbered)


def _counts_up(values: Array) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _library(
    path: Path, names: Array, spectra: Array, axis: Array, unit: str, is_numbered: bool
) -> Library:
    """Whichever way they lie, band widths and flags come among the spectra."""
    widths = _matching(_FWHM, names)
    flags = [at for at in _matching(_GOOD, names) if {*np.nan_to_num(spectra[at])} <= {0, 1}]
    is_good = np.nan_to_num(spectra[flags]).all(axis=0)
    bands = Bands.of(
        len(axis),
        str(path),
        wavelengths=None if is_numbered else axis,
        fwhm=np.nan_to_num(spectra[widths[0]], posinf=0, neginf=0) if widths else None,
        unit=unit,
        is_good=is_good,
    )
    if is_numbered:
        if len(np.unique(axis)) < len(axis) or (axis % 1).any():
            raise InputError(f"{path} has band numbers that repeat or are not whole; correct them")
        bands = replace(bands, numbers=axis.astype(int) + (axis.min() == 0))
    names, spectra = (np.delete(part, widths + flags, axis=0) for part in (names, spectra))
    unmarked = tuple(name.removesuffix(_MARK) if _is_reserved(name) else name for name in names)
    return Library(path.name, unmarked, np.where(is_good, spectra, np.nan), bands, (path,))
