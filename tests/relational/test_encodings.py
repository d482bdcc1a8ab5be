"""Each encoding that `solve` reads decides something."""

import pytest

import pysym
from pysym.solvers import encodings

TASK = """bird(a;b;c;d). winged(a;b;c;d). light(a;b;c;d;e). small(a;b;c;d;g). thing(a;b;c;d;e;g;h).
pos(f(a;b;c;d)). neg(f(e;g;h))."""
CHAIN = "".join(f"e(n{n},n{n + 1})." for n in range(9)) + "".join(
    f"{'pos' if a < b else 'neg'}(f(n{a},n{b}))." for a in range(10) for b in range(10)
)


@pytest.fixture
def solve(tmp_path):
    """Solve a task with one bundled file changed, and give the rules as text."""

    def run(task, name, more="", old="", new="", **options):
        text = encodings.encoding(name)
        assert old in text
        (tmp_path / f"{name}.lp").write_text(text.replace(old, new) + more)
        with pysym.encodings(tmp_path):
            return pysym.solve(task, **options)

    return run


def rules(theory):
    return [str(each.rule) for each in theory.rules]


@pytest.mark.parametrize("task", [TASK, CHAIN], ids=["plain", "recursive"])
def test_a_selection_that_allows_nothing_gives_no_theory(task, solve):
    assert pysym.solve(task).rules
    assert not solve(task, "select", ":- pick(_).", max_body=2).rules
    assert "allows no choice" in str(solve(task, "select", ":- #true.", max_body=1))


def test_a_constraint_on_selection_leads_to_the_next_best_rule(solve):
    theory = solve(TASK, "select", ":- pick(C), uses(C,(bird;winged)).")
    assert rules(theory) == ["f(A) :- light(A), small(A)."] and not theory.figures["optimal"]


@pytest.mark.parametrize(("dear", "cheap"), [("bird", "winged"), ("winged", "bird")])
def test_a_price_decides_between_twins(dear, cheap, solve):
    expected = [f"f(A) :- {cheap}(A)."]
    assert (
        rules(solve(TASK, "select", f"#minimize {{ 50,C : pick(C), uses(C,{dear}) }}.")) == expected
    )


def test_the_bias_file_prices_and_forbids(solve):
    old = "condition((P,N),0) :- predicate(P,N)."
    priced = "condition((P,N),0) :- predicate(P,N), P != bird. condition((bird,1),30)."
    assert rules(solve(TASK, "solve_bias", old=old, new=priced)) == ["f(A) :- winged(A)."]
    task = "p(a;b;c;d). q(c;d). pos(f(a;b)). neg(f(c;d;e))."
    assert "not q" in str(pysym.solve(task))
    assert not solve(task, "solve_bias", old="negation :- open.").rules
    flat = solve(CHAIN, "solve_bias", old="comparisons; recursion;", new="comparisons;")
    assert not any("f(" in rule.partition(":-")[2] for rule in rules(flat))
    with pytest.raises(pysym.InputError, match="magic"):
        solve(TASK, "solve_bias", "feature(magic).")


def test_a_bias_may_constrain_what_the_users_file_defines(solve):
    bias = "head_pred(f,1). body_pred((bird;light;small),1). :- body_size(_,1)."
    assert len(pysym.solve(TASK, bias=bias).rules[0].rule.body) == 2
    changed = solve(
        TASK, "rule_constraints", old="body_size(C,N) :-", new="size(C,N) :-", bias=bias
    )
    assert rules(changed) == ["f(A) :- bird(A)."]
