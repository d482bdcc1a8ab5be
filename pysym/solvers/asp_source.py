"""Solving users' ASP text in the limited child process.

`evaluate`, `consequences` and `optimise` take any text, checked or not, and name its faults by file
and line. The child stays for the next call, so a call costs little more than its solving.
"""

import json
import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError
from pysym.files import StrPath
from pysym.logic.parser import parse_atom, parse_term
from pysym.logic.printer import is_name
from pysym.logic.terms import Struct, Term
from pysym.progress import waiting
from pysym.solvers import plain_facts
from pysym.solvers.asp_text import Source as Source
from pysym.solvers.asp_text import computing, constant_names, fault, locate
from pysym.solvers.asp_text import join as join
from pysym.solvers.asp_text import labelled as labelled
from pysym.solvers.asp_text import read_sources as read_sources
from pysym.solvers.asp_text import refuse_unsafe as refuse_unsafe
from pysym.solvers.asp_text import statements as statements
from pysym.solvers.asp_text import with_includes as with_includes
from pysym.solvers.optimum import Optimum
from pysym.solvers.worker import Worker

GROUNDING_SECONDS = 60
GROUNDING_BYTES = 2 << 30
_FACTS_A_SHARE = 40 << 20
"""Each so many characters of plain facts earn those limits once more."""
_REUSABLE_SHARE = 0.25
"""clingo never frees a symbol, so a child that has used this share of its memory is replaced."""
_GRACE_SECONDS = 0.5
"""How long past a deadline a cancelled search has to hand over its best answer set."""
_SMALL_PROGRAM, _SMALL_GROUNDING = 10_000, 20_000
"""The most characters, and rule instances, that ground in less time than a child takes to start."""
_ATOMS_PER_CHECK = 10_000
_ONE_ANSWER_SET = ("--models=2", "--opt-mode=ignore")
_SERVE = "import sys; sys.path += sys.argv[1:]; from pysym.solvers.grounder import main; main()"

_idle: list[Worker] = []
"""Children that wait for a request. There is one, unless threads have asked at the same time."""
_atom = lru_cache(maxsize=1 << 14)(parse_atom)

_OVERFLOWS = "overflows clingo's 32-bit integers; use smaller units, or a .pl background"


class NoAnswerSetError(InputError):
    """A program that must have one answer set has none."""


class SeveralAnswerSetsError(InputError):
    """A program that must have one answer set has more."""


class Evaluation(NamedTuple):
    atoms: list[Struct]
    """The one answer set, whatever `#show` says."""
    undefined: dict[str, str]
    """Each `name/arity` that a body uses and nothing defines, with its `file:line`."""


class PrintedAnswerSet(NamedTuple):
    lines: str
    """An atom on each."""
    undefined: dict[str, str]

    @property
    def text(self) -> str:
        """The atoms as facts."""
        return self.lines.replace("\n", ".\n") + "." if self.lines else ""

    def atoms(self) -> list[Struct]:
        return _atoms(self.lines, NEVER)


def read_background(paths: Iterable[StrPath]) -> str:
    """Users' files as one program that is known to parse and, on its own, to ground."""
    sources = read_sources(paths)
    if sources:
        _run(sources, only=[])
    return labelled(sources)


def evaluate(
    sources: Sequence[Source],
    constants: Mapping[str, object] | None = None,
    deadline: Deadline = NEVER,
    only: Sequence[tuple[str, int]] | None = None,
) -> Evaluation:
    """The one answer set of the sources. With `only`, just the atoms of those predicates."""
    reply = _run(sources, constants=constants, deadline=deadline, only=only, nearby=True)
    undefined = {name: locate(place, sources)[:-1] for name, place in reply["undefined"]}
    return Evaluation(_atoms(_only_model(reply["models"], sources), deadline), undefined)


def beside_facts(
    sources: Sequence[Source],
    facts: Sequence[str],
    constants: Mapping[str, object],
    deadline: Deadline,
    only: Sequence[tuple[str, int]] | None = None,
    hidden: Sequence[tuple[str, int]] = (),
) -> PrintedAnswerSet:
    """As `evaluate`, beside blocks of printed facts, which raise the limits by what they take.

    The sources must have no `#show`. The predicates in `hidden` are left out of the answer.
    """
    extra = {"facts": facts} if only is not None else {"facts": facts, "hidden": hidden}
    with waiting("grounding"):
        reply = _run(
            sources, "", _ONE_ANSWER_SET, constants, deadline, only, shown=True, extra=extra
        )
    undefined = {name: locate(place, sources)[:-1] for name, place in reply["undefined"]}
    return PrintedAnswerSet(_only_model(reply["models"], sources), undefined)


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
    only: Sequence[tuple[str, int]] | None = None,
) -> list[Struct] | None:
    """The shown atoms, or `only` these predicates', of some answer set; None if there is none."""
    options = ["--models=1", "--opt-mode=ignore", "--warn=none"]
    models = _run(sources, own, options, constants, deadline, only, shown=True)["models"]
    return _atoms(models[0], deadline) if models else None


