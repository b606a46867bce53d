"""What the report and the Matplotlib figures have in common."""

import numpy as np

from dendril._typing import Array
from dendril.io.bands import Bands

# Okabe and Ito's palette, then colours from Tol's. Colour-blind readers can tell them apart.
_COLOURS = (
    *("#e69f00", "#cc79a7", "#009e73", "#0072b2", "#d55e00", "#56b4e9", "#000000", "#f0e442"),
    *("#332288", "#999933", "#882255", "#999999"),
)
# Viridis, whose lightness rises evenly
RAMP = (
    *("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c"),
    *("#28ae80", "#5ec962", "#addc30", "#fde725"),
)

# A step this many times its neighbours' is a gap. Less is needed where bands were dropped.
_GAP_STEPS, _DROPPED_STEPS = 2.5, 1.5
_MOST_SLENDER = 8
_LEAST_RANGE = 0.4  # of the widest colour's; a dull band that is stretched more tints the scene


def material_colour(index: int) -> str:
    """The palette comes round again paler, and then darker."""
    turn, place = divmod(index, len(_COLOURS))
    colour = rgb(_COLOURS)[place]
    shades = colour, 0.5 * colour + 0.5 * 235, 0.5 * colour + 0.5 * 70
    return "#" + shades[turn % len(shades)].astype(np.uint8).tobytes().hex()


def is_dashed(index: int) -> bool:
    """Lines tell materials apart once the hues repeat."""
    return index >= len(_COLOURS)


def rgb(colours: tuple[str, ...]) -> Array:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], float)


def band_axis(bands: Bands) -> tuple[Array, str]:
    if bands.wavelengths is None:
        return bands.numbers, "Band"
    return bands.wavelengths, "Wavelength (nm)"


def broken_at_gaps(bands: Bands, spectrum: Array) -> tuple[Array, Array]:
    """The spectrum's x and y in rising order, with a NaN in each gap."""
    order = np.argsort(x := band_axis(bands)[0], kind="stable")
    x, y, steps = x[order].astype(float), spectrum[order], np.diff(x[order])
    if len(steps) < 2:
        return x, y
    around = np.lib.stride_tricks.sliding_window_view(np.pad(steps, 4, "reflect"), 9)
    usual = np.maximum(np.median(around, axis=1), np.median(steps))
    are_neighbours = np.abs(np.diff(bands.numbers[order])) == 1
    gaps = np.flatnonzero(steps > usual * np.where(are_neighbours, _GAP_STEPS, _DROPPED_STEPS)) + 1
    return np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan)


def is_isolated(y: Array) -> Array:
    """The values with a gap on each side, which a line would not show."""
    is_known = np.pad(np.isfinite(y), 1)
    return is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]


def false_colours(bands: Array) -> Array:
    """(y, x, 3) from 0 to 1. Black is zero, unless the data is signed or has an offset."""
    colours = bands.astype(float)
    known = colours[np.isfinite(colours).all(axis=2)]
    low, high = np.percentile(known, [1, 99], axis=0) if len(known) else (0, 0)
    low = np.where((low > 0) & ((low < 0.75 * high) | (low == high)), 0, low)
    ranges = np.maximum(high - low, _LEAST_RANGE * np.max(high - low))
    return np.clip((colours - low) / np.where(ranges > 0, ranges, 1), 0, 1)


def opaque(colours: Array) -> Array:
    """With a fourth channel, which makes masked pixels transparent."""
    return np.dstack([np.nan_to_num(colours), np.isfinite(colours).all(axis=2)])


def frame_shape(rows: int, columns: int) -> float:
    """A map's width over its height. A long flight line or a list of pixels is squeezed."""
    return min(max(columns / rows, 1 / _MOST_SLENDER), _MOST_SLENDER)


def abundance_limit(shares: Array) -> float:
    """1, unless abundances that need not sum to one go well beyond it."""
    known = shares[np.isfinite(shares)]
    return max(1.0, float(f"{np.quantile(known, 0.999):.2g}")) if (known > 1.5).any() else 1.0


def residual_limit(residual: Array) -> float:
    """The top of a scale on which even noise looks dark."""
    known = residual[np.isfinite(residual)].astype(float)
    limit = max(np.quantile(known, [0.5, 0.99]) * [4, 1]) if len(known) else 0
    return float(f"{limit:.2g}") or 1.0
