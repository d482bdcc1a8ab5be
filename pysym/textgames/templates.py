"""Commands for a game that lists none: templates, filled with the things that the text names.

Turns that do list their commands teach the templates, and which things fit each slot. So do the
formed commands that the game accepts or refuses.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import product
from typing import NamedTuple

from pysym import wordnet
from pysym.errors import InputError

SLOT = "{}"
MAX_SLOTS, MAX_TEMPLATES = 2, 200
MAX_IN_VIEW, MAX_FORMED, MAX_NOUNS = 40, 300, 500
"""Bounds on things in a turn, its commands and a slot's memory. They trade reach for speed."""
UNLIKELY = 0.06
"""The chance below which a thing is left out of a slot. Higher wastes fewer steps, and may leave
out a command that is needed."""
BENEFIT_OF_DOUBT = 0.25
"""The chance of a new noun in a slot. It is left out after it has failed to fit in four games."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("a an the some")
PREPOSITIONS = _set("from into onto in on with to under at")
_COMPASS = ("north", "south", "east", "west")
_DIRECTIONS = _set("northeast northwest southeast southwest up down").union(_COMPASS)
_STATES = _set("open closed shut locked unlocked empty raw")
_ENDS = ARTICLES | PREPOSITIONS | _DIRECTIONS
_ENDS |= _set("and or but that which is are was has have it you here there for by as near nearby")
_ENDS |= _set(
    "leading lying looks seems appears contains within inside over so if when then first right"
)
_WORD = re.compile(r"\w[\w'-]*|[^\w\s]")
_SOURCE = f" from {SLOT}"
_SENTENCE_END = re.compile(r"[.!?\n]")
_INVENTORY = re.compile(r"\b(?:carrying|you carry|you hold|holding|inventory)\b", re.IGNORECASE)
_REFUSAL = re.compile(
    r"n't\b|\b(?:not|cannot|no|only|unknown|already|first|fixed|hardly|plainly|which do)\b"
    r"|\b(?:have|need) to\b|\bis locked\b|\bnothing happens\b",
    re.IGNORECASE,
)

Counts = dict[str, tuple[int, int]]
"""For one slot: how often things of each description did and did not fit."""


class Mention(NamedTuple):
    name: str
    held: bool

    @property
    def descriptions(self) -> tuple[str, str]:
        """Whether it is held; and that with its noun."""
        place = "held" if self.held else "seen"
        return place, f"{place} {self.name.rpartition(' ')[2].lower()}"


class Formed(NamedTuple):
    template: str
    things: tuple[Mention, ...]
    chance: float


class CommandFormer:
    """Call `reset` for each game; then `watch` or `form` for each turn, and `note` its command."""

    def __init__(self) -> None:
        self.slots: dict[str, list[Counts]] = {}
        """Each template, with what has fitted its slots."""
        self.reset()

    def add(self, templates: Iterable[str]) -> None:
        """Take in templates such as `put {} on {}`. Whatever stands in the braces is ignored."""
        if isinstance(templates, str):
            raise InputError(f"templates must be a list, such as [{templates!r}]")
        for template in list(map(_checked, templates)):
            self.slots.setdefault(template, [{} for _ in range(template.count(SLOT))])

    def reset(self) -> None:
        self.refused = False
        """Whether the game refused the last command, which was a formed one."""
        self._lines: list[str] = []
        self._scene = ""
        self._view: dict[str, Mention] = {}
        self._formed: dict[str, Formed] = {}
        self._withheld: dict[str, Formed] = {}
        self._counted: set[tuple[str, int, Mention, bool]] = set()
        """What listed commands have shown in this game. Each counts once, however long it lasts."""
        self._last = ""

    def watch(self, text: str, commands: Sequence[str]) -> None:
        """Learn from a turn that lists its commands."""
        self._observe(text)
        self._formed, fillers = {}, dict[str, list[tuple[str, ...]]]()
        names = frozenset(self._view)
        for command in commands:
            template, things = _abstracted(command, names)
            fillers.setdefault(template, []).append(things)
        for template, fitted in fillers.items():
            if template not in self.slots and not self._admit(template):
                continue
            for slot, counts in enumerate(self.slots[template]):
                fits = {things[slot] for things in fitted}
                for thing in self._view.values():
                    if (seen := (template, slot, thing, thing.name in fits)) not in self._counted:
                        self._counted.add(seen)
                        _count(counts, thing, thing.name in fits)

    def form(self, text: str) -> list[str]:
        """The commands that may be admissible, likeliest first, less those just refused."""
        if not self.slots:
            raise InputError("act needs at least one admissible command, or templates to form them")
        self._observe(text)
        self._formed = self._filled(UNLIKELY, self._withheld)
        if not self._formed:
            self._formed = self._filled(0, self._withheld) or self._filled(0, {})
        if not self._formed:
            raise InputError(
                "no command can be formed: the text names too few things."
                " Add a template with no slot, such as 'look'"
            )
        return list(self._formed)

    def likeliest(self, commands: Sequence[str]) -> Sequence[str]:
        """Those with the best chance of being admissible, or all if the game listed them."""
        if not self._formed:
            return commands
        best = max(self._formed[command].chance for command in commands)
        return [command for command in commands if self._formed[command].chance == best]

    def note(self, command: str, reward: float) -> None:
        """The turn's command and its reward. The next text tells whether it was refused."""
        self._last = command
        if reward > 0 and command in self._formed:
            self._record(command, accepted=True)
            self._last = ""

    def _observe(self, text: str) -> None:
        # A line that begins with the prompt is the interpreter's, and may count the moves.
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith(">")]
        if lines == self._lines and not self._last:  # the turn is being asked again
            return
        was_formed = self._last in self._formed
        self.refused = was_formed and _is_refusal(self._lines, lines, self.refused)
        if was_formed:
            self._record(self._last, not self.refused)
        view = _mentions(lines)
        if len(lines) == 1 and self._lines:  # only an answer: the scene is as it was
            view, self._scene = view | self._view, self._scene + lines[0].lower()
        else:
            self._scene = text.lower()
        view = dict(list(view.items())[:MAX_IN_VIEW])
        self._release({name for name in view if view[name] != self._view.get(name)})
        self._lines, self._view, self._last = lines, view, ""

    def _record(self, command: str, accepted: bool) -> None:
        formed = self._formed[command]
        for counts, thing in zip(self.slots[formed.template], formed.things, strict=True):
            _count(counts, thing, accepted)
        if accepted:
            self._release({thing.name for thing in formed.things})
            self._withheld = {c: each for c, each in self._withheld.items() if each.things}
        else:
            self._withheld[command] = formed

    def _release(self, changed: set[str]) -> None:
        """A refused command is worth another try once something has happened to a thing in it."""
        self._withheld = {
            command: formed
            for command, formed in self._withheld.items()
            if changed.isdisjoint(thing.name for thing in formed.things)
        }

    def _filled(self, least: float, withheld: dict[str, Formed]) -> dict[str, Formed]:
        ways = _DIRECTIONS.intersection(_WORD.findall(self._scene)) or _DIRECTIONS
        found: dict[str, Formed] = {}
        for template, slots in self.slots.items():
            if least and not slots and template.split()[-1] in _DIRECTIONS - ways:
                continue
            chances = [{t: _chance(counts, t) for t in self._view.values()} for counts in slots]
            likely = [[t for t in each if each[t] >= least] for each in chances]
            for things in product(*likely):
                command = template.format(*(thing.name for thing in things))
                if len(set(things)) == len(things) and command not in withheld:
                    chance = math.prod(each[t] for each, t in zip(chances, things, strict=True))
                    found[command] = Formed(template, things, chance)
        kept = nlargest(MAX_FORMED, self._one_source_each(found), key=lambda c: found[c].chance)
        return {command: found[command] for command in kept}

    def _one_source_each(self, found: dict[str, Formed]) -> list[str]:
        """A thing lies in one place, so `take X` and each `take X from Y` are one action.

        The likeliest stands for them all. A source should share a sentence with the thing.
        """
        sentences = _SENTENCE_END.split(self._scene)
        near = {name: {s for s in sentences if name.lower() in s} for name in self._view}

        def likelihood(command: str) -> float:
            _, things, chance = found[command]
            if len(things) < 2:
                return chance
            return 0 if near[things[0].name].isdisjoint(near[things[1].name]) else math.sqrt(chance)

        rivals: dict[str, list[str]] = {}
        for command, (template, things, _) in found.items():
            start = template.removesuffix(_SOURCE) if len(things) == 2 else template
            action = command if start == template else start.format(things[0].name)
            rivals.setdefault(action, []).append(command)
        return [
            max(each[::-1], key=likelihood) if each[1:] else each[0] for each in rivals.values()
        ]

    def _admit(self, template: str) -> bool:
        """Keep a template unless it is an instance of another, whose thing went unnoticed."""
        if len(self.slots) >= MAX_TEMPLATES or not is_template(template):
            return False
        if any(_subsumes(known, template) for known in self.slots):
            return False
        for known in [known for known in self.slots if _subsumes(template, known)]:
            del self.slots[known]
        start, _, end = template.rpartition(" ")
        self.add([f"{start} {way}" for way in _COMPASS] if end in _COMPASS else [template])
        return True


