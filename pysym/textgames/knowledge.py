"""What the agent carries from game to game: the evidence, and the rules drawn from it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pysym.logic.terms import Rule, variables
from pysym.textgames.analogy import Analogy
from pysym.textgames.cases import LIFTS, PASSED_OVER, REWARDED, UNREWARDED, ActionCase
from pysym.textgames.conventions import Conventions
from pysym.textgames.glossary import VerbHabits
from pysym.textgames.hearsay import MAX_CLAIMS, Claim, meanings
from pysym.textgames.induction import induce
from pysym.textgames.instructions import Following, Instructions, fires, induce_calls
from pysym.textgames.operators import Practice
from pysym.textgames.predicates import (
    ADVISED,
    INFORMS,
    action_rule,
    is_free,
)
from pysym.textgames.rulebook import ADOPTED, CALLS, HEARSAY, OPERATOR, Rulebook, Topic
from pysym.textgames.scene import FIXTURE
from pysym.textgames.turns import Action, Verb
from pysym.wordnet import Sense

MAX_CASES = 1500
"""For one verb. Past this, the oldest unrewarded cases are forgotten."""
MAX_FAILURES = 5000
FEW = 3
"""An argument that has named no more things than this is taken to admit no others."""
# These were set by hand, and checked on the benchmark's games.
LAPSES = 2
"""After so many misses in a row, a case that was once rewarded counts against its rule."""
FIND, MAX_SCOUTING = 4, 40
"""How many fruitless looks one find makes up for, and the most that a case can weigh."""
RISKY = 1 / 8
"""A verb is not guessed freely if more than this share of its misses have lost a game."""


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

    def weight(self, aim: str) -> int:
        """The case as evidence that it is `advised`, or `informs`: for (above 0) or against."""
        if aim == INFORMS:
            balance = FIND * self.informative - self.uninformative
            return max(-MAX_SCOUTING, min(balance, MAX_SCOUTING))
        if self.rewarded and self.lapses < LAPSES:
            return REWARDED
        if self.unrewarded:
            return UNREWARDED
        return PASSED_OVER if self.passed_over else 0


class Knowledge:
    def __init__(self, lift: str) -> None:
        self.lift, self.depth = lift, LIFTS[lift]
        self.tallies: dict[Verb, dict[ActionCase, Tally]] = {}
        self.book = Rulebook(self.depth)
        self.notes: dict[Topic, tuple[str, ...]] = {}
        self.conventions, self.instructions, self.practice = (
            Conventions(),
            Instructions(),
            Practice(),
        )
        self.claims = Counter[Claim]()
        self.sites: dict[Action, str] = {}
        """The room of each rewarded action that names nothing to be carried there."""
        self.fillers: dict[tuple[Verb, int], dict[str, str]] = {}
        """For each argument of each verb, some things that it has named, with their kinds."""
        self.rivals: dict[Verb, dict[Verb, None]] = {}
        """The verbs that were passed over when this one was rewarded."""
        self.endings = Counter[Verb]()
        """How often each verb ended a game early with no reward."""
        self.failed: dict[tuple[str, Action], None] = {}
        """The attempts that lost a game or missed a reward, with the state in which they did."""
        self.longest = 0
        """The most steps that an episode has had, which is taken to be the limit."""
        self.familiar = frozenset[Sense]()
        """The classes of the things that have earned rewards."""
        self._analogies: dict[Verb, Analogy] = {}
        self._surprised: dict[Topic, None] = {}

    def record(self, case: ActionCase, outcome: str) -> None:
        """Count an outcome: rewarded, unrewarded or passed_over."""
        tally = self._tally(case)
        before = tally.weight(ADVISED)
        setattr(tally, outcome, getattr(tally, outcome) + 1)
        if outcome == "rewarded":
            tally.lapses = 0
        elif outcome == "unrewarded":
            tally.lapses += 1
        if (after := tally.weight(ADVISED)) != before:
            for verb in self._with_rivals(case.signature):
                self._analogies.pop(verb, None)
            if after > 0 or before > 0 or self.book.covers(ADVISED, case):
                self._surprised[ADVISED, case.signature] = None

    def record_scouting(self, case: ActionCase, informative: bool) -> None:
        """Count whether an action revealed anything of use."""
        tally = self._tally(case)
        was_worth_it = tally.weight(INFORMS) > 0
        if informative:
            tally.informative += 1
        else:
            tally.uninformative += 1
        worth_it = tally.weight(INFORMS) > 0
        if worth_it != self.book.covers(INFORMS, case) or worth_it > was_worth_it:
            self._surprised[INFORMS, case.signature] = None

    def record_run(self, run: Sequence[Following], is_rewarded: bool) -> None:
        """Count whether some steps that followed a passage led to a reward."""
        rules, balance = self.book.rules(topic=CALLS), self.instructions.balance
        changed = self.instructions.settle(run, is_rewarded)
        if any(fires(rules, each) != (balance.get(each, 0) > 0) for each in changed):
            self._surprised[CALLS] = None

    def record_claims(self, claims: Iterable[Claim]) -> None:
        """Count whether what a game said proved true."""
        believed = self.book.phrases()
        for claim in claims:
            if claim in self.claims or len(self.claims) < MAX_CLAIMS:
                self.claims[claim] += 1
            if claim[2] != (claim[1] in believed) and self.claims[claim].bit_count() == 1:
                self._surprised[HEARSAY] = None  # at each doubling of the count

    def forget_misreadings(self) -> None:
        """Drop the evidence that depends on how scenes are read. Rewards stand."""
        self.practice, self.claims = Practice(), Counter()
        self._surprised = {topic: None for topic in self._surprised if topic[0] != OPERATOR}
        for aim, verb in self.book.topics:
            if aim == OPERATOR and self.conventions.walks(verb[0]):
                self.book.learn((aim, verb), {})
        for tally in (each for cases in self.tallies.values() for each in cases.values()):
            tally.informative = tally.uninformative = 0

    def put_in_force(self, book: Rulebook) -> None:
        """Act by these rules from now on."""
        self.book = book
        self._analogies.clear()
        self.revise()

    def revise(self, is_between_games: bool = False) -> None:
        """Learn again the rules of each topic that has surprised.

        The slower kinds wait for the end of the game, but for the operators of a first reward.
        """
        for verb in list(self.practice.news):
            is_first = self._surprised and not self.book.topics.get((OPERATOR, verb))
            if is_between_games or is_first:
                self._surprised[OPERATOR, verb] = self.practice.news.pop(verb)
        waiting = {} if is_between_games else {t: None for t in self._surprised if t == CALLS}
        for topic in self._surprised:
            if topic not in waiting:
                self._induce(topic)
        if self._surprised or not self.familiar:
            cases = (c for each in self.tallies.values() for c, t in each.items() if t.rewarded)
            paths = (path for case in cases for t in case.things[:1] for path in t.meaning.paths)
            self.familiar = frozenset(path[-1] for path in paths)
        self._surprised = waiting
        for verb in self.goals():
            self.analogy(verb)

    def evidence(self, aim: str, verb: Verb) -> dict[ActionCase, int]:
        """The weight of each case. What spoke for a rule that the user deleted counts no more."""
        weights = {}
        for case, tally in self.tallies.get(verb, {}).items():
            weight = tally.weight(aim)
            if weight < 0 or (weight > 0 and not self.book.is_withdrawn(aim, case)):
                weights[case] = weight
        # Once some reward follows the game's notes, those won without reading them were luck.
        if aim == ADVISED and any(weight > 0 and _noted(case) for case, weight in weights.items()):
            return {case: w for case, w in weights.items() if w < 0 or _noted(case)}
        return weights

    def analogy(self, verb: Verb) -> Analogy | None:
        """The model that guesses for a verb and its rivals, if it has any evidence."""
        if verb not in self._analogies and self.evidence(ADVISED, verb):
            verbs = self._with_rivals(verb)
            evidence = {c: w for each in verbs for c, w in self.evidence(ADVISED, each).items()}
            self._analogies |= dict.fromkeys(verbs, Analogy(evidence, self.book))
        return self._analogies.get(verb)

    def _with_rivals(self, verb: Verb) -> list[Verb]:
        """The verb and those that compete with it, directly or not, in a fixed order."""
        verbs = {verb}
        for _ in self.rivals:
            for winner, losers in self.rivals.items():
                if not verbs.isdisjoint([winner, *losers]):
                    verbs |= {winner, *losers}
        return sorted(verbs)

    def goals(self) -> dict[Verb, bool]:
        """The verbs that may earn a reward, each with whether guessing is called for.

        It is when rules have to name kinds of thing, since the next thing may be of a new kind.
        """
        advice = {
            v: self.book.rules(topic=(aim, v)) for aim, v in self.book.topics if aim == ADVISED
        }
        goals = {verb: False for verb, rules in advice.items() if rules}
        for verb, rules in advice.items():
            if any(map(_names_a_kind, rules)):
                goals |= dict.fromkeys([verb, *self.rivals.get(verb, ())], True)
        return goals

    def note_failure(self, state: str, action: Action) -> None:
        """Remember, for later games too, that an action failed in a state."""
        self.failed[state, action] = None
        if len(self.failed) > MAX_FAILURES:
            del self.failed[next(iter(self.failed))]

    def is_risky(self, signature: Verb) -> bool:
        """Whether a wrong guess with this verb often loses the game."""
        failures = sum(tally.unrewarded for tally in self.tallies.get(signature, {}).values())
        return self.endings[signature] > RISKY * failures

    def habits(self) -> VerbHabits:
        """What play has shown of the verbs."""
        known, risky = ({verb for verb, _ in each} for each in (self.tallies, +self.endings))
        return VerbHabits(known, self.practice.inert(), risky, self.practice.handling())

    def note_admissible(self, action: Action, kinds: Mapping[str, str]) -> None:
        """Take note of a command's verb, and of the things that it names."""
        if action.signature not in self.tallies:
            self.tallies[action.signature] = {}
            self.book.verbs |= {action.signature}
            for topic in self.book.topics:  # its word can no longer be the name of a class
                bodies = (rule.body for rule in self.book.rules(["learned"], topic))
                if any(each.atom.name == action.verb for body in bodies for each in body):
                    self._surprised[topic] = None
        for slot, name in enumerate(action.things):
            known = self.fillers.setdefault((action.signature, slot), {})
            if len(known) <= FEW or kinds[name] not in known.values():
                known[name] = kinds[name]

    def partners(self) -> list[str]:
        """The few fixtures that are all that some verb has taken as its second thing."""
        few = (each for (_, slot), each in self.fillers.items() if slot and len(each) <= FEW)
        return [name for each in few for name, kind in each.items() if kind == FIXTURE]

    def fits(self, signature: Verb, slot: int, name: str, kind: str, by_kind: bool = False) -> bool:
        """Whether a thing could stand in this slot of the verb."""
        known = self.fillers.get((signature, slot), {})
        few = len(known) <= FEW and slot == 1 and not by_kind
        return name in known or (not few and kind in known.values())

    def _tally(self, case: ActionCase) -> Tally:
        tallies = self.tallies[case.signature]
        if case not in tallies and len(tallies) >= MAX_CASES:
            del tallies[min(tallies, key=lambda old: tallies[old].rewarded > 0)]
        return tallies.setdefault(case, Tally())

    def _induce(self, topic: Topic) -> None:
        """Learn the topic's rules from what the adopted rules leave unexplained."""
        book, (aim, verb) = self.book, topic
        if aim == OPERATOR:
            if not book.is_settled(topic):
                found, self.notes[topic] = self.practice.operator(verb)
                book.learn(topic, found)
            return
        if topic == HEARSAY:
            found, self.notes[topic] = meanings(self.claims)
            book.learn(topic, found)
            return
        if topic == CALLS:
            settled = book.rules([*ADOPTED, "deleted"], topic)
            balance = self.instructions.balance.items()
            unexplained = {f: w for f, w in balance if w < 0 or (w > 0 and not fires(settled, f))}
            found, self.notes[topic] = induce_calls(unexplained)
            book.learn(topic, found)
            return
        left = {
            case: weight
            for case, weight in self.evidence(aim, verb).items()
            if weight < 0 or not book.covers(aim, case, ADOPTED)
        }
        found, self.notes[topic] = induce(
            left, self.lift, lambda body: action_rule(aim, verb, body, book.verbs)
        )
        book.learn(topic, found)
        if aim == ADVISED:
            self._analogies.clear()


def _names_a_kind(rule: Rule) -> bool:
    first = tuple(variables(rule.head))[:1]
    said = (atom for atom, negated in rule.body if not negated and atom.args[:1] == first)
    return any(is_free(atom.name) or atom.name in ("is_a", "word") for atom in said)


def _noted(case: ActionCase) -> bool:
    return any(thing.notes for thing in case.things)
