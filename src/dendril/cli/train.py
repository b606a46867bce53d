"""dendril train"""

import json
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from cyclopts import Parameter, validators

from dendril._text import plain, short
from dendril.cli.options import AsJson, OverwriteFile
from dendril.cli.printing import print_table
from dendril.dendrites.base import LatticeClassifier
from dendril.dendrites.classifier import DendriticClassifier
from dendril.dendrites.hyperbox import HyperboxClassifier
from dendril.dendrites.validation import Validation, cross_validated
from dendril.io.atomic import refuse_replacing
from dendril.io.models import write_model
from dendril.io.records import training_data

_MOST_RULE_LINES, _MOST_CLASSES_SHOWN = 150, 30


def train(
    table: Path,
    /,
    *,
    target: str,
    out: Annotated[Path, Parameter(alias="-o")],
    ignore: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    keep: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    model: Literal["dendritic", "hyperbox"] = "dendritic",
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=1 << 32))] = 0,
    overwrite: OverwriteFile = False,
    as_json: AsJson = False,
) -> None:
    """Fit a readable classifier to a table, and report its accuracy and rules.

    Parameters
    ----------
    table
        A CSV file with a row for each case. Cells may hold numbers, text or nothing.
    target
        The column of classes.
    out
        The model's file, such as model.npz.
    ignore
        A column not to learn from. Repeat it for several.
    keep
        A column to learn from, though it looks like an ID. Repeat it for several.
    model
        Weighted city-block dendrites, or plain boxes.
    seed
        Chooses the folds, and where training starts.
    """
    refuse_replacing(out, overwrite, [table])
    data = training_data(table, target, ignore, keep)
    classifier: LatticeClassifier = DendriticClassifier(random_state=seed)
    if model == "hyperbox":
        classifier = HyperboxClassifier()
    classifier.fit(data.X, data.labels)
    classifier.feature_names_in_ = np.array(data.names, object)
    result = cross_validated(classifier, data.X, data.labels, seed)
    refuse_replacing(out, overwrite)  # it may have come during the training
    write_model(classifier, out, {"has_header": data.has_header})

    classes, rules = classifier.classes_.tolist(), classifier.rules()
    if as_json:
        summary = {"rows": len(data.X), "columns": data.names, "classes": classes}
        scores = {"accuracy": result.accuracy, "baseline": result.baseline}
        rest = {"confusion": result.confusion.tolist(), "rules": rules, "remarks": data.remarks}
        print(json.dumps(summary | scores | rest, indent=2))
        return
    width = f"{len(data.names)} column{'s' * (len(data.names) > 1)}"
    headline = f"{table.name}: {len(data.X):,} rows, {width}, {len(classes)} classes"
    print(*map(plain, [headline, *data.remarks]), "", sep="\n")
    _print_validation(result, classes)
    lines = rules.split("\n")
    if len(lines) > _MOST_RULE_LINES:
        lines[_MOST_RULE_LINES:] = [
            f"… and {len(lines) - _MOST_RULE_LINES:,} more lines; --json has all"
        ]
    print("", *map(plain, lines), "", f"Model: {plain(str(out))}", sep="\n")


def _print_validation(result: Validation, classes: list[str]) -> None:
    print(
        f"Cross-validated accuracy: {result.accuracy:.1%}, on {result.folds_tested} of "
        f"{result.folds} folds. Always guessing the commonest class gives {result.baseline:.1%}.\n"
    )
    if len(classes) > _MOST_CLASSES_SHOWN:
        print("The confusion table is too wide to print; --json has it.")
        return
    is_numbers = all(map(str.isdecimal, classes))  # then 10 comes after 9
    order = sorted(range(len(classes)), key=lambda at: len(classes[at]) * is_numbers)
    names = [short(classes[at]) for at in order]
    counts = zip(names, result.confusion[np.ix_(order, order)].tolist(), strict=True)
    print_table([("true \\ predicted", *names), *((name, *map(str, row)) for name, row in counts)])
