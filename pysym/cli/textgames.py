"""`pysym learn` and `pysym play` for text games."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from itertools import count, cycle, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory
    from pysym.envs.text_game import TextGame, Turn

GENERATORS = ("tidy", "errand", "cooking", "textworld", "express")
SUFFIXES = (".json", ".z8", ".ulx")
GENERATED_GAMES = 10
"""How many games a generator makes for training. TextWorldExpress makes one for each episode."""
EPISODES = 100
_POINTS = " (in points: there is no top score)"
_SOURCES = (
    "a TextWorld game (.json, or .z8 with its .json), a folder of them, tidy:easy|medium|hard,"
    " errand:temple|market|caves|manor|ferry, cooking:1|2|3|4,"
    " textworld:custom|treasure|simple[:KEY=VALUE,...] or"
    " express:GAME[:KEY=VALUE,...]; add :unseen for games that training never shows"
)


def accepts(source: str) -> bool:
    """Whether the source names text games."""
    generated = source.partition(":")[0] in GENERATORS
    return generated or Path(source).suffix in SUFFIXES or bool(_files(Path(source)))


def configure_learn(parser: argparse.ArgumentParser) -> None:
    """Add this door's options to `learn`."""
    group = parser.add_argument_group(
        "text games", f"SOURCE is {_SOURCES}. The default is {EPISODES} episodes of 50 steps."
    )
    group.add_argument(
        "--lift",
        choices=["mdl", "gain2", "gain3", "exhaustive", "none"],
        default="mdl",
        help="how rules climb WordNet's hypernyms (default mdl)",
    )
    _add_shared_options(group, "auto", "neural if torch is installed")


def configure_play(parser: argparse.ArgumentParser) -> None:
    """Add this door's options to `play`."""
    group = parser.add_argument_group("text games", f"ENV is {_SOURCES}")
    _add_shared_options(group, None, "as in training")
    group.add_argument(
        "--commonsense",
        action="append",
        default=[],
        metavar="FILE.lp",
        help="knowledge to add to the model's; may be repeated",
    )


def learn(args: argparse.Namespace) -> Theory:
    """Train a new agent on the sources in turn."""
    from dataclasses import replace

    from pysym.envs import text_game
    from pysym.progress import progress
    from pysym.textgames.agent import TextAgent

    games = _training_games(args.sources, args.seed)
    agent = TextAgent(args.lift, args.fallback, args.background, args.seed, templates=args.template)
    episodes = args.episodes or (None if args.steps else EPISODES)
    scores, steps, played = [], 0, {}
    for game in progress(islice(games, episodes), "episodes", episodes):
        limit = min(
            text_game.STEP_LIMIT, args.steps - steps if args.steps else text_game.STEP_LIMIT
        )
        if not limit:
            break
        outcome = text_game.play(agent, game, limit, listed=not args.no_commands)
        scores.append((outcome.score, text_game.has_top_score(game)))
        steps += outcome.steps
        played[game.name] = game.digest
    # Shares of a top score and plain points have no common mean.
    shares = any(is_share for _, is_share in scores)
    recent = [score for score, is_share in scores if is_share == shares][-10:]
    theory, score = agent.theory, sum(recent) / len(recent)
    which = " with a top score" if any(is_share != shares for _, is_share in scores) else ""
    summary = f"the last {len(recent)}{which} scored {score:.2f}{'' if shares else _POINTS}"
    return replace(
        theory,
        notes=(f"{len(scores)} episodes, {steps} steps; {summary}", *theory.notes),
        figures={"episodes": len(scores), "steps": steps, "score": score},
        provenance={**theory.provenance, "games": played},
    )


def play(theory: Theory, args: argparse.Namespace) -> int:
    """Print each command with its reason. The status is 1 if nothing was scored."""
    from pysym.cli.main import DONE, NO_ANSWER
    from pysym.envs import text_game
    from pysym.textgames.agent import TextAgent

    if args.record or getattr(args, "goal", None):
        raise InputError("--record and --goal do not apply to text games")
    games = _games(args.env, args.seed, args.episodes)
    agent = TextAgent.from_theory(theory)
    agent.add_background(args.commonsense)
    agent.add_templates(args.template)
    if args.fallback:
        agent.fallback = args.fallback

    def show(command: str, turn: Turn) -> None:
        print(f"> {command}{f'  ({turn.reward:+g})' if turn.reward else ''}\n    {agent.reason}")

    scored = False
    for game in islice(cycle(games), max(args.episodes, len(games))):
        print(game.name)
        limit = args.steps or text_game.STEP_LIMIT
        outcome = text_game.play(agent, game, limit, show, listed=not args.no_commands)
        unit = "" if text_game.has_top_score(game) else _POINTS
        print(f"score {outcome.score:.2f} in {outcome.steps} steps{unit}")
        scored |= outcome.score > 0
    return DONE if scored else NO_ANSWER


def _add_shared_options(group: argparse._ArgumentGroup, default: str | None, meaning: str) -> None:
    group.add_argument(
        "--fallback",
        choices=["auto", "neural", "explorer"],
        default=default,
        help=f"who acts when no rule applies (default: {meaning})",
    )
    group.add_argument(
        "--no-commands",
        action="store_true",
        help="hide the admissible commands, so that the agent forms its own from templates",
    )
    group.add_argument(
        "--template",
        action="append",
        default=[],
        metavar="TEXT",
        help="a form of command, such as 'put {} on {}'; may be repeated",
    )


def _files(folder: Path) -> list[Path]:
    """The games in a folder or below it, each once."""
    found = (path for path in folder.rglob("*") if path.suffix in SUFFIXES)
    return sorted({path.with_suffix(""): path for path in found}.values())


def _training_games(sources: list[str], seed: int) -> Iterator[TextGame]:
    """The sources in turn, over and over."""
    families = [_games(source, seed, GENERATED_GAMES) for source in sources]
    for start in count(abs(seed) + GENERATED_GAMES, GENERATED_GAMES):
        yield from (game for turn in zip_longest(*families) for game in turn if game)
        for at, source in enumerate(sources):
            if source.startswith("express:"):
                families[at] = _games(source, start, GENERATED_GAMES)


def _games(source: str, seed: int, number: int) -> list[TextGame]:
    from pysym.envs.errands import errand_game
    from pysym.envs.express_games import ExpressGame
    from pysym.envs.textworld_games import cooking_game, generated_game, load_game
    from pysym.envs.tidy import TidyGame

    family, _, level = source.removesuffix(":unseen").partition(":")
    if family not in GENERATORS or Path(source).exists():
        if not Path(source).is_dir() and Path(source).suffix not in SUFFIXES:
            raise InputError(f"{source} is not a text game: give {_SOURCES}")
        if Path(source).is_dir() and not _files(Path(source)):
            raise InputError(f"{source} holds no TextWorld games")
        return [load_game(path) for path in _files(Path(source)) or [Path(source)]]
    seeds, unseen = range(abs(seed), abs(seed) + number), source.endswith(":unseen")
    if family == "tidy":
        return [TidyGame(level, each, unseen) for each in seeds]
    if family == "errand":
        return [errand_game(level, each, unseen) for each in seeds]
    name, _, settings = level.partition(":")
    if family == "express":
        return [ExpressGame(name, each, unseen, settings) for each in seeds]
    if family == "textworld":
        return [generated_game(name, each, unseen, settings) for each in seeds]
    if not level.isdecimal():
        raise InputError(f"{source}: give a level from 1 to 4, as in cooking:2")
    return [cooking_game(int(level), each, unseen) for each in seeds]
