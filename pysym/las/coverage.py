"""Whether a program covers an example: clingo solves it with the background and the context."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError
from pysym.las.programs import Piece, UnsuitedError
from pysym.las.task import LasTask, PartialModel
from pysym.las.together import pattern
from pysym.logic.printer import format_rule, format_term
from pysym.logic.program import Signature
from pysym.logic.terms import CHOICE, WEAK, Rule, Struct
from pysym.solvers import asp_source
from pysym.solvers.asp_source import Source
from pysym.solvers.asp_syntax import read_program

MANY_EXAMPLES = 30
"""With fewer, solving each alone takes less time than rewriting the program for them all."""


def as_source(rules: Iterable[Rule]) -> Source:
    """Learned rules as program text."""
    return Source("the theory", "\n".join(map(format_rule, rules)))


def demands(example: PartialModel, sources: Sequence[Source]) -> str:
    """Constraints that keep only those answer sets of the sources which extend the example."""
    lines = [f":- not {format_term(atom)}." for atom in example.includes]
    lines += [f":- {format_term(atom)}." for atom in example.excludes]
    return "\n".join([*lines, _derived_demands(sources)])


def witness(
    task: LasTask,
    theory: Source,
    example: PartialModel,
    deadline: Deadline,
    shown: Sequence[Signature] = (),
) -> list[Struct] | None:
    """The `shown` predicates' atoms in an answer set that extends the example, or None."""
    try:
        sources = [*task.background, theory, Source(example.name, example.context)]
        return _extension(sources, example, task, deadline, shown)
    except LimitError:
        raise
    except InputError:  # the same fault again, with the lines of the task's file
        return _extension(
            [*task.background, theory, example.source], example, task, deadline, shown
        )


def is_covered(task: LasTask, theory: Source, example: PartialModel, deadline: Deadline) -> bool:
    """Whether some answer set extends a positive example, or none a negative one."""
    return (witness(task, theory, example, deadline) is not None) == example.positive


def covered(task: LasTask, rules: Iterable[Rule], deadline: Deadline) -> list[bool]:
    """`is_covered`, for each of the task's examples."""
    rules = list(rules)
    if len(task.examples) >= MANY_EXAMPLES and not any(r.head.name == CHOICE for r in rules):
        with suppress(UnsuitedError, InputError):  # a fault is named below, by its own line
            return _covered_together(task, [r for r in rules if r.head.name != WEAK], deadline)
    theory = as_source(rules)
    return [is_covered(task, theory, example, deadline) for example in task.examples]


def _covered_together(task: LasTask, rules: Sequence[Rule], deadline: Deadline) -> list[bool]:
    from pysym.las.situations import Situations

    situations = Situations(task, [Piece.of(rule, format_rule(rule)) for rule in rules], deadline)

    def is_extended(example: PartialModel) -> bool:
        each = (situations.demands(example, situation) for situation in situations.of(example))
        return any(wanted <= true and true.isdisjoint(unwanted) for wanted, unwanted, true in each)

    return [is_extended(example) == example.positive for example in task.examples]


def _extension(
    sources: Sequence[Source],
    example: PartialModel,
    task: LasTask,
    deadline: Deadline,
    shown: Sequence[Signature],
) -> list[Struct] | None:
    own = demands(example, sources)
    return asp_source.answer_set(sources, own, task.constants, deadline, only=shown)


def _derived_demands(sources: Sequence[Source]) -> str:
    """FastLAS lets a program derive `inclusion(A)` and `exclusion(A)`, which join the example's."""
    if not any("clusion" in text for _, text in sources):
        return ""
    lines = ["#defined inclusion/1. #defined exclusion/1. #defined _holds/1."]
    for signature in {each for source in sources for each in _signatures(source)}:
        atom = pattern(signature)
        lines.append(f"_holds({atom}) :- inclusion({atom}), {atom}. :- exclusion({atom}), {atom}.")
    return "\n".join([*lines, ":- inclusion(A), not _holds(A)."])


def _signatures(source: Source) -> list[Signature]:
    return read_program(source.text, source.name).signatures
