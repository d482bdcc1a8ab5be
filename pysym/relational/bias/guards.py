"""Comparisons written so that they hold only of numbers, and calls so that they do not throw.

clingo puts every name above every number, so `B >= 60` holds of `unknown`, but `B+0` is undefined
for it. Prolog throws on most names and evaluates a few, so a variable that can be one is tested.
The search takes a call that throws to fail, so such a call gets a test that keeps it from throwing.
"""

from collections.abc import Collection, Iterator, Sequence

from pysym.logic.program import Signature
from pysym.logic.terms import ANY, LIST, Literal, Rule, Struct, Var, atom, holds, variables
from pysym.relational.bias.language import Language
from pysym.relational.knowledge.background import STUCK, RuleSet
from pysym.relational.knowledge.relations import Stored

_ORDERS = ("<", "<=", ">", ">=")
_TYPE_TESTS = "number", "integer", "is_list", "atom", "compound"


def guarded(program: RuleSet, language: Language, draft: bool = False) -> RuleSet:
    """The program as it is run and printed. For a `draft`, nothing is run to refine the guards."""
    if language.background.dialect == "asp":
        rules = [Rule(head, tuple(map(_as_sums, body))) for head, body in program.rules]
    else:
        rules = [_with_number_tests(rule, language) for rule in program.rules]
        if not draft and rules != list(program.rules) and _are_idle(rules, program, language):
            rules = list(program.rules)
        if not draft and (throwing := getattr(language.background, "throwing", None)):
            rules = [_without_throws(rule, rules, throwing, language) for rule in rules]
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


def _are_idle(tested: Sequence[Rule], program: RuleSet, language: Language) -> bool:
    """Whether the number tests change nothing: no fact, and no example, gives them a name."""
    stored = {each.signature for each in language.relations if isinstance(each, Stored)}
    for rule, plain in zip(tested, program.rules, strict=True):
        doubtful = {goal.atom.args[0] for goal in rule.body if goal not in plain.body}
        facts = (goal.atom for goal in rule.body if goal.atom.signature in stored)
        if any(not doubtful.isdisjoint(fact.args) for fact in facts):
            return False
    run, head = language.background.run, language.head
    with_tests = run(program._replace(rules=tuple(tested)), head.name, head.tuples)
    return with_tests == run(program, head.name, head.tuples)


def _without_throws(
    rule: Rule, program: Sequence[Rule], throwing: Collection[Signature], language: Language
) -> Rule:
    """The rule with the plainest guard on each call that throws on some example, in any proof."""
    head, body, target = rule.head, list(rule.body), language.head.signature
    risky = [literal for literal in body if literal.atom.signature in throwing]
    recurses = any(goal.atom.signature == target for each in program for goal in each.body)
    if not risky or recurses or head.signature != target:
        return rule
    others = [each for each in program if each.head.signature != target]

    def outcomes(goals: Sequence[Literal]) -> list[int]:
        tried = RuleSet((Rule(head, tuple(goals)), *others))
        return language.background.run(tried, head.name, language.head.tuples)

    def behaviour(goals: Sequence[Literal]) -> tuple[list[int], list[int]]:
        return outcomes(goals), outcomes([*goals, holds("fail")])

    if STUCK not in outcomes([*body, holds("fail")]):
        return rule
    body = [_caught(literal) if literal in risky else literal for literal in body]
    wanted = behaviour(body)
    for literal in risky:
        options = _safer(head, body, body.index(_caught(literal)), literal)
        body = next((each for each in options if behaviour(each) == wanted), body)
    return Rule(head, tuple(body))


def _caught(literal: Literal) -> Literal:
    return literal._replace(atom=atom("catch", literal.atom, atom("error", ANY, ANY), "fail"))


def _safer(head: Struct, body: list[Literal], place: int, call: Literal) -> Iterator[list[Literal]]:
    """The body with the call in that place: as it is; after a later test; or after a new test."""
    before, after = body[:place], body[place + 1 :]
    yield [*before, call, *after]
    bound = {v for each in (head, *(goal.atom for goal in before)) for v in variables(each)}
    for later in after:
        if bound.issuperset(variables(later.atom)):
            yield [*before, later, call, *(each for each in after if each is not later)]
    inputs = [arg for arg in dict.fromkeys(call.atom.args) if arg in bound]
    guards = [[holds(test, arg)] for test in _TYPE_TESTS for arg in inputs]
    guards += [[holds("!=", arg, end)] for end in (0, Struct(LIST, ())) for arg in inputs]
    guards += [[holds(test, arg) for arg in inputs] for test in _TYPE_TESTS if len(inputs) > 1]
    for guard in guards:
        yield [*before, *guard, call, *after]
