"""More preconditions from successes alone: what seemed open to the agent, and was never done.

Each step is coded as a choice among the actions that the preconditions so far allow. A condition
that spares every success narrows that choice. It is kept if it saves more bits than it costs, with
a margin, since an agent with a purpose also shuns what is merely useless. Conditions are negated
atoms over the parameters, and atoms that name a recurring object; and, in a world whose effects
reach further, also atoms with open places and pairs that share an object.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, product

from pysym.core.bitsets import from_members, full
from pysym.logic.program import Signature
from pysym.logic.terms import Literal, Struct, Term, Var, instantiate, variable, variables
from pysym.worlds.lifted.conditions import Case, true_atoms
from pysym.worlds.lifted.effects import Effect
from pysym.worlds.lifted.evidence import OperatorEvidence
from pysym.worlds.lifted.preconditions import join_order
from pysym.worlds.lifted.signatures import EPISODES, recurring
from pysym.worlds.lifted.steps import (
    ADD,
    DEL,
    Body,
    IndexedState,
    bound,
    episodes,
    liftings,
    objects,
    schema,
)

STEPS, CHOICES = 50, 30
"""The steps that are looked at, and the ground actions of an operator in each."""
UNSMOOTHED = 3
"""How many times as many errors noise leaves in facts that are not about the parameters alone."""
MARGIN = 12.0
"""The bits that a condition must save beyond its price. Set on the domains used in development."""
LOCK = 3.0
"""All that the absence of a lock must save: one chance in eight of so long a coincidence."""


def shunned(
    evidence: OperatorEvidence,
    needs: Mapping[Signature, Body],
    successes: Mapping[Signature, Sequence[Case]],
    effects: Sequence[Effect],
) -> dict[Signature, Body]:
    """Further literals for each action."""
    is_wide = any(effect.body for effect in effects)
    scenes = evidence.scenes[:: -(-len(evidence.scenes) // (3 * STEPS if is_wide else STEPS))]
    scale = len(evidence.scenes) / len(scenes)
    choices = {action: _Choices(evidence, action, body, scenes) for action, body in needs.items()}
    names = recurring(evidence.steps) if len(episodes(evidence.steps)) >= EPISODES else set()
    offers = []
    for action, own in choices.items():
        locks = _additions(action, effects)
        for body, excluded in own.conditions(successes[action], is_wide, names):
            if excluded and locks.get(body, True):
                price = evidence.prices.body(body, own.parameters)
                offers.append((action, body, excluded, LOCK if body in locks else price + MARGIN))
    found: dict[Signature, Body] = dict.fromkeys(needs, ())
    while offers:
        totals = [sum(x) for x in zip(*(own.counts(-1) for own in choices.values()), strict=True)]
        savings = [
            choices[action].saving(
                excluded, totals, scale, 0 if body[0].negated else len(successes[action])
            )
            - price
            for action, body, excluded, price in offers
        ]
        if max(savings) <= 0:
            break
        action, body, excluded, _ = offers.pop(savings.index(max(savings)))
        own_variable = {variable(action[1]): variable(action[1] + len(found[action]))}
        found[action] += tuple(x._replace(atom=instantiate(x.atom, own_variable)) for x in body)
        choices[action].open &= ~excluded
    return found


def _additions(action: Signature, effects: Sequence[Effect]) -> dict[Body, bool]:
    """For each fact that the action always adds: its absence, and whether that is a lock.

    Nobody does what is already done, so the absence is no sign if the fact is the action's one
    addition, or if nothing deletes it. Any other is taken and given back, as `busy(A)` is. An agent
    that never took it twice may have been unable to, and plans that assume so are safe.
    """
    added = [x.fact for x in effects if x == Effect(ADD, action, x.fact)]
    undone = {x.fact.signature for x in effects if x.kind == DEL}
    return {(Literal(x, True),): len(added) > 1 and x.signature in undone for x in added}


def unforeseen(
    evidence: OperatorEvidence,
    action: Signature,
    needs: Body,
    successes: Sequence[Case],
    effects: Sequence[Effect],
) -> Body:
    """An action that deletes what it does not need may also destroy things that it never met. So it
    is kept from the other facts that those objects can have, which no success has shown it."""
    own = [x for x in effects if x.action == action and x.kind == DEL and not x.body]
    if not (blind := [x.fact for x in own if x.fact.args and Literal(x.fact) not in needs]):
        return ()
    held, used = true_atoms(evidence, successes, action), {x.atom.name for x in needs}
    found = set[Struct]()
    for fact in blind:
        places = {x.args for x in evidence.known if x.signature == fact.signature}
        names = {x.name for x in evidence.known if x.args in places} - used
        found.update(Struct(name, fact.args) for name in names)
    fitting = (x for x in found if x not in held and evidence.signatures.fits(action, x))
    scenes = evidence.scenes[:: -(-len(evidence.scenes) // STEPS)]

    def can_meet(fact: Struct) -> bool:
        near = (x for x in needs if not x.negated and {*x.atom.args} & {*fact.args})
        return all(any(s.holds((Literal(fact), x), {}) for s in scenes) for x in near)

    return tuple(Literal(fact, True) for fact in sorted(fitting, key=repr) if can_meet(fact))


def _failing(body: Body, cases: Sequence[Case]) -> int:
    return from_members(k for k, (scene, x) in enumerate(cases) if not scene.holds(body, bound(x)))


class _Choices:
    """The ground actions of one operator that some states allow, with no object twice."""

    def __init__(
        self,
        evidence: OperatorEvidence,
        action: Signature,
        needs: Body,
        scenes: Sequence[IndexedState],
    ) -> None:
        self._evidence, self._action = evidence, action
        self.parameters = list(variables(schema(action)))
        atoms = [literal.atom for literal in (*needs, *evidence.signatures.typing(action))]
        order = tuple(join_order(atoms, scenes[0]))
        free = [var for var in self.parameters if not any(var in fact.args for fact in atoms)]
        self._cases: list[Case] = []
        self._by_scene: list[int] = []
        for scene in scenes:
            things, first = sorted(objects(scene.facts), key=repr) if free else [], len(self._cases)
            ways = (
                way | dict(zip(free, more, strict=True))
                for way in scene.ways(order, {})
                for more in product(things, repeat=len(free))
            )
            rows = (tuple(way[var] for var in self.parameters) for way in islice(ways, CHOICES))
            self._cases += [(scene, Struct("", row)) for row in rows if len(set(row)) == len(row)]
            self._by_scene.append(full(len(self._cases)) ^ full(first))
        self.open = full(len(self._cases))
        """Those that no condition has excluded yet."""

    def counts(self, among: int) -> list[int]:
        """For each state, how many of these choices are open."""
        among &= self.open
        return [(own & among).bit_count() for own in self._by_scene]

    def saving(self, excluded: int, totals: Sequence[int], scale: float, taken: int) -> float:
        """The bits saved at all steps, if each has so many choices in all; or, if more, those saved
        in choosing the objects at the `taken` steps of this action."""
        pairs = zip(totals, self.counts(excluded), strict=True)
        overall = sum(math.log2(total / max(total - count, 1)) for total, count in pairs if count)
        pairs = zip(self.counts(-1), self.counts(excluded), strict=True)
        own = [math.log2(total / (total - count)) for total, count in pairs if total > count]
        return max(scale * overall, taken * sum(own) / (len(own) or 1))

    def conditions(
        self, successes: Sequence[Case], is_wide: bool, names: Collection[Term]
    ) -> Iterator[tuple[Body, int]]:
        """Each condition that all the successes meet, and the choices that it excludes."""
        tolerance, size = self._evidence.tolerance(len(successes)), len(self._cases)
        held = true_atoms(self._evidence, [*self._cases, *successes], self._action, is_wide)
        for fact, cases in held.items():
            if fact.name != "=" and (count := (cases >> size).bit_count()) <= tolerance:
                yield (Literal(fact, True),), cases & self.open
            elif fact.name != "=" and is_wide and count >= len(successes) - tolerance:
                yield (Literal(fact),), self.open & ~cases
        bodies = set[Body]()
        for case in successes[: 1 + UNSMOOTHED * tolerance]:
            bodies.update(self._naming(case, names))
            if is_wide:
                bodies.update(self._pairs(case))
        for body in sorted(bodies, key=repr):
            if _failing(body, successes).bit_count() <= UNSMOOTHED * tolerance:
                yield body, _failing(body, self._cases)

    def _naming(self, case: Case, names: Collection[Term]) -> Iterator[Body]:
        """A changing fact about a parameter and a recurring object, which may be a constant."""
        facts = (x for x in case[0].facts if x.signature in self._evidence.fluents)
        for fact in liftings(facts, case[1], names):
            names_one = 0 < len(list(variables(fact))) == len(fact.args) - 1
            if names_one and self._evidence.signatures.fits(self._action, fact):
                yield (Literal(fact),)

    def _pairs(self, case: Case) -> set[Body]:
        """Two facts about the parameters and one more object, which both have."""
        (scene, action), own = case, variable(len(self.parameters))
        names: dict[Term, Var] = {value: var for var, value in bound(action).items()}
        around: dict[Term, list[Struct]] = {}
        for fact in scene.facts:
            if len(others := set(fact.args) - names.keys()) == 1:
                lifted = Struct(fact.name, tuple(names.get(arg, own) for arg in fact.args))
                around.setdefault(others.pop(), []).append(lifted)
        pairs = (pair for facts in around.values() for pair in product(facts, facts))
        return {(Literal(a), Literal(b)) for a, b in pairs if repr(a) < repr(b)}
