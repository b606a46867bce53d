from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.support import held, strict_json
from tests.hadamard import naive

SEVEN = naive.shifts([0, 1, 1, 0, 1, 0, 0])


def test_show_prints_the_design(command):
    status, out, _ = command("hadamard", "show", 7)
    assert (status, out[:10]) == (0, "C(7, 3, 2)")
    assert [list(map(int, line.split())) for line in out.splitlines()[-7:]] == SEVEN
    facts = strict_json(command("hadamard", "show", 11, "--complement", "--json").out)
    assert [facts[name] for name in "vktr"] == [11, 6, 4, 15]


def test_a_giant_design_is_summed_up(command):
    assert len(command("hadamard", "show", 19_991).out) < 300
    assert strict_json(command("hadamard", "show", 19_991, "--json").out)["k"] == 9995


def test_sizes_are_listed(command):
    assert command("hadamard", "sizes", "--below", 20).out == "3 7 11 15 19\n"
    assert len(strict_json(command("hadamard", "sizes", "--json").out)) == 95


def test_an_export_replaces_a_file_only_when_told_to(command):
    assert command("hadamard", "show", 7, "-o", "m.csv").status == 0
    again = "hadamard", "show", 7, "--form", "orthogonal", "-o", "m.csv"
    assert "--overwrite" in command(*again).err
    assert np.loadtxt("m.csv", delimiter=",").tolist() == SEVEN
    command(*again, "--overwrite")
    matrix = np.loadtxt("m.csv", delimiter=",")
    assert np.array_equal(matrix @ matrix.T, 8 * np.eye(8))
    command("hadamard", "show", 7, "--form", "indices", "-o", "m.npy")
    assert np.load("m.npy")[0].tolist() == [1, 2, 4]


def test_tolerance_is_printed_and_plotted(command):
    words = "hadamard", "tolerance", 11, "--complement", "--threshold", 4, "--errors", "missing"
    assert "survives 2 missing and 0 spurious" in command(*words, "--plot", "t.png").out
    assert Image.open("t.png").size == (770, 550)
    assert "--overwrite" in command(*words, "--plot", "t.png").err
    assert strict_json(command(*words, "--json").out)["outcomes"]["right"] == [1, 1, 1, 0, 0, 0, 0]
    assert "fails on some clean input" in command(*words, "--lesion", 0.5).out


@pytest.mark.parametrize(
    ("words", "line"),
    [
        ("add 1 1 3 4 --modulo 7", "1 + 1 + 3 + 4 = 2 mod 7"),
        ("subtract 1000 1 --base 10", "1000 - 1 = 999"),
        ("multiply 1234 567", "1234 × 567 = 699678"),
        ("multiply 6 7 --moduli 7,11 --method logarithm", "6 × 7 = 42"),
        ("compare 6 14", "6 against 14: less"),
        (f"add {2**64} 1 --base 16", f"{2**64} + 1 = {2**64 + 1}"),
        ("add 1 2 --lesion 1", "1 + 2: no output, where the truth is 3"),
    ],
)
def test_arithmetic(command, words, line):
    assert (
        command("hadamard", "calculate", *words.split(), "--trials", 3).out.splitlines()[0] == line
    )


def test_noise_spoils_arithmetic_and_spare_arrays_mend_it(command):
    words = "hadamard", "calculate", "add", 30, 12, "--moduli", "7,11", "--flip", 0.1, "--json"
    plain, spared = (strict_json(command(*words, *more).out) for more in ((), ("--spare", "19,23")))
    assert plain["right"] < 800 < 990 < spared["right"]
    assert plain["right"] + plain["wrong"] + plain["no_output"] == plain["trials"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("show 12", "try 11 or 15"),
        ("show 13 --form orthogonal -o m.csv", "no Hadamard design"),
        ("show 7 -o m.xlsx", ".csv or .npy"),
        ("tolerance 11 --threshold 9", "from 3 to 5"),
        ("tolerance 11 --plot t.txt", ".png"),
        ("tolerance 11 --trials 999999999", "trials"),
        ("calculate add 1", "two numbers"),
        ("calculate add 70 7 --moduli 7,11", "from 0 to 76"),
        ("calculate add 1 2 --spare 19,23", "a spare modulus must be above 31, not 19"),
        ("calculate add 1 2 --moduli 15,35", "share the factor 5"),
        ("calculate add 1 2 --moduli seven", "commas"),
        ("calculate add 1 2 --modulo 7 --base 10", "only one"),
        ("calculate add 1 2 --modulo 0", "size"),
        ("calculate add 1 2 --flip 2", "probability"),
        ("calculate add 1 2 --seed -1", "seed"),
        ("calculate subtract 1 2 --base 10", "difference"),
        ("calculate divide 1 2", "divide"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(command, words, message):
    before = held(Path())
    status, out, err = command("hadamard", *words.split())
    assert (bool(status), out, err.count("\n"), held(Path())) == (True, "", 1, before)
    assert message in err
