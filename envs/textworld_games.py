"""TextWorld games behind the `TextGame` interface, and games from TextWorld's generators.

Only text, admissible commands and reward leave this module: TextWorld's state holds the answers.
"""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pysym.envs.text_game import Turn, joined
from pysym.errors import InputError, require
from pysym.files import StrPath, digest, parse_json, read_text

# The four levels of Adhikari et al. (2020). Every ingredient must be fetched, and doors are shut.
COOKING_LEVELS = {
    1: {"recipe": 1, "take": 1, "go": 1, "cut": True, "cook": False},
    2: {"recipe": 1, "take": 1, "go": 1, "cut": True, "cook": True},
    3: {"recipe": 1, "take": 1, "go": 9, "cut": False, "cook": False},
    4: {"recipe": 3, "take": 3, "go": 6, "cut": True, "cook": True},
}
FAMILIES: dict[str, dict[str, int | str]] = {
    "custom": {"rooms": 4, "objects": 8, "length": 4},
    "treasure": {"level": 15},
    "simple": {"rewards": "dense", "goal": "detailed"},
}
"""TextWorld's other generators, each with its default settings."""
_CHALLENGES = {"treasure": "tw-treasure_hunter", "simple": "tw-simple"}
_VALUES: dict[str, Sequence[int | str]] = {
    "rooms": range(1, 31),
    "objects": range(1, 61),
    "length": range(1, 21),
    "level": range(1, 31),
    "rewards": ("dense", "balanced", "sparse"),
    "goal": ("detailed", "brief", "none"),
}
_WANTED = ("admissible_commands", "description", "inventory", "max_score", "objective")


class TextWorldGame:
    """A game that is compiled, or found in the cache, when it is first played.

    The interpreter is slow and deterministic, so an episode that repeats the one before it is
    answered from memory until the two part.
    """

    def __init__(self, name: str, key: str, design: Callable[[], Any]) -> None:
        self.name, self._key, self._design = name, key, design
        self.digest = digest(key)
        self._env: Any = None
        self._score = self.max_score = 0
        self._history: list[tuple[str, Turn]] = []
        """The opening turn, and each command that the interpreter has run since."""
        self._position = 0

    def compile(self) -> Path:
        """The story file. Its folder enters the cache whole or not at all."""
        textworld = require("textworld", "textworld")
        folder = cache_folder() / digest(f"{textworld.__version__} {self._key}")[:24]
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                options = textworld.GameOptions()
                options.path = str(Path(scratch, "game", "game.z8"))
                textworld.generator.compile_game(self._design(), options)
                try:
                    Path(scratch, "game").rename(folder)
                except OSError:
                    if not folder.exists():  # otherwise another process finished first
                        raise
        return folder / "game.z8"

    def reset(self) -> Turn:
        self._history, self._position = self._history or [("", self._restart())], 0
        return self._history[0][1]

    def step(self, command: str) -> Turn:
        self._position = at = self._position + 1
        if at < len(self._history) and self._history[at][0] != command:
            del self._history[at:]
            self._restart()
            for earlier, _ in self._history[1:]:
                self._run(earlier)
        if at == len(self._history):
            self._history.append((command, self._run(command)))
        return self._history[at][1]

    def _restart(self) -> Turn:
        textworld = require("textworld", "textworld")
        try:
            if self._env is None:
                wanted = textworld.EnvInfos(**dict.fromkeys(_WANTED, True))
                self._env = textworld.start(str(self.compile()), wanted)
            state = self._env.reset()
        except InputError:
            raise
        except Exception as error:  # TextWorld and Inform raise errors of every kind
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            raise InputError(f"{self.name}: TextWorld cannot load this game ({cause})") from error
        self._score, self.max_score = 0, state.max_score
        text = joined(state.objective, state.description, state.inventory)
        return Turn(text, tuple(state.admissible_commands))

    def _run(self, command: str) -> Turn:
        state, score, done = self._env.step(command)
        reward, self._score = score - self._score, score
        text = joined(state.description, state.inventory, state.feedback)
        return Turn(text, tuple(state.admissible_commands), reward, done)


