"""A policy for a world of numbers: a decision list over its readings."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Self

import numpy as np

from pysym.core import bits
from pysym.core.bitsets import Weights, from_flags
from pysym.core.theory import ScoredRule, Theory
from pysym.envs.episodes import Env, Transition, wins
from pysym.errors import InputError
from pysym.induce.lists import decision_list
from pysym.induce.rules import mark
from pysym.logic.matching import satisfied
from pysym.logic.ordering import runnable
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds
from pysym.worlds.base import STEPS, UNTAUGHT
from pysym.worlds.chance.agent import ChanceAgent
from pysym.worlds.chance.base import ExperienceLearner
from pysym.worlds.chance.laws import ChanceModel
from pysym.worlds.chance.literals import LiteralPool
from pysym.worlds.chance.slots import State
from pysym.worlds.chance.table import StateStep, StepTable
from pysym.worlds.chance.wording import policy_words
from pysym.worlds.laws.transitions import episodes
from pysym.worlds.perceive.frame import parse_fact
from pysym.worlds.perceive.observations import action_names, actions_of
from pysym.worlds.perceive.readings import NAME
from pysym.worlds.policy.returns import ReturnSearch, Threshold, ThresholdList
from pysym.worlds.policy.rules import CASE, numbered_action
from pysym.worlds.traces import observed

LEVELS = 200
"""Into how many parts, at least, a decimal's range is cut: how finely a threshold can be set."""
_PLANNED = 16
"""As how many examples a planned action counts: enough to pay for a rule of its own."""


