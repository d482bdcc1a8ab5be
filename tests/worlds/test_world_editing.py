import json
import pickle

import pytest

import pysym
from pysym import InputError, PolicyAgent, WorldAgent
from pysym.envs.episodes import Transition, demonstrations, make
from pysym.solvers.encodings import BUNDLED
from pysym.worlds.agent import UnreachableError

ROOM = ["size(5)", "at(agent,0,0)", "at(key,4,0)", "at(goal,2,0)", "holds(agent,nothing)"]
RIGHT = "move(1,0) :- does(1),"
HELD = "holds(agent,key)"


@pytest.fixture
def agent(key_goal):
    return pickle.loads(pickle.dumps(key_goal))


@pytest.fixture
def replaced(tmp_path):
    def encodings(name, added="", old="", new=""):
        (tmp_path / name).write_text((BUNDLED / name).read_text().replace(old, new) + added)
        return pysym.encodings(tmp_path)

    return encodings


def shun_goal(text):
    return text.replace(RIGHT, f"{RIGHT} not near(at(goal),1,0),")


@pytest.mark.parametrize("planner", ["search", "asp"])
def test_a_narrowed_law_changes_plans_and_is_not_learned_back(agent, planner):
    agent.planner = planner
    assert len(agent.aim(HELD).plan(ROOM)) == 5
    assert len(agent.adopt(shun_goal(str(agent.theory))).plan(ROOM)) == 7
    agent = WorldAgent.from_theory(agent.theory).fit(make("pysym/KeyGoal-v0"), steps=50)
    assert len(agent.aim(HELD).plan(ROOM)) == 7
    (edited,) = [scored for scored in agent.theory.rules if RIGHT in str(scored.rule)]
    assert edited.support > 0


@pytest.mark.parametrize("marked", [True, False])
def test_a_law_edited_in_the_file_outlasts_learning(agent, tmp_path, marked):
    data = agent.theory.to_data()
    data["rules"] = [row | {"rule": shun_goal(row["rule"])} for row in data["rules"]]
    if not marked:
        del data["state"]["marks"]
    (tmp_path / "m.json").write_text(json.dumps(data))
    agent = WorldAgent.load(tmp_path / "m.json")
    assert [scored.support for scored in agent.theory.rules].count(None) == 1
    assert len(agent.fit(agent.experience[:20]).aim(HELD).plan(ROOM)) == 7


def test_learning_adds_around_adopted_laws(key_goal):
    agent = WorldAgent().adopt(f"{RIGHT} not near(wall,1,0), not outside(1,0).")
    agent.names = key_goal.names
    assert sorted(agent.fit(key_goal.experience).laws) == sorted(key_goal.laws)


@pytest.mark.parametrize("planner", ["search", "asp"])
@pytest.mark.parametrize(
    "background",
    [
        "move(1,0) :- does(1), not outside(1,0), not near(wall,1,0).",
        "move(1,0) :- does(1), at(agent,X,Y), not wall(X+1,Y), not outside(1,0).",
        "move(A,0) :- does(A), A = 1, not outside(1,0), not near(wall,1,0).",
        "#const east = 1. move(1,0) :- does(east), not stuck, not outside(1,0)."
        " stuck :- at(agent,X,Y), wall(X+1,Y).",
        "way(0,-1,0). way(1,1,0). move(X,Y) :- does(A), way(A,X,Y), not blocked(X,Y)."
        " blocked(X,Y) :- near(wall,X,Y). blocked(X,Y) :- outside(X,Y).",
    ],
)
def test_laws_in_a_background_are_planned_with(key_goal, background, planner):
    steps = [s for s in key_goal.experience[:250] if s.action != 1]
    steps.append(Transition(tuple(ROOM), 1, tuple(ROOM), 0.0, False, True))
    agent = WorldAgent(background=background, planner=planner).fit(steps)
    agent = WorldAgent.from_theory(agent.theory).aim("at(agent,2,0)")
    agent.planner = planner
    assert agent.plan(ROOM) == [1, 1]
    assert len(agent.plan([*ROOM, "wall(1,0)"])) == 4


