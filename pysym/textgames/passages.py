"""What a game has said besides describing its rooms, and how far the player has got through it.

A passage is the opening text, or the answer to a command. Its clauses are numbered in the order of
reading. A quest, a recipe and a map are all just passages.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pysym.sentences.mentions import NameFinder, NameSpan, TextClause, clauses, is_heading
from pysym.sentences.patterns import split, tokens
from pysym.textgames.cases import Trait
from pysym.textgames.conventions import Conventions
from pysym.textgames.turns import ARTICLES, Action, TurnView, sentences

START = "start"
JOINTS = ("and", "then")
MAX_CLAUSES, MAX_ANSWERS = 200, 8
"""Of one passage, and of the answers without a heading that are kept. More is slower."""


@dataclass(eq=False)
class Passage:
    cause: Action | None
    """The command that it answers."""
    clauses: list[TextClause]
    first: int
    """The number of its first clause."""
    is_kept: bool
    """The answer to a command that changed something lasts for one turn, unless it has a list."""
    is_fresh: bool = True
    parent: "Passage | None" = None
    """The passage that called for its cause, and that waits until this one is done."""
    behind: set[int] = field(default_factory=set)
    """The numbers of the clauses that have been followed or passed over."""
    paid: set[int] = field(default_factory=set)
    """Those of them that brought a reward."""
    may_reopen: bool = False
    followed: list[tuple[int, Action]] = field(default_factory=list)
    """The steps that have followed it since the last reward, each after its clause."""
    ruled_out: set[tuple[int, Action]] = field(default_factory=set)
    last: tuple[str, ...] = ()
    """The things of the last step that followed it."""

    @property
    def source(self) -> str:
        return self.cause.verb if self.cause else START

    @property
    def has_list(self) -> bool:
        return any(clause.heading for clause in self.clauses)

    def follow(self, number: int, action: Action, has_paid: bool) -> None:
        """Put a clause behind, and with it the earlier ones, unless they are lines of a list."""
        self.behind.update(range(number if self.has_list else self.first, number + 1))
        if has_paid:
            self.paid.add(number)
            self.may_reopen = True
        self.followed.append((number, action))
        self.last = action.things

    def reopen(self) -> bool:
        """Once for each reward, go back to the unpaid clauses: their order may not matter."""
        if not self.may_reopen or self.behind == self.paid:
            return False
        self.behind, self.may_reopen = set(self.paid), False
        return True

    def backtrack(self) -> bool:
        """Take back the last step that led to nothing, to read its clause another way."""
        if not self.followed:
            return False
        self.ruled_out.add(step := self.followed.pop())
        self.behind = {number for number in self.behind if number < step[0]} | self.paid
        return True


class PendingClause(NamedTuple):
    number: int
    passage: Passage
    clause: TextClause
    mentions: tuple[NameSpan, ...]


class GameText:
    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.names = NameFinder()
        self.notes: dict[str, dict[Trait, None]] = {}
        """For each thing on a list: that it is `listed`, or what one is `told` to do to it."""
        self.said: dict[tuple[str, str], None] = {}
        """Every sentence, with the room in which it was read."""
        self.later: set[str] = set()
        """The sentences that came after the first turn."""
        self._known: set[str] = set()
        self._mentions: dict[TextClause, tuple[NameSpan, ...]] = {}
        self._count = 0

    def open(self, view: TurnView, carried: Collection[str], conventions: Conventions) -> None:
        """Take in the first turn. The opening is what precedes the room's name; or else the lines
        that have words which only openings have, and any list but the inventory."""
        lines = view.text.splitlines()
        before = view.text.partition(view.heads_room)[0] if view.heads_room else ""
        own = before.splitlines()
        if not before.strip():
            own = [line for line in lines if any(map(conventions.is_opening, tokens(line)))]
        for block in _lists(lines):
            is_stock = all(any(name in line for name in carried) for line in block[1:])
            if not is_stock and not conventions.later.keys() >= {*tokens(block[0])}:
                own = [*(line for line in own if line not in block), "", *block, ""]
        self._add(None, own, is_kept=True)

    def answer(
        self, before: TurnView, last: Action, view: TurnView, changed: bool
    ) -> Passage | None:
        """Take in a later turn, whose new sentences answer the command. Returns that, if kept."""
        for passage in self.passages:
            passage.is_fresh = False
        self.passages = [passage for passage in self.passages if passage.is_kept]
        self.later.update(sentences(view.text))
        old, lines = {*sentences(before.text)}, view.text.splitlines()
        lists = [block for block in _lists(lines) if block[0].strip() not in old]
        if lists:
            return self._add(last, [line for block in lists for line in (*block, "")], True)
        if view.room != before.room:
            return None
        new = [each for each in sentences(view.text) if each not in old]
        return self._add(last, new, is_kept=not changed)

    def know(self, view: TurnView, names: Collection[str]) -> set[str]:
        """Take in the names met so far. Returns the things on which there is a new note."""
        self.said.update(((view.room, each), None) for each in sentences(view.text))
        if new := [name for name in names if name not in self._known]:
            self._known.update(new)
            self.names.add(new)
            self._mentions.clear()
        noted = set()
        for passage in self.passages:
            if new or passage.is_fresh:
                for name, note in self._notes(passage):
                    if note not in self.notes.setdefault(name, {}):
                        self.notes[name][note] = None
                        noted.add(name)
        return noted

    def mentions(self, clause: TextClause) -> tuple[NameSpan, ...]:
        if clause not in self._mentions:
            self._mentions[clause] = tuple(self.names.mentions(clause.words))
        return self._mentions[clause]

    def named(self, passage: Passage) -> set[str]:
        """All that a passage names, of what is known by now."""
        return {each.name for clause in passage.clauses for each in self.mentions(clause)}

    def opens_with(self, things: Collection[str]) -> bool:
        """Whether one clause of the opening names them all."""
        opening = (clause for each in self.passages if not each.cause for clause in each.clauses)
        named = ({each.name for each in self.mentions(clause)} for clause in opening)
        return bool(things) and any(names.issuperset(things) for names in named)

    def pending(self) -> Iterator[PendingClause]:
        """The clauses that lie ahead, in order."""
        for passage in self.passages:
            for number, clause in enumerate(passage.clauses, passage.first):
                if number not in passage.behind:
                    yield PendingClause(number, passage, clause, self.mentions(clause))

    def _add(self, cause: Action | None, lines: list[str], is_kept: bool) -> Passage | None:
        found = clauses(lines, JOINTS)[:MAX_CLAUSES]
        if not found:
            return None
        if same := next((each for each in self.passages if each.clauses == found), None):
            same.is_fresh = True
            return None
        answers = [each for each in self.passages if each.cause and not each.has_list]
        for stale in answers[: 1 - MAX_ANSWERS]:
            self.passages.remove(stale)
        self.passages.append(Passage(cause, found, self._count + 1, is_kept))
        self._count += len(found)
        return self.passages[-1] if is_kept else None

    def _notes(self, passage: Passage) -> Iterator[tuple[str, Trait]]:
        for clause in passage.clauses:
            if clause.heading and (mentions := self.mentions(clause)):
                rest = clause.words[: mentions[0].start]
                if verbs := [word for word in rest if word not in ARTICLES and word.isalpha()]:
                    yield mentions[0].name, Trait("told", verbs[0])
                elif mentions[0].end == len(clause.words):
                    yield mentions[0].name, Trait("listed", clause.heading)


def _lists(lines: list[str]) -> Iterator[list[str]]:
    """Each heading with its lines. Indented ones end where the indentation does."""
    for at in (at for at, line in enumerate(lines) if is_heading(line.strip())):
        block = [lines[at]]
        for line in lines[at + 1 : at + MAX_CLAUSES]:
            is_dedented = len(block) > 1 and block[1][0].isspace() and not line[:1].isspace()
            if not split(line) or is_heading(line.strip()) or is_dedented:
                break
            block.append(line)
        if len(block) > 1:
            yield block
