"""Which predicates of an ASP program depend on which."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from clingo import ast

from pysym.solvers.asp_source import statements

Signature = tuple[str, int]


class Dependency(NamedTuple):
    """One statement. `p` and its classical negation `-p` count as one predicate."""

    defines: frozenset[Signature]
    reads: frozenset[Signature]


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


def alternatives(term: ast.AST) -> Iterator[ast.AST]:
    """The terms that a pool stands for, without their classical negation."""
    if term.ast_type == ast.ASTType.Pool:
        for each in term.arguments:
            yield from alternatives(each)
    elif term.ast_type == ast.ASTType.UnaryOperation:
        yield from alternatives(term.argument)
    else:
        yield term


def _atoms(node: ast.AST, in_head: bool) -> Iterator[tuple[Signature, bool]]:
    if node.ast_type == ast.ASTType.SymbolicAtom:
        for each in alternatives(node.symbol):
            if each.ast_type == ast.ASTType.Function:
                yield (each.name, len(each.arguments)), in_head
        return
    for key in node.child_keys:
        child = getattr(node, key)
        is_condition = key == "condition" and not isinstance(child, ast.AST)
        inside = key == "head" or (in_head and not is_condition)
        for each in [child] if isinstance(child, ast.AST) else child or ():
            yield from _atoms(each, inside)
