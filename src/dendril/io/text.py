"""Text files, as any editor or spreadsheet saves them."""

from pathlib import Path

import charset_normalizer

from dendril.errors import FileError, InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_GIGABYTES = 2  # a hundred million cells; anything larger was named by mistake


def read_text(path: Path) -> str:
    """Decode a UTF-8, UTF-16 or Windows-1252 file of up to 2 GB. Line endings stay as they are."""
    try:
        if path.stat().st_size > _MOST_GIGABYTES * 10**9:
            raise InputError(
                f"{path} is over {_MOST_GIGABYTES} GB, the limit for text; check the name, "
                "or split the file"
            )
        raw = path.read_bytes()
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}; check the path") from error
    # With no chunks to judge, the first encoding that fits wins. Judging how tidy the text looks
    # would garble UTF-8 that holds a minus sign or an emoji.
    decoded = charset_normalizer.from_bytes(
        raw, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise InputError(f"{path} is not readable text; save it as UTF-8")
    return str(decoded)
