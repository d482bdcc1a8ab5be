"""Rules that derive an atom wherever a statement's arithmetic may pass clingo's 32 bits.

The statement itself is left as it is. Beside `big(X) :- size(X,A,B), A*B > 9.` goes

    _pysym_overflow(Place,"*",A,B) :- size(X,A,B), <A*B is near or past the limit>.

A check's body has as many of the statement's literals as it can, so that an instance which they
rule out raises no alarm. It leaves out those that a wrapped value could falsify, unless that value
has a check of its own. `pysym.solvers.overflow` settles each atom with Python's integers.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import clingo
from clingo import ast
from clingo.ast import AST, ASTType, BinaryOperator, ComparisonOperator, Sign, UnaryOperator

from pysym.solvers.asp_tree import children, trees
from pysym.solvers.overflow import LARGE_SUM, OPERATION, SUMMAND

_SYMBOLS = {
    BinaryOperator.Plus: "+",
    BinaryOperator.Minus: "-",
    BinaryOperator.Multiplication: "*",
    BinaryOperator.Power: "**",
}
# Each holds of every overflow and of little else, though it is itself computed in 32 bits.
_SUSPECT = {
    "+": "(_A^(_A+_B))&(_B^(_A+_B)) < 0",
    "-": "(_A^_B)&(_A^(_A-_B)) < 0",
    "*": "|_B|-1 >= 2147483647/|_A|",
    "**": "|_A|-1 >= 2**(30/_B)-1",
    "abs": "|_B| < 0",
}
_SUM_UNIT = 1024
"""A sum is first taken in these units, rounded up, so that the estimate cannot wrap."""
_SUMS = (ast.AggregateFunction.Sum, ast.AggregateFunction.SumPlus)
_ARITHMETIC = (ASTType.BinaryOperation, ASTType.UnaryOperation, ASTType.Interval)
_ELEMENTS = (ASTType.ConditionalLiteral, ASTType.BodyAggregateElement, ASTType.HeadAggregateElement)
_AGGREGATES = (ASTType.BodyAggregate, ASTType.Aggregate)


@lru_cache(maxsize=1 << 12)
def checks(line: int, text: str) -> str:
    """The checks for the statement that starts on this line."""
    statements = [each for statement in trees(text) for each in statement.unpool()]
    rules = _Checker(line, ordered=True).rules(statements)
    # clingo knows more ways to bind a variable than are told apart here. A whole body is safe.
    return rules if _is_safe(rules) else _Checker(line, ordered=False).rules(statements)


class _Step(NamedTuple):
    """A literal whose variables can be bound now."""

    inexact: bool
    """Whether a wrapped value could make it false where the true one makes it true."""
    wrapped_input: bool
    risk: int
    """How likely its arithmetic is to overflow; below 0 for an atom, which binds exact values."""
    position: int


class _Checker:
    def __init__(self, line: int, ordered: bool) -> None:
        self._line, self._ordered = line, ordered
        self._rules: list[str] = []
        self._fresh = count()

    def rules(self, statements: Iterable[AST]) -> str:
        for each in statements:
            statement = _Apart(_variables(each), self._fresh)(each)
            body = list(statement.body) if "body" in statement.child_keys else []
            self._scope(body, list(children(statement, but="body")), [], set())
        return "".join(dict.fromkeys(self._rules))

    def _scope(
        self, literals: Sequence[AST], results: Sequence[AST], body: list[str], bound: set[str]
    ) -> None:
        """Check the literals, and then the results that hang on them, given an outer body."""
        waiting = [each for literal in literals for each in self._flattened(literal)]
        body, bound = list(body), set(bound)
        unchecked: list[AST] = []
        wrapped: set[str] = set()
        while self._ordered and (steps := list(_steps(waiting, bound, wrapped))):
            step = min(steps)
            literal = waiting.pop(step.position)
            if step.inexact:
                # What it reads is checked first. Other checks wait for more of the body.
                if step.wrapped_input:
                    self._check(unchecked, body, bound)
                    unchecked, wrapped = [], set()
                self._check([literal], body, bound)
            if not step.inexact or _variables(literal) - bound:
                unchecked.append(literal)
                if step.risk > 0 or step.wrapped_input:
                    wrapped |= _variables(literal) - bound
            body.append(str(literal))
            bound |= _variables(literal)
        if waiting:
            self._check([*unchecked, *waiting], body, bound)
            body += map(str, waiting)
            bound = bound.union(*map(_variables, waiting))
        self._check([*unchecked, *waiting, *results], body, bound)

    def _flattened(self, literal: AST) -> list[AST]:
        """`p(X+1)` as `p(V), V = X+1`, and `A < B < C` as `A < B, B < C`."""
        if _is_positive(literal, ASTType.Comparison):
            terms = [literal.atom.term, *(guard.term for guard in literal.atom.guards)]
            pairs = zip(terms, literal.atom.guards, strict=False)
            return [literal.update(atom=ast.Comparison(term, [guard])) for term, guard in pairs]
        if literal.ast_type == ASTType.Literal and literal.atom.ast_type == ASTType.Aggregate:
            # In a body, `{ p(X) : q }` is read as `{ p(X) : p(X), q }`.
            elements = [
                each.update(condition=[each.literal, *each.condition])
                for each in literal.atom.elements
            ]
            return [literal.update(atom=literal.atom.update(elements=elements))]
        if not _is_positive(literal, ASTType.SymbolicAtom):
            return [literal]
        flattening = _Flattening(self._fresh)
        return [flattening(literal), *flattening.equations]

    def _check(self, nodes: Iterable[AST], body: list[str], bound: set[str]) -> None:
        for node in (inner for each in nodes for inner in _walk(each)):
            if operation := _operation(node):
                symbol, left, right = operation
                if _variables(node, anonymous=True) <= bound:
                    head = f'{OPERATION}({self._place(node)},"{symbol}",_A,_B)'
                    self._add(head, [*body, f"_A = {left}", f"_B = {right}", _SUSPECT[symbol]])
            elif node.ast_type in _ELEMENTS:
                self._element(node, body, bound)
            elif node.ast_type == ASTType.BodyAggregate and node.function in _SUMS:
                self._sum(node, body, bound)

    def _element(self, element: AST, body: list[str], bound: set[str]) -> None:
        if not _globals(element) <= bound:
            return
        if element.ast_type == ASTType.HeadAggregateElement:
            results = [*element.terms, element.condition.literal]
            condition = list(element.condition.condition)
        else:
            results, condition = list(children(element, but="condition")), list(element.condition)
        self._scope(condition, results, body, bound)

    def _sum(self, aggregate: AST, body: list[str], bound: set[str]) -> None:
        elements = [element for element in aggregate.elements if element.terms]
        shared = set[str]().union(*map(_globals, elements))
        if not elements or not shared <= bound:
            return
        place, signed = self._place(aggregate), aggregate.function == ast.AggregateFunction.Sum
        key = f"{place},({aggregate.location.begin.column},{_tuple(sorted(shared))})"
        estimates = []
        for element in elements:
            weight, *rest = map(str, element.terms)
            condition = [*map(str, element.condition), f"_W = {weight}"]
            if not signed:
                condition.append("_W > 0")
            terms = _tuple(["_W", *rest])
            estimates.append(f"|_W/{_SUM_UNIT}|+1,{terms} : {', '.join(condition)}")
            self._add(f"{SUMMAND}({key},{terms})", [f"{LARGE_SUM}({key})", *condition])
        estimate = f"#sum{{ {'; '.join(estimates)} }} >= {2**31 // _SUM_UNIT}"
        self._add(f"{LARGE_SUM}({key})", [*body, estimate])

    def _place(self, node: AST) -> int:
        return int(self._line + node.location.begin.line - 1)

    def _add(self, head: str, body: Sequence[str]) -> None:
        self._rules.append(f"{head} :- {'; '.join(body)}.\n")


def _steps(literals: Sequence[AST], bound: set[str], wrapped: set[str]) -> Iterator[_Step]:
    """The literals that can come next. The least is the one that tells most at no risk."""
    for position, literal in enumerate(literals):
        if _is_positive(literal, ASTType.SymbolicAtom):
            yield _Step(False, False, -1, position)
            continue
        nodes, used = list(_walk(literal, elements=True)), _globals(literal) | _variables(literal)
        operations = [each[0] for each in map(_operation, nodes) if each]
        sums = [n for n in nodes if n.ast_type == ASTType.BodyAggregate and n.function in _SUMS]
        risk = len(sums) + sum(1 if symbol in "+-" else 4 for symbol in operations)
        if _is_equation(literal):
            sides = literal.atom.term, literal.atom.guards[0].term
            ready = any(
                _variables(known) <= bound and _is_pattern(other, bound)
                for known, other in (sides, sides[::-1])
            )
            # Terms of + - and * that are equal stay equal when they wrap.
            exact = all(map(_is_modular, nodes))
        else:
            ready, exact = used - _assigned(literal) <= bound, False
        if ready:
            reads = bool(used & wrapped)
            yield _Step(not exact and bool(risk or reads), reads, risk, position)


def _operation(node: AST) -> tuple[str, str, str] | None:
    """The symbol and the operands of an operation that can overflow."""
    if node.ast_type == ASTType.BinaryOperation and node.operator_type in _SYMBOLS:
        return _SYMBOLS[node.operator_type], str(node.left), str(node.right)
    if node.ast_type == ASTType.UnaryOperation and node.operator_type != UnaryOperator.Negation:
        argument = node.argument
        if argument.ast_type == ASTType.Function or str(argument).isdigit():
            return None
        return "-" if node.operator_type == UnaryOperator.Minus else "abs", "0", str(argument)
    return None


def _is_modular(node: AST) -> bool:
    if node.ast_type == ASTType.BinaryOperation:
        return _SYMBOLS.get(node.operator_type) in ("+", "-", "*")
    if node.ast_type == ASTType.UnaryOperation:
        return bool(node.operator_type == UnaryOperator.Minus)
    return node.ast_type != ASTType.Interval


def _is_pattern(term: AST, bound: set[str]) -> bool:
    """Whether clingo can bind the term's variables by matching it with a value."""
    if term.ast_type == ASTType.Function:
        return all(_is_pattern(argument, bound) for argument in term.arguments)
    nodes = list(_walk(term))
    occurrences = sum(node.ast_type == ASTType.Variable for node in nodes)
    return _variables(term) <= bound or (occurrences == 1 and all(map(_is_modular, nodes)))


