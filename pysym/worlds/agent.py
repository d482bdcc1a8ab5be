"""`WorldAgent`: learn a world's laws and goal from experience, and plan with them."""

import math
import random
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, Self

from pysym.core.learner import Learner
from pysym.core.theory import Theory
from pysym.envs.episodes import STATED, Transition
from pysym.envs.outcomes import is_win
from pysym.errors import InputError, LimitError, opening
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import atom
from pysym.solvers import encodings
from pysym.solvers.asp_source import refuse_unsafe
from pysym.worlds import storage
from pysym.worlds.background import definitions, own_laws
from pysym.worlds.laws import induction
from pysym.worlds.laws.compiled import Body, Dynamics
from pysym.worlds.laws.scores import measure, scored
from pysym.worlds.laws.transitions import StepCounts, usual_of
from pysym.worlds.laws.wording import LawWording, parameters, to_rules
from pysym.worlds.perceive.belief import CENSUS, NOTHING, Belief
from pysym.worlds.perceive.frame import Frame, Signature, parse_fact, xy
from pysym.worlds.perceive.observations import (
    RESERVED,
    FactReader,
    Observe,
    action_names,
    actions_of,
)
from pysym.worlds.plan import asp_planner
from pysym.worlds.plan.aims import AimTest, parse_aim
from pysym.worlds.plan.exploration import WorldExplorer, gather, induce
from pysym.worlds.plan.planner import BUDGET, Plan, Planner, PlanResult
from pysym.worlds.traces import read_recording

STEPS = 5000
_WANDER = 4


class UnreachableError(InputError):
    """The laws allow no way to the aim."""