def computes(sources: Sequence[Source]) -> bool:
    """Whether the sources have arithmetic, which only the child can check for overflow."""
    return any(computing(source, frozenset()) for source in sources)


def answer_sets(
    sources: Sequence[Source],
    own: str = "",
    limit: int = 0,
    options: Sequence[str] = (),
    constants: Mapping[str, object] | None = None,
    deadline: Deadline = NEVER,
    only: Sequence[tuple[str, int]] | None = None,
) -> list[list[Struct]]:
    """The shown atoms of each answer set of the sources and `own`, up to `limit` (0: all)."""
    options = [f"--models={limit}", "--warn=none", *options]
    models = _run(sources, own, options, constants, deadline, only, shown=True)["models"]
    return [_atoms(model, deadline) for model in models]


def printed_answer_sets(
    sources: Sequence[Source], limit: int, constants: Mapping[str, object], deadline: Deadline
) -> list[str]:
    """What each answer set shows, in no order, with commas between. Quick for very many atoms."""
    options = [f"--models={limit}", "--opt-mode=ignore", "--warn=none"]
    return list(_run(sources, "", options, constants, deadline, shown=True, raw=True)["models"])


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
    nearby: bool = False,
    raw: bool = False,
    extra: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The child's reply. With `seconds` it searches that long, and keeps its last answer set.

    With `nearby`, no child is started for a program that is sure to take less time than that.
    """
    settings = [f"{name}={value}" for name, value in (constants or {}).items()]
    definitions = [Source(f"-c {setting}", f"#const {setting}.") for setting in settings]
    defined = frozenset(
        name for _, text in [*sources, *definitions] for name in constant_names(text)
    )
    arithmetic, above = [], 0
    for source in [*sources, *definitions]:
        deadline.check()
        for line, text in computing(source, defined):
            if source in definitions or set(constants or ()).isdisjoint(constant_names(text)):
                arithmetic.append((above + line, text))
        above += source.text.count("\n") + 1
    request = {
        "program": join(sources) + own,
        "options": [*options, *(f"--const={setting}" for setting in settings)],
        "arithmetic": arithmetic,
        "only": only,
        "shown": shown,
        "seconds": seconds,
        "raw": raw,
        **(extra or {}),
    }
    if nearby and not (_idle or arithmetic or constants) and _is_small(join(sources)):
        from pysym.solvers.grounder import reply_to

        reply = reply_to(request)
    else:
        reply = _ask(request, f"grounding {_names(sources)}", deadline)
    if "overflow" in reply:
        line, what, _ = reply["overflow"]
        place = locate(f"<block>:{line}:1:", [*sources, *definitions])
        raise InputError(f"{place} {what} {_OVERFLOWS}")
    if "error" in reply:
        raise InputError(fault(reply["error"], sources))
    return reply


def _is_small(program: str) -> bool:
    if len(program) > _SMALL_PROGRAM:
        return False
    from pysym.solvers.asp_graph import grounding_bound

    return grounding_bound(program) <= _SMALL_GROUNDING


def _ask(request: Mapping[str, Any], job: str, deadline: Deadline) -> dict[str, Any]:
    room = sum(map(len, request.get("facts", ()))) // _FACTS_A_SHARE
    child = new_child(GROUNDING_BYTES * (1 + room)) if room else _child()
    child.name = job
    try:
        child.send(json.dumps(request))
        reply: dict[str, Any] = json.loads(child.receive(deadline, GROUNDING_SECONDS * (1 + room)))
        if "memory" in reply:
            raise LimitError(
                f"{job} passed the limit of {child.memory / 2**30:.2g} GB: is it endless?"
            )
    except BaseException:
        child.close()
        if child.status == -signal.SIGFPE:
            raise InputError(f"{job}: {-(2**31)} divided by -1 {_OVERFLOWS}") from None
        raise
    if not room and reply["bytes"] < _REUSABLE_SHARE * child.memory:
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
    return new_child()


def new_child(memory: int = 0) -> Worker:
    """A limited child that serves `pysym.solvers.grounder`."""
    # Without `site` it starts in half the time, and finds the modules that this process found.
    path = [str(Path(__file__).parents[2]), *filter(None, map(str, sys.path))]
    return Worker([sys.executable, "-PSc", _SERVE, *path], "", memory or GROUNDING_BYTES)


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
            args = plain_facts.arguments(inside)
            if inside and name.isidentifier() and ",".join(args) == inside:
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
