"""Skills: the ways in which levels were completed, as actions and as lifted plans."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from pysym.core.theory import ScoredRule
from pysym.envs.arc import CLICK
from pysym.errors import InputError
from pysym.frames.describe import Action, Fact
from pysym.frames.law_language import EVENTS, from_term, term
from pysym.frames.printing import KEY_BITS
from pysym.frames.soundness import is_fact
from pysym.logic.terms import TUPLE, Literal, Rule, Struct, atom, holds

BEGINNING: Fact = ()
"""What comes before the first step of a lifted plan."""
MAX_STEPS = 12
"""A longer lifted plan keeps each of its steps once only."""
_PRESS_BITS, _CLICK_BITS, _EVENT_BITS = 3, 15, 8
_STEP_KINDS = ("press", "click", "meets", "covers")


class Skill(NamedTuple):
    """Actions that once reached a goal."""

    goal: Fact
    start: str
    """The name of the frame from which they did."""
    actions: tuple[Action, ...]

    @property
    def is_sound(self) -> bool:
        """Whether it has a goal, and steps that are presses or clicks."""
        steps = [kind >= 0 and (min(x, y) >= 0 or x == y == -1) for kind, x, y in self.actions]
        return is_fact(self.goal) and bool(steps) and all(steps)

    def rule(self) -> ScoredRule:
        """The skill as it is printed."""
        steps = [kind if x < 0 else atom("click", x, y) for kind, x, y in self.actions]
        head = atom("skill", term(self.goal), Struct(TUPLE, tuple(steps)))
        cost = KEY_BITS + sum(_PRESS_BITS if x < 0 else _CLICK_BITS for _, x, _ in self.actions)
        rule = Rule(head, (holds("frame", self.start),))
        return ScoredRule(rule, cost, 1, 0, f"skill: {_words(self.goal)}, in {len(steps)} steps")


class LiftedSkill(NamedTuple):
    """The events that completed a level, in order. They name colours and keys, and no place."""

    steps: tuple[Fact, ...]

    def rule(self) -> ScoredRule:
        """The skill as it is printed."""
        head = atom("skill", "complete", Struct(TUPLE, tuple(map(term, self.steps))))
        gloss = "skill for any level: " + ", then ".join(map(_words, self.steps))
        return ScoredRule(Rule(head, ()), _EVENT_BITS * len(self.steps), 1, 0, gloss)


def lifted(milestones: Iterable[Fact]) -> LiftedSkill:
    """The plan of some steps, given the milestone of each. What is repeated is said once."""
    steps = [step for step, _ in groupby(filter(None, milestones))]
    return LiftedSkill(tuple(steps if len(steps) <= MAX_STEPS else dict.fromkeys(steps)))


def sequels(skills: Iterable[LiftedSkill]) -> dict[Fact, set[Fact]]:
    """For each step of these plans, those that may come next. A step may be repeated."""
    found: dict[Fact, set[Fact]] = {BEGINNING: set()}
    for skill in skills:
        for step, following in pairwise([BEGINNING, *skill.steps]):
            found[step].add(following)
            found.setdefault(following, set()).add(following)
    return found


def read_skill(rule: Rule) -> Skill | LiftedSkill:
    """The inverse of `rule`, for either kind of skill."""
    match rule:
        case Rule(Struct("skill", ("complete", Struct("", steps))), ()):
            events = tuple(map(from_term, steps))
            if events and all(map(_is_step, events)):
                return LiftedSkill(events)
        case Rule(
            Struct("skill", (goal, Struct("", steps))),
            (Literal(Struct("frame", (str(start),)), False),),
        ):
            actions = []
            for step in steps:
                match step:
                    case int(kind):
                        actions.append((kind, -1, -1))
                    case Struct("click", (int(x), int(y))):
                        actions.append((CLICK, x, y))
            skill = Skill(from_term(goal), start, tuple(actions))
            if skill.is_sound and len(actions) == len(steps):
                return skill
    raise InputError(
        "a skill is skill(Goal,(Action,...)) :- frame(Name), or skill(complete,(Event,...)) with"
        f" events of the kinds {', '.join(_STEP_KINDS)}; not {rule}"
    )


def _is_step(event: Fact) -> bool:
    name, *args = event
    return name in _STEP_KINDS and len(args) == EVENTS[name] and all(type(a) is int for a in args)


def _words(fact: Fact) -> str:
    return " ".join(map(str, fact)).replace("_", " ")
