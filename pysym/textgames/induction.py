"""Rules for one verb from the cases in which it was, and was not, rewarded."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from pysym.core import bits, bitsets
from pysym.core.bitsets import Weights
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.induce.sets import Condition, Search, grow
from pysym.textgames.cases import LIFTS, PAIR, Case, Law, Test, is_colour, ladder, tests_of

Body = tuple[Test, ...]

ERROR_BITS = 10.0
HEAD_BITS = 4.0
WORD_BITS = 8.0
MARK_BITS = 4.0
"""A test on the game's state, such as a participle, is one of few, so it is cheap to name."""
ANYTHING_BITS = 13.0
"""To pick out one thing when a rule says nothing about it."""
REFINED = 12
"""How many rules that fire unrewarded are given exceptions."""
WORDS = ("class", "adjective", "word", "name")


def induce(evidence: Mapping[Case, int], lift: str) -> list[Law]:
    """The rules for cases of one signature, each weighted for (above 0) or against (below)."""
    if not any(weight > 0 for weight in evidence.values()):
        return []
    problem = _Problem(evidence, LIFTS[lift], climb=lift == "mdl")
    seeds = problem.seeds()
    chosen = [c.rule for c in select(seeds + problem.refined(seeds), problem.examples).chosen]
    if lift == "exhaustive":
        chosen += [lifted for body in chosen for lifted in problem.lifted(body)]
    elif lift.startswith("gain"):
        chosen = [max([*problem.lifted(body)[::-1], body], key=problem.gain) for body in chosen]
    verb, arity = problem.cases[0].signature
    return [Law(verb, arity, body, _body_bits(body)) for body in dict.fromkeys(chosen)]


def _test_bits(test: Test) -> float:
    family, value = test.trait
    if family == "relation":
        return WORD_BITS + 1 + test.negated
    if family in ("listed", "told") and test.negated:
        return WORD_BITS + 1
    if family not in WORDS or (test.negated and family == "adjective" and _is_participle(value)):
        return MARK_BITS + test.negated
    # Other things being equal, a thing's colour is the least likely of its words to matter.
    return WORD_BITS + test.negated + MARK_BITS * (family != "class" and is_colour(value))


def _is_participle(word: str) -> bool:
    return word.endswith("ed") and not is_colour(word)


def _body_bits(body: Body) -> float:
    return HEAD_BITS + sum(map(_test_bits, body))


class _Problem:
    def __init__(self, evidence: Mapping[Case, int], depth: int, climb: bool) -> None:
        self.cases, self.depth = list(evidence), depth
        self.holds: dict[Test, int] = {}
        for index, case in enumerate(self.cases):
            for test in tests_of(case, depth):
                self.holds[test] = self.holds.get(test, 0) | 1 << index
        self.start_depth = depth if climb else 0
        """Unless selection itself climbs, it writes specific rules, which are lifted afterwards."""
        self.everything = bitsets.full(len(self.cases))
        positives = bitsets.from_flags([weight > 0 for weight in evidence.values()])
        weights = Weights([abs(weight) for weight in evidence.values()])
        self.examples = Examples(positives, self.everything & ~positives, ERROR_BITS, weights)
        self.rewarded = [self.cases[index] for index in bitsets.members(positives)]
        self.sizes = {
            trait: math.log2(path[-1].size) if path else 0
            for case in self.rewarded
            for thing in case.things[:1]
            for trait, path in ladder(thing, depth).items()
        }

    def covers(self, body: Body) -> int:
        mask = self.everything
        for slot, trait, negated in body:
            holds = self.holds.get(Test(slot, trait), 0)
            mask &= ~holds if negated else holds
        return mask

    def candidate(self, body: Body) -> Candidate[Body]:
        """A rule pays to be written, and then to pick each rewarded thing out of its class.

        The second part is what stops one apple from being lifted to all food.
        """
        covers = self.covers(body)
        said = [t.trait for t in body if t.slot <= 0 and not t.negated and t.trait.family != "kind"]
        vagueness = min(
            (self.sizes.get(trait, 10.0) if trait.family in WORDS else 0.0 for trait in said),
            default=ANYTHING_BITS,
        )
        cases = (covers & self.examples.positives).bit_count()
        return Candidate(body, _body_bits(body) + vagueness * cases / 2, covers)

    def seeds(self) -> list[Candidate[Body]]:
        """For each reward: a class, another trait and a partner, or any part of the three."""
        bodies: dict[Body, None] = {}
        for case in self.rewarded:
            tests = tests_of(case, self.start_depth)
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

    def _plausible(self, candidate: Candidate[Body]) -> bool:
        """A rule that says nothing of the thing, or of its partner, needs three rewards."""
        slots = {test.slot for test in candidate.rule if test.trait.family != "kind"}
        rewards = (candidate.covers & self.examples.positives).bit_count()
        specific = slots >= {*range(len(self.cases[0].things))}
        return specific or (rewards >= 3 and self.start_depth > 0)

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
            for more in grow(list(self._exceptions(part)), part, search=Search(2, 3))[:3]:
                found.append(self.candidate(seed.rule + more.rule))
        return found

    def _exceptions(self, part: Examples) -> Iterator[Condition[Test]]:
        tests: dict[Test, None] = {}
        for index in bitsets.members(part.negatives):
            tests |= tests_of(self.cases[index], self.start_depth)
        for test in tests:
            if test.trait.family != "name":
                negated = test._replace(negated=True)
                yield Condition(negated, _test_bits(negated), self.everything & ~self.holds[test])

    def lifted(self, body: Body) -> list[Body]:
        """The rule with its noun replaced by each hypernym in reach, nearest first."""
        nouns = [t for t in body if t.slot == 0 and t.trait.family == "class" and not t.negated]
        if not nouns:
            return []
        thing = next(case for case in self.rewarded if nouns[0] in tests_of(case, 0)).things[0]
        return [
            tuple(Test(0, trait) if test == nouns[0] else test for test in body)
            for trait in list(ladder(thing, self.depth))[1:]
        ]

    def gain(self, body: Body) -> float:
        """FOIL's information gain over the rule that has no conditions."""
        covers, weigh = self.covers(body), self.examples.weights.of
        good = weigh(covers & self.examples.positives)
        before = bits.choice(weigh(self.everything) / weigh(self.examples.positives))
        return good * (before - bits.choice(weigh(covers) / max(good, 1)))
