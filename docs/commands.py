"""`python -m docs.commands` writes commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

from cyclopts import App, Argument

from dendril.cli import app

PAGE = Path(__file__).with_suffix(".md")
_OPENING = """# Command reference

`python -m docs.commands` writes this page from the commands, and a test keeps it current.
The guides explain [`unmix`, `info` and `demo`](command.md), [`hadamard`](hadamard.md),
[`store` and `recall`](memories.md#commands), and [`train` and `predict`](classifiers.md#commands).
"""


def reference() -> str:
    return "\n".join([_OPENING, *_sections(app, "dendril")])


def _sections(command: App, name: str) -> Iterator[str]:
    for word in command:
        if not word.startswith("-"):
            yield from _sections(command[word], f"{name} {word}")
    if command.default_command:
        arguments = command.assemble_argument_collection(
            default_parameter=app.default_parameter, parse_docstring=True
        )
        summary = command.default_command.__doc__.partition("\n")[0]
        yield f"## `{name}`\n\n{summary}\n\n| argument | meaning | default |\n| --- | --- | --- |"
        yield "".join(map(_row, arguments))


def _row(argument: Argument) -> str:
    meaning, default = argument.parameter.help, argument.field_info.default
    if choices := argument.get_choices():
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    is_unset = default is None or default is False or default == ()
    shown = "required" if argument.required else "" if is_unset else f"`{default}`"
    return f"| {', '.join(f'`{name}`' for name in argument.names)} | {meaning} | {shown} |\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
