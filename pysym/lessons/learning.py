"""Learn a lesson's program from all its episodes, and hold it to some that it has not seen.

sample    the search looks at as many episodes as it can afford
check     clingo runs its program on all; those that fail take the place of some that do not
hold out  every fifth episode is at first kept back; or, of few, one tenth after another
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pysym.core.select import Selection
from pysym.core.theory import Theory
from pysym.deadline import Deadline, TimeUpError
from pysym.lessons import held_out, standard_rules, synthesis
from pysym.lessons.answer_search import AnswerSearch
from pysym.lessons.answering import GUESS, Answerer, Derivation, number_of
from pysym.lessons.choice_tests import AnswerRule
from pysym.lessons.episode_reader import EpisodeReader, Graded
from pysym.lessons.held_out import SCORING_SECONDS, HeldOutScore
from pysym.logic.terms import Struct
from pysym.solvers.asp_source import Source

SAMPLE, SAMPLE_WORDS, SMALLEST_SAMPLE = 120, 40_000, 30
"""One search looks at so many episodes, or fewer if they have more words than these."""
ROUNDS = 3
"""The most samples. Each costs a search, and the last must have bettered the one before."""
PERSISTENCE, NEAR, LONG_BITS = 4, 2 / 3, 30
"""So many times the effort goes into a second search, if a program is that often right and longer
than this. It trades time on hard lessons for reach, and was set on the benchmark's."""
FOLDS, CLEAR = 10, 30
"""Few episodes are held out a tenth at a time, and at least so many in all."""


class _Program(NamedTuple):
    reader: EpisodeReader
    theory: Theory
    runs: Sequence[Derivation]
    """On each episode, as far as there was time."""
    sample: Sequence[int]
    search: AnswerSearch | None


