import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from dendril import KernelMemory
from dendril.errors import InputError
from tests import naive


def test_recall_is_w_zy_after_m_zz():
    rng, changed = np.random.default_rng(0), set()
    for _ in range(150):
        count = rng.integers(1, 4)
        X = np.unique(rng.integers(6, size=(count, 5)) ** 2, axis=0)
        X -= X.min()
        Y = X if rng.random() < 0.5 else rng.integers(-9, 30, (len(X), 3))
        memory = KernelMemory().fit(X, Y)
        Z, probes = memory.kernels_, np.vstack([memory.keys_, rng.integers(40, size=(5, 5))])
        expected = [naive.recall_by_w(Z, Y, naive.recall_by_m(Z, Z, x)) for x in probes]
        assert memory.recall(probes).tolist() == expected
        assert expected[: len(X)] == Y.tolist() == memory.recall(X).tolist()
        changed.add(memory.changed_.any())
    assert changed == {True, False}


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("paired", [False, True])
def test_noise_that_spares_the_kernel_entries_is_undone_exactly(dtype, paired):
    rng = np.random.default_rng(1)
    for _ in range(20):
        X = rng.uniform(3 if dtype == "uint8" else -90, 250, (6, 9, 8)).astype(dtype)
        Y = (1000 * rng.normal(size=(6, 7))).astype("int16" if dtype == "uint8" else dtype)
        memory = KernelMemory().fit(X, Y if paired else None)
        is_entry = (memory.kernels_ > X.min()).any(axis=0)
        assert is_entry.sum() == 6
        assert not memory.changed_[:, ~is_entry].any()
        for copied in memory.keys_, X:
            noisy = np.where(is_entry, copied, rng.choice([-500, 500], X.shape))
            np.testing.assert_array_equal(memory.recall(noisy), Y if paired else X)


def test_originals_that_agree_at_the_kernel_entries_are_told_apart():
    X = np.array([[0, 0, 0, 5, 5, 9], [0, 0, 0, 6, 4, 9], [0, 0, 0, 4, 6, 9]])
    memory = KernelMemory().fit(X)
    assert memory.recall(X + np.eye(6, dtype=int)[5]).tolist() == X.tolist()


class FirstRow(KernelMemory):
    """scikit-learn's tables have more rows than columns, and so no kernels. This stores one."""

    def fit(self, X, Y=None):
        try:
            return super().fit(X, Y)
        except InputError as error:
            if "kernel entry each" not in str(error) and "are equal" not in str(error):
                raise
        return super().fit(X[:1] if hasattr(X, "shape") else np.asarray(X)[:1])


def test_scikit_learns_contract_holds_wherever_kernels_exist():
    results = check_estimator(FirstRow(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_patterns_that_have_kernels_are_left_alone():
    X = [[4, 9, 0, 5], [5, 0, 9, 4]]
    assert KernelMemory(induce=False).fit(X).kernels_.tolist() == [[0, 9, 0, 0], [0, 0, 9, 0]]
    assert not KernelMemory().fit(X).changed_.any()


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[4, 5, 6], [5, 5, 5], [6, 5, 4]], "has no kernel"),
        ([[1, 2, 3], [1, 2, 3]], "0 and 1 are equal"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(InputError, match=message):
        KernelMemory(induce=False).fit(X)


def test_given_kernels_are_verified():
    with pytest.raises(InputError, match="do not recall pattern 0"):
        KernelMemory().fit([[9, 0], [0, 9]], kernels=np.zeros((2, 2)))
