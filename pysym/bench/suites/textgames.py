"""Text games: TextWorld Commonsense (TWC), TextWorld's generators, TextWorldExpress, and our own.

One agent trains on a family's training games in turn. Each test game is then played once by a
fresh copy of it, so that what one test game teaches never reaches the next.
"""

import copy
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice, product
from statistics import mean
from unittest.mock import patch

from pysym.baselines.scripted_tidier import ScriptedTidier
from pysym.bench.jobs import Job, Options, Result
from pysym.envs.errands import ERRANDS, errand_game
from pysym.envs.express_games import ExpressGame
from pysym.envs.text_game import TextGame, TextPlayer, play
from pysym.envs.textworld_games import (
    COOKING_LEVELS,
    FAMILIES,
    cooking_game,
    generated_game,
    load_game,
)
from pysym.envs.tidy import LEVELS, TidyGame
from pysym.textgames.agent import TextAgent
from pysym.textgames.knowledge import Knowledge

TEXT_ONLY, SCRIPT, HIDDEN = "text only (LSTM-A2C)", "script", "rules hidden"
UNGUIDED = "analogy hidden"
ARMS = {
    "rules": "none",
    "exhaustive": "exhaustive",
    "gain at 2": "gain2",
    "gain at 3": "gain3",
    "MDL": "mdl",
}
TWC_EPISODES, COOKING_EPISODES, FAMILY_EPISODES = 100, 160, 40
TWC_PARTS = {"IN": "valid", "OUT": "test"}
EXPRESS = {
    "cookingworld": "numLocations=5,numIngredients=2,limitInventorySize=0",
    "twc": "numLocations=2,numItemsToPutAway=3,includeDoors=0",
    "coin": "numLocations=11,includeDoors=1,numDistractorItems=5",
    "mapreader": "numLocations=8,maxDistanceApart=3,maxDistractorItemsPerLocation=2",
}

Tests = dict[str, Sequence[TextGame]]


def jobs(options: Options) -> Iterable[Job]:
    def job(task: str, learner: str, seed: int, **more: object) -> Job:
        inputs = {"twc": options.find("twc")[0]} if task == "TWC" else {}
        control = learner in (TEXT_ONLY, SCRIPT, HIDDEN, UNGUIDED)
        return Job("textgames", "text games", task, learner, seed, control, more, inputs)

    for seed in options.seeds:
        for learner in ("MDL", "rules", SCRIPT):
            size = {"episodes": 18, "tests": 3} if options.quick else {"episodes": 60, "tests": 20}
            yield job("tidy", learner, seed, **size)
        if options.find("twc"):
            for learner in (*ARMS, HIDDEN, UNGUIDED, TEXT_ONLY, SCRIPT):
                yield job("TWC", learner, seed, episodes=TWC_EPISODES)
        if not options.quick:
            for learner in ("MDL", HIDDEN, TEXT_ONLY):
                yield job("TW-Cooking", learner, seed, episodes=COOKING_EPISODES, tests=20)
            for task, learner in product(_families(), ("MDL", HIDDEN)):
                yield job(task, learner, seed, episodes=FAMILY_EPISODES, tests=20)


def run(job: Job) -> Result:
    training, tests = _games(job)
    player = _player(job)
    for game in islice(cycle(training), 0 if job.learner == SCRIPT else job.settings["episodes"]):
        play(player, game)
    if job.learner == HIDDEN and isinstance(player, TextAgent):
        player.adopt("")
    parts, unguided = {}, job.learner == UNGUIDED
    for part, games in tests.items():
        seconds: list[float] = []
        with patch.object(Knowledge, "analogy", return_value=None) if unguided else nullcontext():
            outcomes = [play(_Timed(copy.deepcopy(player), seconds), game) for game in games]
        parts[job.task, part] = {
            "score": mean(outcome.score for outcome in outcomes),
            "steps": mean(outcome.steps for outcome in outcomes),
            "decision ms": 1000 * mean(seconds),
        }
    overall = {name: mean(part[name] for part in parts.values()) for name in ("score", "steps")}
    if isinstance(player, TextAgent):
        return Result(overall, player.theory.size, player.theory, also=parts)
    return Result(overall, getattr(player, "parameters", 0), also=parts)


def _player(job: Job) -> TextPlayer:
    if job.learner == SCRIPT:
        return ScriptedTidier(job.seed)
    if job.learner == TEXT_ONLY:
        from pysym.baselines.lstm_a2c import LstmA2C

        return LstmA2C(job.seed)
    fallback = "neural" if job.task in ("TWC", "TW-Cooking") else "explorer"
    return TextAgent(ARMS.get(job.learner, "mdl"), fallback, seed=job.seed)


def _families() -> dict[str, Callable[[int, bool], TextGame]]:
    """Those that can be played here, each as a function of a seed and whether it is unseen."""
    found: dict[str, Callable[[int, bool], TextGame]] = {}
    found |= {f"errand:{name}": partial(errand_game, name) for name in ERRANDS}
    found |= {f"textworld:{name}": partial(generated_game, name) for name in FAMILIES}
    if find_spec("textworld_express") and shutil.which("java"):
        found |= {f"express:{n}": partial(ExpressGame, n, settings=s) for n, s in EXPRESS.items()}
    return found


def _games(job: Job) -> tuple[Sequence[TextGame], Tests]:
    if job.task == "TWC":

        def found(level: str, folder: str) -> list[TextGame]:
            return [*map(load_game, sorted(job.inputs["twc"].glob(f"{level}/{folder}/*.json")))]

        parts = [(part, level) for part in TWC_PARTS for level in LEVELS]
        tests: Tests = {f"{p} {level}": found(level, TWC_PARTS[p]) for p, level in parts}
        return [game for level in LEVELS for game in found(level, "train")], tests
    seeds = range(job.settings["tests"])
    if make := _families().get(job.task):
        distinct = 10 if job.task.startswith("textworld") else job.settings["episodes"]
        training = [make(seed, False) for seed in range(distinct)]
        return training, {"unseen": [make(seed, True) for seed in seeds]}
    if job.task == "tidy":
        tests = {level: [TidyGame(level, s, unseen=True) for s in seeds] for level in LEVELS}
        return [TidyGame(level, seed) for seed in range(10) for level in LEVELS], tests
    tests = {f"level {n}": [cooking_game(n, s, unseen=True) for s in seeds] for n in COOKING_LEVELS}
    return [cooking_game(level, seed) for seed in range(10) for level in COOKING_LEVELS], tests


class _Timed:
    """A player whose decisions are timed."""

    def __init__(self, player: TextPlayer, seconds: list[float]) -> None:
        self._player, self._seconds = player, seconds

    def reset(self) -> None:
        self._player.reset()

    def act(self, text: str, commands: Sequence[str]) -> str:
        start = time.process_time()
        command = self._player.act(text, commands)
        self._seconds.append(time.process_time() - start)
        return command

    def learn(self, reward: float, done: bool) -> None:
        self._player.learn(reward, done)
