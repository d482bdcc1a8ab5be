"""`TextAgent`: plays text games by rules that it learns from reward."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from pysym.core.learner import Learner
from pysym.core.stored import Int, decode
from pysym.core.theory import Theory
from pysym.errors import InputError, opening
from pysym.files import StrPath
from pysym.logic.program import Signature
from pysym.logic.terms import Struct
from pysym.solvers.asp_source import read_background
from pysym.textgames import printing, storage
from pysym.textgames.cases import LIFTS
from pysym.textgames.chooser import Choice, CommandChooser
from pysym.textgames.commonsense import Commonsense
from pysym.textgames.credit import GameStep
from pysym.textgames.episode import Playthrough
from pysym.textgames.explorer import CommandExplorer
from pysym.textgames.fallbacks import Ask, Fallback
from pysym.textgames.hybrid import ChosenCommand, Hybrid, HybridState
from pysym.textgames.knowledge import Knowledge
from pysym.textgames.own_facts import FactReader
from pysym.textgames.planning import operator_program
from pysym.textgames.predicates import (
    ADVISED,
    action_term,
    chooser_predicates,
    thing_facts,
)
from pysym.textgames.reasons import Reason, explain
from pysym.textgames.rulebook import Standing
from pysym.textgames.turns import Action, TurnView


class TextAgent(Hybrid, Learner):
    """Call `reset` for each game, then `act` and `learn` in turn.

    `lift` is how rules generalise: none, exhaustive, gain2, gain3 or mdl. `fallback` is "neural",
    "explorer", "auto" (neural if torch is installed), or a function from a `GameSituation`, or from
    the text and the commands, to a command. `ask` says when it acts: "never", "stuck", "unsure",
    "always", or a function of the situation. `background` names `.lp` files of commonsense.
    `reader` gives facts of your own for a text. `templates` form commands where a game lists none.
    """

    kind = "text"

    def __init__(
        self,
        lift: str = "mdl",
        fallback: str | Fallback = "auto",
        background: StrPath | Iterable[StrPath] = (),
        seed: int = 0,
        *,
        ask: Ask = "stuck",
        reader: FactReader | None = None,
        templates: Iterable[str] = (),
    ) -> None:
        if lift not in LIFTS:
            raise InputError(f"lift must be one of {', '.join(LIFTS)}, not {lift!r}")
        super().__init__(fallback, ask, reader, templates, seed)
        self.reason: Reason | None = None
        """Why the last command was chosen."""
        self._knowledge, self._explorer = Knowledge(lift), CommandExplorer()
        self._episode = Playthrough(self._knowledge)
        self._chooser: CommandChooser | None = None
        self.add_background(background)

    def add_background(self, paths: StrPath | Iterable[StrPath]) -> None:
        """Take in commonsense from `.lp` files."""
        text = read_background([paths] if isinstance(paths, str | os.PathLike) else paths)
        book = self._knowledge.book
        if text:
            book.commonsense = Commonsense(
                book.commonsense.background + text, book.commonsense.rules
            )

    def reset(self, task: str = "") -> None:
        """Begin a game. What has been learned stays. Give the task if the text will not."""
        self._begin_game(task)
        self._finish()
        self._episode, self._chooser = Playthrough(self._knowledge), None

    def act(self, text: str, commands: Sequence[str] | None = None) -> str:
        """One of the admissible commands or, with none, a formed one. `reason` then says why."""
        if self._episode.over:
            self.reset()
        text, commands, formed = self._open_turn(text, commands)
        episode, view = self._episode, self._episode.read(text, commands)
        own_facts = self._own_facts(text, lambda signature: self._is_taken(signature, view))
        view = view._replace(facts=own_facts, formed=formed, refused=self._former.refused)
        episode.observe(view)
        while True:
            self._chooser = chooser = CommandChooser(episode, view.facts, self._rng)
            if (choice := chooser.choose()) or not episode.credit.backtrack():
                break
        own = None
        if choice:
            own = ChosenCommand(
                view.commands[choice.action], explain(choice, chooser), choice.why == "hint"
            )
        try:
            command, self.reason, _ = self._decide(
                text, commands, own, lambda: self._explore(view, chooser), chooser.facts
            )
        except BaseException:  # from the user's function: the turn may be asked again
            episode.view = None
            self._episode = episode if episode.steps else Playthrough(self._knowledge)
            raise
        action = next(each for each in view.commands if view.commands[each] == command)
        is_own = own is not None and command == own.command
        episode.take(_step(action, choice if is_own else None, chooser))
        return command

    def learn(self, reward: float, done: bool) -> None:
        """The reward for the last command alone (not the score), and whether the game is over."""
        episode = self._episode
        if not episode.steps or episode.steps[-1].reward is not None:
            raise InputError("learn must follow act, once")
        if not math.isfinite(reward):
            raise InputError(f"the reward must be a finite number, not {reward}")
        if episode.reward(float(reward), done):
            self._explorer.note(episode.steps[-1].case, useful=False, fatal=True)
        self._close_turn(float(reward), done)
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
            **self._hybrid_state(),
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
            was = storage.standings(state["knowledge"], knowledge)
        agent._episode = Playthrough(knowledge)
        agent._explorer.wasted = Counter(state["wasted"])
        agent._explorer.useful = Counter(state["useful"])
        printed = {text for text in was if was[text] != "deleted"}
        agent._put_in_force(theory, was, keep=printed != {str(each.rule) for each in theory.rules})
        agent._restore_hybrid(decode(theory.state, HybridState, "state"))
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
            user = book.commonsense
            # A reader may yet give any predicate that the rules test.
            tested = {each.atom.signature for rule in user.rules for each in rule.body}
            given = tested if self.reader else self._own_predicates
            user.check(book.verbs, met, given)
            operator_program(tuple(book.operators()))
        knowledge.put_in_force(book)

    def _is_taken(self, signature: Signature, view: TurnView) -> bool:
        """Whether a fact of this predicate would pass for advice, or for the chooser's own."""
        is_command = any(action_term(*each).signature == signature for each in view.commands)
        return is_command or signature in self._knowledge.book.verbs | chooser_predicates()

    def _explore(self, view: TurnView, chooser: CommandChooser) -> list[list[str]]:
        """The commands that may be tried, in groups of equals, the most promising first."""
        permitted = [a for a in view.commands if a not in chooser.avoided] or list(view.commands)
        allowed = [action for action in permitted if action not in chooser.barred] or permitted
        cases = {action: chooser.case(action) for action in allowed}
        # What a deleted rule advised counts as tried, so the explorer does not stand in for it.
        withdrawn = Counter(a for a in cases if chooser.book.is_withdrawn(ADVISED, cases[a]))
        is_ready, would_undo = chooser.scene.is_ready, self._episode.would_undo
        futile = Counter(a for a in cases if not is_ready(a) or would_undo(a))
        tiers = self._explorer.tiers(cases, self._episode.tries + withdrawn + futile)
        return [[view.commands[action] for action in tier] for tier in tiers]

    def _finish(self) -> None:
        if not self._episode.over:
            for step, useful in self._episode.close():
                self._explorer.note(step.case, useful)


def _step(action: Action, choice: Choice | None, chooser: CommandChooser) -> GameStep:
    """The record of a step. With no `choice`, the fallback took it."""
    episode, case = chooser.episode, chooser.case
    offers = episode.scene.offers[episode.scene.room]
    rivals = {other: case(other) for other in offers if other.rivals(action)}
    goal = choice.goal if choice else None
    is_means = bool(choice and (action != goal or choice.why not in ("rule", "guess")))
    call = choice.call if choice and action == goal else None
    # A step towards what a clause calls for leaves that clause still to be followed.
    kept_open = choice.call.pending if choice and choice.call and not call else None
    calls = [each for each in chooser.calls if each.pending is not kept_open]
    following = None
    if calls:
        instructions, verbs = chooser.knowledge.instructions, chooser.knowledge.habits()
        following = instructions.following(action, call, calls, chooser.called, verbs)
    room, is_named = episode.scene.room, episode.text.opens_with(action.things)
    return GameStep(
        action, case(action), room, episode.state, rivals, goal, is_means, following, is_named
    )
