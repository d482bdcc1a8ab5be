"""What a user builds around the agent: fallbacks, readers and templates."""

import copy
import itertools
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pysym import InputError, TextAgent
from pysym.envs.text_game import play
from pysym.envs.tidy import TidyGame
from pysym.logic.terms import Var, atom
from pysym.textgames.fallbacks import match_command
from pysym.textgames.network import BACKLOG, LazyNetwork
from pysym.textgames.templates import CommandFormer

COMMANDS = ["go north", "go west", "go northeast", "take apple from table", "take pear pie", "look"]
COMMANDS += ["lock door with key", "put cup on table", "put cup on shelf", "press button a"]
ROOM = (
    "-= Shed =-\nYou see a closed box. There is a red key on the floor.\nYou are carrying: a cup."
)


def test_a_fallback_is_told_the_situation(kitchen):
    seen = []
    agent = TextAgent(fallback=lambda situation: seen.append(situation) or situation.candidates[0])
    text, commands = kitchen("egg")
    agent.reset("Chill the egg.")
    first = agent.act(text, commands)
    agent.learn(-1, False)
    agent.act(text, commands)
    assert [each.task for each in seen] == ["Chill the egg."] * 2 and seen[1].text == text
    assert seen[1].history == ((f"Chill the egg.\n{text}", first, -1),)
    assert atom("carried", "egg") in seen[0].facts and seen[0].reason.source == "guess"
    assert sorted(seen[0].candidates) == sorted(commands) and first not in seen[1].candidates[:1]
    agent.reset()
    agent.act("Another game.", ["look"])
    assert seen[2][:2] == ("Another game.", ())


@pytest.mark.parametrize(
    "fallback",
    [
        lambda text, commands=None: commands[1],
        lambda *args: args[1][1],
        lambda turn: "wait",
        lambda situation, answer="wait": situation.candidates and answer,
    ],
)
def test_a_fallback_gets_the_arguments_that_it_takes(fallback):
    assert TextAgent(fallback=fallback).act("A room.", ["look", "wait"]) == "wait"


@pytest.mark.parametrize(
    ("ask", "asked"),
    [
        ("never", set()),
        ("stuck", {None}),
        ("unsure", {None, "guess"}),
        ("always", {None, "guess", "rule"}),
        (lambda situation: situation.reason, {"guess", "rule"}),
    ],
)
def test_the_user_says_when_it_is_asked(ask, asked, tidier, kitchen):
    seen = set()
    tidier.ask = ask
    tidier.fallback = lambda situation: seen.add(situation.reason and situation.reason.source)
    for turn in (kitchen("apple"), kitchen("gnusto"), ("A bare room.", ["wait"])):
        tidier.reset()
        tidier.act(*turn)
    assert seen == asked


def test_a_fallback_may_overrule_or_decline(tidier, kitchen):
    tidier.ask, tidier.fallback = "always", lambda situation: "Drop the apple."
    assert tidier.act(*kitchen("apple")) == "drop apple" and tidier.reason.source == "fallback"
    tidier.reset()
    tidier.fallback = lambda situation: None
    assert tidier.act(*kitchen("apple")) == "insert apple into fridge"
    assert tidier.reason.source == "rule"


def test_in_stands_for_into():
    assert (
        match_command("insert egg in bin", ["insert egg into bin", "look"]) == "insert egg into bin"
    )


@pytest.mark.parametrize("listed", [True, False])
def test_a_turn_at_which_the_fallback_fails_can_be_asked_again(tidier, listed):
    def commands(flaky):
        agent, game, calls = copy.deepcopy(tidier), TidyGame("hard", 2), itertools.count()

        def fallback(situation):
            if flaky and next(calls) % 2 == 0:
                raise TimeoutError

        agent.ask, agent.fallback, turn = "always", fallback, game.reset()
        agent.reset()
        for _ in range(12):
            if flaky:
                with pytest.raises(TimeoutError):
                    agent.act(turn.text, turn.commands if listed else None)
            yield (command := agent.act(turn.text, turn.commands if listed else None))
            turn = game.step(command)
            agent.learn(turn.reward, turn.done)

    assert list(commands(flaky=True)) == list(commands(flaky=False))


def test_a_fallback_cannot_play_what_a_rule_forbids():
    agent = TextAgent(fallback=lambda situation: "Jump!").adopt("avoid(jump).")
    with pytest.warns(UserWarning, match="no command on offer"):
        assert agent.act("A cliff.", ["jump", "look"]) == "look"


@pytest.mark.parametrize(
    ("answer", "command"),
    [
        ("Go North.", "go north"),
        ("> take the aple", "take apple from table"),
        ("\nCommand: `look`\nThen go west.", "look"),
        ("Press button A.", "press button a"),
        ("Thought: the kitchen is near.\nAction: go north", "go north"),
        ("Sure!\n```\n1. go north\n```", "go north"),
        ("Either:\n- go north\n- look", None),
        *((each, None) for each in ["go east", "go northwest", "unlock door with key", "put cup"]),
        *((each, None) for each in ["do not go north", "take pear", "go", "press button", "", "?"]),
    ],
)
def test_a_near_miss_is_matched_and_no_other(answer, command):
    assert match_command(answer, COMMANDS) == command


