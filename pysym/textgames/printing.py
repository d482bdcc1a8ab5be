"""The agent's knowledge as a theory: its rules with their figures, and the program around them."""

from collections.abc import Iterator

from pysym.core import bits
from pysym.core.theory import ScoredRule
from pysym.logic.printer import format_facts
from pysym.logic.terms import Rule, Struct
from pysym.solvers import encodings
from pysym.textgames.cases import PASSED_OVER, ActionCase
from pysym.textgames.instructions import fires
from pysym.textgames.knowledge import Knowledge
from pysym.textgames.predicates import (
    ADVISED,
    CALLS_FOR,
    ENABLES,
    INFORMS,
    JOINED,
    PROGRAMS,
    bridge,
    thing_facts,
)
from pysym.textgames.rulebook import OPERATOR, ORDER


def scored_rules(knowledge: Knowledge) -> Iterator[ScoredRule]:
    """What the text calls for, what earns a reward or is worth finding out, and the operators.

    The evidence does not record enough of a turn to count an operator, or a rule of the user's.
    """
    book = knowledge.book
    for aim, verb in sorted(
        book.topics, key=lambda topic: (ORDER.index(topic[0]), topic[0] == OPERATOR and topic[1])
    ):
        for rule, cost, standing in book.topics[aim, verb]:
            if standing == "deleted":
                continue
            if aim in (ENABLES, OPERATOR) or standing == "written":
                yield ScoredRule(rule, cost, None, None)
                continue
            if aim in (CALLS_FOR, JOINED):
                yield ScoredRule(rule, cost, *_reading_counts(rule, knowledge))
                continue
            tallies = knowledge.tallies.get(verb, {})
            met = [tally for case, tally in tallies.items() if book.fires([rule], case)]
            if aim == INFORMS:
                counts = sum(t.informative for t in met), sum(t.uninformative for t in met)
            else:
                counts = sum(t.rewarded for t in met), sum(t.unrewarded for t in met)
            yield ScoredRule(rule, cost, *counts)


def _reading_counts(rule: Rule, knowledge: Knowledge) -> tuple[int, int]:
    if rule.head.name == CALLS_FOR:
        met = [w for each, w in knowledge.instructions.balance.items() if fires([rule], each)]
        return sum(weight > 0 for weight in met), sum(weight < 0 for weight in met)
    words = str(rule.body[0].atom.args[1])
    return knowledge.claims[rule.head.name, words, True], knowledge.claims[
        rule.head.name, words, False
    ]


def data_bits(knowledge: Knowledge) -> tuple[float, float]:
    """The cost of saying which tried cases were rewarded: with the rules, and without.

    A user's rule may read more of a turn than a case remembers, so then neither is measured.
    """
    weights = dict[ActionCase, int]()
    if not knowledge.book.commonsense.rules:
        for verb in knowledge.tallies:
            weights |= knowledge.evidence(ADVISED, verb)
    paid = {case: weight > 0 for case, weight in weights.items() if weight != PASSED_OVER}
    errors = sum(paid[case] != knowledge.book.covers(ADVISED, case) for case in paid)
    return errors * bits.exception(len(paid)), sum(paid.values()) * bits.exception(len(paid))


def whole_background(knowledge: Knowledge) -> str:
    """The chooser, the lines that pysym writes for it, and the user's background."""
    user = knowledge.book.commonsense
    programs = [encodings.encoding(name) for name in PROGRAMS if name not in user.own_programs]
    return "\n".join([*programs, *_own_lines(knowledge), "", user.background])


def users_background(whole: str, knowledge: Knowledge) -> str:
    """The inverse of `whole_background`. A chooser that is not the bundled one is the user's."""
    for name in PROGRAMS:
        if not encodings.is_replaced(name) or encodings.encoding(name).strip() not in whole:
            whole = whole.replace(encodings.bundled(name).text.strip(), "", 1)
    own, kept = set(_own_lines(knowledge)), []
    for line in whole.split("\n"):
        if line in own:
            own.remove(line)
        else:
            kept.append(line)
    text = "\n".join(kept).strip()
    return text + "\n" if text else ""


def glossary(knowledge: Knowledge) -> list[Struct]:
    """What the things that earned rewards are, so that queries have answers without a game."""
    cases = (c for each in knowledge.tallies.values() for c, t in each.items() if t.rewarded)
    things = (thing._replace(marks=()) for case in cases for thing in case.things)
    facts = (f for t in things for f in thing_facts(t, knowledge.depth, knowledge.book.verbs))
    return list(dict.fromkeys(facts))


def _own_lines(knowledge: Knowledge) -> list[str]:
    facts = format_facts(glossary(knowledge)).split("\n")[:-1]
    return [*(str(bridge(verb)) for verb in knowledge.tallies), *facts]
