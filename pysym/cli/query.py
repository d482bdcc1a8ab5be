"""Ask Prolog about a saved model. With no goal, open a Prolog toplevel on it.

examples:
  pysym query family.json "grandparent(ann, X)"
  pysym query family.json "grandparent(ann, eve)" --why
  pysym query family.json "grandparent(zoe, X)" --fact "parent(zoe,hal)" --why-not
  pysym query seating.json "sits(G, T)" --context examples/answer_sets/party.lp --brave
"""

import argparse
import json
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from pysym.cli import common
from pysym.cli.main import DONE, NO_ANSWER
from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory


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
        "--context", metavar="FILE.lp", help="an ASP program that holds for this query"
    )
    sets = parser.add_mutually_exclusive_group()
    sets.add_argument("--brave", action="store_true", help="what holds in some answer set")
    sets.add_argument("--cautious", action="store_true", help="what holds in every answer set")
    parser.add_argument(
        "--ignore-costs",
        action="store_true",
        help="under weak constraints, all answer sets and not only the optimal ones",
    )
    common.add_shared(parser, "--trust")
    common.add_rules(parser)


def execute(args: argparse.Namespace) -> int:
    from pysym.core import query

    is_about_sets = args.brave or args.cautious
    if is_about_sets and (args.goal is None or args.why or args.why_not):
        raise InputError("--brave and --cautious need a goal, and give no --why or --why-not")
    if args.ignore_costs and not is_about_sets:
        raise InputError("--ignore-costs needs --brave or --cautious")
    theory = _in_context(common.read_model(args), args.context)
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
    answers = theory.query(
        args.goal,
        args.fact,
        trust=args.trust,
        brave=args.brave,
        cautious=args.cautious,
        optimal=not args.ignore_costs,
    )
    if is_about_sets and not args.ignore_costs:
        from pysym.core.entailment import has_costs

        if has_costs(theory):
            print("pysym: of the optimal answer sets; --ignore-costs asks all", file=sys.stderr)
    lines = [", ".join(f"{k} = {v}" for k, v in answer.items()) or "true." for answer in answers]
    print(json.dumps(answers, ensure_ascii=False) if args.json else "\n".join(lines) or "false.")
    return DONE if answers else NO_ANSWER


def _in_context(theory: "Theory", path: str | None) -> "Theory":
    if path is None:
        return theory
    if theory.dialect != "asp":
        raise InputError("--context is for ASP models; give a Prolog model its facts with --fact")
    from pysym.solvers.asp_source import Source, join, labelled, read_sources

    own = join([Source("model", theory.background)])
    return replace(theory, background=f"{own}\n{labelled(read_sources([path]))}")
