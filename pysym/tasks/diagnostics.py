"""What a theory says about itself: which kind it is, how sure, and what it could not explain."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pysym.deadline import Stop, TimeUpError
from pysym.logic.printer import format_term
from pysym.relational.attempts import Attempts
from pysym.relational.knowledge.relations import Ids, fingerprints
from pysym.relational.search.objective import Hypothesis
from pysym.relational.search.problem import Problem
from pysym.tasks.advice import advice
from pysym.tasks.notes import NAMED, named, unproved
from pysym.tasks.verify import Outcomes

_CHANCE = (
    "These rules are hardly shorter than the examples, and may fit them by chance."
    " More examples would tell; --prove with --timeout searches on."
)


class Findings(NamedTuple):
    """What the final check found for one target."""

    outcomes: Outcomes
    sound: bool
    """Whether the search saw the task as the solver does, so that its bounds and proofs hold."""
    optimal: bool
    new_atoms: int = 0
    """With positives only: how many other atoms the theory derives."""
    is_estimate: bool = False


def diagnostics(
    attempts: Attempts, hypothesis: Hypothesis, findings: Findings, stop: Stop
) -> list[str]:
    """The notes on one target."""
    problem, rules, counts = attempts.problem, hypothesis.program.rules, findings.outcomes.counts
    is_noisy = attempts.choice is attempts.noisy
    notes = [f"{problem.name}: {counts.verdict(bool(rules), is_noisy)}: {counts}."]
    if not counts.negatives:
        notes += _assumption(problem, findings, bool(rules))
    if rules:
        notes.append(_certainty(attempts, findings, stop))
        if attempts.choice.may_be_chance and attempts.choice.patches and not findings.optimal:
            notes.append(_CHANCE)
        notes += _departures(problem, hypothesis)
    if left_out := [f"{name}/{n}" for name, n in sorted(problem.entangled - {problem.target})]:
        notes.append(f"Not used in rules, as they depend on a target: {', '.join(left_out)}.")
    try:
        notes += _errors(attempts, findings, is_noisy and bool(rules), stop)
    except TimeUpError:
        notes.append("The time ran out before the cause of the errors was found.")
    if not rules:
        notes += unproved(False, stop)
    return notes


def _assumption(problem: Problem, findings: Findings, has_rules: bool) -> Iterator[str]:
    if problem.is_total:
        yield "No negative examples, and every atom over the known constants is positive."
        yield "So a rule can say no more than what its arguments are: add negative examples."
        return
    others = round(problem.neg.size * problem.assumed)
    yield f"No negative examples: assumed that most of the {others} other atoms are false."
    if has_rules:
        about = "about " if findings.is_estimate else ""
        yield f"It derives {about}{findings.new_atoms} new atoms, which no example checks."


def _certainty(attempts: Attempts, findings: Findings, stop: Stop) -> str:
    language, flat = attempts.problem.language, attempts.choice.flat
    limits = f"max_vars {language.max_vars}, max_body {language.max_body}"
    if findings.optimal:
        if language.recursion and attempts.choice.size > 3:
            limits += ", two recursive clauses, no left recursion"
        return f"Proved optimal within the bias ({limits})."
    (text,) = unproved(True, stop)
    # With constants or thresholds the bound is on their bits too, and says nothing of literals.
    if findings.sound and flat.bound > 2 and not language.has_extras:
        scope = "" if attempts.choice.structure_proved else " without recursion or invention"
        text += f" An exact theory{scope} needs {math.ceil(flat.bound - 1e-6)} or more literals."
    return text


def _departures(problem: Problem, hypothesis: Hypothesis) -> Iterator[str]:
    """Where the theory is outside the letter of the bias."""
    bias, rules = problem.bias, hypothesis.program.rules
    if len(rules) > (limit := bias.limits.get("max_clauses", len(rules))):
        yield (
            f"Not honoured: max_clauses({limit}). No {limit} rules were found that fit as well,"
            " and, as in Popper, the limit is binding only with recursion or invention."
        )
    own = [rule for rule in rules if rule.head.signature == problem.target]
    calls = {goal.atom.signature for rule in rules for goal in rule.body}
    # Constraints may speak of a clause by its place in a recursive program.
    parts = [rules] if problem.target in calls else [[rule] for rule in own]
    for broken in dict.fromkeys(each for part in parts for each in bias.constraints.violated(part)):
        yield f"Not honoured: {broken}"


def _errors(attempts: Attempts, findings: Findings, as_noise: bool, stop: Stop) -> Iterator[str]:
    """Name the examples that the theory gets wrong, and what would get more of them right."""
    problem = attempts.problem
    pos, neg = problem.background.examples(problem.target)
    missed = pos[:, np.array(findings.outcomes.positives, object) == 0]
    derived = neg[:, np.array(findings.outcomes.negatives, object) > 0]
    if as_noise:
        yield from _named(problem, "Taken to be wrong", ("pos", missed), ("neg", derived))
        return
    yield from _named(problem, "Negatives that it derives", ("", derived))
    if stop is not Stop.FINISHED or problem.is_total or not missed.shape[1]:
        return
    both = np.isin(fingerprints(missed, missed.shape[1]), fingerprints(neg, neg.shape[1]))
    yield from _named(problem, "Both positive and negative", ("", missed[:, both]))
    if problem.entangled:
        yield from _named(problem, "Not derived", ("", missed[:, ~both]))
    elif not both.all() and not problem.bias.is_for_alternative:
        yield from _named(problem, "No rule reaches", ("", missed[:, ~both]))
        yield advice(attempts)


def _named(problem: Problem, cause: str, *groups: tuple[str, Ids]) -> Iterator[str]:
    background, names = problem.background, []
    sides = sum(bool(examples.size) for _, examples in groups) or 1
    for sign, examples in groups:
        for each in background.atoms(problem.target[0], examples[:, : NAMED // sides]):
            text = format_term(each, background.dialect)
            names.append(f"{sign}({text})" if sign else text)
    return named(cause, names, sum(examples.shape[1] for _, examples in groups))
