import copy
import pickle
from functools import cache
from itertools import pairwise
from statistics import mean

import pytest

from pysym import TextAgent
from pysym.envs.errands import errand_game
from pysym.envs.text_game import play
from pysym.logic.terms import atom
from pysym.solvers import encodings
from pysym.textgames.conventions import Conventions

EPISODES = {"temple": 10, "caves": 8, "manor": 6, "market": 12, "ferry": 12}


@cache
def pickled(family):
    agent = TextAgent(fallback="explorer")
    for seed in range(EPISODES[family]):
        play(agent, errand_game(family, seed))
    return pickle.dumps(agent)


def trained(family):
    return pickle.loads(pickled(family))


def commands_of(agent, game):
    given = []
    play(agent, game, watch=lambda command, _: given.append((command, agent.reason)))
    return given


@pytest.mark.parametrize("family", EPISODES)
def test_the_rules_carry_over_to_new_names_and_do_the_work(family, tmp_path):
    agent, games = trained(family), [errand_game(family, seed, unseen=True) for seed in range(2)]
    ours = [play(copy.deepcopy(agent), game) for game in games]
    hidden = [play(trained(family).adopt(""), game) for game in games]
    assert mean(each.score for each in ours) > 0.85
    assert mean(each.score for each in hidden) < 0.7
    agent.save(tmp_path / "agent.json")
    assert play(TextAgent.load(tmp_path / "agent.json"), games[0]).score == ours[0].score


def test_no_guess_overrides_the_exception_of_a_rule():
    agent = TextAgent(fallback="explorer").adopt(
        "calls_for(S,A) :- spells(S,A), not says(S,never)."
    )
    text = "Never ring the bell. Then beat the drum.\n-= Hall =-\nYou see a bell and a drum."
    commands = ["ring bell", "beat bell", "ring drum", "beat drum"]
    assert agent.act(text, commands) == "beat drum" and agent.reason.source == "rule"


def test_an_answer_is_followed_before_the_rest_of_the_task():
    game = errand_game("caves", 0, unseen=True)
    game.reset()
    route = game.step("study carving").text.rpartition("from here ")[2].strip(".").split(", then ")
    given = [command for command, _ in commands_of(trained("caves"), game)]
    assert given == ["study carving", *(f"crawl {way}" for way in route), "dig"]


def test_a_delivery_is_planned_with_learned_operators():
    agent, game = trained("ferry"), errand_game("ferry", 0, unseen=True)
    rules = {str(each.rule) for each in agent.theory.rules}
    assert "add(carried(A)) :- applied(load(A))." in rules
    assert any(reason.goal.startswith("unload") for _, reason in commands_of(agent, game))


def test_a_goal_that_gets_nowhere_is_left_to_the_fallback():
    agent = TextAgent(fallback="explorer").adopt("informs(go(X)) :- unexplored(X).\npush(wall).")
    sources = []
    for _ in range(12):
        agent.act("-= Cell =-\nYou see a wall.", ["go north", "go south", "push wall", "wait"])
        agent.learn(0, False)
        sources.append(agent.reason.source)
    assert sources[0] == "rule" and set(sources[4:]) == {"fallback"}


def test_the_room_is_named_by_the_first_sentence_that_arrivals_share():
    conventions = Conventions()
    for room, load in [("mill", "a keg"), ("farm", "nothing"), ("old forge", "a rug")]:
        said = [f"Moored at the {room}, with {load} aboard.", f"The {room} bell rings."]
        is_learned = conventions.note_arrival(said, things=["keg", "rug"])
    assert is_learned
    assert conventions.room(["Rain.", "Moored at the abbey, with a goat aboard."]) == (1, "abbey")


def test_a_goal_is_pursued_though_routes_of_several_lengths_reach_it():
    rooms = ["a", "b", "c", "d"]
    facts = "here(b). action(0,put(x,y)). site(0,a). likeness(0,500). advised(put(x,y)).\n"
    facts += "tries_place(0,x).\n"
    for number, (one, other) in enumerate([*pairwise(rooms), *pairwise(rooms[::-1])], 1):
        way = one + other
        facts += f"action({number},go({way})). ready({number}). site({number},{one}).\n"
        facts += f"way({way},{one}). leads({way},{other}).\n"
    assert atom("choose", 6, 0, "rule") in encodings.consequences("choose_command", facts)
