"""Ground the operators for one problem. clingo finds all that could happen were nothing deleted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.logic.matching import Bindings, UndefinedError, fits, ground
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, atom, holds, variables
from pysym.solvers.asp_source import Source, answer_set
from pysym.worlds.lifted.program import OperatorProgram
from pysym.worlds.lifted.steps import ADD, DEL, ENDS, POSSIBLE, Body, State, as_term
from pysym.worlds.lifted.task import AxiomGroup, FactTest, GroundOperator, GroundTask

_INSTANCE, _AIM = "pysym_instance", "pysym_aim"


class _Schema(NamedTuple):
    """A rule whose instances are wanted."""

    kind: str
    head: Struct
    body: Body
    action: Struct | None = None
    group: int = -1


def ground_task(
    program: OperatorProgram,
    state: State,
    aim: Body,
    deadline: Deadline,
    barred: Collection[Struct] = (),
) -> GroundTask:
    """The task of reaching an aim from an observation, without the `barred` actions."""
    state = program.completed(state, (literal.atom for literal in aim))
    schemas = [_Schema(POSSIBLE, x.action, _named(x.body), x.action) for x in program.preconditions]
    schemas += [_Schema(x.kind, x.fact, _named(x.body), x.action) for x in program.effects]
    schemas.append(_Schema(_AIM, atom(_AIM), _named(aim)))
    fixed = []
    for group, stratum in enumerate(program.strata):
        for head, body in stratum:
            if head.signature in program.fluents:
                state |= {head}
            elif head.signature in program.dynamic:
                schemas.append(_Schema("", head, _named(body), group=group))
            else:
                fixed.append(Rule(head, body))
    if program.has(ENDS):
        schemas.append(_Schema(ENDS, atom(_AIM), (holds(ENDS),)))
    names = [list(dict.fromkeys(_bound(each))) for each in schemas]
    rules = [x for k, each in enumerate(schemas) for x in _relaxed(program, each, k, names[k])]
    source = Source("the operators", "\n".join(map(format_rule, [*fixed, *rules])))
    instances = answer_set([source], f"{format_facts(state)}#show {_INSTANCE}/2.", None, deadline)
    ways: list[list[Bindings]] = [[] for _ in schemas]
    for _, (number, values) in instances or ():
        assert isinstance(number, int) and isinstance(values, Struct)
        ways[number].append(dict(zip(names[number], values.args[1:], strict=True)))
    return _TaskBuilder(program, state, deadline).task(schemas, ways, barred)


def _named(body: Body) -> Body:
    """With a name for each `_` of a positive literal, since its value says which fact is meant."""
    fresh = (Var(f"Some{k}") for k in count())

    def named(term: Term) -> Term:
        if isinstance(term, Struct):
            return Struct(term.name, tuple(map(named, term.args)))
        return next(fresh) if term == ANY else term

    return tuple(x if x.negated else holds(x.atom.name, *map(named, x.atom.args)) for x in body)


def _bound(schema: _Schema) -> Iterable[Var]:
    atoms = [schema.action or schema.head, *(x.atom for x in schema.body if not x.negated)]
    return (var for each in atoms for var in variables(each))


def _relaxed(
    program: OperatorProgram, schema: _Schema, number: int, names: Sequence[Var]
) -> list[Rule]:
    body = [x for x in schema.body if not x.negated or x.atom.signature not in program.dynamic]
    head = schema.head
    if schema.kind == POSSIBLE:
        head = atom(POSSIBLE, as_term(head))
    elif schema.action:
        body.append(holds(POSSIBLE, as_term(schema.action)))
    instance = atom(_INSTANCE, number, atom("values", 0, *names))
    found = [Rule(instance, tuple(body))]
    return found if schema.kind == DEL else [*found, Rule(head, (Literal(instance),))]


class _TaskBuilder:
    def __init__(self, program: OperatorProgram, state: State, deadline: Deadline) -> None:
        self._program, self._deadline = program, deadline
        first = sorted((x for x in state if x.signature in program.dynamic), key=repr)
        self._bits = {fact: 1 << place for place, fact in enumerate(first)}
        self._start = (1 << len(first)) - 1
        self._lasting = 0
        """The facts that hold at first, and that nothing deletes."""
        self._matching: dict[Struct, int] = {}
        self._by_name: dict[str, list[Struct]] = defaultdict(list)

    def task(
        self, schemas: Sequence[_Schema], ways: Sequence[list[Bindings]], barred: Collection[Struct]
    ) -> GroundTask:
        instances = []
        for schema, own in zip(schemas, ways, strict=True):
            for way in self._deadline.watch(sorted(own, key=lambda way: repr([*way.values()]))):
                with suppress(UndefinedError):
                    instances.append((schema, way, head := ground(schema.head, way)))
                    if schema.kind in (ADD, ""):
                        self._bits.setdefault(head, 1 << len(self._bits))
        lost = {head for schema, _, head in instances if schema.kind in (DEL, "")}
        self._lasting = self._start & ~sum(self._bits.get(fact, 0) for fact in lost)
        for fact in self._bits:
            self._by_name[fact.name].append(fact)
        tests: dict[str, dict[tuple[Struct, FactTest], None]] = defaultdict(dict)
        effects: dict[Struct, list[tuple[FactTest, str, int]]] = defaultdict(list)
        axioms: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for schema, way, head in self._deadline.watch(instances):
            if (test := self._test(schema.body, way)) is None:
                continue
            if schema.kind in (ADD, DEL) and schema.action:
                effects[ground(schema.action, way)].append(
                    (test, schema.kind, self._bits.get(head, 0))
                )
            elif schema.kind:
                tests[schema.kind][head, test] = None
            else:
                axioms[schema.group].append((*test, self._bits[head]))
        strata, program = self._program.strata, self._program
        operators = (
            _operator(x, test, effects[x]) for x, test in tests[POSSIBLE] if x not in barred
        )
        return GroundTask(
            list(self._bits),
            self._start,
            [
                each
                for each in operators
                if each.adds & ~each.true or each.deletes & ~each.adds or each.conditional
            ],
            [test for _, test in tests[_AIM]],
            [test for _, test in tests[ENDS]],
            [AxiomGroup(axioms[k], program.is_recursive(strata[k])) for k in sorted(axioms)],
        )

    def _test(self, body: Body, way: Bindings) -> FactTest | None:
        """What is left of a body once clingo has checked its fixed part; None if it cannot hold."""
        true = false = 0
        for pattern, negated in body:
            if pattern.signature in self._program.dynamic:
                try:
                    fact = ground(pattern, way)
                except UndefinedError:
                    return None
                if negated:
                    false |= self._bits.get(fact) or self._all_like(fact)
                else:
                    true |= self._bits[fact]
        return None if (true | self._lasting) & false else FactTest(true & ~self._lasting, false)

    def _all_like(self, pattern: Struct) -> int:
        if not any(isinstance(arg, Var | Struct) for arg in pattern.args):
            return 0
        if pattern not in self._matching:
            like = (fact for fact in self._by_name[pattern.name] if fits(pattern, fact))
            self._matching[pattern] = sum(self._bits[fact] for fact in like)
        return self._matching[pattern]


def _operator(
    action: Struct, needs: FactTest, effects: Iterable[tuple[FactTest, str, int]]
) -> GroundOperator:
    """Conditions that the precondition settles are left out, as is "if it holds" of a deletion."""
    changes: dict[FactTest, dict[str, int]] = defaultdict(lambda: {ADD: 0, DEL: 0})
    for (true, false), kind, bit in effects:
        if bit and not true & needs.false and not false & needs.true:
            settled = needs.true | bit if kind == DEL else needs.true
            changes[FactTest(true & ~settled, false & ~needs.false)][kind] |= bit
    always = changes.pop(FactTest(), {ADD: 0, DEL: 0})
    conditional = tuple((*test, each[ADD], each[DEL]) for test, each in changes.items())
    return GroundOperator(action, *needs, always[ADD], always[DEL], conditional)
