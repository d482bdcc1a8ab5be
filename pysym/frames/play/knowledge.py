"""What an agent knows of a game besides its laws: endings, goals, skills, and trust in the laws."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import msgspec

from pysym.core.stored import Count, check, decode
from pysym.core.theory import ScoredRule, Theory
from pysym.errors import opening
from pysym.frames import storage
from pysym.frames.given import AGENT_HEADS
from pysym.frames.play.endings import COMPLETES, LOSES, Endings, vet_events
from pysym.frames.play.goals import GOAL, LevelGoals
from pysym.frames.play.skills import LiftedSkill, Skill, read_skill
from pysym.frames.play.trust import Trust
from pysym.induce.rules import as_edited, marks

MAX_PLANS = 4
"""How many lifted plans are kept: the latest. Many would make every step the next of one."""
_Tally = Annotated[float, msgspec.Meta(ge=0, le=100)]


class GameKnowledge:
    """Begins with the rules that a user has given, which learning adds to and never alters."""

    def __init__(self, given: Sequence[ScoredRule] = (), trust: Trust | None = None) -> None:
        self.given, self.trust = list(given), trust or Trust()
        self.endings = Endings([each.rule for each in _headed(given, COMPLETES, LOSES)])
        self.goals = LevelGoals(_headed(given, GOAL))
        skills = [read_skill(each.rule) for each in _headed(given, "skill")]
        self.skills = {skill.goal: skill for skill in skills if isinstance(skill, Skill)}
        self.plans = [skill for skill in skills if isinstance(skill, LiftedSkill)]
        self._given_skills, self._given_plans = set(self.skills), len(self.plans)

    def keep(self, skill: Skill | LiftedSkill) -> None:
        """Add a skill, unless a user has given one in its place."""
        if isinstance(skill, Skill):
            if skill.goal not in self._given_skills:
                self.skills[skill.goal] = skill
        elif skill.steps and skill not in self.plans:
            self.plans.append(skill)
            del self.plans[self._given_plans : -MAX_PLANS]

    def rules(self) -> list[ScoredRule]:
        """The user's rules, and then those learned."""
        plans = [plan.rule() for plan in self.plans[self._given_plans :]]
        skills = [s.rule() for goal, s in self.skills.items() if goal not in self._given_skills]
        return [*self.given, *self.goals.induced.values(), *self.endings.rules(), *plans, *skills]

    def state(self) -> str:
        """What is needed besides the rules, to go on learning."""
        codec = storage.Codec()
        state: dict[str, Any] = {"endings": self.endings.to_data(codec.encode)}
        state["skills"] = codec.encode([tuple(skill) for skill in self.skills.values()])
        state["trust"] = list(self.trust.record.items())
        return storage.packed({**state, "adopted": len(self.given), "marks": marks(self.rules())})

    @classmethod
    def of(cls, theory: Theory) -> Self:
        """That of a saved theory. If its rules have been edited, they all count as given."""
        rules, codec = agent_rules(theory), storage.Codec()
        if "agent" not in theory.state:
            return cls(as_edited(rules, ()))
        with opening(field="state.agent"):
            state = storage.unpacked(theory.state["agent"], ["endings", "skills"])
            count = decode(state.get("adopted", 0), Count, "adopted")
            skills = decode(codec.decode(state["skills"]), list[Skill], "skills")
            check(all(skill.is_sound for skill in skills), "skills", "one cannot be played")
            record = decode(
                state.get("trust", []), list[tuple[int, tuple[_Tally, _Tally]]], "trust"
            )
        known = cls(rules[:count])
        known.trust.record = dict(record)
        for skill in skills:
            known.keep(skill)
        with opening(field="state.agent"):
            with opening(field="endings"):
                known.endings.restore(state["endings"], codec.decode, vet_events)
            saved = decode(state.get("marks", marks(known.rules())), list[str], "marks")
        if marks(rules) != saved:
            return cls(as_edited(rules, saved), known.trust)
        learned = cls(rules[count:])
        known.goals.induced, known.plans = learned.goals.given, known.plans + learned.plans
        return known

    def skill_from(self, start: str) -> Skill | None:
        """A skill that completes a level from the frame of this name."""
        fits = (s for s in self.skills.values() if s.start == start and s.goal[0] == "complete")
        return next(fits, None)


def agent_rules(theory: Theory) -> list[ScoredRule]:
    """The rules of a theory that are no laws."""
    return [scored for scored in theory.rules if scored.rule.head.signature in AGENT_HEADS]


def _headed(rules: Sequence[ScoredRule], *names: str) -> list[ScoredRule]:
    return [scored for scored in rules if scored.rule.head.name in names]
