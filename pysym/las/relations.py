"""The modes as relations: which values of its placeholders make each true, in each situation."""

import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pysym.deadline import Deadline
from pysym.las.situations import Answers, Query, Situations
from pysym.las.task import CONSTANT, NUMBER, VARIABLE, LasTask, ModeDeclaration
from pysym.logic.matching import term_order
from pysym.logic.printer import format_rule, format_term
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, atom, holds, variable
from pysym.relational.knowledge.relations import Flags, Ids, Index, Indices, Stored
from pysym.solvers import asp_source
from pysym.solvers.asp_source import Source

_OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Slot(NamedTuple):
    """A placeholder, and the variable that stands for it."""

    role: str
    kind: str
    var: Var


class Template(NamedTuple):
    """A mode with a variable of its own in each placeholder."""

    mode: ModeDeclaration
    atom: Struct
    slots: tuple[Slot, ...]

    @classmethod
    def of(cls, mode: ModeDeclaration) -> "Template":
        slots: list[Slot] = []

        def opened(term: Term) -> Term:
            if not isinstance(term, Struct):
                return term
            if term.name in (VARIABLE, CONSTANT, NUMBER) and len(term.args) == 1:
                slots.append(Slot(term.name, str(term.args[0]), variable(len(slots))))
                return slots[-1].var
            return Struct(term.name, tuple(map(opened, term.args)))

        return cls(mode, Struct(mode.atom.name, tuple(map(opened, mode.atom.args))), tuple(slots))

    def places(self, role: str) -> list[int]:
        """Those of the slots with this role."""
        return [place for place, slot in enumerate(self.slots) if slot.role == role]

    @property
    def guarded(self) -> Rule:
        """A rule for all the atoms that a head mode could derive, and more if types vary."""
        return Rule(self.atom, tuple(holds(slot.kind, slot.var) for slot in self.slots))


class SituatedRelation:
    """Tuples that hold in one situation, and those that hold in a whole group of them.

    Bindings are columns: first their situation, then its group, then a row for each variable.
    """

    def __init__(self, answers: Answers) -> None:
        self._parts = [(row, Stored("", part)) for row, part in enumerate(answers) if part.size]
        self._width = len(answers.own) - 1

    def holds(self, bindings: Ids, places: Sequence[int], rows: Sequence[int]) -> Flags:
        """For each binding, whether a tuple has the values of these `rows` in these `places`."""
        found = np.zeros(bindings.shape[1], np.bool_)
        for index, groups in self._lookups(bindings, places, rows):
            found |= index.filled.take(groups)
        return found

    def count(self, bindings: Ids, places: Sequence[int], rows: Sequence[int]) -> int:
        """How many tuples `join` would give."""
        lookups = self._lookups(bindings, places, rows)
        return sum(int(index.counts.take(groups).sum()) for index, groups in lookups)

    def join(
        self, bindings: Ids, places: Sequence[int], rows: Sequence[int]
    ) -> tuple[Indices, Ids]:
        """Each such tuple: its binding, and its values in the other places."""
        found = [index.expand(groups) for index, groups in self._lookups(bindings, places, rows)]
        found.append((np.zeros(0, np.intp), np.zeros((self._width - len(places), 0), np.int32)))
        return np.concatenate([at for at, _ in found]), np.hstack([values for _, values in found])

    def _lookups(
        self, bindings: Ids, places: Sequence[int], rows: Sequence[int]
    ) -> Iterator[tuple[Index, Ids]]:
        mode = (0, *(place + 1 for place in places))
        for owner, part in self._parts:
            yield part.lookup(mode, [bindings[row] for row in (owner, *rows)], bindings.shape[1])


class TermOrder(SituatedRelation):
    """Two terms in clingo's order."""

    def __init__(self, name: str, ranks: Ids) -> None:
        self._test, self._ranks = _OPERATORS[name], ranks

    def holds(self, bindings: Ids, places: Sequence[int], rows: Sequence[int]) -> Flags:
        found: Flags = self._test(*(self._ranks.take(bindings[row]) for row in rows))
        return found


class BodyMode(NamedTuple):
    template: Template
    relation: SituatedRelation
    signs: tuple[bool, ...]
    """Whether the literal is negated, for each way in which the mode may be used."""
    is_literal: bool = False
    """Whether the relation is of the literal, sign and all, rather than of its atom."""


