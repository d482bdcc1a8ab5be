"""Abduction: what each example asks of the atoms that the learned rules derive.

The rules that depend on what is learned are taken out of the program, and their ground instances
are fetched as data. `asp/las_abduce.lp` then enumerates the possibilities of each example.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.las.dependence import Dependence
from pysym.las.programs import Piece, UnsuitedError, as_rule
from pysym.las.situations import Answers, Demands, Query, Situations, most_general
from pysym.las.task import PartialModel
from pysym.logic.heads import CONSTRAINT
from pysym.logic.printer import format_rule
from pysym.logic.program import Signature, atoms, has_interval, subterms
from pysym.logic.terms import ANY, TUPLE, Literal, Rule, Struct, Term, Var, atom, holds
from pysym.solvers import encodings

POSSIBILITIES = 300
"""The most in one situation. With more, it is quicker to select with the background itself."""

_MAY, _VIOLATED = "may'", "violated'"
_INSTANCE = most_general(("instance'", 3))
INSTANCES = Query(_INSTANCE.args, _INSTANCE)
"""Each ground rule that depends on what is learned: its head, and the two sides of its body."""

Item = tuple[int, Term]
"""An atom in a situation."""


class Possibility(NamedTuple):
    """The items, by their numbers, that the learned rules must and must not derive."""

    must: frozenset[int]
    must_not: frozenset[int]


Case = frozenset[Possibility]
"""It holds if one of its possibilities is met."""


class Need(NamedTuple):
    """Examples that are covered just if all of these cases hold."""

    cases: frozenset[Case]
    weight: int | None
    name: str


class _GroundRule(NamedTuple):
    head: Term
    pos: tuple[Term, ...]
    neg: tuple[Term, ...]


def instance_rules(
    program: list[Piece], dependence: Dependence, heads: Sequence[Rule]
) -> list[Piece]:
    """The program, with each rule that reads what is learned replaced by one that lists instances.

    `heads` derive all that a learned rule could.
    """
    learned, kept, rules = dependence.learned, [], list[Rule]()
    for piece in program:
        names = [each.signature for s in piece.statements for each, _ in atoms(s.body)]
        if any(n.startswith("-") and (n[1:], k) in learned for n, k in (*names, *piece.defines)):
            raise UnsuitedError
        if learned.isdisjoint(names):
            kept.append(piece)
            continue
        for head, body in map(as_rule, piece.statements):
            varying = [literal for literal in body if literal.atom.signature in learned]
            if any(ANY in subterms(each) or has_interval(each) for each, _ in varying):
                raise UnsuitedError
            pos, neg = (tuple(a for a, no in varying if no == sign) for sign in (False, True))
            made = _VIOLATED if head == CONSTRAINT else head
            listed = atom(_INSTANCE.name, made, Struct(TUPLE, pos), Struct(TUPLE, neg))
            fixed = [literal for literal in body if literal not in varying]
            rules.append(Rule(listed, (*(holds(_MAY, each) for each in pos), *fixed)))
            for signature in dict.fromkeys(each.signature for each in pos):
                rules += _sources(signature, heads)
    return kept + [Piece.of(rule, format_rule(rule)) for rule in dict.fromkeys(rules)]


def _sources(signature: Signature, heads: Sequence[Rule]) -> list[Rule]:
    """How an atom may come to be true: it is given, or derived by the background, or learned."""
    each = most_general(signature)
    bodies = [Literal(each), holds(_INSTANCE.name, each, Var("Pos"), Var("Neg"))]
    rules = [Rule(each, (body,)) for body in bodies]
    rules += [rule for rule in heads if rule.head.signature == signature]
    return [Rule(atom(_MAY, head), body) for head, body in rules]


class Abducer:
    """`instances` answers `INSTANCES`. `heads` are the predicates that may be learned."""

    def __init__(
        self,
        situations: Situations,
        instances: Answers,
        heads: Collection[Signature],
        deadline: Deadline,
    ) -> None:
        self.items = defaultdict[Item, int](count().__next__)
        """The number of each item that some possibility speaks of."""
        self._situations, self._heads, self._deadline = situations, heads, deadline
        self._own, self._shared = (self._by_owner(part.T.tolist()) for part in instances)
        self._solved: dict[str, list[list[Struct]]] = {}

    def needs(self, examples: Iterable[PartialModel]) -> list[Need]:
        """What each example needs. Examples that are alike but for their names count as one."""
        known: dict[object, frozenset[Case]] = {}
        needs = []
        for example in self._deadline.watch(examples):
            situations = self._situations.of(example)
            key = example.includes, example.excludes, example.positive, *situations
            if key not in known:
                cases = [frozenset(self._possibilities(example, each)) for each in situations]
                known[key] = frozenset([frozenset().union(*cases)] if example.positive else cases)
            needs.append(Need(known[key], example.weight, example.name))
        return merged(needs)

    def _by_owner(self, rows: list[list[int]]) -> dict[int, list[_GroundRule]]:
        found, terms = defaultdict[int, list[_GroundRule]](list), self._situations.terms
        for owner, *parts in sorted(rows, key=lambda row: [terms.texts[n] for n in row[1:]]):
            head, pos, neg = map(terms.term, parts)
            assert isinstance(pos, Struct) and isinstance(neg, Struct)
            found[owner].append(_GroundRule(head, pos.args, neg.args))
        return found

    def _possibilities(self, example: PartialModel, situation: int) -> list[Possibility]:
        def numbered(*sides: Iterable[Term]) -> Possibility:
            return Possibility(*(frozenset([self.items[situation, a] for a in s]) for s in sides))

        demands = self._situations.demands(example, situation)
        rules = self._own[situation] + self._shared[self._situations.groups[situation]]
        if example.positive and not rules:
            wanted, unwanted, true = demands
            return [numbered(wanted - true, unwanted)] if true.isdisjoint(unwanted) else []
        numbers = defaultdict[Term, int](count().__next__)
        facts = self._facts(rules, demands, numbers) + ("" if example.positive else "negative.")
        if facts not in self._solved:
            options = ["--heuristic=Domain", "--enum-mode=domRec"]
            self._solved[facts] = encodings.answer_sets(
                "las_abduce", facts, POSSIBILITIES + 1, options
            )
        if len(self._solved[facts]) > POSSIBILITIES:
            raise UnsuitedError
        named: dict[Term, Term] = {number: each for each, number in numbers.items()}
        return [
            numbered(
                *([named[a.args[0]] for a in model if a.name == s] for s in Possibility._fields)
            )
            for model in self._solved[facts]
        ]

    def _facts(self, rules: list[_GroundRule], demands: Demands, numbers: dict[Term, int]) -> str:
        """The instance of the encoding. Atoms are numbered, so that like examples give one text."""
        facts = [f"includes({numbers[each]})." for each in sorted(demands.includes, key=repr)]
        excluded = [*sorted(demands.excludes, key=repr), _VIOLATED]
        facts += [f"excludes({numbers[each]})." for each in excluded]
        for place, (head, pos, neg) in enumerate(rules):
            facts.append(f"rule({place},{numbers[head]}).")
            facts += [f"pos({place},{numbers[each]})." for each in pos]
            facts += [f"neg({place},{numbers[each]})." for each in neg]
        for each, number in numbers.items():
            if each in demands.true:
                facts.append(f"given({number}).")
            elif (each.signature if isinstance(each, Struct) else (each, 0)) in self._heads:
                facts.append(f"abducible({number}).")
        return " ".join(facts)


def merged(needs: Iterable[Need]) -> list[Need]:
    """One need for those with the same cases. It is required if any of them is."""
    found: dict[frozenset[Case], Need] = {}
    for need in needs:
        known = found.setdefault(need.cases, need)
        if known is not need and known.weight is not None:
            if need.weight is None:
                found[need.cases] = need
            else:
                found[need.cases] = Need(need.cases, known.weight + need.weight, known.name)
    return list(found.values())


def renumbered(needs: Iterable[Need], numbers: Sequence[int]) -> list[Need]:
    """The needs over groups of items that are derived together. -1 is for those that never are."""
    new, never = numbers.__getitem__, frozenset([-1])

    def case(possibilities: Case) -> Case:
        each = (
            Possibility(frozenset(map(new, must)), frozenset(map(new, must_not)) - never)
            for must, must_not in possibilities
        )
        return frozenset(p for p in each if -1 not in p.must and p.must.isdisjoint(p.must_not))

    return merged(Need(frozenset(map(case, cases)), weight, name) for cases, weight, name in needs)
