"""From a table and its classes to a decision list."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pysym.core.bitsets import from_flags, full, to_flags
from pysym.core.candidates import list_errors
from pysym.deadline import NEVER, Deadline
from pysym.induce.conditions import Beam, Condition, Vocabulary
from pysym.induce.lists import ListSearch
from pysym.logic.terms import Rule, atom
from pysym.tabular.checks import ORDERED, Check, first_holding, tuned
from pysym.tabular.columns import Table
from pysym.tabular.literals import ROW, to_body
from pysym.tabular.vocabulary import CUTS, Labels, vocabulary_of

DETAILS = (0.5, 1.1, 2.0, 4.0)
"""What an error may cost, as multiples of its code length. More detail gives more rules."""
PILOT_FROM, PILOT_ROWS = 1000, 20_000
TINY = 40
BUDGET = 1e10
"""The most words of bitsets that one search counts: some tens of seconds."""


class Settings(NamedTuple):
    detail: float | None = None
    """None: chosen on held-out rows, if there are enough. Infinite: explain every row."""
    depth: int = 8
    seed: int = 0
    deadline: Deadline = NEVER
    noisy: bool = False
    """Never explain every row, however few there are."""


class Learned(NamedTuple):
    rules: list[tuple[tuple[Check, ...], int, float]]
    """The checks, the class and the bits of each rule. The last has no checks."""
    detail: float
    complete: bool
    """False if the search was cut short."""

    def predict(self, table: Table) -> Labels:
        outcomes = np.array([outcome for _, outcome, _ in self.rules], np.intp)
        return outcomes[first_holding([checks for checks, _, _ in self.rules], table)]


def learn_list(table: Table, labels: Labels, settings: Settings) -> Learned:
    """`labels` numbers each row's class from 0 up."""
    shuffled = np.random.default_rng(settings.seed).permutation(table.size)
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]  # so that bitsets are dense
    table, labels = table.take(order), labels[order]
    outcomes = [from_flags(labels == label) for label in range(labels.max() + 1)]
    detail, cuts = settings.detail or DETAILS[1], list[Check]()
    if table.size >= PILOT_FROM and detail < math.inf and not settings.detail:
        detail, cuts = _pilot(table, labels, outcomes, settings)
    exact = detail == math.inf
    once, most = exact or table.size < TINY, CUTS * 8**exact
    vocabulary = vocabulary_of(table, labels, cuts, once, most, deadline=settings.deadline)
    if table.size < TINY and not settings.detail and not settings.noisy:
        # So few rows can pay for no rule; a short list that explains them all is still an answer.
        search = _search(vocabulary, outcomes, math.inf, settings)
        if not search.errors() and sum(len(r.rule[0]) for r in search.rules) <= table.size * 0.6:
            return _learned(_refined(search, table), math.inf, True)
    search = _search(vocabulary, outcomes, detail, settings)
    return _learned(_refined(search, table), detail, not search.stopped)


def _search(
    vocabulary: Vocabulary[Check],
    outcomes: Sequence[int],
    detail: float,
    settings: Settings,
) -> ListSearch:
    exact, large = detail == math.inf, max(outcomes).bit_length() > 100_000
    shape = Beam(2 if large else 3, settings.depth * (1 + exact), frugal=True)
    search = ListSearch(vocabulary, outcomes, shape, settings.deadline, BUDGET)
    search.error_bits = 1000 if exact else search.error_bits * (0.5 if large else 1.5)
    search.cover()
    if exact:
        search.patch()
    else:
        search.reprice(detail)
    search.edit(regrow=True)
    return search