def _is_positive(literal: AST, *kinds: ASTType) -> bool:
    return (
        literal.ast_type == ASTType.Literal
        and literal.sign == Sign.NoSign
        and literal.atom.ast_type in kinds
    )


def _is_equation(literal: AST) -> bool:
    return (
        _is_positive(literal, ASTType.Comparison)
        and literal.atom.guards[0].comparison == ComparisonOperator.Equal
    )


def _assigned(literal: AST) -> set[str]:
    """The variables that an aggregate gives its value to."""
    if not _is_positive(literal, *_AGGREGATES):
        return set()
    guards = filter(None, (literal.atom.left_guard, literal.atom.right_guard))
    equal = (guard for guard in guards if guard.comparison == ComparisonOperator.Equal)
    return set[str]().union(*(_variables(guard) for guard in equal))


def _walk(node: AST, elements: bool = False) -> Iterator[AST]:
    """Each node, inner ones first. The insides of aggregates' elements come only if asked for."""
    if elements or node.ast_type not in _ELEMENTS:
        for child in children(node):
            yield from _walk(child, elements)
    yield node


def _variables(node: AST, anonymous: bool = False) -> set[str]:
    """The variables outside any element."""
    names = {each.name for each in _walk(node) if each.ast_type == ASTType.Variable}
    return names if anonymous else names - {"_"}


