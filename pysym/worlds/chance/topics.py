"""What each list of laws is about, and which of its results each transition had.

A slot's new fact is explained from the old ones by `asp/abduce.lp`, so that one result, such as
`walker(X+1,Y)`, stands for many changes.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from pysym.logic.matching import match
from pysym.logic.terms import ANY, Literal, Struct, Term, Var, atom, instantiate, variables
from pysym.worlds.chance.table import MISSING, Flags, Numbers, StateSlot, StepTable, shifted
from pysym.worlds.laws.operators import explanations
from pysym.worlds.lifted.steps import as_term

NONE, REWARD, ENDS, YES, NO = "none", "reward", "ends", "yes", "no"
MAX_RESULTS = 200
"""The most results of one slot. Changes beyond them go unexplained."""
_READINGS, _FORMS, _MEMBER_TOPICS = 12, 3, 24
"""From how many columns a value is explained; in how many ways; and how many kinds of change to
sets get laws. They cap time."""
_PLAINER = 2
"""A fixed number, or an explanation that reads more columns, must fit so many times more
changes."""
_FEW_RESULTS = 5
"""With more results than this, they are also told as fixed numbers, in case that is shorter."""
_REACH = 2
"""How far from a slot's place a member of a set may come or go, for a law to place it by that."""


class LawResult(NamedTuple):
    term: Term
    needs: tuple[Literal, ...] = ()
    """What gives its other variables their values."""


class Topic(NamedTuple):
    """In the `rows` in which its guard holds, the subject became one of the results."""

    subject: Term
    guard: tuple[Literal, ...]
    stage: int
    rows: Numbers
    results: list[LawResult]
    """The first is that nothing happens."""
    labels: Numbers


def state_topics(table: StepTable) -> Iterator[Topic]:
    """The topics of the slots, in the order in which they are drawn, and then those of sets."""
    for old, new in table.pairs:
        if old.filled.any():
            # A number may step from where it was, or land where it will, as a new draw does.
            told = partial(_slot_topic, table, old, new, old.fact, (Literal(old.fact),), old.filled)
            topic = told(1 / _PLAINER)
            if len(topic.results) > _FEW_RESULTS:
                topic = min(topic, told(_PLAINER), key=partial(_entropy, table))
            yield topic
        if (new.filled & ~old.filled).any():
            empty = instantiate(old.fact, dict.fromkeys(old.columns, ANY))
            keys = (arg for arg in old.fact.args if not isinstance(arg, Var))
            subject = atom("new", as_term(atom(empty.name, *keys)))
            yield _slot_topic(table, old, new, subject, (Literal(empty, True),), ~old.filled, 1)
    yield from _member_topics(table)


def _entropy(table: StepTable, topic: Topic) -> float:
    """The bits of a topic's results, given only the action."""
    actions = np.unique(table.actions[topic.rows], return_inverse=True)[1]
    counts, kinds = table.counts[topic.rows], actions * len(topic.results) + topic.labels
    shares = np.bincount(kinds, counts)[kinds] / np.bincount(actions, counts)[actions]
    return float(-counts @ np.log2(shares))


def _slot_topic(
    table: StepTable,
    old: StateSlot,
    new: StateSlot,
    subject: Struct,
    guard: tuple[Literal, ...],
    among: Flags,
    fixing: float,
) -> Topic:
    """`fixing` is how plain a fixed number counts as, beside a step from the old one."""
    same = old.filled == new.filled
    for one, other in zip(old.columns, new.columns, strict=True):
        same &= table.values[one] == table.values[other]
    results, fits = [LawResult(NONE if guard[0].negated else as_term(subject))], [same & among]
    if (emptied := among & old.filled & ~new.filled).any():
        results.append(LawResult(NONE))
        fits.append(emptied)
    changed = among & ~same & new.filled
    left, plainness = changed.copy(), np.ones(MAX_RESULTS)
    while left.any() and len(results) < MAX_RESULTS:
        seed = int(np.argmax(np.where(left, table.counts, 0)))
        worth, result, fit = _explain(table, old, new, seed, changed, fixing)
        plainness[len(fits)] = worth / fit.sum()
        results.append(result)
        if fixing > 1 and not any(variables(result.term)):
            fit = fit | _lands(table, new, result.term) & among
        fits.append(fit)
        left &= ~fit
    if fixing > 1:
        plainness[0] = 1 / fixing  # to draw the same number again is not to stay
    # A change that two results explain goes to the one that its action has more often.
    matrix, labels = np.array(fits), np.zeros(table.size, np.int64)
    for action in np.unique(table.actions):
        own = matrix[:, table.actions == action]
        labels[table.actions == action] = (
            own * (own.sum(axis=1) * plainness[: len(own)])[:, None]
        ).argmax(axis=0)
    rows = np.flatnonzero(among & ~left)
    used = np.union1d(labels[rows], [0])
    kept = [results[label] for label in used]
    return Topic(
        as_term(subject), guard, new.stage, rows, kept, np.searchsorted(used, labels[rows])
    )


def _lands(table: StepTable, new: StateSlot, fact: Term) -> Flags:
    """The rows after which the slot holds this ground fact."""
    way = match(new.fact, fact, {}) or {}
    return np.all([new.filled, *(table.values[x] == table.code(way[x]) for x in way)], axis=0)


