"""A small model of each kind that can be saved, as in tests/io/saved_models.py."""

import numpy as np

import dendril
from dendril import hadamard

X = np.array([[9, 0, 4, 5], [0, 9, 6, 3], [2, 2, 9, 0]])


# name: how to fit it, the method to call, its input, and the answer
MODELS = {
    "hadamard_indexer": (
        # Every row shares all three indices with itself.
        lambda: dendril.HadamardIndexer(moduli=[7, 11, 15], wiring="paper").fit(X[:1]),
        "similarity",
        X[:1],
        [[3]],
    ),
    "hadamard_classifier": (
        lambda: dendril.HadamardClassifier(32, image_shape=(2, 2)).fit(X, ["a", "=é", "c"]),
        "predict",
        [[0, 8, np.nan, 3], [9, 1, 4, 5]],
        ["=é", "a"],
    ),
    "output_codes": (
        lambda: dendril.HadamardOutputCodeClassifier(dendril.HadamardClassifier(16)).fit(
            X, [7, 8, 9]
        ),
        "predict",
        X[::-1],
        [9, 8, 7],
    ),
    "indexed_memory": (
        lambda: hadamard.IndexedMemory(dendril.HadamardIndexer(16)).fit(X.reshape(3, 2, 2)),
        "recall",
        [[0, 8, np.nan, 3]],
        [[[0, 9], [6, 3]]],
    ),
}
