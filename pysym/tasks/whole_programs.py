"""When a task goes to a search for a whole program, or for a graph's uncertain rules.

A closed world always does. Other tasks do once a theory that was found a target at a time leaves
doubt. The searches are imported on first use, since most tasks need neither.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from pysym.core.theory import Theory
from pysym.deadline import Deadline, Stop, TimeUpError
from pysym.files import StrPath
from pysym.logic.program import Signature
from pysym.relational.bias.directives import Bias
from pysym.relational.joins.meter import SECOND
from pysym.relational.knowledge.background import Background
from pysym.relational.knowledge.relations import Stored
from pysym.relational.search.problem import find_relations, find_targets
from pysym.tasks.asp_background import AspBackground
from pysym.tasks.fact_backgrounds import has_only_facts, is_graph, may_be_graph
from pysym.tasks.notes import noted
from pysym.tasks.options import GRACE_SECONDS, SolveOptions

_ERRORS, _FEW_ERRORS, _POOR = 1.5 * SECOND, 0.4 * SECOND, 0.2
"""The work beside a theory that leaves this share of the bits unexplained, and a better one."""
_FIRST_LOOK = 0.2 * SECOND
"""For several targets, before each is searched alone."""
_MOSTLY = 0.75
"""The share of many targets that it has to leave in doubt, for them to be a graph."""
_POOR_GRAPH = 0.5
"""A theory from positives that takes more than this share of their bits may be of a graph."""
_SHORT, _POLISH = 7, 0.1 * SECOND
"""Literals of an exact theory that leaves no doubt, and the work for each such length."""


class WholeSearch(Protocol):
    """It has a theory to report at every moment, so `run` may be cut off."""

    def run(self) -> None: ...
    def report(self, stop: Stop) -> Theory: ...
    def tested(self, theory: Theory, unseen: Background, where: str) -> Theory: ...
    def write_dump(self, path: StrPath) -> None: ...


def whole_search(
    background: Background, bias: Bias, options: SolveOptions, where: str, is_closed: bool
) -> WholeSearch | None:
    """The search for a closed world, a large graph, or targets that plainly use each other."""
    if is_closed or options.closed_world:
        from pysym.tasks.program_search import closed_search

        return closed_search(background, bias, options, where)
    signatures, is_many = sorted(background.positives), is_graph(background, bias)
    if len(signatures) < 2 or not (is_many or _may_recurse(background, bias, signatures)):
        return None
    if not isinstance(background, AspBackground) or not background.is_joint:
        find_targets(bias, background, where)
    if background.defined and (is_many or not options.prove):
        from pysym.tasks.program_search import ProgramSearch

        search = ProgramSearch(background, bias, signatures, options, is_closed=False)
        try:
            search.synthesis.run(_FIRST_LOOK)
        except TimeUpError:
            return search
        if search.is_settled:
            return search
        # Where the background defines several of the targets exactly, it may define them all.
        doubtful = sum(map(search.synthesis.is_in_doubt, search.targets))
        is_many &= doubtful > _MOSTLY * len(signatures)
    if is_many:
        from pysym.tasks.graph_search import GraphSearch

        return GraphSearch(background, bias, options.seed)
    return None


def second_look(
    theory: Theory, background: Background, bias: Bias, options: SolveOptions
) -> tuple[Theory, WholeSearch | None]:
    """The best of the theory, a whole program and a graph's rules; for those, their search."""
    theory = _improved(theory, background, bias, options)
    is_poor = theory.data_bits + theory.theory_bits > _POOR_GRAPH * theory.raw_bits
    is_whole = theory.figures.get("recall") == 1 and not theory.figures.get("new_atoms")
    is_finished = theory.figures["stopped"] == Stop.FINISHED.word
    if is_whole or not is_poor or not is_finished or not may_be_graph(background, bias):
        return theory, None
    from pysym.tasks.graph_search import GraphSearch

    search = GraphSearch(background, bias, options.seed)
    stop = _run(search.run, background, options)
    found = search.report(stop)
    heads = [{each.rule.head.name for each in own.rules} for own in (found, theory)]
    targets = {name for name, _ in background.positives}
    is_better = len(heads[0]) >= len(heads[1] & targets) and found.data_bits < found.raw_bits
    return (found, search) if is_better else (theory, None)


