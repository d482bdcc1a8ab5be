"""Which action a clause calls for, learned by the relational engine with each turn as a context.

    calls_for(S,A) :- names_only(S,A), has_effect(A), ends_sentence(S).

A step *follows* a clause if it fits it and comes in its turn. When a run of such steps ends in a
reward, they are the positive examples, and whatever else their clauses fitted is negative. Before
there are rules, the agent tries the most general one: that any clause calls for what it fits.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pysym.induce.sets import approved
from pysym.logic import matching
from pysym.logic.program import Signature
from pysym.logic.terms import Rule, Var, atom, holds, variables
from pysym.logic.unification import substituted
from pysym.textgames.calls import ClauseCall, Feature, feature_facts
from pysym.textgames.glossary import Glossary, VerbHabits, is_worded
from pysym.textgames.passages import START, Passage
from pysym.textgames.predicates import (
    CALLS_FOR,
    OF_ACTION,
    OF_BOTH,
    OF_CLAUSE,
    VALUES_OF_ACTION,
    VALUES_OF_CLAUSE,
)
from pysym.textgames.turns import Action

MAX_EXAMPLES = 1200
"""Past this, the oldest are forgotten. More would make each revision slower."""
PATIENCE, FORGIVEN = 6, 3
"""How many fruitless guesses a source of passages is allowed, and how many each success adds."""
MAX_BODY = 4

S, A = Var("S"), Var("A")
Features = frozenset[Feature]


class Following(NamedTuple):
    """A step that followed a clause, and the other calls of that clause and of those it skipped."""

    call: ClauseCall
    rivals: tuple[Features, ...]
    was_guess: bool
    is_due: bool
    """Whether it came in its turn. If not, it counts only if it was rewarded."""


@dataclass
class Instructions:
    """The evidence that the agent carries from game to game."""

    balance: dict[Features, int] = field(default_factory=dict)
    """How much more often a call like this led to a reward than it did not."""
    guesses: dict[str, int] = field(default_factory=dict)
    """For each source and heading, its fruitless guesses less what its successes have earned."""
    glossary: Glossary = field(default_factory=Glossary)
    rereads: dict[str, int] = field(default_factory=dict)
    """For each verb, how much more often its answer was new than the same, when asked again."""

    def may_reread(self, verb: str) -> bool:
        return self.rereads.get(verb, 0) > -FORGIVEN

    def note_reread(self, verb: str, is_new: bool) -> None:
        _add(self.rereads, verb, 1 if is_new else -1)

    def settle(self, run: Sequence[Following], is_rewarded: bool) -> list[Features]:
        """Take in a run of steps that is over. Returns the examples whose sign has changed."""
        votes = Counter[Features]()
        if is_rewarded:
            votes.subtract(rival for step in run for rival in step.rivals)
            votes.update({step.call.features: 2 for step in run})
        elif run:  # any of them may be at fault: blame the least likely, and of those the last
            proven, calls = self._proven(), (step.call for step in reversed(run))
            suspect = min(calls, key=lambda c: (c.action.verb in proven, not c.has("is_echo")))
            votes[suspect.features] = -1
        if run and is_worded(run[-1].call) and not run[-1].call.is_plain:
            self.glossary.note(run[-1].call, is_rewarded)
        elif run and (is_rewarded or any(step.was_guess for step in run)):
            _add(self.guesses, _origin(run[-1].call), -FORGIVEN if is_rewarded else 1)
        changed = []
        for features, vote in votes.items():
            before = self.balance.pop(features, 0)
            self.balance[features] = before + vote
            if (before > 0) != (before + vote > 0) or not before:
                changed.append(features)
        for features in list(self.balance)[:-MAX_EXAMPLES]:
            del self.balance[features]
        return changed

    def guess(self, sentence: Sequence[ClauseCall], verbs: VerbHabits) -> list[ClauseCall]:
        """The readings of a sentence that are worth a try, the likeliest first."""
        first = sentence[0]
        record, is_opening = self.guesses.get(_origin(first), 0), not first.pending.passage.cause
        if record >= PATIENCE * (4 if is_opening else 1):
            return []
        plain = [call for call in sentence if call.is_plain]
        if first.pending.clause.heading and record < 0 and not plain:
            spelt = self._proven(("spells", ""))
            unspelt = [call for call in sentence if call.action.verb not in spelt]
            return self.glossary.worth_trying(unspelt, verbs)
        if (is_opening or record < 0) and not (plain and first.pending.clause.heading):
            wary = (verbs.inert | verbs.risky) - self._proven()
            plain += [c for c in sentence if c not in plain and c.action.verb not in wary]
        worthy = [c for c in plain if c.is_order or self.balance.get(c.features, 0) > -2]
        worthy = [call for call in worthy if call.fits]
        return sorted(worthy, key=lambda call: _promise(call, verbs), reverse=True)

    def following(
        self,
        action: Action,
        chosen_for: ClauseCall | None,
        found: Sequence[ClauseCall],
        ruled: Container[ClauseCall],
        verbs: VerbHabits,
    ) -> Following | None:
        """How a step follows the text: by the call it was chosen for, or by the first that fits."""
        own = [each for each in found if each.action == action]
        call, is_due = (chosen_for, True) if chosen_for else _first_fit(action, found, ruled)
        call = call or self.glossary.meant(own, verbs)
        if not call:
            return None
        rivals = []
        if better := _said_outright(call, own, verbs):
            call, rivals = better, [call.features]
        number, passage, *_ = call.pending
        first = number if passage.has_list else 0  # the lines of a list may be done in any order
        earlier = (each for each in found if first <= each.pending.number <= number)
        rivals += [each.features for each in earlier if each.action != action]
        was_guess = call is chosen_for and call not in ruled
        return Following(call, tuple(dict.fromkeys(rivals)), was_guess, is_due)

    def _proven(self, *required: Feature) -> set[str]:
        """The verbs of the calls that have led to rewards."""
        good = (f for f, weight in self.balance.items() if weight > 0 and f.issuperset(required))
        return {value for features in good for name, value in features if name == "verb"}


def _first_fit(
    action: Action, found: Sequence[ClauseCall], ruled: Container[ClauseCall]
) -> tuple[ClauseCall | None, bool]:
    """The first call that the action fits, and whether it is in the first sentence with any."""
    firsts: dict[Passage, int] = {}
    for call in (each for each in found if each.fits):
        _, passage, clause, _ = call.pending
        is_due = firsts.setdefault(passage, clause.sentence) == clause.sentence
        if call.action == action and (passage.source == START or call.is_plain or call in ruled):
            return call, is_due
    return None, True


def _said_outright(
    call: ClauseCall, own: Sequence[ClauseCall], verbs: VerbHabits
) -> ClauseCall | None:
    """Another line of the list that has the action's verb, or only lists the thing to be taken."""
    if call.is_plain or not call.pending.clause.heading:
        return None
    lines = [each for each in own if each.pending.passage is call.pending.passage]
    better = [each for each in lines if each.is_plain]
    if is_worded(call) and call.action.verb in verbs.handling:
        better += [each for each in lines if not is_worded(each)]
    return better[0] if better else None


