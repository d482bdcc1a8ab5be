"""`pysym solve --sequence`."""

import argparse
from typing import TYPE_CHECKING

from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def solve(args: argparse.Namespace) -> "Theory":
    """The theory of `--sequence`; the files named beside it are its background."""
    from pysym.sequences.predict import sequence_theory

    paths = [] if args.task is None else [args.task, *args.more]
    for path in paths:
        if not path.lower().endswith(".lp"):
            raise InputError(f"{path}: only .lp background files can go with --sequence")
    theory = sequence_theory(args.sequence, args.timeout, background=paths)
    if theory.figures["terms"] < 2:
        raise InputError("--sequence needs at least two terms, such as 1,1,2,3,5 or abacad")
    return theory
