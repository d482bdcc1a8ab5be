import pickle

import pytest

from pysym import TextAgent
from pysym.envs.text_game import play
from pysym.envs.tidy import LEVELS, TidyGame


@pytest.fixture(scope="session")
def pickled_tidier():
    agent = TextAgent(fallback="explorer")
    for seed in range(8):
        for level in LEVELS:
            play(agent, TidyGame(level, seed))
    return pickle.dumps(agent)


@pytest.fixture
def tidier(pickled_tidier):
    """An agent trained on tidy-up games."""
    return pickle.loads(pickled_tidier)


@pytest.fixture
def kitchen():
    """One turn in a kitchen, holding something."""

    def turn(thing, places=("fridge", "bin")):
        commands = [f"insert {thing} into {place}" for place in places]
        commands += [f"close {place}" for place in places]
        return f"-= Kitchen =-\nYou are carrying: a {thing}.", [*commands, f"drop {thing}", "look"]

    return turn


@pytest.fixture
def teach(kitchen):
    """Let an agent try places for a thing until it finds the right one."""

    def lesson(agent, thing, home):
        agent.fallback = lambda text, commands: commands[0]
        agent.reset()
        for _ in range(8):
            right = agent.act(*kitchen(thing)) == f"insert {thing} into {home}"
            agent.learn(right, right)
            if right:
                return
        raise AssertionError(f"{thing} never reached the {home}")

    return lesson
