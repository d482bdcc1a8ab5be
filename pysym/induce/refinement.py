"""Where an online learner's candidate laws come from: each is grown from one seed example."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pysym.core import bits
from pysym.core.bitsets import full, union
from pysym.induce.counting import pack, to_words
from pysym.induce.past import Past
from pysym.induce.separate import separate
from pysym.logic.terms import Rule

# Each trades time for better laws. All were checked on the recorded ARC-AGI-3 games only.
EXPLANATIONS = 3
"""How many of a change's explanations are tried."""
NEGATIONS = 192
"""How many of the conditions that may be negated are tried: the most frequent."""
GENERALISED = 2
"""With how many of the existing laws a seed is anti-unified."""
SUBSTITUTES = 4
"""How many times over a literal is replaced by the next best, when a constraint forbids a law."""


@dataclass(eq=False, slots=True)
class OnlineLaw:
    """A rule, with the examples of the past on which it is right and wrong as bitsets."""

    aspect: Any
    explanation: Any
    needs: tuple[Any, ...]
    """The conditions that must hold."""
    bans: tuple[Any, ...]
    """The conditions that must not."""
    bits: float
    support: int
    """How many changes it has computed."""
    errors: int
    """How many times it has fired wrongly."""
    effect: int
    body: tuple[int, ...]
    """The conditions' numbers; ~n stands for the negation of n."""
    good: int
    bad: int

    @property
    def rank(self) -> tuple[float, float, int, tuple[int, ...]]:
        """Where laws disagree on an aspect, the one that sorts first decides."""
        trust = (self.support + 1) / (self.support + self.errors + 2)
        return -trust, self.bits, self.effect, self.body


class LawLanguage(Protocol):
    """What laws may say, and how they are written. What costs infinity is never used."""

    def cost(self, term: Any) -> float:
        """The bits of a condition or an explanation."""

    def negation(self, condition: Any) -> float:
        """The further bits that it takes to negate a condition."""

    def describe(self, law: OnlineLaw) -> Rule:
        """The law as it is printed, so that a constraint on selection can speak of it."""


