"""Which of a task's predicates depend on what is learned, or differ between answer sets."""

from collections.abc import Iterable
from typing import NamedTuple

from pysym.las.task import LasTask
from pysym.logic.heads import derivable
from pysym.logic.program import Dependencies, Signature, Statement, atoms, unsigned
from pysym.logic.terms import CHOICE
from pysym.solvers.asp_syntax import read_program


class Dependence(NamedTuple):
    """`p` and `-p` count as one predicate."""

    learned: frozenset[Signature]
    """The heads that may be learned, and all that depends on them."""
    guessed: frozenset[Signature]
    """Those whose atoms are chosen, or lie on a loop through negation: the rest follow."""
    varying: frozenset[Signature]
    """Both, and all that depends on them."""


def dependence(task: LasTask) -> Dependence:
    """By the rules of the background and of all the contexts together."""
    programs = list(task.background)
    contexts = {
        each.context: each for each in task.examples if any(c in each.context for c in ":{;|")
    }
    programs += [example.source for example in contexts.values()]
    statements = [each for name, text in programs for each in read_program(text, name).statements]
    graph, modes = Dependencies(statements), task.modes
    heads = [mode.atom for mode in (*modes.heads, *modes.choices)]
    heads += [atom for rule, _ in modes.listed for atom in derivable(rule.head)]
    chosen = [mode.atom for mode in modes.choices]
    chosen += [
        a for rule, _ in modes.listed if rule.head.name == CHOICE for a in derivable(rule.head)
    ]
    guessed = {atom.signature for atom in chosen}
    for statement in statements:
        guessed.update(_guessed(statement, graph))

    def above(roots: Iterable[Signature]) -> frozenset[Signature]:
        found = set(map(unsigned, roots))
        return frozenset(
            found
            | {
                unsigned(s)
                for s in graph.uses
                if not found.isdisjoint(map(unsigned, graph.below(s)))
            }
        )

    learned = above(atom.signature for atom in heads)
    return Dependence(learned, frozenset(map(unsigned, guessed)), learned | above(guessed))


def _guessed(statement: Statement, graph: Dependencies) -> list[Signature]:
    if not statement.head:
        return []
    if statement.chosen:
        return [statement.head.signature]
    loop = graph.loop(statement.head.signature)
    return [
        atom.signature
        for atom, positive in atoms(statement.body)
        if not positive and atom.signature in loop
    ]
