"""Where the theory fails: the part of a law behind each miss, and what has never been tried."""

from collections.abc import Iterator
from typing import NamedTuple

from pysym.frames.describe import GATES, Fact, Situation
from pysym.frames.looks import Entity
from pysym.induce.descent import Descent, Example, Law


class Miss(NamedTuple):
    entity: Entity | None
    """None for the scene as a whole."""
    part: str
    """What failed: a law's "gate", "selector" or "transform", a gauge's "counter", or "unknown"
    where no law could have given the change."""
    law: Law | None = None
    conditions: tuple[Fact, ...] = ()
    """Those that kept the law from firing."""


def blame(
    descent: Descent, situation: Situation, claims: list[tuple[int, Law]], examples: list[Example]
) -> list[Miss]:
    """Set the laws' claims against the examples, which are in the order of their subjects."""
    subjects, misses = [*situation.scene.entities, None], []
    right = {law for i, law in claims if law.explanation in examples[i].changes.get(law.aspect, ())}
    for i, law in claims:
        changes, effect = examples[i].changes, (law.aspect, law.explanation)
        if law.aspect in changes:
            if law.explanation not in changes[law.aspect]:
                misses.append(Miss(subjects[i], "transform", law))
        elif effect not in examples[i].harmless:
            # If the law was right about another entity, its gate was rightly open.
            selects = law in right or any(a == law.aspect for e in examples for a in e.changes)
            misses.append(Miss(subjects[i], "selector" if selects else "gate", law))
    claimed = {(i, law.aspect) for i, law in claims}
    for i, example in enumerate(examples):
        for aspect, explanations in example.changes.items():
            if (i, aspect) in claimed:
                continue
            if nearest := descent.nearest(set(example.conditions), aspect, explanations):
                law, stops = nearest
                part = "gate" if any(fact[0] in GATES for fact in stops) else "selector"
                misses.append(Miss(subjects[i], part, law, tuple(stops)))
            else:
                misses.append(Miss(subjects[i], "unknown"))
    return misses


def gaps(descent: Descent, situation: Situation) -> Iterator[tuple[int, tuple[Fact, ...]]]:
    """The entities that this step puts in a situation never met, each with its conditions."""
    action: tuple[Fact, ...] = (("action", situation.action[0]),)
    for subject, entity in enumerate(situation.scene.entities):
        facts = situation.selectors[subject]
        wanted = [(*action, ("look", entity.look), *([("clicked",)] * (("clicked",) in facts)))]
        wanted += [(("colour", entity.look.colour), fact) for fact in facts if fact[0] == "onto"]
        yield from ((subject, each) for each in wanted if not descent.times_seen(*each))
