"""A `.pl` background, evaluated by SWI-Prolog in a child process under inference limits."""

import os
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.files import note_read
from pysym.logic.parser import parse_term
from pysym.logic.printer import format_rule, format_term
from pysym.logic.program import Signature
from pysym.logic.terms import Term, Var
from pysym.relational.bias.bodies import Spelled
from pysym.relational.knowledge.background import Background, RuleSet, as_columns
from pysym.relational.knowledge.relations import Computed, Ids, Key, Mode, Relation, Stored
from pysym.solvers.asp_source import Source
from pysym.solvers.prolog import (
    QUERY_INFERENCES,
    QUERY_SECONDS,
    REQUEST_SECONDS,
    Prolog,
    as_text,
    quoted,
)
from pysym.solvers.prolog_bundle import bundle

CALL_INFERENCES = 200_000
RETRY_INFERENCES = 20_000_000
"""For a call that passes the usual limit: more proves more, and costs more where it never ends."""
BACKWARD_INFERENCES = 1_000_000
"""The same for a call with its first argument open and no direction given, which seldom ends."""
PROOF_INFERENCES = 500_000
COUNT_INFERENCES = 10_000_000
TRIAL_INFERENCES = 5_000
_MOST_PARTS = 1000
"""Of the numbers below a number, or the variants of a record: more lets larger ones be examples."""
_RUN_GROWTH = 50
"""In a trial run, how many times larger than the usual limit a number or a tabled term may grow."""
_BATCH = 4000
_EXAMPLES = (("pos", 1), ("neg", 1))
_WEIGHTED = (("pos", 2), ("neg", 2))


class Refusal(IntEnum):
    """Why a predicate cannot be called in some mode."""

    UNBOUND = 0
    UNKNOWN = 1
    FAULT = 2
    LIMIT = 3


