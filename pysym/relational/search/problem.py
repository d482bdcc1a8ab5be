"""One target of a task, ready to search: its examples, its language and its tables."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pysym.core import bitsets
from pysym.errors import InputError, did_you_mean
from pysym.logic.program import Signature
from pysym.logic.terms import LARGEST
from pysym.relational.bias.directives import Bias
from pysym.relational.bias.guards import guarded
from pysym.relational.bias.language import Language
from pysym.relational.bias.patterns import views
from pysym.relational.bias.types import assign_types
from pysym.relational.joins.bindings import Rows
from pysym.relational.joins.meter import Meter, Work
from pysym.relational.knowledge.background import STUCK, Background, RuleSet
from pysym.relational.knowledge.relations import Ids, Relation, Stored, fingerprints
from pysym.relational.modes.language import ModeLanguage
from pysym.relational.search.head_shapes import ShapedTarget, shaped_targets
from pysym.relational.search.sweeper import Sweeper

ASSUMED_NEGATIVES, _ASSUMED_A_POSITIVE = 5000, 3
"""With positives only, the larger of these is the sample of other atoms: precision against time."""
WEIGHT_COPIES = 20_000
"""The search sees an example once for each unit of its weight, up to so many copies in all."""
_STRANGER = "pysym_unknown_constant"


class Problem:
    def __init__(
        self,
        target: Signature,
        relations: Sequence[Relation],
        bias: Bias,
        background: Background,
        seed: int = 0,
        show: Callable[[], None] = lambda: None,
    ) -> None:
        self.target, self.bias, self.background = target, bias, background
        self._seed, self._show = seed, show
        self.name = f"{target[0]}/{target[1]}"
        self.entangled = background.dependants(background.positives)
        """The targets that the background defines or uses, and what it defines from them."""
        positives, negatives = self._weighted()
        head = Stored(target[0], np.hstack([positives, negatives]))
        head.in_context = background.has_contexts
        if target in bias.inputs:
            head.direct(bias.inputs[target])
        for relation in relations:
            relation.types = relation.given_types
        assign_types([head, *relations], bias.types)
        background.deadline.check()
        self.assumed = 0.0
        """With no negative examples: how many atoms each assumed negative stands for."""
        if not negatives.shape[1]:
            negatives, self.assumed = _all_else(head, relations, seed)
        self.is_total = not negatives.shape[1]
        """Whether every atom over the known constants is positive."""
        if self.is_total and head.tuples.shape[1] > 1:  # a rule has only to name their types
            negatives = np.full((head.arity, 1), background.numbered([_STRANGER])[0], np.int32)
        self.pos, self.neg = Rows.of(positives), Rows.of(negatives)
        self.meter = Meter(background, self.pos.size + self.neg.size, show)
        kind = ModeLanguage if bias.declarations else Language
        self.language = kind(head, relations, bias, background)
        self.sweeper = Sweeper(self.language, self.meter, self.pos, self.neg)

    @cached_property
    def cells(self) -> int:
        """How large the positives' terms are, in all."""
        return sum(self.background.cells(list(map(tuple, self.pos.columns.T.tolist()))))

    @cached_property
    def contradictions(self) -> int:
        """How many positives are negatives too, and so are an error of every theory."""
        pos, neg = (fingerprints(rows.columns, rows.size) for rows in (self.pos, self.neg))
        return sum(map(set(neg.tolist()).__contains__, pos.tolist()))

    @cached_property
    def shaped(self) -> list[ShapedTarget]:
        """The examples that hold compound terms, as a target for each shape."""
        return shaped_targets(self.sweeper) if self.language.has_patterns else []

    @property
    def is_whole(self) -> bool:
        """Whether the search sees all that the solver does, as a proof requires."""
        return not (self.entangled or self.background.gaps or self.background.weights)

    def with_bias(self, bias: Bias) -> "Problem":
        """The same examples, as a run with another bias would search them."""
        relations = find_relations(bias, self.background, list(self.background.positives))
        return Problem(self.target, relations, bias, self.background, self._seed, self._show)

    def weights(self, sign: str) -> NDArray[np.int64]:
        """The weight of each given example of one sign."""
        examples = self.background.examples(self.target)[("pos", "neg").index(sign)]
        if not (given := self.background.weights):
            return np.ones(examples.shape[1], np.int64)
        keys = [(sign, self.target, tuple(row)) for row in examples.T.tolist()]
        return np.array([min(given.get(key, 1), LARGEST) for key in keys], np.int64)

    def covers(self, program: RuleSet) -> int | None:
        """The examples that the real solver derives; None if it throws or does not stop."""
        atoms = np.hstack([self.pos.columns, self.neg.columns])
        self.meter.add(Work.RUN_PROGRAM, rows=atoms.shape[1])
        outcomes = self.background.run(guarded(program, self.language), self.target[0], atoms)
        return None if STUCK in outcomes else bitsets.from_flags(np.array(outcomes) > 0)

    def _weighted(self) -> list[Ids]:
        weights = self.weights("pos"), self.weights("neg")
        scale = min(1.0, WEIGHT_COPIES / max(1, sum(int((each - 1).sum()) for each in weights)))
        return [
            examples.repeat(1 + ((each - 1) * scale).astype(np.intp), axis=1)
            for examples, each in zip(self.background.examples(self.target), weights, strict=True)
        ]


