"""What a text game shows to its player, and the loop that plays one."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

STEP_LIMIT = 50


class Turn(NamedTuple):
    text: str
    commands: tuple[str, ...]
    reward: float = 0
    done: bool = False


class TextGame(Protocol):
    name: str
    digest: str
    """A hash of the game's design."""

    @property
    def max_score(self) -> float: ...

    def reset(self) -> Turn: ...

    def step(self, command: str) -> Turn: ...


class TextPlayer(Protocol):
    def reset(self) -> None: ...

    def act(self, text: str, commands: Sequence[str]) -> str: ...

    def learn(self, reward: float, done: bool) -> None: ...


class GameResult(NamedTuple):
    steps: int
    score: float
    """The share of the game's points that were won; with no top score, the points themselves."""


def joined(*parts: str | None) -> str:
    """A turn's text from its parts, each once. The first turn alone has the task, ahead of all."""
    return "\n".join(dict.fromkeys(filter(None, parts)))


def has_top_score(game: TextGame) -> bool:
    """False of a game that gives no points, or that has a quest which can be repeated."""
    return 0 < game.max_score < math.inf


def play(
    player: TextPlayer,
    game: TextGame,
    limit: int = STEP_LIMIT,
    watch: Callable[[str, Turn], object] | None = None,
    listed: bool = True,
) -> GameResult:
    """One episode. `watch` is told each command and what came of it.

    Unless `listed`, the player is not shown the admissible commands.
    """
    turn, steps, earned = game.reset(), 0, 0.0
    player.reset()
    while not turn.done and steps < limit:
        command = player.act(turn.text, turn.commands if listed else ())
        turn = game.step(command)
        steps += 1
        earned += turn.reward
        if watch:
            watch(command, turn)
        player.learn(turn.reward, turn.done or steps == limit)
    return GameResult(steps, earned / game.max_score if has_top_score(game) else earned)
