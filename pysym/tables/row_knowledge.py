"""A decision list's background: `first_match.lp`, and the user's knowledge about rows."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from pysym.deadline import NEVER, Deadline
from pysym.errors import LimitError
from pysym.induce.background import DECIDED_BY, OUTCOME, parsed
from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct, Term, atom
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_source import Source
from pysym.tabular.columns import Table
from pysym.tabular.literals import ARITIES, ROW, to_facts
from pysym.tabular.scales import scales_in, unclipped

MAX_CELLS = 2_000_000
PLACES = (1, 2, 3)
"""The K of the `scaled` facts that a background is given, besides those that it names."""

_FIRST_MATCH = encodings.bundled("first_match").text
_FACTS_A_CHECK = 10_000  # between looks at the clock


def background_of(knowledge: str) -> str:
    """The knowledge, or a whole background, with the `first_match.lp` that is in force."""
    in_force = encodings.encoding("first_match")
    if encodings.is_replaced("first_match") and in_force in knowledge:
        return knowledge
    if _FIRST_MATCH in knowledge:
        return knowledge.replace(_FIRST_MATCH, in_force, 1)
    if {("rule", 3), DECIDED_BY, OUTCOME} <= parsed(knowledge).mentions:
        return knowledge
    return in_force + knowledge


def knowledge_in(background: str) -> str:
    """The user's part of a background, which includes any changed `first_match.lp`."""
    return background.replace(_FIRST_MATCH, "", 1)


def is_first_match(background: str) -> bool:
    """Whether the first rule that applies decides, so that no solver need be asked."""
    own = {("rule", 3), ("overruled", 2), DECIDED_BY, OUTCOME}
    return _FIRST_MATCH in background and not own & parsed(knowledge_in(background)).mentions


def derive(table: Table, knowledge: str, deadline: Deadline = NEVER) -> None:
    """Evaluate the user's knowledge. Each atom whose first argument is a row becomes a column."""
    if not knowledge:
        return
    rows = row_names(table)
    wanted = {name for name, _ in parsed(knowledge).mentions}
    places = dict.fromkeys(table.columns, scales_in(knowledge).union(PLACES))
    facts = unclipped(to_facts(table, list(rows), places, wanted), knowledge)
    for name, args in evaluate([Source("background", knowledge)], table.cells, facts, deadline):
        of_one_row = args and args[0] in rows and not any(arg in rows for arg in args[1:])
        if of_one_row and ARITIES.get(name) != len(args):
            if (key := str(atom(name, ROW, *args[1:]))) not in table.derived:
                table.derived[key] = np.zeros(table.size, np.bool_)
            table.derived[key][rows[args[0]]] = True


def row_names(table: Table) -> dict[Term, int]:
    """Each row's position, under a name that no cell can have."""
    return {atom("r", index): index for index in range(table.size)}


def evaluate(
    program: list[Source], cells: int, facts: Iterator[Struct], deadline: Deadline = NEVER
) -> list[Struct]:
    """The one answer set of a program with the facts of so many cells."""
    if cells > MAX_CELLS:
        raise LimitError(f"with a background, the limit is {MAX_CELLS:,} cells")
    text = ""
    while block := list(islice(facts, _FACTS_A_CHECK)):
        deadline.check()
        text += format_facts(block) + "\n"
    return list(asp_source.evaluate([*program, Source("rows", text)], deadline=deadline).atoms)
