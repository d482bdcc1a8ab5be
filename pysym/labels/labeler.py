"""`Labeler`: patterns decide signals, earn their place, and label data for a network."""

import json
import os
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple, Self, TextIO

from pysym.core.outputs import EPISODES, replacing
from pysym.core.theory import Theory
from pysym.errors import InputError
from pysym.files import StrPath, read_text
from pysym.induce.background import named_files
from pysym.labels import episodes, feedback, syntax
from pysym.labels.arbiter import Ruling
from pysym.labels.asking import LabelQuestion as LabelQuestion
from pysym.labels.asking import questions
from pysym.labels.evidence import LabelEvidence, PatternChanges
from pysym.labels.feature_notation import Notation
from pysym.labels.feedback import (
    BATCH,
    one_of,
    to_id,
    to_label,
    to_reward,
    to_source,
)
from pysym.labels.feedback import Decision as Decision
from pysym.labels.live_store import WINDOW, LiveStore
from pysym.labels.network import INPUTS, MODELS, Network
from pysym.labels.patterns import Pattern
from pysym.labels.signals import Features, Signal, stored_features, to_signal
from pysym.labels.store import Listing
from pysym.logic.parser import parse_rules
from pysym.logic.terms import Struct
from pysym.solvers import asp_source
from pysym.tabular.cells import fold

ASKED_FROM, ASKED_AMONG = 1000, 200_000
"""Questions come from so many latest signals, and as many doubtful ones among so many more."""
TICK = 2e-6
"""The seconds between the stamps of one batch, which keep equal signals apart."""


class Training(NamedTuple):
    """What the network was trained on, and the patterns that it proposed."""

    verdicts: int
    rule_made: int
    proposed: list[Pattern]