def _run(search: Callable[[], None], background: Background, options: SolveOptions) -> Stop:
    """Search within the user's time, and then leave some for the final check."""
    grace, background.deadline, stop = background.deadline, options.deadline, Stop.FINISHED
    try:
        search()
    except (TimeUpError, KeyboardInterrupt) as signal:
        stop = Stop.of(signal)
    background.deadline = Deadline(GRACE_SECONDS) if stop is Stop.INTERRUPTED else grace
    return stop


def _improved(theory: Theory, background: Background, bias: Bias, options: SolveOptions) -> Theory:
    """A whole program if it is better than these rules, which were found a target at a time."""
    signatures = sorted(background.positives)
    is_checked = all(each in background.negatives for each in signatures)
    if not (work := _doubt(theory, len(signatures), is_checked)) or not _may_recurse(
        background, bias, signatures
    ):
        return theory
    from pysym.relational.programs.targets import is_alias
    from pysym.tasks.program_search import PROVING, ProgramSearch

    searches: list[ProgramSearch] = []

    def run() -> None:
        searches.append(ProgramSearch(background, bias, signatures, options, is_closed=False))
        searches[0].synthesis.run(PROVING if options.prove else work)
        searches[0].start_from(theory)

    stop = _run(run, background, options)
    if not searches or all(map(is_alias, (search := searches[0]).synthesis.best.clauses)):
        return _stopped(theory, stop)
    if not is_checked and any(map(search.synthesis.is_in_doubt, search.targets)):
        return _stopped(theory, stop)
    found = search.report(stop)
    return found if _is_better(found, theory, search.learned.is_noisy) else _stopped(theory, stop)


def _stopped(theory: Theory, stop: Stop) -> Theory:
    if stop is Stop.FINISHED:
        return theory
    note = f"The search for a recursive program was cut short: {stop.value}."
    return noted(theory, note, stopped=stop.word)


def _doubt(theory: Theory, targets: int, is_checked: bool) -> float:
    """How much work a theory's figures call for."""
    figures = theory.figures
    if figures["stopped"] != Stop.FINISHED.word or not theory.raw_bits:
        return 0.0
    if figures["exact"] is False or (not is_checked and figures.get("new_atoms")):
        is_poor = theory.data_bits > _POOR * theory.raw_bits
        return (_ERRORS if is_poor else _FEW_ERRORS) / (1 if is_checked else 3)
    if figures["optimal"] and targets == 1:
        return 0.0
    if any((each.support or 0) <= each.rule.size for each in theory.rules) and theory.size > _SHORT:
        return _ERRORS
    return _POLISH * theory.size / _SHORT if theory.size > _SHORT else 0.0


def _is_better(found: Theory, old: Theory, is_noisy: bool) -> bool:
    """Literals and errors are compared, since the two searches' bits differ."""

    def errors(theory: Theory) -> int:
        names = "false_negatives", "false_positives", "undecided_positives", "undecided_negatives"
        return sum(theory.figures.get(name, 0) for name in (*names, "new_atoms"))

    if not found.raw_bits or not found.rules:
        return False
    saved, gained = old.size - found.size, errors(old) - errors(found)
    if gained < 0 and not is_noisy:
        return False
    if gained > 0 and not errors(found) and not is_noisy and saved + 2 * gained + _SHORT > 0:
        return True
    each = found.raw_bits / max(
        1, found.figures["true_positives"] + found.figures["false_negatives"]
    )
    return bool(saved * found.theory_bits / found.size + gained * each > 0)


def _may_recurse(background: Background, bias: Bias, targets: Sequence[Signature]) -> bool:
    """Whether the background is facts over which targets could call one another.

    A single target has had its turns in the main loop, unless it has facts of its own.
    """
    if bias.declarations or (len(targets) == 1 and targets[0] not in background.defined):
        return False
    if (
        not bias.is_open
        and "enable_recursion" not in bias.flags
        and set(targets).isdisjoint(bias.bodies)
    ):
        return False
    if set(background.negatives) - set(targets) or not has_only_facts(background):
        return False
    relations = find_relations(bias, background, targets)
    if not all(isinstance(each, Stored) and each.inputs is None for each in relations):
        return False
    return len(targets) > 1 or any(each.arity > 1 for each in relations)
