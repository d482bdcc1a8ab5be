"""A policy for a world of facts: a decision list over what is near, and which way things lie."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NotRequired, Self, TypedDict

from pysym.core import bits
from pysym.core.learner import Learner
from pysym.core.stored import Count, check, decode
from pysym.core.theory import EDITED, ScoredRule, Theory
from pysym.envs.episodes import wins
from pysym.errors import InputError, opening
from pysym.induce.rules import marks
from pysym.logic.terms import COMPARISONS
from pysym.worlds import storage
from pysym.worlds.base import UNTAUGHT
from pysym.worlds.grid_agent import GridAgent
from pysym.worlds.laws.transitions import episodes
from pysym.worlds.laws.wording import LawWording
from pysym.worlds.perceive.belief import Belief
from pysym.worlds.perceive.observations import Observe
from pysym.worlds.policy import simulator
from pysym.worlds.policy.circles import CircleBreaker
from pysym.worlds.policy.percepts import PerceptMaker, landmarks
from pysym.worlds.policy.rollouts import ListOptimiser
from pysym.worlds.policy.rules import ActionList
from pysym.worlds.program import WorldProgram

# More of each costs time. They were checked on the policies of `pysym bench worlds`.
_LAYOUTS = 100
"""How many remembered layouts are planned in, and stretched."""
_GROWTH = (0, 3, 11)
"""By how many rows and columns the imagined worlds are larger."""
_SPAWNS = 24
"""From how many poses a layout is played, under a partial view."""
_VIEWS = 200
"""How many observations are looked at for landmarks."""
_BUNDLED = ("first_match", "world")


class GridPolicy(Learner):
    """Learns a decision list from demonstrations, or from its own plans after exploring.

    With `imagine`, the list is then edited until it wins in larger worlds imagined from the laws.
    """

    kind = "policy"

    def __init__(
        self, observe: Observe | None = None, background: str = "", imagine: bool = True
    ) -> None:
        self.world, self.imagine = GridAgent(observe, background), imagine
        self._shown: list[tuple[int, int]] = []
        """The stretches of the world's experience that are demonstrations."""
        self.world.program.bundled = _BUNDLED
        self._adopted = 0
        """How many of the rules, from the first, a user gave."""
        self._take_up(())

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
        self._take_up(_uncounted(self._list.rules[: self._adopted]), notes=[EDITED])
        if not self._list.is_closed():
            self._learn(random.Random(seed))
        return self

    def _learn(self, chance: random.Random) -> None:
        """Add, after any adopted rules, a list for the situations that they leave."""
        world, model, given = self.world, self.world.model, self._list
        runs = list(dict.fromkeys(episodes(world.experience)))
        starts = simulator.layouts(model, runs, simulator.ground(world.evidence), _LAYOUTS)
        sample = world.experience[:: len(world.experience) // _VIEWS + 1]
        sensor = PerceptMaker(
            model.frame, landmarks([model.frame.view(s.observation) for s in sample])
        )
        lists = ListOptimiser(model.actions)
        examples: Counter[tuple[int, int]] = Counter()
        for (facts, action), count in self._demonstrated().items():
            if not given.rules or not any(given.choices(world.believe(facts))):
                examples[lists.number(sensor.of_view(model.frame.view(facts))), action] += count
        if not examples:
            for search, node, action in (x for s in starts for x in simulator.planned(model, s)):
                examples[lists.number(sensor.of_node(node, search.places)), action] += 1
        first, figures = max(given.ways, default=0) + 1, {}
        if not examples:
            default = ScoredRule(lists.rule(model.actions[0], (), first), 0.0, None, None)
            note = "No goal was found, so there was nothing to imitate: explore for longer."
            self._take_up([*given.rules, default], notes=[note])
            return
        policy = lists.imitate(examples)
        if self.imagine and model.goals and not given.rules:
            simulated = simulator.Simulator(model, world.evidence, sensor, lists.number)
            self._furnish(simulated, starts, chance)
            if simulated.starts:
                policy = lists.select(lists.improve(policy, simulated))
                figures["imagined_success"] = round(lists.wins(policy, simulated), 3)
        tally, actions = Counter[tuple[int, bool]](), Counter[int]()
        for (percept, action), count in examples.items():
            position = lists.decider(policy, percept)
            tally[position, policy[position].head == action] += count
            actions[action] += count
        rules = [
            ScoredRule(
                lists.rule(x.head, x.body, first + k),
                lists.bits(x),
                tally[k, True],
                tally[k, False],
            )
            for k, x in enumerate(policy)
        ]
        if not given.rules:
            error = bits.exception(actions.total(), len(actions))
            figures["data_bits"] = round(error * sum(x.errors or 0 for x in rules), 1)
            figures["raw_bits"] = round(error * (actions.total() - max(actions.values())), 1)
        self._take_up([*given.rules, *rules], figures, lists.notes)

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

    def _take_up(
        self,
        rules: Sequence[ScoredRule],
        figures: Mapping[str, float] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self._list = self._read(rules, self.world.program)
        self._figures = dict(figures or {})
        self._notes = tuple(dict.fromkeys([*notes, *self._list.left_out]))
        self.reset()

    def _read(self, rules: Sequence[ScoredRule], program: WorldProgram) -> ActionList:
        return ActionList(rules, program, LawWording(program.frame, self.world.names))

    def _adopt(self, theory: Theory) -> None:
        program = self.world.program
        if (background := program.own_part(theory.background)) != program.background:
            program = replace(program, background=background)
        rules = self._read(theory.rules, program).rules
        is_same = [x.rule for x in rules] == [x.rule for x in self._list.rules]
        if not is_same or program is not self.world.program:
            self.world.run_with(program)
            self._take_up(_uncounted(rules), notes=[EDITED])
        self._adopted = len(rules)

    def warnings(self) -> list[str]:
        """What someone who plays by the rules should know."""
        return self.world.program.left_out

    def reset(self) -> None:
        """Start a new episode."""
        self._circles = CircleBreaker(self.world.model)
        self._reason: list[str] = []

    def act(self, observation: Any) -> int:
        """The action of the first rule that applies. If none does, it is the lowest action."""
        if not (actions := self.world.model.actions):
            raise InputError(UNTAUGHT)
        belief = self.world.believe(self.world.read(observation))
        choices = chain(self._list.choices(belief), [(actions[0], "a guess, for no rule applies")])
        action, *self._reason = (
            self._circles.choose(belief, choices) if self.world.is_plain else next(choices)
        )
        return action

    def facts(self, observation: Any) -> list[str]:
        """An observation as facts for the theory, in which `outcome(now,Action)` is the choice."""
        return self.world.facts(observation)

    def explain(self) -> list[str]:
        """The rule behind the action just chosen, in words; or that it was a guess."""
        return self._reason

    @property
    def rules(self) -> list[str]:
        """The rules in words, one a line, in the order in which they are tried."""
        return [self._list.rules[ways[0][0]].gloss for ways in self._list.ways.values() if ways]

    @property
    def theory(self) -> Theory:
        world, rules = self.world.theory, tuple(self._list.rules)
        tests = [x for r in rules for x in r.rule.body if x.atom.name not in COMPARISONS]
        return Theory(
            rules,
            self.kind,
            background=world.background,
            data_bits=self._figures.get("data_bits", 0.0),
            raw_bits=self._figures.get("raw_bits", 0.0),
            notes=self._notes,
            figures={**self._figures, "parameters": len(tests) + len(rules)},
            provenance=world.provenance,
            state={
                "world": replace(world, background="").to_data(),
                "shown": self._shown,
                "imagine": self.imagine,
                "marks": marks(rules),
                "adopted": self._adopted,
            },
        )

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        state = decode(theory.state, _PolicyState, "state")
        agent = cls(imagine=state["imagine"])
        with opening(field="state.world"):
            world = replace(Theory.from_data(state["world"], ""), background=theory.background)
            agent.world = GridAgent._restore(world, _BUNDLED)
        agent._shown, steps = state["shown"], len(agent.world.experience)
        check(all(a <= b <= steps for a, b in agent._shown), "state.shown", "no such steps")
        figures = storage.figures(theory)
        figures.pop("parameters", None)
        with opening(field="rules"):
            agent._take_up(theory.rules, figures, theory.notes)
        agent._adopted = state.get("adopted", 0)
        if "marks" in state:
            edited = state["marks"] != marks(theory.rules)
        else:
            edited = tuple(agent._list.rules) != theory.rules  # the words beside a rule differ
        if edited:
            agent._adopted = len(theory.rules)
            agent._take_up(_uncounted(theory.rules), notes=[EDITED])
        return agent


def _uncounted(rules: Iterable[ScoredRule]) -> list[ScoredRule]:
    """What a rule of a list decides depends on all those before it."""
    return [scored._replace(support=None, errors=None) for scored in rules]


class _PolicyState(TypedDict):
    world: dict[str, Any]
    shown: list[tuple[Count, Count]]
    imagine: bool
    marks: NotRequired[list[str]]
    adopted: NotRequired[Count]
