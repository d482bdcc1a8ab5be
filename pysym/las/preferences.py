"""Learn weak constraints from orderings, once the rules that make the answer sets are known.

select   clingo finds the cheapest weak constraints for the pairs of answer sets so far
check    each ordering is solved with them, as the user would solve it
refine   a cautious ordering that fails adds the pair that refutes it. A brave one adds all of
         its pairs or, where a side has many answer sets, a copy in which clingo guesses one
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count, product
from typing import NamedTuple

from pysym.deadline import Deadline, TimeUpError
from pysym.las.coverage import demands
from pysym.las.orderings import UNLIMITED, Ranking, reified
from pysym.las.task import CutShortError, Induced, LasTask, PricedRule
from pysym.las.weak_space import WeakSpace, picked, weak_space
from pysym.logic.printer import format_facts, format_literal, format_term
from pysym.logic.terms import COMPARISONS, WEAK, Literal, Struct, Term, atom
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_copies import Copier
from pysym.solvers.asp_source import Source
from pysym.solvers.session import Answer, Session

CONFLICTS = 100_000
"""The effort of one selection, unless a proof is asked for: a few seconds."""
FAILURES = 6
"""Orderings added at a time. More take fewer rounds, and ground more that was not needed."""
FEW_PAIRS = 32
"""A brave ordering's pairs are listed up to this number. A guessed side grounds about as much."""
_COPY = "_k"
_RELATIONS = {"<": "less", "=": "same", ">": "more"}


def has_preferences(task: LasTask) -> bool:
    """Whether the task has orderings, or weak constraints to learn."""
    listed = any(rule.head.name == WEAK for rule, _ in task.modes.listed)
    return bool(task.orderings or task.modes.preferences or listed)


def learn_with_preferences(
    task: LasTask, learn: Callable[[LasTask], Induced], prove: bool, deadline: Deadline
) -> Induced:
    """`learn` finds the other rules, from a task with no orderings and no weak constraints."""
    listed = [each for each in task.modes.listed if each.rule.head.name != WEAK]
    modes = replace(task.modes, preferences=[], weights=[], listed=listed)
    others = learn(replace(task, orderings=[], modes=modes))
    if others.conflict or not task.orderings:
        return others
    selector = _PreferenceSelector(task, others.rules, prove, deadline)
    try:
        found = selector.select()
    except (TimeUpError, KeyboardInterrupt) as stop:
        raise CutShortError(Induced(others.rules + selector.latest), stop) from None
    # Other rules would make other answer sets, which cheaper weak constraints might order.
    is_alone = not (modes.heads or modes.choices or modes.bodies or listed)
    notes = others.notes + found.notes
    if found.conflict and not is_alone:
        names = ", ".join(found.conflict)
        note = f"With the rules that the other examples call for, nothing respects {names}."
        return Induced(others.rules, notes=(*notes, note))
    proved = found.proved and (is_alone or (others.proved and selector.is_free))
    return Induced(others.rules + found.rules, proved, found.conflict, notes)


class _Side(NamedTuple):
    number: int
    totals: Counter[Term]
    """Each feature's value in a known answer set; nothing for a guessed one."""


