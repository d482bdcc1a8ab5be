"""Episodes: the labels that stand, as the store and the patterns' present rules leave them."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from typing import Any

from pysym.labels.patterns import Matcher
from pysym.labels.store import Store
from pysym.labels.store_rows import EpisodeRow

_BATCH = 1000


def standing(store: Store) -> Iterator[dict[str, Any]]:
    """Each episode as a dict."""
    with closing(_records(store)) as records:
        for features, rest in records:
            yield {"signal_features": json.loads(features), **rest}


def lines(store: Store) -> Generator[str, None, None]:
    """Each episode as a line of JSON."""
    with closing(_records(store)) as records:
        for features, rest in records:
            yield f'{{"signal_features": {features}, {json.dumps(rest)[1:]}\n'


def _records(store: Store) -> Generator[tuple[str, dict[str, Any]], None, None]:
    """Features and other fields: of the taught episodes, then the rule-made, in order of time."""
    with store.reading():
        for episodes in (store.taught_episodes(), _rule_made(store, 0)):
            for _, features, label, confidence, source, pattern, moment, _ in episodes:
                rest = {
                    "pattern_label": label,
                    "confidence": round(confidence, 4),
                    "source": source,
                    "pattern": f"p{pattern}" if pattern else None,
                    "time": _timestamp(moment),
                }
                yield features, rest


def latest(store: Store, most: int) -> list[tuple[str, str]]:
    """The features and labels of the latest rule-made episodes."""
    with store.reading():
        episodes = _rule_made(store, store.last("decisions") - 2 * most)
        return [(episode.features, episode.label) for episode in episodes][-most:]


def count_rule_made(store: Store) -> int:
    """How many of the rule-made episodes stand."""
    with store.reading():
        return sum(1 for _ in _rule_made(store, 0))


def _rule_made(store: Store, after: int) -> Iterator[EpisodeRow]:
    """A pattern that has been narrowed no longer stands by the labels that it would not give."""
    patterns = {p.id: p for p in store.patterns() if p.status == "graduated"}
    columns = {number: column for column, number in enumerate(patterns)}
    background = store.background()
    matcher, emitted = Matcher([p.checks for p in patterns.values()]), store.emitted(after)
    while batch := list(islice(emitted, _BATCH)):
        old = [episode for episode in batch if episode.id <= patterns[episode.keeper].narrowed]
        strengths = matcher.strengths(background.stored([episode.features for episode in old]))
        lapsed = {e.id for e, row in zip(old, strengths, strict=True) if row[columns[e.keeper]] < 1}
        yield from (episode for episode in batch if episode.id not in lapsed)


@lru_cache(maxsize=1)
def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
