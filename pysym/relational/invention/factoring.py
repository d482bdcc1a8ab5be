"""Predicates invented by factoring out what several rules share. The meaning stays the same."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pysym.logic.ordering import is_safe
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, instantiate, variables
from pysym.logic.unification import standardised

_LONGEST = 6
"""The most goals that are factored out at once: the subsets of a body grow exponentially."""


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
        heads = _heads(name, uses, [_outside(rules, use) for use in uses])
        definition = Rule(
            heads[0], tuple(rules[uses[0].rule].body[p] for p in sorted(uses[0].places))
        )
        if not is_safe(definition):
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
        heads = _heads(name, uses, mentioned)
        definitions = list(map(Rule, heads, rests))
        if all(rests) and all(map(is_safe, definitions)):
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
                goals = [rule.body[place] for place in places]
                if with_head:
                    goals.insert(0, Literal(rule.head))
                names = tuple(dict.fromkeys(var for goal in goals for var in variables(goal.atom)))
                standard: dict[Var, Term] = {var: Var(str(i)) for i, var in enumerate(names)}
                group = groups[tuple(Literal(instantiate(a, standard), n) for a, n in goals)]
                if all(use.rule != index or set(places).isdisjoint(use.places) for use in group):
                    group.append(Occurrence(index, places, names))
    return [group for group in groups.values() if len(group) > 1]


def _heads(name: str, uses: Sequence[Occurrence], needed: Sequence[set[Var]]) -> list[Struct]:
    """The new predicate's atom for each use. It takes the variables that any use needs."""
    pairs = list(zip(uses, needed, strict=True))
    shared = [i for i in range(len(uses[0].names)) if any(u.names[i] in own for u, own in pairs)]
    return [Struct(name, tuple(use.names[i] for i in shared)) for use in uses]


def _outside(rules: Sequence[Rule], use: Occurrence) -> set[Var]:
    head, body = rules[use.rule]
    atoms = [head, *(goal.atom for place, goal in enumerate(body) if place not in use.places)]
    return {var for atom in atoms for var in variables(atom)}


def _first_place(rules: Sequence[Rule], rule: Rule) -> int:
    """Keeps each predicate's clauses together."""
    return next(i for i, other in enumerate(rules) if other.head.signature == rule.head.signature)


def _size(rules: Sequence[Rule]) -> int:
    return sum(rule.size for rule in rules)
