"""Which steps of a game deserve credit for a reward, and which rules each is evidence for.

A reward for a step that followed the text speaks for `calls_for` rules; any other speaks for rules
about kinds of thing. A step that revealed what a reward needed speaks for `informs` rules.
"""

from dataclasses import dataclass, field

from pysym.textgames.cases import ActionCase
from pysym.textgames.instructions import Following
from pysym.textgames.knowledge import Knowledge
from pysym.textgames.passages import GameText, Passage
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
    goal: Action | None
    """What the rules or a guess took it for. The fallback's steps have none."""
    is_means: bool
    """Whether it was not expected to pay at once."""
    following: Following | None
    is_named: bool
    """Whether one clause of the opening names all of its things."""
    reward: float | None = None
    revealed: set[str] = field(default_factory=set)
    passage: Passage | None = None
    """Its answer, if that is kept; and the names that were known before it."""
    known: set[str] = field(default_factory=set)
    is_reread: bool = False

    @property
    def paid(self) -> bool:
        return self.reward is not None and self.reward > 0

    @property
    def is_by_kind(self) -> bool:
        """Whether its reward, or lack of one, says something of things of this kind."""
        is_told = self.following or self.is_named
        return not is_told or any(thing.notes for thing in self.case.things)


class Credit:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.steps: list[GameStep] = []
        self.missed: set[ActionCase] = set()
        """The cases that went unrewarded."""
        self.settled: set[str] = set()
        """The things that a rewarded action put away."""
        self.sequels: set[Action] = set()
        """The commands whose answers have been followed to the end."""
        self._paid: set[tuple[str, tuple[str, ...]]] = set()
        self._enabled_by: dict[Action, Action | None] = {}
        self._runs: dict[Passage, list[Following]] = {}
        self._unconfirmed: GameStep | None = None

    def is_paid(self, action: Action) -> bool:
        """A game is taken to pay once for a verb and its first thing."""
        return bool(action.things) and (action.verb, action.things[:1]) in self._paid

    def admit(self, view: TurnView, scene: GameScene) -> None:
        """Note the commands that are possible for the first time."""
        for action in view.commands:
            if action not in self._enabled_by and scene.is_ready(action):
                self._enabled_by[action] = self.steps[-1].action if self.steps else None
                self._knowledge.note_admissible(action, scene.kinds)
            elif action.signature not in self._knowledge.tallies:
                self._knowledge.note_admissible(action, scene.kinds)

    def take(self, step: GameStep) -> None:
        step.is_reread = step.action in self.sequels
        self.sequels.discard(step.action)
        self.steps.append(step)

    def reward(self, reward: float, done: bool, scene: GameScene, was_formed: bool) -> bool:
        """Record the last step's reward. Returns whether the step seems to have lost the game.

        A formed command counts as a miss only once the game is seen to have accepted it.
        """
        step, knowledge = self.steps[-1], self._knowledge
        step.reward, action = reward, step.action
        # The agent is not told of a step limit, so the longest game so far stands in for it.
        is_fatal = not step.paid and done and len(self.steps) < knowledge.longest
        if step.following and not step.following.is_due and not step.paid:
            step.following = None
        if following := step.following:
            passage = following.call.pending.passage
            # Where the lines of a list pay one by one, a loose reading of one must pay at once.
            is_dense = passage.has_list and any(each.paid for each in self.steps)
            if step.paid or (following.call.fits and (is_fatal or reward < 0)):
                self._follow(following)
                for each in [p for p in self._runs if passage in (p, p.parent)]:
                    knowledge.record_run(self._runs.pop(each), step.paid)
                    each.followed.clear()
            elif not following.call.fits or (is_dense and not following.call.is_plain):
                self._rule_out(following)
                step.following = None
        if step.paid:
            self._pay(step, done, scene)
        elif was_formed and not done and not reward:
            self._unconfirmed = step
        else:
            self._miss(step, is_costly=is_fatal or reward < 0)
        knowledge.endings[action.signature] += int(is_fatal)
        return is_fatal

    def outcome(self, changed: bool, view: TurnView, put_away: set[str]) -> None:
        """Take in whether the last step changed anything."""
        step = self.steps[-1]
        if step is self._unconfirmed and not view.refused:
            self._miss(step, is_costly=False)
        if step.paid:
            self.settled |= put_away
            self._pass_over(step, [each for each in step.rivals if each not in view.commands])
        elif step.following and step.reward == 0 and not view.refused:
            is_meant = step.following.call.has("spells") or (
                step.goal and not step.following.was_guess
            )
            has_told = step.passage and step.passage.has_list
            if changed or has_told or (is_meant and not step.action.is_walk):
                self._follow(step.following)
            elif step.following.was_guess and not step.action.is_walk:
                self._rule_out(step.following)
        elif changed and step.action.is_walk:  # a route that was left has led to nothing
            for run in self._runs.values():
                if any(each.call.action.is_walk for each in run):
                    self._knowledge.record_run(run, is_rewarded=False)
                    run.clear()

    def backtrack(self) -> bool:
        """With nothing else to do, go back on a step or to a skipped clause. Returns if it did."""
        for passage, run in self._runs.items():
            is_en_route = run and run[-1].call.action.is_walk and run[-1].call.is_plain
            if not passage.cause and not is_en_route and passage.backtrack():
                self._knowledge.record_run(run[-1:], is_rewarded=False)
                del run[-1:]
                return True
        followed = (step.following for step in self.steps if step.paid)
        return any(each.call.pending.passage.reopen() for each in followed if each)

    def close(self, text: GameText) -> list[tuple[GameStep, bool]]:
        """Credit the steps that revealed what a reward needed, and learn to take them.

        A note that is read after the reward counts too: it would have saved the guessing.
        Returns each step, with whether it led to a reward in any way.
        """
        knowledge = self._knowledge
        knowledge.longest = max(knowledge.longest, len(self.steps))
        for run in self._runs.values():
            knowledge.record_run(run, is_rewarded=False)
        needed = {thing for step in self.steps if step.paid for thing in step.action.things}
        is_won = bool(self.steps) and self.steps[-1].paid
        verdicts, enablers, leads = [], set[Action | None](), set[Action | None]()
        for step in reversed(self.steps):
            if step.passage:
                known = set[str]() if step.passage.has_list else step.known
                step.revealed |= text.named(step.passage) - known - {*step.action.things}
            has_paid = self._has_paid(step.passage)
            is_informative = has_paid or not needed.isdisjoint(step.revealed)
            if is_informative and not step.action.is_walk:
                leads.add(self._enabled_by.get(step.action))
            is_informative |= step.action in leads and not step.action.is_walk
            is_useful = step.paid or is_informative or step.action in enablers
            if is_useful:
                needed |= {*step.action.things, step.room}
                enablers.add(self._enabled_by.get(step.action))
            # In a game that was not won, what a step revealed may yet have been needed.
            is_known = is_informative or is_won or not step.revealed
            if is_known and not step.paid and (has_paid or not step.following):
                knowledge.record_scouting(step.case, is_informative)
            verdicts.append((step, is_useful or not is_known))
        return verdicts

    def _has_paid(self, passage: Passage | None) -> bool:
        followed = (step.following for step in self.steps if passage and step.paid)
        return any(each and each.call.pending.passage is passage for each in followed)

    def _follow(self, following: Following) -> None:
        number, passage, *_ = following.call.pending
        passage.follow(number, following.call.action, self.steps[-1].paid)
        self._runs.setdefault(passage, []).append(following)

    def _rule_out(self, following: Following) -> None:
        number, passage, *_ = following.call.pending
        passage.ruled_out.add((number, following.call.action))
        self._knowledge.record_run([following], is_rewarded=False)

    def _miss(self, step: GameStep, is_costly: bool) -> None:
        action, knowledge = step.action, self._knowledge
        if action not in knowledge.sites:
            self.missed.add(step.case)
            if not self.is_paid(action) and step.is_by_kind:
                knowledge.record(step.case, "unrewarded")
        if is_costly or (len(action.things) == 2 and not step.is_means):
            knowledge.note_failure(step.state, action)

    def _pay(self, step: GameStep, done: bool, scene: GameScene) -> None:
        action, knowledge = step.action, self._knowledge
        self._paid.add((action.verb, action.things[:1]))
        if not step.is_by_kind:
            step.rivals.clear()
            return
        knowledge.record(step.case, "rewarded")
        if len(action.things) == 1 and scene.kinds[action.things[0]] != PORTABLE:
            knowledge.sites[action] = step.room
        known = {action.signature, *knowledge.rivals.get(action.signature, ())}
        self._pass_over(step, [a for a in step.rivals if done or a.signature in known])

    def _pass_over(self, step: GameStep, actions: list[Action]) -> None:
        """The rivals that a rewarded step took off the table were probably wrong."""
        for action in actions:
            self._knowledge.record(step.rivals.pop(action), "passed_over")
            self._knowledge.rivals.setdefault(step.action.signature, {})[action.signature] = None
