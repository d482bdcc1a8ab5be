"""`pysym solve DATA --target COLUMN`: a decision list from a table or a database."""

import argparse
import math
import signal
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pysym.cli.common import add_shared
from pysym.deadline import Deadline
from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory

_OPTIONS = (
    *("target", "rules", "ignore", "predict", "sample_weight", "noisy", "timeout", "seed"),
    *("sheet", "encoding", "decimal", "dates"),
)
"""Those that Python takes as they are."""


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options for tables and databases to `solve`."""
    group = parser.add_argument_group("tables (with --target)")
    group.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="a column not to use"
    )
    group.add_argument("--rules", metavar="FILE.lp", help="your own rules, which come first")
    group.add_argument(
        "--sheet",
        metavar="NAME",
        help="the sheet of a workbook (default: all that have the target)",
    )
    group.add_argument(
        "--detail",
        type=float,
        metavar="X",
        help="above 1 gives more rules, below 1 fewer (default: 1)",
    )
    group.add_argument(
        "--predict",
        choices=["class", "number"],
        help="what the target is (default: a number if it has many, unless they are codes)",
    )
    group.add_argument("--sample-weight", metavar="COLUMN", help="the column of each row's weight")
    group.add_argument(
        "--class-weight",
        action="append",
        metavar="CLASS=W",
        help="multiply a class's shares, or make all weigh the same with `balanced`",
    )
    add_shared(group, "--encoding", "--decimal", "--dates")
    parser.add_argument_group("databases (with --target TABLE.COLUMN)").add_argument(
        "--link",
        action="append",
        default=[],
        metavar="CHILD.COLUMN=PARENT.COLUMN",
        help="a foreign key that is not declared, or is inferred wrongly",
    )


def solve(args: argparse.Namespace) -> "Theory":
    """The list that has been found by the timeout, or by the first Ctrl-C."""
    from pysym.databases.solve import row_task
    from pysym.tables.question import RowQuestion

    question, deadline = (
        RowQuestion(knowledge=args.more, **options(args)),
        _UntilInterrupted(args.timeout),
    )
    task = row_task(args.task, question, deadline)
    before = signal.signal(signal.SIGINT, deadline.interrupt)
    try:
        theory = task.theory(question.settings(deadline), args.test, hold_out=not args.folds)
    finally:
        signal.signal(signal.SIGINT, before)
    return replace(theory, figures={**theory.figures, "interrupted": deadline.interrupted})


def options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `pysym.solve_database`."""
    return {
        **{name: getattr(args, name) for name in _OPTIONS},
        "links": args.link,
        "detail": math.inf if args.exact else args.detail,
        "class_weight": _class_weight(args.class_weight),
    }


def _class_weight(given: list[str] | None) -> dict[str, float] | str | None:
    if given is None or given == ["balanced"]:
        return given[0] if given else None
    try:
        pairs = (each.rpartition("=") for each in given)
        return {name: float(weight) for name, _, weight in pairs}
    except ValueError:
        raise InputError("--class-weight takes `balanced` alone, or CLASS=W for each") from None


class _UntilInterrupted(Deadline):
    """The first Ctrl-C ends the search, which keeps its rules. A second ends the command."""

    interrupted = False

    def interrupt(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    def left(self) -> float:
        return 0.0 if self.interrupted else super().left()
