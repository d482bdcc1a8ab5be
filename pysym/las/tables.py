"""Join tables: for a head and some further variables, the bindings in which each literal holds.

A table has a binding for each item that the head matches and each value of the other variables.
Bindings of one item in which the same literals hold are kept once. Items that are then alike in
every table form a class, and the search sees only classes, however many examples there are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.deadline import Deadline
from pysym.induce.thresholds import candidate_thresholds
from pysym.las.possibilities import Item
from pysym.las.relations import BodyMode, ModeRelations, Template
from pysym.las.task import CONSTANT, NUMBER, VARIABLE
from pysym.logic.matching import match
from pysym.logic.terms import (
    COMPARISONS,
    Literal,
    Struct,
    Term,
    Var,
    instantiate,
    variable,
    variables,
)
from pysym.relational.knowledge.relations import Flags, Ids, Indices, Stored, fingerprints

BINDINGS, BINDINGS_AN_ITEM = 1_500_000, 200
"""Within either, a variable ranges over its whole type. Past both, a literal must bind it."""
THRESHOLDS = 200
"""The most bounds tried on one number: their precision, against the time of each search."""

_FIRST = 2
"""The row of the first variable in a table's bindings."""

Prints = NDArray[np.int64]


class _Use(NamedTuple):
    """A body mode, with one of the rule's variables in each of its `var` slots."""

    mode: int
    args: tuple[int, ...]


class ModeTable(NamedTuple):
    head: Struct
    kinds: tuple[str, ...]
    """The type of each variable; those of the head come first."""
    items: Indices
    """The item of each binding."""
    bindings: Ids
    binders: tuple[frozenset[_Use] | None, ...] = ()
    """For each variable beyond the head's: the uses that gave its values, unless its type did."""


class Test(NamedTuple):
    """A literal, or one with a bound on a number in it, and the bindings in which it holds."""

    literals: tuple[Literal, ...]
    holds: Flags
    meets: int
    """A bit for each variable beyond the head's that it gives a reason to be there."""


