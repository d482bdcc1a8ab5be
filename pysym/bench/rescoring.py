"""The score of a printed program, whoever printed it: it is solved beside the task's background."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pysym.bench.jobs import LEARNING_SECONDS, Result
from pysym.bench.peers import Printed
from pysym.deadline import NEVER
from pysym.errors import InputError
from pysym.las.scoring import guard_types, without_guards
from pysym.las.task import Ordering
from pysym.logic import prolog_source
from pysym.logic.parser import parse_statement
from pysym.logic.program import Signature
from pysym.logic.terms import Dialect
from pysym.relational.knowledge.background import RuleSet
from pysym.solvers import asp_source
from pysym.solvers.asp_source import NoAnswerSetError
from pysym.tasks import verify
from pysym.tasks.atom_search import saturate
from pysym.tasks.counts import Counts
from pysym.tasks.las_reading import las_task
from pysym.tasks.las_search import Coverage
from pysym.tasks.options import SolveOptions
from pysym.tasks.program_result import false_atoms
from pysym.tasks.reading import held_out, read_task

_PLAIN = SolveOptions("auto", False, None, NEVER, {}, {}, None, None, None, 0, False)


class Rescored(NamedTuple):
    counts: Counts
    literals: int


def on_atoms(
    text: str, task: Path, test: Path | None = None, test_background: Path | None = None
) -> Rescored:
    """On the test examples if there are any, and otherwise on the task's own."""
    given = read_task(task)
    program = _program(text, given.dialect)
    literals = sum(rule.size for rule in program.rules)
    if test:
        given = held_out(given, test, test_background, NEVER)
    with closing(saturate(given, _PLAIN)) as background:
        targets = sorted({*background.positives, *background.negatives})
        try:
            if given.is_closed:
                background.negatives = false_atoms(background, program, targets)
            counts = [verify.outcomes(background, program, each).counts for each in targets]
        except NoAnswerSetError:
            positives = sum(each.shape[1] for each in background.positives.values())
            counts = [Counts(false_negatives=positives)]
    return Rescored(Counts.total(counts), literals)


def on_answer_sets(text: str, task: Path, test: Path | None) -> tuple[dict[str, float], int]:
    """The metrics, and the literals less type guards. Accuracy is the test weight covered."""
    given, rules = read_task(task), _program(text, "asp").rules
    taught = las_task(given, _PLAIN)
    found = Coverage.of(taught, rules, NEVER)
    metrics = {"penalty": float(found.penalty), "violated": float(found.violated)}
    if test:
        unseen = las_task(held_out(given, test, None, NEVER), _PLAIN)
        metrics = {"accuracy": _accuracy(Coverage.of(unseen, rules, NEVER)), **metrics}
    guards = guard_types(taught.modes)
    return metrics, sum(without_guards(rule, guards).size for rule in rules)


def result(printed: Printed, metrics: dict[str, float], literals: int) -> Result:
    """A run's metrics, with the time that it took to learn."""
    metrics = {**metrics, LEARNING_SECONDS: printed.seconds}
    if printed.theory:
        metrics["proved"] = float(bool(printed.theory.figures.get("optimal")))
    note = "" if literals else f"No answer. {printed.last_words}".strip()
    return Result(metrics, literals, printed.theory, note=note)


def _accuracy(found: Coverage) -> float:
    """The two examples that an ordering compares earn nothing, and count only if they fail."""
    orderings = [each for each in found.given if isinstance(each, Ordering)]
    compared = {name for each in orderings for name in (each.first, each.second)}
    missed = set(map(id, found.missed))
    covered = [each for each in found.given if id(each) not in missed and each.name not in compared]
    right, wrong = (sum(each.weight or 1 for each in side) for side in (covered, found.missed))
    return right / (right + wrong)


def _program(text: str, dialect: Dialect) -> RuleSet:
    spans = asp_source.statements(text) if dialect == "asp" else prolog_source.clauses(text)
    rules, tabled = [], list[Signature]()
    for start, end, *_ in spans:
        statement = text[start:end]
        if dialect == "prolog" and statement.startswith(":-"):
            tabled += prolog_source.tabled(statement)
            continue
        try:
            rules.append(parse_statement(statement, dialect))
        except InputError as error:
            raise InputError(f"it printed {statement[:80]!r}, which is no rule: {error}") from None
    return RuleSet(tuple(rules), tuple(tabled))
