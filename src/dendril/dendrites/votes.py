"""Equal rows with different labels: the commonest label wins, and then the first class."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.boxes import first_equal


def distinct(points: Array, labels: Array) -> tuple[Array, Array, Array]:
    """The distinct points, the label that each wins, and how many rows equal each."""
    firsts = first_equal(points)
    counts = np.bincount(firsts, minlength=len(points))
    if np.count_nonzero(counts) == len(counts):
        return points, labels, counts
    is_first = counts > 0
    places, classes = is_first.cumsum()[firsts] - 1, labels.max() + 1
    winners = labels[is_first]
    if (winners[places] != labels).any():
        pairs, votes = np.unique(places * classes + labels, return_counts=True)
        voters, choices = np.divmod(pairs, classes)
        winners = choices[np.lexsort((-votes, voters))][
            voters.searchsorted(np.arange(len(winners)))
        ]
    return points[is_first], winners, counts[is_first]
