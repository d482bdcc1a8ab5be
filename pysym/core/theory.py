"""`Theory`: what every learner learns, and how it is printed, saved and loaded."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pysym
from pysym.errors import InputError
from pysym.files import StrPath, parse_json, read_text, write_text
from pysym.logic.parser import parse_rule
from pysym.logic.printer import format_comment, format_rule
from pysym.logic.terms import Dialect, Rule, Struct
from pysym.logic.translate import declarations

if TYPE_CHECKING:
    from pysym.core.query import Proof

FORMAT = 1
_SURROGATE = r"[\ud800-\udfff]"

Facts = Iterable[str | Struct]


class ScoredRule(NamedTuple):
    rule: Rule
    bits: float
    support: int
    """How many examples the rule gets right."""
    errors: int
    """How many it gets wrong."""
    gloss: str = ""
    """The rule in the learner's own plain words, printed above it."""


@dataclass(frozen=True)
class Theory:
    """A logic program with its figures. `str(theory)` is the program."""

    rules: tuple[ScoredRule, ...]
    learner: str
    """Which kind of learner made it, and can take it up again."""
    dialect: Dialect = "asp"
    background: str = field(default="", repr=False)
    """The program that the rules run beside."""
    data_bits: float = 0.0
    """L(D|T): the cost of what the rules get wrong."""
    raw_bits: float = 0.0
    """The cost of the same data with no rules."""
    notes: tuple[str, ...] = ()
    """What a reader should know, printed as comments."""
    tabled: tuple[tuple[str, int], ...] = ()
    """The predicates that Prolog must table for the rules to terminate."""
    figures: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Input hashes and the seed. Saving adds the versions."""
    state: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Whatever else, as JSON data, the learner needs to go on from here."""

    @property
    def theory_bits(self) -> float:
        return sum(scored.bits for scored in self.rules)

    @property
    def bits(self) -> float:
        return self.theory_bits + self.data_bits

    @property
    def compression(self) -> float:
        """The data's bits without the theory, over its bits with it."""
        return self.raw_bits / self.bits if self.bits else 1.0

    @property
    def size(self) -> int:
        """The number of literals."""
        return sum(scored.rule.size for scored in self.rules)

    def __str__(self) -> str:
        summary = (
            f"{len(self.rules)} rule{'s' * (len(self.rules) != 1)}, {self.size} literals;"
            f" {self.theory_bits:.1f} bits + {self.data_bits:.1f} bits of exceptions;"
            f" compression {self.compression:.2f}x"
        )
        lines = [format_comment(note) for note in (*self.notes, summary)]
        if self.dialect == "prolog":
            lines += declarations("table", self.tabled)
        for rule, bits, support, errors, gloss in self.rules:
            lines += [format_comment(gloss)] * bool(gloss)
            figures = f"support {support}, errors {errors}, {bits:.1f} bits"
            lines.append(f"{format_rule(rule, self.dialect)}  % {figures}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from html import escape

        rows = "".join(
            f'<tr><td style="text-align:left">{escape(gloss) + "<br>" if gloss else ""}'
            f"<code>{escape(format_rule(rule, self.dialect))}</code></td>"
            f"<td>{support}</td><td>{errors}</td><td>{bits:.1f}</td></tr>"
            for rule, bits, support, errors, gloss in self.rules
        )
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return (
            f"{notes}<table><tr><th>rule</th><th>support</th><th>errors</th><th>bits</th></tr>"
            f"{rows}</table><p>{self.bits:.1f} bits; compression {self.compression:.2f}x</p>"
        )

    def query(self, goal: str, facts: Facts = ()) -> list[dict[str, Any]]:
        """Ask Prolog: the bindings of each answer. `facts` hold for this query alone."""
        from pysym.core.query import answers

        return answers(self, goal, facts)

    def why(self, goal: str, facts: Facts = ()) -> "Proof | None":
        """A proof tree of the goal, or None if it does not hold."""
        from pysym.core.query import why

        return why(self, goal, facts)

    def why_not(self, goal: str, facts: Facts = ()) -> list[str]:
        """For each rule that could give the goal, the literal that blocks it."""
        from pysym.core.query import why_not

        return why_not(self, goal, facts)

    def to_data(self) -> dict[str, Any]:
        """The theory as JSON data: the stored format."""
        versions = {"pysym": pysym.__version__, "python": sys.version.split()[0]}
        if clingo := sys.modules.get("clingo"):
            versions["clingo"] = clingo.__version__
        return {
            "format": FORMAT,
            "learner": self.learner,
            "dialect": self.dialect,
            "rules": [
                {**scored._asdict(), "rule": format_rule(scored.rule, self.dialect)}
                for scored in self.rules
            ],
            "tabled": [list(signature) for signature in self.tabled],
            "size": self.size,
            "theory_bits": self.theory_bits,
            "data_bits": self.data_bits,
            "raw_bits": self.raw_bits,
            "compression": self.compression,
            "notes": list(self.notes),
            "figures": dict(self.figures),
            "provenance": {"versions": versions, **self.provenance},
            "background": self.background,
            "state": dict(self.state),
        }

    @classmethod
    def from_data(cls, data: Any, where: str = "model") -> "Theory":
        """The inverse of `to_data`. It parses the rules and runs nothing."""
        if not isinstance(data, dict) or not isinstance(data.get("format"), int):
            raise InputError(f"{where}: not a pysym model")
        if data["format"] > FORMAT:
            raise InputError(f"{where}: model format {data['format']} needs a newer pysym")
        try:
            dialect = data["dialect"]
            if dialect not in ("asp", "prolog"):
                raise ValueError(f"unknown dialect {dialect!r}")
            rules = tuple(
                ScoredRule(
                    parse_rule(row["rule"], dialect),
                    float(row["bits"]),
                    int(row["support"]),
                    int(row["errors"]),
                    str(row["gloss"]),
                )
                for row in data["rules"]
            )
            return cls(
                rules,
                learner=str(data["learner"]),
                dialect=dialect,
                background=str(data["background"]),
                data_bits=float(data["data_bits"]),
                raw_bits=float(data["raw_bits"]),
                notes=tuple(map(str, data["notes"])),
                tabled=tuple((str(name), int(arity)) for name, arity in data["tabled"]),
                figures=dict(data["figures"]),
                provenance=dict(data["provenance"]),
                state=dict(data["state"]),
            )
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{where}: damaged model: {cause}") from None

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, atomically."""
        write_text(path, json.dumps(self.to_data(), indent=1, ensure_ascii=False) + "\n")

    def export(self, path: StrPath) -> None:
        """Save the model, and beside it programs that plain clingo and swipl load."""
        from pysym.core.saving import export

        export(self, Path(path))


def load(path: StrPath) -> Theory:
    """Read a saved model. `FILE#NAME` picks one from a file that holds several by name."""
    file, name = str(path), ""
    if not Path(path).exists() and "#" in file:
        file, _, name = file.rpartition("#")
    data = parse_json(text := read_text(file), file)
    if "\\ud" in text.lower() and re.search(_SURROGATE, json.dumps(data, ensure_ascii=False)):
        raise InputError(f"{file}: damaged model: it holds half of a Unicode character")
    if isinstance(data, dict) and isinstance(models := data.get("models"), dict):
        if name not in models:
            raise InputError(f"{file} holds several models: add #NAME, one of {', '.join(models)}")
        data = models[name]
    return Theory.from_data(data, str(path))
