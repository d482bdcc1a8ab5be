"""Patterns as programs: those that users write, and the theory that a labeler prints."""

from collections.abc import Sequence

from pysym.core import bits
from pysym.core.theory import ScoredRule, Theory
from pysym.errors import InputError
from pysym.files import StrPath, read_text
from pysym.labels.patterns import Pattern, to_pattern
from pysym.labels.signals import Features
from pysym.logic.parser import parse_rules
from pysym.logic.terms import Rule, Struct, atom
from pysym.solvers import asp
from pysym.tables.columns import Kind, to_table
from pysym.tables.program import ROW, places_of, to_facts


def read_patterns(path: StrPath) -> list[Pattern]:
    patterns = []
    for number, rule in enumerate(parse_rules(read_text(path), where=str(path)), 1):
        try:
            patterns.append(to_pattern(rule, "user"))
        except InputError as error:
            raise InputError(f"{path}: rule {number}, for {rule.head}: {error}") from None
    return patterns


def to_theory(patterns: Sequence[Pattern]) -> Theory:
    ranked = sorted(patterns, key=lambda p: (p.status != "graduated", -p.weight, p.id))
    rules = tuple(
        ScoredRule(
            Rule(atom("rule", number, ROW, pattern.label), pattern.rule.body),
            pattern.bits,
            pattern.right,
            pattern.wrong,
            f"{pattern.name}, {pattern.status}, weight {pattern.weight:.2f}: {pattern}",
        )
        for number, pattern in enumerate(ranked, 1)
    )
    # The data are the verdicts in the patterns' records.
    verdicts = sum(pattern.right + pattern.wrong for pattern in patterns)
    labels = max(2, len({pattern.label for pattern in patterns}))
    return Theory(
        rules,
        "labels",
        background=asp.encoding("first_match"),
        data_bits=sum(pattern.wrong for pattern in patterns) * bits.exception(verdicts, labels),
        raw_bits=verdicts * bits.choice(labels),
    )


def signal_facts(features: Features, patterns: Sequence[Pattern]) -> list[Struct]:
    """A feature is read both as a text and, where it is one, as a number."""
    checks = [check for pattern in patterns for check in pattern.checks]
    names = [*features, *(check.column for check in checks)]
    readings: list[tuple[Kind, tuple[str, ...]]] = [
        ("text", ("value", "word", "starts", "missing")),
        ("number", ("number", "scaled")),
    ]
    facts: list[Struct] = []
    for kind, wanted in readings:
        table = to_table([features], dict.fromkeys(names, kind))
        facts += to_facts(table, [1], places_of(checks), wanted)
    return list(dict.fromkeys(facts))
