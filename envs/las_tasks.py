"""Planted tasks in ILASP's syntax, with a test on larger instances. clingo labels every example.

Near misses decide the answer: they are answer sets of the planted program less one rule or one
literal, and answer sets with one atom changed.
"""

import operator
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

from pysym.envs.las_problems import PROBLEMS, PlantedProblem
from pysym.logic.heads import ChoiceHead
from pysym.logic.ordering import is_safe
from pysym.logic.parser import parse_statement
from pysym.logic.printer import format_rule, format_term
from pysym.logic.terms import CHOICE, WEAK, Rule, atom, variables
from pysym.solvers import asp

NAMES = tuple(PROBLEMS)
TEST_EXAMPLES = 100
PENALTY = 5
PARTIAL_SHARE = 0.3
"""Examples that leave some atoms unsaid."""
MOST_UNSAID = 4
_OPERATORS = {"<": operator.lt, ">": operator.gt, "=": operator.eq}


class _Setting(NamedTuple):
    context: str
    atoms: list[str]
    """Those that an example may speak of."""


_Said = dict[str, bool]


def write_task(name: str, folder: Path, seed: int = 0) -> Path:
    """Write NAME.las, NAME.test.las and NAME.answer.lp, and give the first."""
    problem = PROBLEMS[name]
    planter = _Planter(problem, Random(f"{name} {seed}"))
    training = planter.examples(problem.sizes[0], problem.examples, problem.noise)
    texts = {
        "las": "\n".join([problem.background, problem.modes, "#max_penalty(200).", *training]),
        "test.las": "\n".join(planter.examples(problem.sizes[1], TEST_EXAMPLES, 0.0)),
        "answer.lp": problem.answer,
    }
    for suffix, text in texts.items():
        lines = (line.strip() + "\n" for line in text.strip().splitlines())
        (folder / f"{name}.{suffix}").write_text("".join(lines), encoding="utf-8")
    return folder / f"{name}.las"


