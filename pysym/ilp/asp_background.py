"""An `.lp` background: its one answer set, as stored relations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.ilp.background import Background, Program, as_columns
from pysym.ilp.relations import Ids, Relation, Stored
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import Rule, Struct, Term, atom, holds
from pysym.logic.translate import Signature
from pysym.solvers.asp_source import Source, evaluate, join

_ASKED, _DERIVED = "_pysym_asked", "_pysym_derived"


class AspBackground(Background):
    dialect = "asp"

    def __init__(
        self,
        background: Sequence[Source],
        examples: Sequence[Source],
        constants: Mapping[str, object],
        deadline: Deadline,
    ) -> None:
        super().__init__(deadline)
        self._sources, self._constants = [*background, *examples], constants
        overrides = "".join(f"#const {k}={v}. [override]\n" for k, v in constants.items())
        self.text = join(background) + overrides
        self._ids: dict[Term, int] = {}
        self._facts: dict[Signature, list[Struct]] = defaultdict(list)
        result = evaluate(self._sources, constants, deadline)
        for fact in result.atoms:
            self._facts[fact.signature].append(fact)
        self.positives = self._examples("pos")
        self.negatives = self._examples("neg")
        self.defined = sorted(self._facts)
        targets = {f"{name}/{arity}" for name, arity in self.positives}
        for indicator, where in result.undefined.items():
            if indicator not in targets:
                self.undefined(indicator, where)

    def relation(self, signature: Signature) -> Relation | None:
        facts = self._facts.get(signature)
        return Stored(signature[0], self._columns(facts)) if facts else None

    def terms(self, ids: Sequence[int]) -> list[Term]:
        known = list(self._ids)
        return [known[number - 1] for number in ids]

    def run(self, program: Program, name: str, examples: Ids) -> list[int]:
        atoms = self.atoms(name, examples)
        called = {literal.atom.signature for rule in program.rules for literal in rule.body}
        # Rules that nothing calls are grounded for the examples alone, which is far cheaper.
        rules = [rule for rule in program.rules if rule.head.signature in called]
        rules += [
            Rule(atom(_DERIVED, head, i), (holds(_ASKED, head), *body))
            for i, (head, body) in enumerate(program.rules)
        ]
        text = "\n".join(map(format_rule, rules)) + format_facts(atom(_ASKED, a) for a in atoms)
        found = evaluate(
            [*self._sources, Source("theory", text)],
            self._constants,
            self.deadline,
            only=[(_DERIVED, 2), (name, len(examples))],
        )
        outcomes: dict[Term, int] = defaultdict(int)
        for fact in found.atoms:
            head, rule = fact.args if fact.name == _DERIVED else (fact, None)
            bits = 2 << rule | 1 if isinstance(rule, int) else 1
            outcomes[Struct(head) if isinstance(head, str) else head] |= bits
        return [outcomes[each] for each in atoms]

    def _numbers(self, start: int) -> tuple[int, Iterable[tuple[int, float]]]:
        return len(self._ids), [(i, term) for term, i in self._ids.items() if type(term) is int]

    def _examples(self, sign: str) -> dict[Signature, Ids]:
        groups: dict[Signature, list[Struct]] = defaultdict(list)
        for fact in self._facts.pop((sign, 1), []):
            example = Struct(fact.args[0]) if isinstance(fact.args[0], str) else fact.args[0]
            if not isinstance(example, Struct) or not example.name:
                raise InputError(f"{fact}: an example is an atom, as in {sign}(name(a,b))")
            groups[example.signature].append(example)
        return {signature: self._columns(atoms) for signature, atoms in groups.items()}

    def _columns(self, atoms: Sequence[Struct]) -> Ids:
        ids = self._ids
        flat = [ids.setdefault(term, len(ids) + 1) for each in atoms for term in each.args]
        return as_columns(flat, len(atoms), len(atoms[0].args))
