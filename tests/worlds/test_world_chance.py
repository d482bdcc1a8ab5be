"""Laws with several outcomes, laws of reward, and observations that are numbers."""

import json
import pickle
import random
import runpy
from collections import Counter
from pathlib import Path
from statistics import mean

import gymnasium
import numpy as np
import pytest

from pysym import InputError, PolicyAgent, WorldAgent
from pysym.cli.main import main
from pysym.envs.episodes import Transition, episode, make
from pysym.logic.printer import format_rule
from pysym.solvers.asp_source import Source, consequences
from pysym.worlds.agent import UnreachableError
from pysym.worlds.traces import write_trace

LAKE = runpy.run_path(str(Path(__file__).parents[2] / "examples/worlds/lake.py"))


class Table(gymnasium.Env):
    """`outcomes(state, action)` lists (probability, next state, reward, ends)."""

    def __init__(self, actions, starts, outcomes, show, limit=30):
        self.action_space = gymnasium.spaces.Discrete(actions)
        self.starts, self.outcomes, self.show, self.limit = starts, outcomes, show, limit
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        self.chance, self.time = random.Random(seed), 0
        self.state = self.chance.choice(self.starts)
        return self.show(self.state), {}

    def step(self, action):
        options = self.outcomes(self.state, action)
        _, self.state, reward, ends = self.chance.choices(options, [o[0] for o in options])[0]
        self.time, self.steps = self.time + 1, self.steps + 1
        return self.show(self.state), reward, ends, self.time >= self.limit, {}


def earned(env, agent, episodes):
    return mean(sum(step.reward for step in episode(env, agent, k)) for k in range(episodes))


@pytest.fixture(scope="module")
def lake_theory():
    return WorldAgent(LAKE["facts"]).fit(make("FrozenLake-v1"), 2000, seed=1).theory


@pytest.fixture
def lake(lake_theory):
    agent = WorldAgent.from_theory(lake_theory)
    agent.observe = LAKE["facts"]
    return agent


def test_the_small_lakes_laws_predict_and_win_the_large_one(lake):
    lake.observe, env = LAKE["large"], make("FrozenLake8x8-v1")
    for cell, action in ((0, 0), (7, 2), (15, 2), (27, 1), (56, 1)):
        true = Counter()
        for chance, after, _, _ in env.unwrapped.P[cell][action]:
            true[tuple(sorted(LAKE["large"](after)))] += chance
        assert dict(lake.predict(cell, action)) == pytest.approx(true, abs=0.09)
    assert earned(env, lake, 30) > 0.7


def test_a_theory_says_how_it_does_on_held_out_steps(lake_theory):
    figures = lake_theory.figures
    assert figures["useful"] and figures["held_out_allowed"] > 0.99
    assert figures["held_out_bits"] < 1.7 < figures["held_out_baseline_bits"]
    assert "held out" in lake_theory.notes[0]


def test_an_edit_binds_and_outlasts_learning(lake):
    text = f"{lake.theory}\nprevented(walker(X,Y),walker(X+1,Y)) :- walker(X,Y), Y < 9."
    assert lake.aim("walker(3,3)").plan(0)
    lake.adopt(text).fit(make("FrozenLake-v1"), 50)
    assert not any("walker(1,0)" in state for a in range(4) for state, _ in lake.predict(0, a))
    with pytest.raises(UnreachableError, match="no way"):
        lake.plan(0)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("law(9,ends,yes,1000) :- thaw(1).", "unknown predicate thaw/1"),
        ("law(9,ends,maybe,1000).", "is not law"),
        ("law(9,reward,lots,1000).", "a reward must be"),
        ("law(9,ends,yes,1000) :- does(7).", "an action that the world lacks"),
        ("law(9,ends,yes,1000) :- risky. risky :- does(1).", "not of does"),
    ],
)
def test_what_cannot_be_run_is_refused(lake, rule, cause):
    with pytest.raises(InputError, match=cause):
        lake.adopt(f"{lake.theory}\n{rule}")


