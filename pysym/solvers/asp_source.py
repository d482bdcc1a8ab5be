"""Users' ASP text: reading it, checking it, and solving it in the limited child process.

`evaluate`, `consequences` and `optimise` take any text, checked or not, and name its faults by file
and line. The child stays for the next call, so a call costs little more than its solving.
"""

import json
import math
import re
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError
from pysym.files import StrPath, read_text
from pysym.logic.parser import parse_atom, parse_term
from pysym.logic.printer import ASP_INTEGERS, is_name
from pysym.logic.terms import Struct, Term
from pysym.solvers.worker import Worker

GROUNDING_SECONDS = 60
GROUNDING_BYTES = 2 << 30
_REUSABLE_SHARE = 0.25
"""clingo never frees a symbol, so a child that has used this share of its memory is replaced."""
_GRACE_SECONDS = 0.5
"""How long past a deadline a cancelled search has to hand over its best answer set."""
_ATOMS_PER_CHECK = 10_000
_ONE_ANSWER_SET = ("--models=2", "--opt-mode=ignore")
_SERVE = "import sys; sys.path += sys.argv[1:]; from pysym.solvers.grounder import main; main()"

_idle: list[Worker] = []
"""Children that wait for a request. There is one, unless threads have asked at the same time."""
_atom = lru_cache(maxsize=1 << 14)(parse_atom)

_STRING = r'"(?:[^"\\\n]|\\["\\n])*"'
# Comments and strings are matched only to be skipped.
_NOTABLE = re.compile(
    rf"(?P<open>%\*)|%[^\n]*|{_STRING}|(?P<script>#script)"
    rf"|(?P<include>#include\b(?:\s*(?P<path>{_STRING})\s*\.)?)"
    r"|(?<![\w'])(?P<number>\d{10,}|0x[0-9a-fA-F]{8,}|0o[0-7]{11,}|0b[01]{32,})"
    r"|(?P<decimal>(?<![\w.])\d+\.\d+)"
    r"|(?P<foreign>[^\t-~])"
)
# Whatever `_NOTABLE` refuses matches one of these, which are several times quicker.
_HINTS = [
    re.compile(hint)
    for hint in (r"#(?:script|include)", r"[^\t-~]", r"[0-9](?:[0-9]{9}|\.[0-9]|[xob])")
]
_ARGUMENT = re.compile(rf'(?:[^,()"]++|{_STRING}|\((?:[^()"]++|{_STRING})*+\))++')
_INERT = re.compile(rf"%\*|%[^\n]*|{_STRING}")
_STATEMENT = re.compile(r"\S(?:[^.]++|\.\.)*+\.?(?:\s*\[[^\]]*\])?")
_IN_COMMENT = re.compile(r"%\*|\*%|%[^\n]*")
# Only what matches is parsed for arithmetic, which spares plain facts and negative numbers.
_COMPUTES = re.compile(r"[-+*|#](?:(?<=[+*|])|(?<=#)sum|(?<=-)(?<!:-)(?:(?<![(,]-)|(?![0-9])))")
_BEYOND_A_FACT = re.compile(r"[:{#&?^~]|\*\*|\b(?:_*[A-Z]|0[xob])")
_WORD = re.compile(r"[\w']+")
_CONSTANT = re.compile(r"#const\s+([\w']+)")
_OVERFLOWS = "overflows clingo's 32-bit integers; use smaller units, or a .pl background"
_LABEL = "% From the file "
_LABELS = re.compile(rf'^{_LABEL}("(?:[^"\\\n]|\\["\\nt]|\\u[0-9a-f]{{4}})*")$', re.MULTILINE)
_LOCATION = re.compile(r"<(?:block|string)>:(\d+):[\d:-]+:")


class NoAnswerSetError(InputError):
    """A program that must have one answer set has none."""


class SeveralAnswerSetsError(InputError):
    """A program that must have one answer set has more."""


class Source(NamedTuple):
    name: str
    text: str


