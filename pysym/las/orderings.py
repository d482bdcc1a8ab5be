"""Whether a program respects an ordering: each side is solved apart, by clingo's own optimisation.

A cautious ordering holds when no pair of answer sets has the opposite relation, so both kinds come
down to finding one pair.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.errors import LimitError
from pysym.las.coverage import as_source, demands
from pysym.las.task import LasTask, Ordering
from pysym.logic.program import Signature
from pysym.logic.terms import WEAK, Rule, Struct
from pysym.solvers import asp_source
from pysym.solvers.asp_costs import reified
from pysym.solvers.asp_source import Source
from pysym.solvers.optimum import UNLIMITED

PAYS, _LEARNED = "_pays", "_learned"
"""`_pays(Level,Weight,Terms)` is a tuple that the task charges; `_learned`, one of the rules."""
_ALL: Signature = ("_all", 3)
OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}
_BEST, _WORST = 1, -1


class CostedModel(NamedTuple):
    atoms: list[Struct]
    cost: Counter[int]
    """By level."""


def ordered(task: LasTask, rules: Iterable[Rule], deadline: Deadline) -> list[bool]:
    """For each of the task's orderings, whether the background and these rules respect it."""
    ranking = Ranking(task, rules, deadline)
    return [(ranking.evidence(each) is None) == each.cautious for each in task.orderings]


class Ranking:
    """The answer sets of a task's positive examples, as one program ranks them."""

    def __init__(
        self,
        task: LasTask,
        rules: Iterable[Rule],
        deadline: Deadline,
        shown: Sequence[Signature] = (),
    ) -> None:
        """The models that it gives have the atoms of the `shown` predicates, and `_pays/3`."""
        rules = list(rules)
        others = as_source(rule for rule in rules if rule.head.name != WEAK)
        self.program = [reified(each, PAYS) for each in (*task.background, others)]
        """All but the weak constraints among the rules."""
        self._learned = reified(as_source(r for r in rules if r.head.name == WEAK), _LEARNED)
        self.examples = {each.name: each for each in task.examples if each.positive}
        self._task, self._deadline, self._shown = task, deadline, [*shown, (PAYS, 3)]
        self._extreme = cache(self._optimum)

    def evidence(self, ordering: Ordering) -> tuple[CostedModel, CostedModel] | None:
        """A pair that bears out a brave ordering, or refutes a cautious one."""
        operator = OPPOSITE[ordering.operator] if ordering.cautious else ordering.operator
        if operator == "=":
            return self._tie(ordering.first, ordering.second)
        for direction in {"<": [_BEST], ">": [_WORST], "!": [_BEST, _WORST]}[operator[0]]:
            first = self._extreme(ordering.first, direction)
            second = self._extreme(ordering.second, -direction)
            if not first or not second:
                return None
            if _compare(second, first) * direction >= (0 if operator in ("<=", ">=") else 1):
                return first, second
        return None

    def models(self, name: str, limit: int) -> list[list[Struct]]:
        """Up to so many of an example's answer sets."""
        sources, own = self._question(name)
        options, constants = ["--opt-mode=ignore"], self._task.constants
        return asp_source.answer_sets(
            sources, own, limit, options, constants, self._deadline, self._shown
        )

    def _tie(self, left: str, right: str) -> tuple[CostedModel, CostedModel] | None:
        """The side that is behind leaps to its least cost that is no less than the other's."""
        first, second = self._extreme(left, _BEST), self._extreme(right, _BEST)
        while first and second:
            if not (sign := _compare(first, second)):
                return first, second
            if sign < 0:
                first = self._optimum(left, _BEST, _at_least(second.cost))
            else:
                second = self._optimum(right, _BEST, _at_least(first.cost))
        return None

    def _optimum(self, name: str, direction: int, more: str = "") -> CostedModel | None:
        sources, own = self._question(name)
        # With nothing to minimise, clingo would list every answer set.
        own += f"""
            _all(L,W,T) :- {PAYS}(L,W,T). _all(L,W,T) :- {_LEARNED}(L,W,T).
            #minimize {{ 1 ; {direction}*W@L,T : _all(L,W,T) }}. {more}"""
        shown, constants = [*self._shown, _ALL], self._task.constants
        atoms, proved = asp_source.optimise(
            [*sources, self._learned],
            own,
            UNLIMITED,
            ["--models=0"],
            self._deadline,
            constants,
            shown,
        )
        if not proved:
            self._deadline.check()
            raise LimitError(f"{self._task.name}: the answer sets of {name} take too long to rank")
        if atoms is None:
            return None
        cost = Counter[int]()
        for level, weight, _ in (each.args for each in atoms if each.signature == _ALL):
            assert isinstance(level, int)
            assert isinstance(weight, int)
            cost[level] += weight
        return CostedModel([each for each in atoms if each.signature != _ALL], cost)

    def _question(self, name: str) -> tuple[list[Source], str]:
        example = self.examples[name]
        sources = [*self.program, reified(Source(example.name, example.context), PAYS)]
        return sources, demands(example, sources)


def _compare(first: CostedModel, second: CostedModel) -> int:
    """-1, 0 or 1, by the highest level at which the costs differ."""
    levels = sorted({*first.cost, *second.cost}, reverse=True)
    left, right = ([model.cost[level] for level in levels] for model in (first, second))
    return (left > right) - (left < right)


def _at_least(cost: Counter[int]) -> str:
    facts = " ".join(f"_bound({level},{total})." for level, total in cost.items())
    return f"""{facts}
        _level(L) :- _bound(L,_). _level(L) :- _all(L,_,_).
        _above(L) :- _level(L), #sum {{ W,T : _all(L,W,T) ; -N : _bound(L,N) }} > 0.
        _below(L) :- _level(L), #sum {{ W,T : _all(L,W,T) ; -N : _bound(L,N) }} < 0.
        :- _below(L), not _above(H) : _level(H), H > L.
    """
