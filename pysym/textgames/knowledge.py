"""What the agent carries from game to game: the evidence, and the rules drawn from it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pysym.textgames.analogy import Analogy
from pysym.textgames.cases import (
    LIFTS,
    PASSED_OVER,
    REWARDED,
    UNREWARDED,
    Case,
    Law,
    Trait,
    tests_of,
)
from pysym.textgames.induction import WORDS, induce
from pysym.textgames.reading import Action
from pysym.wordnet import Sense

Signature = tuple[str, int]

MAX_CASES = 1500
"""For one verb. Past this, the oldest unrewarded cases are forgotten."""
MAX_FAILURES = 5000
FEW = 3
"""An argument that has named no more things than this is taken to admit no others."""


@dataclass
class Tally:
    rewarded: int = 0
    unrewarded: int = 0
    passed_over: int = 0
    """How often it was on offer when another action on the same thing took the reward."""
    informative: int = 0
    uninformative: int = 0
    lapses: int = 0
    """How often it has gone unrewarded since it was last rewarded."""

    @property
    def reward_weight(self) -> int:
        if self.rewarded and self.lapses < 2:
            return REWARDED
        return UNREWARDED if self.unrewarded else PASSED_OVER * bool(self.passed_over)

    @property
    def scouting_weight(self) -> int:
        """Looking is cheap, so one find in five makes it worth while."""
        return max(-40, min(4 * self.informative - self.uninformative, 40))


class Link(NamedTuple):
    """One action makes another possible. `shared` pairs the slots that name the same thing."""

    step: Signature
    goal: Signature
    shared: tuple[tuple[int, int], ...]


class Knowledge:
    def __init__(self, lift: str) -> None:
        self.lift, self.depth = lift, LIFTS[lift]
        self.tallies: dict[Signature, dict[Case, Tally]] = {}
        self.laws: dict[Signature, list[Law]] = {}
        self.scouting: dict[Signature, list[Law]] = {}
        self.links = Counter[Link]()
        self.sites: dict[Action, str] = {}
        """The room of each rewarded action that names nothing to be carried there."""
        self.fillers: dict[tuple[Signature, int], dict[str, str]] = {}
        """For each argument of each verb, some things that it has named, with their kinds."""
        self.rivals: dict[Signature, dict[Signature, None]] = {}
        """The verbs that were passed over when this one was rewarded."""
        self.endings = Counter[Signature]()
        """How often each verb ended a game early with no reward."""
        self.failed: dict[tuple[str, Action], None] = {}
        """The attempts that lost a game or missed a reward, with the state in which they did."""
        self.longest = 0
        """The most steps that an episode has had, which is taken to be the limit."""
        self.familiar = frozenset[Sense]()
        """The classes of the things that have earned rewards."""
        self._analogies: dict[Signature, Analogy] = {}
        self._surprised: dict[Signature, None] = {}

    def tally(self, case: Case) -> Tally:
        tallies = self.tallies.setdefault(case.signature, {})
        if case not in tallies and len(tallies) >= MAX_CASES:
            del tallies[min(tallies, key=lambda old: tallies[old].rewarded > 0)]
        return tallies.setdefault(case, Tally())

    def record(self, case: Case, outcome: str) -> None:
        """Count an outcome: rewarded, unrewarded or passed_over."""
        tally = self.tally(case)
        before = tally.reward_weight
        setattr(tally, outcome, getattr(tally, outcome) + 1)
        tally.lapses = 0 if outcome == "rewarded" else tally.lapses + (outcome == "unrewarded")
        if tally.reward_weight != before:
            self._analogies.pop(case.signature, None)
            if tally.reward_weight > 0 or before > 0 or self.advice(case):
                self._surprised[case.signature] = None

    def record_scouting(self, case: Case, informative: bool) -> bool:
        """Count whether an action revealed anything of use. Returns whether that is a surprise."""
        tally = self.tally(case)
        was_worth_it = tally.scouting_weight > 0
        tally.informative += informative
        tally.uninformative += not informative
        worth_it = tally.scouting_weight > 0
        return worth_it != bool(self.advice(case, scouting=True)) or worth_it > was_worth_it

    def revise(self) -> None:
        """Learn again the rules of each verb that has surprised."""
        for signature in self._surprised:
            self.laws[signature] = induce(self.evidence(signature), self.lift)
        if self._surprised or not self.familiar:
            cases = (c for verb in self.laws for c, t in self.tallies[verb].items() if t.rewarded)
            paths = (path for case in cases for t in case.things[:1] for path in t.meaning.paths)
            self.familiar = frozenset(path[-1] for path in paths)
        self._surprised.clear()
        for signature in self.goals():
            self.analogy(signature)

    def revise_scouting(self, signatures: Iterable[Signature]) -> None:
        for signature in signatures:
            weights = {c: t.scouting_weight for c, t in self.tallies[signature].items()}
            self.scouting[signature] = induce({c: w for c, w in weights.items() if w}, self.lift)

    def evidence(self, signature: Signature) -> dict[Case, int]:
        """Once some reward follows the game's notes, those won without reading them were luck."""
        weights = {
            c: w for c, t in self.tallies.get(signature, {}).items() if (w := t.reward_weight)
        }
        if any(weight > 0 and _noted(case) for case, weight in weights.items()):
            return {case: w for case, w in weights.items() if w < 0 or _noted(case)}
        return weights

    def advice(self, case: Case, scouting: bool = False) -> Law | None:
        laws = (self.scouting if scouting else self.laws).get(case.signature)
        true = tests_of(case, self.depth) if laws else {}
        return next((law for law in laws or () if law.passes(true)), None)

    def analogy(self, signature: Signature) -> Analogy | None:
        if signature not in self._analogies and (evidence := self.evidence(signature)):
            self._analogies[signature] = Analogy(evidence, self.depth)
        return self._analogies.get(signature)

    def goals(self) -> dict[Signature, bool]:
        """The verbs that may earn a reward, each with whether guessing is called for.

        It is when rules have to name kinds of thing, since the next thing may be of a new kind.
        """
        goals = {signature: False for signature, laws in self.laws.items() if laws}
        for signature in list(goals):
            tests = (test for law in self.laws[signature] for test in law.tests)
            if any(t.slot == 0 and t.trait.family in WORDS and not t.negated for t in tests):
                goals |= dict.fromkeys([signature, *self.rivals.get(signature, ())], True)
        return goals

    def mentioned(self) -> set[Trait]:
        laws = (law for each in (*self.laws.values(), *self.scouting.values()) for law in each)
        return {test.trait for law in laws for test in law.tests}

    def forget(self, rule: Law | Link) -> None:
        if isinstance(rule, Link):
            del self.links[rule]
        for laws in (*self.laws.values(), *self.scouting.values()):
            laws[:] = [law for law in laws if law is not rule]

    def note_failure(self, state: str, action: Action) -> None:
        self.failed[state, action] = None
        if len(self.failed) > MAX_FAILURES:
            del self.failed[next(iter(self.failed))]

    def is_risky(self, signature: Signature) -> bool:
        failures = sum(tally.unrewarded for tally in self.tallies.get(signature, {}).values())
        return self.endings[signature] > failures / 8

    def note_admissible(self, action: Action, kinds: Mapping[str, str]) -> None:
        self.tallies.setdefault(action.signature, {})
        for slot, name in enumerate(action.things):
            known = self.fillers.setdefault((action.signature, slot), {})
            if len(known) <= FEW or kinds[name] not in known.values():
                known[name] = kinds[name]

    def fits(self, signature: Signature, slot: int, name: str, kind: str) -> bool:
        known = self.fillers.get((signature, slot), {})
        few = len(known) <= FEW and slot == signature[1] - 1
        return name in known or (not few and kind in known.values())


def _noted(case: Case) -> bool:
    return any(thing.notes for thing in case.things)
