"""Rules from examples: public tasks in Popper's format, and generated recursive ones."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from pysym.bench.jobs import Job, Options, Result
from pysym.envs.ilp_tasks import NAMES, write_task
from pysym.tasks.solve import solve

_SLOW = ("doubled", "evens", "on_cycle")


def jobs(options: Options) -> Iterator[Job]:
    for name in NAMES:
        for seed in options.seeds if not (options.quick and name in _SLOW) else ():
            yield Job("ilp", "Generated list and graph tasks", name, "solve", seed)
            settings = {"flat": True}
            yield Job(
                "ilp", "Generated list and graph tasks", name, "no recursion", seed, True, settings
            )
    for examples in options.find("ilp/*/exs.*"):
        folder = examples.parent
        yield Job("ilp", "Public ILP tasks", folder.name, "solve", inputs={"task": folder})


def run(job: Job) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        folder = job.inputs.get("task") or write_task(job.task, Path(scratch), job.seed)
        if job.settings.get("flat"):
            bias = folder / "bias.pl"
            kept = [
                line for line in bias.read_text().splitlines() if not line.startswith("enable_")
            ]
            bias.write_text("\n".join(kept))
        with chdir(folder):  # so that the saved theory names no scratch folder
            here = Path()
            test, background = (next(here.glob(f"{name}.*"), None) for name in ("test", "test_bk"))
            theory = solve(here, test=test, test_background=background, seed=job.seed)
    metrics = {
        "accuracy": theory.figures.get("test", theory.figures)["accuracy"],
        "proved": float(theory.figures["optimal"]),
    }
    return Result(metrics, theory.size, theory)
