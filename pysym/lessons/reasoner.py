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
from pysym.lessons import held_out, hypotheses, standard_rules, synonyms
from pysym.lessons.answering import GUESS, Answerer, check_runnable
from pysym.lessons.answering import LessonAnswer as LessonAnswer
from pysym.lessons.episode_facts import FlatEpisode, Value
from pysym.lessons.episode_reader import (
    Choices,
    EpisodeReader,
    check_choices,
    check_text,
    learn_to_read,
)
from pysym.lessons.stories import model as stories
from pysym.lessons.stories.model import StoryModel
from pysym.lessons.stories.reading import StoryReader, answer_values, is_prose, looks_like_stories
from pysym.logic.terms import Struct, Term
from pysym.sentences.patterns import Phrasebook
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_source import Source

FEW = 150
"""More stories than this are not tried as a lesson too, since that search is slow to give up."""
AS_LIKELY = 0.999
"""Readings whose weights are this close are tied."""
TOO_LATE = "The time limit passed before the search began, so nothing has been learned."


class _Training(NamedTuple):
    texts: Sequence[str]
    answers: Sequence[Any]
    choices: Sequence[Choices | None]
    names: Sequence[str]


class Reasoner(Learner):
    """Learns one program from episodes, in symbols or in English, and their answers.

    `primitives` are `.lp` files whose predicates the program may use, as it may those of the
    text `background`. `effort` scales the search. It abstains where held-out episodes show that
    more than the share `max_error` of its answers are wrong.
    """

    kind = "lesson"

    def __init__(
        self,
        primitives: StrPath | Iterable[StrPath] = (),
        *,
        background: str = "",
        effort: float = 1.0,
        seed: int = 0,
        max_error: float = held_out.MAX_ERROR,
    ) -> None:
        if not 0 <= max_error <= 1:
            raise InputError(f"max_error must be a share from 0 to 1, not {max_error}")
        if not 0 < effort <= 100:
            raise InputError(f"effort must be above 0 and at most 100, not {effort}")
        paths = [primitives] if isinstance(primitives, str | PathLike) else primitives
        self._primitives = asp_source.read_sources(paths)
        if background:
            self._primitives.append(Source("background", background))
        self.effort, self.seed, self.max_error = effort, seed, max_error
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
        for text, name in zip(texts, names, strict=True):
            check_text(text, name)
        try:
            reader, theory = self._learn(_Training(texts, answers, options, names), deadline)
        except TimeUpError:
            reader = self._current if self._kept.rules else EpisodeReader()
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
        """The facts that, beside the theory and its background, give `answer(A)` in clingo.

        For a story they give `answer(I,W)`, for each word of the answer.
        """
        if self._story:
            return self._story.reader.facts(self._story.reader.read(episode, "episode"))
        read = self._reader.read(episode, "episode")
        offered = list(self._reader.offer(read, choices))
        reading = self._decide(episode, choices, "episode").synonyms
        return self._reader.facts(synonyms.reworded(read, reading), offered)

    def lexicons(self, episode: str, choices: Choices | None = None) -> list[dict[Term, Term]]:
        """Every way to give the episode's new words meanings, if the program infers a lexicon."""
        if self._story:
            return []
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
        reader: EpisodeReader | StoryReader = EpisodeReader()
        if stories.STATE in theory.state:
            reader = stories.stored_reader(theory.state[stories.STATE])
        elif theory.state:
            reader = stored_reader(theory.state)
        marks = decode(theory.state.get("marks"), dict[str, bool] | None, "state.marks")
        adopted = tuple(s for s in theory.rules if marks and marks.get(mark(s.rule)))
        with opening():  # a program that cannot be grounded is named now
            used = asp_source.predicates([Source("background", theory.background)])
            bundled = stories.FILES if isinstance(reader, StoryReader) else standard_rules.FILES
            if adopted or not standard_rules.bundled_predicates(bundled).issuperset(used):
                reasoner._keep(adopted, theory.background)
            reasoner._use(reader, theory, own=False)
        if marks is not None and set(marks) != {mark(scored.rule) for scored in theory.rules}:
            rules = tuple(as_edited(theory.rules, marks))
            edited = replace(theory, rules=rules, notes=(EDITED,), figures={})
            reasoner._adopt(replace(edited, data_bits=0.0, raw_bits=0.0))
        return reasoner

    def _adopt(self, theory: Theory) -> None:
        if theory == self._theory:
            return
        plain = [scored.rule for scored in theory.rules]
        reader = self._current
        if not self._theory.state and stories.are_story_rules(plain):
            reader = StoryReader(Phrasebook((), ()), {})
        if isinstance(reader, StoryReader):
            background = stories.with_calculus(theory.background)
            stories.check_runnable(plain, background, reader)
        else:
            background = standard_rules.completed(theory.background, plain)
            check_runnable(plain, background, reader)
        # What a rule decides depends on those before it, so no count outlives an edit.
        rules = tuple(scored._replace(support=None, errors=None) for scored in theory.rules)
        theory = replace(theory, rules=rules, background=background)
        Answerer(theory)  # what cannot be ground is refused before anything changes
        self._keep(rules, background)
        self._use(reader, theory, own=False)

    def _keep(self, rules: tuple[ScoredRule, ...], background: str) -> None:
        self._kept = Theory(rules, self.kind, background=background)
        self._primitives = [Source("background", background)]

    @property
    def _current(self) -> EpisodeReader | StoryReader:
        return self._story.reader if self._story else self._reader

    def _use(self, reader: EpisodeReader | StoryReader, theory: Theory, own: bool = True) -> None:
        """`own` is False for a program that pysym did not write just now."""
        own = own and self._is_plain
        if isinstance(reader, StoryReader):
            self._story: StoryModel | None = StoryModel(reader, theory, own)
            self._reader, state = EpisodeReader(), {stories.STATE: stories.to_data(reader)}
        else:
            self._story, self._answerer = None, Answerer(theory, own)
            self._reader, state = reader, reader.to_data()
        if reader != EpisodeReader() or theory.rules:
            adopted = {scored.rule for scored in self._kept.rules}
            marks = {mark(scored.rule): scored.rule in adopted for scored in theory.rules}
            theory = replace(theory, state=state | {"marks": marks})
        self._theory = theory

    @property
    def _is_plain(self) -> bool:
        """Whether nothing of the user's runs beside the rules."""
        files = (*standard_rules.FILES, *stories.FILES)
        return not self._primitives and not encodings.is_replaced(*files)

    def _decide(self, episode: str, choices: Choices | None, name: str) -> LessonAnswer:
        if not self._theory.state:
            return LessonAnswer(None, [] if choices is None else list(choices), None, {})
        if self._story:
            return self._story.explain(episode, choices, name)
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
        self, training: _Training, deadline: Deadline
    ) -> tuple[EpisodeReader | StoryReader, Theory]:
        """As stories or as a lesson, whichever the episodes look like; then as the other."""
        is_story = stories.has_calculus(self._kept.background)
        if is_story or self._kept.rules or not is_prose(training.texts):
            return (self._learn_stories if is_story else self._learn_lesson)(training, deadline)
        ways = [self._learn_stories, self._learn_lesson]
        first, second = ways if looks_like_stories(training.texts, deadline) else ways[::-1]
        found = first(training, deadline)
        if not found[1].rules and (first == self._learn_lesson or len(training.texts) <= FEW):
            with suppress(TimeUpError, InputError):
                _, theory = other = second(training, deadline)
                if theory.rules and theory.figures["training_accuracy"] >= 1 - self.max_error:
                    return other
        return found

    def _learn_stories(
        self, training: _Training, deadline: Deadline
    ) -> tuple[EpisodeReader | StoryReader, Theory]:
        from pysym.lessons.stories.learning import StoryLearner

        texts, answers, choices, names = training
        for answer, given, name in zip(answers, choices, names, strict=True):
            check_choices(given)
            if given is not None and answer_values(answer) not in map(answer_values, given):
                raise InputError(f"{name}: the answer {answer!r} is not among its choices")
        earlier = self._story.reader if self._story and self._kept.rules else None
        reader = StoryReader.learn(texts, answers, earlier, deadline)
        read = [reader.read(*each) for each in deadline.watch(zip(texts, names, strict=True))]
        learner = StoryLearner(reader, read, answers, self._kept, deadline)
        return reader, learner.learn(self.effort, self.max_error)

    def _learn_lesson(
        self, training: _Training, deadline: Deadline
    ) -> tuple[EpisodeReader | StoryReader, Theory]:
        from pysym.lessons.learning import LessonLearner

        pairs = self._reader.pairs if self._kept.rules else None
        reader, examples = learn_to_read(*training, deadline, pairs)
        if self._kept.rules:
            reader = reader.beside(self._reader)
        learner = LessonLearner(
            reader, examples, self._kept, self._primitives, self._is_plain, deadline
        )
        return learner.learn(self.effort, self.seed, self.max_error)
