"""Run laws of chance: from a state and an action, each next state with its probability.

    law(N, Subject, Result, P)    by law N, the subject becomes the result P times in 1000
    prevented(Subject, Result)    if that result is drawn, nothing happens

The laws are tried in the order of their numbers, and the first that applies to a subject draws
its result. `next(F)` is the state as it has been drawn so far. The subjects `ends` and `reward`
come last. `prolog/chance_runtime.pl` does the same.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from math import isfinite
from typing import NamedTuple

from pysym.errors import InputError, LimitError, did_you_mean
from pysym.induce.background import parsed
from pysym.logic.matching import UndefinedError, derived, solutions, value
from pysym.logic.ordering import runnable
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.program import Signature
from pysym.logic.terms import COMPARISONS, Literal, Rule, String, Struct, Term, Var, atom
from pysym.solvers.asp_source import Source, consequences
from pysym.solvers.asp_syntax import as_rules
from pysym.worlds.chance.slots import State
from pysym.worlds.lifted.steps import as_atom

CERTAIN = 1000
LAW, PREVENTED = ("law", 4), ("prevented", 2)
RESERVED = {LAW, PREVENTED, ("does", 1), ("next", 1)}
MAX_REWARDS = 16
"""With more distinct rewards than this, a law gives only their mean."""
MAX_BRANCHES = 4096
"""The most ways in which one step may turn out."""
_LAST = ("ends", "reward")
_NEXT = "next "

Facts = dict[str, Collection[Struct]]


class Branch(NamedTuple):
    """One way in which a step turns out."""

    state: State
    probability: float
    ends: float = 0.0
    """The probability that the episode then ends."""
    rewards: tuple[tuple[float, float], ...] = ()
    """Each reward, and its probability. Any that is left over is that of 0."""
    laws: tuple[int, ...] = ()
    """The numbers of the laws that applied."""

    @property
    def reward(self) -> float:
        return sum(amount * chance for amount, chance in self.rewards)


class _Law(NamedTuple):
    number: int
    subject: Term
    ways: list[tuple[tuple[Literal, ...], list[Struct]]]
    """Each body, with its heads."""


def reward_term(amount: float) -> Term:
    """A reward as a law states it. clingo has no decimals, so those are text."""
    return int(amount) if amount % 1 == 0 and abs(amount) < 2**31 else String(f"{amount:.7g}")


def amount_of(result: Term) -> float:
    """The inverse of `reward_term`."""
    with suppress(ValueError, TypeError):
        if isfinite(amount := float(result.text if isinstance(result, String) else result)):  # type: ignore[arg-type]
            return amount
    raise InputError(
        f'a reward must be a whole number, or a decimal in quotes such as "0.5": not {result}'
    )


def topic_of(subject: Term) -> str:
    """What a law with this subject decides: a predicate with its fixed leading arguments."""
    if isinstance(subject, Struct) and subject.name == "new" and len(subject.args) == 1:
        return f"new {topic_of(subject.args[0])}"
    if isinstance(subject, Struct):
        return " ".join(
            [subject.name, *(str(x) for x in subject.args[:-1] if isinstance(x, int | str))]
        )
    return str(subject)


class ChanceModel:
    """Rules and a background that can be run; making one refuses any others by name."""

    def __init__(
        self,
        rules: Sequence[Rule],
        background: str,
        vocabulary: Collection[Signature],
        actions: Sequence[int],
    ) -> None:
        self.actions, self._vocabulary = tuple(actions), set(vocabulary)
        own = parsed(background)
        stated = [x.text for x in own.statements if x.head and x.head.signature in (LAW, PREVENTED)]
        self.rules = [*rules, *(rule for text in stated for rule in as_rules(text))]
        helpers = [rule for rule in rules if rule.head.signature not in (LAW, PREVENTED)]
        self.helpers = "\n".join([background, *map(format_rule, helpers)]).strip()
        known = parsed(self.helpers)
        self.derived = known.defines - {LAW, PREVENTED}
        for name, arity in sorted(self.derived):
            if (name, arity) in RESERVED or known.graph.below((name, arity)) & RESERVED:
                raise InputError(
                    f"{name}/{arity} may speak of the state, but not of does, next or the laws"
                )
        laws = [self._checked(rule) for rule in self.rules if rule.head.signature == LAW]
        changed = (term for law in laws for term in law.head.args[1:3])
        self.changing = {as_atom(term).name for term in changed if isinstance(term, str | Struct)}
        """The predicates that some law may change."""
        self._laws = {action: self._compile(laws, action) for action in actions}
        stops = [self._checked(rule) for rule in self.rules if rule.head.signature == PREVENTED]
        self._stops = [Rule(head, self._renamed(body)) for head, body in stops]
        self._fixed: tuple[State, Facts] = frozenset(), {}
        self._latest = self._fixed

    def context(self, state: State) -> State:
        """The state, and what the background and the helpers derive from it."""
        return _saturated(self.helpers, state) if self.derived else state

    def split(self, state: State) -> tuple[State, State]:
        """The facts that no law changes, and the others."""
        changing = frozenset(fact for fact in state if fact.name in self.changing)
        return state - changing, changing

    def facts(self, fixed: State, state: State) -> Facts:
        """All that laws may test in a state, by name."""
        if fixed is not self._fixed[0]:
            self._fixed = fixed, _index(fixed)
        if self.derived:
            return _index(self.context(fixed | state))
        return self._fixed[1] | _index(state)

    def branches(self, facts: Facts, state: State, action: int) -> list[Branch]:
        """How a step may turn out. `state` holds the facts that change."""
        branches: list[tuple[Branch, frozenset[Term]]] = [(Branch(state, 1.0), frozenset())]
        facts = facts | {"does": (atom("does", action),)}
        for laws in self._laws[action]:
            grown: list[tuple[Branch, frozenset[Term]]] = []
            for branch, drawn in branches:
                known = facts | self._drawn_so_far(branch.state)
                options = [branch]
                for subject, number, results in _draws(laws, known, drawn):
                    drawn |= {subject}
                    options = [
                        x
                        for old in options
                        for x in self._after(old, subject, number, results, known)
                    ]
                    if len(grown) + len(options) > MAX_BRANCHES:
                        raise LimitError(f"one step can turn out in over {MAX_BRANCHES:,} ways")
                grown += [(option, drawn) for option in options]
            branches = grown
        return [branch for branch, _ in branches]

    def _drawn_so_far(self, state: State) -> Facts:
        if state is not self._latest[0]:
            renamed = (Struct(_NEXT + name, args) for name, args in state)
            self._latest = state, _index(renamed)
        return self._latest[1]

    def _after(
        self,
        branch: Branch,
        subject: Term,
        number: int,
        results: list[tuple[Term, float]],
        known: Facts,
    ) -> list[Branch]:
        branch = branch._replace(laws=(*branch.laws, number))
        if subject == "ends":
            return [
                branch._replace(ends=sum(chance for result, chance in results if result == "yes"))
            ]
        if subject == "reward":
            return [branch._replace(rewards=tuple((amount_of(x), chance) for x, chance in results))]
        stopped = {fact.args for rule in self._stops for fact in derived(rule, known)}
        chances: dict[State, float] = defaultdict(float)
        chances[branch.state] = 1.0
        for result, chance in results:
            if (subject, result) not in stopped:
                rest = branch.state - {as_atom(subject)}
                chances[rest if result == "none" else rest | {as_atom(result)}] += chance
                chances[branch.state] -= chance
        return [
            branch._replace(state=state, probability=branch.probability * chance)
            for state, chance in chances.items()
            if chance > 1e-9
        ]

    def condition(self, body: Iterable[Literal], where: str) -> None:
        """Refuse literals that the world cannot answer."""
        known = self._vocabulary | self.derived
        for literal in body:
            fact = literal.atom
            if fact.signature == ("next", 1) and isinstance(fact.args[0], str | Struct):
                fact = as_atom(fact.args[0])
                if fact.signature in self.derived - self._vocabulary:
                    raise InputError(f"{literal} must name an observed fact, in {where}")
            elif fact.signature == ("does", 1):
                if not isinstance(fact.args[0], Var) and fact.args[0] not in self.actions:
                    raise InputError(f"{literal} names an action that the world lacks, in {where}")
                continue
            if fact.signature not in known and fact.name not in COMPARISONS:
                words, word = sorted(f"{n}/{k}" for n, k in known), f"{fact.name}/{len(fact.args)}"
                raise InputError(
                    f"unknown predicate {word} in {literal}, in {where}: this world has"
                    f" {', '.join(words)}{did_you_mean(word, words)}"
                )

    def _checked(self, rule: Rule) -> Rule:
        where = f"the rule {rule}"
        self.condition(rule.body, where)
        match rule.head.args:
            case (int(), "ends", "yes" | "no", int(share)) if share >= 0:
                pass
            case (int(), "reward", result, int(share)) if share >= 0:
                if not isinstance(result, Var | Struct):
                    amount_of(result)
            case (int(), str() | Struct() as subject, str() | Struct() as result, int(share)) if (
                share >= 0 and subject not in _LAST
            ):
                for fact in map(as_atom, (subject, result)):
                    if fact != Struct("none") and fact.signature != ("new", 1):
                        self.condition([Literal(atom("next", fact))], where)
            case (_, _):
                pass
            case _:
                raise InputError(
                    f"{rule.head} is not law(Number,Subject,Result,Thousandths), in {where}"
                )
        return runnable(rule)

    def _renamed(self, body: Iterable[Literal]) -> tuple[Literal, ...]:
        """Each `next(F)` as an atom of a name of its own, which is quicker to look up."""
        found = []
        for fact, negated in body:
            if fact.signature == ("next", 1):
                name, args = as_atom(fact.args[0])
                fact = Struct(_NEXT + name if name in self.changing else name, args)
            found.append(Literal(fact, negated))
        return tuple(found)

    def _compile(self, rules: Sequence[Rule], action: int) -> list[list[_Law]]:
        """The laws that the action may fire, in runs that are about one topic."""
        ways: dict[tuple[int, int, str], dict[tuple[Literal, ...], list[Struct]]] = {}
        for head, body in rules:
            fixed = [
                x
                for x in body
                if x.atom.signature == ("does", 1) and isinstance(x.atom.args[0], int)
            ]
            if all((x.atom.args[0] == action) != x.negated for x in fixed):
                number, subject = head.args[:2]
                assert isinstance(number, int)
                key = _LAST.index(subject) if subject in _LAST else -1, number, topic_of(subject)
                rest = self._renamed(x for x in body if x not in fixed)
                ways.setdefault(key, {}).setdefault(rest, []).append(head)
        return [
            [
                _Law(key[1], next(iter(ways[key].values()))[0].args[1], list(ways[key].items()))
                for key in run
            ]
            for _, run in groupby(sorted(ways), lambda key: key[2])
        ]


def _draws(
    laws: Sequence[_Law], known: Facts, drawn: frozenset[Term]
) -> Iterator[tuple[Term, int, list[tuple[Term, float]]]]:
    """Each subject that is not yet drawn, the first law for it, and its results' probabilities."""
    done = set(drawn)
    for number, pattern, ways in laws:
        found: dict[Term, dict[tuple[Term, Term], None]] = {}
        for body, heads in ways:
            for way in solutions(body, known, {}):
                for head in heads:
                    with suppress(UndefinedError):
                        subject, result = value(head.args[1], way), value(head.args[2], way)
                        if subject not in done:
                            found.setdefault(subject, {})[result, head.args[3]] = None
        for subject in sorted(found, key=repr) if len(found) > 1 else found:
            shares = [(result, share) for result, share in found[subject] if isinstance(share, int)]
            total = max(sum(share for _, share in shares), CERTAIN)
            yield subject, number, [(result, share / total) for result, share in shares]
        done.update(found)
        if found and (pattern in _LAST or _is_alone(pattern, known)):
            return


def _is_alone(subject: Term, known: Facts) -> bool:
    """Whether the state has just one fact of the subject's topic, so that no later law applies."""
    name, args = as_atom(subject)
    keys = [(k, arg) for k, arg in enumerate(args[:-1]) if isinstance(arg, int | str)]
    facts = [fact for fact in known.get(name, ()) if len(fact.args) == len(args)]
    return sum(all(fact.args[k] == key for k, key in keys) for fact in facts) == 1


def _index(facts: Iterable[Struct]) -> Facts:
    found: dict[str, set[Struct]] = defaultdict(set)
    for fact in facts:
        found[fact.name].add(fact)
    return {name: frozenset(each) for name, each in found.items()}


@lru_cache(maxsize=1 << 15)
def _saturated(program: str, state: State) -> State:
    found = consequences([Source("background", program)], format_facts(state))
    return state.union(fact for fact in found if fact.signature not in RESERVED)
