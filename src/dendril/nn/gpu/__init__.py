"""Triton kernels for NVIDIA GPUs. Only the modules in this folder import Triton.

They take float32 or float64 tensors that are not empty, on the current device. None uses atomic
additions, so each gives the same bits every time.
"""

import functools
import warnings
from importlib.util import find_spec

import torch


@functools.cache
def has_kernels(device: torch.device) -> bool:
    if device.type != "cuda" or find_spec("triton") is None:
        return False
    try:
        from dendril.nn.gpu.pairs import reduce_pairs

        with torch.cuda.device(device):
            x, out = torch.zeros(2, 1, 1, dtype=torch.float32, device=device)
            reduce_pairs("sum", x, x, x, None, out)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # Triton needs a C compiler and a recent card, and PyTorch does not
        warnings.warn(f"dendril.nn will be slower, since Triton fails: {error}", stacklevel=1)
        return False
    return True
