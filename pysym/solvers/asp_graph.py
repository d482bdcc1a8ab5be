"""Which predicates of an ASP program depend on which."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from clingo import SymbolType, ast

from pysym.solvers.asp_source import statements

Signature = tuple[str, int]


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
    head = next(_alternatives(rule.head.atom.symbol))
    arguments = [next(_alternatives(each)) for each in head.arguments]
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
    found: list[ast.AST] = []
    with suppress(RuntimeError):
        ast.parse_string(statement, found.append, logger=lambda *_: None)
        return found[-1]
    return None


def dependency(statement: ast.AST) -> Dependency:
    """What a statement defines, and what its body and its conditions read."""
    atoms = list(_atoms(statement, False))
    return Dependency(
        frozenset(signature for signature, in_head in atoms if in_head),
        frozenset(signature for signature, in_head in atoms if not in_head),
    )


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


def _alternatives(term: ast.AST) -> Iterator[ast.AST]:
    """The terms that a pool stands for, without their classical negation."""
    if term.ast_type == ast.ASTType.Pool:
        for each in term.arguments:
            yield from _alternatives(each)
    elif term.ast_type == ast.ASTType.UnaryOperation:
        yield from _alternatives(term.argument)
    else:
        yield term


def _atoms(node: ast.AST, in_head: bool) -> Iterator[tuple[Signature, bool]]:
    if node.ast_type == ast.ASTType.SymbolicAtom:
        for each in _alternatives(node.symbol):
            if each.ast_type == ast.ASTType.Function:
                yield (each.name, len(each.arguments)), in_head
        return
    for key in node.child_keys:
        child = getattr(node, key)
        is_condition = key == "condition" and not isinstance(child, ast.AST)
        inside = key == "head" or (in_head and not is_condition)
        for each in [child] if isinstance(child, ast.AST) else child or ():
            yield from _atoms(each, inside)


def _name(term: ast.AST) -> str | None:
    if term.ast_type == ast.ASTType.Variable:
        return ""
    if term.ast_type == ast.ASTType.Function:
        return str(term.name) or None
    if term.ast_type == ast.ASTType.SymbolicTerm and term.symbol.type == SymbolType.Function:
        return str(term.symbol.name) or None
    return None
