"""dendril hadamard"""

import json
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np
from cyclopts import App, Parameter

from dendril import hadamard
from dendril._typing import Array
from dendril.cli.hadamard_arithmetic import calculate
from dendril.cli.options import AsJson, OverwriteFile
from dendril.cli.printing import print_table, remark
from dendril.errors import InputError
from dendril.hadamard._checked import probability
from dendril.hadamard.arrays import caption
from dendril.hadamard.designs import Construction
from dendril.hadamard.noise import Outcomes
from dendril.io.atomic import refuse_replacing, replacing

_MOST_PRINTED = 50  # lines of a design

_Complement: TypeAlias = Annotated[
    bool, Parameter(help="Take the complement, which has the other lines.", show_default=False)
]
_Construction: TypeAlias = Annotated[
    Construction, Parameter(help="Which series of designs: auto is any Hadamard construction.")
]

app = App(
    name="hadamard", help="Show Hadamard designs, their tolerance of noise, and their arithmetic."
)


@app.command(sort_key=0)
def show(
    size: int,
    /,
    *,
    complement: _Complement = False,
    construction: _Construction = "auto",
    form: Literal["binary", "bipolar", "indices", "orthogonal"] = "binary",
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    overwrite: OverwriteFile = False,
    as_json: AsJson = False,
) -> None:
    """Show a design, or export it.

    Parameters
    ----------
    size
        The number of lines and of rows, such as 11.
    form
        Rows of 0 and 1, of 1 and -1, or of line numbers, or the bordered Hadamard matrix.
    out
        Write the matrix to this .csv or .npy file.
    """
    if out:
        if out.suffix.lower() not in (".csv", ".npy"):
            raise InputError(f"the matrix's name, {out}, must end in .csv or .npy")
        refuse_replacing(out, overwrite)
    design = hadamard.design(size, complement, construction)
    is_shown = size <= _MOST_PRINTED and not out
    if out or is_shown:
        matrix = design.incidence.view(np.int8) if form == "binary" else getattr(design, form)
    if out:
        _export(matrix, out)
    if as_json:
        names = "v", "k", "t", "r", "overlap", "construction"
        facts = {name: getattr(design, name) for name in names}
        facts["first_row"] = np.flatnonzero(design.first_row).tolist()
        print(json.dumps(facts | {"form": form, "matrix": matrix.tolist() if is_shown else None}))
        return
    redundancy = f"{design.r:,}" if design.r < 10**15 else f"{Decimal(design.r):.3g}"
    print(f"{design}, by the {design.construction} construction")
    print(f"Any {design.t} of a row's {design.k} lines name it: {redundancy} ways.")
    print(f"The nearest row survives {design.k - design.t} flipped lines of {design.v}.")
    if is_shown:
        width = max(len(str(matrix.min())), len(str(matrix.max())))
        print("", *(" ".join(f"{n:{width}}" for n in row) for row in matrix.tolist()), sep="\n")
    else:
        remark(f"Wrote {out}" if out else "The matrix is too wide to show; write it with --out.")


@app.command(sort_key=1)
def sizes(
    *, below: int = 1000, construction: _Construction = "auto", as_json: AsJson = False
) -> None:
    """List the sizes that make a design.

    Parameters
    ----------
    below
        List sizes below this.
    """
    found = hadamard.sizes(below, construction)
    print(json.dumps(found) if as_json else " ".join(map(str, found)))


@app.command(sort_key=2)
def tolerance(
    size: int,
    /,
    *,
    complement: _Complement = False,
    construction: _Construction = "auto",
    threshold: int | None = None,
    errors: Literal["flips", "missing", "spurious"] = "flips",
    lesion: float = 0,
    trials: int = 1000,
    seed: int = 0,
    plot: Path | None = None,
    overwrite: OverwriteFile = False,
    as_json: AsJson = False,
) -> None:
    """Give an array's exact tolerance of errors, and measure what happens beyond it.

    Parameters
    ----------
    size
        The number of lines and of rows, such as 11.
    threshold
        The active synapses that fire a row, from t to k. The default lies midway.
    errors
        Which lines go wrong: any, active ones, or silent ones.
    lesion
        The share of synapses to remove at random, from 0 to 1.
    trials
        Random inputs for each count of errors.
    seed
        For the lesion and the errors.
    plot
        Draw the outcomes in this .png, .svg or .pdf file.
    """
    if plot:
        from dendril.plots.files import check_picture_name

        check_picture_name(plot)
        refuse_replacing(plot, overwrite)
    array = hadamard.HadamardArray(hadamard.design(size, complement, construction), threshold)
    array = array.lesion(probability(lesion, "--lesion"), seed=seed) if lesion else array
    outcomes = hadamard.outcomes(array, errors, trials, seed)
    if plot:
        _draw(outcomes, plot)
    columns = {n: getattr(outcomes, n) for n in ("right", "none", "several", "wrong", "nearest")}
    if as_json:
        facts = {"design": str(array.design), "threshold": array.threshold, "kind": errors}
        shares = {
            name: each.tolist() for name, each in ({"errors": outcomes.errors} | columns).items()
        }
        print(json.dumps(facts | {"tolerance": array.tolerance._asdict(), "outcomes": shares}))
        return
    missing, spurious, flips = array.tolerance
    firing = f"survives {missing} missing and {spurious} spurious lines together"
    fails = "fails on some clean input"
    verdict = fails if min(missing, spurious) < 0 else firing
    print(f"{caption(array)} at threshold {array.threshold} {verdict}.")
    print(f"Its nearest row {fails if flips < 0 else f'survives {flips} flipped lines'}.\n")
    rows = zip(outcomes.errors, *columns.values(), strict=True)
    cells = [[str(count), *(f"{share:.1%}" for share in shares)] for count, *shares in rows]
    print_table([[errors, "right", "none", "several", "wrong", "nearest is right"], *cells])


app.command(calculate, sort_key=3)


def _export(matrix: Array, path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, np.ascontiguousarray(matrix))
            return
        least = int(matrix.min())
        texts = np.array([str(n).encode() for n in range(least, int(matrix.max()) + 1)], object)
        file.writelines(b",".join(texts[row - least].tolist()) + b"\n" for row in matrix)


def _draw(outcomes: Outcomes, path: Path) -> None:
    from matplotlib.figure import Figure

    from dendril.plots import hadamard as pictures
    from dendril.plots.files import save_picture

    figure = Figure((7, 5), dpi=110, layout="constrained")
    pictures.tolerance(outcomes, figure.subplots())
    save_picture(figure, path)
