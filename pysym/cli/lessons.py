"""`pysym solve` on a lesson: episodes and their answers, in JSON Lines."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("lessons (TASK is a .jsonl or .jsonl.gz file)")
    group.add_argument(
        "--form",
        metavar="FIELD",
        help="the field that holds an episode's text (default: episode, symbols or english)",
    )
    group.add_argument(
        "--effort", type=float, default=1.0, metavar="X", help="search X times as far (default 1)"
    )


def solve(args: argparse.Namespace) -> "Theory":
    from pysym.lessons.jsonl import solve_lesson
    from pysym.lessons.reasoner import Reasoner

    reasoner = Reasoner(args.more, effort=args.effort, seed=args.seed)
    return solve_lesson(reasoner, args.task, args.test, args.form, args.timeout)
