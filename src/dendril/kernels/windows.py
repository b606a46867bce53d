"""The hard or soft maximum of pixel + weight over each window of a plane, and its gradients.

With a sign of −1 it is the minimum. A temperature of 0 is hard. The first NaN in a window wins.
Planes are (planes, rows, columns), and weights are (planes, taps).
"""

import functools
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import Kernel, lazy_kernel
from dendril.kernels.threads import parallel_map, shares

_THREAD_PIXELS = 1 << 16  # the least that is worth waking a thread for
_SOFT_COST = 4  # of a pixel, beside that of one in a hard maximum


class Windows(NamedTuple):
    """Where the windows lie in a plane. Padding never wins."""

    plane: tuple[int, ...]
    size: tuple[int, ...]
    stride: tuple[int, ...]
    padding: tuple[int, ...]  # left, right, top and bottom, as PyTorch orders them

    @property
    def padded(self) -> tuple[int, int]:
        left, right, top, bottom = self.padding
        return self.plane[0] + top + bottom, self.plane[1] + left + right

    @property
    def steps(self) -> tuple[int, ...]:
        """The stride, cut to the plane. It finds the same windows, with fewer phases."""
        return tuple(map(min, self.stride, self.padded))

    @property
    def counts(self) -> tuple[int, int]:
        (rows, columns), (height, width), (down, across) = self.padded, self.size, self.stride
        return (rows - height) // down + 1, (columns - width) // across + 1


class Layout(NamedTuple):
    """A padded plane, packed so that each tap meets a run of pixels as the windows go by.

    Pixels a stride apart lie side by side. Window (i, j) has its pixels at `i * pitch + j + taps`,
    and pixel (i, j) of the plane lies at `rows[i] + columns[j]`.
    """

    rows: Array
    columns: Array
    taps: Array
    pitch: int
    length: int


@functools.lru_cache(64)
def _layout(windows: Windows) -> Layout:
    (height, width), (left, _, top, _) = windows.padded, windows.padding
    down, across = windows.steps
    pitch = -(-width // across)
    phase = -(-height // down) * pitch
    i, j = np.arange(height, dtype=np.uint64), np.arange(width, dtype=np.uint64)
    rows, columns = i % down * across * phase + i // down * pitch, j % across * phase + j // across
    taps = np.add.outer(rows[: windows.size[0]], columns[: windows.size[1]]).ravel()
    inside = rows[top:][: windows.plane[0]], columns[left:][: windows.plane[1]]
    return Layout(*inside, taps, pitch, down * across * phase)


def window_extremes(
    X: Array, weights: Array, windows: Windows, sign: int, temperature: float
) -> tuple[Array, Array]:
    """The result, and the first winning tap."""
    kernel, shape = lazy_kernel("windows", X.dtype, temperature > 0).load(), windows.counts
    out, winners = np.empty((len(X), *shape), X.dtype), np.empty((len(X), *shape), np.int32)
    work = X.size * (_SOFT_COST if temperature else 1)
    _by_planes(kernel, work, [X, weights, out, winners], *_layout(windows), sign, temperature)
    return out, winners


def window_gradients(G: Array, winners: Array, windows: Windows) -> tuple[Array, Array]:
    """The gradients of X and of the weights, from G, that of a hard result."""
    kernel, results = lazy_kernel("window_gradients", G.dtype, False).load(), _blank(G, windows)
    geometry = *windows.size, *windows.stride, windows.padding[2], windows.padding[0]
    _by_planes(kernel, G.size, [G, winners, *results], *geometry)
    return results


def soft_window_gradients(
    G: Array, out: Array, X: Array, weights: Array, windows: Windows, sign: int, temperature: float
) -> tuple[Array, Array]:
    kernel, results = lazy_kernel("window_gradients", G.dtype, True).load(), _blank(G, windows)
    stacks = [G, out, X, weights, *results]
    _by_planes(kernel, _SOFT_COST * X.size, stacks, *_layout(windows), sign, temperature)
    return results


def _blank(G: Array, windows: Windows) -> tuple[Array, Array]:
    taps = windows.size[0] * windows.size[1]
    return np.empty((len(G), *windows.plane), G.dtype), np.empty((len(G), taps), G.dtype)


def _by_planes(kernel: Kernel, work: int, stacks: list[Array], *settings: object) -> None:
    def run(at: slice) -> None:
        kernel(*[np.ascontiguousarray(stack[at]) for stack in stacks], *settings)

    parallel_map(run, shares(len(stacks[0]), work // _THREAD_PIXELS))
