"""Take parts of an encoding, to store with a theory."""

from clingo import Function, ast

from pysym.solvers.asp_source import Source, statements
from pysym.solvers.asp_syntax import parse

_DECLARATIONS = (ast.ASTType.ShowSignature, ast.ASTType.ShowTerm, ast.ASTType.Defined)


def shown_names(source: Source) -> set[str]:
    """The predicates that `#show` names."""
    nodes = parse(source.text, source.name)
    return {node.name for node in nodes if node.ast_type == ast.ASTType.ShowSignature}


def without_declarations(source: Source) -> list[str]:
    """Each statement as it is written, but for `#show` and `#defined`."""
    texts = (source.text[start:end] for start, end, _ in statements(source.text))
    return [text for text in texts if parse(text, source.name)[-1].ast_type not in _DECLARATIONS]


def with_constant(statement: str, old: str, new: str) -> str:
    """The statement with one constant in place of another."""

    class Renaming(ast.Transformer):
        def visit_SymbolicTerm(self, node: ast.AST) -> ast.AST:
            return node.update(symbol=Function(new)) if node.symbol == Function(old) else node

    return str(Renaming()(parse(statement, "the statement")[-1]))
