"""Ask Prolog about a saved model. With no goal, open a Prolog toplevel on it.

examples:
  pysym query family.json "grandparent(ann, X)"
  pysym query family.json "grandparent(ann, eve)" --why
  pysym query family.json "grandparent(zoe, X)" --fact "parent(zoe,hal)" --why-not
"""

import argparse
import json

from pysym.cli import common
from pysym.cli.main import DONE, NO_ANSWER
from pysym.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model, or FILE#NAME")
    parser.add_argument("goal", nargs="?", metavar="GOAL", help="a Prolog goal")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--why", action="store_true", help="print a proof tree")
    kind.add_argument("--why-not", action="store_true", help="name the literals that block it")
    kind.add_argument("--json", action="store_true", help="print the answers as JSON")
    parser.add_argument(
        "--fact",
        action="append",
        default=[],
        metavar="ATOM",
        help="a fact that holds for this query; may be repeated",
    )
    parser.add_argument(
        "--trust",
        action="store_true",
        help="let the model write files, run programs and open sockets",
    )
    common.add_rules(parser)


def execute(args: argparse.Namespace) -> int:
    from pysym.core import query

    theory = common.read_model(args)
    if args.goal is None:
        if args.why or args.why_not or args.json:
            raise InputError("--why, --why-not and --json need a goal")
        query.toplevel(theory, args.fact, args.trust)
        return DONE
    if args.why:
        proof = theory.why(args.goal, args.fact, trust=args.trust)
        print(proof or "false.")
        return DONE if proof else NO_ANSWER
    if args.why_not:
        reasons = theory.why_not(args.goal, args.fact, trust=args.trust)
        print("\n".join(reasons) or "Nothing blocks it: the goal holds.")
        return DONE if reasons else NO_ANSWER
    answers = theory.query(args.goal, args.fact, trust=args.trust)
    lines = [", ".join(f"{k} = {v}" for k, v in answer.items()) or "true." for answer in answers]
    print(json.dumps(answers, ensure_ascii=False) if args.json else "\n".join(lines) or "false.")
    return DONE if answers else NO_ANSWER
