"""The agent acts from its rules and encodings, and says truly who decided."""

import json
import pickle
from pathlib import Path

import pytest

from pysym import InputError, TextAgent
from pysym.cli.main import main
from pysym.core.export import asp_program
from pysym.envs.text_game import play
from pysym.envs.tidy import TidyGame
from pysym.logic.printer import format_facts
from pysym.solvers import asp
from pysym.textgames.predicates import is_operator, read_action
from pysym.textgames.turns import read

FRIDGE, BIN = "insert(X,fridge) :- apple(X).", "insert(X,bin) :- apple(X)."


def rules(agent):
    return [str(scored.rule) for scored in agent.theory.rules if not is_operator(scored.rule)]


def operators(agent):
    return [str(scored.rule) for scored in agent.theory.rules if is_operator(scored.rule)]


def first_move(agent, turn):
    agent.fallback = "explorer"
    agent.reset()
    return agent.act(*turn), agent.reason.source


@pytest.fixture
def taught(teach):
    agent = TextAgent(fallback="explorer")
    teach(agent, "apple", "fridge")
    assert rules(agent) == [FRIDGE]
    return agent


def test_an_edit_binds_against_all_later_evidence(taught, teach, kitchen, tmp_path):
    taught.adopt(BIN)
    for thing in ("apple", "pear", "plum", "apple", "mango", "apple"):
        teach(taught, thing, "fridge")
    assert "insert(X,fridge) :- edible_fruit(X)." in rules(taught)
    assert FRIDGE not in rules(taught)
    taught.save(tmp_path / "m.json")
    for agent in (taught, TextAgent.load(tmp_path / "m.json")):
        assert first_move(agent, kitchen("apple")) == ("insert apple into bin", "rule")
        assert agent.reason.detail == BIN
        assert first_move(agent, kitchen("pear"))[0] == "insert pear into fridge"


def test_a_deleted_rule_stays_deleted_and_no_guess_stands_in(taught, teach, kitchen, tmp_path):
    teach(taught, "hammer", "bin")
    taught.adopt(str(taught.theory).replace(FRIDGE, ""))
    assert first_move(taught, kitchen("apple")) == ("insert apple into bin", "guess")
    taught.save(tmp_path / "m.json")
    agent = TextAgent.load(tmp_path / "m.json")
    for _ in range(3):
        teach(agent, "apple", "fridge")
    assert rules(agent) == ["insert(X,bin) :- hammer(X)."]
    assert first_move(agent.adopt(FRIDGE), kitchen("apple")) == ("insert apple into fridge", "rule")


def test_with_no_rules_nothing_is_credited_and_play_suffers(tidier):
    game = TidyGame("medium", 0)
    before, sources = play(pickle.loads(pickle.dumps(tidier)), game), set()
    after = play(tidier.adopt(""), game, 20, lambda *_: sources.add(tidier.reason.source))
    assert sources == {"fallback"}
    assert after.steps > before.steps


@pytest.mark.parametrize("part", ["(take(A))", "informs(go"])
def test_deleted_helper_rules_are_not_learned_again(part, tidier):
    assert part in str(tidier.theory)
    tidier.adopt("\n".join(line for line in str(tidier.theory).splitlines() if part not in line))
    play(tidier, TidyGame("hard", 0))
    assert part not in str(tidier.theory)


def test_a_rule_edited_in_a_released_model_is_adopted(tmp_path):
    data = json.loads((Path(__file__).parents[1] / "fixtures/format-1/text.json").read_text())
    data["rules"][0]["rule"] = edited = "put(X,shelf) :- flute(X)."
    (tmp_path / "m.json").write_text(json.dumps(data))
    agent = TextAgent.load(tmp_path / "m.json")
    assert {*agent.theory.background.splitlines()} >= {*data["background"].splitlines()}
    for seed in range(4):
        play(agent, TidyGame("easy", seed))
    assert edited in rules(agent) and "put(X,stage) :- flute(X)." not in rules(agent)
    assert agent.theory.rules[rules(agent).index(edited)].support is None


def test_written_rules_may_use_the_turn_helpers_and_each_other(taught, kitchen):
    taught.adopt(
        f"{FRIDGE} scrap(X) :- carried(X), here(R), R != cellar, not insert(X,fridge)."
        " insert(X,bin) :- scrap(X). avoid(look)."
    )
    assert first_move(taught, kitchen("apple")) == ("insert apple into fridge", "rule")
    assert first_move(taught, kitchen("pear")) == ("insert pear into bin", "rule")
    assert first_move(taught, ("A bare room.", ["look", "wait"]))[0] == "wait"


def test_an_untrained_agent_plays_by_rules_alone():
    agent = TextAgent(fallback="explorer").adopt(
        "put(X,shelf) :- book(X). enables(take(X),put(X,Y)) :- option(put(X,Y))."
    )
    commands = ["put cup on shelf", "drop cup", "take book", "look"]
    assert first_move(agent, ("-= Den =-", commands)) == ("take book", "rule")


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("insert(X,bin) :- aple(X).", "aple(X)"),
        ("insert(X,bin) :- apple(X), near(X,bin).", "near(X,bin)"),
        ("insrt(X,bin) :- apple(X).", "insrt(X,bin)"),
        ("insert(X,bin) :- not apple(X).", "X"),
        ('insert(X,"bin") :- apple(X).', '"bin"'),
    ],
)
def test_a_rule_that_could_never_act_is_refused(rule, named, taught):
    with pytest.raises(InputError) as refusal:
        taught.adopt(rule)
    assert named in str(refusal.value)
    assert rules(taught) == [FRIDGE]


