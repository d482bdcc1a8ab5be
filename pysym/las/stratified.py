"""Select among listed rules for unobserved predicates, where each context has one answer set.

    select   clingo finds the cheapest rules for a sample, abducing all that is unobserved
    check    a probe of the examples is solved with those rules, and once that is clean, all are
    refine   the smallest examples that fail join the sample

`selection` does the same for any program. Here each predicate keeps a name of its own and only
gains the example as an argument. The program so stays stratified, and hundreds of examples are
checked in one grounding.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple, cast

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.induce.background import ParsedBackground
from pysym.las.task import PricedRule
from pysym.las.together import pattern
from pysym.logic.printer import format_rule, format_term
from pysym.logic.program import Signature
from pysym.logic.reification import description
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, atom, holds
from pysym.solvers import asp_excerpts, asp_source, encodings
from pysym.solvers.asp_copies import Copier
from pysym.solvers.asp_source import Source
from pysym.solvers.optimum import DESCENT, Optimum, optimum
from pysym.solvers.session import Session

# These trade time for the chance of a better program. They were set on stories.
CONFLICTS, SOLVING = 8000, 1.5
"""The most conflicts in one search by clingo, and the most work."""
FRUITLESS, GAIN = 3.0, 0.9
"""The work after which a selection ends, unless its cost has fallen to this share of the best."""
PROBE = 100
FIRST, GROWTH, LARGEST = 8, 0.5, 200
"""The examples that a sample starts with, its growth in a round, and the most that it may have."""
STANDS_FOR = 4
"""How many examples one in the sample is taken to stand for."""
PATIENCE = 2
"""Rounds without a better score that end the search, once the sample cannot be fitted."""
HOPELESS_MISSES, HOPELESS_SHARE = 3, 0.3
"""It ends at once if so many are missed, and the best rules so far fail on this share of all."""
CHECKED_TOGETHER = 400_000
"""Characters of facts in one grounding, which bounds its memory."""

_A_SESSION, _A_VARIABLE, _A_CONFLICT, _A_CHARACTER = 0.08, 1e-5, 8e-9, 6e-7
"""Seconds, as measured: to start; to ground; for a conflict, a variable; to check facts."""
_EXAMPLE = Var("Example")
_GUARD = holds("sampled", Struct("_k"), _EXAMPLE, Var("_"))


class ObservedCase(NamedTuple):
    """An example: its facts, and all the atoms of the observed predicate that follow."""

    facts: Sequence[Struct]
    outcome: frozenset[Struct]


class Fitted(NamedTuple):
    picked: tuple[int, ...]
    """The places of the chosen rules among the candidates."""
    cost: float
    """The rules' and the errors'."""
    wrong: float
    """The share of the examples that they fail on."""
    sample: tuple[int, ...] = ()
    """The examples that they were selected on."""
    is_final: bool = True
    """False if more effort might find better ones."""


class StratifiedTask:
    """A background, examples with contexts, and the price of an error in the rules' units."""

    def __init__(
        self,
        background: Sequence[Source],
        observed: Signature,
        examples: Sequence[ObservedCase],
        error_cost: int,
        deadline: Deadline,
    ) -> None:
        self.observed, self.examples = observed, examples
        self.error_cost, self.deadline = error_cost, deadline
        self.latest: Fitted | None = None
        """The best of the selection in progress, for a run that is cut short."""
        self.work, self.limit, self._size = 0.0, math.inf, 0
        """An estimate of the seconds spent, which does not depend on load, and their limit."""
        self._statements = [each for source in background for each in _statements(source)]
        self._texts: dict[tuple[int, Signature], str] = {}
        self._outcomes: dict[frozenset[Rule], dict[int, frozenset[Struct]]] = defaultdict(dict)

    def select(
        self,
        candidates: Sequence[PricedRule],
        among: Sequence[int],
        rival: Fitted | None = None,
        effort: float = 1.0,
        resume: bool = False,
    ) -> Fitted:
        """The cheapest rules found for the examples `among`. It gives up if it gains nothing.

        A gain must better the `rival`. With `resume`, that came of the same candidates and the
        search goes on from it.
        """
        probe = Random(0).sample(among, min(PROBE, len(among)))
        best = self.latest = Fitted((), self.error_cost * len(among), 1.0)
        new, sample, idle = self._smallest(probe, FIRST), set[int](), 0
        if rival and resume:
            best, failed = self._judged(candidates, rival.picked, among, among)
            new = [*rival.sample, *self._smallest(failed - set(rival.sample), FIRST)]
        goal, gained = min(best.cost, rival.cost if rival else math.inf), self.work
        program, reads = self._program([rule for rule, _ in candidates], is_choice=True)
        with Session("the selection", ["--heuristic=Domain"], {}, self.deadline) as session:
            session.add([encodings.source("las_stratified")])
            own = f"{_prices(candidates)}\n#program sample(_k).\n{program}"
            session.add([Source("the candidates", own)])
            session.ground([("base", [])])
            self.work, self._size = self.work + _A_SESSION, 0
            while new and len(sample) < LARGEST and idle < PATIENCE:
                if self.work > min(gained + FRUITLESS * effort, self.limit):
                    return best._replace(is_final=False)
                self._add(session, len(sample), new, reads)
                sample.update(new)
                if (answer := self._solve(session, effort)).atoms is None:
                    return best._replace(is_final=answer.proved)
                picked, missed = (_numbers(answer.atoms, name) for name in ("pick", "missed"))
                if not set(picked) <= set(range(len(candidates))):
                    raise InputError("las_stratified.lp picks what is no candidate")
                found, failed = self._judged(candidates, picked, among, probe)
                if len(failed - sample) < FIRST / 2 and found.wrong < HOPELESS_SHARE:
                    found, failed = self._judged(candidates, picked, among, among)
                idle = idle + 1 if found.cost >= best.cost and missed else 0
                if found.cost < best.cost:
                    best = self.latest = found._replace(sample=tuple(sorted(sample)))
                if found.cost < GAIN * goal:
                    goal, gained = found.cost, self.work
                is_outdone = rival and best.cost > GAIN * rival.cost and len(missed) >= FIRST
                if is_outdone or (len(missed) >= HOPELESS_MISSES and best.wrong > HOPELESS_SHARE):
                    return best._replace(is_final=answer.proved)
                new = self._smallest(failed - sample, max(FIRST, int(GROWTH * len(sample))))
        return best

    def _judged(
        self,
        candidates: Sequence[PricedRule],
        picked: Sequence[int],
        among: Sequence[int],
        tried: Sequence[int],
    ) -> tuple[Fitted, set[int]]:
        """The cost on `among`, going by the examples `tried`, and those of them that fail."""
        failed = self.failures([candidates[number].rule for number in picked], tried)
        wrong = len(failed) / len(tried)
        cost = sum(candidates[n].cost for n in picked) + wrong * len(among) * self.error_cost
        return Fitted(tuple(sorted(picked)), cost, wrong), set(failed)

    def failures(self, rules: Collection[Rule], among: Sequence[int]) -> list[int]:
        """Those of the examples whose outcome the rules do not give."""
        pairs = zip(among, self.outcomes(rules, among), strict=True)
        return [number for number, outcome in pairs if outcome != self.examples[number].outcome]

    def outcomes(self, rules: Collection[Rule], among: Sequence[int]) -> list[frozenset[Struct]]:
        """The observed atoms that follow in each of these examples."""
        known = self._outcomes[frozenset(rules)]
        if left := [number for number in among if number not in known]:
            program, reads = self._program(list(rules), is_choice=False)
            found: dict[Term, set[Struct]] = defaultdict(set)
            for batch in self._batches(left, reads):
                text = f"{program}\n{batch}\n#show outcome/2."
                self.work += _A_CHARACTER * len(text)
                for _, (example, each) in asp_source.consequences([], text, self.deadline):
                    found[example].add(cast(Struct, each))
            known.update((number, frozenset(found[number])) for number in left)
        return [known[number] for number in among]

    def _batches(self, among: Sequence[int], reads: set[Signature]) -> Iterator[str]:
        batch, size = [], 0
        for number in among:
            batch.append(f"{self._facts(number, reads)}sampled(_k,{number},0).")
            if (size := size + len(batch[-1])) > CHECKED_TOGETHER or number == among[-1]:
                yield "\n".join(batch)
                batch, size = [], 0

    def _solve(self, session: Session, effort: float) -> Optimum:
        session.solve(0, DESCENT)
        size = session.size
        self.work, self._size = self.work + _A_VARIABLE * (size - self._size), size
        conflicts = math.ceil(effort * min(CONFLICTS, SOLVING / _A_CONFLICT / (size + 1)))

        def search(strategy: str) -> Optimum:
            answer = session.solve(conflicts, strategy)
            self.work += _A_CONFLICT * session.conflicts * size
            self.deadline.check()
            return answer

        return optimum(search)

    def _add(self, session: Session, key: int, new: Sequence[int], reads: set[Signature]) -> None:
        lines = [f"#program facts{key}."]
        for number in new:
            lines += [
                f"sampled({key},{number},{STANDS_FOR * self.error_cost}).",
                self._facts(number, reads),
            ]
            lines += [
                f"expected({number},{format_term(a)})."
                for a in sorted(self.examples[number].outcome, key=str)
            ]
        session.add([Source("the examples", "\n".join(lines))])
        session.ground([(f"facts{key}", []), ("sample", [key])])

    def _smallest(self, among: Iterable[int], count: int) -> list[int]:
        return sorted(among, key=lambda n: (len(self.examples[n].facts), n))[:count]

    def _facts(self, number: int, reads: set[Signature]) -> str:
        """The example's facts of these predicates, tagged. Each is printed once."""
        facts, texts = self.examples[number].facts, []
        for signature in dict.fromkeys(fact.signature for fact in facts):
            if signature in reads:
                if (number, signature) not in self._texts:
                    own = (_printed(fact) for fact in facts if fact.signature == signature)
                    name = _name(signature)
                    self._texts[number, signature] = "".join(f"{name}({number},{f})." for f in own)
                texts.append(self._texts[number, signature])
        return "".join(texts)

    def _program(self, rules: Sequence[Rule], is_choice: bool) -> tuple[str, set[Signature]]:
        """What bears on the outcome, tagged, and the predicates that it reads."""
        parts = list(self._statements)
        for number, rule in enumerate(rules):
            picked = [holds("pick", number)] if is_choice else []
            body = (*picked, _GUARD, *(Literal(_tagged(a), negated) for a, negated in rule.body))
            text = format_rule(Rule(_tagged(rule.head), body))
            reads = frozenset(literal.atom.signature for literal in rule.body)
            parts.append(_TaggedRule(text, frozenset([rule.head.signature]), reads))
        needed = {self.observed}.union(*(part.reads for part in parts if not part.defines))
        while new := {s for p in parts if p.defines & needed for s in p.reads} - needed:
            needed |= new
        shown = pattern(self.observed)
        derived = f"{_name(self.observed)}(E,{shown})"
        link = f"outcome(E,{shown}) :- {derived}, sampled(_k,E,_), not broken(E)."
        kept = (part.text for part in parts if part.defines & needed or not part.defines)
        return "\n".join([*kept, link]), needed


