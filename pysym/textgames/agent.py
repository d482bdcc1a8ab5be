"""`TextAgent`: plays text games by rules that it learns from reward."""

import math
import os
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from pysym.core.learner import Learner
from pysym.core.stored import Int, decode
from pysym.core.theory import Theory
from pysym.errors import DamageError, InputError, LimitError, opening
from pysym.files import StrPath
from pysym.logic.terms import Struct
from pysym.solvers.asp_source import read_background
from pysym.textgames import printing, storage, turns
from pysym.textgames.cases import LIFTS
from pysym.textgames.chooser import CommandChooser
from pysym.textgames.commonsense import Commonsense
from pysym.textgames.episode import GameStep, Playthrough
from pysym.textgames.explorer import CommandExplorer
from pysym.textgames.knowledge import Knowledge
from pysym.textgames.predicates import ADVISED, thing_facts
from pysym.textgames.reasons import Reason, explain
from pysym.textgames.rulebook import Standing
from pysym.textgames.turns import Action, TurnView

if TYPE_CHECKING:
    from pysym.baselines.lstm_a2c import LstmA2C

Fallback = Callable[[str, list[str]], str]

FALLBACKS = ("auto", "neural", "explorer")
MAX_COMMANDS = 10_000
MAX_TEXT = 1_000_000


