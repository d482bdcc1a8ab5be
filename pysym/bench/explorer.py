"""A control for the curious agent: the same agent, with the rules that it would learn hidden.

What is left is its graph of the frames seen, its counts of novelty, and the gauges.
"""

import math
from collections.abc import Sequence
from typing import Any

from pysym.frames.agent import CuriousAgent
from pysym.frames.describe import Fact
from pysym.frames.model import FrameModel, Report
from pysym.frames.play.endings import Endings
from pysym.frames.play.goals import LevelGoals
from pysym.frames.play.knowledge import GameKnowledge
from pysym.frames.play.skills import LiftedSkill, Skill


class _NoLaws(FrameModel):
    def learn(self, *step: Any, revise: bool = True) -> Report:
        return super().learn(*step, revise=False)


class _NoGoals(LevelGoals):
    def prices(self, conditions: Sequence[Fact | None]) -> list[float]:
        return [math.inf] * len(conditions)


class _NoEndings(Endings):
    def note(self, happening: list[Fact], ending: str | None) -> bool:
        return False


class _NoKnowledge(GameKnowledge):
    def __init__(self) -> None:
        super().__init__()
        self.goals, self.endings = _NoGoals(), _NoEndings()

    def keep(self, skill: Skill | LiftedSkill) -> None:
        pass


def explorer(seed: int) -> CuriousAgent:
    """An agent with no laws, goals, guesses at goals, endings or skills."""
    agent = CuriousAgent(_NoLaws(), seed)
    agent.knowledge = _NoKnowledge()
    agent.reset()
    return agent
