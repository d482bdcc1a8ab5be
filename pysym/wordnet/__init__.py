"""The nouns and adjectives of WordNet 3.0, from a bundled extract (see LICENSE.txt here).

Words may be inflected, in any case, and hold spaces. Nothing is read until it is first needed.
"""

import lzma
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

Part: TypeAlias = Literal["n", "a"]

NOUN: Part = "n"
ADJECTIVE: Part = "a"

# WordNet's lexicographer files, by number. Those of verbs and adverbs never occur.
_TOPICS = dict(
    enumerate(
        """adjective adjective adverb top act animal artifact attribute body cognition communication
        event feeling food group location motive object person phenomenon plant possession process
        quantity relation shape state substance time""".split()  # noqa: SIM905
    )
)
_ENDINGS = {
    NOUN: [
        ("s", ""),
        ("ies", "y"),
        ("men", "man"),
        *((f"{end}es", end) for end in ("s", "x", "z", "ch", "sh")),
    ],
    ADJECTIVE: [("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
}


class Sense(NamedTuple):
    """One meaning: a synset."""

    id: int

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(word.replace("_", " ") for word in self._field(1))

    @property
    def topic(self) -> str:
        """A coarse class, such as `artifact`, `food`, `person` or `adjective`."""
        return _TOPICS.get(int(self._field(0)[0]), "adjective")

    @property
    def part(self) -> Part:
        return ADJECTIVE if self.topic == "adjective" else NOUN

    @property
    def name(self) -> str:
        """A unique name, such as `fruit.n.01`: the first word, and which of its senses this is."""
        word = self._field(1)[0]
        return f"{word}.{self.part}.{senses(word, self.part).index(self) + 1:02}"

    @property
    def gloss(self) -> str:
        return _lines("glosses")[self.id]

    @property
    def hypernyms(self) -> tuple["Sense", ...]:
        return self._links(2)

    @property
    def similar(self) -> tuple["Sense", ...]:
        """For an adjective: the head of its cluster or, for a head, the cluster's members."""
        return self._links(3)

    @property
    def antonyms(self) -> tuple["Sense", ...]:
        return self._links(4)

    @property
    def related(self) -> tuple["Sense", ...]:
        """See-also links, attributes, and nouns and adjectives derived from each other."""
        return self._links(5)

    @property
    def size(self) -> int:
        """How many senses are kinds of this one, itself included."""
        return int(self._field(6)[0])

    def _field(self, index: int) -> list[str]:
        return _lines("senses")[self.id].split("\t")[index].split()

    def _links(self, index: int) -> tuple["Sense", ...]:
        return tuple(Sense(int(number)) for number in self._field(index))

    def __repr__(self) -> str:
        return self.name


def senses(word: str, part: Part | None = None) -> list[Sense]:
    """The word's senses, commonest first; nouns before adjectives. Empty if it is unknown."""
    return list(counts(word, part))


def counts(word: str, part: Part | None = None) -> dict[Sense, int]:
    """The word's senses in order, each with how often the tagged corpus used the word so."""
    found: dict[Sense, int] = {}
    for each in [part] if part else [NOUN, ADJECTIVE]:
        for form in base_forms(word, each):
            ids, seen = _entry("words", form, each)
            for number, count in zip(ids.split(), seen.split(), strict=True):
                found.setdefault(Sense(int(number)), int(count))
    return found


def of_topic(topic: str) -> list[Sense]:
    """Every sense of a topic, such as `food`."""
    numbers = {str(number) for number in _TOPICS if _TOPICS[number] == topic}
    lines = enumerate(_lines("senses"))
    return [Sense(at) for at, line in lines if line.partition("\t")[0] in numbers]


def base_forms(word: str, part: Part = NOUN) -> list[str]:
    """The dictionary entries of which the word is a form: `glasses` gives glasses and glass."""
    word = " ".join(word.lower().replace("_", " ").split())
    irregular = "".join(_entry("forms", word, part)).split()
    forms = [word, *(form.replace("_", " ") for form in irregular)]
    forms += [word.removesuffix(old) + new for old, new in _ENDINGS[part] if word.endswith(old)]
    return [form for form in dict.fromkeys(forms) if _entry("words", form, part)]


def synonyms(word: str, part: Part | None = None) -> list[str]:
    """The other words that share a sense with this one, those of its commonest senses first."""
    found = dict.fromkeys(other for sense in senses(word, part) for other in sense.words)
    return [other for other in found if other != word.lower()]


@lru_cache(maxsize=1 << 14)
def hypernym_paths(sense: Sense) -> tuple[tuple[Sense, ...], ...]:
    """The shortest path from the sense to itself and to each of its ancestors, nearest first."""
    paths: dict[Sense, tuple[Sense, ...]] = {sense: (sense,)}
    queue = [sense]
    for lower in queue:
        for upper in lower.hypernyms:
            if upper not in paths:
                paths[upper] = (*paths[lower], upper)
                queue.append(upper)
    return tuple(paths.values())


def _entry(file: str, word: str, part: Part) -> list[str]:
    key, lines = f"{word.replace(' ', '_')} {part}\t", _lines(file)
    at = bisect_left(lines, key)
    return lines[at].split("\t")[1:] if at < len(lines) and lines[at].startswith(key) else []


@cache
def _lines(file: str) -> list[str]:
    return lzma.decompress(Path(__file__).with_name(f"{file}.xz").read_bytes()).decode().split("\n")
