"""Learn from examples with contexts where the task declares no modes.

    heads     those of `head_pred`; else what the examples need and nothing defines; then the rest
    propose   the relational engine finds rules, and constraints where there are negative examples
    select    clingo chooses among those and the shortest rules, with the background in the program

Each round offers more than the last, until a program fits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pysym.deadline import Deadline, TimeUpError
from pysym.errors import InputError, did_you_mean
from pysym.las import coverage
from pysym.las.dependence import dependence
from pysym.las.preferences import learn_with_preferences
from pysym.las.scoring import scored
from pysym.las.selection import Selector
from pysym.las.short_rules import inferred_modes, short_rules
from pysym.las.situated import Situated
from pysym.las.task import CutShortError, Induced, LasTask, Modes, PricedRule
from pysym.logic.heads import CONSTRAINT
from pysym.logic.program import Signature
from pysym.logic.terms import Rule
from pysym.relational.bias.directives import Bias

FEW_RULES, MANY_RULES = 200, 4000
"""The most short rules that join the engine's at once, and once those have not sufficed."""
MANY_EXAMPLES = 200
"""With more, each counterexample's copy would cost more than the selection could gain."""
NOISE = 0.15
"""If a program misses no more than this share of the penalties, no wider round is tried."""


def learn_without_modes(task: LasTask, bias: Bias, prove: bool, deadline: Deadline) -> Induced:
    """The cheapest program found. A run that is cut short raises `CutShortError` with its best."""
    learner = _Learner(task, bias, prove, deadline)
    if task.orderings:
        modes = learner.modes([])
        plain = [mode._replace(negative=False) for mode in modes.bodies]
        ordered = replace(task, modes=replace(modes, preferences=plain))
        return learn_with_preferences(ordered, lambda _: learner.learn(), prove, deadline)._replace(
            proved=False
        )
    return learner.learn()


class _Learner:
    def __init__(self, task: LasTask, bias: Bias, prove: bool, deadline: Deadline) -> None:
        self._task, self._bias, self._prove, self._deadline = task, bias, prove, deadline
        self._situated = Situated(task, bias, deadline)
        self._in_hand: Sequence[Rule] = ()
        self._has_negatives = not all(each.positive for each in task.examples)
        self._chosen = {r.head.signature for r in self._situated.rules if r.head and r.chosen}
        self._stages = self._heads()

    def learn(self) -> Induced:
        task, found = self._task, list[tuple[int, Induced]]()
        latest, bearable = Induced(), NOISE * sum(each.weight or 0 for each in task.examples)
        try:
            for latest in self._rounds():
                if latest.conflict or (penalty := self._penalty(latest)) is None:
                    continue
                found.append((penalty + sum(cost for _, cost in latest.rules), latest))
                if penalty <= bearable and not self._prove:
                    break
        except (TimeUpError, KeyboardInterrupt) as stop:
            best = min(found, key=lambda each: each[0])[1] if found else _priced(self._in_hand)
            raise CutShortError(best, stop) from None
        return min(found, key=lambda each: each[0], default=(0, latest))[1]._replace(proved=False)

    def modes(self, heads: Sequence[Signature]) -> Modes:
        """Those that the task's atoms suggest, with the task's own `#bias` and limit on cost."""
        situated, given = self._situated, self._task.modes
        varying = situated.above([*heads, *self._chosen])
        modes = inferred_modes(heads, situated.rules, situated.atoms, varying, self._bias)
        return replace(
            modes,
            scoring=given.scoring,
            final_scoring=given.final_scoring,
            max_cost=given.max_cost,
            levels=given.levels,
            weights=given.weights,
        )

    def _rounds(self) -> Iterator[Induced]:
        situated, task = self._situated, self._task
        is_free = not (task.modes.scoring or task.modes.final_scoring or task.modes.max_cost)
        offered = list[Rule]()
        for heads in self._stages:
            self._in_hand = rules = situated.proposed(heads)
            is_direct = is_free and bool(heads) and situated.is_plain(heads)
            if is_direct and (len(task.examples) > MANY_EXAMPLES or not self._has_exclusions):
                yield _priced(rules)
            offered += rules
            if self._has_negatives:
                offered += situated.constraints(rules, heads)
                offered += situated.constraints((), ()) if rules else ()
            modes = self.modes(heads)
            yield self._selected(offered, modes, FEW_RULES)
            if situated.above(heads) != set(heads):
                offered += situated.proposed(heads, with_dependants=True)
            yield self._selected(offered, modes, MANY_RULES)
        if self._has_negatives and (
            open_heads := [m for m in modes.heads if m.atom.signature not in situated.defined]
        ):
            yield self._selected(offered, replace(modes, heads=[], choices=open_heads), MANY_RULES)

    @property
    def _has_exclusions(self) -> bool:
        return self._has_negatives or any(each.excludes for each in self._task.examples)

    def _selected(self, offered: Sequence[Rule], modes: Modes, most: int) -> Induced:
        heads = [mode.atom.signature for mode in (*modes.heads, *modes.choices)]
        varying = self._situated.above([*heads, *self._chosen])
        levels = short_rules(modes, varying, self._bias, most, self._deadline)
        short = [
            r for level in levels for r in level if self._has_negatives or r.head != CONSTRAINT
        ]
        listed = list(_priced(offered).rules)
        task = replace(self._task, orderings=[], modes=replace(modes, listed=listed))
        scores = scored(task, list(dict.fromkeys([*offered, *short])), self._deadline)
        selector = Selector(task, dependence(task), self._prove, self._deadline)
        found = selector.select(scores, explain=True)
        assert found
        return found

    def _penalty(self, found: Induced) -> int | None:
        """None if an example that must be covered is not."""
        right = coverage.covered(self._task, [rule for rule, _ in found.rules], self._deadline)
        missed = [
            e.weight for e, holds in zip(self._task.examples, right, strict=True) if not holds
        ]
        return None if None in missed else sum(filter(None, missed))

    def _heads(self) -> list[list[Signature]]:
        """The sets of heads to try, one after another."""
        situated, bias, examples = self._situated, self._bias, self._task.examples
        observed = {a.signature for each in examples for a in (*each.includes, *each.excludes)}
        known = situated.defined | situated.read | observed
        for name, arity in (*bias.heads, *bias.bodies):
            if (name, arity) not in known:
                hint = did_you_mean(f"{name}/{arity}", {f"{p}/{n}" for p, n in known})
                raise InputError(f"{bias.where(name)}: the task has no {name}/{arity}{hint}")
        if bias.heads:
            return [list(bias.heads)]
        wanted = {a.signature for e in examples for a in (e.includes if e.positive else e.excludes)}
        missing = sorted((wanted | situated.read) - situated.defined)
        partial = sorted(wanted & situated.defined - self._chosen)
        return [missing, missing + partial] if partial else [missing]


def _priced(rules: Sequence[Rule]) -> Induced:
    return Induced(tuple(PricedRule(rule, rule.size) for rule in rules))
