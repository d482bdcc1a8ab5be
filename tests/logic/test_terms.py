"""Whatever is printed parses back the same, here and in the solvers; anything else is refused."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pysym
from pysym.core.theory import ScoredRule, Theory
from pysym.logic.parser import parse_atom, parse_rule, parse_rules
from pysym.logic.printer import format_facts, format_rule, format_term
from pysym.logic.terms import Rule, Struct, Var, anti_unify, atom
from pysym.solvers import asp

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
texts |= st.sampled_from(["not", "table", "is", "[]", "X", "_", "a'b", "%*", "#script", '"). p("'])
terms = st.recursive(
    st.integers(-(2**31) + 1, 2**31 - 1) | texts,
    lambda inner: st.builds(Struct, st.sampled_from(["f", "g"]), st.tuples(inner, inner)),
    max_leaves=5,
)


@pytest.mark.parametrize("dialect", ["asp", "prolog"])
@given(term=terms)
def test_printing_and_parsing_are_inverse(dialect, term):
    assert parse_atom(format_term(atom("p", term), dialect), dialect) == atom("p", term)


@given(terms)
def test_clingo_reads_a_fact_as_it_was_meant(term):
    assert asp.consequences(format_facts([atom("p", term)])) == [atom("p", term)]


@pytest.mark.parametrize(
    "term",
    """#inf f(#sup,(#inf,)) -a -f(-b) -(1,2) -() () ((),) -2147483647-1 a'' _a 'a _'a f('a,'b(1))
    -'a "not" "#inf" "a" "a\\\\x41\\\\" "\'a" is""".split(),  # noqa: SIM905
)
def test_every_symbol_that_clingo_prints_is_read_and_printed_back(term):
    (fact,) = asp.consequences(f"p({term}).")
    assert asp.consequences(f"{format_facts([fact])} p({term}).") == [fact]


def test_a_threshold_of_numbers_only_prints_back_in_both_dialects():
    for text, dialect in [
        ("f(A) :- score(A,B), B+0 >= 60.", "asp"),
        ("f(A) :- score(A,B), number(B), B >= -0.5.", "prolog"),
    ]:
        assert format_rule(parse_rule(text, dialect), dialect) == text


def test_asp_also_reads_quoted_atoms():
    assert parse_atom("p('red apple','a','b,c')") == atom("p", "red apple", "a", "b,c")


@given(texts)
def test_prolog_reads_text_as_it_was_meant(text):
    theory = Theory((ScoredRule(Rule(atom("p", text)), 0, 0, 0),), "solve", "prolog", notes=(text,))
    assert theory.query("p(X)") == [{"X": text}]


@given(st.text("ab X_1(),.:-\\+'\"[]%=<*\n", max_size=25), st.sampled_from(["asp", "prolog"]))
def test_any_text_parses_or_is_refused(text, dialect):
    with contextlib.suppress(pysym.InputError):
        assert all(isinstance(rule, Rule) for rule in parse_rules(text, dialect))


@pytest.mark.parametrize(
    "text", ["p(" * 500 + "a" + ")" * 500, "p(" + "1+" * 500 + "1)", f"p({'9' * 5000})"]
)
def test_limits(text):
    with pytest.raises(pysym.InputError, match="at most"):
        parse_atom(text)


def test_arithmetic_keeps_its_brackets():
    text = "p((X+1)*Y,X-(Y-1)) :- q(X,Y), not r(X\\2), X <= Y/2."
    assert format_rule(parse_rule(text)) == text


def test_anti_unification_names_each_clash_once():
    general = anti_unify(parse_atom("p(a,f(a),c)"), parse_atom("p(b,f(b),c)"), {})
    assert general == atom("p", Var("V0"), atom("f", Var("V0")), "c")


@pytest.mark.parametrize("text", ["f(A) :- t(A,B), B =< 0.75.", "f(10000000000)."])
def test_a_rule_that_asp_cannot_say_shows_as_prolog(text):
    assert str(parse_rule(text, "prolog")) == text
