"""What would explain more examples. Advice is followed here first, and given only if it helps."""

from collections.abc import Iterator
from dataclasses import replace

from pysym.errors import InputError
from pysym.ilp.bias import Bias
from pysym.ilp.problem import Problem
from pysym.ilp.search import Search
from pysym.ilp.strategy import POLISH, Mode, Strategy

_WIDER = 2
"""By how much a limit is raised."""


def advice(strategy: Strategy) -> str:
    """The first change of mode or bias with which a run makes fewer errors; else why none."""
    problem, errors = strategy.problem, strategy.choice.errors
    worth_a_run = strategy.mode == "noisy" or strategy.exact.errors < errors
    if worth_a_run and _errors(problem, "exact") < errors:
        return "Rules that reach some of them cost more bits than they save; --exact prints them."
    for change, bias in _wider_biases(strategy):
        if _helps(strategy, bias):
            return f"{change} would reach more of them."
    if not strategy.choice.flat.exhausted:
        return "The search gave up before it had tried every rule."
    language = problem.language
    return (
        f"No rule that reaches them was found within max_vars {language.max_vars}"
        f" and max_body {language.max_body}."
    )


def _helps(strategy: Strategy, bias: Bias) -> bool:
    background, errors = strategy.problem.background, strategy.choice.errors
    notes, gaps = list(background.notes), list(background.gaps)
    try:
        wider = strategy.problem.with_bias(bias)
        # A short look rules out most changes before a whole run is spent on one.
        look = Search(wider.explorer, strategy.exact.objective)
        look.run(lambda: POLISH / 2, most=POLISH)
        return look.errors < errors and _errors(wider, strategy.mode) < errors
    except InputError:  # a predicate that the bias leaves out may be unfit to call
        return False
    finally:
        background.notes, background.gaps = notes, gaps


def _errors(problem: Problem, mode: Mode) -> int:
    trial = Strategy(problem, mode, prove=False)
    trial.run()
    return trial.choice.errors


def _wider_biases(strategy: Strategy) -> Iterator[tuple[str, Bias]]:
    language, bias = strategy.problem.language, strategy.problem.bias
    if strategy.choice.flat.exhausted or strategy.exact.flat.exhausted:
        body = {"max_body": language.max_body + _WIDER}
        variables = {"max_vars": language.max_vars + _WIDER}
        for limits in (body, variables, body | variables):
            words = " and ".join(f"{name} to {limit}" for name, limit in limits.items())
            yield f"Raising {words}", replace(bias, limits=bias.limits | limits)
    if not bias.allows("enable_negation"):
        yield "Adding enable_negation.", replace(bias, flags=bias.flags | {"enable_negation"})
    if not bias.is_open:
        yield "Dropping the bias, so that constants and thresholds are in play,", Bias()
