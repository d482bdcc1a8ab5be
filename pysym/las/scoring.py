"""What each rule costs: its length, or what the task's `#bias` programs charge for it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.las.task import VARIABLE, LasTask, Modes, PricedRule
from pysym.logic.heads import derivable
from pysym.logic.printer import format_facts, format_term
from pysym.logic.program import subterms
from pysym.logic.terms import COMPARISONS, Literal, Rule, String, Struct, Term, Var, atom
from pysym.logic.unification import occurrences
from pysym.solvers import asp_source
from pysym.solvers.asp_copies import Copier
from pysym.solvers.asp_source import Source

_RULE = "Rule'"
"""The variable that numbers the rules, in a copy of the `#bias` programs for each."""


class Scores(NamedTuple):
    candidates: list[PricedRule]
    """The rules that the bias does not refuse."""
    final: str = ""
    """What `#final_bias` charges a whole program, as statements over `pick/1` of their places."""


def scored(task: LasTask, rules: Sequence[Rule], deadline: Deadline) -> Scores:
    """Price the rules, all in one call of clingo."""
    modes, kinds = task.modes, guard_types(task.modes)
    plain = [without_guards(rule, kinds) for rule in rules]
    if not modes.scoring and not modes.final_scoring:
        return Scores(
            [PricedRule(rule, bare.size) for rule, bare in zip(rules, plain, strict=True)]
        )
    copier = Copier(_RULE, lambda *_: "about", lambda _: [f"rule({_RULE})"])
    program = Source("#bias", "\n".join(map(copier.rewritten, modes.scoring)))
    facts = [fact for number, rule in enumerate(plain) for fact in _described(number, rule, modes)]
    shown = "#show broken/1. #show charge(R,W,I) : about(R,penalty(W,I))."
    shown += "#show intermediate(R,X) : about(R,intermediate(X))."
    try:
        found = asp_source.consequences([program], format_facts(facts) + shown, deadline)
    except (asp_source.NoAnswerSetError, asp_source.SeveralAnswerSetsError):
        raise InputError(f"{task.name}: #bias must give each rule one answer set") from None
    charges, intermediates = defaultdict[Term, int](int), defaultdict[Term, list[Term]](list)
    for name, (number, *about) in found:
        if name == "charge" and isinstance(about[0], int):
            charges[number] += about[0]
        elif name == "intermediate":
            intermediates[number].append(about[0])
    refused = {fact.args[0] for fact in found if fact.name == "broken"}
    kept = [number for number in range(len(rules)) if number not in refused]
    is_score = any("penalty" in text for _, text in modes.scoring + modes.final_scoring)
    priced = [PricedRule(rules[n], charges[n] if is_score else plain[n].size) for n in kept]
    return Scores(priced, _final(modes, [intermediates[number] for number in kept]))


def guard_types(modes: Modes) -> frozenset[str]:
    """The types that guard a rule's variables at no cost."""
    if not modes.typed_by_background:
        return frozenset()
    terms = (term for mode in modes.declared for term in subterms(mode.atom))
    return frozenset(
        str(t.args[0]) for t in terms if type(t) is Struct and t.signature == (VARIABLE, 1)
    )


def without_guards(rule: Rule, kinds: frozenset[str]) -> Rule:
    """The rule less its positive literals `t(V)` for these types."""

    def is_guard(literal: Literal) -> bool:
        (name, args), negated = literal
        return name in kinds and len(args) == 1 and isinstance(args[0], Var) and not negated

    return Rule(rule.head, tuple(literal for literal in rule.body if not is_guard(literal)))


def _described(number: int, rule: Rule, modes: Modes) -> list[Struct]:
    """The rule in FastLAS's words, or in ILASP's. Its variables are `var__(0)`, `var__(1)`, ..."""
    head, body, negation = (
        ("in_head", "in_body", "neg") if modes.typed_by_background else ("head", "body", "naf")
    )
    names = {var: atom("var__", place) for place, var in enumerate(occurrences(rule))}

    def data(term: Term) -> Term:
        if isinstance(term, Var):
            return names.get(term, "_")
        if not isinstance(term, Struct):
            return term
        args = tuple(map(data, term.args))
        is_operator = term.name in COMPARISONS or (
            term.name and not term.name.lstrip("-_")[:1].isalpha()
        )
        return atom("op", String(term.name), *args) if is_operator else Struct(term.name, args)

    said = [atom(head, data(each)) for each in derivable(rule.head)]
    said += [atom(body, atom(negation, data(a)) if no else data(a)) for a, no in rule.body]
    return [atom("rule", number), *(atom("about", number, each) for each in said)]


def _final(modes: Modes, intermediates: Sequence[Sequence[Term]]) -> str:
    if not modes.final_scoring:
        return ""
    lines = list(map(Copier("final", lambda *_: "about").rewritten, modes.final_scoring))
    lines += [
        f"about(final,intermediate({format_term(each)})) :- pick({place})."
        for place, own in enumerate(intermediates)
        for each in own
    ]
    lines += [":- broken(final).", "#minimize { W,final,I : about(final,penalty(W,I)) }."]
    return "\n".join(lines)
