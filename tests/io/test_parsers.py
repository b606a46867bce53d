"""A short, seeded run of what `make bench PART=fuzzing` does, and what that found."""

import random

import pytest

from dendril.errors import DendrilError, FileError
from tests.io.model_mutations import SAVED
from tests.io.parsers import PARSERS, SEEDS

pytestmark = pytest.mark.filterwarnings("ignore")  # absurd values overflow


def is_accepted(name, data, folder):
    try:
        PARSERS[name](data, folder)
    except DendrilError:
        return False
    return True


@pytest.mark.parametrize("name", PARSERS)
def test_changed_bytes_give_a_result_or_our_own_error(name, tmp_path):
    rng, outcomes = random.Random(0), set()
    for _ in range(150):
        data = bytearray(rng.choice(SEEDS[name]))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([*data, rng.randrange(256)])
        outcomes.add(is_accepted(name, bytes(data), tmp_path))
    assert outcomes == {False, True}


@pytest.mark.parametrize("model", range(len(SAVED)), ids=list(SAVED))
def test_a_model_with_an_empty_axis_works_or_is_refused(model, tmp_path):
    emptied = [bytes([model, 2, size, 0, 0]) for size in range(12)]
    assert {is_accepted("model", each, tmp_path) for each in emptied} == {False, True}


def test_an_indexer_whose_lines_have_no_cells_is_refused(tmp_path):
    with pytest.raises(FileError, match="no cells"):
        PARSERS["model"](b"\t\xfe\x07\x00\x01", tmp_path)
