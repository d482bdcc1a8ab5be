"""A column of labels as classes. Spellings are one class, unless the rows tell them apart."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pysym.deadline import NEVER, Deadline
from pysym.tabular.cells import fold
from pysym.tabular.columns import Table
from pysym.tabular.fitting import Settings, learn_list
from pysym.tabular.reader import text_column
from pysym.tabular.sheet import Cells, Rows
from pysym.tabular.vocabulary import Labels

SLIPS = 3
"""A spelling that occurs less often is a slip."""
TOLD = 0.5
"""Spellings are told apart if rules make at most this share of the errors of a constant guess."""
_ROWS = 2000  # enough to tell


def class_key(label: str) -> str:
    """What the spellings of one class share: 1.0 is 1, and "Yes." is "yes"."""
    return re.sub(r"^(-?\d+)\.0$|(?<=\w\w)(?<!\d)\.$", r"\1", fold(label))


def to_classes(cells: Cells, table: Table, deadline: Deadline = NEVER) -> tuple[Labels, list[Any]]:
    """Each row's position among the classes, which are named by their commonest spellings."""
    spelt = text_column(cells).spelt
    assert spelt
    apart = told_apart(spelt.texts, spelt.values, table, deadline)
    commonest: dict[str, str] = {}
    for code in np.argsort(-np.bincount(spelt.values), kind="stable").tolist():
        commonest.setdefault(class_key(spelt.texts[code]), spelt.texts[code])
    names = [text if text in apart else commonest[class_key(text)] for text in spelt.texts]
    order = sorted(set(names), key=lambda name: (class_key(name), name))
    positions = {name: position for position, name in enumerate(order)}
    labels = np.array([positions[name] for name in names], np.intp)[spelt.values]
    return labels, [_as_class(name) for name in order]


def among(cells: Cells, classes: Sequence[Any]) -> Labels:
    """Each row's position in `classes`, or -1 if it has another."""
    spelt = text_column(cells).spelt
    assert spelt
    exact = {str(name): position for position, name in enumerate(classes)}
    keys = Counter(map(class_key, exact))
    loose = {class_key(name): at for name, at in exact.items() if keys[class_key(name)] == 1}
    found = [exact.get(text, loose.get(class_key(text), -1)) for text in spelt.texts]
    return np.take(np.array(found, np.intp), spelt.values)


def told_apart(
    spellings: Sequence[str], codes: Rows, table: Table, deadline: Deadline = NEVER
) -> set[str]:
    """The spellings that are classes of their own. `codes` gives each row's, or -1."""
    counts = np.bincount(codes[codes >= 0], minlength=len(spellings))
    groups: dict[str, dict[str, int]] = {}
    for code, text in enumerate(spellings):
        if counts[code] >= SLIPS and text.rstrip(".") == text:
            groups.setdefault(fold(text), {})[text] = code
    varied = [list(group.values()) for group in groups.values() if len(group) > 1]
    styles = np.array([*map(_style, spellings), 0])[codes]
    apart: set[str] = set()
    for group in varied:
        rows = _some(codes, group)
        own = np.searchsorted(group, codes[rows])
        learned = learn_list(table.take(rows), own, Settings(deadline=deadline, noisy=True))
        deadline.check()
        guesses = np.array(group)[learned.predict(table)]
        # Where the same rules give the other classes' style too, two sources were joined.
        others = _some(codes, [code for each in varied if each != group for code in each])
        guessed_styles = np.array(list(map(_style, spellings)))[guesses[others]]
        if _foretold(guesses[rows], codes[rows]) and not _foretold(guessed_styles, styles[others]):
            apart.update(spellings[code] for code in group)
    return apart


def _some(codes: Rows, wanted: Iterable[int]) -> Rows:
    rows = np.flatnonzero(np.isin(codes, list(wanted)))
    return rows[:: len(rows) // _ROWS + 1]


def _foretold(guesses: Rows, truth: Rows) -> bool:
    constant = len(truth) - np.bincount(truth, minlength=1).max()
    return bool(constant and np.sum(guesses != truth) <= TOLD * constant)


def _style(text: str) -> int:
    return 0 if text.islower() else 1 if text.isupper() else 2


def _as_class(name: str) -> Any:
    key = class_key(name)
    return int(key) if re.fullmatch(r"0|-?[1-9][0-9]{0,8}", key) and len(key) < 10 else name
