"""Systematic exploration, for when no rule applies."""

import math
from collections import Counter
from collections.abc import Mapping

from pysym.textgames.cases import ActionCase, Trait
from pysym.textgames.turns import Action

FATAL = 8
"""How many fruitless tries one lost game counts for."""


class CommandExplorer:
    """Prefers what is new to this game, then what its text calls for or has seldom failed."""

    def __init__(self) -> None:
        self.wasted = Counter[str]()
        self.useful = Counter[str]()

    def shortlist(
        self, cases: Mapping[Action, ActionCase], tries: Mapping[Action, int]
    ) -> list[Action]:
        def dullness(action: Action, case: ActionCase) -> tuple[int, bool, int]:
            called_for = any(Trait("told", case.verb) in thing.marks for thing in case.things[:1])
            keys = _keys(case)
            odds = sum(math.log2((1 + self.wasted[k]) / (1 + 4 * self.useful[k])) for k in keys[1:])
            verb = math.log2((1 + self.wasted[keys[0]]) / (1 + 4 * self.useful[keys[0]]))
            score = odds / max(len(keys) - 1, 1) + verb / 2
            return tries.get(action, 0), not called_for, round(score)

        scores = {action: dullness(action, case) for action, case in cases.items()}
        least = min(scores.values())
        return [action for action, score in scores.items() if score == least]

    def note(self, case: ActionCase, useful: bool, fatal: bool = False) -> None:
        for key in _keys(case):
            (self.useful if useful else self.wasted)[key] += FATAL if fatal else 1


def _keys(case: ActionCase) -> list[str]:
    """The verb; then the verb with each note on its first thing, or else with its noun."""
    if not case.things:
        return [case.verb]
    thing, partner = case.things[0], "".join(other.meaning.head for other in case.things[1:])
    about = [mark.value for mark in thing.notes] or [thing.meaning.head]
    return [case.verb, *(f"{case.verb}/{each}/{partner}" for each in about)]
