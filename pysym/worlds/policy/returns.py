"""Search for a short list of threshold rules by the return that it earns in the environment.

    1. try each list of one rule, on one episode, and race the best few
    2. edit the list in hand at random, and race the edit against it on the same episodes

An edit meets first the episodes that went worst, and is dropped as soon as it falls behind, so
most cost one short episode. Between races the list in hand plays new episodes, to find its faults.
Only those count in the last choice.
"""

import math
import random
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import permutations
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from pysym.envs.episodes import Env, take
from pysym.progress import progress

Readings = Sequence[Any]

# These share out the steps. They were fitted on CartPole, MountainCar and Acrobot.
MAX_RULES = 4
"""The most rules with a condition. Longer lists are harder to read, and to search."""
_OPENING, _FINALISTS = 0.3, 4
"""The share of the steps that lists of one rule may take, and how many of them are raced."""
_RACE = 6
"""On how many episodes an edit must do better."""
_MARGIN = 0.7
"""By how many standard errors it must. Less takes in luck."""
_FRESH = 0.15
"""The share of the steps in which the list in hand plays new episodes."""
_FINAL = 0.15
"""This last share of the steps settles which of the lists that have been in hand is best."""
_LONGEST = 1 / 20
"""No episode takes more than this share of the steps, unless that is under `_SHORTEST`."""
_SHORTEST = 1000
_BANDS = (0.1, 0.25, 0.6)
"""How far from a threshold, in standard deviations of its reading, another reading may decide."""
_SAMPLES, _RECENT, _ENDINGS = 2000, 200, 5
"""How many states are kept to draw rules from, to compare lists on, and of those that ended."""


class Threshold(NamedTuple):
    """Take the action if the reading is at least the value or, if not `is_above`, under it."""

    reading: int
    is_above: bool
    value: int
    action: int


class ThresholdList(NamedTuple):
    rules: tuple[Threshold, ...]
    default: int

    def decide(self, readings: Readings) -> int:
        """The action of the first rule that applies."""
        for reading, is_above, value, action in self.rules:
            if (readings[reading] >= value) == is_above:
                return action
        return self.default


class _SpentError(Exception):
    """The budget of steps is spent."""


