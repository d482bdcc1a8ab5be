"""The rules that may be written for one target, and what each costs."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from pysym.core import bits, bitsets
from pysym.core.select import admits
from pysym.logic.terms import Rule, Struct, variable
from pysym.logic.unification import RuleOutline
from pysym.relational.bias.allowed import allowed
from pysym.relational.bias.bodies import (
    Body,
    Goal,
    Spelled,
    from_first_variable,
    in_call_order,
    is_constant,
    is_local,
    lift,
)
from pysym.relational.bias.directives import Bias
from pysym.relational.bias.types import CONTEXT, fits
from pysym.relational.knowledge.background import Background
from pysym.relational.knowledge.relations import Comparison, Computed, Relation, Stored
from pysym.solvers import encodings

MAX_VARS, MAX_BODY = 6, 10
"""The limits on a rule where the bias sets none."""
WIDE = 5
"""Past this arity, a goal has few bound arguments and gets constants after the join."""
_FURTHER_GOALS = 400
"""The most goals of such a relation with three or more: about what one of arity 5 has in all."""
_FEW_VALUES = 24
"""A head argument with more values is taken for an identity, which a constant would memorise."""
_ON_IDS = 12
"""A threshold on things' numbers costs so many times more: data is often sorted by class."""
_UNKNOWN_VALUES = 256
"""How many values a type is taken to have if no stored relation shows them."""

Types = tuple[str | None, ...]
Order = tuple[float, int, tuple[int, ...]]
"""A sort key for joins: answers a call, the relation, and its bound arguments."""


class GoalPattern:
    """A way to apply a relation to some variables. Its other arguments are local."""

    __slots__ = ("_like", "_orders", "fresh", "goal", "mask", "top")

    def __init__(self, goal: Goal, like: "GoalPattern | None" = None) -> None:
        """A pattern with constants takes its order from the one that it is `like`."""
        self.goal, self._like, self._orders = goal, like, dict[int, Order | None]()
        self.mask = sum({1 << arg for arg in goal.args if arg >= 0})
        self.top = self.mask.bit_length()
        """The number of variables that must exist for it."""
        fresh = {arg: goal.relation.types[i] for i, arg in enumerate(goal.args) if is_local(arg)}
        self.fresh: Types = tuple(fresh.values())
        """The types of its local variables."""

    def order(self, count: int) -> Order | None:
        """Its place among the joins that the first `count` variables allow: cheapest first.

        Adding joins in this order gives each rule one derivation, and the narrowest tables.
        None if the goal is no such join, or may mean something else when called earlier.
        """
        if self._like:
            return self._like.order(count)
        if count not in self._orders:
            relation, args = self.goal[:2]
            mode = self.goal.mode(count)
            is_joined = not self.mask or self.mask & bitsets.full(count)
            is_pure = isinstance(relation, Stored) or count >= self.top
            self._orders[count] = None
            if is_joined and is_pure and set(relation.inputs or ()) <= set(mode):
                known = tuple(arg if i in mode else -1 for i, arg in enumerate(args))
                self._orders[count] = round(relation.fanout(mode), 1), relation.rank, known
        return self._orders[count]


