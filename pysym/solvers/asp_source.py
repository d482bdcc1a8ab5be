"""Users' ASP files: reading, checking and evaluating them under limits."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError
from pysym.files import StrPath, read_text
from pysym.logic.parser import parse_atom
from pysym.logic.printer import ASP_INTEGERS
from pysym.logic.terms import Struct
from pysym.solvers.worker import Worker

GROUNDING_SECONDS = 60
GROUNDING_BYTES = 2 << 30

_STRING = r'"(?:[^"\\\n]|\\["\\n])*"'
# Comments and strings are matched only to be skipped.
_NOTABLE = re.compile(
    rf"(?P<open>%\*)|%[^\n]*|{_STRING}|(?P<script>#script)"
    rf"|(?P<include>#include\b(?:\s*(?P<path>{_STRING})\s*\.)?)"
    r"|(?<![\w'])(?P<number>\d{10,}|0x[0-9a-fA-F]{8,})|(?P<decimal>(?<![\w.])\d+\.\d+)"
    r"|(?P<foreign>[^\t-~])"
)
_INERT = re.compile(rf"%\*|%[^\n]*|{_STRING}")
_STATEMENT = re.compile(r"\S(?:[^.]++|\.\.)*+\.?(?:\s*\[[^\]]*\])?")
_IN_COMMENT = re.compile(r"%\*|\*%|%[^\n]*")
_LOCATION = re.compile(r"<block>:(\d+):[\d:-]+:")


class Source(NamedTuple):
    name: str
    text: str


class Evaluation(NamedTuple):
    atoms: list[Struct]
    """The one answer set, whatever `#show` says."""
    undefined: dict[str, str]
    """Each `name/arity` that a body uses and nothing defines, with its `file:line`."""


def read_sources(paths: Iterable[StrPath]) -> list[Source]:
    """Read and check each file, and once each the files that they `#include`."""
    return with_includes(Source(str(path), read_text(path)) for path in paths)


def with_includes(sources: Iterable[Source]) -> list[Source]:
    queue, seen, checked = list(sources), set(), []
    for name, text in queue:
        if (key := Path(name).resolve()) in seen:
            continue
        seen.add(key)
        for match in _scan(text, name):
            if not match["path"]:
                raise InputError(f'{_place(name, match)}: write #include "file.lp".')
            included = Path(name).parent / match["path"][1:-1]
            if not included.is_file():
                raise InputError(f"{_place(name, match)}: cannot include {included}: no such file")
            queue.append(Source(str(included), read_text(included)))
            text = text[: match.start()] + re.sub(r".", " ", match[0]) + text[match.end() :]
        checked.append(Source(name, text))
    return checked


def refuse_unsafe(text: str, name: str) -> None:
    """Refuse text that would run code, read a file, or hold a number that clingo misreads."""
    for match in _scan(text, name):
        raise InputError(f"{_place(name, match)}: #include is not allowed here")


def read_background(paths: Iterable[StrPath]) -> str:
    """Users' files as one program that is known to parse and, on its own, to ground."""
    sources = read_sources(paths)
    if sources:
        _run(sources, {}, NEVER)
    return join(sources)


def join(sources: Sequence[Source]) -> str:
    """One program, in which each source keeps its number of lines."""
    return "".join(
        text + ("\n#program base. " if "#program" in text else "\n") for _, text in sources
    )


