"""A labeler at work on the bundled ops signals, beside an operator who knows the true causes."""

import random
from collections.abc import Iterator
from itertools import islice

from pysym.envs.ops_signals import LATE_CAUSE, ops_signals
from pysym.labels.labeler import Labeler

TAUGHT, BATCH, CHECKED, STAGES = 50, 20, 0.25, 6


def run_demo(labeler: Labeler, events: int, seed: int) -> Iterator[str]:
    """A line of narration for each stage."""
    rng, signals = random.Random(seed), ops_signals(seed, late_from=TAUGHT + events // 2)
    labeler.teach_many(islice(signals, TAUGHT))
    yield f"Taught {TAUGHT} labels. From here on, one decision in four is checked."
    yield f"Halfway, a new fault appears: {LATE_CAUSE}. The operator names it when checking."
    yield "  events   right  by graduated rules"
    done = 0
    for stage in range(1, STAGES + 1):
        labeler.train()
        size, right, ruled = events * stage // STAGES - done, 0, 0
        part = islice(signals, size)
        while batch := list(islice(part, BATCH)):
            decisions = labeler.decide_many([features for features, _ in batch])
            for decision, (_, cause) in zip(decisions, batch, strict=True):
                right, ruled = (
                    right + (decision.label == cause),
                    ruled + (decision.source == "rule"),
                )
                if rng.random() < CHECKED:
                    labeler.reinforce(decision, 1 if decision.label == cause else -1)
                    if cause == LATE_CAUSE and decision.label != cause:
                        labeler.correct(decision, cause)
        done += size
        if size:
            yield f"{done:8,} {right / size:7.1%} {ruled / size:7.1%}"
