"""The agent's outside: the user's reader, templates and fallback, and the game's transcript.

It deals in text and commands, and knows nothing of how the agent learns or chooses.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple, NotRequired, TypedDict

from pysym.core.stored import Count, check
from pysym.errors import InputError, LimitError
from pysym.logic.program import Signature
from pysym.logic.terms import Struct
from pysym.textgames.fallbacks import (
    ASKS,
    Ask,
    Exchange,
    Fallback,
    GameSituation,
    consult,
    is_due,
    name_of,
    takes,
)
from pysym.textgames.network import LazyNetwork
from pysym.textgames.own_facts import FactReader, read_facts
from pysym.textgames.reasons import Reason
from pysym.textgames.templates import SLOT, CommandFormer, is_template

FALLBACKS = ("auto", "neural", "explorer")
MAX_COMMANDS = 10_000
MAX_TEXT = 1_000_000


class ChosenCommand(NamedTuple):
    command: str
    reason: Reason
    is_tentative: bool = False
    """Whether no rule lies behind it, so that a user's function is asked as if there were none."""


class HybridState(TypedDict):
    """Its part of a stored agent."""

    fallback: str
    weights: str | None
    ask: NotRequired[str]
    templates: NotRequired[dict[str, list[dict[str, tuple[Count, Count]]]]]
    own_predicates: NotRequired[list[tuple[str, Count]]]


