"""Rules that the relational engine proposes for some atoms, given others as plain facts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.las.together import Evidence
from pysym.logic.printer import format_facts
from pysym.logic.program import Signature
from pysym.logic.terms import Literal, Rule, Struct
from pysym.relational.attempts import Attempts, Fit
from pysym.relational.bias.directives import Bias
from pysym.relational.bias.guards import guarded
from pysym.relational.knowledge.facts import FactBase
from pysym.relational.loop import search
from pysym.relational.search.objective import Hypothesis
from pysym.relational.search.problem import Problem, find_relations
from pysym.solvers.asp_source import Source

SPARES = 20
"""Rules of the engine's pool, beside its theory. Each is ground over the whole background."""
_GIVEN = "_given_"
"""Under this prefix the engine sees the target's own facts, as a predicate like any other."""


class EngineRules(NamedTuple):
    """Rules, each with its bits."""

    chosen: dict[Rule, float]
    spares: dict[Rule, float]
    literal_bits: float
    is_noisy: bool
    is_convincing: bool
    """Whether the chosen rules fit the atoms, and none is there for just a few."""


class EngineRun:
    """For the one predicate of the evidence, whose own `facts` may be built on by recursion."""

    def __init__(
        self,
        evidence: Evidence,
        facts: Sequence[Struct],
        bias: Bias,
        fit: Fit,
        seed: int,
        deadline: Deadline,
    ) -> None:
        (target,) = evidence.predicates
        alias = _GIVEN + target[0].removeprefix("-"), target[1]
        facts = [f._replace(name=alias[0]) if f.signature == target else f for f in facts]
        base = FactBase(facts, [Source("the facts", format_facts(facts))], {}, deadline)
        base.set_examples("pos", evidence.positives)
        base.set_examples("neg", evidence.negatives)
        bias = _for(bias, base, target, alias)
        problem = Problem(target, find_relations(bias, base, [target]), bias, base, seed)
        self._attempts, self._alias = Attempts(problem, fit), alias[0]

    def search(self) -> None:
        """Run the engine. If that is cut off, `proposal` still gives what is in hand."""
        search(self._attempts)

    def proposal(self) -> EngineRules:
        """The engine's theory, and the best of its pool."""
        attempt, problem = self._attempts.choice, self._attempts.problem
        flat, chosen = attempt.flat, self._priced(attempt.best())
        # Where the target only calls an invented predicate, the background may do the rest.
        for head, body in list(chosen):
            if len(body) == 1 and body[0].atom.args == head.args and head.name == problem.target[0]:
                name = body[0].atom.name
                own = {rule: cost for rule, cost in chosen.items() if rule.head.name == name}
                chosen |= {_renamed(rule, name, head.name): cost for rule, cost in own.items()}
        pool = sorted(flat.pool.values(), key=lambda e: (flat.examples.errors(e.covers), e.bits))
        spares = flat.hypothesis([entry.rule for entry in (*flat.chosen, *pool[:SPARES])])
        return EngineRules(
            chosen,
            {} if problem.assumed else self._priced(spares),
            problem.language.literal_bits,
            attempt is self._attempts.noisy,
            attempt.is_convincing,
        )

    def _priced(self, found: Hypothesis) -> dict[Rule, float]:
        problem = self._attempts.problem
        rules = guarded(found.program, problem.language).rules
        named = (_renamed(rule, self._alias, problem.target[0]) for rule in rules)
        pairs = zip(named, found.bits, strict=True)
        return {rule: cost for rule, cost in pairs if Literal(rule.head) not in rule.body}


def _for(bias: Bias, base: FactBase, target: Signature, alias: Signature) -> Bias:
    """The bias, for these facts. The target stays listed, so that it never becomes open."""
    if not bias.is_open:
        known = (each for each in (*bias.bodies, alias) if each in base.defined)
        bias = replace(bias, bodies=[target, *known])
    if target in bias.types:
        bias = replace(bias, types=bias.types | {alias: bias.types[target]})
    return bias


def _renamed(rule: Rule, old: str, new: str) -> Rule:
    def rename(each: Struct) -> Struct:
        return each._replace(name=new) if each.name == old else each

    return Rule(rename(rule.head), tuple(Literal(rename(a), no) for a, no in rule.body))
