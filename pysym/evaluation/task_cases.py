"""A task's examples as cases to hold out: atoms, or partial models and orderings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pysym.core.predictions import POSITIVE, Cases, HeldOut
from pysym.core.theory import Theory
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.files import StrPath
from pysym.logic.program import Signature
from pysym.logic.terms import Dialect, Struct
from pysym.relational.bias.directives import Bias
from pysym.relational.knowledge.background import STUCK, Background, RuleSet
from pysym.relational.knowledge.relations import Ids
from pysym.relational.search.problem import Problem, find_relations
from pysym.solvers.asp_source import NoAnswerSetError
from pysym.tasks.atom_search import learn_targets, saturate
from pysym.tasks.example import Example
from pysym.tasks.fact_backgrounds import is_graph
from pysym.tasks.options import SolveOptions
from pysym.tasks.reading import Given, Task, read_task

SIGNS = ("negative", POSITIVE)
FEW_CLASSES = 20
"""Examples that all ask for atoms are sorted by those atoms, if there are no more kinds."""


def task_cases(
    task: Given,
    more: Sequence[StrPath],
    *,
    pos: Iterable[str | Struct] = (),
    neg: Iterable[str | Struct] = (),
    examples: Iterable[Example] = (),
    bias: str | None = None,
    dialect: Dialect | None = None,
    closed_world: bool = False,
    **chosen: Any,
) -> Cases:
    """The options are those of `pysym.solve`. The timeout is for each fold's search."""
    for name in sorted(chosen.keys() & {"test", "test_background", "dump"}):
        raise InputError(f"{name} does not apply to cross-validation")
    options = SolveOptions.of(**chosen)
    given = read_task(task, more, pos, neg, bias, dialect, NEVER, examples)
    if given.directives:
        return _PartialModelCases(given, options)
    return _AtomCases(replace(given, is_closed=False), options, closed_world or given.is_closed)


class _AtomCases:
    """The background is evaluated once. Each fold sees it with fewer examples.

    In a closed world the other atoms are listed as negatives, or what is hidden would be false.
    """

    classes = SIGNS

    def __init__(self, task: Task, options: SolveOptions, is_closed: bool) -> None:
        self._task, self._options = task, options
        self._background = background = saturate(task, options)
        try:
            if is_closed:
                _list_negatives(background, options.seed)
            _refuse_unfit(task, background)
        except BaseException:
            background.close()
            raise
        self._groups = [
            (label, target, columns)
            for label, side in ((1, background.positives), (0, background.negatives))
            for target, columns in sorted(side.items())
        ]
        sizes = [columns.shape[1] for *_, columns in self._groups]
        self._ends = np.cumsum(sizes)[:-1]
        self.labels = np.repeat(np.array([label for label, *_ in self._groups], np.intp), sizes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._background.close()

    def held_out(self, test: NDArray[np.intp]) -> HeldOut:
        background, hidden = self._background, np.isin(np.arange(len(self.labels)), test)
        kept: tuple[dict[Signature, Ids], ...] = ({}, {})
        asked = []
        for (label, target, columns), own in zip(
            self._groups, np.split(hidden, self._ends), strict=True
        ):
            if not own.all():
                kept[label][target] = columns[:, ~own]
            if own.any():
                asked.append((target, columns[:, own]))
        background.positives = kept[1]
        background.negatives = {
            target: each for target, each in kept[0].items() if target in kept[1]
        }
        background.deadline = deadline = Deadline(self._options.timeout)
        theory = learn_targets(self._task, self._options._replace(deadline=deadline), background)
        background.deadline = NEVER
        program = RuleSet(tuple(scored.rule for scored in theory.rules), theory.tabled)
        try:
            outcomes = [
                outcome
                for target, columns in asked
                for outcome in background.run(program, target[0], columns, final=True)
            ]
        except NoAnswerSetError:
            outcomes = [STUCK] * len(test)
        chances = np.array([_chance(theory, outcome) for outcome in outcomes])
        predicted = np.array([min(outcome, 1) for outcome in outcomes], np.intp)
        return HeldOut(theory, predicted, np.stack([1 - chances, chances], axis=1))


def _list_negatives(background: Background, seed: int) -> None:
    """The other atoms over the constants of the right types, or a sample if they are many."""
    targets, background.negatives = sorted(background.positives), {}
    relations = find_relations(Bias(), background, targets)
    problems = [Problem(target, relations, Bias(), background, seed) for target in targets]
    background.negatives = {each.target: each.neg.columns for each in problems}


def _refuse_unfit(task: Task, background: Background) -> None:
    signs = {("pos", 1), ("neg", 1)}
    if task.dialect == "prolog" and not task.is_aleph and background.dependants(signs) - signs:
        raise InputError(f"{task.name}: the background reads the examples, so none can be hidden")
    if is_graph(background, Bias()):
        raise InputError(f"{task.name}: a graph has no classes to score: rank links with --test")


def _chance(theory: Theory, outcome: int) -> float:
    """Atoms rank by the record of the best rule that derives them, and above those not derived."""
    if outcome <= 0:
        return 0.0
    records = [
        ((scored.support or 0) + 1) / ((scored.support or 0) + (scored.errors or 0) + 2)
        for place, scored in enumerate(theory.rules)
        if outcome & 2 << place
    ]
    return max(records, default=0.5)


class _PartialModelCases:
    """An example is predicted to be of its class if it is covered.

    One that an ordering names is never held out: the ordering is.
    """

    def __init__(self, given: Task, options: SolveOptions) -> None:
        from pysym.tasks.las_search import checked_task

        self._task, self._options = checked_task(given, options), options
        orderings = self._task.orderings
        named = {name for each in orderings for name in (each.first, each.second)}
        self._fixed = [each for each in self._task.examples if each.name in named]
        self._free = free = [each for each in self._task.examples if each.name not in named]
        names = [SIGNS[each.positive and bool(each.includes or not each.excludes)] for each in free]
        self.classes: Sequence[Any] = SIGNS
        if not orderings and set(names) == {POSITIVE}:
            asked = [", ".join(sorted(map(str, each.includes))) for each in free]
            if 1 < len(set(asked)) <= min(FEW_CLASSES, len(asked) / 2):
                names, self.classes = asked, sorted(set(asked))
        names += [POSITIVE] * len(orderings)
        self.labels = np.array(list(map(self.classes.index, names)), np.intp)

    def held_out(self, test: NDArray[np.intp]) -> HeldOut:
        from pysym.tasks.las_search import Coverage, learned

        hidden = set(test.tolist())
        examples = list(enumerate(self._free))
        orderings = list(enumerate(self._task.orderings, len(examples)))
        train, unseen = (
            replace(
                self._task,
                examples=self._fixed + [each for i, each in examples if (i in hidden) == is_test],
                orderings=[each for i, each in orderings if (i in hidden) == is_test],
            )
            for is_test in (False, True)
        )
        theory = learned(train, self._options._replace(deadline=Deadline(self._options.timeout)))
        found = Coverage.of(unseen, [scored.rule for scored in theory.rules], NEVER)
        missed = set(map(id, found.missed))
        wrong = np.array([id(each) in missed for each in found.given[len(self._fixed) :]])
        truth = self.labels[test]
        predicted = np.where(wrong, 1 - truth if len(self.classes) == 2 else -1, truth)
        beliefs = predicted[:, None] == np.arange(len(self.classes))
        return HeldOut(theory, predicted, beliefs.astype(np.float64))
