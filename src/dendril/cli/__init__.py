"""The `dendril` command. Each subcommand's file parses, calls the library and prints."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from dendril import __version__
from dendril._text import plain
from dendril.errors import DendrilError

# Each is imported only when it is run, so that --help is quick.
_COMMANDS = {
    "unmix": "Find a scene's materials, map them, and write a report.",
    "info": "Show what dendril understands of a scene's file.",
    "demo": "Generate a landscape of five materials, and unmix it.",
    "store": "Store images, or a table's rows, in a memory.",
    "recall": "Match noisy images or rows to a memory, or say that they are unknown.",
    "train": "Fit a readable classifier to a table, and report its accuracy and rules.",
    "predict": "Classify a table's rows with a trained classifier.",
}
_OBJECTS_PER_COLLECTION = 200_000  # at Python's 700, imports spend a fifth of their time on it

app = App(
    name="dendril",
    help=(
        "Lattice neural networks: map the materials in a hyperspectral scene, recall patterns "
        "through noise, classify by readable rules, and explore Hadamard designs."
    ),
    help_format="plaintext",  # a Markdown parser takes longer to import than all the rest
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _place, (_name, _help) in enumerate(_COMMANDS.items()):
    app.command(f"dendril.cli.{_name}:{_name}", name=_name, help=_help, sort_key=_place)
app.command(
    "dendril.cli.hadamard:app",
    name="hadamard",
    help="Show Hadamard designs, their tolerance of noise, and their arithmetic.",
    sort_key=len(_COMMANDS),
)


class _Terminated(BaseException):
    """SIGTERM unwinds as Ctrl-C does, so that a run cleans up after itself."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        command = " ".join(["dendril", *(error.command_chain or ())])
        return _fail(plain(f"{' '.join(str(error).split())} See {command} --help."), 2)
    except DendrilError as error:
        return _fail(plain(str(error)), 1)
    except MemoryError:
        return _fail("there is not enough memory; give less, or set DENDRIL_NUM_THREADS lower", 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except _Terminated:
        return _fail("terminated", 128 + signal.SIGTERM)
    return 0


def run() -> None:
    """The program itself, which owns its signals, its streams and its exit."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGTERM, _terminate)
    # In a file or a pipe, Windows would use a code page that lacks most letters.
    encoding = None if sys.stdout.isatty() or "PYTHONIOENCODING" in os.environ else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    # On a full disk libtiff prints a line for each block, past GDAL's handler. Only Python may.
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
    _discard(2)
    try:
        status = main()
        sys.stdout.flush()
    except OSError as error:
        _discard(1)  # or Python's own flush at exit would complain again
        is_quiet = isinstance(error, BrokenPipeError)  # as after `| head`
        status = 1 if is_quiet else _fail(plain(str(error)), 1)
    gc.freeze()  # or Python would spend up to half a second on sweeping the libraries' objects
    sys.exit(status)


def _terminate(*_: object) -> None:
    raise _Terminated


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _fail(message: str, status: int) -> int:
    print(f"dendril: {message}", file=sys.stderr)
    return status
