"""Cross-validation of any kind of input, here or spread over processes or a cluster."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core.predictions import POSITIVE, Cases
from pysym.deadline import TimeUpError
from pysym.errors import InputError, LimitError, MissingExtraError
from pysym.evaluation.scores import CrossValidation, Fold, summary
from pysym.files import StrPath, files_read
from pysym.induce.dealing import assigned as assigned
from pysym.lessons.babi import is_lesson
from pysym.progress import progress


class _Plan(NamedTuple):
    """All that another process needs to find the same cases, and the same folds."""

    given: Sequence[Any]
    """The input, and the further files."""
    options: Mapping[str, Any]
    folds: int
    seed: int


def cross_validate(
    data: Any,
    *more: StrPath,
    folds: int = 5,
    workers: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **options: Any,
) -> CrossValidation:
    """Learn from all folds but one, and score on that one, for each in turn.

    `data` is a task or a lesson; or, with `target`, a table or a database. The other options are
    those of its learner.
    """
    if not isinstance(folds, int) or folds < 2:
        raise InputError(f"cross-validation needs 2 folds or more, not {folds}")
    plan, done = _Plan([data, *more], {**options, "seed": seed}, folds, seed), []
    before = dict(files_read)
    files_read.clear()
    try:
        with _opened(plan) as cases:
            classes, places = list(cases.classes), _places(cases, plan)
            if not scheduler and (workers or 1) == 1:
                done = [_fold(cases, places, number) for number in progress(range(folds), "folds")]
        read = list(files_read)
    finally:
        files_read.update(before)
    done = done or _elsewhere(plan, read, workers, scheduler)
    return summary(done, classes, 1 if classes[1:] == [POSITIVE] else None)


def _places(cases: Cases, plan: _Plan) -> NDArray[np.intp]:
    """Each case's fold. Cases may say, as `copies`, which of them must stay together."""
    return assigned(cases.labels, plan.folds, plan.seed, getattr(cases, "copies", None))


@contextmanager
def _opened(plan: _Plan) -> Iterator[Cases]:
    cases = _cases(plan.given[0], plan.given[1:], plan.options)
    if isinstance(cases, AbstractContextManager):
        with cases:
            yield cases
    else:
        yield cases


def _fold(cases: Cases, places: NDArray[np.intp], number: int) -> Fold:
    test = np.flatnonzero(places == number)
    try:
        theory, predicted, beliefs = cases.held_out(test)
    except TimeUpError:
        raise LimitError(f"fold {number + 1}: the time ran out: give a longer --timeout") from None
    except InputError as error:
        raise InputError(f"fold {number + 1}: {error}") from None
    figures = theory.figures
    if figures.get("stopped") == "interrupted" or figures.get("interrupted"):
        raise KeyboardInterrupt
    timed_out = figures.get("stopped") == "timeout" or figures.get("complete") is False
    return Fold(cases.labels[test], predicted, beliefs, theory.size, timed_out)


def _elsewhere(
    plan: _Plan, read: Sequence[str], workers: int | None, scheduler: str | None
) -> list[Fold]:
    """Each file that was read to find the cases goes along."""
    from pysym.evaluation.parallel import Call, CallFailure, spread

    given = [*plan.given, plan.options.get("rules")]
    named = [str(each) for each in given if isinstance(each, str | os.PathLike)]
    inputs = {name: Path(name) for name in (*named, *read) if os.path.exists(name)}
    calls = [Call(_one_fold, (plan, number), inputs) for number in range(plan.folds)]
    found = {}
    with closing(spread(calls, workers, scheduler)) as outcomes:
        for number, outcome in progress(outcomes, "folds", plan.folds):
            if isinstance(outcome, CallFailure):
                raise (MissingExtraError if outcome.cause == "extra" else InputError)(
                    outcome.message
                )
            found[number] = outcome
    return [found[number] for number in range(plan.folds)]


def _one_fold(job: tuple[_Plan, int], inputs: Mapping[str, Path]) -> Fold:
    plan, number = job
    given = [
        inputs.get(str(each), each) if isinstance(each, str | os.PathLike) else each
        for each in plan.given
    ]
    options = dict(plan.options)
    if rules := options.get("rules"):
        options["rules"] = inputs.get(str(rules), rules)
    with _opened(plan._replace(given=given, options=options)) as cases:
        return _fold(cases, _places(cases, plan), number)


def _cases(data: Any, more: Sequence[StrPath], options: Mapping[str, Any]) -> Cases:
    """The cases of `cross_validate`."""
    if "target" in options:
        from pysym.databases.solve import row_task
        from pysym.tables.question import RowQuestion

        return row_task(data, RowQuestion(knowledge=more, **options))
    if isinstance(data, str | os.PathLike) and is_lesson(data):
        from pysym.evaluation.lessons import LessonCases

        return LessonCases(data, more, **options)
    from pysym.evaluation.task_cases import task_cases

    return task_cases(data, more, **options)
