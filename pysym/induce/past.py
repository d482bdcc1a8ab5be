"""What an online learner remembers: each distinct example once, with its count, as bitsets."""

import zlib
from array import array
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, NotRequired, TypedDict, cast

import numpy as np

from pysym.core import bitsets, stored
from pysym.errors import DamageError

Effect = tuple[Hashable, Hashable]
"""An aspect, and an explanation of how it changes."""

_FEW = 24
"""Up to so many new members are shifted into a bitset one by one, which is quicker than NumPy."""
_RARE = 4
"""A list of up to so many examples is smaller than its bitset, so that is not kept."""


class OnlineExample(NamedTuple):
    """What held of one subject, and how it changed."""

    conditions: Sequence[Hashable]
    """Everything that was true, each once."""
    changes: Mapping[Any, Collection[Hashable]] = {}
    """For each aspect that changed, its abduction set: the explanations that compute it."""
    harmless: Collection[Effect] = ()
    """Explanations of aspects that did not change, which here compute no change."""


class Names(dict[Hashable, int]):
    """Small integers for terms, given out on first sight. `terms` is the way back."""

    def __init__(self) -> None:
        self.terms: list[Any] = []

    def __missing__(self, term: Hashable) -> int:
        self[term] = number = len(self.terms)
        self.terms.append(term)
        return number


class Postings:
    """For each number, the examples that have it. Bitsets are built when they are asked for."""

    def __init__(self) -> None:
        self.lists: list[array[int]] = []
        self._masks: dict[int, tuple[int, int]] = {}

    def reach(self, size: int) -> None:
        """Make room for the numbers below `size`."""
        self.lists += [array("I") for _ in range(size - len(self.lists))]

    def add(self, numbers: Iterable[int], example: int) -> None:
        """List an example under each of its numbers."""
        lists = self.lists
        for number in numbers:
            lists[number].append(example)

    def mask(self, number: int) -> int:
        """The examples that have the number."""
        listed = self.lists[number]
        mask, done = self._masks.get(number, (0, 0))
        if done < len(listed):
            first, news = listed[done], listed[done:]
            if len(news) > _FEW:
                mask |= bitsets.from_flags(np.bincount(np.frombuffer(news, np.uint32)) > 0)
            else:
                mask |= sum([1 << (example - first) for example in news]) << first
            if len(listed) > _RARE:
                self._masks[number] = mask, len(listed)
        return mask