class Labeler:
    """Labels signals, each a dict of numbers and strings. All that it knows is in one SQLite file.

    `patterns` is a `.lp` file of your own, to put on trial. `background` is ASP text, or the
    path of a `.lp` file, whose predicates patterns may use; the store keeps it until given another.
    `model` and `inputs` shape the network; without
    `rule_labels` it trains on verdicts alone. A network that is at least as sure as `override`
    overrules the graduated patterns that it knew at its training; with None, it never does.
    `clock` names the feature by which patterns look back; a signal that lacks it gets its time of
    arrival. By default it is the feature that rises along the stream, if any does.
    """

    def __init__(
        self,
        path: StrPath = ":memory:",
        *,
        patterns: StrPath | None = None,
        background: str | PathLike[str] | None = None,
        model: str = "logistic",
        inputs: Collection[str] = INPUTS,
        rule_labels: bool = True,
        override: float | None = 0.7,
        seed: int = 0,
        clock: str | None = None,
    ) -> None:
        one_of("model", model, MODELS)
        self.model, self.inputs = model, tuple(one_of("input", each, INPUTS) for each in inputs)
        if override is not None and not 0 < override <= 1:
            raise InputError("override must be a probability above 0")
        self.rule_labels, self.override, self.seed = rule_labels, override, seed
        if not isinstance(background, str | PathLike | None):
            raise InputError("background must be ASP text, or the path of a .lp file")
        if background and (files := named_files(background)):
            background = asp_source.read_background(files)
        if clock is not None and not (isinstance(clock, str) and clock and clock.isprintable()):
            raise InputError("clock must be the name of a feature")
        knowledge = None if background is None else str(background)
        if str(path) != ":memory:" and not os.path.exists(path) and (background or patterns):
            Labeler(patterns=patterns, background=background).close()  # a fault leaves no file
        self._live = LiveStore(path)
        try:
            if clock:
                self._live.set_clock(self.notation.names.get(fold(clock), clock))
            if knowledge is not None:
                self._live.set_program(replace(self._live.arbiter.background, knowledge=knowledge))
            if patterns:
                self.add_patterns(patterns)
        except InputError:
            self.close()
            raise

    def add_patterns(self, path: StrPath) -> None:
        """Put the patterns of a `.lp` file on trial."""
        rules = parse_rules(read_text(path), where=str(path))
        with self._live.lock:
            self._live.refresh()
            background = self._live.arbiter.background
            own = syntax.to_patterns(rules, background, str(path))
            self._live.apply(PatternChanges([], self._live.vetted(own, background), {}))

    def adopt(self, text: str, where: str = "the rules") -> Self:
        """Put these rules in force in place of the patterns. They outlast later learning."""
        with self._live.lock:
            theory = self.theory
            edited = theory.edited(text, where)
            background = self._live.arbiter.background.edited(edited.background)
            rules, own = [scored.rule for scored in edited.rules], None
            if rules != [scored.rule for scored in theory.rules]:
                own = syntax.to_patterns(rules, background, where)
            self._live.set_program(background, own)
        return self

    def decide(self, features: Features) -> Decision:
        """Label one signal, and store the decision."""
        return self.decide_many([features])[0]

    def decide_many(self, batch: Iterable[Features | Signal]) -> list[Decision]:
        """Much faster than one at a time. Every decision is stored before this returns."""
        batch, decisions = list(batch), []
        with self._live.lock:
            self.prepare()
            signals = self._timed(list(map(self.read, batch)))
            with self._live.writing():
                for first in range(0, len(signals), BATCH):
                    decisions += self._decide(signals[first : first + BATCH])
        return decisions

    def prepare(self, eager: bool = False) -> None:
        """Catch up with the store, and revise the patterns if that is due.

        If `eager`, labels that were just taught are learned from, however recent the last revision.
        """
        with self._live.lock:
            self._live.catch_up()
            if self._live.revision_is_due(eager):
                self._live.revise()

    def read(self, features: Features | Signal, taught: bool = False) -> Signal:
        """Features as a signal, read as the taught ones were."""
        if isinstance(features, Signal):
            return features
        arbiter = self._live.arbiter
        features = self.notation.read(features, () if taught else arbiter.compared)
        if clock := arbiter.background.lookout.clock:
            features = self.notation.dated(features, clock)
        return to_signal(features)

    def teach(self, features: Features, label: str, source: str = "hitl") -> None:
        """Learn the true label of a signal."""
        self.teach_many([(features, label)], source)

    def teach_many(
        self, examples: Iterable[tuple[Features | Signal, str]], source: str = "hitl"
    ) -> None:
        """Learn pairs of a signal and its true label, all or none."""
        to_source(source)
        given = [(features, to_label(label)) for features, label in examples]
        with self._live.lock:
            self._live.refresh()
            self.notation.learn(each for each, _ in given if not isinstance(each, Signal))
            signals = self._timed([self.read(each, True) for each, _ in given])
        with self._live.writing(synced=True):
            self._arrive(signals)
            self._teach(list(zip(signals, (label for _, label in given), strict=True)), source)
            self._live.store.set_document("notation", self.notation)

    def reinforce(self, decision: Decision | int, reward: float) -> None:
        """Say that a decision was right (above 0) or wrong (below 0), however long ago it was."""
        self.reinforce_many([(decision, reward)])

    def reinforce_many(self, rewards: Iterable[tuple[Decision | int, float]]) -> None:
        """Take pairs of a decision and its reward, all or none."""
        pairs = [(to_id(decision), to_reward(reward)) for decision, reward in rewards]
        with self._live.writing():
            verdicts = []
            for number, reward in pairs:
                key, text, label = self._live.store.decision(number)
                if (
                    label
                    and reward
                    and self._live.store.add_reward(number, key, text, label, reward)
                ):
                    verdicts.append((stored_features(text), label, reward))
            if feedback.judge(self._live.store, self._live.arbiter, verdicts, 1):
                self._live.expire()

    def correct(self, decision: Decision | int, label: str, source: str = "hitl") -> None:
        """Teach the true label of the signal that a decision was about."""
        to_source(source)
        with self._live.writing(synced=True):
            key, text, _ = self._live.store.decision(to_id(decision))
            self._teach([(Signal(text, key, stored_features(text)), to_label(label))], source)

    def ask(self, n: int = 10) -> list[LabelQuestion]:
        """At most `n` past decisions whose true labels would teach most, the best first.

        Answer each with `correct`. None is asked again once it is answered, or rewarded as right.
        """
        if not isinstance(n, Integral) or isinstance(n, bool) or n < 0:
            raise InputError(f"ask takes a number of questions from 0 up, not {n!r:.40}")
        with self._live.lock:
            self.prepare(eager=True)
            decisions = self._live.store.untaught(max(ASKED_FROM, min(n, WINDOW)), ASKED_AMONG)
            evidence, emitted = self.experience()
            # The stored network may be from before the last answers.
            network = self._trained(evidence, emitted if self.rule_labels else [], "logistic")
            return questions(n, decisions, evidence, self._live.arbiter, network)

    def train(self) -> Training:
        """Train the network afresh, and put on trial the patterns that it proposes."""
        with self._live.lock:
            self._live.catch_up()
            evidence = self._live.revise(afresh=True)
            emitted = episodes.latest(self._live.store, WINDOW // 2) if self.rule_labels else []
            patterns = self._live.arbiter.patterns
            if not (network := self._trained(evidence, emitted, self.model)):
                return Training(0, 0, [])
            network.newest = max((pattern.id for pattern in patterns), default=0)
            with self._live.writing():
                self._live.store.set_network(network.to_bytes())
            evidence.patterns = [p for p in patterns if p.label in evidence.labels]
            proposed = self._live.apply(evidence.from_network(network))
            return Training(len(evidence.verdicts), len(emitted), proposed)

    def experience(self) -> tuple[LabelEvidence, list[tuple[str, str]]]:
        """All that learning looks at: the latest verdicts and signals, and rule-made episodes."""
        with self._live.lock:
            self._live.refresh()
            return self._live.evidence(), episodes.latest(self._live.store, WINDOW // 2)

    def episodes(self) -> list[dict[str, Any]]:
        """The labels that stand: those taught, then those that graduated patterns emitted."""
        with self._live.lock:
            return list(episodes.standing(self._live.store))

    def export(self, to: StrPath | TextIO) -> int:
        """Write the episodes as JSON Lines, without holding them in memory; give their number."""
        if not isinstance(to, str | PathLike):
            with self._live.lock, closing(episodes.lines(self._live.store)) as lines:
                return sum(1 for line in lines if to.write(line))
        if self._live.store.is_at(to):
            raise InputError(f"{to} is the label store itself")
        with replacing(to, EPISODES) as scratch, scratch.open("w", encoding="utf-8") as file:
            return self.export(file)

    def patterns(self, retired: bool = False) -> list[Pattern]:
        """Those on trial and the graduated, each with its record; with `retired`, all."""
        with self._live.lock:
            self.prepare(eager=True)
            return self._live.store.patterns(self._live.arbiter.patterns, retired)

    def labels(self) -> list[str]:
        """Those that have been taught, or that a pattern gives."""
        with self._live.lock:
            patterns = self._live.arbiter.patterns
            return sorted({*self._live.store.labels(), *(pattern.label for pattern in patterns)})

    @property
    def notation(self) -> Notation:
        """How the taught features were written."""
        return self._live.notation

    @property
    def network(self) -> Network | None:
        """The one that was last trained, if any."""
        with self._live.lock:
            self._live.refresh()
            return self._live.arbiter.network

    def status(self) -> dict[str, Any]:
        """Counts of decisions, rewards and episodes, and how the network fares on new labels."""
        with self._live.lock:
            status = self._live.store.counts()
            status["episodes"]["rule"] = episodes.count_rule_made(self._live.store)
            status["network"] = None
            if network := self.network:
                # Only labels that were taught after its training: no guess and no rule is a test.
                tests = self._live.store.taught_since_training(WINDOW)
                signals = self._live.arbiter.background.stored([text for text, _ in tests])
                chances = network.probabilities(signals)
                right = [
                    row.any() and network.labels[row.argmax()] == label
                    for row, (_, label) in zip(chances, tests, strict=True)
                ]
                about = {"model": network.model, "parameters": network.parameters}
                status["network"] = about | {"tested": len(tests), "right": int(sum(right))}
            return status

    @property
    def theory(self) -> Theory:
        """The decision list that the next decision will run, so any revision due is made first."""
        with self._live.lock:
            self.prepare(eager=True)
            return syntax.to_theory(
                self._live.arbiter, self._live.store.document("listing", Listing).notes
            )

    def facts(self, features: Features) -> list[Struct]:
        """A signal, named 1, as the facts that `theory` reads."""
        with self._live.lock:
            self.prepare()
            [signal] = self._timed([self.read(features)])
            return syntax.facts_of(signal.features, self._live.arbiter)

    def close(self) -> None:
        """Let go of the store, which is always up to date."""
        self._live.store.close()

    def __contains__(self, decision: int) -> bool:
        with self._live.lock:
            return 0 < decision <= self._live.store.last("decisions")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy shares the file; a store in memory is copied whole."""
        path = self._live.store.path
        settings = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return {
            "settings": settings,
            "path": path,
            "data": self._live.store.dump() if path == ":memory:" else None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["settings"])
        self._live = LiveStore(state["path"], state["data"])

    def _trained(
        self, evidence: LabelEvidence, emitted: Sequence[tuple[str, str]], model: str
    ) -> Network | None:
        if not (training := evidence.training_set(emitted)).signals:
            return None
        bodies = [pattern.checks for pattern in self._live.arbiter.patterns]
        return Network.train(training, evidence.table, bodies, model, self.inputs, self.seed)

    def _timed(self, signals: list[Signal]) -> list[Signal]:
        """Each with its time of arrival, if the store stamps signals and it has none of its own."""
        self._live.settle_clock([signal.features for signal in signals[:1]])
        if not (lookout := self._live.arbiter.background.lookout).stamps:
            return signals
        now = max(time.time(), self._live.stamped)
        self._live.stamped = now + TICK * len(signals)
        return [
            signal
            if lookout.clock in signal.features
            else to_signal({**json.loads(signal.text), lookout.clock: round(now + TICK * at, 6)})
            for at, signal in enumerate(signals, 1)
        ]

    def _arrive(self, signals: Sequence[Signal]) -> None:
        lookout = self._live.arbiter.background.lookout
        self._live.store.arrive([signal.features for signal in signals], lookout)

    def _decide(self, signals: Sequence[Signal]) -> list[Decision]:
        self._arrive(signals)
        rulings = self._live.arbiter.rule([signal.features for signal in signals], self.override)
        taught = self._live.store.taught([signal.key for signal in signals])
        rows, decisions, fired = [], [], {}
        now, first = time.time(), self._live.store.last("decisions") + 1
        for number, ((text, key, _), ruling) in enumerate(
            zip(signals, rulings, strict=True), first
        ):
            if key in taught and taught[key][0] != ruling.label:  # noqa: SIM102
                if not (ruling.pattern and ruling.pattern.place):
                    ruling = Ruling(taught[key][0], 1.0, taught[key][1])
            label, confidence, source, pattern, strength = ruling
            credited = name = None
            if pattern:
                credited, name, fired[pattern.id] = pattern.id, pattern.name, pattern
                pattern.fired += 1
            rows.append((number, now, key, text, label, confidence, source, credited))
            decisions.append(Decision(number, label, confidence, source, name, strength))
        self._live.store.add_decisions(rows)
        self._live.store.update(fired.values())
        return decisions

    def _teach(self, pairs: Sequence[tuple[Signal, str]], source: str) -> None:
        if feedback.teach(self._live.store, self._live.arbiter, pairs, source):
            self._live.expire()
