"""The weak constraints that the modes allow: a body, a weight and a level."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, product
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.las.general import with_constants
from pysym.las.scoring import scored
from pysym.las.space import RuleSpace
from pysym.las.task import VARIABLE, LasTask, PricedRule
from pysym.logic.heads import weak
from pysym.logic.printer import format_literal, format_rule, format_term
from pysym.logic.terms import COMPARISONS, WEAK, Literal, Rule, Struct, Term, Var, atom, variables
from pysym.logic.unification import standardised

DEFAULT_WEIGHTS = (1, -1)


class WeakFeature(NamedTuple):
    """A number for each answer set: the sum of `weight` over the instances of `body`."""

    body: tuple[Literal, ...]
    weight: Var | int

    @property
    def terms(self) -> list[Var]:
        return list(dict.fromkeys(var for each in self.body for var in variables(each.atom)))


class WeakOption(NamedTuple):
    feature: int
    factor: int
    level: int


class Charges(NamedTuple):
    """What weak constraints could charge one answer set."""

    totals: Counter[int]
    """Each feature's value."""
    tuples: list[tuple[int | None, int, int]]
    """A listed candidate, or None for the background, with a level and a weight."""


class WeakSpace(NamedTuple):
    features: list[WeakFeature]
    candidates: list[PricedRule]
    """First those of the modes, and then the listed ones."""
    options: list[WeakOption]
    """What each of the modes' candidates charges."""
    final: str
    """As in `Scores`."""


def weak_space(task: LasTask, deadline: Deadline) -> WeakSpace:
    """Every weak constraint of the task, with its price."""
    modes = with_constants(task, deadline)
    space, features, options = RuleSpace(modes, (), deadline), dict[WeakFeature, int](), {}
    weights = [_weight(task, each, space) for each in modes.weights or DEFAULT_WEIGHTS]
    for body in space.bodies(modes.preferences):
        body = tuple(sorted(body, key=lambda each: (each.atom.name in COMPARISONS, each.negated)))
        terms = WeakFeature(body, 1).terms
        for (factor, kind), level in product(weights, range(1, modes.levels + 1)):
            units: Sequence[Var | int] = (
                [v for v in terms if space.types[v] == kind] if kind else [1]
            )
            for unit in units:
                weight = factor if not kind else unit if factor > 0 else atom("-", unit)
                number = features.setdefault(WeakFeature(body, unit), len(features))
                options[Rule(weak(weight, level, terms), body)] = WeakOption(number, factor, level)
    priced, final = scored(task, list(options), deadline)
    listed = [each for each in modes.listed if each.rule.head.name == WEAK]
    return WeakSpace(list(features), priced + listed, [options[r] for r, _ in priced], final)


def picked(task: LasTask, space: WeakSpace, numbers: Iterable[int]) -> tuple[PricedRule, ...]:
    """These candidates. Each of the modes' gets a term of its own, as equal tuples count once."""
    chosen = sorted(numbers)
    made = [n for n in chosen if n < len(space.options)]
    listed = [space.candidates[n] for n in chosen if n >= len(space.options)]
    texts = [text for _, text in task.background] + [each.context for each in task.examples]
    texts += [format_rule(rule) for rule, _ in listed]
    tags = (tag for n in count(1) for tag in [f"weak{n}"] if not any(tag in t for t in texts))
    program = []
    for number, tag in zip(sorted(made, key=lambda n: -space.options[n].level), tags, strict=False):
        rule, cost = space.candidates[number]
        weight, level, *terms = rule.head.args
        tagged = Rule(weak(weight, level, [tag, *terms]), rule.body)
        program.append(PricedRule(standardised(tagged), cost))
    return (*program, *listed)


def charging_rules(space: WeakSpace, side: str, guard: str) -> str:
    """Rules for the instances of each feature on a side, and for what listed candidates charge."""

    def rule(head: str, terms: Sequence[Term], body: Sequence[Literal]) -> str:
        literals = [
            format_literal(each)
            if each.atom.name in COMPARISONS
            else f"{'not ' if each.negated else ''}holds({side},{format_term(each.atom)})"
            for each in body
        ]
        return f"{head},t({','.join(map(format_term, terms))})) :- {', '.join([*literals, guard])}."

    lines = [
        rule(f"instance({side},{number},{format_term(each.weight)}", each.terms, each.body)
        for number, each in enumerate(space.features)
    ]
    for number in range(len(space.options), len(space.candidates)):
        head, body = space.candidates[number].rule
        weight, level, *terms = head.args
        charge = f"{format_term(level)},{format_term(weight)}"
        lines.append(rule(f"incurs({side},{number},{charge}", terms, body))
    return "\n".join(lines)


def _weight(task: LasTask, weight: Term, space: RuleSpace) -> tuple[int, str]:
    """A `#weight` as a factor, and the type whose variable it multiplies, if any."""
    if isinstance(weight, int):
        return weight, ""
    if isinstance(weight, Struct) and weight.signature == (VARIABLE, 1):
        (weight,) = weight.args
    text = format_term(weight)
    if (kind := text.removeprefix("-")) not in space.types.values():
        raise InputError(f"{task.name}: #weight({text}) is neither a number nor a variable's type")
    return 1 if kind == text else -1, kind
