"""A damaged agent is refused by name when it is opened, or else acts, learns and saves."""

import base64
import json
import lzma
import random
import re
from functools import cache
from itertools import islice

import numpy as np
import pytest

import pysym
from pysym.envs import episodes, text_game
from pysym.envs.arc import open_game
from pysym.envs.tidy import TidyGame
from pysym.frames.agent import CuriousAgent
from pysym.frames.runs import play
from pysym.induce.past import pack, unpack

MUTANTS = 40
ODD = [
    None,
    True,
    -1,
    0,
    3,
    300,
    2**31 - 1,
    10**400,
    0.5,
    float("nan"),
    "",
    "x",
    "X y",
    "\0",
    "\ud800",
    1e308,
    [],
    [[]],
    {},
]
TOKENS = ["_", "X", "x", "0", "-7", "99999", "f(1)", '"s"', "near", "add", "turn", "goal", "1+X"]


def world(name="pysym/KeyGoal-v0"):
    return episodes.make(name)


def use_world(agent, name="pysym/KeyGoal-v0"):
    try:
        for _ in islice(episodes.episode(world(name), agent, seed=1), 4):
            agent.explain()
    except pysym.InputError as error:  # a sound model, but no longer of this world
        assert "another world" in str(error)
    agent.fit(world(name), steps=2)


def text_agent():
    agent = pysym.TextAgent(fallback="explorer", seed=1)
    for seed in range(3):
        text_game.play(agent, TidyGame("medium", seed))
    return agent


def gauged_frames(model, steps):
    """A square that moves, above a bar that runs down."""

    def frame(step):
        cells = np.zeros((16, 24), int)
        cells[4:6, (x := 5 + abs(step % 6 - 3)) : x + 2] = 3
        cells[-1, step:] = 2
        return cells

    for step in steps:
        model.explain(frame(step), action := 1 + step % 6 // 3)
        model.learn(frame(step), action, frame(step + 1))
    return model


def curious(agent, steps):
    pytest.importorskip("arcengine")
    list(islice(play(agent, open_game("maze")), steps))
    return agent


CASES = {
    "world": (lambda: pysym.WorldAgent().fit(world(), steps=120, seed=1), use_world),
    "partial view": (
        lambda: pysym.WorldAgent().fit(world("MiniGrid-Empty-5x5-v0"), steps=80),
        lambda agent: use_world(agent, "MiniGrid-Empty-5x5-v0"),
    ),
    "policy": (
        lambda: pysym.PolicyAgent(imagine=False).fit(episodes.demonstrations(world(), 6)),
        use_world,
    ),
    "text": (text_agent, lambda agent: text_game.play(agent, TidyGame("medium", 1), 6)),
    "frames": (
        lambda: gauged_frames(pysym.FrameModel(), range(12)),
        lambda model: gauged_frames(model, range(12, 15)),
    ),
    "curious": (lambda: curious(CuriousAgent(), 40), lambda agent: curious(agent, 3)),
}
PACKINGS = {
    "experience": (
        lambda text: lzma.decompress(base64.b64decode(text)),
        lambda data: base64.b64encode(lzma.compress(data, preset=0)).decode(),
    ),
    "model": (unpack, pack),
    "agent": (unpack, pack),
}


@cache
def fitted(name):
    return CASES[name][0]()


def mutate(data, dice, key=None):
    """The data with one part lost, doubled or replaced, even inside what is packed."""
    if key in PACKINGS and isinstance(data, str) and dice.random() < 0.95:
        unpacked, packed = PACKINGS[key]
        return packed(json.dumps(mutate(json.loads(unpacked(data)), dice)).encode())
    if isinstance(data, dict | list) and data and dice.random() < 0.93:
        data = data.copy()
        key = dice.choice(list(data) if isinstance(data, dict) else range(len(data)))
        if (chance := dice.random()) < 0.04:
            del data[key]
        elif chance < 0.08 and isinstance(data, list):
            data.insert(key, dice.choice(data))
        else:
            data[key] = mutate(data[key], dice, key)
        return data
    if isinstance(data, str) and (words := list(re.finditer(r"\w+(\(\w*\))?", data))):
        start, end = dice.choice(words).span()
        if dice.random() < 0.7:
            return data[:start] + dice.choice([*TOKENS, dice.choice(words)[0]]) + data[end:]
    if type(data) is int and dice.random() < 0.5:
        return data + dice.choice([-2, -1, 1, 2, 50])
    return dice.choice(ODD)


def survives(name, seed, path):
    """Whether this mutant opens. If it does, it must work."""
    dice, data = random.Random(seed), fitted(name).theory.to_data()
    part = dice.choice(["state"] * 7 + ["rules"] * 2 + [dice.choice(["figures", "provenance"])])
    path.write_text(json.dumps(data | {part: mutate(data[part], dice)}))
    kind = type(fitted(name))
    try:
        learner = kind.load(path)
    except pysym.InputError as error:
        assert path.name in str(error)
        return False
    assert "literals" in str(learner.theory)
    CASES[name][1](learner)
    learner.save(path)
    kind.load(path)
    return True


@pytest.mark.parametrize("name", CASES)
def test_a_mutant_is_refused_by_name_or_works(name, tmp_path):
    opened = [survives(name, seed, tmp_path / "mutant.json") for seed in range(MUTANTS)]
    assert any(opened) and not all(opened)


@pytest.mark.parametrize("name", CASES)
def test_a_bug_is_not_called_damage(name, monkeypatch):
    learner = fitted(name)
    theory = learner.theory
    monkeypatch.setattr(type(learner), "__init__", lambda *_, **__: {}["a bug"])
    with pytest.raises(KeyError):
        type(learner).from_theory(theory)


@pytest.mark.parametrize(
    "rule", ["turn(45) :- does(0).", "move(X,0) :- does(0).", "move(1,0) :- does(9).", "add."]
)
def test_a_law_that_cannot_run_is_named(rule, tmp_path):
    data = fitted("world").theory.to_data()
    data["rules"][1]["rule"] = rule
    (tmp_path / "m.json").write_text(json.dumps(data))
    named = rf"m\.json: damaged model: rules: .*, in the rule {re.escape(rule)}"
    with pytest.raises(pysym.InputError, match=named):
        pysym.WorldAgent.load(tmp_path / "m.json")