def is_template(text: str) -> bool:
    """Whether it is one line with a verb, at most two slots, and no other brace."""
    fixed = text.replace(SLOT, "")
    is_plain = bool(fixed.strip()) and fixed.isprintable() and not {"{", "}"} & set(fixed)
    return is_plain and text.count(SLOT) <= MAX_SLOTS


def _checked(template: object) -> str:
    if isinstance(template, str):
        plain = " ".join(re.sub(r"\{\w*\}", SLOT, template).split())
        if is_template(plain):
            return plain
    raise InputError(f"{template!r} is no template with at most two slots, like 'put {{}} on {{}}'")


@lru_cache(maxsize=1 << 14)
def _subsumes(general: str, special: str) -> bool:
    match = re.fullmatch("(.+?)".join(map(re.escape, general.split(SLOT))), special)
    fills = " ".join(match.groups()).split() if match else []
    return bool(fills) and (PREPOSITIONS | _DIRECTIONS).isdisjoint(fills)


@lru_cache(maxsize=1 << 12)
def _abstracted(command: str, names: frozenset[str]) -> tuple[str, tuple[str, ...]]:
    """The command with a slot for each thing in view that ends it or precedes a preposition."""
    words, things = command.split(), list[str]()
    template, phrase = words[:1], list[str]()
    for word in [*words[1:], ""]:
        if word and word not in PREPOSITIONS:
            phrase.append(word)
            continue
        start = next((i for i in range(len(phrase)) if " ".join(phrase[i:]) in names), None)
        if start is not None:
            things.append(" ".join(phrase[start:]))
            phrase[start:] = [SLOT]
        template += [*phrase, word]
        phrase = []
    if SLOT in command:
        return "", ()
    return " ".join(template).strip(), tuple(things)


