"""The final check on the real solver, and the theory's account of itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pysym.core import bits, bitsets
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import TimeUpError
from pysym.errors import InputError
from pysym.ilp.account import account
from pysym.ilp.background import STUCK, Background, Program
from pysym.ilp.counts import Counts, Stop
from pysym.ilp.objective import Hypothesis
from pysym.ilp.relations import Ids
from pysym.ilp.strategy import Strategy
from pysym.logic.translate import Signature


class Verdict(NamedTuple):
    rules: list[ScoredRule]
    tabled: tuple[Signature, ...]
    counts: Counts
    notes: list[str]
    data_bits: float
    raw_bits: float
    exact: bool
    optimal: bool


def report(strategies: Sequence[Strategy], targets: Sequence[Signature], stop: Stop) -> Theory:
    problem = strategies[0].problem
    verdicts = [_verdict(strategy, stop) for strategy in strategies]
    notes = [*problem.bias.notes, *problem.background.notes]
    notes += [note for verdict in verdicts for note in verdict.notes]
    notes += [f"{name}/{n}: not reached: {stop.value}." for name, n in targets[len(strategies) :]]
    counts = Counts.total(verdict.counts for verdict in verdicts)
    whole = len(strategies) == len(targets)
    return Theory(
        tuple(rule for verdict in verdicts for rule in verdict.rules),
        "solve",
        problem.background.dialect,
        problem.background.text,
        data_bits=sum(verdict.data_bits for verdict in verdicts),
        raw_bits=sum(verdict.raw_bits for verdict in verdicts),
        notes=tuple(notes),
        tabled=tuple(signature for verdict in verdicts for signature in verdict.tabled),
        figures={
            "exact": whole and all(verdict.exact for verdict in verdicts),
            "optimal": whole and all(verdict.optimal for verdict in verdicts),
            "stopped": stop.word,
            "accuracy": counts.accuracy,
            **counts._asdict(),
        },
    )


def score(theory: Theory, unseen: Background, where: str) -> Theory:
    """The theory with its figures on other examples."""
    program = Program(tuple(scored.rule for scored in theory.rules), theory.tabled)
    targets = sorted({*unseen.positives, *unseen.negatives})
    if not targets:
        raise InputError(f"{where}: no examples to test on: write them as pos(...). and neg(...).")
    counts = Counts.total(Counts.of(*_outcomes(unseen, program, target)) for target in targets)
    note = f"Test on {where}: {counts}; balanced accuracy {counts.accuracy:.3f}."
    figures = {**theory.figures, "test": {"accuracy": counts.accuracy, **counts._asdict()}}
    return replace(theory, notes=(*theory.notes, note), figures=figures)


def _outcomes(
    background: Background, program: Program, target: Signature
) -> tuple[list[int], list[int]]:
    none: Ids = np.zeros((target[1], 0), np.int32)
    pos, neg = (side.get(target, none) for side in (background.positives, background.negatives))
    outcomes = background.run(program, target[0], np.hstack([pos, neg]))
    return outcomes[: pos.shape[1]], outcomes[pos.shape[1] :]


def _shares(
    background: Background, program: Program, target: Signature, outcomes: Sequence[list[int]]
) -> list[tuple[int, int]]:
    """For each rule, the positives and negatives that it derives.

    A rule that others call is also credited with the examples that are lost without it.
    """
    called = {goal.atom.signature for rule in program.rules for goal in rule.body}
    shares = []
    for index, rule in enumerate(program.rules):
        without: Sequence[list[int]] = outcomes
        if rule.head.signature in called:
            rest = program.rules[:index] + program.rules[index + 1 :]
            without = _outcomes(background, program._replace(rules=rest), target)
        right, wrong = (
            sum(
                now > 0 and (now >> index & 2 > 0 or then <= 0)
                for now, then in zip(*sides, strict=True)
            )
            for sides in zip(outcomes, without, strict=True)
        )
        shares.append((right, wrong))
    return shares


def _verdict(strategy: Strategy, stop: Stop) -> Verdict:
    problem, checked = strategy.problem, True
    hypothesis = Hypothesis(Program(()), (), 0, 0.0)
    try:
        hypothesis = strategy.choice.best()
        pos, neg = _outcomes(problem.background, hypothesis.program, problem.target)
        shares = _shares(problem.background, hypothesis.program, problem.target, (pos, neg))
    except TimeUpError:
        shares = [(0, 0)] * len(hypothesis.bits)
        checked, total = False, problem.pos.size + problem.neg.size
        flags = bitsets.to_flags(hypothesis.covers, total).astype(int).tolist()
        pos, neg = flags[: problem.pos.size], [] if problem.assumed else flags[problem.pos.size :]
    counts = Counts.of(pos, neg)
    believed = strategy.choice.objective.split(hypothesis.covers)
    agrees = believed[0].bit_count() == counts.true_positives and (
        bool(problem.assumed) or believed[1].bit_count() == counts.false_positives
    )
    optimal = strategy.choice.proved and agrees and checked and not problem.assumed
    notes = account(strategy, hypothesis, counts, [o > 0 for o in pos], optimal, stop)
    if not checked:
        notes.append(
            "There was no time to check these figures on the solver, or to give each rule's."
        )
    if stuck := pos.count(STUCK) + neg.count(STUCK):
        notes.append(
            f"On {stuck} examples Prolog threw an error or did not stop; they count as not derived."
        )
    rules = [
        ScoredRule(rule, cost, *figures)
        for rule, cost, figures in zip(
            hypothesis.program.rules, hypothesis.bits, shares, strict=True
        )
    ]
    errors = counts.false_negatives + counts.false_positives
    per_error = bits.choice(len(pos) + (problem.neg.size * problem.assumed or len(neg)))
    return Verdict(
        rules,
        hypothesis.program.tabled,
        counts,
        notes,
        (errors + believed[1].bit_count() * problem.assumed) * per_error,
        len(pos) * per_error,
        not errors,
        optimal,
    )
