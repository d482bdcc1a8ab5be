"""Rules for one verb from the cases in which it was, and was not, rewarded."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product

from pysym.core import bits, bitsets
from pysym.core.bitsets import Weights
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.errors import InputError
from pysym.induce.bias import ConditionBias, read_bias
from pysym.induce.conditions import Condition
from pysym.induce.sets import approved, grow
from pysym.logic.terms import Rule
from pysym.textgames.cases import LIFTS, PAIR, ActionCase, TraitTest, ladder, tests_of
from pysym.textgames.lexicon import is_colour

Body = tuple[TraitTest, ...]
Learned = tuple[dict[Rule, float], tuple[str, ...]]
"""Rules, each with its bits, and what a reader should know of how they were chosen."""

WORDS = ("class", "adjective", "word", "name")
KINDS = (*WORDS, "colour", "participle", "kind", "state", "listed", "told", "relation")
REFINED = 12
"""How many rules that fire unrewarded are given exceptions. More would be slower."""
GENERAL = 3
"""The rewards that a rule needs before it may say nothing of one of its things."""


def text_bias() -> ConditionBias:
    """What `text_bias.lp` allows."""
    bias = read_bias("text_bias").refuse_unknown(KINDS)
    if "name" in bias.negatable:
        raise InputError("text_bias.lp: a name stands in a rule's head, so it is not negatable")
    return bias


def induce(evidence: Mapping[ActionCase, int], lift: str, write: Callable[[Body], Rule]) -> Learned:
    """The rules for cases of one verb, each weighted for (above 0) or against (below)."""
    if not any(weight > 0 for weight in evidence.values()):
        return {}, ()
    search = _RuleSearch(evidence, lift)
    seeds = search.seeds()
    selection = select(seeds + search.refined(seeds), search.examples, describe=write)
    chosen = [candidate.rule for candidate in selection.chosen]
    if lift == "exhaustive":
        chosen += [lifted for body in chosen for lifted in search.lifted(body)]
    elif lift.startswith("gain"):
        chosen = [max([*search.lifted(body)[::-1], body], key=search.gain) for body in chosen]
    rules = {write(body): search.bits(body) for body in chosen}
    if lift in ("mdl", "none") or not rules:
        return rules, selection.notes
    return approved(rules)


def _kind(test: TraitTest) -> str:
    family, value = test.trait
    if family in ("adjective", "word") and is_colour(value):
        return "colour"
    was_done_to_it = test.slot == 0 and family == "adjective" and value.endswith("ed")
    return "participle" if was_done_to_it else family


class _RuleSearch:
    def __init__(self, evidence: Mapping[ActionCase, int], lift: str) -> None:
        depth = LIFTS[lift]
        self.cases, self.depth, self.bias = list(evidence), depth, text_bias()
        self.holds: dict[TraitTest, int] = {}
        for index, case in enumerate(self.cases):
            for test in tests_of(case, depth):
                self.holds[test] = self.holds.get(test, 0) | 1 << index
        self.start_depth = depth if lift == "mdl" else 0
        """Unless selection itself climbs, it writes specific rules, which are lifted afterwards."""
        self.everything = bitsets.full(len(self.cases))
        positives = bitsets.from_flags([weight > 0 for weight in evidence.values()])
        weights = Weights([abs(weight) for weight in evidence.values()])
        error_bits = self.bias.price("error")
        self.examples = Examples(positives, self.everything & ~positives, error_bits, weights)
        self.rewarded = [self.cases[index] for index in bitsets.members(positives)]
        self.caution = min(1, (len(self.cases) - len(self.rewarded) + 1) / len(self.rewarded))
        """Where nearly all that is tried pays, it says little which things the rewards were for."""
        self.sizes = {
            trait: math.log2(path[-1].size) if path else 0
            for case in self.rewarded
            for thing in case.things[:1]
            for trait, path in ladder(thing, depth).items()
        }

    def price(self, test: TraitTest) -> float:
        kind = _kind(test)
        return self.bias.conditions[kind] + (self.bias.negatable[kind] if test.negated else 0)

    def bits(self, body: Body) -> float:
        return self.bias.price("head") + sum(map(self.price, body))

    def covers(self, body: Body) -> int:
        mask = self.everything
        for slot, trait, negated in body:
            holds = self.holds.get(TraitTest(slot, trait), 0)
            mask &= ~holds if negated else holds
        return mask

    def candidate(self, body: Body) -> Candidate[Body]:
        """A rule pays to be written, and then to pick each rewarded thing out of its class.

        The second part is what stops one apple from being lifted to all food.
        """
        covers = self.covers(body)
        said = [t.trait for t in body if t.slot <= 0 and not t.negated and t.trait.family != "kind"]
        unclassed = self.bias.price("unclassed")
        vagueness = min(
            (self.sizes.get(trait, unclassed) if trait.family in WORDS else 0.0 for trait in said),
            default=self.bias.price("anything"),
        )
        cases = (covers & self.examples.positives).bit_count()
        return Candidate(body, self.bits(body) + self.caution * vagueness * cases / 2, covers)

    def seeds(self) -> list[Candidate[Body]]:
        """For each reward: a class, another trait and a partner, or any part of the three."""
        bodies: dict[Body, None] = {}
        for case in self.rewarded:
            tests = self._allowed(case)
            kinds = [(t,) for t in tests if t.slot == 0 and t.trait.family == "class"]
            others = [(t,) for t in tests if t.slot == 0 and t.trait.family != "class"]
            partners: list[Body] = [
                (t,) for t in tests if t.slot == PAIR or t.trait.family == "name"
            ]
            for kind, other, partner in product([(), *kinds], [(), *others], partners or [()]):
                bodies[kind + other + partner] = None
        best: dict[int, Candidate[Body]] = {}
        for candidate in map(self.candidate, bodies):
            rival = best.get(candidate.covers)
            if self._plausible(candidate) and (rival is None or candidate.bits < rival.bits):
                best[candidate.covers] = candidate
        return list(best.values())

    def _allowed(self, case: ActionCase) -> list[TraitTest]:
        return [t for t in tests_of(case, self.start_depth) if _kind(t) in self.bias.conditions]

    def _plausible(self, candidate: Candidate[Body]) -> bool:
        slots = {test.slot for test in candidate.rule if test.trait.family != "kind"}
        rewards = (candidate.covers & self.examples.positives).bit_count()
        specific = slots >= {*range(len(self.cases[0].things))}
        return specific or (rewards >= GENERAL and self.start_depth > 0)

    def refined(self, seeds: list[Candidate[Body]]) -> list[Candidate[Body]]:
        """The most promising rules that fire unrewarded, with exceptions."""
        positives, negatives = self.examples.positives, self.examples.negatives
        weigh = self.examples.weights.of
        flawed = [seed for seed in seeds if seed.covers & negatives]
        flawed.sort(
            key=lambda c: c.bits + weigh(c.covers & negatives) - weigh(c.covers & positives)
        )
        found = []
        for seed in flawed[:REFINED]:
            part = replace(
                self.examples, positives=seed.covers & positives, negatives=seed.covers & negatives
            )
            grown = grow(list(self._exceptions(part)), part)
            found += [self.candidate(seed.rule + more.rule) for more in grown]
        return found

    def _exceptions(self, part: Examples) -> Iterator[Condition[TraitTest]]:
        cases = (self.cases[index] for index in bitsets.members(part.negatives))
        for test in dict.fromkeys(test for case in cases for test in self._allowed(case)):
            if _kind(test) in self.bias.negatable:
                negated = test._replace(negated=True)
                yield Condition(negated, self.price(negated), self.everything & ~self.holds[test])

    def lifted(self, body: Body) -> list[Body]:
        """The rule with its noun replaced by each hypernym in reach, nearest first."""
        nouns = [t for t in body if t.slot == 0 and t.trait.family == "class" and not t.negated]
        if not nouns:
            return []
        thing = next(case for case in self.rewarded if nouns[0] in tests_of(case, 0)).things[0]
        return [
            tuple(TraitTest(0, trait) if test == nouns[0] else test for test in body)
            for trait in list(ladder(thing, self.depth))[1:]
        ]

    def gain(self, body: Body) -> float:
        """FOIL's information gain over the rule that has no conditions."""
        covers, weigh = self.covers(body), self.examples.weights.of
        good = weigh(covers & self.examples.positives)
        before = bits.choice(weigh(self.everything) / weigh(self.examples.positives))
        return good * (before - bits.choice(weigh(covers) / max(good, 1)))
