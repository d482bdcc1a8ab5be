"""Induce laws from evidence: abduce what each action does, then select when, by MDL."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pysym.core import bits
from pysym.core.bitsets import ONCE, Weights, full, union
from pysym.core.candidates import Examples
from pysym.induce.sets import Condition, induce_set
from pysym.logic.matching import index
from pysym.logic.terms import Literal, Struct, Var, atom, instantiate, variable, variables
from pysym.worlds.laws import operators
from pysym.worlds.laws.bias import Test, body, conditions, cost, loosest, negatable, slot
from pysym.worlds.laws.operators import Operator
from pysym.worlds.laws.transitions import (
    ENDS,
    GOAL,
    Arrival,
    Case,
    Offsets,
    StepCounts,
    contradiction,
    offset_of,
)
from pysym.worlds.perceive.belief import Surroundings, cell_facts
from pysym.worlds.perceive.frame import STILL, Labels, Motion, xy

NOISY = 0.01
"""Above this share of contradictory steps, a law must pay for itself in bits."""
OPERATORS = 10
"""How many operators, and how many motions, are tried for one action."""
EFFECT_BITS = 6.0
_EXACT_BITS = 60.0
_DEGREES = {1j: 90, -1j: -90, -1 + 0j: 180}
TURNS = {degrees: turn for turn, degrees in _DEGREES.items()}


class Law(NamedTuple):
    """When the body holds, so do all the heads."""

    heads: tuple[Struct, ...]
    body: tuple[Literal, ...]
    bits: float = 0.0
    support: int = 0
    errors: int = 0


def motion_heads(motion: Motion) -> Operator:
    heads = [atom("move", *xy(motion.move))] if motion.move else []
    return (*heads, atom("turn", _DEGREES[motion.turn])) if motion.turn != 1 else tuple(heads)


class _CaseTable:
    """Distinct situations and their outcomes, a bit each, with the conditions as bitsets."""

    def __init__(
        self,
        rows: Sequence[tuple[Surroundings, Sequence[Test], int]],
        touched: Offsets,
        noise: float,
    ) -> None:
        self.noise, self.everything = noise, full(len(rows))
        self.counts = [count for _, _, count in rows]
        self.weights = Weights(self.counts)
        self.situations: dict[tuple[Surroundings, tuple[Test, ...]], int] = defaultdict(int)
        for k, (context, extra, _) in enumerate(rows):
            self.situations[context, tuple(extra)] |= 1 << k
        # Conditions are worked out once for each distinct part of a context.
        parts: dict[Surroundings, int] = defaultdict(int)
        masks: dict[Test, int] = defaultdict(int)
        for ((status, cells, census), extra), mask in self.situations.items():
            parts[Surroundings(frozenset(), (), census)] |= mask
            parts[Surroundings(status, ())] |= mask
            for cell in cells:
                parts[Surroundings(status, (cell,))] |= mask
            for test in extra:
                masks[test] |= mask
        for part, mask in parts.items():
            for test in conditions(part):
                masks[test] |= mask
        self.crowded = _crowded(parts)
        cheapest: dict[int, Condition[tuple[Test, bool]]] = {}
        for test, mask in masks.items():
            if mask == self.everything or (
                (loose := loosest(test)) != test and masks[loose] == mask
            ):
                continue
            price = bits.END + cost(touched, test)
            options = [Condition((test, True), price, mask)]
            options += [Condition((test, False), price + 1, self.everything ^ mask)] * negatable(
                test
            )
            for option in options:
                if option.holds not in cheapest or option.bits < cheapest[option.holds].bits:
                    cheapest[option.holds] = option
        self.conditions = list(cheapest.values())

    def laws(self, heads: Operator, given: Sequence[Struct], right: int, wrong: int) -> list[Law]:
        """The cheapest laws that give the heads in the `right` rows and not the `wrong` ones."""
        if not right:
            return []
        mixed = [m for m in self.situations.values() if m & right and m & wrong]
        exact = self.noise < NOISY and not mixed
        weigh, head_bits = self.weights.of, EFFECT_BITS * len(heads)
        rate = max(self.noise, len(mixed) / sum(self.counts), 1 / sum(self.counts))
        error_bits = _EXACT_BITS if exact else -math.log2(min(rate, 0.2))
        if weigh(right) * error_bits <= head_bits:
            return []
        examples = Examples(right, wrong, error_bits, ONCE if exact else self.weights)
        found = []
        best = induce_set(self.conditions, examples, head_bits=head_bits, exact=exact)
        if len(best.chosen) > 2 or (
            exact and examples.errors(union(c.covers for c in best.chosen))
        ):
            # Negations are broad, and can lure the beam away from a few short, narrow rules.
            plain = [condition for condition in self.conditions if condition.key[1]]
            other = induce_set(plain, examples, head_bits=head_bits, exact=exact)
            best = min(best, other, key=lambda selection: selection.bits)
        for keys, price, covers, _ in best.chosen:
            needs, bans = ([test for test, sign in keys if sign == s] for s in (True, False))
            law = assemble(heads, given, needs, bans, self.crowded)
            found.append(Law(*law, price, weigh(covers & right), weigh(covers & wrong)))
        return sorted(found, key=lambda law: (len(law.body), -law.support))


def action_laws(evidence: StepCounts, action: int, noise: float) -> list[Law]:
    """What the action does, and when."""
    touched = evidence.touched(action)
    seen, cases = {*evidence.around, *touched}, Counter[Case]()
    for (context, change), count in evidence.cases[action].items():
        cases[context.around(seen), change] += count
    table = _CaseTable([(context, (), n) for (context, _), n in cases.items()], touched, noise)
    motions, moved = Counter[Motion](), defaultdict[Motion, int](int)
    changes, changed = Counter[Labels](), defaultdict[Labels, int](int)
    for k, ((_, (motion, effects)), count) in enumerate(cases.items()):
        motions[motion] += count
        moved[motion] |= 1 << k
        changed[effects] |= 1 << k
        if effects:
            changes[effects] += count
    laws, does = [], [atom("does", action)]
    for motion, _ in motions.most_common(OPERATORS):
        if motion != STILL:
            right = moved[motion]
            laws += table.laws(motion_heads(motion), does, right, table.everything ^ right)
    explained = 0
    for operator in operators.cluster(changes, OPERATORS):
        facts = (effect.args[0] for effect in operator)
        offsets = {offset_of(fact) for fact in facts} - {None}
        alike: dict[Surroundings, int] = defaultdict(int)
        for (context, _), mask in table.situations.items():
            alike[context.around(offsets)] |= mask  # type: ignore[arg-type]
        right = wrong = 0
        for context, mask in alike.items():
            effects, applies = operators.apply(operator, index(context.facts()))
            if effects:
                right |= mask & changed[effects]
                wrong |= mask & ~union(m for actual, m in changed.items() if effects <= actual)
            elif applies and any(effect.name == "del" for effect in operator):
                # It puts back what it deletes, which would undo another operator's work.
                wrong |= mask & ~changed[effects]
        if offsets <= seen:
            laws += table.laws(
                operator, does + operators.deletions(operator), right & ~explained, wrong
            )
            explained |= right
    return laws


def verdict_laws(evidence: StepCounts, arrivals: Counter[Arrival], noise: float) -> list[Law]:
    """The states that are the goal, and those that end an episode."""
    outcomes: Counter[tuple[tuple[Surroundings, int], tuple[Struct, ...]]] = Counter()
    for arrival, count in arrivals.items():
        outcomes[(arrival.context, arrival.action), evidence.verdicts(arrival)] += count
    rows = [(context, [(atom("did", a),)], n) for ((context, a), _), n in outcomes.items()]
    table = _CaseTable(rows, _ahead(evidence), max(noise, contradiction(outcomes)))
    won, ended = (
        union(1 << k for k, (_, verdicts) in enumerate(outcomes) if head in verdicts)
        for head in (GOAL, ENDS)
    )
    laws = table.laws((GOAL,), (), won, table.everything ^ won)
    if evidence.frame.window:
        # The cause of a win may have been out of sight; a rule made for it alone would mislead.
        most = max((law.support for law in laws), default=0)
        laws = [law for law in laws if law.support >= min(4, most / 4)]
    if table.weights.of(won & ended) > table.weights.of(won & ~ended):
        heads = (GOAL, ENDS)
        laws = [law._replace(heads=heads) for law in laws]
    return laws + table.laws((ENDS,), (), ended & ~won, table.everything & ~ended & ~won)


def _ahead(evidence: StepCounts) -> Offsets:
    """The cells that a goal most likely speaks of: the anchor's, and those that it faces."""
    return (0j, *(m.move for motions in evidence.frame.motions.values() for m in motions))


def _crowded(contexts: Iterable[Surroundings]) -> set[object]:
    """The slots that have held two facts at once."""
    groups: set[tuple[Struct, ...]] = set()
    for status, cells, _ in contexts:
        groups.add(tuple([Struct("now", (fact,)) for fact in status]))
        groups.update([cell_facts(*cell) for cell in cells if len(cell[1]) > 1])
    return {s for facts in groups for s, n in Counter(map(slot, facts)).items() if n > 1}


def assemble(
    heads: Operator,
    given: Sequence[Struct],
    needs: Iterable[Test],
    bans: Iterable[Test],
    crowded: Collection[object] | None,
) -> tuple[Operator, tuple[Literal, ...]]:
    """A rule's heads and body, with its variables named A, B, C."""
    literals, fixed = body(given, sorted(needs, key=repr), sorted(bans, key=repr), crowded)
    found = dict.fromkeys(var for literal in literals for var in variables(literal.atom))
    names: dict[Var, Var] = {var: variable(k) for k, var in enumerate(found)}
    return (
        tuple(instantiate(instantiate(head, fixed), names) for head in heads),
        tuple(Literal(instantiate(fact, names), negated) for fact, negated in literals),
    )
