"""From a database to a decision list. Features are proposed here; `induce` makes rules of them.

In rounds, on a sample of the rows:

    propose   for each set of rows that the list leaves in doubt, the features that save most
              bits there: counts, shares, sums and means, the best counts with further checks
    list      learn a list over the row's own cells, its parents', and all features so far

The last list is learned from all the rows, and chosen by clingo. A feature's price, for its route
and its checks, is added to that of each condition on it.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pysym.core import bits
from pysym.databases.aggregation import JoinAggregates
from pysym.databases.database import Database
from pysym.databases.features import (
    Clause,
    Extreme,
    Feature,
    FeatureBound,
    JoinedCheck,
    Ratio,
    Total,
    route_of,
    totals_of,
)
from pysym.databases.joins import Members, evaluate
from pysym.databases.proposals import ProposedFeature
from pysym.databases.routes import Field, Flat, JoinBias, fields_of, flattened, routes_down, sampled
from pysym.databases.schema import Route
from pysym.databases.sums import Sums
from pysym.deadline import Deadline
from pysym.induce.rules import PropositionalRule
from pysym.induce.shares import ShareSearch
from pysym.induce.targets import Classes, Floats, Rows, Target
from pysym.logic.terms import Term
from pysym.tabular.checks import ORDERED, Check, all_hold
from pysym.tabular.columns import Column, Table
from pysym.tabular.fitting import CUT_SHORT, EVEN_CUTS, TINY, Settings, learn_list
from pysym.tabular.vocabulary import vocabulary_of

SAMPLE_ROWS, SAMPLE_MEMBERS, LEAST_ROWS = 8000, 1_500_000, 400
"""Features are proposed on at most so many rows; on fewer, if all their joins would have more
members; but on at least so many. More rows would find rarer exceptions, in more time."""
ROUNDS, WORTH_A_ROUND = 4, 0.02
"""There are at most so many rounds, while one saves this share of the bits."""
DOUBTS = 4
"""For how many sets of rows, those that cost most bits, a round proposes features."""
KEPT, KEPT_FIRST, KEPT_OF_MANY = 4, 8, 24
"""How many features are kept for one such set; at first, for all the rows; and for a large sample.
On few rows, more features fit more chance. Fitted on the four public databases."""
WIDTH = 3
"""How many counts are given a further check at each length."""
EXACT_WEIGHT = 8
"""Where every row is to be explained, as in a tiny table, features are proposed as if each row
had been seen so often."""
LEAST_DOUBT = 10
"""Rows that cost fewer bits cannot pay for a feature."""
LARGE_SAMPLE = 500
"""From so many rows on, two checks that only tell together can be told from chance."""
LAST_SECONDS = 0.5
"""If the time has run out, what has been proposed by then gets so long to become rules."""


class JoinedList(NamedTuple):
    rules: list[PropositionalRule[Any, Clause]]
    complete: bool
    notes: tuple[str, ...]


def learn_joined(
    database: Database, rows: Rows, target: Target, settings: Settings, names: Sequence[Term] = ()
) -> JoinedList:
    """A list for these rows of the root, whose outcomes the `target` has in the same order."""
    bias = JoinBias.read()
    routes = routes_down(database, bias)
    most = min(SAMPLE_ROWS, max(int(SAMPLE_MEMBERS / (1 + sum(routes.values()))), LEAST_ROWS))
    sample = sampled(target.levels, most, settings.seed)
    sample = sample[target.take(sample).order(settings.seed)]
    guide = target.take(sample)
    is_tiny = len(rows) < TINY and not settings.detail and not settings.noisy
    if (is_tiny or settings.detail == math.inf) and isinstance(guide, Classes):
        guide = Classes(guide.levels, guide.count, guide.weights * EXACT_WEIGHT)
    search = _Rounds(database, rows[sample], guide, list(routes), bias, settings)
    search.run()
    columns = search.columns
    if len(sample) < len(rows):
        columns = columns.over(rows, search.used)
    else:
        target = target.take(sample)
    is_whole = settings.deadline.left() > 0
    if not is_whole:
        settings = settings._replace(deadline=Deadline(LAST_SECONDS))
    learned = learn_list(columns.table, target, settings, names)
    rules = [
        PropositionalRule(rule.head, tuple(map(columns.clause, rule.body)), rule.bits)
        for rule in learned.rules
    ]
    notes = learned.notes if is_whole or not learned.complete else (CUT_SHORT, *learned.notes)
    return JoinedList(rules, learned.complete and is_whole, notes)


class _Columns:
    """Some rows of the root as one table: their own cells, their parents', and features."""

    def __init__(self, database: Database, rows: Rows, fields: list[Field], bias: JoinBias) -> None:
        self.database, self.bias = database, bias
        self.flat: Flat = flattened(Members(database, (), rows), fields)
        self.table: Table = self.flat.table
        self.features: dict[str, Feature | Extreme] = {}
        for title, field in self.flat.fields.items():
            if field.route or field.since:
                kind = bias.prices.conditions["days" if field.since else "parent"]
                steps = bias.price(field.route)
                self.table.bits[title] = kind + steps + bits.choice(len(fields))

    def add(self, feature: Feature | Extreme, price: float, values: Any) -> None:
        title = f"(feature {len(self.features)})"
        self.features[title], self.table.bits[title] = feature, price
        self.table.columns[title] = Column("number", values)

    def over(self, rows: Rows, titles: set[str]) -> "_Columns":
        """For other rows: their own cells, and of the rest only these."""
        fields = self.flat.fields.items()
        kept = [field for title, field in fields if title in titles or title not in self.table.bits]
        other = _Columns(self.database, rows, kept, self.bias)
        wanted = {title: feature for title, feature in self.features.items() if title in titles}
        found = evaluate(self.database, list(wanted.values()), rows)
        for (title, feature), values in zip(wanted.items(), found, strict=True):
            other.add(feature, self.table.bits[title], values)
        return other

    def clause(self, check: Check) -> Clause:
        """What a check of the table asks of the database."""
        if (feature := self.features.get(check.column)) is None:
            route, name, since, _ = self.flat.fields[check.column or check.value]
            if since and check.kind == "missing":  # the days are known where both dates are
                ends = (route, name), since
                known = (JoinedCheck(at, Check(date, "missing", "", True)) for at, date in ends)
                return FeatureBound(Total(()).narrowed(known), 1, not check.negated)
            joined = self.flat.joined(check)
            return FeatureBound(Total((), (joined,)), 1) if joined.route or joined.since else check
        if isinstance(feature, Extreme):
            return feature.bound(check.value, check.negated)
        if check.kind == "missing":
            assert isinstance(feature, Ratio)
            return FeatureBound(feature.below, 1, not check.negated)
        return FeatureBound.at(feature, check.value, check.negated)


