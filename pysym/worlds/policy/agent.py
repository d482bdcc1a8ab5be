"""`PolicyAgent`: an ordered list of rules that acts on the present observation alone."""

import random
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self, TypedDict

from pysym.core import bits
from pysym.core.learner import Learner
from pysym.core.stored import Count, check, decode
from pysym.core.theory import ScoredRule, Theory
from pysym.envs.episodes import wins
from pysym.errors import InputError, opening
from pysym.logic.matching import index, satisfied
from pysym.logic.terms import COMPARISONS, Rule, Var, atom, instantiate
from pysym.solvers import encodings
from pysym.worlds import storage
from pysym.worlds.agent import WorldAgent
from pysym.worlds.laws.induction import assemble
from pysym.worlds.laws.transitions import episodes
from pysym.worlds.laws.wording import LawWording
from pysym.worlds.perceive.belief import Belief, cell_facts
from pysym.worlds.perceive.observations import Observe
from pysym.worlds.policy import simulator
from pysym.worlds.policy.percepts import Sensor, landmarks
from pysym.worlds.policy.rollouts import ListOptimiser, Policy

CASE = "now"
_LAYOUTS = 100
_GROWTH = (0, 3, 11)
"""By how many rows and columns the imagined worlds are larger."""
_SPAWNS = 24
_MEMO = 1 << 12


