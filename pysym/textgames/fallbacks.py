"""A user's fallback: what it is told, when it is asked, and how its answer is understood."""

import inspect
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from pysym import wordnet
from pysym.errors import InputError
from pysym.logic.terms import Struct
from pysym.textgames.reasons import Reason
from pysym.textgames.templates import ARTICLES, PREPOSITIONS

ASKS = ("never", "stuck", "unsure", "always")
SPELLING = 0.85
"""How like a word a misspelling must be. Any lower, and `unlock` might pass for `lock`."""
_NUMBERING = re.compile(r"^\s*\d+[.)] +(?=\w)")
_SHORT_FORMS = {"into": "in", "onto": "on"}


class Exchange(NamedTuple):
    """An earlier turn of this game."""

    text: str
    command: str
    reward: float = 0.0


class GameSituation(NamedTuple):
    """What a fallback may know of a turn."""

    task: str
    """What `reset` was given, or else the game's opening text."""
    history: tuple[Exchange, ...]
    text: str
    facts: tuple[Struct, ...]
    candidates: tuple[str, ...]
    """The commands on offer, the agent's own favourite first."""
    reason: Reason | None
    """Why that is its favourite, or `None` if it has neither a rule nor a guess."""


Fallback = Callable[[GameSituation], str | None] | Callable[[str, list[str]], str | None]
Ask = str | Callable[[GameSituation], bool]


def is_due(ask: Ask, reason: Reason | None, situation: Callable[[], GameSituation]) -> bool:
    """Whether the fallback gets the turn, given the agent's own reason to act, if it has one."""
    if callable(ask):
        return bool(ask(situation()))
    if reason is None:
        return ask != "never"
    return ask == "always" or (ask == "unsure" and reason.source == "guess")


def takes(function: Callable[..., Any], count: int) -> bool:
    """Whether the function can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # a built-in that does not say
        pass
    return True


def name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


def consult(
    fallback: Callable[..., object],
    text: str,
    commands: Sequence[str],
    offered: Sequence[str],
    situation: Callable[[], GameSituation],
) -> str | None:
    """The command that the fallback chose from those `offered`, if it chose one."""
    answer = fallback(situation()) if _wants_situation(fallback) else fallback(text, list(offered))
    if answer is None:
        return None
    if not isinstance(answer, str):
        raise InputError(f"the fallback {name_of(fallback)} gave {answer!r:.80}, not a command")
    if (command := match_command(answer, commands)) in offered:
        return command
    warnings.warn(
        f"the fallback {name_of(fallback)} named no command on offer, so the agent chose",
        stacklevel=1,
    )
    return None


def match_command(answer: str, commands: Collection[str]) -> str | None:
    """The one command that an answer such as `> Take the aple.` means, or else `None`.

    That is what its first line means or, failing that, what its other lines agree on.
    """
    if answer in commands:
        return answer
    spelled = {command: _words(command) for command in commands}
    lines = (_NUMBERING.sub("", line) for line in answer.strip().splitlines())
    meant = (_match_line(line, spelled) for line in lines)
    if first := next(meant, None):
        return first
    others = set(filter(None, meant))
    return others.pop() if len(others) == 1 else None


def _match_line(line: str, spelled: dict[str, list[str]]) -> str | None:
    """Whole commands are never compared by likeness: `go east` is very like `go west`."""
    vocabulary = {word for words in spelled.values() for word in words}
    longest = max(map(len, spelled.values()), default=0)
    for phrase in (line, line.partition(":")[2]):  # as in `Command: look`
        if not 0 < len(said := _words(phrase)) <= longest:
            continue
        said = [_corrected(word, vocabulary) for word in said]
        begun = {
            c: words[len(said) :] for c, words in spelled.items() if words[: len(said)] == said
        }
        whole = [command for command, rest in begun.items() if not rest]
        cut_short = [command for command, rest in begun.items() if rest and rest[0] in PREPOSITIONS]
        if found := whole or cut_short:
            return found[0] if len(found) == 1 else None
    return None


def _wants_situation(fallback: Callable[..., object]) -> bool:
    """What can take two arguments gets two, unless it calls the first one `situation`."""
    if not takes(fallback, 2):
        return True
    try:
        return next(iter(inspect.signature(fallback).parameters)) == "situation"
    except ValueError:
        return False


def _words(phrase: str) -> list[str]:
    """An article at the end is a name, as in `press button A`."""
    words = re.findall(r"(?:-(?=\d))?[^\W_]+", phrase.casefold())
    words = [_SHORT_FORMS.get(word, word) for word in words]
    return [word for word in words[:-1] if word not in ARTICLES] + words[-1:]


def _corrected(word: str, vocabulary: set[str]) -> str:
    """A number, or a word of the dictionary, is taken to be meant."""
    if word in vocabulary or not word.isalpha() or wordnet.senses(word):
        return word
    alike = [known for known in vocabulary if known[0] == word[0] and known.isalpha()]
    close = get_close_matches(word, alike, n=2, cutoff=SPELLING)
    return close[0] if len(close) == 1 else word
