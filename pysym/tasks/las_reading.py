"""A task that was read, with all its kinds of examples as partial models."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from pysym.errors import InputError
from pysym.las.directives import check_end, ground_atom
from pysym.las.task import CONSTANT, LasTask, PartialModel
from pysym.logic.printer import format_facts, format_term
from pysym.logic.program import is_value, subterms
from pysym.logic.terms import Struct, atom
from pysym.solvers import asp_source, asp_syntax
from pysym.solvers.asp_consequences import consequences
from pysym.solvers.asp_source import Source, join
from pysym.solvers.asp_text import constant_names
from pysym.tasks.example import Example
from pysym.tasks.options import SolveOptions
from pysym.tasks.reading import Task

_SIGNED = [(sign, arity) for sign in ("pos", "neg") for arity in (1, 2)]


def las_task(given: Task, options: SolveOptions) -> LasTask:
    """`pos(A)` asks for an answer set with A, and `neg(A)` for none, over the shared background."""
    reader = given.reader(given.name)
    read = reader.finished()
    modes, limits = read.modes, {**read.limits, **options.limits}
    for name, text in (*modes.scoring, *modes.final_scoring):
        asp_syntax.parse(text, name)
    if reader.listed:
        asp_source.predicates(reader.listed, options.deadline)  # it names an unsafe variable
    if given.bias and (modes.declared or modes.listed):
        from pysym.tasks.las_bias import with_bias

        modes = with_bias(modes, given, options.deadline)
    modes.max_vars = limits.get("max_vars", modes.max_vars)
    modes.max_body = limits.get("max_body", modes.max_body)
    examples = [*read.examples, *_stated(given), *_signed(given, options)]
    task = replace(
        read,
        background=given.background,
        examples=_evaluated(examples, given, options),
        modes=modes,
        constants=options.constants,
        bias=given.bias,
        limits=limits,
    )
    _check_constants(task)
    return task


def locate_fault(task: LasTask, options: SolveOptions) -> None:
    """Raise the first fault of the background, the bias or a context, with its line.

    Learning may solve many contexts as one rewritten program, whose lines are no file's. This
    takes a call of clingo for each context, so it waits until something has gone wrong.
    """
    contexts = {each.context: each for each in reversed(task.examples)}
    for program in filter(None, (task.background, task.modes.scoring, task.modes.final_scoring)):
        asp_source.predicates(program, options.deadline)
    for example in options.deadline.watch(reversed(contexts.values())):
        try:
            asp_source.predicates([Source(example.name, example.context)], options.deadline)
        except InputError:
            asp_source.predicates([example.source], options.deadline)


def _check_constants(task: LasTask) -> None:
    @cache
    def is_stated(kind: str) -> bool:
        texts = [*(text for _, text in task.background), *(each.context for each in task.examples)]
        return any(map(re.compile(rf"(?<![\w']){re.escape(kind)}\s*\(").search, texts))

    for mode in task.modes.declared:
        for term in subterms(mode.atom):
            if type(term) is Struct and term.signature == (CONSTANT, 1):
                kind = str(term.args[0])
                if not task.modes.constants.get(kind) and not is_stated(kind):
                    raise InputError(
                        f"{mode.where}: the type {kind} has no constants:"
                        f" write #constant({kind}, c). or the fact {kind}(c)."
                    )


def _evaluated(
    examples: list[PartialModel], given: Task, options: SolveOptions
) -> list[PartialModel]:
    """The examples, with the values of the arithmetic and `#const` in their atoms."""
    definitions = [
        text[start:end]
        for _, text in given.background
        if "#const" in text
        for start, end, code in asp_source.statements(text)
        if code.startswith("#const")
    ]
    names = {*options.constants, *constant_names(" ".join(definitions))}

    def is_open(each: Struct) -> bool:
        terms = (term for arg in each.args for term in subterms(arg))
        return not is_value(each) or bool(names and not names.isdisjoint(terms))

    distinct = {each for example in examples for each in (*example.includes, *example.excludes)}
    if not (unknown := list(filter(is_open, distinct))):
        return examples
    asked = [atom("values", n, Struct("of", each.args)) for n, each in enumerate(unknown)]
    program = Source(given.name, "\n".join([*definitions, format_facts(asked)]))
    values = {}
    for _, (n, found) in asp_source.evaluate([program], options.constants, options.deadline).atoms:
        assert isinstance(n, int)
        assert isinstance(found, Struct)
        values[unknown[n]] = Struct(unknown[n].name, found.args)
    for each in unknown:
        if each not in values:
            raise InputError(f"{given.name}: the example's atom {each} has no value")

    def valued(atoms: Sequence[Struct]) -> tuple[Struct, ...]:
        return tuple(values.get(each, each) for each in atoms)

    return [e._replace(includes=valued(e.includes), excludes=valued(e.excludes)) for e in examples]


def _stated(given: Task) -> Iterator[PartialModel]:
    for index, example in enumerate(given.stated):
        name = f"examples[{index}]"
        try:
            if not isinstance(example, Example):
                raise InputError(f"expected a pysym.Example, not {example!r:.40}")
            includes = tuple(map(ground_atom, example.includes))
            excludes = tuple(map(ground_atom, example.excludes))
            check_end(example.context)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        weight = None if example.weight is None else int(example.weight)
        yield PartialModel(
            name, includes, excludes, example.context, weight, bool(example.positive)
        )


def _signed(given: Task, options: SolveOptions) -> Iterator[PartialModel]:
    for fact in _signed_atoms(given, options):
        first, weight = fact.args[0], fact.args[1] if fact.args[1:] else None
        example = Struct(first) if isinstance(first, str) else first
        if not isinstance(example, Struct) or not example.name:
            raise InputError(f"{fact}: an example is an atom, as in {fact.name}(name(a,b))")
        if weight is not None and (not isinstance(weight, int) or weight < 1):
            raise InputError(f"{fact}: an example's weight is a whole number above 0")
        yield PartialModel(format_term(fact), (example,), (), "", weight, fact.name == "pos")


def _signed_atoms(given: Task, options: SolveOptions) -> list[Struct]:
    """The `pos` and `neg` atoms that hold in every answer set, less the background's own."""

    def signed(sources: Sequence[Source]) -> list[Struct]:
        found = consequences(
            "cautious", sources, _SIGNED, options.constants, options.deadline, optimal=False
        )
        if found is None:
            raise InputError(f"{given.name}: no answer set from which to derive pos and neg atoms")
        return found

    if not given.examples:
        return []
    sources = [*given.background, *given.examples]
    if ":" not in join(given.examples) and "#const" not in join(sources):
        return signed(given.examples)
    mentions = re.search(r"\b(?:pos|neg)\b", join(given.background))
    own = set(signed(given.background) if mentions else ())
    return [fact for fact in signed(sources) if fact not in own]