class LessonLearner:
    """One fit. `kept` has the adopted rules; `is_plain` says that nothing else of a user's runs."""

    def __init__(
        self,
        reader: EpisodeReader,
        examples: Sequence[Graded],
        kept: Theory,
        primitives: Sequence[Source],
        is_plain: bool,
        deadline: Deadline,
    ) -> None:
        self._reader, self._examples, self._kept = reader, examples, kept
        self._primitives, self._is_plain, self._deadline = primitives, is_plain, deadline
        self._saturated: dict[int, list[Struct]] = {}
        self._open = list(range(len(examples)))
        """The episodes that the adopted rules leave open."""
        if kept.rules:
            facts = (reader.facts(each.episode, each.choices) for each in examples)
            adopted = Answerer(kept)
            deciders = [adopted.run(each, deadline).rule for each in deadline.watch(facts)]
            self._open = [at for at, by in enumerate(deciders) if by in (None, GUESS)]
        words = sum(1 for each in deadline.watch(examples) for _ in each.episode.words())
        room = int(SAMPLE_WORDS / (words / len(examples) + 1))
        self._room = min(SAMPLE, max(room, SMALLEST_SAMPLE))

    def learn(self, effort: float, seed: int, max_error: float) -> tuple[EpisodeReader, Theory]:
        """The reader with only what the program needs, and the program with its figures."""
        self._effort, self._rng = effort, random.Random(seed)
        is_plentiful = len(self._open) * (held_out.EVERY - 1) >= self._room * held_out.EVERY
        if is_plentiful:
            parts = held_out.split([False] * len(self._open))
            learning, held = ([self._open[at] for at in part] for part in parts)
            best = self._refined(self._search(self._sample(learning)), learning)
            score = self._score(best, held)
            if score.wrong and not score.refutes(max_error):
                best = self._refined(best, self._open)
        else:
            best = self._refined(self._search(self._sample(self._open)), self._open)
            score = self._cross_validated(best, max_error)
            if self._is_promising(best, score):
                self._effort *= PERSISTENCE
                with suppress(TimeUpError):
                    deeper = self._search(best.sample)
                    if self._cost(deeper, self._open) < self._cost(best, self._open):
                        best, score = deeper, self._cross_validated(deeper, max_error)
        if score.refutes_guessing(max_error):
            best = self._without_guess(best)
        theory = self._scored(best, range(len(self._examples)), score.refutes(max_error))
        if not self._deadline.left():
            theory = replace(theory, notes=("The time limit cut the search short.", *theory.notes))
        return best.reader, score.added_to(theory)

    def _is_promising(self, program: _Program, score: HeldOutScore) -> bool:
        """Whether a long program that is mostly right may stand for a better one out of reach."""
        is_patchy = NEAR * score.episodes < score.right < score.episodes
        is_long = program.theory.theory_bits - self._kept.theory_bits > LONG_BITS
        return is_patchy and is_long and bool(program.search and program.search.was_rationed)

    def _cross_validated(self, program: _Program, max_error: float) -> HeldOutScore:
        """Hold out one fold after another, until it is plain how good the search's programs are."""
        score, kept = HeldOutScore(), len(self._kept.rules)
        if (
            program.search
            and len(program.sample) >= held_out.FEWEST
            and self._scored(program, self._open).rules[kept:]
        ):
            for fold in range(FOLDS):
                found = program.search.held_out(range(fold, len(program.sample), FOLDS))
                if not self._deadline.left():
                    break
                score = score.plus(found)
                is_good = score.episodes >= CLEAR and score.wrong <= max_error * score.episodes
                if is_good or score.refutes(max_error):
                    break
        return score

    def _sample(self, among: Sequence[int]) -> list[int]:
        return list(among) if len(among) <= self._room else self._rng.sample(among, self._room)

    def _refined(self, best: _Program, among: Sequence[int]) -> _Program:
        """Search again, with episodes that the program fails on and its search did not see."""
        with suppress(TimeUpError):
            for _ in range(ROUNDS - 1):
                failed = self._failures(best, among)
                if set(failed) <= set(best.sample) or len(failed) > len(among) / 2:
                    break
                failed = self._rng.sample(failed, min(len(failed), self._room // 4))
                others = sorted(set(among) - set(failed))
                sample = failed + self._rng.sample(
                    others, min(len(others), self._room - len(failed))
                )
                if self._cost(found := self._search(sample), among) >= self._cost(best, among):
                    break
                best = found
        return best

    def _search(self, sample: Sequence[int]) -> _Program:
        reader, kept, deadline = self._reader, self._kept, self._deadline
        deadline.check()
        new = [at for at in sample if at not in self._saturated]
        found = synthesis.saturate(
            reader, [self._examples[at] for at in new], self._primitives, deadline
        )
        self._saturated.update(zip(new, found, strict=True))
        examples = [self._examples[at] for at in sample]
        facts = [self._saturated[at] for at in sample]
        search = (
            synthesis.prepared(examples, facts, self._effort, self._rng, deadline)
            if sample
            else None
        )
        selection = search.run() if search else Selection[AnswerRule]((), 0.0, True)
        rules = (*kept.rules, *synthesis.written(selection.chosen, kept.rules))
        if not self._primitives:
            used = {literal.atom.args[:1] for scored in rules for literal in scored.rule.body}
            reader = replace(reader, sources=[s for s in reader.sources if (s.label,) in used])
        notes = [f"Pattern: {each}" for each in reader.grammar.describe()] if reader.grammar else []
        notes += [f"Read {word} as {other}." for word, other in reader.pairs.items()]
        background = standard_rules.completed(kept.background, [scored.rule for scored in rules])
        theory = replace(kept, rules=rules, background=background, notes=(*notes, *selection.notes))
        answerer, runs = Answerer(theory, self._is_plain), []
        with suppress(TimeUpError):
            limit = deadline.extended(SCORING_SECONDS)
            for episode, choices, _ in limit.watch(self._examples):
                runs.append(answerer.run(reader.facts(episode, choices), limit))
        return _Program(reader, theory, runs, sample, search)

    def _failures(self, program: _Program, among: Sequence[int]) -> list[int]:
        runs = program.runs
        return [
            at for at in among if at < len(runs) and runs[at].answer != self._examples[at].answer
        ]

    def _score(self, program: _Program, held: Sequence[int]) -> HeldOutScore:
        held = [at for at in held if at < len(program.runs)]
        score = HeldOutScore(len(held))
        for run, example in ((program.runs[at], self._examples[at]) for at in held):
            if run.answer is not None:
                score = score.marked(run.answer == example.answer, run.rule == GUESS)
        return score

    def _without_guess(self, program: _Program) -> _Program:
        """Its own last rule that guesses is dropped; an adopted one stays."""
        kept, rules = len(self._kept.rules), program.theory.rules
        own = [each for each in rules[kept:] if number_of(each.rule) != GUESS]
        if len(own) == len(rules) - kept:
            return program
        runs = [Derivation(None, None, r.allowed) if r.rule == GUESS else r for r in program.runs]
        theory = replace(program.theory, rules=(*rules[:kept], *own))
        return program._replace(theory=theory, runs=runs)

    def _cost(self, program: _Program, among: Sequence[int]) -> tuple[bool, float]:
        theory = self._scored(program, among)
        return len(program.runs) < len(self._examples), theory.bits

    def _scored(self, program: _Program, among: Sequence[int], is_refuted: bool = False) -> Theory:
        runs = [program.runs[at] for at in among if at < len(program.runs)]
        examples = [self._examples[at] for at in among]
        return synthesis.scored(program.theory, len(self._kept.rules), examples, runs, is_refuted)