class Evaluation(NamedTuple):
    atoms: list[Struct]
    """The one answer set, whatever `#show` says."""
    undefined: dict[str, str]
    """Each `name/arity` that a body uses and nothing defines, with its `file:line`."""


class Optimum(NamedTuple):
    atoms: list[Struct] | None
    """The shown atoms of the best answer set found; None if there was none."""
    proved: bool
    """Whether the search ran to its end, so that nothing better exists."""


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
        _run(sources, only=[])
    return labelled(sources)


def labelled(sources: Sequence[Source]) -> str:
    """One program to store. A comment heads each file, so that later errors name file and line."""
    return join(
        [Source(name, f"{_LABEL}{json.dumps(Path(name).name)}\n{text}") for name, text in sources]
    )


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
    """The one answer set of the sources. With `only`, just the atoms of those predicates."""
    reply = _run(sources, constants=constants, deadline=deadline, only=only)
    undefined = {}
    for message in (_locate(message, sources) for message in reply["messages"]):
        if found := re.search(r"(.*): info: atom does not occur.*\s+(-?\w+)(.*)", message):
            arguments = re.sub(r"\((?:[^()]|\([^()]*\))*\)|" + _STRING, "", found[3][1:-1])
            undefined[f"{found[2]}/{arguments.count(',') + 1 if found[3] else 0}"] = found[1]
    return Evaluation(_atoms(_only_model(reply["models"], sources), deadline), undefined)


def consequences(
    sources: Sequence[Source], own: str = "", deadline: Deadline = NEVER
) -> list[Struct]:
    """The shown atoms of the one answer set of the sources and `own`.

    `own` is pysym's text, an encoding or printed facts, which is spared the checks.
    """
    options = [*_ONE_ANSWER_SET, "--warn=none"]
    reply = _run(sources, own, options, deadline=deadline, shown=True)
    return _atoms(_only_model(reply["models"], sources), deadline)


def answer_set(
    sources: Sequence[Source],
    own: str = "",
    constants: Mapping[str, object] | None = None,
    deadline: Deadline = NEVER,
) -> list[Struct] | None:
    """The shown atoms of some answer set of the sources and `own`, or None if there is none."""
    options = ["--models=1", "--opt-mode=ignore", "--warn=none"]
    models = _run(sources, own, options, constants, deadline, shown=True)["models"]
    return _atoms(models[0], deadline) if models else None


def computes(sources: Sequence[Source]) -> bool:
    """Whether the sources have arithmetic, which only the child can check for overflow."""
    return any(_checked(source, frozenset()) for source in sources)


def answer_sets(
    sources: Sequence[Source], own: str = "", limit: int = 0, options: Sequence[str] = ()
) -> list[list[Struct]]:
    """The shown atoms of each answer set of the sources and `own`, up to `limit` (0: all)."""
    options = [f"--models={limit}", "--warn=none", *options]
    return [_atoms(model, NEVER) for model in _run(sources, own, options, shown=True)["models"]]


def predicates(sources: Sequence[Source], deadline: Deadline = NEVER) -> list[tuple[str, int]]:
    """The name and arity of each predicate that the sources mention."""
    return [
        (name, arity) for name, arity in _run(sources, deadline=deadline, only=[])["predicates"]
    ]


def optimise(
    sources: Sequence[Source],
    own: str,
    conflicts: int,
    options: Sequence[str] = (),
    deadline: Deadline = NEVER,
    constants: Mapping[str, object] | None = None,
    only: Sequence[tuple[str, int]] | None = None,
) -> Optimum:
    """Minimise as `asp.optimise` does. `only` names predicates to return whatever `#show` says.

    A search that meets the deadline gives its best so far; a grounding raises `TimeUpError`.
    """
    seconds = min(deadline.left(), GROUNDING_SECONDS - _GRACE_SECONDS)
    options = [f"--solve-limit={conflicts}", "--warn=none", *options]
    patience = deadline.extended(_GRACE_SECONDS)
    reply = _run(sources, own, options, constants, patience, only, shown=True, seconds=seconds)
    best = _atoms(reply["models"][0], NEVER) if reply["models"] else None
    return Optimum(best, reply["exhausted"])


