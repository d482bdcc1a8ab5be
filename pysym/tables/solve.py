"""From a table file to a theory."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pysym.core.theory import Theory
from pysym.errors import InputError
from pysym.files import StrPath, digest
from pysym.solvers.asp_source import read_background
from pysym.tables.columns import as_text, find, fold, to_table
from pysym.tables.learn import Settings
from pysym.tables.model import DecisionList
from pysym.tables.read import TableReader
from pysym.tables.vocabulary import Labels


def solve_table(
    path: StrPath,
    reader: TableReader,
    settings: Settings,
    knowledge: Sequence[StrPath] = (),
    ignored: Sequence[str] = (),
    test: StrPath | None = None,
) -> Theory:
    """A decision list for the reader's target column, scored on the table `test` if given."""
    background, target = read_background(knowledge), fold(reader.target)
    frame = reader.read(path, dict.fromkeys(map(fold, ignored), "text"))
    labels, classes = _classes(frame.pop(target))
    frame = frame.drop(columns=[find(name, frame.columns) for name in ignored])
    if frame.columns.empty:
        raise InputError(f"{path}: there is no column to learn from but {target}")
    if len(classes) > max(20, len(frame) / 2):
        raise InputError(
            f"{path}: {target} has {len(classes):,} values in {len(frame):,} rows."
            " Rules predict classes: group the values into ranges first"
        )
    model = DecisionList.fit(to_table(frame), labels, classes, settings, target, background)
    figures = dict(model.figures)
    notes = [f"{figures['accuracy']:.1%} of {len(frame):,} rows are right."]
    if test is not None:
        held = reader.read(test, model.kinds)
        answers = zip(model.predict(held), held[target].tolist(), strict=True)
        right = sum(n for (a, b), n in Counter(answers).items() if as_text(a) == _key(b))
        figures |= {"test_rows": len(held), "test_accuracy": right / len(held)}
        notes.append(f"{right / len(held):.1%} of {len(held):,} test rows are right.")
    model.notes, model.figures = (*reader.notes, *model.notes, *notes), figures
    inputs = {str(each): digest(Path(each).read_bytes()) for each in (path, *knowledge)}
    model.provenance = {**model.provenance, "inputs": inputs}
    return model.theory


def _classes(cells: Any) -> tuple[Labels, list[Any]]:
    """Each row's class. Spellings of one class are merged under the commonest."""
    codes, values = cells.factorize()
    spellings: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        spellings.setdefault(_key(values[code]), " ".join(str(values[code]).split()))
    keys = sorted(spellings)
    numbers = {key: number for number, key in enumerate(keys)}
    classes = [int(key) if _is_integer(key) else spellings[key] for key in keys]
    return np.array([numbers[_key(value)] for value in values], np.intp)[codes], classes


def _key(cell: object) -> str:
    text = as_text(cell)
    return text[:-2] if text.endswith(".0") and _is_integer(text[:-2]) else text


def _is_integer(text: str) -> bool:
    return text.removeprefix("-").isdecimal() and len(text) < 10 and str(int(text)) == text