def test_where_two_rules_disagree_the_analogy_is_credited(teach, kitchen):
    agent = TextAgent(fallback="explorer")
    for thing, home in [("apple", "fridge"), ("rotten egg", "bin"), ("rotten fish", "bin")]:
        teach(agent, thing, home)
    assert set(rules(agent)) == {FRIDGE, "insert(X,bin) :- rotten(X)."}
    assert first_move(agent, kitchen("rotten apple"))[1] == "guess"
    assert agent.reason.detail.startswith("widened from insert(X,bin) :- rotten(X). (rewarded for ")
    assert first_move(agent, kitchen("apple"))[1] == "rule"


def test_the_network_is_credited_only_when_it_has_a_choice():
    agent = TextAgent(fallback="neural")
    names = []
    for _ in range(2):
        agent.act("A bare room.", ["look", "wait"])
        names.append(agent.reason.detail)
        agent.learn(0, False)
    assert names == ["LSTM-A2C", "explorer"]


def test_operators_print_no_counts(tidier):
    lines = [line for line in str(tidier.theory).splitlines() if line.startswith("possible")]
    assert lines and not any("errors" in line for line in lines)


@pytest.mark.parametrize(
    "extra",
    [
        "",
        "put(X,stage) :- kind(X,portable), not food(X). informs(examine(X)) :- kind(X,container).",
        "avoid(take(X)) :- flower(X). avoid(open(fridge)).",
        "avoid(A) :- action(N,A), tried(N), site(N,kitchen).",
    ],
)
def test_every_choice_is_that_of_plain_clingo(extra, tidier):
    tidier.adopt(f"{tidier.theory}\n{extra}")
    game = TidyGame("hard", len(extra), unseen=True)
    turn = game.reset()
    tidier.reset()
    for _ in range(10):
        command, facts = tidier.act(turn.text, turn.commands), tidier.facts
        shown = asp.consequences(asp_program(tidier.theory) + format_facts(facts))
        actions = {fact.args[0]: fact.args[1] for fact in facts if fact.name == "action"}
        chosen = [read_action(actions[atom.args[0]]) for atom in shown if atom.name == "choose"]
        expected = [] if tidier.reason.source == "fallback" else [command]
        assert [read(turn.text, turn.commands).commands[action] for action in chosen] == expected
        turn = game.step(command)
        tidier.learn(turn.reward, turn.done)


@pytest.mark.parametrize("lift", ["mdl", "exhaustive", "gain2"])
def test_a_constraint_on_selection_binds_lifted_rules_too(lift, replaced, teach):
    agent = TextAgent(lift, fallback="explorer")
    with replaced("select", ":- pick(C), uses(C,edible_fruit)."):
        for fruit in ("apple", "pear", "plum"):
            teach(agent, fruit, "fridge")
    assert rules(agent) and not any("edible_fruit" in rule for rule in rules(agent))


def test_the_bias_decides_what_rules_test(replaced, teach):
    agent = TextAgent(fallback="explorer")
    with replaced("text_bias", old="condition(colour,120)", new="condition(colour,0)"):
        teach(agent, "red zork", "fridge")
        teach(agent, "red blorb", "fridge")
        teach(agent, "green zork", "bin")
    assert "insert(X,fridge) :- red(X)." in rules(agent)
    with replaced("text_bias", "condition(smell,10)."), pytest.raises(InputError, match="smell"):
        teach(agent, "egg", "bin")


def test_the_chooser_may_be_replaced_or_edited_in_an_export(taught, replaced, kitchen):
    taught.fallback = "explorer"
    edited = asp_program(taught.theory).replace(
        "advised(A), not avoid(A).", "advised(A), never.", 1
    )
    with replaced("choose_command", "barred(N) :- action(N,insert(_,fridge))."):
        assert first_move(taught, kitchen("apple")) == ("insert apple into bin", "guess")
    with replaced("choose_command", "choose(99,99,rule)."), pytest.raises(InputError):
        first_move(taught, kitchen("apple"))
    assert first_move(taught, kitchen("apple")) == ("insert apple into fridge", "rule")
    assert first_move(taught.adopt(edited), kitchen("apple"))[1] == "guess"
    assert taught.theory.background.count("#show choose/3.") == 1


def test_play_takes_an_edited_export(tmp_path, capsys):
    model, export = tmp_path / "m.json", tmp_path / "m.lp"
    learn = ["learn", "tidy:medium", "--episodes", "3", "--fallback", "explorer", "-o", str(model)]
    assert main(learn) == 0
    export.write_text("look.\n" + export.read_text().replace("\nadd(", "\n% add("))
    capsys.readouterr()
    main(["play", str(model), "tidy:easy", "--rules", str(export), "--steps", "1", "--seed", "5"])
    assert "> look\n    rule: look." in capsys.readouterr().out
