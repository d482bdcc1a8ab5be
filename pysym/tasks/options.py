"""What a user asks of one run of `solve`, beside the task."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.files import StrPath
from pysym.logic.unification import RuleOutline

if TYPE_CHECKING:
    from pysym.relational.attempts import Fit

GRACE_SECONDS = 0.55
"""How long the final check may take once the time is up."""


class RuledOut(NamedTuple):
    """What an alternative theory must do without."""

    predicates: frozenset[tuple[str, int]] = frozenset()
    rules: frozenset[RuleOutline] = frozenset()


class SolveOptions(NamedTuple):
    mode: "Fit" = "auto"
    prove: bool = False
    timeout: float | None = None
    deadline: Deadline = NEVER
    constants: Mapping[str, object] = {}
    limits: Mapping[str, int] = {}
    """`max_vars` and `max_body`, if they were given."""
    test: StrPath | None = None
    test_background: StrPath | None = None
    dump: StrPath | None = None
    seed: int = 0
    trust: bool = False
    closed_world: bool = False
    ruled_out: RuledOut = RuledOut()

    @classmethod
    def of(
        cls, max_vars: int | None = None, max_body: int | None = None, **fields: Any
    ) -> "SolveOptions":
        """From the keywords of `pysym.solve`; an InputError if one has a value that it cannot."""
        given = {"max_vars": max_vars, "max_body": max_body}
        limits = {name: limit for name, limit in given.items() if limit is not None}
        options = cls(limits=limits, **fields)
        if options.mode not in ("auto", "exact", "noisy"):
            raise InputError(f"mode is auto, exact or noisy, not {options.mode!r}")
        if options.timeout is not None and not options.timeout >= 0:
            raise InputError(f"timeout is a number of seconds, not {options.timeout}")
        for name, limit in limits.items():
            if limit < 1:
                raise InputError(f"{name} is a whole number from 1 up, not {limit}")
        return options._replace(constants=options.constants or {})
