"""The text agent, for the tests that all learners share."""

import copy
import tempfile
from pathlib import Path

from pysym import TextAgent
from pysym.envs.text_game import play
from pysym.envs.tidy import TidyGame
from pysym.textgames.predicates import read_action
from pysym.textgames.turns import read as read_turn

UNRUNNABLE = ("put(X,stage) :- flute(X), weighs(X,3).", "weighs(X,3)")
BACKGROUND = "fragile(X) :- flower(X).\navoid(drop(X)) :- fragile(X).\n"


def fit(background=""):
    agent = TextAgent(fallback="explorer", seed=2)
    if background:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "sense.lp")).write_text(background)
            agent.add_background(path)
    learn_more(agent)
    return agent


def learn_more(agent):
    for seed in range(4):
        play(agent, TidyGame("easy", seed))


def cases(agent):
    places = ["put {} on stage", "put {} on shelf", "insert {} into vase", "drop {}", "close vase"]
    return [("-= Hall =-", [each.format(thing) for each in places]) for thing in ("flute", "lily")]


def _after(agent, case):
    twin = copy.deepcopy(agent)
    twin.reset()
    return twin, twin.act(*case)


def facts(agent, case):
    return _after(agent, case)[0].facts


def answer(agent, case):
    return _after(agent, case)[1]


def read(agent, case, atoms):
    (number,) = [atom.args[0] for atom in atoms if atom.name == "choose"]
    (term,) = [atom.args[1] for atom in atoms if atom.name == "action" and atom.args[0] == number]
    return read_turn(*case).commands[read_action(term)]


def edit(text):
    return text.replace("put(X,stage) :- flute(X).", "put(X,shelf) :- flute(X).")
