import pytest

from dendril.errors import FileError, InputError
from dendril.io.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_usual_encoding_gives_the_same_text(tmp_path, encoding):
    text = "wavelength (µm),herbe séchée\r\n0.4,0.25\r\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "word", ["−2.25", "séchée\x07", "Лубу", "séchée,监附段骄", "charset=cp1252 é"]
)
def test_unicode_is_never_taken_for_windows_1252(tmp_path, encoding, word):
    text = f"name,width\nécrou,{word}\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize("word", ["ÉTÉ", "m²", "½ €", "é\x07"])
def test_windows_1252_is_read_however_odd_it_looks(tmp_path, word):
    (tmp_path / "a.csv").write_bytes(f"x,{word}\n".encode("cp1252"))
    assert read_text(tmp_path / "a.csv") == f"x,{word}\n"


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_what_is_not_a_file_is_refused(tmp_path, name):
    with pytest.raises(FileError, match="cannot be read"):
        read_text(tmp_path / name)


def test_bytes_that_are_not_text_are_refused(tmp_path):
    (tmp_path / "a.csv").write_bytes(bytes(range(255)) * 9)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(tmp_path / "a.csv")


def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("dendril.io.text._MOST_GIGABYTES", 0)
    (tmp_path / "a.csv").write_text("a,b\n")
    with pytest.raises(InputError, match="the limit for text"):
        read_text(tmp_path / "a.csv")
