"""The tree of an episode as facts. `asp/lessons.lp` describes the general ones.

A field gives its name to a predicate. A term is flattened into one fact, and each term of a list
into one fact that ends with its position:

    {query: (find dax), scene: [(obj o0 red)]}    query(find,dax). scene(obj,o0,red,0).
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from pysym.deadline import NEVER, Deadline
from pysym.lessons.standard_rules import bundled_predicates
from pysym.lessons.symbolic import Fields, Tree, Word, to_word
from pysym.logic.printer import is_name
from pysym.logic.terms import Struct, Term

Value: TypeAlias = int | str

DECIMAL_SCALE = 1000
MAX_ARITY = 12
"""A wider term is seen only as a tree and a sequence."""
MAX_SPELLING = 1000
HEAD = "field_head"
ABDUCED = frozenset({"by_threshold", "by_concept", "by_parity", "by_successor", "means", "moves"})


class FlatTerm(NamedTuple):
    """One flattened term."""

    field: str
    words: tuple[Word, ...]
    listed: bool


class FlatEpisode(NamedTuple):
    rows: list[FlatTerm]
    sequences: dict[str, list[Word]]
    """The members of each list of words, and the leaves of each term."""
    nodes: list[tuple[str, int, int, Word]]
    """Field, number, parent's number and label of each node of each term."""

    def words(self) -> Iterator[Word]:
        """Every word, as often as it occurs."""
        yield from (word for row in self.rows for word in row.words)
        yield from (word for words in self.sequences.values() for word in words)


def flatten(record: Fields) -> FlatEpisode:
    """The rows, sequences and nodes of all the fields."""
    episode = FlatEpisode([], {}, [])
    for name, tree in record.items():
        _add_field(episode, predicate(name), tree)
    return episode


def to_value(word: Word) -> Value:
    """The word as clingo can hold it."""
    return round(word * DECIMAL_SCALE) if isinstance(word, Decimal) else word


def place(field: str, column: int) -> str:
    """The name of one argument of a field, as a sequence of letters or words."""
    return f"{field}_{column}"


def pieces(text: str) -> list[Word]:
    """The words of a phrase, or the characters of a single word."""
    if " " in text:
        return list(map(to_word, text.split()))
    return list(map(to_word, text[:MAX_SPELLING]))


def places_to_spell(episodes: Sequence[FlatEpisode], deadline: Deadline = NEVER) -> list[str]:
    """The arguments whose values vary much and recur nowhere, so that only spelling can matter."""
    values: dict[str, list[str]] = defaultdict(list)
    for episode in deadline.watch(episodes):
        elsewhere = defaultdict(set)
        for field, words, _ in episode.rows:
            for word in words:
                elsewhere[word].add(field)
        for field, words, listed in episode.rows:
            for column, word in enumerate(words):
                if listed or not isinstance(word, str) or len(word) < 2:
                    continue
                if len(elsewhere[word]) == 1 or not word.isalnum():
                    values[place(field, column)].append(word)
    return sorted(
        name for name, seen in values.items() if len(set(seen)) > max(len(episodes) / 5, 1)
    )


def numeric_places(episode: FlatEpisode, kind: type[int | Decimal]) -> set[str]:
    """The columns and lists that hold such a number."""
    found = {name for name, words in episode.sequences.items() if kind in map(type, words)}
    for row in episode.rows:
        stated = row.words[:-1] if row.listed else row.words
        found.update(_column(row, at) for at, word in enumerate(stated) if type(word) is kind)
    return found


def _column(row: FlatTerm, column: int) -> str:
    head = row.words[0] if isinstance(row.words[0], str) else ""
    return f"{row.field} {head} {column}"


