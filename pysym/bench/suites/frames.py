"""Frames: prediction on recorded traces, long runs, and the curious agent beside random play.

Traces are `frames/*.npz` in the data folder, and games are `games/NAME/`. Every second one in the
order of their names was held out while the learner was developed, and has tables of its own.
"""

import json
import pickle
import resource
import time
from collections import deque
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from pysym.bench.jobs import Job, Options, Result

if TYPE_CHECKING:
    from pysym.envs.arc import Game
    from pysym.frames.model import FrameModel
    from pysym.frames.runs import Step

PARTS = ("development", "held out")
LEARNERS = {
    "prediction": ("FrameModel", "lookup table"),
    "levels": ("CuriousAgent", "rules hidden", "random"),
}
DELTA_STEPS = 200
LONG_RUN, EARLY, SPAN = 5000, 500, 250
CURIOUS_STEPS, TEST_STEPS, CHECKPOINT = 200, 100, 25


def jobs(options: Options) -> Iterable[Job]:
    """The recorded traces, and the live games if they can be played."""
    if find_spec("arcengine"):
        for seed in options.seeds:
            for game in ("maze", "lamps"):
                yield from _with_controls("prediction", "bundled", game, seed, {}, 200)
                yield from _with_controls("levels", "bundled", game, seed, {}, 200)
    for number, path in enumerate(options.find("frames/*.npz")):
        yield from _with_controls(
            "prediction", PARTS[number % 2], path.stem, 0, {"trace": path}, 500
        )
    for path in options.find("frames_community/*.npz"):
        yield from _with_controls("prediction", "community", path.stem, 0, {"trace": path}, 500)
    for number, path in enumerate(path for path in options.find("games/*") if path.is_dir()):
        part, inputs = PARTS[number % 2], {"game": path}
        for seed in options.seeds:
            yield from _with_controls("levels", part, path.name, seed, inputs, 2000)
            for measure in ("curiosity", "long run"):
                table, settings = f"frames: {measure}, {part}", {"measure": measure}
                yield Job("frames", table, path.name, "FrameModel", seed, False, settings, inputs)


def run(job: Job) -> Result:
    """Run one job."""
    measures = {
        "prediction": _predict,
        "levels": _levels,
        "curiosity": _curiosity,
        "long run": _long,
    }
    return measures[job.settings["measure"]](job)


def _with_controls(
    measure: str, part: str, task: str, seed: int, inputs: dict[str, Path], steps: int
) -> Iterator[Job]:
    table, settings = f"frames: {measure}, {part}", {"measure": measure, "steps": steps}
    for control, learner in enumerate(LEARNERS[measure]):
        yield Job("frames", table, task, learner, seed, bool(control), settings, inputs)


def _game(job: Job) -> "Game":
    from pysym.envs.arc import open_game

    return open_game(job.inputs.get("game", job.task))


def _random_steps(job: Job, steps: int, salt: int = 0) -> list["Step"]:
    """So many steps of random play, which starts again whenever it wins."""
    from pysym.baselines.frames import RandomPlayer
    from pysym.frames.runs import Step, record

    game, player, found = _game(job), RandomPlayer(job.seed + salt), list[Step]()
    while len(found) < steps:
        found += record(player, game, steps - len(found))
        found.append(Step(found[-1].next_frame, (0, -1, -1), game.reset().frame))
    return found[:steps]


def _predict(job: Job) -> Result:
    from pysym.baselines.frames import LookupTable
    from pysym.frames.deltas import delta_f1
    from pysym.frames.model import FrameModel
    from pysym.frames.runs import Run, read_trace

    count, trace = job.settings["steps"], job.inputs.get("trace")
    steps = read_trace(trace)[:count] if trace else _random_steps(job, count)
    model: Any = LookupTable() if job.control else FrameModel()
    scores, deltas, seconds = Run(), [], 0.0
    for t, step in enumerate(steps):
        if not step.action[0]:
            model.reset()
            continue
        start = time.process_time()
        predicted = model.predict(*step[:2])
        model.learn(*step)
        seconds += time.process_time() - start
        scores.add(step, predicted, None if job.control else model)
        if t < DELTA_STEPS:
            deltas.append(delta_f1(step.frame, predicted, step.next_frame))
    metrics = {"cell F1": scores.f1, "exact": scores.exact_share}
    metrics["entity F1"] = fmean([f1 for f1 in deltas if f1 is not None] or [1.0])
    metrics["ms a step"] = 1000 * seconds / len(scores.exact)
    if job.control:
        return Result(metrics, len(model.table))
    figures, theory = model.figures, model.theory
    metrics |= {"laws": figures.laws, "compression": figures.compression}
    curves: dict[str, list[tuple[float, float]]] = {
        f"{name.replace('_', ' ')} by step": [(t, getattr(f, name)) for t, f in scores.figures[::5]]
        for name in ("theory_bits", "residual_bits", "laws")
    }
    spans = range(20, len(scores.exact) + 1, 20)
    curves["exact frames by step"] = [(t, fmean(scores.exact[t - 20 : t])) for t in spans]
    return Result(metrics, theory.size, theory, curves)


