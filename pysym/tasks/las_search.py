"""Examples that are partial models: learn a program, and score it by solving it afresh."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from pysym.core.theory import ANSWER_SETS, ScoredRule, Theory
from pysym.deadline import NEVER, Deadline, Stop, TimeUpError
from pysym.errors import InputError, LimitError
from pysym.las.checking import Coverage as Coverage
from pysym.las.learning import induce
from pysym.las.scoring import guard_types, without_guards
from pysym.las.task import CutShortError, Induced, LasTask
from pysym.logic.printer import format_facts
from pysym.logic.terms import atom
from pysym.logic.unification import RuleOutline
from pysym.solvers.asp_source import Source, labelled
from pysym.tasks.las_reading import las_task, locate_fault
from pysym.tasks.notes import because, named, noted, unchecked, untested
from pysym.tasks.options import GRACE_SECONDS, RuledOut, SolveOptions
from pysym.tasks.reading import Task, held_out


def learn_program(given: Task, options: SolveOptions) -> Theory:
    """The best program so far. It has figures only if there is time to solve it."""
    task, unseen = (
        checked_task(given, options),
        unseen_task(given, options) if options.test else None,
    )
    with _located(task, options):
        theory = learned(_without(task, options.ruled_out), options)
    return tested(theory, unseen, options) if unseen and "covered" in theory.figures else theory


def _without(task: LasTask, ruled_out: RuledOut) -> LasTask:
    """The task with modes, or a bias, that leave some predicates and listed rules out."""
    if not any(ruled_out):
        return task
    modes = replace(task.modes)
    if not modes.declared and not modes.listed:
        facts = format_facts(atom("without_pred", *each) for each in sorted(ruled_out.predicates))
        return replace(task, bias=[*task.bias, Source("the alternatives", facts)])
    for kind in ("bodies", "conditions", "preferences"):
        kept = [m for m in getattr(modes, kind) if m.atom.signature not in ruled_out.predicates]
        setattr(modes, kind, kept)
    modes.listed = [
        each for each in modes.listed if RuleOutline.of(each.rule) not in ruled_out.rules
    ]
    return replace(task, modes=modes)


def tested(theory: Theory, unseen: LasTask, options: SolveOptions) -> Theory:
    """The theory with its figures on other examples."""
    stop = Stop[theory.figures["stopped"].upper()]
    if stop is not Stop.INTERRUPTED:
        rules = [scored.rule for scored in theory.rules]
        try:
            with _located(unseen, options):
                found = Coverage.of(unseen, rules, _grace(options, stop))
            cost = f"; penalty {found.penalty}" if found.penalty else ""
            note = f"Test on {options.test}: covers {found}{cost}."
            return noted(theory, note, test=found.figures)
        except (TimeUpError, KeyboardInterrupt) as signal:
            stop = Stop.of(signal)
    return noted(untested(theory, options.test, stop.value), stopped=stop.word)


def learned(task: LasTask, options: SolveOptions) -> Theory:
    """The best program so far, with its figures on the same examples."""
    try:
        induced, stop = _induced(task, options), Stop.FINISHED
    except CutShortError as cut:
        induced, stop = cut.best, Stop.INTERRUPTED if cut.is_interrupt else Stop.TIMEOUT
    rules = [rule for rule, _ in induced.rules]
    overrides = "".join(f"#const {k}={v}. [override]\n" for k, v in task.constants.items())
    theory = Theory(
        tuple(ScoredRule(rule, 0.0, None, None) for rule in rules),
        ANSWER_SETS,
        background=labelled(task.background) + overrides,
        notes=induced.notes,
        figures={"exact": None, "optimal": False, "fits": None, "stopped": stop.word},
    )
    if induced.conflict:
        has_modes = task.modes.declared or task.modes.listed
        cause = f"No theory: no rules {'within the bias' if has_modes else 'that were tried'} cover"
        (note,) = named(f"{cause} these examples together, which conflict", induced.conflict)
        if len(induced.conflict) == 1:
            note = f"{cause} the example {induced.conflict[0]}."
        theory = noted(theory, note, exact=False, fits=False, conflict=list(induced.conflict))
        return replace(theory, rules=())
    try:
        return _scored(theory, task, induced, Coverage.of(task, rules, _grace(options, stop)), stop)
    except (TimeUpError, KeyboardInterrupt) as signal:
        stop = stop if stop is Stop.INTERRUPTED else Stop.of(signal)
        return unchecked(theory, stop)


def _induced(task: LasTask, options: SolveOptions) -> Induced:
    if task.modes.declared or task.modes.listed:
        return induce(task, options.prove, options.deadline)
    from pysym.las.inference import learn_without_modes
    from pysym.tasks.bias_file import read_directives

    bias = read_directives(task.bias, task.background, options.deadline)
    bias.limits |= task.limits
    return learn_without_modes(task, bias, options.prove, options.deadline)


def _grace(options: SolveOptions, stop: Stop) -> Deadline:
    """When a check must end."""
    if stop is Stop.INTERRUPTED:
        return Deadline(GRACE_SECONDS)
    return NEVER if options.timeout is None else options.deadline.extended(GRACE_SECONDS)


@contextmanager
def _located(task: LasTask, options: SolveOptions) -> Iterator[None]:
    try:
        yield
    except LimitError:
        raise
    except InputError:
        with suppress(TimeUpError):
            locate_fault(task, options)
        raise


def checked_task(given: Task, options: SolveOptions) -> LasTask:
    """The task to learn from, with the weights that the options ask for."""
    if options.dump:
        raise InputError(f"{given.name}: --dump is for tasks whose examples are atoms")
    task = las_task(given, options)
    if not task.examples:
        raise InputError(f"{given.name}: no examples: write them as #pos({{...}}, {{...}}).")
    if options.mode == "exact":
        task.examples = [each._replace(weight=None) for each in task.examples]
        task.orderings = [each._replace(weight=None) for each in task.orderings]
    elif options.mode == "noisy":
        task.examples = [each._replace(weight=each.weight or 1) for each in task.examples]
        task.orderings = [each._replace(weight=each.weight or 1) for each in task.orderings]
    return task


def unseen_task(given: Task, options: SolveOptions) -> LasTask:
    """The task of `--test`."""
    assert options.test
    part = held_out(given, options.test, options.test_background, options.deadline)
    if not (task := las_task(part, options)).examples:
        raise InputError(f"{options.test}: no examples to test on: write them as #pos(...).")
    return task


def _scored(theory: Theory, task: LasTask, induced: Induced, found: Coverage, stop: Stop) -> Theory:
    kinds = guard_types(task.modes)
    length = sum(without_guards(rule, kinds).size for rule, _ in induced.rules)
    cost = sum(cost for _, cost in induced.rules)
    priced = f"; the rules cost {cost} by the bias" if cost != length else ""
    guards = " without type guards" if length != theory.size else ""
    notes = [f"Covers {found}; length {length}{guards}, penalty {found.penalty}{priced}."]
    notes += named("Not covered", [each.name for each in found.missed])
    score, most = cost + found.penalty, task.modes.max_cost
    fits = not found.violated and (most is None or score <= most)
    proved = induced.proved and fits and stop is Stop.FINISHED
    if found.violated:
        notes.append(f"No fit{because(stop)}. {found.violated} of those must be covered.")
    elif not fits:
        notes.append(f"No fit: the best score found, {score}, is above #max_penalty({most}).")
    elif proved:
        notes.append("Proved optimal within the bias.")
    else:
        notes.append(f"Not proved optimal{because(stop)}.")
    figures = {"exact": not found.missed, "fits": fits, "optimal": proved}
    return noted(theory, *notes, **figures, length=length, cost=cost, **found.figures)
