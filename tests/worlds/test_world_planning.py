import pytest

from pysym import InputError, WorldAgent
from pysym.envs.episodes import episode, make, wins
from pysym.worlds.agent import UnreachableError
from pysym.worlds.plan import asp_planner

ROOM = ["size(5)", "at(agent,0,0)", "at(key,4,0)", "at(goal,2,0)", "holds(agent,nothing)"]


@pytest.mark.parametrize(("name", "size"), [("KeyGoal", 20), ("KeyGoal", 100), ("BoxPush", 10)])
def test_plans_are_shortest_at_any_size(key_goal, box_push, name, size):
    env, agent = make(f"pysym/{name}-v0", size=size), key_goal if name == "KeyGoal" else box_push
    for seed in range(1 if size == 100 else 6):
        steps = list(episode(env, agent, seed))
        env.reset(seed=seed)
        assert wins(steps)
        assert len(steps) == len(env.unwrapped.solution())


@pytest.mark.parametrize("name", ["KeyGoal", "BoxPush"])
def test_the_asp_planner_agrees_with_search(key_goal, box_push, name):
    env, agent = make(f"pysym/{name}-v0"), key_goal if name == "KeyGoal" else box_push
    for seed in range(3 if name == "KeyGoal" else 1):
        observation, _ = env.reset(seed=seed)
        actions = asp_planner.plan(agent.model, agent.believe(observation), None)
        assert len(actions) == len(agent.plan(observation))
        assert [env.step(action)[1] for action in actions][-1] == 1


def test_the_planners_agree_in_a_turning_view(door_key):
    env = make("MiniGrid-DoorKey-5x5-v0")
    door_key.aim("holds(key,_)")
    lengths = []
    for seed in range(6):
        observation, _ = env.reset(seed=seed)
        if any(fact.startswith("see(key") for fact in door_key.read(observation)):
            door_key.planner = "asp"
            lengths.append(len(door_key.plan(observation)))
            door_key.planner = "search"
            assert len(door_key.plan(observation)) == lengths[-1]
    door_key.aim(None)
    assert lengths


@pytest.mark.parametrize(
    ("goal", "steps"),
    [
        (None, 7),
        ("holds(agent,key)", 5),
        ("at(agent,X,Y), at(goal,X,Y)", 2),
        ("at(agent,X,Y), at(key,X,Y)", 4),
        ("at(key, 0, 0) ∧ holds(agent,nothing)", 4),
        ("at(agent,X,Y), at(goal,X,Y-3)", 5),
        ("at(agent,_,Y), Y > 1, not holds(agent,key)", 2),
        ("not at(key,_,_)", 5),
        ("holds(agent,key), at(agent,0,0)", 11),  # around the goal, which would end the episode
    ],
)
def test_aims(key_goal, goal, steps):
    assert len(key_goal.aim(goal).plan(ROOM)) == steps


def test_hopeless_aims_are_explained(key_goal):
    with pytest.raises(InputError, match=r"unknown predicate hold/2.*did you mean holds/2"):
        key_goal.aim("hold(agent,key)")
    with pytest.raises(InputError, match="variable X"):
        key_goal.aim("X > 2")
    for goal, walls in (
        ("holds(agent,sword)", []),
        ("holds(agent,key)", ["wall(1,0)", "wall(0,1)"]),
    ):
        key_goal.aim(goal).reset()
        with pytest.raises(UnreachableError, match="is unreachable"):
            key_goal.act([*ROOM, *walls])


def test_it_replans_around_walls_that_it_cannot_see(key_goal):
    env = make("pysym/KeyGoal-v0", size=8, walls=12)
    key_goal.observe = lambda facts: [fact for fact in facts if "wall" not in fact]
    assert all(wins(episode(env, key_goal, seed)) for seed in range(5))


def test_a_partial_view_is_mapped_and_explored(door_key):
    env = make("MiniGrid-DoorKey-16x16-v0")
    assert all(wins(episode(env, door_key, seed)) for seed in range(3))


def test_a_background_names_aims_and_adds_laws(root, key_goal):
    background = (root / "examples/worlds/house_rules.lp").read_text()
    agent = WorldAgent(background=background).fit(key_goal.experience[:250])
    assert agent.laws[-1] == "ENDS : at(goal, 0, 0) ∧ holds(agent,nothing)"
    assert len(agent.aim("on_key").plan(ROOM)) == 6


def test_derived_facts_are_learned_from(key_goal):
    def two_kinds(facts):
        return [f.replace("wall", "tree") if f[-2] in "024" else f for f in facts]

    background = "solid(X,Y) :- wall(X,Y). solid(X,Y) :- tree(X,Y)."
    agent = WorldAgent(two_kinds, background).fit(key_goal.experience)
    assert agent.laws[0] == "ACTION 0 : move(-1, 0) unless solid(-1, 0) within [0,size)"


def test_a_name_for_a_layout_is_no_effect(key_goal):
    agent = WorldAgent(background="on_key :- at(agent,X,Y), at(key,X,Y).").fit(key_goal.experience)
    assert agent.model.laws == key_goal.model.laws
    with pytest.raises(InputError, match="cannot aim at not on_key"):
        agent.aim("not on_key")


def test_wins_that_no_law_states_are_reported(key_goal):
    steps = [step._replace(reward=0.0) for step in key_goal.experience if not step.terminated]
    lucky = max(steps, key=steps.count)._replace(reward=1.0, terminated=True)
    agent = WorldAgent().fit([*steps, *steps, lucky])
    with pytest.raises(InputError, match="episodes were won, but no law"):
        agent.plan(ROOM)
