"""The agent's contract: fallbacks, reasons, commonsense, saving and queries."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pysym
from pysym import InputError, TextAgent
from pysym.envs.text_game import play
from pysym.envs.tidy import TidyGame


def transcript(agent, game):
    lines = []
    play(agent, game, watch=lambda command, turn: lines.append((command, str(agent.reason))))
    return lines


@pytest.mark.parametrize("fallback", ["explorer", "neural", lambda text, commands: commands[0]])
def test_no_command_is_repeated_where_it_failed(fallback, kitchen):
    agent, (text, commands), chosen = TextAgent(fallback=fallback), kitchen("egg"), []
    for _ in commands:
        chosen.append(agent.act(text, commands))
        assert agent.reason.source == "fallback"
        agent.learn(0, False)
    assert sorted(chosen) == sorted(commands)
    assert agent.act(text, commands) in commands


def test_the_fallback_acts_only_when_no_rule_applies(teach, kitchen):
    agent = TextAgent(fallback="explorer")
    teach(agent, "apple", "fridge")
    agent.fallback = lambda text, commands: "dance"
    assert agent.act(*kitchen("apple")) == "insert apple into fridge"
    agent.reset()
    with pytest.warns(UserWarning, match="named no command on offer"):
        assert agent.act("A bare room.", ["look", "wait"]) in ("look", "wait")
    assert str(agent.reason) == "fallback: explorer"


def test_without_torch_the_explorer_is_the_fallback(monkeypatch):
    monkeypatch.setattr("pysym.textgames.hybrid.find_spec", lambda name: None)
    agent = TextAgent()
    agent.act("A bare room.", ["look"])
    assert str(agent.reason) == "fallback: explorer"


def test_a_saved_or_copied_agent_plays_alike(tidier, tmp_path):
    tidier.save(tmp_path / "model.json")
    twins = [TextAgent.load(tmp_path / "model.json"), copy.deepcopy(tidier)]
    assert all(str(twin.theory) == str(tidier.theory) for twin in twins)
    game = TidyGame("hard", 1, unseen=True)
    assert transcript(twins[0], game) == transcript(twins[1], game) == transcript(tidier, game)


def test_the_network_is_seeded_trained_and_saved(tmp_path):
    agents = [TextAgent(fallback="neural", seed=seed) for seed in (1, 1, 2)]
    before = agents[0].theory.state["weights"]
    plays = [transcript(agent, TidyGame("easy", 0)) for agent in agents]
    assert plays[0] == plays[1] != plays[2]
    agents[0].save(tmp_path / "model.json")
    after = TextAgent.load(tmp_path / "model.json").theory.state["weights"]
    assert before != after == copy.deepcopy(agents[0]).theory.state["weights"]


def test_rules_edited_in_the_model_file_take_effect(teach, kitchen, tmp_path):
    agent, path = TextAgent(fallback="explorer"), tmp_path / "model.json"
    teach(agent, "apple", "fridge")
    agent.fallback = "explorer"
    data = agent.theory.to_data()
    data["rules"][0]["rule"] = "insert(X,bin) :- apple(X)."
    path.write_text(json.dumps(data))
    assert TextAgent.load(path).act(*kitchen("apple")) == "insert apple into bin"
    data["state"]["knowledge"]["cases"][0][1] = [99]
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match=r"model\.json: damaged model: state\.knowledge"):
        TextAgent.load(path)


def test_rules_answer_prolog_queries(teach, kitchen, tmp_path):
    agent = TextAgent(fallback="explorer")
    teach(agent, "red apple", "fridge")
    agent.save(tmp_path / "model.json")
    theory = pysym.load(tmp_path / "model.json")
    assert theory.query("insert(X, fridge)") == [{"X": "red apple"}]
    agent.act(*kitchen("Bob's apple"))
    assert {"X": "Bob's apple"} in theory.query("insert(X, fridge)", agent.facts)


def test_commonsense_advises_classifies_and_bans(teach, kitchen, tmp_path):
    path = tmp_path / "sense.lp"
    path.write_text("insert(X,bin) :- peel(X).\nchilled(zork;blorb;gnusto).\navoid(look).\n")
    agent = TextAgent(fallback="explorer", background=path)
    assert agent.act(*kitchen("peel")) == "insert peel into bin"
    assert agent.reason.source == "background"
    for _ in range(3):
        assert agent.act("A bare room.", ["look", "wait"]) == "wait"
        agent.learn(0, False)
    for thing in ("zork", "blorb"):
        teach(agent, thing, "fridge")
    assert agent.act(*kitchen("gnusto")) == "insert gnusto into fridge"
    assert agent.reason.detail == "insert(X,fridge) :- chilled(X)."


def test_bad_commonsense_is_refused_with_its_line(tmp_path):
    (tmp_path / "bad.lp").write_text("fruit(a).\nfruit(b :- .\n")
    with pytest.raises(InputError, match=r"bad\.lp:2"):
        TextAgent(fallback="explorer", background=[tmp_path / "bad.lp"])


@pytest.mark.parametrize(
    "thing",
    ["crème brûlée", 'the "best" jam', "a). :- b", "not", "X", "cough drop", "ship in a bottle"],
)
def test_names_stay_data(thing, teach, kitchen, tmp_path):
    agent = TextAgent(fallback="explorer")
    teach(agent, thing, "bin")
    agent.fallback = "explorer"
    agent.theory.export(tmp_path / "model.json")
    loaded = TextAgent.load(tmp_path / "model.json")
    assert loaded.act(*kitchen(thing)) == f"insert {thing} into bin"
    assert loaded.reason.source == "rule"


@settings(max_examples=20)
@given(
    st.text(max_size=40), st.lists(st.text('ao gtni"\\é%.(X', max_size=12), min_size=1, max_size=4)
)
def test_any_turn_gets_an_admissible_command(text, commands):
    agent = TextAgent(fallback="explorer")
    for reward in (1, 0, 1):
        assert agent.act(text, commands) in commands
        agent.learn(reward, bool(reward))


def test_misuse_is_named():
    agent = TextAgent(fallback="explorer")
    with pytest.raises(InputError, match="learn must follow act"):
        agent.learn(1, False)
    with pytest.raises(InputError, match="at least one admissible command"):
        agent.act("text", [])
    with pytest.raises(InputError, match="lift must be one of"):
        TextAgent(lift="up")
