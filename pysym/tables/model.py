"""`DecisionList`: rules over the columns of a table, as a model and as a program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.core.learner import Learner
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError
from pysym.logic.printer import ASP_INTEGERS, format_facts
from pysym.logic.terms import Rule, String, Struct, Term, atom
from pysym.solvers import asp, asp_source
from pysym.tables.cells import BLANKS
from pysym.tables.checks import Check, all_hold, in_words
from pysym.tables.columns import Kind, Table, as_text, find, to_table
from pysym.tables.learn import Settings, learn_list
from pysym.tables.program import ARITIES, ROW, places_of, to_body, to_checks, to_facts
from pysym.tables.vocabulary import Labels

KINDS = ("number", "date", "text")
MAX_CLASSES = 1000
MAX_BACKGROUND_CELLS = 2_000_000
BACKGROUND_PLACES = (1, 2, 3)


class ListRule(NamedTuple):
    checks: tuple[Check, ...]
    outcome: int
    bits: float
    counts: tuple[int, ...]
    """How many training rows of each class the rule decided."""


@dataclass
class DecisionList(Learner):
    """The first rule whose checks all hold decides a row. The last rule has none."""

    kind = "table"

    rules: list[ListRule]
    classes: list[Any]
    kinds: dict[str, Kind]
    target: str = "class"
    background: str = ""
    """The user's knowledge about rows."""
    notes: tuple[str, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        table: Table,
        labels: Labels,
        classes: Sequence[Any],
        settings: Settings,
        target: str = "class",
        background: str = "",
    ) -> Self:
        """`labels` holds each row's position in `classes`."""
        if len(classes) > MAX_CLASSES:
            raise LimitError(
                f"{target} has {len(classes):,} values; the limit is {MAX_CLASSES:,} classes"
            )
        derive(table, background, settings.deadline)
        learned = learn_list(table, labels, settings)
        rules = [ListRule(checks, outcome, cost, ()) for checks, outcome, cost in learned.rules]
        model = cls(rules, list(classes), table.kinds, target, background)
        pairs = model.deciding(table) * len(classes) + labels
        counts = np.bincount(pairs, minlength=len(rules) * len(classes)).reshape(len(rules), -1)
        model.rules = [
            r._replace(counts=tuple(c)) for r, c in zip(rules, counts.tolist(), strict=True)
        ]
        right = sum(rule.counts[rule.outcome] for rule in model.rules)
        model.figures = {
            "rows": table.size,
            "accuracy": right / table.size,
            "conditions": sum(len(rule.checks) for rule in rules),
            "complete": learned.complete,
        }
        model.provenance = {"seed": settings.seed}
        if not learned.complete:
            model.notes = ("The search was cut short: these are the best rules found by then.",)
        return model

    def read(self, data: Any) -> Table:
        """The columns that the rules need, from anything that `to_table` reads."""
        used = {check.column for rule in self.rules for check in rule.checks}
        kinds = {name: kind for name, kind in self.kinds.items() if name in used or "" in used}
        table = to_table(data, kinds)
        for name in (name for name, kind in kinds.items() if kind == "number"):
            _refuse_unread(data, name, table.columns[name].missing())
        derive(table, self.background * ("" in used))
        return table

    def deciding(self, table: Table) -> NDArray[np.intp]:
        """For each row, the position of the rule that decides it."""
        positions = np.full(table.size, len(self.rules) - 1)
        for position in reversed(range(len(self.rules) - 1)):
            positions[all_hold(self.rules[position].checks, table)] = position
        return positions

    def predict(self, data: Any) -> list[Any]:
        answers = [self.classes[rule.outcome] for rule in self.rules]
        return [answers[position] for position in self.deciding(self.read(data)).tolist()]

    def facts(self, data: Any) -> list[Struct]:
        """The facts on which the theory decides these rows, which are named 1, 2, ..."""
        table = self.read(data)
        places = places_of(check for rule in self.rules for check in rule.checks)
        for name in table.columns if self.background else ():
            places.setdefault(name, set()).update(BACKGROUND_PLACES)
        return list(to_facts(table, range(1, table.size + 1), places))

    @property
    def theory(self) -> Theory:
        scored = []
        for number, (checks, outcome, cost, counts) in enumerate(self.rules, 1):
            label = self.classes[outcome]
            rule = Rule(atom("rule", number, ROW, to_term(label)), to_body(checks))
            opening = f"if {in_words(checks)} then " if checks else ""
            gloss = f"{'else ' * (number > 1)}{opening}{self.target} = {label}"
            right = counts[outcome]
            scored.append(ScoredRule(rule, cost, right, sum(counts) - right, gloss))
        totals = np.sum([rule.counts for rule in self.rules], axis=0).tolist()
        return Theory(
            tuple(scored),
            self.kind,
            background=asp.encoding("first_match") + self.background,
            data_bits=sum(_class_bits(rule.counts) for rule in self.rules),
            raw_bits=self.rules[-1].bits + _class_bits(totals),
            notes=self.notes,
            figures=self.figures,
            provenance=self.provenance,
            state={
                "target": self.target,
                "classes": self.classes,
                "columns": self.kinds,
                "counts": [list(rule.counts) for rule in self.rules],
                "knowledge": self.background,
            },
        )

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        """The rules are read from their text, so a model that was edited behaves as edited."""
        state, numbered = theory.state, []
        classes, kinds = list(state["classes"]), dict(state["columns"])
        outcomes = {to_term(label): outcome for outcome, label in enumerate(classes)}
        counts = dict(enumerate(state["counts"], 1))
        for (head, body), cost, *_ in theory.rules:
            number, row, label = head.args
            checks = to_checks(body, row, derived=bool(state["knowledge"]))
            for check in checks:
                kind = {"number": "number", "date": "date"}.get(check.kind, "text")
                fits = kinds.get(check.column) in (KINDS if check.kind == "missing" else [kind])
                if check.kind != "derived" and not fits:
                    raise InputError(f"rule {number}: there is no {kind} column {check.column}")
            seen = tuple(map(int, counts.get(int(str(number)), [0] * len(classes))))
            outcome = outcomes[label.text if isinstance(label, String) else label]
            numbered.append((int(str(number)), ListRule(checks, outcome, cost, seen)))
        rules = [rule for _, rule in sorted(numbered, key=lambda pair: pair[0])]
        if rules[-1].checks or any(len(rule.counts) != len(classes) for rule in rules):
            raise ValueError("the last rule must have no conditions, and each a count per class")
        about = (theory.notes, theory.figures, theory.provenance)
        return cls(rules, classes, kinds, str(state["target"]), str(state["knowledge"]), *about)


