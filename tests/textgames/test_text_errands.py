"""Each errand can be done from its text alone, and seldom by chance."""

import random
import re
from statistics import mean

import pytest

from pysym.cli.main import main
from pysym.envs.errands import ERRANDS, errand_game
from pysym.envs.text_game import play


def temple(turn):
    for verb, thing in re.findall(r"(?<!account) (\w+) the ([\w ]+)\.", turn.text.split("\n")[0])[
        1:
    ]:
        yield f"{verb} {thing}"


def market(turn):
    wanted = re.findall(r"\* (.+)", turn.text)
    for walk in turn.commands:
        left = True
        while left and wanted:
            turn = yield walk
            (*left,) = (thing for thing in wanted if f"pick up {thing}" in turn.commands)
            for thing in left[:1]:
                yield f"pick up {thing}"
            yield "walk to inn"
            for thing in left[:1]:
                wanted.remove(left.pop(0))
                yield f"hand {thing} to landlord"


def caves(turn):
    turn = yield "study carving"
    for way in re.search(r"from here (.+)\.", turn.text)[1].split(", then "):
        yield f"crawl {way}"
    yield "dig"


def manor(turn):
    prize, visits = re.search(r"left you the (\w+)", turn.text)[1], []
    while f"pocket {prize}" not in turn.commands:
        room = f"enter {re.search('Location: (.+)', turn.text)[1]}"
        if room not in visits:
            turn = yield next(c for c in turn.commands if c.startswith("search"))
        visits.append(room)
        for command in [c for c in turn.commands if c.startswith("pocket")]:
            turn = yield command
        for door, key in re.findall(r"The (.+) bars .* takes the (.+)\.", turn.text):
            if f"try {key} in {door}" in turn.commands:
                turn = yield f"try {key} in {door}"
        turn = yield min((c for c in turn.commands if c.startswith("enter")), key=visits.count)
    yield f"pocket {prize}"


def ferry(turn):
    bound = dict(re.findall(r"the ([\w ]+?) is bound for the ([\w ]+)", turn.text))
    side, other, cargo = "row upstream", "row downstream", None
    while True:
        waiting = [thing for thing in bound if f"load {thing}" in turn.commands]
        if waiting:
            turn = yield f"load {(cargo := waiting[0])}"
        elif cargo and f"Moored at the {bound[cargo]}," in turn.text:
            turn, cargo = (yield f"unload {cargo}"), None
        elif side in turn.commands:
            turn = yield side
        else:
            side, other = other, side


class Chance(random.Random):
    def act(self, text, commands):
        return self.choice(commands)

    def reset(self, *_):
        pass

    learn = reset


@pytest.mark.parametrize("reader", [temple, market, caves, manor, ferry])
def test_a_reader_of_the_text_wins_within_the_limit(reader):
    for seed in range(60):
        game = errand_game(reader.__name__, seed, unseen=seed % 2 == 1)
        opening = game.reset()
        script, turns = reader(opening), [opening]
        while not turns[-1].done and len(turns) <= 50:
            command = script.send(turns[-1] if turns[1:] else None)
            assert command in turns[-1].commands
            turns.append(game.step(command))
        assert sum(turn.reward for turn in turns) == game.max_score
        assert game.reset() == opening


@pytest.mark.parametrize("family", ERRANDS)
def test_chance_scores_little_and_unseen_names_are_new(family):
    assert mean(play(Chance(seed), errand_game(family, seed)).score for seed in range(100)) < 0.25
    for seen, unseen in errand_game(family, 0).words.values():
        assert set(seen.split(", ")).isdisjoint(unseen.split(", "))


def test_learn_names_the_errands(capsys):
    main(["learn", "errand:ferry:unseen", "--steps", "3", "--fallback", "explorer"])
    assert "1 episodes, 3 steps" in capsys.readouterr().out
    assert main(["learn", "errand:moon"]) == 2
    assert "temple, market" in capsys.readouterr().err
