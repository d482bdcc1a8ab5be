import random

import pytest

import pysym
from pysym import InputError, WorldAgent
from pysym.envs.episodes import make

BLOCKS = {
    "lift(A)": ("clear(A) empty on_table(A)", "holding(A)", "clear(A) empty on_table(A)"),
    "lower(A)": ("holding(A)", "clear(A) empty on_table(A)", "holding(A)"),
    "stack(A,B)": ("clear(B) holding(A)", "clear(A) empty on(A,B)", "clear(B) holding(A)"),
    "unstack(A,B)": ("clear(A) empty on(A,B)", "clear(B) holding(A)", "clear(A) empty on(A,B)"),
}


def operators(agent):
    found = {}
    for action, text in (law.split(" : ") for law in agent.laws):
        parts = (part.replace(", ", " ").replace("∧", "").split()[1:] for part in text.split("; "))
        found[action] = tuple(" ".join(sorted(set(x) - {"block(A)", "block(B)"})) for x in parts)
    return found


def test_blocks_take_four_operators(learned):
    assert operators(learned("Blocks")) == BLOCKS


@pytest.mark.parametrize("name", ["Blocks", "Courier", "Lamps"])
def test_operators_predict_a_world_of_twice_the_size(learned, walk, name):
    steps = walk(name, 3, 30, True, size=8) + walk(name, 3, 60, size=8)
    assert learned(name).mispredicted(steps) == 0


def test_a_goal_about_all_things_is_learned_from_wins(learned):
    agent, env = learned("Lamps"), make("pysym/Lamps-v0", size=9)
    rewards = [env.step(action)[1] for action in agent.plan(env.reset(seed=3)[0])]
    assert rewards[-1] == 1


def test_successes_alone_give_negative_and_joined_preconditions(walk):
    agent = WorldAgent().fit(walk("Courier", 30, 10, True, size=5))
    assert agent.mispredicted(walk("Courier", 4, 100, size=7)) == 0


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_flipped_facts_are_found_and_corrected(walk, rate):
    chance, steps, noisy = random.Random(1), walk("Blocks", 8, 25, True), []
    for first in range(0, len(steps), 25):
        run = steps[first : first + 25]
        states = [run[0][0], *(step[2] for step in run)]
        atoms = sorted(set().union(*states))
        seen = [[x for x in atoms if (x in state) != (chance.random() < rate)] for state in states]
        noisy += zip(seen, (step[1] for step in run), seen[1:], strict=False)
    agent = WorldAgent().fit(noisy)
    assert operators(agent) == BLOCKS
    assert agent.theory.figures["noise"] == pytest.approx(rate, rel=0.3)


def test_a_few_wrong_steps_are_exceptions(walk):
    steps = walk("Blocks", 6, 25, True)
    for place in (20, 70, 120):
        steps[place] = (steps[place][0], steps[place + 2][1], steps[place][2])
    agent = WorldAgent().fit(steps)
    assert operators(agent) == BLOCKS
    assert agent.theory.data_bits > 0


def test_actions_that_slip_are_predicted_and_retried(reach):
    agent = WorldAgent().fit(make("pysym/Blocks-v0", slip=0.25), steps=500)
    state = ("block(a)", "clear(a)", "empty", "on_table(a)")
    (lifted, chance), (same, rest) = agent.predict(state, "lift(a)")
    assert (lifted, same) == (("block(a)", "holding(a)"), state)
    assert (chance, chance + rest) == (pytest.approx(0.75, abs=0.12), pytest.approx(1))
    assert reach(agent, "Blocks", size=5, slip=0.25)


def test_an_agent_acts_through_noisy_observations(reach):
    agent = WorldAgent().fit(make("pysym/Blocks-v0", noise=0.03), steps=700)
    assert operators(agent) == BLOCKS
    assert reach(agent, "Blocks", size=4, noise=0.03)


