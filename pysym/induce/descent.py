"""Symbolic descent: the core's online mode. Each error moves the theory one step downhill in bits.

A law says: where these conditions hold, this aspect changes as this explanation computes. What no
law claims stays as it is. Conditions, aspects and explanations are any hashable terms; the caller
abduces the explanations and prices the terms.

    a law fired wrongly   its past is covered anew, by narrower laws or other explanations
    a change was missed   a law is anti-unified with it, or a new one is grown from it
    laws have piled up    those that share an explanation merge, and clingo selects among them

An edit stands only if it saves bits. Otherwise the error is paid for as a residual.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypedDict

import numpy as np
from msgspec import Meta

from pysym.core import bits, stored
from pysym.core.bitsets import full, union
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.core.stored import Count, Finite
from pysym.induce.past import Example as Example
from pysym.induce.past import Past
from pysym.induce.separate import separate, to_words

EXPLANATIONS = 3
"""How many of a change's explanations are tried."""
NEGATIONS = 192
"""How many of the conditions that may be negated are tried: the most frequent."""
PIECES = 4
"""Into how many laws a wrong one may be split."""
NOVEL = 4
"""Past its capacity, the memory still takes an example with a condition seen fewer times."""


@dataclass(eq=False, slots=True)
class Law:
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


class Revision(NamedTuple):
    """What one call of `learn` found and did."""

    missed: int = 0
    """How many of the examples were mispredicted, before learning."""
    added: tuple[Law, ...] = ()
    removed: tuple[Law, ...] = ()
    lost: int = 0
    """By how many the errors on earlier examples rose. Always 0 for a careful descent."""
    searches: int = 0


def _always(_: Any) -> bool:
    return True