class Tabulator:
    def __init__(self, relations: ModeRelations, max_vars: int, deadline: Deadline) -> None:
        self._relations, self._max_vars, self._deadline = relations, max_vars, deadline
        texts = relations.terms.texts
        self._ranks = np.argsort(sorted(range(len(texts)), key=texts.__getitem__)).astype(np.int32)
        """Numbers for the terms that do not depend on the order in which clingo gave them."""
        slots = [slot for each in relations.bodies for slot in each.template.slots]
        self._kinds = sorted({slot.kind for slot in slots if slot.role == VARIABLE})
        self.is_whole = not any(slot.role == NUMBER for slot in slots)
        """Whether the tables have every rule of the modes."""

    def tables(self, items: Sequence[Item]) -> tuple[list[ModeTable], list[int]]:
        """The tables over classes of items, and each item's class: -1 if no head matches it."""
        tables, prints = list[ModeTable](), np.zeros(len(items), np.int64)
        for head in self._heads(items):
            for table in self._extended(head):
                own = self._prints(table)
                first = np.unique(_mixed(own, 0) + table.items, return_index=True)[1]
                np.add.at(prints, table.items[first], _mixed(own[first], len(tables) + 1))
                tables.append(_only(table, first))
        _, first, classes = np.unique(prints, return_index=True, return_inverse=True)
        classes[prints == 0] = -1
        is_first = np.zeros(len(items), np.bool_)
        is_first[first] = True
        kept = [_only(table, np.flatnonzero(is_first[table.items])) for table in tables]
        return [table._replace(items=classes[table.items]) for table in kept], classes.tolist()

    def tests(self, table: ModeTable, is_wanted: Flags, is_unwanted: Flags) -> Iterator[Test]:
        """Every literal, and the bounds that part the wanted bindings from the unwanted."""
        sides = np.array([is_wanted, is_unwanted])
        given = len(table.kinds) - len(table.binders)
        for use in self._uses(table.kinds):
            _, _, signs, is_literal = self._relations.bodies[use.mode]
            for negated in signs:
                meets = sum(
                    1 << place
                    for place, binders in enumerate(table.binders)
                    if given + place in use.args
                    if binders is None
                    or (_seen_from(use, given + place) in binders and not negated)
                )
                for goal, bound, flags in self._instances(table, use, sides):
                    if negated and not is_literal:
                        flags = ~flags
                    yield Test((Literal(goal, negated), *bound), flags, meets)

    def _instances(
        self, table: ModeTable, use: _Use, sides: Flags
    ) -> Iterator[tuple[Struct, tuple[Literal, ...], Flags]]:
        """The use's atom with each choice of constants, and with each bound on its numbers."""
        template, relation, *_ = self._relations.bodies[use.mode]
        places, terms = template.places(VARIABLE), self._relations.terms
        names: dict[Var, Term] = {
            template.slots[place].var: variable(arg)
            for place, arg in zip(places, use.args, strict=True)
        }
        if len(places) == len(template.slots):
            flags = relation.holds(table.bindings, places, _rows(use.args))
            yield instantiate(template.atom, names), (), flags
            return
        at, values = relation.join(table.bindings, places, _rows(use.args))
        free = [slot for slot in template.slots if slot.role != VARIABLE]
        fixed = [row for row, slot in enumerate(free) if slot.role == CONSTANT]
        groups = defaultdict[tuple[int, ...], list[int]](list)
        for place, key in enumerate(map(tuple, values[fixed].T.tolist())):
            groups[key].append(place)
        for key in sorted(groups, key=lambda key: [terms.texts[n] for n in key]):
            own, label = at[groups[key]], "_".join(map(str, (use.mode, *use.args, *key)))
            names.update((slot.var, Var(f"N{label}_{row}")) for row, slot in enumerate(free))
            names.update((free[row].var, terms.term(n)) for row, n in zip(fixed, key, strict=True))
            goal = instantiate(template.atom, names)
            yield goal, (), _flags(own, len(table.items))
            for row, slot in enumerate(free):
                if slot.role == NUMBER:
                    is_function = len(np.unique(own)) == len(own)
                    numbers = set(variables(goal)) - set(map(variable, use.args))
                    found = list(map(terms.term, values[row, groups[key]].tolist()))
                    for place, (name, limit, rows) in enumerate(_bounds(found, own, sides)):
                        # Two bounds can share a variable only if it has one value.
                        apart: dict[Var, Term] = {}
                        if not is_function:
                            apart = {v: Var(f"{v.name}_{row}_{place}") for v in numbers}
                        bound = instantiate(Struct(name, (names[slot.var], limit)), apart)
                        flags = _flags(rows, len(table.items))
                        yield instantiate(goal, apart), (Literal(bound),), flags

    def _heads(self, items: Sequence[Item]) -> Iterator[ModeTable]:
        """A table for each head: a mode with its constants, and its variables shared or apart."""
        relations, by_atom = self._relations, defaultdict[Term, list[int]](list)
        for number, (_, each) in enumerate(items):
            by_atom[each].append(number)
        situations = np.array([situation for situation, _ in items], np.int32)
        found = defaultdict[tuple[Struct, tuple[str, ...]], list[Ids]](list)
        for each, numbers in by_atom.items():
            for template in relations.heads:
                for head, kinds, values in self._generalisations(template, each):
                    block = np.empty((1 + len(values), len(numbers)), np.int32)
                    block[0], block[1:] = numbers, np.array(values).reshape(-1, 1)
                    found[head, kinds].append(block)
        for head, kinds in sorted(found, key=lambda key: (-len(key[1]), repr(key))):
            block = np.hstack(found[head, kinds])
            owners = situations[block[0]]
            bindings = np.vstack([owners, relations.groups[owners], block[1:]])
            table = ModeTable(head, kinds, block[0].astype(np.intp), bindings)
            for place, kind in enumerate(kinds):
                table = self._guarded(table, place, kind)
            if len(table.items):
                yield table

    def _generalisations(
        self, template: Template, each: Term
    ) -> Iterator[tuple[Struct, tuple[str, ...], list[int]]]:
        """The heads of a mode that match an atom, with their variables' types and values."""
        bound = match(template.atom, Struct(each) if isinstance(each, str) else each, {})
        if bound is None:
            return
        numbers = {var: self._relations.number(value) for var, value in bound.items()}
        constants = [slot for slot in template.slots if slot.role == CONSTANT]
        if any(numbers[s.var] not in self._relations.values[s.kind] for s in constants):
            return
        slots = [slot for slot in template.slots if slot.role == VARIABLE]
        keys = [(slot.kind, numbers[slot.var]) for slot in slots]
        twins = [[j for j in range(i + 1) if keys[j] == key] for i, key in enumerate(keys)]
        for shares in product(*twins):
            firsts = sorted(set(shares))
            if len(firsts) > self._max_vars or any(shares[j] != j for j in firsts):
                continue
            names = {s.var: variable(firsts.index(j)) for s, j in zip(slots, shares, strict=True)}
            head = instantiate(template.atom, {**bound, **names})
            if not (template.mode.anti_reflexive and _is_reflexive(head.args)):
                yield head, tuple(keys[j][0] for j in firsts), [keys[j][1] for j in firsts]

    def _guarded(self, table: ModeTable, place: int, kind: str) -> ModeTable:
        flags = self._relations.types[kind].holds(table.bindings, [0], _rows([place]))
        return _only(table, np.flatnonzero(flags))

    def _extended(self, table: ModeTable) -> Iterator[ModeTable]:
        """The table, and each that has more variables."""
        self._deadline.check()
        yield table
        if len(table.kinds) == self._max_vars:
            return
        most = max(BINDINGS, BINDINGS_AN_ITEM * int(np.count_nonzero(np.bincount(table.items))))
        is_sorted = bool(table.binders) and all(each is None for each in table.binders)
        for kind in self._kinds:
            members = self._relations.types[kind]
            if members.count(table.bindings, [], []) > most:
                self.is_whole, wider = False, self._joined(table, kind, most)
            elif is_sorted and kind < table.kinds[-1]:
                continue
            else:
                wider = _widened(table, kind, *members.join(table.bindings, [], []), None)
            if len(wider.items):
                yield from self._extended(wider)

    def _joined(self, table: ModeTable, kind: str, most: int) -> ModeTable:
        """One more variable, with the values that positive literals of few answers give it."""
        new, binders, found = len(table.kinds), [], [np.zeros((2, 0), np.int32)]
        later = [each for each in self._kinds if new + 1 < self._max_vars]
        for use in self._uses((*table.kinds, kind, *later)):
            mode = self._relations.bodies[use.mode]
            if new in use.args and False in mode.signs and not _compares(mode):
                pairs = list(zip(mode.template.places(VARIABLE), use.args, strict=True))
                places, rows = [p for p, a in pairs if a < new], [a for _, a in pairs if a < new]
                if mode.relation.count(table.bindings, places, _rows(rows)) <= most:
                    at, values = mode.relation.join(table.bindings, places, _rows(rows))
                    free = [p for p in range(len(mode.template.slots)) if p not in places]
                    found.append(np.vstack([at, values[free.index(pairs[use.args.index(new)][0])]]))
                    binders.append(_seen_from(use, new))
        pairs_found = np.hstack(found).astype(np.int32)
        distinct = Stored(kind, pairs_found).tuples
        at, values = distinct[0].astype(np.intp), distinct[1:]
        return self._guarded(_widened(table, kind, at, values, frozenset(binders)), new, kind)

    def _uses(self, kinds: Sequence[str]) -> Iterator[_Use]:
        for number, mode in enumerate(self._relations.bodies):
            template = mode.template
            slots = [template.slots[place] for place in template.places(VARIABLE)]
            options = [[i for i, kind in enumerate(kinds) if kind == s.kind] for s in slots]
            is_plain = template.atom.args == tuple(slot.var for slot in slots)
            is_apart = is_plain and (template.mode.anti_reflexive or _compares(mode))
            is_mutual = is_plain and template.atom.name in ("=", "!=") and options[0] == options[1]
            for args in product(*options):
                if not (is_apart and _is_reflexive(args)) and not (is_mutual and args[0] > args[1]):
                    yield _Use(number, args)

    def _prints(self, table: ModeTable) -> Prints:
        """A number for each binding, equal where the same literals hold."""
        prints = np.zeros(len(table.items), np.int64)
        for salt, use in enumerate(self._deadline.watch(self._uses(table.kinds)), 1):
            template, relation, *_ = self._relations.bodies[use.mode]
            places, rows = template.places(VARIABLE), _rows(use.args)
            if len(places) == len(template.slots):
                prints += relation.holds(table.bindings, places, rows) * _salt(salt)
            else:
                at, values = relation.join(table.bindings, places, rows)
                np.add.at(prints, at, _mixed(fingerprints(self._ranks.take(values), len(at)), salt))
        return prints


