"""Replace calls to helper predicates by their definitions, until only given predicates are left."""

from collections import deque
from collections.abc import Sequence
from itertools import count

from pysym.errors import LimitError
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, atom, substitute, variables
from pysym.logic.unification import renamed_apart, substituted, unify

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
            if resolved := _resolve(rule, position, renamed_apart(definition, number)):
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
        own, given = (substitute(term, bindings) for term in pair)
        if own != given and ANY not in (own, given) and _may_compute(own, given):
            sides = (own, given) if isinstance(own, Var) else (given, own)
            tests.append(Literal(atom("=", *sides)))
        elif (extended := unify(own, given, bindings)) is None:
            return None
        else:
            bindings = extended
    body = (*rule.body[:position], *rule.body[position + 1 :], *definition.body, *tests)
    return substituted(Rule(rule.head, body), bindings)


def _may_compute(*pair: Term) -> bool:
    """Whether only evaluating can tell if the two are equal."""
    structs = [term for term in pair if isinstance(term, Struct)]
    if any(isinstance(term, Var) for term in pair):
        return any(any(variables(each)) for each in structs)
    return bool(structs)