def fires(rules: Iterable[Rule], features: Features) -> bool:
    """Whether any of the rules says that such a clause calls for such an action."""
    facts = matching.index(feature_facts(features, 0, "a"))
    return any(next(matching.derived(rule, facts), None) for rule in rules)


def is_excepted(rules: Iterable[Rule], call: ClauseCall) -> bool:
    """Whether the clause spells the action out, but has a word at which a rule holds back."""
    if not call.has("spells"):
        return False
    for rule in rules:
        denied = {(a.name, a.args[-1]) for a, negated in rule.body if negated and a.args}
        words = {each for each in call.features & denied if each[0] in ("says", "said_before")}
        if words and fires([rule], call.features - words):
            return True
    return False


def induce_calls(evidence: dict[Features, int]) -> tuple[dict[Rule, float], tuple[str, ...]]:
    """Rules for calls that are weighted for (above 0) or against; and the selection's notes."""
    from pysym.relational.bias.directives import Bias
    from pysym.relational.examples import ContextExample, learn

    if not any(weight > 0 for weight in evidence.values()):
        return {}, ()
    evidence = {frozenset([("about", "")]): -1} | evidence  # a bare mention is no call
    head, examples = atom(CALLS_FOR, "s", "a"), []
    for features, weight in evidence.items():
        sides = ([head], []) if weight > 0 else ([], [head])
        examples.append(ContextExample(*sides, list(feature_facts(features, "s", "a"))))
    types: dict[Signature, tuple[str, ...]] = {
        (name, 2): ("clause", "action") for name in (CALLS_FOR, *OF_BOTH)
    }
    for subject, flags, values in (
        ("clause", OF_CLAUSE, VALUES_OF_CLAUSE),
        ("action", OF_ACTION, VALUES_OF_ACTION),
    ):
        types |= {(name, 1): (subject,) for name in flags}
        types |= {(name, 2): (subject, name) for name in values}
    valued = (*VALUES_OF_CLAUSE, *VALUES_OF_ACTION)
    stated = {fact.signature for each in examples for fact in each.context}
    bias = Bias(
        bodies=sorted(stated),
        types=types,
        limits={"max_vars": 2, "max_body": MAX_BODY},
        flags={"enable_negation"},
        constant_places={(name, 1) for name in valued},
    )
    return approved({_about(each.rule): each.bits for each in learn(examples, bias=bias)})


def _about(rule: Rule) -> Rule:
    """The rule with a literal that ties the clause to the action, as every example has."""
    head, body = substituted(rule, dict(zip(variables(rule.head), (S, A), strict=True)))
    if not any(each.atom.name in OF_BOTH and not each.negated for each in body):
        body = (holds("about", S, A), *body)
    ties_first = sorted(body, key=lambda each: (each.negated, each.atom.name not in OF_BOTH))
    return Rule(head, tuple(ties_first))


def _promise(call: ClauseCall, verbs: VerbHabits) -> tuple[int, ...]:
    is_whole = call.has("names_only") or not call.action.things
    return (
        call.is_order,
        call.action.verb not in verbs.inert,
        call.has("spells") and (is_whole or call.has("fits_best")),
        not call.has("is_echo"),
        is_whole,
        call.has("is_ready"),
        -call.pending.number * call.is_plain,
    )


def _origin(call: ClauseCall) -> str:
    return f"{call.pending.passage.source}/{call.pending.clause.heading}"


def _add(counts: dict[str, int], key: str, amount: int) -> None:
    if key in counts or len(counts) < MAX_EXAMPLES:
        counts[key] = counts.get(key, 0) + amount
