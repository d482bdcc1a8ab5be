"""What a task's directives say about the rules that may be written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pysym.logic.program import Signature
from pysym.logic.unification import RuleOutline
from pysym.relational.bias.constraints import Constraints
from pysym.relational.knowledge.relations import Mode
from pysym.relational.modes.declarations import Declarations
from pysym.solvers.asp_source import Source


@dataclass
class Bias:
    name: str = ""
    heads: list[Signature] = field(default_factory=list)
    bodies: list[Signature] = field(default_factory=list)
    left_out: set[Signature] = field(default_factory=set)
    """Predicates that no body may use, whatever else allows them."""
    barred_rules: frozenset[RuleOutline] = frozenset()
    """Rules that are not wanted, with or without further literals."""
    is_for_alternative: bool = False
    """Whether a good theory is known, so that failing to find another needs no second look."""
    types: dict[Signature, tuple[str, ...]] = field(default_factory=dict)
    inputs: dict[Signature, Mode] = field(default_factory=dict)
    limits: dict[str, int] = field(default_factory=dict)
    """Those of max_vars, max_body, max_clauses and max_magic that were given."""
    flags: set[str] = field(default_factory=set)
    constant_types: set[str] = field(default_factory=set)
    constant_places: set[tuple[str, int]] = field(default_factory=set)
    """Arguments that may be constants, by predicate and position."""
    numeric_types: set[str] = field(default_factory=set)
    constraints: Constraints = field(default_factory=Constraints)
    declarations: Declarations | None = None
    """Modes, where the task has them in place of directions and types."""
    notes: list[str] = field(default_factory=list)
    sources: Sequence[Source] = ()

    @property
    def is_open(self) -> bool:
        """A bias that lists no body predicates leaves the whole language open."""
        return not self.bodies

    def where(self, word: str) -> str:
        """The file and line that first mention a name."""
        for name, text in self.sources:
            if found := re.search(rf"^[^%\n]*\b{re.escape(word)}\b", text, re.MULTILINE):
                return f"{name}:{text.count(chr(10), 0, found.start()) + 1}"
        return self.name
