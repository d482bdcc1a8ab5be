"""`pysym solve --sequence`."""

import argparse
from typing import TYPE_CHECKING

from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def solve(args: argparse.Namespace) -> "Theory":
    from pysym.sequences.predict import sequence_theory

    theory = sequence_theory(args.sequence, args.timeout)
    if theory.figures["terms"] < 2:
        raise InputError("--sequence needs at least two terms, such as 1,1,2,3,5 or abacad")
    return theory
