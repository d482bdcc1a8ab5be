"""Options and output that several commands share."""

import argparse
import json
import os
import sys
from typing import TYPE_CHECKING

from pysym.cli.main import DONE, NO_ANSWER

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def positive_int(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="MODEL.json", help="save the model, with .lp and .pl beside it"
    )
    parser.add_argument("--json", action="store_true", help="print the theory as JSON")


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

        export(theory, args.output, inputs(args))
    elif args.output:
        older = "; the file of that name is an older model" if os.path.isfile(args.output) else ""
        print(f"pysym: with no rules, {args.output} is not saved{older}", file=sys.stderr)
    return DONE if theory.rules else NO_ANSWER
