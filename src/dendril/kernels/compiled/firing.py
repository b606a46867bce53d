"""`matching.match_boxes`."""

import numpy as np

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel


def build(dtype: DType) -> Kernel:
    def firing(
        excesses: Array, boxes: Array, reaches: Array, groups: Array, indices: Array, margins: Array
    ) -> None:
        for j in range(len(excesses)):
            best, deepest = -1, -np.inf
            for k, box in enumerate(boxes):
                depth = reaches[box] - excesses[j, k]
                if not depth >= 0:
                    continue
                # With entries missing, rivals may both fire. With all missing, the depth is inf.
                if depth == np.inf or (best >= 0 and groups[box] != groups[best]):
                    best, deepest = -1, -np.inf
                    break
                if depth > deepest:
                    best, deepest = box, depth
            indices[j], margins[j] = best, deepest

    given = (array_type(np.dtype(each), 1, "C") for each in (np.int64, float, np.int32))
    written = (array_type(np.dtype(each), 1, "C", writes=True) for each in (np.int64, float))
    return compile_kernel(firing, (dtype,), array_type(dtype, 2), *given, *written)