def test_the_laws_that_python_runs_are_those_that_clingo_derives(lake):
    program = "\n".join(format_rule(scored.rule) for scored in lake.theory.rules)
    for cell, action in ((0, 3), (6, 1), (13, 1), (3, 2)):
        given = "".join(f"{fact}." for fact in lake.facts(cell, action))
        atoms = consequences([Source("laws", program)], given)
        laws = [each.args for each in atoms if each.name == "law"]
        stopped = {each.args[1] for each in atoms if each.name == "prevented"}
        expected = Counter()
        for number, old, new, share in laws:
            if number == min(law[0] for law in laws):
                expected[str(old if new in stopped else new)] += share / 1000
        predicted = {state[-1]: chance for state, chance in lake.predict(cell, action)}
        assert predicted == pytest.approx(expected)


def test_prolog_gives_the_same_next_states(lake):
    state = f"[{','.join(lake.facts(14))}]"
    answers = lake.theory.query(f"next_state({state}, 2, Next, P)")
    found = {tuple(sorted(answer["Next"])): answer["P"] for answer in answers}
    assert found == pytest.approx(dict(lake.predict(14, 2)))
    assert lake.theory.query(f"transition({state}, 2, _, 1, Ends, _)") == [{"Ends": "yes"}]
    assert len(lake.theory.query(f"plan({state}, walker(1,2), Way)")[0]["Way"]) == 2


@pytest.mark.parametrize(("prize", "action"), [(3.5, 1), (1.5, 0)])
def test_a_gamble_is_taken_only_if_it_pays_on_average(prize, action):
    def outcomes(_, choice):
        return [(0.5, 1, prize, True), (0.5, 2, 0, True)] if choice else [(1, 3, 1.25, True)]

    agent = WorldAgent().fit(Table(2, [0], outcomes, int), 400)
    assert agent.act(0) == action
    assert agent.explain()[0].startswith(f"ACTION {action} : expected return 1.")


@pytest.mark.parametrize(("limit", "action"), [(40, 1), (6, 0)])
def test_a_far_prize_is_worth_the_walk_only_if_there_is_time(limit, action):
    def outcomes(cell, choice):
        if not choice:
            return [(1, cell, float(cell == 0), True)]
        return [(0.5, cell, 0, False), (0.5, cell + 1, 3 * (cell == 4), cell == 4)]

    assert WorldAgent().fit(Table(2, [0], outcomes, int, limit), 2500).act(0) == action


def test_graded_rewards_among_facts_are_collected():
    def outcomes(state, action):
        cell, coins = min(max(state[0] + 2 * action - 1, 0), 6), state[1]
        return [(1, (cell, coins - {cell}), 4 if cell in coins else -1, cell == 6)]

    def show(state):
        return [f"me({state[0]},0)", "exit(6,0)", *(f"coin({x},0)" for x in state[1])]

    starts = [(3, frozenset(coins)) for coins in ((1, 4), (2, 5), (0, 1), (2, 4))]
    agent = WorldAgent().fit(Table(2, starts, outcomes, show), 600)
    assert agent.plan(show((3, {2, 5}))) == [0, 1, 1, 1, 1]
    assert agent.plan(show((4, {0, 5}))) == [1, 1]


def test_a_move_along_a_named_link_carries_to_another_map():
    def ring(rooms):
        def outcomes(k, action):
            ahead = (k + 2 * action - 1) % len(rooms)
            return [(0.7, ahead, float(ahead == 0), ahead == 0), (0.3, k, 0, False)]

        ways = [(k, step, way) for k in range(len(rooms)) for step, way in ((1, "e"), (-1, "w"))]
        doors = [f"door({rooms[k]},{rooms[(k + s) % len(rooms)]},{way})" for k, s, way in ways]
        return Table(
            2, [2, 3], outcomes, lambda k: [f"in({rooms[k]})", f"home({rooms[0]})", *doors]
        )

    agent, other = WorldAgent().fit(ring("abcde"), 600), ring("stuvwxyz")
    assert agent.plan(other.show(5)) == [1, 1, 1]