def _globals(node: AST) -> set[str]:
    """The variables, inside elements too, that belong to the whole statement."""
    nodes = _walk(node, elements=True)
    names = {each.name for each in nodes if each.ast_type == ASTType.Variable}
    return {name for name in names if name.startswith("G")}


def _tuple(terms: Sequence[str]) -> str:
    return f"({''.join(f'{term},' for term in terms)})"


def _is_safe(rules: str) -> bool:
    control = clingo.Control(["--warn=none"], lambda code, message: None)
    try:
        control.add("checks", [], rules)
        control.ground([("base", [])])
    except RuntimeError:
        return False
    return True


class _Apart(ast.Transformer):
    """Names global variables G..., and each element's own L..., so that no two ever clash."""

    def __init__(self, shared: set[str], fresh: Iterator[int]) -> None:
        self._shared, self._fresh, self._element = shared, fresh, -1

    def visit(self, node: AST) -> AST:
        if node.ast_type == ASTType.Variable and node.name != "_":
            prefix = "G" if node.name in self._shared else f"L{self._element}"
            return node.update(name=f"{prefix}_{node.name}")
        outer = self._element
        if node.ast_type in _ELEMENTS and outer < 0:
            self._element = next(self._fresh)
        renamed = node.update(**self.visit_children(node))
        self._element = outer
        return renamed


class _Flattening(ast.Transformer):
    """Replaces each computed argument by a variable, and keeps the equation that defines it."""

    def __init__(self, fresh: Iterator[int]) -> None:
        self._fresh = fresh
        self.equations: list[AST] = []

    def visit(self, node: AST) -> AST:
        negated = node.ast_type == ASTType.UnaryOperation
        if node.ast_type not in _ARITHMETIC or (
            negated and node.argument.ast_type == ASTType.Function
        ):
            return node.update(**self.visit_children(node))
        name = ast.Variable(node.location, f"V{next(self._fresh)}")
        equation = ast.Comparison(name, [ast.Guard(ComparisonOperator.Equal, node)])
        self.equations.append(ast.Literal(node.location, Sign.NoSign, equation))
        return name
