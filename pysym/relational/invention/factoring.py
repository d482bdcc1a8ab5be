"""Predicates invented by factoring out what several rules share. The meaning stays the same."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, instantiate, variables
from pysym.logic.unification import standardised

_LONGEST = 6


class Occurrence(NamedTuple):
    rule: int
    places: tuple[int, ...]
    names: tuple[Var, ...]
    """The rule's variable for each of the shared shape's, in order."""


def factorings(rules: Sequence[Rule], name: str) -> list[list[Rule]]:
    """The programs with one new predicate that are smaller than this one, smallest first."""
    found = [*_shared_conjunctions(rules, name), *_shared_contexts(rules, name)]
    return sorted((each for each in found if _size(each) < _size(rules)), key=_size)


def _shared_conjunctions(rules: Sequence[Rule], name: str) -> Iterator[list[Rule]]:
    """Goals that recur together become one call."""
    for uses in _occurrences(rules, with_head=False):
        if len(uses) * (len(uses[0].places) - 1) <= len(uses[0].places) + 1:
            continue
        shared = [
            i
            for i in range(len(uses[0].names))
            if any(u.names[i] in _outside(rules, u) for u in uses)
        ]
        heads = [Struct(name, tuple(use.names[i] for i in shared)) for use in uses]
        definition = Rule(
            heads[0], tuple(rules[uses[0].rule].body[p] for p in sorted(uses[0].places))
        )
        if not _is_safe(definition):
            continue
        bodies: list[list[Literal | None]] = [list(rule.body) for rule in rules]
        for use, head in zip(uses, heads, strict=True):
            for place in use.places:
                bodies[use.rule][place] = Literal(head) if place == min(use.places) else None
        rewritten = [
            Rule(r.head, tuple(filter(None, b))) for r, b in zip(rules, bodies, strict=True)
        ]
        yield [*map(standardised, rewritten), standardised(definition)]


def _shared_contexts(rules: Sequence[Rule], name: str) -> Iterator[list[Rule]]:
    """Rules that differ in one part become one rule, and the parts become a predicate's clauses."""
    for every in _occurrences(rules, with_head=True):
        uses = list({use.rule: use for use in every}.values())
        if (len(uses) - 1) * len(uses[0].places) <= 2:
            continue
        rests = [
            tuple(g for p, g in enumerate(rules[u.rule].body) if p not in u.places) for u in uses
        ]
        mentioned = [{var for goal in rest for var in variables(goal.atom)} for rest in rests]
        shared = [
            i
            for i in range(len(uses[0].names))
            if any(use.names[i] in names for use, names in zip(uses, mentioned, strict=True))
        ]
        heads = [Struct(name, tuple(use.names[i] for i in shared)) for use in uses]
        definitions = list(map(Rule, heads, rests))
        if all(map(_is_safe, definitions)):
            first = rules[uses[0].rule]
            kept = (first.body[place] for place in sorted(uses[0].places))
            others = [rule for i, rule in enumerate(rules) if all(use.rule != i for use in uses)]
            merged = standardised(Rule(first.head, (*kept, Literal(heads[0]))))
            yield [
                *sorted([merged, *others], key=lambda r: _first_place(rules, r)),
                *map(standardised, definitions),
            ]


def _occurrences(rules: Sequence[Rule], with_head: bool) -> list[list[Occurrence]]:
    """Groups of goal sets that are alike up to renaming, none overlapping another in its group."""
    groups: dict[tuple[Literal, ...], list[Occurrence]] = defaultdict(list)
    for index, rule in enumerate(rules):
        order = sorted(range(len(rule.body)), key=lambda place: rule.body[place].atom.name)
        for count in range(1, min(len(order), _LONGEST) + 1):
            for places in itertools.combinations(order, count):
                goals = [Literal(rule.head)] * with_head + [rule.body[place] for place in places]
                names = tuple(dict.fromkeys(var for goal in goals for var in variables(goal.atom)))
                standard: dict[Var, Term] = {var: Var(str(i)) for i, var in enumerate(names)}
                group = groups[tuple(Literal(instantiate(a, standard), n) for a, n in goals)]
                if all(use.rule != index or set(places).isdisjoint(use.places) for use in group):
                    group.append(Occurrence(index, places, names))
    return [group for group in groups.values() if len(group) > 1]


def _outside(rules: Sequence[Rule], use: Occurrence) -> set[Var]:
    head, body = rules[use.rule]
    atoms = [head, *(goal.atom for place, goal in enumerate(body) if place not in use.places)]
    return {var for atom in atoms for var in variables(atom)}


def _is_safe(rule: Rule) -> bool:
    """Whether a positive goal binds the head's variables, and those that a comparison reads."""
    positive = [g.atom for g in rule.body if not g.negated and g.atom.name not in COMPARISONS]
    bound = {var for atom in positive for var in variables(atom)}
    read = [rule.head, *(g.atom for g in rule.body if g.atom.name in COMPARISONS)]
    return bool(rule.body) and all(var in bound for atom in read for var in variables(atom))


def _first_place(rules: Sequence[Rule], rule: Rule) -> int:
    """Keeps each predicate's clauses together."""
    return next(i for i, other in enumerate(rules) if other.head.signature == rule.head.signature)


def _size(rules: Sequence[Rule]) -> int:
    return sum(rule.size for rule in rules)
