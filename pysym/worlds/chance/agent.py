"""The agent for worlds of chance and reward: it plans for the best expected return by its laws."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

from pysym.core.theory import ScoredRule, Theory
from pysym.envs.episodes import Transition
from pysym.envs.outcomes import is_win
from pysym.errors import InputError
from pysym.logic.matching import satisfied
from pysym.logic.ordering import ordered
from pysym.logic.terms import Literal
from pysym.worlds.base import NO_USE, STEPS, UNTAUGHT, Prediction, parse_aim
from pysym.worlds.chance.base import ExperienceLearner
from pysym.worlds.chance.episode import ChancePlanner
from pysym.worlds.chance.experience import Experience
from pysym.worlds.chance.exploration import CountExplorer
from pysym.worlds.chance.induction import ChanceInducer
from pysym.worlds.chance.laws import LAW, RESERVED, ChanceModel, topic_of
from pysym.worlds.chance.scores import held_out, score
from pysym.worlds.chance.slots import State
from pysym.worlds.chance.table import StepTable
from pysym.worlds.chance.wording import in_words
from pysym.worlds.laws.transitions import usual_of
from pysym.worlds.perceive.observations import Observe, action_names, actions_of
from pysym.worlds.traces import observed, prepared

MAX_ROWS = 20_000
"""Laws are induced from an even sample of the steps that has about so many distinct ones."""


class ChanceAgent(ExperienceLearner):
    """Learns each outcome of an action with its probability, and what it pays."""

    form = "chance"
    levels = 8  # more are truer, and each is seen less often

    def __init__(self, observe: Observe | None = None, background: str = "") -> None:
        super().__init__(observe, background)
        self.goal: str | None = None
        self._planner: ChancePlanner | None = None

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn as `WorldAgent.fit` does."""
        memory, actions = self.memory, self.actions
        source, _ = prepared(source, self.observe, steps)
        if hasattr(source, "step"):
            actions, budget = actions_of(source), STEPS if steps is None else steps
            self.names = action_names(source) | self.names
            memory = memory.warmed_up(source, actions, budget, seed)
            budget -= len(memory.steps) - len(self.experience)
            explorer = CountExplorer(actions, memory.state, seed + 7919 * len(memory.steps))
            explorer.note(memory.steps)
            memory = replace(memory, steps=memory.steps + explorer.run(source, memory.read, budget))
        else:
            memory = memory.plus(source)
        if memory.steps:
            actions = tuple(sorted({*actions, *self.actions, *(x.action for x in memory.steps)}))
            if clashes := RESERVED & {fact.signature for fact in memory.facts}:
                raise InputError(
                    "the laws' terms clash with {}/{}: rename it".format(*min(clashes))
                )
            rules, inducer = self._induce(memory, actions, memory.steps)
            self.memory, self.actions, self._seed = memory, actions, seed
            self._run(rules, self.background)
            self._notes = list(inducer.notes)
            self._figures = {"transitions": len(memory.steps)}
            self._figures |= {"data_bits": round(float(inducer.data_bits), 1)}
            self._figures |= {"raw_bits": round(inducer.raw_bits, 1)}
        return self

    def _induce(
        self,
        memory: Experience,
        actions: Sequence[int],
        steps: Sequence[Transition],
        bare: bool = False,
    ) -> tuple[list[ScoredRule], ChanceInducer]:
        """The adopted rules, and laws on the topics that they and the background leave open."""
        kept = self._only_adopted()
        given = _model(kept, self.background, memory, actions)
        heads = [rule.head.args for rule in given.rules if rule.head.signature == LAW]
        first = max((head[0] for head in heads if isinstance(head[0], int)), default=0) + 1
        if len(counts := memory.counted(steps)) > MAX_ROWS:
            counts = memory.counted(steps[:: -(-len(counts) // MAX_ROWS)])
        closed = {topic_of(head[1]) for head in heads}
        inducer = ChanceInducer(StepTable(counts, given.context), closed, first, bare)
        return kept + inducer.rules, inducer

    def _run(self, rules: Sequence[ScoredRule], background: str) -> None:
        """Put rules in force, or refuse and change nothing."""
        model = _model(rules, background, self.memory, self.actions)
        self._planner = ChancePlanner(
            model, self.memory, self.goal, _aim(self.goal, model), self._seed
        )
        self._rules, self.background = tuple(rules), background

    @property
    def _planning(self) -> ChancePlanner:
        if self._planner is None:
            raise InputError(UNTAUGHT)
        return self._planner

    @property
    def model(self) -> ChanceModel:
        """The laws in force."""
        return self._planning.model

    def warnings(self) -> list[str]:
        """What someone who plays by these laws should know."""
        if any(rule.head.args[1:2] == ("reward",) for rule in self.model.rules) or self.goal:
            return [note for note in self._notes if NO_USE in note]
        return ["these laws have no reward, so play only wanders: give --goal"]

    def aim(self, goal: str | None) -> Self:
        """Make a conjunction as likely as can be; with None, maximise the expected return."""
        if goal != self.goal:
            self._planner = ChancePlanner(
                self.model, self.memory, goal, _aim(goal, self.model), self._seed
            )
            self.goal = goal
        return self

    def reset(self) -> None:
        """Start a new episode."""
        if self._planner:
            self._planner.reset()

    def _state(self, observation: Any) -> State:
        if self.planner == "asp":
            raise InputError("clingo does not plan under chance: use the search planner")
        return self._planning.known(self.memory.state(self.read(observation)))

    def act(self, observation: Any) -> int:
        """The action of the best expected return."""
        return self._planning.act(self._state(observation), self.timeout)

    def best_action(self, state: State) -> int:
        """The action with which to begin an episode in that state."""
        self.reset()
        return self._planning.act(state, self.timeout)

    def plan(self, observation: Any) -> list[int]:
        """The best actions along the likeliest way to the aim, or to the best ending."""
        return self._planning.plan(self._state(observation), self.timeout)

    def predict(self, observation: Any, action: int) -> list[Prediction]:
        """Each next state: as facts or, if the observation is numbers, in its form."""
        model, gauge = self.model, self.memory.gauge
        if action not in self.actions:
            raise InputError(f"{action!r} is not an action of this world")
        fixed, state = model.split(self._planning.known(self.memory.state(self.read(observation))))
        chances: dict[State, float] = defaultdict(float)
        for branch in model.branches(model.facts(fixed, state), state, int(action)):
            chances[fixed | branch.state] += branch.probability
        seen = self.observe(observation) if self.observe else observation
        return [
            (gauge.rebuilt(seen, after) if gauge else tuple(sorted(map(str, after))), round(p, 9))
            for after, p in sorted(chances.items(), key=lambda pair: -pair[1])
        ]

    def achieved(self, observation: Any) -> bool:
        """Whether the aim holds."""
        aim, state = self._planning.aim, self.memory.state(self.read(observation))
        return aim is not None and satisfied(aim, self.model.facts(*self.model.split(state)))

    def wins(self, reward: float, terminated: bool) -> bool:
        """Whether a step's reward and ending are those of a win in this world."""
        return is_win(reward, terminated, usual_of(self.experience))

    def mispredicted(self, recorded: Iterable[Any]) -> int:
        """How many of some transitions the laws call impossible."""
        steps = self.memory.as_facts(observed(recorded, self.observe))
        found = score(self.model, self.memory.counted(steps))
        return round(found.steps * (1 - found.allowed))

    def explain(self) -> list[str]:
        """The worth of the action just chosen, and the laws that say what it may do."""
        if self._planner is None or (last := self._planner.last) is None:
            return []
        model, name = self.model, self.names.get(last.action, f"action {last.action}").upper()
        branches = model.branches(model.facts(last.fixed, last.state), last.state, last.action)
        numbers = {number for branch in branches for number in branch.laws}
        words = in_words(model.rules, self.names)
        fired = [
            text for place, text in words.items() if model.rules[place].head.args[0] in numbers
        ]
        worth = "chance of the aim" if self.goal else "expected return"
        return [f"{name} : {worth} {last.worth:.3g}", *fired]

    @property
    def laws(self) -> list[str]:
        """The laws in words, one a line."""
        return list(in_words(self.model.rules, self.names).values()) if self._planner else []

    @property
    def theory(self) -> Theory:
        def learn(steps: Sequence[Transition], bare: bool) -> ChanceModel:
            rules, _ = self._induce(self.memory, self.actions, steps, bare)
            return _model(rules, self.background, self.memory, self.actions)

        # The second fit that scores the laws waits until someone asks.
        if self._figures and "useful" not in self._figures:
            figures, notes = held_out(self.memory, learn)
            self._figures, self._notes = self._figures | figures, self._notes + notes
        words = in_words([scored.rule for scored in self._rules], self.names)
        glosses = [words.get(place, "") for place in range(len(self._rules))]
        return self._theory(glosses, sum(scored.rule.size for scored in self._rules))


def _model(
    rules: Iterable[ScoredRule], background: str, memory: Experience, actions: Sequence[int]
) -> ChanceModel:
    vocabulary = {fact.signature for fact in memory.facts}
    return ChanceModel([scored.rule for scored in rules], background, vocabulary, actions)


def _aim(goal: str | None, model: ChanceModel) -> tuple[Literal, ...] | None:
    if goal is None:
        return None
    body = parse_aim(goal)
    for literal in body:
        if literal.atom.signature in RESERVED:
            raise InputError(f"cannot aim at {literal}: state what should hold instead")
    model.condition(body, "the aim")
    return ordered(body)