class Language:
    def __init__(
        self, head: Stored, relations: Sequence[Relation], bias: Bias, background: Background
    ) -> None:
        """`head` holds the examples' arguments, and the target's types and directions."""
        self.head, self.bias, self.background = head, bias, background
        self.allowed = allowed(bias, relations)
        self.relations = relations = [each for each in relations if self.allowed.has(each)]
        widest = max((relation.arity for relation in relations), default=1)
        hidden, shown = int(head.in_context), head.signature[1]
        roomy = max(MAX_VARS, shown + widest - 1, shown + 2)
        self.max_vars = hidden + bias.limits.get("max_vars", roomy)
        self.max_body = bias.limits.get("max_body", MAX_BODY)
        features = self.allowed.features
        self.negation, self.inequality = bool(self.allowed.negatable), "inequality" in features
        self.recursion, self.invention = "recursion" in features, "invention" in features
        self.has_patterns, self.aggregates = "patterns" in features, "aggregates" in features
        self._any_constant = "constants" in features or "magic_value_all" in bias.flags
        self._any_number = "comparisons" in features
        self.has_constants = self._any_constant or bool(bias.constant_types or bias.constant_places)
        self.compares = self._any_number or bool(bias.numeric_types)
        self.has_values = self.has_constants or self.compares
        self.has_extras = self.has_values or self.allowed.has_surcharges
        """Whether some literals cost more than others."""
        self.whole = widest <= WIDE
        """Whether `patterns` leaves nothing out."""
        self.comparisons = {
            name: Comparison(name, background.numbers) for name in ("=", "!=", "<", "<=", ">=")
        }
        everything = bitsets.full(head.arity)
        self.must_bind = everything & ~hidden
        """The head's variables that a positive goal has to mention."""
        if "non_datalog" in bias.flags and background.dialect != "asp":
            self.must_bind &= bias.constraints.required
        self._inputs = range(head.arity) if head.inputs is None else head.inputs
        self.outputs = everything & ~bitsets.union(1 << v for v in self._inputs)
        # A variable is named among those of its type. The head's bits say how long the body is.
        spare = max(0, self.max_vars - head.arity)
        spellings = sum(
            math.prod(
                spare + sum(fits(kind, own) for own in head.types)
                for kind in relation.types
                if kind != CONTEXT
            )
            for relation in relations
        )
        self.literal_bits = bits.choice(max(spellings, self.max_body + 1))
        """Every literal costs the same, so the fewest bits are also the fewest literals."""
        if self.negation:
            self.literal_bits += 1
        self._type_limits = {
            kind: bias.constraints.type_limit(kind, head.types, self.max_vars)
            for kind in dict.fromkeys(k for r in (head, *relations) for k in r.types if k)
        }
        self.limits_types = any(
            head.types.count(kind) < limit < self.max_vars
            for kind, limit in self._type_limits.items()
        )
        self.asks_clingo = bias.constraints.opaque or encodings.is_replaced("select")
        """Whether only the solver can tell, rule by rule, what may be chosen."""
        self.tells_twins_apart = self.asks_clingo or bool(bias.barred_rules)
        """Whether one of two rules that cover the same examples may be allowed, and one not."""
        self.checks_whole_rules = bool(
            self.tells_twins_apart
            or self.outputs
            or self.limits_types
            or "max_magic" in bias.limits
        )
        self.patterns = cache(self._patterns)
        self.value_bits = cache(self._value_bits)
        self.has_room = cache(self._has_room)
        self.binds = cache(self._binds)

    def varied(self, head: Stored, relations: Sequence[Relation], bias: Bias) -> "Language":
        """Another language whose literals cost the same, so that its theories compare with ours."""
        other = type(self)(head, relations, bias, self.background)
        other.literal_bits = self.literal_bits
        return other

    def _patterns(self, types: Types, since: int) -> list[GoalPattern]:
        """Each way to apply a relation to these variables that uses one from `since` on."""
        found = []
        for relation in self.relations:
            for args in self._arguments(relation, types, since):
                pattern = GoalPattern(Goal(relation, args))
                if self.has_room(types + self._never_constants(pattern)):
                    found.append(pattern)
        shapes = [(p.goal.relation.name, p.goal.exposed(len(types)).args) for p in found]
        banned = self.bias.constraints.banned(shapes)
        return [
            pattern for pattern, shape in zip(found, shapes, strict=True) if shape not in banned
        ]

    def _arguments(self, relation: Relation, types: Types, since: int) -> Iterator[tuple[int, ...]]:
        choices = [[v for v, kind in enumerate(types) if fits(kind, t)] for t in relation.types]
        for position, each in enumerate(choices):
            if position not in (relation.inputs or ()):
                each.append(-1)
        if not since and self._stands_alone(relation) and all(-1 in each for each in choices):
            yield from _name_locals((-1,) * relation.arity, relation.types)
        if max((v for each in choices for v in each), default=-1) < since:
            return
        combinations = itertools.product(*choices) if relation.arity <= WIDE else _sparse(choices)
        for args in combinations:
            if max(args) >= since:
                yield from _name_locals(args, relation.types) if -1 in args else [args]

    def _stands_alone(self, relation: Relation) -> bool:
        """Whether a goal with no bound argument is worth having: it may feed another's input."""
        if not relation.arity or relation.inputs == ():
            return True
        return (
            relation.arity == 1
            and relation.inputs is None
            and any(
                other.arity > 1 and (isinstance(other, Computed) or len(other.inputs or ()) > 1)
                for other in self.relations
            )
        )

    def _never_constants(self, pattern: GoalPattern) -> Types:
        """The types of the pattern's own variables, but for those that may yet become constants."""
        if not self.has_constants:
            return pattern.fresh
        places = self.constant_places(pattern.goal)
        return tuple(kind for i, kind in enumerate(pattern.fresh) if i not in places)

    def constant_places(self, goal: Goal) -> list[int]:
        """Which of the goal's own variables, counted from 0, a constant may stand for."""
        own = [(position, -1 - arg) for position, arg in enumerate(goal.args) if is_local(arg)]
        barred = {i for position, i in own if not self.takes_constant(goal.relation, position)}
        return sorted({i for _, i in own} - barred)

    def _has_room(self, types: Types) -> bool:
        """Whether a rule may have variables of these types."""
        return len(types) <= self.max_vars and all(
            types.count(kind) <= self._type_limits[kind] for kind in set(types) if kind
        )

    def takes_constants(self, kind: str | None) -> bool:
        """Whether a constant may stand for a variable of this type."""
        return self._any_constant or kind in self.bias.constant_types

    def takes_constant(self, relation: Relation, position: int) -> bool:
        """Whether a constant may stand in this argument."""
        return self.takes_constants(relation.types[position]) or self._is_magic(relation, position)

    def _is_magic(self, relation: Relation, position: int) -> bool:
        return (relation.name, position - relation.in_context) in self.bias.constant_places

    def head_takes_constants(self, position: int) -> bool:
        """Unless the bias says so, only an argument that is a kind of label, never an identity."""
        if self.head.types[position] in self.bias.constant_types or self._is_magic(
            self.head, position
        ):
            return True
        values = len(self.head.domains[position])
        examples = self.head.tuples.shape[1]
        return (
            self._any_constant
            and self.head.types[position] != CONTEXT
            and self.head.signature[1] > 1
            and values <= _FEW_VALUES
            and (values * values <= examples / 2 or values == 1)
        )

    def is_numeric(self, kind: str | None) -> bool:
        """Whether variables of this type may be compared by size."""
        return self._any_number or kind in self.bias.numeric_types

    def _value_bits(self, kind: str | None) -> float:
        """Name one constant of a type."""
        columns = [
            relation.domains[position]
            for relation in (self.head, *self.relations)
            if isinstance(relation, Stored)
            for position, other in enumerate(relation.types)
            if fits(kind, other)
        ]
        return 1 + bits.choice(len(set().union(*columns)) if columns else _UNKNOWN_VALUES)

    @cached_property
    def _identities(self) -> set[str | None]:
        """With no bias, the types whose values are things with attributes, not amounts."""
        stored = [r for r in self.relations if isinstance(r, Stored) and self.bias.is_open]
        shown = [each.types[each.in_context :] for each in stored]
        properties = Counter(types[0] for types in shown if len(types) == 1)
        subjects = {types[0] for types in shown if len(set(types)) > 1}
        return subjects | {kind for kind, count in properties.items() if count > 1}

    def extra_bits(self, goal: Goal, types: Types) -> float:
        """What a goal's constants, threshold and predicate cost, on top of the literal."""
        if isinstance(goal.relation, Comparison):
            valued = goal.threshold is not None or is_constant(goal.args[-1])
            kind = types[goal.args[0]]
            times = _ON_IDS if goal.threshold is not None and kind in self._identities else 1
            return times * self.value_bits(kind) if valued else 0.0
        kinds = zip(goal.args, goal.relation.types, strict=True)
        constants = sum(self.value_bits(kind) for arg, kind in kinds if is_constant(arg))
        if isinstance(goal.relation, Spelled):
            constants += goal.relation.own_bits
        return constants + self.allowed.surcharge(goal.relation, goal.negated)

    def types_of(self, body: Iterable[Goal], first: Types = ()) -> Types:
        """The types of a rule's variables, given those of the first: by default the head's."""
        types = dict(enumerate(first or self.head.types))
        for goal in body:
            for arg, kind in zip(goal.args, goal.relation.types, strict=False):
                if arg >= 0:
                    types.setdefault(arg, kind)
        return tuple(types[index] for index in range(len(types)))

    def rule_bits(self, body: Body) -> float:
        """The code length of a rule, its head included."""
        types = self.types_of(body)
        literals = 1 + sum(not goal.is_binding for goal in body)
        return literals * self.literal_bits + sum(self.extra_bits(goal, types) for goal in body)

    def rule(self, body: Body) -> Rule:
        """The target's rule with this body. A context is not shown."""
        shown = range(self.head.arity - self.head.signature[1], self.head.arity)
        return lift(Struct(self.head.name, tuple(map(variable, shown))), body, self.background)

    def _binds(self, goal: Goal) -> int:
        """The head's variables to which a goal can give a value."""
        if goal.is_binding:
            return 1 << goal.args[0] & self.must_bind
        if goal.is_filter:
            return 0
        inputs = goal.relation.inputs or ()
        given = [a for i, a in enumerate(goal.args) if i not in inputs or a in self._inputs]
        if _reads(goal):
            given = [a for i, a in enumerate(goal.args) if i not in inputs]
        return bitsets.union(1 << arg for arg in given if arg >= 0) & self.must_bind

    def offers(self, joins: Body, types: Types, goal: Goal) -> bool:
        """Whether a goal that fits the types may follow these joins. Modes allow fewer."""
        return True

    def admits(self, body: Body) -> bool:
        """The checks that need the whole rule."""
        constants = sum(is_constant(arg) for goal in body for arg in goal.args)
        if constants > self.bias.limits.get("max_magic", constants):
            return False
        if self.outputs and in_call_order(body, self._inputs) is None:
            return False
        return not (self.tells_twins_apart or self.limits_types) or not self.forbids(
            [self.rule(body)]
        )

    def forbids(self, rules: Sequence[Rule]) -> bool:
        """Whether the bias's constraints, or those of the selection, rule out these clauses."""
        if any(each.is_within(RuleOutline.of(r)) for each in self.bias.barred_rules for r in rules):
            return True
        return bool(self.bias.constraints.violated(rules)) or not all(map(admits, rules))

    def in_reading_order(self, body: Body) -> Body:
        """The body as it is printed. One that computes keeps its order, as far as it can run."""
        if any(map(_reads, body)):  # an aggregate over an unbound key would sum up everything
            return in_call_order(body, ()) or (*sorted(body, key=_reads),)
        if self.outputs or any(isinstance(goal.relation, Computed) for goal in body):
            return in_call_order(body, self._inputs) or body
        return from_first_variable(body, self.head.arity)


