"""A theory with its background, as one program for plain clingo or plain swipl."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pysym.core.theory import Theory
from pysym.errors import InputError
from pysym.logic.parser import parse_rule
from pysym.logic.printer import format_comment, format_facts, format_rule
from pysym.logic.terms import COMPARISONS, Rule, Struct, atom
from pysym.logic.translate import (
    declarations,
    in_term_order,
    prolog_atom,
    prolog_rule,
    recursive_predicates,
)
from pysym.solvers.asp_source import Source, evaluate, refuse_unsafe, statements

_LEARNED = "_pysym_learned"


def asp_program(theory: Theory) -> str:
    return f"{theory}\n\n{theory.background}"


def prolog_program(theory: Theory, facts: Sequence[Struct] = (), also: Sequence[Rule] = ()) -> str:
    """The learned rules, and `also` some of an ASP background's, as clauses.

    The rest of an ASP background appears as the facts of its answer set.
    """
    learned = [scored.rule for scored in theory.rules]
    preamble = ":- encoding(utf8).\n:- style_check(-discontiguous).\n"
    if theory.dialect == "prolog":
        return f"{preamble}{theory}\n\n{format_facts(facts, 'prolog')}{theory.background}"
    given = [prolog_atom(fact) for fact in _given(theory, [*learned, *also], facts)]
    rules = [prolog_rule(rule) for rule in (*learned, *also)]
    used = [rule.head for rule in rules] + [lit.atom for rule in rules for lit in rule.body]
    signatures = sorted({a.signature for a in (*used, *given) if a.name not in COMPARISONS})
    lines = declarations("dynamic", signatures) + declarations("table", recursive_predicates(rules))
    rules[len(learned) :] = map(in_term_order, rules[len(learned) :])
    lines += [format_rule(rule, "prolog") for rule in rules]
    return preamble + "\n".join(lines) + "\n\n" + format_facts(given, "prolog")


def swipl_program(theory: Theory) -> str:
    """With an ASP background's normal rules as clauses, so that they follow facts added later."""
    if theory.dialect == "prolog":
        return prolog_program(theory)
    constants = set(re.findall(r"#const\s+(\w+)", theory.background))
    normal, frozen = [], []
    for start, end, code in statements(theory.background):
        head, neck, _ = code.partition(":-")
        if neck and head.strip():
            frozen.append(" ".join(head.split()))
            if constants.isdisjoint(re.findall(r"\w+", code)):
                with suppress(InputError):
                    normal.append(parse_rule(theory.background[start:end]))
                    frozen.pop()
    note = (
        "Prolog has no form for the rules of these heads, so facts that you add do not reach them:"
    )
    header = format_comment("\n".join([note, *dict.fromkeys(frozen)])) + "\n" if frozen else ""
    return header + prolog_program(theory, also=normal)


def _given(theory: Theory, rules: Sequence[Rule], facts: Sequence[Struct]) -> list[Struct]:
    """The atoms of the answer set that no learned rule derives."""
    refuse_unsafe(theory.background, "model")
    tagged = [Rule(atom(_LEARNED, rule.head), rule.body) for rule in rules]
    program = "\n".join(map(format_rule, [*rules, *tagged])) + "\n" + format_facts(facts)
    atoms = evaluate([Source("model", theory.background), Source("rules", program)]).atoms
    tags = [each.args[0] for each in atoms if each.name == _LEARNED]
    derived = {Struct(tag) if isinstance(tag, str) else tag for tag in tags}
    return [each for each in atoms if each.name != _LEARNED and each not in derived]
