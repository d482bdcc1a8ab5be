"""Tasks in Aleph's format, cross-validated. Every learner gets the same folds."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from pysym.bench import peers, rescoring
from pysym.bench.jobs import LEARNING_SECONDS, Job, Options, Result
from pysym.envs.planted_tasks import write_aleph_task
from pysym.evaluation.folds import assigned
from pysym.files import read_text
from pysym.logic.prolog_source import clauses
from pysym.tasks.counts import Counts

TABLE = "Tasks in Aleph's format"
FOLDS, PLANTED_FOLDS = 10, 3
NOISE = 0.05
_SIDES = (".f", ".n")
_STATED_FOLD = re.compile(r" *% fold (\d+)")


class _Example(NamedTuple):
    side: str
    text: str
    fold: int | None


def jobs(options: Options) -> Iterator[Job]:
    for seed in options.seeds:
        yield from peers.with_peers(Job("aleph", TABLE, "planted", "solve", seed), options)
        for background in options.find("aleph/*/*.b"):
            folder, settings = background.parent, {"file": background.name}
            job = Job("aleph", TABLE, folder.name, "solve", seed, False, settings, {"task": folder})
            yield from peers.with_peers(job, options)


def run(job: Job) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        if job.inputs:
            task, count = job.inputs["task"] / job.settings["file"], FOLDS
        else:
            task, count = write_aleph_task(Path(scratch), job.seed, NOISE), PLANTED_FOLDS
        examples = _in_folds(task, count, job.seed)
        folds = {each.fold for each in examples}
        scores, seconds = zip(*(_fold(job, task, examples, fold) for fold in folds), strict=True)
    counts = Counts.total(each.counts for each in scores)
    metrics = {"accuracy": 1 - counts.errors / len(examples), LEARNING_SECONDS: fmean(seconds)}
    return Result(metrics, round(fmean(each.literals for each in scores)))


def _in_folds(task: Path, count: int, seed: int) -> list[_Example]:
    """The folds are those of the comments, if every example has one, and are otherwise drawn."""
    examples = []
    for side in _SIDES:
        text = read_text(task.with_suffix(side))
        for start, end in clauses(text):
            stated = _STATED_FOLD.match(text, end)
            examples.append(_Example(side, text[start:end], int(stated[1]) if stated else None))
    if all(each.fold is not None for each in examples):
        return examples
    drawn = assigned(np.array([each.side for each in examples]), count, seed).tolist()
    return [each._replace(fold=fold) for each, fold in zip(examples, drawn, strict=True)]


def _fold(
    job: Job, task: Path, examples: list[_Example], fold: int | None
) -> tuple[rescoring.Rescored, float]:
    with tempfile.TemporaryDirectory() as shown, tempfile.TemporaryDirectory() as hidden:
        for file in task.parent.iterdir():
            if file.suffix in (".b", ".pl") and file.is_file():
                shutil.copyfile(file, Path(shown, file.name))
        train, test = Path(shown, task.name), Path(hidden, "test.f")
        _write(train, [each for each in examples if each.fold != fold])
        _write(test, [each for each in examples if each.fold == fold])
        printed = peers.attempt(job, train)
        return rescoring.on_atoms(printed.program, task, test), printed.seconds


def _write(stem: Path, examples: list[_Example]) -> None:
    for side in _SIDES:
        text = "".join(f"{each.text}\n" for each in examples if each.side == side)
        stem.with_suffix(side).write_text(text, encoding="utf-8")
