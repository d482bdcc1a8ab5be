"""The checks worth trying on a table, each with its price in bits and the rows where it holds."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.core.bitsets import from_flags, full
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.induce.bias import ConditionBias, read_bias
from pysym.induce.conditions import Condition, Vocabulary
from pysym.induce.targets import Target
from pysym.induce.thresholds import candidate_thresholds, further_thresholds
from pysym.logic.terms import atom
from pysym.tabular.checks import CHECK_KINDS, Check
from pysym.tabular.columns import Column, Table

CUTS = 32
"""How many thresholds of one column the search tries. The chosen ones are refined afterwards."""
MAX_TERMS = 1500
"""How many values and words of one column it tries; fewer in a table of very many rows."""
CATEGORIES = 12
"""A column with more distinct texts than this, or with phrases, is also free text."""
_TERM_BITS = 1 << 28  # the room for one column's terms, as bitsets
_SPELLING_BITS = 3  # what spellings must save beyond their parameters: less admits chance
_VARIED = 100  # how many values' spellings are tested, the commonest first
_SAMPLE = 50_000  # how many rows have a say in which checks are tried
_LEAST_TERMS = 50
_REPEATS = 3  # a column in which no text occurs so often is free text
_COMMON = 0.02  # the share of rows from which the lack of a word or value is worth a check

Labels: TypeAlias = NDArray[np.intp]
_Family: TypeAlias = list[Condition[Check]]
_Term: TypeAlias = tuple[str, str]


def vocabulary_of(
    table: Table,
    labels: Labels,
    target: Target | None = None,
    once: bool = False,
    most_cuts: int = CUTS,
    deadline: Deadline = NEVER,
    bias: str = "tables_bias",
) -> Vocabulary[Check]:
    """The checks that the file `bias` allows, at its prices.

    A column has `most_cuts` thresholds, and as many more as save bits of the `target`.
    `once` admits the terms that occur only once.
    Columns that are not reached by the deadline give none.
    """
    rows = np.arange(0, table.size, table.size // _SAMPLE + 1)
    prices, groups = read_bias(bias).refuse_unknown(CHECK_KINDS), []
    for name in sorted(table.columns, key=str.casefold):  # so that their order is no matter
        if not deadline.left():
            break
        column = table.columns[name]
        missing = from_flags(column.missing())
        group = list(_either_way(Check(name, "missing"), missing, 0, table.size))
        if column.kind == "text":
            try:
                group += _term_families(name, column, rows, labels[rows], once, prices, deadline)
            except TimeUpError:
                break
            group += _spelling_families(name, column, rows, labels[rows])
        else:
            found = candidate_thresholds(column.values[rows], labels[rows], most_cuts)
            if target:
                found += further_thresholds(column.values[rows], rows, target, found)
            group += _threshold_families(name, column, sorted(set(found)), missing)
        groups.append(group)
    for text, flags in table.derived.items():
        check = Check("", "derived", text)
        groups.append(list(_either_way(check, from_flags(flags), 0, table.size)))
    naming = bits.choice(sum(1 for g in groups if g and g[0][0].key.column not in table.bits))
    conditions, numbers = [], []
    for number, family in enumerate(family for group in groups for family in group):
        if (price := _price(family[0].key, prices)) is not None:
            price += bits.END + table.bits.get(family[0].key.column, naming)
            conditions += [Condition(key, price + cost, on) for key, cost, on in family]
            numbers += [number] * len(family)
    return Vocabulary(conditions, table.size, families=numbers)


def _price(check: Check, bias: ConditionBias) -> float | None:
    """What the bias charges for a check, or None if it allows none such."""
    if check.kind not in bias.conditions or (check.negated and check.kind not in bias.negatable):
        return None
    price = bias.conditions[check.kind] + bias.prices.get(atom("column", check.column), 0)
    return price + bias.negatable[check.kind] if check.negated else price


def _threshold_families(
    name: str, column: Column, cuts: Sequence[float], missing: int
) -> Iterator[_Family]:
    cost, known = bits.choice(len(cuts)), full(len(column.values)) ^ missing
    above = [(cut, from_flags(column.values >= cut)) for cut in cuts]
    if above:
        yield [Condition(Check(name, column.kind, cut), cost, on) for cut, on in above]
        yield [
            Condition(Check(name, column.kind, cut, True), cost, known ^ on) for cut, on in above
        ]


def _term_families(
    name: str,
    column: Column,
    rows: NDArray[np.intp],
    labels: Labels,
    once: bool,
    bias: ConditionBias,
    deadline: Deadline,
) -> Iterator[_Family]:
    size = len(column.values)
    sample = column if len(rows) == size else column.take(rows)
    repeats = np.bincount(sample.values, minlength=len(sample.texts)).tolist()
    options = {("value", text): [position] for position, text in enumerate(sample.texts) if text}
    if (
        len(sample.texts) > CATEGORIES
        or max(repeats) < _REPEATS
        or any(t.count(" ") > 1 for t in sample.texts)
    ):
        column.postings(deadline)
        options |= sample.postings(deadline)
    counts = {term: sum(map(repeats.__getitem__, where)) for term, where in options.items()}
    options = {term: options[term] for term, count in counts.items() if count > 1 or once}
    total, found = sum(counts[term] for term in options), dict[int, _Term]()
    options = {term: where for term, where in options.items() if term[0] in bias.conditions}
    most = max(_LEAST_TERMS, min(MAX_TERMS, _TERM_BITS // size))
    telling = _most_telling(options, sample, labels, most)
    for term, flags in zip(telling, column.each_holds(telling), strict=True):
        found.setdefault(from_flags(flags), term)
    for holds, term in found.items():
        # Frequent terms get shorter codes: there are few of them to pick by chance.
        cost = (bits.choice(total / counts[term]) + bits.choice(len(options))) / 2
        if len(sample.texts) > CATEGORIES and any(map(str.isdigit, term[1])):
            cost += bias.price("serial")
        negatable = holds.bit_count() >= _COMMON * size and full(size) ^ holds not in found
        yield from _either_way(Check(name, *term), holds, cost, size, negatable)


def _spelling_families(
    name: str, column: Column, rows: NDArray[np.intp], labels: Labels
) -> Iterator[_Family]:
    """The spellings of one value, such as Aa and aa, where the classes tell them apart."""
    if not column.spelt or len(column.spelt.texts) == len(column.texts):
        return
    values, spelt = column.values[rows], column.spelt.values[rows]
    _, firsts = np.unique(spelt, return_index=True)
    varied = np.flatnonzero(np.bincount(values[firsts]) > 1)
    for value in varied[np.argsort(-np.bincount(values)[varied], kind="stable")[:_VARIED]]:
        codes, own = spelt[values == value], labels[values == value]
        spellings = np.unique(codes).tolist()
        saved = _entropy(own) - sum(_entropy(own[codes == code]) for code in spellings)
        freedom = (len(spellings) - 1) * (len(np.unique(own)) - 1)
        if saved > _SPELLING_BITS + freedom / 2 * np.log2(len(own)):
            for text in filter(None, map(column.spelt.texts.__getitem__, spellings)):
                holds = from_flags(column.holds("spelt", text))
                cost = bits.choice(len(column.spelt.texts))
                yield from _either_way(Check(name, "spelt", text), holds, cost, len(column.values))


def _entropy(labels: Labels) -> float:
    counts = np.unique(labels, return_counts=True)[1]
    return float(-counts @ np.log2(counts / len(labels)))


def _most_telling(
    options: dict[_Term, list[int]], column: Column, labels: Labels, most: int
) -> list[_Term]:
    """The terms that say most about the class, plainest first."""
    terms = sorted(
        options, key=lambda t: (t[0] != "value", " " in t[1], t[0] != "word", -len(t[1]), t[1])
    )
    if len(terms) <= most:
        return terms
    positions = np.concatenate([options[term] for term in terms])
    starts = np.cumsum([0] + [len(options[term]) for term in terms[:-1]])

    def occurrences(codes: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.add.reduceat(np.bincount(codes, minlength=len(column.texts))[positions], starts)

    overall, gains = occurrences(column.values), np.zeros(len(terms))
    for label in np.unique(labels):
        within = occurrences(column.values[labels == label])
        gains += within * np.log((within + 1e-12) / overall / np.mean(labels == label))
    return [terms[index] for index in np.sort(np.argsort(-gains, kind="stable")[:most])]


def _either_way(
    check: Check, holds: int, cost: float, size: int, negatable: bool = True
) -> Iterator[_Family]:
    if 0 < holds.bit_count() < size:
        yield [Condition(check, cost, holds)]
        if negatable:
            yield [Condition(check._replace(negated=True), cost, full(size) ^ holds)]
