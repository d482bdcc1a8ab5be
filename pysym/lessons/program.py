"""Clauses as ASP rules, and in words."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from pysym.lessons.conditions import ARITHMETIC
from pysym.lessons.expressions import Expression
from pysym.lessons.search import Clause, Test
from pysym.lessons.tables import Column, Relation, cell
from pysym.logic.printer import format_term
from pysym.logic.terms import (
    TUPLE,
    Literal,
    Rule,
    Struct,
    Term,
    Var,
    atom,
    fails,
    holds,
    instantiate,
    variable,
    variables,
)
from pysym.solvers import encodings

CHOICE = Var("A")
_ROW_OPS = frozenset({"rows", "where", "unless", "under", "over", "top", "bottom"})
_EXTREMES = {"top": "greatest", "bottom": "least"}

Body = list[Literal]


class Writer:
    """Writes the clauses of one program, and the helper rules that they need."""

    def __init__(self) -> None:
        self._variables = (Var(f"V{number}") for number in count())
        self._helpers: list[Rule] = []
        self._numbers = count(1)

    def rules(self, number: int, clause: Clause) -> list[Rule]:
        """The clause's own rule, then its helpers."""
        self._helpers = []
        body = [literal for test in clause.tests for literal in self._test(test)]
        head = atom("fits", number, CHOICE)
        if clause.preference:
            score = self._value(clause.preference.score.expression, body)
            head = atom(clause.preference.head, number, CHOICE, score)
        return [_tidy(head, body), *self._helpers]

    def _test(self, test: Test) -> Body:
        (op, args), negated = test
        body: Body = []
        if op == "some":
            (self._row if args[0].op in _ROW_OPS else self._value)(args[0], body)
        elif op == "within":
            body += self._outside(args[1], self._value(args[0], body))
            negated = not negated
        else:
            left, right = (self._value(argument, body) for argument in args)
            body += [holds("<", left, right)] if op == "less" else _equal(left, right)
        return self._not(body, CHOICE) if negated else body

    def _outside(self, values: Expression, term: Term) -> Body:
        body: Body = []
        member = self._value(values, body)
        if not body:
            return [holds("!=", term, member)]
        name = self._set(member, body)
        return [fails("element", name, CHOICE, term)]

    def _not(self, body: Body, choice: Var) -> Body:
        _, (_, *literals) = _simplified(atom("head", choice), body)
        if len(literals) == 1 and literals[0].atom.name == "=":
            return [holds("!=", *literals[0].atom.args)]
        name = f"s{next(self._numbers)}"
        self._helpers.append(_tidy(atom("found", name, choice), body))
        return [fails("found", name, choice)]

    def _set(self, member: Term, body: Body) -> str:
        name = f"s{next(self._numbers)}"
        self._helpers.append(_tidy(atom("element", name, CHOICE, member), body))
        return name

    def _value(self, expression: Expression, body: Body) -> Term:
        """A term that ranges over the set, once the literals added to `body` hold."""
        op, args = expression
        result = next(self._variables)
        if op in ("choice", "const"):
            return args[0] if args else CHOICE
        if op == "column":
            return self._cell(self._row(args[0], body), args[1], body)
        if op in ("both", "except"):
            left = self._value(args[0], body)
            if op == "both":
                body += _equal(left, self._value(args[1], body))
            else:
                body += self._outside(args[1], left)
            return left
        if op == "shift":
            shifted = atom("+" if args[1] > 0 else "-", self._value(args[0], body), 1)
            body.append(holds("=", result, shifted))
        elif op in ARITHMETIC:
            left, right = (self._value(argument, body) for argument in args)
            body.append(holds("=", result, atom("-" if op == "gap" else op, left, right)))
            if op == "gap":
                return self._distance(result, body)
        else:
            inner: Body = []
            if args[0].op in _ROW_OPS:
                row = self._row(args[0], inner)
                member: Term = Struct(TUPLE, tuple(variables(row)))
                if op == "total":
                    member = Struct(TUPLE, (self._cell(row, args[1], inner), member))
            else:
                member = self._value(args[0], inner)
            body.append(holds(op, self._set(member, inner), CHOICE, result))
        return result

    def _distance(self, difference: Term, body: Body) -> Term:
        result, name = next(self._variables), f"s{next(self._numbers)}"
        for member in (difference, atom("-", 0, difference)):
            sign = holds("=", result, member)
            self._helpers.append(_tidy(atom("element", name, CHOICE, result), [*body, sign]))
        body.append(holds("greatest", name, CHOICE, result))
        return result

    def _row(self, expression: Expression, body: Body) -> Struct:
        op, args = expression
        if op == "rows":
            name, arity, tag = args[0].relation
            cells = [next(self._variables) for _ in range(arity)]
            body.append(holds(name, *(cells if tag is None else [tag, *cells[1:]])))
            return body[-1].atom
        if op in _EXTREMES:
            values = Expression(_EXTREMES[op], (Expression("column", args),))
            return self._row(Expression("where", (*args, values)), body)
        # What a row is selected by comes first, so that the rule reads from question to answer.
        value = None if op == "unless" else self._value(args[2], body)
        row = self._row(args[0], body)
        if value is None:
            body += self._outside(args[2], cell(row.args, args[1].at))
        elif op == "where":
            body += _equal(value, cell(row.args, args[1].at))
        else:
            body.append(holds("<" if op == "under" else ">", self._cell(row, args[1], body), value))
        return row

    def _cell(self, row: Struct, column: Column, body: Body) -> Term:
        value = cell(row.args, column.at)
        if column.mixed:
            # In clingo's order, numbers come before the empty tuple and symbols after it.
            body.append(holds("<" if column.sort.numeric else ">", value, Struct(TUPLE)))
        return value


