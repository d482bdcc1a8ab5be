"""The integers that a background reads of cells, which stop at clingo's limit."""

from collections.abc import Iterable, Iterator

from pysym.errors import InputError
from pysym.induce.background import parsed
from pysym.logic.program import atoms
from pysym.logic.terms import ANY, COMPARISONS, LARGEST, Struct, Term, Var

_READINGS = {("number", 3), ("scaled", 4)}


def scales_in(knowledge: str) -> set[int]:
    """Each K that it names in `scaled(R,Column,K,N)`."""
    scaled = (goal for goal in parsed(knowledge).goals if goal.signature == ("scaled", 4))
    return {k for goal in scaled if type(k := goal.args[2]) is int}


def unclipped(facts: Iterable[Struct], knowledge: str) -> Iterator[Struct]:
    """The facts, unless the knowledge would compute with a number that was cut to the limit.

    Such a number still compares rightly with an integer that is written out.
    """
    computed = [
        goal
        for head, body, *_ in parsed(knowledge).statements
        for goal, _ in atoms(body)
        if goal.signature in _READINGS and _uses(goal.args[-1], (head, body)) > 1
    ]
    for fact in facts:
        if fact.signature in _READINGS and abs(fact.args[-1]) >= LARGEST:  # type: ignore[arg-type]
            for goal in computed:
                if goal.name == fact.name and all(map(_fits, goal.args[1:-1], fact.args[1:-1])):
                    raise InputError(
                        f"the background computes with {goal}, and a cell of {fact.args[1]} passes"
                        " clingo's 32 bits: read larger units, as scaled(R,Column,-3,N) reads"
                        " thousands"
                    )
        yield fact


def _uses(value: Term, part: object) -> int:
    """How often a variable occurs, other than in a comparison with an integer."""
    match part:
        case Var():
            return int(part == value != ANY)
        case Struct(name, (int(), Var()) | (Var(), int())) if name in COMPARISONS:
            return 0
        case tuple():
            return sum(_uses(value, each) for each in part)
    return 0


def _fits(term: Term, value: Term) -> bool:
    return isinstance(term, Var) or term == value
