"""The rules in force, who made each, and what they conclude of a turn or of one case."""

from collections.abc import Collection, Container, Iterable, Mapping
from functools import lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple

from pysym.core.theory import ScoredRule
from pysym.logic import matching
from pysym.logic.ordering import runnable
from pysym.logic.parser import parse_rule
from pysym.logic.terms import Rule, Struct, atom
from pysym.textgames.cases import ActionCase, relations
from pysym.textgames.commonsense import Commonsense
from pysym.textgames.predicates import (
    ADVISED,
    AIMS,
    AVOID,
    CALLS_FOR,
    ENABLES,
    INFORMS,
    JOINED,
    READINGS,
    TEXT_FACTS,
    conclusion,
    is_operator,
    read_action,
    thing_facts,
)
from pysym.textgames.turns import Verb

Standing = Literal["learned", "kept", "written", "deleted"]
"""A rule is the agent's own, or a user has left it as it was, written it, or struck it out."""
ADOPTED = ("kept", "written")
AS_LEARNED = ("learned", "kept")
IN_FORCE = ("learned", *ADOPTED)
Topic = tuple[str, Verb]
"""An aim and a verb. The rules of one topic are learned together."""
OPERATOR = "operator"
LINKS: Topic = (ENABLES, ("", 0))
CALLS: Topic = (CALLS_FOR, ("", 0))
HEARSAY: Topic = (JOINED, ("", 0))
ORDER = (CALLS_FOR, ADVISED, ENABLES, INFORMS, AVOID, JOINED, OPERATOR)
"""That of the aims in a printed theory."""


class RuleEntry(NamedTuple):
    rule: Rule
    bits: float
    standing: Standing


class Rulebook:
    """The agent's own rules, around those that a user has put in force."""

    def __init__(self, depth: int, verbs: Iterable[Verb] = ()) -> None:
        self.depth, self.verbs = depth, frozenset(verbs)
        self.topics: dict[Topic, list[RuleEntry]] = {}
        self.commonsense = Commonsense()

    def rules(self, standings: Container[str] = IN_FORCE, topic: Topic | None = None) -> list[Rule]:
        """The rules of some standings, on one topic or on all."""
        groups = [self.topics.get(topic, [])] if topic else self.topics.values()
        return [each.rule for group in groups for each in group if each.standing in standings]

    def operators(self) -> list[Rule]:
        """The preconditions and effects in force."""
        return [r for topic in self.topics if topic[0] == OPERATOR for r in self.rules(topic=topic)]

    def has_advice(self, verb: Verb) -> bool:
        """Whether any rule concludes something of this verb's actions."""
        return any(self.rules(topic=(aim, verb)) for aim in AIMS)

    def phrases(self) -> set[str]:
        """The words that mean something between two names."""
        atoms = (each.atom for rule in self.rules(topic=HEARSAY) for each in rule.body)
        return {str(fact.args[1]) for fact in atoms if fact.signature == (JOINED, 3)}

    def is_settled(self, topic: Topic) -> bool:
        """Whether a user has had any say in the topic's rules."""
        return any(each.standing != "learned" for each in self.topics.get(topic, ()))

    def learn(self, topic: Topic, rules: Mapping[Rule, float]) -> None:
        """Replace the agent's own rules on a topic with these, each with its bits."""
        users = [each for each in self.topics.get(topic, ()) if each.standing != "learned"]
        settled = {str(each.rule) for each in users}
        own = [
            RuleEntry(rule, rules[rule], "learned") for rule in rules if str(rule) not in settled
        ]
        self.topics[topic] = users + own

    def standings(self) -> dict[str, Standing]:
        """The standing of each rule, by its text."""
        return {str(each.rule): each.standing for group in self.topics.values() for each in group}

    def edited(
        self, rules: Iterable[ScoredRule], background: str, was: Mapping[str, Standing], keep: bool
    ) -> "Rulebook":
        """A rulebook of these rules, given those that there were. With `keep`, all are adopted."""
        book, given = Rulebook(self.depth, self.verbs), {str(each.rule): each for each in rules}
        for text, scored in given.items():
            if was.get(text) in AS_LEARNED:
                book._add(scored.rule, scored.bits, "kept" if keep else was[text])
            else:
                book._add(scored.rule, 0.0, "written")
        for text, standing in was.items():
            if text not in given and standing != "written":
                book._add(parse_rule(text), 0.0, "deleted")
        book.commonsense = Commonsense(
            background, filterfalse(is_operator, book.rules(["written"]))
        )
        return book

    def conclude(self, facts: list[Struct]) -> tuple[dict[Struct, Rule | None], list[Struct]]:
        """What holds of a turn's actions, each with its rule, and the user's atoms that hold.

        No rule means that the background concluded it. Learned `enables` rules are left to clingo.
        """
        found: dict[Struct, Rule | None] = {}
        shown, written = [], self.commonsense.rules
        topics = (topic for topic in self.topics if topic[0] not in (ENABLES, OPERATOR))
        learned = [rule for topic in topics for rule in self.rules(AS_LEARNED, topic)]
        if not self.commonsense.is_empty:
            shown = self.commonsense.solve(learned, facts)
            own = (*AIMS, *READINGS)
            heads = (a for a in shown if a.name in own or read_action(a).signature in self.verbs)
            found = dict.fromkeys(map(conclusion, heads))
        index: dict[str, Collection[Struct]] = {**matching.index([*facts, *shown])}
        index |= {name: frozenset(index[name]) for name, _ in TEXT_FACTS if name in index}
        for rule in reversed([*written, *learned]):
            found |= dict.fromkeys(map(conclusion, matching.derived(rule, index)), rule)
        return found, shown

    def fires(self, rules: Iterable[Rule], case: ActionCase) -> bool:
        """Whether any of the rules fires on the case, going by its traits alone."""
        action, facts = case.action, _case_facts(case, self.depth, self.verbs)
        heads = (conclusion(head) for rule in rules for head in matching.derived(rule, facts))
        return any(read_action(head.args[0]) == action for head in heads)

    def covers(self, aim: str, case: ActionCase, standings: Container[str] = IN_FORCE) -> bool:
        """Whether a rule of these standings concludes this of the case."""
        rules = self.rules(standings, (aim, case.signature))
        return bool(rules) and self.fires(rules, case)

    def is_withdrawn(self, aim: str, case: ActionCase) -> bool:
        """Whether the user has deleted a rule for the case, and left no other."""
        return self.covers(aim, case, ["deleted"]) and not self.covers(aim, case, ADOPTED)

    def _add(self, rule: Rule, bits: float, standing: Standing) -> None:
        entry = RuleEntry(rule if is_operator(rule) else runnable(rule), bits, standing)
        self.topics.setdefault(_topic(rule), []).append(entry)


def _topic(rule: Rule) -> Topic:
    if is_operator(rule):
        causes = [each.atom for each in rule.body if each.atom.signature == ("applied", 1)]
        return OPERATOR, read_action([*causes, rule.head][0].args[0]).signature
    aim, args = conclusion(rule.head)
    if aim in READINGS:
        return CALLS if aim == CALLS_FOR else HEARSAY
    return LINKS if aim == ENABLES else (aim, read_action(args[0]).signature)


@lru_cache(maxsize=1 << 12)
def _case_facts(case: ActionCase, depth: int, verbs: frozenset[Verb]) -> matching.FactIndex:
    facts = [fact for thing in case.things for fact in thing_facts(thing, depth, verbs)]
    facts += [atom(each.value, *case.action.things) for each in relations(case, depth)]
    return matching.index(facts)
