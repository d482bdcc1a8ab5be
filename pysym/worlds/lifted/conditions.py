"""When something happens: the conditions that part the cases where it did from those where not.

The literals over the given parameters that hold in every positive case are offered to clingo, which
picks the cheapest that exclude the negative ones. If those cannot, the relational engine offers
rules with variables of their own: for the positive cases, or for what prevents them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

from pysym.core import bits
from pysym.core.bitsets import full, union
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import admits, select
from pysym.logic.program import Signature
from pysym.logic.terms import ANY, Literal, Rule, Struct, Var, variable, variables
from pysym.worlds.lifted.evidence import OperatorEvidence
from pysym.worlds.lifted.joins import JoinCase
from pysym.worlds.lifted.steps import Body, IndexedState, bound, liftings

FEW = 2
"""With more literals than this for the negative cases, a join may say the same more briefly."""
CHANCE = 0.8
"""If this share of the failures that were tried again also succeeded, the rest are chance too."""

Case = tuple[IndexedState, Struct]
"""A state, and an action whose arguments are the parameters."""


class Conditions(NamedTuple):
    """The `common` literals hold, and one of the `alternatives`, and none of the `obstacles`."""

    common: Body
    alternatives: Sequence[Body] = ((),)
    obstacles: Sequence[Body] = ()

    def admits(self, case: Case) -> bool:
        scene, start = case[0], bound(case[1])
        return (
            scene.holds(self.common, start)
            and any(scene.holds(body, start) for body in self.alternatives)
            and not any(scene.holds(body, start) for body in self.obstacles)
        )


def true_atoms(
    evidence: OperatorEvidence, cases: Sequence[Case], action: Signature | None, wide: bool = False
) -> dict[Struct, int]:
    """Each atom over the parameters and constants, and the set of the cases in which it holds.

    If `wide`, also those with open places, and equations.
    """
    found: dict[Struct, int] = defaultdict(int)
    for number, (scene, given) in enumerate(cases):
        if wide:
            near = {*given.args, *evidence.constants}
            facts = {
                Struct(x, tuple([a if a in near else ANY for a in args])) for x, args in scene.facts
            }
            facts |= {_opened(fact, k) for fact in facts for k in range(len(fact.args))}
            atoms = liftings(facts, given, [ANY, *evidence.constants])
            pairs = combinations(bound(given).items(), 2)
            atoms.update(Struct("=", (a, b)) for (a, x), (b, y) in pairs if x == y)
        else:
            atoms = liftings(
                scene.about([*given.args, *evidence.constants]), given, evidence.constants
            )
        for each in atoms:
            found[each] |= 1 << number
    fits = evidence.signatures.fits
    return {x: found[x] for x in sorted(found, key=repr) if not action or fits(action, x)}


def _opened(fact: Struct, place: int) -> Struct:
    return Struct(fact.name, (*fact.args[:place], ANY, *fact.args[place + 1 :]))


def negation(fact: Struct) -> Literal:
    """The literal that holds where the atom does not."""
    return Literal(Struct("!=", fact.args)) if fact.name == "=" else Literal(fact, True)


class ConditionSearch:
    """`assumed` literals are taken to exclude negative cases that were not tried.

    `describe` gives the rule that has some literals, for a user's `select.lp`.
    """

    def __init__(
        self,
        evidence: OperatorEvidence,
        positives: Sequence[Case],
        negatives: Sequence[Case],
        action: Signature | None,
        describe: Callable[[Body], Rule],
    ) -> None:
        self._evidence, self._action, self._describe = evidence, action, describe
        self._positives, self._negatives = positives, negatives
        self._parameters: list[Var] = [variable(k) for k in range(action[1] if action else 0)]

    def best(self, assumed: Sequence[Literal], may_prevent: bool) -> Conditions:
        """The cheapest conditions found. They have obstacles only if something `may_prevent`."""
        common = self._allowed(assumed)
        negatives = [x for x in self._negatives if x[0].holds(common, bound(x[1]))]
        if not negatives:
            return Conditions(common)
        simple = Conditions(common + self._excluding(negatives))
        left = sum(map(simple.admits, negatives))
        if not left and len(simple.common) - len(common) <= FEW:
            return simple
        # A case that has gone both ways shows chance at work, which no condition explains.
        tries = Counter(filter(simple.admits, [*self._positives, *negatives]))
        repeated = {case for case in negatives if tries[case] > 1}
        slips = len(repeated.intersection(self._positives))
        if slips >= FEW and slips >= CHANCE * len(repeated):
            return simple
        options = [simple]
        sides = [(self._positives, negatives), (negatives, self._positives)]
        for wanted, unwanted in sides if may_prevent else sides[:1]:
            cases = [JoinCase(scene, x.args, [()], []) for scene, x in dict.fromkeys(wanted)]
            cases += [JoinCase(scene, x.args, [], [()]) for scene, x in dict.fromkeys(unwanted)]
            if bodies := self._evidence.joins.bodies(cases, noisy=bool(slips)):
                is_dual = wanted is negatives
                options.append(
                    Conditions(common, [()], bodies) if is_dual else Conditions(common, bodies)
                )
                if len(bodies) == 1 and not is_dual:
                    options.append(self._around(common, bodies[0], negatives))
                # "Three things are done" may be all of them, in a world that has only had three.
                counts = any(x.atom.name == "!=" for body in bodies for x in body)
                if (
                    self._action
                    and len(bodies) == 1
                    and not counts
                    and not self.errors(options[-1])
                ):
                    break
        return min(options, key=self._cost)

    def _around(self, common: Body, body: Body, negatives: Sequence[Case]) -> Conditions:
        """The body's joins, with clingo's choice of the simple literals that they still need."""
        uses = Counter(var for literal in body for var in variables(literal.atom))
        shared = {var for var, count in uses.items() if count > 1} - set(self._parameters)
        joins = tuple(x for x in body if not shared.isdisjoint(variables(x.atom)))
        left = list(filter(Conditions(common, [joins]).admits, negatives))
        return Conditions(common + (self._excluding(left) if left else ()), [joins])

    def errors(self, conditions: Conditions) -> int:
        """The cases that it gets wrong."""
        missed = len(self._positives) - sum(map(conditions.admits, self._positives))
        return missed + sum(map(conditions.admits, self._negatives))

    def price(self, body: Body) -> float:
        return self._evidence.prices.body(body, self._parameters)

    def error_bits(self, errors: int) -> float:
        """The cost of naming so many of the cases."""
        return bits.subset(len(self._positives) + len(self._negatives), errors) if errors else 0.0

    def _cost(self, conditions: Conditions) -> float:
        common, alternatives, obstacles = conditions
        head = self._evidence.prices.head(Struct(""))
        rules = sum(head + self.price(body) for body in (*alternatives, *obstacles))
        return self.price(common) + rules + self.error_bits(self.errors(conditions))

    def _allowed(self, assumed: Sequence[Literal]) -> Body:
        return tuple(
            x for x in assumed if self.price((x,)) < math.inf and admits(self._describe((x,)))
        )

    def _excluding(self, negatives: Sequence[Case]) -> Body:
        """Here a candidate is a literal, and it covers the cases in which it is false."""
        evidence, cases = self._evidence, [*negatives, *self._positives]
        everything, wanted = full(len(cases)), full(len(negatives))
        tolerance, offers = evidence.tolerance(len(self._positives)), list[Candidate[Body]]()
        for fact, holding in true_atoms(evidence, cases, self._action, wide=True).items():
            for literal, covers in (
                (Literal(fact), everything ^ holding),
                (negation(fact), holding),
            ):
                is_sound = covers & wanted and (covers & ~wanted).bit_count() <= tolerance
                if is_sound and (price := self.price((literal,))) < math.inf:
                    offers.append(Candidate((literal,), price, covers))
        # Failures that nothing excludes are noise, and the more of them, the less one is worth.
        stray = (wanted & ~union(each.covers for each in offers)).bit_count()
        examples = Examples(wanted, everything ^ wanted, bits.choice(len(cases) / (stray or 1)))
        exact = not stray and not evidence.noisy
        selection = select(offers, examples, describe=self._describe, exact=exact)
        evidence.notes += selection.notes
        return tuple(literal for each in selection.chosen for literal in each.rule)
