"""A background in ASP: the facts of its one answer set, as stored relations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from pysym.deadline import Deadline
from pysym.errors import LimitError
from pysym.logic.printer import format_facts, format_rule, format_term
from pysym.logic.program import Signature, unsigned
from pysym.logic.terms import Rule, Struct, Term, atom, holds, variable
from pysym.relational.knowledge.background import STUCK, Background, RuleSet, as_columns
from pysym.relational.knowledge.relations import Ids, Key, Relation, Stored
from pysym.solvers import asp_graph
from pysym.solvers.asp_source import (
    NoAnswerSetError,
    SeveralAnswerSetsError,
    Source,
    evaluate,
)

ASKED, _DERIVED, _COUNT = "_pysym_asked", "_pysym_derived", "_pysym_count"


class FactBase(Background):
    """`facts` is the answer set of `sources`, beside which clingo runs a theory."""

    dialect = "asp"

    def __init__(
        self,
        facts: Iterable[Struct],
        sources: Sequence[Source],
        constants: Mapping[str, object],
        deadline: Deadline,
    ) -> None:
        super().__init__(deadline)
        self._sources, self._constants = list(sources), constants
        self._ids: dict[Term, int] = {}
        self._terms: list[Term] = []
        self._facts: dict[Signature, list[Struct]] = defaultdict(list)
        for fact in facts:
            self._facts[fact.signature].append(fact)
        self.defined = sorted(self._facts)

    def set_examples(self, sign: str, weights: Mapping[Struct, int]) -> None:
        """Take these atoms as the "pos" or the "neg" examples."""
        groups: dict[Signature, list[Struct]] = defaultdict(list)
        for example in weights:
            groups[example.signature].append(example)
        side = self.positives if sign == "pos" else self.negatives
        side.update((signature, self._columns(atoms)) for signature, atoms in groups.items())
        for example, weight in weights.items():
            if weight != 1:
                self.weights[sign, example.signature, tuple(self.numbered(example.args))] = weight

    def relation(self, signature: Signature) -> Relation | None:
        self.deadline.check()
        facts = self._facts.get(signature)
        return Stored(signature[0], self._columns(facts)) if facts else None

    def terms(self, ids: Sequence[int]) -> list[Term]:
        if len(self._terms) < len(self._ids):
            self._terms = list(self._ids)
        return [self._terms[number - 1] for number in ids]

    def compounds(self, ids: Iterable[int]) -> dict[int, tuple[str, Key]]:
        ids = list(ids)
        pairs = [pair for pair in zip(ids, self.terms(ids), strict=True) if type(pair[1]) is Struct]
        return {
            n: (t.name, tuple(self.numbered(t.args))) for n, t in pairs if isinstance(t, Struct)
        }

    def dependants(self, targets: Iterable[Signature]) -> set[Signature]:
        if not (targets := [target for target in targets if self._mentions(target[0])]):
            return set()
        used = {each for rule in self._rules for each in rule.defines | rule.reads}
        used |= set(map(unsigned, self.defined))
        return asp_graph.dependants(self._rules, targets) | used.intersection(targets)

    def run(self, program: RuleSet, name: str, examples: Ids, final: bool = False) -> list[int]:
        atoms = self.atoms(name, examples)
        called = {literal.atom.signature for rule in program.rules for literal in rule.body}
        # A rule that nothing else reads is grounded for the examples alone, which is far cheaper.
        rules = [
            rule
            for rule in program.rules
            if rule.head.signature in called or self._mentions(rule.head.name)
        ]
        rules += [
            Rule(atom(_DERIVED, head, i), (holds(ASKED, head), *body))
            for i, (head, body) in enumerate(program.rules)
        ]
        asked = format_facts(atom(ASKED, each) for each in atoms)
        try:
            found = self._solve(rules, asked, [(_DERIVED, 2), (name, len(examples))])
        except (NoAnswerSetError, SeveralAnswerSetsError):
            if final:
                raise
            return [STUCK] * len(atoms)
        outcomes: dict[Term, int] = defaultdict(int)
        for fact in found:
            head, rule = fact.args if fact.name == _DERIVED else (fact, None)
            bits = 2 << rule | 1 if isinstance(rule, int) else 1
            outcomes[Struct(head) if isinstance(head, str) else head] |= bits
        return [outcomes[each] for each in atoms]

    def count(self, program: RuleSet, signature: Signature) -> int | None:
        goal = format_term(Struct(signature[0], tuple(map(variable, range(signature[1])))))
        counting = f"{_COUNT}(N) :- N = #count {{ {goal} : {goal} }}."
        try:
            ((_, (count,)),) = self._solve(program.rules, counting, [(_COUNT, 1)])
        except LimitError:
            return None
        return count if isinstance(count, int) else None

    def solved(self, program: RuleSet, signatures: Iterable[Signature]) -> list[Struct]:
        """The atoms of these predicates that hold beside the program."""
        return self._solve(program.rules, "", list(signatures))

    def derived(self, program: RuleSet, signatures: Sequence[Signature]) -> list[Ids] | None:
        atoms = self.solved(program, signatures)
        found = []
        for signature in signatures:
            own = [each.args for each in atoms if each.signature == signature]
            found.append(as_columns(self.numbered(chain(*own)), len(own), signature[1]))
        return found

    def _solve(self, rules: Iterable[Rule], more: str, only: list[Signature]) -> list[Struct]:
        theory = Source("the theory", "\n".join([*map(format_rule, rules), more]))
        return evaluate([*self._sources, theory], self._constants, self.deadline, only).atoms

    @cached_property
    def _rules(self) -> list[asp_graph.Dependency]:
        return [rule for _, text in self._sources for rule in asp_graph.dependencies(text)]

    def _mentions(self, name: str) -> bool:
        """Whether the name stands anywhere in the background, in whatever role."""
        word = re.compile(rf"\b{re.escape(name.removeprefix('-'))}\b")
        return any(
            name.removeprefix("-") in text and word.search(text) for _, text in self._sources
        )

    def _numbers(self, start: int) -> tuple[int, Iterable[tuple[int, float]]]:
        return len(self._ids), [(i, term) for term, i in self._ids.items() if type(term) is int]

    def _columns(self, atoms: Sequence[Struct]) -> Ids:
        flat = self.numbered(term for each in atoms for term in each.args)
        return as_columns(flat, len(atoms), len(atoms[0].args))

    def numbered(self, terms: Iterable[Term]) -> list[int]:
        ids = self._ids
        return [ids.setdefault(term, len(ids) + 1) for term in terms]
