"""What the learners that keep an `Experience` share: their rules, edits to them, and storage."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self, TypedDict

from msgspec import Meta

from pysym.core.stored import Count, Int, check, decode
from pysym.core.theory import EDITED, ScoredRule, Theory
from pysym.envs.episodes import Transition
from pysym.errors import opening
from pysym.induce.rules import as_edited, mark, marks
from pysym.solvers import encodings
from pysym.solvers.asp_source import refuse_unsafe
from pysym.worlds import storage
from pysym.worlds.base import WorldLearner
from pysym.worlds.chance.experience import Experience
from pysym.worlds.perceive.observations import Observe
from pysym.worlds.perceive.readings import ReadingGauge
from pysym.worlds.preamble import after_preamble


class _StoredGauge(TypedDict):
    units: list[tuple[tuple[Int | str, ...], Annotated[float, Meta(gt=1e-300, lt=1e300)]]]
    rounds: bool


class _ExperienceState(TypedDict):
    actions: list[tuple[Int, str | None]]
    gauge: _StoredGauge | None
    derived: list[tuple[str, Count]]
    marks: list[str]
    adopted: frozenset[str]


class ExperienceLearner(WorldLearner):
    """`background` is the user's own text."""

    form: ClassVar[str]
    """In a theory's state, it tells which class takes the model up again."""
    levels: ClassVar[int]
    """Into how many parts, at least, a decimal's range is cut."""
    bundled: ClassVar[tuple[str, ...]] = ()
    """The encodings that the rules run beside."""

    def __init__(self, observe: Observe | None = None, background: str = "") -> None:
        refuse_unsafe(background, "background")
        self.background, self.planner = background, "search"
        self.memory = Experience(self.levels, observe)
        self.names: dict[int, str] = {}
        self.actions: tuple[int, ...] = ()
        self._rules: tuple[ScoredRule, ...] = ()
        self._adopted: frozenset[str] = frozenset()
        self._figures: dict[str, float] = {}
        self._notes: list[str] = []
        self._seed = 0

    @abstractmethod
    def _run(self, rules: Sequence[ScoredRule], background: str) -> None:
        """Put rules and a background in force, or refuse and change nothing."""

    @property
    def observe(self) -> Observe | None:
        """The user's converter. A saved model holds no code, so set this again after loading."""
        return self.memory.observe

    @observe.setter
    def observe(self, observe: Observe | None) -> None:
        self.memory = replace(self.memory, observe=observe)

    @property
    def experience(self) -> list[Transition]:
        """Every step learned from so far, with its observations as facts."""
        return self.memory.steps

    def read(self, observation: Any) -> tuple[str, ...]:
        """An observation as facts."""
        return self.memory.read(observation)

    def facts(self, observation: Any, action: int | None = None) -> list[str]:
        """An observation, and an action to take there, as facts for the theory."""
        facts = list(self.read(observation))
        return facts if action is None else [*facts, f"does({action})"]

    def _only_adopted(self) -> list[ScoredRule]:
        return [scored for scored in self._rules if mark(scored.rule) in self._adopted]

    def _adopt(self, theory: Theory) -> None:
        before = marks(self._rules), self.background
        self._run(theory.rules, after_preamble(theory.background, self._preamble()))
        self._adopted = frozenset(marks(self._rules))
        if before != (marks(self._rules), self.background):
            self._figures, self._notes = {}, [EDITED]

    @classmethod
    def _preamble(cls) -> str:
        return "".join(encodings.bundled(name).text for name in cls.bundled)

    def _theory(self, glosses: Sequence[str], parameters: int) -> Theory:
        gauge = self.memory.gauge
        state = {
            "form": self.form,
            "actions": [[action, self.names.get(action)] for action in self.actions],
            "gauge": gauge and gauge.to_data(),
            "derived": sorted([name, arity] for name, arity in self.memory.derived),
            "marks": marks(self._rules),
            "adopted": sorted(self._adopted),
        }
        return Theory(
            tuple(x._replace(gloss=gloss) for x, gloss in zip(self._rules, glosses, strict=True)),
            self.kind,
            background=self._preamble() + self.background,
            data_bits=self._figures.get("data_bits", 0.0),
            raw_bits=self._figures.get("raw_bits", 0.0),
            notes=tuple(dict.fromkeys([*self._notes, *(gauge.note() if gauge else ())])),
            figures={**self._figures, "parameters": parameters},
            provenance={"seed": self._seed},
            state=storage.PackedState(state, self.experience),
        )

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        state = decode(theory.state, _ExperienceState, "state")
        with opening(field="background"):
            agent = cls(None, after_preamble(theory.background, cls._preamble()))
        actions, data = dict(state["actions"]), state["gauge"]
        steps = storage.read_experience(theory, actions)
        check(bool(steps), "state.experience", "it is empty")
        gauge = ReadingGauge(dict(data["units"]), data["rounds"]) if data else None
        agent.memory = Experience(cls.levels, None, gauge, steps, frozenset(state["derived"]))
        agent.actions, agent.names = tuple(actions), {a: x for a, x in actions.items() if x}
        agent._seed = decode(theory.provenance.get("seed"), int, "provenance.seed")
        agent._adopted, agent._notes = state["adopted"], list(theory.notes)
        agent._figures = storage.figures(theory)
        agent._figures.pop("parameters", None)
        if state["marks"] != (now := marks(theory.rules)):
            agent._adopted, agent._figures, agent._notes = frozenset(now), {}, [EDITED]
        with opening(field="rules"):
            agent._run(as_edited(theory.rules, state["marks"]), agent.background)
        return agent