class Descent:
    """A theory that is revised one batch of examples at a time.

    `cost` gives the bits of a condition or an explanation; `negatable` says which conditions a
    law may ban. `error_bits` is the price of pointing at one error; by default, that of naming an
    example. A `careful` descent refuses any edit that raises the errors on earlier examples: turn
    it off for noisy data. `effort` bounds the searches in one call. Past `capacity` distinct
    examples, those that are unremarkable (no change, no law fired, nothing rare) are not kept.
    """

    def __init__(
        self,
        cost: Callable[[Any], float],
        *,
        negatable: Callable[[Any], bool] = _always,
        error_bits: float | None = None,
        careful: bool = True,
        effort: int = 24,
        capacity: int = 20_000,
    ) -> None:
        self.cost, self.negatable, self.careful = cost, negatable, careful
        self.effort, self.capacity, self._error_bits = effort, capacity, error_bits
        self.past = Past()
        self.seen = 0
        self._laws: dict[Hashable, list[Law]] = {}
        self._literal_bits: dict[Hashable, tuple[float, int]] = {}
        self._condensed: dict[Hashable, int] = {}
        self._prices: list[float] = []
        self._bannable: list[int] = []
        self._index: dict[Hashable, list[tuple[frozenset[Any], Law]]] | None = None
        self._searches = 0

    @property
    def laws(self) -> list[Law]:
        """By aspect, and within one in order of precedence."""
        return [law for laws in self._laws.values() for law in sorted(laws, key=lambda x: x.rank)]

    @property
    def error_bits(self) -> float:
        return bits.exception(self.seen) if self._error_bits is None else self._error_bits

    @property
    def theory_bits(self) -> float:
        return sum(law.bits for laws in self._laws.values() for law in laws)

    @property
    def residual_bits(self) -> float:
        return sum(self._bits(*item) for item in self._laws.items()) - self.theory_bits

    @property
    def raw_bits(self) -> float:
        """The cost of the same examples with no laws."""
        return sum(self._bits(aspect, []) for aspect in self._laws)

    def fired(self, conditions: Iterable[Hashable]) -> list[Law]:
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

    def predict(self, conditions: Iterable[Hashable]) -> dict[Any, Law]:
        """For each aspect that is predicted to change, the law that says how."""
        claims: dict[Any, Law] = {}
        for law in sorted(self.fired(conditions), key=lambda law: law.rank):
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
    ) -> tuple[Law, list[Any]] | None:
        """The law that came closest to giving one of the explanations, and what stopped it."""
        stopped = [
            (law, [c for c in law.needs + law.bans if (c in conditions) != (c in law.needs)])
            for law in self._laws.get(aspect, ())
            if law.explanation in explanations
        ]
        return min(stopped, key=lambda pair: (len(pair[1]), pair[0].rank), default=None)

    def learn(self, examples: Iterable[Example]) -> Revision:
        """Remember the examples, and revise the laws that got any of them wrong."""
        errors: dict[Hashable, list[int]] = {}
        places: list[int] = []
        missed = 0
        for example in examples:
            place, wrong = self._observe(example)
            missed += bool(wrong)
            places += [place] * (place >= 0)
            for aspect in wrong:
                errors.setdefault(aspect, []).append(place)
        added: list[Law] = []
        removed: list[Law] = []
        self._searches = lost = 0
        for aspect, seeds in errors.items():
            old = self._laws[aspect]
            new = self._revise(aspect, old, seeds, places)
            if new is not old:
                self._laws[aspect], self._index = new, None
                lost += max(self._loss(aspect, old, new, places), 0)
                added += [law for law in new if law not in old]
                removed += [law for law in old if law not in new]
        return Revision(missed, tuple(added), tuple(removed), lost, self._searches)

    def condense(self) -> None:
        """Merge laws and explain residuals wherever bits fall. `learn` does some as it goes."""
        for aspect, laws in self._laws.items():
            while True:
                self._searches = 0
                new = self._condense(aspect, laws)
                left = self.past.changed[aspect] & ~union(law.good for law in new)
                while left and self._searches < self.effort:
                    new = self._revise(aspect, new, [seed := left.bit_length() - 1], [])
                    left &= ~(1 << seed | union(law.good for law in new))
                if self._bits(aspect, new) > self._bits(aspect, laws) - 1e-6:
                    break
                self._laws[aspect] = laws = new
        self._index = None

    def _observe(self, example: Example) -> tuple[int, list[Hashable]]:
        """Record an example: its position (-1 if not kept), and the aspects mispredicted."""
        past, fired = self.past, self.fired(example.conditions)
        true, explaining, harmless = past.number(example)
        self.seen += 1
        if len(past) >= self.capacity and not fired and not example.changes:
            lists = past.holds.lists
            if min([len(lists[number]) for number in true], default=NOVEL) >= NOVEL:
                return -1, []
        place = past.add(true, explaining, harmless)
        wrong, explained = [], set()
        for law in fired:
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
            self._literal_bits[aspect] = total + min(map(self.cost, found)), count + 1
            self._laws.setdefault(aspect, [])
            if aspect not in explained:
                wrong.append(aspect)
        order = list(self._laws) if len(wrong) > 1 else wrong
        return place, sorted(set(wrong), key=order.index)

    def _revise(
        self, aspect: Hashable, laws: list[Law], seeds: list[int], news: list[int]
    ) -> list[Law]:
        """The aspect's laws after the errors at `seeds`. `news` are the examples just added."""
        fresh = union(1 << seed for seed in seeds)
        for law in [law for law in laws if law.bad & fresh]:
            if law in laws:
                laws = self._better(aspect, laws, self._replace(law, laws), news)
        for seed in seeds:
            missed = self.past.changed[aspect] & ~union(law.good for law in laws)
            if missed >> seed & 1 and self._searches < self.effort:
                trials = self._cover(aspect, laws, seed)
                laws = self._better(aspect, laws, trials, news)
        if len(laws) > 1.2 * self._condensed.get(aspect, 1) + 1 and self._searches < self.effort:
            laws = self._condense(aspect, laws, news)
            self._condensed[aspect] = len(laws)
        return laws

    def _better(
        self, aspect: Hashable, laws: list[Law], trials: list[list[Law]], news: list[int]
    ) -> list[Law]:
        """The cheapest trial that is allowed, if it saves bits; otherwise `laws`."""
        for trial in sorted([laws, *trials], key=lambda trial: self._bits(aspect, trial)):
            if trial is laws or not self.careful or self._loss(aspect, laws, trial, news) <= 0:
                return trial
        return laws

    def _replace(self, law: Law, laws: list[Law]) -> list[list[Law]]:
        """Theories without the law, in which others take over more and more of its past."""
        aspect, before = law.aspect, self._wrong(law.aspect, laws)
        trials = [rest := [other for other in laws if other is not law]]
        budget = self._bits(aspect, laws)
        for _ in range(PIECES):
            orphans = law.good & ~union(other.good for other in rest)
            if not orphans or self._searches >= self.effort:
                break
            options = self._cover(aspect, rest, orphans.bit_length() - 1, law)
            trials += options
            options = [o for o in options if not (self.careful and o[-1].bad & ~before)]
            rest = min(options, key=lambda option: self._bits(aspect, option), default=rest)
            if not options or sum(other.bits for other in rest) > budget:
                break
        return trials

    def _cover(
        self, aspect: Hashable, laws: list[Law], seed: int, parent: Law | None = None
    ) -> list[list[Law]]:
        """Theories with one more law, which explains the seed, and without those it subsumes."""
        past, changed = self.past, self.past.changed[aspect]
        true, explaining, _ = past.row(seed)
        absent = set(self._negatable()).difference(true)
        literals = true + [~number for number in sorted(absent)]
        position = {literal: row for row, literal in enumerate(literals)}
        rows = to_words([self._mask(literal) for literal in literals], len(past))
        costs = np.array([self._price(literal) for literal in literals])
        trials, cover = [], _Cover(laws)
        for effect in self._promising(aspect, explaining):
            self._searches += 1
            right = past.right.mask(effect)
            # Anti-unification: what a law of the same regime has in common with the seed.
            kin = [law for law in laws if law.good & right == law.good]
            kin = [*sorted(kin, key=lambda law: law.rank)[:2], *([parent] if parent else [])]
            starts = [tuple(position[n] for n in law.body if n in position) for law in kin]
            wanted, unwanted = to_words([right & changed, full(len(past)) & ~right], len(past))
            for body in separate(rows, costs, wanted, unwanted, [(), *dict.fromkeys(starts)]):
                law = self._law(effect, tuple(literals[row] for row in body))
                trials.append(cover.plus(law))
        return trials

    def _promising(self, aspect: Hashable, effects: list[int]) -> list[int]:
        """Of a change's explanations: the cheapest, and those shared most widely."""
        past, changed = self.past, self.past.changed[aspect]
        own = [effect for effect in effects if past.effects.terms[effect][0] == aspect]
        distinct: dict[int, int] = {}
        for effect in sorted(own, key=lambda effect: self.cost(past.effects.terms[effect][1])):
            distinct.setdefault(past.right.mask(effect) & changed, effect)
        cheapest, *rest = distinct
        rest.sort(key=lambda mask: -mask.bit_count())
        wider = [mask for mask in rest if mask & ~cheapest]
        return [distinct[mask] for mask in [cheapest, *wider][:EXPLANATIONS]]

    def _condense(self, aspect: Hashable, laws: list[Law], news: Sequence[int] = ()) -> list[Law]:
        """Start again from the weakest laws' examples; keep the cheapest cover of old and new."""
        pool = {(law.effect, law.body): law for law in laws}
        for law in sorted(laws, key=lambda law: (-law.errors, law.support, law.rank)):
            if self._searches >= self.effort:
                break
            rest = [other for other in laws if other is not law]
            if law.errors:
                laws = self._better(aspect, laws, self._replace(law, laws), list(news))
                pool.update({(other.effect, other.body): other for other in laws})
            elif law.good and any(self._share(law, other) for other in rest):
                for *_, grown in self._cover(aspect, rest, law.good.bit_length() - 1):
                    pool.setdefault((grown.effect, grown.body), grown)
        if len(pool) == len(laws):
            return laws
        error_bits = self.error_bits
        candidates = [Candidate(x, x.bits + error_bits * x.errors, x.good) for x in pool.values()]
        wrong = self._wrong(aspect, laws) if self.careful else -1
        candidates = [c for c in candidates if not c.rule.bad & ~wrong]
        explained = Examples(union(law.good for law in laws), 0, self._miss_bits(aspect))
        chosen = select(candidates, explained, exact=True, conflicts=200).chosen
        return self._better(aspect, laws, [[c.rule for c in chosen]], list(news))

    def _share(self, law: Law, other: Law) -> bool:
        """Whether the abduction sets of all the examples of two laws intersect."""
        both, right = law.good | other.good, self.past.right
        _, explaining, _ = self.past.row(law.good.bit_length() - 1)
        return any(not both & ~right.mask(effect) for effect in explaining)

    def _law(self, effect: int, body: tuple[int, ...]) -> Law:
        past, terms = self.past, self.past.conditions.terms
        aspect, explanation = past.effects.terms[effect]
        body = tuple(sorted(body))
        covers, right = full(len(past)), past.right.mask(effect)
        for literal in body:
            covers &= self._mask(literal)
        good, bad = covers & right & past.changed[aspect], covers & ~right
        needs = tuple(terms[n] for n in body if n >= 0)
        bans = tuple(terms[~n] for n in body if n < 0)
        cost = bits.END + self.cost(explanation) + sum(map(self._price, body))
        support, errors = past.weigh(good), past.weigh(bad)
        return Law(aspect, explanation, needs, bans, cost, support, errors, effect, body, good, bad)

    def _mask(self, literal: int) -> int:
        if literal >= 0:
            return self.past.holds.mask(literal)
        return full(len(self.past)) ^ self.past.holds.mask(~literal)

    def _price(self, literal: int) -> float:
        self._catch_up()
        return self._prices[literal] if literal >= 0 else self._prices[~literal] + 1

    def _negatable(self) -> list[int]:
        self._catch_up()
        lists = self.past.holds.lists
        return sorted(self._bannable, key=lambda number: -len(lists[number]))[:NEGATIONS]

    def _catch_up(self) -> None:
        """Price the conditions that are new."""
        for term in self.past.conditions.terms[len(self._prices) :]:
            self._bannable += [len(self._prices)] * self.negatable(term)
            self._prices.append(bits.END + self.cost(term))

    def _miss_bits(self, aspect: Hashable) -> float:
        total, count = self._literal_bits[aspect]
        return self.error_bits + total / count

    def _bits(self, aspect: Hashable, laws: list[Law]) -> float:
        """L(T) + L(D|T), for one aspect."""
        missed = self.past.changed[aspect] & ~union([law.good for law in laws])
        error_bits = self.error_bits
        own = sum([law.bits + error_bits * law.errors for law in laws])
        return own + self._miss_bits(aspect) * self.past.weigh(missed)

    def _wrong(self, aspect: Hashable, laws: list[Law]) -> int:
        missed = self.past.changed[aspect] & ~union([law.good for law in laws])
        return missed | union([law.bad for law in laws if law.bad])

    def _loss(self, aspect: Hashable, old: list[Law], new: list[Law], news: list[int]) -> int:
        """How many more of the examples before `news` the new laws get wrong than the old."""
        was, now = self._wrong(aspect, old), self._wrong(aspect, new)
        broken, mended = now & ~was, was & ~now
        if not broken:
            return 0
        recent = sum((broken >> place & 1) - (mended >> place & 1) for place in news)
        return self.past.weigh(broken) - self.past.weigh(mended) - recent

    def to_data(self, encode: Callable[[Any], Any]) -> dict[str, Any]:
        """The whole state as JSON data. `encode` turns a term into JSON data."""
        aspects = [
            [
                encode(aspect),
                [[law.effect, list(law.body)] for law in laws],
                list(self._literal_bits[aspect]),
                self._condensed.get(aspect, 1),
            ]
            for aspect, laws in self._laws.items()
        ]
        return {"past": self.past.to_data(encode), "seen": self.seen, "aspects": aspects}

    def restore(
        self,
        data: Any,
        decode: Callable[[Any], Hashable],
        vet: Callable[[Past], None] = lambda past: None,
    ) -> None:
        """Take up, in a new descent with the same settings, what `to_data` gave.

        `vet` refuses the terms that the caller could not price or apply.
        """
        data = stored.decode(data, _Stored)
        self.past, self.seen = Past.from_data(data["past"], decode), data["seen"]
        vet(self.past)
        stored.check(self.seen >= sum(self.past.counts), "seen", "more examples are remembered")
        aspects, effects, size = (
            list(self.past.changed),
            self.past.effects,
            len(self.past.conditions),
        )
        for name, laws, literal_bits, condensed in data["aspects"]:
            aspect = decode(name)
            stored.check(aspect in aspects, "aspects", "one has never changed")
            for effect, body in laws:
                own = effect < len(effects) and effects.terms[effect][0] == aspect
                known = all(-size <= literal < size for literal in body)
                stored.check(own and known, "aspects", "a law names a term that is missing")
            self._laws[aspect] = [self._law(effect, body) for effect, body in laws]
            self._literal_bits[aspect], self._condensed[aspect] = literal_bits, condensed
        stored.check(len(self._laws) == len(aspects), "aspects", "one is missing")


_Positive = Annotated[int, Meta(ge=1, le=2**62)]


class _Stored(TypedDict):
    past: Any
    seen: Count
    aspects: list[tuple[Any, list[tuple[Count, tuple[int, ...]]], tuple[Finite, _Positive], Count]]


class _Cover:
    """Laws that are about to be tried with one more, many times over."""

    def __init__(self, laws: list[Law]) -> None:
        self.laws, once, self.twice = laws, 0, 0
        for law in laws:
            once, self.twice = once | law.good, self.twice | once & law.good
        # A law stays needed unless the newcomer explains this example, which only it explains.
        alone = once ^ self.twice
        self.witnesses = [(law.good & alone).bit_length() - 1 for law in laws]
        self.width = once.bit_length() // 8 + 1

    def plus(self, new: Law) -> list[Law]:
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