def _pilot(
    table: Table, labels: Labels, outcomes: Sequence[int], settings: Settings
) -> tuple[float, list[Check]]:
    """Learn from some of the rows: how much detail the others bear out, and exact thresholds."""
    rows = np.linspace(0, table.size - 1, min(table.size, PILOT_ROWS), dtype=np.intp)
    held = from_flags(np.arange(len(rows)) % 4 == 0)
    training = ~to_flags(held, len(rows))
    vocabulary = vocabulary_of(
        table.take(rows), labels[rows], judged_on=training, deadline=settings.deadline
    )
    classes = [from_flags(labels[rows] == label) for label in range(len(outcomes))]
    search = ListSearch(
        vocabulary,
        [right & ~held for right in classes],
        Beam(2, settings.depth, frugal=True),
        settings.deadline,
        BUDGET / 5,
    )
    search.error_bits *= 1.5
    search.cover()
    wrong, lists = {}, {}
    for detail in reversed(DETAILS):
        search.reprice(detail)
        search.edit()
        lists[detail] = [rule.rule for rule in search.rules]
        everywhere = [
            rule._replace(covers=vocabulary.covered(rule.rule[0]), right=classes[rule.rule[1]])
            for rule in search.rules
        ]
        wrong[detail] = list_errors(everywhere, held, classes[search.default])
    # The usual detail stands unless another wins by a standard error of their difference.
    usual = wrong[DETAILS[1]]
    margins = {
        detail: usual.bit_count() - errors.bit_count() - math.sqrt((usual ^ errors).bit_count())
        for detail, errors in wrong.items()
    }
    best = max(DETAILS, key=margins.__getitem__)
    if len(rows) == table.size:
        return best, []
    rules = [(_conditions(vocabulary, body), outcome) for body, outcome in lists[DETAILS[1]]]
    moved = _tuned(_rebuilt(rules[:50], table, outcomes, search), table)
    return best, [c.key for body, _ in moved for c in body if c.key.kind in ORDERED]


Rules = list[tuple[list[Condition[Check]], int]]


def _conditions(vocabulary: Vocabulary[Check], body: Sequence[int]) -> list[Condition[Check]]:
    return [vocabulary.conditions[index] for index in body]


def _rebuilt(rules: Rules, table: Table, outcomes: Sequence[int], like: ListSearch) -> ListSearch:
    """A search that holds these rules, over their own conditions alone."""
    costs = {check: cost for body, _ in rules for check, cost, _ in body}
    conditions = [Condition(c, cost, from_flags(c.holds(table))) for c, cost in costs.items()]
    search = ListSearch(Vocabulary(conditions, table.size), outcomes, like.search, like.deadline)
    numbers = {check: number for number, check in enumerate(costs)}
    search.rules = [search.entry(tuple(numbers[c.key] for c in body), y) for body, y in rules]
    search.default, search.error_bits = like.default, like.error_bits
    return search


def _refined(search: ListSearch, table: Table) -> ListSearch:
    search = _rebuilt(_tuned(search, table), table, search.outcomes, search)
    search.edit()
    search.reorder()
    search.select(lambda body, y: Rule(atom("rule", 0, ROW, y), to_body(body)))
    return search


def _tuned(search: ListSearch, table: Table) -> Rules:
    """The rules, each threshold moved to the middle of the best gap that all the rows leave."""
    rules: Rules = []
    for position, examples in search.stakes():
        entry = search.rules[position]
        body = _conditions(search.vocabulary, entry.rule[0])
        mended = to_flags(examples.positives, table.size)
        for index, (check, cost, _) in enumerate(body):
            if check.kind in ORDERED:
                at_stake = examples.positives | examples.negatives
                for other in body[:index] + body[index + 1 :]:
                    at_stake &= other.holds
                rows = np.flatnonzero(to_flags(at_stake, table.size))
                check = tuned(check, table.columns[check.column].values[rows], mended[rows])
                body[index] = Condition(check, cost, from_flags(check.holds(table)))
        covers = full(table.size)
        for condition in body:
            covers &= condition.holds
        search.rules[position] = entry._replace(covers=covers)
        rules.insert(0, (body, entry.rule[1]))
    return rules


def _learned(search: ListSearch, detail: float, complete: bool) -> Learned:
    rules = [(search.vocabulary.keys(r.rule[0]), r.rule[1], r.bits) for r in search.rules]
    return Learned([*rules, ((), search.default, search.head_bits)], detail, complete)
