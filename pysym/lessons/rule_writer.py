"""The rules that the search finds, in ASP and in words."""

from collections.abc import Collection, Sequence
from itertools import count

from pysym.lessons.answering import GUESS
from pysym.lessons.arrays import ArrayColumn, TableName, cell
from pysym.lessons.choice_tests import ARITHMETIC, AnswerRule, ChoiceTest
from pysym.lessons.set_expressions import Expression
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
    variables,
)
from pysym.logic.unification import standardised, without_equations

CHOICE = Var("A")
_ROW_OPS = frozenset({"rows", "where", "unless", "under", "over", "top", "bottom"})
_EXTREMES = {"top": "greatest", "bottom": "least"}

Body = list[Literal]


class RuleWriter:
    """Writes the rules of one program, with helpers whose names are none of those `taken`."""

    def __init__(self, taken: Collection[Term] = ()) -> None:
        self._variables = (Var(f"V{number}") for number in count())
        self._helpers: list[Rule] = []
        self._names = (name for n in count(1) if (name := f"s{n}") not in taken)

    def rules(self, number: int, clause: AnswerRule) -> list[Rule]:
        """The rule itself, then its helpers."""
        self._helpers = []
        body = [literal for test in clause.tests for literal in self._test(test)]
        head = atom("fits", GUESS if clause.guess else number, CHOICE)
        if clause.preference:
            score = self._value(clause.preference.score.expression, body)
            head = atom(clause.preference.head, number, CHOICE, score)
        return [_tidy(head, body), *self._helpers]

    def _test(self, test: ChoiceTest) -> Body:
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
        return self._not(body) if negated else body

    def _outside(self, values: Expression, term: Term) -> Body:
        body: Body = []
        member = self._value(values, body)
        if not body:
            return [holds("!=", term, member)]
        name = self._set(member, body)
        return [fails("element", name, CHOICE, term)]

    def _not(self, body: Body) -> Body:
        literals = without_equations(Rule(atom("found"), tuple(body)), keep=[CHOICE]).body
        if len(literals) == 1 and literals[0].atom.name == "=":
            return [holds("!=", *literals[0].atom.args)]
        name = next(self._names)
        self._helpers.append(_tidy(atom("found", name, CHOICE), body))
        return [fails("found", name, CHOICE)]

    def _set(self, member: Term, body: Body) -> str:
        name = next(self._names)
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
        result, name = next(self._variables), next(self._names)
        for member in (difference, atom("-", 0, difference)):
            sign = holds("=", result, member)
            self._helpers.append(_tidy(atom("element", name, CHOICE, result), [*body, sign]))
        body.append(holds("greatest", name, CHOICE, result))
        return result

    def _row(self, expression: Expression, body: Body) -> Struct:
        op, args = expression
        if op == "rows":
            name, arity, tag = args[0].relation
            cells: list[Term] = [next(self._variables) for _ in range(arity)]
            if tag is not None:
                cells[0] = tag
            body.append(holds(name, *cells))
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

    def _cell(self, row: Struct, column: ArrayColumn, body: Body) -> Term:
        value = cell(row.args, column.at)
        if column.mixed:
            # In clingo's order, numbers come before the empty tuple and symbols after it.
            body.append(holds("<" if column.sort.numeric else ">", value, Struct(TUPLE)))
        return value


def _equal(left: Term, right: Term) -> Body:
    if isinstance(left, Struct) and isinstance(right, Struct):
        return [holds("=", *pair) for pair in zip(left.args, right.args, strict=True)]
    return [holds("=", left, right)]


def _tidy(head: Struct, body: Sequence[Literal]) -> Rule:
    rule = without_equations(Rule(head, (holds("choice", CHOICE), *body)), keep=[CHOICE])
    return standardised(rule, first=[CHOICE])


def as_one_rule(clause: AnswerRule) -> Rule:
    """The rule with its helpers' literals in its body, for an encoding to speak of."""
    rules = RuleWriter().rules(1, clause)
    return Rule(rules[0].head, tuple(literal for rule in rules for literal in rule.body))


def gloss(clause: AnswerRule) -> str:
    """The rule in words."""
    text = "a guess: the choice" if clause.guess else "the choice"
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
    if isinstance(part, ArrayColumn):
        return "+".join(f"arg{at}" for at in part.at)
    if not isinstance(part, Expression):
        return str(part)
    if part.op == "const":
        return format_term(part.args[0])
    if part.op == "rows":
        relation: TableName = part.args[0].relation
        tag = "" if relation.tag is None else f" {format_term(relation.tag)}"
        return f"{relation.name}{tag}"
    inner = [
        f"[{_say(a)}]"
        if isinstance(a, Expression) and a.op not in {"choice", "const", *_ROW_OPS}
        else _say(a)
        for a in part.args
    ]
    return _PHRASES.get(part.op, f"{{0}} {part.op} {{1}}").format(*inner)
