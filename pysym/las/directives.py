"""The directives of FastLAS's and ILASP's task files, taken out of the ASP around them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count
from typing import TypeVar

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError, did_you_mean
from pysym.las.task import (
    CONSTANT,
    NUMBER,
    VARIABLE,
    LasTask,
    ModeDeclaration,
    Modes,
    Ordering,
    PartialModel,
    PricedRule,
)
from pysym.logic.parser import parse_atom, parse_body, parse_statement, parse_term
from pysym.logic.printer import format_rule, format_term
from pysym.logic.program import is_value, subterms
from pysym.logic.terms import COMPARISONS, LARGEST, TUPLE, String, Struct, Term, variables
from pysym.solvers.asp_source import Source, evaluate, with_includes
from pysym.solvers.asp_text import STRING

T = TypeVar("T")

_MODES = {
    "modeh": "heads",
    "modeha": "choices",
    "modec": "conditions",
    "modeb": "bodies",
    "modeo": "preferences",
}
_LIMITS = {
    "maxv": "max_vars",
    "maxbl": "max_body",
    "minhl": "min_head",
    "maxhl": "max_head",
    "maxp": "levels",
    "max_penalty": "max_cost",
}
_COUNTED, _MOST_COUNTED = ("maxv", "maxp", "minhl"), 100
"""Limits that name so many things, each of which is made before the search starts."""
_OTHERS = ("constant", "weight", "bias", "final_bias", "disallow_multiple_head_variables")
_KNOWN = {*_MODES, *_LIMITS, *_OTHERS, "pos", "neg", "brave_ordering", "cautious_ordering"}
_CLINGOS = """count sum min max inf sup infimum supremum true false show const minimize minimise
    maximize maximise defined external program heuristic edge project include script end theory
    disjoint"""
_OPTIONS = {"positive", "negative", "symmetric", "anti_reflexive", "reflexive"}

_REMARK = r"%\*(?:[^%*]++|%\*(?s:.*?)\*%|\*(?!%)|%)*+\*%|%[^\n]*"
_INERT = rf"{STRING}|{_REMARK}"
_LONG_STRING = r'"(?:[^"\\]|\\.)*+"'
_START = re.compile(
    rf"{_INERT}|#(?!(?:{'|'.join(_CLINGOS.split())})\b)(?P<name>\w+)"
    r"|(?:^|(?<=\.))[ \t]*(?P<cost>\d+)\s*~",
    re.MULTILINE,
)
_REST = re.compile(rf'(?:[^."%{{]++|\.\.|(?<=\d)\.\d++(?=[,)])|{_LONG_STRING}|{_INERT}|\{{(?:[^{{}}"%]++|{_INERT}|\{{(?:[^{{}}"%]++|{_INERT})*+\}})*+\}})*+\.')  # fmt: skip  # noqa: E501
_WEIGHTS = re.compile(r"\s*\[[^\]]*\]")
_SEPARATOR = re.compile(rf'{_LONG_STRING}|{_INERT}|\{{[^{{}}"%]*+\}}|[(){{}},]')
_COMMENT = re.compile(rf"({_LONG_STRING})|{_REMARK}")


def has_directives(text: str) -> bool:
    """Whether ASP text has examples or modes in FastLAS's or ILASP's syntax."""
    if "#" not in text and "~" not in text:
        return False
    return any(found["name"] in _KNOWN or found["cost"] for found in _START.finditer(text))


def read_las(sources: Sequence[Source], deadline: Deadline = NEVER) -> LasTask:
    """One task from these files and those that they include. Lines keep their numbers."""
    reader = DirectiveReader(sources[0].name)
    reader.task.background = with_includes(sources, lambda source: reader.read(source, deadline))
    return reader.finished()


class DirectiveReader:
    """Gathers one task's directives from any number of files."""

    def __init__(self, name: str) -> None:
        self.task = LasTask(name, ())
        self._modes: Modes = self.task.modes
        self._file, self._line = name, 1
        self._signs_given: set[ModeDeclaration] = set()
        self._places: dict[tuple[str, str], str] = {}
        """Where each example and ordering was declared, by its kind and name."""
        self._limits: dict[str, str] = {}
        self._atoms = cache(_atoms)
        self.listed: list[Source] = []
        """The candidates that were listed outright, each on its line."""

    def read(self, source: Source, deadline: Deadline) -> Source:
        """Obey the directives, and give the rest."""
        self._file, self._line = source.name, 1
        text, kept, done, position = source.text, [], 0, 0
        while found := _START.search(text, position):
            position = found.end()
            if not found["name"] and not found["cost"]:
                continue
            deadline.check()
            self._line += text.count("\n", done, found.start())
            if not (rest := _REST.match(text, position)):
                raise InputError(
                    f"{self._where}: {found[0].strip()} has no end: check its brackets"
                )
            position = rest.end()
            if found["cost"] and (weights := _WEIGHTS.match(text, position)):
                position = weights.end()
            try:
                self._obey(found, text[found.end() : position], deadline)
            except InputError as error:
                raise InputError(f"{self._where}: {error}") from None
            lines = text.count("\n", found.start(), position)
            kept += [text[done : found.start()], "\n" * lines]
            self._line, done = self._line + lines, position
        return Source(source.name, "".join([*kept, text[done:]]).rstrip())

    def finished(self) -> LasTask:
        """The task, read as the tool that it was written for would read it."""
        modes, names = self._modes, {example.name: example for example in self.task.examples}
        scores = any("penalty" in text for _, text in modes.scoring + modes.final_scoring)
        placeholders = {
            t.name for m in modes.declared for t in subterms(m.atom) if type(t) is Struct
        }
        declares_not = any(not mode.positive for mode in set(modes.bodies) - self._signs_given)
        modes.typed_by_background = scores or declares_not or NUMBER in placeholders
        if modes.typed_by_background:
            modes.bodies = [mode._replace(recall=None) for mode in modes.bodies]
            modes.max_body = modes.max_body if "maxbl" in self._limits else None
        else:
            for kind in (modes.bodies, modes.preferences):
                kind[:] = [m if m in self._signs_given else m._replace(negative=True) for m in kind]
        if modes.min_head > modes.max_head and "maxhl" in self._limits:
            raise InputError(f"{self._limits['maxhl']}: #maxhl is less than #minhl")
        modes.max_head = max(modes.min_head, modes.max_head)
        given = (_LIMITS[name] for name in ("maxv", "maxbl") if name in self._limits)
        self.task.limits = {name: getattr(modes, name) for name in given}
        for ordering in self.task.orderings:
            for side in (ordering.first, ordering.second):
                if side not in names or not names[side].positive:
                    where = self._places["ordering", ordering.name]
                    raise InputError(f"{where}: {side} is not the name of a #pos example")
        return self.task

    @property
    def _where(self) -> str:
        return f"{self._file}:{self._line}"

    def _obey(self, found: re.Match[str], rest: str, deadline: Deadline) -> None:
        name, modes = found["name"], self._modes
        if found["cost"]:
            rule = parse_statement(rest)
            modes.listed.append(PricedRule(rule, _whole(found["cost"], least=0)))
            self.listed.append(Source(self._file, "\n" * (self._line - 1) + format_rule(rule)))
            return
        if name not in _KNOWN:
            raise InputError(f"pysym cannot honour #{name}{did_you_mean(name, _KNOWN)}")
        inside = rest[:-1].strip()
        if not inside.endswith(")") or not inside.startswith("("):
            inside = _code(inside)
        if name == "disallow_multiple_head_variables":
            if inside:
                raise InputError(f"expected #{name}.")
            modes.one_head_variable = True
            return
        if not inside.startswith("(") or not inside.endswith(")"):
            raise InputError(f"expected #{name}(...).")
        arguments = _arguments(inside[1:-1])
        if name in ("pos", "neg"):
            self._example(name, arguments, rest)
        elif name.endswith("_ordering"):
            self._ordering(name, list(map(_code, arguments)))
        elif name in _MODES:
            self._mode(name, list(map(_code, arguments)))
        elif name in _LIMITS:
            limit = _whole(_exactly(1, arguments)[0], least=0)
            if name in _COUNTED and limit > _MOST_COUNTED:
                raise InputError(f"#{name} may be at most {_MOST_COUNTED}")
            setattr(modes, _LIMITS[name], limit)
            self._limits[name] = self._where
        elif name == "constant":
            kind, value = _exactly(2, arguments)
            modes.constants.setdefault(str(_ground(kind)), []).extend(_spread(value, deadline))
        elif name == "weight":
            modes.weights += _spread(_exactly(1, arguments)[0], deadline)
        else:
            (quoted,) = map(_code, _exactly(1, arguments))
            if not quoted.startswith('"') or not isinstance(
                program := parse_term(quoted), str | String
            ):
                raise InputError(f'expected #{name}("a program in quotes").')
            text = program.text if isinstance(program, String) else program
            above = self._line - 1 + rest.count("\n", 0, rest.find(quoted))
            scoring = modes.scoring if name == "bias" else modes.final_scoring
            scoring.append(Source(self._file, "\n" * above + text))

    def _example(self, sign: str, arguments: list[str], text: str) -> None:
        label = "" if _code(arguments[0]).startswith("{") else _code(arguments.pop(0))
        name, weight = self._label(label, "example")
        sets = [_braced(each) for each in arguments]
        if len(sets) not in (2, 3):
            raise InputError(
                f"expected #{sign}(Name@Weight, {{Inclusions}}, {{Exclusions}}, {{Context}})"
            )
        includes, excludes = map(self._atoms, sets[:2])
        context = sets[2] if len(sets) == 3 else ""
        check_end(context)
        line = self._line + text.count("\n", 0, text.rfind(context))
        self.task.examples.append(
            PartialModel(name, includes, excludes, context, weight, sign == "pos", self._file, line)
        )

    def _ordering(self, kind: str, arguments: list[str]) -> None:
        operator = arguments.pop() if arguments[-1] in COMPARISONS else "<"
        name, weight = self._label(arguments.pop(0) if len(arguments) == 3 else "", "ordering")
        first, second = map(_name, _exactly(2, arguments))
        cautious = kind.startswith("cautious")
        self.task.orderings.append(Ordering(name, first, second, operator, cautious, weight))

    def _label(self, label: str, kind: str) -> tuple[str, int | None]:
        """The name and the weight. What has no name is called by its place."""
        name, weighted, weight = label.rpartition("@")
        if not weighted or '"' in weight:
            name, weighted = label, ""
        if not (name := name.strip()):
            names = chain([self._where], (f"{self._where}#{n}" for n in count(2)))
            name = next(each for each in names if (kind, each) not in self._places)
        elif not name.isidentifier():
            name = _name(name)
        if (kind, name) in self._places:
            raise InputError(f"{name} already names the {kind} at {self._places[kind, name]}")
        self._places[kind, name] = self._where
        return name, _whole(weight, least=1) if weighted else None

    def _mode(self, kind: str, arguments: list[str]) -> None:
        recall = _whole(arguments.pop(0), least=1) if arguments[0].isdigit() else None
        if len(arguments) not in (1, 2):
            raise InputError(f"expected #{kind}(Recall, Atom, (Options))")
        (literal,) = parse_body(arguments[0])
        options = set(map(_code, _arguments(arguments[1].strip("()")))) if arguments[1:] else set()
        for option in sorted(options - _OPTIONS):
            raise InputError(
                f"pysym cannot honour the option {option}{did_you_mean(option, _OPTIONS)}"
            )
        if any(variables(literal.atom)):
            raise InputError("a mode has var(type) and const(type), not variables")
        for term in subterms(literal.atom):
            if type(term) is Struct and term.name in (VARIABLE, CONSTANT, NUMBER):
                if term is not literal.atom and len(term.args) != 1:
                    raise InputError(f"expected {term.name}(type), not {term}")
                if term is literal.atom and isinstance(term.args[0] if term.args else 0, str):
                    raise InputError(f"{term} stands for a term; put it inside an atom")
        format_term(Struct(TUPLE, literal.atom.args))  # it refuses numbers that clingo lacks
        if options & {"symmetric", "anti_reflexive"} and len(literal.atom.args) != 2:
            raise InputError("symmetric and anti_reflexive are for atoms with two arguments")
        if kind in ("modeh", "modeha") and (literal.negated or literal.atom.name in COMPARISONS):
            raise InputError(f"{literal} cannot be the head of a rule")
        negative = literal.negated or "negative" in options
        mode = ModeDeclaration(
            literal.atom,
            recall,
            not literal.negated and (not negative or "positive" in options),
            negative,
            "symmetric" in options,
            "anti_reflexive" in options,
            self._where,
        )
        if options & {"positive", "negative"}:
            self._signs_given.add(mode)
        getattr(self._modes, _MODES[kind]).append(mode)


