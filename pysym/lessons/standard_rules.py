"""The bundled rules that run beside a lesson's own: the answer, sets, and the library."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from pysym.induce.background import ParsedBackground, parsed
from pysym.logic.printer import format_term
from pysym.logic.program import Signature, atoms
from pysym.logic.terms import Rule, Struct
from pysym.solvers import asp, asp_excerpts, encodings
from pysym.solvers.asp_source import Source

FILES = ("first_match", "lesson_answer", "lesson_sets", "lessons")
INPUTS = frozenset(
    {("choice", 1), ("item", 3), ("node", 4), ("cell", 4), ("word", 3), ("field_head", 2)}
)
"""The facts that any episode may have, whatever its fields."""
FEW_FACTS = 1000
"""On more, the library may ground for minutes, so it runs in the child, which can be stopped."""


@cache
def bundled_predicates(files: tuple[str, ...] = FILES) -> frozenset[Signature]:
    """Those of the files as shipped: stored rules rely on which names a field cannot take."""
    return predicates_of("".join(encodings.bundled(name).text for name in files))


def predicates_of(own: str) -> frozenset[Signature]:
    """The predicates in a program that pysym wrote."""
    with asp.grounded(own) as control:
        return frozenset(each[:2] for each in control.symbolic_atoms.signatures)


def heads_and_goals(rules: Iterable[Rule], background: str) -> tuple[list[Struct], list[Struct]]:
    """The atoms that the background defines, and those that it and the rules use."""
    program = parsed(background, "the background")
    return program.heads, [*(g for rule in rules for g, _ in atoms(rule.body)), *program.goals]


def completed(background: str, rules: Sequence[Rule]) -> str:
    """The background, after those of the standard rules that it and these rules need and lack."""
    heads, goals = heads_and_goals(rules, background)
    parts = []
    if not any(head.signature == ("answer", 1) for head in heads):
        # These are a user's primitives, which add to the library and replace none of it.
        parts, heads = [encodings.encoding("first_match"), encodings.encoding("lesson_answer")], []
    needed = {goal.signature for goal in goals} - {head.signature for head in heads}
    parts += _library_for(needed, {head.signature for head in heads})
    copied = {(head.name, head.args[:1]) for head in heads}
    for goal in goals:
        if goal.args and (goal.name, goal.args[:1]) not in copied:
            copied.add((goal.name, goal.args[:1]))
            parts += _summary(goal)
    return "\n".join([*parts, background])


def _library_for(needed: set[Signature], defined: set[Signature]) -> list[str]:
    """What defines the needed predicates, with whatever that uses, and the file's constraints."""
    library = _definitions(encodings.source("lessons"))
    while True:
        kept = [each for each in library if each.defines & needed or not (each.defines or defined)]
        if not (new := set().union(*(each.reads for each in kept)) - defined - needed):
            return [each.text for each in kept]
        needed = needed | new


def _summary(goal: Struct) -> Iterator[str]:
    """The rules of `asp/lesson_sets.lp` for a goal such as `size(s1,A,N)`, with its set's name."""
    for definition in _definitions(encodings.source("lesson_sets")):
        if goal.signature in definition.defines and isinstance(name := goal.args[0], str):
            yield asp_excerpts.with_constant(definition.text, "this", format_term(name))


@lru_cache(maxsize=4)
def _definitions(source: Source) -> list[ParsedBackground]:
    texts = asp_excerpts.without_declarations(source)
    return [ParsedBackground(text, source.name) for text in texts]
