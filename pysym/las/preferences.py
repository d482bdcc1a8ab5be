"""Learn weak constraints from orderings, once the rules that make the answer sets are known.

select   clingo finds the cheapest weak constraints for the pairs of answer sets so far
check    each ordering is solved with them, as the user would solve it
refine   a cautious ordering that fails adds the pair that refutes it. A brave one adds all of
         its pairs or, where a side has many answer sets, a copy in which clingo guesses one

A selection that is too hard, as with noise, is made among a shortlist, without a proof.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count, product
from math import inf
from typing import NamedTuple

from pysym.deadline import Deadline, TimeUpError
from pysym.las.conflicts import unwaivable
from pysym.las.coverage import demands
from pysym.las.orderings import PAYS, Ranking
from pysym.las.task import CutShortError, Induced, LasTask, PricedRule
from pysym.las.weak_space import Charges, WeakSpace, charging_rules, picked, weak_space
from pysym.logic.printer import format_facts
from pysym.logic.terms import COMPARISONS, WEAK, Struct, atom
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_copies import Copier
from pysym.solvers.asp_costs import reified
from pysym.solvers.asp_source import Source
from pysym.solvers.optimum import DESCENT, UNLIMITED
from pysym.solvers.session import Session

CONFLICTS = 30_000
"""The effort of one selection, unless a proof is asked for: a few seconds."""
NOISY_CONFLICTS = 3_000
"""Where orderings have weights, more effort seldom spares the making of a shortlist."""
SAMPLE = 12
"""The answer sets of an example by which the shortlist is made."""
FAILURES = 6
"""Orderings added at a time. More take fewer rounds, and ground more that was not needed."""
FEW_PAIRS = 32
"""A brave ordering's pairs are listed up to this number. A guessed side grounds about as much."""
_NEARLY_HARD = 10_000
_STRATEGIES = ("usc,oll", DESCENT)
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
    found, is_free = _selected(task, others.rules, prove, deadline)
    # Other rules would make other answer sets, which cheaper weak constraints might order.
    is_alone = not (modes.heads or modes.choices or modes.bodies or listed)
    notes = others.notes + found.notes
    if found.conflict and not is_alone:
        names = ", ".join(found.conflict)
        note = f"With the rules that the other examples call for, nothing respects {names}."
        eased = [each._replace(weight=each.weight or _NEARLY_HARD) for each in task.orderings]
        found, _ = _selected(replace(task, orderings=eased), others.rules, False, deadline)
        return Induced(others.rules + found.rules, notes=(*notes, note))
    proved = found.proved and (is_alone or (others.proved and is_free))
    return Induced(others.rules + found.rules, proved, found.conflict, notes)


def _selected(
    task: LasTask, rules: tuple[PricedRule, ...], prove: bool, deadline: Deadline
) -> tuple[Induced, bool]:
    """The weak constraints to go with these rules, and whether the orderings cost nothing."""
    selector = _PreferenceSelector(task, rules, prove, deadline)
    try:
        return selector.select(), selector.is_free
    except (TimeUpError, KeyboardInterrupt) as stop:
        raise CutShortError(Induced(rules + selector.best), stop) from None


class _Side(NamedTuple):
    number: int
    charges: Charges
    """Nothing, for a guessed answer set."""


