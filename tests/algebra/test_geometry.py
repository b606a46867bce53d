"""Floats, dtypes, blocks and refusals. The paper's properties are in tests/papers."""

import numpy as np
import pytest

from dendril import algebra
from dendril.errors import InputError

JUDGEMENTS = (
    algebra.is_independent,
    algebra.is_strongly_independent,
    algebra.span_dimension,
    lambda X: len(algebra.strong_basis(X)),
    lambda X: algebra.in_span(X[1:], X[0]),
)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_changes_no_judgement(dtype):
    rng = np.random.default_rng(0)
    for _ in range(100):
        X = rng.integers(3, size=rng.integers(2, 6, 2))
        rounded = (0.1 * X + rng.normal(size=(len(X), 1)) + rng.normal(size=X.shape[1])).astype(
            dtype
        )
        assert [judge(rounded) for judge in JUDGEMENTS] == [judge(X) for judge in JUDGEMENTS]


def test_a_small_real_difference_counts():
    assert algebra.is_independent([[0, 0], [1, 1 + 1e-12]])
    assert not algebra.in_span([[0, 0]], [1e-300, 0])
    assert not algebra.in_span([[0, 0]], [2**61, 2**61 + 1])


def test_blocks_and_bytes_change_no_judgement(monkeypatch):
    rng = np.random.default_rng(1)
    sets = [127 * rng.integers(3, size=(3, 5)) for _ in range(40)]
    expected = [[judge(X) for judge in JUDGEMENTS] for X in sets]
    monkeypatch.setattr("dendril.algebra.blocks._BLOCK_ENTRIES", 1)
    assert [[judge(X.astype(np.uint8)) for judge in JUDGEMENTS] for X in sets] == expected


def test_one_feature_is_one_line():
    assert algebra.in_span([[3]], [[9], [0]]).all()
    assert algebra.span_polytope([[3]])[0].shape == (0, 0)
    assert algebra.is_strongly_independent([[3]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: algebra.in_span([[1, 2]], [1, 2, 3]), "2 features"),
        (lambda: algebra.in_span([[1, 2]], [[1, np.nan]]), r"points holds NaN at \[0, 1\]"),
        (lambda: algebra.is_independent([[1, np.inf]]), "X holds inf"),
        (lambda: algebra.minimax_combination([[1, 2]], [[1, 2]]), r"shape \(j, 1\)"),
        (lambda: algebra.strong_basis(np.zeros((2, 9000))), "8,192 features"),
        (lambda: algebra.span_dimension(np.zeros((2, 3_000_000))), "limit of 1e"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("count", range(2, 19))
def test_independence_by_its_definition_for_every_shape_of_grid(count):
    X = np.random.default_rng(count).normal(size=(count, 40))
    assert not any(algebra.in_span(np.delete(X, row, 0), X[row]) for row in range(count))
    assert algebra.is_independent(X)
    for row in range(count):
        others = np.delete(X, row, 0)
        assert not algebra.is_independent(np.insert(others, row, others.max(axis=0), 0))
