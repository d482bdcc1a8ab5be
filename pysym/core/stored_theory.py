"""The fields that every stored model has, whichever learner made it."""

from typing import Any, TypedDict

from pysym.core.stored import Count, Finite, Int, check, decode
from pysym.logic.terms import Dialect


class StoredRule(TypedDict):
    rule: str
    bits: Finite
    support: Int | None
    errors: Int | None
    gloss: str


class StoredTheory(TypedDict):
    format: Int
    learner: str
    dialect: Dialect
    rules: list[StoredRule]
    tabled: tuple[tuple[str, Count], ...]
    data_bits: Finite
    raw_bits: Finite
    notes: tuple[str, ...]
    figures: dict[str, Any]
    provenance: dict[str, Any]
    background: str
    state: dict[str, Any]


class _Provenance(TypedDict, total=False):
    inputs: dict[str, str]
    encodings: dict[str, str]
    sources: list[str]
    observe: str | None


def decode_theory(data: object) -> StoredTheory:
    """The fields of a model, or a `DamageError` that names the one at fault."""
    stored = decode(data, StoredTheory)
    check(stored["format"] >= 1, "format", "there is no such format")
    decode(stored["provenance"], _Provenance, "provenance")
    return stored
