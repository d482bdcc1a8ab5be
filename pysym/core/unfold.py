"""Replace calls to helper predicates by their definitions, until only given predicates are left."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import count

from pysym.errors import LimitError
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, atom, instantiate, variables

MAX_LITERALS = 100


def unfold(rule: Rule, definitions: Sequence[Rule], limit: int) -> list[Rule]:
    """At most `limit` rules that between them say what the rule says. Negated calls stay."""
    defined: dict[tuple[str, int], list[Rule]] = {}
    for each in definitions:
        defined.setdefault(each.head.signature, []).append(each)
    done, waiting, fresh = list[Rule](), deque([rule]), count()
    while waiting:
        rule = waiting.popleft()
        calls = (
            k for k, x in enumerate(rule.body) if not x.negated and x.atom.signature in defined
        )
        if (position := next(calls, None)) is None:
            done.append(rule)
            continue
        call, number = rule.body[position].atom, next(fresh)
        for definition in defined[call.signature]:
            if resolved := _resolve(rule, position, _renamed(definition, number)):
                waiting.append(resolved)
        if len(done) + len(waiting) > limit or number > 4 * limit or rule.size > MAX_LITERALS:
            raise LimitError(
                f"{call.name}/{len(call.args)} is recursive, or has over {limit:,} alternatives"
            )
    return done


def _resolve(rule: Rule, position: int, definition: Rule) -> Rule | None:
    """The rule with one call replaced by the definition's body; None if their constants clash."""
    bindings: dict[Var, Term] = {}
    tests = []
    for pair in zip(definition.head.args, rule.body[position].atom.args, strict=True):
        own, given = instantiate(Struct("", pair), bindings).args
        if own == given or ANY in (own, given):
            continue
        name, term = (own, given) if isinstance(own, Var) else (given, own)
        if isinstance(name, Var) and not any(variables(term) if isinstance(term, Struct) else ()):
            values = instantiate(Struct("", tuple(bindings.values())), {name: term}).args
            bindings = dict(zip(bindings, values, strict=True)) | {name: term}
        elif isinstance(own, Struct) or isinstance(given, Struct):  # it may be arithmetic
            tests.append(Literal(atom("=", name, term)))
        else:
            return None
    body = (*rule.body[:position], *rule.body[position + 1 :], *definition.body, *tests)
    return _instance(Rule(rule.head, body), bindings)


def _renamed(rule: Rule, number: int) -> Rule:
    found = variables(Struct("", (rule.head, *(literal.atom for literal in rule.body))))
    return _instance(rule, {var: Var(f"{var.name}_{number}") for var in found})


def _instance(rule: Rule, bindings: Mapping[Var, Term]) -> Rule:
    body = (Literal(instantiate(fact, bindings), negated) for fact, negated in rule.body)
    return Rule(instantiate(rule.head, bindings), tuple(body))
