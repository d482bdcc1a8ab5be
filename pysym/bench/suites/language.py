"""Language modelling: the counting model and the transformer, on the same tokens."""

import lzma
import tempfile
import time
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from pysym.bench.jobs import Job, Options, Result

TABLE = "language modelling"
QUOTED = (
    "Quoted from symbolic-ai-002, on its own text: perplexity 51.9 for its transformer (22 min of"
    " GPU) and 179.4 for its counting model (20M tokens, 199 s)."
)
# The transformer's share of the novels' lines (one in so many), and its passes over them.
BUDGETS = {"small": (4, 1), "full": (1, 4)}


def jobs(options: Options) -> Iterable[Job]:
    if options.quick:
        yield from _both("generated lessons", options, {"every": 1}, 1, {})
    train, test = options.find("novels/train.txt.xz"), options.find("novels/test.txt.xz")
    if train and test:
        inputs = {"train": train[0], "test": test[0]}
        every, epochs = BUDGETS[options.preset]
        if every > 1:
            yield Job("language", TABLE, "novels", "5-gram", 0, True, {"every": 1}, inputs)
        task = f"novels, 1 line in {every}" if every > 1 else "novels"
        yield from _both(task, options, {"every": every}, epochs, inputs)


def _both(
    task: str, options: Options, text: dict[str, int], epochs: int, inputs: dict[str, Path]
) -> Iterable[Job]:
    """One seed: counting has no chance in it, and this is the costliest training there is."""
    yield Job("language", TABLE, task, "5-gram", 0, True, text, inputs)
    if find_spec("torch"):
        settings = {**text, "preset": options.preset, "epochs": epochs}
        learner = f"transformer ({options.preset})"
        yield Job("language", TABLE, task, learner, 0, True, settings, inputs)


def run(job: Job) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        train, test = _texts(job, Path(scratch))
        return (_network if "preset" in job.settings else _counts)(job, train, test)


def _texts(job: Job, scratch: Path) -> tuple[Path, Path]:
    train = scratch / "train.txt"
    if job.inputs:
        with lzma.open(job.inputs["train"]) as lines, train.open("wb") as out:
            out.writelines(islice(lines, 0, None, job.settings["every"]))
        return train, job.inputs["test"]

    from pysym.envs.lessons import LESSONS, generate

    test = scratch / "test.txt"
    for path, count, seed in (train, 200, 0), (test, 20, 1):
        episodes = (e for lesson in LESSONS for e in generate(lesson, count, seed))
        path.write_text("\n".join(e.english for e in episodes), encoding="utf-8")
    return train, test


def _counts(job: Job, train: Path, test: Path) -> Result:
    from pysym.baselines import NGram

    start = time.process_time()
    model = NGram(order=5).fit(train)
    seconds = time.process_time() - start
    metrics = {"perplexity": model.perplexity(test), "tokens": model.tokens, "fit s": seconds}
    return Result(metrics, model.parameters)


def _network(job: Job, train: Path, test: Path) -> Result:
    from pysym.baselines.neural_language import TransformerLanguage

    model = TransformerLanguage(job.settings["preset"], seed=job.seed)
    network = model.fit(train, job.settings["epochs"]).network
    return Result(
        {"perplexity": model.perplexity(test), "tokens": model.tokens, "fit s": network.seconds},
        network.size,
        curves={"training bits a token by step": network.losses},
        note=f"{model.training} {QUOTED}" if job.inputs else model.training,
        checkpoint=model.checkpoint(),
    )
