"""The search for the shortest program: gather drafts, complete each, and let clingo choose."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise

from pysym.core import bits
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import Selection, select
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.sequences import formulas, members, recurrences, triangles
from pysym.sequences.equations import Equations, Terms, complete, program_bits, raw_bits, renamed
from pysym.sequences.linear import Sample, sample_of
from pysym.sequences.prolog_rules import as_one_rule
from pysym.sequences.views import Decomposition, as_itself, views
from pysym.solvers import encodings

WINDOW = 48
"""Beyond polynomials, cycles and short recurrences, drafts come from this many first terms."""
DEPTH = 2
"""How many views may be stacked."""
SETTLED_BITS, SETTLED_SEEDS = 12.0, 4
"""A simple rule that saves so much, with so few seeds, ends the search."""
CHANCE_BITS = 24.0
"""How much more than a list of random numbers a program may cost, for its wordier code."""
DOUBTFUL_BITS = 12.0
"""From so much more on, it is said to be doubtful. On public puzzles and random digits, about half
of such programs gave the wrong term, and one in thirty of the others."""
SIMPLE_SECONDS = 0.1
"""Simple rules get this long, however short the timeout: a plain sequence needs far less."""
PART_SLACK_BITS = 12.0
"""A short part need not pay for itself, so long as the whole does."""


def shortest_program(terms: Terms, deadline: Deadline = NEVER) -> Selection[Equations]:
    """The choice of `asp/select.lp`: at most one program, which gives the terms and one more."""
    if len(terms) < 2:
        return Selection((), raw_bits(terms), True)
    # A user's encoding may prefer a dearer program, so then none is pruned for being dearer.
    pruning, chance = not encodings.is_replaced("select"), chance_bits(terms)
    pool = _Completed(terms, raw_bits(terms), pruning)
    with suppress(TimeUpError):
        drafts = recurrences.simple(sample_of(terms), confirmations=1)
        pool.consider(drafts, Deadline(max(deadline.left(), SIMPLE_SECONDS)))
    if any(_settles(program, terms, chance) for program in pool.programs):
        selection = _selected(pool)
        if any(_settles(each.rule, terms, chance) for each in selection.chosen):
            return selection
    pool.bound = min(pool.bound, chance + CHANCE_BITS)
    pool.programs = [each for each in pool.programs if program_bits(each) <= chance + CHANCE_BITS]
    with suppress(TimeUpError):
        _Drafter(deadline).improve(pool, DEPTH)
    return _selected(pool)


def _selected(pool: "_Completed") -> Selection[Equations]:
    """The sequence is one example: every program derives it, and with none it must be stored."""
    candidates = [Candidate(program, program_bits(program), 1) for program in pool.programs]
    start = sorted(candidates, key=lambda each: each.bits)[:1]
    sequence = Examples(1, 0, raw_bits(pool.terms))
    return select(candidates, sequence, describe=as_one_rule, start=start, max_rules=1)


def _settles(program: Equations, terms: Terms, chance: float) -> bool:
    """Simple rules are few, so one that predicts several terms is seldom a coincidence."""
    facts, cost = [equation for equation in program if equation.is_fact], program_bits(program)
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


class _Completed:
    """The programs found for some terms. `bound` is the cost to beat; with `pruning` it falls."""

    def __init__(self, terms: Terms, bound: float, pruning: bool = True) -> None:
        self.terms, self.bound, self._pruning = terms, bound, pruning
        self.programs: list[Equations] = []

    def consider(self, drafts: Iterable[Equations], deadline: Deadline) -> None:
        for draft in sorted(dict.fromkeys(drafts), key=program_bits):
            if program_bits(draft) >= self.bound:
                break
            deadline.check()
            if program := complete(draft, self.terms, self.bound):
                self.programs.append(program)
                if self._pruning:
                    self.bound = program_bits(program)


def _plain_drafts(part: Terms) -> list[Equations]:
    """What is tried on every part, at every depth and bound."""
    simple = recurrences.simple(sample_of(part), confirmations=1 if len(part) > 2 else 0)
    return [*simple, *formulas.closed_forms(part, thorough=False)]


class _Drafter:
    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self._plain = deadline, cache(_plain_drafts)
        self._parts: dict[tuple[Terms, int], tuple[float, Equations | None]] = {}

    def improve(self, pool: _Completed, depth: int) -> None:
        terms = pool.terms[:WINDOW]
        for drafts in self._drafts(sample_of(terms), pool, depth):
            self._deadline.check()
            pool.consider(drafts, self._deadline)
        if depth and len(terms) > 2:
            shapes = list(views(terms, thorough=depth == DEPTH))
            # Shallow explanations of every view come first, to tighten the bound for deep ones.
            for inner in range(depth):
                for view in shapes:
                    pool.consider(self._assemble(view, terms, pool.bound, inner), self._deadline)

    def _drafts(
        self, sample: Sample, pool: _Completed, depth: int
    ) -> Iterator[Iterable[Equations]]:
        """The drafts that need no view, in batches, the quickest first."""
        terms, thorough = sample.values, depth == DEPTH
        if not thorough:
            yield self._plain(terms)
        if depth and len(terms) > 3:
            yield recurrences.modular(sample)
            yield recurrences.sparse(sample, thorough)
        if thorough:
            yield recurrences.dense(sample)
            yield recurrences.cases(sample)
            yield triangles.segments(terms)
            yield formulas.closed_forms(terms, thorough)
        if depth:
            yield members.members(terms, thorough)
        if thorough:
            yield formulas.nested(terms)
            yield triangles.triangles(terms)
            yield triangles.multiplicative(terms)

    def _assemble(
        self, view: Decomposition, terms: Terms, bound: float, depth: int
    ) -> list[Equations]:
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

    def _explain(self, part: Terms, bound: float, depth: int) -> Equations | None:
        bound = min(bound, raw_bits(part) + PART_SLACK_BITS)
        tried, program = self._parts.get((part, depth), (0.0, None))
        if not program and bound > tried:
            self.improve(pool := _Completed(part, bound), depth)
            program = min(pool.programs, key=program_bits, default=None)
            self._parts[part, depth] = bound, program
        return program if program and program_bits(program) < bound else None