def _levels(job: Job) -> Result:
    from pysym.baselines.frames import RandomPlayer
    from pysym.bench.explorer import explorer
    from pysym.frames.agent import CuriousAgent
    from pysym.frames.runs import Player, play

    game, curve = _game(job), [(0.0, 0.0)]
    player: Player = CuriousAgent(seed=job.seed)
    if job.control:
        player = RandomPlayer(job.seed) if job.learner == "random" else explorer(job.seed)
    for t, _ in enumerate(islice(play(player, game), job.settings["steps"]), 1):
        if game.observation.level > curve[-1][1]:
            curve.append((t, game.observation.level))
    theory = player.theory if isinstance(player, CuriousAgent) else None
    curves = {"levels by action": [*curve, (job.settings["steps"], curve[-1][1])]}
    return Result({"levels": curve[-1][1]}, theory.size if theory else 0, theory, curves)


def _curiosity(job: Job) -> Result:
    """The steps that each way of playing needs to reach the F1 with which random play ends."""
    from pysym.frames.agent import CuriousAgent
    from pysym.frames.model import FrameModel
    from pysym.frames.runs import play, replay

    test = _random_steps(job, TEST_STEPS, salt=1_000_000)
    model, agent = FrameModel(), CuriousAgent(seed=job.seed)
    chance = [
        (t, _frozen_f1(model, test))
        for t, _ in enumerate(replay(model, _random_steps(job, CURIOUS_STEPS)), 1)
        if t % CHECKPOINT == 0
    ]
    chance.append((CURIOUS_STEPS, wanted := _frozen_f1(model, test)))
    curious = [
        (t, _frozen_f1(agent.model, test))
        for t, _ in enumerate(islice(play(agent, _game(job)), 2 * CURIOUS_STEPS), 1)
        if t % CHECKPOINT == 0
    ]
    curves: dict[str, list[tuple[float, float]]] = {
        "cell F1 by step, curious": [*curious],
        "cell F1 by step, random": [*chance],
    }
    needs, by_chance = (
        min((t for t, f1 in curve if f1 >= wanted), default=2 * CURIOUS_STEPS)
        for curve in (curious, chance)
    )
    metrics = {"curious steps": needs, "random steps": by_chance, "random F1": wanted}
    return Result({**metrics, "within half": float(needs <= CURIOUS_STEPS / 2)}, curves=curves)


def _frozen_f1(model: "FrameModel", steps: list["Step"]) -> float:
    from pysym.frames.runs import Run, replay

    scores = Run()
    for step, report in replay(pickle.loads(pickle.dumps(model)), steps, revise=False):
        scores.add(step, report.predicted)
    return scores.f1


def _long(job: Job) -> Result:
    """The end of a long run against step 500: time over 250 steps, peak memory, stored size."""
    from pysym.frames.model import FrameModel
    from pysym.frames.runs import replay

    model, steps = FrameModel(), _random_steps(job, LONG_RUN)
    learning, marks = replay(model, steps), []
    for skipped in (EARLY - SPAN, sum(step.action[0] > 0 for step in steps) - EARLY - SPAN):
        deque(islice(learning, skipped), 0)
        start = time.process_time()
        deque(islice(learning, SPAN), 0)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF)
        marks.append(
            (seconds, peak.ru_maxrss, len(json.dumps(model.theory.state)) + len(str(model.theory)))
        )
    names, (early, late) = ("time ratio", "memory ratio", "size ratio"), marks
    metrics = {name: b / a for name, a, b in zip(names, early, late, strict=True)}
    return Result({**metrics, "ms a step": 1000 * late[0] / SPAN, "model MB": late[2] / 1e6})
