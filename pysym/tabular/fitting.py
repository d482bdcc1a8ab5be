"""From a table and its outcomes to a decision list."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import and_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core.bitsets import from_flags, to_flags
from pysym.deadline import NEVER, Deadline
from pysym.induce.blending import BLEND_DETAIL, blended
from pysym.induce.conditions import Beam, Condition, Vocabulary
from pysym.induce.lists import ListSearch
from pysym.induce.rules import PropositionalRule
from pysym.induce.shares import SHARE_BEAM, ShareSearch
from pysym.induce.targets import Classes, Floats, Rows, Target, Values
from pysym.logic.terms import Rule, Term, Var, atom
from pysym.tabular.checks import ORDERED, Check, first_holding, tuned
from pysym.tabular.columns import Table
from pysym.tabular.literals import ROW, plain, to_body, to_term
from pysym.tabular.vocabulary import Labels, vocabulary_of

TINY, TINY_CONDITIONS = 40, 0.6
"""Under so many rows, a list that explains all of them stands if it has so few conditions a row."""
SMALL = 1000
"""Up to so many rows, outcomes are blended with a forecast. Beyond, that takes long for little."""
WORDY, WORDY_DETAIL = 30, 3.0
"""Where so many words pay, a rarer one is likely to be telling too, and the list is learned again
at this detail. Fitted on questions sorted by topic, where more only lengthens it."""
EVEN_CUTS = 12
"""How many thresholds of a column are tried, besides those that save bits by themselves."""
EXACT_BITS, EXACT_CUTS = 1000, 256
"""When every row is to be explained: an error's price, and the thresholds tried in a column."""
BUDGET = 1e10
"""The most words of bitsets that one search counts: some tens of seconds."""
CUT_SHORT = "The search was cut short: these are the best rules found by then."


class Settings(NamedTuple):
    detail: float | None = None
    """More gives more rules, and infinity explains every row. None is 1, but in a tiny table."""
    depth: int = 8
    seed: int = 0
    deadline: Deadline = NEVER
    noisy: bool = False
    """Never explain every row, however few there are."""
    blend: bool = True
    """Whether a small table's rules may draw on a forecast, rather than each pay for itself."""


class LearnedList(NamedTuple):
    rules: list[PropositionalRule[Any, Check]]
    """Each head is the number of a class, or a mean. The last rule has no checks."""
    complete: bool
    """False if the search was cut short."""
    notes: tuple[str, ...]

    def predict(self, table: Table) -> NDArray[Any]:
        """The head of each row's rule."""
        outcomes = np.array([rule.head for rule in self.rules])
        return outcomes[first_holding([rule.body for rule in self.rules], table)]


def learn_list(
    table: Table, outcomes: Labels | Target, settings: Settings, names: Sequence[Term] = ()
) -> LearnedList:
    """Plain `outcomes` number each row's class from 0 up. Selection knows classes by `names`."""
    target = (
        outcomes if isinstance(outcomes, Target) else Classes(outcomes, int(outcomes.max()) + 1)
    )
    order = target.order(settings.seed)
    table, target = table.take(order), target.take(order)

    def describe(body: tuple[Check, ...], outcome: Any) -> Rule:
        name = names[outcome] if names else to_term(plain(float(outcome)))
        return Rule(atom("rule", Var("N"), ROW, name), to_body(body))

    if settings.detail == math.inf:
        return _explain(table, target, settings, describe)[0]
    if table.size < TINY and not settings.detail and not settings.noisy:
        # So few rows can pay for no rule; a short list that explains them all is still an answer.
        learned, is_exact = _explain(table, target, settings, describe)
        if is_exact and sum(len(r.body) for r in learned.rules) <= table.size * TINY_CONDITIONS:
            return learned
    once, detail = table.size < TINY, settings.detail or 1
    vocabulary = vocabulary_of(table, target.levels, target, once, EVEN_CUTS, settings.deadline)

    def improved(target: Target, detail: float) -> ShareSearch[Check]:
        beam, tuner = SHARE_BEAM._replace(depth=settings.depth), partial(_tuned, table)
        search = ShareSearch(vocabulary, target, beam, settings.deadline, BUDGET, detail, tuner)
        search.improve()
        return search

    search = improved(target, detail)
    words = sum(each.key.kind in ("word", "starts") for body in search.bodies for each in body)
    if words >= WORDY and not settings.detail:
        finer = improved(target, WORDY_DETAIL)
        search = search if finer.stopped else finer
    is_small = table.size <= SMALL and vocabulary.conditions and not search.stopped
    if is_small and settings.blend and (blend := blended(vocabulary, target, search.deciding())):
        finer = improved(blend, detail * BLEND_DETAIL)
        if isinstance(target, Classes):
            finer.merge_alike(target.levels)
        search = search if finer.stopped else finer
    notes = (CUT_SHORT,) if search.stopped else ()
    remarks = search.select(describe)
    return LearnedList(search.rules(), not notes, (*notes, *remarks))


