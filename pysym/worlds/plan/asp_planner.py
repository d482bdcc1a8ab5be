"""Planning by answer sets: the laws, given a time argument, run beside `asp/plan.lp`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, atom, holds, variables
from pysym.solvers import encodings
from pysym.solvers.asp_source import Source, answer_set
from pysym.worlds.laws.compiled import Dynamics, compatible
from pysym.worlds.laws.law import Body, Law, label_of, offset_of
from pysym.worlds.perceive.belief import OUTSIDE, UNSEEN, Belief
from pysym.worlds.perceive.frame import distance, xy

HORIZON = 40
_TIME = Var("Time")


def plan(
    model: Dynamics, belief: Belief, aim: Sequence[Body] | None, horizon: int = HORIZON
) -> list[int] | None:
    """A shortest plan of at most `horizon` steps to the aim, or with none to the induced goal."""
    bodies = model.goals if aim is None else aim
    rules = [Rule(head, law.body) for law in model.laws for head in law.heads]
    rules += [Rule(atom("aim"), body) for body in bodies]
    offsets = {0j, *model.offsets}
    for fact in (
        literal.atom for body in bodies for literal in body if literal.atom.name == "near"
    ):
        offsets.update(model.frame.window if (offset := offset_of(fact)) is None else [offset])
    laws = Source("the laws and the goal", "\n".join(format_rule(_timed(rule)) for rule in rules))
    program = format_facts(atom("offset", *xy(each)) for each in offsets)
    for steps in range(1 if aim is None else 0, horizon + 1):
        facts = format_facts(_first_state(model, belief, int(model.stride) * steps))
        if (
            answer := answer_set(
                [encodings.source("plan"), laws], program + facts, {"horizon": steps}
            )
        ) is not None:
            timed = sorted(x.args[::-1] for x in answer if x.signature == ("does", 2))
            return [action for _, action in timed if isinstance(action, int)]
    return None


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
    counts = Counter(label for content in belief.cells.values() for label in content)
    for label in dict.fromkeys(model.made):
        if all(_conserves(law, label) for law in model.laws):
            yield atom("conserved", label, counts[label])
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
