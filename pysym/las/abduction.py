"""Abduction: what the atoms of the heads must be, and must not be, for the examples to hold.

A choice rule opens the atoms that an example names or a rule of the background could read.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.las.together import Evidence, arguments, best_picks, holding, pattern
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.program import (
    Dependencies,
    Signature,
    Statement,
    atoms,
    is_operation,
    is_value,
    subterms,
)
from pysym.logic.terms import ANY, COMPARISONS, Literal, Rule, Struct, Term, Var, atom, variables
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_consequences import consequences
from pysym.solvers.asp_source import Source
from pysym.solvers.asp_syntax import read_program

MANY_ATOMS, MANY_TUPLES = 20_000, 400
"""If a rule could read more atoms of a predicate that has examples, only those are opened. The
second holds where several arguments range over whole types, as in a transitive closure."""
DEEPEST_GAP = 2
"""How far below the examples' predicates a missing rule is sought. Each layer costs a search."""

Column = tuple[Signature, int]


class Abduced(NamedTuple):
    """Atoms of the heads, among the answer sets that get the most examples right."""

    least: list[Struct]
    """The fewest that suffice."""
    needed: list[Struct]
    allowed: list[Struct]
    forbidden: list[Struct]
    """Those that do harm where the other heads have only their least."""
    world: list[Struct]
    """What depends on the heads, as it stands with the least."""
    unexplained: list[Struct]
    """The examples that are wrong even so."""


def abduce(
    sources: Sequence[Source],
    opening: str,
    evidence: Evidence,
    dependants: Collection[Signature],
    constants: Mapping[str, object],
    deadline: Deadline,
) -> Abduced | None:
    """None if no atoms that `opening` offers give the sources an answer set."""
    instance = opening + evidence.facts() + holding(evidence.predicates) + "_strict."
    if (best := best_picks(sources, instance, constants, deadline, dependants)) is None:
        return None
    wrong = arguments("_wrong", best)
    instance += "_settled." + format_facts(atom("_waived", each) for each in wrong)
    program, only = [*sources, encodings.source("las_together")], {("_pick", 1), ("_candidate", 2)}
    some = consequences("brave", program, only, constants, deadline, instance, False) or []
    every = consequences("cautious", program, only, constants, deadline, instance, False) or []
    least, allowed = arguments("_pick", best), arguments("_pick", some)
    candidates, forbidden = arguments("_candidate", some), []
    heads = sorted({each.signature for each in candidates})
    for head in heads:
        own = set(allowed)
        if others := [pattern(each) for each in heads if each != head]:
            # Else one head could always undo the harm of another, and nothing would be forbidden.
            text = instance + format_facts(atom("_least", each) for each in least)
            text += "".join(f":- _pick({each}), not _least({each})." for each in others)
            found = consequences("brave", program, only, constants, deadline, text, False)
            own = set(arguments("_pick", found or []))
        forbidden += [each for each in candidates if each.signature == head and each not in own]
    return Abduced(
        least,
        arguments("_pick", every),
        allowed,
        forbidden,
        [each for each in best if each.signature in dependants],
        wrong,
    )


def rules_of(sources: Iterable[Source]) -> list[Statement]:
    """The rules and constraints. Facts, being many, are not parsed."""
    found = []
    for name, text in sources:
        spans = (span for span in asp_source.statements(text) if ":" in span[2] or "{" in span[2])
        own = [text[start:end] for start, end, code in spans if not code.startswith((":~", "#"))]
        found += read_program("\n".join(own), name).statements
    return found


def half_written(
    rules: Sequence[Statement], observed: Collection[Signature]
) -> list[list[Signature]]:
    """Predicates that may lack a rule: those that the examples' rules read, then those below."""
    uses = Dependencies(each for each in rules if not each.chosen).uses
    seen, layers = set(observed), [sorted(observed)]
    while len(layers) <= DEEPEST_GAP:
        read = {each for above in layers[-1] for each in uses.get(above, ()) if uses.get(each)}
        if not (layer := sorted(read - seen)):
            break
        seen.update(layer)
        layers.append(layer)
    return layers[1:]