def find_targets(bias: Bias, background: Background, where: str) -> list[Signature]:
    """The predicates to learn; an InputError if the bias and the examples disagree on them."""
    if not background.positives:
        raise InputError(f"{where}: no positive examples: write them as pos(name(a,b)).")
    if ("head_pred", 2) in background.defined or ("body_pred", 2) in background.defined:
        raise InputError(f"{where}: beside a Prolog background, the bias goes in its own bias.pl")
    given = {f"{name}/{arity}" for name, arity in background.positives}
    for name, arity in bias.heads:
        if (name, arity) not in background.positives:
            hint = did_you_mean(f"{name}/{arity}", given)
            raise InputError(f"{bias.where(name)}: no positive examples of {name}/{arity}{hint}")
    wanted = {f"{name}/{arity}" for name, arity in bias.heads} or given
    for name, arity in (*background.positives, *background.negatives):
        if (indicator := f"{name}/{arity}") not in wanted:
            cause = "no head_pred" if bias.heads else "no positive example"
            hint = did_you_mean(indicator, wanted)
            raise InputError(f"{where}: there are examples of {indicator}, which has {cause}{hint}")
    return sorted(background.positives)


def find_relations(
    bias: Bias, background: Background, targets: Sequence[Signature]
) -> list[Relation]:
    """The relations that bodies may use, each with its directions and rank."""
    if bias.declarations:
        return [r for r in bias.declarations.relations if r.signature not in bias.left_out]
    relations: list[Relation] = []
    # What a target helps to define is not known until the target is learned.
    unknown = {*targets, *background.dependants(targets), *bias.left_out}
    for signature in bias.bodies or background.defined:
        name, arity = signature
        if signature in unknown:
            continue
        if (relation := background.relation(signature)) is None:
            background.undefined(f"{name}/{arity}", bias.where(name), bias.bodies)
        elif not isinstance(relation, Stored) or relation.tuples.shape[1]:
            relation.direct(bias.inputs.get(signature))
            relation.rank = len(relations)
            relations.append(relation)
    if bias.is_open or "enable_patterns" in bias.flags:
        for whole in [each for each in relations if type(each) is Stored]:
            for view in views(whole, background):
                view.rank = len(relations)
                relations.append(view)
    return relations


def _all_else(head: Stored, relations: Sequence[Relation], seed: int) -> tuple[Ids, float]:
    """Atoms over the known constants of the right types that are not positives, or a sample."""
    stored = [head, *(relation for relation in relations if isinstance(relation, Stored))]
    columns = [pair for r in stored for pair in zip(r.types, r.domains, strict=True)]
    domains = [
        np.array(
            sorted(own.union(*(d for k, d in columns if (k == kind if kind else d & own)))),
            np.int32,
        )
        for kind, own in zip(head.types, head.domains, strict=True)
    ]
    total, known = math.prod(map(len, domains)), head.tuples.shape[1]
    count = max(ASSUMED_NEGATIVES, _ASSUMED_A_POSITIVE * known)
    if total <= count + known:
        grid = np.meshgrid(*domains, indexing="ij")
        atoms = np.array(grid, np.int32).reshape(len(domains), total)
    else:
        rng = np.random.default_rng(seed)
        atoms = Stored("", np.array([rng.choice(domain, count) for domain in domains])).tuples
    is_given = np.isin(fingerprints(atoms, atoms.shape[1]), fingerprints(head.tuples, known))
    atoms = atoms[:, ~is_given]
    return atoms, max(1.0, (total - known) / max(atoms.shape[1], 1))
