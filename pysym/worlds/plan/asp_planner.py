"""Planning by answer sets: the laws, given a time argument, run beside `asp/plan.lp`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pysym.deadline import NEVER, Deadline
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, atom, holds, variables
from pysym.solvers import encodings
from pysym.solvers.asp_source import Source
from pysym.worlds.laws.compiled import Dynamics, compatible
from pysym.worlds.laws.law import Body, Law, label_of, looks_at
from pysym.worlds.perceive.belief import OUTSIDE, UNSEEN, Belief
from pysym.worlds.perceive.frame import distance, xy
from pysym.worlds.plan.horizons import plan_by_horizons

HORIZON = 40
_TIME = Var("Time")


def plan(
    model: Dynamics,
    belief: Belief,
    aim: Sequence[Body] | None,
    horizon: int = HORIZON,
    deadline: Deadline = NEVER,
) -> list[int] | None:
    """A shortest plan of at most `horizon` steps to the aim, or with none to the induced goal."""
    bodies = model.goals if aim is None else aim
    rules = [Rule(head, law.body) for law in model.laws for head in law.heads]
    rules += [Rule(atom("aim"), body) for body in bodies]
    offsets = {0j, *model.offsets}
    for fact in (literal.atom for body in bodies for literal in body):
        offsets.update(looks := looks_at(fact))
        if fact.name == "near" and not looks:
            offsets.update(model.frame.window)
    laws = Source("the laws and the goal", "\n".join(format_rule(_timed(rule)) for rule in rules))
    program = format_facts(atom("offset", *xy(each)) for each in offsets)
    names = {fact.name for rule in rules for fact, _ in rule.body} - COMPARISONS
    program += format_facts(atom("asked", name) for name in sorted(names))

    def facts(steps: int) -> str:
        return program + format_facts(_first_state(model, belief, int(model.stride) * steps))

    horizons = range(1 if aim is None else 0, horizon + 1)
    found = plan_by_horizons([encodings.source("plan"), laws], facts, "does", deadline, horizons)
    return None if found is None else [action for action in found if isinstance(action, int)]


def conserved(model: Dynamics, belief: Belief) -> dict[Struct, int]:
    """The labels that the laws only move, and how many of each there are."""
    counts = Counter(label for content in belief.cells.values() for label in content)
    moved = (x for x in model.made if all(_conserves(law, x) for law in model.laws))
    return {label: counts[label] for label in moved}


def _timed(rule: Rule) -> Rule:
    def timed(fact: Struct) -> Struct:
        return fact if fact.name in COMPARISONS else Struct(fact.name, (*fact.args, _TIME))

    body = (Literal(timed(fact), negated) for fact, negated in rule.body)
    return Rule(timed(rule.head), (holds("time", _TIME), *body))


def _first_state(model: Dynamics, belief: Belief, radius: int) -> Iterator[Struct]:
    yield from (atom("action", action) for action in model.actions)
    yield from (atom("now", fact, 0) for fact in belief.status)
    yield atom("pose", *xy(belief.place), *xy(belief.heading), 0)
    for place, content in belief.cells.items():
        yield from (atom("cell", label, *xy(place), 0) for label in content)
    yield from (atom("conserved", *pair) for pair in conserved(model, belief).items())
    radius += int(max(map(distance, (*model.offsets, *model.frame.window)), default=0))
    if model.frame.wraps and belief.box:
        radius += int(distance(belief.box[1] - belief.box[0]))
    for x in range(-radius, radius + 1):
        for y in range(abs(x) - radius, radius - abs(x) + 1):
            content = belief.at(place := belief.place + complex(x, y))
            if place == belief.place or (content is not UNSEEN and not belief.astray(place)):
                yield atom("ground", *xy(place), *xy(belief.fold(place)))
            if content is OUTSIDE:
                yield atom("beyond", *xy(place))


def _conserves(law: Law, label: Struct) -> bool:
    """Whether the law makes one of the label only where it deletes one, and so only moves it."""
    made = [head for head in law.heads if head.name in ("add", "become")]
    if not any(compatible(label, _subject(head)) for head in made):
        return True
    deleted = [_subject(head) for head in law.heads if head.name == "del"]
    return len(made) == 1 and label in deleted and not any(variables(label))


def _subject(effect: Struct) -> Term:
    return effect.args[1] if effect.name == "become" else label_of(effect).args[0]