def _refuse_unread(data: Any, name: str, missing: NDArray[np.bool_]) -> None:
    """A cell such as "4,2" in a column of numbers must not pass for an empty one."""
    if missing.any() and not isinstance(data, Sequence):
        cells = np.asarray(data[find(name, map(str, data))])[missing]
        for cell in dict.fromkeys(cells.tolist()) if cells.dtype.kind != "f" else ():
            if as_text(cell) not in BLANKS:
                raise InputError(f"{name} was learned from as numbers, but holds {cell!r:.40}")


def to_term(label: Any) -> Term:
    """A class as a constant: an integer where clingo has it, otherwise its text."""
    return label if type(label) is int and label in ASP_INTEGERS else str(label)


def derive(table: Table, background: str, deadline: Deadline = NEVER) -> None:
    """Evaluate the user's knowledge. Each atom whose first argument is a row becomes a column."""
    if not background:
        return
    if table.size * len(table.columns) > MAX_BACKGROUND_CELLS:
        raise LimitError(f"with a background, the limit is {MAX_BACKGROUND_CELLS:,} cells")
    asp_source.refuse_unsafe(background, "background")
    rows: dict[Term, int] = {atom("r", index): index for index in range(table.size)}
    places = dict.fromkeys(table.columns, BACKGROUND_PLACES)
    wanted = set(re.findall(r"\w+", background))
    facts = format_facts(to_facts(table, list(rows), places, wanted))
    sources = [asp_source.Source("background", background), asp_source.Source("rows", facts)]
    for name, args in asp_source.evaluate(sources, deadline=deadline).atoms:
        of_one_row = [arg in rows for arg in args] == [True] + [False] * (len(args) - 1)
        if of_one_row and ARITIES.get(name) != len(args):
            if (key := str(atom(name, ROW, *args[1:]))) not in table.derived:
                table.derived[key] = np.zeros(table.size, np.bool_)
            table.derived[key][rows[args[0]]] = True


def _class_bits(counts: Sequence[int]) -> float:
    """Name the class of each of some rows: which rows have the commonest, then the next, ..."""
    total, left = 0.0, sum(counts)
    for count in sorted(counts, reverse=True)[:-1]:
        total, left = total + bits.subset(left, count), left - count
    return total
