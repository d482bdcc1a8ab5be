import pytest
from gymnasium.utils.env_checker import check_env

from pysym import InputError
from pysym.baselines.search import BoundedSearch, RandomActor
from pysym.envs.episodes import demonstrations, episode, make, wins
from pysym.envs.observe import to_facts


@pytest.mark.parametrize("name", ["pysym/KeyGoal-v0", "pysym/BoxPush-v0"])
def test_worlds_pass_the_checker_and_are_always_solvable(name):
    check_env(make(name, render_mode="rgb_array").unwrapped)
    assert all(map(wins, demonstrations(make(name), 60)))


@pytest.mark.parametrize(("size", "walls"), [(5, 3), (20, 24)])
def test_wall_counts(size, walls):
    facts, _ = make("pysym/KeyGoal-v0", size=size).reset(seed=0)
    assert sum(fact.startswith("wall(") for fact in facts) == walls


def test_minigrid_facts_put_the_agent_at_the_origin_facing_up():
    facts = to_facts(make("MiniGrid-Empty-5x5-v0").reset(seed=0)[0])
    assert {"see(goal,green,none,2,2)", "see(wall,grey,none,-1,0)", "holds(empty,none)"} <= {*facts}


def test_bad_settings_and_observations_are_refused():
    with pytest.raises(InputError, match="size must be"):
        make("pysym/KeyGoal-v0", size=1)
    with pytest.raises(InputError, match="cannot make"):
        make("Nowhere-v0")
    with pytest.raises(InputError, match="--observe"):
        to_facts(7)


def test_search_with_the_true_model_beats_chance():
    env = make("pysym/KeyGoal-v0")
    actors = BoundedSearch(env.unwrapped), RandomActor(5)
    search, chance = (sum(wins(episode(env, actor, k)) for k in range(10)) for actor in actors)
    assert search == 10 > chance
