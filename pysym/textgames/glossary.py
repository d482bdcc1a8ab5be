"""A game's own words for its commands, as when "fry the egg" means `cook egg with stove`.

Such a word begins a line of a list, and is no command's verb. The glossary says which reading of
the line to try. What pays becomes an example for the `calls_for` rules.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pysym.textgames.calls import ClauseCall

MAX_GLOSSES = 1200


class VerbHabits(NamedTuple):
    known: set[str]
    """The verbs of all the commands seen so far."""
    inert: set[str]
    """Those that have never changed anything."""
    risky: set[str]
    """Those that have lost a game."""
    handling: set[str]
    """Those that pick a thing up or part with it."""


@dataclass
class Glossary:
    balance: dict[str, int] = field(default_factory=dict)
    """For each `word/verb/second thing`: its rewards less its misses."""

    def note(self, call: ClauseCall, is_rewarded: bool) -> None:
        """Count what came of reading a line so."""
        if (key := _gloss(call)) in self.balance or len(self.balance) < MAX_GLOSSES:
            self.balance[key] = self.balance.get(key, 0) + (1 if is_rewarded else -1)

    def readings(self, calls: Iterable[ClauseCall], verbs: VerbHabits) -> list[ClauseCall]:
        """Those of the calls that have not proved wrong, the likeliest first."""
        open_ = [call for call in calls if _may_gloss(call, verbs) and self._record(call) >= 0]
        return sorted(open_, key=self._record, reverse=True)

    def worth_trying(self, line: Sequence[ClauseCall], verbs: VerbHabits) -> list[ClauseCall]:
        """A word is taken to have one meaning, and a meaning to have one word."""
        settled = [key.partition("/") for key, count in self.balance.items() if count > 0]
        words, meanings = {each[0] for each in settled}, {each[2] for each in settled}

        def is_free(call: ClauseCall) -> bool:
            word, _, meaning = _gloss(call).partition("/")
            return word not in words and meaning not in meanings

        return [c for c in self.readings(line, verbs) if self._record(c) > 0 or is_free(c)]

    def meant(self, calls: Iterable[ClauseCall], verbs: VerbHabits) -> ClauseCall | None:
        """Of the lines that one action might gloss, the one that it does, if that can be told."""
        found = self.readings(calls, verbs)
        return found[0] if len(found) == 1 or (found and self._record(found[0]) > 0) else None

    def _record(self, call: ClauseCall) -> int:
        return self.balance.get(_gloss(call), 0)


def is_worded(call: ClauseCall) -> bool:
    """Whether the call is of a line in a list that has some word before its first name."""
    _, _, clause, mentions = call.pending
    return bool(clause.heading and mentions and mentions[0].start)


def _may_gloss(call: ClauseCall, verbs: VerbHabits) -> bool:
    is_deed = call.has("is_ready") and call.action.verb not in verbs.inert | verbs.handling
    return is_deed and is_worded(call) and call.pending.clause.words[0] not in verbs.known


def _gloss(call: ClauseCall) -> str:
    return "/".join([call.pending.clause.words[0], call.action.verb, *call.action.things[1:]])
