"""Symbolic descent: the core's online mode. Each error moves the theory one step downhill in bits.

A law says: where these conditions hold, this aspect changes as this explanation computes. What no
law claims stays as it is. Conditions, aspects and explanations are any hashable terms; the caller
abduces the explanations and prices the terms.

    a law fired wrongly   its past is covered anew, by narrower laws or other explanations
    a change was missed   a law is anti-unified with it, or a new one is grown from it
    laws have piled up    the search restarts from the examples of the weakest
    then                  clingo selects, from the old laws and the new, those that are kept

An edit is proposed only if it saves bits. Otherwise the error is paid for as a residual.
"""

import math
from array import array
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

import numpy as np
from msgspec import Meta

from pysym.core import stored
from pysym.core.bitsets import full, members, union
from pysym.core.stored import Count, Finite
from pysym.induce.law_choice import choose_laws
from pysym.induce.past import OnlineExample, Past
from pysym.induce.refinement import LawCover, LawLanguage, OnlineLaw, Refiner
from pysym.solvers import encodings

# Each trades time or memory for better laws. All were checked on the recorded ARC-AGI-3 games only.
PIECES = 4
"""Into how many laws a wrong one may be split."""
CAPACITY, NOVEL = 20_000, 4
"""Past so many distinct examples, one is kept only if it has a change, fires a law, or has a
condition that was seen fewer times than this."""
GROWTH = 1.2
"""By what factor an aspect's laws grow before the search restarts from the weakest."""
FADE = 0.97
"""How much a conjecture's outcome still weighs after the next one's."""
WITNESSES = 6
"""How many of the changes that a law explains are never forgotten."""


class LawRevision(NamedTuple):
    """What one call of `learn` found and did."""

    missed: int = 0
    """How many of the examples were mispredicted, before learning."""
    added: tuple[OnlineLaw, ...] = ()
    removed: tuple[OnlineLaw, ...] = ()
    searches: int = 0


