"""A task that was read, with all its kinds of examples as partial models."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pysym.errors import InputError
from pysym.las.task import LasTask, PartialModel
from pysym.logic.printer import format_term
from pysym.logic.terms import Struct
from pysym.solvers import asp_source
from pysym.tasks.example import Example, ground_atom
from pysym.tasks.options import Options
from pysym.tasks.reading import Task

_SIGNED = [(sign, arity) for sign in ("pos", "neg") for arity in (1, 2)]


def las_task(given: Task, options: Options) -> LasTask:
    """`pos(A)` asks for an answer set with A, and `neg(A)` for none, over the shared background."""
    read = given.reader(given.name).finished()
    return replace(
        read,
        background=given.background,
        examples=[*read.examples, *_stated(given), *_signed(given, options)],
        modes=replace(read.modes, **options.limits),  # type: ignore[arg-type]
        constants=options.constants,
        bias=given.bias,
        limits=options.limits,
    )


def _stated(given: Task) -> Iterator[PartialModel]:
    for index, example in enumerate(given.stated):
        name = f"examples[{index}]"
        try:
            if not isinstance(example, Example):
                raise InputError(f"expected a pysym.Example, not {example!r:.40}")
            includes = tuple(map(ground_atom, example.includes))
            excludes = tuple(map(ground_atom, example.excludes))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        weight = None if example.weight is None else int(example.weight)
        yield PartialModel(name, includes, excludes, example.context, weight, example.positive)


def _signed(given: Task, options: Options) -> Iterator[PartialModel]:
    for fact in _signed_atoms(given, options):
        first, weight = (*fact.args, None)[:2]
        example = Struct(first) if isinstance(first, str) else first
        if not isinstance(example, Struct) or not example.name:
            raise InputError(f"{fact}: an example is an atom, as in {fact.name}(name(a,b))")
        if weight is not None and (not isinstance(weight, int) or weight < 1):
            raise InputError(f"{fact}: an example's weight is a whole number above 0")
        yield PartialModel(format_term(fact), (example,), (), "", weight, fact.name == "pos")


def _signed_atoms(given: Task, options: Options) -> list[Struct]:
    """The `pos` and `neg` atoms that hold in every answer set, less the background's own."""
    if not given.examples:
        return []
    sources = [*given.background, *given.examples]
    if ":" not in asp_source.join(given.examples) and "#const" not in asp_source.join(sources):
        sources = given.examples
    found = asp_source.answer_set(sources, "", options.constants, options.deadline, _SIGNED)
    if found is None:
        raise InputError(f"{given.name}: no answer set from which to derive the pos and neg atoms")
    if sources is given.examples or not re.search(
        r"\b(?:pos|neg)\b", asp_source.join(given.background)
    ):
        return found
    own = asp_source.answer_set(given.background, "", options.constants, options.deadline, _SIGNED)
    return [fact for fact in found if fact not in (own or ())]
