import pytest

import pysym

WORLD = """
part(c1,w1). part(c1,w2). part(c2,w3). part(c3,w4). part(c3,w5). part(c4,w6).
red(w1;w3;w4). big(w2;w5;w6). sporty(c1;c3).
pos(fast(c1)). pos(fast(c3)). neg(fast(c2)). neg(fast(c4)).
"""
BIAS = "head_pred(fast,1). body_pred(part,2). body_pred(red,1). body_pred(big,1).\n"
TYPES = "type(fast,(car,)). type(part,(car,wheel)). type(red,(wheel,)). type(big,(wheel,)).\n"


def test_only_listed_predicates_are_used():
    theory = pysym.solve(WORLD, bias=BIAS)
    assert theory.size == 5 and "sporty" not in str(theory) and theory.figures["optimal"]


def test_a_bias_may_stand_in_the_task_file():
    assert pysym.solve(WORLD + BIAS + TYPES).size == 5


@pytest.mark.parametrize(
    ("limit", "advice"), [("max_body(3).", "max_body to 5"), ("max_vars(2).", "max_vars to 4")]
)
def test_a_tight_limit_is_named(limit, advice):
    theory = pysym.solve(WORLD, bias=BIAS + limit)
    assert not theory.rules
    assert "No rule reaches: fast(c1), fast(c3)." in theory.notes and advice in str(theory)


def test_a_constraint_that_counts_types_is_obeyed():
    constraint = ":- clause(C), #count{V : var_type(C,V,wheel)} > 1."
    assert not pysym.solve(WORLD, bias=BIAS + TYPES + constraint).rules


@pytest.mark.parametrize(
    "constraint",
    [":- body_literal(_,sporty,_,_).", "bad_body(sporty,Vars) :- vars(1,Vars)."],
)
def test_other_constraints_are_obeyed(constraint):
    theory = pysym.solve(WORLD, bias=BIAS + "body_pred(sporty,1)." + constraint)
    assert theory.size == 5 and "Not honoured" not in str(theory)


def test_a_required_predicate_is_used():
    bias = BIAS + "body_pred(sporty,1). :- clause(C), not body_literal(C,part,2,_)."
    assert "part(" in str(pysym.solve(WORLD, bias=bias).rules[0].rule)


def test_a_constraint_that_cannot_be_honoured_is_named():
    theory = pysym.solve(WORLD, bias=BIAS + ":- before(0,1).")
    assert "Not honoured, since pysym has no before: <bias>:2: :- before(0,1)." in theory.notes


def test_too_few_clauses_is_named():
    text = "a(1;2;3;4). b(5;6;7;8). pos(f(1..8)). neg(f(9..12))."
    theory = pysym.solve(
        text, bias="head_pred(f,1). body_pred(a,1). body_pred(b,1). max_clauses(1)."
    )
    assert "Not honoured: max_clauses(1)" in str(theory)


def test_constants_and_thresholds_need_their_directive(rules):
    text = "hue(1..3,red). hue(4..6,blue). pos(f(1..3)). neg(f(4..6))."
    bias = "head_pred(f,1). body_pred(hue,2). type(f,(item,)). type(hue,(item,colour))."
    assert not pysym.solve(text, bias=bias).rules
    assert rules(pysym.solve(text, bias=bias + "magic_value_type(colour).")) == [
        "f(A) :- hue(A,red)."
    ]
    assert "A+0 <= 3" in str(pysym.solve(text, bias=bias + "numeric_type(item)."))


def test_a_contradiction_is_named():
    theory = pysym.solve(WORLD + "neg(fast(c1)).", mode="exact")
    assert "Both positive and negative: fast(c1)." in theory.notes