def to_facts(
    episode: FlatEpisode,
    choices: Iterable[Value],
    spelt: Collection[str],
    decimals: Collection[str] = (),
) -> list[Struct]:
    """The episode and its choices. The places in `spelt` are also sequences of their pieces, and
    those in `decimals` are in thousandths even where this episode has only whole numbers."""
    facts = [Struct("choice", (choice,)) for choice in choices]
    sequences = dict(episode.sequences)
    phrases = {fact.args[0]: None for fact in facts}
    # Where decimals and whole numbers share a column, both must be on the same scale.
    scaled = numeric_places(episode, Decimal).union(decimals)
    for number, row in enumerate(episode.rows):
        field, words, listed = row
        values = tuple(
            _scaled(word, bool(scaled) and _column(row, at) in scaled)
            for at, word in enumerate(words)
        )
        facts.append(Struct(field, values))
        if listed:
            table = Struct(field, values[:1])
            cells = enumerate(values[1:-1], 1)
            facts += [Struct("cell", (table, number, column, value)) for column, value in cells]
            phrases |= dict.fromkeys(values)
            continue
        facts.append(Struct(HEAD, (field, values[0])))
        for column, value in enumerate(values):
            if isinstance(value, str) and place(field, column) in spelt:
                sequences[place(field, column)] = pieces(value)
    for name, members in sequences.items():
        decimal = name in scaled or Decimal in map(type, members)
        facts += [Struct("item", (name, i, _scaled(w, decimal))) for i, w in enumerate(members)]
    facts += [Struct("node", (*node[:3], to_value(node[3]))) for node in episode.nodes]
    for phrase in phrases:
        if isinstance(phrase, str) and " " in phrase:
            parts = enumerate(pieces(phrase))
            facts += [Struct("word", (phrase, i, to_value(part))) for i, part in parts]
    return facts


@lru_cache(maxsize=1024)
def predicate(field: str) -> str:
    """A field's name as a predicate that is not one of the library's."""
    name = "".join(c if c.isascii() else f"u{ord(c):x}" for c in re.sub(r"\W+", "_", field.lower()))
    name = name if is_name(name, "prolog") and is_name(name) else f"field_{name}"
    reserved = {"found", *ABDUCED, *(each for each, _ in bundled_predicates())}
    return f"{name}_" if name in reserved else name


def _scaled(word: Word, decimal: bool) -> Term:
    fits = decimal and isinstance(word, int) and abs(word) < 10**6
    return to_value(Decimal(word) if fits else word)


def _add_field(episode: FlatEpisode, field: str, tree: Tree) -> None:
    if isinstance(tree, dict):
        for name, part in tree.items():
            _add_field(episode, predicate(f"{field}_{name}"), part)
    elif isinstance(tree, list):
        if words := [member for member in tree if isinstance(member, Word)]:
            episode.sequences[field] = words
        if len(words) < len(tree):
            _add_list(episode, field, tree, "value", "", ())
    elif isinstance(tree, tuple):
        _add_term(episode, field, tree, (), None)
        episode.sequences[field] = []
        _add_node(episode, field, tree, -1, len(episode.nodes))
    else:
        episode.rows.append(FlatTerm(field, (tree,), False))


def _add_node(episode: FlatEpisode, field: str, tree: Tree, parent: int, first: int) -> None:
    number = len(episode.nodes) - first
    if isinstance(tree, Word):
        episode.nodes.append((field, number, parent, tree))
        episode.sequences[field].append(tree)
    elif isinstance(tree, tuple) and tree:
        label, children = (tree[0], tree[1:]) if isinstance(tree[0], Word) else ("", tree)
        episode.nodes.append((field, number, parent, label))
        for child in children:
            _add_node(episode, field, child, number, first)


def _add_list(
    episode: FlatEpisode,
    field: str,
    members: list[Tree],
    tag: str,
    mark: str,
    keys: tuple[Word, ...],
) -> None:
    """`tag` heads the members that are bare words; `mark` tells one term's lists apart."""
    for position, member in enumerate(members):
        if isinstance(member, tuple) and member and isinstance(member[0], str):
            term = (member[0] + mark, *member[1:])
        elif isinstance(member, tuple):
            term = (tag + mark, *member)
        else:
            term = (tag + mark, member)
        _add_term(episode, field, term, keys, position)


def _add_term(
    episode: FlatEpisode, field: str, term: Tree, keys: tuple[Word, ...], position: int | None
) -> None:
    """The term's row. Rows of its inner lists carry its first argument, or else its position."""
    parts = list(_spread(term))
    words = [part for part in parts if not isinstance(part, list)]
    ending = () if position is None else (position,)
    if 0 < len(words) <= MAX_ARITY:
        episode.rows.append(FlatTerm(field, (words[0], *keys, *words[1:], *ending), bool(ending)))
    if ending:
        named = len(parts) > 1 and not isinstance(parts[1], list)
        keys += tuple(words[1:2]) if named else ending
    for index, members in enumerate(part for part in parts if isinstance(part, list)):
        tag = f"{words[0]}_has" if words else "has"
        _add_list(episode, field, members, tag, f"_{index + 1}" if index else "", keys)


def _spread(tree: Tree) -> Iterator[Word | list[Tree]]:
    if isinstance(tree, dict):
        tree = tuple(tree.values())
    if isinstance(tree, tuple):
        for part in tree:
            yield from _spread(part)
    else:
        yield tree
