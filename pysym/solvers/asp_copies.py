"""Rewrite a program so that many copies can be ground side by side, each with its own atoms."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from clingo import ast
from clingo.ast import AST, ASTType

from pysym.errors import InputError
from pysym.logic.program import Signature
from pysym.solvers.asp_text import Source, fault, refuse_unsafe
from pysym.solvers.asp_tree import alternatives, literals, trees

Place = Literal["head", "positive", "other"]
"""Where an atom stands: in a head, plainly in a body, or under `not` or in an aggregate."""
Wrapper = Callable[[Signature, Place], str]
"""From a predicate, and where it stands, the predicate that its atoms go inside."""


class Copier:
    """Writes `p(X)` as `wrapper(Copy,p(X))`, and constraints and choices as normal rules.

    A constraint derives `broken(Copy)`, as do a choice's bounds. An atom that may be chosen is
    `offered(Copy,Atom)`. Weak constraints and `#show` are dropped; `#const` is kept.
    """

    def __init__(
        self, copy: str, wrapper: Wrapper, guard: Callable[[AST], Sequence[str]] | None = None
    ) -> None:
        """`copy` is the term that names the copy. `guard` gives more literals for a rule's body."""
        self._copy, self._wrapper, self._guard = copy, wrapper, guard
        self.has_disjunction = False
        """Whether one was met. Copies are wrong about those with conditions or head cycles."""
        self._name = trees(f"a({copy}).")[-1].head.atom.symbol.arguments[0]

    def rewritten(self, source: Source) -> str:
        """The statements of the source's base part, one a line."""
        refuse_unsafe(source.text, source.name)
        try:
            nodes = trees(source.text)
        except RuntimeError as error:
            raise InputError(fault(str(error), [source])) from None
        lines, in_base = [], True
        for node in nodes:
            if node.ast_type == ASTType.Program:
                in_base = node.name == "base"
            elif node.ast_type == ASTType.Definition:
                lines.append(str(node))
            elif node.ast_type == ASTType.Rule and in_base:
                lines += [line for rule in node.unpool() for line in self._rules(rule)]
        return "\n".join(lines)

    def _rules(self, rule: AST) -> Iterator[str]:
        head, broken = rule.head, f"broken({self._copy})"
        body = [
            str(self._atom(each.atom, "positive") if _is_plain(each) else self._wrapped(each))
            for each in rule.body
        ]
        body += self._guard(rule) if self._guard else ()
        if head.ast_type == ASTType.Literal:
            if head.atom.ast_type == ASTType.SymbolicAtom and head.sign == ast.Sign.NoSign:
                yield _rule(str(self._atom(head.atom, "head")), body)
            elif head.atom.ast_type == ASTType.BooleanConstant and not head.atom.value:
                yield _rule(broken, body)
            else:
                yield _rule(broken, [*body, str(self._wrapped(_negated(head)))])
            return
        if head.ast_type == ASTType.TheoryAtom:
            raise InputError(f"theory atoms are not supported: {rule}")
        elements = [
            each.condition if head.ast_type == ASTType.HeadAggregate else each
            for each in head.elements
        ]
        self.has_disjunction |= head.ast_type == ASTType.Disjunction
        if head.ast_type == ASTType.Disjunction and not any(each.condition for each in elements):
            for each in elements:
                others = [
                    _shifted(other.literal, each.literal) for other in elements if other != each
                ]
                yield from self._rules(rule.update(head=each.literal, body=[*rule.body, *others]))
            return
        for each in elements:
            if (
                each.literal.atom.ast_type == ASTType.SymbolicAtom
                and each.literal.sign == ast.Sign.NoSign
            ):
                condition = [str(self._wrapped(literal)) for literal in each.condition]
                yield _rule(f"offered({self._copy},{each.literal.atom})", [*body, *condition])
        if bounds := _bounds(head):
            yield _rule(broken, [*body, f"not {self._wrapped(bounds)}"])

    def _wrapped(self, node: AST) -> AST:
        if node.ast_type == ASTType.SymbolicAtom:
            return self._atom(node, "other")
        changes: dict[str, AST | list[AST]] = {}
        for key in node.child_keys:
            if isinstance(child := getattr(node, key), AST):
                changes[key] = self._wrapped(child)
            elif child is not None:
                changes[key] = [self._wrapped(each) for each in child]
        return node.update(**changes)

    def _atom(self, atom: AST, place: Place) -> AST:
        function = next(alternatives(atom.symbol))
        name = self._wrapper((function.name, len(function.arguments)), place)
        return ast.SymbolicAtom(ast.Function(function.location, name, [self._name, atom.symbol], 0))


def is_monotone(rule: AST, varying: Callable[[Signature], bool]) -> bool:
    """Whether a rule reads the varying predicates only as plain, positive literals."""
    for part in rule.body:
        if _is_plain(part):
            continue
        for literal in literals(part):
            functions = alternatives(literal.atom.symbol)
            if any(varying((each.name, len(each.arguments))) for each in functions):
                return False
    return True


def _is_plain(part: AST) -> bool:
    is_positive = part.ast_type == ASTType.Literal and part.sign == ast.Sign.NoSign
    return bool(is_positive and part.atom.ast_type == ASTType.SymbolicAtom)


def _rule(head: str, body: Sequence[str]) -> str:
    return f"{head} :- {'; '.join(body)}." if body else f"{head}."


def _negated(literal: AST) -> AST:
    is_negative = literal.sign == ast.Sign.Negation
    return literal.update(sign=ast.Sign.DoubleNegation if is_negative else ast.Sign.Negation)


def _shifted(other: AST, own: AST) -> AST:
    """`not other`, for the body of `own`'s rule. `p(X); p(Y)` may turn out to be one atom."""
    if not all(_is_plain(each) for each in (other, own)):
        return _negated(other)
    shifted: AST = trees(f":- not {other} : {other} != {own}.")[-1].body[0]
    return shifted


def _bounds(head: AST) -> AST | None:
    """The head as a body's aggregate; None if it demands nothing."""
    if head.ast_type == ASTType.Disjunction:
        one: AST = trees(":- 1 {}.")[-1].body[0].atom
        return one.update(elements=head.elements)
    if not head.left_guard and not head.right_guard:
        return None
    if head.ast_type == ASTType.Aggregate:
        return head
    elements = [
        ast.BodyAggregateElement(each.terms, [each.condition.literal, *each.condition.condition])
        for each in head.elements
    ]
    return ast.BodyAggregate(
        head.location, head.left_guard, head.function, elements, head.right_guard
    )
