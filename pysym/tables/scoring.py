"""How good a list is on rows that it was not learned from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core.metrics import class_scores, percent, value_scores
from pysym.induce.targets import Floats
from pysym.tables.model import DecisionList
from pysym.tabular.columns import Table


class RowAnswers(NamedTuple):
    """What a list says of some rows."""

    outcomes: NDArray[Any]
    """The position of each row's class, or its number."""
    shares: Floats


class Scored(NamedTuple):
    figures: dict[str, Any]
    lines: list[str]


def answers(model: DecisionList, table: Table) -> RowAnswers:
    """The list's answer to each row."""
    deciding = model.deciding(table)
    outcomes = np.array([rule.head.outcome for rule in model.rules], np.intp)[deciding]
    if model.numeric:
        return RowAnswers(np.array(model.classes, np.float64)[outcomes], np.zeros((table.size, 0)))
    return RowAnswers(outcomes, model.shares()[deciding])


def scored(
    kind: str,
    truth: NDArray[Any],
    said: RowAnswers,
    classes: Sequence[Any],
    weights: Floats | None,
) -> Scored:
    """The figures of some `kind` of rows, named after it; without `classes`, those of numbers."""
    rows, figures = f"{len(truth):,} {kind} rows", dict[str, Any](rows=len(truth))
    by_weight = "" if weights is None else ", by weight"
    if not classes:
        errors = value_scores(truth, said.outcomes, weights)
        figures |= errors._asdict()
        words = f"R2 {errors.r2:.3f}, RMSE {errors.rmse:.4g}, MAE {errors.mae:.4g}"
        lines = [f"On {rows}{by_weight}: {words}."]
    else:
        scores = class_scores(truth, said.outcomes, len(classes), said.shares, weights)
        each = {str(name): one._asdict() for name, one in zip(classes, scores.classes, strict=True)}
        figures |= {"accuracy": scores.accuracy, "auc": scores.auc, "classes": each}
        share, auc = (
            percent(scores.accuracy),
            "" if scores.auc is None else f" AUC {scores.auc:.3f}.",
        )
        words = f"Test accuracy {share}" if kind == "test" else f"{share} of {rows} are right"
        lines = [f"{words}{by_weight}.{auc}"]
        lines += [f"  {line}" for line in scores.lines(classes)]
    prefix = kind.replace("-", "_")
    return Scored({f"{prefix}_{name}": value for name, value in figures.items()}, lines)
