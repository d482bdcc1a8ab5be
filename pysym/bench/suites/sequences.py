"""Sequences: the ten rule families, OEIS core, and the Seek Whence and C-test letter puzzles.

The learner was developed on the first, third, ... puzzle of each public file. The others are held
out, and reported apart. Random sequences show how often it claims a rule where there is none.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from statistics import mean, median

from pysym.baselines.recurrence import guess_next
from pysym.bench.jobs import Job, Options, Result
from pysym.envs.sequences import FAMILIES, puzzles
from pysym.errors import InputError
from pysym.files import read_json_lines
from pysym.sequences.predict import next_term, sequence_theory

LEARNER, CONTROL = "next_term", "recurrence guessing"
FILES = {"OEIS core": "oeis_core.jsonl", "Seek Whence and C-test": "seek_whence.jsonl"}
HALVES = ("development", "held out")
TERMS_USED = 24
NOISE = {"8 digits": (8, 10), "12 digits": (12, 10), "8 numbers below 100": (8, 100)}

Predictor = Callable[[Sequence[int]], int | None]


def jobs(options: Options) -> Iterable[Job]:
    for learner in (LEARNER, CONTROL):
        control = learner == CONTROL
        for seed in options.seeds:
            for family in FAMILIES:
                yield Job("sequences", "rule families", family, learner, seed, control)
            for task in () if options.quick else NOISE:
                yield Job("sequences", "random sequences", task, learner, seed, control)
        for task, name in FILES.items():
            for path in options.find(f"sequences/{name}"):
                inputs = {"puzzles": path}
                yield Job("sequences", "public sequences", task, learner, 0, control, {}, inputs)


def run(job: Job) -> Result:
    predict: Predictor = guess_next if job.control else next_term
    if job.task in FAMILIES:
        rows = [[*p.terms, p.answer] for p in puzzles(job.task, 100, job.seed)]
        metrics = _figures(_attempts(predict, rows))
        theory = None if job.control else sequence_theory(rows[0][:-1])
        return Result(metrics, theory.size if theory else 0, theory)
    if job.task in NOISE:
        (length, limit), random = NOISE[job.task], Random(job.seed)
        draws = ([random.randrange(limit) for _ in range(length)] for _ in range(50))
        return Result({"abstained": mean(predict(terms) is None for terms in draws)})
    attempts = _attempts(predict, _read(job.inputs["puzzles"]))
    halves = {
        (job.table, f"{job.task}, {half}"): _figures(attempts[start::2])
        for start, half in enumerate(HALVES)
        if attempts[start::2]
    }
    return Result(_figures(attempts), also=halves)


def _attempts(predict: Predictor, rows: Iterable[Sequence[int]]) -> list[tuple[bool, bool, float]]:
    """For the last term of each row: whether it was right, whether answered, and the CPU taken."""
    attempts = []
    for *known, hidden in rows:
        start = time.process_time()
        answer = predict(known)
        attempts.append((answer == hidden, answer is not None, time.process_time() - start))
    return attempts


def _figures(attempts: Sequence[tuple[bool, bool, float]]) -> dict[str, float]:
    right, answered, seconds = zip(*attempts, strict=True)
    return {
        "accuracy": mean(right),
        "answered": mean(answered),
        "median ms": 1000 * median(seconds),
        "longest ms": 1000 * max(seconds),
    }


def _read(path: Path) -> list[list[int]]:
    """Each puzzle with its answer last. Letters count from a = 0."""
    rows = []
    for where, row in read_json_lines(path):
        match row:
            case {"task": task} if task != "predict":
                continue
            case {"terms": [_, *_] as terms}:
                rows.append(terms[:TERMS_USED])
            case {"sequence": str(letters)} if letters:
                rows.append([ord(letter) - ord("a") for letter in letters])
            case _:
                raise InputError(f"{where}: expected a list of 'terms' or a 'sequence' of letters")
    if not rows:
        raise InputError(f"{path}: no puzzles")
    return rows
