"""Goals that mention values: constants and thresholds, proposed from the rows at hand."""

import itertools
from collections.abc import Iterator

import numpy as np

from pysym.relational.bias.bodies import Goal, constant, is_local
from pysym.relational.bias.language import WIDE, GoalPattern, Language, Types
from pysym.relational.bias.types import fits
from pysym.relational.joins.bindings import CHUNK_ROWS, Rows
from pysym.relational.knowledge.relations import Computed, Ids, Stored, fingerprints

_COMMON = 1.5
"""With no bias, a value must be so much commoner than an even share of those that are tried."""


class ValueProposer:
    def __init__(self, language: Language, breadth: int) -> None:
        self.language, self.breadth = language, breadth
        """How many values are tried in one place."""
        self.truncated = False
        """Whether more breadth would bring more goals."""
        self.labels_only = False
        """Whether to pass over the columns that have more values than that, such as names."""
        # An inferred constant must be seen twice, or it would only be the example's name.
        self._support = 2 if language.bias.is_open else 1

    def places(self, goal: Goal) -> list[int]:
        """Which of the goal's own variables, counted from 0, to try constants for."""
        places, relation = self.language.constant_places(goal), goal.relation
        if not self.labels_only or not isinstance(relation, Stored):
            return places
        return [i for i in places if len(relation.domains[goal.args.index(-1 - i)]) <= self.breadth]

    def with_constants(self, pattern: GoalPattern, rows: Rows) -> Iterator[GoalPattern]:
        """The pattern with some of its local variables replaced by the commonest values."""
        goal = pattern.goal
        places = self.places(goal)
        if not places or goal.relation.arity > WIDE or not rows.size:
            return
        if rows.counts(goal).sum() > CHUNK_ROWS:
            self.truncated = True
            return
        matched, values = rows.matches(goal)
        owners = rows.owners.take(matched)
        for count in range(1, len(places) + 1):
            for chosen in itertools.combinations(places, count):
                for found in self._commonest(values[list(chosen)], owners):
                    given = {
                        -1 - place: constant(v) for place, v in zip(chosen, found, strict=True)
                    }
                    left = [-1 - i for i in range(len(pattern.fresh)) if i not in chosen]
                    given |= {old: -1 - new for new, old in enumerate(left)}
                    args = tuple(given[arg] if is_local(arg) else arg for arg in goal.args)
                    yield GoalPattern(goal._replace(args=args), like=pattern)

    def comparisons(self, types: Types, since: int, pos: Rows) -> Iterator[Goal]:
        """`!=`, `<`, `<=` and thresholds that involve a variable from `since` on."""
        language, compare = self.language, self.language.comparisons
        numeric = [
            v
            for v, kind in enumerate(types)
            if language.is_numeric(kind) and self._is_quantity(v, pos)
        ]
        for v in range(since, len(types)):
            for u in range(v):
                alike = fits(types[u], types[v])
                if alike and language.inequality:
                    yield Goal(compare["!="], (u, v))
                if u in numeric and v in numeric and (alike or language.bias.is_open):
                    for name in ("<", "<="):
                        yield from (Goal(compare[name], (u, v)), Goal(compare[name], (v, u)))
            if v in numeric:
                for cut in self._cuts(pos.columns[v]):
                    yield from (Goal(compare[name], (v,), threshold=cut) for name in ("<=", ">="))

    def bindings(self, types: Types, since: int, pos: Rows, wide: Goal | None) -> Iterator[Goal]:
        """Repeats and constants in the head, and constants in a wide goal."""
        language, equal = self.language, self.language.comparisons["="]
        for v in range(since, len(types)):
            if v < language.head.arity:
                yield from (Goal(equal, (v, u)) for u in range(v) if fits(types[u], types[v]))
                takes_constants = language.head_takes_constants(v)
            else:
                takes_constants = wide is not None and language.takes_constant(
                    wide.relation, wide.args.index(v)
                )
            if takes_constants:
                for (value,) in self._commonest(pos.columns[v : v + 1], pos.owners):
                    yield Goal(equal, (v, constant(value)))

    def _commonest(self, values: Ids, owners: Ids) -> list[list[int]]:
        """The value tuples that occur with the most examples."""
        once = np.sort(np.unique(fingerprints([*values, owners], len(owners)), True)[1])
        values = values[:, once]
        _, first, counts = np.unique(fingerprints(values, len(once)), True, return_counts=True)
        order = np.lexsort((first, -counts))[: np.count_nonzero(counts >= self._support)]
        if len(counts) > self.breadth and self.language.bias.is_open:
            # Among many values, a rare one is more likely an accident: it waits for more breadth.
            examples = 1 + np.count_nonzero(owners[1:] != owners[:-1])
            common = order[counts[order] * self.breadth >= _COMMON * examples]
            self.truncated |= len(common) < len(order)
            order = common
        self.truncated |= len(order) > self.breadth
        return list(values[:, first[order[: self.breadth]]].T.tolist())

    def _cuts(self, column: Ids) -> list[float]:
        numbers = self.language.background.numbers
        given = numbers.ranks(column)
        ranks = np.flatnonzero(np.bincount(given[given >= 0].astype(np.intp)))
        if len(ranks) > self.breadth:
            self.truncated = True
            ranks = ranks[np.linspace(0, len(ranks) - 1, self.breadth).astype(np.intp)]
        return [numbers.ordered[rank] for rank in ranks.tolist()]

    def _is_quantity(self, variable: int, pos: Rows) -> bool:
        """Some values are numbers, and the numbers are not merely the examples' names."""
        language = self.language
        if not (language.background.numbers.ranks(pos.columns[variable]) >= 0).any():
            return False
        if variable >= language.head.arity or not language.bias.is_open:
            return True
        own = language.head.domains[variable]
        return not any(
            isinstance(relation, Stored)
            and relation.arity > 1
            and 2 * len(own & relation.domains[0]) > len(own)
            and 2 * len(own & relation.domains[1]) < len(own)
            for relation in language.relations
        )


def misses_constants(language: Language) -> bool:
    """Whether a constant could stand where no rows can propose one: as a computed input."""
    return language.has_constants and any(
        isinstance(relation, Computed)
        and relation.arity > 1
        and any(language.takes_constant(relation, i) for i in relation.inputs or (1,))
        for relation in language.relations
    )
