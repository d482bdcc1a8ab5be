"""A label store with its patterns in memory, kept in step with it and revised when that is due."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pysym.errors import InputError
from pysym.files import StrPath
from pysym.labels import feedback
from pysym.labels.arbiter import Arbiter
from pysym.labels.background import LabelBackground
from pysym.labels.evidence import LabelEvidence, PatternChanges
from pysym.labels.feature_notation import Notation
from pysym.labels.feedback import (
    SURPRISE,
    URGENT,
)
from pysym.labels.patterns import Pattern
from pysym.labels.store import Store
from pysym.solvers import encodings

MAX_PATTERNS = 300
"""How many learned patterns may be on trial: each slows every decision a little."""
WINDOW = 3000
"""How many of the latest verdicts learning looks at; half as many episodes and other signals."""
EAGER, PAUSE_SHARE, LONGEST_PAUSE = 100, 5, 20_000
"""Past the first `EAGER` decisions, a revision waits for one in `PAUSE_SHARE` of the number since
then, up to the longest pause. So searching stays a small share of a long stream's work."""


class LiveStore:
    """`arbiter` and `notation` follow the `store`, whichever process writes to it."""

    def __init__(self, path: StrPath, dump: bytes | None = None) -> None:
        self.store, self.lock = Store(path), threading.RLock()
        self.arbiter, self.notation = Arbiter([], None), Notation()
        self._version, self._network_id = -1, 0
        try:
            if dump:
                self.store.restore(dump)
            self.refresh()
        except InputError:
            self.store.close()
            raise

    def expire(self) -> None:
        """Have the next `refresh` read the patterns again."""
        self._version = -1

    def catch_up(self) -> None:
        """Follow the store, which in turn takes up a `first_match.lp` that has been replaced."""
        self.refresh()
        if encodings.is_replaced("first_match"):
            runner = encodings.encoding("first_match")
            self.set_program(replace(self.arbiter.background, first_match=runner))

    def set_program(self, background: LabelBackground, own: list[Pattern] | None = None) -> None:
        """Put a background in force, and with it any `own` patterns in place of the others."""
        if background == self.arbiter.background and own is None:
            return
        background.check()
        vetted = self.vetted(own or [], background)
        with self.writing(synced=True):
            self.store.set_document("background", background)
            if own is not None:
                self.store.adopt(vetted)
                self.store.begin_revision()
            for pattern in self.store.patterns(self.arbiter.patterns):
                if literal := background.lacks(pattern.checks):
                    if pattern.origin == "user":
                        raise InputError(f"the background lacks {literal}, in {pattern.rule}")
                    self.store.retire(pattern.id)
            self.expire()
        self.refresh()

    def vetted(self, own: list[Pattern], background: LabelBackground) -> list[Pattern]:
        """With their opening records. A background that fails on past signals is refused here."""
        verdicts, recent = self.store.verdicts(WINDOW), self.store.recent(WINDOW // 2)
        return LabelEvidence(verdicts, recent, own, background).vet(own)

    def revision_is_due(self) -> bool:
        """Whether enough has surprised the patterns, and long enough after the last revision."""
        surprises, decisions = self.store.since_revision()
        if not SURPRISE <= surprises < URGENT:
            return surprises >= URGENT
        pause = (self.store.last("decisions") - EAGER) // PAUSE_SHARE
        return decisions >= min(pause, LONGEST_PAUSE)

    def revise(self, afresh: bool = False) -> LabelEvidence:
        """Search outside any transaction, so that other processes go on meanwhile."""
        with self.writing():
            self.store.begin_revision()
        evidence = self.evidence()
        if apart := feedback.spellings_apart(self.store, evidence):
            with self.writing():
                for label, spellings in apart.items():
                    self.store.part(label, spellings)
                self.expire()
            self.refresh()
            evidence = self.evidence()
        if evidence.verdicts:
            self.apply(evidence.from_verdicts(self.arbiter.network, afresh))
        return evidence

    def evidence(self) -> LabelEvidence:
        """The latest verdicts and signals."""
        verdicts, recent = self.store.verdicts(WINDOW), self.store.recent(WINDOW // 2)
        return LabelEvidence(verdicts, recent, self.arbiter.patterns, self.arbiter.background)

    def apply(self, revision: PatternChanges) -> list[Pattern]:
        """Write the changes. Gives the patterns that were not there before."""
        with self.writing():
            for pattern in revision.narrowed:
                self.store.narrow(pattern)
            added = [pattern for pattern in revision.new if self.store.add_pattern(pattern)]
            for number, heir in revision.merged.items():
                self.store.merge(number, heir)
            self.store.note(revision.notes)
            self.store.retire_beyond(MAX_PATTERNS)
            self.expire()
        self.refresh()
        return added

    @contextmanager
    def writing(self, synced: bool = False) -> Iterator[None]:
        """One transaction, begun with memory up to date."""
        with self.lock:
            try:
                with self.store.writing(synced):
                    self.refresh()
                    yield
            except BaseException:
                self.expire()  # the store has rolled back, and memory must follow it
                raise

    def refresh(self) -> None:
        """Catch up with the store, if it has changed behind this object's back."""
        if (version := self.store.version()) != self._version:
            network = self.arbiter.network
            if (number := self.store.last("network")) != self._network_id:
                network = self.store.network()
            if (background := self.store.background()) == self.arbiter.background:
                background = self.arbiter.background  # which has been parsed
            patterns = self.store.patterns(self.arbiter.patterns)
            self.arbiter = Arbiter(patterns, network, background)
            self.notation.include(self.store.document("notation", Notation))
            self.notation.keep(self.arbiter.features)
            self._version, self._network_id = version, number
