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
from pysym.las.abduction import half_written
from pysym.las.checking import Coverage
from pysym.las.dependence import dependence
from pysym.las.preferences import learn_with_preferences
from pysym.las.scoring import scored
from pysym.las.selection import Selector
from pysym.las.short_rules import choice_modes, inferred_modes, short_rules
from pysym.las.situated import Situated
from pysym.las.tallies import surcharge
from pysym.las.task import CutShortError, Induced, LasTask, Modes, PricedRule
from pysym.logic.program import Signature
from pysym.logic.terms import CHOICE, Rule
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
        self._stages = self._heads()

    def learn(self) -> Induced:
        task, found = replace(self._task, orderings=[]), list[tuple[int, Induced]]()
        latest, bearable = Induced(), NOISE * sum(each.weight or 0 for each in task.examples)
        try:
            if direct := self._directly():
                return direct
            for latest in self._rounds():
                if latest.conflict:
                    continue
                checked = Coverage.of(task, [rule for rule, _ in latest.rules], self._deadline)
                if checked.violated:
                    continue
                found.append((checked.penalty + sum(cost for _, cost in latest.rules), latest))
                if checked.penalty <= bearable and not self._prove:
                    break
        except (TimeUpError, KeyboardInterrupt) as stop:
            best = min(found, key=lambda each: each[0])[1] if found else _priced(self._in_hand)
            raise CutShortError(best, stop) from None
        return min(found, key=lambda each: each[0], default=(0, latest))[1]._replace(proved=False)

    def modes(self, heads: Sequence[Signature]) -> Modes:
        """Those that the task's atoms suggest, with the task's own `#bias` and limit on cost."""
        situated, given = self._situated, self._task.modes
        varying = situated.above([*heads, *self._situated.chosen])
        modes = inferred_modes(heads, situated.rules, situated.atoms, varying, self._bias)
        return replace(
            modes,
            scoring=given.scoring,
            final_scoring=given.final_scoring,
            max_cost=given.max_cost,
            levels=given.levels,
            weights=given.weights,
        )

    def _directly(self) -> Induced | None:
        """The engine's own theory, where the task is plain and a selection could not better it."""
        task, heads = self._task, self._stages[0]
        if task.modes.scoring or task.modes.final_scoring or task.modes.max_cost:
            return None
        is_large = len(task.examples) > MANY_EXAMPLES
        if (
            not heads
            or not self._situated.is_plain(heads)
            or (self._has_exclusions and not is_large)
        ):
            return None
        self._in_hand = rules = self._situated.proposed(heads)
        hard = replace(task, examples=[each for each in task.examples if each.weight is None])
        return (
            _priced(rules) if rules and all(coverage.covered(hard, rules, self._deadline)) else None
        )

    def _rounds(self) -> Iterator[Induced]:
        situated = self._situated
        may_choose = self._has_negatives and bool(self._stages[0])
        if may_choose and situated.shows_alternatives:
            yield self._with_choices()
        offered = list[Rule]()
        for heads in self._stages:
            self._in_hand = rules = situated.proposed(heads)
            offered += rules
            if self._has_negatives:
                offered += self._constraints(rules)
            modes = self.modes(heads)
            yield self._selected(offered, modes, FEW_RULES)
            if situated.above(heads) != set(heads):
                offered += situated.proposed(heads, with_dependants=True)
            yield self._selected(offered, modes, MANY_RULES)
            if self._has_negatives and situated.chosen:
                offered += situated.constraints(rules, with_values=True)
                yield self._selected(offered, modes, FEW_RULES)
        if may_choose and not situated.shows_alternatives:
            yield self._with_choices()

    def _constraints(self, rules: Sequence[Rule]) -> list[Rule]:
        """Constants fit any few examples, so they never stand alone, and beside a choice wait."""
        situated = self._situated
        if situated.chosen:
            return self._without_constants(rules)
        found = situated.constraints(rules, with_values=True)
        if sum(map(surcharge, found)) > len(found):
            found += self._without_constants(rules)
        return found

    def _without_constants(self, rules: Sequence[Rule]) -> list[Rule]:
        """The engine would patch what only a count explains, so it is shown what counts leave."""
        situated = self._situated
        offered, telling = situated.counting(rules)
        rest = situated.constraints([*rules, *telling], with_values=False) if telling else []
        return [*(rest or situated.constraints(rules, with_values=False)), *offered]

    def _with_choices(self) -> Induced:
        """Generate the heads' atoms freely, and constrain them."""
        heads, modes = self._stages[0], self.modes(self._stages[0])
        varying = self._situated.above([*heads, *self._situated.chosen])
        generating = choice_modes(modes, varying)
        choices = list(short_rules(generating, varying, self._bias, FEW_RULES, self._deadline))
        return self._selected(choices, replace(modes, heads=[], choices=modes.heads), MANY_RULES)

    @property
    def _has_exclusions(self) -> bool:
        return self._has_negatives or any(each.excludes for each in self._task.examples)

    def _selected(self, offered: Sequence[Rule], modes: Modes, most: int) -> Induced:
        heads = [mode.atom.signature for mode in (*modes.heads, *modes.choices)]
        varying = self._situated.above([*heads, *self._situated.chosen])
        rest = replace(modes, choices=[])
        short = short_rules(rest, varying, self._bias, most, self._deadline, self._has_negatives)
        listed = [each for each in _priced(offered).rules if each.rule.head.name != CHOICE]
        task = replace(self._task, orderings=[], modes=replace(modes, listed=listed))
        scores = scored(task, list(dict.fromkeys([*offered, *short])), self._deadline)
        selector = Selector(task, dependence(task), self._prove, self._deadline)
        dearer = [PricedRule(rule, cost + surcharge(rule)) for rule, cost in scores.candidates]
        found = selector.select(scores._replace(candidates=dearer), explain=True)
        assert found
        rules = (PricedRule(rule, cost - surcharge(rule)) for rule, cost in found.rules)
        return found._replace(rules=tuple(rules))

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
        wanted = {a.signature for e in examples if e.positive for a in e.includes}
        wanted |= {a.signature for e in examples if not e.positive for a in e.excludes}
        missing = sorted((wanted | situated.read) - situated.defined)
        partial = sorted(wanted & situated.defined - self._situated.chosen)
        layers = [partial, *half_written(situated.rules, observed)]
        return [missing, *(missing + layer for layer in layers if layer)]


def _priced(rules: Sequence[Rule]) -> Induced:
    return Induced(tuple(PricedRule(rule, rule.size) for rule in rules))
