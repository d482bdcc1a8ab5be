"""Patterns as programs: those that users write, and the theory that a labeler prints."""

from collections.abc import Sequence
from dataclasses import replace

from pysym.core import bits
from pysym.core.theory import ScoredRule, Theory
from pysym.core.unfold import unfold
from pysym.errors import InputError, LimitError
from pysym.files import StrPath, read_text
from pysym.labels.patterns import Pattern, to_pattern
from pysym.labels.signals import Features, number_column
from pysym.logic.parser import parse_rules
from pysym.logic.terms import Literal, Rule, Struct, atom, variables
from pysym.logic.translate import recursive_predicates
from pysym.solvers import encodings
from pysym.tables.checks import Check
from pysym.tables.program import ARITIES, ROW, places_of, side_facts, to_facts
from pysym.tabular.columns import Table
from pysym.tabular.reader import text_column
from pysym.tabular.sheet import Cells

MAX_UNFOLDED = 1000
"""The most patterns that one rule of a user's may stand for."""


def read_patterns(path: StrPath) -> list[Pattern]:
    """The file's `label` rules, with the helpers that they call written out."""
    rules, patterns = parse_rules(read_text(path), where=str(path)), []
    helpers = [rule for rule in rules if rule.head.signature != ("label", 2)]
    called = {literal.atom.signature for rule in rules for literal in rule.body}
    recursive = recursive_predicates(helpers)
    # The helpers are checked before any is written out.
    for number, rule in sorted(enumerate(rules, 1), key=lambda each: each[1].head.name == "label"):
        try:
            if (signature := rule.head.signature) == ("label", 2):
                patterns += _patterns(rule, helpers)
            elif signature in ARITIES.items():
                raise InputError("this predicate comes from the signal, and cannot be defined")
            elif signature in recursive:
                raise InputError("a helper cannot be recursive")
            elif signature not in called:
                raise InputError("no rule calls it, and a pattern's head must be label(R,Name)")
        except InputError as error:
            raise InputError(f"{path}: rule {number}, for {rule.head}: {error}") from None
    return patterns


def _patterns(rule: Rule, helpers: Sequence[Rule]) -> list[Pattern]:
    """A pattern is a conjunction, so each way in which the rule can hold becomes one."""
    defined, found = {helper.head.signature for helper in helpers}, list[Pattern]()
    for head, body in unfold(rule, helpers, MAX_UNFOLDED):
        tests = [x for x in body if x.atom.name in ("=", "!=") and not any(variables(x.atom))]
        if any(((a.args[0] == a.args[1]) == (a.name == "=")) == no for a, no in tests):
            continue
        denied = [literal for literal in body if literal.atom.signature in defined]
        for literal in (x for x in denied if set(variables(x.atom)) - {head.args[0]}):
            raise InputError(f"in {literal}, the signal must be the only variable: add a helper")
        plain = tuple(literal for literal in body if literal not in (*denied, *tests))
        pattern = to_pattern(Rule(head, plain), "user")
        ways = [pattern.checks]
        for literal in denied:
            for banned in _patterns(Rule(head, (Literal(literal.atom),)), helpers):
                failures = [other for check in banned.checks for other in _failures(check)]
                ways = [tuple(dict.fromkeys((*way, check))) for way in ways for check in failures]
                if len(found) + len(ways) > MAX_UNFOLDED:
                    raise LimitError(f"{literal} has over {MAX_UNFOLDED:,} alternatives")
        found += [replace(pattern, checks=way) for way in ways]
    return found


def _failures(check: Check) -> list[Check]:
    """The ways in which a check can fail."""
    opposite = check._replace(negated=not check.negated)
    return [opposite, Check(check.column, "missing")] if check.kind == "number" else [opposite]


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
        background=encodings.encoding("first_match"),
        data_bits=sum(pattern.wrong for pattern in patterns) * bits.exception(verdicts, labels),
        raw_bits=verdicts * bits.choice(labels),
    )


def signal_facts(features: Features, patterns: Sequence[Pattern]) -> list[Struct]:
    """A feature is read both as a text and, where it is one, as a number."""
    checks = [check for pattern in patterns for check in pattern.checks]
    names = [*features, *(check.column for check in checks)]
    cells = {name: Cells([features.get(name)]) for name in names}
    texts = Table(1, {name: text_column(cell) for name, cell in cells.items()})
    numbers = Table(1, {name: number_column(cell) for name, cell in cells.items()})
    spelt = ["spelt"] if any(check.kind == "spelt" for check in checks) else []
    facts = [
        *to_facts(texts, [1], {}, ["value", "word", "starts", "missing", *spelt]),
        *to_facts(numbers, [1], places_of(checks), ["number", "scaled"]),
        *side_facts(numbers, [1], checks),
    ]
    return list(dict.fromkeys(facts))
