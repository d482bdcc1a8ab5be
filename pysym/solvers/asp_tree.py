"""clingo's syntax trees: the one call to its parser, and the ways to walk them."""

from collections.abc import Iterator

from clingo import ast
from clingo.ast import AST, ASTType


def trees(text: str) -> list[AST]:
    """The statements of text that `asp_text` has checked; or a RuntimeError with clingo's words."""
    nodes: list[AST] = []
    messages: list[str] = []
    try:
        ast.parse_string(text, nodes.append, logger=lambda _, message: messages.append(message))
    except RuntimeError as error:
        raise RuntimeError(next(iter(messages), str(error))) from None
    return [node for node in nodes if node.ast_type != ASTType.Comment]


def children(node: AST, but: str = "") -> Iterator[AST]:
    """The nodes just below this one, less those under the key `but`."""
    for child in (getattr(node, key) for key in node.child_keys if key != but):
        if isinstance(child, AST):
            yield child
        elif child is not None:
            yield from child


def literals(node: AST, conditions: bool = True) -> Iterator[AST]:
    """The ordinary literals anywhere in a node; those in conditions only if they are asked for."""
    if node.ast_type == ASTType.Literal and node.atom.ast_type == ASTType.SymbolicAtom:
        yield node
        return
    skipped = not conditions and node.ast_type == ASTType.ConditionalLiteral
    for child in children(node, but="condition" if skipped else ""):
        yield from literals(child, conditions)


def alternatives(term: AST) -> Iterator[AST]:
    """The terms that a pool stands for, without their classical negation."""
    if term.ast_type == ASTType.Pool:
        for each in term.arguments:
            yield from alternatives(each)
    elif term.ast_type == ASTType.UnaryOperation:
        yield from alternatives(term.argument)
    else:
        yield term
