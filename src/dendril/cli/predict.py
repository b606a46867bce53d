"""dendril predict"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from dendril._text import plain
from dendril._typing import Array
from dendril.cli.options import AsJson, OverwriteFile
from dendril.cli.printing import remark
from dendril.dendrites.base import LatticeClassifier
from dendril.dendrites.features import unseen
from dendril.errors import InputError
from dendril.io import columns, records
from dendril.io.atomic import refuse_replacing, replacing
from dendril.io.models import read_model
from dendril.io.tables import table_text, write_table


def predict(
    model: Path,
    table: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    explain: Annotated[bool, Parameter(show_default=False)] = False,
    overwrite: OverwriteFile = False,
    as_json: AsJson = False,
) -> None:
    """Classify a table's rows. Each comes back whole, with its prediction.

    Parameters
    ----------
    model
        A file from dendril train, or a classifier saved from Python.
    table
        A CSV file with the model's columns, in any order.
    out
        Write the rows to this CSV file, and not to the screen.
    explain
        Add each row's certified radius, and the reason for its class.
    """
    classifier, notes = read_model(model)
    if not isinstance(classifier, LatticeClassifier):
        raise InputError(
            f"{model} holds a {type(classifier).__name__}; give one from dendril train"
        )
    if out:
        refuse_replacing(out, overwrite, [model, table])
    names = list(getattr(classifier, "feature_names_in_", ()))
    categories, has_header = classifier.categories_, notes.get("has_header") is not False
    given, used = records.rows_to_classify(table, names, categories, has_header)
    X = records.features_of(given, used, categories, classifier.date_columns_)
    header = columns.names(given)
    _remark_on_unseen(X, categories, [header[at] for at in used])
    if (is_blank := (X != X).all(axis=1)).any():
        line = given.lines[is_blank.argmax()]
        remark(f"Rows with no value, whose class is a guess: {is_blank.sum():,}, from line {line}")

    added = _results(classifier, X, explain)
    header = _distinct([*header, *added])
    results = list(zip(given.cells.tolist(), *added.values(), strict=True))
    rows = [[*row, *new] for row, *new in results]
    if out:
        with replacing(out) as partial:
            write_table(partial, header, rows)
        remark(f"Wrote {len(rows):,} rows to {out}")
    if as_json:
        listed = [
            {"row": dict(zip(header, row, strict=False))} | dict(zip(added, new, strict=True))
            for row, *new in results
        ]
        print(json.dumps(listed, indent=2))
    elif not out:
        lines = table_text(header, rows).removesuffix("\r\n").split("\r\n")
        print(*(map(plain, lines) if sys.stdout.isatty() else lines), sep="\n")


def _distinct(names: list[str]) -> list[str]:
    """A name that comes again, as when predicting on an earlier prediction, gets its number."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _results(classifier: LatticeClassifier, X: Array, explain: bool) -> dict[str, list[object]]:
    predicted = classifier.predict(X).tolist()
    added = {
        "prediction": [each if isinstance(each, int | float) else str(each) for each in predicted]
    }
    if hasattr(classifier, "predict_proba"):
        added["probability"] = classifier.predict_proba(X).max(axis=1).round(4).tolist()
    if explain:
        explanations = classifier.explain(X)
        added["radius"] = [_rounded_down(each.radius) for each in explanations]
        added["reason"] = [each.rule for each in explanations]
    return added  # type: ignore[return-value]


def _rounded_down(radius: float) -> float:
    return float(np.floor(min(radius, 1e9) * 1e4) / 1e4)


def _remark_on_unseen(X: Array, categories: list[list[str] | None], names: list[str]) -> None:
    for cells, values, name in zip(X.T, categories, names, strict=True):
        if values and (new := unseen(cells, values)):
            remark(
                f"Column {name!r}: {len(new):,} rare or unseen values, such as {new[0][:40]!r}, "
                "count as missing"
            )
