"""A theory with a user's rules in place of its own."""

from dataclasses import replace

from pysym.core.theory import ScoredRule, Theory
from pysym.logic.parser import parse_rules
from pysym.logic.printer import format_rule


def edited(theory: Theory, text: str, where: str) -> Theory:
    """The theory with the rules of `text`. Those that it already had keep their figures."""
    known = {format_rule(scored.rule, theory.dialect): scored for scored in theory.rules}
    rules = tuple(
        known.get(format_rule(rule, theory.dialect), ScoredRule(rule, 0.0, None, None))
        for rule in parse_rules(text, theory.dialect, where)
    )
    return replace(theory, rules=rules)
