"""ASP rules as Prolog clauses with the same answers."""

from collections.abc import Iterable, Sequence
from itertools import count

from pysym.logic.printer import format_term, is_expression
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, holds, variables

Signature = tuple[str, int]

# Ordinary names in ASP that no Prolog program may define. They get a trailing underscore.
_RESERVED = frozenset(
    """abolish/1 acyclic_term/1 arg/3 asserta/1 assertz/1 at_end_of_stream/0 at_end_of_stream/1
    atom/1 atom_chars/2 atom_codes/2 atom_concat/3 atom_length/2 atomic/1 bagof/3 call/1 call/2
    call/3 call/4 call/5 callable/1 catch/3 char_code/2 clause/2 close/1 close/2 compare/3
    compound/1 copy_term/2 current_input/1 current_output/1 dynamic/1 fail/0 false/0 findall/3
    float/1 functor/3 get_char/1 get_code/1 ground/1 halt/0 halt/1 integer/1 is/2 keysort/2
    length/2 nl/0 nl/1 nonvar/1 number/1 once/1 op/3 open/3 open/4 phrase/2 phrase/3 put_char/1
    rational/1 read/1 read/2 repeat/0 retract/1 setof/3 sort/2 string/1 sub_atom/5 throw/1
    true/0 var/1 write/1 write/2""".split()  # noqa: SIM905
)
_TERM_ORDER = {"<": "@<", "<=": "@=<", ">": "@>", ">=": "@>="}
_INVERSE = {"+": "-", "-": "+"}


def prolog_atom(atom: Struct) -> Struct:
    reserved = f"{atom.name}/{len(atom.args)}" in _RESERVED
    return Struct(atom.name + "_", atom.args) if reserved else atom


def prolog_rule(rule: Rule) -> Rule:
    """Arithmetic moves out into `is`, and each test waits until its variables are bound."""
    fresh = (Var(f"Value{index}") for index in count(1))
    equations: list[Literal] = []

    def flatten(term: Term) -> Term:
        if is_expression(term):
            equations.append(holds("=", name := next(fresh), term))
            return name
        return Struct(term.name, tuple(map(flatten, term.args))) if type(term) is Struct else term

    def flat(atom: Struct) -> Struct:
        args = tuple(map(flatten, atom.args))
        return prolog_atom(Struct(atom.name, args))

    body = [Literal(flat(atom), negated) for atom, negated in rule.body]
    head = flat(rule.head)
    return Rule(head, _schedule(body + equations))


def in_term_order(rule: Rule) -> Rule:
    """Comparisons that, like clingo's, order names as well as numbers."""
    body = (Literal(Struct(_TERM_ORDER.get(a.name, a.name), a.args), no) for a, no in rule.body)
    return Rule(rule.head, tuple(body))


def recursive_predicates(rules: Sequence[Rule]) -> list[Signature]:
    """The predicates that can call themselves."""
    calls: dict[Signature, set[Signature]] = {rule.head.signature: set() for rule in rules}
    for rule in rules:
        calls[rule.head.signature] |= {literal.atom.signature for literal in rule.body}
    for via, reached in calls.items():
        for callees in calls.values():
            if via in callees:
                callees |= reached
    return [signature for signature, callees in calls.items() if signature in callees]


def declarations(word: str, signatures: Iterable[Signature]) -> list[str]:
    """A directive such as `:- table path/2.` for each predicate."""
    return [
        f":- {word}(({format_term(name, 'prolog')})/{n})."
        if _needs_brackets(name)
        else f":- {word} {name}/{n}."
        for name, n in signatures
    ]


def _needs_brackets(name: str) -> bool:
    return format_term(name, "prolog") != name or name in ("is", "mod", "rem", "div", "xor", "as")


def _schedule(literals: list[Literal]) -> tuple[Literal, ...]:
    bound: set[Var] = set()
    ordered: list[Literal] = []
    while literals:
        steps = [_ready(literal, bound) for literal in literals]
        tests = [i for i, step in enumerate(steps) if step and _is_test(step)]
        index = next(iter(tests or [i for i, step in enumerate(steps) if step]), 0)
        waiting = literals.pop(index)
        ordered.append(steps[index] or waiting)
        bound.update(variables(waiting.atom))
    return tuple(ordered)


def _is_test(literal: Literal) -> bool:
    return literal.negated or literal.atom.name in COMPARISONS


def _ready(literal: Literal, bound: set[Var]) -> Literal | None:
    """The literal in a form that Prolog can run now, if it has one."""
    if not _is_test(literal) or bound.issuperset(variables(literal.atom)):
        return literal
    if literal.negated or literal.atom.name != "=":
        return None
    left, right = literal.atom.args
    if bound.issuperset(variables(right)):
        return literal
    if not bound.issuperset(variables(left)):
        return None
    if not (isinstance(right, Struct) and is_expression(right)):
        return literal
    if right.name in _INVERSE and isinstance(right.args[0], Var) and type(right.args[1]) is int:
        return holds("=", right.args[0], Struct(_INVERSE[right.name], (left, right.args[1])))
    return None