class Refiner:
    """Makes laws over a past. A literal is a condition's number, or ~n for the negation of n."""

    def __init__(self, past: Past, language: LawLanguage) -> None:
        self.past, self.language = past, language
        self.searches = 0
        self._prices: dict[int, float] = {}
        self._negatable: list[int] = []
        self._priced = 0

    def law(self, effect: int, body: tuple[int, ...]) -> OnlineLaw:
        """The law with this effect and these literals, priced and counted."""
        past, terms = self.past, self.past.conditions.terms
        aspect, explanation = past.effects.terms[effect]
        body = tuple(sorted(body))
        covers, right = full(len(past)), past.right.mask(effect)
        for literal in body:
            covers &= self._mask(literal)
        good, bad = covers & right & past.changed[aspect], covers & ~right
        needs = tuple(terms[n] for n in body if n >= 0)
        bans = tuple(terms[~n] for n in body if n < 0)
        self._price_new_conditions()
        cost = bits.END + self.language.cost(explanation) + sum(self._prices[n] for n in body)
        support, errors = past.weigh(good), past.weigh(bad)
        return OnlineLaw(
            aspect, explanation, needs, bans, cost, support, errors, effect, body, good, bad
        )

    def again(self, law: OnlineLaw) -> OnlineLaw | None:
        """A law of another past, over this one; None if it names what this one has not seen."""
        conditions, effect = (
            self.past.conditions,
            self.past.effects.get((law.aspect, law.explanation)),
        )
        if effect is None or any(condition not in conditions for condition in law.needs):
            return None
        bans = [~conditions[condition] for condition in law.bans if condition in conditions]
        return self.law(effect, (*(conditions[condition] for condition in law.needs), *bans))

    def grow(
        self, aspect: Hashable, seed: int, laws: list[OnlineLaw], parent: OnlineLaw | None = None
    ) -> Iterator[OnlineLaw]:
        """Laws that explain the seed: new ones, and generalisations of `laws` and the `parent`."""
        effects = self._promising(aspect, self.past.row(seed)[1])
        return self._search(self._literals(seed), effects, laws, parent)

    def variants(self, law: OnlineLaw, seed: int) -> Iterator[OnlineLaw]:
        """Laws that explain the seed without one of this law's literals, or without its effect."""
        literals, terms = self._literals(seed), self.past.effects.terms
        for first in law.body:
            unwanted = {first}
            for _ in range(SUBSTITUTES):
                allowed = [literal for literal in literals if literal not in unwanted]
                for variant in self._search(allowed, [law.effect], []):
                    unwanted.update(set(variant.body).difference(law.body))
                    yield variant
        for effect in self.past.row(seed)[1]:
            aspect, explanation = terms[effect]
            if aspect == law.aspect and self.language.cost(explanation) < math.inf:
                yield from self._search(literals, [effect], [])

    def _search(
        self,
        literals: list[int],
        effects: list[int],
        laws: list[OnlineLaw],
        parent: OnlineLaw | None = None,
    ) -> Iterator[OnlineLaw]:
        past, size = self.past, len(self.past)
        position = {literal: column for column, literal in enumerate(literals)}
        matrix = pack([self._mask(literal) for literal in literals], size)
        costs = np.array([self._prices[literal] for literal in literals])
        for effect in effects:
            self.searches += 1
            right, changed = past.right.mask(effect), past.changed[past.effects.terms[effect][0]]
            # Anti-unification: what a law with the same explanation has in common with the seed.
            alike = [law for law in laws if law.good & right == law.good]
            alike = sorted(alike, key=lambda law: law.rank)[:GENERALISED]
            if parent:
                alike.append(parent)
            starts = [tuple(position[n] for n in law.body if n in position) for law in alike]
            wanted, unwanted = to_words([right & changed, full(size) & ~right], size)
            for body in separate(matrix, costs, wanted, unwanted, dict.fromkeys(starts)):
                yield self.law(effect, tuple(literals[column] for column in body))

    def _literals(self, seed: int) -> list[int]:
        """Those that hold of the seed."""
        self._price_new_conditions()
        true, lists = self.past.row(seed)[0], self.past.holds.lists
        frequent = sorted(self._negatable, key=lambda number: -len(lists[number]))[:NEGATIONS]
        usable = [number for number in true if self._prices[number] < math.inf]
        return usable + [~number for number in sorted(set(frequent).difference(true))]

    def _promising(self, aspect: Hashable, effects: list[int]) -> list[int]:
        """Of a change's explanations: the cheapest, and those shared most widely."""
        past, terms = self.past, self.past.effects.terms
        costs = {n: self.language.cost(terms[n][1]) for n in effects if terms[n][0] == aspect}
        distinct: dict[int, int] = {}
        for effect in sorted(costs, key=costs.__getitem__):
            if costs[effect] < math.inf:
                distinct.setdefault(past.right.mask(effect) & past.changed[aspect], effect)
        if not distinct:
            return []
        cheapest, *rest = distinct
        rest.sort(key=lambda mask: -mask.bit_count())
        wider = [mask for mask in rest if mask & ~cheapest]
        return [distinct[mask] for mask in [cheapest, *wider][:EXPLANATIONS]]

    def _mask(self, literal: int) -> int:
        if literal >= 0:
            return self.past.holds.mask(literal)
        return full(len(self.past)) ^ self.past.holds.mask(~literal)

    def _price_new_conditions(self) -> None:
        terms = self.past.conditions.terms
        for number, term in enumerate(terms[self._priced :], self._priced):
            self._prices[number] = price = bits.END + self.language.cost(term)
            self._prices[~number] = price + self.language.negation(term)
            if self._prices[~number] < math.inf:
                self._negatable.append(number)
        self._priced = len(terms)


class LawCover:
    """Laws that are about to be tried with one more, many times over."""

    def __init__(self, laws: list[OnlineLaw]) -> None:
        self.laws, once, self.twice = laws, 0, 0
        for law in laws:
            once, self.twice = once | law.good, self.twice | once & law.good
        # A law stays needed unless the newcomer explains this example, which only it explains.
        alone = once ^ self.twice
        self.witnesses = [(law.good & alone).bit_length() - 1 for law in laws]
        self.width = once.bit_length() // 8 + 1

    def plus(self, new: OnlineLaw) -> list[OnlineLaw]:
        """The laws and one more, less those that then explain nothing alone. The new is last."""
        flags = new.good.to_bytes(max(self.width, new.good.bit_length() // 8 + 1), "little")
        spare = [
            law
            for law, at in zip(self.laws, self.witnesses, strict=True)
            if at < 0 or flags[at >> 3] >> (at & 7) & 1
            if law.good & new.good and not law.good & ~(self.twice | new.good)
        ]
        kept = [law for law in self.laws if law not in spare]
        if len(spare) > 1:
            covered = union([law.good for law in kept]) | new.good
            for law in sorted(spare, key=lambda law: law.rank):
                if law.good & ~covered:
                    kept.append(law)
                    covered |= law.good
        return [*kept, new]
