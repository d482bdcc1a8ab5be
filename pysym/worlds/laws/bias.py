"""The bias: which conditions a law may have, what each costs, and how they make a rule's body.

A condition is a short conjunction: one pattern, two patterns that share values, or a threshold.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from pysym.logic.matching import Bindings
from pysym.logic.ordering import ordered
from pysym.logic.terms import ANY, Literal, Struct, Term, Var, atom, instantiate, variables
from pysym.worlds.laws.transitions import offset_of
from pysym.worlds.perceive.belief import CENSUS, Surroundings, cell_facts
from pysym.worlds.perceive.frame import Labels, distance

Test = tuple[Struct, ...]

THRESHOLDS = range(1, 9)
_CACHED = 1 << 13


def conditions(context: Surroundings) -> tuple[Test, ...]:
    """The conditions that hold, in an order that is the same on every run."""
    status = context.status
    found = [*status_conditions(status), *census_conditions(context.census)]
    for offset, content in context.cells:
        found += cell_conditions(offset, content, status)
    return tuple(found)


@lru_cache(maxsize=_CACHED)
def status_conditions(status: Labels) -> tuple[Test, ...]:
    facts = [atom("now", fact) for fact in sorted(status, key=repr)]
    found: list[Test] = [(pattern,) for fact in facts for pattern in patterns(fact)]
    found += [test for fact in facts for test in _thresholds(fact)]
    if len(facts) <= 24:
        found += [test for pair in combinations(facts, 2) for test in _joins(*pair)]
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=_CACHED)
def cell_conditions(offset: complex, content: Labels, status: Labels) -> tuple[Test, ...]:
    found: list[Test] = []
    for fact in cell_facts(offset, content):
        found += [(pattern,) for pattern in patterns(fact)]
        for other in sorted(status, key=repr) if fact.name == "near" else ():
            found += _joins(fact, atom("now", other))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=_CACHED)
def census_conditions(census: Labels) -> tuple[Test, ...]:
    found: list[Test] = []
    for fact in sorted(census, key=repr):
        if fact.name == "present":
            found += [(pattern,) for pattern in patterns(fact)]
        elif fact.name == "alone" or repr(fact.args[0]) < repr(fact.args[1]):
            found.append((fact,))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=_CACHED)
def patterns(fact: Struct) -> tuple[Struct, ...]:
    """The fact with all of its label's arguments kept, or at most the first and one other."""
    if fact.name == "outside":
        return (fact,)
    single = [{k: arg} for k, arg in enumerate(label_of(fact).args)]
    kept = [{}, *single, *(single[0] | other for other in single[1:])]
    return tuple(dict.fromkeys([*(_keep(fact, args) for args in kept), fact]))


def label_of(fact: Struct) -> Struct:
    label = fact.args[0]
    return label if isinstance(label, Struct) else Struct(str(label))


def cost(touched: Collection[complex], test: Test) -> float:
    """A condition's bits. The cells that the action touches are the cheapest to name."""
    total = 0.0
    for fact in test:
        offset = offset_of(fact)
        total += 3 + 5 * (fact.name in CENSUS) + 2 * (fact.name in ("did", "alone"))
        if offset is not None and offset not in touched:
            total += 3 * distance(offset)
        if fact.name in ("near", "now", "present"):
            # The first argument tends to name the kind of thing, so it is better kept.
            args = enumerate(label_of(fact).args)
            total += sum(1 + k / 4 if k else -0.25 for k, arg in args if not isinstance(arg, Var))
    return total - len({var for fact in test for var in variables(fact)}) / 8


def loosest(test: Test) -> Test:
    """A test of a label with one argument, with that argument left out. Others as they are."""
    lone = len(test) == 1 and test[0].name in ("near", "present")
    return (_keep(test[0], {}),) if lone and len(label_of(test[0]).args) == 1 else test


def negatable(test: Test) -> bool:
    return len(test) == 1 and test[0].name != "did"


def body(
    given: Sequence[Struct],
    needs: Iterable[Test],
    bans: Iterable[Test],
    crowded: Collection[object] | None,
) -> tuple[tuple[Literal, ...], Bindings]:
    """A rule's body, and the values that it fixes for the variables of the `given` patterns.

    Patterns for one slot describe one fact, and are merged, unless the slot can be `crowded`;
    None says that any can.
    """
    facts, fixed = list(given), Bindings()
    for number, test in enumerate(needs):
        names = {var: Var(f"{var.name}x{number}") for fact in test for var in variables(fact)}
        for fact in (instantiate(each, names) for each in test):
            for k, other in enumerate(facts):
                alike = (
                    slot(other) == slot(fact) and crowded is not None and slot(fact) not in crowded
                )
                if alike and (merged := _merge(other, fact, fixed)):
                    facts[k] = merged
                    break
            else:
                facts.append(fact)
    fixed = {var: _resolve(var, fixed) for var in fixed}
    positive = dict.fromkeys(Literal(instantiate(fact, fixed)) for fact in facts)
    return ordered([*positive, *(Literal(test[0], negated=True) for test in bans)]), fixed


def slot(fact: Struct) -> object:
    """Where a fact is, and of which predicate."""
    if fact.name in ("near", "now"):
        return fact.name, label_of(fact).signature, fact.args[1:]
    return fact


def _keep(fact: Struct, kept: dict[int, Term]) -> Struct:
    label = label_of(fact)
    args = tuple(kept.get(k, ANY) for k in range(len(label.args)))
    return Struct(fact.name, (Struct(label.name, args), *fact.args[1:]))


def _joins(left: Struct, right: Struct) -> Iterator[Test]:
    """Patterns that say that the two facts share one value, or all those that they share."""
    ours, theirs = label_of(left).args, label_of(right).args
    shared = [(i, j) for i, a in enumerate(ours) for j, b in enumerate(theirs) if a == b]
    one_to_one = len({i for i, _ in shared}) == len({j for _, j in shared}) == len(shared) > 1
    if slot(left) != slot(right):
        for pairs in [[pair] for pair in shared] + [shared] * one_to_one:
            yield (
                _keep(left, {i: Var(f"J{n}") for n, (i, _) in enumerate(pairs)}),
                _keep(right, {j: Var(f"J{n}") for n, (_, j) in enumerate(pairs)}),
            )


def _thresholds(fact: Struct) -> Iterator[Test]:
    args, amount = label_of(fact).args, Var("N")
    names: dict[int, Term] = {k: arg for k, arg in enumerate(args) if not isinstance(arg, int)}
    for k, number in enumerate(args):
        for limit in THRESHOLDS if isinstance(number, int) else ():
            sign = ">=" if isinstance(number, int) and number >= limit else "<"
            yield _keep(fact, names | {k: amount}), atom(sign, amount, limit)


def _resolve(term: Term, fixed: Bindings) -> Term:
    while isinstance(term, Var) and term in fixed:
        term = fixed[term]
    return term


def _merge(left: Struct, right: Struct, fixed: Bindings) -> Struct | None:
    if left.name not in ("near", "now"):
        return left
    args, found = [], dict(fixed)
    for pair in zip(label_of(left).args, label_of(right).args, strict=True):
        a, b = (_resolve(term, found) for term in pair)
        if a in (ANY, b) or b == ANY:
            args.append(b if a == ANY else a)
        elif isinstance(b, Var):
            args.append(found.setdefault(b, a))
        elif isinstance(a, Var):
            args.append(found.setdefault(a, b))
        else:
            return None
    fixed.update(found)
    return _keep(left, dict(enumerate(args)))
