"""The program beside a labeler's patterns: `first_match.lp`, and what a user knows of signals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError
from pysym.induce.background import DECIDED_BY, OUTCOME, ParsedBackground, deciders, parsed
from pysym.labels.history import History, Lookout
from pysym.labels.signals import DERIVED, Features, signal_facts, stored_features
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_facts
from pysym.logic.program import Signature, Statement, atoms
from pysym.logic.terms import ANY, Rule, Struct, Term, Var, atom
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_source import Source
from pysym.tabular.checks import Check
from pysym.tabular.literals import ARITIES, ROW, SIDES
from pysym.tabular.scales import scales_in, unclipped

GIVEN = frozenset(ARITIES.items())
"""The predicates that come from a signal."""


class DerivationError(InputError):
    """The background fails on one of some signals."""


@dataclass(frozen=True)
class LabelBackground:
    """Its texts are stored. They are parsed, and solved in the limited child, only when used."""

    knowledge: str = ""
    first_match: str = ""
    """A replacement for the bundled file, if there is one."""
    lookout: Lookout = field(default_factory=Lookout)
    history: History | None = field(default=None, compare=False)
    """Where the looks are made."""

    @property
    def text(self) -> str:
        """The background of the theory."""
        return self._runner + self._looking + self.knowledge

    def edited(self, text: str) -> "LabelBackground":
        """The inverse of `text`."""
        if self._runner not in text:
            raise InputError("leave first_match.lp as it was exported; --encodings replaces it")
        looking = encodings.bundled("look_back").text
        return replace(self, knowledge=text.replace(self._runner, "", 1).replace(looking, "", 1))

    def check(self) -> None:
        """Refuse a program whose answers for one signal could depend on the others in a batch."""
        own = {*parsed(self._runner, "first_match.lp").mentions, ("label", 2)}
        for name, arity in sorted(own & GIVEN):
            raise InputError(f"first_match.lp may read only rule/3, not {name}/{arity}")
        own |= parsed(self._looking).mentions - GIVEN
        for name, arity in sorted(own.intersection(self._program.mentions)):
            raise InputError(f"the background cannot use {name}/{arity}, which the patterns need")
        for statement in self._program.statements:
            if cause := _fault(statement, self.predicates | GIVEN):
                raise InputError(f"in the background, {cause}: {statement.text}")
        given = {f"{name}/{arity}" for name, arity in GIVEN}
        for predicate, place in asp_source.evaluate([self._source]).undefined.items():
            if predicate not in given:
                raise InputError(f"{place}: nothing defines {predicate}")

    @cached_property
    def predicates(self) -> frozenset[Signature]:
        """Those that it derives from a signal."""
        graph = self._program.graph
        return frozenset(each for each in graph.uses if graph.below(each) & GIVEN) - GIVEN

    @property
    def features(self) -> set[str]:
        """Those that it names."""
        return {name for used in self._readings if isinstance(name := used.args[1], str)}

    def mentions(self, signature: Signature) -> bool:
        """Whether the user's knowledge defines or reads a predicate."""
        return signature in self._program.mentions

    def constant_facts(self, called: set[Signature]) -> list[Rule]:
        """What holds of these predicates whatever the signal."""
        if wanted := sorted(filter(self.mentions, called - self.predicates - GIVEN)):
            return list(map(Rule, asp_source.evaluate([self._source], only=wanted).atoms))
        return []

    def extend(self, signals: Sequence[Features]) -> Sequence[Features]:
        """The signals, each with its looks, and the atoms derived of it under the key `DERIVED`."""
        signals = self._derived(signals)
        if self.lookout.names and self.history:
            return self.history.looked_back(signals, self.lookout)
        return signals

    def _derived(self, signals: Sequence[Features]) -> Sequence[Features]:
        if not self.knowledge or not signals or DERIVED in signals[0]:
            return signals
        found: dict[Term, set[str]] = {row: set() for row in range(1, len(signals) + 1)}
        try:
            facts = format_facts(unclipped(self.facts(signals), self.knowledge))
            # JSON can hold half of a character, which clingo cannot.
            sources = [self._source, Source("the signals", facts.encode(errors="replace").decode())]
            derived = asp_source.evaluate(sources, only=sorted(self.predicates)).atoms
        except InputError as error:
            raise DerivationError(error) from None
        for name, (row, *rest) in derived:
            found[row].add(str(atom(name, ROW, *rest)))
        pairs = zip(signals, found.values(), strict=True)
        return [{**signal, DERIVED: frozenset(held)} for signal, held in pairs]

    def stored(self, texts: Sequence[str]) -> Sequence[Features]:
        """Signals from their stored form, extended."""
        return self.extend(list(map(stored_features, texts)))

    def facts(self, signals: Sequence[Features]) -> list[Struct]:
        """The facts of the signals, named 1, 2, ..., that the user's knowledge may read."""
        read, names = self._readings, self.features
        if any(used.args[1] not in names for used in read):
            names = names.union(*signals)
        kinds, scales = {used.name for used in read}, scales_in(self.knowledge)
        return signal_facts(signals, sorted(names), kinds, dict.fromkeys(names, scales))

    def first(self, holds: NDArray[np.bool_], labels: Sequence[str]) -> NDArray[np.intp]:
        """For each row, the column of the rule that decides it, or -1."""
        if self._runner == encodings.bundled("first_match").text:
            return np.where(holds.any(axis=1), holds.argmax(axis=1), -1)
        pairs = (np.argwhere(holds) + 1).tolist()
        facts = [atom("rule", n, row, labels[n - 1]) for row, n in pairs]
        sources = [Source("first_match.lp", self.first_match), Source("rules", format_facts(facts))]
        answer = asp_source.evaluate(sources, only=[DECIDED_BY, OUTCOME]).atoms
        applying = {atom("decided_by", *pair) for pair in pairs}
        answer = [each for each in answer if each.signature == OUTCOME or each in applying]
        found = deciders(answer, list(enumerate(labels, 1)))
        return np.array([found.get(row, -1) for row in range(1, len(holds) + 1)], np.intp)

    def lacks(self, checks: Sequence[Check]) -> str:
        """The first of the checks that calls a predicate that is not derived here, if any."""
        for check in checks:
            if check.kind == "derived" and parse_atom(check.value).signature not in self.predicates:
                return str(check)
        return ""

    @property
    def _runner(self) -> str:
        return self.first_match or encodings.bundled("first_match").text

    @property
    def _looking(self) -> str:
        return encodings.bundled("look_back").text if self.lookout.names else ""

    @property
    def _source(self) -> Source:
        return Source("background", self.knowledge)

    @cached_property
    def _readings(self) -> list[Struct]:
        return [g for g in self._program.goals if g.signature in GIVEN and g.name != "row"]

    @cached_property
    def _program(self) -> ParsedBackground:
        return parsed(self.knowledge)


