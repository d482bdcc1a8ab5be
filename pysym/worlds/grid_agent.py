"""The agent for worlds in which an action has one outcome: it learns laws and a goal, and plans."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any, Literal, Self

from pysym.core.theory import EDITED, Theory
from pysym.envs.episodes import STATED, Transition
from pysym.envs.outcomes import is_win
from pysym.errors import InputError
from pysym.files import digest
from pysym.worlds import storage
from pysym.worlds.base import (
    STEPS,
    UNTAUGHT,
    Prediction,
    UnreachableError,
    WorldLearner,
    accuracy_notes,
    parse_aim,
)
from pysym.worlds.choice import needs_chance
from pysym.worlds.laws.cases import NOISY
from pysym.worlds.laws.compiled import Dynamics
from pysym.worlds.laws.induction import LawInducer, gather
from pysym.worlds.laws.law import Body
from pysym.worlds.laws.scores import held_out, measure
from pysym.worlds.laws.transitions import StepCounts, usual_of
from pysym.worlds.laws.wording import LawWording, parameters
from pysym.worlds.perceive.background import RESERVED
from pysym.worlds.perceive.belief import Belief
from pysym.worlds.perceive.frame import Frame, parse_fact
from pysym.worlds.perceive.observations import FactReader, Observe, action_names, actions_of
from pysym.worlds.perceive.readings import is_numeric
from pysym.worlds.plan.aims import AimTest
from pysym.worlds.plan.asp_planner import HORIZON
from pysym.worlds.plan.controller import Controller
from pysym.worlds.plan.exploration import WorldExplorer
from pysym.worlds.plan.planner import BUDGET, Planner, PlanResult
from pysym.worlds.prediction import state_facts
from pysym.worlds.program import WorldProgram
from pysym.worlds.traces import observed


class GridAgent(WorldLearner):
    """Learns what each action does, what blocks it, what ends an episode and what wins it."""

    def __init__(
        self,
        observe: Observe | None = None,
        background: str = "",
        planner: Literal["search", "asp"] = "search",
    ) -> None:
        self.program = WorldProgram(background=background)
        self.read, self.planner = FactReader(observe, background), planner
        self.names: dict[int, str] = {}
        """The actions' names, used only for printing."""
        self.evidence = StepCounts(Frame())
        """The distinct cases from which the last `fit` induced the laws."""
        self.experience: list[Transition] = []
        """Every step learned from so far, with its observations as facts."""
        self._read_with = digest(background)
        """Which background's facts the experience holds."""
        self._figures: dict[str, float] = {}
        self._selection_notes: list[str] = []
        self._given: WorldProgram | None = None
        """What the last `fit` started from, until its laws have been tested on held-out steps."""
        self._seed, self._noise = 0, 0.0
        self._usual: float | None = None
        self.goal: str | None = None
        self._aim: list[Body] | None = None
        self.reset()

    @property
    def model(self) -> Dynamics:
        """The laws in force, compiled."""
        return self.program.model

    @property
    def actions(self) -> tuple[int, ...]:
        return self.model.actions

    @property
    def is_plain(self) -> bool:
        """Whether the view is full, and the same action in the same state always does the same."""
        frame = self.model.frame
        return not (frame.window or frame.restless) and self._noise < NOISY

    def warnings(self) -> list[str]:
        if self.goal or self.model.goals:
            return self.program.left_out
        return [
            "these laws have no goal, so play only explores: give --goal",
            *self.program.left_out,
        ]

    @property
    def observe(self) -> Observe | None:
        """The user's converter. A saved model holds no code, so set this again after loading."""
        return self.read.observe

    @observe.setter
    def observe(self, observe: Observe | None) -> None:
        self.read = replace(self.read, observe=observe)

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn as `WorldAgent.fit` does, whatever the world."""
        self.attempt(source, steps, seed, may_yield=False)
        return self

    def attempt(
        self, source: Any, steps: int | None, seed: int, may_yield: bool
    ) -> list[Transition]:
        """Learn; or, if it `may_yield` and the world needs laws of chance, give all the steps so
        far and learn nothing."""
        self.run_with(self.program.with_replacements())
        past, actions = list(self.experience), self.model.actions
        if self._read_with != digest(self.read.background):
            past = replace(self.read, observe=None).steps(past)
        counted, is_recorded = None, not hasattr(source, "step")
        if is_recorded:
            recorded = observed(source, self.observe, steps)
            if recorded and is_numeric(recorded[0].observation):
                raise InputError("this model was learned from facts, not from numbers: set observe")
            past += (
                replace(self.read, observe=None).steps(recorded)
                if self.read.background
                else recorded
            )
        else:
            actions = actions_of(source)
            self.names = action_names(source) | self.names
            explorer = WorldExplorer(past, actions, seed + 7919 * len(past))
            explorer.run(source, self.read, STEPS if steps is None else steps, may_yield)
            counted = explorer.evidence
            if explorer.has_stopped:
                return past
        if past:
            evidence = gather(past, counted)
            if may_yield and needs_chance(past, evidence, is_recorded):
                return past
            self._induce(past, evidence, actions)
            self._seed = seed
        return []

    def _induce(self, steps: list[Transition], evidence: StepCounts, known: Iterable[int]) -> None:
        """Learn what the adopted rules and the background's laws leave to explain."""
        frame, actions = evidence.frame, tuple(sorted({*known, *evidence.cases}))
        vocabulary = {parse_fact(text).signature for text in frame.texts()}
        rules = self.program.only_adopted()
        given = replace(
            self.program, frame=frame, vocabulary=vocabulary, actions=actions, rules=rules
        )
        if given.model.laws:
            evidence = StepCounts(frame, usual=evidence.usual, looks=given.model.offsets)
            evidence.add(steps)
        inducer = LawInducer(evidence, given.model.laws, given.closed)
        laws = chain.from_iterable(inducer.all_laws().values())
        self.run_with(given.with_laws(laws, evidence, LawWording(frame, self.names)))
        self.experience, self.evidence, self._usual = steps, evidence, evidence.usual
        self._read_with, self._noise = digest(given.background), round(inducer.noise, 4)
        self._selection_notes = list(dict.fromkeys(inducer.notes))
        self._figures = {"transitions": len(steps), "noise": self._noise}
        self._figures |= measure(self.model, evidence)
        self._given = given

    def run_with(self, program: WorldProgram) -> None:
        """Put a program in force. The aim stays; the figures, which were of another, do not."""
        if program is not self.program:
            self._aim, self.program = _bodies_of(self.goal, program), program
            self.read = FactReader(self.observe, program.background, frozenset(program.vocabulary))
            self._figures, self._selection_notes, self._given = {}, [], None
            self.reset()

    def _adopt(self, theory: Theory) -> None:
        old = self.program
        new = replace(old, rules=theory.rules, background=old.own_part(theory.background))
        if new.topics() != old.topics() or new.background != old.background:
            self.run_with(new.edited_from(old.topics()))
        self.program.adopted = frozenset(new.topics())

    def aim(self, goal: str | None) -> Self:
        """Pursue a conjunction in the world's own vocabulary; with None, the induced goal."""
        if goal is not None:
            self._require_laws()
        self.goal, self._aim = goal, _bodies_of(goal, self.program)
        if self._episode:
            self._episode.planner.plan.clear()
        return self

    def reset(self) -> None:
        """Start a new episode: forget the map and the plan. The laws and the aim stay."""
        self._episode: Controller | None = None
        self._action: int | None = None
        self._facts: tuple[str, ...] = ()

    def act(self, observation: Any) -> int:
        """The next action. Raises `UnreachableError` if the laws allow no way to a set aim."""
        last, episode = self._action, self._see(observation)
        if not episode.planner.plan:
            if last is not None:
                episode.planner.not_over(last)
            if failed := episode.replan(self._aim, self.planner == "asp"):
                raise self._unreachable(failed)
        self._action = episode.planner.step()
        return self._action

    def plan(self, observation: Any) -> list[int]:
        """All the actions that lead from this observation to the aim, or to the induced goal."""
        self._require_laws()
        outcome = self._begin(self._read(observation)).to_goal(self._aim, self.planner == "asp")
        if outcome.plan is None:
            raise self._unreachable(outcome)
        return [action for action, _ in outcome.plan]

    def predict(self, observation: Any, action: int) -> list[Prediction]:
        """The one next state. Of a partial view, it has only the cells that are in sight now."""
        self._require_laws()
        if action not in self.model.actions:
            raise InputError(f"{action!r} is not an action of this world")
        search = Planner(self.model, self.believe(self._read(observation))).search()
        return [(state_facts(search, search.step(search.start, action)), 1.0)]

    def facts(self, observation: Any, action: int | None = None) -> list[str]:
        """An observation, and an action to take there, as facts for the theory."""
        facts = list(FactReader(self.observe)(observation))
        return facts if action is None else [*facts, f"does({action})"]

    def achieved(self, observation: Any) -> bool:
        """Whether the aim holds in the observation that followed the last action."""
        search = self._see(observation).planner.search()
        return self._aim is not None and AimTest(self._aim, search).holds(search.start)

    def wins(self, reward: float, terminated: bool) -> bool:
        """Whether a step's reward and ending are those of a win in this world."""
        return is_win(reward, terminated, self._usual)

    def mispredicted(self, recorded: Iterable[Any]) -> int:
        """In how many of some transitions the laws get a change, a win or an ending wrong."""
        self._require_laws()
        evidence = StepCounts(self.model.frame, usual=self._usual, looks=self.model.offsets)
        evidence.add(self.read.steps(recorded))
        return int(measure(self.model, evidence)["mispredicted"])

    def explain(self) -> list[str]:
        """The laws behind the action just chosen, in words; or that it was a guess."""
        if self._episode is None or self._action is None:
            return []
        wording = self._wording()
        if self._episode.guessing:
            return [f"{wording.action(self._action)} : a guess, for no plan reaches a goal"]
        context = self._episode.planner.belief.context(self.model.offsets)
        fired = [wording.law(law) for law in self.model.fired(context, self._action)]
        return fired or [f"{wording.action(self._action)} : no law applies"]

    def _see(self, observation: Any) -> Controller:
        self._require_laws()
        facts = self._facts = self._read(observation)
        if self._episode is None:
            self._episode = self._begin(facts)
        elif self._action is not None:
            planner = self._episode.planner
            planner.noticed(planner.belief.advance(self._action, self.model.frame.view(facts)))
        self._action = None
        return self._episode

    def _read(self, observation: Any) -> tuple[str, ...]:
        return self.read(observation, self._facts, self._action)

    def believe(self, facts: tuple[str, ...]) -> Belief:
        """What one observation, as facts, says of the world."""
        frame = self.model.frame
        if (view := frame.view(facts)).anchor is None:
            raise InputError(f"the observation has no fact {frame.anchor}: is it of another world?")
        return Belief(frame, view)

    def _begin(self, facts: tuple[str, ...]) -> Controller:
        return Controller(
            Planner(self.model, self.believe(facts), self._noise >= NOISY), self._seed, self.timeout
        )

    def _unreachable(self, outcome: PlanResult) -> UnreachableError:
        goal = self.goal or "the goal"
        if self.goal is None and not self.model.goals:
            cause = f"no goal is known: {self._why_no_goal()}"
        elif outcome.proved:
            cause = f"{goal} is unreachable: the laws allow no way to it from here"
        elif self.planner == "asp":
            cause = f"{goal} seems unreachable: clingo found no plan of up to {HORIZON} steps"
        else:
            cause = f"{goal} seems unreachable: no way to it within {BUDGET:,} states"
        return UnreachableError(". ".join([cause, *self.program.left_out[:1]]))

    def _why_no_goal(self) -> str:
        stated = ((STATED.get(type(step)), step) for step in self.experience)
        if any(self.wins(*step[3:5]) if said is None else said for said, step in stated):
            return "episodes were won, but no law states what the wins share; set an aim"
        if (self._usual or 0) > 0:
            return "this world pays for staying alive, not for reaching a state; set an aim"
        return "no reward has been seen; explore for longer, or set an aim"

    def _require_laws(self) -> None:
        if not self.model.actions:
            raise InputError(UNTAUGHT)

    def _wording(self) -> LawWording:
        return LawWording(self.model.frame, self.names)

    @property
    def laws(self) -> list[str]:
        """The laws in words, one a line."""
        return list(map(self._wording().law, self.model.laws))

    @property
    def theory(self) -> Theory:
        if given := self._given:  # the second fit that this takes waits until someone asks
            self._figures |= held_out(self.evidence, given.model, given.closed)
            self._given = None
        program, figures = self.program, self._figures
        preamble = program.preamble()
        state = {
            "frame": program.frame.to_data(),
            "actions": [[action, self.names.get(action)] for action in program.actions],
            "vocabulary": sorted(program.vocabulary),
            "usual_reward": self._usual,
            "noise": self._noise,
            "preamble": [len(preamble), digest(preamble)],
            "read_with": self._read_with,
            "marks": program.topics(),
            "adopted": sorted(program.adopted.intersection(program.topics())),
            "closed": sorted(program.closed),
            "excused": program.excused,
        }
        return Theory(
            program.glossed(self._wording()),
            self.kind,
            background=preamble + program.background,
            data_bits=figures.get("data_bits", 0.0),
            raw_bits=figures.get("raw_bits", 0.0),
            notes=tuple(self._notes()),
            figures={
                **figures,
                "parameters": parameters([x for x in self.model.laws if x.sources]),
            },
            provenance={"seed": self._seed},
            state=storage.PackedState(state, self.experience),
        )

    def _notes(self) -> Iterable[str]:
        frame = self.model.frame
        yield from self._selection_notes
        yield from self.program.left_out
        if self.program.rules and not self._figures:
            yield EDITED
        yield from accuracy_notes(self._figures, "Try --policy (PolicyAgent).")
        if frame.columns:
            origin = (
                f"from {frame.anchor}" if frame.anchor else "in a view that moves with the agent"
            )
            partial = "; the view is partial" if frame.window else ""
            yield f"Offsets are {origin}{partial}{'; edges wrap' if frame.wraps else ''}."
        if self.model.actions and not self.model.goals:
            yield f"No goal was found: {self._why_no_goal()}."
        for name, arity in sorted(self.program.vocabulary & RESERVED):
            yield f"The laws' terms clash with {name}/{arity}: rename it to query or export them."

    @classmethod
    def _restore(cls, theory: Theory, bundled: tuple[str, ...] = ("world",)) -> Self:
        state, agent = storage.read(theory, bundled), cls()
        agent.run_with(state.program)
        agent.names, agent._read_with = state.names, state.read_with
        agent.experience, agent._usual = state.experience, usual_of(state.experience)
        agent._seed, agent._noise, agent._figures = state.seed, state.noise, state.figures
        agent.run_with(state.program.with_replacements())
        return agent

    def __getstate__(self) -> dict[str, Any]:
        self.model.forecasts.clear()
        return vars(self)


def _bodies_of(goal: str | None, program: WorldProgram) -> list[Body] | None:
    return None if goal is None else program.reader.aim(parse_aim(goal), program.is_fixture)
