"""Each kind of rule, learned by counterexamples with the background in the program."""

import pytest

import pysym
from pysym.deadline import NEVER
from pysym.las.coverage import as_source, is_covered
from pysym.las.dependence import dependence
from pysym.las.directives import read_las
from pysym.las.general import learn_any
from pysym.las.space import RuleSpace
from pysym.logic.parser import parse_statement
from pysym.logic.printer import format_rule
from pysym.solvers import encodings
from pysym.solvers.asp_source import Source

COIN = """side(heads;tails). #constant(side,heads). #constant(side,tails).
#modeha(up(const(side))). #maxhl(2).
#pos({up(heads)},{up(tails)}). #pos({up(tails)},{up(heads)}).
#neg({up(heads),up(tails)},{}). #neg({},{up(heads),up(tails)})."""
TWINS = "#modeh(p). #modeb(q). #modeb(r). #pos({p},{},{q. r.}). #pos({},{p})."


def learn(text, prove=False):
    task = read_las([Source("task.las", text)])
    found = learn_any(task, dependence(task), prove, NEVER)
    theory = as_source(rule for rule, _ in found.rules)
    hard = [each for each in task.examples if each.weight is None and not found.conflict]
    assert all(is_covered(task, theory, each, NEVER) for each in hard)
    return found, sorted(theory.text.splitlines())


@pytest.mark.parametrize(
    ("task", "program"),
    [
        (COIN, ["1 { up(heads); up(tails) } 1."]),
        (
            "{a;b}. #modeb(a). #modeb(b). #pos({a},{}). #pos({b},{}). #neg({a,b},{}).",
            [":- a, b."],
        ),
        (
            """#modeh(p). #modeh(q). #modeb(p). #modeb(q).
            #pos({p},{q}). #pos({q},{p}). #neg({},{p,q}).""",
            ["p :- not q.", "q :- not p."],
        ),
        (
            """f(X) :- b(X), not ab(X). #modeh(ab(var(t))). #modeb(g(var(t))). #modeb(h(var(t))).
            #pos({f(1)},{f(2)},{b(1..2). g(2). h(1..2).}).""",
            ["ab(A) :- g(A)."],
        ),
        (
            """a;b :- go. :- a, #count{X: n(X)} > 1. #modeh(go). #modeb(w).
            #pos({a},{},{w. n(1).}). #neg({a},{},{w. n(1..2).}). #pos({},{a,b}).""",
            ["go :- w."],
        ),
        ("3 ~ p. 2 ~ p :- q. 1 ~ 1 { p; r } 1. #pos({p},{},{q.}). #neg({r},{}).", ["p :- q."]),
        ("2 ~ a :- not a. #neg({},{a}).", ["a :- not a."]),
        ("1 ~ a :- a. 3 ~ a. 1 ~ b :- a. #neg({},{a}). #pos({},{b}).", ["a."]),
        ("-p :- q. #modeh(p). #modeb(q). #pos({p},{}). #pos({},{},{q.}).", ["p :- not q."]),
    ],
)
def test_each_kind_of_rule(task, program):
    assert learn(task)[1] == program


def test_weights_are_paid_where_that_is_cheaper():
    task = "#modeh(p). #modeb(q). #pos(a@9,{p},{},{q.}). #pos(b@%d,{},{p},{q.})."
    assert learn(task % 1)[1] == ["p."]
    assert learn(task % 20)[1] == []


def test_a_conflict_names_only_the_examples_in_it():
    found, _ = learn("#modeh(p). #modeh(q). #pos(a,{q},{}). #pos(b,{p},{}). #neg(c,{p},{}).")
    assert set(found.conflict) == {"b", "c"} and not found.rules


def test_a_bias_prices_and_refuses():
    assert learn(TWINS + '#bias(":- body(q).").')[1] == ["p :- r."]
    price = '#bias("penalty(1,q) :- in_body(q). penalty(5,r) :- in_body(r).").'
    assert learn(TWINS + price)[1] == ["p :- q."]


@pytest.mark.parametrize(("banned", "kept"), [("q", "r"), ("r", "q")])
def test_the_encoding_binds(banned, kept, tmp_path):
    text = f"{encodings.encoding('las_select')}\n#program base. :- pick(C), uses(C,{banned})."
    (tmp_path / "las_select.lp").write_text(text)
    with pysym.encodings(tmp_path):
        assert learn(TWINS)[1] == [f"p :- {kept}."]


def test_the_space_keeps_to_the_modes_and_has_each_rule_once():
    modes = read_las(
        [
            Source(
                "t", "#modeb(2, e(var(n),var(n)), (positive, symmetric, anti_reflexive)). #maxv(3)."
            )
        ]
    ).modes
    rules = [rule for level in RuleSpace(modes, (), NEVER).levels() for rule in level]
    assert [len(rule.body) for rule in rules] == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        ":- a(X), not b(X).",
        "1 { p(X) : q(X), not r(X); s } 2 :- t.",
        ":~ a(X). [-1@2, 1, X]",
        "{ a }.",
    ],
)
def test_every_kind_of_rule_prints_as_it_parses(text):
    assert format_rule(parse_statement(text)) == text


@pytest.mark.parametrize("prove", [False, True])
def test_much_noise_ends_the_search_early_and_claims_no_proof(prove):
    rows = ["{p},{},{q.}"] * 60 + ["{},{p},{q.}"] * 30 + ["{},{p},{}"] * 60
    examples = [f"#pos(e{number}@5,{row})." for number, row in enumerate(rows)]
    found, rules = learn("#modeh(p). #modeb(q)." + "".join(examples[::2] + examples[1::2]), prove)
    assert rules == ["p :- q."]
    assert found.proved == prove


def test_a_disjunction_of_one_atom_with_itself_holds():
    text = "edge(1,1). in(X); in(Y) :- edge(X,Y).\n1 ~ p.\n#pos(e,{in(1),p},{},{})."
    assert learn(text)[1] == ["p."]


def test_a_head_cycle_gives_no_false_conflict():
    task = read_las([Source("t", "a; b. a :- b. b :- a.\n1 ~ p.\n#pos(e,{a,p},{},{}).")])
    found = learn_any(task, dependence(task), False, NEVER)
    assert not found.conflict
    assert not found.proved
