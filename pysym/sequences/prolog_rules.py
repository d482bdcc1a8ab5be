"""A program as Prolog rules. A function becomes a predicate whose last argument is its value."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from pysym.core.theory import ScoredRule
from pysym.logic.printer import format_term, is_expression
from pysym.logic.terms import ARITHMETIC, COMPARISONS, Literal, Rule, Struct, Term, Var, atom, holds
from pysym.sequences.equations import Equation, Equations
from pysym.sequences.integer_terms import NEXT, PLACES, TERM, K, N
from pysym.sequences.library import AND, FOLDS, OR, OVER

_RESULT = Var("X")
_LETTERS = "ABCDEFGHIJLMOPQRSTUVW"
_HOOKS = {NEXT: "passes", **dict.fromkeys(PLACES, "width")}
"""The predicate through which the library calls a function that it was given by name."""


def scored_rules(program: Equations, uses: Mapping[int, int]) -> list[ScoredRule]:
    """The rules, those of one predicate together. `uses` counts the terms that each one gives.

    The rules of one equation share its bits. A helper gives no term, so it has no support.
    """
    rules, tags = [], (f"f{number}" for number in count(1))
    hooks = dict(pair for equation in program for pair in _hooked(equation.value))
    for position, equation in enumerate(program):
        support = errors = None
        if equation.head.name == TERM:
            support, errors = 1 if equation.is_fact else uses.get(position, 0), 0
        first, *others = [
            rule
            for value in _alternatives(equation.value)
            for rule in _Translation(hooks, tags).rules(equation._replace(value=value))
        ]
        share = equation.bits / (1 + len(others))
        rules.append(ScoredRule(first, share, support, errors, _gloss(equation)))
        rules += [ScoredRule(rule, share, None, None) for rule in others]
    order = list(dict.fromkeys(scored.rule.head.name for scored in rules))
    return sorted(rules, key=lambda scored: order.index(scored.rule.head.name))


def as_one_rule(program: Equations) -> Rule:
    """All the program's literals under one head, for an encoding to speak of."""
    body = (literal for scored in scored_rules(program, {}) for literal in scored.rule.body)
    return Rule(atom(TERM, N, _RESULT), tuple(body))


def recursive(rules: Sequence[ScoredRule]) -> tuple[tuple[str, int], ...]:
    """What to table: the predicates with both seeds and rules, since only those recur."""
    facts = {rule.head.signature for rule, *_ in rules if not rule.body}
    defined = (rule.head.signature for rule, *_ in rules if rule.body)
    return tuple(dict.fromkeys(signature for signature in defined if signature in facts))


def _hooked(expression: Term) -> Iterator[tuple[str, str]]:
    if isinstance(expression, Struct):
        if expression.name in _HOOKS:
            yield str(expression.args[0]), _HOOKS[expression.name]
        for arg in expression.args:
            yield from _hooked(arg)


def _gloss(equation: Equation) -> str:
    if equation.is_fact or _is_test(equation.value) or isinstance(equation.value, int):
        return ""
    head, value = (format_term(_plain(each), "prolog") for each in (equation.head, equation.value))
    return f"{head} = {value}"


def _plain(expression: Term) -> Term:
    if not isinstance(expression, Struct):
        return expression
    name = "/" if expression.name == OVER else expression.name
    return Struct(name, tuple(map(_plain, expression.args)))


def _alternatives(value: Term) -> tuple[Term, ...]:
    return value.args if isinstance(value, Struct) and value.name == OR else (value,)


def _is_test(value: Term) -> bool:
    return isinstance(value, Struct) and value.name in (*COMPARISONS, AND, OR)


class _Translation:
    """One equation's body, as it grows: each call becomes a literal that binds a fresh variable."""

    def __init__(self, hooks: Mapping[str, str], tags: Iterator[str]) -> None:
        self._hooks, self._tags = hooks, tags
        self._body: list[Literal] = []
        self._helpers: list[Rule] = []
        self._bound: dict[Term, Var] = {}
        self._fresh: Iterator[Var] = (
            Var(f"{letter}{lap or ''}") for lap in range(100) for letter in _LETTERS
        )

    def rules(self, equation: Equation) -> list[Rule]:
        """The equation's rule, then one for the body of each of its sums and products."""
        head, value = self._atom(equation.head.name, *equation.head.args), _plain(equation.value)
        for guard in equation.guards:
            self._test(guard)
        if isinstance(value, Struct) and _is_test(value):
            self._test(value)
        else:
            head = Struct(head.name, (*head.args, self._simple(value, _RESULT)))
        return [Rule(head, tuple(self._body)), *self._helpers]

    def _atom(self, name: str, *args: Term) -> Struct:
        return atom(self._hooks[name], name, *args) if name in self._hooks else atom(name, *args)

    def _test(self, test: Struct) -> None:
        left, right = map(_plain, test.args)
        if test.name == AND:
            for each in left, right:
                assert isinstance(each, Struct)
                self._test(each)
        elif test.name == "=":  # printed as `is`, which wants any arithmetic on the right
            sides = self._arithmetic(left), self._simple(right)
            if is_expression(sides[0]):
                sides = sides[::-1]
            self._body.append(holds("=", *sides))
        elif test.name == "!=":  # compares without evaluating
            self._body.append(holds("!=", self._simple(left), self._simple(right)))
        else:
            self._body.append(holds(test.name, self._arithmetic(left), self._arithmetic(right)))

    def _arithmetic(self, expression: Term) -> Term:
        if isinstance(expression, Struct) and expression.name in ARITHMETIC:
            return Struct(expression.name, tuple(map(self._arithmetic, expression.args)))
        return self._simple(expression)

    def _simple(self, expression: Term, into: Var | None = None) -> Term:
        """A number or a variable that holds the expression's value."""
        if not isinstance(expression, Struct):
            return expression
        if expression in self._bound:
            return self._bound[expression]
        name, args = expression
        if name in ARITHMETIC:
            value = self._arithmetic(expression)
            self._body.append(holds("=", result := into or next(self._fresh), value))
        elif name in PLACES:
            index, places = self._simple(args[1]), [next(self._fresh) for _ in PLACES]
            self._body.append(holds("place", args[0], index, *places))
            self._bound |= {Struct(each, args): v for each, v in zip(PLACES, places, strict=True)}
            return self._bound[expression]
        else:
            inputs = self._inputs(name, args)
            self._body.append(
                Literal(self._atom(name, *inputs, result := into or next(self._fresh)))
            )
        self._bound[expression] = result
        return result

    def _inputs(self, name: str, args: tuple[Term, ...]) -> list[Term]:
        if name not in FOLDS or not isinstance(domain := args[0], Struct):
            return list(map(self._simple, args))
        tag = atom(next(self._tags), N)
        body = Equation(atom("part", tag, K), args[1], 0.0)
        self._helpers += _Translation(self._hooks, self._tags).rules(body)
        return [atom(domain.name, self._simple(domain.args[0])), tag]