class _PreferenceSelector:
    def __init__(
        self, task: LasTask, rules: Sequence[PricedRule], prove: bool, deadline: Deadline
    ) -> None:
        self.latest: tuple[PricedRule, ...] = ()
        """The last weak constraints that were selected, for a run that is cut short."""
        self.is_free = False
        """Whether the orderings cost nothing, in weak constraints or in penalties."""
        self._task, self._deadline = task, deadline
        self._rules, self._spent = [rule for rule, _ in rules], sum(cost for _, cost in rules)
        self._conflicts = UNLIMITED if prove else CONFLICTS
        self._numbers, self._opened = count(), list[int]()
        self._order = list(range(len(task.orderings)))
        self._known: dict[frozenset[Struct], _Side] = {}
        self._listed: dict[str, list[list[Struct]]] = {}
        self._copier, self._has_copy = Copier(_COPY, lambda *_: "holds"), False

    def select(self) -> Induced:
        """The cheapest weak constraints, or else the orderings that none respect together."""
        task = self._task
        with Session(task.name, [], task.constants, self._deadline) as self._session:
            self._load(weak_space(task, self._deadline))
            while True:
                answer = self._solve(self._required)
                if answer.atoms is None and answer.proved:
                    return Induced(conflict=self._conflict())
                if answer.atoms is None:
                    note = "The choice of weak constraints met its limit on conflicts."
                    return Induced(self.latest, notes=(note,))
                self.latest = picked(task, self._space, _numbered("pick", answer.atoms))
                if not self._refine(_numbered("waived", answer.atoms)):
                    self.is_free = not answer.atoms
                    return Induced(self.latest, answer.proved)

    def _load(self, space: WeakSpace) -> None:
        self._space = space
        bodies = (rule.body for rule, _ in space.candidates)
        atoms = (each.atom for body in bodies for each in body)
        self._shown = sorted({each.signature for each in atoms if each.name not in COMPARISONS})
        self._base = Ranking(self._task, self._rules, self._deadline, self._shown)
        facts = [atom("candidate", n, cost) for n, (_, cost) in enumerate(space.candidates)]
        facts += [atom("option", number, *each) for number, each in enumerate(space.options)]
        if (most := self._task.modes.max_cost) is not None:
            facts.append(atom("max_cost", most - self._spent))
        self._session.add([encodings.source("las_preferences")])
        self._session.add([Source("the candidates", format_facts(facts) + space.final)])
        self._session.ground([("base", [])])
        self._charges = _charges(space, "K'", "side(K')")

    @property
    def _required(self) -> list[int]:
        return [each for each in self._opened if self._task.orderings[each].weight is None]

    def _solve(self, required: Sequence[int]) -> Answer:
        denied = [f"waived({each})" for each in required]
        answer = self._session.solve(self._conflicts, "usc,oll", denied)
        self._deadline.check()
        return answer if answer.proved else self._session.solve(self._conflicts, "bb", denied)

    def _conflict(self) -> tuple[str, ...]:
        core = self._required
        for ordering in list(core):
            rest = [other for other in core if other != ordering]
            if self._session.solve(CONFLICTS, "bb", [f"waived({o})" for o in rest]) == (None, True):
                core = rest
        return tuple(self._task.orderings[each].name for each in sorted(core))

    def _refine(self, waived: Sequence[int]) -> bool:
        """Add some orderings that the latest program fails, the cheap ones first; False if none."""
        rules = [*self._rules, *(rule for rule, _ in self.latest)]
        ranking = Ranking(self._task, rules, self._deadline, self._shown)
        failed, costly = {}, []
        for place, number in enumerate(self._order):
            ordering = self._task.orderings[number]
            if number in waived or (number in self._opened and not ordering.cautious):
                continue
            evidence = ranking.evidence(ordering)
            if evidence and ordering.cautious:
                failed[number] = [[model.atoms] for model in evidence]
            elif not evidence and not ordering.cautious:
                sides = [self._models(ordering.first), self._models(ordering.second)]
                if len(sides[0]) * len(sides[1]) <= FEW_PAIRS:
                    failed[number] = sides
                else:
                    costly.append(number)
            if len(failed) == FAILURES:
                self._order = self._order[place + 1 :] + self._order[: place + 1]
                break
        self._measure([model for sides in failed.values() for side in sides for model in side])
        for number, sides in failed.items():
            self._add(number, *([self._known[frozenset(m)] for m in side] for side in sides))
        if costly and not failed:
            ordering = self._task.orderings[costly[0]]
            self._add(costly[0], [self._guess(ordering.first)], [self._guess(ordering.second)])
        return bool(failed or costly)

    def _models(self, name: str) -> list[list[Struct]]:
        if name not in self._listed:
            self._listed[name] = self._base.models(name, FEW_PAIRS + 1)
        return self._listed[name]

    def _measure(self, models: Sequence[Sequence[Struct]]) -> None:
        """Make sides of these answer sets, with all of their features counted in one call."""
        new = {
            next(self._numbers): model
            for model in dict.fromkeys(map(frozenset, models))
            if model not in self._known
        }
        if not new:
            return
        facts = [atom("side", number) for number in new]
        facts += [atom("holds", number, each) for number in new for each in new[number]]
        shown = """#show incurs/5. #show pays(K,L,W,T) : holds(K,_pays(L,W,T)).
            counted(K,F) :- instance(K,F,_,_).
            #show total(K,F,N) : counted(K,F), N = #sum { W,T : instance(K,F,W,T) }."""
        own = "\n".join([format_facts(facts), self._charges, shown])
        found = asp_source.answer_set([], own, self._task.constants, self._deadline) or []
        totals = {number: Counter[Term]() for number in new}
        for name, (number, feature, value, *_) in found:
            if name == "total" and isinstance(number, int) and isinstance(value, int):
                totals[number][feature] = value
        self._known.update({new[number]: _Side(number, totals[number]) for number in new})
        self._state([each for each in found if each.name != "total"], [("side", n) for n in new])

    def _guess(self, name: str) -> _Side:
        """A side that is any answer set of this example."""
        example, number = self._base.examples[name], next(self._numbers)
        if not self._has_copy:
            self._has_copy = True
            copy = [
                f"#program guess({_COPY}).",
                *map(self._copier.rewritten, self._base.program),
                _charges(self._space, _COPY, "#true"),
                "incurs(_k,C,L,M*W,(C,T)) :- instance(_k,F,W,T), option(C,F,M,L).",
                "pays(_k,L,W,T) :- holds(_k,_pays(L,W,T)).",
            ]
            self._session.add([Source("the background", "\n".join(copy))])
        own = [reified(example.source), Source(name, demands(example))]
        lines = [f"#program context{number}({_COPY}).", *map(self._copier.rewritten, own)]
        self._session.add([Source(name, "\n".join(lines))])
        self._session.ground([(part, [number]) for part in (f"context{number}", "guess", "side")])
        return _Side(number, Counter())

    def _add(self, number: int, firsts: Sequence[_Side], seconds: Sequence[_Side]) -> None:
        ordering, facts, parts = self._task.orderings[number], [], []
        if number not in self._opened:
            self._opened.append(number)
            kind = "cautious" if ordering.cautious else "brave"
            signs = "<>" if ordering.operator == "!=" else ordering.operator
            facts.append(atom("ordering", number, kind, ordering.weight or 0))
            facts += [atom("allows", number, _RELATIONS[sign]) for sign in signs]
            parts.append(("ordering", number))
        for first, second in product(firsts, seconds):
            pair, differences = next(self._numbers), first.totals.copy()
            differences.subtract(second.totals)
            facts.append(atom("pair", pair, number, first.number, second.number))
            facts += [atom("differs", pair, *each) for each in differences.items() if each[1]]
            parts.append(("pair", pair))
        self._state(facts, parts)

    def _state(self, facts: Sequence[Struct], parts: Sequence[tuple[str, int]]) -> None:
        name = f"known{next(self._numbers)}"
        self._session.add([Source("the orderings", f"#program {name}.\n{format_facts(facts)}")])
        self._session.ground([(name, []), *((part, [number]) for part, number in parts)])


def _charges(space: WeakSpace, side: str, guard: str) -> str:
    """Rules for the instances of each feature on a side, and for what listed candidates charge."""

    def rule(head: str, terms: Sequence[Term], body: Sequence[Literal]) -> str:
        literals = [
            format_literal(each)
            if each.atom.name in COMPARISONS
            else f"{'not ' if each.negated else ''}holds({side},{format_term(each.atom)})"
            for each in body
        ]
        return f"{head},t({','.join(map(format_term, terms))})) :- {', '.join([*literals, guard])}."

    lines = [
        rule(f"instance({side},{number},{format_term(each.weight)}", each.terms, each.body)
        for number, each in enumerate(space.features)
    ]
    for number in range(len(space.options), len(space.candidates)):
        head, body = space.candidates[number].rule
        weight, level, *terms = head.args
        charge = f"{format_term(level)},{format_term(weight)}"
        lines.append(rule(f"incurs({side},{number},{charge}", terms, body))
    return "\n".join(lines)


def _numbered(name: str, atoms: Sequence[Struct]) -> list[int]:
    return [n for each in atoms if each.name == name for n in each.args if isinstance(n, int)]
