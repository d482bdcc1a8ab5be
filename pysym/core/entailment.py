"""Questions about a theory that may have several answer sets, answered by clingo."""

from collections.abc import Sequence
from typing import Any

from pysym.core.theory import Theory
from pysym.deadline import NEVER
from pysym.errors import InputError, did_you_mean
from pysym.logic.clauses import outer_variables
from pysym.logic.printer import format_facts, format_rule, format_term
from pysym.logic.program import atoms
from pysym.logic.terms import String, Struct, Term
from pysym.solvers.asp_consequences import consequences
from pysym.solvers.asp_source import NoAnswerSetError, Source, join, statements
from pysym.solvers.asp_syntax import read_goal, read_program

_ANSWER = "_answer'"
_COSTS = (":~", "#minimi", "#maximi")


def entailed_answers(
    theory: Theory, goal: str, facts: Sequence[Struct], brave: bool, optimal: bool
) -> list[dict[str, Any]]:
    """The bindings with which the whole goal holds in some answer set, or in every one."""
    if theory.dialect != "asp":
        raise InputError("a Prolog theory has no answer sets: ask neither bravely nor cautiously")
    sources = [*_program(theory), Source("facts", format_facts(facts))]
    program = read_program(join(sources), "model")
    bodies = read_goal(goal, program.constants)
    for name, arity in (used.signature for body in bodies for used, _ in atoms(body)):
        if (name, arity) not in program.signatures:
            hint = did_you_mean(name, {known for known, _ in program.signatures} - {name})
            raise InputError(f"unknown predicate {name}/{arity}{hint}")
    used = dict.fromkeys(var.name for body in bodies for var in outer_variables(body))
    names = [name for name in used if not name.startswith("_")]
    rule = f"{_ANSWER}({','.join(names)}) :- {goal.strip().removesuffix('.')}\n."
    sources.append(Source("the goal", rule))
    only = [(_ANSWER, len(names))]
    found = consequences("brave" if brave else "cautious", sources, only, {}, NEVER, "", optimal)
    if found is None:
        raise NoAnswerSetError("the model has no answer set: a constraint rules them all out")
    rows = [[_value(term) for term in each.args] for each in found]
    rows.sort(key=lambda row: [(isinstance(value, str), value) for value in row])
    return [dict(zip(names, row, strict=True)) for row in rows]


def has_costs(theory: Theory) -> bool:
    """Whether weak constraints or `#minimize` make some answer sets better than others."""
    return any(code.startswith(_COSTS) for *_, code in statements(join(_program(theory))))


def _program(theory: Theory) -> list[Source]:
    rules = "\n".join(format_rule(scored.rule) for scored in theory.rules)
    return [Source("model", theory.background), Source("rules", rules)]


def _value(term: Term) -> int | str:
    if isinstance(term, int | str):
        return term
    return term.text if isinstance(term, String) else format_term(term)