def _arguments(text: str) -> list[str]:
    """The text cut at each comma that is outside brackets, strings and comments."""
    return list(_pieces(text))


def _pieces(text: str) -> Iterator[str]:
    depth, start = 0, 0
    for mark in _SEPARATOR.finditer(text):
        if mark[0] in ("(", "{"):
            depth += 1
        elif mark[0] in (")", "}"):
            depth -= 1
        elif mark[0] == "," and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]


def _code(text: str) -> str:
    return (_COMMENT.sub(lambda found: found[1] or "", text) if "%" in text else text).strip()


def _braced(text: str) -> str:
    code = _code(text)
    if not code.startswith("{") or not code.endswith("}"):
        raise InputError(f"expected {{...}}, not {code[:30]!r}")
    stripped = text.strip()
    return stripped[1:-1] if stripped.startswith("{") and stripped.endswith("}") else code[1:-1]


def ground_atom(given: str | Struct) -> Struct:
    """One atom of an example."""
    if not isinstance(given, str | Struct):
        raise InputError(f"expected an atom such as 'fly(a)', not {given!r:.40}")
    found = parse_atom(given) if isinstance(given, str) else given
    if any(variables(found)):
        raise InputError(f"the example's atom {given} has a variable")
    format_term(found)  # it refuses numbers that clingo lacks
    return found


