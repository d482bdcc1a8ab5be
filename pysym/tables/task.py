"""From a table to a list, with its figures on rows that it has not seen."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import file_digest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core.metrics import percent
from pysym.core.predictions import HeldOut
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.errors import InputError, LimitError, did_you_mean
from pysym.files import StrPath, read_text
from pysym.induce.background import named_files
from pysym.induce.dealing import assigned
from pysym.induce.targets import Floats, Rows
from pysym.progress import waiting
from pysym.solvers.asp_source import read_background
from pysym.tables.model import DecisionList, read_rules
from pysym.tables.question import RowQuestion
from pysym.tables.row_knowledge import background_of
from pysym.tables.scoring import RowAnswers, Scored, answers, scored
from pysym.tabular.cells import find, fold
from pysym.tabular.classes import FEW, among, is_amount, to_classes, to_numbers
from pysym.tabular.columns import Table
from pysym.tabular.fitting import Settings
from pysym.tabular.identifiers import copies
from pysym.tabular.reader import Format, Reader
from pysym.tabular.sheet import Cells, Sheet, frame_sheet, naming
from pysym.tabular.table_files import labelled, read_table
from pysym.tabular.weights import ClassWeight, checked

PARTS, LEAST_ROWS = 5, 10
"""A part that is held out has one in so many rows, of a table that has at least so many."""
ENOUGH = 1000
"""Parts are held out in turn until so many rows are scored, which gives about two digits."""
UNSCORED = "The search was cut short before any held-out rows were scored."


class LabelledRows(NamedTuple):
    """The rows that have a target."""

    table: Table
    sheet: Sheet
    """It has their target, and any weights."""


class TableTask:
    """A table that has been read, by the deadline. Its rows are `Cases` for cross-validation."""

    def __init__(self, data: Any, question: RowQuestion, deadline: Deadline = NEVER) -> None:
        self.question = question
        self._notes: list[str] = []
        self._adopted: list[ScoredRule] = []
        self._form: Format | None = None  # how a numeric target was read
        files = named_files(question.background)
        self._inputs: list[StrPath] = [*question.knowledge, *files]
        text = read_background(self._inputs) + ("" if files else question.background)
        background, reader = background_of(text), question.reader(deadline)
        if (rules := question.rules) is not None:
            self._adopted, background = read_rules(read_text(rules), background, str(rules))
            self._inputs.append(rules)
        try:
            with naming(data):
                self._blank, (self.table, sheet) = self._read(data, background, reader)
                self.labels = self._outcomes(sheet, reader)
                self._weights = self._weights_in(sheet, reader)
        except TimeUpError:
            raise LimitError("the time ran out while reading: give a longer --timeout") from None
        self._class_weight = _by_class(question.class_weight, self.classes)
        self._notes += reader.notes
        self.copies = copies(self.table, self._blank.keys(self.table))

    @property
    def classes(self) -> list[Any]:
        """None are named if the target is a number. Otherwise `labels` are positions here."""
        return self._blank.classes

    def theory(self, settings: Settings, test: Any = None, hold_out: bool = True) -> Theory:
        """The list for all the rows, scored on the data `test`, or else on held-out rows."""
        notes, scores = self._notes[:], Scored({}, [])
        with waiting("learning"):
            model = self._learn(settings, np.arange(self.table.size))
            if test is None and hold_out:
                scores = self._validated(settings)
        if test is not None:
            reader = self.question.reader(forgiving=True)
            with naming(test):
                scores = self._tested(model, self._read_test(test, model, reader), reader)
            notes += [f"Test rows: {note}" for note in reader.notes]
        model.figures = {**model.figures, **scores.figures}
        model.notes = (*notes, *model.notes, *scores.lines, *_summary(model.figures))
        digests = {str(path): _digest(path) for path in self._inputs}
        model.provenance = {**model.provenance, "inputs": digests}
        return model.theory

    def held_out(self, test: Rows) -> HeldOut:
        """Learn from all the other rows, with a clock of its own, and predict these."""
        others = np.setdiff1d(np.arange(self.table.size), test)
        model = self._learn(self.question.settings(), others)
        said = answers(model, self.table.take(test))
        return HeldOut(model.theory, said.outcomes, np.asarray(said.shares, np.float64))

    def _read(
        self, data: Any, background: str, reader: Reader
    ) -> tuple[DecisionList, LabelledRows]:
        """A list with no rules or classes yet, and its rows."""
        question = self.question
        if question.links:
            raise InputError("--link goes with a database, not with one table")
        if isinstance(data, str | os.PathLike):
            self._inputs.insert(0, data)
        sheet = self._sheet(data, reader.deadline)
        unused = [question.target, *question.ignore, *filter(None, [question.sample_weight])]
        target, *unused = (find(name, sheet.columns) for name in unused)
        used = {c: cells for c, cells in sheet.columns.items() if c not in (target, *unused)}
        if not used:
            raise InputError(f"there is no column to learn from but {target}")
        table, formats = reader.learn(replace(sheet, columns=used))
        titles = {name: title for name, title in sheet.titles.items() if name and name != title}
        self._notes += sheet.notes
        blank = DecisionList([], formats, target, background, titles=titles)
        return blank, LabelledRows(table, sheet)

    def _read_test(self, data: Any, model: DecisionList, reader: Reader) -> LabelledRows:
        sheet = self._sheet(data, NEVER)
        reader.notes += sheet.notes
        return LabelledRows(model.read(sheet, reader), sheet)

    def _sheet(self, data: Any, deadline: Deadline) -> Sheet:
        question = self.question
        if not isinstance(data, str | os.PathLike):
            return labelled(frame_sheet(data), question.target)
        sheet = read_table(data, question.target, question.sheet, question.encoding, deadline)
        return labelled(sheet, question.target)

    def _outcomes(self, sheet: Sheet, reader: Reader) -> NDArray[Any]:
        """Each row's number, or the position of its class. The blank list learns which."""
        question, blank, table = self.question, self._blank, self.table
        if fold(question.sample_weight or "") == fold(target := blank.target):
            raise InputError(f"{target} cannot be both the target and the weight")
        if question.predict:
            blank.numeric = question.predict == "number"
        else:
            blank.numeric = is_amount(sheet, target, table, reader)
        if blank.numeric:
            if question.class_weight is not None:
                raise InputError(f"{target} is a number, and has no classes to weigh")
            values, self._form = to_numbers(sheet, target, reader)
            return values
        labels, blank.classes = to_classes(sheet.columns[target], table, reader.deadline)
        if len(blank.classes) > max(FEW, table.size / 2):
            raise InputError(
                f"{target} has {len(blank.classes):,} values in {table.size:,} rows."
                " Rules predict a number, or one of some classes: group the values first"
            )
        if isinstance(next(iter(sheet.columns[target].given)), bool | np.bool_):
            truths = {"False": False, "True": True}
            blank.classes = [truths.get(name, name) for name in blank.classes]
        return labels

    def _weights_in(self, sheet: Sheet, reader: Reader) -> Floats | None:
        if self.question.sample_weight is None:
            return None
        name = find(self.question.sample_weight, sheet.columns)
        return checked(to_numbers(sheet, name, reader)[0], sheet.size, name)

    def _learn(self, settings: Settings, rows: Rows) -> DecisionList:
        model = replace(self._blank)
        table = self.table if len(rows) == self.table.size else self.table.take(rows)
        weights = None if self._weights is None else self._weights[rows]
        given, unweighed = self._class_weight, self._class_weight is None
        model.fit(table, self.labels[rows], settings, self._adopted, weights, given, unweighed)
        return model

    def _validated(self, settings: Settings) -> Scored:
        """The figures of lists that are learned again, on the rows that each was not shown."""
        weights = self._weights
        rows = np.arange(self.table.size) if weights is None else np.flatnonzero(weights)
        if len(rows) < LEAST_ROWS:
            return Scored({}, [])
        groups = None if self.copies is None else self.copies[rows]
        parts = assigned(self.labels[rows], PARTS, settings.seed, groups)
        held, found = list[Rows](), list[RowAnswers]()
        while len(held) < PARTS and sum(map(len, held)) < ENOUGH:
            is_held = parts == len(held)
            model = self._learn(settings, rows[~is_held])
            if not model.figures["complete"]:
                return Scored({}, [UNSCORED])
            held.append(rows[is_held])
            found.append(answers(model, self.table.take(held[-1])))
        rows, said = (
            np.concatenate(held),
            RowAnswers(*map(np.concatenate, zip(*found, strict=True))),
        )
        weights = None if weights is None else weights[rows]
        return scored("held-out", self.labels[rows], said, self.classes, weights)

    def _tested(self, model: DecisionList, rows: LabelledRows, reader: Reader) -> Scored:
        """The figures of a list on other rows. They count alike if they have no weights."""
        truth: NDArray[Any]
        target = find(model.target, rows.sheet.columns)
        if model.numeric:
            truth = to_numbers(rows.sheet, target, reader, self._form)[0]
        else:
            truth = among(rows.sheet.columns[target], model.classes)
        weights = None
        if fold(self.question.sample_weight or "") in map(fold, rows.sheet.columns):
            weights = self._weights_in(rows.sheet, reader)
        return scored("test", truth, answers(model, rows.table), self.classes, weights)


def _summary(figures: Mapping[str, Any]) -> list[str]:
    if "r2" in figures:
        return [f"In training, R2 is {figures['r2']:.3f} on {figures['rows']:,} rows."]
    lines = [f"In training, {percent(figures['accuracy'])} of {figures['rows']:,} rows are right."]
    if (tested := figures.get("test_accuracy")) is not None:
        lines.append(f"{percent(tested)} of {figures['test_rows']:,} test rows are right.")
    return lines


def _by_class(given: ClassWeight, classes: Sequence[Any]) -> ClassWeight:
    """The weights, with each class named as the model does."""
    if not isinstance(given, Mapping):
        return given
    positions = dict(zip(given, among(Cells(list(given)), classes).tolist(), strict=True))
    for name, position in positions.items():
        if position < 0:
            hint = did_you_mean(str(name), map(str, classes))
            raise InputError(f"the class weights name {name!r}, which is no class{hint}")
    return {classes[position]: given[name] for name, position in positions.items()}


def _digest(path: StrPath) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()
