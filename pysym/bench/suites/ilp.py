"""Rules from examples: public tasks in Popper's format; generated recursive and large ones."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pysym.bench import peers, rescoring
from pysym.bench.jobs import Job, Options, Result
from pysym.envs import ilp_tasks, large_task

_SLOW = ("doubled", "evens", "on_cycle")
_LARGE = 1_000_000


def jobs(options: Options) -> Iterator[Job]:
    for seed in options.seeds:
        for name in ilp_tasks.NAMES:
            if not (options.quick and name in _SLOW):
                job = Job("ilp", "Generated list and graph tasks", name, "solve", seed)
                yield from peers.with_peers(job, options)
                flat = replace(job, learner="no recursion", control=True, settings={"flat": True})
                yield peers.limited(flat, options)
        if not options.quick:
            for suffix in (".lp", ".pl"):
                job = Job("ilp", "A million facts", f"people{suffix}", "solve", seed)
                settings = {"large": suffix, "keep": False}
                yield peers.limited(replace(job, settings=settings), options)
        for examples in options.find("ilp/*/exs.*"):
            name, inputs = examples.parent.name, {"task": examples.parent}
            noisy = {"noisy": name.startswith("noisy")}
            job = Job("ilp", "Public ILP tasks", name, "solve", seed, False, noisy, inputs)
            yield from peers.with_peers(job, options)
            yield peers.limited(replace(job, learner="proving"), options, "--prove")


def run(job: Job) -> Result:
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as shown:
        folder = job.inputs.get("task") or _generated(job, Path(whole))
        (task := Path(shown, "task")).mkdir()
        for file in folder.iterdir():
            if file.is_file() and not file.name.startswith("test"):
                shutil.copyfile(file, task / file.name)
        if job.settings.get("flat"):
            lines = (task / "bias.pl").read_text().splitlines()
            kept = [line for line in lines if not line.startswith("enable_")]
            (task / "bias.pl").write_text("\n".join(kept))
        printed = peers.attempt(job, task)
        test, background = (next(folder.glob(f"{name}.*"), None) for name in ("test", "test_bk"))
        counts, literals = rescoring.on_atoms(printed.program, folder, test, background)
    rates = counts.rates
    accuracy = rates["accuracy"] if "accuracy" in rates else max(rates.values())
    return rescoring.result(printed, {"accuracy": accuracy}, literals)


def _generated(job: Job, folder: Path) -> Path:
    if suffix := job.settings.get("large"):
        large_task.write_task(folder, _LARGE, suffix, job.seed)
    else:
        ilp_tasks.write_task(job.task, folder, job.seed)
    return folder
