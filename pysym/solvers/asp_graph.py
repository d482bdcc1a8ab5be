"""Which predicates of an ASP program depend on which."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from clingo import SymbolType, ast

from pysym.logic.program import Signature
from pysym.solvers.asp_text import statements
from pysym.solvers.asp_tree import alternatives, literals, trees

_UNBOUNDED = ("..", ";", "{", "#", "|", "&", "@", "=", "<", ">", "/", "\\")


class Dependency(NamedTuple):
    """One statement. `p` and its classical negation `-p` count as one predicate."""

    defines: frozenset[Signature]
    reads: frozenset[Signature]


class Outline(NamedTuple):
    """A statement, as far as it takes to tell an example or a directive from a fact."""

    head: Signature | None = None
    subject: str | None = None
    """The name of the head's first argument; "" for a variable; None for a number or the like."""
    is_compound: bool = False
    """Whether that argument has arguments of its own."""
    words: tuple[str | None, ...] = ()
    """The same names for the elements of the second argument, if it is in brackets."""
    reads: frozenset[Signature] = frozenset()


def outline(statement: str) -> Outline:
    """The outline of one statement of checked text."""
    rule = parsed(statement)
    if rule is None or rule.ast_type != ast.ASTType.Rule:
        return Outline()
    found = Outline(reads=dependency(rule).reads)
    if (
        rule.head.ast_type != ast.ASTType.Literal
        or rule.head.atom.ast_type != ast.ASTType.SymbolicAtom
        or rule.head.atom.symbol.ast_type == ast.ASTType.UnaryOperation
    ):
        return found
    head = next(alternatives(rule.head.atom.symbol))
    arguments = [next(alternatives(each)) for each in head.arguments]
    found = found._replace(head=(head.name, len(arguments)))
    if arguments:
        is_compound = arguments[0].ast_type == ast.ASTType.Function
        found = found._replace(subject=_name(arguments[0]), is_compound=is_compound)
    # The parser drops the brackets of `(person)`, the common slip for `(person,)`.
    if len(arguments) == 2 and re.match(r"\w+\s*\(\s*\w+\s*,\s*\(", statement):
        is_tuple = arguments[1].ast_type == ast.ASTType.Function and not arguments[1].name
        elements = arguments[1].arguments if is_tuple else arguments[1:]
        found = found._replace(words=tuple(map(_name, elements)))
    return found


def parsed(statement: str) -> ast.AST | None:
    """One statement of checked text. None if it has a syntax error, which grounding will name."""
    with suppress(RuntimeError):
        return trees(statement)[-1]
    return None


def dependency(statement: ast.AST) -> Dependency:
    """What a statement defines, and what its body and its conditions read."""
    is_rule = statement.ast_type == ast.ASTType.Rule
    defined = Counter(_signatures(literals(statement.head, conditions=False) if is_rule else ()))
    read = Counter(_signatures(literals(statement))) - defined
    return Dependency(frozenset(defined), frozenset(read))


def grounding_bound(program: str) -> float:
    """At least the size of the ground program, if it has only facts and joins.

    Infinite for anything else: recursion, pools, intervals, choices, aggregates, comparisons.
    """
    sizes: dict[str, float] = defaultdict(float)
    rules: dict[str, list[tuple[int, list[str]]]] = defaultdict(list)
    for start, end, code in statements(program):
        if any(sign in code for sign in _UNBOUNDED):
            return math.inf
        if ":" not in code:
            sizes[code.partition("(")[0].strip("-. \t\n")] += 1
            continue
        rule = parsed(program[start:end]) if code.count(":") == code.count(":-") else None
        if rule is None:
            return math.inf
        names = [name for name, _ in _signatures(literals(rule))]
        head = names.pop(0) if list(literals(rule.head)) else ""
        # A term can grow by as much as the head has places to repeat it.
        rules[head].append((code.partition(":-")[0].count(",") + 1, names))
    graph = {head: {name for _, body in own for name in body} for head, own in rules.items()}
    with suppress(CycleError):
        for head in TopologicalSorter(graph).static_order():
            for places, body in rules[head]:
                sizes[head] += places * math.prod(max(sizes[name], 1.0) for name in body)
        return sum(sizes.values())
    return math.inf


def dependencies(program: str) -> list[Dependency]:
    """One for each statement with a body or a condition. Facts, being many, are not parsed."""
    if ":" not in program:
        return []
    rules = (parsed(program[start:end]) for start, end, code in statements(program) if ":" in code)
    return [dependency(rule) for rule in rules if rule is not None]


def dependants(rules: Iterable[Dependency], predicates: Iterable[Signature]) -> set[Signature]:
    """The predicates that these help to define, directly or not."""
    rules, reached = list(rules), set[Signature]()
    frontier = set(predicates)
    while frontier:
        frontier = {each for rule in rules if rule.reads & frontier for each in rule.defines}
        frontier -= reached
        reached |= frontier
    return reached


def _signatures(nodes: Iterable[ast.AST]) -> list[Signature]:
    terms = (each for node in nodes for each in alternatives(node.atom.symbol))
    functions = (each for each in terms if each.ast_type == ast.ASTType.Function)
    return [(each.name, len(each.arguments)) for each in functions]


def _name(term: ast.AST) -> str | None:
    if term.ast_type == ast.ASTType.Variable:
        return ""
    if term.ast_type == ast.ASTType.Function:
        return str(term.name) or None
    if term.ast_type == ast.ASTType.SymbolicTerm and term.symbol.type == SymbolType.Function:
        return str(term.symbol.name) or None
    return None
