"""Examples that are atoms: saturate the background, search for each target, and verify."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from pysym.core import outputs
from pysym.core.theory import Theory
from pysym.deadline import NEVER, Deadline, Stop, TimeUpError
from pysym.errors import InputError
from pysym.files import files_read
from pysym.logic.printer import format_facts
from pysym.relational.attempts import Attempts
from pysym.relational.class_weights import weigh_classes
from pysym.relational.knowledge.background import Background
from pysym.relational.loop import search
from pysym.relational.search.problem import Problem, find_relations, find_targets
from pysym.solvers.asp_source import Source, evaluate
from pysym.tasks.asp_background import AspBackground, asp_background
from pysym.tasks.bias_file import read_directives
from pysym.tasks.large_background import large_background
from pysym.tasks.notes import untested
from pysym.tasks.options import GRACE_SECONDS, SolveOptions
from pysym.tasks.reading import Task, held_out
from pysym.tasks.result import check_test, report, tested
from pysym.tasks.whole_programs import second_look, whole_search

CHECK_SHARE = 1.2
"""How long the final check is expected to take, as a share of the first evaluation."""


def learn_targets(
    given: Task, options: SolveOptions, evaluated: Background | None = None
) -> Theory:
    """The best theory so far. A run that is stopped before the search begins raises the cause.

    `evaluated` is the task's background and examples, if the caller has them.
    """
    deadline, timeout, stop = options.deadline, options.timeout, Stop.FINISHED
    test, dump, dialect = options.test, options.dump, given.dialect
    runs: list[Attempts] = []
    joint = whole = None
    with ExitStack() as resources:

        def saturated(part: Task) -> Background:
            return resources.enter_context(closing(saturate(part, options)))

        try:
            if dump:
                outputs.check([outputs.Output(dump, outputs.DUMP)], list(files_read.values()))
            started = time.monotonic()
            background = evaluated or saturated(given)
            unseen = None
            if test:
                unseen = saturated(held_out(given, test, options.test_background, deadline))
            if timeout is not None:
                # The final check solves the background again, and must fit in the time too.
                checking = CHECK_SHARE * (time.monotonic() - started) - GRACE_SECONDS
                background.deadline = Deadline(
                    max(deadline.left() - max(checking, 0), deadline.left() / 2)
                )
            beside = given.background if dialect == "asp" else []
            rules = read_directives(given.bias, beside, deadline)
            if given.is_aleph and not given.bias:
                from pysym.tasks.aleph_modes import aleph_bias

                rules = aleph_bias(background, given.name)
            rules.limits |= options.limits
            rules.left_out |= options.ruled_out.predicates
            rules.barred_rules = options.ruled_out.rules
            rules.is_for_alternative = any(options.ruled_out)
            where = (given.examples or given.background)[0].name
            if whole := whole_search(background, rules, options, where, given.is_closed):
                targets = sorted(background.positives)
            elif isinstance(background, AspBackground) and background.is_joint:
                from pysym.tasks.joint import JointSearch

                joint, targets = JointSearch(background, rules, options, where), background.observed
            else:
                targets = find_targets(rules, background, where)
            if unseen:
                check_test(unseen, targets, str(test))
            if apart := whole or joint:
                apart.run()
            else:
                relations = find_relations(rules, background, targets)
                show = resources.enter_context(_progress(runs))
                for target in targets:
                    problem = Problem(target, relations, rules, background, options.seed, show)
                    runs.append(Attempts(problem, options.mode))
                    search(runs[-1], options.prove, thorough=not rules.is_for_alternative)
                    weigh_classes(runs[-1], partial(search, prove=options.prove))
        except (TimeUpError, KeyboardInterrupt) as signal:
            if not runs and not joint and not whole:
                raise
            stop = Stop.of(signal)
        if stop is Stop.INTERRUPTED:
            background.deadline = Deadline(GRACE_SECONDS)
        elif timeout is not None:
            background.deadline = Deadline(deadline.left() + GRACE_SECONDS)
        if whole:
            theory = whole.report(stop)
            if dump:
                whole.write_dump(dump)
        elif joint:
            from pysym.tasks.joint_result import joint_report, write_joint_dump

            theory = joint_report(joint, stop)
            if dump:
                write_joint_dump(dump, joint)
        else:
            theory = report(runs, targets, stop)
            if dump:
                from pysym.tasks.dump import write_dump

                write_dump(dump, runs)
        if not whole:
            theory, whole = second_look(theory, background, rules, options)
        if unseen and stop is Stop.INTERRUPTED:
            theory = untested(theory, str(test), stop.value)
        elif unseen:
            unseen.deadline = Deadline(deadline.left() + GRACE_SECONDS) if timeout else NEVER
            theory = (whole.tested if whole else tested)(theory, unseen, str(test))
    return theory


def saturate(task: Task, options: SolveOptions) -> Background:
    """The task's background, evaluated, with its examples."""
    constants, deadline, trust = options.constants, options.deadline, options.trust
    if task.dialect == "asp":
        given = task.background, task.examples, constants, deadline
        return large_background(*given) or asp_background(*given)
    from pysym.tasks.prolog_background import PrologBackground

    sources = list(task.background)
    if task.extra:
        facts = evaluate(task.extra, constants, deadline).atoms
        sources.append(Source(task.extra[0].name, format_facts(facts, "prolog")))
    elif constants:
        raise InputError(f"{task.name}: -c sets constants of ASP files, and this task has none")
    if task.is_aleph:
        from pysym.tasks.aleph_background import AlephBackground

        return AlephBackground(sources, task.examples, deadline, trust, task.examples_replace)
    return PrologBackground(sources, task.examples, deadline, task.examples_replace, trust)


@contextmanager
def _progress(runs: list[Attempts]) -> Iterator[Callable[[], None]]:
    """A function to call often. Off a terminal it does nothing, and tqdm is never loaded."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from pysym.progress import progress

    with progress(None, "searching") as bar:
        bar.bar_format = "{desc} [{elapsed}]"

        def show() -> None:
            if bar.update() and runs:
                best = runs[-1].choice
                name = runs[-1].problem.name
                bar.set_description_str(
                    f"{name}: {best.size} literals, {best.errors} errors", False
                )

        yield show