def _reads(goal: Goal) -> bool:
    return isinstance(goal.relation, Spelled) and bool(goal.relation.reads)


def _sparse(choices: Sequence[Sequence[int]]) -> Iterator[tuple[int, ...]]:
    """The argument tuples with one or two optional positions bound, and more while they are few."""
    optional = [i for i, each in enumerate(choices) if -1 in each]
    bindable = [i for i in optional if len(choices[i]) > 1]

    def with_bound(count: int) -> Iterator[tuple[int, ...]]:
        for bound in itertools.combinations(bindable, count):
            yield from itertools.product(
                *(
                    [-1] if i in optional and i not in bound else [v for v in each if v >= 0]
                    for i, each in enumerate(choices)
                )
            )

    for count in (0, 1, 2):
        yield from with_bound(count)
    room = _FURTHER_GOALS
    for count in range(3, len(bindable) + 1):
        further = list(itertools.islice(with_bound(count), room + 1))
        if (room := room - len(further)) < 0:
            return
        yield from further


def _name_locals(args: tuple[int, ...], types: Types) -> list[tuple[int, ...]]:
    """Number the open positions -1, -2, ... in each way, with repeats where the types agree."""
    named: list[tuple[int, ...]] = [()]
    for position, arg in enumerate(args):
        if arg >= 0:
            named = [(*start, arg) for start in named]
            continue
        alike = [i for i in range(position) if args[i] < 0 and fits(types[i], types[position])]
        if len(args) > WIDE:
            alike = []
        named = [
            (*start, local)
            for start in named
            for local in dict.fromkeys([min((0, *start)) - 1, *(start[i] for i in alike)])
        ]
    return named
