"""`pysym learn` and `pysym play` for recorded frames and arcengine games."""

import argparse
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from pysym.cli.main import DONE, NO_ANSWER
from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory

GAMES = "arc:"
STEPS = 2000


def accepts(source: str) -> bool:
    """Whether a source is a trace or a game."""
    return source.lower().endswith(".npz") or source.startswith(GAMES)


def configure_learn(parser: argparse.ArgumentParser) -> None:
    """Add the options of `learn`."""
    group = parser.add_argument_group(
        "frames",
        f"SOURCE is TRACE.npz, or a game to explore: {GAMES}maze, {GAMES}lamps, {GAMES}FOLDER",
    )
    group.add_argument("--plot", metavar="FILE.png", help="plot the run's curves and errors")
    group.add_argument("--game", metavar="NAME", help="which game of the folder")


def configure_play(parser: argparse.ArgumentParser) -> None:
    """Add the options of `play`."""
    group = parser.add_argument_group(
        "frames", f"ENV is {GAMES}maze, {GAMES}lamps or {GAMES}FOLDER"
    )
    group.add_argument("--game", metavar="NAME", help="which game of the folder")


def learn(args: argparse.Namespace) -> "Theory":
    """Learn from each source in turn, with one model."""
    from dataclasses import replace

    from pysym.envs.arc import open_game
    from pysym.files import digest
    from pysym.frames import plots, runs
    from pysym.frames.agent import CuriousAgent
    from pysym.frames.model import FrameModel
    from pysym.progress import progress
    from pysym.solvers.asp_source import read_background

    if odd := [source for source in args.sources if not accepts(source)]:
        raise InputError(f"{odd[0]} is neither a .npz trace nor a game, as the first source is")
    if args.episodes:
        raise InputError("--episodes does not apply to learning frames: use --steps")
    if args.plot:
        plots.canvas(args.plot)
    traces = {s: runs.read_trace(s) for s in args.sources if not s.startswith(GAMES)}
    agent = CuriousAgent(FrameModel(read_background(args.background)), args.seed)
    run, notes, inputs = runs.Run(), [], {}
    for source in args.sources:
        if source in traces:
            steps, path = traces[source][: args.steps], Path(source)
            for step, report in runs.replay(agent.model, progress(steps, source)):
                run.add(step, report.predicted, agent.model if args.plot else None)
        else:
            game, budget = open_game(source.removeprefix(GAMES), args.game), args.steps or STEPS
            agent.reset()
            for step, seen in progress(islice(runs.play(agent, game), budget), source, budget):
                if seen:
                    run.add(step, seen.predicted, agent.model if args.plot else None)
            notes.append(f"{(path := game.path).stem}: {game.observation.level} levels completed.")
        inputs[path.name] = digest(path.read_bytes())
    notes.append(
        f"Predicted before learning: cell F1 {run.f1:.2f}, exact frames {run.exact_share:.2f}."
    )
    if args.plot:
        plots.plot(run, args.plot, ", ".join(inputs))
    theory = agent.theory
    inputs |= {name: digest(Path(name).read_bytes()) for name in args.background}
    return replace(
        theory,
        notes=(*theory.notes, *notes),
        figures={**theory.figures, "f1": run.f1, "exact": run.exact_share},
        provenance={"inputs": inputs, "seed": args.seed},
    )


def play(theory: "Theory", args: argparse.Namespace) -> int:
    """Play a game with a stored model, and give the exit status."""
    from pysym.envs.arc import WON, open_game
    from pysym.frames import plots, runs
    from pysym.frames.agent import CuriousAgent
    from pysym.progress import progress

    if getattr(args, "goal", None):
        raise InputError("--goal does not apply to frames: this agent sets its own")
    game, budget = open_game(args.env.removeprefix(GAMES), args.game), args.steps or STEPS
    agent, frames, levels = CuriousAgent.from_theory(theory), [], 0
    agent.seed(args.seed)
    for episode in range(1, args.episodes + 1):
        agent.reset()
        frames.append(game.reset().frame)
        taken = 0
        for step, _ in progress(islice(runs.play(agent, game), budget), "playing", budget):
            taken += 1
            if args.record:
                frames.append(step.next_frame)
        levels += game.observation.level
        ending = "won" if game.observation.state == WON else "not won"
        print(f"episode {episode}: {ending}; {game.observation.level} levels in {taken} actions")
    if args.record:
        plots.animate(frames, args.record)
    return DONE if levels else NO_ANSWER
