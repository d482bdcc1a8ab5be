"""A task as text: its files, as background, examples and bias."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.files import StrPath, read_text
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_facts
from pysym.logic.terms import Dialect, Struct, atom
from pysym.solvers.asp_source import Source, with_includes
from pysym.tasks.sorting import Mixed, Section, sort_statements

Given = StrPath | Iterable[str | Struct]


@dataclass
class Task:
    name: str
    dialect: Dialect
    background: list[Source] = field(default_factory=list)
    examples: list[Source] = field(default_factory=list)
    bias: list[Source] = field(default_factory=list)
    extra: list[Source] = field(default_factory=list)
    """ASP files beside a Prolog background, which sees their answer set as facts."""
    examples_replace: bool = False
    """Whether, as with consult/1, what the examples' file defines replaces the background's."""

    unsorted: list[Mixed] = field(default_factory=list)
    """ASP files that may hold background, examples and bias alike."""

    def add(self, source: Source, part: Section | None = None) -> None:
        """Add a file in the task's own dialect."""
        if self.dialect == "asp":
            self.add_asp(source, part)
        else:
            (self.examples if part is Section.EXAMPLES else self.background).append(source)

    def add_asp(self, source: Source, part: Section | None = None) -> None:
        self.unsorted += [Mixed(each, part) for each in with_includes([source])]

    def sort(self, deadline: Deadline) -> "Task":
        """Share the statements of the ASP files among the three parts."""
        files, self.unsorted = self.unsorted, []
        beside = [*self.background, *self.examples, *self.bias]
        for parts in sort_statements(files, beside, deadline):
            (self.background if self.dialect == "asp" else self.extra).append(
                parts[Section.BACKGROUND]
            )
            if parts[Section.EXAMPLES].text:
                self.examples.append(parts[Section.EXAMPLES])
            if parts[Section.BIAS].text:
                self.bias.append(parts[Section.BIAS])
        return self


def read_task(
    given: Given,
    more: Sequence[StrPath] = (),
    pos: Iterable[str | Struct] = (),
    neg: Iterable[str | Struct] = (),
    bias: str | None = None,
    dialect: Dialect | None = None,
    deadline: Deadline = NEVER,
) -> Task:
    """A task from a folder, a file, program text or facts."""
    if isinstance(given, str) and re.search(r"[)\n]\s*\.|\.\s|^$", given) and not _exists(given):
        task = Task("<text>", dialect or "asp")
        task.add(Source(task.name, given))
    elif isinstance(given, str) or not isinstance(given, Iterable):
        task = _from_path(Path(given))
    else:
        task = Task("<facts>", dialect or "asp")
        facts = format_facts(_atoms(given, task.dialect), task.dialect)
        task.add(Source(task.name, facts))
    for path in more:
        if Path(path).suffix.lower() != ".pl":
            task.add_asp(_source(path))
        elif task.dialect == "prolog":
            task.background.append(_source(path))
        else:
            raise InputError(f"{path}: Prolog cannot be added to the ASP task {task.name}")
    for sign, examples in (("pos", pos), ("neg", neg)):
        if signed := [atom(sign, example) for example in _atoms(examples, task.dialect)]:
            task.add(Source(f"<{sign}>", format_facts(signed, task.dialect)), Section.EXAMPLES)
    if bias is not None:
        task.bias += with_includes([Source("<bias>", bias)])
    return task.sort(deadline)


def held_out(task: Task, examples: StrPath, background: StrPath | None, deadline: Deadline) -> Task:
    """The task with other examples and, if one is given, another background."""
    test = Task(str(examples), task.dialect, extra=list(task.extra), examples_replace=True)
    if background is None:
        test.background += task.background
    else:
        test.add(_source(background), Section.BACKGROUND)
    test.add(_source(examples), Section.EXAMPLES)
    return test.sort(deadline)


def _from_path(path: Path) -> Task:
    if not path.is_dir():
        source = _source(path)
        task = Task(source.name, "prolog" if path.suffix.lower() == ".pl" else "asp")
        task.add(source)
        return task
    files = {part: _find(path, part) for part in ("bk", "exs", "bias")}
    if not files["exs"] or not files["bk"]:
        missing = "bk" if files["exs"] else "exs"
        raise InputError(f"{path}: no {missing}.lp or {missing}.pl: a task folder needs both parts")
    task = Task(str(path), "prolog" if files["bk"].suffix.lower() == ".pl" else "asp")
    task.add(_source(files["bk"]), Section.BACKGROUND)
    task.add(_source(files["exs"]), Section.EXAMPLES)
    if files["bias"]:
        task.bias += with_includes([_source(files["bias"])])
    return task


def _find(folder: Path, part: str) -> Path | None:
    found = sorted(p for p in folder.iterdir() if p.name.lower() in (f"{part}.lp", f"{part}.pl"))
    if len(found) > 1:
        raise InputError(f"{folder}: both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _atoms(items: Iterable[str | Struct], dialect: Dialect) -> list[Struct]:
    if isinstance(items, str):
        raise InputError(f"expected a list of atoms, not the one string {items[:40]!r}")
    return [item if isinstance(item, Struct) else parse_atom(item, dialect) for item in items]


def _source(path: StrPath) -> Source:
    return Source(str(path), read_text(path))


def _exists(text: str) -> bool:
    return len(text) < 250 and "\0" not in text and Path(text).exists()
