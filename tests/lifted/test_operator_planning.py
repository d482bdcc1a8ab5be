import random

import pytest

from pysym import InputError, WorldAgent
from pysym.deadline import NEVER, Deadline
from pysym.envs.episodes import make
from pysym.logic.terms import atom
from pysym.worlds.base import UnreachableError
from pysym.worlds.lifted import search
from pysym.worlds.lifted.mutexes import Mutexes
from pysym.worlds.lifted.relaxation import Relaxation
from pysym.worlds.lifted.task import FactTest, GroundOperator, GroundTask
from pysym.worlds.plan import ground_laws

TOWER = ["on(a,b)", "on_table(b)", "on_table(c)", "clear(a)", "clear(c)", "empty"]
TOWER += [f"block({x})" for x in "abc"]


@pytest.fixture
def heuristic(monkeypatch):
    """Breadth-first search gets no head start."""
    monkeypatch.setattr(search, "HEAD_START", 1)


@pytest.mark.parametrize(("name", "size", "most"), [("Blocks", 25, 100), ("Courier", 9, 90)])
def test_plans_with_many_objects(learned, reach, heuristic, name, size, most):
    assert reach(learned(name), name, size=size) <= most


@pytest.mark.parametrize("name", ["Blocks", "Courier", "Lamps"])
def test_clingo_alone_finds_plans_as_short(learned, reach, monkeypatch, name):
    agent = learned(name)
    shortest = reach(agent, name, size=3)
    monkeypatch.setattr("pysym.worlds.lifted.planning.find_plan", None)
    agent.planner = "asp"
    assert reach(agent, name, size=3) == shortest


@pytest.mark.parametrize("planner", ["search", "asp"])
@pytest.mark.parametrize(
    ("goal", "steps"), [("on(X,a), X != c", 4), ("not on(_,b), empty", 2), ("above(c,b)", 2)]
)
def test_aims_with_variables_negation_and_recursion(learned, planner, goal, steps):
    agent = learned("Blocks")
    agent.adopt(f"{agent.theory}\nabove(X,Y) :- on(X,Y).\nabove(X,Z) :- on(X,Y), above(Y,Z).")
    agent.planner, state = planner, TOWER
    plan = agent.aim(goal).plan(TOWER)
    assert len(plan) == steps
    for action in plan:
        [(state, _)] = agent.predict(state, action)
    assert agent.achieved(state)


def test_an_unreachable_aim_is_explained(learned, heuristic):
    agent = learned("Blocks")
    large = make("pysym/Blocks-v0", size=9).reset(seed=0)[0]
    a, b = (fact[6:-1] for fact in large[:2])
    with pytest.raises(UnreachableError, match="never hold together"):
        agent.aim(f"holding({a}), holding({b})").plan(large)
    with pytest.raises(UnreachableError, match=r"makes on\(a,d\) true"):
        agent.aim("on(a,d)").plan(TOWER)
    with pytest.raises(InputError, match="did you mean holding/1"):
        agent.aim("holdin(a)")


@pytest.mark.parametrize("planner", ["search", "asp"])
def test_a_timeout_ends_the_search(learned, planner):
    agent, (observation, info) = learned("Blocks"), make("pysym/Blocks-v0", size=60).reset(seed=0)
    agent.planner, agent.timeout = planner, 0.05
    with pytest.raises(UnreachableError, match=r"within 0\.05 s"):
        agent.aim(info["goal"]).plan(observation)


def test_a_timeout_that_is_set_first_outlasts_the_fit():
    assert WorldAgent(timeout=3).fit(make("pysym/Blocks-v0"), steps=30).timeout == 3


def test_an_action_that_keeps_failing_is_given_up(learned):
    agent = learned("Blocks").aim("holding(c)")
    with pytest.raises(UnreachableError, match="keeps failing"):
        for _ in range(9):
            agent.act(TOWER)


def test_a_replaced_encoding_decides_the_plan(learned, replaced):
    agent = learned("Blocks").aim("clear(b), empty")
    with replaced("plan_operators", ":- applied(lower(_),_)."):
        assert agent.plan(TOWER) == ["unstack(a,b)", "stack(a,c)"]


def test_four_boxes_on_a_grid_of_ten(tmp_path):
    laws = [
        f"{head} :- does({action}), {body}."
        for action, (x, y) in enumerate([(-1, 0), (1, 0), (0, -1), (0, 1)])
        for free in ["not near(box,{0}), not near(wall,{0}), not outside({0})".format]
        for near, far in [(f"{x},{y}", f"{2 * x},{2 * y}")]
        for head, body in [
            (f"move({near})", free(near)),
            *(
                (effect, f"near(box,{near}), {free(far)}")
                for effect in (f"move({near})", f"del(near(box,{near}))", f"add(near(box,{far}))")
            ),
        ]
    ]
    agent = WorldAgent().fit(make("pysym/BoxPush-v0"), steps=150)
    agent.adopt("\n".join([*laws, "goal :- not alone(box)."]))
    env = make("pysym/Sokoban-v0", size=10, boxes=4, walls=20)
    plan = ground_laws.plan(agent.model, agent.believe(env.reset(seed=1002)[0]), None, Deadline(60))
    assert [env.step(action)[1] for action in plan][-1] == 1


def random_task(seed):
    chance = random.Random(seed)

    def some(most):
        return sum(1 << fact for fact in chance.sample(range(8), chance.randint(0, most)))

    def effect():
        true = some(2)
        return true, some(1) & ~true, some(2), some(1) | true & some(6)

    operators = [
        GroundOperator(atom("act", k), *effect(), tuple(effect() for _ in range(k % 3)))
        for k in range(7)
    ]
    goal = some(3)
    facts = [atom("pq"[k % 2], k) for k in range(8)]
    return GroundTask(facts, some(4), operators, [FactTest(goal, some(1) & ~goal)])


def test_no_analysis_rules_out_what_can_be_reached(heuristic, monkeypatch):
    monkeypatch.setattr(search, "_TURN", 1)
    solved = 0
    for task in map(random_task, range(300)):
        states = [task.start]
        for state in states:
            states += {task.after(state, k) for k in task.applicable(state)} - set(states)
        assert all(map(Mutexes(task, NEVER).allows, states))
        plan, state = search.find_plan(task, NEVER).plan, task.start
        assert (plan is not None) == any(map(task.is_goal, states))
        if plan is not None:
            assert Relaxation(task, [task.goals]).estimate(state) is not None
            for number in plan:
                assert number in task.applicable(state)
                state = task.after(state, number)
            assert task.is_goal(state)
            solved += 1
    assert 50 < solved < 280


def test_what_must_be_lost_first_is_an_earlier_stage():
    """A thing is cleaned only in the hand, so that comes before it is put away."""
    held, away, dirty = 1, 2, 4
    operators = [
        GroundOperator(atom("take"), away, 0, held, away),
        GroundOperator(atom("put"), held, 0, away, held),
        GroundOperator(atom("clean"), held | dirty, 0, 0, dirty),
    ]
    goal = FactTest(away, dirty)
    task = GroundTask([atom(x) for x in ("held", "away", "dirty")], away | dirty, operators, [goal])
    assert Mutexes(task, NEVER).agenda(goal) == [FactTest(false=dirty), goal]
