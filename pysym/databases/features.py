"""What a rule can ask through joins. A *feature* gives a number to each row that is classified.

Its *members* are the rows at the end of a route, each with the rows that it was reached through
and their parents. A feature counts or sums the members that pass some checks, or divides two such.
"""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from pysym.databases.schema import Route
from pysym.tabular.checks import Check, in_digits

PERCENT = 2
"""The decimal places of a share."""


class Origin(NamedTuple):
    """A date from which days are counted: a column of the row at the end of a route."""

    route: Route
    column: str


class JoinedCheck(NamedTuple):
    """A check of the row at the end of a route."""

    route: Route
    check: Check
    since: Origin | None = None
    """The check is then of the days from that date to its own."""


class Summand(NamedTuple):
    """What a member adds: its columns, each times a weight, if it has a number in all of them.

    Each number is first rounded down to whole units of 10 to the minus `places`.
    """

    weights: tuple[tuple[str, int], ...]
    places: int
    above: Route = ()
    """The steps up from the member to the row that has the columns."""

    def known(self, route: Route) -> list[JoinedCheck]:
        """The checks that a member at the end of the route has those numbers."""
        return [
            JoinedCheck(route + self.above, Check(c, "missing", "", True)) for c, _ in self.weights
        ]


class Total(NamedTuple):
    """The number of members that pass the checks, or their sum."""

    route: Route
    """It ends with a step down. With no step at all, the row itself is the one member."""
    where: tuple[JoinedCheck, ...] = ()
    summand: Summand | None = None

    @property
    def places(self) -> int:
        """The decimal places of its values."""
        return self.summand.places if self.summand else 0

    def narrowed(self, checks: Iterable[JoinedCheck]) -> "Total":
        """With these checks too. They are kept in one order, so that equal totals compare equal."""
        return self._replace(where=tuple(sorted({*self.where, *checks}, key=_rank)))


class Ratio(NamedTuple):
    """A mean or a share, rounded down. It has no value where nothing is counted."""

    above: Total
    below: Total

    @property
    def places(self) -> int:
        """The decimal places of its values."""
        return self.above.places if self.above.summand else PERCENT

    @property
    def factor(self) -> int:
        """By which the quotient becomes a number of those places."""
        return 1 if self.above.summand else 10**PERCENT


Feature: TypeAlias = Total | Ratio


class Extreme(NamedTuple):
    """The least of the members' numbers or dates if the check is negated, or else the greatest.

    It serves only the search: a rule says instead that some member passes a threshold, or none.
    """

    route: Route
    joined: JoinedCheck

    def bound(self, value: float, below: bool) -> "FeatureBound":
        """That it is at least this value, or is below it."""
        check = self.joined.check
        if self.joined.since or check.kind == "date":
            value = float(math.ceil(value))
        passing = self.joined._replace(check=check._replace(value=value))
        return FeatureBound(Total(self.route, (passing,)), 1, below != check.negated)


class FeatureBound(NamedTuple):
    """A feature is at least, or is `below`, so many units of its last decimal place."""

    feature: Feature
    units: int
    below: bool = False

    @classmethod
    def at(cls, feature: Feature, value: float, below: bool) -> "FeatureBound":
        """The bound that parts the feature's values as this threshold does."""
        return cls(feature, math.ceil(Decimal(in_digits(value)).scaleb(feature.places)), below)

    @property
    def value(self) -> float:
        """The threshold."""
        return float(Decimal(self.units).scaleb(-self.feature.places))

    @property
    def is_existence(self) -> bool:
        """Whether it asks only if there is any member."""
        return isinstance(self.feature, Total) and not self.feature.summand and self.units == 1


Clause: TypeAlias = Check | FeatureBound
"""One condition of a rule: on the row's own cells, or through joins."""


def totals_of(feature: Feature) -> tuple[Total, ...]:
    """Those that it is made of."""
    return (feature,) if isinstance(feature, Total) else tuple(feature)


def route_of(feature: Feature | Extreme) -> Route:
    """That to its members."""
    return feature.above.route if isinstance(feature, Ratio) else feature.route


def mean_of(total: Total) -> Ratio:
    """A sum over the number of members that have a value."""
    assert total.summand
    return Ratio(total, total._replace(summand=None).narrowed(total.summand.known(total.route)))


def share_of(total: Total) -> Ratio:
    """A count over that of all members."""
    return Ratio(total, Total(total.route))


def _rank(each: JoinedCheck) -> tuple[object, ...]:
    column, kind, value, negated = each.check
    return len(each.route), each.route, each.since or (), column, kind, negated, value
