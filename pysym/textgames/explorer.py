"""Systematic exploration, for when no rule applies."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import groupby

from pysym.textgames.cases import ActionCase, Trait
from pysym.textgames.turns import Action

FATAL, USEFUL = 8, 4
"""How many fruitless tries one lost game counts for, and one useful try makes up for."""


class CommandExplorer:
    """Prefers what is new to this game, then what its text calls for or has seldom failed."""

    def __init__(self) -> None:
        self.wasted = Counter[str]()
        self.useful = Counter[str]()

    def tiers(
        self, cases: Mapping[Action, ActionCase], tries: Mapping[Action, int]
    ) -> list[list[Action]]:
        """The actions in groups of equals, those most worth a try first."""

        def dullness(action: Action, case: ActionCase) -> tuple[int, bool, int]:
            called_for = any(Trait("told", case.verb) in thing.marks for thing in case.things[:1])
            verb, *things = map(self._odds_against, _keys(case))
            score = sum(things) / max(len(things), 1) + verb / 2
            return tries.get(action, 0), not called_for, round(score)

        scores = {action: dullness(action, case) for action, case in cases.items()}
        ranked = sorted(scores, key=scores.__getitem__)
        return [list(tier) for _, tier in groupby(ranked, scores.__getitem__)]

    def note(self, case: ActionCase, useful: bool, fatal: bool = False) -> None:
        """Count what came of a try."""
        for key in _keys(case):
            (self.useful if useful else self.wasted)[key] += FATAL if fatal else 1

    def _odds_against(self, key: str) -> float:
        return math.log2((1 + self.wasted[key]) / (1 + USEFUL * self.useful[key]))


def _keys(case: ActionCase) -> list[str]:
    """The verb; then the verb with each note on its first thing, or else with its noun."""
    if not case.things:
        return [case.verb]
    thing, partner = case.things[0], "".join(other.meaning.head for other in case.things[1:])
    about = [mark.value for mark in thing.notes] or [thing.meaning.head]
    return [case.verb, *(f"{case.verb}/{each}/{partner}" for each in about)]
