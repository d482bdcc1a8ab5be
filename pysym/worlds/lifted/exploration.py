"""Explore a relational environment with experiments.

A *feature* is an atom over an action's parameters. The literals that held in all of an action's
successes may be its preconditions. So the explorer tries the bindings that break as few of them as
it can, in a way that no failure has yet shown to be fatal. Between experiments it takes actions
that should succeed, the least familiar first, and so reaches new states. For each state, the
bindings that have a feature are one integer, with a bit for each.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, cycle, product
from typing import Any, cast

import numpy as np

from pysym.core.bitsets import to_flags
from pysym.envs.episodes import Env, Transition, take
from pysym.errors import InputError, LimitError
from pysym.logic.program import Signature
from pysym.logic.terms import Struct, Term
from pysym.progress import progress
from pysym.worlds.lifted.signatures import Signatures
from pysym.worlds.lifted.steps import State, objects

EXPERIMENTS, RANDOM = 0.5, 0.1
"""The shares of steps for experiments, while there are any, and for actions drawn at random."""
AGAIN = 0.3
"""The share of unexplained failures that are tried again at once."""
RESETS = 10
"""Episodes that are begun before it is clear that the observations lack a type."""
RETRY, DOUBT = 400, 5
"""After so many steps each way to fail is tried again, in case its cause lay elsewhere; and
so many times as often where some failures are unexplained."""
LENGTHS, STUCK = (25, 25, 50, 25, 25, 50, 100, 25, 25, 50, 200), 25
"""Episodes are cut to these lengths in turn: short ones show more layouts, and long ones reach
further. One also ends after so many steps in a row that change nothing."""
NOISY = 0.02
"""The share of steps in which a type comes or goes that marks observations as noisy."""
MAX_BINDINGS = 1_000_000
"""Of one action in one state."""
_DRAWS = 4

Feature = tuple[str, tuple[object, ...]]
"""A predicate, with in each place a parameter's number, a constant in a tuple, or None."""
Pattern = frozenset[tuple[Feature, bool]]


