"""One game from the agent's side: what was tried, and which steps deserve credit for a reward."""

from collections import Counter
from dataclasses import dataclass, field

from pysym.files import digest
from pysym.textgames.cases import ActionCase
from pysym.textgames.knowledge import Knowledge, Link
from pysym.textgames.lexicon import Meaning
from pysym.textgames.scene import PORTABLE, GameScene
from pysym.textgames.turns import Action, TurnView


@dataclass
class GameStep:
    action: Action
    case: ActionCase
    room: str
    state: str
    rivals: dict[Action, ActionCase]
    """The other admissible actions that would have done something else with the same thing."""
    is_means: bool
    """Whether it was taken for the sake of another action, and so was not expected to pay."""
    reward: float | None = None
    revealed: set[str] = field(default_factory=set)

    @property
    def paid(self) -> bool:
        return self.reward is not None and self.reward > 0


class Playthrough:
    def __init__(self) -> None:
        self.scene = GameScene()
        self.meanings: dict[str, Meaning] = {}
        self.steps: list[GameStep] = []
        self.over = False
        self.tries = Counter[Action]()
        self.repeats = Counter[tuple[str, Action]]()
        self.failed: set[tuple[str, Action]] = set()
        self.missed: set[ActionCase] = set()
        """The cases that went unrewarded."""
        self.stuck: set[Action] = set()
        """The goals that are given up until the next reward."""
        self.settled: set[str] = set()
        """The things that a rewarded action put away."""
        self._paid: set[tuple[str, tuple[str, ...]]] = set()
        self._enabled_by: dict[Action, Action | None] = {}
        self._enablers: set[Action] = set()

    def is_paid(self, action: Action) -> bool:
        """A game is taken to pay once for a verb and its first thing."""
        return bool(action.things) and (action.verb, action.things[:1]) in self._paid

    def observe(self, view: TurnView, knowledge: Knowledge) -> str:
        """Take in what the last step led to. Returns a digest of the state."""
        scene, held = self.scene, self.scene.carried
        last = self.steps[-1] if self.steps else None
        news = scene.update(view, last.action if last else None)
        for action in view.commands:
            if action not in self._enabled_by:
                self._enabled_by[action] = last.action if last else None
                self.stuck.discard(action)
                knowledge.note_admissible(action, scene.kinds)
        state = digest(ascii((view.state, scene.notes)))[:16]
        if last:
            last.revealed = news
            if last.paid:
                self.settled |= {*held} - {*scene.carried}
                self._pass_over(last, knowledge, [a for a in last.rivals if a not in view.commands])
            elif state == last.state:
                self.failed.add((state, last.action))
        return state

    def take(self, step: GameStep) -> None:
        """Add a step, whose reward is yet to come."""
        self.steps.append(step)
        self.tries[step.action] += 1

    def credit(self, reward: float, done: bool, knowledge: Knowledge) -> bool:
        """Record the last step's reward. Returns whether the step seems to have lost the game."""
        step = self.steps[-1]
        step.reward, action = reward, step.action
        if step.paid:
            self._pay(step, done, knowledge)
            return False
        self.repeats[step.state, action] += 1
        if action in knowledge.sites:  # perhaps it is only too early
            self.stuck.add(action)
        else:
            self.missed.add(step.case)
            if not self.is_paid(action):
                knowledge.record(step.case, "unrewarded")
        if not step.is_means:
            self.failed.add((step.state, action))
        # The agent is not told of a step limit, so the longest game so far stands in for it.
        fatal = done and len(self.steps) < knowledge.longest
        knowledge.endings[action.signature] += int(fatal)
        if fatal or reward < 0 or (len(action.things) == 2 and not step.is_means):
            knowledge.note_failure(step.state, action)
        return fatal

    def close(self, knowledge: Knowledge) -> list[tuple[GameStep, bool]]:
        """Credit the steps that revealed what a reward needed, and learn to take them.

        A note that is read after the reward counts too: it would have saved the guessing.
        Returns each step, with whether it led to a reward in any way.
        """
        self.over = True
        knowledge.longest = max(knowledge.longest, len(self.steps))
        needed = {thing for step in self.steps if step.paid for thing in step.action.things}
        verdicts = []
        for step in reversed(self.steps):
            informative = not needed.isdisjoint(step.revealed)
            if step.paid or informative:
                needed |= {*step.action.things, step.room}
            if not step.paid:
                knowledge.record_scouting(step.case, informative)
            verdicts.append((step, step.paid or informative or step.action in self._enablers))
        knowledge.revise()
        return verdicts

    def _pay(self, step: GameStep, done: bool, knowledge: Knowledge) -> None:
        action = step.action
        knowledge.record(step.case, "rewarded")
        self._paid.add((action.verb, action.things[:1]))
        self.stuck.clear()
        self._link(action, knowledge)
        if len(action.things) == 1 and self.scene.kinds[action.things[0]] != PORTABLE:
            knowledge.sites[action] = step.room
        known = {action.signature, *knowledge.rivals.get(action.signature, ())}
        self._pass_over(step, knowledge, [a for a in step.rivals if done or a.signature in known])

    def _pass_over(self, step: GameStep, knowledge: Knowledge, actions: list[Action]) -> None:
        """The rivals that a rewarded step took off the table were probably wrong."""
        for action in actions:
            knowledge.record(step.rivals.pop(action), "passed_over")
            knowledge.rivals.setdefault(step.action.signature, {})[action.signature] = None
            if all(link.goal != action.signature for link in knowledge.links):
                self._link(action, knowledge)

    def _link(self, goal: Action, knowledge: Knowledge) -> None:
        """Credit the step after which the goal was first admissible."""
        if step := self._enabled_by.get(goal):
            self._enablers.add(step)
            shared = tuple(
                (here, there)
                for here, thing in enumerate(step.things)
                for there, other in enumerate(goal.things)
                if thing == other
            )
            if shared:
                knowledge.record_link(Link(step.signature, goal.signature, shared))
