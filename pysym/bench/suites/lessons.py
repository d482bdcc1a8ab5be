"""Lessons: the Reasoner beside the relational and majority controls, in symbols and in English."""

import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from pysym.bench.jobs import Job, Options, Result
from pysym.files import read_json_lines

SUITE = "lessons"
LEARNERS = ("reasoner", "relational", "majority")
QUICK = ("lexicon", "naming", "bargain")
TRAINING = 60

Episodes = Sequence[dict[str, Any]]


def jobs(options: Options) -> Iterable[Job]:
    from pysym.envs.lessons import LESSONS

    for learner in LEARNERS:
        control = learner != "reasoner"
        for lesson in QUICK if options.quick else LESSONS:
            for seed in options.seeds:
                settings = {"episodes": 30 if options.quick else 100}
                yield Job(SUITE, "generated lessons", lesson, learner, seed, control, settings)
        # The public lessons have fixed episodes, so one seed is all there is.
        for table, path in _public(options):
            task, seed = path.name.split(".")[0], options.seeds[0]
            yield Job(SUITE, table, task, learner, seed, control, inputs={"lesson": path})


def run(job: Job) -> Result:
    splits = _splits(job)
    metrics: dict[str, float] = {}
    seconds, fitted = [], []
    for form in ("symbols", "english"):
        if form in splits["train"][0]:
            learner, start = _learner(job), time.process_time()
            texts, answers, choices = (
                [episode[key] for episode in splits["train"]] for key in (form, "answer", "choices")
            )
            fitted.append(learner.fit(texts, answers, choices=choices))
            seconds.append(time.process_time() - start)
            metrics[form] = _accuracy(learner, splits["test"], form)
    if len(fitted) > 1:
        reworded = any(e["english"] != e["english_synonym"] for e in splits["test"])
        synonyms = _accuracy(fitted[1], splits["test"], "english_synonym") if reworded else None
        metrics["synonyms"] = metrics["english"] if synonyms is None else synonyms
    if splits.get("hard"):
        metrics["hard"] = _accuracy(fitted[0], splits["hard"], "symbols")
    metrics["fit seconds"] = max(seconds)
    if job.control:
        return Result(metrics, fitted[0].parameters)
    theory = fitted[0].theory
    return Result(metrics, theory.size, theory, note="" if theory.rules else "abstains")


def _public(options: Options) -> Iterator[tuple[str, Path]]:
    for kind in ("core", "wider"):
        for path in options.find(f"lessons/{kind}/*.jsonl.gz"):
            yield f"{kind} lessons", path


def _splits(job: Job) -> dict[str, Episodes]:
    if "lesson" in job.inputs:
        records = [record for _, record in read_json_lines(job.inputs["lesson"])]
        return {s: [r for r in records if r["split"] == s] for s in ("train", "test", "hard")}
    from pysym.envs.lessons import generate

    count = job.settings["episodes"]
    splits = {
        "train": generate(job.task, TRAINING, job.seed),
        "test": generate(job.task, count, 1000 + job.seed),
        "hard": generate(job.task, count, 1000 + job.seed, hard=True),
    }
    return {name: [episode._asdict() for episode in each] for name, each in splits.items()}


def _learner(job: Job) -> Any:
    if job.learner == "reasoner":
        from pysym.lessons.reasoner import Reasoner

        return Reasoner(seed=job.seed)
    from pysym.baselines.lessons import Majority, Relational

    return Relational(seed=job.seed) if job.learner == "relational" else Majority()


def _accuracy(learner: Any, episodes: Episodes, form: str) -> float:
    return fmean(learner.answer(e[form], e["choices"]) == e["answer"] for e in episodes)
