"""Solve one program with each of many contexts, in few calls of clingo.

A situation is one answer set of the program and one context. Contexts that are plain facts are
solved side by side: each atom that depends on them is tagged with its context, and the rest of the
program is ground once. That equals solving each alone if the tagged rules are normal and
stratified, for then they only add to each answer set of the rest. Otherwise each is solved alone.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.deadline import Deadline
from pysym.las.programs import Piece, UnsuitedError, as_rule, pieces
from pysym.las.task import LasTask, PartialModel
from pysym.logic.heads import CONSTRAINT
from pysym.logic.parser import parse_term
from pysym.logic.printer import format_rule, format_term
from pysym.logic.program import Dependencies, Signature, atoms, is_value, subterms, unsigned
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds, variable
from pysym.solvers import asp_source
from pysym.solvers.asp_text import Source, constant_names

FIRST_BATCH, BATCH, BATCH_SECONDS = 250, 1000, 2.0
"""Contexts in the first call, and at most; and the time to which a call is kept. More save the
untagged rules' grounding, and take more memory. They do not change the answers."""
ANSWER_SETS = 64
"""The most that a context may have: each is a further situation to tabulate."""

_ROW, _MARK = "_r'", "_m'"
"""An answer set is shown as rows of one width, whose cells have the mark between them."""
_HERE, _CONTEXT, _BROKEN, _TRUE = Var("Context'"), "context'", "broken'", "true'"
_WISHES = ("inclusion", "exclusion")

Ids = NDArray[np.int32]


class Query(NamedTuple):
    """The values of some terms, for each way in which an atom is true."""

    terms: tuple[Term, ...]
    atom: Struct


class Answers(NamedTuple):
    """A query's answers, a column each. The first row says whose they are."""

    own: Ids
    """By situation."""
    shared: Ids
    """By group: the situations that extend one answer set of the untagged rules."""


class Terms(dict[str, int]):
    """Numbers for terms as clingo prints them."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._parsed: dict[int, Term] = {}

    def __missing__(self, text: str) -> int:
        self[text] = len(self.texts)
        self.texts.append(text)
        return self[text]

    def term(self, number: int) -> Term:
        if number not in self._parsed:
            self._parsed[number] = parse_term(self.texts[number])
        return self._parsed[number]


class Demands(NamedTuple):
    """What an example asks of one situation, and which of the watched atoms are true there."""

    includes: frozenset[Term]
    excludes: frozenset[Term]
    true: frozenset[Term]


def as_term(each: Struct) -> Term:
    """An atom as it is read when it stands inside another."""
    return each if each.args else each.name


def most_general(signature: Signature) -> Struct:
    """The predicate's atom with a variable in each place."""
    return Struct(signature[0], tuple(map(variable, range(signature[1]))))


