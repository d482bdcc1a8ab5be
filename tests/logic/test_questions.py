"""Goals in ASP, and proofs that go down through a background's rules."""

import pytest

import pysym
from pysym.core.theory import ScoredRule, Theory
from pysym.logic.parser import parse_rule

BACKGROUND = """#const k=3. n(1..k). length(ada,3). person(ada;di;ed).
age(ada,1). age(di,80). age(ed,"Old"). at(di,(1,2,3)). child(di,1). child(di,2).
young(P) :- age(P,N), N < 2*5.
young(P) :- at(P,(1,_)).
many(P) :- person(P), #count{ C: child(P,C) } >= 2.
-many(P) :- person(P), not many(P).
banned(P) :- person(P), age(P,0).
1 { pick(X) : n(X) } 1. :- pick(X), X < k.
move(1,2). move(2,3). win(X) :- move(X,Y), not win(Y).
"""
RULE = ScoredRule(parse_rule("chosen(A) :- young(A), not many(A)."), 0, 0, 0)
THEORY = Theory((RULE,), "solve", background=BACKGROUND)


@pytest.mark.parametrize(
    ("goal", "answers"),
    [
        ("chosen(X)", ["ada"]),
        ("banned(X)", []),
        ("-many(X)", ["ada", "ed"]),
        ("not young(X), age(X,_A), _A > 5", ["di", "ed"]),
        ('age(X,"Old")', ["ed"]),
        ("at(X,(1,_))", []),
        ("n(X+1), X != k-2", [0, 2]),
        ("X = #count{ P: person(P) }", [3]),
        ("length(ada,X)", [3]),
        ("pick(X) ; win(X)", [3, 2]),
        ("n(X), \\+ pick(X), X =< 1", [1]),
        ("findall(_P, person(_P), X)", [["ada", "di", "ed"]]),
    ],
)
def test_a_goal_is_asp_or_prolog(goal, answers):
    assert [answer["X"] for answer in THEORY.query(goal)] == answers


def test_a_predicate_that_nothing_mentions_is_unknown():
    with pytest.raises(pysym.InputError, match="unknown predicate baned/1"):
        THEORY.query("baned(X)")


def test_added_facts_are_solved_with_the_rest():
    assert THEORY.query("win(X)", ["move(3,4)"]) == [{"X": 1}, {"X": 3}]
    with pytest.raises(pysym.InputError, match="several answer sets"):
        THEORY.query("chosen(X)", ["n(4)"])


@pytest.mark.parametrize(
    ("goal", "lines"),
    [
        ("chosen(ada)", ["  young(ada)", "    age(ada,1)", "    1<2*5", "  \\+many(ada)"]),
        ("many(di)", ["  person(di)", "  count([A],child(di,A))=2", "  2>=2"]),
        ("win(2)", ["  move(2,3)", "  \\+win(3)"]),
        ("pick(3)", ["  n(3)", "  chosen(pick(3))"]),
    ],
)
def test_why_goes_down_to_the_facts(goal, lines):
    assert str(THEORY.why(goal)).splitlines() == [goal, *lines]


def test_why_not_goes_down_to_the_facts():
    assert THEORY.why_not("chosen(ed)") == [
        "young(ed) fails",
        "'Old'<2*5 fails after age(ed,'Old')",
        "at(ed,(1,_)) fails",
    ]
    assert THEORY.why_not("win(1)") == [
        "\\+win(2) fails after move(1,2)",
        "\\+ (move(2,3),\\+win(3)) fails",
    ]


def test_a_proof_is_found_in_a_dense_cyclic_graph():
    background = """n(1..25). e(X,Y) :- n(X), n(Y). e(0,25).
        path(X,Y) :- path(X,Z), e(Z,Y). path(X,Y) :- path(X,Z), path(Z,Y). path(X,Y) :- e(X,Y)."""
    theory = Theory((), "solve", background=background)
    assert "e(0,25)" in str(theory.why("path(0,1)"))
    assert theory.why_not("path(1,0)")
