"""Pictures of a table: its headline by task or by size, and its runs' curves."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

from pysym.bench.tables import ResultTable, Spread, figure
from pysym.errors import require

# Okabe and Ito's colours, which colour-blind readers tell apart: cool for learners, warm for
# controls.
LEARNER_COLOURS = ("#0072b2", "#009e73", "#56b4e9", "#332288", "#44aa99")
CONTROL_COLOURS = ("#d55e00", "#e69f00", "#777777", "#cc79a7", "#882255", "#999933")
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "pysym",
    "text.parse_math": False,
}
MAX_BARS, MAX_NAMED_LINES = 20, 6

Line = Mapping[float, Spread]


@dataclass(frozen=True)
class Chart:
    title: str
    draw: Callable[[Any], None]
    """Fills a matplotlib Axes."""
    height: float = 3.4
    width: float = 7.6
    scaling: bool = False

    def image(self, kind: str) -> bytes:
        """As `svg` or `png`."""
        with require("matplotlib", "report").rc_context(STYLE):
            canvas = require("matplotlib.figure", "report").Figure(
                (self.width, self.height), layout="constrained"
            )
            axes = canvas.subplots()
            axes.set_title(_short(self.title, 75))
            self.draw(axes)
            handles, labels = axes.get_legend_handles_labels()
            once = dict(zip(labels, handles, strict=True))
            names = [_short(label, 44) for label in once]
            if self.width > self.height * 2:
                axes.legend(once.values(), names, loc="upper left", bbox_to_anchor=(1.01, 1))
            else:
                columns = 1 + (max(map(len, names), default=0) < 30)
                canvas.legend(once.values(), names, loc="outside lower center", ncols=columns)
            stream = io.BytesIO()
            canvas.savefig(stream, format=kind, dpi=200, metadata={"Date": None})
        return stream.getvalue()


def charts(table: ResultTable) -> Iterator[Chart]:
    palettes = cycle(LEARNER_COLOURS), cycle(CONTROL_COLOURS)
    controls = {row.learner: row.control for row in table.rows}
    colours = {learner: next(palettes[controls[learner]]) for learner in table.learners}
    headlines = table.headlines
    tasks = list(dict.fromkeys(task for scores in headlines.values() for task in scores))
    count = sum(map(len, headlines.values()))
    if sizes := _sizes(tasks):
        draw = partial(_scaling, table, sizes, colours)
        yield Chart(table.title, draw, 3.6, 8.6, scaling=True)
    elif count > 1:
        rows = 0.24 * count + 0.14 * len(tasks) if count <= MAX_BARS else 0.2 * len(tasks)
        draw = partial(_comparison, table.metrics[0], headlines, tasks, colours)
        yield Chart(table.title, draw, max(1 + rows, 0.8 + 0.22 * len(headlines)))
    for title, lines in _curves(table).items():
        yield Chart(title, partial(_learning, title, lines, colours), 3.1, 4.7)


def _sizes(tasks: Sequence[str]) -> dict[str, int]:
    """For tasks that are one task at several sizes, such as `5x5` and `8x8`: each one's size."""
    found = {task: re.search(r"\b([1-9]\d{0,8})x\1\b", task) for task in tasks}
    rests = {match and task.replace(match[0], "") for task, match in found.items()}
    if len(tasks) < 3 or len(rests) > 1:
        return {}
    return {task: int(match[1]) for task, match in found.items() if match}


def _curves(table: ResultTable) -> dict[str, dict[tuple[str, str], Line]]:
    """By title, then by learner and task: the spread over seeds at each x."""
    found: dict[str, dict[tuple[str, str], dict[float, list[float]]]] = {}
    for row in table.rows:
        for run in row.runs:
            for title, curve in run.curves.items():
                for x, y in curve:
                    line = found.setdefault(title, {}).setdefault((row.learner, row.task), {})
                    line.setdefault(x, []).append(y)
    return {
        title: {key: {x: Spread.of(ys) for x, ys in line.items()} for key, line in lines.items()}
        for title, lines in found.items()
    }


