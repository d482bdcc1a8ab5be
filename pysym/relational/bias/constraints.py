"""A bias's constraints on the shape of rules, checked by clingo."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.logic.printer import format_facts
from pysym.logic.program import Aggregate, Body, atoms
from pysym.logic.terms import COMPARISONS, TUPLE, Literal, Rule, Struct, Term, Var, atom
from pysym.solvers import asp, encodings
from pysym.solvers.asp_source import Source, answer_set, consequences, join
from pysym.solvers.asp_syntax import read_program

_TYPE_COUNTS = frozenset({"clause", "clause_var", "var_type"})
RULE_VOCABULARY = _TYPE_COUNTS | {
    "body_literal",
    "body_size",
    "body_var",
    "head_literal",
    "head_var",
    "type_pos",
    "var_member",
    "var_pos",
    "vars",
}
_MAX_ARITY = 64
_BAD_BODY = "_violated(-1) :- body_literal(_,P,_,Vars), bad_body(P,Vars).\n"
_SHOW = "#show _violated/1.\n"
_SHORT = 120
"""Characters: room for one count over a clause's variables, and none for a wide join."""
_LEAST_SECONDS = 1.0
"""Rules in hand when time runs out are still checked, so a check always has this long."""

LiteralShape = tuple[str, tuple[int, ...]]
"""A literal as a bias sees it: the predicate and its variables' numbers."""


class BiasStatement(NamedTuple):
    file: str
    line: int
    span: tuple[int, int]
    text: str
    head: str
    """The predicate that it defines; empty for a constraint."""
    body: frozenset[str]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {' '.join(self.text.split())}"


class Constraints:
    def __init__(
        self,
        parts: Sequence[BiasStatement] = (),
        facts: Sequence[Struct] = (),
        known: Iterable[str] = (),
        deadline: Deadline = NEVER,
    ) -> None:
        self._deadline = deadline
        self.notes: list[str] = []
        self._parts: list[BiasStatement] = []
        for part in parts:
            if unknown := sorted(part.body - RULE_VOCABULARY - set(known)):
                self.notes.append(f"Not honoured, since pysym has no {unknown[0]}: {part}")
            else:
                self._parts.append(part)
        needed = {"type", "bad_body"}.union(*(part.body for part in self._parts))
        self._facts = [fact for fact in facts if fact.name in needed]
        self._checks = [part for part in self._parts if not part.head]
        self._bans = any(part.head == "bad_body" for part in self._parts) or any(
            fact.name == "bad_body" for fact in self._facts
        )
        self._bad: dict[LiteralShape, bool] = {}
        bodies = {part: _body(part) for part in self._checks}
        self._counted = {part: _counted_type(body) for part, body in bodies.items()}
        required = {part: _required_variable(body) for part, body in bodies.items()}
        self.required = sum({1 << v for v in required.values() if v is not None})
        """The head's variables that must occur in the body."""
        self.opaque = any(required[part] is None and not self._counted[part] for part in bodies)
        """Whether some constraint is known only by asking clingo about each rule."""
        # The usual constraints only count pysym's own few facts, and a child takes longer to start.
        self._is_bounded = not self.opaque and all(
            not part.head and len(part.text) < _SHORT and ".." not in part.text
            for part in self._parts
        )
        if self._parts and not self._is_bounded:  # a fault shows now, even if it is never consulted
            answer_set(_sources(self._parts), deadline=deadline)

    def type_limit(self, kind: str, head_types: Sequence[str | None], most: int) -> int:
        """How many variables of a type a rule may have, by the constraints that count types."""
        relevant = [part for part in self._checks if self._counted[part] == kind]
        if not relevant:
            return most
        # Clause n stands for a rule with n more variables of the type than its head has.
        facts = []
        for extra in range(most + 1):
            kinds = [*head_types, *[kind] * extra]
            facts += [atom("clause", extra)]
            facts += [atom("clause_var", extra, v) for v in range(len(kinds))]
            facts += [atom("var_type", extra, v, t) for v, t in enumerate(kinds) if t]
        rules = _sources(_headed(part, "C") for part in relevant)
        broken = {found.args[0] for found in self._solve(rules, format_facts(facts) + _SHOW)}
        allowed = [extra for extra in range(most + 1) if extra not in broken]
        self.opaque |= allowed != list(range(len(allowed))) or not allowed
        return head_types.count(kind) + max(allowed, default=most)

    def banned(self, shapes: Sequence[LiteralShape]) -> set[LiteralShape]:
        """Those literals that `bad_body/2` rules out."""
        if not self._bans:
            return set()
        if new := [shape for shape in dict.fromkeys(shapes) if shape not in self._bad]:
            facts = _tuple_facts(numbers for _, numbers in new)
            facts += [atom("_asked", i, name, Struct(TUPLE, v)) for i, (name, v) in enumerate(new)]
            query = "#show. #show bad(I) : _asked(I,P,Vars), bad_body(P,Vars)."
            found = self._solve(self._rules, self._program + query + format_facts(facts))
            bad = {each.args[0] for each in found}
            self._bad.update((shape, i in bad) for i, shape in enumerate(new))
        return {shape for shape in shapes if self._bad[shape]}

    def violated(self, rules: Sequence[Rule]) -> list[str]:
        """The constraints that these clauses, numbered from 0, break."""
        if not self._checks and not self._bans:
            return []
        facts, tuples = [], []
        for clause, rule in enumerate(rules):
            numbers: dict[Term, int] = {}
            goals = [each.atom for each in rule.body if each.atom.name not in COMPARISONS]
            for place, (name, args) in enumerate([rule.head, *goals]):
                # To the bias, a constant is a variable of its own that has been given a value.
                keys = [
                    a if isinstance(a, Var) else Var(f"_{place}_{i}") for i, a in enumerate(args)
                ]
                tuples.append(tuple(numbers.setdefault(key, len(numbers)) for key in keys))
                kind = "body_literal" if place else "head_literal"
                facts.append(atom(kind, clause, name, len(args), Struct(TUPLE, tuples[-1])))
        facts += _tuple_facts(tuples)
        found = self._solve(self._rules, self._program + _SHOW + format_facts(facts))
        indices = [index for each in found if isinstance(index := each.args[0], int)]
        return [str(self._checks[index]) if index >= 0 else "bad_body/2" for index in indices]

    @cached_property
    def _program(self) -> str:
        type_facts = [
            atom("type_pos", fact.args[1], position, kind)
            for fact in self._facts
            if fact.name == "type" and isinstance(fact.args[1], Struct)
            for position, kind in enumerate(fact.args[1].args)
        ]
        return format_facts([*self._facts, *type_facts]) + _BAD_BODY

    @cached_property
    def _rules(self) -> list[Source]:
        checks = [_headed(part, index) for index, part in enumerate(self._checks)]
        own = _sources([*(part for part in self._parts if part.head), *checks])
        return [encodings.source("rule_constraints"), *own]

    def _solve(self, rules: Sequence[Source], own: str) -> list[Struct]:
        if self._is_bounded and not encodings.is_replaced("rule_constraints"):
            with suppress(InputError):  # the child names a fault by file and line
                return asp.consequences(join(rules) + own)
        return consequences(rules, own, Deadline(max(self._deadline.left(), _LEAST_SECONDS)))


