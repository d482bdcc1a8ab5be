"""Why the agent did what it did."""

from functools import lru_cache
from typing import NamedTuple

from pysym.textgames.cases import ladder
from pysym.textgames.chooser import Choice, Situation
from pysym.textgames.program import action_term
from pysym.wordnet import Sense


class Reason(NamedTuple):
    source: str
    """One of rule, background, guess, scout and fallback."""
    detail: str
    """The rule, the rewarded action that a guess resembles, or the fallback's name."""
    path: tuple[str, ...] = ()
    """The WordNet senses that lead from the thing's noun up to the class that mattered."""
    goal: str = ""
    """The action that this one prepares, if it is only a step towards another."""

    def __str__(self) -> str:
        goal = f"towards {self.goal}; " if self.goal else ""
        path = f" [{' > '.join(self.path)}]" if self.path else ""
        return f"{goal}{self.source}: {self.detail}{path}"


@lru_cache(maxsize=1 << 10)
def _names(path: tuple[Sense, ...]) -> tuple[str, ...]:
    return tuple(sense.name for sense in path) if len(path) > 1 else ()


def explain(choice: Choice, situation: Situation) -> Reason:
    knowledge, case = situation.knowledge, situation.case(choice.goal)
    goal = "" if choice.action == choice.goal else str(action_term(*choice.goal))
    rungs = ladder(case.things[0], knowledge.depth) if case.things else {}
    if choice.why == "guess":
        analogy = knowledge.analogy(case.signature)
        precedent = analogy.precedent(case) if analogy else None
        if precedent is None:
            return Reason("guess", "nothing like it has been rewarded", (), goal)
        source, detail = "guess", f"like {action_term(*precedent.action)}"
        classes = [c for t in precedent.things[:1] for c in ladder(t, knowledge.depth)]
    elif law := knowledge.advice(case, scouting=choice.why == "scout"):
        source, detail = choice.why, str(situation.writer.law(law, choice.why == "scout"))
        classes = [test.trait for test in law.tests if test.slot == 0 and not test.negated]
    else:
        return Reason("background", str(action_term(*choice.goal)), (), goal)
    path = next((rungs[trait] for trait in classes if trait in rungs), ())
    return Reason(source, detail, _names(path), goal)