def check_end(context: str) -> None:
    """Refuse a context that would run on into whatever is solved after it."""
    if _code(context)[-1:] not in ("", ".", "]"):
        raise InputError("the last statement of the context has no full stop")


def _atoms(text: str) -> tuple[Struct, ...]:
    """An example's inclusions or exclusions."""
    return tuple(map(ground_atom, filter(None, map(_code, _arguments(text)))))


def _name(text: str) -> str:
    return text if text.isidentifier() else format_term(_ground(text))


def _ground(text: str) -> Term:
    if any(variables(term := parse_term(text))):
        raise InputError(f"{text.strip()} has a variable")
    format_term(term)  # it refuses numbers that clingo lacks
    return term


def _spread(text: str, deadline: Deadline) -> list[Term]:
    """What a term stands for, which may have intervals or arithmetic."""
    if ".." not in text and is_value(term := _ground(text)):
        return [term]
    source = Source("the term", f"value({text}\n).")
    try:
        found = evaluate([source], deadline=deadline, only=[("value", 1)]).atoms
    except LimitError:
        raise
    except InputError:
        raise InputError(f"{text.strip()[:40]} is not a term with a value") from None
    return [each.args[0] for each in found]


def _whole(text: str, least: int) -> int:
    if (
        not (digits := _code(text)).isdecimal()
        or len(digits) > 10
        or not least <= int(digits) <= LARGEST
    ):
        raise InputError(f"expected a whole number from {least} up, not {digits[:30]!r}")
    return int(digits)


def _exactly(number: int, items: Sequence[T]) -> Sequence[T]:
    if len(items) != number:
        raise InputError(f"expected {number} argument{'s' if number > 1 else ''}, not {len(items)}")
    return items
