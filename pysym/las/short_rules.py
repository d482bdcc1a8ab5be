"""Modes for a task that declares none, and the few shortest rules that they allow."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from pysym.deadline import Deadline
from pysym.errors import LimitError
from pysym.las.abduction import Column, Kinds
from pysym.las.space import RuleSpace
from pysym.las.task import CONSTANT, VARIABLE, ModeDeclaration, Modes
from pysym.logic.heads import CONSTRAINT
from pysym.logic.program import Signature, Statement, subterms
from pysym.logic.terms import CHOICE, COMPARISONS, Rule, Struct, Term, atom
from pysym.relational.bias.directives import Bias

FEW_VALUES = 6
"""A column with more values is taken for an identity, which a constant would memorise."""
WIDEST = 4
"""Predicates with more arguments have too many instances to enumerate."""
LOOK_AHEAD = 5
"""A length is enumerated if it is expected to have at most so many times the rules wanted."""
USUAL_VARIABLES, USUAL_BODY = 3, 3
"""The limits on a rule where the bias sets none, as in ILASP."""


def inferred_modes(
    heads: Sequence[Signature],
    rules: Sequence[Statement],
    facts: Sequence[Struct],
    varying: Collection[Signature],
    bias: Bias,
) -> Modes:
    """`facts` are atoms that hold somewhere, the examples' too: they tell types and constants."""
    kinds, columns = Kinds(rules, facts), defaultdict[Column, list[Term]](list)
    for fact in facts:
        for place, value in enumerate(fact.args):
            columns[fact.signature, place].append(value)
    # A predicate that lists a whole type gives it its name, so that it is known for a guard.
    names = {
        kinds.of(column): column[0][0]
        for column, values in sorted(columns.items(), reverse=True)
        if column[0][1] == 1
        and column[0] not in varying
        and len(set(values)) == len(kinds.values[kinds.of(column)])
    }
    widest = max((arity for _, arity in heads), default=0)
    modes = Modes(
        max_vars=bias.limits.get("max_vars", max(USUAL_VARIABLES, widest)),
        max_body=bias.limits.get("max_body", USUAL_BODY),
    )

    def kind(signature: Signature, place: int) -> str:
        if signature in bias.types:
            return bias.types[signature][place]
        return names.setdefault(kinds.of((signature, place)), f"type{len(names)}'")

    def forms(signature: Signature) -> Iterator[Struct]:
        choices = []
        for place in range(signature[1]):
            seen = columns[signature, place]
            values = list(dict.fromkeys(seen))
            is_label = signature[1] > 1 and len(values) <= min(FEW_VALUES, len(seen) / 2)
            is_label &= not any(type(value) is int for value in values)
            choices.append([atom(VARIABLE, kind(signature, place))])
            if (bias.is_open and is_label) or kind(signature, place) in bias.constant_types:
                modes.constants[name := f"{signature}{place}"] = values
                choices[-1].append(atom(CONSTANT, name))
        for args in product(*choices):
            if not args or any(arg.name == VARIABLE for arg in args):
                yield Struct(signature[0], args)

    negation = bias.is_open or "enable_negation" in bias.flags
    known = {fact.signature for fact in facts} | {r.head.signature for r in rules if r.head}
    for signature in sorted({*(bias.bodies or known), *heads}):
        if signature in heads:
            modes.heads += map(ModeDeclaration, forms(signature))
        if signature[1] <= WIDEST:
            denies = negation and signature not in heads and signature[0] not in names.values()
            modes.bodies += [ModeDeclaration(each, negative=denies) for each in forms(signature)]
    if negation:
        terms = (term for mode in modes.bodies for term in subterms(mode.atom))
        types = dict.fromkeys(t for t in terms if type(t) is Struct and t.name == VARIABLE)
        modes.bodies += [ModeDeclaration(atom("!=", each, each), recall=1) for each in types]
    return modes


def choice_modes(modes: Modes, varying: Collection[Signature]) -> Modes:
    """Modes for the plainest generators of the heads: their bodies only bind variables."""
    fixed = [m._replace(negative=False) for m in modes.bodies if m.atom.signature not in varying]
    guards = [mode for mode in fixed if mode.atom.name not in COMPARISONS]
    return replace(
        modes,
        heads=[],
        choices=modes.heads,
        conditions=[mode for mode in guards if len(mode.atom.args) == 1],
        bodies=guards,
        max_body=1,
        max_head=min(FEW_VALUES, max(map(len, modes.constants.values()), default=1)),
    )


def short_rules(
    modes: Modes,
    varying: Collection[Signature],
    bias: Bias,
    most: int,
    deadline: Deadline,
    constraints: bool = False,
) -> Iterator[Rule]:
    """The rules of each length in turn, while they are no more than `most`."""
    recursion = bias.is_open or "enable_recursion" in bias.flags

    def is_wanted(rule: Rule) -> bool:
        read = [goal.signature for goal, _ in rule.body]
        if rule.head == CONSTRAINT:
            return constraints and (not varying or any(each in varying for each in read))
        if rule.head.name == CHOICE:
            return True
        is_recursive = rule.head.signature in read
        return (recursion or not is_recursive) and not bias.constraints.violated([rule])

    total, before = 0, 0
    for level in _levels(modes, varying, deadline):
        wanted = list(filter(is_wanted, level))
        if (total := total + len(wanted)) > most:
            return
        yield from wanted
        if before and len(level) ** 2 > LOOK_AHEAD * most * before:
            return  # at this rate the next would be too many, and enumerating them takes long
        before = len(level)


def _levels(
    modes: Modes, varying: Collection[Signature], deadline: Deadline
) -> Iterator[list[Rule]]:
    """None where a head is too wide to list its instances: the engine's rules must then do."""
    with suppress(LimitError):
        yield from RuleSpace(modes, varying, deadline).levels()