class _PreferenceSelector:
    def __init__(
        self, task: LasTask, rules: Sequence[PricedRule], prove: bool, deadline: Deadline
    ) -> None:
        self._latest: tuple[PricedRule, ...] = ()
        self._settled: tuple[PricedRule, ...] | None = None
        self.is_free = False
        """Whether the orderings cost nothing, in weak constraints or in penalties."""
        self._task, self._deadline = task, deadline
        self._rules, most = [rule for rule, _ in rules], task.modes.max_cost
        self._budget = inf if most is None else most - sum(cost for _, cost in rules)
        self._prove = prove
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
            is_noisy = any(each.weight for each in task.orderings)
            if found := self._search(NOISY_CONFLICTS if is_noisy else CONFLICTS, ["usc,oll"]):
                return found
            found = self._search(CONFLICTS, _STRATEGIES, self._passed_over())
            if self._prove or not found:
                self._settled = found.rules if found else None
                found = self._search(UNLIMITED if self._prove else CONFLICTS, _STRATEGIES)
        note = "The choice of weak constraints met its limit on conflicts."
        return found or Induced(self._latest, notes=(note,))

    @property
    def best(self) -> tuple[PricedRule, ...]:
        """The weak constraints in hand, for a run that is cut short."""
        return self._latest if self._settled is None else self._settled

    def _search(
        self, conflicts: int, strategies: Sequence[str], denied: Sequence[str] = ()
    ) -> Induced | None:
        """Select, check and refine. None if a selection is unfinished, or `denied` leaves none."""
        while True:
            required = [f"waived({each})" for each in self._required]
            for strategy in strategies:
                atoms, proved = self._session.solve(conflicts, strategy, [*required, *denied])
                self._deadline.check()
                if proved:
                    break
            if atoms is None and proved and not denied:
                blamed = unwaivable(self._session, self._required, CONFLICTS)
                return Induced(conflict=tuple(self._task.orderings[each].name for each in blamed))
            if atoms is None or not (proved or strategy == DESCENT):
                return None
            self._latest = picked(self._task, self._space, _numbered("pick", atoms))
            if not self._refine(_numbered("waived", atoms)):
                self.is_free = not atoms
                return Induced(self._latest, proved and not denied)

    def _passed_over(self) -> list[str]:
        """The picks of all candidates but a shortlist."""
        from pysym.las.weak_beam import shortlist

        orderings = self._task.orderings
        models = {n: self._models(n)[:SAMPLE] for o in orderings for n in (o.first, o.second)}
        self._measure([model for each in models.values() for model in each])
        charges = {n: [self._known[frozenset(m)].charges for m in models[n]] for n in models}
        kept = shortlist(self._space, orderings, charges, self._budget, self._deadline)
        return [f"pick({n})" for n in range(len(self._space.candidates)) if n not in kept]

    def _load(self, space: WeakSpace) -> None:
        self._space = space
        bodies = (rule.body for rule, _ in space.candidates)
        atoms = (each.atom for body in bodies for each in body)
        self._shown = sorted({each.signature for each in atoms if each.name not in COMPARISONS})
        self._base = Ranking(self._task, self._rules, self._deadline, self._shown)
        facts = [atom("candidate", n, cost) for n, (_, cost) in enumerate(space.candidates)]
        facts += [atom("option", number, *each) for number, each in enumerate(space.options)]
        if self._budget < inf:
            facts.append(atom("max_cost", int(self._budget)))
        self._session.add([encodings.source("las_preferences")])
        self._session.add([Source("the candidates", format_facts(facts) + space.final)])
        self._session.ground([("base", [])])
        self._charges = charging_rules(space, "K'", "side(K')")

    @property
    def _required(self) -> list[int]:
        return [each for each in self._opened if self._task.orderings[each].weight is None]

    def _refine(self, waived: Sequence[int]) -> bool:
        """Add some orderings that the latest program fails, the cheap ones first; False if none."""
        rules = [*self._rules, *(rule for rule, _ in self._latest)]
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
        charges = {number: Charges(Counter(), []) for number in new}
        for each in found:
            match each:
                case ("total", (int(side), int(feature), int(value))):
                    charges[side].totals[feature] = value
                case ("pays", (int(side), int(level), int(weight), _)):
                    charges[side].tuples.append((None, level, weight))
                case ("incurs", (int(side), int(candidate), int(level), int(weight), _)):
                    charges[side].tuples.append((candidate, level, weight))
        self._known.update({new[number]: _Side(number, charges[number]) for number in new})
        self._state([each for each in found if each.name != "total"], [("side", n) for n in new])

    def _guess(self, name: str) -> _Side:
        """A side that is any answer set of this example."""
        example, number = self._base.examples[name], next(self._numbers)
        if not self._has_copy:
            self._has_copy = True
            copy = [
                f"#program guess({_COPY}).",
                *map(self._copier.rewritten, self._base.program),
                charging_rules(self._space, _COPY, "#true"),
                "incurs(_k,C,L,M*W,(C,T)) :- instance(_k,F,W,T), option(C,F,M,L).",
                "pays(_k,L,W,T) :- holds(_k,_pays(L,W,T)).",
            ]
            self._session.add([Source("the background", "\n".join(copy))])
        context = reified(example.source, PAYS)
        own = [context, Source(name, demands(example, [*self._base.program, context]))]
        lines = [f"#program context{number}({_COPY}).", *map(self._copier.rewritten, own)]
        self._session.add([Source(name, "\n".join(lines))])
        self._session.ground([(part, [number]) for part in (f"context{number}", "guess", "side")])
        return _Side(number, Charges(Counter(), []))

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
            pair, differences = next(self._numbers), first.charges.totals.copy()
            differences.subtract(second.charges.totals)
            facts.append(atom("pair", pair, number, first.number, second.number))
            facts += [atom("differs", pair, *each) for each in differences.items() if each[1]]
            parts.append(("pair", pair))
        self._state(facts, parts)

    def _state(self, facts: Sequence[Struct], parts: Sequence[tuple[str, int]]) -> None:
        name = f"known{next(self._numbers)}"
        self._session.add([Source("the orderings", f"#program {name}.\n{format_facts(facts)}")])
        self._session.ground([(name, []), *((part, [number]) for part, number in parts)])


def _numbered(name: str, atoms: Sequence[Struct]) -> list[int]:
    return [n for each in atoms if each.name == name for n in each.args if isinstance(n, int)]
