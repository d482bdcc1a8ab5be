"""The engine's door for other learners: rules from examples that each have a context.

The context is a hidden first column of the examples and of the relations that contexts state. It
has a type of its own and is never a new variable, so no rule can join one example to another.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from pysym.core.theory import ScoredRule
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.errors import InputError
from pysym.logic.body_aggregates import aggregate_in
from pysym.logic.printer import format_facts
from pysym.logic.program import Signature
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, atom, holds
from pysym.relational.attempts import Attempts, Fit
from pysym.relational.bias.directives import Bias
from pysym.relational.bias.guards import guarded
from pysym.relational.choice import choose
from pysym.relational.knowledge.background import RuleSet
from pysym.relational.knowledge.facts import FactBase
from pysym.relational.knowledge.relations import Ids, Relation
from pysym.relational.loop import search
from pysym.relational.search.problem import Problem, find_relations
from pysym.solvers.asp_source import Source

_CONTEXT, _HERE = "_pysym_context", Var("Context")


class ContextExample(NamedTuple):
    """Atoms that must, and must not, follow from some facts of their own and the shared ones."""

    includes: Sequence[Struct] = ()
    excludes: Sequence[Struct] = ()
    context: Sequence[Struct] = ()
    weight: int = 1
    """How many times an error on one of its atoms counts."""


def learn(
    examples: Sequence[ContextExample],
    shared: Iterable[Struct] = (),
    bias: Bias | None = None,
    fit: Fit = "auto",
    deadline: Deadline = NEVER,
) -> list[ScoredRule]:
    """The cheapest rules found for each included predicate, with the counts that clingo gives."""
    bias = bias or Bias()
    contexts = _Contexts(examples, list(shared))
    targets = sorted(contexts.positives)
    relations, learned = find_relations(bias, contexts, targets), []
    for name, arity in targets:
        if (name, arity) not in contexts.negatives:
            raise InputError(f"no example excludes an atom of {name}/{arity}")
        attempts = Attempts(problem := Problem((name, arity), relations, bias, contexts), fit)
        contexts.deadline = deadline
        with suppress(TimeUpError):
            search(attempts)
        contexts.deadline = NEVER
        found = choose(attempts.choice).hypothesis
        program = guarded(found.program, problem.language)
        sides = [contexts.run(program, name, side) for side in contexts.examples((name, arity))]
        for place, (rule, bits) in enumerate(zip(program.rules, found.bits, strict=True)):
            support, errors = (sum(o > 0 and bool(o & 2 << place) for o in side) for side in sides)
            if rule.head.signature == (name, arity):
                learned.append(ScoredRule(rule, bits, support, errors))
            else:
                learned.append(ScoredRule(rule, bits, None, None))
    return learned


class _Contexts(FactBase):
    """All the contexts as one background, in which each of their facts names its context."""

    has_contexts = True

    def __init__(self, examples: Sequence[ContextExample], shared: Sequence[Struct]) -> None:
        own = {fact.signature for each in examples for fact in each.context}
        own |= {fact.signature for each in examples for fact in (*each.includes, *each.excludes)}
        self._shared = {fact.signature for fact in shared} - own
        everywhere = [fact for fact in shared if fact.signature in own]
        facts = [fact for fact in shared if fact.signature not in own]
        sides: dict[str, dict[Struct, int]] = {"pos": {}, "neg": {}}
        for number, (includes, excludes, context, weight) in enumerate(examples):
            name = atom(_CONTEXT, number)
            facts += [_within(name, fact) for fact in (*context, *everywhere)]
            sides["pos"].update((_within(name, each), weight) for each in includes)
            sides["neg"].update((_within(name, each), weight) for each in excludes)
        names = [atom(_CONTEXT, atom(_CONTEXT, number)) for number in range(len(examples))]
        super().__init__(facts, [Source("the contexts", format_facts(facts + names))], {}, NEVER)
        self.defined = sorted({*self._shared, *(_plain(each) for each in self.defined)})
        for sign, weights in sides.items():
            self.set_examples(sign, weights)
        self.positives = {_plain(target): ids for target, ids in self.positives.items()}
        self.negatives = {_plain(target): ids for target, ids in self.negatives.items()}
        self.weights = {(s, _plain(target), k): w for (s, target, k), w in self.weights.items()}

    def relation(self, signature: Signature) -> Relation | None:
        if signature in self._shared:
            return super().relation(signature)
        if found := super().relation((_CONTEXT + signature[0], signature[1] + 1)):
            found.name, found.in_context = signature[0], True
        return found

    def dependants(self, targets: Iterable[Signature]) -> set[Signature]:
        return set(targets).intersection(self.defined)

    def run(self, program: RuleSet, name: str, examples: Ids, final: bool = False) -> list[int]:
        rules = tuple(
            Rule(_within(_HERE, head), (holds(_CONTEXT, _HERE), *map(self._placed, body)))
            for head, body in program.rules
        )
        return super().run(RuleSet(rules), _CONTEXT + name, examples, final)

    def _placed(self, literal: Literal) -> Literal:
        if found := aggregate_in(literal):
            placed = found._replace(condition=tuple(map(self._placed, found.condition)))
            return placed.compared(literal.atom.name, literal.atom.args[1])
        if literal.atom.signature in self._shared or literal.atom.name in COMPARISONS:
            return literal
        return literal._replace(atom=_within(_HERE, literal.atom))


def _within(context: Term, fact: Struct) -> Struct:
    return Struct(_CONTEXT + fact.name, (context, *fact.args))


def _plain(signature: Signature) -> Signature:
    name, arity = signature
    return (name.removeprefix(_CONTEXT), arity - 1) if name.startswith(_CONTEXT) else signature
