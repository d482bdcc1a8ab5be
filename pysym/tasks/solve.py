"""`pysym.solve`: read a task, and hand it to the way of learning that its examples call for."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pysym.core.theory import Theory
from pysym.deadline import Deadline, Stop, TimeUpError
from pysym.errors import InputError
from pysym.files import StrPath, digest
from pysym.logic.terms import Dialect, Struct
from pysym.tasks.example import Example
from pysym.tasks.options import SolveOptions
from pysym.tasks.reading import Given, Task, has_contexts, read_task

if TYPE_CHECKING:
    from pysym.relational.attempts import Fit


def solve(
    task: Given,
    *more: StrPath,
    pos: Iterable[str | Struct] = (),
    neg: Iterable[str | Struct] = (),
    examples: Iterable[Example] = (),
    bias: str | None = None,
    dialect: Dialect | None = None,
    mode: "Fit" = "auto",
    prove: bool = False,
    timeout: float | None = None,
    constants: Mapping[str, object] | None = None,
    max_vars: int | None = None,
    max_body: int | None = None,
    test: StrPath | None = None,
    test_background: StrPath | None = None,
    dump: StrPath | None = None,
    seed: int = 0,
    trust: bool = False,
    closed_world: bool = False,
    alternatives: int = 0,
    target: str | None = None,
) -> Theory:
    """Learn rules from a task folder, a file, program text, or a collection of facts.

    `more` names further files, `pos` and `neg` add atoms as examples, `examples` adds those with
    contexts, and `bias` is a bias as text. Text and facts are ASP unless `dialect` says "prolog".
    A timeout or Ctrl-C gives the best theory so far, with `figures["stopped"]` saying which. With
    `trust`, a Prolog background may write files, run programs and open sockets. With
    `closed_world`, the positives are complete: every other atom of a target is false.
    `alternatives` asks for so many next best theories, as `theory.alternatives`.
    With `target`, the task is a table or a database: see `solve_database`.
    """
    if alternatives < 0:
        raise InputError(f"alternatives is a number of theories, not {alternatives}")
    options = SolveOptions.of(
        mode=mode,
        prove=prove,
        timeout=timeout,
        deadline=Deadline(timeout),
        constants=constants,
        max_vars=max_vars,
        max_body=max_body,
        test=test,
        test_background=test_background,
        dump=dump,
        seed=seed,
        trust=trust,
        closed_world=closed_world,
    )
    if target is not None:
        from pysym.databases.solve import solve_database

        of_tasks = {
            "pos": pos,
            "neg": neg,
            "examples": examples,
            "bias": bias,
            "prove": prove,
            "constants": constants,
            "test_background": test_background,
            "dump": dump,
            "closed_world": closed_world,
            "alternatives": alternatives,
            **options.limits,
        }
        for name in (name for name, value in of_tasks.items() if value):
            raise InputError(f"{name} is for tasks, not for a table or a database")
        detail, noisy = math.inf if mode == "exact" else None, mode == "noisy"
        return solve_database(
            task,
            *more,
            target=target,
            test=test,
            timeout=timeout,
            seed=seed,
            detail=detail,
            noisy=noisy,
        )
    try:
        given = read_task(task, more, pos, neg, bias, dialect, options.deadline, examples)
        dialect = given.dialect
        is_plain = given.directives or not (test and has_contexts(test))
        learn = partial(_learn if is_plain else _tested_in_contexts, given)
        theory = learn(options)
        if alternatives:
            from pysym.tasks.alternatives import with_alternatives

            theory = with_alternatives(theory, alternatives, options, learn)
    except (TimeUpError, KeyboardInterrupt) as signal:
        stop = Stop.of(signal)
        note = f"No theory: {stop.value} while the task was being read and evaluated."
        return Theory((), "solve", dialect or "asp", notes=(note,), figures={"stopped": stop.word})
    inputs = {name: digest(text) for name, text in given.texts().items()}
    return replace(theory, provenance={"inputs": inputs, "seed": seed})


def _tested_in_contexts(task: Task, options: SolveOptions) -> Theory:
    """A theory from examples that are atoms, with its figures on some that have contexts."""
    from pysym.tasks.las_search import tested, unseen_task

    unseen = unseen_task(task, options)
    return tested(_learn(task, options._replace(test=None)), unseen, options)


def _learn(task: Task, options: SolveOptions) -> Theory:
    """Each way is imported on first use: one needs numpy, and the other clingo's parser."""
    if task.directives and (options.closed_world or task.is_closed):
        raise InputError(f"{task.name}: a closed world needs atoms as examples, with no modes")
    if task.directives:
        from pysym.tasks.las_search import learn_program

        return learn_program(task, options)
    from pysym.tasks.atom_search import learn_targets

    return learn_targets(task, options)