def _fault(statement: Statement, of_signals: frozenset[Signature]) -> str:
    """Why a statement cannot be run on many signals at once, if it cannot."""
    head, body, _, chosen = statement
    used = [each for each, _ in atoms(body)]
    about = [each for each in (head, *used) if each and each.signature in of_signals]
    if not about:
        return ""
    if head and head.signature in GIVEN:
        return f"{head.name} comes from the signal, and cannot be defined"
    if not head or chosen:
        return "a constraint or a choice cannot depend on the signal"
    for each in about:
        if each.name in ("date", *SIDES) and each.signature in GIVEN:
            return f"{each} is not given: read value/3, number/3 or scaled/4"
        if each.signature == ("missing", 2) and not isinstance(each.args[1], str):
            return f"{each} must name its feature; `not value(R,Column,_)` need not"
        if each.signature == ("scaled", 4) and not isinstance(each.args[2], int):
            return f"{each} must give its decimal places as an integer"
    row = head.args[0] if head.args else None
    if (
        not isinstance(row, Var)
        or row == ANY
        or any(each.args[:1] != (row,) for each in about)
        or _occurrences(row, (head, body)) != len(about)
    ):
        return "one variable must stand for the signal, and only as the first argument of its atoms"
    return ""


def _occurrences(variable: Var, part: object) -> int:
    if isinstance(part, tuple):
        return sum(_occurrences(variable, each) for each in part)
    return int(part == variable)
