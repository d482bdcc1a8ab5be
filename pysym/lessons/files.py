"""Lessons in JSON Lines: one episode a line, with its answer and, if there are any, its choices."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pysym.core.theory import Theory
from pysym.errors import InputError, did_you_mean
from pysym.files import StrPath, read_json_lines
from pysym.lessons.reader import value_of
from pysym.lessons.reasoner import Reasoner
from pysym.progress import progress

TEXT_FIELDS = ("episode", "symbols", "english", "text")


class Line(NamedTuple):
    where: str
    text: str
    answer: Any
    """None for an episode that is a question to be answered."""
    choices: list[Any] | None
    split: str


def read_lesson(path: StrPath, form: str | None = None) -> list[Line]:
    """The episodes of a `.jsonl` or `.jsonl.gz` file. `form` is the field that has their text."""
    lines = []
    for where, record in read_json_lines(path):
        if not isinstance(record, dict):
            raise InputError(
                f'{where}: expected an object such as {{"episode": ..., "answer": ...}}'
            )
        field = form or next((name for name in TEXT_FIELDS if name in record), TEXT_FIELDS[0])
        if not isinstance(record.get(field), str):
            hint = did_you_mean(field, record.keys() - {field})
            raise InputError(f"{where}: no text in a field {field!r}{hint}")
        answer, choices = record.get("answer"), record.get("choices")
        if not isinstance(choices, list | None):
            raise InputError(f"{where}: the choices must be a list")
        if any(isinstance(each, list | dict) for each in (answer, *(choices or ()))):
            raise InputError(f"{where}: an answer or a choice must be one string or number")
        lines.append(Line(where, record[field], answer, choices, str(record.get("split", "train"))))
    return lines


def solve_lesson(
    reasoner: Reasoner,
    path: StrPath,
    test: StrPath | None = None,
    form: str | None = None,
    timeout: float | None = None,
) -> Theory:
    """Fit on the `train` split. The notes score the other splits and answer the questions."""
    lines = read_lesson(path, form)
    train = [line for line in lines if line.split == "train" and line.answer is not None]
    if not train:
        raise InputError(f'{path}: no episode to learn from: none in "train" has an "answer"')
    others = [line for line in lines if line.split != "train" or line.answer is None]
    if test:
        others += [line._replace(split=str(test)) for line in read_lesson(test, form)]
    names, texts, answers, choices, _ = zip(*train, strict=True)
    theory = reasoner.fit(texts, answers, choices, names=names, timeout=timeout).theory
    scores, questions = accuracies(reasoner, others), {}
    notes = [f"Accuracy on {split}: {score:.3f}" for split, score in scores.items()]
    for line in (line for line in others if line.answer is None):
        verdict = reasoner.explain(line.text, line.choices, line.where)
        questions[line.where] = {"answer": verdict.answer, "candidates": verdict.candidates}
        unsure = f"undecided among {', '.join(map(str, verdict.candidates))}"
        notes.append(f"{line.where}: {unsure if verdict.answer is None else verdict.answer}")
    figures = {**theory.figures, "accuracy": scores, "questions": questions}
    return replace(theory, notes=(*theory.notes, *notes), figures=figures)


def accuracies(reasoner: Reasoner, lines: Sequence[Line]) -> dict[str, float]:
    marks: dict[str, list[bool]] = {}
    for where, text, answer, choices, split in progress(lines, "answering"):
        if answer is not None:
            given = reasoner.explain(text, choices, where).answer
            right = given is not None and value_of(given) == value_of(answer)
            marks.setdefault(split, []).append(right)
    return {split: sum(each) / len(each) for split, each in marks.items()}
