"""Which axis of an array is which. A wrong guess is a wrong result, so doubt is an error."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.cube import Axes, Store, Window

_ROLES = {
    "y": r"y|rows?|lines?|lat|latitude|northing|height|(down|along)_?track",
    "x": r"x|cols?|columns?|samples?|lon|longitude|easting|width|a?cross_?track",
    "band": r"bands?|channels?|wavelengths?|wl|wvl|lambda|spectral",
    "pixel": r"pixels?",
}
_FEWEST_IN_A_SIDE = 32
_MOST_USUAL_BANDS = 300
_FEWEST_EXAMINED, _EXAMINED = 24, 64  # along each axis
_FEWEST_BANDS = 4
_MATERIALS, _SIMPLER, _ALIKE, _ROUNDING = 10, 20, 1.7, 1e-9


def role_of(dimension: str) -> str:
    """What a dimension's name means: "y", "x", "band", "pixel", or "" for none of them."""
    name = dimension.rpartition("/")[2].lower()
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), "")


def parse_axes(text: str, *, of_matrix: bool = False) -> list[str]:
    roles = [role_of(word) for word in text.replace(",", " ").split()]
    if sorted(roles) != ["band", "x", "y"] and not (
        of_matrix and sorted(roles) == ["band", "pixel"]
    ):
        example = "band,pixel" if of_matrix else "band,y,x"
        raise InputError(f"--axes must name each axis once, such as {example}, not {text!r}")
    return roles


def cube_axes(
    shape: Sequence[int],
    name: str,
    stated: str | None,
    dimensions: Sequence[str] = (),
    band_counts: Collection[int] = (),
) -> Axes:
    """By what the user states, then the dimensions' names, the wavelengths' count and the shape."""
    roles = parse_axes(stated) if stated else [role_of(d) for d in dimensions] or [""] * 3
    if "band" in roles:
        band = roles.index("band")
    else:
        unnamed = [axis for axis in range(3) if roles[axis] not in ("y", "x")]
        fitting = [axis for axis in unnamed if shape[axis] in band_counts]
        possible = fitting or unnamed
        if len(possible) != 1 and (2 not in possible or (not fitting and _is_doubtful(*shape))):
            raise _unclear(shape, name)
        band = possible[-1]
    y, x = (axis for axis in range(3) if axis != band)
    return (x, y, band) if roles[y] == "x" or roles[x] == "y" else (y, x, band)


def refuse_misplaced_bands(store: Store, name: str) -> None:
    """For a cube that only custom says is (y, x, band). Its middle may show otherwise.

    A few spectra make up every pixel, so along the bands, a few directions explain nearly all.
    """
    height, width, bands = store.shape
    if height >= _FEWEST_EXAMINED and min(width, bands) >= _FEWEST_EXAMINED:
        strongest, _, unexplained = _strengths(store, (0, 1, 2))
        is_doubtful = _SIMPLER * unexplained < unexplained[-1]
    elif height >= _FEWEST_BANDS and min(width, bands) >= _EXAMINED:
        # A few bands may come first. Then the other axes are alike, and are more than noise.
        strongest, second, unexplained = _strengths(store, (1, 2))
        is_alike = unexplained.max() < _ALIKE * unexplained.min()
        is_doubtful = is_alike & (second > _SIMPLER * unexplained)
    else:
        return
    # An axis that repeats itself exactly is a border or an enlargement, since bands have noise.
    if (is_doubtful & (unexplained > _ROUNDING * strongest)).any():
        raise _unclear(store.shape, name)


def _strengths(store: Store, axes: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Along each axis: the strongest direction, the second, and what materials leave over."""
    starts = ((max(0, (side - _EXAMINED) // 2), side) for side in store.shape[:2])
    block = store.read(Window(*(slice(at, min(at + _EXAMINED, side)) for at, side in starts)))
    spread = (np.linspace(0, n - 1, min(n, _FEWEST_EXAMINED), dtype=int) for n in block.shape)
    with np.errstate(invalid="ignore"):
        block = block[np.ix_(*spread)].astype(float)
    block[~(np.abs(block) < 1e30)] = 0
    unfolded = np.array([np.moveaxis(block, at, 0).reshape(_FEWEST_EXAMINED, -1) for at in axes])
    strengths = np.linalg.eigvalsh(unfolded @ unfolded.mT)
    return strengths[:, -1], strengths[:, -2], strengths[:, :-_MATERIALS].mean(axis=1)


def _unclear(shape: Sequence[int], name: str) -> InputError:
    return InputError(
        f"{name} has shape {tuple(shape)}, and which axis holds the bands is unclear; "
        "say so with --axes y,x,band or --axes band,y,x or --axes y,band,x"
    )


def _is_doubtful(height: int, width: int, bands: int) -> bool:
    """Whether the last axis looks more like a side of the image than like its bands."""
    makes_a_square = bands in (height, width) and bands >= _FEWEST_IN_A_SIDE
    is_too_long = bands > max(_MOST_USUAL_BANDS, min(height, width))
    return height != width and (makes_a_square or is_too_long)
