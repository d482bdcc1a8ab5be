"""The search for the shortest program: gather drafts, complete each, keep the cheapest."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from pysym.core import bits
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.sequences import recurrences
from pysym.sequences.linear import Sample, sample_of
from pysym.sequences.programs import Program, Terms, complete, program_bits, raw_bits, renamed
from pysym.sequences.views import View, after_the_first, as_itself, views

WINDOW = 48
"""Beyond polynomials, cycles and short recurrences, drafts come from this many first terms."""
DEPTH = 2
"""How many views may be stacked."""
SETTLED_BITS, SETTLED_SEEDS = 12.0, 4
"""A simple rule that saves so much, with so few seeds, ends the search."""
CHANCE_BITS = 24.0
"""How much more than a list of random numbers a program may cost, for its wordier code."""
SIMPLE_SECONDS = 0.1
"""Simple rules get this long, however short the timeout: a plain sequence needs far less."""
PART_SLACK_BITS = 12.0
"""A short part need not pay for itself, so long as the whole does."""


def shortest_program(terms: Terms, deadline: Deadline = NEVER) -> Program | None:
    """The cheapest program found that gives the terms and one more, if it compresses them."""
    if len(terms) < 2:
        return None
    best, chance = _Best(terms, raw_bits(terms)), chance_bits(terms)
    with suppress(TimeUpError):
        drafts = recurrences.simple(sample_of(terms), confirmations=1)
        best.consider(drafts, Deadline(max(deadline.left(), SIMPLE_SECONDS)))
    if best.program and _settles(best.program, terms, chance):
        return best.program
    if best.bound > chance + CHANCE_BITS:
        best = _Best(terms, chance + CHANCE_BITS)
    with suppress(TimeUpError):
        _Search(deadline).improve(best, DEPTH)
    return best.program


def _settles(program: Program, terms: Terms, chance: float) -> bool:
    """Simple rules are few, so one that predicts several terms is seldom a coincidence."""
    facts, cost = [clause for clause in program if clause.is_fact], program_bits(program)
    no_exceptions = math.isclose(program_bits(tuple(facts)), raw_bits(terms[: len(facts)]))
    few = len(facts) <= SETTLED_SEEDS or cost < chance
    return no_exceptions and few and raw_bits(terms) - cost >= SETTLED_BITS


def chance_bits(terms: Terms) -> float:
    """The cost of the terms as random draws from their range, or as a walk of random steps.

    Storing each term takes more, so a program could beat that without finding any order.
    """

    def draws(values: Terms) -> float:
        low, span = min(values), max(values) - min(values)
        return bits.integer(low) + bits.natural(span) + len(values) * bits.choice(span + 2)

    steps = tuple(b - a for a, b in pairwise(terms))
    return min(draws(terms), raw_bits(terms[:1]) + bits.END + draws(steps))


class _Best:
    """The cheapest program so far for some terms. `bound` is the cost to beat."""

    def __init__(self, terms: Terms, bound: float) -> None:
        self.terms, self.bound = terms, bound
        self.program: Program | None = None

    def consider(self, drafts: Iterable[Program], deadline: Deadline) -> None:
        for draft in sorted(dict.fromkeys(drafts), key=program_bits):
            if program_bits(draft) >= self.bound:
                break
            deadline.check()
            if program := complete(draft, self.terms, self.bound):
                self.program, self.bound = program, program_bits(program)


class _Search:
    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._parts: dict[tuple[Terms, int], tuple[float, Program | None]] = {}

    def improve(self, best: _Best, depth: int) -> None:
        terms = best.terms[:WINDOW]
        for drafts in self._drafts(sample_of(terms), best, depth):
            self._deadline.check()
            best.consider(drafts, self._deadline)
        if depth and len(terms) > 2:
            shapes = list(views(terms, thorough=depth == DEPTH))
            if depth == DEPTH and len(terms) > 5 and terms[0] in (0, 1):
                shapes.append(after_the_first(terms))
            # Shallow explanations of every view come first, to tighten the bound for deep ones.
            for inner in range(depth):
                for view in shapes:
                    best.consider(self._assemble(view, terms, best.bound, inner), self._deadline)

    def _drafts(self, sample: Sample, best: _Best, depth: int) -> Iterator[Iterable[Program]]:
        """The drafts that need no view, in batches, the quickest first."""
        from pysym.sequences import formulas, members, tables  # numpy loads only when needed

        terms, thorough = sample.values, depth == DEPTH
        if not thorough:
            yield recurrences.simple(sample, confirmations=int(len(terms) > 2))
        if depth and len(terms) > 3:
            yield recurrences.modular(sample)
            yield recurrences.sparse(sample, thorough)
        if thorough:
            yield recurrences.dense(sample)
            yield recurrences.cases(sample)
            yield tables.segments(terms)
        yield formulas.closed_forms(terms, thorough)
        if depth:
            yield members.members(terms, thorough)
        if thorough:
            yield formulas.nested(terms)
            yield tables.triangles(terms)
            yield tables.multiplicative(terms)

    def _assemble(self, view: View, terms: Terms, bound: float, depth: int) -> list[Program]:
        draft = view.frame
        for role, part in view.parts.items():
            echo = as_itself(role, part, terms)
            spare = min(bound - program_bits(draft), program_bits(echo) if echo else math.inf)
            if found := self._explain(part, spare, depth):
                draft += renamed(found, role)
            elif echo:
                draft += echo
            else:
                return []
        return [draft]

    def _explain(self, part: Terms, bound: float, depth: int) -> Program | None:
        bound = min(bound, raw_bits(part) + PART_SLACK_BITS)
        tried, program = self._parts.get((part, depth), (0.0, None))
        if not program and bound > tried:
            self.improve(best := _Best(part, bound), depth)
            self._parts[part, depth] = bound, (program := best.program)
        return program if program and program_bits(program) < bound else None
