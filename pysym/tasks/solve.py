"""`pysym.solve`: saturate the background, search for each target, and verify on the real solver."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from pysym.core import outputs
from pysym.core.theory import Theory
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.errors import InputError
from pysym.files import StrPath, digest, files_read
from pysym.logic.printer import format_facts
from pysym.logic.terms import Dialect, Struct
from pysym.relational.attempts import Attempts, Fit
from pysym.relational.knowledge.background import Background
from pysym.relational.loop import search
from pysym.relational.search.problem import Problem, find_relations, find_targets
from pysym.solvers.asp_source import Source, evaluate
from pysym.tasks.bias_file import read_directives
from pysym.tasks.counts import Stop
from pysym.tasks.reading import Given, Task, held_out, read_task
from pysym.tasks.result import check_test, report, tested, untested

GRACE_SECONDS = 0.55
"""How long the final check may take once the time is up."""
CHECK_SHARE = 1.2
"""How long the final check is expected to take, as a share of the first evaluation."""


def solve(
    task: Given,
    *more: StrPath,
    pos: Iterable[str | Struct] = (),
    neg: Iterable[str | Struct] = (),
    bias: str | None = None,
    dialect: Dialect | None = None,
    mode: Fit = "auto",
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
) -> Theory:
    """Learn rules from a task folder, a file, program text, or a collection of facts.

    `more` names further files, `pos` and `neg` add examples, and `bias` is a bias as text. Text
    and facts are ASP unless `dialect` says "prolog". A timeout or Ctrl-C gives the best theory
    so far, with `figures["stopped"]` saying which. With `trust`, a Prolog background may write
    files, run programs and open sockets.
    """
    if mode not in ("auto", "exact", "noisy"):
        raise InputError(f"mode is auto, exact or noisy, not {mode!r}")
    deadline, stop = Deadline(timeout), Stop.FINISHED
    runs: list[Attempts] = []
    with ExitStack() as resources:

        def saturated(part: Task) -> Background:
            return resources.enter_context(closing(_saturate(part, constants, deadline, trust)))

        try:
            given = read_task(task, more, pos, neg, bias, dialect, deadline)
            if dump:
                outputs.check([outputs.Output(dump, outputs.DUMP)], list(files_read.values()))
            dialect, started = given.dialect, time.monotonic()
            background = saturated(given)
            unseen = saturated(held_out(given, test, test_background, deadline)) if test else None
            if timeout is not None:
                # The final check solves the background again, and must fit in the time too.
                checking = CHECK_SHARE * (time.monotonic() - started) - GRACE_SECONDS
                background.deadline = Deadline(
                    max(deadline.left() - max(checking, 0), deadline.left() / 2)
                )
            rules = read_directives(given.bias, given.background * (dialect == "asp"), deadline)
            limits = {"max_vars": max_vars, "max_body": max_body}
            rules.limits |= {name: limit for name, limit in limits.items() if limit}
            targets = find_targets(rules, background, (given.examples or given.background)[0].name)
            if unseen:
                check_test(unseen, targets, str(test))
            relations = find_relations(rules, background, targets)
            show = resources.enter_context(_progress(runs))
            for target in targets:
                problem = Problem(target, relations, rules, background, seed, show)
                runs.append(Attempts(problem, mode))
                search(runs[-1], prove)
        except (TimeUpError, KeyboardInterrupt) as signal:
            stop = Stop.TIMEOUT if isinstance(signal, TimeUpError) else Stop.INTERRUPTED
            if not runs:
                note = f"No theory: {stop.value} while the task was being read and evaluated."
                figures = {"stopped": stop.word}
                return Theory((), "solve", dialect or "asp", notes=(note,), figures=figures)
        if stop is Stop.INTERRUPTED:
            background.deadline = Deadline(GRACE_SECONDS)
        elif timeout is not None:
            background.deadline = Deadline(deadline.left() + GRACE_SECONDS)
        theory = report(runs, targets, stop)
        if dump:
            from pysym.tasks.dump import write_dump

            write_dump(dump, runs)
        if unseen and stop is Stop.INTERRUPTED:
            theory = untested(theory, str(test), stop.value)
        elif unseen:
            unseen.deadline = Deadline(deadline.left() + GRACE_SECONDS) if timeout else NEVER
            theory = tested(theory, unseen, str(test))
    sources = (*given.background, *given.extra, *given.examples, *given.bias)
    names = dict.fromkeys(source.name for source in sources)
    inputs = {name: digest("".join(s.text for s in sources if s.name == name)) for name in names}
    return replace(theory, provenance={"inputs": inputs, "seed": seed})


def _saturate(
    task: Task, constants: Mapping[str, object] | None, deadline: Deadline, trust: bool
) -> Background:
    if task.dialect == "asp":
        from pysym.tasks.asp_background import asp_background

        return asp_background(task.background, task.examples, constants or {}, deadline)
    from pysym.tasks.prolog_background import PrologBackground

    sources = list(task.background)
    if task.extra:
        facts = evaluate(task.extra, constants, deadline).atoms
        sources.append(Source(task.extra[0].name, format_facts(facts, "prolog")))
    elif constants:
        raise InputError(f"{task.name}: -c sets constants of ASP files, and this task has none")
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
