"""Where the theory fails: the part of a law behind each miss, and what has never been tried."""

from collections.abc import Iterator
from typing import NamedTuple

from pysym.frames.apply import FrameOutcome
from pysym.frames.describe import Fact, Situation, is_gate
from pysym.frames.looks import Entity
from pysym.induce.descent import Descent
from pysym.induce.past import OnlineExample
from pysym.induce.refinement import OnlineLaw


class Miss(NamedTuple):
    """One thing that was mispredicted."""

    entity: Entity | None
    """None for the scene as a whole."""
    part: str
    """What failed: a law's "gate", "selector" or "transform", a gauge's "counter", or "unknown"
    where no law could have given the change."""
    law: OnlineLaw | None = None
    """The law that failed, if it is a learned one."""
    conditions: tuple[Fact, ...] = ()
    """Those that kept the law from firing."""


def diagnose(descent: Descent, outcome: FrameOutcome, examples: list[OnlineExample]) -> list[Miss]:
    """Set the laws' claims against the examples, which are in the order of their subjects."""
    subjects, misses = [*outcome.situation.scene.entities, None], []
    for i, aspect, transform, law, _ in outcome.claims:
        if aspect in examples[i].changes:
            if transform not in examples[i].changes[aspect]:
                misses.append(Miss(subjects[i], "transform", law))
        elif (aspect, transform) not in examples[i].harmless:
            # If another entity changed in this aspect, the gate was rightly open.
            selects = any(aspect in example.changes for example in examples)
            misses.append(Miss(subjects[i], "selector" if selects else "gate", law))
    claimed = {claim[:2] for claim in outcome.claims}
    for i, example in enumerate(examples):
        for aspect, explanations in example.changes.items():
            if (i, aspect) in claimed:
                continue
            if nearest := descent.nearest(set(example.conditions), aspect, explanations):
                law, stops = nearest
                part = "gate" if any(map(is_gate, stops)) else "selector"
                misses.append(Miss(subjects[i], part, law, tuple(stops)))
            else:
                misses.append(Miss(subjects[i], "unknown"))
    return misses


def gaps(descent: Descent, situation: Situation) -> Iterator[tuple[int, tuple[Fact, ...]]]:
    """The entities that this step puts in a situation never met, each with its conditions."""
    action: tuple[Fact, ...] = (("action", situation.action[0]),)
    for subject, entity in enumerate(situation.scene.entities):
        facts = situation.selectors[subject]
        wanted = [(*action, ("look", entity.look), *(f for f in facts if f == ("clicked",)))]
        wanted += [(("colour", entity.look.colour), fact) for fact in facts if fact[0] == "onto"]
        yield from ((subject, each) for each in wanted if not descent.times_seen(*each))