def opening(
    heads: Collection[Signature],
    rules: Sequence[Statement],
    facts: Sequence[Struct],
    evidence: Evidence,
    dependants: Collection[Signature],
) -> str:
    """The statements that make atoms of the heads candidates of `asp/las_together.lp`."""
    examples = [each for side in evidence for each in side]
    kinds, sizes = Kinds(rules, [*facts, *examples]), Counter(each.signature for each in facts)
    observed, lines, used = evidence.predicates, [], dict[Column, None]()
    for rule in rules:
        for read, _ in atoms(rule.body):
            if read.signature not in heads:
                continue
            binders = list(_binders(rule, read, {*heads, *dependants}))
            bound = {var for each in binders for var in variables(each.atom)} - {ANY}
            args, count = (
                list(read.args),
                max((sizes[b.atom.signature] for b in binders), default=1),
            )
            free = {
                i: kinds.of((read.signature, i)) for i, a in enumerate(args) if _is_free(a, bound)
            }
            count *= math.prod(len(kinds.values[kind]) for kind in free.values())
            if (
                count > (MANY_TUPLES if len(free) > 1 else MANY_ATOMS)
                and read.signature in observed
            ):
                continue
            for place, kind in free.items():
                args[place], used[kind] = Var(f"Free'{place}"), None
                binders.append(Literal(atom("_value", list(used).index(kind), args[place])))
            head = atom("_candidate", Struct(read.name, tuple(args)), 1)
            lines.append(format_rule(Rule(head, tuple(binders))))
    given = [
        atom("_value", n, value) for n, kind in enumerate(used) for value in kinds.values[kind]
    ]
    given += [atom("_candidate", each, 1) for each in examples if each.signature in heads]
    lines += [f"{each} :- _pick({each})." for each in map(pattern, heads)]
    return "\n".join([*lines, format_facts(given)])


class Kinds:
    """Types: two columns have the same if they share a value, or a variable in some rule."""

    def __init__(self, rules: Iterable[Statement], facts: Iterable[Struct]) -> None:
        self._parent: dict[Column, Column] = {}
        first: dict[Term, Column] = {}
        for fact in facts:
            for place, value in enumerate(fact.args):
                self._unite((fact.signature, place), value, first)
        for head, body, _, _ in rules:
            local: dict[Term, Column] = {}
            for each in filter(None, [head, *(read for read, _ in atoms(body))]):
                for place, arg in enumerate(each.args):
                    for key in variables(arg) if is_operation(arg) else [arg]:
                        if key != ANY:
                            seen = first if is_value(key) else local
                            self._unite((each.signature, place), key, seen)
        self.values: dict[Column, list[Term]] = defaultdict(list)
        """By the column that stands for a type."""
        for value, column in first.items():
            self.values[self.of(column)].append(value)

    def of(self, column: Column) -> Column:
        """The column that stands for this one's type."""
        while column in self._parent:
            column = self._parent[column]
        return column

    def _unite(self, column: Column, key: Term, seen: dict[Term, Column]) -> None:
        if (one := self.of(column)) != (other := self.of(seen.setdefault(key, column))):
            self._parent[max(one, other)] = min(one, other)


def _binders(rule: Statement, read: Struct, unknown: Collection[Signature]) -> Iterator[Literal]:
    """The plain positive literals that give values to variables of the atom that is read."""
    for part in rule.body:
        if type(part) is not Literal or part.negated or part.atom.name in COMPARISONS:
            continue
        if part.atom.signature in unknown or any(map(is_operation, subterms(part.atom))):
            continue
        if set(variables(part.atom)) & set(variables(read)) - {ANY}:
            yield part


def _is_free(arg: Term, bound: Collection[Var]) -> bool:
    return any(var not in bound for var in variables(arg))