def _run(
    sources: Sequence[Source],
    own: str = "",
    options: Sequence[str] = _ONE_ANSWER_SET,
    constants: Mapping[str, object] | None = None,
    deadline: Deadline = NEVER,
    only: Sequence[tuple[str, int]] | None = None,
    shown: bool = False,
    seconds: float | None = None,
) -> dict[str, Any]:
    """The child's reply. With `seconds` it searches that long, and keeps its last answer set."""
    settings = [f"{name}={value}" for name, value in (constants or {}).items()]
    definitions = [Source(f"-c {setting}", f"#const {setting}.") for setting in settings]
    defined = frozenset(
        name for _, text in [*sources, *definitions] for name in _CONSTANT.findall(text)
    )
    arithmetic, above = [], 0
    for source in [*sources, *definitions]:
        deadline.check()
        for line, text in _checked(source, defined):
            constant = _CONSTANT.match(text)
            if not constant or constant[1] not in (constants or {}) or source in definitions:
                arithmetic.append((above + line, text))
        above += source.text.count("\n") + 1
    request = {
        "program": join(sources) + own,
        "options": [*options, *(f"--const={setting}" for setting in settings)],
        "arithmetic": arithmetic,
        "only": only,
        "shown": shown,
        "seconds": seconds,
    }
    reply = _ask(request, f"grounding {_names(sources)}", deadline)
    if "overflow" in reply:
        line, what, _ = reply["overflow"]
        place = _locate(f"<block>:{line}:1:", [*sources, *definitions])
        raise InputError(f"{place} {what} {_OVERFLOWS}")
    if "error" in reply:
        raise InputError(fault(reply["error"], sources))
    return reply


def fault(message: str, sources: Sequence[Source]) -> str:
    """One of clingo's errors about the joined sources, with their own names and lines."""
    return _locate(message, sources).replace(" error: ", " ", 1).strip()


@lru_cache(maxsize=16)
def _checked(source: Source, constants: frozenset[str]) -> list[tuple[int, str]]:
    """Refuse unsafe text. Return the statements that may compute, each with its line."""
    refuse_unsafe(source.text, source.name)
    found, line, position, grounded = [], 1, 0, True
    for start, end, code in statements(source.text) if _COMPUTES.search(source.text) else ():
        if code.startswith("#program"):
            grounded = code.replace(".", " ").split()[1:] == ["base"]
        elif grounded and _may_overflow(code, constants):
            line, position = line + source.text.count("\n", position, start), start
            found.append((line, source.text[start:end]))
    return found


def _may_overflow(code: str, constants: frozenset[str]) -> bool:
    """A quick test that clears facts such as `-p(a)`, `t(a, -3)` and `day(2024-1-31)`."""
    if not _COMPUTES.search(code) or code.startswith("#theory"):
        return False
    words = _WORD.findall(code)
    if _BEYOND_A_FACT.search(code) or not constants.isdisjoint(words):
        return True
    sizes = [int(word) + 1 for word in words if word.isdigit()]
    return (math.prod(sizes) if "*" in code else sum(sizes)) not in ASP_INTEGERS


def _ask(request: Mapping[str, Any], job: str, deadline: Deadline) -> dict[str, Any]:
    child = _child()
    child.name = job
    try:
        child.send(json.dumps(request))
        reply: dict[str, Any] = json.loads(child.receive(deadline, GROUNDING_SECONDS))
        if "memory" in reply:
            raise LimitError(
                f"{job} passed the limit of {child.memory / 2**30:.2g} GB: is it endless?"
            )
    except BaseException:
        child.close()
        if child.status == -signal.SIGFPE:
            raise InputError(f"{job}: {-(2**31)} divided by -1 {_OVERFLOWS}") from None
        raise
    if reply["bytes"] < _REUSABLE_SHARE * child.memory:
        _idle.append(child)
    else:
        child.close()
    return reply


