"""Run a lesson's theory in clingo, and say whether edited rules can be run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pysym.core.theory import Theory
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.induce.background import undefined
from pysym.lessons import standard_rules
from pysym.lessons.episode_facts import ABDUCED
from pysym.lessons.episode_reader import EpisodeReader
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.program import atoms
from pysym.logic.terms import Rule, Struct, Term, Var
from pysym.solvers import asp, asp_source

GUESS = "guess"
"""Stands for the number of a rule that guesses."""

_HEADS = (("fits", 2), ("highest", 3), ("lowest", 3))
_ASKED = "#show allows/2. #show decided_by/2. #show answer/1.\n"


class LessonAnswer(NamedTuple):
    answer: Any
    """One of the choices, or None."""
    candidates: list[Any]
    """What the first rule that applies allows: several choices, if the episode leaves it open."""
    rule: int | None
    """The number of the rule that decided; None for a guess, and in a story."""
    synonyms: dict[str, str]
    """The known word that each unknown word was taken for."""
    guessed: bool = False
    """Whether the episode left the answer open, and the odds seen in training settled it."""


class Derivation(NamedTuple):
    answer: Term | None
    rule: Term | None
    """The number of the rule that decides, or `GUESS`."""
    allowed: set[Term]
    """What the first numbered rule that applies allows."""


class Answerer:
    """A theory, ready to run.

    `own` says that pysym wrote all of it, just now, and `is_bounded` that nothing can overflow.
    """

    def __init__(self, theory: Theory, own: bool = False, is_bounded: bool = False) -> None:
        rules = "\n".join(format_rule(scored.rule) for scored in theory.rules)
        self._program = [
            asp_source.Source("background", theory.background),
            asp_source.Source("rules", rules),
        ]
        self._in_process = own and (is_bounded or not asp_source.computes(self._program))
        self.predicates: frozenset[tuple[str, int]] = frozenset()
        """Answering is mostly parsing, so clingo is given only the facts of these."""
        if rules and self._in_process:
            self.predicates = standard_rules.predicates_of(asp_source.join(self._program))
        elif rules:
            self.predicates = frozenset(asp_source.predicates(self._program))

    def shown(self, facts: Sequence[Struct], show: str, deadline: Deadline = NEVER) -> list[Struct]:
        """The atoms that follow from an episode's facts, of those that the text `show` shows."""
        if not self.predicates:
            return []
        asked = show + format_facts(f for f in facts if f.signature in self.predicates)
        if self._in_process and len(facts) <= standard_rules.FEW_FACTS:
            return asp.consequences(asp_source.join(self._program) + asked)
        return asp_source.consequences(self._program, asked, deadline)

    def run(self, facts: Sequence[Struct], deadline: Deadline = NEVER) -> Derivation:
        """What a lesson's theory makes of an episode's facts."""
        answers, decider, allowed = [], None, dict[int, set[Term]]()
        for each in self.shown(facts, _ASKED, deadline):
            match each:
                case ("answer", (answer,)):
                    answers.append(answer)
                case ("decided_by", (_, rule)):
                    decider = rule
                case ("allows", (int(number), choice)):
                    allowed.setdefault(number, set()).add(choice)
        first = allowed[min(allowed)] if allowed else set()
        if len(answers) != 1:
            return Derivation(None, None, set(answers) or first)
        return Derivation(answers[0], decider, first)


def number_of(rule: Rule) -> Term | None:
    """A rule's place in the list; None for a helper."""
    return rule.head.args[0] if rule.head.signature in _HEADS else None


def check_runnable(rules: Sequence[Rule], background: str, reader: EpisodeReader) -> None:
    """Refuse a rule that nothing would read, or that reads what nothing would give."""
    heads, goals = standard_rules.heads_and_goals(rules, background)
    known = {head.signature for head in (*heads, *(rule.head for rule in rules))}
    known |= {*standard_rules.INPUTS, *(reader.fields or ())}
    read, labels = {goal.signature for goal in goals}, {site.label for site in reader.sources}
    for rule in rules:
        number = number_of(rule)
        if rule.head.signature not in read or not (number in (None, GUESS) or type(number) is int):
            raise InputError(
                f"{rule.head} is not fits(N,A), highest(N,A,Score) or lowest(N,A,Score) with a"
                f" number N, nor a helper that another rule uses: {rule}"
            )
        for goal, _ in atoms(rule.body):
            if goal.args and (goal.name in ABDUCED or goal.args[0] in labels):
                if goal.args[0] in labels or (labels and isinstance(goal.args[0], Var)):
                    continue
            elif goal.signature in known or reader.fields is None:
                continue
            raise undefined(goal, known, "episode", rule)