def _bounds(
    values: Sequence[Term], at: Indices, sides: Flags
) -> Iterator[tuple[str, int, Indices]]:
    """The bounds that part wanted bindings from others, each with the bindings within it."""
    numbers = np.array([value if isinstance(value, int) else np.inf for value in values], float)
    classes, places = sides[:, at].nonzero()
    for limit in candidate_thresholds(numbers[places], classes, THRESHOLDS):
        yield ">=", int(limit), at[numbers >= limit]
        yield "<=", int(numbers[numbers < limit].max()), at[numbers < limit]


def _seen_from(use: _Use, place: int) -> _Use:
    """The use, with all the variables after one made alike."""
    return _Use(use.mode, tuple(min(arg, place + 1) for arg in use.args))


def _compares(mode: BodyMode) -> bool:
    return mode.template.atom.name in COMPARISONS


def _is_reflexive(args: Sequence[object]) -> bool:
    return len(args) == 2 and args[0] == args[1]


def _rows(args: Sequence[int]) -> list[int]:
    return [_FIRST + arg for arg in args]


def _flags(places: Indices, size: int) -> Flags:
    flags = np.zeros(size, np.bool_)
    flags[places] = True
    return flags


def _only(table: ModeTable, places: Indices) -> ModeTable:
    return table._replace(items=table.items[places], bindings=table.bindings.take(places, axis=1))


def _widened(
    table: ModeTable, kind: str, at: Indices, values: Ids, binders: frozenset[_Use] | None
) -> ModeTable:
    bindings = np.vstack([table.bindings.take(at, axis=1), values])
    return ModeTable(
        table.head, (*table.kinds, kind), table.items[at], bindings, (*table.binders, binders)
    )


@cache
def _salt(number: int) -> int:
    return Random(number).getrandbits(63)


def _mixed(prints: Prints, salt: int) -> Prints:
    """Scrambled, so that sums of them tell sets apart."""
    for step in range(3):
        prints = (prints ^ prints >> 29 ^ _salt(salt)) * (_salt(step) | 1)
    return prints
