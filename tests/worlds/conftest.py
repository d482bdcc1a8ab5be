import copy
import random
import re

import gymnasium
import pytest

from pysym import WorldAgent
from pysym.envs.episodes import make

SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1)]


@pytest.fixture(scope="session")
def _key_goal():
    return WorldAgent().fit(make("pysym/KeyGoal-v0"), steps=500, seed=0)


@pytest.fixture
def key_goal(_key_goal):
    """An agent that has explored the 5x5 key-and-goal world for 500 steps."""
    return copy.copy(_key_goal)


@pytest.fixture(scope="session")
def box_push():
    return WorldAgent().fit(make("pysym/BoxPush-v0"), steps=1000, seed=0)


@pytest.fixture(scope="session")
def door_key():
    return WorldAgent().fit(make("MiniGrid-DoorKey-6x6-v0"), steps=1200, seed=0)


class Disguised(gymnasium.Env):
    """A world of facts with other names, its coordinates first, and its actions shuffled."""

    def __init__(self, inner):
        self.inner, self.action_space, self.steps = inner, inner.action_space, 0
        self.order = random.Random(1).sample(range(inner.action_space.n), inner.action_space.n)

    def hide(self, facts):
        facts = (re.sub(r"at\((\w+),(\d+,\d+)\)", r"at(\2,\1)", fact) for fact in facts)
        return {re.sub(r"[a-z]+", lambda word: f"q{word[0][::-1]}", fact) for fact in facts}

    def reset(self, *, seed=None, options=None):
        return self.hide(self.inner.reset(seed=seed)[0]), {}

    def step(self, action):
        self.steps += 1
        observation, *rest = self.inner.step(self.order[action])
        return self.hide(observation), *rest


class Yard(gymnasium.Env):
    """Walk to the flag, in a yard with one twist."""

    action_space = gymnasium.spaces.Discrete(5)

    def __init__(self, twist, size):
        self.twist, self.size = twist, size

    def reset(self, *, seed=None, options=None):
        cells = [(x, y) for x in range(self.size) for y in range(self.size)]
        self.chance = random.Random(seed)
        self.me, self.flag, *things = self.chance.sample(cells, 3 if self.twist == "lever" else 4)
        if self.twist == "pit":
            things = things[:1]
        self.things, self.shut, self.time = set(things), self.twist == "lever", 0
        return self.facts(), {}

    def facts(self):
        placed = [("me", self.me), ("flag", self.flag), *[("gate", self.flag)] * self.shut]
        placed += [(self.twist, thing) for thing in sorted(self.things)]
        if self.twist == "fog":
            placed = [p for p in placed if max(abs(p[1][k] - self.me[k]) for k in (0, 1)) <= 2]
        return [
            f"side({self.size})",
            f"time({self.time})",
            *(f"{n}({x},{y})" for n, (x, y) in placed),
        ]

    def step(self, action):
        self.time += 1
        if action == 4:
            self.shut &= self.me not in self.things
        elif self.twist != "slip" or self.chance.random() > 0.15:
            x, y = self.me[0] + SIDES[action][0], self.me[1] + SIDES[action][1]
            if self.twist == "torus":
                x, y = x % self.size, y % self.size
            blocked = (self.shut and (x, y) == self.flag) or (
                self.twist == "torus" and (x, y) in self.things
            )
            if 0 <= x < self.size and 0 <= y < self.size and not blocked:
                self.me = x, y
        if self.twist == "coin":
            self.things.discard(self.me)
        won = self.me == self.flag and not (self.twist == "coin" and self.things)
        lost = self.twist == "pit" and self.me in self.things
        return self.facts(), float(won), won or lost, self.time > 15 * self.size, {}


@pytest.fixture
def disguised():
    return Disguised


@pytest.fixture
def yard():
    return Yard
