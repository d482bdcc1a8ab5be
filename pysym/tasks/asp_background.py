"""An `.lp` task, grounded: its background's facts and its examples."""

import re
from collections.abc import Mapping, Sequence

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.logic.terms import Struct
from pysym.relational.knowledge.facts import FactBase
from pysym.solvers.asp_source import Source, evaluate, labelled

_EXAMPLES = [(sign, arity) for sign in ("pos", "neg") for arity in (1, 2)]


def asp_background(
    background: Sequence[Source],
    examples: Sequence[Source],
    constants: Mapping[str, object],
    deadline: Deadline,
) -> FactBase:
    """Solve the background with the examples, which its rules may help to derive."""
    result = evaluate([*background, *examples], constants, deadline)
    given = [fact for fact in result.atoms if fact.signature in _EXAMPLES]
    facts = [fact for fact in result.atoms if fact.signature not in _EXAMPLES]
    if any(re.search(r"\b(?:pos|neg)\b", text) for _, text in background):
        # The saved model has no examples, so rules may use only what holds without them.
        facts = evaluate(background, constants, deadline).atoms
        own = set(facts)
        given = [fact for fact in given if fact not in own]
    deadline.check()
    base = FactBase(facts, background, constants, deadline)
    overrides = "".join(f"#const {k}={v}. [override]\n" for k, v in constants.items())
    base.text = labelled(background) + overrides
    for sign in ("pos", "neg"):
        base.set_examples(sign, _weights([fact for fact in given if fact.name == sign]))
    expected = {f"{name}/{arity}" for name, arity in (*base.positives, *base.negatives)}
    for indicator, where in result.undefined.items():
        if indicator not in expected:
            base.undefined(indicator, where)
    return base


def _weights(signed: Sequence[Struct]) -> dict[Struct, int]:
    weights: dict[Struct, int] = {}
    for fact in signed:
        first, weight = (*fact.args, 1)[:2]
        example = Struct(first) if isinstance(first, str) else first
        if not isinstance(example, Struct) or not example.name:
            raise InputError(f"{fact}: an example is an atom, as in {fact.name}(name(a,b))")
        if not isinstance(weight, int) or weight < 1:
            raise InputError(f"{fact}: an example's weight is a whole number above 0")
        weights[example] = max(weight, weights.get(example, 1))
    return weights
