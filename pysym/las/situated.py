"""Examples with contexts as the relational engine takes them: facts, and atoms of one head."""

import math
import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from pysym.deadline import Deadline
from pysym.las.abduction import Kinds, abduce, opening
from pysym.las.coverage import as_source, witness
from pysym.las.tallies import AnswerSet, Counting, counting_constraints
from pysym.las.task import LasTask, PartialModel
from pysym.las.together import Evidence
from pysym.logic.heads import CONSTRAINT, derivable
from pysym.logic.program import Program, Signature, atoms, complement
from pysym.logic.terms import Rule, Struct
from pysym.relational.attempts import Fit
from pysym.relational.bias.directives import Bias
from pysym.relational.examples import ContextExample, learn
from pysym.solvers import asp_source
from pysym.solvers.asp_syntax import read_program

SAMPLE = 300
"""The most examples that are abduced, or whose answer sets are studied: a few ms each."""
COUNTED = 100
"""The most on which every count and sum is tried."""
PLAIN_BODY = 4
"""Literals in a constraint without constants: two choices, and a link for each coordinate."""
ASSUMED = 20
"""Where no example excludes an atom of a head, each is taken to exclude up to so many others."""
ROUNDS = 2
"""How often constraints are learned again, from the answer sets that the last ones left."""
WHOLE_SHARE = 0.2
"""With this share of negative examples of several atoms, choice rules are tried first."""
HARD = 10
"""Beside weighted examples, one that must be covered weighs so many times the heaviest."""
_VIOLATED = Struct("_violated")


