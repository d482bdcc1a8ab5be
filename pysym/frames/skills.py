"""Skills: sequences of actions that once reached a goal, and their rules."""

from typing import NamedTuple

from pysym.core.theory import ScoredRule
from pysym.envs.arc import CLICK
from pysym.errors import InputError
from pysym.frames.describe import Action, Fact
from pysym.frames.law_language import from_term, term
from pysym.frames.printing import KEY_BITS
from pysym.frames.soundness import is_fact
from pysym.logic.terms import TUPLE, Literal, Rule, Struct, atom, holds

_PRESS_BITS, _CLICK_BITS = 3, 15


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
        goal = " ".join(map(str, self.goal)).replace("_", " ")
        cost = KEY_BITS + sum(_PRESS_BITS if x < 0 else _CLICK_BITS for _, x, _ in self.actions)
        rule = Rule(head, (holds("frame", self.start),))
        return ScoredRule(rule, cost, 1, 0, f"skill: {goal}, in {len(steps)} steps")


def read_skill(rule: Rule) -> Skill:
    """The inverse of `Skill.rule`."""
    match rule:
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
    raise InputError(f"a skill is skill(Goal,(Step,...)) :- frame(Name), not {rule}")
