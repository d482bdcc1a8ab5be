"""pysym and its peers as commands: each gets a copy of the task, and is timed as a whole process.

A peer is a shell command of the user's own. It prints a program, and nothing else.
"""

import ctypes
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pysym.bench.jobs import Job, Options
from pysym.core.theory import Theory, load
from pysym.errors import InputError
from pysym.files import parse_json
from pysym.solvers import encodings
from pysym.solvers.worker import watched

OVERRUN_SECONDS = 20
"""How long past its timeout a command may take to print what it has, before it is killed."""
_NOT_RUN = (126, 127)
"""The shell's statuses for a command that it cannot execute, or cannot find."""
_PYSYM_FAULTS = range(2, 256)
_SET_CHILD_SUBREAPER = 36


class Printed(NamedTuple):
    program: str
    seconds: float
    """The CPU time of the command and of all that it started."""
    last_words: str
    """The last line of its standard error."""
    theory: Theory | None = None
    """pysym's own account of its program."""


def with_peers(job: Job, options: Options) -> Iterator[Job]:
    """pysym's job within the time limit, and the same for each peer."""
    yield (job := limited(job, options))
    for name, command in options.peers.items():
        yield replace(job, learner=name, control=True, settings={**job.settings, "peer": command})


def limited(job: Job, options: Options, *flags: str) -> Job:
    """A job for pysym alone, with further flags for `pysym solve`."""
    own = {"timeout": options.timeout, "flags": flags, "keep": not job.inputs}
    return replace(job, settings={**own, **job.settings})


def attempt(job: Job, task: Path) -> Printed:
    """Run the job's learner in the folder that holds the task, and no test examples."""
    timeout, noisy = job.settings["timeout"], "--noisy" if job.settings.get("noisy") else ""
    if command := job.settings.get("peer"):
        values = {"task": shlex.quote(str(task.resolve())), "timeout": f"{timeout:g}"}
        values |= {"seed": str(job.seed), "noisy": noisy}
        command = re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], name[0]), command)
        return _timed(["/bin/sh", "-c", command], task.parent, timeout, _NOT_RUN)

    words = [sys.executable, "-P", "-m", "pysym", "solve", task.name, "--json", *noisy.split()]
    words += ["--timeout", f"{timeout:f}", "--seed", str(job.seed), *job.settings["flags"]]
    with tempfile.TemporaryDirectory() as scratch:
        for name, source in encodings.replacements():
            Path(scratch, f"{name}.lp").write_text(source.text, encoding="utf-8")
        if encodings.replacements():
            words += ["--encodings", scratch]
        model = Path(scratch, "model.json")
        if job.settings.get("keep"):  # saving takes time, so only what may go into models/
            words += ["--output", str(model)]
        done = _timed(words, task.parent, timeout, _PYSYM_FAULTS)
        if model.exists():
            theory = load(model)
        else:
            data = parse_json(done.program, f"pysym's output ({done.last_words})")
            theory = Theory.from_data(data | {"background": "", "state": {}}, job.task)
    return done._replace(program=str(theory), theory=theory)


def _timed(words: Sequence[str], folder: Path, timeout: float, faults: Sequence[int]) -> Printed:
    """Run a command. With a status among `faults`, it is an error."""
    if sys.platform == "linux":  # adopt its orphans, or their time would be lost
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = _children_seconds()
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=log,
            start_new_session=True,
        )
        with watched(child), suppress(subprocess.TimeoutExpired):
            child.wait(timeout + OVERRUN_SECONDS)
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-child.pid, 0)
        out.seek(0)
        log.seek(0)
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
        if child.returncode in faults:
            raise InputError(f"its command ended with status {child.returncode}: {last_words}")
        printed = out.read().decode(errors="replace")
    return Printed(printed, _children_seconds() - before, last_words)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
