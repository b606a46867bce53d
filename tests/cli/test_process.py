"""What needs a process of its own: signals, a full disk, a terminal, and what is imported."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import dendril
from dendril.outputs import FILES
from tests.cli.support import held

pty = pytest.importorskip("pty", reason="these tests need POSIX terminals and signals")

UNMIX = "unmix", "scene.hdr", "-n", "3", "-o", "maps", "--overwrite"
PROGRAM = """
import os, resource, signal, sys
from dendril.cli import printing, run

def on_opening(name, act):
    sys.addaudithook(lambda event, at: event == "open" and str(at[0]).endswith(name) and act())

def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
printing._QUIET_SECONDS = 1e9
{}
run()
"""


def child(preparation="", words=UNMIX, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    program = [sys.executable, "-B", "-c", PROGRAM.format(preparation), *words]
    return subprocess.run(program, text=True, timeout=120, **streams)


@pytest.fixture
def before(command):
    """Earlier results, and a file of the user's among them."""
    command("unmix", "scene.hdr", "-n", "2", "-o", "maps")
    Path("maps/notes.txt").write_text("mine")
    return held(Path())


@pytest.mark.parametrize(("name", "word"), [("SIGINT", "interrupted"), ("SIGTERM", "terminated")])
def test_a_signal_gives_one_line_and_keeps_the_earlier_results(before, name, word):
    ended = child(f"on_opening('report.html', lambda: signal.raise_signal(signal.{name}))")
    assert (ended.returncode, ended.stderr) == (128 + getattr(signal, name), f"dendril: {word}\n")
    assert held(Path()) == before


def test_a_kill_keeps_the_earlier_results_and_the_next_run_clears_up(before, command):
    ended = child("on_opening('report.html', lambda: signal.raise_signal(signal.SIGKILL))")
    assert ended.returncode == -signal.SIGKILL
    assert held(Path()).items() > before.items()
    assert command(*UNMIX).status == 0
    assert held(Path()).keys() == before.keys()


@pytest.mark.parametrize(
    ("preparation", "cause"),
    [
        ("limit_files(0)", r"\.tif "),
        ("limit_files(5_000)", r"residual\.tif "),
        ("limit_files(20_000)", r"abundances\.tif "),
        *((f"on_opening({name!r}, lambda: limit_files(99))", "too large") for name in FILES[2:]),
    ],
)
def test_a_full_disk_gives_one_line_and_keeps_the_earlier_results(before, preparation, cause):
    ended = child(preparation)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert re.fullmatch(rf"dendril: cannot write the results to maps: .*{cause}.*\n", ended.stderr)
    assert held(Path()) == before


def test_a_terminal_shows_a_bar_and_gets_its_cursor_back(command, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    program, shown = [sys.executable, "-m", "dendril", *UNMIX], b""
    with subprocess.Popen(program, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        with os.fdopen(ours, "rb", 0) as terminal, suppress(OSError):  # how Linux ends a terminal
            while chunk := terminal.read(4096):
                shown += chunk
        assert process.stdout.read().startswith(b"scene.img: 3 materials")
    assert b"Mapping" in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")


def test_a_closed_pipe_ends_the_command_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        ended = child(words=["info", "scene.hdr"], stdout=pipe)
    assert (ended.returncode, ended.stderr) == (1, "")


def test_a_full_disk_behind_stdout_gives_one_line(command):
    with Path("facts.txt").open("wb") as file:
        ended = child("limit_files(9)", ["info", "scene.hdr"], stdout=file)
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)


def test_a_pipe_gets_utf8_whatever_the_locale(command):
    program = "from dendril import cli; cli.main = lambda: print('\\u7b1b'); cli.run()"
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=ascii_only)
    assert printed.decode().strip() == "笛"


@pytest.mark.parametrize(
    ("words", "text", "unwanted"),
    [
        (["--version"], dendril.__version__, {"numpy"}),
        (["--help"], "Show what dendril understands", {"numpy", "markdown_it", "pygments"}),
        (UNMIX, "Report:", {"sklearn", "matplotlib", "pandas", "dask"}),
    ],
)
def test_the_command_imports_only_what_it_needs(command, words, text, unwanted):
    program = "import sys, dendril.cli; dendril.cli.main(); print(*sys.modules, file=sys.stderr)"
    ended = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert text in ended.stdout
    assert {"cyclopts", *unwanted}.intersection(ended.stderr.split()) == {"cyclopts"}
