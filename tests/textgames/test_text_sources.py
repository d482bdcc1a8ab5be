"""TextWorld's other generators, and TextWorldExpress."""

import shutil
from importlib.util import find_spec

import pytest

from pysym import InputError, TextAgent
from pysym.cli.main import main
from pysym.envs.express_games import ExpressGame
from pysym.envs.textworld_games import generated_game
from pysym.textgames.templates import CommandFormer

needs_express = pytest.mark.skipif(
    not (shutil.which("java") and find_spec("textworld_express")),
    reason="needs Java and the express extra",
)


def test_a_real_quest_states_its_task_once_and_refuses_formed_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    game, former = (
        generated_game("custom", 0, settings="rooms=1,objects=4,length=2"),
        CommandFormer(),
    )
    turn = game.reset()
    task = turn.text.partition("\n-= ")[0]
    assert len(task) > 40 and turn.text.count(task) == 1 and task not in game.step("look").text
    former.add(["go up", "drop {}", "take {}"])
    wanted = next(command for command in turn.commands if command.startswith(("drop", "take")))
    former.form(turn.text)
    former.note("go up", 0)
    former.form(game.step("go up").text)
    assert former.refused
    agent = TextAgent(fallback=lambda situation: wanted.partition(" from ")[0])
    agent.add_templates(former.slots)
    assert wanted.startswith(agent.act(turn.text))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("textworld:quest", "custom, treasure, simple"),
        ("textworld:custom:room=2", "rooms, objects, length"),
        ("textworld:treasure:level=31", "1 to 30"),
        ("textworld:simple:goal=", "detailed, brief, none"),
        ("express:coin:numLocations=x", "whole number"),
        pytest.param("express:cion", "coin", marks=needs_express),
        pytest.param("express:coin:rooms=2", "rooms", marks=needs_express),
    ],
)
def test_a_wrong_family_or_setting_is_named(source, message, capsys):
    assert main(["learn", source]) == 2
    assert message in capsys.readouterr().err


@needs_express
def test_express_games_keep_their_own_state():
    first, second = (ExpressGame("coin", seed, settings="includeDoors=0") for seed in (0, 1))
    opening = first.reset()
    move = next(command for command in opening.commands if command.startswith("move"))
    expected = [first.step(move), first.step("look around")]
    assert opening.text.startswith("Your task") and "Your task" not in expected[0].text
    assert first.reset() == opening and first.step(move) == expected[0]
    assert second.reset() != opening and first.step("look around") == expected[1]
    with pytest.raises(InputError, match="seeds"):
        ExpressGame("coin", 2**40)


@needs_express
def test_learn_and_play_take_express_games(tmp_path, capsys):
    model, source = str(tmp_path / "coin.json"), "express:coin:numLocations=1"
    assert main(["learn", source, "--episodes", "12", "--fallback", "explorer", "-o", model]) == 0
    assert len(TextAgent.load(model).templates) > 2
    assert main(["play", model, f"{source}:unseen"]) == 0
    assert "> take coin  (+1)" in capsys.readouterr().out