class Descent:
    """A theory that is revised one batch of examples at a time.

    `error_bits` is what the search pays to avoid one error.
    """

    def __init__(self, language: LawLanguage, error_bits: float) -> None:
        self.language, self.error_bits = language, error_bits
        self.effort = 24
        """The most searches in one call of `learn`. A caller may change it between calls."""
        self.evidence_bits = math.inf
        """What each change that a law explains is worth. One that has not yet paid for itself is a
        conjecture, and is in force only while conjectures have been saving bits."""
        self.conjecture_bits = 0.0
        self.past = Past()
        self.seen = 0
        self.notes: tuple[str, ...] = ()
        """Those of the last selection."""
        self._refiner = Refiner(self.past, language)
        self._laws: dict[Hashable, list[OnlineLaw]] = {}
        self._literal_bits: dict[Hashable, tuple[float, int]] = {}
        self._restarted: dict[Hashable, int] = {}
        self._index: dict[Hashable, list[tuple[frozenset[Any], OnlineLaw]]] | None = None
        self._proposed: list[OnlineLaw] = []

    @property
    def laws(self) -> list[OnlineLaw]:
        """Those in force: by aspect, and within one in order of precedence."""
        ranked = (sorted(laws, key=lambda law: law.rank) for laws in self._laws.values())
        return [law for laws in ranked for law in laws if self.in_force(law)]

    def in_force(self, law: OnlineLaw) -> bool:
        """Whether a law predicts."""
        return self.conjecture_bits >= 0 or self.has_paid(law)

    def has_paid(self, law: OnlineLaw) -> bool:
        """Whether a law has explained enough to be more than a conjecture."""
        return law.support - law.errors > law.bits / self.evidence_bits

    @property
    def errors(self) -> int:
        """How many times the laws miss a change of the past, or fire wrongly."""
        missed = sum(self.past.weigh(self._missed(*item)) for item in self._laws.items())
        return missed + sum(law.errors for laws in self._laws.values() for law in laws)

    def reprice(self, language: LawLanguage) -> None:
        """Go on in another language, without the laws that it cannot say."""
        self.language, self._refiner = language, Refiner(self.past, language)
        for laws in self._laws.values():
            laws[:] = [self._refiner.law(law.effect, law.body) for law in laws]
        self.drop([law for laws in self._laws.values() for law in laws if law.bits == math.inf])

    def drop(self, unwanted: Collection[object]) -> None:
        """Remove laws. Their examples stay."""
        for laws in self._laws.values():
            laws[:] = [law for law in laws if law not in unwanted]
        self._index = None

    def forget(self) -> None:
        """End an epoch. Examples not seen in it or in the one before go, but for a few that show
        each paying law and each of its conditions to be needed. Laws left idle go with them."""
        ages = np.array(self.past.ages)
        self.past.ages = array("B", np.minimum(ages + 1, 2).tolist())
        if (recent := ages < 2).all():
            return
        kept = set(np.flatnonzero(recent).tolist())
        for law in filter(self.has_paid, self.laws):
            kept.update(list(members(law.good))[-WITNESSES:])
            for literal in law.body:
                wider = self._refiner.law(law.effect, tuple(n for n in law.body if n != literal))
                if excluded := wider.bad & ~law.bad:
                    kept.add(excluded.bit_length() - 1)
        self._keep(sorted(kept))

    def hand_over(self, condition: Hashable) -> None:
        """Forget the changes where a condition held, and the laws that only they called for."""
        if (number := self.past.conditions.get(condition)) is None:
            return
        if gone := self.past.holds.mask(number) & union(self.past.changed.values()):
            self._keep(members(full(len(self.past)) ^ gone))

    def _keep(self, places: Iterable[int]) -> None:
        self.past = past = self.past.only(places)
        self._refiner, self._index = Refiner(past, self.language), None
        old, self._laws = self._laws, {}
        for aspect in (aspect for aspect in old if aspect in past.changed):
            laws: list[OnlineLaw] = []
            for law in sorted(old[aspect], key=lambda law: law.rank):
                again = self._refiner.again(law)
                if again and again.good & ~union([other.good for other in laws]):
                    laws.append(again)
            self._laws[aspect] = laws
        self._literal_bits = {aspect: self._literal_bits[aspect] for aspect in self._laws}
        self._restarted = {aspect: len(laws) // 2 for aspect, laws in self._laws.items()}

    def fired(self, conditions: Iterable[Hashable]) -> list[OnlineLaw]:
        """Every law whose body holds."""
        if self._index is None:
            self._index, lists, numbers = {}, self.past.holds.lists, self.past.conditions
            for laws in self._laws.values():
                for law in laws:
                    rarest = min(law.needs, key=lambda c: len(lists[numbers[c]]), default=None)
                    self._index.setdefault(rarest, []).append((frozenset(law.needs), law))
        true, index = {None, *conditions}, self._index
        return [
            law
            for key in index.keys() & true
            for needs, law in index[key]
            if needs <= true and true.isdisjoint(law.bans)
        ]

    def predict(self, conditions: Iterable[Hashable]) -> dict[Any, OnlineLaw]:
        """For each aspect that is predicted to change, the law that says how."""
        claims: dict[Any, OnlineLaw] = {}
        if fired := self.fired(conditions):
            for law in sorted(filter(self.in_force, fired), key=lambda law: law.rank):
                claims.setdefault(law.aspect, law)
        return claims

    def times_seen(self, *conditions: Hashable) -> int:
        """In how many distinct examples these all held: 0 marks a gap in what is known."""
        together = full(len(self.past))
        for number in map(self.past.conditions.get, conditions):
            together &= 0 if number is None else self.past.holds.mask(number)
        return together.bit_count()

    def nearest(
        self, conditions: Collection[Hashable], aspect: Hashable, explanations: Collection[Hashable]
    ) -> tuple[OnlineLaw, list[Any]] | None:
        """The law that came closest to giving one of the explanations, and what stopped it."""
        stopped = [
            (law, [c for c in law.needs + law.bans if (c in conditions) != (c in law.needs)])
            for law in self._laws.get(aspect, ())
            if law.explanation in explanations
        ]
        return min(stopped, key=lambda pair: (len(pair[1]), pair[0].rank), default=None)

    def learn(self, examples: Iterable[OnlineExample]) -> LawRevision:
        """Remember the examples, and revise the laws that got any of them wrong."""
        errors: dict[Hashable, list[int]] = {}
        missed = 0
        for example in examples:
            place, wrong = self._observe(example)
            if wrong:
                missed += 1
            for aspect in wrong:
                errors.setdefault(aspect, []).append(place)
        added: list[OnlineLaw] = []
        removed: list[OnlineLaw] = []
        self._refiner.searches = 0
        for aspect, seeds in errors.items():
            old = self._laws[aspect]
            new = self._revise(aspect, old, seeds)
            if new != old:
                self._laws[aspect], self._index = new, None
                added += [law for law in new if law not in old]
                removed += [law for law in old if law not in new]
        return LawRevision(missed, tuple(added), tuple(removed), self._refiner.searches)

    def _observe(self, example: OnlineExample) -> tuple[int, list[Hashable]]:
        """Record an example: its position (-1 if not kept), and the aspects mispredicted."""
        past, fired = self.past, self.fired(example.conditions)
        true, explaining, harmless = past.number(example)
        self.seen += 1
        if len(past) >= CAPACITY and not fired and not example.changes:
            lists = past.holds.lists
            if min([len(lists[number]) for number in true], default=NOVEL) >= NOVEL:
                return -1, []
        place = past.add(true, explaining, harmless)
        wrong, explained = [], set()
        for law in fired:
            if law.effect not in harmless and self.evidence_bits < math.inf:
                self._settle(law, law.effect in explaining)
            if law.effect in explaining:
                law.good, law.support = law.good | 1 << place, law.support + 1
                explained.add(law.aspect)
            elif law.effect not in harmless:
                law.bad, law.errors = law.bad | 1 << place, law.errors + 1
                wrong.append(law.aspect)
        for aspect, found in example.changes.items():
            if not found:
                raise ValueError(f"the change of {aspect!r} needs at least its literal explanation")
            total, count = self._literal_bits.get(aspect, (0.0, 0))
            self._literal_bits[aspect] = total + min(map(self.language.cost, found)), count + 1
            self._laws.setdefault(aspect, [])
            if aspect not in explained:
                wrong.append(aspect)
        order = list(self._laws) if len(wrong) > 1 else wrong
        return place, sorted(set(wrong), key=order.index)

    def _settle(self, law: OnlineLaw, right: bool) -> None:
        """Enter what a law has just saved or lost, if it is a conjecture."""
        if not self.has_paid(law):
            self.conjecture_bits *= FADE
            self.conjecture_bits += self.evidence_bits if right else -self.evidence_bits

    def _revise(self, aspect: Hashable, laws: list[OnlineLaw], seeds: list[int]) -> list[OnlineLaw]:
        """The aspect's laws after the errors at `seeds`."""
        fresh, old, self._proposed = union(1 << seed for seed in seeds), laws, []
        for law in [law for law in laws if law.bad & fresh]:
            if law in laws:
                laws = self._best(aspect, [laws, *self._replace(law, laws)])
        for seed in seeds:
            if self._missed(aspect, laws) >> seed & 1 and self._has_effort():
                laws = self._best(aspect, [laws, *self._cover(aspect, laws, seed)])
        if len(laws) <= GROWTH * self._restarted.get(aspect, 1) + 1 or not self._has_effort():
            return old if laws is old else self._select(aspect, laws, old)
        laws, others = self._restart(aspect, laws)
        known = {(law.effect, law.body) for law in old}
        if laws is not old or any((law.effect, law.body) not in known for law in others):
            laws = self._select(aspect, laws, [*old, *others])
        self._restarted[aspect] = len(laws)
        return laws

    def _select(
        self, aspect: Hashable, laws: list[OnlineLaw], others: list[OnlineLaw]
    ) -> list[OnlineLaw]:
        """clingo's choice, from `laws` and `others`, of a cover of what `laws` explain."""
        if encodings.is_replaced("select"):
            # A user's constraint may forbid the best laws, so the next best are offered too.
            others = [*others, *self._proposed]
            covered = union(law.good for law in self._choose(aspect, laws, others))
            for law in laws:
                if orphans := law.good & ~covered:
                    others += self._refiner.variants(law, orphans.bit_length() - 1)
        return self._choose(aspect, laws, others)

    def _choose(
        self, aspect: Hashable, laws: list[OnlineLaw], others: list[OnlineLaw]
    ) -> list[OnlineLaw]:
        miss_bits = self._miss_bits(aspect)
        chosen, self.notes = choose_laws(laws, others, self.language, self.error_bits, miss_bits)
        return chosen

    def _has_effort(self) -> bool:
        return self._refiner.searches < self.effort

    def _best(self, aspect: Hashable, theories: list[list[OnlineLaw]]) -> list[OnlineLaw]:
        """The cheapest; of equals, the first."""
        return min(theories, key=lambda laws: self._bits(aspect, laws))

    def _replace(self, law: OnlineLaw, laws: list[OnlineLaw]) -> list[list[OnlineLaw]]:
        """Theories without the law, in which others take over more and more of its past."""
        aspect = law.aspect
        trials = [rest := [other for other in laws if other is not law]]
        budget = self._bits(aspect, laws)
        for _ in range(PIECES):
            orphans = law.good & ~union(other.good for other in rest)
            if not orphans or not self._has_effort():
                break
            options = self._cover(aspect, rest, orphans.bit_length() - 1, law)
            trials += options
            rest = min(options, key=lambda option: self._bits(aspect, option), default=rest)
            if not options or sum(other.bits for other in rest) > budget:
                break
        return trials

    def _cover(
        self, aspect: Hashable, laws: list[OnlineLaw], seed: int, parent: OnlineLaw | None = None
    ) -> list[list[OnlineLaw]]:
        """Theories with one more law, which explains the seed, and without those it subsumes."""
        grown, cover = list(self._refiner.grow(aspect, seed, laws, parent)), LawCover(laws)
        self._proposed += grown
        return [cover.plus(law) for law in grown]

    def _restart(
        self, aspect: Hashable, laws: list[OnlineLaw]
    ) -> tuple[list[OnlineLaw], list[OnlineLaw]]:
        """Search again from the weakest laws' examples: the laws then, and other candidates."""
        others = list(laws)
        for law in sorted(laws, key=lambda law: (-law.errors, law.support, law.rank)):
            if not self._has_effort():
                break
            rest = [other for other in laws if other is not law]
            if law.errors:
                laws = self._best(aspect, [laws, *self._replace(law, laws)])
                others += laws
            elif law.good and any(self._share(law, other) for other in rest):
                others += self._refiner.grow(aspect, law.good.bit_length() - 1, rest)
        return laws, others

    def _share(self, law: OnlineLaw, other: OnlineLaw) -> bool:
        """Whether the abduction sets of all the examples of two laws intersect."""
        both, right = law.good | other.good, self.past.right
        _, explaining, _ = self.past.row(law.good.bit_length() - 1)
        return any(not both & ~right.mask(effect) for effect in explaining)

    def _miss_bits(self, aspect: Hashable) -> float:
        total, count = self._literal_bits[aspect]
        return self.error_bits + total / count

    def _bits(self, aspect: Hashable, laws: list[OnlineLaw]) -> float:
        """L(T) + L(D|T), for one aspect."""
        own = sum([law.bits + self.error_bits * law.errors for law in laws])
        return own + self._miss_bits(aspect) * self.past.weigh(self._missed(aspect, laws))

    def _missed(self, aspect: Hashable, laws: list[OnlineLaw]) -> int:
        return self.past.changed[aspect] & ~union([law.good for law in laws])

    def to_data(self, encode: Callable[[Any], Any]) -> dict[str, Any]:
        """The whole state as JSON data. `encode` turns a term into JSON data."""
        aspects = [
            [
                encode(aspect),
                [[law.effect, list(law.body)] for law in laws],
                list(self._literal_bits[aspect]),
                self._restarted.get(aspect, 1),
            ]
            for aspect, laws in self._laws.items()
        ]
        state = {"seen": self.seen, "conjecture_bits": self.conjecture_bits}
        return {"past": self.past.to_data(encode), **state, "aspects": aspects}

    def restore(
        self,
        data: Any,
        decode: Callable[[Any], Hashable],
        vet: Callable[[Past], None] = lambda past: None,
    ) -> None:
        """Take up, in a new descent with the same settings, what `to_data` gave.

        `vet` refuses the terms that the caller could not price or apply.
        """
        data = stored.decode(data, _StoredDescent)
        self.past, self.seen = Past.from_data(data["past"], decode), data["seen"]
        self.conjecture_bits = data.get("conjecture_bits", 0.0)
        vet(self.past)
        self._refiner = Refiner(self.past, self.language)
        stored.check(self.seen >= sum(self.past.counts), "seen", "more examples are remembered")
        aspects, effects = list(self.past.changed), self.past.effects
        size = len(self.past.conditions)
        for name, laws, literal_bits, restarted in data["aspects"]:
            aspect = decode(name)
            stored.check(aspect in aspects, "aspects", "one has never changed")
            for effect, body in laws:
                own = effect < len(effects) and effects.terms[effect][0] == aspect
                known = all(-size <= literal < size for literal in body)
                stored.check(own and known, "aspects", "a law names a term that is missing")
            self._laws[aspect] = [self._refiner.law(effect, body) for effect, body in laws]
            self._literal_bits[aspect], self._restarted[aspect] = literal_bits, restarted
        stored.check(len(self._laws) == len(aspects), "aspects", "one is missing")


_Positive = Annotated[int, Meta(ge=1, le=2**62)]


class _StoredDescent(TypedDict):
    past: Any
    seen: Count
    conjecture_bits: NotRequired[Finite]
    aspects: list[tuple[Any, list[tuple[Count, tuple[int, ...]]], tuple[Finite, _Positive], Count]]