def test_a_stored_background_that_was_edited_changes_plans(agent):
    data = agent.theory.to_data()
    data["background"] += "move(4,0) :- does(4), now(size(5)), not outside(4,0).\n"
    agent = WorldAgent.from_theory(pysym.Theory.from_data(data))
    assert agent.aim("at(agent,4,0)").plan(ROOM) == [4]
    assert agent.theory.query("move(X,Y)", agent.facts(ROOM, 4)) == [{"X": 4, "Y": 0}]
    assert not agent.theory.query("move(X,Y)", ["at(agent,1,0)", "size(5)", "does(4)"])


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("move(1,0) :- does(9).", "does(9)"),
        ("move(1,0) :- near(wall,0,1).", "needs an action"),
        ("move(1,0) :- does(4), did(1).", "did(1)"),
        ("move(X,0) :- does(4), near(wall,X,0).", "near(wall,X,0)"),
        ("turn(45) :- does(4).", "turn(45)"),
        ("add(holds(agent,key)) :- does(0).", "add(holds(agent,key))"),
        ("goal :- at(agent,3,3).", "anchor(3,3)"),
        ("near(wall,0,1) :- now(size(5)).", "near(wall,0,1)"),
        ("{ move(1,0) } :- does(4).", "move(1,0)"),
    ],
)
def test_laws_that_cannot_be_run_are_refused(agent, rule, named):
    before = agent.laws
    with pytest.raises(InputError) as adopting:
        agent.adopt(f"{agent.theory}\n{rule}")
    with pytest.raises(InputError) as fitting:
        WorldAgent(background=rule).fit(agent.experience[:60])
    assert named in str(adopting.value)
    assert named in str(fitting.value)
    assert agent.laws == before


def test_a_guess_credits_no_law(agent):
    agent.adopt("move(1,0) :- does(1), not outside(1,0).")
    reasons = []
    for _ in range(20):
        agent.act(ROOM)
        reasons += agent.explain()
    assert "a guess" in reasons[-1]


def test_a_policy_learns_after_its_adopted_rules():
    shown = demonstrations(make("pysym/KeyGoal-v0"), 20)
    agent = PolicyAgent().fit(shown).adopt("rule(5,now,3) :- far. far :- near(at(key),X,_), X > 3.")
    assert agent.act(ROOM) == 3
    agent.act(["at(agent,0,0)", "size(5)"])
    assert agent.explain() == ["a guess, for no rule applies"]
    agent.fit(shown)
    assert agent.act(ROOM) == 3
    assert agent.rules[-1].startswith("ELSE")


def test_the_bias_bans_and_prices_conditions(key_goal, replaced):
    with replaced("worlds_bias.lp", "banned(wall)."):
        assert "wall" not in "".join(WorldAgent().fit(key_goal.experience).laws)
    with replaced("worlds_bias.lp", "price(word(wall),80)."):
        bits = WorldAgent().fit(key_goal.experience).theory.rules[0].bits
    assert bits == key_goal.theory.rules[0].bits + 10
    with replaced("worlds_bias.lp", "condition(far,8)."), pytest.raises(InputError, match="far"):
        WorldAgent().fit(key_goal.experience)


def test_an_added_explanation_is_used_or_refused(replaced):
    steps = [Transition((f"n({k})",), 0, (f"n({3 * k})",), 0.0, False, True) for k in range(5, 11)]
    tripled = " :- observed(V), number(A,W), V = 3*W."
    assert "*" not in str(WorldAgent().fit(steps).theory)
    with replaced("abduce.lp", "computes(product(A,const(3)))" + tripled):
        assert "add(now(n(A*3)))" in str(WorldAgent().fit(steps).theory)
    with (
        replaced("abduce.lp", "computes(triple(A))" + tripled),
        pytest.raises(InputError, match="triple"),
    ):
        WorldAgent().fit(steps)


def test_a_constraint_on_plans_binds_either_planner(agent, replaced):
    with replaced("plan.lp", ":- pose(1,0,_,_,_)."):
        assert len(agent.aim("at(agent,2,0)").plan(ROOM)) == 4


def test_rules_added_to_the_worlds_terms_are_run_and_changes_refused(key_goal, replaced):
    with replaced("world.lp", "ends :- near(at(key),0,0)."):
        agent = WorldAgent().fit(key_goal.experience)
    with pytest.raises(UnreachableError):
        agent.plan(ROOM)
    with (
        replaced("world.lp", old="L != M", new="L < M"),
        pytest.raises(InputError, match="together"),
    ):
        WorldAgent().fit(key_goal.experience)


@pytest.mark.parametrize(("learner", "name"), [(WorldAgent, "world"), (PolicyAgent, "policy")])
def test_an_export_of_format_1_is_adopted(root, learner, name):
    stored = pysym.load(root / f"tests/fixtures/format-1/{name}.json")
    agent = learner.from_theory(stored)
    assert agent.theory.rules == stored.rules
    agent.adopt(f"{stored}\n\n{stored.background}windy.\n")
    assert agent.theory.background.endswith("windy.\n")
    assert agent.theory.background.count("outside(DX,DY) :-") == 4
