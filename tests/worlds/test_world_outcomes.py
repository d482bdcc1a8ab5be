"""What counts as a win, in worlds that pay in different ways; and observations that are odd."""

import random
from itertools import islice

import gymnasium
import pytest

from pysym import InputError, PolicyAgent, WorldAgent
from pysym.cli.main import main
from pysym.envs.episodes import Transition, episode, make, outcome, wins
from pysym.worlds.grid_agent import GridAgent


class Script:
    def __init__(self, choose):
        self.act = choose

    def reset(self):
        pass


def following(*actions):
    left = iter(actions)
    return Script(lambda _: next(left))


class Corridor(gymnasium.Env):
    """Cells 0 to 6, from the middle. The gift is at the right end and the pit at the left."""

    action_space, observation_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(7)

    def __init__(self, step=0, gift=1, pit=0, says=False):
        self.pays, self.usual, self.says = {0: pit, 6: gift}, step, says

    def facts(self):
        return [f"me({self.x},0)", "pit(0,0)", "gift(6,0)"]

    def reset(self, seed=None, options=None):
        self.x = 3
        return self.facts(), {}

    def step(self, action):
        self.x += 2 * action - 1
        info = {"is_success": self.x == 6} if self.says else {}
        return self.facts(), self.pays.get(self.x, self.usual), self.x in self.pays, False, info


gymnasium.register("OutcomeCorridor-v0", Corridor, max_episode_steps=30)
BALANCE = Script(lambda o: int(o[2] + o[3] / 2 + o[0] / 100 + o[1] / 10 > 0))
SWING = Script(lambda o: 2 * int(o[-1] > 0))
FIRM = {"is_slippery": False}


@pytest.mark.parametrize(
    ("name", "settings", "actor", "won"),
    [
        ("CartPole-v1", {}, BALANCE, True),
        ("CartPole-v1", {"max_episode_steps": 30}, BALANCE, True),
        ("CartPole-v1", {}, Script(lambda _: 0), False),
        ("MountainCar-v0", {}, SWING, True),
        ("MountainCar-v0", {"max_episode_steps": 30}, SWING, False),
        ("Acrobot-v1", {}, SWING, True),
        ("CliffWalking-v1", {}, following(1, 1, 1, 0, *[1] * 11, 2), True),
        ("CliffWalking-v1", {"max_episode_steps": 5}, Script(lambda _: 1), False),
        ("FrozenLake-v1", FIRM, following(2, 2, 1, 1, 1, 2), True),
        ("FrozenLake-v1", FIRM, following(2, 1), False),
        ("FrozenLake-v1", FIRM | {"reward_schedule": (9, -1, -1)}, following(2, 1), False),
    ],
)
def test_wins_in_gymnasiums_worlds(name, settings, actor, won):
    assert wins(episode(make(name, **settings), actor, seed=0)) is won


def test_a_hand_of_cards_is_won_only_if_it_pays():
    dice = random.Random(0)
    actor = Script(lambda _: dice.randrange(2))
    hands = [list(episode(make("Blackjack-v1"), actor, seed)) for seed in range(40)]
    assert {(hand[-1].reward, wins(hand)) for hand in hands} == {(1, True), (0, False), (-1, False)}


@pytest.mark.parametrize(
    "pays",
    [
        {},
        {"step": -1, "gift": -1, "pit": -50},
        {"step": -1, "gift": 10, "pit": -1},
        {"step": 1, "gift": 10, "pit": 1},
        {"gift": 0, "says": True},
        {"gift": 1, "pit": 1, "says": True},
    ],
)
def test_the_goal_that_is_learned_and_reported_is_the_win(pays, tmp_path):
    env = make("OutcomeCorridor-v0", **pays)
    WorldAgent().fit(env, steps=200).save(tmp_path / "m.json")
    agent = WorldAgent.load(tmp_path / "m.json").fit([])
    played, fallen = (list(episode(env, a, 0)) for a in (agent, following(0, 0, 0)))
    assert [step.action for step in played] == [1, 1, 1]
    assert [outcome(run, env, agent.experience) for run in (played, fallen)] == [True, False]
    assert agent.theory.figures["mispredicted"] == 0