class ReturnSearch:
    """`read` gives an observation's readings, of which `samples` are some. `given` may decide an
    observation before the list is asked."""

    def __init__(
        self,
        env: Env,
        read: Callable[[Any], Readings],
        given: Callable[[Any], int | None],
        actions: Sequence[int],
        samples: list[Readings],
        seed: int,
    ) -> None:
        self._env, self._read, self._given, self._actions = env, read, given, actions
        self._samples, self._random = samples, random.Random(seed)
        self._numbers = [k for k, value in enumerate(samples[0]) if not isinstance(value, str)]
        self.returns: dict[ThresholdList, dict[int, float]] = {}
        """Of each list, by the seed of the episode."""
        self.trials: dict[ThresholdList, list[float]] = {}
        """Of each list that has been in hand, the returns of the new episodes that it played."""
        self._endings: deque[Readings] = deque(maxlen=_ENDINGS)
        self._best_step = -math.inf

    def run(self, budget: int, start: ThresholdList | None) -> ThresholdList:
        """The best list found within so many steps."""
        self._left, self._longest = budget, max(int(budget * _LONGEST), _SHORTEST)
        self.best = start or ThresholdList((), self._actions[0])
        with progress(None, "searching", budget) as self._bar, suppress(_SpentError):
            if start is None:
                self._open(budget * (1 - _OPENING))
            fresh = 0
            while (before := self._left) > _FINAL * budget:
                if self.best in self.trials and fresh > _FRESH * (budget - before):
                    self._race(self._rival())
                if before == self._left:
                    self._try(self.best)
                    fresh += before - self._left
                    surest = max(self.trials, key=self._estimate)
                    if self._estimate(surest) > self._estimate(self.best, hope=1):
                        self.best = surest
            while True:
                self._try(max(self.trials, key=lambda each: self._estimate(each, hope=2)))
        return max(self.trials, key=self._estimate, default=self.best)

    def _try(self, policy: ThresholdList) -> None:
        earned = self._return(policy, self._new_seed())
        self.trials.setdefault(policy, []).append(earned)

    def _estimate(self, policy: ThresholdList, hope: float = -1) -> float:
        """Its mean on new episodes, plus so many standard errors. Luck in a race does not count."""
        own = self.trials[policy]
        recent = [x for each in list(self.trials.values())[-3:] for x in each]
        return fmean(own) + hope * pstdev(recent) / math.sqrt(len(own))

    def _open(self, until: float) -> None:
        lists = []
        for reading in self._numbers:
            seen = sorted(sample[reading] for sample in self._samples)
            value = 0 if seen[0] < 0 <= seen[-1] else seen[len(seen) // 2]
            for one, other in permutations(self._actions, 2):
                lists.append(ThresholdList((Threshold(reading, True, value, one),), other))
        self._random.shuffle(lists)
        seed, scores = self._new_seed(), dict[ThresholdList, float]()
        for each in [*lists, *(ThresholdList((), action) for action in self._actions)]:
            if self._left < until:
                break
            top = max(scores.values(), default=-math.inf)
            scores[each] = self._return(each, seed, top - abs(top))
            self.best = max(scores, key=scores.__getitem__)
        finalists = sorted(scores, key=lambda each: -scores[each])[:_FINALISTS]
        seeds = [self._new_seed() for _ in range(_RACE // 2)]
        self.best = max(finalists, key=lambda each: sum(self._return(each, s) for s in seeds))

    def _race(self, rival: ThresholdList) -> None:
        """Let the rival take over if it does better."""
        if rival in self.returns:
            return
        own, gains = self.returns.setdefault(self.best, {}), list[float]()
        ranked = sorted(own, key=lambda seed: (own[seed], self._random.random()))
        seeds = [*self._random.sample(ranked[: len(ranked) // 4 + 1], min(len(ranked), 1))]
        others = [seed for seed in ranked if seed not in seeds]
        seeds += self._random.sample(others, min(len(others), _RACE - 1))
        seeds += [self._new_seed() for _ in range(_RACE - len(seeds))]
        is_shorter = len(rival.rules) < len(self.best.rules)
        slack = pstdev(own.values()) if own else 0.0
        for seed in seeds:
            floor = (mark := self._return(self.best, seed)) - sum(gains)
            gains.append(self._return(rival, seed, floor - slack) - mark)
            if sum(gains) < -slack * (len(gains) > 1) or not (any(gains) or is_shorter):
                return
        # The first episode was chosen for going badly, so only half of its gain is believed.
        gains[0] /= 2
        margin = _MARGIN * pstdev(gains) / math.sqrt(len(gains))
        if fmean(gains) > margin or (is_shorter and fmean(gains) >= 0):
            self.best = rival

    def _edited(self, old: ThresholdList) -> ThresholdList:
        chance, rules, default = self._random, list(old.rules), old.default
        place = chance.randrange(len(rules)) if rules else 0
        kinds = ["add"] * 4 if len(rules) < MAX_RULES and self._numbers else []
        if rules:
            kinds += ["move"] * 4 + ["halve", "halve", "replace", "drop", "action"]
        if 0 < len(rules) < MAX_RULES - 1 and len(self._numbers) > 1:
            kinds += ["band"] * 6
        match chance.choice([*kinds, "default"]):
            case "band":
                banded, default = self._band(old, rules.pop(place))
                rules = [*(rule for rule in rules if rule.action != default), *banded]
            case "add":
                rules.insert(chance.choice([0, place, len(rules)]), self._rule())
            case "replace":
                rules[place] = self._rule()
            case "move":
                rule = rules[place]
                step = chance.gauss(0, self._spread(rule.reading) * chance.choice((0.2, 0.6)))
                rules[place] = rule._replace(value=rule.value + round(step))
            case "halve":
                rules[place] = rules[place]._replace(value=int(rules[place].value / 2))
            case "drop":
                del rules[place]
            case "action":
                rules[place] = rules[place]._replace(action=chance.choice(self._actions))
            case _:
                default = chance.choice(self._actions)
        while rules and rules[-1].action == default:
            rules.pop()
        return ThresholdList(tuple(rules), default)

    def _spread(self, reading: int) -> float:
        return float(pstdev(sample[reading] for sample in self._samples[-_RECENT:]))

    def _band(self, old: ThresholdList, rule: Threshold) -> tuple[list[Threshold], int]:
        """Rules and a default that do as this rule and those after it, but let another reading
        decide close to its threshold. No edit of one rule leads there without a loss on the way."""
        chance, (reading, is_above, value, action) = self._random, rule
        spread = self._spread(reading) if is_above else -self._spread(reading)
        ahead, behind = (round(spread * share) for share in chance.choices(_BANDS, k=2))
        near = sorted(self._samples, key=lambda sample: abs(sample[reading] - value))[:_RECENT]
        state, other = chance.choice(near), chance.choice(sorted({*self._numbers} - {reading}))
        otherwise = old._replace(rules=tuple(x for x in old.rules if x != rule)).decide(state)
        return [
            Threshold(reading, is_above, value + ahead, action),
            Threshold(reading, not is_above, value - behind, otherwise),
            Threshold(other, chance.random() < 0.5, state[other], action),
        ], otherwise

    def _rule(self) -> Threshold:
        """A rule for the rarer side of a reading. Half are drawn from how episodes have ended: a
        reading that was far out then is likely to matter, and to need watching sooner."""
        chance = self._random
        columns = {k: sorted(each[k] for each in self._samples) for k in self._numbers}
        middles = {k: column[len(column) // 2] for k, column in columns.items()}
        reading, sample, share = chance.choice(self._numbers), chance.choice(self._samples), 1.0
        if self._endings and chance.random() < 0.5:
            sample, share = chance.choice(self._endings), chance.uniform(0, 0.5)
            spreads = {k: x[-1 - len(x) // 4] - x[len(x) // 4] + 1 for k, x in columns.items()}
            reading = max(columns, key=lambda k: abs(sample[k] - middles[k]) / spreads[k])
        gap = sample[reading] - middles[reading]
        value = middles[reading] + round(share * gap)
        return Threshold(reading, gap >= 0, value, chance.choice(self._actions))

    def _rival(self) -> ThresholdList:
        """An edit that is shorter, or that decides some of the recent states otherwise."""
        best, recent = self.best, self._samples[-_RECENT:]
        for _ in range(_RECENT):
            rival = self._edited(best)
            if rival not in self.returns and (
                len(rival.rules) < len(best.rules)
                or sum(rival.decide(x) != best.decide(x) for x in recent) > len(recent) / 100
            ):
                break
        return rival

    def _new_seed(self) -> int:
        return self._random.getrandbits(31) | 1 << 30

    def _return(self, policy: ThresholdList, seed: int, floor: float = -math.inf) -> float:
        """An episode's return. Where no step has ever paid, it stops once under the `floor`."""
        known = self.returns.setdefault(policy, {})
        if seed in known:
            return known[seed]
        observation, total, is_best = self._env.reset(seed=seed)[0], 0.0, policy == self.best
        for count in range(1, self._longest + 1):
            if self._left <= 0:
                raise _SpentError
            self._left -= 1
            readings, action = self._read(observation), self._given(observation)
            if is_best and self._random.random() < 0.1:
                self._samples[:] = [*self._samples[-_SAMPLES:], readings]
            step = take(self._env, None, policy.decide(readings) if action is None else action)
            observation, total = step.next_observation, total + step.reward
            self._best_step = max(self._best_step, step.reward)
            if step.terminated and is_best:
                self._endings.append(readings)
            if step.terminated or step.truncated:
                break
            if total < floor and self._best_step <= 0:
                self._bar.update(count)
                return total
        self._bar.update(count)
        known[seed] = total
        return total
