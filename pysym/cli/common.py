"""Options and output that several commands share. A flag has one meaning in all of them."""

import argparse
import json
import math
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pysym.cli.main import DONE, NO_ANSWER
from pysym.errors import InputError
from pysym.files import read_text

if TYPE_CHECKING:
    from pysym.core.learner import Learner
    from pysym.core.theory import Theory

_LEARNERS = {
    "database": "databases.model.DatabaseList",
    "frames": "frames.agent.CuriousAgent",
    "lesson": "lessons.reasoner.Reasoner",
    "policy": "worlds.policy.agent.PolicyAgent",
    "table": "tables.model.DecisionList",
    "text": "textgames.agent.TextAgent",
    "world": "worlds.agent.WorldAgent",
}
"""The class that takes up each kind of model. The other kinds are their theories and no more."""


def positive_int(text: str) -> int:
    """An option's type: a whole number from 1 up."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    """An option's type: a time above 0."""
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


_SHARED: dict[str, dict[str, Any]] = {
    "--seed": {"type": _seed, "default": 0, "metavar": "N", "help": "the random seed (default 0)"},
    "--timeout": {"type": seconds, "metavar": "SECONDS"},
    "--steps": {"type": positive_int, "metavar": "N"},
    "--episodes": {"type": positive_int, "metavar": "N"},
    "--workers": {"type": positive_int, "metavar": "N"},
    "--scheduler": {"metavar": "ADDRESS", "help": "spread the work over this Dask cluster"},
    "--background": {
        "action": "append",
        "default": [],
        "metavar": "FILE.lp",
        "help": "your own knowledge; may be repeated",
    },
    "--trust": {
        "action": "store_true",
        "help": "let Prolog write files, run programs and open sockets",
    },
    "--encoding": {"metavar": "NAME", "help": "the text encoding (default: detected)"},
    "--decimal": {
        "choices": [".", ","],
        "metavar": "MARK",
        "help": ". or , where a file leaves the decimal mark in doubt",
    },
    "--dates": {"choices": ["dmy", "mdy"], "help": "the order in dates, where it is in doubt"},
    "--form": {
        "metavar": "FIELD",
        "help": "the field that holds an episode's text (default: episode, symbols or english)",
    },
}


def add_shared(parser: "argparse._ActionsContainer", *flags: str, **own: Any) -> None:
    """Add shared options to a parser or a group. `own` is this command's help, or its default."""
    for flag in flags:
        parser.add_argument(flag, **_SHARED[flag] | own)


def refuse_other_kinds(args: argparse.Namespace, *own: str) -> None:
    """An option for another kind of input would be ignored. `own` is as in the groups' titles."""
    for flag, kinds in args.kinds.items():
        if not any(each in kinds for each in own):
            raise InputError(f"{flag} is for {kinds}, not for {own[0]}")


def add_output(parser: argparse.ArgumentParser) -> None:
    """The options that `deliver` obeys."""
    parser.add_argument(
        "-o", "--output", metavar="MODEL.json", help="save the model, with .lp and .pl beside it"
    )
    parser.add_argument("--json", action="store_true", help="print the theory as JSON")


def add_rules(parser: argparse.ArgumentParser) -> None:
    """The option that `adopt_rules` and `read_model` obey."""
    parser.add_argument(
        "--rules", metavar="FILE.lp", help="run with these rules, such as an edited export"
    )


def adopt_rules(learner: Any, args: argparse.Namespace) -> None:
    """Put the rules of `--rules` in force, if it was given."""
    if args.rules is not None:
        learner.adopt(read_text(args.rules), args.rules)


def read_model(args: argparse.Namespace) -> "Theory":
    """The model that the command names, with the rules of `--rules`. Its file is not changed."""
    from pysym.core.saving import edited_export
    from pysym.core.theory import load

    theory = load(args.model)
    if args.rules is None:
        if path := edited_export(theory, args.model):
            print(f"pysym: to run the edited {path}, give it as --rules", file=sys.stderr)
        return theory
    text = read_text(args.rules)
    edited = theory.edited(text, args.rules)
    if theory.learner not in _LEARNERS or edited == theory:
        return edited
    if edited.background == theory.background:
        text = str(edited)  # an older model's export has the encodings of its own day
    module, _, name = _LEARNERS[theory.learner].rpartition(".")
    learner: Learner = getattr(import_module(f"pysym.{module}"), name).from_theory(theory)
    return learner.adopt(text, args.rules).theory


def deliver(theory: "Theory", args: argparse.Namespace) -> int:
    """Print the theory and save it, as the options of `add_output` ask; give the exit status."""
    if args.json:
        data = {k: v for k, v in theory.to_data().items() if k not in ("background", "state")}
        print(json.dumps(data, indent=1, ensure_ascii=False))
    else:
        print(theory)
    if args.output and theory.rules:
        from pysym.cli.precheck import inputs
        from pysym.core.saving import export

        export(theory, args.output, inputs(args), _query(theory))
    elif args.output:
        older = "; the file of that name is an older model" if os.path.isfile(args.output) else ""
        print(f"pysym: with no rules, {args.output} is not saved{older}", file=sys.stderr)
    return DONE if is_answer(theory) else NO_ANSWER


def _query(theory: "Theory") -> str:
    """The model as SQL, if it is of a table or a database and can be written so."""
    if theory.learner not in ("table", "database"):
        return ""
    from pysym.databases.sql import to_sql

    try:
        return to_sql(theory)
    except InputError as error:
        print(f"pysym: no .sql is written: {error}", file=sys.stderr)
        return ""


def is_answer(theory: "Theory") -> bool:
    """Whether it covers what it must, if that is known; otherwise, whether it has any rules."""
    fits = theory.figures.get("fits")
    return bool(theory.rules if fits is None else fits)
