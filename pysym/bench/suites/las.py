"""Answer set programs: planted tasks in ILASP's syntax, tested on larger instances."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from pysym.bench.jobs import Job, Options, Result
from pysym.envs.las_tasks import NAMES, TEST_EXAMPLES, write_task
from pysym.tasks.solve import solve

_QUICK = ("guards", "loans", "rota")


def jobs(options: Options) -> Iterator[Job]:
    for name in _QUICK if options.quick else NAMES:
        for seed in options.seeds:
            yield Job("las", "Planted answer set programs", name, "solve", seed)


def run(job: Job) -> Result:
    # In the folder itself, so that the saved theory names no scratch folder.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        task = write_task(job.task, Path(), job.seed)
        start = time.monotonic()
        theory = solve(task, test=task.with_suffix(".test.las"), seed=job.seed)
    # The two examples that an ordering compares earn nothing, and count only if they fail.
    missed = len(theory.figures["test"]["uncovered"])
    metrics = {
        "accuracy": max(0.0, 1 - missed / TEST_EXAMPLES),
        "seconds to learn and test": time.monotonic() - start,
        "proved": float(theory.figures["optimal"]),
    }
    return Result(metrics, theory.size, theory)