class Situated:
    """A task's programs, read once."""

    def __init__(self, task: LasTask, bias: Bias, deadline: Deadline) -> None:
        self._task, self._bias, self._deadline = task, bias, deadline
        self._background = [read_program(text, name) for name, text in task.background]
        self._contexts: dict[str, Program] = {}
        for each in deadline.watch(task.examples):
            if each.context not in self._contexts:
                self._contexts[each.context] = read_program(each.context, each.name)
        programs = [*self._background, *self._contexts.values()]
        self.rules = list(dict.fromkeys(rule for each in programs for rule in each.statements))
        self.stated = [fact for each in programs for fact in each.facts]
        self.defined = {each.signature for each in self.stated}
        self.defined |= {rule.head.signature for rule in self.rules if rule.head}
        self.read = {each.signature for rule in self.rules for each, _ in atoms(rule.body)}
        self.chosen = {rule.head.signature for rule in self.rules if rule.head and rule.chosen}
        self._local = self.above(s for each in self._contexts.values() for s in _defines(each))
        weights = [each.weight for each in task.examples if each.weight]
        self._fit: Fit = "auto" if weights else "exact"
        self._unit, self._hard = min(weights, default=1), HARD * max(weights, default=0)
        self._sample = random.Random(0).sample(task.examples, min(SAMPLE, len(task.examples)))

    def above(self, predicates: Iterable[Signature]) -> set[Signature]:
        """The predicates, and all that depends on them."""
        found, size = set(predicates), -1
        while size < (size := len(found)):
            found.update(
                rule.head.signature
                for rule in self.rules
                if rule.head and any(each.signature in found for each, _ in atoms(rule.body))
            )
        return found

    def is_plain(self, heads: Collection[Signature]) -> bool:
        """Whether the examples say outright which atoms of the heads hold, given one answer set."""
        names = {*heads, *((complement(name), arity) for name, arity in heads)}
        return (
            names.isdisjoint(self.read | self.defined)
            and not self.chosen
            and all(map(_demands, self._task.examples))
        )

    @property
    def shows_alternatives(self) -> bool:
        """Whether many examples rule out whole answer sets, as those of a puzzle do."""
        whole = sum(_demands(each) is None and bool(each.includes) for each in self._sample)
        return whole >= WHOLE_SHARE * len(self._sample)

    @cached_property
    def atoms(self) -> list[Struct]:
        """Atoms that hold in some example, from which types and constants can be told."""
        found = [*self._shared, *(a for each in self._sample for a in self._facts(each))]
        if chosen := sorted(self.above(self.chosen)):
            for each in self._sample:
                found += witness(self._task, as_source(()), each, self._deadline, chosen) or []
        return found + [a for each in self._sample for a in (*each.includes, *each.excludes)]

    def proposed(self, heads: Sequence[Signature], with_dependants: bool = False) -> list[Rule]:
        """The engine's rules for the heads. What depends on them stands as it was abduced."""
        varying = self.above(heads)
        is_direct = self.read.isdisjoint(heads) and self.defined.isdisjoint(heads)
        cases = []
        for each in self._deadline.watch(self._task.examples if is_direct else self._sample):
            if (demanded := _demands(each)) is None:
                continue
            facts = [a for a in self._facts(each) if a.signature not in varying]
            case = ContextExample(*demanded, facts, self._weight(each))
            if is_direct:
                cases.append(case)
            else:
                cases += self._abduced(each, case, heads, with_dependants)
        shared = [each for each in self._shared if each.signature not in varying]
        return [rule for head in heads for rule in self._learned(head, cases, shared, self._bias)]

    def constraints(self, rules: Sequence[Rule], with_values: bool) -> list[Rule]:
        """A constraint is a rule for "violated", whose context is an answer set beside the rules.

        An example may have many answer sets, so those that the constraints leave are added.
        """
        varying, bias = self._varying(rules), self._bias
        own = self._local | varying
        shared = [each for each in self._shared if each.signature not in own]
        if bias.is_open and not with_values:
            bodies = sorted(self.defined | varying)
            flags = bias.flags | {"enable_negation", "enable_comparisons"}
            bias = replace(bias, bodies=bodies, flags=flags)
            bias.limits = {"max_body": PLAIN_BODY, **bias.limits}
        spared, removed = dict[int, ContextExample](), list[ContextExample]()
        found, offered = list[Rule](), list[Rule]()
        for _ in range(ROUNDS):
            theory, before = as_source([*rules, *found]), len(removed)
            for number, each in enumerate(self._sample):
                model = witness(self._task, theory, each, self._deadline, sorted(own))
                if model is not None and each.positive:
                    spared[number] = ContextExample([], [_VIOLATED], model, self._weight(each))
                elif model is not None:
                    removed.append(ContextExample([_VIOLATED], [], model, self._weight(each)))
            if len(removed) == before:
                break
            learned = self._learned(_VIOLATED.signature, [*spared.values(), *removed], shared, bias)
            latest = [Rule(CONSTRAINT, r.body) if r.head == _VIOLATED else r for r in learned]
            if latest == found or any(a == _VIOLATED for r in latest for a, _ in r.body):
                break
            found = latest
            offered += [rule for rule in found if rule.head == CONSTRAINT or not offered]
        return offered

    def counting(self, rules: Sequence[Rule]) -> Counting:
        """Constraints that count or sum what is chosen, or in a task with no choice, anything."""
        bias = self._bias
        if not bias.is_open and "enable_aggregates" not in bias.flags:
            return Counting()
        varying, theory, found = self._varying(rules), as_source(rules), []
        usable = sorted(set(bias.bodies or self.defined | varying) - bias.left_out)
        for each in self._sample[:COUNTED]:
            if (model := witness(self._task, theory, each, self._deadline, usable)) is not None:
                loss = math.inf if each.weight is None else self._weight(each)
                found.append(AnswerSet(model, -loss if each.positive else self._weight(each)))
        counted, longest = varying or self._local, bias.limits.get("max_body", math.inf)

        def is_allowed(rule: Rule) -> bool:
            return rule.size <= longest and not bias.constraints.violated([rule])

        return counting_constraints(found, self.rules, counted, is_allowed, self._deadline)

    def _varying(self, rules: Sequence[Rule]) -> set[Signature]:
        heads = [each.signature for rule in rules for each in derivable(rule.head)]
        return self.above([*heads, *self.chosen])

    def _abduced(
        self,
        example: PartialModel,
        case: ContextExample,
        heads: Sequence[Signature],
        with_dependants: bool,
    ) -> Iterator[ContextExample]:
        task, varying = self._task, self.above(heads)
        evidence = Evidence(dict.fromkeys(case.includes, 1), dict.fromkeys(case.excludes, 1))
        programs = [*self._background, self._contexts[example.context]]
        rules = [rule for each in programs for rule in each.statements]
        text = opening(heads, rules, [*self._shared, *self._facts(example)], evidence, varying)
        sources = [*task.background, example.source]
        found = abduce(sources, text, evidence, varying, task.constants, self._deadline)
        if found and not found.unexplained:
            world = [a for a in found.world if with_dependants and a.signature not in heads]
            yield ContextExample(found.least, found.forbidden, [*case.context, *world], case.weight)

    def _learned(
        self, head: Signature, cases: Sequence[ContextExample], shared: Sequence[Struct], bias: Bias
    ) -> list[Rule]:
        def own(some: Iterable[Struct]) -> list[Struct]:
            return [each for each in some if each.signature == head]

        cases = [c._replace(includes=own(c.includes), excludes=own(c.excludes)) for c in cases]
        if not any(each.includes for each in cases):
            return []
        if not any(each.excludes for each in cases):
            cases = _closed(head, cases, shared)
        if not any(each.excludes for each in cases):
            return []
        if not bias.is_open:
            known = {a.signature for a in chain(shared, *(each.context for each in cases))}
            bias = replace(bias, bodies=[head, *(each for each in bias.bodies if each in known)])
        cases = [each for each in cases if each.includes or each.excludes]
        return [each.rule for each in learn(cases, shared, bias, self._fit, self._deadline)]

    def _weight(self, example: PartialModel) -> int:
        return max(1, round((example.weight or self._hard) / self._unit))

    @cached_property
    def _shared(self) -> list[Struct]:
        """What holds whatever the context."""
        task, only = self._task, sorted(self.defined - self._local)
        found = asp_source.answer_set(task.background, "", task.constants, self._deadline, only)
        if found is None:
            return [a for each in self._background for a in each.facts if a.signature in only]
        return found

    def _facts(self, example: PartialModel) -> list[Struct]:
        """The rest of some answer set without a theory; failing that, what is stated."""
        task, context = self._task, self._contexts[example.context]
        if self._is_computed:
            sources, only = [*task.background, example._replace(line=1).source], sorted(self._local)
            found = asp_source.answer_set(sources, "", task.constants, self._deadline, only)
            if found is not None:
                return found
        return [*context.facts, *self._stated_everywhere]

    @cached_property
    def _stated_everywhere(self) -> list[Struct]:
        return [a for each in self._background for a in each.facts if a.signature in self._local]

    @cached_property
    def _is_computed(self) -> bool:
        """Whether the contexts' facts are not all that differs between them."""
        has_constants = self._task.constants or any(each.constants for each in self._background)
        heads = (rule.head.signature for rule in self.rules if rule.head)
        return bool(has_constants) or not self._local.isdisjoint(heads)


