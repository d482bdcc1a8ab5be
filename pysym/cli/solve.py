"""Learn rules from a task, a table, a database, a lesson or a sequence.

examples:
  pysym solve examples/birds.lp                       # a task in one file
  pysym solve examples/family --prove -o family.json  # a folder: prove the rules, and save them
  pysym solve examples/family examples/lists          # many task folders
  pysym solve examples/answer_sets/policy.las         # contexts and modes, as in FastLAS
  pysym solve examples/aleph/reaction.b --folds 5     # Aleph's files, cross-validated
  pysym solve examples/tables/expenses.csv --target decision
  pysym solve examples/databases/shop --target customer.outcome
  pysym solve examples/lessons/multiples.jsonl examples/lessons/divides.lp
  pysym solve examples/stories/cargo.txt              # stories, in bAbI's format
  pysym solve --sequence 1,1,2,3,5
  pysym solve --sequence 31,28,31,30,31 examples/sequences/months.lp
"""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pysym.cli import common, folds, lessons, tables
from pysym.cli.common import positive_int
from pysym.cli.main import INTERRUPTED, NO_ANSWER
from pysym.databases.detection import is_database, is_sqlite
from pysym.errors import InputError
from pysym.lessons.babi import is_lesson

if TYPE_CHECKING:
    from pysym.core.theory import Theory

_TABLES = (".csv", ".tsv", ".parquet", ".xlsx")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "task",
        nargs="?",
        metavar="TASK",
        help="a task folder, a program, a table, a database or a lesson",
    )
    add("more", nargs="*", metavar="MORE", help="more .lp files, or more task folders")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--exact", action="store_true", help="the smallest theory with no errors")
    kind.add_argument("-n", "--noisy", action="store_true", help="the theory with the fewest bits")
    common.add_shared(parser, "--timeout", help="then print the best theory so far")
    add("--test", metavar="FILE", help="score the theory on these unseen examples")
    common.add_shared(parser, "--seed")
    folds.configure(parser)
    common.add_shared(parser, "--workers", help="processes for many tasks or folds")
    common.add_shared(parser, "--scheduler")
    common.add_output(parser)

    group = parser.add_argument_group("tasks")
    add = group.add_argument
    add("--prove", action="store_true", help="go on until the theory is proved optimal")
    add("--closed-world", action="store_true", help="the positives are complete: all else is false")
    add(
        "--alternatives", type=positive_int, metavar="N", help="also print the N next best theories"
    )
    add("-c", "--const", type=_constant, action="append", metavar="NAME=VALUE", help="as in clingo")
    add("--max-body", type=positive_int, metavar="N", help="the most literals in a body")
    add("--max-vars", type=positive_int, metavar="N", help="the most variables in a rule")
    add("--test-background", metavar="FILE", help="the background for --test, if it is another")
    common.add_shared(group, "--trust")
    add("--dump", metavar="FILE.lp", help="write the selection problem for plain clingo")
    add("-v", "--nuwls", action="count", help="accepted from Popper's command line; no effect")
    add("--all-opt", action="store_true", help="Popper's flag: as --prove, for one of the optima")

    parser.add_argument(
        "--sequence", metavar="TERMS", help="integers or letters; --sequence=-1,2 if negative"
    )
    parser.add_argument(
        "--target", metavar="COLUMN", help="the column to predict; TABLE.COLUMN in a database"
    )
    tables.configure(parser)
    lessons.configure(parser)


def execute(args: argparse.Namespace) -> int:
    if args.task is None and args.sequence is None:
        raise InputError("give a TASK or --sequence")
    if args.rules is not None and args.target is None:
        raise InputError("solve takes --rules with a table; give a task its rules as MORE files")
    _refuse_unused(args)
    has_folders = args.sequence is None and any(Path(path).is_dir() for path in args.more)
    if has_folders or (args.scheduler and not args.folds):
        from pysym.cli import many

        return many.solve(args)
    theory = folds.validated(_learn(args), args)
    status = common.deliver(theory, args)
    if theory.figures.get("stopped") == "interrupted" or theory.figures.get("interrupted"):
        return INTERRUPTED
    return NO_ANSWER if args.exact and theory.figures.get("exact") is False else status


def _learn(args: argparse.Namespace) -> "Theory":
    if args.sequence is not None:
        from pysym.cli import sequences

        return sequences.solve(args)
    name = args.task.lower()
    if args.target is not None:
        return tables.solve(args)
    if is_sqlite(args.task):
        raise InputError(f"{args.task} is a database: give --target TABLE.COLUMN")
    if name.endswith(_TABLES):
        raise InputError(f"{args.task} is a table: say which column to predict with --target")
    if is_lesson(args.task):
        return lessons.solve(args)
    from pysym.tasks.solve import solve

    if args.all_opt:
        print("pysym: --all-opt: printing one optimal theory, not all", file=sys.stderr)
    return solve(
        Path(args.task),
        *args.more,
        **folds.task_settings(args),
        test=args.test,
        test_background=args.test_background,
        dump=args.dump,
        alternatives=args.alternatives or 0,
    )


def _refuse_unused(args: argparse.Namespace) -> None:
    if args.sequence is not None:
        common.refuse_other_kinds(args, "sequences")
        if args.test:
            raise InputError("--test needs separate cases, and a sequence is one")
    elif args.target is not None and is_database(args.task):
        common.refuse_other_kinds(args, "databases", "tables")
    elif args.target is not None:
        common.refuse_other_kinds(args, "tables")
    elif is_lesson(args.task):
        common.refuse_other_kinds(args, "lessons")
    elif not args.task.lower().endswith(_TABLES) and not is_sqlite(args.task):
        common.refuse_other_kinds(args, "tasks")


def _constant(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([a-z]\w*)=(.+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return match[1], match[2]
