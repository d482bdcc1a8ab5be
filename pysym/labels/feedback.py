"""Feedback on decisions: checking it, and entering it in the store and the patterns' records."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from pysym.errors import InputError, did_you_mean
from pysym.labels.arbiter import Arbiter
from pysym.labels.evidence import LabelEvidence
from pysym.labels.patterns import SOUND
from pysym.labels.signals import Features, Signal
from pysym.labels.store import SOURCES, Store
from pysym.tabular.classes import class_key, told_apart

BATCH = 1000
"""How many signals are matched at once: more are faster, and take more memory."""
SURPRISE, URGENT = 3, 10**9
"""Patterns are revised after so many unexplained rewards, and at once for a new label."""


class Decision(NamedTuple):
    """A label for one signal, and who gave it."""

    id: int
    """All that `reinforce` needs, in this process or another."""
    label: str | None
    """None when nothing fits."""
    confidence: float
    source: str
    """`rule` (an adopted or graduated pattern) or `trial`, where the theory gives this label. Else
    `vote`, `near` (a pattern almost holds), `network`, `none`, or the source of a taught label."""
    pattern: str | None
    """The rule that decides in the theory. None unless the source is `rule` or `trial`."""
    strength: float


def teach(store: Store, arbiter: Arbiter, pairs: Sequence[tuple[Signal, str]], source: str) -> bool:
    """Enter true labels, each in its usual spelling. Did that retire a pattern?"""
    known = {*store.labels(), *(pattern.label for pattern in arbiter.patterns)}
    usual = {class_key(label): label for label in sorted(known)}
    for label, _ in Counter(label for _, label in pairs).most_common():
        usual.setdefault(class_key(label), label)
    standing = []
    for signal, spelling in pairs:
        label = spelling if spelling in known else usual[class_key(spelling)]
        if store.add_label(signal.key, signal.text, label, source):
            standing.append((signal.features, label, 1.0))
        if label != spelling:
            store.add_spelling(spelling)
            store.add_surprises(1)
    retired = judge(store, arbiter, standing, SURPRISE)
    if {label for _, label, _ in standing} - {p.label for p in arbiter.patterns if p.right}:
        store.add_surprises(URGENT)
    return retired


def judge(
    store: Store, arbiter: Arbiter, verdicts: Sequence[tuple[Features, str, float]], urgency: int
) -> bool:
    """Update the record of each pattern that a verdict bears on. Did that retire one?"""
    last, changed, surprises = store.last("decisions"), {}, 0
    for first in range(0, len(verdicts), BATCH):
        batch = verdicts[first : first + BATCH]
        signals = arbiter.background.extend([features for features, _, _ in batch])
        matched = arbiter.matcher.strengths(signals)
        for strengths, (_, label, reward) in zip(matched, batch, strict=True):
            explained, contradicted = reward < 0, False
            for index in np.flatnonzero(strengths).tolist():
                pattern, strength = arbiter.patterns[index], float(strengths[index])
                if pattern.label == label or reward > 0:
                    earned = reward if pattern.label == label else -reward
                    explained |= strength == 1 and earned > 0
                    contradicted |= strength == 1 and earned < 0 and pattern.weight >= SOUND
                    demotions = pattern.demotions
                    pattern.judge(earned, strength, last)
                    if pattern.demotions > demotions:
                        store.withdraw_merged(pattern.id)
                    changed[index] = pattern
            if contradicted:
                surprises += SURPRISE
            elif not explained:
                surprises += urgency
    store.update(changed.values())
    store.add_surprises(surprises)
    arbiter.reweigh()
    return any(pattern.status == "retired" for pattern in changed.values())


def spellings_apart(store: Store, evidence: LabelEvidence) -> dict[str, list[str]]:
    """Spellings were taught as one label. For each label, those that the signals tell apart."""
    verdicts = evidence.verdicts
    if not verdicts or not (spelt := store.spellings(verdicts[0].id)):
        return {}
    numbers: dict[str, int] = {}
    codes = np.full(evidence.table.size, -1)
    for row, verdict in enumerate(verdicts):
        if verdict.source != "reward":
            codes[row] = numbers.setdefault(spelt.get(verdict.id, verdict.label), len(numbers))
    apart = told_apart(list(numbers), codes, evidence.table)
    merged = sorted({verdict.label for verdict in verdicts if spelt.get(verdict.id) in apart})
    return {label: [s for s in apart if class_key(s) == class_key(label)] for label in merged}


def to_label(label: object) -> str:
    """A label as the store keeps it."""
    if not isinstance(label, str | Integral) or not (text := str(label).strip()):
        raise InputError(f"a label must be a text that is not empty, not {label!r:.40}")
    if len(text) > 1000 or not text.isprintable():
        raise InputError(f"a label must be one line of at most 1,000 characters: {label!r:.40}")
    return text


def to_source(source: str) -> str:
    """One of the sources that may teach."""
    if source == "rule":
        raise InputError("a label of source 'rule' cannot be taught: only patterns make those")
    return one_of("source", source, SOURCES)


def to_reward(reward: object) -> float:
    """A reward, clipped to between -1 and 1."""
    if not isinstance(reward, Real) or isinstance(reward, bool) or reward != reward:
        raise InputError(
            f"a reward must be a number, +1 for right or -1 for wrong, not {reward!r:.40}"
        )
    return 1.0 if not reward < 1 else -1.0 if reward < -1 else float(reward)


def to_id(decision: object) -> int:
    """The id of a decision, or the id itself."""
    number = decision.id if isinstance(decision, Decision) else decision
    if not isinstance(number, Integral) or isinstance(number, bool):
        raise InputError(f"{decision!r:.40} is neither a decision nor a decision's id")
    return int(number)


def one_of(what: str, word: str, known: Sequence[str]) -> str:
    """The word, if it is known."""
    if word not in known:
        hint = did_you_mean(str(word), known)
        raise InputError(f"{what} {word!r} is not one of {', '.join(known)}{hint}")
    return word