def _tuned(
    table: Table, condition: Condition[Check], rows: Rows, gains: Floats
) -> Condition[Check]:
    """A threshold moves to the middle of the best gap that the `rows` leave."""
    check = condition.key
    if check.kind not in ORDERED:
        return condition
    if (moved := tuned(check, table.columns[check.column].values[rows], gains)) == check:
        return condition
    return Condition(moved, condition.bits, from_flags(moved.holds(table)))


def _explain(
    table: Table,
    target: Target,
    settings: Settings,
    describe: Callable[[tuple[Check, ...], Any], Rule],
) -> tuple[LearnedList, bool]:
    """A list that is right on every row that it can be, and whether that is all of them."""
    own = target.values if isinstance(target, Values) else target.levels
    distinct, labels = np.unique(own, return_inverse=True)
    heads, outcomes = distinct.tolist(), [from_flags(labels == k) for k in range(len(distinct))]
    vocabulary = vocabulary_of(table, labels, None, True, EXACT_CUTS, settings.deadline)
    beam = Beam(3, 2 * settings.depth, frugal=True)
    search = ListSearch(vocabulary, outcomes, beam, settings.deadline, BUDGET)
    search.error_bits = EXACT_BITS
    search.cover()
    search.patch()
    search.edit(regrow=True)
    notes = (CUT_SHORT,) if search.stopped else ()
    if search.is_short:  # before a needless condition can bend the thresholds beside it
        search.select(lambda body, outcome: describe(body, heads[outcome]))
    search = _with_round_thresholds(search, table)
    search.edit()
    search.reorder()
    remarks = search.select(lambda body, outcome: describe(body, heads[outcome]))
    rules = [
        PropositionalRule(heads[outcome], search.vocabulary.keys(body), cost)
        for (body, outcome), cost, _, _ in [*search.rules, search.entry((), search.default)]
    ]
    return LearnedList(rules, not notes, (*notes, *remarks)), not search.errors()


def _with_round_thresholds(search: ListSearch, table: Table) -> ListSearch:
    """The same list over its own conditions alone, each of them tuned."""
    rules: list[tuple[list[Condition[Check]], int]] = []
    for position, examples in search.stakes():
        entry = search.rules[position]
        body = [search.vocabulary.conditions[index] for index in entry.rule[0]]
        gains = np.where(to_flags(examples.positives, table.size), 1.0, -1.0)
        for index, condition in enumerate(body):
            others = (each.holds for each in body if each is not condition)
            at_stake = reduce(and_, others, examples.positives | examples.negatives)
            rows = np.flatnonzero(to_flags(at_stake, table.size))
            body[index] = _tuned(table, condition, rows, gains[rows])
        search.rules[position] = entry._replace(covers=reduce(and_, (c.holds for c in body)))
        rules.insert(0, (body, entry.rule[1]))
    conditions = {condition.key: condition for body, _ in rules for condition in body}
    numbers = {check: number for number, check in enumerate(conditions)}
    vocabulary = Vocabulary(list(conditions.values()), table.size)
    rebuilt = ListSearch(vocabulary, search.outcomes, search.beam, search.deadline)
    rebuilt.rules = [rebuilt.entry(tuple(numbers[c.key] for c in body), y) for body, y in rules]
    rebuilt.default, rebuilt.error_bits = search.default, search.error_bits
    return rebuilt
