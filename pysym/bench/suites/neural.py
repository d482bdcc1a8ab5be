"""The transformer, trained on the learners' episodes and scored on their tests.

Each network is trained once, and reported in the learners' own tables. Its row in `TABLE` shows
whether it is a fair opponent: how well it does on new episodes of the kind that it was trained on.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from statistics import mean
from typing import TYPE_CHECKING, Any

from pysym.bench.jobs import Job, Options, Result
from pysym.bench.suites import lessons
from pysym.errors import require

if TYPE_CHECKING:
    from pysym.baselines.neural import Control
    from pysym.envs.episodes import Env

TABLE = "the transformer on its training distribution"
STEPS = {
    "KeyGoal": {"quick": 150, "small": 3500, "full": 20_000},
    "MiniGrid": {"quick": 30, "small": 400, "full": 5000},
    "rule families": {"quick": 100, "small": 2000, "full": 20_000},
    "lessons": {"quick": 60, "small": 1500, "full": 5000},
}
QUOTED = {
    "KeyGoal": "success 0.40 at 5x5 and 0.00 at every larger size",
    "MiniGrid": "success 0.70",
    "rule families": "0.975 on its training families and 0.000 on those held out",
    "lessons": "0 of 14 solved and 10 above the floor",
}
TEST_SEED, FRESH_SEED, SAMPLE = 1_000_000, 2_000_000, 50
ROOMS = ("Empty-Random-6x6", "Empty-8x8", "Empty-16x16")
EXAMS = {
    "symbols": ("test", "symbols"),
    "english": ("test", "english"),
    "synonyms": ("test", "english_synonym"),
    "hard": ("hard", "symbols"),
}

Scores = Mapping[tuple[str, str], Mapping[str, float]]


def jobs(options: Options) -> Iterable[Job]:
    if not find_spec("torch"):
        require("torch", "torch")
    public = {path.name.split(".")[0]: path for path in options.find("lessons/core/*.jsonl.gz")}
    learner = f"transformer ({options.preset})"
    for task, steps in STEPS.items():
        if task == "lessons" and not (public or options.quick):
            continue
        settings = {
            "preset": options.preset,
            "steps": steps["quick" if options.quick else options.preset],
            "quick": options.quick,
        }
        for seed in options.seeds:
            inputs = public if task == "lessons" else {}
            yield Job("neural", TABLE, task, learner, seed, True, settings, inputs)


def run(job: Job) -> Result:
    trials = {"KeyGoal": _grid, "MiniGrid": _rooms, "rule families": _families, "lessons": _lessons}
    return trials[job.task](job)


def _budget(job: Job) -> dict[str, Any]:
    return {"preset": job.settings["preset"], "steps": job.settings["steps"], "seed": job.seed}


def _result(job: Job, model: "Control", fresh: float, seen: float, scores: Scores) -> Result:
    quoted = f"Quoted from symbolic-ai-002, whose 14M transformer had {QUOTED[job.task]}."
    return Result(
        {"accuracy on new episodes": fresh, "on its own": seen, "fit s": model.network.seconds},
        model.network.size,
        curves={"training bits a token by step": model.network.losses},
        note=f"{model.training} {quoted}",
        checkpoint=model.checkpoint(),
        also=scores,
    )


def _grid(job: Job) -> Result:
    from pysym.envs.episodes import make

    worlds = {f"{size}x{size}": make("pysym/KeyGoal-v0", size=size) for size in (5, 8, 12, 20)}
    return _imitate(job, "gridworld by size", worlds, 2700)


def _rooms(job: Job) -> Result:
    from pysym.envs.episodes import make

    rooms = ROOMS[:1] if job.settings["quick"] else ROOMS
    return _imitate(job, "MiniGrid policy", {r: make(f"MiniGrid-{r}-v0") for r in rooms}, 800)


def _imitate(job: Job, table: str, worlds: "Mapping[str, Env]", episodes: int) -> Result:
    """Copy a teacher in the first world, then play in each. Accuracy is agreement with it."""
    from pysym.baselines.neural import TransformerPolicy
    from pysym.envs.episodes import demonstrations, episode, wins

    home = next(iter(worlds.values()))
    shown = demonstrations(home, episodes)
    policy = TransformerPolicy(**_budget(job)).fit(shown)
    fresh, seen = (
        mean(policy.likeliest(step.observation) == step.action for one in some for step in one)
        for some in (demonstrations(home, SAMPLE, FRESH_SEED), shown[:SAMPLE])
    )
    first = TEST_SEED + 1000 * job.seed
    seeds = range(first, first + (5 if job.settings["quick"] else 25))
    scores = {
        (table, name): {"success": mean(wins(episode(world, policy, seed)) for seed in seeds)}
        for name, world in worlds.items()
    }
    return _result(job, policy, fresh, seen, scores)


def _families(job: Job) -> Result:
    from pysym.baselines.neural import TransformerSequences
    from pysym.envs.sequences import FAMILIES, TRAIN, Puzzle, puzzles

    def accuracy(some: Iterable[Puzzle]) -> float:
        return mean(model.next_term(puzzle.terms) == puzzle.answer for puzzle in some)

    shown = [puzzle for family in TRAIN for puzzle in puzzles(family, 4000, 1000 + job.seed)]
    model = TransformerSequences(**_budget(job)).fit((*p.terms, p.answer) for p in shown)
    count = 20 if job.settings["quick"] else 100
    right = {family: accuracy(puzzles(family, count, job.seed)) for family in FAMILIES}
    scores = {("rule families", family): {"accuracy": right[family]} for family in FAMILIES}
    return _result(job, model, mean(right[f] for f in TRAIN), accuracy(shown[::100]), scores)


def _lessons(job: Job) -> Result:
    """One network for the whole curriculum, in symbols and in English."""
    from pysym.baselines.neural import TransformerReasoner

    table = "core lessons" if job.inputs else "generated lessons"
    splits = {}
    for name in job.inputs or lessons.QUICK:
        inputs = {"lesson": job.inputs[name]} if job.inputs else {}
        splits[name] = lessons._splits(
            replace(job, task=name, settings={"episodes": 30}, inputs=inputs)
        )
    shown = [episode for lesson in splits.values() for episode in lesson["train"]]
    texts = [episode[form] for episode in shown for form in ("symbols", "english")]
    answers = [episode["answer"] for episode in shown for _ in range(2)]
    model = TransformerReasoner(**_budget(job)).fit(texts, answers)
    scores = {
        (table, name): {
            metric: lessons._accuracy(model, lesson[split], form)
            for metric, (split, form) in EXAMS.items()
        }
        for name, lesson in splits.items()
    }
    fresh = mean(metrics["symbols"] for metrics in scores.values())
    return _result(job, model, fresh, lessons._accuracy(model, shown, "symbols"), scores)
