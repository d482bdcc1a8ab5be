"""How a family of games words things, learned from play: which sentence names the room, which verbs
walk and which pick things up, and which words only come at the start.

Before any play, the agent assumes a `-= Room =-` header, compass directions, go, take and drop.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from pysym.sentences.mentions import NameFinder, Wording

MOVE, TAKE, DROP = "go", "take", "drop"
HEADER = Wording("-= ", " =-")
ARRIVALS, FIRST_SENTENCES = 12, 12
"""How many arrivals are kept to learn the room's sentence from, and how much of each."""
ENOUGH = 3
"""So many cases make a convention. Fewer would learn sooner, and be fooled more."""
MAX_WORDS = 20_000
"""Of each vocabulary. Past this, new words are not noted."""


@dataclass
class Conventions:
    places: list[Wording] = field(default_factory=lambda: [HEADER])
    """The patterns of the sentences that name the room."""
    arrivals: list[list[str]] = field(default_factory=list)
    """The first sentences of texts that seemed to show another room, but had no such pattern."""
    walking: dict[str, int] = field(default_factory=dict)
    """For each verb, how many more of its uses changed the room than did not."""
    lifting: dict[str, int] = field(default_factory=dict)
    """For each verb, how many more things came along after it than stayed behind."""
    placing: dict[str, bool] = field(default_factory=dict)
    """For each verb of two things, whether its first has only ever been one that was carried."""
    undoing: dict[str, str] = field(default_factory=dict)
    """For each verb that has been seen to put a thing back as it was, the verb that it undid."""
    names: dict[str, None] = field(default_factory=dict)
    """Those of things, rooms and directions."""
    words: dict[str, int] = field(default_factory=dict)
    """In how many games each word has stood outside any name."""
    later: dict[str, None] = field(default_factory=dict)
    """The words that have come after a game's first turn."""

    def room(self, sentences: Iterable[str]) -> tuple[int, str] | None:
        """Which sentence names the room, and the name."""
        for number, sentence in enumerate(sentences):
            for wording in self.places:
                if name := wording.filler(sentence) or wording.filler(_opening(sentence)):
                    return number, name
        return None

    def walks(self, verb: str) -> bool:
        return verb == MOVE or self.walking.get(verb, 0) > 1

    def lifts(self, verb: str) -> bool:
        return verb == TAKE or self.lifting.get(verb, 0) > 1

    def handles(self, verb: str) -> bool:
        """Whether the verb's first thing is one that can be carried."""
        return self.lifts(verb) or verb == DROP or self.placing.get(verb, False)

    def parts_with(self, verb: str) -> bool:
        return verb == DROP or self.lifts(self.undoing.get(verb, ""))

    def outlook(self) -> tuple[int, set[str], set[str]]:
        """All that decides how a scene is read. Evidence from before it changed was misread."""
        walks, lifts = filter(self.walks, self.walking), filter(self.lifts, self.lifting)
        return len(self.places), {MOVE, *walks}, {TAKE, *lifts}

    def is_opening(self, word: str) -> bool:
        """Whether several games have begun with the word, and none has gone on with it."""
        return self.words.get(word, 0) > 1 and word not in self.later

    def note_arrival(self, sentences: Sequence[str], things: Collection[str]) -> bool:
        """Take in a text that seems to show another room. Returns whether that taught a pattern.

        It is the earliest that most arrivals share, and that holds neither one name nor a thing.
        """
        openings = map(_opening, sentences[:FIRST_SENTENCES])
        own = [each for each in openings if not _names_any(each, things)]
        self.arrivals = [*self.arrivals[1 - ARRIVALS :], own]
        if len(self.arrivals) < ENOUGH:
            return False
        for sentence in own:
            others = (other for text in self.arrivals[:-1] for other in text if other != sentence)
            shared = Counter(Wording.shared_by(sentence, other) for other in others)
            for wording in sorted(shared, key=lambda each: -len(str(each))):
                if wording.filler(sentence) and self._names_rooms(wording):
                    self.places.append(wording)
                    self.arrivals = []
                    return True
        return False

    @cached_property
    def finder(self) -> NameFinder:
        return NameFinder(self.names)

    def note_names(self, names: Iterable[str]) -> None:
        """Take in names. One that was taken for a common word is one no longer."""
        for name in names:
            if name not in self.names and len(self.names) < MAX_WORDS:
                self.names[name] = None
                self.finder.add([name])
                self.words.pop(name.rpartition(" ")[2].lower(), None)

    def note_game(self, words: Iterable[str], later: Iterable[str]) -> None:
        """Take in the vocabulary of a game that is over."""
        self.later.update(dict.fromkeys(islice(later, max(MAX_WORDS - len(self.later), 0))))
        for word in words:
            if word in self.words or len(self.words) < MAX_WORDS:
                self.words[word] = self.words.get(word, 0) + 1

    def _names_rooms(self, wording: Wording) -> bool:
        found = [[*filter(None, map(wording.filler, text))] for text in self.arrivals]
        rooms = [each[0] for each in found if len(each) == 1]
        return len(rooms) >= max(ENOUGH, 2 * len(found) / 3) and len({*rooms}) > 1


def _opening(sentence: str) -> str:
    """A sentence as far as its first comma, since what follows may change within a room."""
    head, comma, _ = sentence.partition(", ")
    return head + comma.strip()


def _names_any(sentence: str, things: Collection[str]) -> bool:
    return any(thing.lower() in sentence.lower() for thing in things)