class _Bindings:
    """All the ways to give an action's parameters objects of their types."""

    def __init__(self, domains: Sequence[Sequence[Term]], constants: frozenset[Term]) -> None:
        self._domains, self._constants = domains, constants
        self.size = math.prod(map(len, domains))
        if self.size > MAX_BINDINGS:
            raise LimitError(
                f"an action has {self.size:,} bindings, and exploring allows {MAX_BINDINGS:,}:"
                " learn in a smaller world"
            )
        self.all = (1 << self.size) - 1
        self._places: dict[Term, list[tuple[int, int]]] = {}
        run = 1
        for place, domain in enumerate(domains):
            if not self.size:
                break
            period = run * len(domain)
            first = int(("0" * (period - run) + "1" * run) * (self.size // period), 2)
            for k, thing in enumerate(domain):
                self._places.setdefault(thing, []).append((place, first << k * run))
            run = period
        self._equal: dict[Feature, int] = {}
        for places in self._places.values():
            for (a, one), (b, other) in combinations(places, 2):
                self._equal["=", (a, b)] = self._equal.get(("=", (a, b)), 0) | one & other
        self._known: dict[Struct, list[tuple[Feature, int]]] = {}

    def arguments(self, number: int) -> tuple[Term, ...]:
        found = []
        for domain in self._domains:
            number, place = divmod(number, len(domain))
            found.append(domain[place])
        return tuple(found)

    def features(self, state: State) -> dict[Feature, int]:
        """For each feature, the bindings that have it."""
        found = dict(self._equal)
        for fact in state:
            if fact not in self._known:
                self._known[fact] = list(self._lifted(fact))
            for feature, mask in self._known[fact]:
                found[feature] = found.get(feature, 0) | mask
        return found

    def _lifted(self, fact: Struct) -> Iterator[tuple[Feature, int]]:
        options: list[list[tuple[object, int]]] = [
            [*self._places.get(arg, ()), ((arg,) if arg in self._constants else None, self.all)]
            for arg in fact.args
        ]
        for choice in product(*options):
            mask = self.all
            for _, part in choice:
                mask &= part
            if mask:
                yield (fact.name, tuple(name for name, _ in choice)), mask


class _ActionRecord:
    """What has been seen of one action."""

    def __init__(self) -> None:
        self.successes = 0
        self.held = Counter[Feature]()
        """In how many successes each feature held."""
        self._failures = Counter[frozenset[Feature]]()
        self._fatal: Counter[Pattern] | None = None

    def note(self, features: frozenset[Feature], succeeded: bool) -> None:
        if succeeded:
            if not self.successes or self.broken(features):
                self._fatal = None
            self.successes += 1
            self.held.update(features)
        else:
            self._failures[features] += 1
            if self._fatal is not None:
                self._fatal[self.broken(features)] += 1

    def _needed(self) -> list[Feature]:
        return [feature for feature, count in self.held.items() if count == self.successes]

    def broken(self, features: frozenset[Feature]) -> Pattern:
        """The possible preconditions that a binding breaks. Before any success: what it has."""
        if not self.successes:
            return frozenset((feature, True) for feature in features)
        absent = ((x, True) for x in self._needed() if x not in features)
        return frozenset([*absent, *((x, False) for x in features if x not in self.held)])

    def layers(self, features: dict[Feature, int], everything: int) -> list[int]:
        """The bindings by how many possible preconditions they break."""
        if self.successes:
            breaks = [everything & ~features.get(x, 0) for x in self._needed()]
            breaks += [mask for x, mask in features.items() if x not in self.held]
        else:
            breaks = [everything & ~mask for x, mask in features.items() if x[0] != "="]
        layers = [everything]
        for mask in filter(None, breaks):
            layers = [a & ~mask | b & mask for a, b in zip([*layers, 0], [0, *layers], strict=True)]
            if not layers[-1]:
                layers.pop()
        return layers

    def hopeless(self, features: dict[Feature, int], everything: int, tries: int) -> int:
        """The bindings that break all that some failure broke, if that was seen often enough."""
        if self._fatal is None:
            self._fatal = Counter()
            for failure, count in self._failures.items():
                self._fatal[self.broken(failure)] += count
        # A failure that broke nothing shows that the causes of others may lie elsewhere too.
        found, tries = 0, tries * DOUBT if self.successes and self._fatal[frozenset()] else tries
        for pattern in (
            pattern for pattern, count in self._fatal.items() if count >= tries and pattern
        ):
            mask = everything
            if self.successes:
                for feature, wanted in pattern:
                    mask &= ~features.get(feature, 0) if wanted else features.get(feature, 0)
            else:
                for feature, having in features.items():
                    if (feature, True) not in pattern:
                        mask &= ~having
            found |= mask
        return found

    def familiarity(self, own: frozenset[Feature]) -> int:
        """How often it has succeeded with the rarest of these features, or without the others."""
        counts = (count if x in own else self.successes - count for x, count in self.held.items())
        return min(counts, default=self.successes)


class OperatorExplorer:
    """`read` turns an observation into a state."""

    def __init__(self, signatures: Signatures, read: Callable[[Any], State], seed: int) -> None:
        self._signatures, self._read, self._random = signatures, read, random.Random(seed)
        self._records = {action: _ActionRecord() for action in signatures.actions}
        self._bindings: dict[Signature, tuple[object, _Bindings]] = {}
        self._state: State | None = None
        self._features: dict[Signature, dict[Feature, int]] = {}
        self._taken = Counter[object]()
        self._types, self._steps, self._flickers = signatures.types(), 0, 0

    def run(self, env: Env, steps: int) -> list[Transition]:
        """So many steps, with states for observations and atoms for actions."""
        found: list[Transition] = []
        again: tuple[Signature, int] | None = None
        state, left, idle, lengths = None, 0, 0, cycle(LENGTHS)
        for number in progress(range(steps), "exploring"):
            if state is None or not self._look(state):
                state = self._start(env)
                left, idle = next(lengths), 0
                self._taken.clear()
                again = None
            signature, choice = again or self._choose(1 + number // RETRY)
            action = Struct(signature[0], self._bindings[signature][1].arguments(choice))
            step = take(env, state, cast(Any, str(action)))
            after = self._read(step.next_observation)
            found.append(type(step)(state, cast(Any, action), after, *step[3:]))
            record, own = self._records[signature], self._own(signature, choice)
            # Only trying again tells chance from a cause that is not yet known.
            is_odd = after == state and record.successes and not record.broken(own)
            again = (signature, choice) if is_odd and self._random.random() < AGAIN else None
            record.note(own, self._acted(state, action, after))
            self._taken.update([(signature, choice), (signature, choice, state)])
            left, idle = left - 1, idle + 1 if after == state else 0
            is_over = step.terminated or step.truncated or not left or idle >= STUCK
            state = None if is_over else after
        return found

    def _acted(self, state: State, action: Struct, after: State) -> bool:
        """Whether the action did something. Fixed facts do not change, so where the types do,
        observations are noisy, and only changes to what the action names count."""
        changes = state ^ after
        self._steps += 1
        self._flickers += any(len(x.args) == 1 and x.name in self._types for x in changes)
        if self._flickers < NOISY * self._steps:
            return bool(changes)
        return (
            sum(set(action.args).issuperset(x.args) and x.name not in self._types for x in changes)
            > 1
        )

    def _start(self, env: Env) -> State:
        """A first state in which an action can be formed. Noise may hide all things of a type."""
        for _ in range(RESETS):
            state = self._read(env.reset(seed=self._random.getrandbits(30))[0])
            if self._look(state):
                return state
        seen = {fact.name for fact in state if len(fact.args) == 1}
        missing = min(self._signatures.types() - seen, default="its types")
        raise InputError(f"no action can be formed: the observation has no fact {missing}(X)")

    def _look(self, state: State) -> bool:
        """Find the actions that can be formed in the state. False if there are none."""
        if state == self._state:
            return bool(self._features)
        self._state, everything = state, sorted(objects(state), key=repr)
        members: dict[str, list[Term]] = {"": everything}
        for fact in sorted((fact for fact in state if len(fact.args) == 1), key=repr):
            members.setdefault(fact.name, []).append(fact.args[0])
        typed = {x for kind in self._signatures.types() for x in members.get(kind, ())}
        constants = frozenset(everything).difference(typed, *(x for k, x in members.items() if k))
        for action, kinds in self._signatures.actions.items():
            key = [members.get(kind, []) for kind in kinds], constants
            if action not in self._bindings or self._bindings[action][0] != key:
                self._bindings[action] = key, _Bindings(*key)
        self._features = {
            x: each.features(state) for x, (_, each) in self._bindings.items() if each.size
        }
        return bool(self._features)

    def _own(self, action: Signature, choice: int) -> frozenset[Feature]:
        return frozenset(x for x, mask in self._features[action].items() if mask >> choice & 1)

    def _choose(self, tries: int) -> tuple[Signature, int]:
        actions, draw = list(self._features), self._random.random()
        self._random.shuffle(actions)
        if draw > RANDOM:
            ways = [self._experiment, self._advance]
            for way in ways if draw < RANDOM + EXPERIMENTS else ways[::-1]:
                if found := way(actions, tries):
                    return found
        action = min(actions[:2], key=lambda each: self._records[each].successes)
        return action, self._random.randrange(self._bindings[action][1].size)

    def _experiment(self, actions: Sequence[Signature], tries: int) -> tuple[Signature, int] | None:
        for action in actions:
            record = self._records[action]
            given = (self._features[action], self._bindings[action][1].all)
            if hopeful := given[1] & ~record.hopeless(*given, tries):
                for layer in record.layers(*given)[bool(record.successes) :]:
                    if layer & hopeful:
                        return action, self._pick(layer & hopeful)
        return None

    def _advance(self, actions: Sequence[Signature], _: int) -> tuple[Signature, int] | None:
        options = []
        for action in (each for each in actions if self._records[each].successes):
            record = self._records[action]
            if likely := record.layers(self._features[action], self._bindings[action][1].all)[0]:
                for choice in {self._pick(likely) for _ in range(_DRAWS)}:
                    here = self._taken[action, choice, self._state]
                    before = self._taken[action, choice]
                    wear = (1 + before) * (1 + record.familiarity(self._own(action, choice))) ** 0.5
                    options.append((here, wear * self._random.uniform(1, 2), action, choice))
        return min(options)[2:] if options else None

    def _pick(self, mask: int) -> int:
        """One of the set bits, at random."""
        return int(self._random.choice(np.flatnonzero(to_flags(mask, mask.bit_length())).tolist()))
