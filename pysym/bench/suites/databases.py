"""Rules through keys. Planted databases have 3% noise; public ones are scored in five folds."""

import csv
import lzma
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pysym.bench.jobs import LEARNING_SECONDS, Job, Options, Result
from pysym.bench.suites.tables import UNCHOSEN, last_choice
from pysym.envs.planted_databases import KINDS, ROWS_A_CUSTOMER, TARGET, planted, write_sqlite
from pysym.errors import require

if TYPE_CHECKING:
    from pysym.databases.model import RootRows

PUBLIC, BOOSTED, FOLDS = "public databases", "boosted trees", 5
JOINS, CATEGORIES = 2, 30
"""The boosted trees get aggregates over so many joins, and of so many texts in a column."""
SIZES = {"ten thousand rows": 10_000, "a million rows": 1_000_000}
FRESH = 2000
"""A model is scored on another database of its kind, with so many customers."""


def jobs(options: Options) -> Iterator[Job]:
    for size, rows in list(SIZES.items())[: 1 if options.quick else None]:
        table, settings = f"Planted databases of {size}", dict[str, Any](rows=rows)
        for kind in list(KINDS)[: 3 if options.quick else None]:
            for seed in options.seeds:
                yield Job("databases", table, kind, "solve", seed, settings=settings)
                if rows == min(SIZES.values()):
                    yield Job("databases", table, kind, "no joins", seed, True, settings)
    for listing in options.find("databases/reference.tsv"):
        listed = csv.DictReader(listing.read_text("utf-8").splitlines(), delimiter="\t")
        for row, learner, seed in product(listed, ("solve", UNCHOSEN, BOOSTED), options.seeds):
            name, settings = row["database"], {"target": row["target"]}
            for path in options.find(f"databases/{name}.sqlite*"):
                control, inputs = learner != "solve", {"database": path}
                yield Job("databases", PUBLIC, name, learner, seed, control, settings, inputs)


def run(job: Job) -> Result:
    return _public(job) if job.table == PUBLIC else _planted(job)


def _planted(job: Job) -> Result:
    import pysym

    tables, _ = planted(job.task, job.settings["rows"] // ROWS_A_CUSTOMER, job.seed)
    ignore = [name for name in tables if job.control and not TARGET.startswith(name)]
    with tempfile.TemporaryDirectory() as scratch:
        write_sqlite(tables, path := Path(scratch, "shop.sqlite"))
        start = time.process_time()
        theory = pysym.solve_database(
            path, target=TARGET, ignore=ignore, seed=job.seed, hold_out=False
        )
        seconds = time.process_time() - start
    fresh, outcomes = planted(job.task, FRESH, job.seed + 2**32)
    said = np.array([each.prediction for each in pysym.apply(theory, fresh)], object)
    metrics = {"accuracy": float(np.mean(said == outcomes)), "rules": len(theory.rules)}
    return Result({**metrics, LEARNING_SECONDS: seconds}, theory.size, theory)


def _public(job: Job) -> Result:
    """Means over the folds. A fold's time includes reading the database."""
    from pysym.baselines.rule_learners import BoostedTrees
    from pysym.core.metrics import class_scores
    from pysym.databases.model import RootRows
    from pysym.databases.task import DatabaseTask
    from pysym.induce.dealing import assigned
    from pysym.tables.question import RowQuestion

    data, trees = job.inputs["database"].read_bytes(), None
    if job.learner == BOOSTED:
        require("pandas", "tables")
        trees = BoostedTrees(job.seed, min_samples_leaf=10, max_features=0.3)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "database.sqlite")
        path.write_bytes(lzma.decompress(data) if job.inputs["database"].suffix == ".xz" else data)
        start = time.process_time()
        task = DatabaseTask(path, RowQuestion(job.settings["target"], seed=job.seed))
    assert isinstance(task.table, RootRows)
    frame = _aggregates(task.table) if trees else None
    reading, places = time.process_time() - start, assigned(task.labels, FOLDS, job.seed)
    folds = []
    for is_held in (places == fold for fold in range(FOLDS)):
        start, sizes = time.process_time(), {}
        if trees and frame is not None:
            trees.fit(frame[~is_held], task.labels[~is_held])
            beliefs = trees.predict_proba(frame[is_held])
            said = beliefs.argmax(axis=1)
        else:
            with last_choice(job.learner):
                theory, said, beliefs = task.held_out(np.flatnonzero(is_held))
            sizes = {"rules": len(theory.rules)}
        seconds = reading + time.process_time() - start
        found = class_scores(task.labels[is_held], said, len(task.classes), beliefs)
        figures = {"accuracy": found.accuracy, "AUC": found.auc or 0.5}
        folds.append({**figures, **sizes, LEARNING_SECONDS: seconds})
    return Result({name: float(np.mean([each[name] for each in folds])) for name in folds[0]})


def _aggregates(table: "RootRows") -> Any:
    """Along each route: the count, and the sum, mean, least and greatest of every column."""
    from pysym.databases.joins import Members
    from pysym.databases.routes import JoinBias, fields_of, flattened, routes_down

    pandas, database = require("pandas", "tables"), table.database
    bias, parts = JoinBias.read()._replace(max_steps=JOINS), []
    for route in [(), *routes_down(database, bias)]:
        members = Members(database, route, table.rows)
        columns = [np.ones(len(members.groups))]
        for column in flattened(members, fields_of(database, route, bias)).table.columns.values():
            if column.kind == "text":
                usual = np.argsort(-np.bincount(column.values), kind="stable")[:CATEGORIES]
                columns += [column.values == code for code in usual]
            else:
                columns.append(column.values)
        groups = pandas.DataFrame(np.array(columns, float).T).groupby(members.groups)
        parts.append(groups.agg(["sum", "mean", "min", "max"] if route else ["mean"]))
    frame = pandas.concat(parts, axis=1, ignore_index=True).reindex(range(table.size))
    return frame.loc[:, frame.nunique() > 1]
