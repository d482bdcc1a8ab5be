"""clingo's own parser, to pick the plain rules out of a program that may use all of ASP."""

from contextlib import suppress

from clingo import ast

from pysym.errors import InputError
from pysym.logic.parser import parse_rules
from pysym.logic.terms import Rule
from pysym.solvers.asp_source import refuse_unsafe


def normal_rules(program: str, name: str) -> list[Rule]:
    """The facts and normal rules, without choices, aggregates, constraints or directives."""
    refuse_unsafe(program, name)  # the parser would follow an #include
    statements: list[ast.AST] = []
    try:
        ast.parse_string(program, statements.append, logger=lambda code, message: None)
    except RuntimeError:
        raise InputError(f"{name} is not a valid ASP program") from None
    rules: list[Rule] = []
    for each in (each for each in statements if each.ast_type == ast.ASTType.Rule):
        body = ", ".join(map(str, each.body))
        with suppress(InputError):
            rules += parse_rules(f"{each.head} :- {body}." if body else f"{each.head}.")
    return rules
