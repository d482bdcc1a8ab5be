"""`Labeler`: patterns decide signals, earn their place, and label data for a network."""

import json
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple, Self, TextIO

import numpy as np

from pysym.core.outputs import EPISODES, replacing
from pysym.core.theory import Theory
from pysym.errors import InputError, did_you_mean
from pysym.files import StrPath
from pysym.labels import episodes, program
from pysym.labels.arbiter import Arbiter, Ruling
from pysym.labels.evidence import Evidence, Revision
from pysym.labels.network import INPUTS, MODELS, Network
from pysym.labels.notation import Notation
from pysym.labels.patterns import Pattern
from pysym.labels.signals import Features, Signal, stored_features, to_signal
from pysym.labels.store import SOURCES, Store
from pysym.logic.terms import Struct
from pysym.tables.classes import class_key, told_apart

BATCH = 1000
MAX_PATTERNS = 300
WINDOW = 3000
"""How many of the latest verdicts learning looks at; half as many episodes and other signals."""
SURPRISE, URGENT = 3, 10**9
"""Patterns are revised after so many unexplained verdicts, and at once for a new label."""


class Decision(NamedTuple):
    id: int
    """All that `reinforce` needs, in this process or another."""
    label: str | None
    """None when nothing fits."""
    confidence: float
    source: str
    """`rule` (a graduated pattern), `trial`, `near` (a pattern that almost holds), `network`,
    `none`, or the source of a label that was taught for these very features."""
    pattern: str | None
    strength: float


class Training(NamedTuple):
    verdicts: int
    rule_made: int
    proposed: list[Pattern]


