"""`Reasoner`: learn the program behind a lesson from its episodes, and answer with it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple, Self

from pysym.core.learner import Learner
from pysym.core.theory import EDITED, ScoredRule, Theory
from pysym.deadline import Deadline, TimeUpError
from pysym.errors import InputError, opening
from pysym.files import StrPath, digest
from pysym.induce.rules import as_edited, mark
from pysym.lessons import hypotheses, standard_rules, synonyms
from pysym.lessons.answering import GUESS, Answerer, check_runnable
from pysym.lessons.episode_facts import FlatEpisode, Value
from pysym.lessons.episode_reader import Choices, EpisodeReader, Graded, learn_to_read
from pysym.logic.terms import Struct, Term
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_source import Source

SCORING_SECONDS = 2.0
"""How long past a time limit a program is still scored: enough for some hundreds of episodes."""
AS_LIKELY = 0.999
"""Readings whose weights are this close are tied."""
TOO_LATE = "The time limit passed before the search began, so nothing has been learned."


class LessonAnswer(NamedTuple):
    answer: Any
    """One of the choices, or None."""
    candidates: list[Any]
    """What the first rule that applies allows: several choices, if the episode leaves it open."""
    rule: int | None
    """The number of the rule that decided; None for a guess."""
    synonyms: dict[str, str]
    """The known word that each unknown word was taken for."""
    guessed: bool = False
    """Whether the episode left the answer open, and the odds seen in training settled it."""


class Reasoner(Learner):
    """Learns one program from episodes, in symbols or in English, and their answers.

    `primitives` are `.lp` files whose predicates the program may use, as it may those of the
    text `background`. `effort` scales the search.
    """

    kind = "lesson"

    def __init__(
        self,
        primitives: StrPath | Iterable[StrPath] = (),
        *,
        background: str = "",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        if not 0 < effort <= 100:
            raise InputError(f"effort must be above 0 and at most 100, not {effort}")
        paths = [primitives] if isinstance(primitives, str | PathLike) else primitives
        self._primitives = asp_source.read_sources(paths)
        if background:
            self._primitives.append(Source("background", background))
        self.effort, self.seed = effort, seed
        self._kept = Theory((), self.kind, background=asp_source.labelled(self._primitives))
        """What every fit starts from: the adopted rules and the user's background."""
        self._use(EpisodeReader(), replace(self._kept, notes=("Nothing has been learned yet.",)))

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
        """Learn afresh, after any adopted rules.

        `choices` has a list for each episode; errors call episodes by `names`.
        """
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
            reader, theory = self._learn(reader, examples, deadline)
        except TimeUpError:
            reader = self._reader if self._kept.rules else EpisodeReader()
            self._use(reader, replace(self._kept, notes=(TOO_LATE,)))
            return self
        inputs = {"episodes": digest(json.dumps([texts, list(map(str, answers))]))}
        self._use(reader, replace(theory, provenance={"inputs": inputs, "seed": self.seed}))
        return self

    def answer(self, episode: str, choices: Choices | None = None) -> Any:
        """The choice that the program singles out, or None if it abstains."""
        return self._decide(episode, choices, "episode").answer

    def explain(
        self, episode: str, choices: Choices | None = None, name: str = "episode"
    ) -> LessonAnswer:
        """The answer with the rule that gave it, and the choices that the episode leaves open."""
        found = self._decide(episode, choices, name)
        if found.rule is None or not self._reader.sources:
            return found
        # Where the episode's hypotheses disagree on the answer, their vote was a guess.
        read = self._reader.read(episode, name)
        offered = self._reader.offer(read, choices)
        other = self._run(read, offered, found.synonyms, dissent=True)
        if other.answer == found.answer:
            return found
        either = [*found.candidates, *other.candidates]
        candidates = [choice for choice in offered.values() if choice in either]
        return found._replace(candidates=candidates, rule=None, guessed=True)

    def facts(self, episode: str, choices: Choices | None = None) -> list[Struct]:
        """The facts that, beside the theory and its background, give `answer(A)` in clingo."""
        read = self._reader.read(episode, "episode")
        offered = list(self._reader.offer(read, choices))
        reading = self._decide(episode, choices, "episode").synonyms
        return self._reader.facts(synonyms.reworded(read, reading), offered)

    def lexicons(self, episode: str, choices: Choices | None = None) -> list[dict[Term, Term]]:
        """Every way to give the episode's new words meanings, if the program infers a lexicon."""
        read = self._reader.read(episode, "episode")
        offered = list(self._reader.offer(read, choices))
        with self._reader.abducing():
            return [
                hypotheses.meanings(lexicon)
                for source in self._reader.sources
                if source.kind == "lexicon"
                for lexicon in hypotheses.hypotheses(source, read, offered)
            ]

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        from pysym.core.stored import decode
        from pysym.lessons.reader_state import stored_reader

        reasoner = cls(seed=decode(theory.provenance.get("seed", 0), int, "provenance.seed"))
        reader = stored_reader(theory.state) if theory.state else EpisodeReader()
        marks = decode(theory.state.get("marks"), dict[str, bool] | None, "state.marks")
        adopted = tuple(s for s in theory.rules if marks and marks.get(mark(s.rule)))
        with opening():  # a program that cannot be grounded is named now
            used = asp_source.predicates([Source("background", theory.background)])
            if adopted or not standard_rules.bundled_predicates().issuperset(used):
                reasoner._keep(adopted, theory.background)
            reasoner._use(reader, theory, Answerer(theory))
        if marks is not None and set(marks) != {mark(scored.rule) for scored in theory.rules}:
            rules = tuple(as_edited(theory.rules, marks))
            edited = replace(theory, rules=rules, notes=(EDITED,), figures={})
            reasoner._adopt(replace(edited, data_bits=0.0, raw_bits=0.0))
        return reasoner

    def _adopt(self, theory: Theory) -> None:
        if theory == self._theory:
            return
        plain = [scored.rule for scored in theory.rules]
        background = standard_rules.completed(theory.background, plain)
        check_runnable(plain, background, self._reader)
        # What a rule decides depends on those before it, so no count outlives an edit.
        rules = tuple(scored._replace(support=None, errors=None) for scored in theory.rules)
        theory = replace(theory, rules=rules, background=background)
        answerer = Answerer(theory)
        self._keep(rules, background)
        self._use(self._reader, theory, answerer)

    def _keep(self, rules: tuple[ScoredRule, ...], background: str) -> None:
        self._kept = Theory(rules, self.kind, background=background)
        self._primitives = [Source("background", background)]

    def _use(self, reader: EpisodeReader, theory: Theory, answerer: Answerer | None = None) -> None:
        self._answerer = answerer or self._prepared(theory)
        if reader != EpisodeReader() or theory.rules:
            adopted = {scored.rule for scored in self._kept.rules}
            marks = {mark(scored.rule): scored.rule in adopted for scored in theory.rules}
            theory = replace(theory, state=reader.to_data() | {"marks": marks})
        self._reader, self._theory = reader, theory

    def _prepared(self, theory: Theory) -> Answerer:
        own = not self._primitives and not encodings.is_replaced(*standard_rules.FILES)
        return Answerer(theory, own)

    def _decide(self, episode: str, choices: Choices | None, name: str) -> LessonAnswer:
        if not self._theory.state:
            return LessonAnswer(None, [] if choices is None else list(choices), None, {})
        read = self._reader.read(episode, name)
        offered = self._reader.offer(read, choices)
        readings = self._reader.vocabulary.readings(read, offered)
        # Elimination: a reading stands only if the episode then has an answer. Among the readings
        # that stand, the likeliest wins, unless one that is just as likely disagrees.
        standing: list[tuple[float, LessonAnswer]] = []
        for weight, reading in readings:
            if standing and weight < standing[0][0] * AS_LIKELY:
                break
            found = self._run(read, offered, reading)
            if found.answer is not None or len(readings) == 1:
                standing.append((weight, found))
        if not standing:
            return self._run(read, offered, {})
        answers = [c for c in offered.values() if any(v.answer == c for _, v in standing)]
        return standing[0][1] if len(answers) < 2 else LessonAnswer(None, answers, None, {})

    def _run(
        self,
        episode: FlatEpisode,
        offered: dict[Value, Any],
        reading: synonyms.Reading,
        dissent: bool = False,
    ) -> LessonAnswer:
        facts = self._reader.facts(synonyms.reworded(episode, reading), list(offered), dissent)
        answer, rule, allowed = self._answerer.run(facts)
        left = [offered[value] for value in offered if value in allowed or not allowed]
        chosen = next((offered[value] for value in offered if value == answer), None)
        number = rule if isinstance(rule, int) else None
        return LessonAnswer(chosen, left, number, reading, guessed=rule == GUESS)

    def _learn(
        self, reader: EpisodeReader, examples: Sequence[Graded], deadline: Deadline
    ) -> tuple[EpisodeReader, Theory]:
        """Search among the episodes that the adopted rules leave open, and score the whole."""
        from pysym.lessons import synthesis

        kept, left = self._kept, examples
        if kept.rules:
            reader, adopted = reader.beside(self._reader), Answerer(kept)
            facts = (reader.facts(each.episode, each.choices) for each in examples)
            deciders = [adopted.run(each, deadline).rule for each in deadline.watch(facts)]
            left = [e for e, by in zip(examples, deciders, strict=True) if by in (None, GUESS)]
        selection = synthesis.search(
            reader, left, self._primitives, self.effort, self.seed, deadline
        )
        rules = (*kept.rules, *synthesis.written(selection.chosen, kept.rules))
        if not self._primitives:
            used = {literal.atom.args[:1] for scored in rules for literal in scored.rule.body}
            reader = replace(reader, sources=[s for s in reader.sources if (s.label,) in used])
        notes = [] if deadline.left() else ["The time limit cut the search short."]
        if reader.grammar:
            notes += [f"Pattern: {pattern}" for pattern in reader.grammar.describe()]
        background = standard_rules.completed(kept.background, [scored.rule for scored in rules])
        theory = Theory(rules, self.kind, background=background, notes=(*notes, *selection.notes))
        answerer, runs = self._prepared(theory), []
        with suppress(TimeUpError):
            limit = deadline.extended(SCORING_SECONDS)
            for episode, choices, _ in limit.watch(examples):
                runs.append(answerer.run(reader.facts(episode, choices), limit))
        return reader, synthesis.scored(theory, len(kept.rules), examples, runs)
