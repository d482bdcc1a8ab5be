"""Use a saved model on new data: a table, a database, a task's background, or a lesson.

For rows and episodes it prints CSV: the key (or row), prediction, probability and rule.
For a task it prints the atoms that the rules derive from the new facts.

examples:
  pysym apply expenses.json examples/tables/expenses_test.csv
  pysym apply shop.json examples/databases/shop
  cat claims.csv | pysym apply expenses.json - --key claim
  pysym apply reaction.json examples/aleph/new_compounds.pl
  pysym apply multiples.json examples/lessons/multiples.jsonl
"""

import argparse
import csv
import re
import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pysym.cli import common
from pysym.cli.main import DONE, NO_ANSWER
from pysym.logic.printer import format_facts

if TYPE_CHECKING:
    from pysym.core.predictions import Predictions

_OPTIONS = ("key", "sheet", "encoding", "decimal", "dates", "form", "keep", "trust")
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model, or FILE#NAME")
    parser.add_argument("data", metavar="DATA", help="the new data; - for CSV on standard input")
    common.add_rules(parser)
    tables, tasks = parser.add_argument_group("tables"), parser.add_argument_group("tasks")
    add = tables.add_argument
    add("--key", metavar="COLUMN", help="print this column in place of the row's number")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    common.add_shared(tables, "--encoding", "--decimal", "--dates")
    add = tasks.add_argument
    add("--keep", action="append", metavar="NAME", help="keep the model's facts of this predicate")
    common.add_shared(tasks, "--trust")
    common.add_shared(parser.add_argument_group("lessons"), "--form")


def execute(args: argparse.Namespace) -> int:
    from pysym.evaluation import applying
    from pysym.solvers.asp_source import NoAnswerSetError

    theory, options = common.read_model(args), {name: getattr(args, name) for name in _OPTIONS}
    with warnings.catch_warnings():
        warnings.showwarning = lambda note, *_: print(f"pysym: {note}", file=sys.stderr)
        if theory.learner not in applying.OF_TASKS:
            _write(applying.predictions(theory, args.data, **options))
            return DONE
        try:
            found = applying.atoms(theory, Path(args.data), **options)
        except NoAnswerSetError as error:
            print(f"pysym: {error}", file=sys.stderr)
            return NO_ANSWER
    sys.stdout.write(format_facts(found, theory.dialect))
    return DONE


def _write(batches: Iterable["Predictions"]) -> None:
    from pysym.progress import progress

    writer = csv.writer(sys.stdout, lineterminator="\n")
    with progress(None, "rows") as bar:
        for index, (key, keys, classes, chances, rules) in enumerate(batches):
            if not index:
                writer.writerow([as_cell(key), "prediction", "probability", "rule"])
            rounded = {chance: "" if chance is None else f"{chance:.6g}" for chance in set(chances)}
            shares = map(rounded.__getitem__, chances)
            writer.writerows(zip(_cells(keys), _cells(classes), shares, _cells(rules), strict=True))
            sys.stdout.flush()
            if not sys.stdout.isatty():
                bar.update(len(keys))


def _cells(values: Sequence[Any]) -> Iterable[Any]:
    changed = {value: cell for value in set(values) if (cell := as_cell(value)) is not value}
    return [changed.get(value, value) for value in values] if changed else values


def as_cell(value: Any) -> Any:
    """A text that a spreadsheet would run as a formula gets the apostrophe that marks text."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
