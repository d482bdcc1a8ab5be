"""Answer set programs: FastLAS's public tasks, and planted ones tested on larger instances."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from pysym.bench import peers, rescoring
from pysym.bench.jobs import Job, Options, Result
from pysym.envs.las_tasks import NAMES, write_task
from pysym.files import read_text

_QUICK = ("guards", "loans", "rota")


def jobs(options: Options) -> Iterator[Job]:
    for seed in options.seeds:
        for name in _QUICK if options.quick else NAMES:
            job = Job("las", "Planted answer set programs", name, "solve", seed)
            yield from peers.with_peers(job, options)
        for file in options.find("las/*.las*"):
            name, _, suffix = file.name.rpartition(".las")
            if not name.endswith(".test"):
                test = file.with_name(f"{name}.test.las{suffix}")
                inputs = {"task": file, "test": test} if test.exists() else {"task": file}
                table = f"Public answer set tasks with{'' if test.exists() else 'out'} a test"
                job = Job("las", table, name, "solve", seed, inputs=inputs)
                yield from peers.with_peers(job, options)


def run(job: Job) -> Result:
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as shown:
        file = job.inputs.get("task") or write_task(job.task, Path(whole), job.seed)
        test = job.inputs.get("test") if job.inputs else file.with_suffix(".test.las")
        (task := Path(shown, f"{job.task}.las")).write_text(read_text(file), encoding="utf-8")
        printed = peers.attempt(job, task)
        return rescoring.result(printed, *rescoring.on_answer_sets(printed.program, file, test))