class Past:
    """Examples are bit positions; conditions and effects are numbers."""

    def __init__(self) -> None:
        self.conditions, self.effects = Names(), Names()
        self.holds, self.right = Postings(), Postings()
        self.changed: dict[Hashable, int] = {}
        """By aspect, the examples in which it changed."""
        self.counts = array("q")
        self.ages = array("B")
        """For how many epochs each example has not been seen."""
        self._rows: list[bytes] = []
        self._places: dict[bytes, int] = {}
        self._weights: bitsets.Weights | None = None

    def __len__(self) -> int:
        return len(self._rows)

    def number(self, example: OnlineExample) -> tuple[list[int], list[int], list[int]]:
        """The example's conditions, explanations and harmless effects, as numbers."""
        effects = self.effects
        true = list(map(self.conditions.__getitem__, example.conditions))
        explaining = [effects[a, e] for a, found in example.changes.items() for e in found]
        harmless = list(map(effects.__getitem__, example.harmless))
        self.holds.reach(len(self.conditions))
        self.right.reach(len(effects))
        return true, explaining, harmless

    def add(self, true: list[int], explaining: list[int], harmless: list[int]) -> int:
        """Count one more of this example; give its position."""
        row = array("I", [len(true), len(explaining), *sorted(true), *explaining, *harmless])
        place = self._places.setdefault(key := row.tobytes(), len(self._rows))
        self._weights = None
        if place == len(self._rows):
            self._rows.append(key)
            self.counts.append(0)
            self.ages.append(0)
            self.holds.add(true, place)
            self.right.add(explaining + harmless, place)
            for effect in explaining:
                aspect = self.effects.terms[effect][0]
                self.changed[aspect] = self.changed.get(aspect, 0) | 1 << place
        self.counts[place] += 1
        self.ages[place] = 0
        return place

    def row(self, place: int) -> tuple[list[int], list[int], list[int]]:
        """The inverse of `add`."""
        true, explaining, *rest = array("I", self._rows[place])
        return rest[:true], rest[true : true + explaining], rest[true + explaining :]

    def only(self, places: Iterable[int]) -> "Past":
        """A past of just these examples, without the terms that none of them has."""
        past, conditions, effects = Past(), self.conditions.terms, self.effects.terms
        condition = cache(lambda number: past.conditions[conditions[number]])
        effect = cache(lambda number: past.effects[effects[number]])
        for place in places:
            true, explaining, harmless = self.row(place)
            row = [*map(condition, true)], [*map(effect, explaining)], [*map(effect, harmless)]
            past.holds.reach(len(past.conditions))
            past.right.reach(len(past.effects))
            new = past.add(*row)
            past.counts[new], past.ages[new] = self.counts[place], self.ages[place]
        return past

    def weigh(self, mask: int) -> int:
        """How many times these examples occurred."""
        if not mask:
            return 0
        if self._weights is None:
            self._weights = bitsets.Weights(np.array(self.counts))
        return self._weights.of(mask)

    def to_data(self, encode: Callable[[Any], Any]) -> dict[str, Any]:
        """Everything as JSON data. `encode` turns a term into JSON data."""
        rows = np.frombuffer(b"".join(self._rows), np.uint32).astype("<u4")
        return {
            "conditions": [encode(term) for term in self.conditions.terms],
            "effects": [[encode(aspect), encode(how)] for aspect, how in self.effects.terms],
            "rows": pack(rows.tobytes()),
            "sizes": pack(np.array([len(row) // 4 for row in self._rows], "<u4").tobytes()),
            "counts": pack(np.array(self.counts, "<u4").tobytes()),
            "ages": pack(self.ages.tobytes()),
        }

    @classmethod
    def from_data(cls, data: Any, decode: Callable[[Any], Any]) -> "Past":
        """The inverse of `to_data`. `decode` gives the term that some JSON data stands for."""
        data, past = stored.decode(data, _StoredPast, "past"), cls()
        for term in data["conditions"]:
            past.conditions[_hashable(decode(term))]
        for aspect, how in data["effects"]:
            past.effects[_hashable(decode(aspect)), _hashable(decode(how))]
        conditions, effects = len(past.conditions), len(past.effects)
        distinct = (conditions, effects) == (len(data["conditions"]), len(data["effects"]))
        stored.check(distinct, "past", "a term is listed twice")
        past.holds.reach(conditions)
        past.right.reach(effects)
        rows, sizes, counts = (_numbers(data[key]) for key in ("rows", "sizes", "counts"))
        fit = len(sizes) == len(counts) and sum(sizes) == len(rows) and min(sizes, default=2) >= 2
        stored.check(fit and all(counts), "past", "the rows, sizes and counts do not agree")
        start = 0
        for size, count in zip(sizes, counts, strict=True):
            true, explaining, *rest = rows[start : start + size]
            known = max(rest[:true], default=-1) < conditions
            known &= max(rest[true:], default=-1) < effects
            stored.check(known and true + explaining <= len(rest), "past.rows", "a term is missing")
            place = past.add(rest[:true], rest[true : true + explaining], rest[true + explaining :])
            past.counts[place] = count
            start += size
        if "ages" in data:
            past.ages = array("B", unpack(data["ages"]))
            stored.check(len(past.ages) == len(past), "past.ages", "each example needs one")
        return past


class _StoredPast(TypedDict):
    conditions: list[Any]
    effects: list[tuple[Any, Any]]
    rows: str
    sizes: str
    counts: str
    ages: NotRequired[str]


def _hashable(term: Any) -> Hashable:
    parts = [_hashable(part) for part in term] if isinstance(term, tuple) else [term]
    stored.check(all(isinstance(part, Hashable) for part in parts), "past", "this is no term")
    return cast(Hashable, term)


def _numbers(text: str) -> list[int]:
    stored.check(len(data := unpack(text)) % 4 == 0, "past", "packed numbers are cut short")
    numbers: list[int] = np.frombuffer(data, "<u4").tolist()
    return numbers


def pack(data: bytes) -> str:
    """Bulk data as a short JSON string."""
    return b64encode(zlib.compress(data)).decode()


def unpack(text: str, limit: int = 1 << 30) -> bytes:
    """The inverse of `pack`, for at most `limit` bytes."""
    reader = zlib.decompressobj()
    try:
        data = reader.decompress(b64decode(text), limit)
    except (zlib.error, ValueError) as error:
        raise DamageError("", f"packed data cannot be read: {error}") from None
    stored.check(reader.eof, "", "packed data is cut short or too large")
    return data
