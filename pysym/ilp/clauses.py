"""Clauses that run from the head's inputs to its outputs, as Prolog would run them.

A clause is a node in a trie of goal sequences, so clauses that start alike share their rows.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from pysym.ilp.goals import Body, Goal, constant, is_constant, width
from pysym.ilp.language import Language, Types, fits
from pysym.ilp.meter import Meter
from pysym.ilp.relations import Comparison, Key, Mode, Relation

_OPEN = 999
"""In place of a variable that has no value yet."""
_MAX_CACHED = 1_000_000


class Space:
    """The clauses for a head that is called with `inputs` bound."""

    def __init__(self, language: Language, meter: Meter, inputs: Mode, head: Relation) -> None:
        self.language, self.meter, self.inputs, self.head = language, meter, inputs, head
        self.types, self.arity = head.types, head.arity
        self.outputs = tuple(v for v in range(self.arity) if v not in inputs)
        self.caches: list[dict[Key, list[Key]]] = []
        self.cached = 0
        self.empty = Clause(self, None, None)

    def clause(self, goals: Iterable[Goal]) -> "Clause | None":
        """The goals in a standard order that can run: tests first, recursive calls last."""
        waiting, clause, head = list(goals), self.empty, self.head
        names = {v: v for v in self.inputs}
        self.meter.add(4 * len(waiting) ** 2)
        while waiting:
            ready = []
            for place, goal in enumerate(waiting):
                known = tuple([names.get(arg, arg if arg < 0 else _OPEN) for arg in goal.args])
                if self._can_run(goal, known):
                    rank = (
                        goal.relation is head,
                        _OPEN in known,
                        goal.relation.rank,
                        known,
                        goal.negated,
                    )
                    ready.append((rank, place))
            if not ready:
                return None
            goal = waiting.pop(min(ready)[1])
            fresh = max(self.arity - 1, *names.values(), -1) + 1
            for arg in goal.args:
                if arg >= 0 and arg not in names:
                    names[arg], fresh = (arg, fresh) if arg < self.arity else (fresh, fresh + 1)
            clause = clause.then(goal._replace(args=tuple([names.get(a, a) for a in goal.args])))
        return clause

    def _can_run(self, goal: Goal, known: Key) -> bool:
        if _OPEN not in known:
            return True
        inputs = self.inputs if goal.relation is self.head else goal.relation.inputs
        free = [arg for arg, name in zip(goal.args, known, strict=True) if name == _OPEN]
        if goal.negated or len(set(free)) < len(free):
            return False
        if inputs is None:
            return len(free) < len(known) or len(known) == 1
        return all(known[position] != _OPEN for position in inputs)

    def trim(self) -> None:
        """Forget the cached rows once they are many."""
        if self.cached > _MAX_CACHED:
            for cache in self.caches:
                cache.clear()
            self.cached = 0


class Clause:
    def __init__(self, space: Space, parent: "Clause | None", goal: Goal | None) -> None:
        self.space, self.parent = space, parent
        self.body: Body = (*parent.body, goal) if parent and goal else ()
        self.size = 1 + sum(not each.is_binding for each in self.body)
        before = parent.bound if parent else space.inputs
        args = goal.args if goal else ()
        self.bound: tuple[int, ...] = before + tuple(a for a in args if a >= 0 and a not in before)
        """The variable at each place of a row."""
        self.is_call = bool(goal and goal.relation is space.head)
        self.calls: int = (parent.calls if parent else 0) + self.is_call
        self.mode = tuple(i for i, arg in enumerate(args) if arg < 0 or arg in before)
        self._children: dict[Goal, Clause] = {}
        self._rows: dict[Key, list[Key]] = {}
        space.caches.append(self._rows)

    def then(self, goal: Goal) -> "Clause":
        if goal not in self._children:
            self._children[goal] = Clause(self.space, self, goal)
        return self._children[goal]

    def getter(self, args: Sequence[int]) -> Callable[[Key], Key]:
        """A function from a row to the values of these arguments."""
        if any(map(is_constant, args)):
            parts = [
                (constant(a), -1) if is_constant(a) else (0, self.bound.index(a)) for a in args
            ]
            return lambda row: tuple([value or row[place] for value, place in parts])
        places = [self.bound.index(arg) for arg in args]
        if len(places) > 1:
            return itemgetter(*places)
        return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))  # type: ignore[return-value]

    @cached_property
    def key(self) -> Callable[[Key], Key]:
        """From a row before the last goal to the arguments that the goal is called with."""
        args = self.body[-1].args
        return self.getter([args[i] for i in (self.space.inputs if self.is_call else self.mode)])

    @cached_property
    def result(self) -> Callable[[Key], Key]:
        return self.getter(self.space.outputs)

    def extensions(self, rows: Iterable[Key]) -> Callable[[Key], Sequence[Key]]:
        """Run the last goal on these rows in one batch. Gives what it appends to each."""
        goal, key = self.body[-1], self.key
        known = goal.relation.answers(self.mode, map(key, rows))
        if goal.negated:
            return lambda row: () if known[key(row)] else ((),)
        return lambda row: known[key(row)]

    def rows(self, calls: Sequence[Key]) -> dict[Key, list[Key]]:
        """The rows of a body that does not recurse, for these calls among others."""
        cache = self._rows
        if missing := [call for call in calls if call not in cache]:
            if self.parent is None:
                cache.update({call: [call] for call in missing})
            else:
                above = self.parent.rows(missing)
                extend = self.extensions([row for call in missing for row in above[call]])
                for call in missing:
                    cache[call] = [row + more for row in above[call] for more in extend(row)]
            made = len(missing) + sum([len(cache[call]) for call in missing])
            self.space.cached += made
            self.space.meter.add(6 + 0.8 * made)
        return cache

    @cached_property
    def path(self) -> list["Clause"]:
        """The clause after each goal."""
        return [*self.parent.path, self] if self.parent else []

    @cached_property
    def types(self) -> Types:
        if not self.parent:
            return self.space.types
        goal, known = self.body[-1], self.parent.types
        kinds = zip(goal.args, goal.relation.types, strict=False)
        return known + tuple(kind for arg, kind in kinds if arg >= len(known))

    @cached_property
    def is_complete(self) -> bool:
        """Whether it gives every output a value."""
        return all(v in self.bound for v in self.space.outputs)

    @cached_property
    def unused_head(self) -> int:
        """The head's variables that the body must mention, and does not."""
        used = {
            a
            for g in self.body
            if not g.negated and not isinstance(g.relation, Comparison)
            for a in g.args
        }
        used |= {goal.args[0] for goal in self.body if goal.is_binding}
        return self.space.language.must_bind & ~sum(1 << arg for arg in used if arg >= 0)

    @cached_property
    def loose_ends(self) -> int:
        """How many goals bind only variables that nothing else uses."""
        uses = Counter(arg for goal in self.body for arg in goal.args)
        return sum(
            bool(new := step.bound[len(step.parent.bound) :])
            and all(uses[v] == 1 and v >= self.space.arity for v in new)
            for step in self.path
            if step.parent
        )

    @cached_property
    def joins(self) -> list["Clause"]:
        """The clauses with one more background goal that binds something."""
        return self._with(goal for goal in self._goals() if not self._is_bound(goal))

    @cached_property
    def tests(self) -> list["Clause"]:
        language = self.space.language
        goals = [goal for goal in self._goals() if self._is_bound(goal)]
        if language.negation:
            goals += [goal._replace(negated=True) for goal in goals]
        for u, v in itertools.permutations(self.bound, 2):
            if fits(self.types[u], self.types[v]):
                goals += [Goal(language.comparisons["!="], (u, v))] * (language.negation and u < v)
                if language.is_numeric(self.types[u]):
                    goals += [Goal(language.comparisons[name], (u, v)) for name in ("<", "<=")]
        return self._with(goals)

    @cached_property
    def recursions(self) -> list["Clause"]:
        """The clauses with one more recursive call, whose inputs are not the head's own."""
        space, count = self.space, len(self.types)
        choices = [
            [
                v
                for v in (self.bound if i in space.inputs else range(count))
                if fits(self.types[v], kind)
            ]
            + ([-1 - space.outputs.index(i)] if i in space.outputs else [])
            for i, kind in enumerate(space.types)
        ]
        goals = (
            Goal(space.head, args).exposed(count)
            for args in itertools.product(*choices)
            if any(args[i] != i for i in space.inputs)
        )
        return self._with(goals)

    def _goals(self) -> Iterator[Goal]:
        for pattern in self.space.language.patterns(self.types, 0):
            if pattern.goal.args:
                yield pattern.goal.exposed(len(self.types))

    def _is_bound(self, goal: Goal) -> bool:
        return all(arg in self.bound for arg in goal.args)

    def _with(self, goals: Iterable[Goal]) -> list["Clause"]:
        language = self.space.language
        if self.size > language.max_body:
            return []
        clauses = (
            self.space.clause((*self.body, goal))
            for goal in goals
            if goal not in self.body and width([goal], 0) <= language.max_vars
        )
        return [c for c in dict.fromkeys(clauses) if c and language.has_room(c.types)]
