"""Given a learner's own facts, its exported .pl derives exactly what clingo does from the .lp."""

from itertools import islice

import numpy as np
import pytest

import pysym
from pysym.envs import episodes, lessons, text_game
from pysym.envs.tidy import TidyGame
from pysym.logic.parser import parse_atom
from pysym.logic.terms import ANY, Struct
from pysym.solvers.asp_syntax import read_program

from .programs import COMPARE, as_goal, clingo_models, swipl


def grid(stored):
    env = episodes.make("pysym/KeyGoal-v0", size=5)
    return [[*env.reset(seed=seed)[0], f"does({seed})"] for seed in range(4)]


def frames(stored):
    model, frame = pysym.FrameModel.load(stored), np.zeros((16, 16), int)
    frame[4:6, 5:7] = 3
    return [model.facts(frame, action) for action in (1, 2)]


def lesson(stored):
    reasoner = pysym.Reasoner.load(stored)
    return [reasoner.facts(e.symbols, e.choices) for e in lessons.generate("reference", 3)]


def text(stored):
    agent, turns = pysym.TextAgent.load(stored), []
    text_game.play(agent, TidyGame("easy", 0), 5, lambda *_: turns.append(agent.facts))
    return turns


def rows(stored):
    names = ["x0", "latency_ms", "memory_percent", "restart_count"]
    facts = [f"number({row},{name},{row * 9})" for row in range(12) for name in names]
    return [[*facts, *(f"row({row})" for row in range(12))]]


SITUATIONS = {"world": grid, "policy": grid, "frames": frames, "lesson": lesson, "text": text}
SITUATIONS |= {"table": rows, "labels": rows}


@pytest.mark.parametrize("kind", SITUATIONS)
def test_the_two_exports_agree(kind, root, tmp_path):
    stored = root / "tests" / "fixtures" / "format-1" / f"{kind}.json"
    pysym.load(stored).export(tmp_path / "m.json")
    program = (tmp_path / "m.lp").read_text(encoding="utf-8")
    signatures = read_program(program, kind).signatures
    script = [COMPARE, ":- load_files(m:m, [])."]
    for facts in islice(SITUATIONS[kind](stored), 5):
        (model,) = clingo_models(program + "".join(f"{fact}.\n" for fact in facts))
        cases = ",".join(
            f"({as_goal(Struct(name, (ANY,) * arity))})"
            f"-[{','.join(as_goal(each) for each in model if each.signature == (name, arity))}]"
            for name, arity in signatures
        )
        added = [f"assertz({fact})" for fact in facts]
        used = [each for each in map(parse_atom, map(str, facts)) if each.signature in signatures]
        removed = [f"once(retract({as_goal(each)}))" for each in used]
        script.append(f":- compared(m, [{','.join(added)}], [{cases}]).")
        script.append(f":- compared(m, [{','.join(removed)}], []).")
    assert set(swipl(tmp_path, "\n".join(script))) == {"right"}