def _child() -> Worker:
    """A child that no other thread is using."""
    with suppress(IndexError):
        while (child := _idle.pop()).closed or child.memory != GROUNDING_BYTES:
            child.close()
        return child
    # Without `site` it starts in half the time, and finds the modules that this process found.
    path = [str(Path(__file__).parents[2]), *filter(None, map(str, sys.path))]
    return Worker([sys.executable, "-PSc", _SERVE, *path], "", GROUNDING_BYTES)


def _only_model(models: Sequence[str], sources: Sequence[Source]) -> str:
    if not models:
        raise NoAnswerSetError(
            f"{_names(sources)}: no answer set: a constraint or an odd loop rules them all out"
        )
    if len(models) > 1:
        first, second = (set(model.split("\n")) for model in models)
        differing = min((first ^ second) - {""}, default="some atom")
        raise SeveralAnswerSetsError(
            f"{_names(sources)}: several answer sets ({differing} holds in only some);"
            " it must have one"
        )
    return models[0]


def _atoms(model: str, deadline: Deadline) -> list[Struct]:
    lines, atoms = model.split("\n") if model else [], list[Struct]()
    if len(lines) < _ATOMS_PER_CHECK:
        return list(map(_atom, lines))
    term = _Terms().__getitem__
    for start in deadline.watch(range(0, len(lines), _ATOMS_PER_CHECK)):
        for line in lines[start : start + _ATOMS_PER_CHECK]:
            name, _, rest = line.partition("(")
            inside = rest[:-1]
            nested = "(" in inside or '"' in inside
            args = _ARGUMENT.findall(inside) if nested else inside.split(",")
            if inside and name.isidentifier() and (not nested or ",".join(args) == inside):
                atoms.append(Struct(name, tuple(map(term, args))))
            else:
                atoms.append(parse_atom(line))
    return atoms


class _Terms(dict[str, Term]):
    """A large answer set repeats its arguments, so each is parsed once."""

    def __missing__(self, text: str) -> Term:
        if text.isdigit():
            self[text] = int(text)
        else:
            self[text] = text if is_name(text) else parse_term(text)
        return self[text]


def _names(sources: Sequence[Source]) -> str:
    return ", ".join(dict.fromkeys(source.name for source in sources))


def _locate(message: str, sources: Sequence[Source]) -> str:
    def place(match: re.Match[str]) -> str:
        line = int(match[1])
        for source in sources:
            lines = source.text.count("\n") + 1
            if line <= lines:
                return f"{_origin(source, line)}:"
            line -= lines
        return f"{sources[-1].name}:{lines}:" if sources else ""

    return _LOCATION.sub(place, message)


def _origin(source: Source, line: int) -> str:
    """The `file:line` of a line of the source, which may hold `labelled` files."""
    found = source.name if source.name.startswith("-c ") else f"{source.name}:{line}"
    for label in _LABELS.finditer(source.text):
        if (above := source.text.count("\n", 0, label.start()) + 1) < line:
            found = f"{json.loads(label[1], strict=False)}:{line - above}"
    return found


def _scan(text: str, name: str) -> list[re.Match[str]]:
    """Check the text outside comments and strings, and return its `#include` directives."""
    if "\0" in text:  # clingo would stop reading there
        place = _origin(Source(name, text), text.count("\n", 0, text.index("\0")) + 1)
        raise InputError(f"{place}: a NUL character is not allowed in a program")
    if not any(hint.search(text) for hint in _HINTS):
        return []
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
    return len(digits) < 40 and int(digits, 10 if digits.isdigit() else 0) in ASP_INTEGERS


def _comment_end(text: str, position: int) -> int:
    depth = 1
    for mark in _IN_COMMENT.finditer(text, position):
        depth += {"%*": 1, "*%": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
    return len(text)


def _place(name: str, match: re.Match[str]) -> str:
    return _origin(Source(name, match.string), match.string.count("\n", 0, match.start()) + 1)