def _mentions(lines: Sequence[str]) -> dict[str, Mention]:
    """The things that the lines name, those that are held first."""
    held, seen, in_list = list[str](), list[str](), False
    for line in lines:
        in_list = in_list and line[0].isspace()
        inventory = _INVENTORY.search(line)
        cut = 0 if in_list else inventory.start() if inventory else len(line)
        seen += _noun_phrases(line[:cut])
        held += _noun_phrases(line[cut:])
        in_list = in_list or bool(inventory)
    view = {name: Mention(name, True) for name in held}
    return view | {name: Mention(name, False) for name in seen if name not in view}


@lru_cache(maxsize=1 << 10)
def _noun_phrases(line: str) -> tuple[str, ...]:
    """What follows each article, up to its last noun, less words for a passing state."""
    words, found = _WORD.findall(line), []
    for at in (i for i, word in enumerate(words) if word.lower() in ARTICLES):
        phrase: list[str] = []
        for word in words[at + 1 : at + 8]:
            if word.lower() in _ENDS or not word[0].isalnum():
                break
            if phrase and word == "looking":  # as in `an odd looking chest`
                phrase = []
            elif phrase or word.lower() not in _STATES:
                phrase.append(word)
        while phrase and not _may_be_noun(phrase[-1], alone=len(phrase) == 1):
            phrase.pop()
        if phrase:
            found.append(" ".join(phrase))
    return tuple(found)


@lru_cache(maxsize=1 << 12)
def _may_be_noun(word: str, alone: bool) -> bool:
    """A word that WordNet lacks may be the game's own, unless it ends like a verb or an adverb."""
    if wordnet.senses(word, wordnet.NOUN):
        return word not in _STATES and word != "of"
    is_inflected = not alone and word.endswith(("s", "ed", "ing", "ly"))
    return not (is_inflected or word == "of" or wordnet.senses(word))


def _is_refusal(before: Sequence[str], after: Sequence[str], was_refusal: bool) -> bool:
    """Nothing is new but one line, which begins with a denial; or a refusal is repeated."""
    old = set(before)
    news = [line for line in dict.fromkeys(after) if line not in old]
    if not news:
        return was_refusal and before == after
    return len(news) == 1 and bool(_REFUSAL.search(news[0].partition(". ")[0]))


def _count(counts: Counts, thing: Mention, fits: bool) -> None:
    for description in thing.descriptions:
        if description in counts or len(counts) < MAX_NOUNS:
            did, did_not = counts.get(description, (0, 0))
            counts[description] = did + fits, did_not + (not fits)


def _chance(counts: Counts, thing: Mention) -> float:
    """That it fits the slot. A noun is given its chance while any thing in its place has fitted."""
    (did, did_not), (own, own_not) = (counts.get(each, (0, 0)) for each in thing.descriptions)
    prior = BENEFIT_OF_DOUBT if did else 1 / (2 + did_not)
    return (own + prior) / (own + own_not + 1)