class Situations:
    """The answers to some queries in every situation of a task's examples.

    `added` joins the background. `rewrite` is applied to the background and to each context that
    has rules. The atoms of the examples' predicates are watched, and those of `watched`.
    """

    def __init__(
        self,
        task: LasTask,
        added: Sequence[Piece],
        deadline: Deadline,
        queries: Sequence[Query] = (),
        watched: Iterable[Signature] = (),
        rewrite: Callable[[list[Piece]], list[Piece]] = list,
    ) -> None:
        self.terms = Terms()
        self.groups: list[int] = []
        """The group of each situation."""
        self._task, self._deadline, self._new_group = task, deadline, count()
        program = [*rewrite([p for _, text in task.background for p in pieces(text)]), *added]
        texts = dict.fromkeys(example.context for example in task.examples)
        contexts = {text: pieces(text) for text in deadline.watch(texts)}
        ruled = {text for text, own in contexts.items() if not all(each.fact for each in own)}
        contexts.update((text, rewrite(contexts[text])) for text in ruled)
        stated = {each.text: each for own in contexts.values() for each in own}.values()
        observed = _observed(task, [*program, *stated])
        program += _wishes([*program, *stated])
        self._queries = [*queries, *_usual_queries(sorted({*observed, *watched}))]
        self._width = 2 + max(len(query.terms) for query in self._queries)
        self._rows: list[Ids] = [np.zeros((0, self._width), np.int32)]
        self._of = self._solve_all(program, contexts, ruled)
        rows = np.concatenate(self._rows)
        self.answers = [self._answers(rows, place) for place in range(len(self._queries))]
        included, excluded, *true = self.answers[len(queries) :]
        self._included, self._excluded = self._sets([included]), self._sets([excluded])
        self._true = self._sets(true)

    def of(self, example: PartialModel) -> list[int]:
        """The situations of an example's context."""
        return self._of[example.context]

    def demands(self, example: PartialModel, situation: int) -> Demands:
        """With the inclusions and exclusions that the program derives."""
        return Demands(
            self._included[situation].union(map(as_term, example.includes)),
            self._excluded[situation].union(map(as_term, example.excludes)),
            self._true[situation],
        )

    def _sets(self, answers: Sequence[Answers]) -> list[frozenset[Term]]:
        own, shared = defaultdict[int, list[Term]](list), defaultdict[int, list[Term]](list)
        for each in answers:
            for found, rows in ((own, each.own), (shared, each.shared)):
                for owner, number in zip(*rows.tolist(), strict=True):
                    found[owner].append(self.terms.term(number))
        common = {group: frozenset(shared[group]) for group in set(self.groups)}
        return [
            common[group].union(own[situation]) if situation in own else common[group]
            for situation, group in enumerate(self.groups)
        ]

    def _answers(self, rows: Ids, place: int) -> Answers:
        found = rows[rows[:, 0] == self.terms[str(place)], 1 : 2 + len(self._queries[place].terms)]
        own, shared = found[found[:, 0] >= 0].T, found[found[:, 0] < 0].T
        shared[0] = ~shared[0]
        return Answers(own, shared)

    def _solve_all(
        self, program: list[Piece], contexts: dict[str, list[Piece]], ruled: set[str]
    ) -> dict[str, list[int]]:
        """Contexts that differ only in facts that nothing reads are solved once."""
        read = {query.atom.signature for query in self._queries} | _reads(program)
        read |= {unsigned(signature) for each in program for signature in each.defines}
        keys = {
            text: tuple(each.text for each in own if text in ruled or each.fact in read)
            for text, own in contexts.items()
        }
        plain = list(dict.fromkeys(key for text, key in keys.items() if text not in ruled))
        facts = {each.text: each.fact for own in contexts.values() for each in own}
        found: dict[tuple[str, ...], list[int]] = {}
        with suppress(UnsuitedError):
            tagged = {fact for fact in facts.values() if fact and fact in read}
            rules = _tagged_program(program, tagged)
            common = "\n".join([*rules, self._shows(tagged)])
            split = {text: _split(text, fact) for text, fact in facts.items() if fact}
            size = FIRST_BATCH
            while batch := plain[len(found) : len(found) + size]:
                started = time.perf_counter()
                lines = [common, f"{_CONTEXT}(0..{len(batch) - 1})."]
                for number, key in enumerate(batch):
                    lines += map(str(number).join, map(split.__getitem__, key))
                found.update(zip(batch, self._solve(lines, len(batch)), strict=True))
                size = min(BATCH, 1 + int(size * BATCH_SECONDS / (time.perf_counter() - started)))
        common = "\n".join([*(each.text for each in program), self._shows(set())])
        for key in keys.values():
            if key not in found:
                (found[key],) = self._solve([common, *key], 1)
        return {text: found[key] for text, key in keys.items()}

    def _shows(self, tagged: set[Signature]) -> str:
        def row(place: int, owner: Term, terms: Sequence[Term]) -> str:
            cells = [str(place), *map(format_term, (owner, *terms))]
            cells += ["0"] * (self._width - len(cells))
            return f"#show {_ROW}({f',{_MARK},'.join(cells)})"

        lines = ["#show.", f"{row(-1, _HERE, ())} : {_BROKEN}({_HERE.name})."]
        for place, (terms, goal) in enumerate(self._queries):
            lines.append(f"{row(place, -1, terms)} : {format_term(goal)}.")
            if goal.signature in tagged:
                lines.append(f"{row(place, _HERE, terms)} : {format_term(_tag(goal))}.")
        return "\n".join(lines)

    def _solve(self, lines: list[str], size: int) -> list[list[int]]:
        """Keep the rows of each answer set, and give each context's situations."""
        task, terms = self._task, self.terms
        source = Source(task.name, "\n".join(lines))
        models = asp_source.printed_answer_sets(
            [source], ANSWER_SETS + 1, task.constants, self._deadline
        )
        if len(models) > ANSWER_SETS:
            raise UnsuitedError
        places = [terms[str(place)] for place in range(size)]
        shared, found = terms["-1"], [list[int]() for _ in range(size)]
        for model in dict.fromkeys(models):
            cells = model[len(_ROW) + 1 : -1].replace(f"),{_ROW}(", f",{_MARK},")
            texts = cells.split(f",{_MARK},") if model else []
            rows = np.fromiter(map(terms.__getitem__, texts), np.int32).reshape(-1, self._width)
            broken, group = set(rows[rows[:, 0] == shared, 1].tolist()), next(self._new_group)
            owners = np.zeros(len(terms), np.int32)
            owners[places], owners[shared] = len(self.groups) + np.arange(size), ~group
            for place, number in enumerate(places):
                if number not in broken:
                    found[place].append(len(self.groups) + place)
            self.groups += [group] * size
            rows[:, 1] = owners[rows[:, 1]]
            self._rows.append(rows)
        return found