class PrologBackground(Background):
    """With `replace`, what the examples' files define replaces what the background did."""

    dialect = "prolog"

    def __init__(
        self,
        background: Sequence[Source],
        examples: Sequence[Source],
        deadline: Deadline,
        replace: bool,
        trust: bool = False,
    ) -> None:
        super().__init__(deadline)
        self._prolog = Prolog(
            ["pysym_task", "pysym_calls"], trust, sum(len(each.text) for each in background)
        )
        self._terms: dict[int, Term] = {}
        self._refused: set[tuple[Signature, Mode]] = set()
        self._runs, self._opened = count(), -1
        self.throwing: set[Signature] = set()
        """The predicates that threw on some input, which the search takes as failure."""
        self._computed: dict[Signature, Computed] = {}
        self._sizes: dict[int, int] = {}
        self._spelled: dict[Signature, str] = {}
        self._sources: dict[str, str] = {}
        """The text of each source that was given, by its path."""
        self._loads: list[tuple[str, list[str]]] = []
        self._unsaved: set[str] = set()
        """The files that hold nothing but examples."""
        try:
            self._load(background, examples, replace)
        except BaseException:
            self.close()
            raise

    def _load(
        self, background: Sequence[Source], examples: Sequence[Source], replace: bool
    ) -> None:
        clauses: dict[Signature, int] = {}
        for source in background:
            clauses = self._consult(source, clauses)
        before, files = clauses, self._files()
        if replace:
            self._ask("pysym_task:forget_examples.")
        for source in examples:
            clauses = self._consult(source, {} if replace else clauses)
            replace = False
        of_examples = [path for path in self._files() if path not in files]
        self._read_examples(of_examples)
        relations = {(as_text(sign), 2) for sign in self._ask("pysym_task:relations.")}
        self.defined = [s for s in clauses if s in relations or s not in _EXAMPLES + _WEIGHTED]
        brought = any(before.get(signature) != clauses[signature] for signature in self.defined)
        if not brought and not self.dependants(_EXAMPLES) - set(_EXAMPLES):
            self._unsaved = set(of_examples)
        self.notes += map(as_text, self._ask("pysym_task:warnings."))
        self._misread = {
            (as_text(name), arity): as_text(message)
            for name, arity, message in self._ask("pysym_task:misreadings.")
        }
        if message := self._misread.get((":", 2)):
            raise InputError(message)
        self.text = self._saved()
        sides = (*self.positives.values(), *self.negatives.values())
        given = list({number for columns in sides for number in columns.ravel().tolist()})
        # Terms that keep growing past every example are cut off: so exploding recursions end.
        self._cells = 200 + 2 * max(self.cells([(number,) for number in given]), default=0)

    def relation(self, signature: Signature) -> Relation | None:
        name, arity = signature
        indicator = f"{quoted(name)},{arity}"
        if signature in self._misread:
            raise InputError(self._misread[signature])
        if signature not in self.defined and self._ask(f"pysym_task:visible({indicator}).") == [0]:
            for message in self._misread.values():
                raise InputError(f"nothing defines {name}/{arity}: {message}")
            return None
        if facts := self._ask(f"pysym_calls:facts({indicator})."):
            return Stored(name, as_columns(facts[1], facts[0], arity))
        self._computed[signature] = Computed(name, arity, partial(self._call, signature))
        return self._computed[signature]

    def terms(self, ids: Sequence[int]) -> list[Term]:
        if missing := list(set(ids) - self._terms.keys()):
            texts = self._ask(f"pysym_terms:texts({missing}).")
            for number, codes in zip(missing, texts, strict=True):
                self._terms[number] = parse_term(as_text(codes), "prolog")
        return [self._terms[number] for number in ids]

    def run(self, program: RuleSet, name: str, examples: Ids, final: bool = False) -> list[int]:
        """With `final`, an example may take as many inferences as a query."""
        most = QUERY_INFERENCES if final else PROOF_INFERENCES
        budget = f"budget(theory({next(self._runs)}),{PROOF_INFERENCES},{most})"
        goals = f"{quoted(name)}/{len(examples)},{examples.T.tolist()}"
        cells = "infinite" if final else _RUN_GROWTH * self._cells
        request = f"pysym_calls:run({_clauses(program)},{goals},{budget},{cells})."
        return self._ask(request, QUERY_SECONDS if final else REQUEST_SECONDS)

    def count(self, program: RuleSet, signature: Signature) -> int | None:
        """How many atoms of the predicate follow, if they are ground and can be listed."""
        target = f"{quoted(signature[0])}/{signature[1]}"
        found = self._ask(f"pysym_calls:count({_clauses(program)},{target},{COUNT_INFERENCES}).")
        return found[0] if found else None

    def derived(self, program: RuleSet, signatures: Sequence[Signature]) -> list[Ids] | None:
        found = []
        for name, arity in signatures:
            asked = f"{_clauses(program)},{quoted(name)}/{arity},{COUNT_INFERENCES}"
            if not (reply := self._ask(f"pysym_calls:derived({asked}).")):
                return None
            found.append(as_columns(reply[1], reply[0], arity))
        return found

    def dependants(self, targets: Iterable[Signature]) -> set[Signature]:
        """The predicates that call a target, directly or not, and the targets that are in use."""
        found = self._ask(f"pysym_program:dependants({_indicators(targets)}).")
        return {(as_text(name), arity) for name, arity in found}

    def cells(self, examples: Sequence[Key]) -> list[int]:
        if missing := list({number for each in examples for number in each} - self._sizes.keys()):
            self._sizes.update(
                zip(missing, self._ask(f"pysym_terms:cells({missing})."), strict=True)
            )
        return [sum([self._sizes[number] for number in each]) for each in examples]

    def compounds(self, ids: Iterable[int]) -> dict[int, tuple[str, Key]]:
        """The name and the arguments of each of these constants that is compound, and no list."""
        found = self._ask(f"pysym_terms:compounds({list(ids)}).")
        return {number: (as_text(name), tuple(args)) for number, name, args in found}

    def numbered(self, terms: Iterable[Term]) -> list[int]:
        """The constants that stand for these terms."""
        row = ",".join(f"({format_term(term, 'prolog')})" for term in terms)
        return self._ask(f"pysym_terms:intern_rows([[{row}]]).")

    def parts(self, constant: int) -> tuple[list[int], list[int]]:
        """What a recursion over this term may pass through; and the constants inside it."""
        parts, constants = self._ask(f"pysym_terms:parts({constant},{_MOST_PARTS}).")
        self.calls += 10 + len(parts) // 2
        return parts, constants

    def trial(self, relation: Relation, mode: Mode, keys: Sequence[Key]) -> list[list[Key] | None]:
        """A few answers to each call; None where it throws, runs long or leaves one open."""
        call, free = self._call_text(relation.signature, mode), relation.arity - len(mode)
        self.calls += len(keys) + 10
        request = f"pysym_calls:trial({call},{list(map(list, keys))},{TRIAL_INFERENCES})."
        counts, ids = self._ask(request)
        rows = zip(*[iter(ids)] * free, strict=True)
        return [None if n < 0 else list(islice(rows, n)) if free else [()] * n for n in counts]

    def spelled(
        self, signature: Signature, goal: Spelled
    ) -> Callable[[Mode, list[Key]], list[list[Key]]]:
        """A function that calls the goal. It, and trials, know the goal by this signature."""
        args = [Var(f"A{position}") for position in range(signature[1])]
        self._spelled[signature] = f"({format_term(goal.spell(args, '_'), 'prolog')})"
        return partial(self._call, signature)

    def close(self) -> None:
        self._prolog.worker.close()

    def _numbers(self, start: int) -> tuple[int, Iterable[tuple[int, float]]]:
        total, *numbers = self._ask(f"pysym_terms:numbers({start}).")
        return total, numbers

    def _consult(self, source: Source, extended: dict[Signature, int]) -> dict[Signature, int]:
        """Load a source that adds to these predicates. How many clauses each has then."""
        path = os.path.abspath(source.name)
        while path in self._sources:
            path += "+"
        self._ask(f"pysym_task:extend({_indicators(extended)}).")
        self._prolog.load(source.name, path, source.text, self.deadline)
        self._sources[path] = source.text
        found = self._ask("pysym_task:predicates.")
        clauses = {(as_text(name), arity): number for name, arity, number in found}
        shared = [s for s in extended if clauses.get(s) != extended[s]]
        self._loads.append((path, [f"multifile({_indicators(shared)})"] if shared else []))
        return clauses

    def _read_examples(self, files: Sequence[str]) -> None:
        request = f"pysym_task:examples([{','.join(map(quoted, files))}],{QUERY_INFERENCES})."
        for sign, name, arity, ids, weights in self._ask(request):
            sign, target = as_text(sign), (as_text(name), arity)
            columns = as_columns(ids, len(weights), arity)
            (self.positives if sign == "pos" else self.negatives)[target] = columns
            if any(weights):
                for key, weight in zip(columns.T.tolist(), weights, strict=True):
                    if weight:
                        self.weights[sign, target, tuple(key)] = weight

    def _files(self) -> list[str]:
        """The sources, and the files that they have read."""
        opened = map(as_text, self._ask("pysym_task:files."))
        return list(dict.fromkeys([*self._sources, *opened]))

    def _saved(self) -> str:
        """The background as one text, without the examples."""
        self._known = self._files()
        texts = {}
        for path in self._known:
            text = self._sources[path] if path in self._sources else _read(path)
            if path not in self._unsaved:
                spans = self._ask(f"pysym_task:example_spans({quoted(path)}).")
                texts[path] = _without(text, spans)
        loads = [load for load in self._loads if load[0] in texts]
        return bundle(texts, loads, bool(self._ask("pysym_task:modules.")))

    def _call(self, signature: Signature, mode: Mode, keys: list[Key]) -> list[list[Key]]:
        name, arity = signature
        call, free = self._call_text(signature, mode), arity - len(mode)
        account = f"call({quoted(name)}/{arity},{list(mode)})"
        relation = self._computed.get(signature)
        is_backwards = bool(mode) and 0 not in mode and relation and relation.inputs is None
        most = BACKWARD_INFERENCES if is_backwards else RETRY_INFERENCES
        limits = f"budget({account},{CALL_INFERENCES},{most}),{self._cells}"
        answers: list[list[Key]] = []
        for start in range(0, len(keys), _BATCH):
            if (signature, mode) in self._refused:
                break
            batch = list(map(list, keys[start : start + _BATCH]))
            self.calls += len(batch) + 10
            request = f"pysym_calls:answers({call},{batch},{limits})."
            counts, ids, *rest = self._ask(request)
            if isinstance(counts, int):
                self._refuse(signature, mode, Refusal(counts), as_text(ids))
                break
            thrown, files, *gaps = rest
            if thrown:
                self.throwing.add(signature)
            if files != self._opened:  # the predicate may have read a file
                self._opened = files
                if self._files() != self._known:
                    self.text = self._saved()
            if signature not in self._spelled:
                for cause in gaps:
                    self._gap(f"{name}/{arity} lost answers: on some inputs {as_text(cause)}")
            rows = zip(*[iter(ids)] * free, strict=True)
            answers += [list(islice(rows, n)) if free else [()] * n for n in counts]
        return answers + [[] for _ in keys[len(answers) :]]

    def _call_text(self, signature: Signature, mode: Mode) -> str:
        """A goal, the list of its inputs, and the list of its outputs."""
        name, arity = signature
        names = [f"A{position}" for position in range(arity)]
        goal = quoted(name)[1:-1] + (f"({','.join(names)})" if arity else "")
        inputs = ",".join(names[position] for position in mode)
        outputs = ",".join(name for position, name in enumerate(names) if position not in mode)
        return f"{self._spelled.get(signature, goal)},[{inputs}],[{outputs}]"

    def _refuse(self, signature: Signature, mode: Mode, refusal: Refusal, cause: str) -> None:
        """Give up on calling a predicate in one mode."""
        self._refused.add((signature, mode))
        name, arity = signature
        if refusal is Refusal.FAULT:
            halts = cause.startswith("halt")
            raise InputError(f"{name}/{arity}{' calls halt, but ' if halts else ': '}{cause}")
        if refusal is Refusal.UNKNOWN:
            self.undefined(cause.split()[-1], f"called by {name}/{arity}", [signature])
        elif refusal is Refusal.LIMIT:
            self._gap(f"{name}/{arity} is left out of some calls: {cause}")

    def _gap(self, gap: str) -> None:
        if gap not in self.gaps:
            self.gaps.append(gap)
            self.notes.append(f"{gap}.")

    def _ask(self, request: str, seconds: float = REQUEST_SECONDS) -> list[Any]:
        return self._prolog.ask(request, self.deadline, seconds)


def _clauses(program: RuleSet) -> str:
    """The predicates to table, and the clauses."""
    clauses = ",".join(f"({format_rule(rule, 'prolog')[:-1]})" for rule in program.rules)
    return f"{_indicators(program.tabled)},[{clauses}]"


def _indicators(signatures: Iterable[Signature]) -> str:
    return "[" + ",".join(f"{quoted(name)}/{arity}" for name, arity in signatures) + "]"


def _read(path: str) -> str:
    """A file that Prolog has read, character for character."""
    note_read(path)
    try:
        data = Path(path).read_bytes()
    except FileNotFoundError:  # a trusted program may have removed it
        return ""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:  # it declares another encoding, or holds bytes
        return data.decode("latin-1")


def _without(text: str, spans: Iterable[list[int]]) -> str:
    """The text less these spans, and less the lines that they filled."""
    kept, position = [], 0
    for start, end in sorted(spans):
        if (between := text[position:start]).strip():
            kept.append(between)
        position = end
    return "\n".join([*kept, text[position:]])
