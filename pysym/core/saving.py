"""A model on disk, with the programs that stand beside it."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pysym.core import released, seals
from pysym.core.outputs import Kind, Output, check, is_stream, same_file, write
from pysym.core.theory import Theory
from pysym.errors import InputError
from pysym.files import StrPath, digest

MODEL = Kind("model", (".json",), seals.JSON, released.is_model)
PROGRAM = Kind("program", (".lp", ".pl"), seals.PERCENT, released.is_program)
DOMAIN = Kind("domain", (".pddl",), seals.comment(b"; "))
QUERY = Kind("query", (".sql",), seals.comment(b"-- "))


def exported(
    path: StrPath, asp: bool, known: str = "", pddl: bool = False, sql: bool = False
) -> list[Output]:
    """The files of an export to `path`: the model, and then its programs."""
    if is_stream(path) or os.path.isdir(path) or not os.path.basename(path):
        return [Output(path, MODEL)]
    if Path(path).suffix.lower() in PROGRAM.suffixes + (QUERY.suffixes if sql else ()):
        path = Path(path).with_suffix(".json")
    wanted = {".lp": asp, ".pl": True, ".pddl": pddl, ".sql": sql}
    programs = [output for output in _beside(path) if wanted[Path(output.path).suffix]]
    return [Output(path, MODEL, known), *programs]


def export(theory: Theory, path: StrPath, inputs: Sequence[StrPath] = (), sql: str = "") -> None:
    """Write the model and its programs, and `sql` if it has a query: all of them, or none."""
    _write(theory, _files(theory, path, bool(sql)), inputs, sql)


def save(theory: Theory, path: StrPath) -> None:
    """Write the model, and bring up to date the programs that an export left beside it."""
    model, *programs = _files(theory, path)
    inputs = _inputs(theory, model.path)
    own = [program for program in programs if _is_own(program, inputs)]
    _write(theory, [model._replace(path=path), *own], ())


def edited_export(theory: Theory, model: StrPath) -> StrPath | None:
    """The program beside a model, in the theory's own language, if it was changed after export."""
    for program in exported(model, theory.dialect == "asp")[1:2]:
        text = Path(program.path).read_bytes() if _is_readable(program.path) else b""
        if seals.LABEL.encode() in text and not program.is_ours():
            return program.path
    return None


def _files(theory: Theory, path: StrPath, sql: bool = False) -> list[Output]:
    return exported(path, theory.dialect == "asp", theory.loaded, bool(_domain(theory)), sql)


def with_domain(theory: Theory, pddl: str) -> Theory:
    """The theory with its rules as a PDDL domain, which is exported until they are edited."""
    return replace(theory, state={**theory.state, "pddl": [_program_digest(theory), pddl]})


def _domain(theory: Theory) -> str:
    match theory.state["pddl"] if "pddl" in set(theory.state) else None:
        case [mark, str(text)] if mark == _program_digest(theory):
            return text
    return ""


def _program_digest(theory: Theory) -> str:
    return digest("".join(str(scored.rule) for scored in theory.rules) + theory.background)


def _write(
    theory: Theory, outputs: Sequence[Output], inputs: Sequence[StrPath], sql: str = ""
) -> None:
    model, *programs = outputs
    inputs = [*inputs, *_inputs(theory, model.path)]
    check(outputs, inputs)
    try:
        text = (json.dumps(theory.to_data(), indent=1, ensure_ascii=False) + "\n").encode()
    except UnicodeEncodeError:
        raise InputError(f"cannot write {model.path}: the model holds broken Unicode") from None
    contents: dict[Output, str | bytes] = {model: text}
    for program in programs:
        contents[program] = (
            sql if program.kind == QUERY else _program(theory, Path(program.path).suffix)
        )
    left = [each for each in _beside(model.path) if each not in programs]
    write(contents, inputs, stale=[each for each in left if _is_own(each, inputs)])


def _inputs(theory: Theory, model: StrPath) -> list[StrPath]:
    """With an earlier export that was given as background, which has brought its seal along."""
    found: list[StrPath] = [*theory.inputs]
    if seals.LABEL in theory.background:
        for path, *_ in _beside(model):
            if _is_readable(path):
                last = (
                    Path(path).read_bytes().rstrip().rpartition(b"\n")[2].decode(errors="replace")
                )
                if seals.LABEL in last and last in theory.background:
                    found.append(path)
    return found


def _program(theory: Theory, suffix: str) -> str:
    from pysym.core.export import asp_program, swipl_program

    if suffix in DOMAIN.suffixes:
        return _domain(theory)
    text = asp_program(theory) if suffix == ".lp" else swipl_program(theory)
    return released.MARK + text.removesuffix("\n") + "\n"


def _beside(model: StrPath) -> list[Output]:
    """Only `.json` gives way to a program's suffix: run.v1 and run.v2 share no program."""
    name = os.fspath(model)
    stem = name[: -len(".json")] if name.lower().endswith(".json") else name
    kinds = PROGRAM, DOMAIN, QUERY
    return [Output(stem + suffix, kind) for kind in kinds for suffix in kind.suffixes]


def _is_own(program: Output, inputs: Sequence[StrPath]) -> bool:
    """An edited program is the user's, and one that was read is an input: neither is touched."""
    path = program.path
    if not _is_readable(path) or any(same_file(path, each) for each in inputs):
        return False
    return program.is_ours()


def _is_readable(path: StrPath) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)
