"""Records gathered into tables: a row for each task and learner, over its seeds."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean, geometric_mean, stdev
from typing import NamedTuple

from pysym.bench.jobs import LEARNING_SECONDS
from pysym.bench.records import RunRecord

HARD_SECONDS = 3
"""A task is hard if the peer needs so long. On the rest, start-up is most of the time."""
MARGIN = 0.02
"""Headlines that differ by no more are level."""
_LOWER_IS_BETTER = ("penalty",)


class Spread(NamedTuple):
    mean: float
    deviation: float | None
    """The sample standard deviation over seeds; None for one seed."""

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        several = len(values) > 1 and all(map(math.isfinite, values))
        return cls(sum(values) / len(values), stdev(values) if several else None)

    def text(self, count: bool) -> str:
        return " ± ".join(figure(value, count) for value in self if value is not None)


def figure(value: float, count: bool = False) -> str:
    """About three digits, with no exponent. A whole count has no decimals."""
    if not math.isfinite(value):
        return "-" if math.isnan(value) else str(value)
    if abs(value) >= 1000 or (count and value == round(value)):
        return f"{value:,.0f}"
    return f"{value:.{1 if abs(value) >= 10 else 2 if abs(value) > 1 else 3}f}"


@dataclass(frozen=True)
class Row:
    task: str
    learner: str
    runs: list[RunRecord]

    @property
    def control(self) -> bool:
        return self.runs[0].control

    @property
    def label(self) -> str:
        if "peer" in self.runs[0].settings:
            return f"{self.learner}, peer"
        return f"{self.learner}, control" if self.control else self.learner

    @property
    def parameters(self) -> int:
        return round(fmean(run.parameters for run in self.runs))

    def mean(self, name: str) -> float:
        return fmean(run.metrics[name] for run in self.runs)

    def metric(self, name: str) -> Spread | None:
        values = [run.metrics[name] for run in self.runs if name in run.metrics]
        return Spread.of(values) if values else None


@dataclass(frozen=True)
class ResultTable:
    title: str
    rows: list[Row]

    @cached_property
    def metrics(self) -> list[str]:
        """The headline first."""
        runs = (run for row in self.rows for run in row.runs)
        return list(dict.fromkeys(name for run in runs for name in run.metrics))

    @cached_property
    def counts(self) -> set[str]:
        """The metrics that are whole numbers throughout, and not all 0 or 1 like a rate."""
        runs = [run for row in self.rows for run in row.runs]
        columns = {name: [run.metrics.get(name, 0) for run in runs] for name in self.metrics}
        return {
            n for n, values in columns.items() if max(values) > 1 and not any(v % 1 for v in values)
        }

    def cells(self, row: Row) -> list[str]:
        spreads = {name: row.metric(name) for name in self.metrics}
        return [
            *(s.text(name in self.counts) if s else "" for name, s in spreads.items()),
            str(len(row.runs)),
            f"{row.parameters:,}",
            figure(fmean(run.cpu_seconds for run in row.runs)),
            f"{max(run.peak_megabytes for run in row.runs):,.0f}",
        ]

    @property
    def header(self) -> list[str]:
        return ["task", "learner", *self.metrics, "seeds", "parameters", "CPU s", "peak MB"]

    @property
    def learners(self) -> list[str]:
        rows = sorted(self.rows, key=lambda row: row.control)
        return list(dict.fromkeys(row.learner for row in rows))

    @property
    def headlines(self) -> dict[str, dict[str, Spread]]:
        """The first metric, by learner and task."""
        found: dict[str, dict[str, Spread]] = {learner: {} for learner in self.learners}
        headline = next(iter(self.metrics), "")
        for row in self.rows:
            if (spread := row.metric(headline)) and math.isfinite(spread.mean):
                found[row.learner][row.task] = spread
        return {learner: tasks for learner, tasks in found.items() if tasks}

    @property
    def summary(self) -> str:
        """Of a long table: each learner's mean headline over the tasks that all of them ran."""
        headlines = self.headlines
        shared = set.intersection(*map(set, headlines.values())) if headlines else set()
        if len(shared) < 8:
            return ""
        means = (
            f"{learner} {figure(fmean(tasks[task].mean for task in shared))}"
            for learner, tasks in headlines.items()
        )
        return f"Mean {self.metrics[0]} over {len(shared)} tasks: {', '.join(means)}."

    @property
    def notes(self) -> list[str]:
        """What the runs say of themselves; once, for a learner that says the same everywhere."""
        notes = []
        for learner in self.learners:
            said = {row.task: row.runs[0].note for row in self.rows if row.learner == learner}
            alike = len(set(said.values())) == 1
            for task, note in said.items():
                if note:
                    notes.append(f"{learner}: {note}" if alike else f"{learner}, {task}: {note}")
        return list(dict.fromkeys([*self._beside_peers(), *notes]))

    def _beside_peers(self) -> Iterator[str]:
        rows = {(row.task, row.learner): row for row in self.rows}
        ours = dict.fromkeys(row.learner for row in self.rows if not row.control)
        peers = dict.fromkeys(row.learner for row in self.rows if "peer" in row.runs[0].settings)
        for learner, peer in product(ours, peers):
            pairs = [
                (row, rows[task, peer])
                for (task, name), row in rows.items()
                if name == learner and (task, peer) in rows
            ]
            if pairs:
                yield f"{learner} beside {peer}: {_comparison(pairs)}"

    def __str__(self) -> str:
        """As Markdown, aligned for a terminal."""
        lines = [
            self.header,
            *([row.task, row.label, *self.cells(row)] for row in self.rows),
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        body = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
        notes = [f"- {note}" for note in (self.summary, *self.notes) if note]
        return "\n".join([f"## {self.title}", "", *body, "", *notes]).rstrip()


def _comparison(pairs: Sequence[tuple[Row, Row]]) -> str:
    """Wins and losses by each task's headline, and speed-ups. A worse answer earns none."""
    verdicts, speedups = Counter[str](), dict[str, list[float]]()
    for ours, theirs in pairs:
        headline = next(iter(ours.runs[0].metrics))
        lead = ours.mean(headline) - theirs.mean(headline)
        lead = round(-lead if headline in _LOWER_IS_BETTER else lead, 6)
        verdicts["better" if lead > MARGIN else "worse" if lead < -MARGIN else "level"] += 1
        seconds = theirs.mean(LEARNING_SECONDS)
        speedup = max(seconds, 0.001) / ours.mean(LEARNING_SECONDS)
        kind = "hard" if seconds >= HARD_SECONDS else "easy"
        speedups.setdefault(kind, []).append(min(speedup, 1) if lead < -MARGIN else speedup)
    counts = ", ".join(f"{word} on {verdicts[word]}" for word in ("better", "level", "worse"))
    means = (f"{geometric_mean(each):.2f}x on {len(each)} {k}" for k, each in speedups.items())
    return f"{counts}; speed-up {', '.join(means)} (geometric means)."


def tabulate(records: Iterable[RunRecord]) -> list[ResultTable]:
    """Suites that name the same table and task end up side by side, controls last."""
    found: dict[str, dict[str, dict[str, list[RunRecord]]]] = {}
    runs = (run for record in records for run in record.rows())
    for run in sorted(runs, key=lambda run: (run.control, run.seed)):
        tasks = found.setdefault(run.table, {})
        tasks.setdefault(run.task, {}).setdefault(run.learner, []).append(run)
    return [
        ResultTable(
            title, [Row(task, *row) for task, rows in tasks.items() for row in rows.items()]
        )
        for title, tasks in found.items()
    ]