class TextAgent(Learner):
    """Call `reset` for each game, then `act` and `learn` in turn.

    `lift` is how rules generalise: none, exhaustive, gain2, gain3 or mdl. `fallback` acts when no
    rule applies: "neural", "explorer", "auto" (neural if torch is installed), or a function from
    the text and the commands to one of them. `background` names `.lp` files of commonsense.
    """

    kind = "text"

    def __init__(
        self,
        lift: str = "mdl",
        fallback: str | Fallback = "auto",
        background: StrPath | Iterable[StrPath] = (),
        seed: int = 0,
    ) -> None:
        if lift not in LIFTS:
            raise InputError(f"lift must be one of {', '.join(LIFTS)}, not {lift!r}")
        self.seed = seed
        self.reason: Reason | None = None
        """Why the last command was chosen."""
        self._knowledge, self._explorer, self._episode = (
            Knowledge(lift),
            CommandExplorer(),
            Playthrough(),
        )
        self._rng = random.Random(seed)
        self._chooser: CommandChooser | None = None
        self._network: LstmA2C | None = None
        self._weights: str | None = None
        self.add_background(background)
        self.fallback = fallback

    @property
    def fallback(self) -> str | Fallback:
        return self._fallback

    @fallback.setter
    def fallback(self, fallback: str | Fallback) -> None:
        if not callable(fallback) and fallback not in FALLBACKS:
            raise InputError(f"fallback must be a function or one of {', '.join(FALLBACKS)}")
        self._weights = self._network.to_data() if self._network else self._weights
        self._network = None
        if fallback == "neural" or (fallback == "auto" and find_spec("torch")):
            from pysym.baselines.lstm_a2c import LstmA2C

            self._network = LstmA2C(self.seed)
            if self._weights:
                try:
                    self._network.restore(self._weights)
                except ValueError as error:
                    raise DamageError("state.weights", str(error)) from None
        self._fallback = fallback

    def add_background(self, paths: StrPath | Iterable[StrPath]) -> None:
        """Take in commonsense from `.lp` files."""
        text = read_background([paths] if isinstance(paths, str | os.PathLike) else paths)
        book = self._knowledge.book
        if text:
            book.commonsense = Commonsense(
                book.commonsense.background + text, book.commonsense.rules
            )

    def reset(self) -> None:
        """Begin a game. What has been learned stays."""
        self._finish()
        self._episode, self._chooser = Playthrough(), None
        if self._network:
            self._network.reset()

    def act(self, text: str, commands: Sequence[str]) -> str:
        """One of the admissible commands. `reason` then says why."""
        if isinstance(commands, str) or not commands:
            raise InputError("act needs a list of at least one admissible command")
        if len(commands) > MAX_COMMANDS or len(text) > MAX_TEXT:
            raise LimitError(f"a turn may have {MAX_COMMANDS} commands and {MAX_TEXT} characters")
        if self._episode.over:
            self.reset()
        episode, view = self._episode, turns.read(text, commands)
        state = episode.observe(view, self._knowledge)
        self._chooser = chooser = CommandChooser(episode, self._knowledge, state)
        if choice := chooser.choose():
            action, self.reason = choice.action, explain(choice, chooser)
            if self._network:
                self._network.watch(text, list(commands), view.commands[action])
        else:
            action = self._fall_back(text, view, chooser)
        rivals = {other: chooser.case(other) for other in view.commands if other.rivals(action)}
        is_means = bool(choice and (choice.action != choice.goal or choice.why == "scout"))
        episode.take(GameStep(action, chooser.case(action), view.room, state, rivals, is_means))
        return view.commands[action]

    def learn(self, reward: float, done: bool) -> None:
        """The reward for the last command alone (not the score), and whether the game is over."""
        episode = self._episode
        if not episode.steps or episode.steps[-1].reward is not None:
            raise InputError("learn must follow act, once")
        if not math.isfinite(reward):
            raise InputError(f"the reward must be a finite number, not {reward}")
        if episode.credit(float(reward), done, self._knowledge):
            self._explorer.note(episode.steps[-1].case, useful=False, fatal=True)
        if self._network:
            self._network.learn(float(reward), done)
        if done:
            self._finish()
        self._knowledge.revise()

    @property
    def facts(self) -> list[Struct]:
        """What the agent made of the last turn. With `theory`, these give its choice in clingo."""
        return self._chooser.facts() if self._chooser else []

    @property
    def theory(self) -> Theory:
        knowledge = self._knowledge
        data_bits, raw_bits = printing.data_bits(knowledge)
        state = {
            "knowledge": storage.to_data(knowledge),
            "fallback": self._fallback if isinstance(self._fallback, str) else "explorer",
            "weights": self._network.to_data() if self._network else self._weights,
            "wasted": dict(self._explorer.wasted),
            "useful": dict(self._explorer.useful),
        }
        return Theory(
            tuple(printing.scored_rules(knowledge)),
            self.kind,
            background=printing.whole_background(knowledge),
            data_bits=data_bits,
            raw_bits=raw_bits,
            notes=tuple(dict.fromkeys(note for each in knowledge.notes.values() for note in each)),
            provenance={"seed": self.seed},
            state=state,
        )

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        state = decode(theory.state, storage.TextState, "state")
        seed = decode(theory.provenance.get("seed", 0), Int, "provenance.seed")
        agent = cls(fallback="explorer", seed=seed)
        with opening(field="state.knowledge"):
            agent._knowledge = knowledge = storage.from_data(state["knowledge"])
        agent._explorer.wasted = Counter(state["wasted"])
        agent._explorer.useful = Counter(state["useful"])
        was = storage.standings(state["knowledge"], knowledge)
        printed = {text for text in was if was[text] != "deleted"}
        agent._put_in_force(theory, was, keep=printed != {str(each.rule) for each in theory.rules})
        agent._weights = state["weights"]
        agent.fallback = "auto" if state["fallback"] == "neural" else state["fallback"]
        return agent

    def _adopt(self, theory: Theory) -> None:
        self._put_in_force(theory, self._knowledge.book.standings(), keep=True)

    def _put_in_force(self, theory: Theory, was: dict[str, Standing], keep: bool) -> None:
        knowledge = self._knowledge
        background = printing.users_background(theory.background, knowledge)
        book = knowledge.book.edited(theory.rules, background, was, keep)
        if keep:
            things = {
                t for each in knowledge.tallies.values() for case in each for t in case.things
            }
            met = {
                fact.name for t in things for fact in thing_facts(t, knowledge.depth, book.verbs)
            }
            book.commonsense.check(book.verbs, met)
        knowledge.put_in_force(book)

    def _fall_back(self, text: str, view: TurnView, chooser: CommandChooser) -> Action:
        permitted = [a for a in view.commands if a not in chooser.avoided] or list(view.commands)
        allowed = [action for action in permitted if action not in chooser.barred] or permitted
        if not callable(self._fallback):
            cases = {action: chooser.case(action) for action in allowed}
            # What a deleted rule advised counts as tried, so the explorer does not stand in for it.
            withdrawn = Counter(a for a in cases if chooser.book.is_withdrawn(ADVISED, cases[a]))
            allowed = self._explorer.shortlist(cases, self._episode.tries + withdrawn)
        offered = {view.commands[action]: action for action in allowed}
        if callable(self._fallback):
            name = getattr(self._fallback, "__name__", type(self._fallback).__name__)
            command = self._fallback(text, list(offered))
            if not isinstance(command, str) or command not in offered:
                raise InputError(f"the fallback {name} chose {command!r}, which was not on offer")
        elif self._network:
            name = "LSTM-A2C" if len(offered) > 1 else "explorer"
            command = self._network.act(text, list(offered))
        else:
            name, command = "explorer", self._rng.choice(list(offered))
        self.reason = Reason("fallback", name)
        return offered[command]

    def _finish(self) -> None:
        if not self._episode.over:
            for step, useful in self._episode.close(self._knowledge):
                self._explorer.note(step.case, useful)
