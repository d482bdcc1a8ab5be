"""Comparisons written so that they hold only of numbers.

clingo puts every name above every number, so `B >= 60` holds of `unknown`, but `B+0` is undefined
for it. Prolog throws on most names and evaluates a few, so a variable that can be one is tested.
"""

from pysym.logic.terms import Literal, Rule, Struct, Var, atom, holds
from pysym.relational.bias.language import Language
from pysym.relational.knowledge.background import RuleSet

_ORDERS = ("<", "<=", ">", ">=")


def guarded(program: RuleSet, language: Language) -> RuleSet:
    """The program as it is run and printed."""
    if language.background.dialect == "asp":
        rules = [Rule(head, tuple(map(_as_sums, body))) for head, body in program.rules]
    else:
        rules = [_with_number_tests(rule, language) for rule in program.rules]
    return program._replace(rules=tuple(rules))


def _as_sums(literal: Literal) -> Literal:
    name, args = literal.atom
    if name not in _ORDERS:
        return literal
    sums = tuple(atom("+", arg, 0) if isinstance(arg, Var) else arg for arg in args)
    return literal._replace(atom=Struct(name, sums))


def _with_number_tests(rule: Rule, language: Language) -> Rule:
    if not any(literal.atom.name in _ORDERS for literal in rule.body):
        return rule
    relations = {(each.name, each.arity): each for each in (*language.relations, language.head)}
    ranks = language.background.numbers.ranks
    goals = [
        goal
        for goal, negated in rule.body
        if not negated and goal.signature in relations and goal.signature != rule.head.signature
    ]
    columns = [(arg, goal, i) for goal in goals for i, arg in enumerate(goal.args)]
    bound = {arg for arg, _, _ in columns}
    if rule.head.signature in relations:
        columns += [(arg, rule.head, i) for i, arg in enumerate(rule.head.args) if arg not in bound]
    numbers = {
        arg for arg, goal, i in columns if (ranks(relations[goal.signature].seen(i)) >= 0).all()
    }
    body = []
    for literal in rule.body:
        if literal.atom.name in _ORDERS:
            doubtful = [a for a in literal.atom.args if isinstance(a, Var) and a not in numbers]
            body += [holds("number", arg) for arg in doubtful]
            numbers.update(doubtful)
        body.append(literal)
    return Rule(rule.head, tuple(body))
