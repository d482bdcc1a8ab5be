"""What would explain more examples. Advice is followed here first, and given only if it helps."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from pysym.core.select import allows_rules
from pysym.errors import InputError
from pysym.relational.attempts import Attempts, Fit
from pysym.relational.bias.directives import Bias
from pysym.relational.knowledge.background import Background
from pysym.relational.loop import POLISH, search
from pysym.relational.search.generation import RuleSearch
from pysym.relational.search.problem import Problem

_WIDER = 2
"""By how much a limit is raised."""


def advice(attempts: Attempts) -> str:
    """The first change of mode or bias with which a run makes fewer errors; else why none."""
    problem, errors = attempts.problem, attempts.choice.errors
    if not allows_rules():
        return "select.lp allows no rule."
    if problem.background.dialect == "prolog" and (found := _for_recursion(attempts)):
        return found
    exact = _errors(problem, "exact") if attempts.fit == "noisy" else attempts.exact.errors
    if exact < errors:
        return "Rules that reach some of them cost more bits than they save; --exact prints them."
    for change, bias in _wider_biases(attempts):
        if _helps(attempts, bias):
            return f"{change} would reach more of them."
    if not attempts.choice.flat.exhausted:
        return "The search gave up before it had tried every rule; --prove searches on."
    language = problem.language
    return (
        f"No rule that reaches them was found within max_vars {language.max_vars}"
        f" and max_body {language.max_body}."
    )


def _for_recursion(attempts: Attempts) -> str | None:
    from pysym.relational.recursion.wider import recursion_advice

    if attempts.fit == "noisy" or attempts.choice.is_structured:
        return None
    with _on_trial(attempts.problem.background):
        return recursion_advice(attempts.problem, attempts.exact.objective)
    return None


@contextmanager
def _on_trial(background: Background) -> Iterator[None]:
    """A predicate that the bias leaves out may be unfit to call, and leaves no note."""
    notes, gaps = list(background.notes), list(background.gaps)
    try:
        with suppress(InputError):
            yield
    finally:
        background.notes, background.gaps = notes, gaps


def _helps(attempts: Attempts, bias: Bias) -> bool:
    errors = attempts.choice.errors
    with _on_trial(attempts.problem.background):
        wider = attempts.problem.with_bias(bias)
        # A short look rules out most changes before a whole run is spent on one.
        look = RuleSearch(wider.sweeper, attempts.exact.objective)
        look.run(POLISH / 2, most=POLISH)
        return look.errors < errors and _errors(wider, attempts.fit, plain=True) < errors
    return False


def _errors(problem: Problem, mode: Fit, plain: bool = False) -> int:
    search(trial := Attempts(problem, mode), plain=plain)
    return trial.choice.errors


def _wider_biases(attempts: Attempts) -> Iterator[tuple[str, Bias]]:
    language, bias = attempts.problem.language, attempts.problem.bias
    if attempts.choice.flat.exhausted or attempts.exact.flat.exhausted:
        body = {"max_body": language.max_body + _WIDER}
        variables = {"max_vars": language.max_vars + _WIDER}
        for limits in (body, variables, body | variables):
            words = " and ".join(f"{name} to {limit}" for name, limit in limits.items())
            yield f"Raising {words}", replace(bias, limits=bias.limits | limits)
    if not language.negation:
        yield "Adding enable_negation.", replace(bias, flags=bias.flags | {"enable_negation"})
    if not bias.is_open:
        yield "Dropping the bias, so that constants and thresholds are in play,", Bias()
