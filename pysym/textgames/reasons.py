"""Why the agent did what it did."""

from functools import lru_cache
from typing import NamedTuple

from pysym.logic.terms import Literal
from pysym.textgames.analogy import NO_CUE
from pysym.textgames.cases import ladder
from pysym.textgames.chooser import Choice, CommandChooser
from pysym.textgames.predicates import X, action_term, trait_atom
from pysym.wordnet import Sense


class Reason(NamedTuple):
    source: str
    """One of rule, background, guess, scout and fallback."""
    detail: str
    """The rule, the rule that a guess widens or its cue, or the fallback's name."""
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


def explain(choice: Choice, chooser: CommandChooser) -> Reason:
    """Credit a rule only if the rules alone single out the goal. Otherwise the analogy chose."""
    knowledge, case = chooser.knowledge, chooser.case(choice.goal)
    goal = "" if choice.action == choice.goal else str(action_term(*choice.goal))
    if choice.call and choice.why in ("text", "hint"):
        said = " ".join(choice.call.pending.clause.words)
        if choice.why == "hint":
            return Reason("guess", f'it may be what "{said}" calls for', (), goal)
        cause = chooser.called.get(choice.call)
        return Reason(
            "rule" if cause else "background", f'{cause or "calls_for"} ("{said}")', (), goal
        )
    rungs = ladder(case.things[0], knowledge.depth) if case.things else {}
    rule = {"rule": chooser.advised, "scout": chooser.scouts}.get(choice.why, {}).get(choice.goal)
    if choice.why == "guess" or (choice.why == "rule" and chooser.is_contested(choice.goal)):
        analogy = knowledge.analogy(case.signature)
        rivals = [chooser.case(action) for action in chooser.runners_up(choice.goal)]
        precedent = analogy.grounds(case, rivals) if analogy else NO_CUE
        if isinstance(precedent, str):
            return Reason("guess", precedent, (), goal)
        like = "".join(f" (rewarded for {thing.name})" for thing in precedent.case.things[:1])
        source, detail = "guess", f"widened from {precedent.rule}{like}"
        classes = (c for t in precedent.case.things[:1] for c in ladder(t, knowledge.depth))
    elif rule:
        source, detail = choice.why, str(rule)
        classes = (c for c in rungs if Literal(trait_atom(c, X, chooser.book.verbs)) in rule.body)
    else:
        return Reason("background", str(action_term(*choice.goal)), (), goal)
    path = next((rungs[trait] for trait in classes if trait in rungs), ())
    return Reason(source, detail, _names(path), goal)
