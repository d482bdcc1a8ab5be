"""The games, the controls and the commands."""

import json

import pytest

from pysym import InputError, TextAgent
from pysym.baselines.lstm_a2c import LstmA2C
from pysym.baselines.scripted_tidier import ScriptedTidier
from pysym.cli.main import main
from pysym.envs.text_game import Turn, play
from pysym.envs.textworld_games import cooking_game, load_game
from pysym.envs.tidy import TidyGame, default_house


def test_unseen_tidy_games_share_no_thing_with_training():
    assert default_house().homes.keys().isdisjoint(default_house(unseen=True).homes)
    assert TidyGame("hard", 1).reset() == TidyGame("hard", 1).reset() != TidyGame("hard", 2).reset()


def test_the_script_tidies_by_trial_and_error():
    assert all(play(ScriptedTidier(), TidyGame("medium", seed)).score == 1 for seed in range(5))


def test_lstm_a2c_learns_which_verb_pays_whatever_its_object():
    network, paid = LstmA2C(), []
    for thing in ["cup", "hat", "pen", "jar"] * 20 + ["ladle"] * 10:
        network.reset()
        command = network.act("A room.", [f"{verb} {thing}" for verb in ("eat", "take", "kick")])
        paid.append(command.startswith("take"))
        network.learn(paid[-1], True)
    assert sum(paid[:10]) < 9 <= sum(paid[-10:])


def test_a_real_cooking_game_compiles_once_and_shows_no_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    game = cooking_game(1, 0, unseen=True)
    story = game.compile()
    design = json.loads(story.with_suffix(".json").read_text())["metadata"]
    from textworld.challenges.tw_cooking.cooking import FOODS_SPLITS

    assert design["ingredients"][0][0] in FOODS_SPLITS["test"]
    monkeypatch.setattr("textworld.generator.compile_game", None)
    game = cooking_game(1, 0, unseen=True)
    assert "Ingredients" not in game.reset().text
    turns = [game.step(command) for command in design["walkthrough"]]
    assert turns[-1].done and sum(turn.reward for turn in turns) == game.max_score == 4
    game.reset()  # the same start, and then another way
    assert [game.step(command) for command in design["walkthrough"][:3]] == turns[:3]
    assert game.step("look").reward == 0 and not game.step("look").done
    agent = TextAgent(fallback="explorer")
    assert any(play(agent, game, 30).score for _ in range(3))
    assert agent.theory.rules


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("game.json", "{", "not valid JSON"),
        ("game.json", "[]", "not a TextWorld game"),
        ("game.json", '{"world": 1, "infos": 2, "quests": 3}', "TextWorld cannot load this game"),
        ("game.z8", "?", "needs game.json beside it"),
    ],
)
def test_a_game_that_will_not_load_says_why(name, content, message, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_game(tmp_path / name).reset()
    assert not list(tmp_path.glob("cache/pysym/textworld/*"))


def test_learn_and_play(tmp_path, capsys):
    model = str(tmp_path / "tidy.json")
    assert (
        main(["learn", "tidy:medium", "--steps", "200", "--fallback", "explorer", "-o", model]) == 0
    )
    assert "200 steps" in capsys.readouterr().out
    assert main(["play", model, "tidy:medium"]) == 0
    played = capsys.readouterr().out
    assert "rule: " in played and "score 1.00" in played
    for source, message in [
        ("tidy:tough", "easy, medium"),
        ("cooking:9", "1 to 4"),
        ("no.z8", "no such"),
    ]:
        assert main(["learn", source]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("top", [float("inf"), 0])
def test_with_no_top_score_the_points_are_the_score(top):
    class Endless:
        name, digest, max_score = "endless", "", top

        def reset(self):
            return Turn("A bell.", ("ring bell",))

        def step(self, command):
            return Turn("Ding.", ("ring bell",), 2)

    assert play(TextAgent(fallback="explorer"), Endless(), 3) == (3, 6)
