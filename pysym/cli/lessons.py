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


def solve(args: argparse.Namespace) -> "Theory":
    from pysym.lessons.files import solve_lesson

    return solve_lesson(args.task, args.more, args.test, args.form, args.timeout)
