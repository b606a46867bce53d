import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dendril.errors import FileError, InputError
from dendril.io.tables import read_table, write_table

CLEAN = "x,y,kind\n1234.5,-0.25,tile 1\n2,0.125,séchée\n"
EUROPEAN = "x;y;kind\n1234,5;-0,25;tile 1\n2;0,125;séchée\n"
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": '     x      y  kind\n1234.5  -0.25  "tile 1"\n     2  0.125  séchée  \n',
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": 'x,y,kind\n"1234,5","-0,25",tile 1\n2,"0,125",séchée\n',
    "grouped by commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "grouped by points": EUROPEAN.replace("1234", "1.234"),
    "grouped by spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "typeset": CLEAN.replace("-", "−").replace(" ", "\u00a0"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "quoted": '"x", "y" ,"kind"\n"1234.5","-0.25","tile 1"\n"2","0.125","séchée"\n',
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "stray spaces and semicolons": EUROPEAN.replace(";", " ; "),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("1\n", "1,\n").replace("e\n", "e,\n"),
    "title": "Field samples\n" + CLEAN,
    "padded title": "Field samples,,\nYear,2024,\n" + CLEAN,
    "title with commas": "Samples, north, south, east, and west\n" + CLEAN,
    "title as wide as the table": "Samples, north, south\n\n" + CLEAN,
    "title and decimal commas": "sep=;\nProben, Mai 2024\n\n" + EUROPEAN,
}


@pytest.fixture
def read(tmp_path):
    def read_string(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return read_table(tmp_path / "table.csv", **options)

    return read_string


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_every_spelling_gives_the_clean_table(read, text):
    table = read(text)
    assert table.header == ("x", "y", "kind")
    assert table.numbers([0, 1]).tolist() == [[1234.5, -0.25], [2, 0.125]]
    assert table.cells[:, 2].tolist() == ["tile 1", "séchée"]


def test_title_and_line_numbers_are_kept(read):
    table = read('Samples,\n\nx,note\n1,"two\nlines"\n\n2,b\n')
    assert table.title == ("Samples",)
    assert table.lines.tolist() == [4, 7]
    assert table.cells[0, 1] == "two\nlines"


@pytest.mark.parametrize("text", ["1,2,a\n3,4,b\n", "a,1,\nb,3,4\n", "1,,\n3,4,5\n", "1 2\n3 4"])
def test_a_first_row_of_data_is_not_lost(read, text):
    table = read(f"{text}\n{text}")
    assert (table.header, table.title, len(table.cells)) == (None, (), 4)


@pytest.mark.parametrize(
    ("frame", "index"),
    [
        (pd.DataFrame([[0.5, 1, 2], [3, 4, 5]]), False),
        (pd.DataFrame([[0.5, 1, 2], [3, 4, 5]]).assign(kind=["a", "b"]), False),
        (pd.DataFrame([[7, 8, "a"], [3, 4, "b"]]), False),
        (pd.DataFrame(np.eye(2, 10, dtype=int)), False),
        (pd.DataFrame([[7, 8], [3, 4]]), True),
        (pd.DataFrame([7, 8]), True),
        (pd.DataFrame({"Name": ["a", "b"], 450: [0.1, 0.2], 550: [0.3, 0.4]}), False),
    ],
)
def test_numbers_can_head_columns(read, frame, index):
    table = read(frame.to_csv(index=index))
    assert (table.header[index:], len(table.cells)) == (tuple(map(str, frame)), 2)


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n",
        "0.0,1.0\n2,3\n",
        "0\n1\n",
        "0,1,a\n2,3,a\n",
        "?,,south\n1,2,south\n",
        "1,id\n2,id\n",
    ],
)
def test_data_that_resembles_a_header_is_data(read, text):
    assert read(text).header is None


def test_blocks_of_numbers_and_of_words_read_alike(read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 3)), columns=list("abc"))
    frame.iloc[[5, 2048, 4999], [0, 1]] = np.nan
    for options in {}, {"na_rep": "NA", "quoting": csv.QUOTE_ALL}, {"sep": ";", "decimal": ","}:
        assert_array_equal(read(frame.to_csv(index=False, **options)).numbers(), frame)


def test_the_caller_can_say_whether_there_is_a_header(read):
    assert read("0,1\n5,6\n", has_header=True).header == ("0", "1")
    assert read(CLEAN, has_header=False).cells.shape == (3, 3)


def test_missing_values_are_neither_numbers_nor_text(read):
    table = read("x,y,note\n1,,\nNA,2,\nn/a,nan,wet\n3,4,\n")
    assert_array_equal(table.numbers([0, 1]), [[1, np.nan], [np.nan, 2], [np.nan] * 2, [3, 4]])
    assert np.argwhere(table.is_text).tolist() == [[2, 2]]


def test_labels_keep_their_spelling(read):
    table = read("x,label\n1,007\n2,1_2\n3,NA\n4,a;b\n")
    assert table.cells[:, 1].tolist() == ["007", "1_2", "NA", "a;b"]


def test_other_cells_settle_a_doubtful_mark(read):
    assert read("x;y\n1,234;0,5\n").numbers().tolist() == [[1.234, 0.5]]
    assert read("x;y\n1,234;0.5\n").numbers().tolist() == [[1234, 0.5]]
    assert read("x;y\n1.234;0,5\n").numbers().tolist() == [[1234, 0.5]]