class _Rounds:
    def __init__(
        self,
        database: Database,
        rows: Rows,
        target: Target,
        routes: list[Route],
        bias: JoinBias,
        settings: Settings,
    ) -> None:
        self.target, self.bias, self.settings = target, bias, settings
        self.columns = _Columns(database, rows, fields_of(database, (), bias), bias)
        self._own = Sums(Members(database, (), rows), self.columns.flat, bias.prices.conditions)
        self.joins: dict[Route, JoinAggregates] = {}
        self.used: set[str] = set()
        """The columns that some round's list has read."""
        self._seen: set[bytes] = set()
        for route in settings.deadline.until(routes):
            members = Members(database, route, rows)
            price = bits.choice(len(routes)) + bias.price(route)
            if len(members.groups):
                self.joins[route] = JoinAggregates(members, target, bias, price, settings.deadline)

    def run(self) -> None:
        """Propose and list in turns."""
        everyone, most, starts = np.arange(self.target.size), KEPT_FIRST, list[ProposedFeature]()
        if self.target.size >= LARGE_SAMPLE:
            most, outcomes = KEPT_OF_MANY, self._outcomes(everyone)
            starts = [each for join in self.joins.values() for each in join.pairs(outcomes)]
        self._keep(self._proposals(everyone, starts, most), most)
        cost = np.inf
        for number in range(ROUNDS):
            search, known = self._list(), len(self.columns.features)
            bodies = [rule.body for rule in search.rules()]
            self.used.update(check.column or check.value for body in bodies for check in body)
            if number == ROUNDS - 1 or search.cost() > cost * (1 - WORTH_A_ROUND):
                break
            cost = search.cost()
            for rows, check in self.settings.deadline.until(self._doubts(bodies)):
                self._keep(self._proposals(rows, self._counts_in(check), KEPT), KEPT)
            if len(self.columns.features) == known or not self.settings.deadline.left():
                break

    def _list(self) -> ShareSearch[Check]:
        table, (detail, *_), deadline = self.columns.table, self.settings, self.settings.deadline
        vocabulary = vocabulary_of(
            table, self.target.levels, self.target, False, EVEN_CUTS, deadline
        )
        search = ShareSearch(vocabulary, self.target, deadline=deadline, detail=min(detail or 1, 4))
        search.improve()
        return search

    def _doubts(self, bodies: Sequence[Sequence[Check]]) -> list[tuple[Rows, Check | None]]:
        """The rows that each rule decides; and those that it would without one check, by that."""
        table, options = self.columns.table, list[tuple[Rows, Check | None]]()
        left = np.ones(table.size, np.bool_)
        for body in bodies:
            for omitted in body:
                rest = all_hold((each for each in body if each is not omitted), table)
                options.append((np.flatnonzero(left & rest), omitted))
            own = left & all_hold(body, table)
            options.append((np.flatnonzero(own), None))
            left &= ~own
        found: list[tuple[Rows, Check | None]] = []
        for rows, check in sorted(options, key=lambda each: -self._doubt(*each)):
            mark = rows.tobytes() + repr(self._counts_in(check)).encode()
            if (
                len(found) < DOUBTS
                and mark not in self._seen
                and self._doubt(rows, check) > LEAST_DOUBT
            ):
                self._seen.add(mark)
                found.append((rows, check))
        return found

    def _doubt(self, rows: Rows, check: Check | None) -> float:
        """The bits that the rows cost, once the check has parted them."""
        sides = check.holds(self.columns.table)[rows] if check else np.zeros(len(rows), np.bool_)
        return float(self.target.bits(self.target.totals(rows, sides.astype(np.intp), 2)).sum())

    def _counts_in(self, check: Check | None) -> list[ProposedFeature]:
        """The count that a check bounds, from which to go on."""
        feature = self.columns.features.get(check.column) if check else None
        if not check or not isinstance(feature, Total) or feature.summand or not feature.where:
            return []
        return [ProposedFeature(feature, self.columns.table.bits[check.column], 0.0)]

    def _proposals(
        self, rows: Rows, starts: list[ProposedFeature], most: int
    ) -> list[ProposedFeature]:
        found, outcomes = list[ProposedFeature](), self._outcomes(rows)
        for block in self._own.scores(rows, outcomes):
            found += block.best(self.target, rows, 1)
        for join in self.settings.deadline.until(self.joins.values()):
            found += join.first(rows, outcomes, most)
        beam = [*_best_counts(found, 1), *starts]
        while beam and self.settings.deadline.left():
            grown = []
            for parent in beam:
                children = self._join(parent).narrower(parent, rows, 2)
                grown += [each for each in children if each.merit > parent.merit]
            found += grown
            beam = _best_counts(grown, 2)
        tuned = [self._join(each).tuned(each, rows) for each in _best_counts(found, 1)]
        for each in _best_counts(tuned, 2)[:1]:
            found += self._join(each).sums(each, rows)
        return [*tuned, *found]

    def _outcomes(self, rows: Rows) -> Floats:
        """Each row's outcome as one number: the coordinate in which these rows differ most."""
        vectors = self.target.vectors()
        return np.asarray(vectors[vectors[:, rows].var(axis=1).argmax()])

    def _keep(self, proposals: Iterable[ProposedFeature], most: int) -> None:
        known, kept = set(self.columns.features.values()), set[_Shape]()
        for each in sorted(proposals, key=lambda each: -each.merit):
            shape, route = _shape(each.feature), route_of(each.feature)
            # Where a count does better, a sum or a share of the same members only imitates it.
            is_new = shape not in kept and not (
                shape.where and shape._replace(kind="count") in kept
            )
            if each.merit > 0 and len(kept) < most and is_new:
                kept.add(shape)
                if each.feature not in known:
                    values = (self.joins.get(route) or self._own).members.values(each.feature)
                    self.columns.add(each.feature, each.bits, values)

    def _join(self, proposal: ProposedFeature) -> JoinAggregates:
        return self.joins[route_of(proposal.feature)]


def _best_counts(proposals: Iterable[ProposedFeature], checks: int) -> list[ProposedFeature]:
    """The best few that make at least so many checks."""
    found: dict[Any, ProposedFeature] = {}
    for each in sorted(proposals, key=lambda each: -each.merit):
        total = each.feature
        if isinstance(total, Total) and not total.summand and len(total.where) >= checks:
            found.setdefault(_shape(total), each)
    return list(found.values())[:WIDTH]


class _Shape(NamedTuple):
    """What features share that differ only in their thresholds."""

    route: Route
    where: tuple[JoinedCheck, ...]
    kind: object


def _shape(feature: Feature | Extreme) -> _Shape:
    if isinstance(feature, Extreme):
        return _Shape(feature.route, (), feature)
    route, where, summand = totals_of(feature)[0]
    bare = (
        c._replace(check=c.check._replace(value=0)) if c.check.kind in ORDERED else c for c in where
    )
    is_count = isinstance(feature, Total) and not summand
    return _Shape(route, tuple(bare), "count" if is_count else (type(feature), summand))