class Hybrid:
    """For each turn, a subclass calls `_open_turn`, `_own_facts`, `_decide` and `_close_turn`."""

    def __init__(
        self,
        fallback: str | Fallback,
        ask: Ask,
        reader: FactReader | None,
        templates: Iterable[str],
        seed: int,
    ) -> None:
        self.seed, self._rng = seed, random.Random(seed)
        self._network, self._former = LazyNetwork(seed), CommandFormer()
        self._own_predicates: set[Signature] = set()
        """Those that the reader has given so far."""
        self._task, self._history = "", list[Exchange]()
        self.add_templates(templates)
        self.ask, self.reader, self.fallback = ask, reader, fallback

    @property
    def fallback(self) -> str | Fallback:
        return self._fallback

    @fallback.setter
    def fallback(self, fallback: str | Fallback) -> None:
        if not callable(fallback) and fallback not in FALLBACKS:
            raise InputError(f"fallback must be a function or one of {', '.join(FALLBACKS)}")
        if callable(fallback) and not (takes(fallback, 1) or takes(fallback, 2)):
            raise InputError("a fallback takes a situation, or else the text and the commands")
        self._network = LazyNetwork(self.seed, self._network.weights)
        if fallback == "neural":
            self._network.start()
        self._is_neural = fallback == "neural" or (fallback == "auto" and bool(find_spec("torch")))
        self._fallback, self._is_watched = fallback, False

    @property
    def ask(self) -> Ask:
        return self._ask

    @ask.setter
    def ask(self, ask: Ask) -> None:
        if not (takes(ask, 1) if callable(ask) else ask in ASKS):
            raise InputError(f"ask must be a function of a situation or one of {', '.join(ASKS)}")
        self._ask = ask

    @property
    def reader(self) -> FactReader | None:
        return self._reader

    @reader.setter
    def reader(self, reader: FactReader | None) -> None:
        if not (takes(reader, 1) or takes(reader, 2) if callable(reader) else reader is None):
            raise InputError(
                "reader must be a function of the text, or of it and the earlier texts"
            )
        self._reader = reader

    @property
    def templates(self) -> list[str]:
        """The templates that were given, and those of the commands seen so far."""
        return list(self._former.slots)

    def add_templates(self, templates: Iterable[str]) -> None:
        """Take in templates such as `put {} on {}`, for turns that list no commands."""
        self._former.add(templates)

    def _begin_game(self, task: str) -> None:
        if not isinstance(task, str):
            raise InputError(f"the task must be a text, not {task!r:.80}")
        self._task, self._history = task, []
        self._former.reset()
        if self._is_neural:
            self._network.reset()

    def _open_turn(self, text: str, commands: Sequence[str] | None) -> tuple[str, list[str], bool]:
        """The text, with the task if it is the first; the commands; whether they were formed."""
        if not isinstance(text, str):
            raise InputError(f"act needs the turn's text, not {text!r:.80}")
        given = [] if commands is None else commands
        listed = list(given) if isinstance(given, Iterable) else [given]
        if isinstance(commands, str) or not all(isinstance(each, str) for each in listed):
            raise InputError("act needs a list of at least one admissible command, or none at all")
        if not self._history and self._task not in text:
            text = f"{self._task}\n{text}"
        if len(listed) > MAX_COMMANDS or len(text) > MAX_TEXT:
            raise LimitError(f"a turn may have {MAX_COMMANDS} commands and {MAX_TEXT} characters")
        if not listed:
            return text, self._former.form(text), True
        self._former.watch(text, listed)
        return text, listed, False

    def _own_facts(self, text: str, is_taken: Callable[[Signature], bool]) -> tuple[Struct, ...]:
        if self._reader is None:
            return ()
        facts = read_facts(self._reader, text, [each.text for each in self._history], is_taken)
        self._own_predicates.update(fact.signature for fact in facts)
        return facts

    def _decide(
        self,
        text: str,
        commands: Sequence[str],
        own: ChosenCommand | None,
        explore: Callable[[], list[list[str]]],
        facts: Callable[[], Iterable[Struct]],
    ) -> ChosenCommand:
        """Who acts, and how. `own` is what the rules or a guess call for.

        `explore` gives the commands that may be tried, in groups of equals, the best first.
        """
        tiers = cache(explore)

        @cache
        def offered() -> list[str]:
            ranked = [command for tier in tiers() for command in tier]
            return list(dict.fromkeys([own.command, *ranked] if own else ranked))

        @cache
        def situation() -> GameSituation:
            history = tuple(self._history)
            task = self._task or (history[0].text if history else text)
            reason = own.reason if own else None
            return GameSituation(task, history, text, tuple(facts()), tuple(offered()), reason)

        decision, by_network = own, False
        is_open = not own or (own.is_tentative and callable(self._fallback))
        if is_due(self._ask, own.reason if own and not is_open else None, situation):
            if callable(self._fallback):
                allowed = set(offered())
                in_order = [each for each in dict.fromkeys(commands) if each in allowed]
                command = consult(self._fallback, text, commands, in_order, situation)
                if command is not None:
                    decision = ChosenCommand(command, Reason("fallback", name_of(self._fallback)))
            elif self._is_neural and self._network.is_informed and len(tiers()[0]) > 1:
                command, by_network = self._network.start().act(text, tiers()[0]), True
                decision = ChosenCommand(command, Reason("fallback", "LSTM-A2C"))
            else:
                decision = None
        if decision is None:
            command = self._rng.choice(self._former.likeliest(tiers()[0]))
            decision = ChosenCommand(command, Reason("fallback", "explorer"))
        if self._is_neural and not by_network:
            self._network.watch(text, commands, decision.command)
        self._is_watched = self._is_neural
        self._history.append(Exchange(text, decision.command))
        return decision

    def _close_turn(self, reward: float, done: bool) -> None:
        self._history[-1] = last = self._history[-1]._replace(reward=reward)
        self._former.note(last.command, reward)
        if self._is_watched:
            self._network.learn(reward, done)

    def _hybrid_state(self) -> dict[str, Any]:
        """A model holds no code: the explorer stands in for a function, and is asked when stuck."""
        is_plain = isinstance(self._fallback, str)
        return {
            "fallback": self._fallback if is_plain else "explorer",
            "weights": self._network.weights,
            "ask": self._ask if is_plain and isinstance(self._ask, str) else "stuck",
            "templates": {t: [dict(c) for c in slots] for t, slots in self._former.slots.items()},
            "own_predicates": sorted(self._own_predicates),
        }

    def _restore_hybrid(self, state: HybridState) -> None:
        ask, templates = state.get("ask", "stuck"), state.get("templates", {})
        check(state["fallback"] in FALLBACKS, "state.fallback", "it is no fallback's name")
        check(ask in ASKS, "state.ask", f"it is none of {', '.join(ASKS)}")
        for template, slots in templates.items():
            fits = is_template(template) and template.count(SLOT) == len(slots)
            check(fits, "state.templates", f"{template!r} does not fit its slots")
        self._former.slots, self._own_predicates = templates, set(state.get("own_predicates", []))
        self._network = LazyNetwork(self.seed, state["weights"])
        self.ask = ask
        self.fallback = "auto" if state["fallback"] == "neural" else state["fallback"]
