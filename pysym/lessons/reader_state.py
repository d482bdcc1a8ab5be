"""A stored lesson model's state, checked, as the reader that it describes."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import Meta

from pysym.core.stored import Finite, check, decode
from pysym.lessons.english import Form, Grammar
from pysym.lessons.episode_reader import EpisodeReader
from pysym.lessons.hypotheses import FILES, KINDS, Argument, Site
from pysym.lessons.synonyms import MAX_ECHO, KnownWords
from pysym.logic.printer import ASP_INTEGERS

_Number = Annotated[int, Meta(ge=ASP_INTEGERS[0], le=ASP_INTEGERS[-1])]
_Column = tuple[str, str, Annotated[int, Meta(ge=0, le=ASP_INTEGERS[-1])]]
_OLDER_NAMES = (
    (r"^above\((.*)\) below\((.*)\) cut\((.*)\)$", r"maps(0,\2) maps(1,\1) uses(cut(value,\3))"),
    (r"^counts\((.*)\) parity(.*) parity(.*)$", r"maps\2 maps\3 uses(remainder(\1,2,1))"),
)
_Odds = Annotated[list[Finite], Meta(min_length=MAX_ECHO + 1, max_length=MAX_ECHO + 1)]


class _ReaderState(TypedDict):
    grammar: Annotated[tuple[Form, ...], Meta(min_length=1)] | None
    spelt: list[str]
    sources: list[tuple[str, _Column, _Column, _Number | str | None, dict[str, Finite]]]
    vocabulary: tuple[dict[str, list[str]], dict[str, _Odds]]
    answers: list[bool | int | str]
    fields: NotRequired[list[tuple[str, int]] | None]
    abductions: NotRequired[dict[str, str]]
    pairs: NotRequired[dict[str, str]]
    decimals: NotRequired[list[str] | None]


def _renamed(hypothesis: str) -> str:
    """A threshold or a parity, as it was called before both were concepts."""
    for old, new in _OLDER_NAMES:
        hypothesis = re.sub(old, new, hypothesis)
    return hypothesis


def stored_reader(data: Mapping[str, Any]) -> EpisodeReader:
    """The inverse of `EpisodeReader.to_data`."""
    state = decode(dict(data), _ReaderState, "state")
    sources = []
    for kind, inputs, outputs, variant, prior in state["sources"]:
        check(kind in KINDS, "state.sources", f"unknown kind of hypothesis {kind!r}")
        prior = {_renamed(name): weight for name, weight in prior.items()}
        sources.append(Site(kind, Argument(*inputs), Argument(*outputs), variant, prior))
    vocabulary = KnownWords(*state["vocabulary"])
    words = (word for known in vocabulary.slots.values() for word in known)
    check(all(map(str.isalpha, words)), "state.vocabulary", "it holds what is not a word")
    grammar = Grammar(state["grammar"]) if state["grammar"] else None
    fields, files = state.get("fields"), state.get("abductions", {})
    check(FILES.issuperset(files), "state.abductions", "it names an unknown file")
    answers, pairs = state["answers"], state.get("pairs", {})
    spelt, decimals = state["spelt"], state.get("decimals")
    return EpisodeReader(
        grammar, spelt, sources, vocabulary, answers, fields, files, pairs, decimals
    )
