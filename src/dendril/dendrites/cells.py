"""Cuts points into cells whose hulls are disjoint, so that each can be worked on alone."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.boxes import cut


def cells(points: Array, scales: Array, most: int) -> list[Array | None]:
    """The rows of each cell, in a k-d tree's post-order: None joins the last two subtrees.

    Cells come as near to `most` rows as they evenly can. Only equal points make a larger one.
    """
    tree: list[Array | None] = []
    waiting: list[Array | None] = [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        if (
            rows is not None
            and (pieces := -(-len(rows) // most)) > 1
            and (low := cut(points, scales, rows, pieces // 2 / pieces))
        ):
            waiting += [None, rows[low:], rows[:low]]
        else:
            tree.append(rows)
    return tree
