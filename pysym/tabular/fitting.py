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
from pysym.induce.rules import PropositionalRule
from pysym.logic.terms import Rule, Term, Var, atom
from pysym.tabular.checks import ORDERED, Check, first_holding, tuned
from pysym.tabular.columns import Table
from pysym.tabular.literals import ROW, to_body
from pysym.tabular.vocabulary import CUTS, Labels, vocabulary_of

DETAILS = (0.5, 1.1, 2.0, 4.0)
"""What an error may cost, as multiples of its code length. More detail gives more rules."""
USUAL_DETAIL = DETAILS[1]
PILOT_FROM, PILOT_ROWS = 1000, 20_000
"""From so many rows on, a pilot search on at most so many chooses the detail."""
HELD_OUT = 4
"""The pilot is judged on every fourth row."""
PILOT_RULES = 50
"""How many of the pilot's rules have their thresholds set on all the rows of a larger table."""
TINY, TINY_CONDITIONS = 40, 0.6
"""Under so many rows, a list that explains all of them stands if it has so few conditions a row."""
LARGE = 100_000
"""Above so many rows the beam is narrower, and covering is thriftier, to save time."""
COVERING, COVERING_LARGE = 1.5, 0.5
"""An error's price while rules are first grown, as a multiple of its code length: editing can drop
rules, but adds none. The first gains most on small tables, as checked on samples of 60 to 800
rows of the benchmark's."""
EXACT_BITS, EXACT_CUTS = 1000, 8 * CUTS
"""When every row is to be explained: an error's price, and the thresholds tried in a column."""
BUDGET = 1e10
"""The most words of bitsets that one search counts: some tens of seconds."""
PILOT_BUDGET = BUDGET / 5
CUT_SHORT = "The search was cut short: these are the best rules found by then."


class Settings(NamedTuple):
    detail: float | None = None
    """None: chosen on held-out rows, if there are enough. Infinite: explain every row."""
    depth: int = 8
    seed: int = 0
    deadline: Deadline = NEVER
    noisy: bool = False
    """Never explain every row, however few there are."""


class LearnedList(NamedTuple):
    rules: list[PropositionalRule[int, Check]]
    """Each head is the number of a class. The last rule has no checks."""
    complete: bool
    """False if the search was cut short."""
    notes: tuple[str, ...]

    def predict(self, table: Table) -> Labels:
        """The number of each row's class."""
        outcomes = np.array([rule.head for rule in self.rules], np.intp)
        return outcomes[first_holding([rule.body for rule in self.rules], table)]


def learn_list(
    table: Table, labels: Labels, settings: Settings, names: Sequence[Term] = ()
) -> LearnedList:
    """`labels` numbers each row's class from 0 up; selection knows the classes by their `names`."""
    shuffled = np.random.default_rng(settings.seed).permutation(table.size)
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]  # so that bitsets are dense
    table, labels = table.take(order), labels[order]
    search = _best_search(table, labels, settings)
    notes = (CUT_SHORT,) if search.stopped else ()

    def describe(body: tuple[Check, ...], outcome: int) -> Rule:
        head = atom("rule", Var("N"), ROW, names[outcome] if names else outcome)
        return Rule(head, to_body(body))

    if search.is_short:
        search.select(describe)  # before a needless condition can bend the thresholds beside it
    search = _rebuilt(_tuned(search, table), table, search.outcomes, search)
    search.edit()
    search.reorder()
    remarks = search.select(describe)
    rules = [
        PropositionalRule(outcome, search.vocabulary.keys(body), cost)
        for (body, outcome), cost, _, _ in [*search.rules, search.entry((), search.default)]
    ]
    return LearnedList(rules, not notes, (*notes, *remarks))


def _best_search(table: Table, labels: Labels, settings: Settings) -> ListSearch:
    """A list at the detail that was asked for, or else at that which suits the table's size."""
    outcomes = [from_flags(labels == label) for label in range(labels.max() + 1)]
    detail, cuts = settings.detail or USUAL_DETAIL, list[Check]()
    if table.size >= PILOT_FROM and not settings.detail:
        detail, cuts = _pilot(table, labels, outcomes, settings)
    exact = detail == math.inf
    once, most = exact or table.size < TINY, EXACT_CUTS if exact else CUTS
    vocabulary = vocabulary_of(table, labels, cuts, once, most, deadline=settings.deadline)
    if table.size < TINY and not settings.detail and not settings.noisy:
        # So few rows can pay for no rule; a short list that explains them all is still an answer.
        search = _search(vocabulary, outcomes, math.inf, settings)
        conditions = sum(len(rule.rule[0]) for rule in search.rules)
        if not search.errors() and conditions <= table.size * TINY_CONDITIONS:
            return search
    return _search(vocabulary, outcomes, detail, settings)


def _search(
    vocabulary: Vocabulary[Check], outcomes: Sequence[int], detail: float, settings: Settings
) -> ListSearch:
    exact, large = detail == math.inf, max(outcomes).bit_length() > LARGE
    beam = Beam(2 if large else 3, 2 * settings.depth if exact else settings.depth, frugal=True)
    search = ListSearch(vocabulary, outcomes, beam, settings.deadline, BUDGET)
    if exact:
        search.error_bits = EXACT_BITS
        search.cover()
        search.patch()
    else:
        search.error_bits *= COVERING_LARGE if large else COVERING
        search.cover()
        search.reprice(detail)
    search.edit(regrow=True)
    return search


def _pilot(
    table: Table, labels: Labels, outcomes: Sequence[int], settings: Settings
) -> tuple[float, list[Check]]:
    """Learn from some of the rows: how much detail the others bear out, and exact thresholds."""
    rows = np.linspace(0, table.size - 1, min(table.size, PILOT_ROWS), dtype=np.intp)
    held = from_flags(np.arange(len(rows)) % HELD_OUT == 0)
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
        PILOT_BUDGET,
    )
    search.error_bits *= COVERING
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
    usual = wrong[USUAL_DETAIL]
    margins = {
        detail: usual.bit_count() - errors.bit_count() - math.sqrt((usual ^ errors).bit_count())
        for detail, errors in wrong.items()
    }
    best = max(DETAILS, key=margins.__getitem__)
    if len(rows) == table.size:
        return best, []
    rules = [(_conditions(vocabulary, body), outcome) for body, outcome in lists[USUAL_DETAIL]]
    moved = _tuned(_rebuilt(rules[:PILOT_RULES], table, outcomes, search), table)
    return best, [c.key for body, _ in moved for c in body if c.key.kind in ORDERED]


_Rules = list[tuple[list[Condition[Check]], int]]


def _conditions(vocabulary: Vocabulary[Check], body: Sequence[int]) -> list[Condition[Check]]:
    return [vocabulary.conditions[index] for index in body]


def _rebuilt(rules: _Rules, table: Table, outcomes: Sequence[int], like: ListSearch) -> ListSearch:
    """A search that holds these rules, over their own conditions alone."""
    costs = {check: cost for body, _ in rules for check, cost, _ in body}
    conditions = [Condition(c, cost, from_flags(c.holds(table))) for c, cost in costs.items()]
    search = ListSearch(Vocabulary(conditions, table.size), outcomes, like.beam, like.deadline)
    numbers = {check: number for number, check in enumerate(costs)}
    search.rules = [search.entry(tuple(numbers[c.key] for c in body), y) for body, y in rules]
    search.default, search.error_bits = like.default, like.error_bits
    return search


def _tuned(search: ListSearch, table: Table) -> _Rules:
    """The rules, each threshold moved to the middle of the best gap that all the rows leave."""
    rules: _Rules = []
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
