"""clingo's own parser, to read a program that may use all of ASP."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, product
from math import prod

from clingo import SymbolType
from clingo.ast import AST, ASTType, Sign

from pysym.errors import InputError
from pysym.logic.parser import parse_atom, parse_rule, parse_term
from pysym.logic.printer import is_name
from pysym.logic.program import (
    Aggregate,
    AnyOf,
    Body,
    Conditional,
    Element,
    NotNot,
    Opaque,
    Part,
    Program,
    Signature,
    Statement,
    atoms,
    complement,
    has_interval,
    is_operation,
    is_value,
    negative,
    subterms,
)
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, atom, holds
from pysym.solvers import plain_facts
from pysym.solvers.asp_text import Source, constant_names, fault, refuse_unsafe
from pysym.solvers.asp_tree import literals, trees

MAX_SPREAD = 10_000
"""The most facts made of one with intervals: each can be retracted, but a rule is shorter."""

# In the order of clingo's enumerations.
_BINARY = ("^", "?", "&", "+", "-", "*", "/", "\\", "**")
_UNARY = ("-", "~", "||")
_COMPARISONS = (">", "<", "<=", ">=", "!=", "=")
_FUNCTIONS = ("count", "sum", "sum+", "min", "max")

_OPPOSITE = {">": "<=", "<": ">=", "<=": ">", ">=": "<", "!=": "=", "=": "!="}
_MIRRORED = {">": "<", "<": ">", "<=": ">=", ">=": "<=", "!=": "!=", "=": "="}
_UNDEFINED = atom("/", 1, 0)


def as_rules(statement: str) -> list[Rule]:
    """One statement as facts or normal rules, several if it has a pool; or an InputError."""
    return _as_rules(parse(statement, "the rule")[-1])


def heads(text: str) -> list[Struct]:
    """The atoms that the statements can make true."""
    program = read_program(text, "the rule")
    return [*program.facts, *(each.head for each in program.statements if each.head)]


def read_program(text: str, name: str, constants: dict[str, Term] | None = None) -> Program:
    """What clingo would ground, with constants replaced and pools spread out."""
    nodes: list[AST | Struct] = []
    definitions: list[AST] = []
    in_base, listed = True, list[Struct]()
    if len(text) >= plain_facts.LARGE and "#program" not in text:
        refuse_unsafe(text, name)
        listed, text = plain_facts.parted(
            text, frozenset([*constant_names(text), *(constants or ())])
        )
    for node in parse(text, name):
        if fact := _plain_fact(node):
            if in_base:
                nodes.append(fact)
        elif node.ast_type == ASTType.Program:
            in_base = node.name == "base" and not node.parameters
        elif node.ast_type == ASTType.Definition:
            definitions.append(node)
        elif in_base:
            nodes.append(node)
    definitions.sort(key=lambda node: not node.is_default)
    defined = {node.name: _Reader({}).term(node.value) for node in definitions}
    reader = _Reader(defined | (constants or {}))
    facts = listed
    statements: list[Statement] = []
    declared: set[Signature] = set()
    for each in nodes:
        if isinstance(each, Struct):
            found = [Statement(reader.replaced_in(each), (), "")]
        else:
            found = [s for spread in each.unpool() for s in reader.statements(spread, declared)]
        for statement in found:
            head, body, _, chosen = statement
            if head and not body and not chosen and (values := _values(head)):
                facts += [value for value in values if isinstance(value, Struct)]
            else:
                statements.append(statement)
    declared.update(fact.signature for fact in facts)
    declared.update(each.head.signature for each in statements if each.head)
    declared.update(used.signature for each in statements for used, _ in atoms(each.body))
    for predicate, arity in sorted(declared):
        if predicate.startswith("-"):
            args = tuple(Var(f"X{index}") for index in range(arity))
            body = (holds(predicate, *args), holds(predicate[1:], *args))
            statements.append(Statement(None, body, f":- {body[0]}, {body[1]}."))
            declared.add((predicate[1:], arity))
    return Program(facts, statements, sorted(declared), reader.constants)


def read_goal(text: str, constants: dict[str, Term]) -> list[Body]:
    """The conjunctions of which one must hold: several if the goal has a pool."""
    text = ":- " + text.strip().removesuffix(".").replace("\n", " ")
    nodes = parse(f"{text}\n.", "the goal")
    if len(nodes) != 2 or _has_semicolon(text, nodes[1].body):
        raise InputError("the goal is not a conjunction")
    return [_Reader(constants).body(each.body) for each in nodes[1].unpool()]


def _has_semicolon(goal: str, body: Sequence[AST]) -> bool:
    """Whether `;` joins two plain literals: that is "and" in ASP, but in a goal it is "or"."""
    return any(
        goal.encode()[: after.location.begin.column - 1].rstrip().endswith(b";")
        for before, after in pairwise(body)
        if before.ast_type != ASTType.ConditionalLiteral
    )


def parse(program: str, name: str) -> list[AST]:
    """clingo's syntax trees of the statements. A syntax error is named by file and line."""
    refuse_unsafe(program, name)  # the parser would follow an #include
    try:
        return trees(program)
    except RuntimeError as error:
        raise InputError(fault(str(error), [Source(name, program)])) from None


