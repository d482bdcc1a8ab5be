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