def statements(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each statement starts and ends, and its code: no comments, and strings emptied."""
    code, position = [], 0
    while match := _INERT.search(text, position):
        end = _comment_end(text, match.end()) if match[0] == "%*" else match.end()
        filler = '"' if match[0][0] == '"' else " "
        code += [text[position : match.start()], filler * (end - match.start())]
        position = end
    for found in _STATEMENT.finditer("".join(code) + text[position:]):
        yield found.start(), found.end(), found[0]


def evaluate(
    sources: Sequence[Source],
    constants: Mapping[str, object] | None = None,
    deadline: Deadline = NEVER,
    only: Sequence[tuple[str, int]] | None = None,
) -> Evaluation:
    """The one answer set of checked sources, computed in a child process under limits.

    With `only`, just the atoms of those predicates are returned.
    """
    models, messages = _run(sources, constants or {}, deadline, only)
    names = ", ".join(dict.fromkeys(source.name for source in sources))
    if not models:
        raise InputError(f"{names}: no answer set: a constraint or an odd loop rules them all out")
    if len(models) > 1:
        differing = min(set(models[0]) ^ set(models[1]), default="some atom")
        raise InputError(
            f"{names}: several answer sets ({differing} holds in only some); it must have one"
        )
    undefined = {}
    for message in messages:
        if found := re.search(r"(.*): info: atom does not occur.*\s+(-?\w+)(.*)", message):
            arguments = re.sub(r"\((?:[^()]|\([^()]*\))*\)|" + _STRING, "", found[3][1:-1])
            undefined[f"{found[2]}/{arguments.count(',') + 1 if found[3] else 0}"] = found[1]
    return Evaluation([parse_atom(text) for text in models[0]], undefined)


def _run(
    sources: Sequence[Source],
    constants: Mapping[str, object],
    deadline: Deadline,
    only: Sequence[tuple[str, int]] | None = None,
) -> tuple[list[list[str]], list[str]]:
    settings = [f"{name}={value}" for name, value in constants.items()]
    for setting in settings:
        refuse_unsafe(setting, "-c")
    request = {
        "program": join(sources),
        "options": [f"--const={setting}" for setting in settings],
        "only": only,
        "seconds": GROUNDING_SECONDS,
        "bytes": GROUNDING_BYTES,
    }
    job = f"grounding {', '.join(dict.fromkeys(source.name for source in sources))}"
    with Worker([sys.executable, "-P", str(Path(__file__).with_name("grounder.py"))], job) as child:
        child.send(json.dumps(request))
        reply = json.loads(child.receive(deadline, GROUNDING_SECONDS))
    if "memory" in reply:
        raise LimitError(f"{job} passed the limit of {GROUNDING_BYTES >> 30} GB: is it endless?")
    if "error" in reply:
        raise InputError(_locate(reply["error"], sources).replace(" error: ", " ", 1).strip())
    return reply["models"], [_locate(message, sources) for message in reply["messages"]]


def _locate(message: str, sources: Sequence[Source]) -> str:
    def place(match: re.Match[str]) -> str:
        line = int(match[1])
        for source in sources:
            lines = source.text.count("\n") + 1
            if line <= lines:
                return f"{source.name}:{line}:"
            line -= lines
        return f"{sources[-1].name}:{lines}:"

    return _LOCATION.sub(place, message)


def _scan(text: str, name: str) -> list[re.Match[str]]:
    """Check the text outside comments and strings, and return its `#include` directives."""
    includes, position = [], 0
    while match := _NOTABLE.search(text, position):
        position = _comment_end(text, match.end()) if match["open"] else match.end()
        problem = ""
        if match["script"]:
            problem = "#script is not allowed: pysym never runs code from a program"
        elif match["number"] and not _fits(match["number"]):
            problem = f"{match[0][:40]} does not fit clingo's 32-bit integers; use a .pl background"
        elif match["decimal"]:
            problem = f"clingo has no decimals ({match[0]}); scale them, or use a .pl background"
        elif match["foreign"]:
            problem = f'{match[0]!r} may stand only inside a "quoted string" or a comment'
        elif match["include"]:
            includes.append(match)
        if problem:
            raise InputError(f"{_place(name, match)}: {problem}")
    return includes


def _fits(digits: str) -> bool:
    return len(digits) < 40 and int(digits, 16 if "x" in digits else 10) in ASP_INTEGERS


def _comment_end(text: str, position: int) -> int:
    depth = 1
    for mark in _IN_COMMENT.finditer(text, position):
        depth += {"%*": 1, "*%": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
    return len(text)


def _place(name: str, match: re.Match[str]) -> str:
    return f"{name}:{match.string.count(chr(10), 0, match.start()) + 1}"