def _scaling(
    table: ResultTable, sizes: Mapping[str, int], colours: Mapping[str, str], axes: Any
) -> None:
    parameters = {row.learner: row.parameters for row in table.rows}
    for (learner, scores), marker in zip(table.headlines.items(), cycle("osD^v")):
        label = learner + f", {parameters[learner]:,} parameters" * bool(parameters[learner])
        line = {float(sizes[task]): spread for task, spread in scores.items()}
        _line(axes, line, label, colours[learner], marker=marker, linewidth=2, clip_on=False)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(list(sizes.values()), [f"{size}x{size}" for size in sizes.values()])
    axes.set(xlabel="size", ylabel=table.metrics[0], ylim=(0, None))
    axes.grid(axis="y")


def _comparison(
    metric: str,
    headlines: Mapping[str, Mapping[str, Spread]],
    tasks: Sequence[str],
    colours: Mapping[str, str],
    axes: Any,
) -> None:
    """Labelled bars while they fit; past that, a row of dots for each task."""
    bars = sum(map(len, headlines.values())) <= MAX_BARS
    places: dict[tuple[str, str], float] = {}
    ticks, edge = [], 0.0
    for task in tasks:
        present = [learner for learner in headlines if task in headlines[learner]]
        step = 1.0 if bars else 0.5 / len(present)
        places |= {(learner, task): edge + k * step for k, learner in enumerate(present)}
        ticks.append(edge + step * (len(present) - 1) / 2)
        edge += step * len(present) + 0.6
    for (learner, scores), marker in zip(headlines.items(), cycle("osD^v")):
        y = [places[learner, task] for task in scores]
        x = [spread.mean for spread in scores.values()]
        error = [spread.deviation or 0 for spread in scores.values()]
        look = {"xerr": error, "color": colours[learner], "label": learner}
        if bars:
            drawn = axes.barh(y, x, 0.85, ecolor="#333333", error_kw={"linewidth": 0.8}, **look)
            axes.bar_label(drawn, list(map(figure, x)), padding=3, fontsize=8)
        else:
            axes.errorbar(x, y, fmt=marker, markersize=4, linewidth=0.8, **look)
    axes.set_yticks(ticks, [_short(task, 44) for task in tasks])
    axes.set(xlabel=metric, ylim=(edge - 0.6, -0.8))
    axes.margins(x=0.12 if bars else 0.03)
    axes.grid(axis="x" if bars else "both")


def _learning(
    title: str, lines: Mapping[tuple[str, str], Line], colours: Mapping[str, str], axes: Any
) -> None:
    several = len({task for _, task in lines}) > 1
    dashes = {
        learner: cycle(("-", "--", ":", "-.", (0, (6, 4)), (0, (1, 4)))) for learner in colours
    }
    for (learner, task), line in lines.items():
        if len(lines) > MAX_NAMED_LINES:
            _line(axes, line, learner, colours[learner], linewidth=0.9, alpha=0.55)
        else:
            alone = len({learner for learner, _ in lines}) == 1
            label = task if several and alone else f"{learner}, {task}" if several else learner
            marker = "o" if len(line) < 15 else ""
            _line(axes, line, label, colours[learner], ls=next(dashes[learner]), marker=marker)
    y, _, x = title.partition(" by ")
    axes.set(xlabel=x, ylabel=y)
    axes.grid(axis="y")


def _line(axes: Any, line: Line, label: str, colour: str, **look: Any) -> None:
    """The mean, in a band of one standard deviation."""
    x = sorted(line)
    axes.plot(x, [line[k].mean for k in x], color=colour, label=label, markersize=5, **look)
    low, high = ([line[k].mean + s * (line[k].deviation or 0) for k in x] for s in (-1, 1))
    axes.fill_between(x, low, high, color=colour, alpha=0.12, linewidth=0)


def _short(text: str, limit: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= limit else text[: limit - 1] + "…"
