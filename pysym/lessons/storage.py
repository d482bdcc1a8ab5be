"""A stored lesson model's state, checked, as the reader that it describes."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

from msgspec import Meta

from pysym.core.stored import Finite, check, decode
from pysym.lessons.english import Form, Grammar
from pysym.lessons.hypotheses import KINDS, Column, Source
from pysym.lessons.reader import Reader
from pysym.lessons.synonyms import MAX_ECHO, Vocabulary
from pysym.logic.printer import ASP_INTEGERS

_Number = Annotated[int, Meta(ge=ASP_INTEGERS[0], le=ASP_INTEGERS[-1])]
_Column = tuple[str, str, Annotated[int, Meta(ge=0, le=ASP_INTEGERS[-1])]]
_Odds = Annotated[list[Finite], Meta(min_length=MAX_ECHO + 1, max_length=MAX_ECHO + 1)]


class _State(TypedDict):
    grammar: Annotated[tuple[Form, ...], Meta(min_length=1)] | None
    spelt: list[str]
    sources: list[tuple[str, _Column, _Column, _Number | str | None, dict[str, Finite]]]
    vocabulary: tuple[dict[str, list[str]], dict[str, _Odds]]
    answers: list[bool | int | str]


def stored_reader(data: Mapping[str, Any]) -> Reader:
    """The inverse of `Reader.to_data`."""
    state = decode(dict(data), _State, "state")
    sources = []
    for kind, inputs, outputs, variant, prior in state["sources"]:
        check(kind in KINDS, "state.sources", f"unknown kind of hypothesis {kind!r}")
        sources.append(Source(kind, Column(*inputs), Column(*outputs), variant, prior))
    vocabulary = Vocabulary(*state["vocabulary"])
    words = (word for known in vocabulary.slots.values() for word in known)
    check(all(map(str.isalpha, words)), "state.vocabulary", "it holds what is not a word")
    grammar = Grammar(state["grammar"]) if state["grammar"] else None
    return Reader(grammar, state["spelt"], sources, vocabulary, state["answers"])
