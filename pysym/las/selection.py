"""Select among candidate rules of any kind, with the background in the program.

    select   clingo finds the cheapest program that is right on the counterexamples so far
    check    the examples are solved one by one with that program, as the user would solve them
    refine   each that fails adds a copy of the background to `asp/las_select.lp`

A positive example's copy must have an answer set. A negative example's copy replays the choices
of an answer set that extended it, and must lose it. Both take on trust what is known of the answer
set; where that proves too generous the copy is added again without it.
"""

import math
from collections.abc import Sequence
from itertools import count
from random import Random
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.las.checking import Coverage
from pysym.las.conflicts import unwaivable
from pysym.las.coverage import as_source, witness
from pysym.las.dependence import Dependence
from pysym.las.scoring import Scores
from pysym.las.task import Induced, LasTask, PricedRule
from pysym.las.together import pattern
from pysym.logic.body_aggregates import aggregate_in
from pysym.logic.heads import CONSTRAINT, ChoiceHead
from pysym.logic.printer import format_facts, format_literal, format_term, singletons
from pysym.logic.program import Signature, unsigned
from pysym.logic.reification import description
from pysym.logic.terms import (
    CHOICE,
    COMPARISONS,
    TUPLE,
    Literal,
    Rule,
    Struct,
    atom,
    instantiate,
    variables,
)
from pysym.logic.unification import occurrences, standardised
from pysym.solvers import encodings
from pysym.solvers.asp_copies import Copier, Place, is_monotone
from pysym.solvers.asp_source import Source
from pysym.solvers.optimum import UNLIMITED, Optimum, optimum
from pysym.solvers.session import Session

CONFLICTS = 30_000
"""The effort of one selection, unless a proof is asked for: a second or two."""
FAILURES = 3
"""Counterexamples added at a time. More take fewer rounds, and ground more that was not needed."""
NOISE_EXAMPLES, NOISE_PENALTY = 8, 30
"""Once selection pays so much for so many counterexamples, the task is taken to be noisy."""
PATIENCE = 2
"""Rounds without a better score that then end it. More find rarer rules, and each is slower."""
GREATEST_BOUND = 8
"""For a choice over a condition, whose number of atoms is not known beforehand."""
_DISJUNCTION = "Beside a disjunction with conditions or a head cycle, a theory may be missed."
_COPY = "_k"


class Counterexample(NamedTuple):
    example: int
    assumed: tuple[Struct, ...] = ()
    """Atoms that are taken to be true."""
    denied: tuple[Struct, ...] = ()
    closed: frozenset[Signature] = frozenset()
    """The predicates of which only the assumed atoms are true."""


