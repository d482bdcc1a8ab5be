"""The estimators beside other learners, on a split of each table that keeps 30% for the test."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pysym.bench.jobs import LEARNING_SECONDS, Job, Options, Result
from pysym.core.metrics import class_scores
from pysym.errors import require
from pysym.solvers.encodings import encodings

SMALL, PUBLIC, NUMBERS, LARGE = "tables", "public tables", "numeric targets", "a million rows"
BUNDLED = ("iris", "wine", "breast_cancer", "digits")
SKEWED, AGE = "log-normal", "age in adult"
UNCHOSEN = "without clingo's choice"
TESTED, LEAVES = 0.3, 40


def jobs(options: Options) -> Iterator[Job]:
    bundled = {name: dict[str, Path]() for name in BUNDLED[: 1 if options.quick else None]}
    signals = {path.stem: {"table": path} for path in options.find("signals/*.csv")}
    public = {path.name.split(".")[0]: {"table": path} for path in options.find("tables/*.csv*")}
    plans = [(SMALL, bundled | signals, ["pysym", "pruned tree", "RIPPER"])]
    plans.append((PUBLIC, public, ["pysym", UNCHOSEN, "boosted trees"]))
    if not options.quick:
        numeric = {name: dict[str, Path]() for name in ("diabetes", "friedman1", SKEWED)}
        if "adult" in public:
            numeric[AGE] = public["adult"]
        plans.append((NUMBERS, numeric, ["pysym", "tree"]))
        plans.append((LARGE, {"20 columns": {}}, ["pysym"]))
    for table, tasks, learners in plans:
        for (task, inputs), learner, seed in product(tasks.items(), learners, options.seeds):
            yield Job("tables", table, task, learner, seed, learner != "pysym", inputs=inputs)


def run(job: Job) -> Result:
    frame, outcomes = _table(job)
    tested, strata = (100_000 if job.table == LARGE else TESTED), None
    if job.table == PUBLIC:
        strata = outcomes
    split = require("sklearn.model_selection", "sklearn").train_test_split
    rows, test, known, truth = split(
        frame, outcomes, test_size=tested, random_state=job.seed, stratify=strata
    )
    model = _learner(job)
    with last_choice(job.learner):
        start = time.process_time()
        model.fit(rows, known)
        seconds = time.process_time() - start
    if job.table == NUMBERS:
        metrics = {"R2": model.score(test, truth)}
    else:
        metrics = {"accuracy": float(np.mean(model.predict(test) == truth))}
    if hasattr(model, "predict_proba"):
        positions = {name: position for position, name in enumerate(model.classes_)}
        labels = [positions.get(name, -1) for name in truth]
        metrics["AUC"] = class_scores(labels, labels, len(positions), model.predict_proba(test)).auc
    if theory := getattr(model, "theory", None):
        metrics |= {"rules": len(theory.rules), "conditions": theory.figures["conditions"]}
    elif hasattr(model, "conditions"):
        metrics["conditions"] = model.conditions
    return Result({**metrics, LEARNING_SECONDS: seconds}, theory=None if job.control else theory)


@contextmanager
def last_choice(learner: str) -> Iterator[None]:
    """For the ablation, an encoding under which clingo keeps the list that local search found."""
    if learner != UNCHOSEN:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "select_list.lp").write_text("pick(C) :- start(C). #show pick/1.")
        with encodings(folder):
            yield


def _table(job: Job) -> tuple[Any, Any]:
    """The last column of a file is its class."""
    pandas, datasets = require("pandas", "tables"), require("sklearn.datasets", "sklearn")
    if job.inputs:
        frame = pandas.read_csv(job.inputs["table"])
        if job.task == AGE:
            ages = frame.pop("age").to_numpy()
            return pandas.get_dummies(frame) if job.control else frame, ages
        return frame, frame.pop(frame.columns[-1]).to_numpy(str)
    if job.table == LARGE:
        return planted(1_100_000, job.seed)
    if job.task in ("friedman1", SKEWED):
        rows, values = datasets.make_friedman1(8000, noise=1, random_state=job.seed)
        if job.task == SKEWED:
            values = np.exp(values / 4 + np.random.default_rng(job.seed).normal(0, 0.5, len(rows)))
        return pandas.DataFrame(rows).add_prefix("x"), values
    frame, outcomes = getattr(datasets, f"load_{job.task}")(return_X_y=True, as_frame=True)
    return frame, outcomes.to_numpy()


def _learner(job: Job) -> Any:
    """Made before the clock starts, so that no import is timed."""
    import pysym
    from pysym.baselines.rule_learners import BoostedTrees, PrunedTree, Ripper

    trees = require("sklearn.tree", "sklearn")
    if job.learner == "tree":
        return trees.DecisionTreeRegressor(max_leaf_nodes=LEAVES, random_state=job.seed)
    if job.learner == "RIPPER":
        require("wittgenstein", "dev")
    controls = {"pruned tree": PrunedTree, "RIPPER": Ripper, "boosted trees": BoostedTrees}
    if job.learner in controls:
        return controls[job.learner](job.seed)
    estimator = pysym.RuleRegressor if job.table == NUMBERS else pysym.RuleClassifier
    return estimator(random_state=job.seed)


def planted(rows: int, seed: int) -> tuple[Any, Any]:
    """16 numbers and 4 categories; four rules of nine conditions; 5% of the classes redrawn."""
    rng = np.random.default_rng(seed)
    columns: dict[str, Any] = {f"x{index}": rng.normal(size=rows).round(4) for index in range(16)}
    names = np.array(["north", "south", "east", "west", "centre"], object)
    columns |= {f"c{index}": names[rng.integers(5, size=rows)] for index in range(4)}
    x = [columns[f"x{index}"] for index in range(7)]
    rules = [
        (x[0] > 1.3) & (x[1] < 0.25),
        (columns["c0"] == "east") & (x[2] > -0.4),
        (x[3] < -0.7) & (x[4] > 0.1) & (columns["c1"] != "west"),
        (x[5] > 2.1) & (x[6] > 0.6),
    ]
    classes = np.where(
        rng.random(rows) < 0.05, rng.integers(4, size=rows), np.select(rules, [1, 2, 3, 1])
    )
    return require("pandas", "tables").DataFrame(columns), classes
