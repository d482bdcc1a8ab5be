"""The figures of a world's laws, counted by running the finished laws on all the evidence."""

from collections import Counter, defaultdict

from pysym.core import bits
from pysym.logic.matching import FactIndex, ground, index, solutions
from pysym.logic.terms import atom
from pysym.worlds.laws import induction
from pysym.worlds.laws.compiled import Dynamics, acts
from pysym.worlds.laws.operators import effective
from pysym.worlds.laws.transitions import StepCounts
from pysym.worlds.perceive.belief import NOTHING, Surroundings
from pysym.worlds.perceive.frame import Labels


def scored(model: Dynamics, evidence: StepCounts) -> list[induction.Law]:
    """The laws, each with the steps in which all that it claims happened, and the others in
    which it claims something. The search counts only what earlier laws left to explain."""

    def seen(context: Surroundings) -> Surroundings:
        return context.around(model.offsets)._replace(census=model.relevant(context.census))

    usual = evidence.step_cost()
    outcomes: dict[tuple[str, int, Surroundings], Counter[Labels]] = defaultdict(Counter)
    for ((context, change), arrival), count in evidence.steps.items():
        happened = change.effects.union(induction.motion_heads(change.motion))
        outcomes["does", arrival.action, seen(context)][happened] += count
        verdicts = frozenset(arrival.verdicts(usual))
        outcomes["did", arrival.action, seen(arrival.context)][verdicts] += count
    groups = defaultdict(list)
    for law in model.laws:
        groups[acts(law)].append(law)
    tally: Counter[tuple[induction.Law, bool]] = Counter()
    for (tense, action, context), counts in outcomes.items():
        facts = index([*context.facts(), atom(tense, action)])
        for law in groups[action if tense == "does" else None]:
            if claims := _claims(law, facts):
                for happened, count in counts.items():
                    tally[law, claims <= happened] += count
    return [law._replace(support=tally[law, True], errors=tally[law, False]) for law in model.laws]


def _claims(law: induction.Law, facts: FactIndex) -> Labels:
    ways = solutions(law.body, facts, {})
    return effective([ground(head, way) for way in ways for head in law.heads], facts)


def measure(model: Dynamics, evidence: StepCounts) -> dict[str, float]:
    """How many steps the laws get wrong, and the bits of what happened with and without them."""
    error = bits.exception(evidence.steps.total())
    usual = evidence.usual and min(
        evidence.usual, 0.0
    )  # the evidence leaves out any pay for staying alive
    wrong, raw, left = 0, 0.0, 0.0
    for ((context, change), arrival), count in evidence.steps.items():
        heads = len(change.effects) + len(induction.motion_heads(change.motion))
        price, verdicts = error + induction.EFFECT_BITS * heads, arrival.verdicts(usual)
        missed = model.forecast(context).changes.get(arrival.action, NOTHING) != change
        misjudged = model.verdicts(arrival.context, arrival.action) != set(verdicts)
        wrong += count * (missed or misjudged)
        left += count * (price * missed + error * misjudged)
        raw += count * (price * bool(heads) + error * bool(verdicts))
    return {"mispredicted": wrong, "data_bits": round(left, 1), "raw_bits": round(raw, 1)}
