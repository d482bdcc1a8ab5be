"""Backgrounds that speak in the laws' own terms, in new models and in those of format 1."""

import json

import pytest

import pysym
from pysym import InputError, PolicyAgent, WorldAgent
from pysym.cli.main import main
from pysym.solvers import asp
from pysym.worlds.agent import UnreachableError
from pysym.worlds.perceive import observations

ROOM = ["size(5)", "at(agent,0,0)", "at(key,4,0)", "at(goal,2,0)", "holds(agent,nothing)"]
ON_KEY = "at(agent,X,Y), at(key,X,Y)"
COUNTING = "goal :- #count { X,Y : wall(X,Y) } = 0."


@pytest.fixture
def stored(root, tmp_path):
    def with_background(name, background):
        data = json.loads((root / f"tests/fixtures/format-1/{name}.json").read_text())
        world = data["state"].get("world", data)
        world["state"]["background"] += background
        data["background"] += background
        (tmp_path / "m.json").write_text(json.dumps(data))
        return tmp_path / "m.json"

    return with_background


@pytest.mark.parametrize(
    ("background", "aim", "steps"),
    [
        ("goal :- at(goal,0,0).", None, 2),
        ("goal :- near(at(key),X,Y), X*X+Y*Y <= 1.", None, 3),
        (f"near(prize,0,0) :- {ON_KEY}. goal :- near(prize,0,0).", None, 4),
        ("near(trap,X,Y) :- near(at(goal),X,Y). ends :- near(trap,0,0).", ON_KEY, 6),
        ("now(rich) :- holds(agent,key).", "now(rich)", 5),
        (f"goal :- {ON_KEY}. ends :- goal.", "ends", 4),
    ],
)
def test_what_can_be_run_is_planned_with(key_goal, stored, background, aim, steps):
    new = WorldAgent(background=background).fit(key_goal.experience[:250])
    for agent in (new, WorldAgent.load(stored("world", background))):
        assert len(agent.aim(aim).plan(ROOM)) == steps
        assert "Only queries" not in str(agent.theory)


@pytest.mark.parametrize(("learner", "name"), [(WorldAgent, "world"), (PolicyAgent, "policy")])
@pytest.mark.parametrize(
    "background", [COUNTING, "now(T) :- holds(agent,T).", "move(a,b). outcome(a,b)."]
)
def test_a_stored_model_opens_whatever_its_background(stored, learner, name, background):
    plain = learner.load(stored(name, ""))
    theory = pysym.load(stored(name, background))
    agent = learner.from_theory(theory).adopt(f"{theory}\n\n{theory.background}")
    world = agent.world if name == "policy" else agent
    seen = world.experience[0].observation
    assert agent.theory.rules == theory.rules
    assert agent.act(seen) == plain.act(seen)
    agent = learner.from_theory(agent.fit([]).theory)
    assert agent.theory.background.endswith(background)
    with pytest.raises(InputError):
        learner(background=background).fit(world.experience[:60])


def test_a_rule_that_plans_leave_out_is_queried_and_named(stored, capsys):
    agent = WorldAgent.load(path := stored("world", COUNTING))
    assert agent.theory.query("goal", ROOM) == [{}]
    assert "#count" in agent.theory.notes[0]
    with pytest.raises(UnreachableError, match="#count"):
        agent.plan([*ROOM, "wall(1,0)", "wall(0,1)"])
    assert main(["play", str(path), "pysym/KeyGoal-v0", "--episodes", "1"]) == 0
    assert "#count" in capsys.readouterr().err


def test_a_stored_backgrounds_own_terms_serve_aims(stored):
    agent = WorldAgent.load(stored("world", "together(A,B) :- at(A,X,Y), at(B,X,Y), A != B."))
    assert len(agent.aim("together(agent,key)").plan(ROOM)) == 4


def test_a_fact_that_laws_were_learned_from_is_still_read():
    background = "now(rich) :- holds(agent,key). armed(yes) :- now(rich)."
    read = observations.FactReader(None, background, frozenset([("armed", 1)]))
    assert read(["holds(agent,key)"]) == ("holds(agent,key)", "armed(yes)")


@pytest.mark.parametrize(
    "background",
    [
        "edge(yes) :- at(agent,X,_), size(N), X+1 = N. free(yes) :- not holds(agent,key).",
        "wall(1,2). shut(X,Y) :- wall(X,Y), not at(key,X+1,Y).",
        "walls(N) :- N = #count { X,Y : wall(X,Y) }.",
        "#const k = 1. column(Y) :- wall(k,Y).",
    ],
)
def test_observations_gain_what_plain_clingo_derives(key_goal, background):
    read = observations.FactReader(None, background)
    for facts, *_ in key_goal.experience[::12]:
        derived = asp.consequences(background + "".join(f"{fact}." for fact in facts))
        assert sorted(read(facts)) == sorted(map(str, derived))
