"""Take the noise out of observed states, with a hidden Markov model for each ground fact.

A fact keeps its value unless a step's action changes it. A *slot* is an atom over an action's
parameters; it has a chance to add its fact, and one to delete it. Other facts change at a low rate
of the action and the predicate. Expectation maximisation finds those chances, the rates at which
facts are missed and imagined, and which steps took effect. Slots that seem always to hold before
their action are then taken to hold, and the likeliest states are returned.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.logic.matching import ground
from pysym.logic.program import Signature
from pysym.logic.terms import Struct
from pysym.worlds.lifted.flicker import Flicker
from pysym.worlds.lifted.signatures import Signatures
from pysym.worlds.lifted.steps import OperatorStep, bound, episodes, liftings

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

ROUNDS = 8
"""Of expectation maximisation. More changed no operator on the domains used in development."""
SURE = 1 - 1e-4
HYPOTHESES = np.array([(0, 0), (SURE, 0), (0, SURE), (0.5, 0), (0, 0.5), (0.5, 0.5)])
"""What a slot may do: the chances that it adds and deletes. The halves are conditional effects."""
SURPRISE = np.array([0.0, 0.5, 0.5, 6.0, 6.0, 6.0])
"""The prior cost of each hypothesis in nats, besides that of naming the slot."""
RARE = 1e-5
"""The least rate of anything, and the first guess at that of changes outside the slots."""
HINT = 2.5, 20.0
"""While effects are still in doubt: the log odds that a precondition needs, and its weight."""
CONSUMED = 2.0
"""The log odds, beforehand, that what an action deletes is also what it needs."""
STRAYS, STRAY_SHARE = 4, 0.03
"""Changes outside the slots are noise if they are fewer than so many, and so many a step."""
RELIABLE = 0.9
"""If more of the steps than this seem to take effect, the rest are first put down to noise."""
_HELD = (0.001, 0.25, 0.5, 0.75, 0.999)
"""How often a slot may hold before its action. What always does needs no adding."""
_SHARES = np.linspace(0.025, 0.975, 20)


class _Beliefs(NamedTuple):
    """For each step and fact, the chance that it holds."""

    before: Floats
    """Before the step, given the observations up to then."""
    after: Floats
    """After it, given only the later observations."""
    states: Floats
    """In each state, given all."""


class _Run:
    """One episode as arrays: a row for each state or step, and a column for each fact."""

    def __init__(self, steps: Sequence[OperatorStep], model: "_NoiseModel") -> None:
        self.steps, states = steps, [steps[0].before, *(step.after for step in steps)]
        facts = frozenset().union(*states)
        self.types = frozenset(filter(model.signatures.is_type, facts))
        columns = {fact: k for k, fact in enumerate(sorted(facts - self.types, key=repr))}
        events = [
            (time, columns.setdefault(ground(lifted, given), len(columns)), slot)
            for time, given in enumerate(bound(step.action) for step in steps)
            for lifted, slot in model.slots[steps[time].action.signature].items()
        ]
        self.time, self.column, self.slot = np.array(events, np.intp).reshape(-1, 3).T
        self.cell = self.time, self.column
        self.facts = list(columns)
        self.seen = np.zeros((len(states), len(columns)), bool)
        for row, state in zip(self.seen, states, strict=True):
            row[[columns[fact] for fact in state - self.types]] = True
        self.known = np.ones(self.seen.shape)
        """The odds that preconditions give for each fact."""
        self.kind = np.array([model.predicates[fact.signature] for fact in columns], np.intp)
        self.action = np.array([model.actions[step.action.signature] for step in steps], np.intp)
        self.topic = self.action[:, None] * len(model.predicates) + self.kind
        self.applied = np.full(len(steps), 1.0)
        """The chance that each step took effect."""


class _NoiseModel:
    def __init__(
        self, steps: Sequence[OperatorStep], signatures: Signatures, signs: Flicker
    ) -> None:
        self.signatures = signatures
        self.predicates = {each: k for k, each in enumerate(signatures.predicates)}
        self.actions = {each: k for k, each in enumerate(signatures.actions)}
        found: dict[Signature, set[Struct]] = {action: set() for action in self.actions}
        for before, action, after, *_ in steps:
            found[action.signature] |= liftings(before | after, action, signatures.constants)
        self.slots: dict[Signature, dict[Struct, int]] = {}
        self.size = 0
        for signature, atoms in found.items():
            fitting = sorted((x for x in atoms if signatures.fits(signature, x)), key=repr)
            self.slots[signature] = {atom: k for k, atom in enumerate(fitting, self.size)}
            self.size += len(fitting)
        sizes = np.array([len(each) for each in self.slots.values()])
        self.naming = np.log(sizes.repeat(sizes))
        self.runs = [_Run(run, self) for run in episodes(steps)]
        self.is_noisy = np.array([each not in signs.steady for each in self.predicates])
        self.missed = self.imagined = 0.1
        self.chances = np.full((2, self.size), 0.2)
        self.rates = np.full((2, len(self.actions) * len(self.predicates)), RARE)
        self.is_real = np.ones(self.rates.shape, bool)
        self.density = np.full(len(self.predicates), 0.5)
        self.success = np.full(len(self.actions), RELIABLE)

    def spared(self, run: _Run) -> tuple[Floats, Floats]:
        """For each step, if it takes effect, and each fact: chances of no addition, no deletion."""
        found = 1 - self.rates[:, run.topic]
        for chances, spared in zip(self.chances, found, strict=True):
            np.multiply.at(spared, run.cell, 1 - chances[run.slot])
        return found[0], found[1]

    def infer(self, run: _Run, density: Floats) -> _Beliefs:
        """The forward and backward passes."""
        no_add, no_del = self.spared(run)
        rise = run.applied[:, None] * (1 - no_add)
        fall = run.applied[:, None] * (1 - no_del) * no_add
        missed, imagined = (
            np.where(self.is_noisy, x, RARE)[run.kind] for x in (self.missed, self.imagined)
        )
        odds = np.where(run.seen, (1 - missed) / imagined, missed / (1 - imagined))
        odds *= run.known
        forward, backward = np.empty_like(odds), np.empty_like(odds)
        belief = density[run.kind]
        for time, weight in enumerate(odds):
            belief = forward[time] = _weighed(belief, weight)
            if time < len(rise):
                belief = belief * (1 - fall[time]) + (1 - belief) * rise[time]
        later = np.ones_like(odds)
        for time in range(len(odds) - 1, 0, -1):
            belief = backward[time] = _weighed(0.5, odds[time] * later[time])
            step = 1 - 2 * belief
            later[time - 1] = (belief + fall[time - 1] * step) / (
                1 - belief - rise[time - 1] * step
            )
        return _Beliefs(forward[:-1], backward[1:], _weighed(forward, later))

    def improve(self, may_fail: bool, decide: bool) -> None:
        """One round of expectation maximisation. To `decide` is to drop what is in doubt."""
        scores = np.zeros((len(HYPOTHESES), len(_HELD), self.size))
        changes, exposure = np.zeros_like(self.rates), np.zeros_like(self.rates)
        truths, errors, starts = np.zeros(2), np.zeros(2), np.zeros((2, len(self.predicates)))
        for run in self.runs:
            before, after, states = self.infer(run, self.density)
            no_add, no_del = self.spared(run)
            same = before * after + (1 - before) * (1 - after)
            applied = _likelihood(no_add, no_del, after, same)
            if may_fail:
                evidence = np.log(applied / same).sum(axis=1).clip(-30, 30)
                run.applied = _weighed(self.success[run.action], np.exp(evidence))
            others = [
                x[run.cell] / (1 - own[run.slot])
                for x, own in zip((no_add, no_del), self.chances, strict=True)
            ]
            was, will = before[run.cell], after[run.cell]
            for (add, delete), rows in zip(HYPOTHESES, scores, strict=True):
                spared = others[0] * (1 - add), others[1] * (1 - delete)
                true = was * _likelihood(*spared, will, will)
                false = (1 - was) * _likelihood(*spared, will, 1 - will)
                for share, row in zip(_HELD, rows, strict=True):
                    fit = run.applied[run.time] * np.log(share * true + (1 - share) * false)
                    row += np.bincount(run.slot, fit, self.size)
            weight = run.applied[:, None] * np.ones_like(same)
            weight[run.cell] = 0
            rise = (1 - before) * (1 - no_add) * after / applied
            fall = before * (1 - no_del) * no_add * (1 - after) / applied
            for k, (moved, could) in enumerate(((rise, 1 - states[:-1]), (fall, states[:-1]))):
                changes[k] += np.bincount(
                    run.topic.ravel(), (weight * moved).ravel(), len(changes[k])
                )
                exposure[k] += np.bincount(
                    run.topic.ravel(), (weight * could).ravel(), len(changes[k])
                )
            noisy = self.is_noisy[run.kind] & run.seen.any(axis=0)
            held, seen = states[:, noisy], run.seen[:, noisy]
            truths += held.sum(), (1 - held).sum()
            errors += held[~seen].sum(), (1 - held)[seen].sum()
            starts += [np.bincount(run.kind, x, len(self.predicates)) for x in (states[0], None)]
        scores = np.logaddexp.reduce(scores, axis=1) - SURPRISE[:, None]
        scores[1:] -= self.naming
        posterior = np.exp(scores - scores.max(axis=0))
        self.chances = (self.chances + 3 * HYPOTHESES.T @ (posterior / posterior.sum(axis=0))) / 4
        actions = np.concatenate([run.action for run in self.runs])
        applied = np.concatenate([run.applied for run in self.runs])
        if decide:
            self.chances = HYPOTHESES[scores.argmax(axis=0)].T
            taken = np.bincount(actions, applied, len(self.actions)).repeat(len(self.predicates))
            self.is_real &= changes >= STRAYS + STRAY_SHARE * taken
        self.rates = np.where(self.is_real, (changes / (exposure + 1)).clip(RARE, SURE), RARE**2)
        self.missed, self.imagined = ((errors + RARE) / (truths + 1)).clip(RARE, 0.45)
        self.density = (starts[0] + 1) / (starts[1] + 2)
        if may_fail:
            totals, counts = (np.bincount(actions, x, len(self.actions)) for x in (applied, None))
            self.success = ((totals + 4 * applied.mean()) / (counts + 4)).clip(0.01, SURE)

    def assume_preconditions(self, doubt: float, weight: float) -> None:
        """A slot is one if "it always holds" explains its facts better than any other share, by
        log odds above `doubt`. That then counts as evidence of this `weight`."""
        fits = np.zeros((len(_SHARES), self.size))
        for run in self.runs:
            run.known[:] = 1
            held = self.infer(run, np.full(len(self.predicates), 0.5)).states[run.cell]
            # Steps that ask about one value of one fact are one piece of evidence.
            keys = np.stack(
                [run.slot, run.column, np.round(np.log(held / (1 - held))).astype(np.intp)]
            )
            counted = np.unique(keys[:, run.applied[run.time] > 0.5], axis=1)
            against = np.exp(-counted[2].clip(-np.inf, None))
            for fit, share in zip(fits, _SHARES, strict=True):
                fit += np.bincount(counted[0], np.log(share + (1 - share) * against), self.size)
        odds = np.log(len(_SHARES)) - np.logaddexp.reduce(fits, axis=0)
        is_needed = odds + CONSUMED * self.chances[1] > doubt
        for run in self.runs:
            sure = is_needed[run.slot] & (run.applied[run.time] > 0.5)
            run.known[run.time[sure], run.column[sure]] = weight


def _weighed(chance: Floats | float, odds: Floats) -> Floats:
    """A chance, after evidence with these odds."""
    weight = chance * odds
    return np.clip(weight / (weight + 1 - chance), 1e-9, 1 - 1e-9)


def _likelihood(no_add: Floats, no_del: Floats, after: Floats, same: Floats) -> Floats:
    """Of a step's effect on a fact; `same` is that of no effect."""
    return (1 - no_add) * after + no_add * ((1 - no_del) * (1 - after) + no_del * same)


def smoothed(
    steps: Sequence[OperatorStep], signatures: Signatures, signs: Flicker
) -> tuple[list[OperatorStep], float]:
    """The steps as they most likely were, and the share of observations that this corrects."""
    model = _NoiseModel(steps, signatures, signs)
    for number in range(ROUNDS):
        model.improve(may_fail=number > 0, decide=False)
    may_fail = bool(np.concatenate([run.applied for run in model.runs]).mean() < RELIABLE)
    if not may_fail:
        for run in model.runs:
            run.applied[:] = 1
    for decide in (True, False, False, True, True):
        if not decide:  # what one action needs tells of what an earlier one did
            model.assume_preconditions(*HINT)
        model.improve(may_fail, decide)
    model.assume_preconditions(0.0, 1 / RARE)
    found, corrected, total = list[OperatorStep](), 0, 0
    for run in model.runs:
        held = model.infer(run, model.density).states > 0.5
        corrected, total = corrected + int((held != run.seen).sum()), total + held.size
        states = [run.types.union([run.facts[k] for k in np.flatnonzero(row)]) for row in held]
        for step, before, after in zip(run.steps, states, states[1:], strict=False):
            found.append(step._replace(before=before, after=after))
    return found, corrected / max(total, 1)
