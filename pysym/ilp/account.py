"""What a theory says about itself: which kind it is, how sure, and what it could not explain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pysym.deadline import TimeUpError
from pysym.ilp.bias import Bias
from pysym.ilp.counts import Counts, Stop
from pysym.ilp.language import Language
from pysym.ilp.objective import Hypothesis
from pysym.ilp.problem import Problem
from pysym.ilp.relations import fingerprints
from pysym.ilp.search import Search
from pysym.ilp.strategy import POLISH, Strategy
from pysym.logic.printer import format_term

_SHOWN = 5


def account(
    strategy: Strategy,
    hypothesis: Hypothesis,
    counts: Counts,
    derived: Sequence[bool],
    optimal: bool,
    stop: Stop,
) -> list[str]:
    problem, choice, rules = strategy.problem, strategy.choice, hypothesis.program.rules
    errors = counts.false_negatives + counts.false_positives
    if not rules:
        kind = "no theory"
    elif not errors:
        kind = "exact theory"
    elif choice is strategy.noisy:
        kind = "MDL theory, taking the data as noisy"
    else:
        kind = "no exact theory; the best that derives no negative"
    notes = [f"{problem.name}: {kind}: {counts}."]
    if problem.assumed:
        notes += _assumption(problem, choice.objective.split(hypothesis.covers)[1].bit_count())
    if rules:
        notes.append(_certainty(strategy, optimal, stop))
        notes += _departures(problem, hypothesis)
    if stop is not Stop.FINISHED:
        notes += [] if rules else [f"None was found before {stop.value}."]
    elif counts.false_negatives and (not rules or choice is not strategy.noisy):
        try:
            notes += _unreached(strategy, derived)
        except TimeUpError:
            notes.append("The time ran out before the cause was found.")
    return notes


def _assumption(problem: Problem, covered: int) -> Iterator[str]:
    if not problem.neg.size:
        yield "No negative examples, and every atom over the known constants is positive."
        yield "Any rule would cover everything: add neg(...) examples, or other individuals."
        return
    others = round(problem.neg.size * problem.assumed)
    yield f"No negative examples: assumed that the {others} other atoms of their types are"
    if covered:
        yield f"mostly false; the rules derive about {round(covered * problem.assumed)} of them."
    else:
        yield "false; the rules derive none of " + (
            "them." if problem.assumed == 1 else "a sample."
        )


def _certainty(strategy: Strategy, optimal: bool, stop: Stop) -> str:
    language, flat = strategy.problem.language, strategy.choice.flat
    limits = f"max_vars {language.max_vars}, max_body {language.max_body}"
    if optimal:
        if strategy.problem.bias.allows("enable_recursion") and strategy.choice.size > 3:
            limits += ", two recursive clauses, no left recursion"
        return f"Proved optimal within the bias ({limits})."
    cause = "" if stop is Stop.FINISHED else f": {stop.value}"
    text = f"Best found, not proved optimal{cause}."
    if strategy.prove or flat.bound:
        scope = "" if strategy.choice.structure_proved else " without recursion or invention"
        least = max(math.ceil(flat.bound - 1e-6), 2 - language.has_values)
        if flat.objective.is_exact:
            text += f" An exact theory{scope} needs {least} or more literals."
        else:
            text += f" The optimum costs at least {least * language.literal_bits:.0f} bits."
    return text


def _departures(problem: Problem, hypothesis: Hypothesis) -> Iterator[str]:
    """Where the theory is outside the letter of the bias."""
    bias, rules = problem.bias, hypothesis.program.rules
    if len(rules) > (limit := bias.limits.get("max_clauses", len(rules))):
        yield (
            f"Not honoured: max_clauses({limit}). No {limit} rules fit as well, and, as in Popper,"
            " the limit is binding only with recursion or invention."
        )
    own = [rule for rule in rules if rule.head.signature == problem.target]
    for broken in dict.fromkeys(each for rule in own for each in bias.constraints.violated([rule])):
        yield f"Not honoured: {broken}"


def _unreached(strategy: Strategy, derived: Sequence[bool]) -> Iterator[str]:
    problem = strategy.problem
    if not problem.neg.size:
        return
    missed = problem.pos.columns[:, ~np.array(derived, np.bool_)]
    also_negative = np.isin(
        fingerprints(missed, missed.shape[1]), fingerprints(problem.neg.columns, problem.neg.size)
    )
    for flags, cause in (
        (also_negative, "Both positive and negative"),
        (~also_negative, "No rule reaches"),
    ):
        if count := int(flags.sum()):
            atoms = problem.background.atoms(problem.target[0], missed[:, flags][:, :_SHOWN])
            shown = ", ".join(format_term(atom, problem.background.dialect)[:80] for atom in atoms)
            yield f"{cause}: {shown}" + (f" and {count - _SHOWN} more." if count > _SHOWN else ".")
    if not also_negative.all():
        yield _remedy(strategy)


def _remedy(strategy: Strategy) -> str:
    """Try a wider bias in each direction, and name the first that explains more."""
    problem, exact = strategy.problem, strategy.exact
    language, bias = problem.language, problem.bias
    if exact.covers and strategy.choice is not exact:
        return "Rules that reach some of them cost more bits than they save; --exact prints them."
    more_vars, more_body = {"max_vars": language.max_vars + 2}, {"max_body": language.max_body + 2}
    options: list[tuple[str, Bias]] = [
        (
            f"Raising {' and '.join(f'{k} to {v}' for k, v in limits.items())}",
            replace(bias, limits=bias.limits | limits),
        )
        for limits in (more_body, more_vars, more_body | more_vars)
        if exact.flat.exhausted
    ]
    if not bias.is_open:
        options.append(
            ("Adding enable_negation.", replace(bias, flags=bias.flags | {"enable_negation"}))
        )
        options.append(("Dropping the bias, so that constants and thresholds are in play,", Bias()))
    for advice, wider in options:
        roomier = Language(language.head, language.relations, wider, problem.background)
        search = Search(problem.explorer_for(roomier), exact.objective)
        search.run(lambda: POLISH / 2, most=POLISH)
        if search.errors < exact.errors:
            return f"{advice} would reach more of them."
    if not exact.flat.exhausted:
        return "The search gave up before it had tried every rule; --prove goes on to the end."
    return (
        f"No rule within max_vars {language.max_vars} and max_body {language.max_body} tells them"
        " from the negatives: raise those, add background knowledge"
        + (", or add enable_recursion." if not bias.allows("enable_recursion") else ".")
    )
