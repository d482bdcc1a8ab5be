"""`DecisionList`: rules over the columns of a table, as a model and as a program."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pysym.core.learner import Learner
from pysym.core.metrics import value_scores
from pysym.core.theory import EDITED, ScoredRule, Theory
from pysym.deadline import Deadline, TimeUpError
from pysym.errors import InputError, LimitError
from pysym.induce.background import deciders, parsed
from pysym.induce.bias import read_bias
from pysym.induce.rules import PropositionalRule, mark
from pysym.induce.targets import Classes, Floats, Target, Values
from pysym.logic.printer import format_rule
from pysym.logic.terms import Struct, Term, atom
from pysym.solvers.asp_source import Source
from pysym.tables import row_knowledge, tallies
from pysym.tables.row_knowledge import background_of, derive, knowledge_in
from pysym.tables.syntax import ListHead, TableRule, TableSyntax
from pysym.tabular.checks import Check, all_hold, first_holding
from pysym.tabular.columns import Table
from pysym.tabular.fitting import LearnedList, Settings, learn_list
from pysym.tabular.identifiers import names_rows
from pysym.tabular.literals import ARITIES, places_of, side_facts, to_facts, to_term
from pysym.tabular.reader import Format, Reader
from pysym.tabular.scales import scales_in
from pysym.tabular.sheet import to_sheet
from pysym.tabular.weights import ClassWeight, weighed

MAX_CLASSES = 1000
NONE_LEFT = "The adopted rules decide every row. Leave out the last to learn more after them."


@dataclass
class DecisionList(Learner):
    """The first rule whose checks all hold decides a row. One, usually the last, has none."""

    kind = "table"

    classes: list[Any]
    """If the list is `numeric`, the values that its rules give."""
    formats: dict[str, Format]
    target: str
    background: str
    rules: list[TableRule] = field(default_factory=list)
    counts: list[tallies.Tally] = field(default_factory=list)
    """For each rule, the tally of the training rows that it decided."""
    notes: tuple[str, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    numeric: bool = False
    titles: Mapping[str, str] = field(default_factory=dict)
    """How the table's file spelt the name of a column, if not as the rules do."""
    data_bits: float = 0.0
    raw_bits: float = 0.0

    @property
    def syntax(self) -> TableSyntax:
        """How this list's rules are printed and read."""
        return self._syntax_with(self.background)

    def _syntax_with(self, background: str) -> TableSyntax:
        knowledge = knowledge_in(background)
        return TableSyntax(self.classes, self.formats, self.target, knowledge, self.numeric)

    def _derive(self, table: Table, deadline: Deadline) -> None:
        if not table.derived:  # as it is in a part of a table that has been learned from
            derive(table, knowledge_in(self.background), deadline)

    def keys(self, table: Table) -> list[str]:
        """The columns that only name the rows."""
        return [c for c, own in table.columns.items() if names_rows(self.titles.get(c, c), own)]

    def _learn(self, table: Table, target: Target, settings: Settings) -> LearnedList:
        names = [] if self.numeric else list(map(to_term, self.classes))
        return learn_list(table, target, settings, names)

    def fit(
        self,
        table: Table,
        outcomes: NDArray[Any],
        settings: Settings,
        adopted: Sequence[ScoredRule] = (),
        weights: Floats | None = None,
        class_weight: ClassWeight = None,
        name_rare: bool = False,
    ) -> None:
        """Learn rules for the rows that the `adopted` ones leave.

        `outcomes` are positions among the classes, or numbers. With `name_rare`, a list that would
        give every row one class names a rare one where that gathers.
        """
        if self.numeric:
            self.classes = []
        if len(self.classes) > MAX_CLASSES:
            raise LimitError(
                f"{self.target} has {len(self.classes):,} values;"
                f" the limit is {MAX_CLASSES:,} classes"
            )
        for name in read_bias("tables_bias").prices:
            if isinstance(name, Struct) and name not in [atom("column", c) for c in self.formats]:
                raise InputError(f"tables_bias.lp prices {name}, which this table does not have")
        self.rules = _in_order(self.syntax.from_scored(adopted))
        try:
            self._derive(table, settings.deadline)
        except TimeUpError:
            raise LimitError("the time ran out in the background: give a longer timeout") from None
        classes, complete = None if self.numeric else self.classes, True
        keys = self.keys(table)
        table, target = weighed(table, outcomes, classes, weights, class_weight)
        if all(rule.body for rule in self.rules):
            complete = self._extend(table, target, settings, keys)
        else:
            self.notes = (NONE_LEFT,)
        counted = self._count(table, target)
        if name_rare and not self.numeric and not adopted and self._name_rare():
            counted = self._count(table, target)
        self.figures = {
            "rows": table.size,
            **counted,
            "conditions": sum(len(rule.body) for rule in self.rules),
            "complete": complete,
        }
        self.provenance = {"seed": settings.seed}

    def _name_rare(self) -> bool:
        """Says whether any rule now names another class."""
        usual, *others = {rule.head.outcome for rule in self.rules}
        if others or not (rare := tallies.gathered(self.counts, usual)):
            return False
        for at, outcome in rare.items():
            self.rules[at] = self.rules[at]._replace(
                head=self.rules[at].head._replace(outcome=outcome)
            )
        name = self.classes[usual]
        self.notes += (
            f"{name} is likeliest under every rule, so a rare class is named where it gathers."
            f" --class-weight '{name}=1' turns that off.",
        )
        return True

    def _extend(self, table: Table, target: Target, settings: Settings, keys: list[str]) -> bool:
        """Append rules that test none of the `keys`, and say whether the search was complete."""
        first = self.rules[-1].head.number + 1 if self.rules else 1
        if self.rules:
            left = np.flatnonzero(~np.any([all_hold(r.body, table) for r in self.rules], axis=0))
            if not len(left):
                usual = self._position(target.outcome(np.arange(table.size)), target, slice(None))
                self.rules.append(PropositionalRule(ListHead(first, usual)))
                return True
            table, target = table.take(left), target.take(left)
        table = replace(
            table, columns={c: own for c, own in table.columns.items() if c not in keys}
        )
        learned = self._learn(table, target, settings)
        deciding = first_holding([rule.body for rule in learned.rules], table)
        for at, rule in enumerate(learned.rules):
            head = ListHead(first + at, self._position(rule.head, target, deciding == at))
            self.rules.append(PropositionalRule(head, rule.body, rule.bits))
        self.notes = (
            *(f"Not learned from: {key}, which names the rows." for key in keys),
            *learned.notes,
        )
        return learned.complete

    def _position(self, outcome: Any, target: Target, rows: Any) -> int:
        """Where the outcome of these rows stands among the classes."""
        if isinstance(target, Values):
            return self.syntax.position(tallies.rounded(outcome, target.values[rows]))
        return int(outcome)

    def _count(self, table: Table, target: Target) -> dict[str, float]:
        """Give each rule its figures, and return those of the whole."""
        deciding, count = self.deciding(table), len(self.rules)
        outcomes = np.array([rule.head.outcome for rule in self.rules])
        rows = np.bincount(deciding, minlength=count).tolist()
        if isinstance(target, Values):
            values = np.array(self.classes, np.float64)[outcomes]
            self.counts = tallies.value_tallies(target, deciding, values.tolist())
            self.data_bits, self.raw_bits = tallies.value_bits(self.counts, target)
            self.rules = [
                r._replace(support=n, errors=None) for r, n in zip(self.rules, rows, strict=True)
            ]
            figures = {"r2": value_scores(target.values, values[deciding], target.weights).r2}
        else:
            assert isinstance(target, Classes)
            self.counts = tallies.class_tallies(target, deciding, count)
            evidence = target.totals(np.arange(table.size), deciding, count).T
            self.data_bits = tallies.class_bits(evidence)
            self.raw_bits = tallies.class_bits(evidence.sum(axis=0, keepdims=True))
            right = np.bincount(deciding[outcomes[deciding] == target.levels], minlength=count)
            self.rules = [
                rule._replace(support=good, errors=size - good)
                for rule, size, good in zip(self.rules, rows, right.tolist(), strict=True)
            ]
            figures = {"accuracy": int(right.sum()) / table.size}
        self.raw_bits += self.rules[-1].bits
        return figures

    def shares(self) -> Floats:
        """For each rule, the probability of each class."""
        return tallies.probabilities(self.counts, [rule.head.outcome for rule in self.rules])

    def verdicts(self) -> NDArray[np.object_]:
        """A row for each rule: its prediction, the probability of that, and its number.

        A number has no probability, nor has an adopted rule that was never counted.
        """
        said = np.array(
            [(self.classes[r.head.outcome], None, r.head.number) for r in self.rules], object
        )
        if not self.numeric:
            for at, (rule, shares) in enumerate(zip(self.rules, self.shares(), strict=True)):
                if any(self.counts[at]) or not rule.adopted:
                    said[at, 1] = float(shares[rule.head.outcome])
        return said

    def checks(self) -> list[Check]:
        """Those of all the rules."""
        return [check for rule in self.rules for check in rule.body]

    @property
    def is_first_match(self) -> bool:
        """Whether the first rule that applies decides, so that no solver need be asked."""
        return row_knowledge.is_first_match(background_of(self.background))

    def read(self, data: Any, reader: Reader | None = None) -> Table:
        """The columns that the rules need, from anything that `to_sheet` reads."""
        used = {check.column for check in self.checks()}
        derived = any(check.kind == "derived" for check in self.checks())
        formats = self.formats
        if not derived and self.is_first_match:
            formats = {name: form for name, form in formats.items() if name in used}
        table = (reader or Reader()).read(to_sheet(data, formats), formats)
        if derived:
            derive(table, knowledge_in(self.background))
        return table

    def deciding(self, table: Table) -> NDArray[np.intp]:
        """For each row, the position of the rule that decides it."""
        if self.is_first_match:
            return first_holding([rule.body for rule in self.rules], table)
        program = [
            Source("background", background_of(self.background)),
            Source("rules", self._text()),
        ]
        heads = [(head.number, to_term(self.classes[head.outcome])) for head, *_ in self.rules]
        answer, rows = self._solved(table, program)
        found = deciders(answer, heads)
        if left := [row + 1 for row in rows if row not in found]:
            raise InputError(f"row {left[0]}: first_match.lp derives no decided_by(Row,Number)")
        return np.array([found[row] for row in rows], np.intp)

    def _solved(self, table: Table, program: list[Source]) -> tuple[list[Struct], Sequence[int]]:
        """What clingo derives of rows, each under its position; and those of the table's rows."""
        rows = row_knowledge.row_names(table)
        answer = row_knowledge.evaluate(program, table.cells, self._facts(table, list(rows)))
        own = (each for each in answer if each.args and each.args[0] in rows)
        return [Struct(name, (rows[args[0]], *args[1:])) for name, args in own], range(table.size)

    def _text(self) -> str:
        return "\n".join(format_rule(each.rule) for each in self.syntax.to_scored(self.rules))

    def facts(self, data: Any, reader: Reader | None = None) -> list[Struct]:
        """The facts on which the theory decides these rows, which are named 1, 2, ..."""
        table = self.read(data, reader)
        return list(self._facts(table, range(1, table.size + 1)))

    def _facts(self, table: Table, names: Sequence[Term]) -> Iterator[Struct]:
        checks = self.checks()
        places, wanted = places_of(checks), set(ARITIES)
        knowledge = knowledge_in(background_of(self.background))
        if mentioned := parsed(knowledge).mentions:
            for name in table.columns:
                places.setdefault(name, set()).update(row_knowledge.PLACES, scales_in(knowledge))
        if ("spelt", 3) not in mentioned and all(check.kind != "spelt" for check in checks):
            wanted.remove("spelt")
        yield from to_facts(table, names, places, wanted)
        yield from side_facts(table, names, checks)

    @property
    def theory(self) -> Theory:
        rules = self.syntax.to_scored(self.rules)
        return Theory(
            tuple(map(self._with_shares, rules, self.counts)),
            self.kind,
            background=background_of(self.background),
            data_bits=self.data_bits,
            raw_bits=self.raw_bits,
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
                "counts": self.counts,
                "marks": [list(pair) for pair in self.syntax.marks(self.rules).items()],
                **({"numeric": True} if self.numeric else {}),
                **({"titles": dict(self.titles)} if self.titles else {}),
            },
        )

    def _with_shares(self, rule: ScoredRule, tally: tallies.Tally) -> ScoredRule:
        if not any(tally):
            return rule
        words = (
            f"± {tally[1]:.3g}" if self.numeric else tallies.shares_in_words(tally, self.classes)
        )
        return rule._replace(gloss=f"{rule.gloss} ({words})")

    def _adopt(self, theory: Theory) -> None:
        given, background = _with_helpers(theory)
        syntax = replace(self._syntax_with(background), classes=self.classes[:])
        rules = _in_order(syntax.from_scored(given))
        if all(rule.body for rule in rules):
            number = rules[-1].head.number + 1 if rules else 1
            last = next(rule for rule in self.rules if not rule.body)
            rules.append(PropositionalRule(ListHead(number, last.head.outcome), (), last.bits))
        counts = dict(zip(self.syntax.marks(self.rules), self.counts, strict=True))
        is_same = background == background_of(self.background)
        self.background, self.classes = background, syntax.classes
        self._replace_rules(rules, counts, is_same)

    def _replace_rules(
        self, rules: list[TableRule], counts: Mapping[str, tallies.Tally], is_same: bool = True
    ) -> None:
        """`counts` are those of the old rules, in order, by their marks.

        A rule's figures hold only while the background and all the rules before it are the same.
        """
        marks, old = list(self.syntax.marks(rules)), list(counts)
        self.counts = [counts.get(key, [0] * self._tally_size) for key in marks]
        self.rules = []
        for position, rule in enumerate(rules):
            is_same = is_same and marks[position : position + 1] == old[position : position + 1]
            self.rules.append(rule if is_same else rule._replace(support=None, errors=None))
        if not is_same:
            self.notes, self.figures = (EDITED,), {}
            self.data_bits = self.raw_bits = 0.0

    @property
    def _tally_size(self) -> int:
        return 2 if self.numeric else len(self.classes)

    @classmethod
    def _empty(
        cls, theory: Theory, classes: list[Any], formats: dict[str, Format], target: str
    ) -> Self:
        return cls(classes, formats, target, theory.background)

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        """The rules are read from their text, so a model that was edited behaves as edited."""
        from pysym.core.stored import check, decode
        from pysym.tables.state import ListState

        state = decode(theory.state, ListState, "state")
        classes = state.classes
        check(
            0 < len(set(map(to_term, classes))) == len(classes),
            "state.classes",
            "they must be distinct",
        )
        formats = {
            name: Format(kind, *state.formats.get(name, ())) for name, kind in state.columns.items()
        }
        model = cls._empty(theory, classes, formats, state.target)
        model.numeric, model.titles = state.numeric, state.titles
        are_numbers = all(type(each) in (int, float) for each in classes)
        check(are_numbers or not state.numeric, "state.classes", "they must be numbers")
        sizes = set(map(len, state.counts))
        check(sizes <= {model._tally_size}, "state.counts", "each rule must have a whole tally")
        model.data_bits, model.raw_bits = theory.data_bits, theory.raw_bits
        model.notes, model.figures = theory.notes, theory.figures
        model.provenance = theory.provenance
        marks = None if state.marks is None else dict(state.marks)
        rules = []
        for rule, scored in zip(model.syntax.from_scored(theory.rules), theory.rules, strict=True):
            if marks is None or mark(scored.rule) in marks:
                rules.append(rule._replace(adopted=bool(marks and marks[mark(scored.rule)])))
            else:
                rules.append(rule._replace(support=None, errors=None))
        rules = _in_order(rules)
        check(not all(rule.body for rule in rules), "rules", "the last must have no conditions")
        # What an adopted rule decides depends on the rules before it, so they stay with it.
        last = max((rule.head.number for rule in rules if rule.adopted), default=-np.inf)
        rules = [rule._replace(adopted=rule.head.number <= last) for rule in rules]
        order = model.syntax.marks(rules) if marks is None else marks
        model._replace_rules(rules, dict(zip(order, state.counts, strict=False)))
        return model