def _as_rules(node: AST) -> list[Rule]:
    if node.ast_type != ASTType.Rule:
        raise InputError(f"{node} is not a rule")
    rules = []
    for each in node.unpool():
        body = ", ".join(map(str, each.body))
        rules.append(parse_rule(f"{each.head} :- {body}." if body else f"{each.head}."))
    return rules


def _plain_fact(node: AST) -> Struct | None:
    """Most statements are facts, and reading one back is many times quicker than walking it."""
    text = str(node)
    if ":-" not in text and text[0] not in "#%":
        with suppress(InputError):
            return parse_atom(text[:-1])
    return None


def _values(term: Term) -> list[Term] | None:
    """What a term stands for, if it needs no arithmetic and its intervals are short."""
    if is_value(term):
        return [term]
    if not isinstance(term, Struct):
        return None
    if term.name == "..":
        low, high = term.args
        if isinstance(low, int) and isinstance(high, int) and high - low < MAX_SPREAD:
            return list(range(low, high + 1))
    options = [_values(arg) or [] for arg in term.args]
    if is_operation(term) or prod(map(len, options)) > MAX_SPREAD:
        return None
    return [Struct(term.name, args) for args in product(*options)]


class _Reader:
    """Turns nodes without pools into plain data."""

    def __init__(self, constants: dict[str, Term]) -> None:
        self.constants = constants

    def statements(self, node: AST, declared: set[Signature]) -> Iterator[Statement]:
        kind = node.ast_type
        if kind == ASTType.Rule:
            yield from self.rule(node.head, self.body(node.body), str(node))
        elif kind == ASTType.Defined:
            declared.add((node.name if node.positive else "-" + node.name, node.arity))
        elif kind == ASTType.Edge:
            yield Statement(None, (Opaque(self.body(node.body)),), str(node))
        elif kind == ASTType.External:
            head = self.atom(node.atom.symbol)
            declared.add(head.signature)
            if str(node.external_type) != "false":
                yield Statement(head, self.body(node.body), str(node), chosen=True)

    def rule(self, head: AST, body: Body, text: str) -> Iterator[Statement]:
        if head.ast_type == ASTType.Literal:
            part = self.part(head)
            if head.atom.ast_type == ASTType.SymbolicAtom and head.sign == Sign.NoSign:
                yield Statement(self.atom(head.atom.symbol), body, text)
            elif part == holds("!=", 0, 0):
                yield Statement(None, body, text)
            else:
                yield Statement(None, (*body, Opaque((part,))), text)
            return
        # Bounds and disjunctions also rule out answer sets, as a constraint does.
        yield Statement(None, (*body, self.opaque(head)), text)
        if head.ast_type == ASTType.TheoryAtom:
            return
        for element in head.elements:
            choice = element.condition if head.ast_type == ASTType.HeadAggregate else element
            literal = choice.literal
            if literal.atom.ast_type == ASTType.SymbolicAtom and literal.sign == Sign.NoSign:
                condition = self.body(choice.condition)
                yield Statement(self.atom(literal.atom.symbol), body + condition, text, chosen=True)

    def body(self, nodes: Iterable[AST]) -> Body:
        parts: list[Part] = []
        for node in nodes:
            if node.ast_type == ASTType.ConditionalLiteral:
                parts.append(Conditional(self.body([node.literal]), self.body(node.condition)))
            elif node.atom.ast_type == ASTType.Comparison:
                parts += self.comparisons(node)
            else:
                parts.append(self.part(node))
        return tuple(parts)

    def part(self, literal: AST) -> Part:
        node, negated = literal.atom, literal.sign == Sign.Negation
        if node.ast_type == ASTType.SymbolicAtom:
            found = self.atom(node.symbol)
            return NotNot(found) if literal.sign == Sign.DoubleNegation else Literal(found, negated)
        if node.ast_type == ASTType.BooleanConstant:
            return holds("!=" if bool(node.value) == negated else "=", 0, 0)
        if node.ast_type == ASTType.BodyAggregate:
            function = _FUNCTIONS[node.function]
            elements = [
                Element(tuple(map(self.term, each.terms)), self.body(each.condition))
                for each in node.elements
            ]
        elif node.ast_type == ASTType.Aggregate:
            function, elements = "count", []
            for each in node.elements:
                part = self.part(each.literal)
                if each.literal.atom.ast_type != ASTType.SymbolicAtom or not (
                    isinstance(part, Literal)
                    and ANY not in subterms(part.atom)
                    and not has_interval(part.atom)
                ):
                    return self.opaque(node)
                condition = (*self.body(each.condition), part)
                elements.append(Element((part.atom, int(part.negated)), condition))
        else:
            return self.opaque(node)
        guards = []
        if left := node.left_guard:
            guards.append((_MIRRORED[_COMPARISONS[left.comparison]], self.term(left.term)))
        if right := node.right_guard:
            guards.append((_COMPARISONS[right.comparison], self.term(right.term)))
        return Aggregate(function, tuple(elements), tuple(guards), negated)

    def comparisons(self, literal: AST) -> Body:
        guards = list(literal.atom.guards)
        terms = [self.term(each.term) for each in (literal.atom, *guards)]
        if any(map(has_interval, terms[1:-1])):
            return (Opaque(),)
        names = [_COMPARISONS[guard.comparison] for guard in guards]
        chain = [Struct(name, pair) for name, pair in zip(names, pairwise(terms), strict=True)]
        if literal.sign != Sign.Negation:
            return tuple(map(Literal, chain))
        opposites = tuple(Struct(_OPPOSITE[name], args) for name, args in chain)
        return (AnyOf(opposites) if len(chain) > 1 else Literal(opposites[0]),)

    def opaque(self, node: AST) -> Opaque:
        return Opaque(self.body(literals(node)))

    def atom(self, node: AST) -> Struct:
        if node.ast_type == ASTType.UnaryOperation:
            name, args = self.atom(node.argument)
            return Struct(complement(name), args)
        if node.ast_type == ASTType.SymbolicTerm:
            return parse_atom(str(node))
        return Struct(node.name, tuple(map(self.term, node.arguments)))

    def term(self, node: AST) -> Term:
        kind = node.ast_type
        if kind == ASTType.Variable:
            return Var(node.name)
        if kind == ASTType.SymbolicTerm:
            symbol = node.symbol
            if symbol.type == SymbolType.Number:
                return int(symbol.number)
            return self.replaced(parse_term(str(symbol)))
        if kind == ASTType.UnaryOperation:
            name, argument = _UNARY[node.operator_type], self.term(node.argument)
            return negative(argument) if name == "-" else atom(name, argument)
        if kind == ASTType.Function:
            if node.external:
                return _UNDEFINED
            args = tuple(map(self.term, node.arguments))
            return Struct(node.name, args) if args or not node.name else self.replaced(node.name)
        name = ".." if kind == ASTType.Interval else _BINARY[node.operator_type]
        return atom(name, self.term(node.left), self.term(node.right))

    def replaced(self, term: Term) -> Term:
        """With the value of each constant from `#const`."""
        if isinstance(term, str) and term in self.constants:
            others = {name: value for name, value in self.constants.items() if name != term}
            return _Reader(others).replaced(self.constants[term])
        if not isinstance(term, Struct):
            return term
        if not term.args and term.name.startswith("-") and is_name(term.name[1:]):
            return negative(self.replaced(term.name[1:]))
        return self.replaced_in(term)

    def replaced_in(self, struct: Struct) -> Struct:
        if not self.constants:
            return struct
        return Struct(struct.name, tuple(map(self.replaced, struct.args)))