class WorldAgent(Learner):
    """Learns what each action does, what blocks it, what ends an episode and what wins it.

    `observe` turns an observation into facts; MiniGrid's, and collections of facts, need none.
    `background` is the text of an ASP program. `planner` is "search" or "asp".
    """

    kind = "world"

    def __init__(
        self,
        observe: Observe | None = None,
        background: str = "",
        planner: Literal["search", "asp"] = "search",
    ) -> None:
        if planner not in ("search", "asp"):
            raise InputError(f'the planner must be "search" or "asp", not {planner!r}')
        refuse_unsafe(background, "background")
        self.read, self.planner = FactReader(observe, background), planner
        self.names: dict[int, str] = {}
        """The actions' names, used only for printing."""
        self.model = Dynamics(Frame(), (), ())
        self.evidence = StepCounts(Frame())
        """The distinct cases from which the last `fit` induced the laws."""
        self.experience: list[Transition] = []
        """Every step learned from so far, with its observations as facts."""
        self._learned: list[induction.Law] = []
        self._vocabulary: set[Signature] = set()
        self._figures: dict[str, float] = {}
        self._seed = 0
        self._usual: float | None = None
        self._aim: tuple[str, list[Body]] | None = None
        self.reset()

    @property
    def observe(self) -> Observe | None:
        """The user's converter. A saved model holds no code, so set this again after loading."""
        return self.read.observe

    @observe.setter
    def observe(self, observe: Observe | None) -> None:
        self.read = FactReader(observe, self.read.background)

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn from an environment, by exploring it for `steps` steps (default 5,000), or from
        at most `steps` recorded ones: transitions, lists of them, a JSON Lines file or a Minari
        dataset. Calls add up."""
        if steps is not None and steps < 0:
            raise InputError(f"steps must be 0 or more, not {steps}")
        past, actions = list(self.experience), self.model.actions
        if exploring := hasattr(source, "step"):
            actions = actions_of(source)
            self.names = action_names(source) | self.names
            explorer = WorldExplorer(past, actions, seed + 7919 * len(past))
            explorer.run(source, self.read, STEPS if steps is None else steps)
        elif isinstance(source, str | Path) or hasattr(source, "iterate_episodes"):
            recorded = read_recording(source, self.observe)
            past += FactReader(None, self.read.background).steps(recorded[:steps])
        else:
            past += self.read.steps(source)[:steps]
        if not all(map(math.isfinite, map(itemgetter(3), past))):
            raise InputError("each reward must be a finite number")
        if past:
            evidence = gather(past, quick=not exploring)
            self.experience, self.evidence, self._seed = past, evidence, seed
            self._induce(evidence, tuple(sorted({*actions, *evidence.cases})))
        return self

    def _induce(self, evidence: StepCounts, actions: tuple[int, ...]) -> None:
        noise = evidence.noise()
        model = Dynamics(
            evidence.frame, chain.from_iterable(induce(evidence, noise).values()), actions
        )
        self._learned = scored(model, evidence)
        self._vocabulary = {parse_fact(text).signature for text in evidence.frame.texts()}
        self._compile(evidence.frame, actions)
        self._figures = {"transitions": len(self.experience), "noise": round(noise, 4)}
        self._usual = evidence.usual
        self._figures |= measure(model, evidence)

    def _compile(self, frame: Frame, actions: tuple[int, ...]) -> None:
        """The model of the learned laws, and of the goals and endings in the background."""
        self.model = Dynamics(frame, self._learned, actions)
        added = own_laws(definitions(self.read.background), self.model, self._vocabulary)
        self.model = Dynamics(frame, [*self._learned, *added], actions)
        self.aim(self._aim and self._aim[0])
        self.reset()

    def aim(self, goal: str | None) -> Self:
        """Pursue a conjunction in the world's own vocabulary; with None, the induced goal."""
        if goal is None:
            self._aim = None
        else:
            self._require_laws()
            named = definitions(self.read.background)
            self._aim = goal, parse_aim(goal, self.model, self._vocabulary, named)
        if planner := getattr(self, "_planning", None):
            planner.plan.clear()
        return self

    def reset(self) -> None:
        """Start a new episode: forget the map and the plan. The laws and the aim stay."""
        self._planning: Planner | None = None
        self._action: int | None = None
        self._random = random.Random(self._seed)
        self._wandered = 0
        """How often there was nothing better to do. Each doubling brings a new search."""

    def act(self, observation: Any) -> int:
        """The next action. Raises `UnreachableError` if the laws allow no way to a set aim."""
        last, planner = self._action, self._see(observation)
        if not planner.plan:
            if last is not None:
                planner.not_over(last)
            self._replan(planner)
        self._action = planner.step()
        return self._action

    def plan(self, observation: Any) -> list[int]:
        """All the actions that lead from this observation to the aim, or to the induced goal."""
        self._require_laws()
        outcome = self._to_goal(self._board(self.read(observation)))
        if outcome.plan is None:
            raise self._unreachable(outcome)
        return [action for action, _ in outcome.plan]

    def achieved(self, observation: Any) -> bool:
        """Whether the aim holds in the observation that followed the last action."""
        search = self._see(observation).search()
        return self._aim is not None and AimTest(self._aim[1], search).holds(search.start)

    def wins(self, reward: float, terminated: bool) -> bool:
        """Whether a step's reward and ending are those of a win in this world."""
        return is_win(reward, terminated, self._usual)

    def mispredicted(self, recorded: Iterable[Any]) -> int:
        """In how many of some transitions the laws get a change, a win or an ending wrong."""
        self._require_laws()
        evidence = StepCounts(self.model.frame, usual=self._usual)
        evidence.add(self.read.steps(recorded))
        return int(measure(self.model, evidence)["mispredicted"])

    def explain(self) -> list[str]:
        """The laws behind the action just chosen, in words."""
        if self._planning is None or self._action is None:
            return []
        context, wording = self._planning.belief.context(self.model.offsets), self._wording()
        fired = [wording.law(law) for law in self.model.fired(context, self._action)]
        return fired or [f"{wording.action(self._action)} : no law applies"]

    def _see(self, observation: Any) -> Planner:
        self._require_laws()
        facts = self.read(observation)
        if self._planning is None:
            self._planning = self._board(facts)
        elif self._action is not None:
            view = self.model.frame.view(facts)
            self._planning.noticed(self._planning.belief.advance(self._action, view))
        self._action = None
        return self._planning

    def believe(self, facts: tuple[str, ...]) -> Belief:
        """What one observation, as facts, says of the world."""
        frame = self.model.frame
        if (view := frame.view(facts)).anchor is None:
            raise InputError(f"the observation has no fact {frame.anchor}: is it of another world?")
        return Belief(frame, view)

    def _board(self, facts: tuple[str, ...]) -> Planner:
        return Planner(self.model, self.believe(facts), self._figures["noise"] >= induction.NOISY)

    def _replan(self, planner: Planner) -> None:
        """Make for the goal; failing that, look further; failing that, try things."""
        partial = bool(self.model.frame.window)
        if self._wandered > 4 and self._wandered & (self._wandered - 1) and not self._aim:
            self._wandered += 1
            return planner.follow(planner.wander(self._random, _WANDER))
        # That none of a thing is left cannot be told until everything has been seen.
        tests = chain.from_iterable(self._aim[1] if self._aim else self.model.goals)
        sweeping = any(negated and fact.name in (*CENSUS, "cell") for fact, negated in tests)
        if sweeping and (plan := planner.to_frontier()):
            return planner.follow(plan)
        outcome = self._to_goal(planner, thorough=not partial)
        if outcome.plan is None:
            plan = planner.to_frontier()
            if plan is None and (partial or not self._aim):
                plan = planner.last_resort()
            if plan:
                return planner.follow(plan)
        if outcome.plan is None and planner.stale():
            planner.refuted.clear()
            outcome = self._to_goal(planner)
        if outcome.plan is not None:
            return planner.follow(outcome.plan or planner.wait(), final=True)
        if self._aim:
            raise self._unreachable(outcome)
        self._wandered += 1
        return planner.follow(planner.meddle(self._random) or planner.wander(self._random, _WANDER))

    def _to_goal(self, planner: Planner, thorough: bool = True) -> PlanResult:
        aim = self._aim and self._aim[1]
        outcome = planner.to_goal(aim, thorough=thorough)
        if self.planner == "search" or not outcome.plan:
            return outcome
        if len(outcome.plan) > asp_planner.HORIZON:
            raise LimitError(
                f"the plan has {len(outcome.plan)} steps, and the ASP planner's limit is"
                f" {asp_planner.HORIZON}: use the search planner"
            )
        actions = asp_planner.plan(self.model, planner.belief, aim) or []
        search, plan = planner.search(), Plan()
        node = search.start
        for action in actions:
            plan.append((action, search.forecast(node).changes.get(action, NOTHING)))
            node = search.after(node, *plan[-1])
        return PlanResult(plan or None, False)

    def _unreachable(self, outcome: PlanResult) -> UnreachableError:
        if not self._aim and not self.model.goals:
            return UnreachableError(f"no goal is known: {self._why_no_goal()}")
        goal = self._aim[0] if self._aim else "the goal"
        if outcome.proved:
            return UnreachableError(f"{goal} is unreachable: the laws allow no way to it from here")
        return UnreachableError(f"{goal} seems unreachable: no way to it within {BUDGET:,} states")

    def _why_no_goal(self) -> str:
        stated = ((STATED.get(type(step)), step) for step in self.experience)
        if any(self.wins(*step[3:5]) if said is None else said for said, step in stated):
            return "episodes were won, but no law states what the wins share; set an aim"
        if (self._usual or 0) > 0:
            return "this world pays for staying alive, not for reaching a state; set an aim"
        return "no reward has been seen; explore for longer, or set an aim"

    def _require_laws(self) -> None:
        if not self.model.actions:
            raise InputError("the agent has learned nothing yet: call fit first")

    def _wording(self) -> LawWording:
        return LawWording(self.model.frame, self.names)

    @property
    def laws(self) -> list[str]:
        """The laws in words, one a line."""
        return list(map(self._wording().law, self.model.laws))

    @property
    def theory(self) -> Theory:
        frame, figures = self.model.frame, self._figures
        program = [encodings.encoding("world"), *map(format_rule, frame.program(self._vocabulary))]
        program += [
            format_facts(atom("offset", *xy(o)) for o in frame.offsets),
            self.read.background,
        ]
        state = {
            "frame": frame.to_data(),
            "actions": [[action, self.names.get(action)] for action in self.model.actions],
            "vocabulary": sorted(self._vocabulary),
            "background": self.read.background,
            "usual_reward": self._usual,
        }
        return Theory(
            to_rules(self._learned, self._wording()),
            self.kind,
            background="\n".join(program),
            data_bits=figures.get("data_bits", 0.0),
            raw_bits=figures.get("raw_bits", 0.0),
            notes=tuple(self._notes()),
            figures={**figures, "parameters": parameters(self._learned)},
            provenance={"seed": self._seed},
            state=storage.PackedState(state, self.experience),
        )

    def _notes(self) -> Iterable[str]:
        frame = self.model.frame
        if frame.columns:
            origin = (
                f"from {frame.anchor}" if frame.anchor else "in a view that moves with the agent"
            )
            shape = "; the view is partial" * bool(frame.window) + "; edges wrap" * frame.wraps
            yield f"Offsets are {origin}{shape}."
        if self.model.actions and not self.model.goals:
            yield f"No goal was found: {self._why_no_goal()}."
        for name, arity in sorted(self._vocabulary & RESERVED):
            yield f"The laws' terms clash with {name}/{arity}: rename it to query or export them."

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        state = storage.read(theory)
        with opening(field="state.background"):
            agent = cls(background=state.background)
        agent.names = {action: name for action, name in state.actions.items() if name}
        agent.experience, agent._usual = state.experience, usual_of(state.experience)
        agent._seed, agent._figures = state.seed, state.figures
        agent._vocabulary, agent._learned = state.vocabulary, state.laws
        agent._compile(state.frame, tuple(state.actions))
        return agent

    def __getstate__(self) -> dict[str, Any]:
        self.model.forecasts.clear()
        return vars(self)
