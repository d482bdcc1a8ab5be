"""`pysym solve` on a lesson: episodes and their answers, in JSON Lines or as bAbI's stories."""

import argparse
from typing import TYPE_CHECKING

from pysym.cli.common import add_shared

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("lessons (TASK is a .jsonl file, or stories in bAbI's .txt)")
    add_shared(group, "--form")
    group.add_argument(
        "--effort", type=float, default=1.0, metavar="X", help="search X times as far (default 1)"
    )
    group.add_argument(
        "--max-error",
        type=float,
        default=0.1,
        metavar="SHARE",
        help="abstain if held-out episodes show more wrong answers than this (default 0.1)",
    )


def solve(args: argparse.Namespace) -> "Theory":
    from pysym.lessons.jsonl import solve_lesson
    from pysym.lessons.reasoner import Reasoner

    reasoner = Reasoner(args.more, effort=args.effort, seed=args.seed, max_error=args.max_error)
    return solve_lesson(reasoner, args.task, args.test, args.form, args.timeout)