def test_what_cannot_be_known_is_not_claimed():
    def run(*rewards, terminated=False, truncated=False):
        steps = [Transition((), 0, (), reward) for reward in rewards]
        return outcome(
            [*steps[:-1], steps[-1]._replace(terminated=terminated, truncated=truncated)]
        )

    assert run(0, 1, 0, 1, truncated=True) is None
    assert run(0, 1, 0, terminated=True) is None
    assert run(0.3, 0.9, 0.5, terminated=True) is None
    assert run(1, 1, 1) is None
    assert not wins(islice(episode(make("CartPole-v1"), BALANCE, 0), 20))
    assert not wins([])


def test_staying_alive_is_no_goal_and_a_fall_no_win(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    env = ["OutcomeCorridor-v0", *(f"--env-arg={name}=1" for name in ("step", "gift", "pit"))]
    assert main(["learn", *env, "--steps", "200", "-o", "m.json"]) == 0
    assert "pays for staying alive" in capsys.readouterr().out
    assert not WorldAgent.load("m.json").wins(1, True)
    assert main(["play", "m.json", *env]) == 0
    assert "won after 30 steps" in capsys.readouterr().out
    assert main(["play", "m.json", *env, "--steps", "5"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "episode 1: stopped after 5 steps, reward 5",
        "success 0.00 (0 of 1); 1 could not be judged; mean reward 5",
    ]


@pytest.mark.parametrize(
    ("name", "observe", "steps"),
    [
        ("Taxi-v4", lambda n: [f"state({n})"], 1500),
        ("FrozenLake-v1", lambda n: [], 100),
        ("FrozenLake-v1", lambda n: [f"state({n})"] if n % 2 else [], 100),
        ("FrozenLake-v1", lambda n: [f"at({n % 4},{n // 4})", f"id({10**400})"], 100),
        ("FrozenLake-v1", lambda n: [f'cell("number {n}")'], 100),
        ("Blackjack-v1", lambda hand: [f"hand({hand[0]},{hand[1]})"], 100),
    ],
)
def test_odd_observations_are_learned_from(name, observe, steps, tmp_path):
    env = make(name, max_episode_steps=40)
    WorldAgent(observe).fit(env, steps).save(tmp_path / "m.json")
    agent = WorldAgent.load(tmp_path / "m.json")
    agent.observe = observe
    assert len(agent.experience) == steps
    assert list(episode(env, agent, 0))


@pytest.mark.parametrize(
    ("fact", "cause"),
    [([1], "must be a string"), ("p(1+1)", "arithmetic"), ("p({}.5)", "scale it")],
)
def test_what_is_no_fact_is_refused(fact, cause):
    with pytest.raises(InputError, match=cause):
        WorldAgent(lambda n: ["lake", fact.format(n) if isinstance(fact, str) else fact]).fit(
            make("FrozenLake-v1"), 60
        )


def test_observe_can_be_set_on_a_loaded_policy(tmp_path):
    env = make("OutcomeCorridor-v0")
    PolicyAgent(imagine=False).fit(env, 100).save(tmp_path / "m.json")
    policy = PolicyAgent.load(tmp_path / "m.json")
    policy.observe = lambda x: [f"me({x},0)", "pit(0,0)", "gift(6,0)"]
    assert policy.act(3) == 1


def test_a_laws_figures_count_every_step_that_it_speaks_of():
    def dealt(hand):
        return [f"sum({hand[0]})", f"shown({hand[1]})"]

    agent = GridAgent(dealt).fit(make("Blackjack-v1"), 300)
    (law,) = (each for each in agent.theory.rules if str(each.rule) == "ends :- did(0).")
    assert (law.support, law.errors) == (sum(step.action == 0 for step in agent.experience), 0)