def test_a_world_may_use_the_theorys_own_names():
    steps = [([f"next({x})", "goal"], f"add({x})", [f"possible({x})"]) for x in "abc"]
    agent = WorldAgent().fit(steps).aim("possible(d)")
    assert agent.plan(["next(d)", "next(e)", "goal"]) == ["add(d)"]
    assert agent.predict(["next(d)", "goal"], "add(d)") == [(("possible(d)",), 1.0)]
    assert agent.theory.query("next_state([next(d),goal], A, N)") == [
        {"A": "add(d)", "N": ["possible(d)"]}
    ]


def test_the_bias_bans_a_predicate(walk, replaced):
    with replaced("operators_bias", "banned(empty)."):
        agent = WorldAgent().fit(walk("Blocks", 3, 20, True))
    assert operators(agent)["lift(A)"][0] == "clear(A) on_table(A)"


def test_a_saved_model_goes_on_learning(walk, tmp_path):
    steps = walk("Blocks", 4, 20, True)
    WorldAgent().fit(steps[:3]).save(tmp_path / "m.json")
    agent = WorldAgent.load(tmp_path / "m.json").fit(steps[3:])
    assert str(agent.theory) == str(WorldAgent().fit(steps).theory)


def test_an_edited_theory_exports_no_stale_pddl(learned, tmp_path):
    theory = learned("Blocks").theory
    theory.export(tmp_path / "m.json")
    assert "(:action lower" in (tmp_path / "m.pddl").read_text()
    edited = theory.edited(str(theory).replace("(lower(A)) :- ", "(lower(A)) :- clear(A), "))
    edited.export(tmp_path / "m.json")
    assert not (tmp_path / "m.pddl").exists()
    WorldAgent.from_theory(pysym.load(tmp_path / "m.json")).theory.export(tmp_path / "n.json")
    assert "(and (clear ?x1) (holding ?x1)" in (tmp_path / "n.pddl").read_text()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("add(empty) :- does(lift(A)).", "needs one literal applied"),
        ("add(F) :- applied(lift(F)).", "not a variable"),
        ("possible(fly(A)) :- block(A).", "no action fly"),
        ("odd(A) :- block(A), not odd(A).", ""),
        ("clear(A) :- block(A).", "both changed by an action and derived"),
    ],
)
def test_rules_that_cannot_be_planned_with_are_refused(learned, rule, cause):
    agent = learned("Blocks")
    with pytest.raises(InputError, match=cause or "loop|answer set"):
        agent.adopt(f"{agent.theory}\n{rule}")
    assert operators(agent) == BLOCKS


def test_a_goal_of_all_things_is_not_taken_for_a_count_of_them():
    chance, steps = random.Random(0), []
    for _ in range(12):
        plants = [f"p{number}" for number in chance.sample(range(9), 3)]
        state = [f"plant({plant})" for plant in plants]
        for plant in plants:
            after, is_last = [*state, f"wet({plant})"], plant == plants[-1]
            steps.append((state, f"water({plant})", after, float(is_last), is_last))
            state = after
    assert len(WorldAgent().fit(steps).plan([f"plant({name})" for name in "abcde"])) == 5


def test_what_is_taken_and_given_back_is_not_taken_twice():
    chance, steps = random.Random(0), []
    state = {"free(a)", "free(b)", "free(c)", "cab(x)"}
    for _ in range(8):
        fare = chance.choice("abc")
        riding = state - {f"free({fare})"} | {f"rides({fare},x)", "hired(x)"}
        steps += [(state, f"hail({fare},x)", riding), (riding, f"leave({fare},x)", state)]
    agent = WorldAgent().fit(steps).aim("rides(a,x), rides(b,x)")
    with pytest.raises(InputError, match="unreachable"):
        agent.plan(state)


def test_one_object_in_very_many_places_is_refused():
    places = ",".join("a" * 12)
    with pytest.raises(InputError, match="too many places"):
        WorldAgent().fit([([], f"go({places})", [f"p({places})"])])
