"""`pysym solve --folds N`: the theory of all the data, with its cross-validated figures."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pysym.cli import tables
from pysym.errors import InputError
from pysym.lessons.babi import is_lesson

if TYPE_CHECKING:
    from pysym.core.theory import Theory
    from pysym.evaluation.scores import CrossValidation


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the option to `solve`."""
    parser.add_argument(
        "--folds", type=_count, metavar="N", help="also cross-validate, in N stratified folds"
    )


def validated(theory: "Theory", args: argparse.Namespace) -> "Theory":
    """The theory with the figures of `--folds`, if it was given."""
    figures = theory.figures
    if not args.folds or figures.get("stopped") == "interrupted" or figures.get("interrupted"):
        return theory
    if args.sequence is not None:
        raise InputError("--folds needs separate cases, and a sequence is one")
    from pysym.evaluation.folds import cross_validate

    if args.target is not None:
        options = tables.options(args)
    elif is_lesson(args.task):
        options = {n: getattr(args, n) for n in ("form", "effort", "max_error", "seed", "timeout")}
    else:
        options = task_settings(args)
    options |= {"folds": args.folds, "workers": args.workers, "scheduler": args.scheduler}
    return with_scores(theory, cross_validate(Path(args.task), *args.more, **options))


def with_scores(theory: "Theory", scores: "CrossValidation") -> "Theory":
    """They are printed as a comment, and saved among the figures."""
    figures = {**theory.figures, "cross_validation": scores.figures}
    return replace(theory, notes=(*theory.notes, *str(scores).split("\n")), figures=figures)


def task_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `pysym.solve` that hold for any number of tasks or folds."""
    names = ("timeout", "max_vars", "max_body", "seed", "trust", "closed_world")
    return {
        "mode": "exact" if args.exact else "noisy" if args.noisy else "auto",
        "prove": args.prove or args.all_opt,
        "constants": dict(args.const or ()),
        **{name: getattr(args, name) for name in names},
    }


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 1")
    return int(text)
