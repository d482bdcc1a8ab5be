"""Multi-shot solving in the limited child: one program that grows, and is solved again."""

import json
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError
from pysym.logic.parser import parse_atom
from pysym.solvers import asp_source
from pysym.solvers.asp_text import Source, fault, join
from pysym.solvers.optimum import Optimum

_GRACE_SECONDS = 0.5
"""How long past a deadline a cancelled search has to hand over its best answer set."""


class Session:
    """A clingo control in a child of its own, which ends with the `with` block."""

    def __init__(
        self, name: str, options: Sequence[str], constants: Mapping[str, object], deadline: Deadline
    ) -> None:
        self._deadline = deadline
        self.conflicts, self.size = 0, 0
        """Those of the last search, and the solver's variables: together, how much work it was."""
        self._child = asp_source.new_child()
        self._child.name = f"solving {name}"
        settings = [f"--const={key}={value}" for key, value in constants.items()]
        self._ask({"open": [*options, *settings]})

    def add(self, sources: Sequence[Source]) -> None:
        """Add checked text, which may have `#program` parts. Nothing is ground yet."""
        self._ask({"add": join(sources)}, sources)

    def ground(self, parts: Sequence[tuple[str, Sequence[int]]]) -> None:
        """Ground these parts, with their parameters, together."""
        self._ask({"ground": parts})

    def solve(self, conflicts: int, strategy: str, denied: Sequence[str] = ()) -> Optimum:
        """Minimise by clingo's `--opt-strategy`, with the `denied` atoms assumed false."""
        seconds = min(self._deadline.left(), asp_source.GROUNDING_SECONDS - _GRACE_SECONDS)
        request = {"solve": conflicts, "strategy": strategy, "seconds": seconds, "denied": denied}
        reply = self._ask(request, grace=_GRACE_SECONDS)
        self.conflicts, self.size = reply["conflicts"], reply["size"]
        atoms = None if reply["model"] is None else list(map(parse_atom, reply["model"]))
        return Optimum(atoms, reply["exhausted"])

    def _ask(
        self, request: Mapping[str, Any], sources: Sequence[Source] = (), grace: float = 0.0
    ) -> dict[str, Any]:
        self._child.send(json.dumps({"session": request}))
        line = self._child.receive(self._deadline.extended(grace), asp_source.GROUNDING_SECONDS)
        reply: dict[str, Any] = json.loads(line)
        if "memory" in reply:
            raise LimitError(
                f"{self._child.name} passed the limit of {self._child.memory >> 30} GB"
            )
        if "error" in reply:
            raise InputError(fault(reply["error"], sources))
        return reply

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self._child.close()