class PolicyAgent(Learner):
    """Learns a decision list from demonstrations, or from its own plans after exploring.

    With `imagine`, the list is then edited until it wins in larger worlds imagined from the laws.
    """

    kind = "policy"

    def __init__(
        self, observe: Observe | None = None, background: str = "", imagine: bool = True
    ) -> None:
        self.world, self.imagine = WorldAgent(observe, background), imagine
        self._shown: list[tuple[int, int]] = []
        """The stretches of the world's experience that are demonstrations."""
        self._rules: tuple[ScoredRule, ...] = ()
        self._figures: dict[str, float] = {}
        self._decided: dict[tuple[str, ...], int] = {}
        self._last: int | None = None

    @property
    def observe(self) -> Observe | None:
        """The user's converter. A saved model holds no code, so set this again after loading."""
        return self.world.observe

    @observe.setter
    def observe(self, observe: Observe | None) -> None:
        self.world.observe = observe

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn from an environment or from demonstrations, as `WorldAgent.fit` takes them."""
        world, first = self.world, len(self.world.experience)
        world.fit(source, steps, seed)
        if not world.experience:
            return self
        if not hasattr(source, "step"):
            self._shown.append((first, len(world.experience)))
        model, chance = world.model, random.Random(seed)
        runs = list(dict.fromkeys(episodes(world.experience)))
        starts = simulator.layouts(model, runs, simulator.ground(world.evidence), _LAYOUTS)
        sample = world.experience[:: len(world.experience) // 200 + 1]
        sensor = Sensor(model.frame, landmarks([model.frame.view(s.observation) for s in sample]))
        lists = ListOptimiser(model.actions)
        examples: Counter[tuple[int, int]] = Counter()
        for (facts, action), count in self._demonstrated().items():
            examples[lists.number(sensor.of_view(model.frame.view(facts))), action] += count
        for start in starts if not examples else ():
            for search, node, action in simulator.planned(model, start):
                examples[lists.number(sensor.of_node(node, search.places)), action] += 1
        self._figures = {}
        if not examples:
            self._take_up((ScoredRule(Rule(atom("rule", 1, CASE, model.actions[0])), 0, 0, 0),))
            return self
        policy = lists.imitate(examples)
        if self.imagine and model.goals:
            simulated = simulator.Simulator(model, world.evidence, sensor, lists.number)
            self._furnish(simulated, starts, chance)
            if simulated.starts:
                policy = lists.improve(policy, simulated)
                self._figures["imagined_success"] = round(lists.wins(policy, simulated), 3)
        self._score(lists, policy, examples)
        return self

    def _demonstrated(self) -> Counter[tuple[tuple[str, ...], int]]:
        """The teacher's choices; of the episodes that won, if any did."""
        runs = [run for a, b in self._shown for run in episodes(self.world.experience[a:b])]
        won = [run for run in runs if wins(run)] or runs
        return Counter(step[:2] for run in won for step in run)

    def _furnish(
        self, simulated: simulator.Simulator, starts: list[Belief], chance: random.Random
    ) -> None:
        """Few layouts with many starts if the view is partial, since few are known in full."""
        model, floor = self.world.model, simulator.ground(self.world.evidence)
        solvable = (start for start in starts if next(simulator.planned(model, start), None))
        count = 1 if model.frame.window else _LAYOUTS
        for start, _ in zip(solvable, range(count), strict=False):
            for extra in _GROWTH:
                spawns = _SPAWNS if model.frame.window else 1
                simulated.add(simulator.stretch(start, extra, floor, chance), spawns, chance)

    def _score(
        self, lists: ListOptimiser, policy: Policy, examples: Counter[tuple[int, int]]
    ) -> None:
        tally = Counter[tuple[int, bool]]()
        for (percept, action), count in examples.items():
            position = lists.decider(policy, percept)
            tally[position, policy[position].action == action] += count
        rules = []
        for k, entry in enumerate(policy):
            needs, bans = (
                [lists.tests[t] for t, sign in entry.keys if sign == s] for s in (True, False)
            )
            _, body = assemble((), (), needs, bans, None)
            rule = Rule(atom("rule", k + 1, CASE, entry.action), body)
            rules.append(ScoredRule(rule, lists.bits(entry), tally[k, True], tally[k, False]))
        each = bits.choice(len({action for _, action in examples}))
        errors = sum(scored.errors or 0 for scored in rules)
        self._figures |= {
            "data_bits": round(
                bits.subset(examples.total(), errors) + errors * max(each - 1, 0), 1
            ),
            "raw_bits": round(examples.total() * each, 1),
        }
        self._take_up(rules)

    def _take_up(self, rules: Iterable[ScoredRule]) -> None:
        wording = LawWording(self.world.model.frame, self.world.names)
        self._rules = tuple(r._replace(gloss=_words(r.rule, wording)) for r in rules)
        self._decided = {}

    def reset(self) -> None:
        """A policy remembers nothing, so there is nothing to forget."""
        self._last = None

    def act(self, observation: Any) -> int:
        if not self._rules:
            raise InputError("the agent has learned nothing yet: call fit first")
        if (facts := self.world.read(observation)) not in self._decided:
            if len(self._decided) > _MEMO:
                self._decided.clear()
            belief = self.world.believe(facts)
            cells = {place - belief.place: content for place, content in belief.cells.items()}
            cells |= dict(belief.context(self.world.model.frame.offsets, whole=False).cells)
            seen = [fact for cell in cells.items() for fact in cell_facts(*cell)]
            known = index([*seen, *(atom("now", fact) for fact in belief.status)])
            applying = (k for k, r in enumerate(self._rules) if satisfied(r.rule.body, known))
            self._decided[facts] = next(applying, len(self._rules) - 1)
        self._last = self._decided[facts]
        return _action(self._rules[self._last].rule)

    def explain(self) -> list[str]:
        """The rule behind the action just chosen, in words."""
        return [] if self._last is None else [self._rules[self._last].gloss]

    @property
    def rules(self) -> list[str]:
        """The rules in words, one a line."""
        return [scored.gloss for scored in self._rules]

    @property
    def theory(self) -> Theory:
        world = self.world.theory
        tests = [x for r in self._rules for x in r.rule.body if x.atom.name not in COMPARISONS]
        notes = ["No goal was found, so there was nothing to imitate: explore for longer."]
        return Theory(
            self._rules,
            self.kind,
            background=f"{encodings.encoding('first_match')}\n{world.background}",
            data_bits=self._figures.get("data_bits", 0.0),
            raw_bits=self._figures.get("raw_bits", 0.0),
            notes=tuple(notes * bool(self._rules and not self._figures)),
            figures={**self._figures, "parameters": len(tests) + len(self._rules)},
            provenance=world.provenance,
            state={"world": world.to_data(), "shown": self._shown, "imagine": self.imagine},
        )

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        state = decode(theory.state, _PolicyState, "state")
        agent = cls(imagine=state["imagine"])
        with opening(field="state.world"):
            agent.world = WorldAgent.from_theory(Theory.from_data(state["world"], ""))
        agent._shown, steps = state["shown"], len(agent.world.experience)
        check(all(a <= b <= steps for a, b in agent._shown), "state.shown", "no such steps")
        agent._figures = storage.figures(theory)
        agent._figures.pop("parameters", None)
        rules = []
        for number, scored in enumerate(theory.rules):
            with opening(field=f"rules[{number}]"):
                if _action(scored.rule) not in agent.world.model.actions:
                    raise InputError(f"{scored.rule} names an action that the world lacks")
                body = storage.conditions(scored.rule, anywhere=True)
            rules.append(scored._replace(rule=Rule(scored.rule.head, body)))
        check(rules or not steps, "rules", "there are none")
        agent._take_up(rules)
        return agent


class _PolicyState(TypedDict):
    world: dict[str, Any]
    shown: list[tuple[Count, Count]]
    imagine: bool


def _action(rule: Rule) -> int:
    if rule.head.signature != ("rule", 3) or not isinstance(action := rule.head.args[2], int):
        raise InputError(f"{rule} is not a rule of a policy")
    return action


def _words(rule: Rule, wording: LawWording) -> str:
    """`IF see(goal, _, _, _, >0) THEN forward`: a sign stands in place of its coordinate."""
    compared = [fact for fact, _ in rule.body if fact.name in COMPARISONS]
    signs = {v: Var(f"{f.name}{f.args[1]}") for f in compared if isinstance(v := f.args[0], Var)}
    tests = [
        "NOT " * negated + wording.fact(instantiate(fact, signs))
        for fact, negated in rule.body
        if fact not in compared
    ]
    action = wording.action(_action(rule)).lower()
    return f"IF {' AND '.join(tests)} THEN {action}" if tests else f"ELSE {action}"
