"""The parts of an ASP program that Prolog cannot run, as clingo's answers with their conditions.

Such answers are given only while the predicates that their rules use hold of what they held of when
the program was exported. Choices, and loops through negation or aggregates, may leave the whole
program with no answer set or with several, so once their inputs change every call throws.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pysym.logic.printer import format_comment
from pysym.logic.program import Dependencies, Signature, Statement, atoms
from pysym.logic.prolog_text import encode_atom, write_clause
from pysym.logic.terms import ANY, Struct, atom, variable

_CHANGED = "Prolog has no form for its rules, and their facts have changed; run the .lp in clingo"
_SUPPORT = """\
:- dynamic asp_then/2, asp_now/2, asp_unchanged/1.
:- table asp_unchanged/1.
asp_unchanged(Part) :-
    findall(Atom, asp_then(Part, Atom), Then), sort(Then, Set),
    findall(Atom, asp_now(Part, Atom), Now), sort(Now, Set).
"""


class Frozen(NamedTuple):
    predicates: set[Signature]
    statements: list[Statement]
    is_global: bool
    """Whether the number of answer sets depends on it."""


def frozen_parts(
    statements: Sequence[Statement], untranslatable: Sequence[Statement], graph: Dependencies
) -> list[Frozen]:
    """The groups of predicates that must keep clingo's answers."""
    guessed = {
        head.signature
        for head, body, _, chosen in statements
        if head
        and (chosen or any(_loops(head, used, graph) for used, plain in atoms(body) if not plain))
    }
    unsettled = guessed | {each for each in graph.uses if graph.below(each) & guessed}
    constraints = [
        each
        for each in statements
        if not each.head and (each in untranslatable or _used([each]) & unsettled)
    ]
    roots = guessed | _used(constraints)
    together = unsettled & roots.union(*map(graph.below, roots))
    parts = []
    if together or constraints:
        parts.append(Frozen(together, _rules(statements, together) + constraints, is_global=True))
    for head in (each.head for each in untranslatable if each.head):
        if not any(head.signature in part.predicates for part in parts):
            loop = graph.loop(head.signature) | {head.signature}
            parts.append(Frozen(loop, _rules(statements, loop), is_global=False))
    return parts


def frozen_clauses(parts: Sequence[Frozen], answer_set: Sequence[Struct] | str) -> str:
    """The clauses for these parts. In place of the answer set may stand why there is none."""
    extensions = defaultdict(list)
    if not isinstance(answer_set, str):
        for each in answer_set:
            extensions[each.signature].append(encode_atom(each))
    lines = [_SUPPORT]
    for number, (predicates, statements, is_global) in enumerate(parts, 1):
        texts = dict.fromkeys(each.text for each in statements if each.text)
        names = ", ".join(f"{name}/{arity}" for name, arity in sorted(predicates))
        refusal = atom("asp_refuse", "translation", names or " ".join(texts), _CHANGED)
        guard = [atom("\\+", atom("asp_unchanged", number)), refusal]
        if isinstance(answer_set, str):
            guard = [Struct(refusal.name, (*refusal.args[:2], answer_set))]
        lines.append(format_comment("\n  ".join(["Prolog has no form for these rules:", *texts])))
        if is_global:
            lines.append(write_clause(atom("asp_check"), guard))
        for signature in sorted(predicates):
            head = general_atom(signature)
            lines.append(write_clause(head, guard))
            lines.append(write_clause(head, [atom("asp_answer", head)]))
            added = atom("clause", Struct(head.name, (ANY,) * len(head.args)), "true")
            lines.append(write_clause(atom("asp_now", number, 0), [added]))
            lines += [write_clause(atom("asp_answer", fact)) for fact in extensions[signature]]
        for signature in sorted(_used(statements) - predicates):
            used = general_atom(signature)
            lines.append(write_clause(atom("asp_now", number, used), [used]))
            lines += [
                write_clause(atom("asp_then", number, fact)) for fact in extensions[signature]
            ]
        lines.append("")
    return ":- dynamic asp_answer/1.\n" + "\n".join(lines)


def general_atom(signature: Signature) -> Struct:
    """The predicate as Prolog names it, with a variable in each place."""
    name, arity = signature
    return encode_atom(Struct(name, tuple(map(variable, range(arity)))))


def _loops(head: Struct, used: Struct, graph: Dependencies) -> bool:
    return head.signature in graph.below(used.signature)


def _used(statements: Iterable[Statement]) -> set[Signature]:
    return {used.signature for each in statements for used, _ in atoms(each.body)}


def _rules(statements: Iterable[Statement], predicates: set[Signature]) -> list[Statement]:
    return [each for each in statements if each.head and each.head.signature in predicates]
