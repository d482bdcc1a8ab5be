"""Goals that relate two things, views of the whole grid, and asking for the next state."""

import pytest
from minigrid.envs import PutNearEnv
from minigrid.wrappers import FullyObsWrapper, SymbolicObsWrapper

from pysym import InputError, WorldAgent
from pysym.envs.episodes import episode, make, recording, wins
from pysym.envs.observe import to_facts


def test_a_goal_may_ask_for_the_twin_of_a_thing_seen_earlier():
    agent = WorldAgent().fit(make("MiniGrid-MemoryS7-v0"), 1200)
    assert any(law.startswith("GOAL") and "two of" in law for law in agent.laws)
    assert all(wins(episode(make("MiniGrid-MemoryS9-v0"), agent, seed)) for seed in range(6))


def test_a_goal_may_ask_for_one_thing_next_to_another():
    env = PutNearEnv(size=6)
    agent = WorldAgent().fit(env, 1200)
    assert sum(wins(episode(env, agent, seed)) for seed in range(8)) >= 7
    # clingo finds the same goal in the view before a winning drop, with the thing put down.
    last = list(episode(env, agent, 1))[-1]
    facts = [*to_facts(last.next_observation), f"did({last.action})"]
    assert agent.theory.query("goal", facts, cautious=True)


@pytest.mark.parametrize(
    ("wrapper", "small", "large"),
    [
        (FullyObsWrapper, "DoorKey-5x5", "DoorKey-8x8"),
        (SymbolicObsWrapper, "LavaGapS5", "LavaGapS7"),
    ],
)
def test_views_of_the_whole_grid_need_no_converter(wrapper, small, large):
    agent = WorldAgent().fit(wrapper(make(f"MiniGrid-{small}-v0")), 500)
    env = wrapper(make(f"MiniGrid-{large}-v0"))
    assert all(wins(episode(env, agent, seed)) for seed in range(3))


def test_exact_laws_predict_the_next_observation(key_goal):
    for step in recording(make("pysym/KeyGoal-v0", size=7), 60):
        expected = tuple(sorted(step.next_observation))
        assert key_goal.predict(step.observation, step.action) == [(expected, 1.0)]
    assert key_goal.theory.figures["held_out_accuracy"] > 0.95


def test_a_partial_view_is_predicted_as_far_as_it_is_known(door_key):
    for step in episode(make("MiniGrid-DoorKey-6x6-v0"), door_key, 0):
        ((facts, _),) = door_key.predict(step.observation, step.action)
        seen = {fact.rsplit(",", 2)[-2] + fact.rsplit(",", 1)[-1]: fact for fact in facts}
        for fact in to_facts(step.next_observation):
            if fact.startswith("see"):
                assert seen.get(fact.rsplit(",", 2)[-2] + fact.rsplit(",", 1)[-1], fact) == fact
            else:
                assert fact in facts


def test_a_view_that_hides_whether_doors_are_open_is_refused():
    with pytest.raises(InputError, match="whether a door is open"):
        WorldAgent().fit(SymbolicObsWrapper(make("MiniGrid-DoorKey-5x5-v0")), 100)
