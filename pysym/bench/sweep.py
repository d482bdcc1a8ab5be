"""A sweep: find the suites' jobs, run those that have no record yet, and record each."""

import json
import os
import pkgutil
import platform
import re
import resource
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from pysym.bench import suites
from pysym.bench.jobs import Job, Options
from pysym.bench.records import (
    RECORD,
    RunRecord,
    floats,
    hash_input,
    path_of,
    points,
    read_record,
    source_hash,
)
from pysym.core.outputs import Output, check
from pysym.errors import InputError, did_you_mean
from pysym.evaluation.parallel import Call, CallFailure, spread
from pysym.solvers import encodings

LIBRARIES = (
    *("pysym", "clingo", "numpy", "numba", "scipy", "pandas", "sklearn"),
    *("torch", "gymnasium", "minigrid", "textworld"),
)


def suite_names() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(suites.__path__) if found.name[0] != "_"]


def suite(name: str) -> ModuleType:
    if name not in (known := suite_names()):
        hint = did_you_mean(name, known) or f"; the suites are {', '.join(known)}"
        raise InputError(f"no suite is called {name}{hint}")
    return import_module(f"{suites.__name__}.{name}")


def plan(
    name: str, options: Options, tasks: Sequence[str] = (), learners: Sequence[str] = ()
) -> list[Job]:
    """A suite's jobs, narrowed by patterns such as `zendo*`."""
    jobs: dict[tuple[object, ...], Job] = {}
    for job in suite(name).jobs(options):
        key = (job.table, job.task, job.learner, job.seed)
        if jobs.setdefault(key, job) == job:
            continue
        if job.learner in options.peers:
            raise InputError(f"suite {name} has a learner called {job.learner}: rename the peer")
        raise ValueError(f"suite {name} gives two jobs for {key}")
    if options.peers and not any("peer" in job.settings for job in jobs.values()):
        raise InputError(f"suite {name} takes no peers")
    return [j for j in jobs.values() if _matches(j.task, tasks) and _matches(j.learner, learners)]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return not patterns or any(fnmatchcase(name.lower(), p.lower()) for p in patterns)


class Sweep:
    """Jobs, sorted into those with a record in the folder and those still to run."""

    def __init__(
        self,
        jobs: Sequence[Job],
        folder: Path,
        quick: bool = False,
        fresh: bool = False,
        reuse: bool = False,
    ) -> None:
        """`fresh` runs everything again; `reuse` accepts records made by other pysym source."""
        self.folder, self.quick = folder, quick
        self.done: dict[int, RunRecord] = {}
        self.waiting: dict[int, Job] = {}
        self._hash = cache(hash_input)
        for index, job in enumerate(jobs):
            path = path_of(folder, job, self._hashes(job), quick)
            record = read_record(path) if path.exists() and not fresh else None
            if record and (reuse or record.versions.get("source") == source_hash()):
                self.done[index] = record
            else:
                check([Output(path, RECORD)])
                self.waiting[index] = job

    def run(
        self, workers: int | None = None, scheduler: str | None = None
    ) -> Iterator[tuple[Job, RunRecord | CallFailure]]:
        """Run what is waiting. Each record is on disk before it is yielded."""
        indices = list(self.waiting)
        calls = [
            Call(measure, (job, self._hashes(job), self.quick), dict(job.inputs))
            for job in self.waiting.values()
        ]
        with closing(spread(calls, workers, scheduler)) as outcomes:
            for place, outcome in outcomes:
                index = indices[place]
                if isinstance(outcome, CallFailure):
                    yield self.waiting[index], outcome
                    continue
                record = replace(outcome[0], place=index)
                record.save(self.folder, checkpoint=outcome[1])
                self.done[index] = record
                yield self.waiting.pop(index), record

    @property
    def records(self) -> list[RunRecord]:
        """The finished runs, in the order of their jobs."""
        return [self.done[index] for index in sorted(self.done)]

    def _hashes(self, job: Job) -> dict[str, str]:
        return {name: self._hash(path) for name, path in job.inputs.items()} | encodings.digests()


def measure(
    asked: tuple[Job, dict[str, str], bool], inputs: Mapping[str, Path]
) -> tuple[RunRecord, bytes]:
    """Run one job in this process, which has run nothing else."""
    job, hashes, quick = asked
    source, run = source_hash(), suite(job.suite).run
    cpu, wall = _cpu_seconds(), time.perf_counter()
    result = run(replace(job, inputs=inputs))
    cpu, wall = _cpu_seconds() - cpu, time.perf_counter() - wall
    loaded = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    record = RunRecord(
        job.suite,
        job.table,
        job.task,
        job.learner,
        job.seed,
        job.control,
        quick,
        settings=json.loads(json.dumps(dict(job.settings))),
        inputs=hashes,
        metrics=floats(result.metrics),
        parameters=int(result.parameters),
        curves={title: points(curve) for title, curve in result.curves.items()},
        note=result.note,
        theory=json.loads(json.dumps(result.theory.to_data())) if result.theory else None,
        cpu_seconds=round(cpu, 4),
        wall_seconds=round(wall, 4),
        peak_megabytes=round(_peak_megabytes(), 1),
        versions={"python": platform.python_version(), **loaded, "source": source},
        machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        finished=datetime.now(UTC).isoformat(timespec="microseconds"),
        also=[(table, task, floats(metrics)) for (table, task), metrics in result.also.items()],
    )
    return record, result.checkpoint


def _cpu_seconds() -> float:
    """With the solvers that ran as child processes."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _peak_megabytes() -> float:
    """Of this process or its largest child."""
    own, child = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    if sys.platform != "linux":
        return max(own, child) / 2**20
    # Linux hands a parent's ru_maxrss down to its children; VmHWM starts afresh.
    own = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return max(own, child) / 2**10