class Labeler:
    """Labels signals, each a dict of numbers and strings. All that it knows is in one SQLite file.

    `patterns` is a `.lp` file of your own. `model` and `inputs` shape the network; without
    `rule_labels` it trains on verdicts alone. A network that is at least as sure as `override`
    overrules the graduated patterns that it knew at its training; with None, it never does.
    """

    def __init__(
        self,
        path: StrPath = ":memory:",
        *,
        patterns: StrPath | None = None,
        model: str = "logistic",
        inputs: Collection[str] = INPUTS,
        rule_labels: bool = True,
        override: float | None = 0.7,
        seed: int = 0,
    ) -> None:
        _one_of("model", model, MODELS)
        self.model, self.inputs = model, tuple(_one_of("input", each, INPUTS) for each in inputs)
        if override is not None and not 0 < override <= 1:
            raise InputError("override must be a probability above 0")
        self.rule_labels, self.override, self.seed = rule_labels, override, seed
        own = program.read_patterns(patterns) if patterns else []
        self._open(path)
        if own:
            verdicts = self._store.verdicts(WINDOW)
            self._adopt(Revision([], Evidence(verdicts, [], own).vet(own), {}))

    def decide(self, features: Features) -> Decision:
        return self.decide_many([features])[0]

    def decide_many(self, batch: Iterable[Features | Signal]) -> list[Decision]:
        """Much faster than one at a time. Every decision is stored before this returns."""
        batch, decisions = list(batch), []
        with self._lock:
            self.prepare()
            signals = list(map(self.read, batch))
            with self._writing():
                for first in range(0, len(signals), BATCH):
                    decisions += self._decide(signals[first : first + BATCH])
        return decisions

    def prepare(self) -> None:
        """Catch up with the store, and revise the patterns if that is due."""
        with self._lock:
            self._refresh()
            if self._revision_is_due():
                self._revise()

    def read(self, features: Features | Signal, taught: bool = False) -> Signal:
        """Features as a signal, read as the taught ones were."""
        if isinstance(features, Signal):
            return features
        return to_signal(self.notation.read(features, () if taught else self._arbiter.compared))

    def teach(self, features: Features, label: str, source: str = "hitl") -> None:
        self.teach_many([(features, label)], source)

    def teach_many(
        self, examples: Iterable[tuple[Features | Signal, str]], source: str = "hitl"
    ) -> None:
        to_source(source)
        given = [(features, to_label(label)) for features, label in examples]
        with self._writing(synced=True):
            self.notation.learn(each for each, _ in given if not isinstance(each, Signal))
            self._teach([(self.read(each, True), label) for each, label in given], source)
            self._store.set_notation(json.dumps(self.notation.to_data()))

    def reinforce(self, decision: Decision | int, reward: float) -> None:
        """Say that a decision was right (above 0) or wrong (below 0), however long ago it was."""
        self.reinforce_many([(decision, reward)])

    def reinforce_many(self, rewards: Iterable[tuple[Decision | int, float]]) -> None:
        pairs = [(_number(decision), to_reward(reward)) for decision, reward in rewards]
        with self._writing():
            verdicts = []
            for number, reward in pairs:
                key, text, label = self._store.decision(number)
                if label and reward and self._store.add_reward(number, key, text, label, reward):
                    verdicts.append((stored_features(text), label, reward))
            self._judge(verdicts, 1)

    def correct(self, decision: Decision | int, label: str, source: str = "hitl") -> None:
        """Teach the true label of the signal that a decision was about."""
        to_source(source)
        with self._writing(synced=True):
            key, text, _ = self._store.decision(_number(decision))
            self._teach([(Signal(text, key, stored_features(text)), to_label(label))], source)

    def train(self) -> Training:
        """Train the network afresh, and put on trial the patterns that it proposes."""
        with self._lock:
            evidence = self._revise(afresh=True)
            emitted = episodes.latest(self._store, WINDOW // 2) if self.rule_labels else []
            lesson, patterns = evidence.lesson(emitted), self._arbiter.patterns
            if not lesson.signals:
                return Training(0, 0, [])
            bodies = [pattern.checks for pattern in patterns]
            network = Network.train(
                lesson, evidence.table, bodies, self.model, self.inputs, self.seed
            )
            network.newest = max((pattern.id for pattern in patterns), default=0)
            with self._writing():
                self._store.set_network(network.to_bytes())
            evidence.patterns = [p for p in patterns if p.label in evidence.labels]
            proposed = self._adopt(evidence.from_network(network))
            return Training(len(evidence.verdicts), len(emitted), proposed)

    def experience(self) -> tuple[Evidence, list[tuple[str, str]]]:
        """All that learning looks at: the latest verdicts and signals, and rule-made episodes."""
        with self._lock:
            self._refresh()
            return self._evidence(), episodes.latest(self._store, WINDOW // 2)

    def episodes(self) -> list[dict[str, Any]]:
        """The labels that stand: those taught, then those that graduated patterns emitted."""
        with self._lock:
            return list(episodes.standing(self._store))

    def export(self, to: StrPath | TextIO) -> int:
        """Write the episodes as JSON Lines, without holding them in memory; give their number."""
        if not isinstance(to, str | PathLike):
            with self._lock, closing(episodes.lines(self._store)) as lines:
                return sum(1 for line in lines if to.write(line))
        if self._store.is_at(to):
            raise InputError(f"{to} is the label store itself")
        with replacing(to, EPISODES) as scratch, scratch.open("w", encoding="utf-8") as file:
            return self.export(file)

    def patterns(self, retired: bool = False) -> list[Pattern]:
        with self._lock:
            return self._store.patterns(self._arbiter.patterns, retired)

    @property
    def network(self) -> Network | None:
        with self._lock:
            self._refresh()
            return self._arbiter.network

    def status(self) -> dict[str, Any]:
        """Counts of decisions, rewards and episodes, and how the network fares on new labels."""
        with self._lock:
            status = self._store.counts()
            status["episodes"]["rule"] = episodes.count_rule_made(self._store)
            status["network"] = None
            if network := self.network:
                # Only labels that were taught after its training: no guess and no rule is a test.
                tests = self._store.taught_since_training(WINDOW)
                chances = network.probabilities([stored_features(text) for text, _ in tests])
                right = [
                    row.any() and network.labels[row.argmax()] == label
                    for row, (_, label) in zip(chances, tests, strict=True)
                ]
                about = {"model": network.model, "parameters": network.parameters}
                status["network"] = about | {"tested": len(tests), "right": int(sum(right))}
            return status

    @property
    def theory(self) -> Theory:
        """The patterns as a decision list: the graduated first, each kind by falling weight."""
        return program.to_theory(self.patterns())

    def facts(self, features: Features) -> list[Struct]:
        """A signal, named 1, as the facts that `theory` reads."""
        return program.signal_facts(self.read(features).features, self.patterns())

    def close(self) -> None:
        self._store.close()

    def __contains__(self, decision: int) -> bool:
        with self._lock:
            return 0 < decision <= self._store.last("decisions")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy shares the file; a store in memory is copied whole."""
        path = self._store.path
        settings = {name: value for name, value in vars(self).items() if name[0] != "_"}
        del settings["notation"]
        return {
            "settings": settings,
            "path": path,
            "data": path == ":memory:" and self._store.dump(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["settings"])
        self._open(state["path"])
        if state["data"]:
            self._store.restore(state["data"])
            self._version = -1
            self._refresh()

    def _open(self, path: StrPath) -> None:
        self._store, self._lock = Store(path), threading.RLock()
        self._arbiter, self._version, self._network_id = Arbiter([], None), -1, 0
        self.notation = Notation()
        try:
            self._refresh()
        except InputError:
            self.close()
            raise

    def _decide(self, signals: Sequence[Signal]) -> list[Decision]:
        rulings = self._arbiter.rule([signal.features for signal in signals], self.override)
        taught = self._store.taught([signal.key for signal in signals])
        rows, decisions, fired = [], [], {}
        now, first = time.time(), self._store.last("decisions") + 1
        for number, ((text, key, _), ruling) in enumerate(
            zip(signals, rulings, strict=True), first
        ):
            if key in taught and taught[key][0] != ruling.label:
                ruling = Ruling(taught[key][0], 1.0, taught[key][1])
            label, confidence, source, pattern, strength = ruling
            if pattern:
                fired[pattern.id] = pattern
                pattern.fired += 1
            rows.append((number, now, key, text, label, confidence, source, pattern and pattern.id))
            name = pattern.name if pattern else None
            decisions.append(Decision(number, label, confidence, source, name, strength))
        self._store.add_decisions(rows)
        self._store.update(fired.values())
        return decisions

    def _teach(self, pairs: Sequence[tuple[Signal, str]], source: str) -> None:
        known = {*self._store.labels(), *(pattern.label for pattern in self._arbiter.patterns)}
        usual = {class_key(label): label for label in sorted(known)}
        for label, _ in Counter(label for _, label in pairs).most_common():
            usual.setdefault(class_key(label), label)
        standing = []
        for signal, spelling in pairs:
            label = spelling if spelling in known else usual[class_key(spelling)]
            if self._store.add_label(signal.key, signal.text, label, source):
                standing.append((signal.features, label, 1.0))
            if label != spelling:
                self._store.add_spelling(spelling)
                self._store.add_surprises(1)
        self._judge(standing, SURPRISE)
        if {label for _, label, _ in standing} - {
            p.label for p in self._arbiter.patterns if p.right
        }:
            self._store.add_surprises(URGENT)

    def _judge(self, verdicts: Sequence[tuple[Features, str, float]], urgency: int) -> None:
        """Update the record of each pattern that a verdict bears on, whoever made the decision."""
        patterns, last, changed = self._arbiter.patterns, self._store.last("decisions"), {}
        surprises, remaining = 0, iter(verdicts)
        while batch := list(islice(remaining, BATCH)):
            matched = self._arbiter.matcher.strengths([features for features, _, _ in batch])
            for strengths, (_, label, reward) in zip(matched, batch, strict=True):
                explained, betrayed = reward < 0, False
                for index in np.flatnonzero(strengths).tolist():
                    pattern, strength = patterns[index], float(strengths[index])
                    if pattern.label == label or reward > 0:
                        earned = reward if pattern.label == label else -reward
                        explained |= strength == 1 and earned > 0
                        betrayed |= strength == 1 and earned < 0 and pattern.weight >= 0.8
                        demotions = pattern.demotions
                        pattern.judge(earned, strength, last)
                        if pattern.demotions > demotions:
                            self._store.withdraw_merged(pattern.id)
                        changed[index] = pattern
                surprises += SURPRISE if betrayed else urgency * (not explained)
        self._store.update(changed.values())
        self._store.add_surprises(surprises)
        self._arbiter.reweigh()
        if any(pattern.status == "retired" for pattern in changed.values()):
            self._version = -1

    def _revision_is_due(self) -> bool:
        """A long stream waits longer, so that searching stays a small share of the work."""
        surprises, decisions = self._store.since_revision()
        if not SURPRISE <= surprises < URGENT:
            return surprises >= URGENT
        return decisions >= min(self._store.last("decisions") // 5 - 20, 20_000)

    def _revise(self, afresh: bool = False) -> Evidence:
        """Search outside any transaction, so that other processes go on meanwhile."""
        with self._writing():
            self._store.begin_revision()
        evidence = self._evidence()
        if self._part_spellings(evidence):
            evidence = self._evidence()
        if evidence.verdicts:
            self._adopt(evidence.from_verdicts(self._arbiter.network, afresh))
        return evidence

    def _part_spellings(self, evidence: Evidence) -> bool:
        """Spellings were taught as one label. Do the signals tell some of them apart after all?"""
        verdicts = evidence.verdicts
        if not (spelt := self._store.spellings(verdicts[0].id) if verdicts else {}):
            return False
        numbers: dict[str, int] = {}
        codes = np.full(evidence.table.size, -1)
        for row, verdict in enumerate(verdicts):
            if verdict.source != "reward":
                codes[row] = numbers.setdefault(spelt.get(verdict.id, verdict.label), len(numbers))
        apart = told_apart(list(numbers), codes, evidence.table)
        merged = {verdict.label for verdict in verdicts if spelt.get(verdict.id) in apart}
        with self._writing():
            for label in sorted(merged):
                self._store.part(label, [s for s in apart if class_key(s) == class_key(label)])
                self._version = -1
        self._refresh()
        return bool(merged)

    def _evidence(self) -> Evidence:
        verdicts, recent = self._store.verdicts(WINDOW), self._store.recent(WINDOW // 2)
        return Evidence(verdicts, recent, self._arbiter.patterns)

    def _adopt(self, revision: Revision) -> list[Pattern]:
        with self._writing():
            for pattern in revision.narrowed:
                self._store.narrow(pattern)
            added = [pattern for pattern in revision.new if self._store.add_pattern(pattern)]
            for number, heir in revision.merged.items():
                self._store.merge(number, heir)
            self._store.retire_beyond(MAX_PATTERNS)
            self._version = -1
        self._refresh()
        return added

    @contextmanager
    def _writing(self, synced: bool = False) -> Iterator[None]:
        with self._lock:
            try:
                with self._store.writing(synced):
                    self._refresh()
                    yield
            except BaseException:
                self._version = -1  # the store has rolled back, and memory must follow it
                raise

    def _refresh(self) -> None:
        """Catch up with the store, if it has changed behind this object's back."""
        if (version := self._store.version()) != self._version:
            network = self._arbiter.network
            if (number := self._store.last("network")) != self._network_id:
                network = self._store.network()
            self._arbiter = Arbiter(self._store.patterns(self._arbiter.patterns), network)
            self.notation.include(self._store.notation())
            self.notation.keep(self._arbiter.features)
            self._version, self._network_id = version, number


def to_label(label: object) -> str:
    if not isinstance(label, str | Integral) or not (text := str(label).strip()):
        raise InputError(f"a label must be a text that is not empty, not {label!r:.40}")
    if len(text) > 1000 or not text.isprintable():
        raise InputError(f"a label must be one line of at most 1,000 characters: {label!r:.40}")
    return text


def to_source(source: str) -> str:
    if source == "rule":
        raise InputError("a label of source 'rule' cannot be taught: only patterns make those")
    return _one_of("source", source, SOURCES)


def to_reward(reward: object) -> float:
    if not isinstance(reward, Real) or isinstance(reward, bool) or reward != reward:
        raise InputError(
            f"a reward must be a number, +1 for right or -1 for wrong, not {reward!r:.40}"
        )
    return 1.0 if not reward < 1 else -1.0 if reward < -1 else float(reward)


def _number(decision: Decision | int) -> int:
    number = decision.id if isinstance(decision, Decision) else decision
    if not isinstance(number, Integral) or isinstance(number, bool):
        raise InputError(f"{decision!r:.40} is neither a decision nor a decision's id")
    return int(number)


def _one_of(what: str, word: str, known: Sequence[str]) -> str:
    if word not in known:
        hint = did_you_mean(str(word), known)
        raise InputError(f"{what} {word!r} is not one of {', '.join(known)}{hint}")
    return word