class ReadingPolicy(ExperienceLearner):
    """Imitates demonstrations. In an environment it searches by return if the numbers are
    continuous, and otherwise learns the laws and imitates their plans."""

    kind, form, bundled = "policy", "readings", ("first_match",)
    levels = LEVELS
    _last: Rule | None = None
    _ways: Sequence[tuple[Rule, tuple[Literal, ...]]] = ()
    """The rules of the list in order, each with its body ready to run."""

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn from an environment or from demonstrations."""
        budget, shown = STEPS if steps is None else steps, list[Transition]()
        if is_live := hasattr(source, "step"):
            self.actions, self.names = actions_of(source), action_names(source) | self.names
            memory = self.memory.warmed_up(source, self.actions, budget, seed)
            budget -= len(memory.steps) - len(self.memory.steps)
        else:
            memory = self.memory.plus(observed(source, self.memory.observe, steps))
            self.actions = tuple(sorted({*self.actions, *(step.action for step in memory.steps)}))
            runs = episodes(memory.steps)
            shown = [step for run in [run for run in runs if wins(run)] or runs for step in run]
        if not memory.steps:
            return self
        earlier, self.memory, self._seed = self._threshold_list(), memory, seed
        self._run(self._only_adopted(), self.background)
        if any(not body for _, body in self._ways):
            return self
        self._figures, self._notes = {}, []
        if not is_live:
            rules = self._imitate(Counter((memory.state(x[0]), x.action) for x in shown))
        elif memory.gauge and memory.gauge.rounds:
            rules = self._search(source, budget, earlier)
        else:
            rules = self._imitate(self._planned(source, budget))
        self._run([*self._rules, *rules], self.background)
        return self

    def _planned(self, env: Env, budget: int) -> Counter[tuple[State, int]]:
        """The best action in each state that exploring went on from."""
        world = ChanceAgent(background=self.background)
        world.memory = self.memory
        self.memory = world.fit(env, budget, self._seed).memory
        states = dict.fromkeys(self.memory.state(step.observation) for step in self.memory.steps)
        return Counter({(state, world.best_action(state)): _PLANNED for state in states})

    def _imitate(self, choices: Counter[tuple[State, int]]) -> list[ScoredRule]:
        left = {
            StateStep(state, action, state, 0, False): count
            for (state, action), count in choices.items()
            if self._decide(state) is None
        }
        if not left:
            return []
        table, first = StepTable(left, self._model.context), self._next_number()
        offered = LiteralPool(table).conditions(np.arange(table.size), 0)

        unfit = ("does", "=", "!=") if self.memory.gauge and self.memory.gauge.rounds else ("does",)

        def rule(action: int, body: Sequence[Literal], number: int = 0) -> Rule:
            return table.rules([(atom("rule", number, CASE, action), ())], body)[0]

        found, notes = decision_list(
            [each for each in offered if each.key.atom.name not in unfit],
            {
                action: from_flags(table.actions == action)
                for action in np.unique(table.actions).tolist()
            },
            rule,
            weights=Weights(table.counts),
        )
        self._notes += notes
        return [
            ScoredRule(rule(x.head, x.body, first + k), x.bits, x.support, x.errors)
            for k, x in enumerate(found)
        ]

    def _search(self, env: Env, budget: int, start: ThresholdList | None) -> list[ScoredRule]:
        memory, gauge, observe = self.memory, self.memory.gauge, self.memory.observe
        assert gauge
        search = ReturnSearch(
            env,
            lambda observation: gauge.values(observe(observation) if observe else observation),
            lambda observation: self._action(observation) if self._ways else None,
            self.actions,
            [[parse_fact(fact).args[-1] for fact in step.observation] for step in memory.steps],
            self._seed,
        )
        best, paths, value = search.run(budget, start), list(gauge.units), Var("A")
        if returns := search.trials.get(best):
            self._figures = {"return": round(fmean(returns), 3), "episodes": len(returns)}
            self._notes = [
                f"Of {len(search.returns):,} lists tried, this earned {self._figures['return']:g}"
                f" an episode, over the {len(returns)} new ones that it played."
            ]
        naming = bits.END + bits.choice(len(self.actions))
        test_bits = bits.choice(2 * len(paths)) + bits.choice(LEVELS)
        bodies = [
            (
                holds(NAME, *paths[x.reading], value),
                holds(">=" if x.is_above else "<", value, x.value),
            )
            for x in best.rules
        ]
        actions = [*(x.action for x in best.rules), best.default]
        return [
            ScoredRule(
                Rule(atom("rule", number, CASE, action), body),
                naming + test_bits * bool(body),
                None,
                None,
            )
            for number, (action, body) in enumerate(
                zip(actions, [*bodies, ()], strict=True), self._next_number()
            )
        ]

    def _threshold_list(self) -> ThresholdList | None:
        """The learned rules, if a search could go on from them."""
        paths: list[tuple[Term, ...]] = [*self.memory.gauge.units] if self.memory.gauge else []
        found: list[Threshold] = []
        for rule in (x.rule for x in self._rules if mark(x.rule) not in self._adopted):
            match [literal.atom for literal in rule.body]:
                case []:
                    return ThresholdList(tuple(found), numbered_action(rule)[1])
                case [
                    Struct(_, (*path, Var())),
                    Struct(">=" | "<" as sign, (Var(), int(value))),
                ] if tuple(path) in paths:
                    found.append(
                        Threshold(
                            paths.index(tuple(path)), sign == ">=", value, numbered_action(rule)[1]
                        )
                    )
                case _:
                    break
        return None

    def _next_number(self) -> int:
        return max((numbered_action(rule)[0] for rule, _ in self._ways), default=0) + 1

    def _run(self, rules: Sequence[ScoredRule], background: str) -> None:
        """Put rules in force, or refuse and change nothing."""
        rules = tuple(rules)
        vocabulary = {fact.signature for fact in self.memory.facts}
        listed = [x.rule for x in rules if x.rule.head.name == "rule"]
        helpers = [x.rule for x in rules if x.rule.head.name != "rule"]
        model = ChanceModel(helpers, background, vocabulary, self.actions)
        if ("rule", 3) in model.derived:
            raise InputError("a background cannot define rule: give a policy's rules to adopt")
        for rule in listed:
            if numbered_action(rule)[1] not in self.actions:
                raise InputError(f"{rule.head} names an action that the world lacks")
            if any(literal.atom.name in ("does", "next") for literal in rule.body):
                raise InputError(f"a policy sees only the present, in the rule {rule}")
            model.condition(rule.body, f"the rule {rule}")
        if len({numbered_action(rule)[0] for rule in listed}) < len(listed):
            raise InputError("two rules have the same number")
        self._ways = [(rule, runnable(rule).body) for rule in sorted(listed, key=numbered_action)]
        self._rules, self.background, self._model = rules, background, model

    def _decide(self, state: State) -> Rule | None:
        facts = self._model.facts(frozenset(), state)
        return next((rule for rule, body in self._ways if satisfied(body, facts)), None)

    def _action(self, observation: Any) -> int | None:
        self._last = self._decide(self.memory.state(self.read(observation)))
        return None if self._last is None else numbered_action(self._last)[1]

    def reset(self) -> None:
        """A policy remembers nothing, so there is nothing to forget."""
        self._last = None

    def act(self, observation: Any) -> int:
        """The action of the first rule that applies. If none does, it is the lowest action."""
        if not self.memory.steps:
            raise InputError(UNTAUGHT)
        action = self._action(observation)
        return self.actions[0] if action is None else action

    def explain(self) -> list[str]:
        """The rule behind the action just chosen, in words; or that it was a guess."""
        return [self._words(self._last) if self._last else "a guess, for no rule applies"]

    def _words(self, rule: Rule) -> str:
        if rule.head.name != "rule":
            return ""
        action = numbered_action(rule)[1]
        return policy_words(rule, self.names.get(action, f"action {action}"), self.memory.gauge)

    @property
    def rules(self) -> list[str]:
        """The rules in words, one a line, in the order in which they are tried."""
        return [self._words(rule) for rule, _ in self._ways]

    @property
    def theory(self) -> Theory:
        tests = sum(x.atom.name != NAME for rule, _ in self._ways for x in rule.body)
        return self._theory([self._words(x.rule) for x in self._rules], tests + len(self._ways))
