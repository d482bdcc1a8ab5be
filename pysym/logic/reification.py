"""Rules as facts, so that an encoding can speak of what a candidate says."""

from collections.abc import Iterator

from pysym.logic.printer import ASP_INTEGERS, format_facts, is_name
from pysym.logic.terms import Rule, String, Struct, Term, Var, atom


def description(number: int, rule: Rule) -> str:
    """The facts by which an encoding knows what a candidate says."""
    facts = [atom("head", number, _ground(rule.head))]
    for goal, negated in rule.body:
        facts.append(atom("negated" if negated else "body", number, _ground(goal)))
        facts += [atom("uses", number, name) for name in _names(goal)]
    return format_facts(facts)


def _ground(term: Term) -> Term:
    """The term as data. What ASP cannot write, such as a decimal or `B+1`, becomes text."""
    if isinstance(term, Var):
        return atom("var", String(term.name))
    if isinstance(term, Struct) and (is_name(term.name) or not term.name):
        return Struct(term.name, tuple(map(_ground, term.args)))
    if isinstance(term, Struct):
        return atom("op", String(term.name), *map(_ground, term.args))
    if isinstance(term, float) or (isinstance(term, int) and term not in ASP_INTEGERS):
        return String(str(term))
    return term


def _names(term: Term) -> Iterator[str]:
    if isinstance(term, Struct):
        yield term.name
        for arg in term.args:
            yield from _names(arg)
    elif isinstance(term, str):
        yield term