@pytest.mark.parametrize("heading", ["", "x\n", "Samples\n\nx\n"])
def test_one_column_of_decimal_commas_is_not_two(read, heading):
    assert read(f"{heading}1,5\n2,05\n3\n").numbers().tolist() == [[1.5], [2.05], [3]]
    assert read(f"{heading}1,5\n-0,25\n").numbers().tolist() == [[1.5], [-0.25]]


@pytest.mark.parametrize("text", ["1,5\n2,25\n", "x,y\n1,5\n2,025\n", "Samples\n\n1,5\n2,25\n"])
def test_two_columns_of_integers_are_not_one(read, text):
    assert read(text).numbers().tolist() == [[1, 5], [2, 25]]


def test_envi_ascii_names_its_columns(read):
    table = read(
        "ENVI ASCII Plot File [Mon]\nColumn 1: Wavelength\nColumn 2: Roof, red; old~~2\n"
        "  0.4   644.0\n  0.5  1687.0\n"
    )
    assert table.header == ("Wavelength", "Roof, red; old")
    assert table.numbers().tolist() == [[0.4, 644], [0.5, 1687]]
    assert table.lines.tolist() == [4, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "line 3: 2 cells, but line 1 has 3"),
        ("x,y,z\n4,5\n1,2,3\n6,7,8\n", "line 2: 2 cells"),
        ("x,y,z\n1,2,3\n4,5\n", "line 3: 2 cells"),
        ("x,y,z\n1,2,3\n4,5,6,7\n", "line 3: 4 cells"),
        ("x,y,z,\n1,2,3,\n4,5,\n6,7,8,\n", "line 3: 2 cells"),
        ("4,5\n\n1,2,3\n6,7,8\n", "line 1: 2 cells"),
        ("a,5\nb,2,3\nc,7,8\n", "line 1: 2 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 1: 2 cells, but line 2 has 4"),
        ("x,y,z\n1,2,3\n" + "4,5\n" * 50, "line [13]: "),
        ("x,y\n1,2\n3,4\nEnd of export\n", "line 4: 1 cell,"),
        ('x,y\n1,"a\n2,b\n3,c"\n', "line 2: .* quotation mark"),
        ('x,y\n1,"a\n2,b\n', "line 2: .* quotation mark"),
        ("x;y\n1;2\n3;1,234\n", "line 3: 1,234 could be 1.234 or 1234"),
        ("x;y\n0,5;0,25\n0.5;2\n", "line 3, column 1: '0.5' is not a number"),
        ("x,y\n1,2\n3,#DIV/0!\n", "line 3, column 2: '#DIV/0!' is not a number"),
        ("x\n1,5\n2,25\n", "line 2: 1,5 could be one number or two"),
        ("0,1\n0.5,0.25\n", "line 1: 0,1 could be a header or data"),
        ("0,1,2\n3,4,5\n", "line 1: 0,1,2 could be a header or data"),
        ("\n,,\n", "is empty"),
        ("x,y\n1,\x002\n", "not a text table"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(text).numbers()


@pytest.mark.parametrize("name", ["=1+1", "+a", "-5+1", "@SUM(A1)", "\ta", "\ra", " =a", "'=a"])
def test_a_formula_is_written_as_text_and_read_back(tmp_path, name):
    write_table(tmp_path / "a.csv", ["x", name], [[-1.5, name]])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["x", f"'{name}"], ["-1.5", f"'{name}"]]
    table = read_table(tmp_path / "a.csv")
    assert (table.header, table.cells[0, 1]) == (("x", name), name)


@pytest.mark.parametrize(
    ("cell", "written"),
    [("a;=1+1", "a;'=1+1"), ("\uff1d1", "'\uff1d1"), ("-.5", "-.5"), ("a; b;-3", "a; b;-3")],
)
def test_formulas_of_other_locales_are_escaped_and_numbers_are_not(tmp_path, cell, written):
    write_table(tmp_path / "a.csv", ["x", "y"], [[1, cell]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()[1] == f"1,{written}"
    assert read_table(tmp_path / "a.csv").cells[0, 1] == cell


def test_a_file_name_that_is_not_unicode_is_spelled_out(tmp_path):
    write_table(tmp_path / "a.csv", ["probe"], [["\udce9.png"]])
    assert read_table(tmp_path / "a.csv").cells[0, 0] == r"\udce9.png"


@given(
    st.lists(st.text("ab1 ,;\t\"'=-é笛").map(lambda text: text + "a"), min_size=2, max_size=2),
    st.lists(st.tuples(st.floats(allow_nan=False), st.floats(allow_nan=False)), min_size=1),
)
def test_what_is_written_reads_back_exactly(tmp_path_factory, header, rows):
    path = tmp_path_factory.mktemp("tables") / "a.csv"
    write_table(path, header, np.array(rows))
    table = read_table(path)
    assert table.header == tuple(header)
    assert_array_equal(table.numbers(), rows)


def test_a_failure_to_write_names_the_file(tmp_path):
    with pytest.raises(FileError, match=r"a\.csv cannot be written"):
        write_table(tmp_path / "absent/a.csv", ["x"], [])
