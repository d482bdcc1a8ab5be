"""From a table file to a theory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import TimeUpError
from pysym.errors import InputError, LimitError
from pysym.files import StrPath, digest, read_text
from pysym.solvers.asp_source import read_background
from pysym.tables.model import DecisionList, read_rules
from pysym.tables.row_knowledge import background_of
from pysym.tabular.cells import find, fold
from pysym.tabular.classes import among, to_classes
from pysym.tabular.fitting import Settings
from pysym.tabular.reader import Reader
from pysym.tabular.table_files import TableFiles


def solve_table(
    path: StrPath,
    files: TableFiles,
    reader: Reader,
    settings: Settings,
    knowledge: Sequence[StrPath] = (),
    ignored: Sequence[str] = (),
    test: StrPath | None = None,
    rules: StrPath | None = None,
) -> Theory:
    """A decision list for the target column, scored on the table `test` if given.

    The file `rules` holds those that are to come first.
    """
    background, target = background_of(read_background(knowledge)), fold(files.target)
    adopted, inputs = list[ScoredRule](), [path, *knowledge]
    if rules is not None:
        adopted, background = read_rules(read_text(rules), background, str(rules))
        inputs.append(rules)
    with _reading(path):
        sheet = files.open(path)
        answers = sheet.columns.pop(target)
        for name in {find(name, sheet.columns) for name in ignored}:
            del sheet.columns[name]
        if not sheet.columns:
            raise InputError(f"there is no column to learn from but {target}")
        table, formats = reader.learn(sheet)
        labels, classes = to_classes(answers, table, reader.deadline)
        if len(classes) > max(20, table.size / 2):
            raise InputError(
                f"{target} has {len(classes):,} values in {table.size:,} rows."
                " Rules predict classes: group the values into ranges first"
            )
    notes = [*sheet.notes, *reader.notes]
    del sheet
    if test is not None:
        with _reading(test):
            held = files.open(test)
    model = DecisionList(classes, formats, target, background)
    model.fit(table, labels, settings, adopted)
    figures = dict(model.figures)
    scores = [f"{_share(figures['accuracy'])} of {table.size:,} rows are right."]
    if test is not None:
        tester = Reader(reader.decimal, reader.dates, forgiving=True)
        with _reading(test):
            outcomes = model.outcomes(model.read(held, tester))
        right = float(np.mean(outcomes == among(held.columns[target], classes)))
        figures |= {"test_rows": held.size, "test_accuracy": right}
        notes += [f"Test rows: {note}" for note in (*held.notes, *tester.notes)]
        scores.append(f"{_share(right)} of {held.size:,} test rows are right.")
    digests = {str(each): digest(Path(each).read_bytes()) for each in inputs}
    provenance = {**model.provenance, "inputs": digests}
    notes += [*model.notes, *scores]
    return replace(model, notes=tuple(notes), figures=figures, provenance=provenance).theory


def _share(share: float) -> str:
    """Only a faultless score rounds to 100%."""
    return f"{min(share, 0.999) if share < 1 else share:.1%}"


@contextmanager
def _reading(path: StrPath) -> Iterator[None]:
    """Name the file in whatever goes wrong."""
    try:
        yield
    except TimeUpError:
        raise LimitError(
            f"{path}: the time ran out while reading: give a longer --timeout"
        ) from None
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        fault = LimitError if isinstance(error, LimitError) else InputError
        raise fault(f"{path}: {error}") from None