def _defines(program: Program) -> set[Signature]:
    heads = (rule.head for rule in program.statements if rule.head)
    return {each.signature for each in chain(program.facts, heads)}


def _demands(example: PartialModel) -> tuple[Sequence[Struct], Sequence[Struct]] | None:
    """The atoms that must, and must not, hold. Only a negative example of one atom tells that."""
    if example.positive:
        return example.includes, example.excludes
    if len(example.includes) + len(example.excludes) == 1:
        return example.excludes, example.includes
    return None


def _closed(
    head: Signature, cases: Sequence[ContextExample], shared: Sequence[Struct]
) -> list[ContextExample]:
    """The cases, each excluding some other atoms over its own constants of the right types."""
    kinds = Kinds([], chain(shared, *((*each.includes, *each.context) for each in cases)))
    types = [kinds.values[kinds.of((head, place))] for place in range(head[1])]
    everywhere, rng, closed = {arg for each in shared for arg in each.args}, random.Random(0), []
    ranks = [{value: rank for rank, value in enumerate(values)} for values in types]
    for case in cases:
        if case.includes:
            known = everywhere.union(*(each.args for each in (*case.includes, *case.context)))
            pools = [sorted(known & rank.keys(), key=rank.__getitem__) for rank in ranks]
            drawn = (Struct(head[0], tuple(map(rng.choice, pools))) for _ in range(ASSUMED))
            others = [each for each in dict.fromkeys(drawn) if each not in case.includes]
            closed.append(case._replace(excludes=others))
    return closed
