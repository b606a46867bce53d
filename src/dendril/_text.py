"""Users' text, made fit to show."""

import unicodedata

_LONGEST_NAME = 32


def plain(text: str) -> str:
    r"""Text from a file, with all that is invisible, or that a terminal would act on, spelled out.

    >>> print(plain("µ\x1b[2J"))
    µ\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(
        c if unicodedata.category(c) == "Zs" or c.isprintable() else repr(c)[1:-1] for c in text
    )


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