def _observed(task: LasTask, program: Sequence[Piece]) -> set[Signature]:
    """The predicates of the examples' atoms, which must be written as clingo prints them."""
    names = {name for each in program if not each.fact for name in constant_names(each.text)}
    names |= set(task.constants)
    wanted = {each for example in task.examples for each in (*example.includes, *example.excludes)}
    for each in wanted:
        if each.name.startswith("-") or not is_value(each):
            raise UnsuitedError
        if not names.isdisjoint(subterms(as_term(each))):
            raise UnsuitedError
    if any(name in names and not arity for each in program for name, arity in each.defines):
        raise UnsuitedError
    if any(_MARK in each.text for each in program):
        raise UnsuitedError
    return {each.signature for each in wanted}


def _usual_queries(watched: Iterable[Signature]) -> Iterator[Query]:
    for name in (*_WISHES, _TRUE):
        yield Query((variable(0),), atom(name, variable(0)))
    for each in map(most_general, watched):
        yield Query((each,), each)


def _wishes(program: Sequence[Piece]) -> list[Piece]:
    """Rules that tell which of the derived inclusions and exclusions are true."""
    defined = {signature for each in program for signature in each.defines}
    rules = [
        Rule(atom(_TRUE, each), (holds(wish, each), Literal(each)))
        for wish in _WISHES
        if (wish, 1) in defined
        for each in map(most_general, sorted(defined))
        if not each.name.endswith("'")
    ]
    return [Piece.of(rule, format_rule(rule)) for rule in rules]


def _reads(program: Iterable[Piece]) -> set[Signature]:
    bodies = (statement.body for each in program for statement in each.statements)
    return {used.signature for body in bodies for used, _ in atoms(body)}


def _tagged_program(program: Sequence[Piece], tagged: set[Signature]) -> list[str]:
    """The program for a batch. `tagged` grows by the predicates that depend on those in it.

    An untagged atom holds in every context, and is copied into each only if a tagged rule reads it.
    """
    statements = [statement for each in program for statement in each.statements]
    graph = Dependencies(statements)
    tagged.update([each for each in graph.uses if not tagged.isdisjoint(graph.below(each))])
    named = {signature for each in program for signature in each.defines}
    if any(name.startswith("-") for name, _ in (*named, *tagged)):
        raise UnsuitedError
    lines, read = [], set[Signature]()
    for piece in program:
        if tagged.isdisjoint(_reads([piece])):
            if any(s.chosen and s.head and s.head.signature in tagged for s in piece.statements):
                raise UnsuitedError
            lines.append(piece.text)
            continue
        for head, body in map(as_rule, piece.statements):
            if any(no and each.signature in graph.loop(head.signature) for each, no in body):
                raise UnsuitedError
            read.update(tagged.intersection(each.signature for each, _ in body))
            body = tuple(Literal(_tag(a) if a.signature in tagged else a, no) for a, no in body)
            head = atom(_BROKEN, _HERE) if head == CONSTRAINT else _tag(head)
            lines.append(format_rule(Rule(head, (holds(_CONTEXT, _HERE), *body))))
    for each in map(most_general, sorted(read & named)):
        lines.append(format_rule(Rule(_tag(each), (holds(_CONTEXT, _HERE), Literal(each)))))
    return lines


def _tag(each: Struct) -> Struct:
    return Struct(f"_{each.name}'", (_HERE, *each.args))


def _split(fact: str, signature: Signature) -> tuple[str, str]:
    """The text of a tagged fact, before and after its context's number."""
    name, arity = signature
    return f"_{name}'(", f",{fact[len(name) + 1 :]}" if arity else ")."
