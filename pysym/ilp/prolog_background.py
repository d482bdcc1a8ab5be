"""A `.pl` background, evaluated by SWI-Prolog in a child process under inference limits."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pysym.prolog
from pysym.deadline import Deadline
from pysym.errors import InputError, MissingExtraError
from pysym.ilp.background import Background, Program, as_columns
from pysym.ilp.relations import Computed, Ids, Key, Mode, Relation, Stored
from pysym.logic.parser import parse_term
from pysym.logic.printer import format_rule, format_term
from pysym.logic.terms import Term
from pysym.logic.translate import Signature
from pysym.solvers.asp_source import Source
from pysym.solvers.worker import Worker

CALL_INFERENCES = 200_000
PROOF_INFERENCES = 500_000
EXAMPLE_INFERENCES = 100_000_000
REQUEST_SECONDS = 60
_BATCH = 4000


class PrologBackground(Background):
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
        self._trust = trust
        self._worker = Worker(_command(), "SWI-Prolog")
        self._unanswered = 0
        self._terms: dict[int, Term] = {}
        self._refused: set[tuple[Signature, Mode]] = set()
        try:
            self._load(background, examples, replace)
        except BaseException:
            self.close()
            raise

    def _load(
        self, background: Sequence[Source], examples: Sequence[Source], replace: bool
    ) -> None:
        self.text = "".join(map(self._consult, background))
        before = self._predicates()
        example_text = "".join(map(self._consult, examples))
        if (after := self._predicates()) != before:  # the examples brought facts of their own
            self.text += example_text
        for (name, arity), count in before.items() if replace else ():
            if after[name, arity] > count:
                self._ask(f"forget({format_term(name, 'prolog')},{arity},{count}).")
        self.defined = list(after)
        for sign, found in (("pos", self.positives), ("neg", self.negatives)):
            for name, arity, count, ids in self._ask(f"examples({sign},{EXAMPLE_INFERENCES})."):
                found[_text(name), arity] = as_columns(ids, count, arity)
        sides = (*self.positives.values(), *self.negatives.values())
        given = list({number for columns in sides for number in columns.ravel().tolist()})
        self._sizes = dict(zip(given, self._ask(f"cells({given})."), strict=True))
        # Terms that outgrow every example are cut off: that is how exploding recursions end.
        self._cells = 200 + 2 * max(self._sizes.values(), default=0)

    def relation(self, signature: Signature) -> Relation | None:
        name, arity = signature
        indicator = f"{format_term(name, 'prolog')},{arity}"
        if signature not in self.defined and self._ask(f"visible({indicator}).") == [0]:
            return None
        if facts := self._ask(f"facts({indicator})."):
            return Stored(name, as_columns(facts[1], facts[0], arity))
        return Computed(name, arity, partial(self._call, signature))

    def terms(self, ids: Sequence[int]) -> list[Term]:
        if missing := list(set(ids) - self._terms.keys()):
            for number, codes in zip(missing, self._ask(f"texts({missing})."), strict=True):
                self._terms[number] = parse_term(_text(codes), "prolog")
        return [self._terms[number] for number in ids]

    def run(self, program: Program, name: str, examples: Ids, final: bool = False) -> list[int]:
        clauses = ",".join(f"({format_rule(rule, 'prolog')[:-1]})" for rule in program.rules)
        tabled = ",".join(f"({format_term(n, 'prolog')})/{arity}" for n, arity in program.tabled)
        goals = f"{format_term(name, 'prolog')},{examples.T.tolist()}"
        limit = EXAMPLE_INFERENCES if final else PROOF_INFERENCES
        return self._ask(f"run([{tabled}],[{clauses}],{goals},{limit}).")

    def dependants(self, targets: Iterable[Signature]) -> set[Signature]:
        """The background's predicates that call a target, directly or not."""
        found = self._ask(f"dependants({_indicators(targets)}).")
        return {(_text(name), arity) for name, arity in found}

    def cells(self, examples: Sequence[Key]) -> list[int]:
        return [sum([self._sizes.get(number, 0) for number in each]) for each in examples]

    def close(self) -> None:
        self._worker.close()

    def _numbers(self, start: int) -> tuple[int, Iterable[tuple[int, float]]]:
        count, *numbers = self._ask(f"numbers({start}).")
        return count, numbers

    def _consult(self, source: Source) -> str:
        name = format_term(source.name, "prolog")
        included = self._ask(f"load({name},{len(source.text)}).\n{source.text}")
        return "".join(f"{text}\n" for text in (source.text, *map(_text, included)))

    def _predicates(self) -> dict[Signature, int]:
        found = {(_text(name), arity): count for name, arity, count in self._ask("predicates.")}
        return {key: count for key, count in found.items() if key not in (("pos", 1), ("neg", 1))}

    def _call(self, signature: Signature, mode: Mode, keys: list[Key]) -> list[list[Key]]:
        name, arity = signature
        names = [f"A{position}" for position in range(arity)]
        goal = format_term(name, "prolog") + (f"({','.join(names)})" if arity else "")
        inputs = ",".join(names[position] for position in mode)
        outputs = ",".join(name for position, name in enumerate(names) if position not in mode)
        answers: list[list[Key]] = []
        for start in range(0, len(keys), _BATCH):
            if (signature, mode) in self._refused:
                return [[] for _ in keys]
            batch = list(map(list, keys[start : start + _BATCH]))
            self.calls += len(batch) + 10
            limits = f"{CALL_INFERENCES},{self._cells}"
            reply = self._reply(f"call({goal},[{inputs}],[{outputs}],{batch},{limits}).")
            if not reply[0]:
                self._refuse(signature, mode, _text(reply[1:]))
                return [[] for _ in keys]
            _, counts, ids = reply
            rows = zip(*[iter(ids)] * (arity - len(mode)), strict=True)
            answers += [list(islice(rows, n)) if outputs else [()] * n for n in counts]
        return answers

    def _refuse(self, signature: Signature, mode: Mode, cause: str) -> None:
        """Give up on calling a predicate in one mode."""
        self._refused.add((signature, mode))
        name, arity = signature
        if cause.startswith("halt"):
            raise InputError(f"{name}/{arity} calls halt, which is not allowed here")
        if cause.startswith("unknown predicate "):
            self.undefined(cause.split()[-1], f"called by {name}/{arity}", [signature])
        elif "instantiated" not in cause:
            note = f"{name}/{arity} is left out of calls that do not end: {cause}."
            self.notes += [note] * (note not in self.notes)

    def _ask(self, request: str) -> list[Any]:
        status, *values = self._reply(request)
        if not status:
            raise InputError(_text(values))
        return values

    def _reply(self, request: str) -> list[Any]:
        while self._unanswered:  # an interruption left a reply on its way
            self._receive()
        self._unanswered += 1
        self._worker.send(request)
        return list(json.loads(self._receive()))

    def _receive(self) -> str:
        line = self._worker.receive(self.deadline, REQUEST_SECONDS)
        self._unanswered -= 1
        return line


def _command() -> list[str]:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if not (swipl := shutil.which("swipl", path=path)):
        raise MissingExtraError(
            "a .pl background needs SWI-Prolog: put swipl on PATH, or run `make setup`"
        )
    server = Path(pysym.prolog.__file__).with_name("pysym_worker.pl")
    options = ["-q", "-f", "none", "--no-packs", "--no-tty", "--threads=false"]
    return [swipl, *options, "-g", "serve", "-t", "halt", str(server)]


def _text(codes: Iterable[int]) -> str:
    return "".join(map(chr, codes))


def _indicators(signatures: Iterable[Signature]) -> str:
    return "[" + ",".join(f"({format_term(n, 'prolog')})/{arity}" for n, arity in signatures) + "]"
