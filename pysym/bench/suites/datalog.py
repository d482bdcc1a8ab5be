"""Whole programs from complete outputs, and link prediction on incomplete graphs."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from pysym.bench import peers, rescoring
from pysym.bench.jobs import Job, Options, Result
from pysym.envs.datalog_tasks import TASKS, write_task
from pysym.files import read_text
from pysym.logic.printer import format_term
from pysym.logic.terms import atom
from pysym.tasks.datalog_reading import INPUT, OUTPUT
from pysym.tasks.solve import solve

_QUICK = ("alternating", "circuit", "dead-code")


def jobs(options: Options) -> Iterator[Job]:
    for seed in options.seeds:
        for name in _QUICK if options.quick else TASKS:
            job = Job("datalog", "Textbook Datalog programs", name, "solve", seed)
            yield from peers.with_peers(job, options)
        for folder in dict.fromkeys(file.parent for file in options.find("datalog/*/*.expected")):
            inputs = {"task": folder}
            job = Job("datalog", "Public Datalog tasks", folder.name, "solve", seed, inputs=inputs)
            yield from peers.with_peers(job, options)
        for test in options.find("graphs/*/test.txt"):
            inputs = {"graph": test.parent}
            yield Job("datalog", "Link prediction", test.parent.name, "solve", seed, inputs=inputs)


def run(job: Job) -> Result:
    return _links(job) if "graph" in job.inputs else _synthesis(job)


def _synthesis(job: Job) -> Result:
    """A task is solved by a program that derives just its outputs, and just those of `test/`."""
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as shown:
        folder = job.inputs.get("task", Path(whole, "task"))
        if not job.inputs:
            write_task(job.task, folder, job.seed)
        printed = peers.attempt(job, _merged(folder, Path(shown, "task")))
        taught = _merged(folder, Path(whole, "taught"))
        counts, literals = rescoring.on_atoms(printed.program, taught)
        metrics = {"fits": float(not counts.errors)}
        if (test := folder / "test").is_dir():
            unseen = rescoring.on_atoms(printed.program, test).counts
            metrics = {"solved": float(not counts.errors and not unseen.errors), **metrics}
    return rescoring.result(printed, metrics, literals)


def _merged(folder: Path, copy: Path) -> Path:
    """The task's relations, with the further rows of its `more/`."""
    copy.mkdir()
    for suffix in (INPUT, OUTPUT):
        for file in (*folder.glob(f"*{suffix}"), *folder.glob(f"more/*{suffix}")):
            with (copy / file.name).open("a", encoding="utf-8") as rows:
                rows.writelines(f"{line}\n" for line in read_text(file).splitlines())
    return copy


def _links(job: Job) -> Result:
    graph = job.inputs["graph"].resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _write_triples("known.lp", [graph / "facts.txt", graph / "train.txt"], "pos({}).")
        _write_triples("test.lp", [graph / "test.txt"], "pos({}).")
        _write_triples("valid.lp", [graph / "valid.txt"], "{}.")
        theory = solve("known.lp", test="test.lp", test_background="valid.lp", seed=job.seed)
    return Result(theory.figures["test"], theory.size, theory)


def _write_triples(name: str, files: list[Path], form: str) -> None:
    """Each line is a subject, a relation and an object, with tabs between them."""
    lines = (line for each in files if each.exists() for line in read_text(each).splitlines())
    triples = (line.split("\t") for line in lines if line)
    atoms = (atom(re.sub(r"\W", "_", link.lower()).lstrip("_"), a, b) for a, link, b in triples)
    Path(name).write_text(
        "\n".join(form.format(format_term(each)) for each in atoms), encoding="utf-8"
    )
