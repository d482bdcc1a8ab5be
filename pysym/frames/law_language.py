"""The language of frame laws: how they are written, and what `asp/frames_bias.lp` charges."""

import math
from collections.abc import Collection
from typing import Self

from pysym.frames.describe import GATES, OWN_GATE, OWN_SELECTOR, SELECTORS, Fact, is_gate
from pysym.frames.transforms import TRANSFORMS
from pysym.induce.bias import read_bias
from pysym.induce.descent import Descent
from pysym.induce.refinement import OnlineLaw
from pysym.logic.parser import parse_term
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds

EVENTS = {"press": 1, "click": 1, "click_look": 1, "fewer": 1, "none": 1}
EVENTS |= {"meets": 2, "meets_look": 2, "covers": 2}
"""What a step may bring about, with the number of arguments of each."""
ENTITY = Var("E")

_OWN = (OWN_GATE, OWN_SELECTOR)
_ANY_OWN = "background"


class FrameLanguage:
    """The bias in force, for a model whose background adds these conditions and transforms."""

    def __init__(self, conditions: Collection[str] = (), transforms: Collection[str] = ()) -> None:
        self.own = {*conditions, *transforms}
        self.bias = read_bias("frames_bias")
        self.error_bits = self.bias.price("error")
        self._costs: dict[Fact, float] = {}

    def checked(self) -> Self:
        """Refuse a bias that lists a condition which nothing computes."""
        events = [f"event({name})" for name in EVENTS]
        self.bias.refuse_unknown([*GATES, *SELECTORS, *self.own, _ANY_OWN, *events])
        return self

    def descent(self) -> Descent:
        """An empty theory in this language."""
        self.tune(descent := Descent(self, self.error_bits))
        return descent

    def tune(self, descent: Descent) -> None:
        """Give a descent this bias's prices."""
        descent.error_bits = self.error_bits
        descent.evidence_bits = self.bias.prices.get("evidence", math.inf)

    def cost(self, fact: Fact) -> float:
        """The bits of a condition or a transform."""
        name, conditions = fact[0], self.bias.conditions
        if name in GATES or name in SELECTORS:
            return conditions.get(name, math.inf)
        if name in _OWN:
            return conditions.get(self._kind(fact[1], conditions), math.inf)
        if fact not in self._costs:
            prices = self.bias.prices
            base = prices.get(name if name in TRANSFORMS else self._kind(name, prices), math.inf)
            extras = [prices.get(atom("argument", name, each), 0.0) for each in fact[1:]]
            self._costs[fact] = base + sum(extras)
        return self._costs[fact]

    def negation(self, condition: Fact) -> float:
        """The further bits of negating a condition."""
        negatable, name = self.bias.negatable, condition[0]
        if name in _OWN:
            name = self._kind(condition[1], negatable)
        return negatable.get(name, math.inf)

    def describe(self, law: OnlineLaw, number: int = 0) -> Rule:
        """The law as a rule: its gate, its selector, and then what it negates."""
        needs, bans = (sorted(part, key=lambda c: not is_gate(c)) for part in (law.needs, law.bans))
        body = [Literal(condition(fact, ENTITY)) for fact in needs]
        if all(map(is_gate, needs)):
            body.append(holds("entity", ENTITY))
        body += [Literal(condition(fact, ENTITY), negated=True) for fact in bans]
        return Rule(atom("law", number, ENTITY, term(law.explanation)), tuple(body))

    def _kind(self, name: str, listed: Collection[Term]) -> str:
        """Under which name one of the user's terms is priced; under none, if it is gone."""
        if name not in self.own:
            return ""
        return name if name in listed else _ANY_OWN


def term(fact: Fact) -> Term:
    """A transform, an event or a goal as a term."""
    name, *args = (str(part) if isinstance(part, str) else part for part in fact)
    return Struct(name, tuple(args)) if args else str(name)


def from_term(found: Term) -> Fact:
    """The inverse of `term`."""
    return (found.name, *found.args) if isinstance(found, Struct) else (found,)


def condition(fact: Fact, subject: Term) -> Struct:
    """A condition as an atom. A selector's first argument is its subject."""
    if fact[0] in _OWN:
        name, args = fact[1], list(map(parse_term, fact[2:]))
    else:
        name, args = fact[0], [str(part) if isinstance(part, str) else part for part in fact[1:]]
    return atom(name, *args) if is_gate(fact) else atom(name, subject, *args)


def gloss(law: OnlineLaw) -> str:
    """A law in words: when, which entities, and what they do."""
    gate, selector = list[str](), list[str]()
    for sign, facts in (("", law.needs), ("not ", law.bans)):
        for fact in facts:
            name, *args = fact[1:] if fact[0] in _OWN else fact
            words = f"{sign}{name.replace('_', ' ')} {','.join(map(str, args))}".rstrip()
            (gate if is_gate(fact) else selector).append(words)
    when = f"on {', '.join(gate)}" if gate else "always"
    return f"{when}: [{', '.join(selector) or 'any entity'}] => {transform_gloss(law.explanation)}"


def transform_gloss(transform: Fact) -> str:
    """A transform in words."""
    name, *args = transform
    return TRANSFORMS[name].format(*args) if name in TRANSFORMS else str(term(transform))
