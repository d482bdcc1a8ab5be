"""Induce laws of chance: for each topic, a decision list whose rules give their results' shares.

A result may also be *prevented*, as a slip is by a wall: it is drawn, and nothing happens. That
lets a world's edges be learned once for all actions. Each topic takes the cheaper of the two forms.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.core.bitsets import Weights, from_flags, to_flags, union
from pysym.core.candidates import Examples
from pysym.core.theory import ScoredRule
from pysym.induce.conditions import Beam, Vocabulary
from pysym.induce.sets import induce_set
from pysym.induce.shares import PRICE, ShareSearch
from pysym.induce.targets import Classes, Target, Values
from pysym.logic.terms import Literal, Rule, atom
from pysym.worlds.chance.laws import CERTAIN, MAX_REWARDS, reward_term, topic_of
from pysym.worlds.chance.literals import LiteralPool
from pysym.worlds.chance.table import Flags, Numbers, StepTable
from pysym.worlds.chance.topics import ENDS, NO, REWARD, YES, LawResult, Topic, state_topics

Floats = NDArray[np.float64]

_BEAM = Beam(3, 24)
"""Deep, since a rule that lists its exceptions must still be open to one more."""
_WORK = 3e8
"""The words that one list's search may count. Only a world that laws do not suit needs more."""
_SURE = 24
"""Where no steps contradict each other, each counts as so many more: enough to pay for a law."""
_REPEATS = 10
"""How many repeated situations it takes to trust that."""
_PREVENTABLE = 16
"""With more results than this, none is taken to be prevented. It caps time."""
_EXCEPTION = 0.8
"""What is prevented in more than this share of the steps is better told by where it happens."""
_NEVER = 1000
"""How many times more it costs to call a result prevented where it happened."""
_ROUNDS = 4
"""Of expectation-maximisation. It starts close, since most steps show what was drawn."""


class _Prevention(NamedTuple):
    """A result, by its label; where it is prevented; and in how many steps it was."""

    label: int
    body: tuple[Literal, ...]
    bits: float
    support: int


class _List(NamedTuple):
    bodies: list[tuple[Literal, ...]]
    prices: Sequence[float]
    totals: Floats
    """For each rule, the steps that had each result."""
    prevented: list[_Prevention]
    data_bits: float

    @property
    def bits(self) -> float:
        return sum(self.prices) + sum(each.bits for each in self.prevented)


