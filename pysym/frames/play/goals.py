"""Goals: rules about the frame in which a level is complete, induced from the levels completed.

clingo finds the conditions of `asp/frames_goal.lp` that hold in the winning frame. Each of them
rules out the frames of that level in which it fails, so a goal is a cover of those frames, and
`asp/select.lp` picks the cheapest.
"""

import math
from collections.abc import Collection, Mapping, Sequence

from pysym.core.abduce import abduce
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.core.theory import ScoredRule
from pysym.errors import InputError, did_you_mean
from pysym.frames.describe import Fact
from pysym.frames.law_language import from_term, term
from pysym.frames.looks import Grid
from pysym.frames.play.conditions import FORMS, QUANTIFIERS, RELATIONS, FirstFrame
from pysym.induce.bias import read_bias
from pysym.logic.program import is_value
from pysym.logic.terms import Rule, Term, atom, holds

ENCODING, GOAL = "frames_goal", "goal"
Goal = tuple[Fact, ...]
"""Conditions that hold together."""

RIVALS = 3
"""One win seldom tells which goal is meant, so up to so many are kept that share no condition."""
DOUBT = 5.0
"""The most bits by which a rival may be dearer than the cheapest goal."""
_LEAST = 0.1
"""No condition is free, whatever it saves."""
_WORDS = {
    "some": "some {0} has come {1} a {2}",
    "every": "every {0} that moved has come {1} a {2}",
    "each_has": "each {2} has a {0} {1} it",
    "paired": "each target has a thing of its own colour {0} it",
    "turned": "all {0} has turned to {1}",
    "none": "no {0} is left",
    "one": "all {0} has become one patch",
    "alike": "two pictures are alike",
}
_RELATION_WORDS = {"row": "level with", "column": "in line with"}


def holding(layout: FirstFrame, frame: Grid) -> set[Fact]:
    """The conditions that hold of a frame, as clingo derives them."""
    answers = abduce(layout.facts(frame), ENCODING, limit=1)
    return {from_term(each.args[0]) for atoms in answers for each in atoms if each.name == "holds"}


class LevelGoals:
    """The goals that a user has given, and those induced, with their wins and failures."""

    def __init__(self, given: Sequence[ScoredRule] = ()) -> None:
        self.given = {read_goal(scored.rule): scored for scored in given}
        self.induced: dict[Goal, ScoredRule] = {}

    @property
    def known(self) -> dict[Goal, ScoredRule]:
        """Those given, and then those induced."""
        return self.given | self.induced

    def prices(self, conditions: Sequence[Fact | None]) -> list[float]:
        """The bits of each condition. What a known goal has said is cheaper to say again."""
        bias = read_bias(ENCODING)
        stated = {part for goal in self.known for fact in goal for part in _parts(fact)}
        same_colour, saving = bias.price("same_colour"), bias.price("stated")

        def price(fact: Fact) -> float:
            bits = bias.conditions.get(fact[0], math.inf)
            bits += sum(bias.prices.get(part, 0.0) for part in fact[1:] if part in RELATIONS)
            if fact[0] in QUANTIFIERS and fact[1] == fact[-1]:
                bits -= same_colour
            return bits - saving * len(stated.intersection(_parts(fact)))

        return [price(fact) if fact else math.inf for fact in conditions]

    def induce(
        self,
        won: Collection[Fact],
        others: Sequence[Collection[Fact]],
        surprises: Mapping[Fact, float],
    ) -> None:
        """Learn from the conditions of a winning frame, and those of the level's other frames.

        `surprises` are further bits for conditions that gave no sign of coming true.
        """
        held = [goal for goal in self.known if all(fact in won for fact in goal)]
        for goal, scored in list(self.induced.items()):
            support = (scored.support or 0) + (goal in held)
            errors = (scored.errors or 0) + (goal not in held)
            self.induced[goal] = scored._replace(support=support, errors=errors)
            if goal not in held and errors >= support:
                del self.induced[goal]
        free = sorted(set(won).difference(*held), key=repr)
        candidates = [
            Candidate(fact, max(bits, _LEAST) + surprises.get(fact, 0.0), _failures(fact, others))
            for fact, bits in zip(free, self.prices(free), strict=True)
            if bits < math.inf
        ]
        examples = Examples((1 << len(others)) - 1, 0, read_bias(ENCODING).price("error"))
        least = math.inf
        for _ in range(RIVALS - len(held)):
            chosen = select(candidates, examples, describe=lambda fact: goal_rule((fact,))).chosen
            least = min(least, cost := examples.cost(chosen))
            if not chosen or cost > least + DOUBT:
                break
            goal = tuple(each.rule for each in chosen)
            gloss = "a level is complete when " + " and ".join(map(_words, goal))
            bits = sum(each.bits for each in chosen)
            self.induced.setdefault(goal, ScoredRule(goal_rule(goal), bits, 1, 0, gloss))
            candidates = [each for each in candidates if each.rule not in goal]


def goal_rule(goal: Goal) -> Rule:
    """A goal as it is printed."""
    return Rule(atom(GOAL), tuple(holds("holds", term(fact)) for fact in goal))


def read_goal(rule: Rule) -> Goal:
    """The inverse of `goal_rule`; an InputError if the rule cannot be pursued."""
    if not rule.body:
        raise InputError(f"a goal needs a condition: {rule}")
    for literal in rule.body:
        if literal.negated or literal.atom.signature != ("holds", 1):
            raise InputError(f"{literal} is not of the form holds(Condition): {rule}")
    return tuple(_read_condition(literal.atom.args[0], rule) for literal in rule.body)


def _read_condition(found: Term, rule: Rule) -> Fact:
    """The condition that a term of a rule stands for; an InputError if it is none."""
    name, *args = fact = from_term(found)
    forms = read_bias(ENCODING).conditions
    if name not in forms and name not in FORMS:
        hint = did_you_mean(str(name), list(map(str, forms)))
        raise InputError(f"{found} is no condition of {ENCODING}.lp{hint}: {rule}")
    fits = is_value(found)
    if name in FORMS:
        relation_at = {"paired": 0, **dict.fromkeys(QUANTIFIERS, 1)}.get(name)
        kinds = (a in RELATIONS if i == relation_at else type(a) is int for i, a in enumerate(args))
        fits = len(args) == FORMS[name] and all(kinds)
    if not fits:
        raise InputError(f"the arguments of {found} do not fit its form: {rule}")
    return fact


def _parts(fact: Fact) -> list[Fact]:
    """What two conditions may have in common: the form, and each colour in its role."""
    if fact[0] in QUANTIFIERS:
        return [("relation", fact[2], fact[1] == fact[3]), ("mover", fact[1]), ("target", fact[3])]
    return [fact[:1], *(("target", part) for part in fact[1:2])]


def _failures(fact: Fact, frames: Sequence[Collection[Fact]]) -> int:
    return sum(1 << i for i, conditions in enumerate(frames) if fact not in conditions)


def _words(fact: Fact) -> str:
    if fact[0] not in _WORDS:
        return str(term(fact))
    return _WORDS[fact[0]].format(*(_RELATION_WORDS.get(part, part) for part in fact[1:]))
