"""`LiftedAgent`: learn the operators of a relational world, and plan with them."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from pysym.core.saving import with_domain
from pysym.core.stored import decode
from pysym.core.theory import EDITED, ScoredRule, Theory
from pysym.errors import InputError
from pysym.induce.rules import mark
from pysym.logic.program import Signature
from pysym.logic.terms import Struct, holds
from pysym.worlds.base import (
    STEPS,
    TOO_FEW,
    UNTAUGHT,
    Prediction,
    UnreachableError,
    WorldLearner,
    accuracy_notes,
)
from pysym.worlds.lifted import sources, storage
from pysym.worlds.lifted.following import PlanFollower
from pysym.worlds.lifted.pddl_writer import pddl_domain
from pysym.worlds.lifted.program import OperatorProgram
from pysym.worlds.lifted.signatures import Signatures
from pysym.worlds.lifted.steps import (
    ANYTHING,
    ENDS,
    GOAL,
    POSSIBLE,
    Body,
    OperatorStep,
    State,
    observed,
    read_action,
    read_fact,
)
from pysym.worlds.lifted.wording import describe, indicator, topic
from pysym.worlds.preamble import after_preamble, with_replacements

if TYPE_CHECKING:
    from pysym.worlds.lifted.scores import SecondFit


class LiftedAgent(WorldLearner):
    """The engine of `WorldAgent` for worlds whose actions take objects. It needs no environment:
    `fit` takes steps `(facts, action, next facts)`, and `plan` takes facts."""

    def __init__(
        self,
        observe: Callable[[Any], Collection[str]] | None = None,
        background: str = "",
        planner: str = "search",
    ) -> None:
        self.observe, self.planner = observe, planner
        self.experience: list[OperatorStep] = []
        self.program = OperatorProgram((), Signatures(), background)
        self._rules: tuple[ScoredRule, ...] = ()
        self._adopted: set[str] = set()
        self._scores = Theory((), self.kind)
        """The figures and notes of the last fit, while they are of the rules in force."""
        self._second_fit: SecondFit | None = None
        """It waits until someone asks for the theory."""
        self._noise = 0.0
        self._goal: str | None = None
        self._aim: Body | None = None
        self.reset()

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn from an environment with `schemas`, from transitions, or from the paths of AMLGym's
        trajectories, among which may be a PDDL file of signatures. Calls add up."""
        if steps is not None and steps < 0:
            raise InputError(f"steps must be 0 or more, not {steps}")
        signatures = self.program.signatures
        if hasattr(source, "step"):
            from pysym.worlds.lifted.exploration import OperatorExplorer

            declared = sources.declared_by(source)
            explorer = OperatorExplorer(declared, self._read, seed + 7919 * len(self.experience))
            played = explorer.run(source, STEPS if steps is None else steps)
            signatures, new = signatures.merged(declared), sources.recorded_steps(played, frozenset)
        else:
            signatures, new = self._recorded(source)
            new = new[:steps]
        if experience := self.experience + new:
            self._induce(experience, signatures.seeing(experience), seed)
        return self

    def _recorded(self, source: Any) -> tuple[Signatures, list[OperatorStep]]:
        items = [source] if isinstance(source, str | os.PathLike) else list(source)
        known = self.program.signatures
        if not items or not all(isinstance(item, str | os.PathLike) for item in items):
            return known, sources.recorded_steps(items, self._read)
        from pysym.worlds.lifted.trajectories import read_files

        return read_files(items, known)

    def _induce(self, experience: list[OperatorStep], signatures: Signatures, seed: int) -> None:
        from pysym.worlds.lifted.induction import learn_operators
        from pysym.worlds.lifted.scores import SecondFit, has_joins

        background = with_replacements(self.program.background, ["operators"])
        kept = [scored for scored in self._rules if topic(scored.rule) in self._adopted]
        given = OperatorProgram((), replace(signatures, actions={}), background)
        stated = {rule.action.signature for rule in given.preconditions}
        stated.update(rule.head.signature for rule in given.helpers if not rule.head.args)
        stated.update(
            x for x in (*signatures.actions, (GOAL, 0), (ENDS, 0)) if indicator(x) in self._adopted
        )
        learned = learn_operators(experience, signatures, given.derive, stated)
        self._run_with([*kept, *learned.rules], signatures, background)
        self.experience, self._noise = experience, round(learned.noise, 4)
        notes = [*learned.notes, *self._notes({step.action.signature for step in experience})]
        self._scores = Theory(
            (),
            self.kind,
            data_bits=learned.data_bits,
            raw_bits=learned.raw_bits,
            notes=tuple(notes),
            figures={"transitions": len(experience), "noise": self._noise},
            provenance={"seed": seed},
        )
        # Where no effect was found, to call every change noise would leave nothing to predict.
        truth = learned.steps if self.program.effects else experience
        adopted, joins = [scored.rule for scored in kept], has_joins(self.program)
        self._second_fit = SecondFit(experience, truth, signatures, given, adopted, stated, joins)

    def _test(self, second_fit: "SecondFit") -> Theory:
        """The scores, with those on held-out steps."""
        scores, figures = self._scores, second_fit.held_out()
        advice = "The facts may leave out what matters, or the actions work by chance."
        notes = list(accuracy_notes(figures, advice)) or [TOO_FEW]
        if figures and second_fit.truth != second_fit.steps:
            notes.append("Those steps were scored as corrected for noise, which flatters the laws.")
        return replace(scores, notes=(*scores.notes, *notes), figures={**scores.figures, **figures})

    def _notes(self, tried: Collection[Signature]) -> Iterable[str]:
        if self._noise:
            yield f"Observations are noisy: {self._noise:.1%} of their facts were corrected."
        learned = {x.action.signature for x in self.program.preconditions}
        for action in sorted(self.program.signatures.actions.keys() - learned):
            cause = "was never seen to do anything" if action in tried else "was never taken"
            yield f"{indicator(action)} {cause}, so it has no operator."
        if any(x.atom.name == ANYTHING for rule in self.program.preconditions for x in rule.body):
            yield "A parameter under anything/1 has no type: give signatures, or types as facts."

    def _run_with(
        self, rules: Sequence[ScoredRule], signatures: Signatures, background: str
    ) -> None:
        """Put rules in force, or refuse them and change nothing."""
        program = OperatorProgram([scored.rule for scored in rules], signatures, background)
        self._aim = None if self._goal is None else program.aim(self._goal)
        self.program, self._rules = program, tuple(rules)
        self.reset()

    def _adopt(self, theory: Theory) -> None:
        old, background = self.program, self._own_background(theory.background)
        before = [scored.rule for scored in self._rules]
        if [scored.rule for scored in theory.rules] != before or background != old.background:
            self._run_with(theory.rules, old.signatures, background)
            self._scores, self._second_fit = Theory((), self.kind, notes=(EDITED,)), None
        self._adopted = {topic(rule) for rule in (*before, *(x.rule for x in theory.rules))}

    def _own_background(self, background: str) -> str:
        return after_preamble(background, self.program.preamble(), self.program.background)

    def read(self, observation: Any) -> tuple[str, ...]:
        """An observation's facts."""
        return _shown(self._read(observation))

    def _read(self, observation: Any) -> State:
        if isinstance(observation, frozenset) and {*map(type, observation)} == {Struct}:
            return observation  # a state of the agent's own experience
        facts = self.observe(observation) if self.observe else observation
        if not isinstance(facts, list | tuple | set | frozenset):
            kind = type(facts).__name__
            raise InputError(f"an observation of type {kind} is not a collection of facts")
        if odd := [fact for fact in facts if not isinstance(fact, str)]:
            raise InputError(f'a fact must be a string such as "on(a,b)", not {odd[0]!r:.60}')
        return frozenset(map(read_fact, facts))

    def _action(self, text: Any) -> Struct:
        self._require_operators()
        if (action := read_action(text)).signature not in self.program.signatures.actions:
            raise InputError(f"the world has no action {indicator(action.signature)}")
        return action

    def _require_operators(self) -> None:
        if not self.experience and not self._rules:
            raise InputError(UNTAUGHT)

    def aim(self, goal: str | None) -> Self:
        """Pursue a conjunction in the world's own vocabulary; with None, the induced goal."""
        if goal is not None:
            self._require_operators()
        self._aim, self._goal = None if goal is None else self.program.aim(goal), goal
        if self._episode:
            self._episode.plan.clear()
        return self

    def reset(self) -> None:
        """Start a new episode."""
        self._episode: PlanFollower | None = None

    def plan(self, observation: Any) -> list[str]:
        """All the actions that lead from this observation to the aim, or to the induced goal."""
        return list(map(str, self._make_plan(self._read(observation))))

    def _make_plan(self, state: State, barred: Collection[Struct] = ()) -> list[Struct]:
        from pysym.worlds.lifted.planning import make_plan

        self._require_operators()
        if self._aim is None and not self.program.has(GOAL):
            raise UnreachableError("no goal is known: no episode was won, so set an aim")
        aim, by_asp = self._aim or (holds(GOAL),), self.planner == "asp"
        return make_plan(
            self.program, state, aim, by_asp=by_asp, timeout=self.timeout, barred=barred
        )

    def act(self, observation: Any) -> str:
        """The next action. Raises `UnreachableError` if the operators allow no way to the aim."""
        self._require_operators()
        if self._episode is None:
            slips = any(scored.errors for scored in self._rules)
            self._episode = PlanFollower(self.program, slips, noisy=bool(self._noise))
        return str(self._episode.act(self._read(observation), self._make_plan))

    def achieved(self, observation: Any) -> bool:
        """Whether the aim holds."""
        self._require_operators()
        return self._aim is not None and self.program.scene(self._read(observation)).holds(
            self._aim, {}
        )

    def predict(self, observation: Any, action: Any) -> list[Prediction]:
        """The next states, each with its probability. Actions slip as often as was seen."""
        state, taken = self._read(observation), self._action(action)
        after = self.program.successor(state, taken)
        own = [
            x
            for x in self._rules
            if x.rule.head.name == POSSIBLE and topic(x.rule) == indicator(taken.signature)
        ]
        support, errors = sum(x.support or 0 for x in own), sum(x.errors or 0 for x in own)
        slip = errors / (support + errors) if errors and after != state else 0.0
        outcomes = sorted([(after, 1 - slip), (state, slip)], key=lambda outcome: -outcome[1])
        return [(_shown(facts), p) for facts, p in outcomes if p]

    def facts(self, observation: Any, action: Any = None) -> list[str]:
        """An observation, and an action to take there, as facts for the theory."""
        state, taken = self._read(observation), [] if action is None else [self._action(action)]
        types = self.program.signatures.type_facts(state, taken)
        return [*sorted(map(str, state | types)), *(f"does({each})" for each in taken)]

    def mispredicted(self, recorded: Iterable[Any]) -> int:
        """In how many of some transitions the operators get the next state wrong."""
        self._require_operators()
        steps = self._recorded(recorded)[1]
        return sum(self.program.successor(x.before, x.action) != x.after for x in steps)

    def explain(self) -> list[str]:
        """The operator behind the action just chosen, in words."""
        if not self._episode or not self._episode.last:
            return []
        action = self._episode.last[1]
        return [
            f"{action} by {x}"
            for x in self.laws
            if x.startswith((f"{action.name}(", f"{action.name} "))
        ]

    @property
    def laws(self) -> list[str]:
        """The operators in words, one a line."""
        return list(describe(self.program).values())

    @property
    def theory(self) -> Theory:
        if self._second_fit:
            self._scores, self._second_fit = self._test(self._second_fit), None
        words = describe(self.program)
        rules = tuple(x._replace(gloss=words.pop(topic(x.rule), "")) for x in self._rules)
        state = {
            "form": storage.FORM,
            "signatures": storage.signatures_data(self.program.signatures),
            "experience": storage.packed(self.experience),
            "noise": self._noise,
            "marks": {mark(scored.rule): topic(scored.rule) for scored in rules},
            "adopted": sorted(self._adopted),
        }
        background = self.program.preamble() + self.program.background
        theory = replace(self._scores, rules=rules, background=background, state=state)
        return with_domain(theory, pddl_domain(self.program))

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        state, agent = decode(theory.state, storage.StoredOperators, "state"), cls()
        signatures = storage.read_signatures(theory.state)
        agent.program = OperatorProgram((), signatures)
        marks = {mark(scored.rule): topic(scored.rule) for scored in theory.rules}
        edited = {name for _, name in marks.items() ^ state["marks"].items()}
        rules = [
            x if mark(x.rule) in state["marks"] else ScoredRule(x.rule, 0.0, None, None)
            for x in theory.rules
        ]
        agent._run_with(rules, signatures, agent._own_background(theory.background))
        agent.experience, agent._noise = storage.unpacked(state["experience"]), state["noise"]
        agent._adopted = {*state["adopted"], *edited}
        agent._scores = (
            Theory((), cls.kind, notes=(EDITED,))
            if edited
            else replace(theory, source="", loaded="")
        )
        return agent


def _shown(state: State) -> tuple[str, ...]:
    return tuple(sorted(str(observed(fact)) for fact in state))
