"""One game from the agent's side: what it has seen and tried, and what that is evidence for."""

from collections import Counter
from collections.abc import Sequence

from pysym.files import digest
from pysym.logic.terms import Struct
from pysym.sentences.mentions import unnamed
from pysym.sentences.patterns import tokens
from pysym.textgames import hearsay, turns
from pysym.textgames.credit import Credit, GameStep
from pysym.textgames.knowledge import Knowledge
from pysym.textgames.lexicon import Meaning
from pysym.textgames.operators import Snapshot
from pysym.textgames.passages import GameText
from pysym.textgames.scene import PORTABLE, GameScene
from pysym.textgames.turns import NOWHERE, Action, TurnView, direction_of, sentences

MAX_EFFORT = 25
"""The most steps that are spent on one goal with no reward and no discovery."""
MAX_HEARD = 3000
"""How many sentences of one game are learned from."""


class Playthrough:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.credit = knowledge, Credit(knowledge)
        self.scene, self.text = GameScene(), GameText()
        self.view: TurnView | None = None
        self.state = ""
        """A digest that is equal for two turns that nothing but chatter tells apart."""
        self.meanings: dict[str, Meaning] = {}
        self.joined: dict[Struct, None] = {}
        """The pairs of names that the text has joined with words that mean something."""
        self.over = False
        self.tries = Counter[Action]()
        self.failed: set[tuple[str, Action]] = set()
        self.stuck: set[Action] = set()
        """The goals that were not possible where they should have been."""
        self.spent: set[Action] = set()
        """The goals that brought no progress, and are given up until the next reward."""
        self.refuted: set[Action] = set()
        """The steps that the operators wrongly took for possible."""
        self._pursued = Counter[tuple[str, Action]]()
        self._effort = Counter[Action]()
        self._standing: set[str] = set()
        self._quiet: dict[Action, None] = {}
        self._snapshot = Snapshot({}, {}, False)
        self._outlook = knowledge.conventions.outlook()

    @property
    def steps(self) -> list[GameStep]:
        return self.credit.steps

    def read(self, text: str, commands: Sequence[str]) -> TurnView:
        """Parse a turn. One that seems to show another room may teach how rooms are named."""
        conventions, before = self.knowledge.conventions, self.view
        view = turns.read(text, commands, conventions, self.scene.room or NOWHERE)
        view = turns.with_bystanders(view, self.knowledge.partners())
        if view.heads_room or not before:
            return view
        last = self.steps[-1].action
        gone = (action for action in before.commands if action not in view.commands)
        has_left = any(
            action.things and {*last.things}.isdisjoint(action.things) for action in gone
        )
        if (last.is_walk or has_left) and conventions.note_arrival(sentences(text), view.things):
            self.scene, self.view = GameScene(), None  # its map had one room for all
            return turns.read(text, commands, conventions)
        return view

    def observe(self, view: TurnView) -> None:
        """Take in what the last step led to."""
        before, scene, conventions = self.view, self.scene, self.knowledge.conventions
        last = self.steps[-1] if before else None
        changed = bool(before and last and self._has_changed(before, last, view))
        held, was_known = scene.carried, {*scene.kinds, *scene.offers}
        if view.room not in scene.offers:  # a fixture here is not its namesake elsewhere
            twins = {t for t in view.things if scene.kinds.get(t, PORTABLE) != PORTABLE}
            self.tries = Counter(
                {a: n for a, n in self.tries.items() if twins.isdisjoint(a.things)}
            )
        news = scene.update(view, last.action if last else None, changed, conventions)
        if before and last:
            last.passage = self.text.answer(before, last.action, view, changed)
            if last.passage and last.following:
                last.passage.parent = last.following.call.pending.passage
        elif not self.steps:
            self.text.open(view, scene.carried, conventions)
        news |= self._listen(view)
        self.view, state = view, self._digest(view)
        self.credit.admit(view, scene)
        ready = {action for action in view.commands if scene.is_ready(action)}
        self.stuck, self.refuted = self.stuck - ready, self.refuted - ready
        if before and last:
            last.revealed, last.known = news, was_known if last.passage else set()
            self.credit.outcome(changed, view, put_away={*held} - {*scene.carried})
            self._judge(before, last, view, changed, is_same=state == self.state)
            self._note_undoing(state)
        if not view.formed:
            self._practise(before, last, changed, [t for t in scene.carried if t not in held])
        self.state = state

    def take(self, step: GameStep) -> None:
        """Add a step, whose reward is yet to come."""
        self.credit.take(step)
        self.tries[step.action] += 1
        if step.goal:
            self._pursued[self.state, step.goal] += 1
            self._effort[step.goal] += 1

    def is_fruitless(self, goal: Action) -> bool:
        """Whether pursuing the goal has led back here, or nowhere for too long."""
        return self._pursued[self.state, goal] > 0 or self._effort[goal] >= MAX_EFFORT

    def would_undo(self, action: Action) -> bool:
        """Whether the action would take back the last one on its thing."""
        undone = self.knowledge.conventions.undoing.get(action.verb)
        if undone is None or len(action.things) != 1:
            return False
        done = (step.action for step in reversed(self.steps))
        return Action(undone, action.things) == next(
            (each for each in done if each.things == action.things), None
        )

    def reward(self, reward: float, done: bool) -> bool:
        """Record the last step's reward. Returns whether the step seems to have lost the game."""
        step = self.steps[-1]
        is_fatal = self.credit.reward(
            reward, done, self.scene, bool(self.view and self.view.formed)
        )
        if step.paid:
            self.stuck.clear()
            self.spent.clear()
            self._progress()
            self._read_again(step)
        elif step.action in self.knowledge.sites:  # perhaps it is only too early
            self.spent.add(step.action)
        if not step.paid and not step.is_means:
            self.failed.add((step.state, step.action))
        return is_fatal

    def close(self) -> list[tuple[GameStep, bool]]:
        """Learn from the whole game. Returns each step, with whether it led to a reward."""
        self.over, knowledge, text = True, self.knowledge, self.text
        verdicts = self.credit.close(text)
        heard, pairs, words = list(text.said)[:MAX_HEARD], list[Struct](), dict[str, None]()
        for room, sentence in heard:
            said = tokens(sentence)
            words |= dict.fromkeys(unnamed(said, knowledge.conventions.finder.mentions(said)))
            if len(self.scene.offers) > 1 and len(text.names.mentions(said)) > 1:
                pairs += hearsay.joined(sentence, room, self.scene, text.names)
        knowledge.record_claims(hearsay.checked(dict.fromkeys(pairs), self.scene))
        later = (word for _, each in heard if each in text.later for word in tokens(each))
        knowledge.conventions.note_game(words, later)
        knowledge.revise(is_between_games=True)
        if knowledge.conventions.outlook() != self._outlook:
            knowledge.forget_misreadings()
        return verdicts

    def _has_changed(self, before: TurnView, last: GameStep, view: TurnView) -> bool:
        """Whether the commands or the things differ, or a lasting sentence about them has gone."""
        old, new = {*sentences(before.text)}, {*sentences(view.text)}
        is_first = not self._standing and before.heads_room
        standing = old if is_first else self._standing
        self._standing = set() if view.room != before.room else old & new
        if view.room != before.room or last.paid or view.formed:
            return not view.refused
        if view.commands.keys() != before.commands.keys() or view.things != before.things:
            return True
        if last.action.is_walk:
            return not view.heads_room and view.room == NOWHERE and old != new
        words = {word for thing in last.action.things for word in tokens(thing)[:1]}
        opening = before.text.partition(before.heads_room or "\0")[0]
        gone = (each for each in standing - new if each not in opening)
        if any(not words.isdisjoint(tokens(each)) for each in gone):
            self._quiet[last.action] = None
            return True
        return False

    def _listen(self, view: TurnView) -> set[str]:
        """Take in the names and the sentences. Returns the things on which there is a new note."""
        scene, knowledge = self.scene, self.knowledge
        names = [*view.things, view.room, *(direction_of(way, view.room) for way in view.exits)]
        knowledge.conventions.note_names(names)
        phrases = knowledge.book.phrases()
        for sentence in sentences(view.text):
            is_new = (view.room, sentence) not in self.text.said
            if is_new and any(phrase in sentence.lower() for phrase in phrases):
                finder, familiar = knowledge.conventions.finder, knowledge.conventions.words
                pairs = hearsay.joined(sentence, view.room, scene, finder, familiar)
                self.joined.update((pair, None) for pair in pairs if pair.args[1] in phrases)
        return self.text.know(view, names)

    def _digest(self, view: TurnView) -> str:
        place = view.text if view.room == NOWHERE else view.room
        commands, things = sorted(view.commands.values()), sorted(view.things.items())
        followed = [
            (p.clauses, len(p.behind)) for p in self.text.passages if p.behind or not p.cause
        ]
        parts = place, commands, things, self.text.notes, self._quiet, followed, self.scene.carried
        return digest(ascii(parts))[:16]

    def _judge(
        self, before: TurnView, last: GameStep, view: TurnView, changed: bool, is_same: bool
    ) -> None:
        """Note what the last step has shown of its verb, and of the goals that were given up."""
        action, walking = last.action, self.knowledge.conventions.walking
        if changed and not action.is_walk and len(action.things) < 2:
            has_moved = view.room != before.room
            walking[action.verb] = walking.get(action.verb, 0) + (1 if has_moved else -1)
        if is_same and not last.paid:
            self.failed.add((last.state, action))
        if action.is_walk and not changed:
            del self.tries[action]
        if last.revealed:
            self._progress()
        if last.revealed or (changed and not action.is_walk and not last.goal):
            self.stuck = {goal for goal in self.stuck if not goal.is_walk}
        if last.is_reread:
            self.knowledge.instructions.note_reread(action.verb, is_new=bool(last.passage))

    def _note_undoing(self, state: str) -> None:
        """Two steps on one thing that end where they began show that one verb undoes another."""
        if len(self.steps) > 1:
            first, second = self.steps[-2:]
            is_pair = first.action.things == second.action.things and len(first.action.things) == 1
            if is_pair and first.state == state != second.state and not first.action.is_walk:
                self.knowledge.conventions.undoing[second.action.verb] = first.action.verb

    def _practise(
        self, before: TurnView | None, last: GameStep | None, changed: bool, picked: list[str]
    ) -> None:
        """Give the operators' learner what was possible, and what the last step did."""
        assert self.view
        scene, practice, old = self.scene, self.knowledge.practice, self._snapshot
        now = self._snapshot = Snapshot.of(scene)
        has_stayed = bool(before and before.room == scene.room)
        if before and last and has_stayed and not last.action.is_walk:
            practice.done(last.action, old, now, changed)
            for action in self.view.commands:
                if action not in before.commands:
                    practice.enabled(action, old, now, picked[0] if picked else "")
        if has_stayed and now == old:
            return
        lifts = self.knowledge.conventions.lifts
        for action in self.view.commands:
            is_possible = not (scene.is_full and lifts(action.verb))
            if scene.is_ready(action) or not is_possible:
                practice.offer(action, now, is_possible)

    def _progress(self) -> None:
        self._pursued.clear()
        self._effort.clear()

    def _read_again(self, step: GameStep) -> None:
        """An answer that has been followed to its end may have a sequel."""
        passage = step.following.call.pending.passage if step.following else None
        if passage and passage.cause and passage.is_kept and not passage.has_list:
            ahead = (each for each in self.text.pending() if each.passage is passage)
            is_finished = not any(each.mentions for each in ahead)
            if is_finished and self.knowledge.instructions.may_reread(passage.source):
                del self.tries[passage.cause]
                self.credit.sequels.add(passage.cause)
