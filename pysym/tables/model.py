"""`DecisionList`: rules over the columns of a table, as a model and as a program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.core.learner import Learner
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.errors import DamageError, InputError, LimitError
from pysym.logic.printer import ASP_INTEGERS, format_facts
from pysym.logic.terms import Rule, String, Struct, Term, atom
from pysym.solvers import asp_source, encodings
from pysym.tabular.checks import Check, first_holding, in_words
from pysym.tabular.columns import Table
from pysym.tabular.fitting import Settings, learn_list
from pysym.tabular.literals import ARITIES, ROW, places_of, side_facts, to_body, to_checks, to_facts
from pysym.tabular.reader import Format, Reader
from pysym.tabular.sheet import to_sheet
from pysym.tabular.vocabulary import Labels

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
    formats: dict[str, Format]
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
        formats: Mapping[str, Format],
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
        try:
            derive(table, background, settings.deadline)
        except TimeUpError:
            raise LimitError("the time ran out in the background: give a longer timeout") from None
        learned = learn_list(table, labels, settings)
        rules = [ListRule(checks, outcome, cost, ()) for checks, outcome, cost in learned.rules]
        model = cls(rules, list(classes), dict(formats), target, background)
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

    def read(self, data: Any, reader: Reader | None = None) -> Table:
        """The columns that the rules need, from anything that `to_sheet` reads."""
        used = {check.column for rule in self.rules for check in rule.checks}
        derived = any(check.kind == "derived" for rule in self.rules for check in rule.checks)
        formats = {name: form for name, form in self.formats.items() if name in used or derived}
        table = (reader or Reader()).read(to_sheet(data, formats), formats)
        if derived:
            derive(table, self.background)
        return table

    def deciding(self, table: Table) -> NDArray[np.intp]:
        """For each row, the position of the rule that decides it."""
        return first_holding([rule.checks for rule in self.rules], table)

    def predict(self, data: Any) -> list[Any]:
        answers = [self.classes[rule.outcome] for rule in self.rules]
        return [answers[position] for position in self.deciding(self.read(data)).tolist()]

    def facts(self, data: Any, reader: Reader | None = None) -> list[Struct]:
        """The facts on which the theory decides these rows, which are named 1, 2, ..."""
        table = self.read(data, reader)
        checks = [check for rule in self.rules for check in rule.checks]
        places, names = places_of(checks), range(1, table.size + 1)
        for name in table.columns if self.background else ():
            places.setdefault(name, set()).update(BACKGROUND_PLACES)
        wanted = set(ARITIES)
        if "spelt" not in self.background and all(check.kind != "spelt" for check in checks):
            wanted.remove("spelt")
        return [*to_facts(table, names, places, wanted), *side_facts(table, names, checks)]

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
            background=encodings.encoding("first_match") + self.background,
            data_bits=sum(_class_bits(rule.counts) for rule in self.rules),
            raw_bits=self.rules[-1].bits + _class_bits(totals),
            notes=self.notes,
            figures=self.figures,
            provenance=self.provenance,
            state={
                "target": self.target,
                "classes": self.classes,
                "columns": {name: form.kind for name, form in self.formats.items()},
                "formats": {
                    name: [form.style, form.unit, list(form.blanks), form.strays]
                    for name, form in self.formats.items()
                    if form != Format(form.kind)
                },
                "counts": [list(rule.counts) for rule in self.rules],
                "knowledge": self.background,
            },
        )

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        """The rules are read from their text, so a model that was edited behaves as edited."""
        from pysym.core.stored import check, decode
        from pysym.tables.state import State

        state, numbered = decode(theory.state, State, "state"), []
        classes, counts = state.classes, dict(enumerate(state.counts, 1))
        formats = {
            name: Format(kind, *state.formats.get(name, ())) for name, kind in state.columns.items()
        }
        outcomes = {to_term(label): outcome for outcome, label in enumerate(classes)}
        check(0 < len(outcomes) == len(classes), "state.classes", "they must be distinct")
        sizes = set(map(len, state.counts))
        check(sizes <= {len(classes)}, "state.counts", "each rule must have a count for each class")
        for (head, body), cost, *_ in theory.rules:
            check(head.signature == ("rule", 3), "rules", f"{head} is not rule(Number,Row,Class)")
            number, row, label = head.args
            label = label.text if isinstance(label, String) else label
            if not isinstance(number, int) or label not in outcomes:
                raise DamageError("rules", f"{head} must have a number, and one of the classes")
            checks = to_checks(body, row, derived=bool(state.knowledge))
            for each in checks:
                kind = each.kind if each.kind in KINDS else "text"
                fits = state.columns.get(each.column) in (
                    KINDS if each.kind == "missing" else [kind]
                )
                if each.kind != "derived" and not fits:
                    raise InputError(f"rule {number}: there is no {kind} column {each.column}")
            seen = tuple(counts.get(number, [0] * len(classes)))
            numbered.append((number, ListRule(checks, outcomes[label], cost, seen)))
        rules = [rule for _, rule in sorted(numbered, key=lambda pair: pair[0])]
        check(rules and not rules[-1].checks, "rules", "the last must have no conditions")
        about = (theory.notes, theory.figures, theory.provenance)
        return cls(rules, classes, formats, state.target, state.knowledge, *about)


def to_term(label: Any) -> Term:
    """A class as a constant: an integer where clingo has it, otherwise its text."""
    return label if type(label) is int and label in ASP_INTEGERS else str(label)


def derive(table: Table, background: str, deadline: Deadline = NEVER) -> None:
    """Evaluate the user's knowledge. Each atom whose first argument is a row becomes a column."""
    if not background:
        return
    if table.size * len(table.columns) > MAX_BACKGROUND_CELLS:
        raise LimitError(f"with a background, the limit is {MAX_BACKGROUND_CELLS:,} cells")
    rows: dict[Term, int] = {atom("r", index): index for index in range(table.size)}
    places = dict.fromkeys(table.columns, BACKGROUND_PLACES)
    wanted = set(re.findall(r"\w+", background))
    made, facts = to_facts(table, list(rows), places, wanted), ""
    while block := list(islice(made, 10_000)):
        deadline.check()
        facts += format_facts(block) + "\n"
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
