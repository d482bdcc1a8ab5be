"""Play `arcengine` games, offline, from a folder: frames out, actions in.

A game is a Python file that defines a subclass of `arcengine.ARCBaseGame`. Opening one runs that
file, so name only folders that you trust.
"""

import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError, did_you_mean, require
from pysym.files import StrPath, digest

RESET, CLICK = 0, 6
PLAYING, WON, LOST = 0, 1, 2
BUNDLED = {path.stem.removeprefix("arc_"): path for path in Path(__file__).parent.glob("arc_*.py")}

_GAME_CLASS = re.compile(rb"^class \w+\([\w.]*ARCBaseGame\)", re.MULTILINE)


class Observation(NamedTuple):
    """What a player sees after an action."""

    frame: NDArray[Any]
    available: tuple[int, ...]
    """The ids of the actions on offer."""
    level: int
    """How many levels have been completed."""
    state: int
    winning_frame: NDArray[Any] | None = None
    """If the action completed a level: the last frame shown of that level."""


def find_games(folder: StrPath) -> dict[str, Path]:
    """The game files in a folder, down to two folders below it, by name. Nothing is run."""
    if not Path(folder).is_dir():
        raise InputError(
            f"{folder} is not a folder of games, nor one of {', '.join(sorted(BUNDLED))}"
        )
    paths = sorted(path for depth in range(3) for path in Path(folder).glob("*/" * depth + "*.py"))
    return {path.stem: path for path in paths if _GAME_CLASS.search(path.read_bytes())}


def open_game(source: StrPath, name: str | None = None) -> "Game":
    """A bundled game, a game's file, or the game of that name in a folder."""
    if source in BUNDLED or Path(source).is_file():
        return Game(BUNDLED.get(str(source), Path(source)))
    games = find_games(source)
    if not games:
        raise InputError(f"{source} holds no arcengine game")
    if name is None and len(games) > 1:
        raise InputError(f"{source} holds several games: choose one of {', '.join(games)}")
    if name is not None and name not in games:
        raise InputError(f"{source} has no game {name}{did_you_mean(name, games)}")
    return Game(games[name or next(iter(games))])


class Game:
    """One game. After a loss, only `RESET` has any effect; it restarts the level."""

    observation: Observation

    def __init__(self, path: Path) -> None:
        self.path, self._engine = path, require("arcengine", "arc")
        name = f"pysym_game_{digest(str(path))[:12]}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        with self._blamed("does not load"):
            # Not imported, so that no cache is written into the user's folder.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        own = [k for _, k in inspect.getmembers(module, inspect.isclass) if k.__module__ == name]
        if not (kinds := [kind for kind in own if issubclass(kind, self._engine.ARCBaseGame)]):
            raise InputError(f"{path} defines no arcengine game")
        self._kind = kinds[0]
        self.reset()

    def reset(self) -> Observation:
        """Start the whole game again."""
        with self._blamed("does not start"):
            self._game: Any = self._kind()
        return self.step((RESET, -1, -1))

    def step(self, action: tuple[int, int, int]) -> Observation:
        """Act, and see the last frame of whatever animation follows."""
        engine, (kind, x, y) = self._engine, action
        data = {"x": x, "y": y} if kind == CLICK else {}
        request = engine.ActionInput(id=engine.GameAction.from_id(kind), data=data)
        with self._blamed(f"fails on action {action}"):
            reply = self._game.perform_action(request, raw=True)
        if len(reply.frame):
            winning = None
            if kind != RESET and reply.levels_completed > self.observation.level:
                is_last = reply.state == engine.GameState.WIN
                winning = np.array(reply.frame[-1] if is_last else reply.frame[-2:][0], np.uint8)
            state = {engine.GameState.WIN: WON, engine.GameState.GAME_OVER: LOST}
            self.observation = Observation(
                np.array(reply.frame[-1], np.uint8),
                tuple(kind for kind in reply.available_actions if kind != RESET),
                reply.levels_completed,
                state.get(reply.state, PLAYING),
                winning,
            )
        return self.observation

    @contextmanager
    def _blamed(self, failure: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise InputError(f"{self.path}: the game {failure}: {error!r}") from error
