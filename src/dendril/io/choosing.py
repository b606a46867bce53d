"""Which of a file's arrays is the scene. A wrong guess is a wrong result, so doubt is an error."""

import re
from collections.abc import Callable

from dendril.errors import InputError
from dendril.io.variables import Contents, bare_name

_NOT_SCENES = re.compile(r"a|s|xt|.*(abund|label|mask|truth|uncert|quality).*|.*gt|rgb")


def chosen_key(contents: Contents, variable: str | None) -> str:
    key = _likeliest(contents) if variable is None else variable.lstrip("/")
    if key in contents.variables:
        return key
    remedy = f"give one of {contents.listing(contents.variables)}"
    if "" in contents.variables:
        remedy = "leave it out"
    raise InputError(f"{contents.source} has nothing called {key!r} for --variable; {remedy}")


def _likeliest(contents: Contents) -> str:
    variables = contents.variables
    if len(variables) == 1:
        return next(iter(variables))
    found = _candidates(contents)
    tests: list[Callable[[str], bool]] = [
        lambda key: not _NOT_SCENES.fullmatch(bare_name(key)),
        lambda key: not contents.band_counts.isdisjoint(variables[key].shape),
        lambda key: bare_name(key) == "cube",
    ]
    for is_likelier in tests:
        found = list(filter(is_likelier, found)) or found
    # What is smaller than another variable may be only a preview of the scene, or a result
    largest = max((variable.size for variable in variables.values()), default=0)
    match found:
        case [key] if variables[key].size == largest or bare_name(key) == "cube":
            return key
    raise InputError(
        f"{contents.source} holds {'several cubes' if found[1:] else 'no plain cube'}; choose with "
        f"--variable NAME among {contents.listing(found if found[1:] else variables)}"
    )


def _candidates(contents: Contents) -> list[str]:
    real = {key: variable for key, variable in contents.variables.items() if variable.is_real}
    largest_cube = max((v.size for v in real.values() if len(v.shape) == 3), default=0)

    def could_be_scene(key: str) -> bool:
        shape = real[key].shape
        if len(shape) != 2:
            return len(shape) == 3 and sorted(shape)[1] > 1
        # Next to a larger cube, a matrix is its endmembers or its abundances
        if min(shape) < 2 or real[key].size < largest_cube:
            return False
        return bool(contents.band_counts & {*shape} or contents.image_size(key))

    return list(filter(could_be_scene, real))
