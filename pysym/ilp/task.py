"""A task as text: finding its files, and sorting their statements into the three parts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pysym.errors import InputError
from pysym.files import StrPath, read_text
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_facts
from pysym.logic.terms import Dialect, Struct, atom
from pysym.solvers.asp_source import Source, statements, with_includes

Given = StrPath | Iterable[str | Struct]

_EXAMPLE = r"(?:pos|neg)\s*\("
_BIAS = (
    r"(?:head_pred|body_pred|max_vars|max_body|max_clauses|max_magic|magic_value_type|numeric_type"
    r"|bad_body)\s*\(|(?:enable_recursion|enable_pi|enable_negation|non_datalog)\b"
    r"|(?:type|direction)\s*\(\s*\w+\s*,\s*\("
)
_ABOUT_RULES = r"\b(?:body_literal|head_literal|var_type|clause_var|body_var|head_var)\s*\("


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

    def add_mixed(self, sources: Iterable[Source]) -> None:
        """Add ASP sources that may hold background, examples and bias alike."""
        for source in with_includes(sources):
            background, examples, bias = _sort(source)
            (self.background if self.dialect == "asp" else self.extra).append(background)
            self.examples += [examples] * bool(examples.text.strip())
            self.bias += [bias] * bool(bias.text.strip())

    def add(self, source: Source, part: list[Source]) -> None:
        if self.dialect == "asp":
            self.add_mixed([source])
        else:
            part.append(source)


def read_task(
    given: Given,
    more: Sequence[StrPath] = (),
    pos: Iterable[str | Struct] = (),
    neg: Iterable[str | Struct] = (),
    bias: str | None = None,
    dialect: Dialect | None = None,
) -> Task:
    """A task from a folder, a file, program text or facts."""
    if isinstance(given, str) and re.search(r"[)\n]\s*\.|\.\s|^$", given) and not _exists(given):
        task = Task("<text>", dialect or "asp")
        task.add(Source(task.name, given), task.background)
    elif isinstance(given, str) or not isinstance(given, Iterable):
        task = _from_path(Path(given))
    else:
        task = Task("<facts>", dialect or "asp")
        facts = format_facts(_atoms(given, task.dialect), task.dialect)
        task.add(Source(task.name, facts), task.background)
    for path in more:
        if Path(path).suffix.lower() != ".pl":
            task.add_mixed([_source(path)])
        elif task.dialect == "prolog":
            task.background.append(_source(path))
        else:
            raise InputError(f"{path}: Prolog cannot be added to the ASP task {task.name}")
    for sign, examples in (("pos", pos), ("neg", neg)):
        if signed := [atom(sign, example) for example in _atoms(examples, task.dialect)]:
            task.examples.append(Source(f"<{sign}>", format_facts(signed, task.dialect)))
    if bias is not None:
        task.bias += with_includes([Source("<bias>", bias)])
    return task


def held_out(task: Task, examples: StrPath, background: StrPath | None) -> Task:
    """The task with other examples and, if one is given, another background."""
    test = Task(str(examples), task.dialect, extra=list(task.extra), examples_replace=True)
    if background is None:
        test.background += task.background
    else:
        test.add(_source(background), test.background)
    test.add(_source(examples), test.examples)
    return test


def _from_path(path: Path) -> Task:
    if not path.is_dir():
        source = _source(path)
        task = Task(source.name, "prolog" if path.suffix.lower() == ".pl" else "asp")
        task.add(source, task.background)
        return task
    files = {part: _find(path, part) for part in ("bk", "exs", "bias")}
    if not files["exs"] or not files["bk"]:
        missing = "bk" if files["exs"] else "exs"
        raise InputError(f"{path}: no {missing}.lp or {missing}.pl: a task folder needs both parts")
    task = Task(str(path), "prolog" if files["bk"].suffix.lower() == ".pl" else "asp")
    task.add(_source(files["bk"]), task.background)
    task.add(_source(files["exs"]), task.examples)
    if files["bias"]:
        task.bias += with_includes([_source(files["bias"])])
    return task


def _find(folder: Path, part: str) -> Path | None:
    found = sorted(p for p in folder.iterdir() if p.name.lower() in (f"{part}.lp", f"{part}.pl"))
    if len(found) > 1:
        raise InputError(f"{folder}: both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _sort(source: Source) -> tuple[Source, Source, Source]:
    """Background, examples and bias. Each keeps its line numbers, for the error messages."""
    name, text = source
    if not re.search(rf"\b(?:{_EXAMPLE}|{_BIAS})|{_ABOUT_RULES}", text):
        return source, Source(name, ""), Source(name, "")
    example, bias = re.compile(_EXAMPLE), re.compile(rf"{_BIAS}|(?s:.*){_ABOUT_RULES}")
    parts: tuple[list[str], ...] = ([], [], [])
    position = 0
    for start, end, code in statements(text):
        kind = 1 if example.match(code) else 2 if bias.match(code) else 0
        if kind:
            blank = "\n" * text.count("\n", position, start), "\n" * text.count("\n", start, end)
            for index, part in enumerate(parts):
                part.append(blank[0] if index else text[position:start])
                part.append(text[start:end] if index == kind else blank[1])
            position = end
    parts[0].append(text[position:])
    background, examples, rules = (Source(name, "".join(part).rstrip()) for part in parts)
    return background, examples, rules


def _atoms(items: Iterable[str | Struct], dialect: Dialect) -> list[Struct]:
    if isinstance(items, str):
        raise InputError(f"expected a list of atoms, not the one string {items[:40]!r}")
    return [item if isinstance(item, Struct) else parse_atom(item, dialect) for item in items]


def _source(path: StrPath) -> Source:
    return Source(str(path), read_text(path))


def _exists(text: str) -> bool:
    return len(text) < 250 and "\0" not in text and Path(text).exists()
