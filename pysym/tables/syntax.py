"""A table's rules as `rule(Number,Row,Class) :- ...`, and back."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from pysym.core.theory import ScoredRule
from pysym.errors import InputError, did_you_mean
from pysym.induce.background import parsed
from pysym.induce.rules import PropositionalRule, mark
from pysym.logic.printer import format_term
from pysym.logic.terms import Literal, Rule, String, Term, atom
from pysym.tabular.amounts import as_number
from pysym.tabular.checks import ORDERED, Check, in_words
from pysym.tabular.literals import ROW, plain, to_body, to_checks, to_term
from pysym.tabular.reader import Format


class ListHead(NamedTuple):
    number: int
    outcome: int
    """A position among the classes."""


TableRule: TypeAlias = PropositionalRule[ListHead, Check]


@dataclass
class TableSyntax:
    """How one list's heads and checks are written as literals, and read from them."""

    classes: list[Any]
    formats: Mapping[str, Format]
    target: str
    knowledge: str
    numeric: bool = False
    """Whether the classes are numbers. One that is read for the first time then joins them."""

    def to_scored(self, rules: Iterable[TableRule]) -> tuple[ScoredRule, ...]:
        """The rules of a theory."""
        return tuple(
            ScoredRule(self._write(head, body), bits, support, errors, self._gloss(head, body, n))
            for n, (head, body, bits, support, errors, _) in enumerate(rules, 1)
        )

    def marks(self, rules: Iterable[TableRule]) -> dict[str, bool]:
        """The mark of each rule, and whether it was adopted."""
        return {mark(self._write(rule.head, rule.body)): rule.adopted for rule in rules}

    def from_scored(self, rules: Iterable[ScoredRule]) -> list[TableRule]:
        """A theory's rules, as adopted. A refusal quotes the rule."""
        found = []
        for rule, bits, support, errors, _ in rules:
            try:
                found.append(PropositionalRule(*self._read(rule), bits, support, errors, True))
            except InputError as error:
                raise type(error)(f"{error}, in the rule {rule}") from None
        return found

    def position(self, value: float) -> int:
        """Where a number is among the classes, which it joins if it is new."""
        if value not in self.classes:
            self.classes.append(plain(value))
        return self.classes.index(value)

    def _write(self, head: ListHead, body: tuple[Check, ...]) -> Rule:
        label = to_term(self.classes[head.outcome])
        return Rule(atom("rule", head.number, ROW, label), self._write_body(body))

    def _gloss(self, head: ListHead, body: tuple[Check, ...], number: int) -> str:
        words = f"{self.target} = {self.classes[head.outcome]}"
        if body:
            words = f"if {self._gloss_body(body)} then {words}"
        return f"else {words}" if number > 1 else words

    def _read(self, rule: Rule) -> tuple[ListHead, tuple[Check, ...]]:
        if rule.head.signature != ("rule", 3):
            raise InputError(f"{rule.head} is not rule(Number,Row,Class)")
        number, row, label = rule.head.args
        label = label.text if isinstance(label, String) else label
        if self.numeric and isinstance(label, int | str) and math.isfinite(as_number(str(label))):
            label = to_term(self.classes[self.position(as_number(str(label)))])
        terms = [to_term(each) for each in self.classes]
        if not isinstance(number, int) or label not in terms:
            if self.numeric:
                raise InputError(f'{rule.head} must have a number, and a value such as 3 or "2.5"')
            hint = did_you_mean(str(label), map(format_term, terms))
            raise InputError(f"{rule.head} must have a number, and one of the classes{hint}")
        return ListHead(number, terms.index(label)), self._read_body(rule.body, row)

    def _write_body(self, body: tuple[Check, ...]) -> tuple[Literal, ...]:
        return to_body(body)

    def _gloss_body(self, body: tuple[Check, ...]) -> str:
        return in_words(body)

    def _read_body(self, body: tuple[Literal, ...], row: Term) -> tuple[Check, ...]:
        checks = to_checks(body, row, derived=parsed(self.knowledge).mentions)
        for check in checks:
            if check.kind != "derived":
                self._require_column(check)
        return checks

    def _require_column(self, check: Check) -> None:
        form = self.formats.get(check.column)
        kind = check.kind if check.kind in ORDERED else "text"
        if form is None or (check.kind != "missing" and form.kind != kind):
            hint = "" if form else did_you_mean(check.column, self.formats)
            raise InputError(f"there is no {kind} column {check.column}{hint}")