def _body(constraint: BiasStatement) -> Body:
    """The constraint's body; empty if pools make several of it."""
    name, text = _sources([constraint])[0]
    statements = read_program(text, name).statements
    return statements[0].body if len(statements) == 1 else ()


def _required_variable(body: Body) -> int | None:
    """The N of `:- not body_var(_,N).`"""
    match body:
        case [Literal(Struct("body_var", (Var("_"), int(number))), negated=True)]:
            return number if 0 <= number < _MAX_ARITY else None
    return None


def _counted_type(body: Body) -> str | None:
    """The T of `:- clause(C), #count { V : var_type(C,V,T) } > N.`, or a constraint like it."""
    match body:
        case [Literal(Struct("clause", (Var("C"),)), False), Aggregate("count", _, [(_, int())])]:
            read = [each for each, _ in atoms(body)]
            match [each.args for each in read if each.name == "var_type"]:
                case [(Var("C"), _, str(kind))] if all(each.name in _TYPE_COUNTS for each in read):
                    return kind
    return None


def _headed(constraint: BiasStatement, label: int | str) -> BiasStatement:
    return constraint._replace(text=f"_violated({label}) {constraint.text}")


def _sources(parts: Iterable[BiasStatement]) -> list[Source]:
    """The statements alone, each on the line that it has in its file."""
    texts: dict[str, str] = {}
    for part in sorted(parts):
        text = texts.get(part.file, "")
        texts[part.file] = text + " " + "\n" * (part.line - 1 - text.count("\n")) + part.text
    return [Source(*each) for each in texts.items()]


def _tuple_facts(tuples: Iterable[tuple[int, ...]]) -> list[Struct]:
    facts = []
    for numbers in set(tuples):
        term = Struct(TUPLE, numbers)
        facts.append(atom("vars", len(numbers), term))
        facts += [atom("var_pos", number, term, place) for place, number in enumerate(numbers)]
    return facts
