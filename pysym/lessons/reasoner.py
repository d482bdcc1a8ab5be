"""`Reasoner`: learn the program behind a lesson from its episodes, and answer with it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple, Self

from pysym.core.learner import Learner
from pysym.core.theory import Theory
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.errors import InputError, opening
from pysym.files import StrPath, digest
from pysym.lessons import hypotheses, synonyms
from pysym.lessons.facts import Episode, Value
from pysym.lessons.reader import Choices, Example, Reader, learn_to_read
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import Struct, Term
from pysym.solvers import asp, asp_source

SCORING_SECONDS = 2.0
"""How long past a time limit a program is still scored: enough for some hundreds of episodes."""
TOO_LATE = "The time limit passed before the search began, so nothing has been learned."


class Verdict(NamedTuple):
    answer: Any
    """One of the choices, or None."""
    candidates: list[Any]
    """What the first rule that applies allows: several choices, if the episode leaves it open."""
    rule: int | None
    """The number of the rule that decided."""
    synonyms: dict[str, str]
    """The known word that each unknown word was taken for."""


class _Outcome(NamedTuple):
    rule: int
    """0 if no rule decides."""
    answer: Term | None
    allowed: set[Term]


class Reasoner(Learner):
    """Learns one program from episodes, in symbols or in English, and their answers.

    `primitives` are `.lp` files whose predicates the program may use. `effort` scales the search.
    """

    kind = "lesson"

    def __init__(
        self, primitives: StrPath | Iterable[StrPath] = (), *, effort: float = 1.0, seed: int = 0
    ) -> None:
        if not 0 < effort <= 100:
            raise InputError(f"effort must be above 0 and at most 100, not {effort}")
        paths = [primitives] if isinstance(primitives, str | PathLike) else primitives
        self._primitives = asp_source.read_sources(paths)
        self.effort, self.seed = effort, seed
        self._take_up(Reader(), Theory((), self.kind, notes=("Nothing has been learned yet.",)))

    @property
    def theory(self) -> Theory:
        return self._theory

    def fit(
        self,
        episodes: Iterable[str],
        answers: Iterable[Any],
        choices: Iterable[Choices | None] | None = None,
        *,
        names: Sequence[str] | None = None,
        timeout: float | None = None,
    ) -> Self:
        """Learn afresh. `choices` has a list for each episode; errors call episodes by `names`."""
        from pysym.lessons.induction import induce

        deadline, texts, answers = Deadline(timeout), list(episodes), list(answers)
        options = [None] * len(texts) if choices is None else list(choices)
        if not texts or not len(texts) == len(answers) == len(options):
            raise InputError(
                "need one answer and one list of choices for each episode, and some episodes;"
                f" got {len(texts)} episodes, {len(answers)} answers and {len(options)} lists"
            )
        names = names or [f"episode {number}" for number in range(1, len(texts) + 1)]
        try:
            reader, examples = learn_to_read(texts, answers, options, names, deadline)
            rules, background = induce(
                reader, examples, self._primitives, self.effort, self.seed, deadline
            )
        except TimeUpError:
            self._take_up(Reader(), Theory((), self.kind, notes=(TOO_LATE,)))
            return self
        if not self._primitives:
            used = {literal.atom.args[:1] for scored in rules for literal in scored.rule.body}
            reader = replace(reader, sources=[s for s in reader.sources if (s.label,) in used])
        notes = [] if deadline.left() else ["The time limit cut the search short."]
        notes += [f"Pattern: {p}" for p in (reader.grammar.describe() if reader.grammar else ())]
        inputs = {"episodes": digest(json.dumps([texts, list(map(str, answers))]))}
        theory = Theory(
            rules,
            self.kind,
            background=background,
            notes=tuple(notes),
            provenance={"inputs": inputs, "seed": self.seed},
            state=reader.to_data(),
        )
        self._take_up(reader, theory, own=not self._primitives)
        theory = self._verified(examples, deadline.extended(SCORING_SECONDS))
        self._take_up(reader, theory, own=not self._primitives)
        return self

    def answer(self, episode: str, choices: Choices | None = None) -> Any:
        """The choice that the program singles out, or None if it abstains."""
        return self.explain(episode, choices).answer

    def explain(
        self, episode: str, choices: Choices | None = None, name: str = "episode"
    ) -> Verdict:
        """The answer with the rule that gave it, and the choices that the episode leaves open."""
        if not self._theory.state:
            return Verdict(None, [] if choices is None else list(choices), None, {})
        read = self._reader.read(episode, name)
        offered = self._reader.offer(read, choices)

        def verdict(reading: synonyms.Reading) -> Verdict:
            rule, answer, allowed = self._run(synonyms.reworded(read, reading), list(offered))
            left = [offered[value] for value in offered if value in allowed or not allowed]
            chosen = next((offered[value] for value in offered if value == answer), None)
            return Verdict(chosen, left, rule or None, reading)

        readings = self._reader.vocabulary.readings(read, offered)
        # Elimination: a reading stands only if the episode then has an answer. Among the readings
        # that stand, the likeliest wins, unless one that is just as likely disagrees.
        standing: list[tuple[float, Verdict]] = []
        for weight, reading in readings:
            if standing and weight < standing[0][0] * 0.999:
                break
            if (found := verdict(reading)).rule or len(readings) == 1:
                standing.append((weight, found))
        if not standing:
            return verdict({})
        answers = [c for c in offered.values() if any(v.answer == c for _, v in standing)]
        return standing[0][1] if len(answers) < 2 else Verdict(None, answers, None, {})

    def facts(self, episode: str, choices: Choices | None = None) -> list[Struct]:
        """The facts that, beside the theory and its background, give `answer(A)` in clingo."""
        read = self._reader.read(episode, "episode")
        read = synonyms.reworded(read, self.explain(episode, choices).synonyms)
        return self._reader.facts(read, list(self._reader.offer(read, choices)))

    def lexicons(self, episode: str, choices: Choices | None = None) -> list[dict[Term, Term]]:
        """Every way to give the episode's new words meanings, if the program infers a lexicon."""
        read = self._reader.read(episode, "episode")
        offered = list(self._reader.offer(read, choices))
        return [
            {entry.args[0]: entry.args[1] for entry in lexicon}
            for source in self._reader.sources
            if source.kind == "lexicon"
            for lexicon in hypotheses.hypotheses(source, read, offered)
        ]

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        from pysym.core.stored import decode
        from pysym.lessons.storage import stored_reader

        reasoner = cls(seed=decode(theory.provenance.get("seed", 0), int, "provenance.seed"))
        reasoner._take_up(stored_reader(theory.state) if theory.state else Reader(), theory)
        if theory.rules:
            with opening():  # a program that cannot be grounded is named now
                asp_source.answer_set(reasoner._program)
        return reasoner

    def _take_up(self, reader: Reader, theory: Theory, own: bool = False) -> None:
        """`own` says that pysym wrote all of the program, just now."""
        self._reader, self._theory = reader, theory
        rules = "\n".join(format_rule(scored.rule) for scored in theory.rules)
        self._program = [
            asp_source.Source("background", theory.background),
            asp_source.Source("rules", rules),
        ]
        self._needs_child = not own or asp_source.computes(self._program)
        # Answering is mostly parsing, so clingo is given no fact that goes unread.
        code = (text for _, _, text in asp_source.statements(f"{theory.background}\n{rules}"))
        self._mentioned = set(re.findall(r"\w+", " ".join(code)))

    def _run(
        self, episode: Episode, choices: Sequence[Value], deadline: Deadline = NEVER
    ) -> _Outcome:
        if not self._theory.rules:
            return _Outcome(0, None, set())
        facts = (f for f in self._reader.facts(episode, choices) if f.name in self._mentioned)
        allowed: dict[int, set[Term]] = {}
        decider = 0
        asked = "#show allows/2. #show decided_by/2.\n" + format_facts(facts)
        if self._needs_child:
            shown = asp_source.consequences(self._program, asked, deadline)
        else:
            shown = asp.consequences(asp_source.join(self._program) + asked)
        for name, args in shown:
            if name == "allows" and len(args) == 2 and isinstance(args[0], int):
                allowed.setdefault(args[0], set()).add(args[1])
            elif name == "decided_by" and len(args) == 2 and isinstance(args[1], int):
                decider = args[1]
        answer = next(iter(allowed.get(decider, ())), None) if decider else None
        return _Outcome(decider, answer, allowed[min(allowed)] if allowed else set())

    def _verified(self, examples: Sequence[Example], deadline: Deadline) -> Theory:
        """The theory with the figures that clingo gives it; with no rules if they save no bits."""
        from pysym.lessons.search import MARGIN, data_bits

        theory, runs = self._theory, []
        with suppress(TimeUpError):
            for episode, choices, _ in deadline.watch(examples):
                runs.append(self._run(episode, choices, deadline))
        if not runs:
            note = "The time limit passed before the program was scored, so the reasoner abstains."
            return replace(theory, rules=(), notes=(note,))
        if len(runs) < len(examples):
            note = (
                f"There was time to score only the first {len(runs)} of {len(examples)} episodes."
            )
            theory, examples = replace(theory, notes=(*theory.notes, note)), examples[: len(runs)]
        sizes = [len(example.choices) for example in examples]
        deciders = [run.rule for run in runs]
        right = [run.answer == each.answer for run, each in zip(runs, examples, strict=True)]
        tally, rules = Counter(zip(deciders, right, strict=True)), []
        for scored in theory.rules:
            # A helper has the figures of the rule that it follows.
            if isinstance(scored.rule.head.args[0], int):
                number = scored.rule.head.args[0]
            rules.append(scored._replace(support=tally[number, True], errors=tally[number, False]))
        raw, left = data_bits(sizes, [0] * len(sizes), right), data_bits(sizes, deciders, right)
        theory = replace(theory, rules=tuple(rules), raw_bits=raw, data_bits=left)
        if theory.bits > raw - MARGIN:
            note = "No program compresses these answers, so the reasoner abstains."
            theory = replace(theory, rules=(), data_bits=raw, notes=(note, *theory.notes))
        accuracy = sum(right) / len(right) if theory.rules else 0.0
        return replace(theory, figures={"episodes": len(examples), "training_accuracy": accuracy})