class _TaggedRule(NamedTuple):
    text: str
    defines: frozenset[Signature]
    reads: frozenset[Signature]


@lru_cache(maxsize=8)
def _statements(source: Source) -> list[_TaggedRule]:
    copier = Copier(_EXAMPLE.name, lambda signature, _: _name(signature), lambda _: [str(_GUARD)])
    parts = []
    for text in asp_excerpts.without_declarations(source):
        parsed = ParsedBackground(text, source.name)
        parts.append(
            _TaggedRule(copier.rewritten(Source(source.name, text)), parsed.defines, parsed.reads)
        )
    return parts


def _name(signature: Signature) -> str:
    return f"{signature[0].replace('-', 'not_')}_{signature[1]}"


def _tagged(each: Struct) -> Struct:
    return each if each.name in COMPARISONS else atom(_name(each.signature), _EXAMPLE, each)


_printed = lru_cache(maxsize=1 << 16)(format_term)


def _prices(candidates: Sequence[PricedRule]) -> str:
    lines = [f"candidate({number},{cost})." for number, (_, cost) in enumerate(candidates)]
    if encodings.is_replaced("las_stratified"):
        lines += [description(number, rule) for number, (rule, _) in enumerate(candidates)]
    return "\n".join(lines)


def _numbers(atoms: Iterable[Struct], name: str) -> list[int]:
    return [n for each in atoms if each.name == name for n in each.args if isinstance(n, int)]
