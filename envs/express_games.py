"""TextWorldExpress's games behind the `TextGame` interface.

They share one Java process, which listens on the loopback interface only and ends with this one.
"""

import re
import shutil
from functools import cache
from typing import Any, ClassVar
from unittest.mock import patch

from pysym.envs.text_game import Turn, joined
from pysym.errors import InputError, MissingExtraError, require
from pysym.files import digest

TEST_SEEDS = 20_000
"""Where the seeds of the test fold begin."""
MAX_SEED = 2**31 - 1 - TEST_SEEDS
_SETTING = re.compile(r" *\w+ *= *-?[0-9]{1,9} *")


class ExpressGame:
    """`settings` are the game's own, as in `numLocations=5,includeDoors=0`."""

    max_score = 1
    _on_server: ClassVar["ExpressGame | None"] = None

    def __init__(self, game: str, seed: int, unseen: bool = False, settings: str = "") -> None:
        if not 0 <= seed <= MAX_SEED:
            raise InputError(f"TextWorldExpress takes seeds from 0 to {MAX_SEED}, not {seed}")
        for setting in settings.split(","):  # the server would pass over these in silence
            if settings and not _SETTING.fullmatch(setting):
                raise InputError(
                    f"a setting is a name and a whole number, as in n=5, not {setting!r}"
                )
        parts = ["express", game, settings, "unseen" if unseen else ""]
        self.name = f"{':'.join(filter(None, parts))} #{seed}"
        self.digest = digest(self.name)
        self._design = seed + TEST_SEEDS * unseen, "test" if unseen else "train", game, settings
        self._commands: list[str] = []

    def reset(self) -> Turn:
        self._commands = []
        info = self._load()
        return _turn(info, info["taskDescription"])

    def step(self, command: str) -> Turn:
        if ExpressGame._on_server is not self:  # another game has been played since
            self._load()
        self._commands.append(command)
        _, reward, done, info = _server().step(command)
        return _turn(info)._replace(reward=reward, done=done)

    def _load(self) -> dict[str, Any]:
        server, game = _server(), self._design[2]
        if game not in (names := server.getGameNames()):
            raise InputError(f"TextWorldExpress has the games {', '.join(names)}, not {game!r}")
        ExpressGame._on_server = None
        try:
            info: dict[str, Any] = server.reset(*self._design)[1]
        except Exception as error:  # Java's errors, as well as ValueError
            cause = " ".join(str(getattr(error, "java_exception", error)).split())[:300]
            raise InputError(f"{self.name}: TextWorldExpress cannot make it ({cause})") from error
        for command in self._commands:
            server.step(command)
        ExpressGame._on_server = self
        return info


@cache
def _server() -> Any:
    express = require("textworld_express.textworld_express", "express")
    if not shutil.which("java"):
        raise MissingExtraError("TextWorldExpress needs Java: put `java` on the PATH")
    # Java ends when this process does. The library's own farewell, at exit, prints a traceback.
    quiet = type("Server", (express.TextWorldExpressEnv,), {"__del__": lambda self: None})
    with patch.object(express, "DEBUG_MODE", False):  # which would open a debugger's port
        return quiet(envStepLimit=float("inf"))


def _turn(info: dict[str, Any], task: str = "") -> Turn:
    text = joined(task, info["look"], info["inventory"], info["observation"])
    return Turn(text, tuple(sorted(info["validActions"])))