class Selector:
    """Keeps its counterexamples from one set of candidates to the next."""

    def __init__(
        self, task: LasTask, dependence: Dependence, prove: bool, deadline: Deadline
    ) -> None:
        self.latest: tuple[PricedRule, ...] = ()
        """The last program that was selected, for a run that is cut short."""
        self._task, self._dependence, self._deadline = task, dependence, deadline
        self._prove = prove
        self._conflicts = UNLIMITED if prove else CONFLICTS
        self._known: list[Counterexample] = []
        self._order = sorted(range(len(task.examples)), key=lambda e: len(task.examples[e].context))
        if any(example.weight for example in task.examples):
            Random(0).shuffle(self._order)  # the failures that are seen must stand for the rest
        varies = dependence.varying.__contains__
        self._copier = Copier(
            _COPY,
            self._wrapper,
            lambda rule: [] if is_monotone(rule, varies) else [f"active({_COPY})"],
        )

    def select(self, scores: Scores, explain: bool) -> Induced | None:
        """The cheapest program of these candidates. If none fits: None, or with `explain`, why."""
        task = self._task
        # What a candidate negates is guessed too, or a loop through it could leave a copy no model.
        self._guessed = self._dependence.guessed | self._dependence.learned.intersection(
            unsigned(atom.signature)
            for rule, _ in scores.candidates
            for atom, negated in rule.body
            if negated and rule.head != CONSTRAINT
        )
        self._known = [
            each
            for each in self._known
            if task.examples[each.example].positive or each.closed >= self._guessed
        ]
        with Session(task.name, [], task.constants, self._deadline) as session:
            self._session, self._opened, self._numbers = session, set[int](), count()
            shapes = self._load(scores)
            for each in self._known:
                self._add(each)
            return self._search(scores, shapes, explain)

    def _search(self, scores: Scores, shapes: dict[int, int], explain: bool) -> Induced | None:
        # Under noise the counterexamples never run out, so the score on all examples decides.
        best, least, idle = self.latest, math.inf, 0
        while idle < PATIENCE:
            answer = self._solve()
            if answer.atoms is None:
                return self._failure(answer, explain)
            self.latest = _program(answer.atoms, scores.candidates, shapes)
            if self._is_noisy(answer) and (score := self._score(self.latest)) < least:
                best, least, idle = self.latest, score, 0
            elif least < math.inf:
                idle += 1
            if idle < PATIENCE and not self._refine(answer.atoms):
                if answer.proved or least == math.inf or self._score(self.latest) < least:
                    return Induced(self.latest, answer.proved and not self._copier.has_disjunction)
                break
        return Induced(best)

    def _failure(self, answer: Optimum, explain: bool) -> Induced | None:
        if not answer.proved:
            return Induced(self.latest, notes=("The selection met its limit on conflicts.",))
        if not explain:
            return None
        if self._copier.has_disjunction:
            return Induced(notes=(_DISJUNCTION,))
        blamed = unwaivable(self._session, self._required, CONFLICTS)
        return Induced(conflict=tuple(self._task.examples[e].name for e in blamed))

    def _score(self, program: Sequence[PricedRule]) -> float:
        found = Coverage.of(self._task, [rule for rule, _ in program], self._deadline)
        return math.inf if found.violated else found.penalty + sum(cost for _, cost in program)

    def _is_noisy(self, answer: Optimum) -> bool:
        """Whether more of the same counterexamples would only make selection harder."""
        weights = [self._task.examples[e].weight or 0 for e in _waived(answer.atoms or ())]
        is_much = len(weights) >= NOISE_EXAMPLES and sum(weights) >= NOISE_PENALTY
        return bool(weights) and not self._prove and (is_much or not answer.proved)

    def _solve(self) -> Optimum:
        denied = [f"waived({e})" for e in self._required]

        def search(strategy: str) -> Optimum:
            answer = self._session.solve(self._conflicts, strategy, denied)
            self._deadline.check()
            return answer

        return optimum(search, "usc,oll")

    @property
    def _required(self) -> list[int]:
        return [e for e in sorted(self._opened) if self._task.examples[e].weight is None]

    def _refine(self, answer: Sequence[Struct]) -> bool:
        """Add some examples on which the latest program fails; False if there are none."""
        theory, failures = as_source(rule for rule, _ in self.latest), 0
        waived = _waived(answer)
        for place, number in enumerate(self._order):
            example = self._task.examples[number]
            shown = () if example.positive else _both_signs(self._dependence.varying)
            if number in waived:
                continue
            model = witness(self._task, theory, example, self._deadline, shown)
            if (model is not None) == example.positive:
                continue
            if new := [
                each for each in self._forms(number, model or []) if each not in self._known
            ]:
                self._known.append(new[0])
                self._add(new[0])
            else:
                self._rule_out(answer, number)
            if (failures := failures + 1) == FAILURES:
                self._order = self._order[place + 1 :] + self._order[: place + 1]
                break
        return bool(failures)

    def _forms(self, number: int, model: Sequence[Struct]) -> list[Counterexample]:
        """The counterexample in its cheap form, and in its exact one."""
        example = self._task.examples[number]
        if example.positive:
            return [
                Counterexample(number, example.includes, example.excludes),
                Counterexample(number),
            ]
        return [
            Counterexample(
                number, tuple(a for a in model if unsigned(a.signature) in closed), (), closed
            )
            for closed in (self._guessed, self._dependence.varying)
        ]

    def _add(self, counterexample: Counterexample) -> None:
        number, assumed, denied, closed = counterexample
        example, copy, parts = self._task.examples[number], next(self._numbers), []
        text = f"#program known{copy}.\n"
        if number not in self._opened:
            self._opened.add(number)
            parts.append(("example", [number]))
            context = self._copier.rewritten(example.source)
            text = f"#program context{number}({_COPY}).\n{context}\n{text}"
            text += f"example({number},{example.weight or 0}).\n"
        facts = [atom("fits" if example.positive else "refutes", copy, number)]
        facts += [atom("includes", copy, each) for each in example.includes]
        facts += [atom("excludes", copy, each) for each in example.excludes]
        facts += [atom("assumed", copy, each) for each in assumed]
        facts += [atom("settled", copy, each) for each in (*assumed, *denied)]
        facts += [atom("closed", copy, Struct(TUPLE, each)) for each in sorted(closed)]
        self._session.add([Source(example.name, text + format_facts(facts))])
        self._session.ground(
            [*parts, (f"known{copy}", []), (f"context{number}", [copy]), ("copy", [copy])]
        )

    def _rule_out(self, answer: Sequence[Struct], example: int) -> None:
        """Where no copy tells what is wrong with this program, forbid just the program."""
        own = [format_term(each) for each in answer if each.name != "waived"]
        others = f"{{ pick(C) ; lower(S,N) ; upper(S,N) }} {len(own)}"
        part = f"known{next(self._numbers)}"
        text = f"#program {part}. :- {', '.join([*own, others, f'not waived({example})'])}."
        self._session.add([Source("a counterexample", text)])
        self._session.ground([(part, [])])

    def _load(self, scores: Scores) -> dict[int, int]:
        """Ground the candidates' prices, and add their rules to the copy. Gives their shapes."""
        facts, rules, shapes, heads = [], [], {}, dict[tuple[Struct, Struct, bool], int]()
        listed = {rule for rule, _ in self._task.modes.listed}
        for number, (rule, cost) in enumerate(scores.candidates):
            facts.append(
                f"candidate({number},{cost}). variables({number},{len(occurrences(rule))})."
            )
            if encodings.is_replaced("las_select"):
                facts.append(description(number, rule))
            head = f"broken({_COPY})"
            if rule.head.name == CHOICE:
                is_listed, rule = rule in listed, standardised(rule)
                outer = {var for literal in rule.body for var in variables(literal.atom)}
                shared = Struct(
                    TUPLE, tuple(dict.fromkeys(v for v in variables(rule.head) if v in outer))
                )
                shapes[number] = heads.setdefault((rule.head, shared, is_listed), len(heads))
                facts.append(f"shape({number},{shapes[number]}).")
                head = f"applies({_COPY},{shapes[number]},{format_term(shared)})"
            elif rule.head != CONSTRAINT:
                head = f"derived({_COPY},{format_term(rule.head)})"
            once = singletons(rule)
            body = [Literal(instantiate(each, once), negated) for each, negated in rule.body]
            rules.append(f"{head} :- {', '.join([f'pick({number})', *self._body(body)])}.")
        for (choice, shared, is_listed), shape in heads.items():
            rules += self._choice(
                ChoiceHead.of(choice),
                f"applies({_COPY},{shape},{format_term(shared)})",
                shape,
                is_listed,
                facts,
            )
        if (most := self._task.modes.max_cost) is not None:
            facts.append(f"max_cost({most}).")
        copy = [*map(self._copier.rewritten, self._task.background), *self._views(), *rules]
        self._session.add([encodings.source("las_select")])
        own = "\n".join([*facts, scores.final, f"#program copy({_COPY}).", *copy])
        self._session.add([Source("the candidates", own)])
        self._session.ground([("base", [])])
        return shapes

    def _choice(
        self, head: ChoiceHead, applies: str, shape: int, is_listed: bool, facts: list[str]
    ) -> list[str]:
        """The rules for one head of choice rules. clingo finds the bounds that it leaves out."""
        rules, elements = [], []
        for chosen, condition in head.elements:
            text, tests = format_term(chosen), self._body(condition)
            rules.append(f"offered({_COPY},{text}) :- {', '.join([applies, *tests])}.")
            elements.append(f"{text} : {', '.join([f'holds({_COPY},{text})', *tests])}")
        counted = f"#count {{ {' ; '.join(elements)} }}"
        if is_listed:
            upper = "#sup" if head.upper is None else head.upper
            return [
                *rules,
                f"broken({_COPY}) :- {applies}, not {head.lower} <= {counted} <= {upper}.",
            ]
        conditional = any(element.condition for element in head.elements)
        facts.append(f"size({shape},{GREATEST_BOUND if conditional else len(elements)}).")
        rules.append(f"broken({_COPY}) :- {applies}, lower({shape},Bound), {counted} < Bound.")
        return [*rules, f"broken({_COPY}) :- {applies}, upper({shape},Bound), {counted} > Bound."]

    def _views(self) -> list[str]:
        """What bodies see of each varying predicate, unless the copy closes it."""
        rules = []
        for name, arity in _both_signs(self._dependence.varying):
            each = f"{_COPY},{pattern((name, arity))}"
            closed = f"closed({_COPY},({name.removeprefix('-')},{arity}))"
            rules.append(f"holds({each}) :- derived({each}), not settled({each}), not {closed}.")
            rules.append(f"broken({_COPY}) :- derived({each}), not assumed({each}), {closed}.")
        return rules

    def _body(self, body: Sequence[Literal]) -> list[str]:
        copied = [self._copied(literal, "positive") for literal in body]
        texts = list(map(format_literal, copied))
        # Only what negates or counts can lose a waived example's copy its answer set.
        if any(each.atom.name == "holds" or aggregate_in(each) for each in copied):
            texts.append(f"active({_COPY})")
        return texts

    def _copied(self, literal: Literal, place: Place) -> Literal:
        if found := aggregate_in(literal):
            condition = tuple(self._copied(each, "other") for each in found.condition)
            name, (_, bound) = literal.atom
            return found._replace(condition=condition).compared(name, bound)
        if literal.atom.name in COMPARISONS:
            return literal
        signature = unsigned(literal.atom.signature)
        wrapper = self._wrapper(signature, "other" if literal.negated else place)
        return literal._replace(atom=atom(wrapper, _COPY, literal.atom))

    def _wrapper(self, signature: Signature, place: Place) -> str:
        if signature not in self._dependence.varying:
            return "fact"
        return {"head": "derived", "positive": "founded", "other": "holds"}[place]


def _waived(answer: Sequence[Struct]) -> set[int]:
    return {int(str(each.args[0])) for each in answer if each.name == "waived"}


def _both_signs(signatures: frozenset[Signature]) -> list[Signature]:
    return [(sign + name, arity) for name, arity in sorted(signatures) for sign in ("", "-")]


def _program(
    answer: Sequence[Struct], candidates: Sequence[PricedRule], shapes: dict[int, int]
) -> tuple[PricedRule, ...]:
    bounds = {(name, args[0]): args[1] for name, args in answer if name in ("lower", "upper")}
    picked = {args[0] for name, args in answer if name == "pick"}
    program = []
    for number, (rule, cost) in enumerate(candidates):
        if number not in picked:
            continue
        if number in shapes:
            stated = ChoiceHead.of(rule.head)
            lower, upper = (bounds.get((name, shapes[number])) for name in ("lower", "upper"))
            stated = stated._replace(lower=lower) if isinstance(lower, int) else stated
            stated = stated._replace(upper=upper) if isinstance(upper, int) else stated
            rule = Rule(stated.term, rule.body)
        program.append(PricedRule(rule, cost))
    return tuple(
        sorted(program, key=lambda each: (each.rule.head == CONSTRAINT, each.rule.head.name))
    )
