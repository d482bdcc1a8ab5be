"""The theory of a run: each target's best rules, verified, with their figures and notes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from pysym.core import bits
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import Stop, TimeUpError
from pysym.errors import InputError
from pysym.logic.program import Signature
from pysym.logic.terms import Rule
from pysym.relational.attempts import Attempts
from pysym.relational.bias.guards import guarded
from pysym.relational.choice import FinalChoice, choose
from pysym.relational.knowledge.background import Background, RuleSet
from pysym.relational.search.objective import Hypothesis
from pysym.solvers.asp_source import NoAnswerSetError
from pysym.tasks import verify
from pysym.tasks.counts import Counts
from pysym.tasks.diagnostics import Findings, diagnostics
from pysym.tasks.notes import noted, unchecked, untested

COUNTED_ATOMS = 2_000_000
"""With positives only, more new atoms than this are estimated: counting takes seconds a million."""


class _TargetRules(NamedTuple):
    """One target's part of the program."""

    attempts: Attempts
    hypothesis: Hypothesis
    places: list[int]
    proved: bool


def report(runs: Sequence[Attempts], targets: Sequence[Signature], stop: Stop) -> Theory:
    """The best theory so far. It has figures only if there is time to solve it."""
    choices = list(map(_chosen, runs))
    theory = _reported(runs, choices, targets, stop)
    # A rule may fail in the solver where it held for the search, as when Prolog throws on it.
    if any(scored.support == 0 for scored in theory.rules):
        supports = iter(theory.rules)
        for place, (hypothesis, _, notes) in enumerate(choices):
            kept = [i for i in range(len(hypothesis.bits)) if next(supports).support != 0]
            costs = tuple(hypothesis.bits[i] for i in kept)
            less = hypothesis._replace(program=hypothesis.program.only(kept), bits=costs)
            choices[place] = FinalChoice(less, False, notes)
        theory = _reported(runs, choices, targets, stop)
    return theory


def _reported(
    runs: Sequence[Attempts],
    choices: Sequence[FinalChoice],
    targets: Sequence[Signature],
    stop: Stop,
) -> Theory:
    background = runs[0].problem.background
    program, costs, parts = _assembled(runs, choices)
    theory = checked(
        program, costs, background, stop, lambda theory: _verified(theory, parts, targets, stop)
    )
    notes = [*runs[0].problem.bias.notes, *background.notes]
    notes += [*dict.fromkeys(note for choice in choices for note in choice.notes), *theory.notes]
    stop = Stop[theory.figures["stopped"].upper()]
    notes += [f"{name}/{n}: not reached: {stop.value}." for name, n in targets[len(runs) :]]
    return replace(theory, notes=tuple(notes))


def checked(
    program: RuleSet,
    costs: Sequence[float],
    background: Background,
    stop: Stop,
    verified: Callable[[Theory], Theory],
) -> Theory:
    """The program as a theory. It has figures only if there is time to solve it."""
    theory = Theory(
        tuple(ScoredRule(*pair, None, None) for pair in zip(program.rules, costs, strict=True)),
        "solve",
        background.dialect,
        background.text,
        tabled=program.tabled,
        figures={"exact": None, "optimal": False, "stopped": stop.word},
    )
    try:
        return verified(theory)
    except TimeUpError:
        return unchecked(theory, stop)


def tested(theory: Theory, unseen: Background, where: str) -> Theory:
    """The theory with its figures on other examples."""
    program = RuleSet(tuple(scored.rule for scored in theory.rules), theory.tabled)
    targets = sorted({*unseen.positives, *unseen.negatives})
    try:
        found = {target: verify.outcomes(unseen, program, target) for target in targets}
        counts = Counts.total(each.counts for each in found.values())
        note = f"Test on {where}: {counts}{_rate(counts)}."
    except TimeUpError:
        return untested(theory, where, Stop.TIMEOUT.value)
    except NoAnswerSetError:
        return untested(theory, where, "beside its background, the theory has no answer set")
    if not counts.negatives:
        with suppress(TimeUpError):
            new = [verify.new_atoms(unseen, program, *each) for each in found.items()]
            if None not in new:
                note += f" It derives {sum(filter(None, new))} other atoms, which nothing checks."
    return noted(theory, note, test=counts.figures)


def check_test(unseen: Background, targets: Sequence[Signature], where: str) -> None:
    """Refuse test examples that could say nothing about the theory."""
    given = sorted({*unseen.positives, *unseen.negatives})
    if not given:
        raise InputError(f"{where}: no examples to test on: write them as pos(...). and neg(...).")
    for name, arity in given:
        if (name, arity) not in targets:
            raise InputError(f"{where}: there are examples of {name}/{arity}, which is no target")


