"""`next_term`, and the theory behind it."""

import operator
import re
import string
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex, overload

from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError
from pysym.files import StrPath, digest
from pysym.induce.background import named_files
from pysym.logic.terms import Rule, Var, atom, holds
from pysym.sequences.equations import Interpreter, Terms, raw_bits
from pysym.sequences.integer_terms import TERM, N
from pysym.sequences.primitives import in_use, primitives
from pysym.sequences.prolog_rules import recursive, scored_rules
from pysym.sequences.shortest import DOUBTFUL_BITS, chance_bits, shortest_program
from pysym.solvers import asp_source, encodings

MAX_TERMS = 1000
MAX_DIGITS = 1000

_TOO_LARGE = 10**MAX_DIGITS
_INTEGER = re.compile(r"[-+]?[0-9]+")
_TRAILER = ",;.…?_ \t\r\n"


class _Sequence(NamedTuple):
    terms: Terms
    alphabet: str = ""
    """The letters that the terms stand for, from 0 and round again; empty for integers."""

    def spell(self, value: int) -> int | str:
        return self.alphabet[value % len(self.alphabet)] if self.alphabet else value


Background = StrPath | Sequence[StrPath]


@overload
def next_term(
    terms: Iterable[SupportsIndex], timeout: float | None = None, *, background: Background = ""
) -> int | None: ...
@overload
def next_term(
    terms: Iterable[str], timeout: float | None = None, *, background: Background = ""
) -> int | str | None: ...
def next_term(
    terms: Iterable[Any], timeout: float | None = None, *, background: Background = ""
) -> Any:
    """What the shortest program for the terms gives next, or None when nothing compresses them.

    The terms are integers or letters, or text that lists them. After `timeout` seconds the best
    program so far is used. `background` is ASP text, or `.lp` files, whose predicates it may use.
    """
    return sequence_theory(terms, timeout, background=background).figures["next_term"]


def sequence_theory(
    terms: Iterable[Any], timeout: float | None = None, *, background: Background = ""
) -> Theory:
    """The program that `next_term` follows, in Prolog. With no rules, nothing compresses."""
    sequence, deadline = _read(terms), Deadline(timeout)
    files = asp_source.read_sources(named_files(background))
    text = background if isinstance(background, str) and not files else asp_source.labelled(files)
    token = in_use.set(primitives(text, encodings.replacements()))
    try:
        return _theory(sequence, deadline, files)
    finally:
        in_use.reset(token)


def _theory(sequence: _Sequence, deadline: Deadline, files: Sequence[asp_source.Source]) -> Theory:
    count, selection = len(sequence.terms), shortest_program(sequence.terms, deadline)
    if len(selection.chosen) > 1:
        raise InputError("select.lp picks several programs for a sequence: heed max_rules/1")
    program = selection.chosen[0].rule if selection.chosen else ()
    interpreter = Interpreter(program, sequence.terms)
    for index in range(1, count + 1):
        interpreter.term(index)
    rules = scored_rules(program, interpreter.uses)
    value = interpreter.term(count + 1)
    answer = None if value is None else sequence.spell(value)
    notes = [f"next term: {answer}" if rules else f"nothing found compresses these {count} terms"]
    if rules and sum(each.bits for each in rules) >= chance_bits(sequence.terms) + DOUBTFUL_BITS:
        notes.append("this may be a coincidence: random terms cost fewer bits, so give more terms")
    if not deadline.left():
        notes.append("time ran out: there may be a shorter program")
    if rules and sequence.alphabet:
        notes.append(f"letters count from {sequence.alphabet[0]} = 0")
        rules.append(ScoredRule(_letter_rule(sequence.alphabet), 0.0, count, 0))
    inputs = [("sequence", ",".join(map(str, sequence.terms))), *files]
    return Theory(
        tuple(rules),
        learner="sequence",
        dialect="prolog",
        background=in_use.get().prolog,
        data_bits=0.0 if rules else raw_bits(sequence.terms),
        raw_bits=raw_bits(sequence.terms),
        notes=(*notes, *selection.notes),
        tabled=recursive(rules),
        figures={"next_term": answer, "terms": count},
        provenance={"inputs": {name: digest(text) for name, text in inputs}},
    )


def _letter_rule(alphabet: str) -> Rule:
    value, letter = Var("X"), Var("L")
    body = holds(TERM, N, value), holds("alphabet", alphabet[0], value, letter)
    return Rule(atom("letter", N, letter), body)


def _read(given: Iterable[Any]) -> _Sequence:
    if isinstance(given, str):
        given = _split(given)
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset | dict):
        raise InputError(f"a sequence is a list of integers or letters, not {type(given).__name__}")
    items = [
        _item(place, item) for place, item in zip(range(1, MAX_TERMS + 2), given, strict=False)
    ]
    if len(items) > MAX_TERMS:
        raise LimitError(f"a sequence may have at most {MAX_TERMS} terms")
    letters = [item for item in items if isinstance(item, str)]
    if not letters:
        return _Sequence(tuple(map(int, items)))
    if len(letters) < len(items):
        raise InputError(f"the sequence mixes numbers with letters, such as {letters[0]!r}")
    alphabet = string.ascii_uppercase if letters[-1].isupper() else string.ascii_lowercase
    return _Sequence(tuple(ord(letter.lower()) - ord("a") for letter in letters), alphabet)


def _split(text: str) -> list[str]:
    """Terms between commas, semicolons or spaces; letters need nothing between them."""
    text = text.strip().lstrip("[({").rstrip(_TRAILER + "])}").strip().replace("\u2212", "-")
    if text.isalpha():
        return list(text)
    return re.split(r"\s*[,;]\s*|\s+", text) if text else []


def _item(place: int, item: Any) -> int | str:
    if isinstance(item, str) and len(item) == 1 and item in string.ascii_letters:
        return item
    if isinstance(item, str) and _INTEGER.fullmatch(item):
        item = int(item) if len(item) <= MAX_DIGITS + 1 else _TOO_LARGE
    if isinstance(item, float) and item.is_integer() and abs(item) < 2**53:
        item = int(item)
    try:
        number = operator.index(item)
    except TypeError:
        raise InputError(f"term {place}, {item!r:.40}, is not an integer or a letter") from None
    if abs(number) >= _TOO_LARGE:
        raise LimitError(f"term {place} has more than {MAX_DIGITS} digits")
    return int(number)