def cache_folder() -> Path:
    """Where compiled games are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pysym", "textworld")


def load_game(path: StrPath) -> TextWorldGame:
    """A game from its `.json`, or from a `.z8` or `.ulx` that has its `.json` beside it."""
    design = Path(path).with_suffix(".json")
    if Path(path).suffix != ".json" and not design.exists():
        cause = f"needs {design.name} beside it" if Path(path).exists() else "no such file"
        raise InputError(f"{path}: {cause}")
    text = read_text(design)
    data = parse_json(text, str(design))
    if not isinstance(data, dict) or not {"world", "infos", "quests"} <= data.keys():
        raise InputError(f"{design}: not a TextWorld game")
    return TextWorldGame(
        str(path), text, lambda: require("textworld", "textworld").Game.deserialize(data)
    )


def cooking_game(level: int, seed: int, unseen: bool = False) -> TextWorldGame:
    """TW-Cooking with the generator's training foods or, if `unseen`, only its test foods."""
    if level not in COOKING_LEVELS:
        raise InputError(f"cooking has the levels 1 to {len(COOKING_LEVELS)}, not {level}")
    settings = {**COOKING_LEVELS[level], "open": True, "drop": False, "recipe_seed": 0}
    split = "test" if unseen else "train"

    def design() -> Any:
        textworld = require("textworld", "textworld")
        cooking = require("textworld.challenges.tw_cooking.cooking", "textworld")
        options = textworld.GameOptions()
        options.seeds = (2 * seed + unseen) * len(COOKING_LEVELS) + level
        with ExitStack() as stack:
            # Recording a walkthrough compiles the game a second time, and parsing the same logic
            # again takes as long. Neither changes the game.
            stack.enter_context(patch.object(textworld.GameMaker, "set_walkthrough"))
            stack.enter_context(patch.object(cooking, "KnowledgeBase", load=_cooking_logic))
            if unseen:  # the generator's test split mixes training foods in
                stack.enter_context(patch.dict(cooking.FOODS_SPLITS, train=[]))
                stack.enter_context(patch.dict(cooking.FOOD_PREPARATIONS_SPLITS, test={}))
            return cooking.make({**settings, "split": split}, options)

    name = f"cooking:{level}{':unseen' if unseen else ''} #{seed}"
    return TextWorldGame(name, f"{name} {settings}", design)


def generated_game(
    family: str, seed: int, unseen: bool = False, settings: str = ""
) -> TextWorldGame:
    """A game of one of the `FAMILIES`, with settings such as `rooms=2,length=3`."""
    if family not in FAMILIES:
        raise InputError(f"textworld has the families {', '.join(FAMILIES)}, not {family!r}")
    chosen = dict(FAMILIES[family])
    for setting in filter(None, settings.split(",")):
        key, _, value = setting.partition("=")
        if key not in chosen:
            raise InputError(
                f"textworld:{family} has the settings {', '.join(chosen)}, not {key!r}"
            )
        values = {str(each): each for each in _VALUES[key]}
        if value not in values:
            first, *others, last = values
            span = f"{first} to {last}" if first.isdecimal() else ", ".join([first, *others, last])
            raise InputError(f"{key} takes {span}, not {value!r}")
        chosen[key] = values[value]

    def design() -> Any:
        textworld = require("textworld", "textworld")
        options = textworld.GameOptions()
        options.seeds = 2 * seed + unseen
        if family in _CHALLENGES:
            make = require("textworld.challenges", "textworld").CHALLENGES[_CHALLENGES[family]][1]
            return make({**chosen, "test": unseen}, options)
        options.nb_rooms, options.nb_objects = chosen["rooms"], chosen["objects"]
        options.quest_length = chosen["length"]
        return textworld.generator.make_game(options)

    parts = ["textworld", family, settings, "unseen" if unseen else ""]
    name = f"{':'.join(filter(None, parts))} #{seed}"
    return TextWorldGame(name, f"{family} {seed} {unseen} {chosen}", design)


@cache
def _cooking_logic(**paths: str) -> Any:
    return require("textworld.generator.data", "textworld").KnowledgeBase.load(**paths)