def chase(state, action):
    x, target = state
    x = min(max(x + 2 * action - 1, 0), 4)
    return [(1, (x, target), float(x == target), x == target)]


FORMS = {
    "Discrete": lambda s: 5 * s[0] + s[1],
    "Tuple": tuple,
    "MultiDiscrete": np.array,
    "Dict": lambda s: {"me": np.array([s[0]]), "the target": s[1]},
    "Box": lambda s: np.array(s, np.float32) / 4,
}


@pytest.mark.parametrize("form", FORMS)
def test_numbers_need_no_converter(form):
    show, starts = FORMS[form], [(x, t) for x in range(5) for t in range(5) if x != t]
    agent = WorldAgent().fit(env := Table(2, starts, chase, show), 400)
    agent = pickle.loads(pickle.dumps(agent))
    assert env.steps == len(agent.experience) == 400
    assert agent.plan(show((4, 1))) == [0, 0, 0]
    ((after, chance),) = agent.predict(show((2, 4)), 1)
    np.testing.assert_equal((after, chance), (show((3, 4)), 1))
    with pytest.raises(InputError, match="shape"):
        agent.act([1, 2, 3])


def test_a_recording_of_numbers_is_read(tmp_path, capsys):
    dice, steps = random.Random(0), []
    for _ in range(300):
        state, action = (dice.randrange(4), 4), dice.randrange(2)
        _, after, reward, ends = chase(state, action)[0]
        steps.append(Transition(state, action, after, reward, ends))
    write_trace(tmp_path / "t.jsonl", steps)
    assert main(["learn", str(tmp_path / "t.jsonl"), "-o", str(tmp_path / "m.json")]) == 0
    assert "held out" in capsys.readouterr().out
    assert WorldAgent.load(tmp_path / "m.json").mispredicted([*steps, ((0, 4), 0, (3, 4))]) == 1


def test_laws_that_are_no_use_say_so():
    noise = Table(2, [0], lambda *_: [(1, k, 0, False) for k in range(6)], int)
    for env in (noise, make("CartPole-v1")):
        assert "no use" in str(WorldAgent().fit(env, 400).theory)


def test_thresholds_are_found_by_return_and_edits_bind(tmp_path):
    env = make("MountainCar-v0")
    PolicyAgent().fit(env, 6000).save(tmp_path / "m.json")
    policy = PolicyAgent.load(tmp_path / "m.json")
    assert len(policy.rules) <= 5 and earned(env, policy, 3) > -150
    observation = np.array([-0.5, 0.02])
    assert policy.act(observation) == 2
    policy.adopt(f"rule(0,now,1) :- obs(0,X), X < 0.\n{policy.theory}").fit(env, 50)
    assert (policy.act(observation), policy.explain()) == (1, ["IF obs[0] < 0.0 THEN action 1"])
    program = Source("policy", f"{policy.theory}\n{policy.theory.background}")
    given = "".join(f"{fact}." for fact in policy.facts(observation))
    assert "outcome(now,1)" in map(str, consequences([program], given))


def test_a_policy_over_whole_numbers_imitates_its_plans():
    env = make("FrozenLake-v1", is_slippery=False)
    assert earned(env, PolicyAgent().fit(env, 600), 1) == 1


@pytest.mark.parametrize("field", ["actions", "gauge", "experience", "marks"])
def test_a_damaged_model_is_refused(lake_theory, field, tmp_path):
    data = lake_theory.to_data()
    data["state"][field] = 7
    (tmp_path / "m.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match="damaged"):
        WorldAgent.load(tmp_path / "m.json")