def read_rules(text: str, background: str, where: str) -> tuple[list[ScoredRule], str]:
    """Rules to adopt before there is a list, and the background with their helpers."""
    empty = Theory((), DecisionList.kind, background=background_of(background))
    return _with_helpers(empty.edited(text, where))


def _with_helpers(theory: Theory) -> tuple[list[ScoredRule], str]:
    """The rules of the list, and the background with the theory's other rules added to it."""
    rules, background = [], background_of(theory.background)
    called = {literal.atom.signature for each in theory.rules for literal in each.rule.body}
    called |= parsed(knowledge_in(background)).mentions
    for scored in theory.rules:
        signature = scored.rule.head.signature
        if signature in ARITIES.items():
            raise InputError(f"{scored.rule.head} comes from the table, and cannot be defined")
        if signature == ("rule", 3) or signature not in called:
            rules.append(scored)
        elif (line := f"\n{format_rule(scored.rule)}\n") not in background:
            background += line
    return rules, background


def _in_order(rules: Sequence[TableRule]) -> list[TableRule]:
    ordered = sorted(rules, key=lambda rule: rule.head.number)
    for rule, following in pairwise(ordered):
        if rule.head.number == following.head.number:
            raise InputError(f"two rules are rule({rule.head.number},...): number each its own")
    return ordered