def _rate(counts: Counts) -> str:
    if counts.undecided:
        return ""
    name, rate = list(counts.rates.items())[-1]
    shown = min(rate, 0.999) if counts.errors else rate
    return f"; {'balanced accuracy' if name == 'accuracy' else name} {shown:.3f}"


def _chosen(attempts: Attempts) -> FinalChoice:
    try:
        return choose(attempts.choice)
    except TimeUpError:
        return FinalChoice(Hypothesis(RuleSet(()), (), 0, 0.0), False)


def _assembled(
    runs: Sequence[Attempts], choices: Sequence[FinalChoice]
) -> tuple[RuleSet, list[float], list[_TargetRules]]:
    rules, tabled, costs, parts = (
        list[Rule](),
        list[Signature](),
        list[float](),
        list[_TargetRules](),
    )
    for attempts, (hypothesis, proved, _) in zip(runs, choices, strict=True):
        places = list(range(len(rules), len(rules) + len(hypothesis.bits)))
        parts.append(_TargetRules(attempts, hypothesis, places, proved))
        rules += guarded(hypothesis.program, attempts.problem.language).rules
        tabled += hypothesis.program.tabled
        costs += hypothesis.bits
    return RuleSet(tuple(rules), tuple(tabled)), costs, parts


def _verified(
    theory: Theory, parts: Sequence[_TargetRules], targets: Sequence[Signature], stop: Stop
) -> Theory:
    background = parts[0].attempts.problem.background
    program = RuleSet(tuple(scored.rule for scored in theory.rules), theory.tabled)
    found = {target: verify.outcomes(background, program, target) for target in targets}
    rules, notes, findings = list(theory.rules), list(theory.notes), []
    for attempts, hypothesis, places, proved in parts:
        target = attempts.problem.target
        shares = verify.shares(background, program, target, found[target], places)
        for place, (support, errors) in zip(places, shares, strict=True):
            rules[place] = rules[place]._replace(support=support, errors=errors)
        findings.append(_findings(attempts, hypothesis, program, found[target], proved))
        notes += diagnostics(attempts, hypothesis, findings[-1], stop)
    counts = Counts.total(each.counts for each in found.values())
    costs = [_data_bits(part.attempts, each) for part, each in zip(parts, findings, strict=True)]
    figures: dict[str, Any] = {
        "exact": not counts.errors and bool(rules),
        "optimal": len(parts) == len(targets) and all(each.optimal for each in findings),
        "stopped": stop.word,
        **counts.figures,
    }
    if open_ended := [each for each in findings if not each.outcomes.negatives]:
        figures["exact"] = None if figures["exact"] else False
        figures["new_atoms"] = sum(each.new_atoms for each in open_ended)
    return replace(
        theory,
        rules=tuple(rules),
        data_bits=sum(data for data, _ in costs),
        raw_bits=sum(raw for _, raw in costs),
        notes=tuple(notes),
        figures=figures,
    )


def _findings(
    attempts: Attempts,
    hypothesis: Hypothesis,
    program: RuleSet,
    found: verify.Outcomes,
    proved: bool,
) -> Findings:
    problem, counts = attempts.problem, found.counts
    believed = [side.bit_count() for side in attempts.choice.objective.split(hypothesis.covers)]
    if not counts.negatives:
        estimate, new = round(believed[1] * problem.assumed), None
        if not hypothesis.program.rules:
            new = 0
        elif estimate <= COUNTED_ATOMS:
            with suppress(TimeUpError):
                new = verify.new_atoms(problem.background, program, problem.target, found)
        return Findings(found, False, False, estimate if new is None else new, new is None)
    sound = (
        problem.is_whole
        and not counts.undecided
        and believed == [counts.true_positives, counts.false_positives]
    )
    return Findings(found, sound, sound and proved)


def _data_bits(attempts: Attempts, findings: Findings) -> tuple[float, float]:
    """The cost of the examples with the theory, and with none."""
    problem, (pos, neg) = attempts.problem, findings.outcomes
    good, bad = problem.weights("pos").tolist(), problem.weights("neg").tolist()
    wrong = sum(weight for weight, outcome in zip(good, pos, strict=True) if outcome <= 0)
    wrong += sum(weight for weight, outcome in zip(bad, neg, strict=True) if outcome != 0)
    each = bits.exception(len(pos) + (len(neg) or problem.neg.size * problem.assumed))
    return (wrong + findings.new_atoms) * each, sum(good) * each
