"""The selection problem, written out for plain clingo."""

from collections.abc import Sequence

from pysym.core.outputs import DUMP, Output, write
from pysym.core.select import selection_facts, undominated
from pysym.files import StrPath, files_read
from pysym.logic.printer import format_comment, format_rule
from pysym.logic.reification import description
from pysym.relational.attempts import Attempts
from pysym.relational.choice import as_rule, offers
from pysym.solvers import encodings


def write_dump(path: StrPath, runs: Sequence[Attempts]) -> None:
    """The encoding, then each target's candidates and its merged examples."""
    lines, candidates, examples = [encodings.encoding("select")], 0, 0
    for attempts in runs:
        attempt, problem = attempts.choice, attempts.problem
        plain, start = offers(attempt)
        pool = undominated(plain, attempt.flat.examples)
        if attempt.is_structured:
            lines.append(f"alone({candidates + len(pool)}).")
            pool += start
        for index, offer in enumerate(pool, candidates):
            rule = as_rule(attempt, offer.rule)
            lines.append(
                format_comment(f"{index}: {format_rule(rule, problem.background.dialect)}")
            )
            lines.append(description(index, rule))
        first = candidates, examples
        lines.append(
            selection_facts(pool, attempt.flat.examples, attempt.objective.is_exact, None, first)
        )
        candidates += len(pool)
        examples += problem.pos.size + problem.neg.size
    write({Output(path, DUMP): "\n".join(lines) + "\n"}, list(files_read.values()))
