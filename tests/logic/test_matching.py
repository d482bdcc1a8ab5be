import random

import pytest

from pysym.errors import InputError
from pysym.logic.matching import derived, index, term_order
from pysym.logic.ordering import is_safe, ordered, runnable
from pysym.logic.parser import parse_body, parse_rule, parse_rules, parse_term
from pysym.logic.printer import format_term
from pysym.logic.terms import Var, substitute
from pysym.logic.unification import standardised, unify, without_equations
from pysym.solvers import asp

VALUES = '-2 -1 0 1 2 3 a b -a "a" "B" f(a) f(1) -f(1) g(1,a) (1,2) (a,) () #inf #sup'.split()  # noqa: SIM905
OPERATORS = ["+", "-", "*", "/", "\\", "**"]


def random_term(rng):
    kind, variable = rng.random(), rng.choice("XYZ")
    if kind < 0.55:
        return variable
    if kind < 0.7:
        return rng.choice(VALUES)
    if kind < 0.8:
        return rng.choice([f"f({variable})", f"({variable},2)", f"-{variable}", "_"])
    return f"{variable}{rng.choice(OPERATORS)}{rng.choice(['X', 'Y', '2', '3'])}"


def random_literal(rng):
    left, right = random_term(rng), random_term(rng)
    comparison = f"{left} {rng.choice(['=', '=', '!=', '<', '<=', '>', '>='])} {right}"
    return rng.choice(["", "", "not "]) + rng.choice(
        [f"p({left})", f"q({left},{right})", comparison]
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_rule_derives_what_clingo_derives(seed):
    rng = random.Random(seed)
    facts = [f"p({each})." for each in rng.sample(VALUES, 12)]
    facts += [f"q({rng.choice(VALUES[:9])},{rng.choice(VALUES)})." for _ in range(25)]
    rules = []
    while len(rules) < 150:
        body = [rng.choice(["p(X)", "q(X,Y)"]), *(random_literal(rng) for _ in range(2))]
        rng.shuffle(body)
        rule = parse_rule(f"h({len(rules)},X,{random_term(rng)}) :- {', '.join(body)}")
        if is_safe(rule):
            rules.append(rule)
    expected = asp.consequences("\n".join([*facts, *map(str, rules), "#show h/3."]))
    known = index(rule.head for rule in parse_rules("".join(facts)))
    assert expected
    for number, rule in enumerate(rules):
        found = set(derived(runnable(rule), known))
        assert found == {each for each in expected if each.args[0] == number}, str(rule)


def test_terms_sort_as_in_clingo():
    import clingo

    ours = sorted(map(parse_term, VALUES), key=term_order)
    assert list(map(format_term, ours)) == list(map(str, sorted(map(clingo.parse_term, VALUES))))


def test_a_literal_waits_for_its_variables():
    body = ordered(parse_body("not q(Y,Z), X+1 = Y, p(X)"))
    assert list(map(str, body)) == ["p(X)", "X+1 = Y", "not q(Y,Z)"]


@pytest.mark.parametrize(
    ("rule", "named"),
    [("h(X) :- p(X), X < Y", "Y a value in X < Y"), ("h(X) :- not p(X)", r"X a value in h\(X\)")],
)
def test_an_unsafe_rule_is_refused_by_its_literal(rule, named):
    with pytest.raises(InputError, match=named):
        runnable(parse_rule(rule))


def test_overflow_is_refused():
    with pytest.raises(InputError, match="32-bit"):
        list(derived(parse_rule("h(2**2000000000)"), {}))


def test_a_unifier_makes_terms_equal():
    left, right = parse_term("f(X,g(Y),Y)"), parse_term("f(Z,Z,a)")
    found = unify(left, right, {})
    assert substitute(left, found) == substitute(right, found) == parse_term("f(g(a),g(a),a)")
    assert unify(Var("X"), parse_term("f(X)"), {}) is None
    assert unify(parse_term("f(X,X)"), parse_term("f(a,b)"), {}) is None


def test_variables_get_standard_names():
    rule = without_equations(parse_rule("h(P) :- q(Once,R), R = S, q(S,P), P = T, p(T)"))
    assert str(standardised(rule)) == "h(A) :- q(_,B), q(B,A), p(A)."