class _Planter:
    def __init__(self, problem: PlantedProblem, random: Random) -> None:
        self._problem, self._random = problem, random
        self._rules = [parse_statement(line.strip()) for line in problem.answer.splitlines()]
        self._answer = "\n".join(format_rule(_as_rule(rule)) for rule in self._rules)
        self._rivals = ["\n".join(map(format_rule, each)) for each in _weakenings(self._rules)]

    def examples(self, sizes: range, count: int, noise: float) -> list[str]:
        """So many examples, or orderings, of which the share `noise` is wrong."""
        wrong, lines = self._random.sample(range(count), round(noise * count)), list[str]()
        while len(lines) < count:
            name, instance = f"e{len(lines) + 1}", self._instance(self._random.choice(sizes))
            if (said := self._drawn(self._answer, instance)) is None:
                continue
            if any(rule.head.name == WEAK for rule in self._rules):
                text = self._ordering(name, instance, said)
            elif "{" not in self._problem.background + self._problem.answer:
                said = self._changed(said) if len(lines) in wrong else said
                text = _example("pos", f"{name}@{PENALTY}" if noise else name, said, instance)
            elif len(lines) % 2:
                text = self._near_miss(name, instance, said, len(lines) // 2)
            else:
                text = _example("pos", name, self._partial(said), instance)
            if text:
                lines.append(text)
        return lines

    def _near_miss(self, name: str, instance: _Setting, valid: _Said, turn: int) -> str:
        """Each rival has its turn. Some admit nothing new, so a changed atom may stand in."""
        rival = self._rivals[turn % len(self._rivals)]
        is_rival = self._random.random() < 0.9
        said = self._drawn(rival, instance, valid) if is_rival else self._changed(valid)
        if said is None or self._models(self._answer, instance, said := self._partial(said), 1):
            return ""
        return _example("neg", name, said, instance)

    def _ordering(self, name: str, instance: _Setting, first: _Said) -> str:
        second = self._drawn(self._answer, instance, first) or first
        sides = [self._partial(first), self._partial(second)]
        pairs = list(product(*(self._costs(instance, side) for side in sides)))
        kind, holds = self._random.choice([("brave", any), ("cautious", all)])
        true = [sign for sign, test in _OPERATORS.items() if holds(test(*each) for each in pairs)]
        if first == second or not true:
            return ""
        lines = [_example("pos", name + end, sides[i], instance) for i, end in enumerate("ab")]
        sign = self._random.choice(true)
        return "\n".join([*lines, f"#{kind}_ordering({name}, {name}a, {name}b, {sign})."])

    def _costs(self, instance: _Setting, said: _Said) -> list[tuple[int, ...]]:
        shown = "#show. #show cost(L,N) : L = 1..9, N = #sum { W,T : pays(W,L,T) }."
        program = "\n".join([self._program(self._answer, instance, said), shown])
        return [
            tuple(int(str(each.args[1])) for each in sorted(model, key=str, reverse=True))
            for model in asp.answer_sets(program, 0)
        ]

    def _instance(self, size: int) -> _Setting:
        problem = self._problem
        facts = [domain := problem.domain.format(n=size)]
        for rule, chance in problem.chances.items():
            (possible,) = self._shown(f"{domain} #show. #show {rule.replace(':-', ':')}.", 1)
            facts += [f"{each}." for each in possible if self._random.random() < chance]
        context = " ".join(facts)
        program = f"{problem.background} {context} #show. #show {problem.observed}."
        return _Setting(context, self._shown(program, 1)[0])

    def _drawn(self, rules: str, instance: _Setting, near: _Said | None = None) -> _Said | None:
        """A random answer set; often one that keeps about half of `near`."""
        share = self._random.choice([0.0, 0.4, 0.7])
        kept = {a: true for a, true in (near or {}).items() if self._random.random() < share}
        for model in self._models(rules, instance, kept, 1):
            return {each: each in model for each in instance.atoms}
        return None

    def _changed(self, said: _Said) -> _Said:
        each = self._random.choice(list(said))
        return said | {each: not said[each]}

    def _partial(self, said: _Said) -> _Said:
        if self._random.random() >= PARTIAL_SHARE:
            return said
        count = self._random.randint(1, min(MOST_UNSAID, len(said)))
        unsaid = self._random.sample(list(said), count)
        return {each: true for each, true in said.items() if each not in unsaid}

    def _models(self, rules: str, instance: _Setting, said: _Said, limit: int) -> list[list[str]]:
        return self._shown(self._program(rules, instance, said), limit)

    def _program(self, rules: str, instance: _Setting, said: _Said) -> str:
        demands = [f":- {'not ' if true else ''}{each}." for each, true in said.items()]
        return "\n".join([self._problem.background, rules, instance.context, *demands])

    def _shown(self, program: str, limit: int) -> list[list[str]]:
        options = ["--sign-def=rnd", "--rand-freq=1", f"--seed={self._random.randrange(10**6)}"]
        return [sorted(map(format_term, each)) for each in asp.answer_sets(program, limit, options)]


def _as_rule(rule: Rule) -> Rule:
    """A weak constraint as a rule for `pays(Weight,Level,Terms)`."""
    if rule.head.name != WEAK:
        return rule
    weight, level, *terms = rule.head.args
    return Rule(atom("pays", weight, level, atom("t", *terms)), rule.body)


def _weakenings(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    """The program less one rule, one literal, or one bound."""
    for place, (head, body) in enumerate(rules):
        others = [*rules[:place], *rules[place + 1 :]]
        yield others
        if head.name == CHOICE:
            choice = ChoiceHead.of(head)
            for looser in (choice._replace(lower=0), choice._replace(upper=None)):
                yield [*others, Rule(looser.term, body)]
        else:
            yield others  # a missing constraint can be missing in more ways than one
        for dropped in body:
            rest = tuple(each for each in body if each != dropped)
            bound = {var for each in rest if not each.negated for var in variables(each.atom)}
            if bound.issuperset(variables(dropped.atom)) and is_safe(Rule(atom("any"), rest)):
                yield [*others, Rule(head, rest)]


def _example(sign: str, name: str, said: _Said, instance: _Setting) -> str:
    includes, excludes = (", ".join(a for a in said if said[a] == true) for true in (True, False))
    return f"#{sign}({name}, {{{includes}}}, {{{excludes}}}, {{{instance.context}}})."
