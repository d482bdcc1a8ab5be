"""The selection problem, written out for plain clingo."""

from collections.abc import Sequence

from pysym.core.outputs import DUMP, Output, write
from pysym.core.select import selection_facts, undominated
from pysym.files import StrPath, files_read
from pysym.ilp.strategy import Strategy
from pysym.logic.printer import format_comment, format_rule
from pysym.solvers import encodings


def write_dump(path: StrPath, strategies: Sequence[Strategy]) -> None:
    """The encoding, then each target's non-recursive candidates and its merged examples."""
    lines, candidates, examples = [encodings.encoding("select")], 0, 0
    for strategy in strategies:
        search, problem = strategy.choice.flat, strategy.problem
        pool = undominated([*search.chosen, *search.pool.values()], search.examples)
        for index, entry in enumerate(pool, candidates):
            rule = problem.language.rule(search.explorer.body(entry.rule))
            lines.append(
                format_comment(f"{index}: {format_rule(rule, problem.background.dialect)}")
            )
        first = candidates, examples
        lines.append(selection_facts(pool, search.examples, search.objective.is_exact, None, first))
        candidates += len(pool)
        examples += problem.pos.size + problem.neg.size
    write({Output(path, DUMP): "\n".join(lines) + "\n"}, list(files_read.values()))
