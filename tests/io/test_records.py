import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from dendril.dendrites.values import as_number
from dendril.errors import InputError
from dendril.io import records

DAYS = pd.date_range("2024-01-05 14:30", periods=30, freq="3D")
FRAME = pd.DataFrame({"x": np.arange(30) / 4 + 0.125, "kind": ["a", "b"] * 15})


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "t.csv", index=False, **options)
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%d/%m/%Y %I:%M %p"],
)
def test_dates_are_days_since_1970_in_any_spelling(saved, form):
    path = saved(FRAME.assign(day=DAYS.strftime(form)))
    moments = DAYS if "%M" in form else DAYS.normalize()
    expected = (moments - pd.Timestamp(0)) / pd.Timedelta(days=1)
    assert_array_equal([*map(as_number, records.training_data(path, "kind", ()).X[:, 1])], expected)
    table, used = records.rows_to_classify(path, ["day"], [None], True)
    assert_array_equal(records.features_of(table, used, [None])[:, 0], expected)
    assert table.cells[0, 2] == DAYS[0].strftime(form)


def test_dates_in_a_doubtful_order_are_refused_unless_ignored(saved):
    path = saved(FRAME.assign(day=["01/02/2024", "01/03/2024"] * 15))
    with pytest.raises(InputError, match="'day': 01/02/2024 could be 2024-02-01 or 2024-01-02"):
        records.training_data(path, "kind", ())
    assert records.training_data(path, "kind", ["day"]).names == ["x"]


@pytest.mark.parametrize("codes", [["1.2.10", "1.3.10"], ["3-4-12", "3-5-12"], ["1_2", "12_3"]])
def test_codes_are_neither_dates_nor_numbers(saved, codes):
    path = saved(FRAME.assign(code=codes * 15))
    assert records.training_data(path, "kind", ()).X[:2, 1].tolist() == codes


def test_a_moment_before_the_calendar_is_a_word(saved):
    path = saved(FRAME.assign(day=["0001-01-01T00:00+01:00", "never"] * 15))
    assert records.training_data(path, "kind", ()).X[0, 1] == "0001-01-01T00:00+01:00"


def test_labels_lose_decimal_zeros_but_not_their_thousands(saved):
    path = saved(FRAME.assign(kind=["1", "1.0", "1,000"] * 10))
    assert records.training_data(path, "kind", ()).labels[:3].tolist() == ["1", "1", "1,000"]


def test_a_slip_among_decimal_commas_is_named(saved):
    path = saved(FRAME, sep=";", decimal=",")
    path.write_text(path.read_text().replace("0,375", "0,375x"))
    with pytest.raises(InputError, match="line 3, column 1: '0,375x' is not a number"):
        records.training_data(path, "kind", ())


@pytest.mark.parametrize("names", [[], ["1", "2", "3"]])
@pytest.mark.parametrize("header", [False, True, ["a", "b", "c"]])
def test_a_header_is_never_classified(saved, names, header):
    path = saved(pd.DataFrame(np.eye(4, 3)), header=header)
    table, used = records.rows_to_classify(path, names, [None] * 3, not names)
    assert_array_equal(table.numbers(used), np.eye(4, 3))
