"""What the kernels share."""

import triton
import triton.language as tl

INFINITY = tl.constexpr(float("inf"))
# A fused multiply and add would round a term differently from the maximum that it is compared with.
OPTIONS = {"num_warps": 1, "enable_fp_fusion": False}


def side(length: int, most: int) -> int:
    """The least power of two that covers `length`, up to `most`."""
    return min(most, 1 << (length - 1).bit_length())


def blocks(length: int, step: int) -> int:
    return -(-length // step)


@triton.jit
def share(term: tl.tensor, top: tl.tensor, rate: tl.tensor) -> tl.tensor:
    """exp(rate × (term − top)), which is 0 for −∞ + ∞ and under an infinite top."""
    power = (term - top) * rate
    return tl.where(power == power, tl.exp(power), 0)


@triton.jit
def softened(top: tl.tensor, total_share: tl.tensor, temperature: tl.tensor) -> tl.tensor:
    return top + temperature * tl.log(tl.maximum(total_share, 1))
