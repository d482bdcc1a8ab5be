"""Explain changes of facts by operators: what is deleted, and what is added in terms of it."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from pysym.core.abduce import abduce
from pysym.logic.matching import FactIndex, ground, match, solutions, value
from pysym.logic.terms import Literal, Struct, Term, Var, anti_unify, atom, variables
from pysym.worlds.laws.bias import label_of, slot
from pysym.worlds.perceive.frame import Labels

Operator = tuple[Struct, ...]
"""Effects, the deletions first. Every variable occurs in a deletion."""

_FORMS = {"read": 0, "offset": 1, "neg": 2, "sum": 3, "diff": 3}


def literal(effects: Labels) -> Operator:
    """The operator that makes just this change."""
    return tuple(
        sorted(effects, key=lambda e: (e.name != "del", e.name, repr(slot(_fact(e))), repr(e)))
    )


def deletions(operator: Operator) -> list[Struct]:
    """The facts that must hold for the operator to apply."""
    deleted = [_fact(effect) for effect in operator if effect.name == "del"]
    return deleted + [atom("present", e.args[0]) for e in operator if e.name == "vanish"]


def apply(operator: Operator, facts: FactIndex) -> tuple[Labels, bool]:
    """The change that the operator makes, and whether it applies at all."""
    ways = list(solutions([Literal(fact) for fact in deletions(operator)], facts, {}))
    return effective([ground(e, way) for way in ways for e in operator], facts), bool(ways)


def effective(effects: Sequence[Struct], facts: FactIndex) -> Labels:
    """The effects that make a difference. A fact that is both deleted and added stays."""

    def matters(effect: Struct) -> bool:
        if effect.name not in ("add", "del"):
            return True
        fact = _fact(effect)
        holds = fact in facts.get(fact.name, ())
        return not holds if effect.name == "add" else holds and atom("add", fact) not in effects

    return frozenset(filter(matters, effects))


def cluster(changes: Counter[Labels], limit: int) -> list[Operator]:
    """Operators that between them explain the commonest changes, the most useful first."""
    groups: list[tuple[Operator, list[Operator], int]] = []
    for effects, count in changes.most_common(20 * limit):
        change = literal(effects)
        for k, (_, members, total) in enumerate(groups):
            if operator := generalise([*members, change]):
                groups[k] = operator, [*members, change], total + count
                break
        else:
            groups += [(change, [change], count)] * (len(groups) < 2 * limit)
    return [operator for operator, _, _ in sorted(groups, key=lambda group: -group[2])[:limit]]


def generalise(changes: Sequence[Operator]) -> Operator | None:
    """The least general operator that makes each of the changes, if there is one."""
    if _shape(changes[0]) != _shape(changes[-1]):
        return None
    removed = [atom("all", *(e for e in change if e.name == "del")) for change in changes]
    pattern: Term = removed[0]
    for other in removed[1:]:
        pattern = anti_unify(pattern, other, {})
    assert isinstance(pattern, Struct)
    ways = [match(pattern, each, {}) or {} for each in removed]
    readings = tuple((var.name, ways[0][var]) for var in dict.fromkeys(variables(pattern)))
    effects = [effect for effect in pattern.args if isinstance(effect, Struct)]
    for alike in list(zip(*changes, strict=True))[len(effects) :]:
        if len(set(alike)) == 1:
            effects.append(alike[0])
            continue
        if alike[0].name != "add":
            return None
        args: list[Term] = []
        for seen in zip(*(label_of(_fact(effect)).args for effect in alike), strict=True):
            options = [seen[0]] if len(set(seen)) == 1 else _explanations(seen[0], readings)
            fitting = [x for x in options if tuple(value(x, way) for way in ways) == seen]
            if not fitting:
                return None
            args.append(fitting[0])
        effects.append(_with_args(alike[0], args))
    return tuple(effects)


@lru_cache(maxsize=1 << 10)
def _explanations(observed: Term, readings: tuple[tuple[str, Term], ...]) -> list[Term]:
    """The expressions over the readings' variables that give the value, the simplest first."""
    facts = [atom("reading", k, reading) for k, (_, reading) in enumerate(readings)]
    answers = abduce([atom("observed", observed), *facts]) if readings else []
    forms = [form for (shown,) in answers if (form := _fact(shown)).name in _FORMS]
    names: dict[Term, Term] = {k: Var(name) for k, (name, _) in enumerate(readings)}
    found: list[Term] = []
    for name, (first, *rest) in sorted(forms, key=lambda form: _FORMS[form.name]):
        if name == "read":
            found.append(names[first])
        elif name == "neg":
            found.append(atom("-", 0, names[first]))
        elif name == "offset" and isinstance(step := rest[0], int):
            found.append(atom("+" if step > 0 else "-", names[first], abs(step)))
        else:
            found.append(atom("+" if name == "sum" else "-", names[first], names[rest[0]]))
    return found


def _fact(effect: Struct) -> Struct:
    return label_of(effect)


def _shape(change: Operator) -> list[object]:
    return [(effect.name, slot(_fact(effect))) for effect in change]


def _with_args(effect: Struct, args: Sequence[Term]) -> Struct:
    fact = _fact(effect)
    return atom(
        effect.name, atom(fact.name, Struct(label_of(fact).name, tuple(args)), *fact.args[1:])
    )
