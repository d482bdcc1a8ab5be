"""The facts that a user's function finds in a turn's text."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from numbers import Integral

from pysym.errors import InputError, LimitError
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_term, is_name
from pysym.logic.program import Signature
from pysym.logic.terms import String, Struct, Term
from pysym.textgames.fallbacks import name_of, takes

MAX_FACTS = 10_000

Fact = Struct | tuple[str | int, ...] | str
FactReader = Callable[[str], Iterable[Fact]] | Callable[[str, tuple[str, ...]], Iterable[Fact]]


def read_facts(
    reader: Callable[..., object],
    text: str,
    earlier: Sequence[str],
    is_taken: Callable[[Signature], bool],
) -> tuple[Struct, ...]:
    """The reader's facts, checked. `is_taken` tells the predicates that mean something already."""
    found = reader(text) if takes(reader, 1) else reader(text, tuple(earlier))
    where = f"the reader {name_of(reader)}"
    if isinstance(found, str | Struct) or not isinstance(found, Iterable):
        raise InputError(f"{where} must give a list of facts, not {found!r:.80}")
    items, facts = list(islice(found, MAX_FACTS + 1)), dict[Struct, None]()
    if len(items) > MAX_FACTS:
        raise LimitError(f"{where} may give {MAX_FACTS} facts for a turn")
    for item in items:
        try:
            fact = _fact(item)
        except InputError as error:
            raise InputError(f"{where} gave {item!r:.80}: {error}") from None
        if is_taken(fact.signature):
            raise InputError(
                f"{where} gave {fact}, but {fact.name} is a command or the agent's own"
            )
        facts[fact] = None
    return tuple(facts)


def _fact(item: object) -> Struct:
    if isinstance(item, str):
        item = parse_atom(item)
    if isinstance(item, Struct):
        item = (item.name, *item.args)
    if not isinstance(item, tuple | list) or not item or not isinstance(item[0], str):
        raise InputError('a fact is a tuple such as ("price", "red apple", 3)')
    if not is_name(item[0]) or not is_name(item[0], "prolog"):
        raise InputError("a predicate is one lower-case word, such as is_hot")
    return Struct(item[0], tuple(map(_argument, item[1:])))


def _argument(value: object) -> Term:
    if isinstance(value, String):
        value = value.text
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError("an argument is a text or a whole number")
    format_term(int(value))  # refuses what clingo would wrap
    return int(value)