def _equal(left: Term, right: Term) -> Body:
    if isinstance(left, Struct) and isinstance(right, Struct):
        return [holds("=", *pair) for pair in zip(left.args, right.args, strict=True)]
    return [holds("=", left, right)]


def _simplified(head: Struct, body: Sequence[Literal]) -> Rule:
    """The rule with its equations between plain terms solved."""
    literals = [holds("choice", CHOICE), *body]
    for index in range(len(literals)):
        (name, args), negated = literals[index]
        if name == "=" and not negated and not isinstance(args[1], Struct):
            free = [term for term in args[::-1] if isinstance(term, Var) and term != CHOICE]
            if free:
                bindings = {free[0]: args[0] if free[0] == args[1] else args[1]}
                head = instantiate(head, bindings)
                literals = [Literal(instantiate(a, bindings), n) for a, n in literals]
    kept = [x for x in literals if x.atom.name != "=" or x.atom.args[0] != x.atom.args[1]]
    return Rule(head, tuple(dict.fromkeys(kept)))


def _tidy(head: Struct, body: Sequence[Literal]) -> Rule:
    head, literals = _simplified(head, body)
    uses = [var for each in (head, *(x.atom for x in literals)) for var in variables(each)]
    order = sorted(
        dict.fromkeys([CHOICE, *uses]), key=lambda var: uses.count(var) == 1 and var != CHOICE
    )
    names: dict[Var, Term] = {var: variable(index) for index, var in enumerate(order)}
    return Rule(
        instantiate(head, names), tuple(Literal(instantiate(a, names), n) for a, n in literals)
    )


def background(rules: Iterable[Rule], primitives: str) -> str:
    """The parts of the library that the rules or the user's primitives need, and the primitives."""
    atoms = [literal.atom for rule in rules for literal in rule.body]
    used = {each.name for each in atoms} | set(re.findall(r"\w+", primitives))
    parts = [encodings.encoding("first_match"), encodings.encoding("lesson_answer")]
    for paragraph in encodings.encoding("lessons").split("\n\n")[1:]:
        if used & set(re.findall(r"^(\w+)\(", paragraph, re.MULTILINE)):
            parts.append(re.sub(r"#show.*", "", paragraph).strip() + "\n")
    summaries = re.findall(r"^(\w+)(\(this.*)", encodings.encoding("lesson_sets"), re.MULTILINE)
    for name, rest in summaries:
        for label in dict.fromkeys(each.args[0] for each in atoms if each.name == name):
            parts.append(name + rest.replace("this", format_term(label)))
    return "\n".join([*parts, primitives])


def gloss(clause: Clause) -> str:
    text = "the choice"
    if clause.preference:
        text += f" with the {clause.preference.head} {_say(clause.preference.score.expression)}"
    tests = [("not: " if negated else "") + _say(test) for test, negated in clause.tests]
    return text + (" such that " if tests else "") + ", and ".join(tests)


_PHRASES = {
    "choice": "it",
    "some": "there is {0}",
    "meets": "{0} is {1}",
    "within": "every {0} is {1}",
    "less": "{0} < {1}",
    "column": "{1} of {0}",
    "both": "{0} that is {1}",
    "except": "{0} that is not {1}",
    "size": "count of {0}",
    "shift": "{0} + {1}",
    "total": "sum of {1} of {0}",
    "gap": "distance from {0} to {1}",
    "where": "{0} where {1} = {2}",
    "unless": "{0} where {1} != {2}",
    "under": "{0} where {1} < {2}",
    "over": "{0} where {1} > {2}",
    "top": "{0} with the greatest {1}",
    "bottom": "{0} with the least {1}",
}


def _say(part: object) -> str:
    if isinstance(part, Column):
        return "+".join(f"arg{at}" for at in part.at)
    if not isinstance(part, Expression):
        return str(part)
    if part.op == "const":
        return format_term(part.args[0])
    if part.op == "rows":
        relation: Relation = part.args[0].relation
        tag = "" if relation.tag is None else f" {format_term(relation.tag)}"
        return f"{relation.name}{tag}"
    inner = [
        f"[{_say(a)}]"
        if isinstance(a, Expression) and a.op not in {"choice", "const", *_ROW_OPS}
        else _say(a)
        for a in part.args
    ]
    return _PHRASES.get(part.op, f"{{0}} {part.op} {{1}}").format(*inner)