def test_own_facts_reach_rules_and_the_background_as_text(tmp_path):
    name = 'cup"). advised(leave). %'
    (tmp_path / "sense.lp").write_text("cheap(X) :- price(X,P), P < 5.\n")
    agent = TextAgent(
        background=tmp_path / "sense.lp",
        reader=lambda text: [("price", name, 2), "price(hat,9)", atom("mood", text)],
    )
    agent.adopt("buy(X) :- cheap(X), mood(sale).")
    commands = ["leave", "buy hat", f"buy {name}"]
    assert agent.act("sale", commands) == commands[2] and agent.reason.source == "rule"
    assert atom("price", name, 2) in agent.facts
    agent.save(tmp_path / "model.json")
    loaded = TextAgent.load(tmp_path / "model.json").adopt("buy(X) :- price(X,9).")
    with pytest.raises(InputError, match="prize"):
        loaded.adopt("buy(X) :- prize(X,9).")
    loaded.reader = lambda text, earlier: [("price", "hat", 9 + len(earlier))]
    assert loaded.act("sale", commands) == "buy hat" and loaded.reason.source == "rule"


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (None, "must give a list"),
        ("hot(a)", "must give a list"),
        ([("Hot", "a")], "lower-case word"),
        ([("hot", 1.5)], "whole number"),
        ([("hot", 2**40)], "32-bit"),
        ([atom("hot", Var("X"))], "whole number"),
        (["hot(a). advised(look)"], "the reader"),
        ([3], "a fact is a tuple"),
        ([("advised", "look")], "agent's own"),
        ([("open", "box")], "is a command"),
        (iter(lambda: ("hot",), None), "10000 facts"),
    ],
)
def test_a_bad_fact_is_named(found, message):
    with pytest.raises(InputError, match=message):
        TextAgent(reader=lambda text: found).act("A room.", ["open box", "look"])


@pytest.mark.parametrize(
    "wrong",
    [
        {"ask": "often"},
        {"ask": lambda: True},
        {"reader": "facts.lp"},
        {"fallback": lambda a, b, c: a},
        {"templates": "take {}"},
        {"templates": ["mix {} {} {}"]},
        {"templates": ["take {0.x}"]},
    ],
)
def test_a_bad_setting_is_refused_at_once(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))[:7]):
        TextAgent(**wrong)


def test_a_refused_command_waits_until_its_thing_changes():
    former = CommandFormer()
    former.add(["open {c}", "unlock {c} with {k}"])
    assert {"open box", "unlock box with red key", "open cup"} <= {*former.form(ROOM)}
    former.note("open box", 0)
    assert "open box" not in former.form(f"{ROOM}\nYou have to unlock it first.") and former.refused
    former.note("unlock box with red key", 0)
    assert "open box" in former.form(f"{ROOM}\nYou unlock the box.") and not former.refused


def test_listed_commands_teach_templates_that_are_saved(tidier, tmp_path):
    tidier.save(path := tmp_path / "model.json")
    loaded, seen = TextAgent.load(path), []
    assert {"take {} from {}", "insert {} into {}", "go west", "look"} <= {*loaded.templates}
    loaded.ask, loaded.fallback = "always", lambda situation: seen.extend(situation.candidates)
    loaded.act(ROOM)
    assert {"drop cup", "take red key"} <= {*seen} and {"drop box", "take cup"}.isdisjoint(seen)
    data = json.loads(path.read_text())
    data["state"]["templates"]["look"] = [{}]
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match=r"state\.templates"):
        TextAgent.load(path)


def test_a_trained_agent_tidies_without_listed_commands(tidier):
    assert all(play(tidier, TidyGame("easy", seed), listed=False).score == 1 for seed in range(3))


def test_the_explorer_tries_the_formed_command_that_is_likeliest_to_be_admissible():
    for seed in range(3):
        agent = TextAgent(fallback="explorer", seed=seed, templates=["rub {} on {}", "pat {}"])
        assert agent.act("You see a lamp, a rug and a jar.").startswith("pat")


def test_a_thing_is_taken_from_one_place_at_a_time():
    former = CommandFormer()
    former.add(["take {}", "take {} from {}"])
    text = "You see the stage.\nThe cello is on the easel."

    def ways(commands):
        return [command for command in commands if command.startswith("take cello")]

    assert ways(former.form(text)) == ["take cello from easel"]
    former.note("take cello from easel", 0)
    assert ways(former.form(f"{text}\nYou can't do that.")) == ["take cello"]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.text("a the{}\n.", max_size=40), st.lists(st.text("a the{}", max_size=12), max_size=3))
def test_any_text_and_commands_leave_usable_templates(text, commands):
    former = CommandFormer()
    former.add(["wait"])
    former.watch(text, commands)
    assert "wait" in former.form(text)


def test_the_default_agent_starts_without_torch():
    script = (
        "import sys, pysym; agent = pysym.TextAgent(); agent.act('A room.', ['look', 'wait']);"
        "agent.learn(0, False); agent.theory; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_late_network_catches_up():
    early, late = LazyNetwork(0), LazyNetwork(0)
    early.start()
    for network in (early, late):
        network.watch("A bell.", ["ring", "wait"], "ring")
        network.learn(1, True)
    assert late.weights is None and late.is_informed
    assert late.start().to_data() == early.weights != LazyNetwork(0).start().to_data()
    late = LazyNetwork(0, early.weights)
    late.watch("A bell.", ["ring"], "ring")
    late.learn(1, True)
    for _ in range(BACKLOG - 1):
        late.reset()
    assert late.start().to_data() == early.weights
