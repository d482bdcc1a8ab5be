import pickle

import pytest

from pysym import PolicyAgent
from pysym.envs.episodes import demonstrations, episode, make, wins
from pysym.envs.observe import to_facts
from pysym.solvers import asp

ROOMS = [f"MiniGrid-Empty-{room}-v0" for room in ("Random-6x6", "8x8", "16x16")]


@pytest.fixture(scope="module")
def shown():
    return demonstrations(make(ROOMS[0]), 200)


@pytest.fixture(scope="module")
def policy(shown):
    return PolicyAgent().fit(shown)


def holds_everywhere(agent):
    return all(wins(episode(make(room), agent, seed)) for room in ROOMS for seed in range(3))


def test_imagined_rollouts_make_a_policy_hold_in_larger_rooms(shown, policy):
    assert holds_everywhere(policy)
    assert policy.rules[-1].startswith("ELSE")
    assert not holds_everywhere(PolicyAgent(imagine=False).fit(shown))


def test_a_policy_from_its_own_experience():
    assert holds_everywhere(PolicyAgent().fit(make(ROOMS[0]), steps=600))


def test_plain_clingo_chooses_the_same_action(shown, policy):
    program = policy.theory.background + str(policy.theory)
    for step in (step for run in shown[:5] for step in run):
        facts = "".join(f"{fact}." for fact in to_facts(step.observation))
        chosen = [f.args[1] for f in asp.consequences(f"{program}\n{facts}") if f.name == "outcome"]
        assert chosen == [policy.act(step.observation)]


def test_saving_and_pickling(policy, tmp_path):
    policy.save(tmp_path / "policy.json")
    for twin in (PolicyAgent.load(tmp_path / "policy.json"), pickle.loads(pickle.dumps(policy))):
        assert twin.rules == policy.rules
        assert wins(episode(make(ROOMS[1]), twin, 0))


def test_a_list_that_circles_is_led_out_and_says_so():
    policy = PolicyAgent(imagine=False).fit(demonstrations(make("pysym/KeyGoal-v0"), 300))
    env, reasons, won = make("pysym/KeyGoal-v0", size=8), set(), 0
    for seed in range(20):
        for step in episode(env, policy, seed):
            reasons.update(policy.explain())
            won += step.terminated
    assert won >= 18
    assert "a guess, for the rules led in a circle" in reasons
    assert sum(wins(episode(env, policy.adopt("rule(1,now,0)."), seed)) for seed in range(10)) < 4


def test_a_new_episode_is_no_circle_even_without_a_reset():
    policy = PolicyAgent(imagine=False).fit(demonstrations(make("pysym/KeyGoal-v0"), 300))
    env = make("pysym/KeyGoal-v0", walls=0)
    steps = list(episode(env, policy, 0))
    assert wins(steps)
    assert [policy.act(step.observation) for step in steps] == [step.action for step in steps]