class ModeRelations:
    """Ask `queries` of the situations, and then `load` the answers."""

    def __init__(self, task: LasTask) -> None:
        self._task = task
        self.heads = list(map(Template.of, dict.fromkeys(task.modes.heads)))
        templates: dict[object, Template] = {}
        self._signs: dict[Template, dict[bool, None]] = {}
        for mode in task.modes.bodies:
            template = templates.setdefault((mode.atom, mode.anti_reflexive), Template.of(mode))
            signs = [no for no in (False, True) if (mode.negative if no else mode.positive)]
            self._signs.setdefault(template, {}).update(dict.fromkeys(signs))
        slots = [slot for each in (*self.heads, *self._signs) for slot in each.slots]
        self._kinds = sorted({slot.kind for slot in slots if slot.role != NUMBER})
        self._stated = [each for each in self._signs if each.atom.name not in COMPARISONS]
        self.queries = [Query((variable(0),), atom(kind, variable(0))) for kind in self._kinds]
        self.queries += [
            Query(tuple(s.var for s in each.slots), each.atom) for each in self._stated
        ]

    def load(self, situations: Situations, deadline: Deadline) -> None:
        """Make the relations of the types and of the body modes."""
        self.terms, self.groups = situations.terms, np.array(situations.groups, np.int32)
        members = dict(zip(self._kinds, situations.answers, strict=False))
        self.types = {kind: SituatedRelation(each) for kind, each in members.items()}
        self.values = {kind: set(np.hstack(each)[1].tolist()) for kind, each in members.items()}
        """The members of each type in any situation, and its `#constant`s."""
        for kind, listed in self._task.modes.constants.items():
            self.values.setdefault(kind, set()).update(map(self.number, listed))
        stated = dict(zip(self._stated, situations.answers[len(self._kinds) :], strict=False))
        self.bodies: list[BodyMode] = []
        for template, signs in self._signs.items():
            if template in stated:
                answers = Answers(*(self._typed(template, part) for part in stated[template]))
                self.bodies.append(BodyMode(template, SituatedRelation(answers), tuple(signs)))
            elif template.atom.args == tuple(s.var for s in template.slots if s.role == VARIABLE):
                comparison = TermOrder(template.atom.name, self._ranks(template))
                self.bodies.append(BodyMode(template, comparison, tuple(signs)))
            else:
                self.bodies += [self._computed(template, no, deadline) for no in signs]

    def number(self, term: Term) -> int:
        """The number that stands for a term in the relations."""
        return self.terms[format_term(term)]

    def _typed(self, template: Template, tuples: Ids) -> Ids:
        """Those whose constants are of the right types."""
        for place in template.places(CONSTANT):
            allowed = self.values[template.slots[place].kind]
            tuples = tuples[:, np.isin(tuples[place + 1], np.fromiter(allowed, np.int32))]
        return tuples

    def _ranks(self, template: Template) -> Ids:
        values = set[int]().union(*(self.values[slot.kind] for slot in template.slots))
        ranks = np.zeros(len(self.terms), np.int32)
        ranks[sorted(values, key=lambda n: term_order(self.terms.term(n)))] = range(len(values))
        return ranks

    def _computed(self, template: Template, negated: bool, deadline: Deadline) -> BodyMode:
        """A comparison with constants or arithmetic, which clingo evaluates over the types."""
        slots, texts = template.slots, self.terms.texts
        body = [holds("of", place, slot.var) for place, slot in enumerate(slots)]
        head = atom("true", *(slot.var for slot in slots))
        rule = Rule(head, (*body, Literal(template.atom, negated)))
        facts = [f"of({i},{texts[n]})." for i, s in enumerate(slots) for n in self.values[s.kind]]
        shown = f"#show true/{len(slots)}."
        source = Source(template.mode.where, format_rule(rule))
        found = asp_source.consequences([source], " ".join([*facts, shown]), deadline)
        rows = [list(map(self.number, each.args)) for each in found]
        values = np.array(rows, np.int32).reshape(len(rows), len(slots)).T
        groups = np.arange(self.groups.max(initial=0) + 1, dtype=np.int32)
        shared = np.vstack([groups.repeat(len(rows)), np.tile(values, len(groups))])
        return BodyMode(
            template, SituatedRelation(Answers(shared[:, :0], shared)), (negated,), True
        )
