"""A STRIPS domain of AMLGym as the truth: it corrupts trajectories, and marks operators and plans.

It shares no code with the learner, and reads PDDL with the `pddl` library alone.
"""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from pddl.logic.base import And, Not
from pddl.logic.predicates import Predicate
from pddl.parser.domain import DomainParser
from pddl.parser.problem import ProblemParser

Fact = tuple[str, ...]
Part = tuple[str, bool, Fact]
"""Of an operator: "needs" or "does", a sign, and an atom with `?K` for the Kth parameter."""


class StripsDomain:
    def __init__(self, text: str) -> None:
        self._domain = DomainParser()(text.lower())
        self.operators = {str(each.name): set(_parts(each)) for each in self._domain.actions}

    def likeness(self, learned: "StripsDomain") -> tuple[float, float]:
        """The precision and the recall of learned operators' literals, averaged over actions."""
        pairs = [(learned.operators.get(name, set()), own) for name, own in self.operators.items()]
        return (
            fmean(len(found & own) / len(found) if found else 1 for found, own in pairs),
            fmean(len(found & own) / len(own) for found, own in pairs),
        )

    def accepts(self, problem: Path, plan: Iterable[Fact]) -> bool:
        """Whether each action of the plan can be taken, and the problem's goal then holds."""
        task = ProblemParser()(problem.read_text().lower())
        state = set(map(_fact, task.init))
        for name, *objects in plan:
            given = {f"?{place}": each for place, each in enumerate(objects)}
            parts = [
                (kind, sign, tuple(given.get(word, word) for word in fact))
                for kind, sign, fact in self.operators[name]
            ]
            if any(kind == "needs" and (fact in state) != sign for kind, sign, fact in parts):
                return False
            state -= {fact for kind, sign, fact in parts if kind == "does" and not sign}
            state |= {fact for kind, sign, fact in parts if kind == "does" and sign}
        return all((_fact(fact) in state) == sign for sign, fact in _literals(task.goal))

    def corrupted(self, trajectory: str, problem: Path, noise: float, chance: random.Random) -> str:
        """The trajectory with each well-typed fact of each state flipped by that chance."""
        if text := problem.read_text().lower():
            things = [*ProblemParser()(text).objects, *self._domain.constants]
            kinds = {str(thing.name): self._lineage(thing.type_tags) for thing in things}
        else:  # without its problem, any object may stand anywhere
            names = re.findall(r" ([\w-]+)", trajectory)
            kinds = dict.fromkeys(names, self._lineage(self._domain.types))
        facts = sorted(
            f"({' '.join([each.name, *objects])})"
            for each in self._domain.predicates
            for objects in product(
                *([x for x in kinds if {*term.type_tags} <= kinds[x]] for term in each.terms)
            )
        )

        def flipped(line: re.Match[str]) -> str:
            state = set(re.findall(r"\([^():]+\)", line[0]))
            seen = (fact for fact in facts if (fact in state) != (chance.random() < noise))
            return f"(:state {' '.join(seen)})"

        return re.sub(r"\(:state.*", flipped, trajectory)

    def _lineage(self, kinds: Iterable[str]) -> set[str]:
        parents = [parent for kind in kinds if (parent := self._domain.types.get(kind))]
        return {"object", *kinds, *(self._lineage(parents) if parents else ())}


def _parts(action: Any) -> Iterator[Part]:
    places = {str(each): f"?{place}" for place, each in enumerate(action.parameters)}
    for kind, formula in (("needs", action.precondition), ("does", action.effect)):
        for sign, fact in _literals(formula):
            yield kind, sign, tuple(places.get(word, word) for word in _fact(fact))


def _literals(formula: Any) -> Sequence[tuple[bool, Any]]:
    if isinstance(formula, And):
        return [literal for part in formula.operands for literal in _literals(part)]
    return [(False, formula.argument) if isinstance(formula, Not) else (True, formula)]


def _fact(formula: Any) -> Fact:
    """Anything but an atom is one word, which matches no literal of a STRIPS operator."""
    if isinstance(formula, Predicate):
        return str(formula.name), *map(str, formula.terms)
    return (str(formula),)
