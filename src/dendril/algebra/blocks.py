"""W and M a few rows at a time, since long patterns would make them too large to hold."""

from dendril._typing import Array
from dendril.errors import InputError
from dendril.kernels.threads import spans

_BLOCK_ENTRIES = 1 << 21
_MOST_PAIRS = 10**13  # a few minutes


def row_blocks(X: Array, outputs: int, copies: int = 1) -> list[slice]:
    """Ranges of rows of the (outputs, features) memory of X, so few that `copies` can be held."""
    patterns, features = X.shape
    if (pairs := patterns * features * outputs) > _MOST_PAIRS:
        raise InputError(
            f"W for {patterns:,} patterns has {outputs:,} × {features:,} entries and takes "
            f"{pairs:.0e} operations, above the limit of {_MOST_PAIRS:.0e}; use shorter patterns"
        )
    return spans(outputs, max(1, _BLOCK_ENTRIES // (features * copies)))