class ChanceInducer:
    """Learns the laws of a table, numbered from `first`, on all topics that are not `closed`.

    `bare` laws have no conditions: they are what any others must beat.
    """

    def __init__(
        self, table: StepTable, closed: Collection[str] = (), first: int = 1, bare: bool = False
    ) -> None:
        self._table, self._number = table, first
        self._pool = None if bare else LiteralPool(table)
        self.rules: list[ScoredRule] = []
        self.notes: list[str] = []
        self.data_bits = self.raw_bits = 0.0
        last, everyone = len(table.pairs) + 1, np.arange(table.size)
        ended = np.array([step.terminated for step in table.steps], np.int64)
        ending = Topic(ENDS, (), last, everyone, [LawResult(NO), LawResult(YES)], ended)
        for topic in (*state_topics(table), ending):
            if topic_of(topic.subject) not in closed and topic.labels.any():
                self._learn(topic)
        rewards = np.array([step.reward for step in table.steps])
        if REWARD not in closed and rewards.any():
            if len(amounts := [0, *np.setdiff1d(rewards, [0]).tolist()]) > MAX_REWARDS:
                self._learn_means(rewards, last)
            else:
                labels = np.array([amounts.index(reward) for reward in rewards.tolist()])
                results = [LawResult(reward_term(amount)) for amount in amounts]
                self._learn(Topic(REWARD, (), last, everyone, results, labels))

    def _learn(self, topic: Topic) -> None:
        counts = self._table.counts[topic.rows]
        weights = counts + _SURE if self._is_certain(topic) else counts
        none = np.zeros((len(topic.results), len(counts)), np.bool_)
        best = self._list(topic, weights, none, [])
        if (
            len(best.bodies) > 2
            and topic.subject not in (ENDS, REWARD)
            and len(topic.results) <= _PREVENTABLE
        ):
            blocked, prevented = self._preventions(topic, weights)
            if prevented:
                other = self._list(topic, weights, blocked, prevented)
                best = min(best, other, key=lambda each: each.bits + each.data_bits)
        shares = np.bincount(topic.labels, counts)[topic.labels] / counts.sum()
        self.raw_bits -= float(counts @ np.log2(shares))
        self.data_bits += best.data_bits * counts.sum() / weights.sum()
        self._write(topic, best)

    def _is_certain(self, topic: Topic) -> bool:
        """Whether, once the earlier slots are drawn, equal situations always had equal results."""
        table = self._table
        drawn = [
            table.values[x] for x, slot in table.slot_of.items() if 0 <= slot.stage < topic.stage
        ]
        keys = np.array([table.before, table.actions, *drawn])[:, topic.rows]
        situations = np.unique(keys, axis=1).shape[1]
        is_same = situations == np.unique(np.vstack([keys, topic.labels]), axis=1).shape[1]
        return is_same and bool(table.counts[topic.rows].sum() - situations >= _REPEATS)

    def _list(
        self,
        topic: Topic,
        weights: Numbers,
        blocked: Flags,
        prevented: list[_Prevention],
    ) -> _List:
        """The list for what was drawn. Where nothing happened, that may be any `blocked` result."""
        possible = blocked & (topic.labels == 0)
        possible[topic.labels, np.arange(len(weights))] = True
        drawn = _imputed(possible, weights, self._table.actions[topic.rows])
        labels, rows = np.nonzero(drawn > 0.05)
        target = Classes(labels, len(topic.results), drawn[labels, rows] * weights[rows])
        search, rows, labels = self._search(topic, target, rows, labels)
        deciding, rules = np.zeros(len(weights), np.intp), search.rules()
        deciding[rows] = search.deciding()
        totals = np.zeros((len(rules), len(topic.results)))
        counts = self._table.counts[topic.rows]
        np.add.at(totals, (deciding[rows], labels), drawn[labels, rows] * counts[rows])
        shares = totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-9)
        chances = (shares[deciding] * possible.T).sum(axis=1)
        outcome_bits = self._pool.bias.price("outcome") if self._pool else 0
        prices = [
            rule.bits
            + outcome_bits * np.count_nonzero(own)
            + (np.count_nonzero(own) - 1) * bits.choice(own.sum()) / 2
            for rule, own in zip(rules, totals, strict=True)
        ]
        data_bits = -float(weights @ np.log2(np.maximum(chances, 1e-9)))
        return _List([rule.body for rule in rules], prices, totals, prevented, data_bits)

    def _search(
        self, topic: Topic, target: Target, rows: Numbers, labels: Numbers
    ) -> tuple[ShareSearch[Literal], Numbers, Numbers]:
        """The finished search, and the rows and labels in the order of its examples."""
        order = target.order(0)
        conditions = (
            self._pool.conditions(topic.rows[rows[order]], topic.stage) if self._pool else []
        )
        search = ShareSearch(
            Vocabulary(conditions, len(order)),
            target.take(order),
            _BEAM,
            budget=_WORK,
            detail=PRICE,
        )
        search.improve()
        if target.reprice(search.totals().T) and len(search.bodies) > 1:
            search.improve()

        def describe(body: tuple[Literal, ...], outcome: float) -> Rule:
            result = (
                topic.results[int(outcome)] if topic.results else LawResult(reward_term(outcome))
            )
            return self._rules(topic, 0, body, [(result, CERTAIN)])[0]

        self.notes += search.select(describe)
        return search, rows[order], labels[order]

    def _preventions(self, topic: Topic, weights: Numbers) -> tuple[Flags, list[_Prevention]]:
        """Where each result never happened, though its actions were taken; and those rules."""
        assert self._pool
        conditions = self._pool.conditions(topic.rows, topic.stage)
        actions = self._table.actions[topic.rows]
        blocked, found = np.zeros((len(topic.results), len(weights)), np.bool_), []
        for label, result in enumerate(topic.results[1:], 1):
            happened = topic.labels == label
            tried = np.isin(actions, actions[happened])
            stayed = tried & (topic.labels == 0)
            if not stayed.any():
                continue
            surprise = -np.log2(1 - weights[happened].sum() / weights[tried].sum())
            examples = Examples(
                from_flags(stayed), from_flags(happened), surprise, Weights(weights), _NEVER
            )
            selection = induce_set(
                conditions,
                examples,
                describe=partial(self._prevention, topic, result),
                head_bits=self._pool.bias.price("outcome"),
            )
            self.notes += selection.notes
            stopped = to_flags(union(x.covers for x in selection.chosen), len(weights)) & tried
            if weights[stopped].sum() > _EXCEPTION * weights[tried].sum():
                continue
            for body, price, covers, _ in selection.chosen:
                blocked[label] |= (flags := to_flags(covers, len(weights)))
                support = int(self._table.counts[topic.rows][flags & stayed].sum())
                found.append(_Prevention(label, body, price, support))
        return blocked, found

    def _learn_means(self, rewards: Floats, stage: int) -> None:
        counts, everyone = self._table.counts, np.arange(self._table.size)
        topic = Topic(REWARD, (), stage, everyone, [], everyone)
        search, rows, _ = self._search(
            topic, Values(rewards, counts.astype(float)), everyone, everyone
        )
        supports = np.bincount(search.deciding(), counts[rows], len(search.bodies))
        for rule, support in zip(search.rules(), supports.tolist(), strict=True):
            mean = LawResult(reward_term(float(f"{rule.head:.4g}")))
            (law,) = self._rules(topic, self._number, rule.body, [(mean, CERTAIN)])
            self.rules.append(
                ScoredRule(law, rule.bits + bits.choice(support) / 2, int(support), 0)
            )
            self._number += 1

    def _write(self, topic: Topic, found: _List) -> None:
        laws = [
            law
            for law in zip(found.bodies, found.prices, found.totals, strict=True)
            if law[2].any()
        ]
        while laws and not laws[-1][2][1:].any():
            laws.pop()  # where no law applies, nothing happens
        for body, price, totals in laws:
            shares = _thousandths(totals)
            labels = sorted(np.flatnonzero(shares).tolist(), key=lambda label: -shares[label])
            results = [(topic.results[label], int(shares[label])) for label in labels]
            for label, rule in zip(
                labels, self._rules(topic, self._number, body, results), strict=True
            ):
                self.rules.append(
                    ScoredRule(rule, float(price) / len(labels), round(totals[label]), 0)
                )
            self._number += 1
        for label, body, price, support in found.prevented:
            rule = self._prevention(topic, topic.results[label], body)
            self.rules.append(ScoredRule(rule, price, support, 0))

    def _rules(
        self,
        topic: Topic,
        number: int,
        body: Sequence[Literal],
        results: Sequence[tuple[LawResult, int]],
    ) -> list[Rule]:
        heads = [
            (atom("law", number, topic.subject, x.term, share), x.needs) for x, share in results
        ]
        return self._table.rules(heads, [*topic.guard, *body])

    def _prevention(self, topic: Topic, result: LawResult, body: Sequence[Literal]) -> Rule:
        head = atom("prevented", topic.subject, result.term)
        return self._table.rules([(head, result.needs)], [*topic.guard, *body])[0]


def _imputed(possible: Flags, weights: Numbers, actions: Numbers) -> Floats:
    """How likely each result is to have been drawn in each row, by expectation-maximisation."""
    drawn = possible.astype(np.float64)
    for action in np.unique(actions):
        own, weight = possible[:, actions == action], weights[actions == action]
        shares = own[:, own.sum(axis=0) == 1].any(axis=1) + 0.0
        shares[0] = shares[0] or 1e-12
        for _ in range(_ROUNDS):
            posterior = own * shares[:, None]
            posterior /= posterior.sum(axis=0)
            shares = np.maximum(posterior @ weight / weight.sum(), 1e-300)
        drawn[:, actions == action] = posterior
    return drawn


def _thousandths(totals: Floats) -> Numbers:
    """Shares that add up to `CERTAIN`, and leave nothing that happened impossible."""
    shares = np.maximum(np.rint(CERTAIN * totals / totals.sum()), totals >= 0.5).astype(np.int64)
    shares[shares.argmax()] += CERTAIN - shares.sum()
    return shares
