"""A world's program: its rules and background, the laws that they make, and edits to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from pysym.core.theory import ScoredRule
from pysym.errors import InputError
from pysym.files import digest
from pysym.induce.rules import mark
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.program import Signature
from pysym.logic.terms import Rule, Struct, atom
from pysym.solvers import encodings
from pysym.solvers.asp_source import refuse_unsafe
from pysym.worlds.laws.compiled import Dynamics
from pysym.worlds.laws.law import Law, topic
from pysym.worlds.laws.reading import RuleReader
from pysym.worlds.laws.scores import tally
from pysym.worlds.laws.transitions import StepCounts
from pysym.worlds.laws.wording import LawWording
from pysym.worlds.perceive.frame import Frame, in_order, xy
from pysym.worlds.preamble import after_preamble, with_replacements

Topics = Mapping[str, str]
"""The `mark` of each rule, and its `topic`."""

_FORMAT_1 = (
    "shift(Axis,(High-Low;Low-High)) :- wraps, bound(Axis,Low,High).",
    "outside(DX,DY) :- offset(DX,DY), anchor(X,_), bound(x,Low,High), not Low <= X+DX < High, not wraps.",  # noqa: E501
    "outside(DX,DY) :- offset(DX,DY), anchor(_,Y), bound(y,Low,High), not Low <= Y+DY < High, not wraps.",  # noqa: E501
)
"""How the first exports spelled the rules of `world.lp` for `shift(Axis,_)` and `outside`."""


@dataclass
class WorldProgram:
    """Making one compiles it, and raises an InputError if some rule cannot be run."""

    frame: Frame = field(default_factory=Frame)
    vocabulary: set[Signature] = field(default_factory=set)
    actions: tuple[int, ...] = ()
    background: str = ""
    """The user's own text."""
    rules: tuple[ScoredRule, ...] = ()
    adopted: frozenset[str] = frozenset()
    """The marks of the rules that a user gave."""
    closed: frozenset[str] = frozenset()
    """The topics on which a user has replaced a rule, so that learning must not bring it back."""
    bundled: tuple[str, ...] = ("world",)
    """The encodings that the rules run beside. Python has a fast copy of each."""
    excused: str = ""
    """The digest of a background that was stored before its rules were checked. What cannot be run
    of it is left out of plans, as it was then."""

    def __post_init__(self) -> None:
        refuse_unsafe(self.background, "background")
        rules = [scored.rule for scored in self.rules]
        self.reader = RuleReader(self.frame, self.vocabulary, self.background, rules)
        self.model = Dynamics(self.frame, self.reader.laws(self.rules, self.actions), self.actions)
        self.left_out: list[str] = []
        if self.actions and self.background:
            laws, faults = self.reader.background_laws(self.actions, self.is_fixture)
            self.model = Dynamics(self.frame, [*self.model.laws, *laws], self.actions)
            self.left_out = self.excuse(faults)

    def excuse(self, faults: list[str]) -> list[str]:
        """A note for each fault of an `excused` background. Of any other, the first is raised."""
        if faults and self.excused != digest(self.background.strip()):
            raise InputError(faults[0])
        return [f"Only queries use a rule of the background: {fault}." for fault in faults]

    def is_fixture(self, label: Struct) -> bool:
        """Whether no law puts the label anywhere."""
        return not self.model.makes(label)

    def topics(self) -> Topics:
        """What a stored model keeps, so that rules edited by hand are known when it is loaded."""
        return {mark(scored.rule): topic(*scored.rule) for scored in self.rules}

    def edited_from(self, before: Topics) -> Self:
        """The program with the rules that were not there before adopted, and left uncounted."""
        now = self.topics()
        if now == before:
            return self
        new, gone = now.keys() - before.keys(), before.keys() - now.keys()
        replaced = {now[key] for key in new} & {before[key] for key in gone}
        rules = (
            x._replace(support=None, errors=None) if mark(x.rule) in new else x for x in self.rules
        )
        closed = self.closed.intersection(now.values()) | replaced
        return replace(self, rules=tuple(rules), adopted=self.adopted | new, closed=closed)

    def only_adopted(self) -> tuple[ScoredRule, ...]:
        """The rules that outlast learning."""
        return tuple(scored for scored in self.rules if mark(scored.rule) in self.adopted)

    def with_laws(self, laws: Iterable[Law], evidence: StepCounts, wording: LawWording) -> Self:
        """The program with these laws after its rules, and with all of them counted."""
        rules = [scored._replace(support=None, errors=None) for scored in self.rules]
        for law in laws:
            rules.append(ScoredRule(Rule(law.heads[0], law.body), law.bits, 0, 0, wording.law(law)))
            rules += [ScoredRule(Rule(head, law.body), 0.0, 0, 0) for head in law.heads[1:]]
        program = replace(self, rules=tuple(rules))
        counts = tally(program.model, evidence)
        for law in program.model.laws:
            for k in law.sources:
                rules[k] = rules[k]._replace(support=counts[law, True], errors=counts[law, False])
        program.rules = tuple(rules)
        return program

    def glossed(self, wording: LawWording) -> tuple[ScoredRule, ...]:
        """The rules, the first of each law with that law in words."""
        words = {law.sources[0]: wording.law(law) for law in self.model.laws if law.sources}
        return tuple(x._replace(gloss=words.get(k, "")) for k, x in enumerate(self.rules))

    def preamble(self) -> str:
        """The part of a theory's background that comes before the user's."""
        offsets = in_order([*self.frame.offsets, *self.model.offsets])
        parts = [
            *(encodings.bundled(name).text for name in self.bundled),
            *map(format_rule, self.frame.program(self.vocabulary)),
        ]
        return "\n".join([*parts, format_facts(atom("offset", *xy(each)) for each in offsets), ""])

    def own_part(self, background: str) -> str:
        """The user's part of a theory's background. The preamble must be there unchanged."""
        preamble = self.preamble()
        if not self.actions and not background.startswith(preamble):
            raise InputError("a whole export needs its world: load its model, or call fit, first")
        if all(rule in background for rule in _FORMAT_1):
            lines = preamble.splitlines()
            kept = (line for line in lines if not line.startswith(("shift(Axis", "outside(")))
            preamble = "\n".join([*kept, *_FORMAT_1])
        return after_preamble(background, preamble, self.background)

    def with_replacements(self) -> Self:
        """The program with what the encodings in force add to the bundled ones, as background."""
        background = with_replacements(self.background, self.bundled)
        return self if background == self.background else replace(self, background=background)
