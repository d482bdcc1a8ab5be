"""A task: a background, examples with contexts, and the modes that say what may be learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pysym.logic.terms import Rule, Struct, Term
from pysym.solvers.asp_source import Source

VARIABLE, CONSTANT, NUMBER = "var", "const", "num_var"
"""The placeholders of a mode. Each has a type as its one argument."""


class PartialModel(NamedTuple):
    """An example. A positive one must be extended by some answer set, a negative one by none."""

    name: str
    includes: tuple[Struct, ...]
    excludes: tuple[Struct, ...]
    context: str = ""
    """A program that holds for this example alone."""
    weight: int | None = None
    """The penalty for leaving it uncovered. With none, it must be covered."""
    positive: bool = True
    file: str = ""
    line: int = 1
    """Where its context starts."""

    @property
    def source(self) -> Source:
        """The context, on the lines that it has in its file."""
        return Source(self.file or self.name, "\n" * (self.line - 1) + self.context)


class Ordering(NamedTuple):
    """How the costs of two positive examples' answer sets compare: in some pair, or in every."""

    name: str
    first: str
    second: str
    operator: str = "<"
    cautious: bool = False
    weight: int | None = None


class ModeDeclaration(NamedTuple):
    """An atom with placeholders, and how a rule may use it."""

    atom: Struct
    recall: int | None = None
    """How many times at most in one rule."""
    positive: bool = True
    negative: bool = False
    symmetric: bool = False
    anti_reflexive: bool = False
    where: str = ""


class PricedRule(NamedTuple):
    rule: Rule
    cost: int
    """Its length in literals, or what the task's `#bias` charges."""


@dataclass
class Modes:
    heads: list[ModeDeclaration] = field(default_factory=list)
    choices: list[ModeDeclaration] = field(default_factory=list)
    """The atoms of choice rules' heads."""
    conditions: list[ModeDeclaration] = field(default_factory=list)
    bodies: list[ModeDeclaration] = field(default_factory=list)
    preferences: list[ModeDeclaration] = field(default_factory=list)
    """The bodies of weak constraints."""
    constants: dict[str, list[Term]] = field(default_factory=dict)
    """By type."""
    weights: list[Term] = field(default_factory=list)
    listed: list[PricedRule] = field(default_factory=list)
    scoring: list[Source] = field(default_factory=list)
    """The `#bias` programs, which price or refuse one rule."""
    final_scoring: list[Source] = field(default_factory=list)
    typed_by_background: bool = False
    """FastLAS's reading: a type is a predicate that guards each variable, and no constraint is
    learned. In ILASP's, types only keep variables apart, and a rule's body must make it safe."""
    max_vars: int = 3
    max_body: int | None = 3
    min_head: int = 1
    max_head: int = 1
    one_head_variable: bool = False
    levels: int = 1
    max_cost: int | None = None

    @property
    def declared(self) -> list[ModeDeclaration]:
        return [*self.heads, *self.choices, *self.conditions, *self.bodies, *self.preferences]


@dataclass
class LasTask:
    name: str
    background: Sequence[Source]
    examples: list[PartialModel] = field(default_factory=list)
    orderings: list[Ordering] = field(default_factory=list)
    modes: Modes = field(default_factory=Modes)
    constants: Mapping[str, object] = field(default_factory=dict)
    """The values of `#const` names given from outside."""
    bias: Sequence[Source] = ()
    """Directives in Popper's vocabulary, for a task without modes."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """`max_vars` and `max_body`, if they were given from outside. The modes have them too."""


class Induced(NamedTuple):
    """What a way of learning gives. Its figures are found afterwards, by `coverage`."""

    rules: tuple[PricedRule, ...] = ()
    proved: bool = False
    """Whether no program within the modes has a lower cost with its penalties."""
    conflict: tuple[str, ...] = ()
    """If nothing fits: some examples without weights that no program covers together."""
    notes: tuple[str, ...] = ()


class CutShortError(Exception):
    """The time ran out, or the user interrupted. `best` is the program in hand."""

    def __init__(self, best: Induced, cause: BaseException) -> None:
        super().__init__(best, cause)
        self.best, self.is_interrupt = best, isinstance(cause, KeyboardInterrupt)