def _explain(
    table: StepTable, old: StateSlot, new: StateSlot, seed: int, changed: Flags, fixing: float
) -> tuple[float, LawResult, Flags]:
    """The result that explains the seed's change and the most others: its worth, and its rows."""
    known = [x for x, slot in table.slot_of.items() if slot.stage < new.stage and slot.filled[seed]]
    known = [
        x
        for x in known
        if table.is_number(x) or not isinstance(table.term(table.values[x][seed]), int)
    ]
    known = sorted(known, key=lambda column: column not in old.columns)[:_READINGS]
    readings = tuple((column, table.term(table.values[column][seed])) for column in known)
    choices = []
    for own, column in zip(old.columns, new.columns, strict=True):
        value = table.term(table.values[column][seed])
        forms: list[Term] = [value, *explanations(value, readings)]
        if isinstance(value, int) and own in known and table.is_number(own):
            forms.insert(0, shifted(own, value - int(table.values[own][seed])))
        fits = {form: changed & (table.evaluate(form) == table.values[column]) for form in forms}
        plainness = {form: _PLAINER ** -len({*variables(form)} - {own}) for form in fits}
        if isinstance(value, int) and own in known:
            # A step that is only ever taken from one number is better told by where it lands.
            is_lone = forms[0] != own and len(np.unique(table.values[own][fits[forms[0]]])) == 1
            plainness[value] = _PLAINER if is_lone else fixing
        best = sorted(fits, key=lambda form: -fits[form].sum() * plainness[form])[:_FORMS]
        choices.append([(form, fits[form], plainness[form]) for form in best])
    options = []
    for chosen in product(*choices[:4], *(each[:1] for each in choices[4:])):
        fit = np.all([changed, *(each[1] for each in chosen)], axis=0)
        fact = instantiate(
            new.fact, {x: each[0] for x, each in zip(new.columns, chosen, strict=True)}
        )
        plainest = min((each[2] for each in chosen), default=1)
        options.append((float(fit.sum() * plainest), LawResult(as_term(fact)), fit))
    options += [
        (int(fit.sum()), result, fit) for result, fit in _links(table, old, new, seed, changed)
    ]
    return max(options, key=lambda option: option[0])


def _links(
    table: StepTable, old: StateSlot, new: StateSlot, seed: int, changed: Flags
) -> Iterator[tuple[LawResult, Flags]]:
    """Results that follow a fact, such as `road(A,B,north)`, from a slot's one value to another."""
    if len(old.columns) != 1 or not old.filled[seed]:
        return
    (own,), (column,), other = old.columns, new.columns, Var("To")
    ends = [
        (table.term(a), table.term(b))
        for a, b in zip(table.values[own].tolist(), table.values[column].tolist(), strict=True)
    ]
    names = dict(zip(ends[seed], (own, other), strict=True))
    for fact in sorted(table.contexts[table.before[seed]], key=repr):
        if all(fact.args.count(value) == 1 for value in names):
            link = Struct(fact.name, tuple(names.get(arg, arg) for arg in fact.args))
            fit = changed.copy()
            for row in np.flatnonzero(changed).tolist():
                instance = instantiate(link, dict(zip((own, other), ends[row], strict=True)))
                fit[row] = instance in table.contexts[table.before[row]]
            yield LawResult(instantiate(new.fact, {column: other}), (Literal(link),)), fit


def _member_topics(table: StepTable) -> Iterator[Topic]:
    """For each way in which members of a set come or go, such as at the walker's new place."""
    events: dict[tuple[Struct, bool], set[tuple[int, Struct]]] = defaultdict(set)
    for row, step in enumerate(table.steps):
        for fact in sorted((step.before ^ step.after) - table.slotted, key=repr):
            for pattern in _placings(table, fact, row):
                events[pattern, fact in step.after].add((row, fact))
    for _ in range(_MEMBER_TOPICS):
        if not any(events.values()):
            return
        explained = set(events[best := max(events, key=lambda event: len(events[event]))])
        (pattern, comes), labels = best, np.zeros(table.size, np.int64)
        labels[[row for row, _ in explained]] = 1
        values = np.array([table.evaluate(arg) for arg in pattern.args]).T.tolist()
        rows = [
            row
            for row, codes in enumerate(values)
            if MISSING not in codes
            and (Struct(pattern.name, tuple(map(table.term, codes))) in table.steps[row].before)
            != comes
        ]
        subject = atom("new", pattern) if comes else pattern
        results = [LawResult(NONE if comes else pattern), LawResult(pattern if comes else NONE)]
        guard = (Literal(pattern, negated=comes),)
        yield Topic(subject, guard, len(table.pairs), np.array(rows), results, labels[rows])
        for others in events.values():
            others -= explained


def _placings(table: StepTable, fact: Struct, row: int) -> Iterator[Struct]:
    """The fact as each changing slot would place it, the latest first; and as it is."""
    for slot in sorted((s for s in table.slots if s.changes and s.columns), key=lambda s: -s.stage):
        width = len(slot.columns)
        for start in range(len(fact.args) - width + 1):
            part = fact.args[start : start + width]
            steps = [
                table.code(x) - int(table.values[c][row])
                for x, c in zip(part, slot.columns, strict=True)
            ]
            if sum(map(abs, steps)) <= (_REACH if all(isinstance(x, int) for x in part) else 0):
                place = map(shifted, slot.columns, steps)
                yield Struct(fact.name, (*fact.args[:start], *place, *fact.args[start + width :]))
    yield fact
