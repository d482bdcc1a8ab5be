"""Relational worlds: operators from a small one, and plans in one of three times the size; and
operators from AMLGym's trajectories, held against its true domains."""

import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pysym.bench.jobs import Job, Options, Result
from pysym.envs.episodes import make
from pysym.worlds.agent import WorldAgent
from pysym.worlds.base import UnreachableError

_LARGE = {"Blocks": 12, "Courier": 12, "Lamps": 12, "Warehouse": 10}
_TIMEOUT, _MOST_STEPS = 60, 500
_NOISE = {"AMLGym": 0.0, "AMLGym, noise 0.2": 0.2}
_PROBLEMS, _SECONDS = (2, 5, 9), 10
"""Which of a domain's ten problems, from small to large, are planned for; and for how long."""


def jobs(options: Options) -> Iterator[Job]:
    steps, episodes = (500, 1) if options.quick else (2000, 10)
    for seed in options.seeds:
        for name in ["Blocks"] if options.quick else _LARGE:
            settings = {"steps": steps, "episodes": episodes}
            yield Job("planning", "Relational worlds", name, "operators", seed, settings=settings)
        if not options.quick:
            settings = {"steps": 3000, "episodes": episodes}
            yield Job("planning", "Relational worlds", "Sokoban", "laws", seed, settings=settings)
    for folder in options.find("amlgym/trajectories/learning/*"):
        root, name = folder.parents[2], folder.name
        inputs = {"trajectories": folder, "domain": root / "domains" / f"{name}.pddl"}
        inputs |= {kind: root / "problems" / kind / name for kind in ("learning", "solving")}
        for table, noise in _NOISE.items():
            for seed in options.seeds if noise else options.seeds[:1]:
                yield Job("planning", table, name, "operators", seed, inputs=inputs)


def run(job: Job) -> Result:
    return _from_trajectories(job) if job.inputs else _by_exploring(job)


def _from_trajectories(job: Job) -> Result:
    """Of the true domain, the learner reads only the signatures."""
    from pysym.envs.amlgym import StripsDomain
    from pysym.worlds.lifted.pddl_reader import read_problem
    from pysym.worlds.lifted.pddl_writer import pddl_domain
    from pysym.worlds.lifted.planning import make_plan

    truth, chance = StripsDomain(job.inputs["domain"].read_text()), random.Random(job.seed)
    paths, problems = _numbered(job.inputs["trajectories"]), _numbered(job.inputs["learning"])
    with tempfile.TemporaryDirectory() as folder:
        if noise := _NOISE[job.table]:
            for number, path in paths.items():
                paths[number] = Path(folder, path.name)
                text = truth.corrupted(path.read_text(), problems[number], noise, chance)
                paths[number].write_text(text)
        start = time.process_time()
        agent = WorldAgent().fit([*paths.values(), job.inputs["domain"]])
        theory, seconds = agent.theory, time.process_time() - start
    program, verdicts = agent.program, list[bool]()
    precision, recall = truth.likeness(StripsDomain(pddl_domain(program)))
    for problem in map(_numbered(job.inputs["solving"]).__getitem__, _PROBLEMS):
        with suppress(UnreachableError):
            plan = make_plan(program, *read_problem(problem, program.signatures), timeout=_SECONDS)
            spelt = ((program.signatures.spellings[x.name], *map(str, x.args)) for x in plan)
            verdicts.append(truth.accepts(problem, spelt))
    metrics = {
        "precision": precision,
        "recall": recall,
        "solved": verdicts.count(True) / len(_PROBLEMS),
        "false plans": verdicts.count(False) / len(_PROBLEMS),
        "fit seconds": seconds,
    }
    return Result(metrics, theory.size, theory)


def _numbered(folder: Path) -> dict[int, Path]:
    return dict(sorted((int(path.name.split("_")[0]), path) for path in folder.glob("[0-9]*")))


def _by_exploring(job: Job) -> Result:
    name, count = f"pysym/{job.task}-v0", job.settings["episodes"]
    agent = WorldAgent().fit(make(name), job.settings["steps"], job.seed)
    agent.timeout = _TIMEOUT
    boxes = {"boxes": 4, "walls": 20} if job.task in ("Warehouse", "Sokoban") else {}
    env = make(name, size=_LARGE.get(job.task, 10), **boxes)
    won, slowest = 0, 0.0
    for number in range(count):
        start = time.process_time()
        with suppress(UnreachableError):
            won += _reaches(agent, env, 1000 * (job.seed + 1) + number)
        slowest = max(slowest, time.process_time() - start)
    theory = agent.theory
    return Result({"success": won / count, "slowest episode, s": slowest}, theory.size, theory)


def _reaches(agent: WorldAgent, env: Any, seed: int) -> bool:
    """By the world's own account: it pays, or its aim holds."""
    observation, info = env.reset(seed=seed)
    agent.aim(info.get("goal")).reset()
    for _ in range(_MOST_STEPS):
        observation, reward, *_ = env.step(agent.act(observation))
        if reward or (info and env.unwrapped.aim <= env.unwrapped.facts):
            return True
    return False
