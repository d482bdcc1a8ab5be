"""The rules in force, who made each, and what they conclude of a turn or of one case."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal

from pysym.core.theory import ScoredRule
from pysym.errors import InputError
from pysym.logic import matching
from pysym.logic.ordering import runnable
from pysym.logic.parser import parse_rule
from pysym.logic.terms import Rule, Struct, atom
from pysym.textgames.cases import ActionCase, relations
from pysym.textgames.commonsense import Commonsense
from pysym.textgames.predicates import (
    AIMS,
    ENABLES,
    action_term,
    conclusion,
    read_action,
    thing_facts,
)
from pysym.textgames.turns import Verb

Standing = Literal["learned", "kept", "written", "deleted"]
"""A rule is the agent's own, or a user has left it as it was, written it, or struck it out."""
Topic = tuple[str, Verb]
"""An aim and a verb. The rules of one topic are learned together."""
LINKS: Topic = (ENABLES, ("", 0))


class Rulebook:
    """The agent's own rules, around those that a user has put in force."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.verbs = frozenset[Verb]()
        """Those of all commands met so far."""
        self.learned: dict[Topic, list[Rule]] = {}
        self.adopted: list[Rule] = []
        self.deleted: list[Rule] = []
        self.bits: dict[Rule, float] = {}
        self.commonsense = Commonsense()

    def __iter__(self) -> Iterator[Rule]:
        """The user's; then what earns a reward, what makes that possible, and what to find out."""
        yield from self.adopted
        for topic in sorted(self.learned, key=lambda topic: AIMS.index(topic[0])):
            yield from self.learned[topic]

    def learn(self, topic: Topic, rules: Mapping[Rule, float]) -> None:
        """Replace the agent's own rules on a topic with these, each with its bits."""
        settled = set(map(str, (*self.adopted, *self.deleted)))
        self.learned[topic] = [rule for rule in rules if str(rule) not in settled]
        self.bits = {rule: rules.get(rule, self.bits.get(rule, 0.0)) for rule in self}

    def standings(self) -> dict[str, Standing]:
        """The standing of each rule, by its text."""
        found: dict[str, Standing] = {str(rule): "learned" for rule in self}
        found |= {str(rule): "kept" for rule in self.adopted}
        found |= {str(rule): "written" for rule in self.commonsense.rules}
        return found | {str(rule): "deleted" for rule in self.deleted}

    def edited(
        self, rules: Iterable[ScoredRule], background: str, was: Mapping[str, Standing], keep: bool
    ) -> "Rulebook":
        """A rulebook of these rules, given those that there were. With `keep`, all are adopted."""
        book, written, given = Rulebook(self.depth), [], {str(each.rule): each for each in rules}
        for text, scored in given.items():
            try:
                rule = runnable(scored.rule)
            except InputError as error:
                raise InputError(f"{error}: {text}") from None
            standing = was.get(text)
            if standing == "learned" and not keep:
                book.learned.setdefault(topic_of(rule), []).append(rule)
            else:
                book.adopted.append(rule)
            if standing in ("learned", "kept"):
                book.bits[rule] = scored.bits
            else:
                written.append(rule)
        book.deleted = [parse_rule(t) for t in was if t not in given and was[t] != "written"]
        book.verbs, book.commonsense = self.verbs, Commonsense(background, written)
        return book

    def conclude(self, facts: list[Struct]) -> tuple[dict[Struct, Rule | None], list[Struct]]:
        """What holds of a turn's actions, each with its rule, and the user's atoms that hold.

        No rule means that the background concluded it. Learned `enables` rules are left to clingo.
        """
        found: dict[Struct, Rule | None] = {}
        shown, written = [], self.commonsense.rules
        learned = [rule for rule in self if rule not in written and rule.head.name != ENABLES]
        if not self.commonsense.is_empty:
            shown = self.commonsense.solve(learned, facts)
            heads = (a for a in shown if a.name in AIMS or read_action(a).signature in self.verbs)
            found = dict.fromkeys(map(conclusion, heads))
        index = matching.index([*facts, *shown])
        for rule in reversed([*written, *learned]):
            found |= dict.fromkeys(map(conclusion, matching.derived(rule, index)), rule)
        return found, shown

    def fires(self, rules: Iterable[Rule], aim: str, case: ActionCase) -> bool:
        """Whether any of the rules concludes this of the case, going by its traits alone."""
        wanted = atom(aim, action_term(*case.action))
        for rule in rules:
            bindings = matching.match(conclusion(rule.head), wanted, {})
            if bindings is not None:
                facts = _case_facts(case, self.depth, self.verbs)
                if next(matching.solutions(rule.body, facts, bindings), None) is not None:
                    return True
        return False

    def is_withdrawn(self, aim: str, case: ActionCase) -> bool:
        """Whether the user has deleted a rule for the case, and left no other."""
        if not self.deleted:
            return False
        return self.fires(self.deleted, aim, case) and not self.fires(self.adopted, aim, case)


def topic_of(rule: Rule) -> Topic:
    """What the rule concludes, and of which verb."""
    aim, args = conclusion(rule.head)
    return LINKS if aim == ENABLES else (aim, read_action(args[0]).signature)


@lru_cache(maxsize=1 << 12)
def _case_facts(case: ActionCase, depth: int, verbs: frozenset[Verb]) -> matching.FactIndex:
    facts = [fact for thing in case.things for fact in thing_facts(thing, depth, verbs)]
    facts += [atom(each.value, *case.action.things) for each in relations(case, depth)]
    return matching.index(facts)
