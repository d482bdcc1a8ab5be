"""What is known of the predicates to learn, and what their clauses cost."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.logic.program import Signature
from pysym.logic.terms import LARGEST, Rule
from pysym.relational.bias.bodies import constant, is_constant
from pysym.relational.bias.directives import Bias
from pysym.relational.bias.language import Language, Types
from pysym.relational.bias.types import assign_types, fits
from pysym.relational.knowledge.background import Background
from pysym.relational.knowledge.relations import Ids, Relation, Stored
from pysym.relational.programs.clauses import AtomSet, HornClause, joined
from pysym.relational.search.problem import Problem

UNLISTED = (
    "a closed world needs rules whose atoms can be listed, and Prolog cannot list these with their"
    " arguments unbound: give negative examples instead"
)
FILTER = 0.4
"""In literals, what a negation or comparison costs beyond a goal, since there are more of them."""
_THRESHOLD_BITS = 5.0
"""To name one of the thresholds that are tried, and its side."""
_LARGE_START = 0.1
"""A recursion over numbers had better start at the small end, whence it reaches unseen ones."""
_CALL, _VARIABLE = 0.04, 0.02
"""Among clauses of one length, those that call no target and have fewer variables come first."""


class Defined(Stored):
    """A relation with rules of its own, which a program that uses it has to state."""

    def __init__(
        self, name: str, tuples: Ids, types: Types, rules: Sequence[Rule], cost: float
    ) -> None:
        super().__init__(name, tuples)
        self.types, self.rules, self.cost = types, rules, cost


class WeightedAtoms(NamedTuple):
    atoms: AtomSet
    weights: NDArray[np.int64]


class TargetRelation(Stored):
    """A predicate to learn. Its tuples are its positives, and the facts that it already has."""

    language: Language

    def __init__(
        self, name: str, pos: WeightedAtoms, neg: WeightedAtoms | None, facts: Ids
    ) -> None:
        """With no `neg`, the world is closed: whatever is not among the tuples is false."""
        super().__init__(name, joined([pos.atoms.atoms, facts], len(facts)))
        self.pos, self.neg, self.facts = pos, neg, facts
        self.true = AtomSet(self.tuples)
        self.values: list[Ids] = []
        """For each argument, the known constants of its type."""

    @cached_property
    def atoms(self) -> int:
        """How many atoms are known to be true or false."""
        if self.neg:
            return self.pos.atoms.size + self.neg.atoms.size
        return math.prod(map(len, self.values))

    @cached_property
    def examples(self) -> Stored:
        sides = [side.atoms.atoms for side in (self.pos, self.neg) if side]
        return Stored(self.name, joined([*sides, self.facts], self.arity))

    def false_among(self, atoms: Ids) -> Ids:
        return atoms[:, self.neg.atoms.has(atoms) if self.neg else ~self.true.has(atoms)]

    def near_misses(self, count: int, rng: np.random.Generator) -> Ids:
        """Errors of a clause that is right but for one argument, which it leaves open."""
        atoms = self.tuples[:, rng.integers(self.tuples.shape[1], size=count)]
        for position, values in enumerate(self.values):
            own = atoms[position, position :: self.arity]
            own[:] = rng.choice(values, len(own))
        return self.false_among(atoms)

    def error_weight(self, false: Ids) -> int:
        if self.neg:
            return int(self.neg.weights.take(self.neg.atoms.places(false)).sum())
        return int(false.shape[1])

    @property
    def error_bits(self) -> float:
        return bits.exception(max(2, self.atoms))

    @property
    def error_cost(self) -> float:
        """In literals."""
        return self.error_bits / self.language.literal_bits


def targets_of(
    signatures: Sequence[Signature],
    relations: Sequence[Relation],
    bias: Bias,
    background: Background,
    is_closed: bool,
) -> list[TargetRelation]:
    """The targets, each with a language in which all of them may be called if the bias says so."""
    targets = [_bare(each, background, is_closed) for each in signatures]
    for relation in relations:
        relation.types = relation.given_types
    # Negatives say which constants an argument may take, so the types are inferred with them.
    heads = [each.examples for each in targets]
    assign_types([*heads, *relations], bias.types)
    for target in targets:
        target.types = target.examples.types
    _equip(targets, relations, bias, background)
    return targets


def target_of(problem: Problem) -> TargetRelation:
    """The one target of another search. With positives only, its world is taken to be closed."""
    target = _bare(problem.target, problem.background, bool(problem.assumed))
    target.types = target.examples.types = problem.language.head.types
    _equip([target], problem.language.relations, problem.bias, problem.background)
    target.language.literal_bits = problem.language.literal_bits
    return target


def _bare(signature: Signature, background: Background, is_closed: bool) -> TargetRelation:
    pos, neg = (_examples(background, signature, sign) for sign in ("pos", "neg"))
    given = background.relation(signature) if signature in background.defined else None
    facts = given.tuples if isinstance(given, Stored) else no_atoms(signature[1])
    return TargetRelation(signature[0], pos, None if is_closed else neg, facts)


def _equip(
    targets: Sequence[TargetRelation],
    relations: Sequence[Relation],
    bias: Bias,
    background: Background,
) -> None:
    stored = [
        each for each in (*(t.examples for t in targets), *relations) if isinstance(each, Stored)
    ]
    columns = [pair for each in stored for pair in zip(each.types, each.tuples, strict=True)]
    for number, target in enumerate(targets):
        target.rank = len(relations) + number
        for kind in target.types:
            alike = [column for other, column in columns if fits(kind, other)]
            target.values.append(np.unique(np.concatenate(alike)))
        usable = [t for t in targets if bias.is_open or t is target or t.signature in bias.bodies]
        target.language = Language(target, [*relations, *usable], bias, background)


def _examples(background: Background, signature: Signature, sign: str) -> WeightedAtoms:
    atoms = AtomSet(background.examples(signature)[("pos", "neg").index(sign)])
    weights = np.ones(atoms.size, np.int64)
    if given := background.weights:
        rows = map(tuple, atoms.atoms.T.tolist())
        weights[:] = [min(given.get((sign, signature, row), 1), LARGEST) for row in rows]
    return WeightedAtoms(atoms, weights)


def definitions(clauses: Sequence[HornClause]) -> list[Defined]:
    """The defined relations that these clauses use."""
    used = (goal.relation for clause in clauses for goal in clause.body)
    return list(dict.fromkeys(each for each in used if isinstance(each, Defined)))


def calls(clause: HornClause) -> Iterator[tuple[TargetRelation, tuple[int, ...]]]:
    """The positive goals that are of targets."""
    for goal in clause.body:
        if isinstance(goal.relation, TargetRelation) and not goal.negated:
            yield goal.relation, goal.args


def is_alias(clause: HornClause) -> bool:
    """Whether the clause only stands for rules of its own head that were found by other means."""
    relation: Relation | None = clause.body[0].relation if clause.body else None
    return isinstance(relation, Defined) and relation.name == clause.head.name


def clause_cost(clause: HornClause) -> float:
    """In literals, less the definitions that it uses."""
    assert isinstance(clause.head, TargetRelation)
    if is_alias(clause):
        return 0.0
    language, total = clause.head.language, 1.0
    places = list(zip(clause.args, clause.head.types, strict=True))
    for relation, args, negated, threshold in clause.body:
        total += 1 + language.allowed.surcharge(relation, negated) / language.literal_bits
        if negated or not isinstance(relation, Stored):
            total += FILTER
        if isinstance(relation, TargetRelation):
            total += _CALL
        if threshold is not None:
            total += _THRESHOLD_BITS / language.literal_bits
        places += zip(args, relation.types, strict=False)
    if not clause.body:
        numbers = language.background.numbers
        ranks = numbers.ranks(np.array([constant(arg) for arg in clause.args], np.int32))
        total += _LARGE_START * float(np.nansum(ranks)) / max(1, len(numbers.ordered))
    values = sum(language.value_bits(kind) for arg, kind in places if is_constant(arg))
    names = {arg for arg, _ in places if arg >= 0}
    return total + values / language.literal_bits + _VARIABLE * len(names)


def no_atoms(arity: int) -> Ids:
    return np.zeros((arity, 0), np.int32)
