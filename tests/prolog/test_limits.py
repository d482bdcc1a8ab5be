"""A limit on one input costs no other its answer, and is never silent."""

from contextlib import closing

import pytest

from pysym.deadline import NEVER
from pysym.logic.parser import parse_rules
from pysym.relational.knowledge.background import STUCK, RuleSet
from pysym.solvers.asp_source import Source
from pysym.tasks import prolog_background

DOWN = "down(0) :- !.\ndown(N) :- M is N-1, down(M).\n"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(prolog_background, "RETRY_INFERENCES", 2_000_000)
    monkeypatch.setattr(prolog_background, "QUERY_INFERENCES", 2_000_000)


def background(bk, inputs):
    exs = Source("exs", "".join(f"pos(f({each})).\n" for each in inputs))
    return closing(prolog_background.PrologBackground([Source("bk", bk)], [exs], NEVER, False))


def counts(task, signature):
    keys = [(key,) for key in task.positives["f", 1][0].tolist()]
    answers = task.relation(signature).answers((0,), keys)
    return [len(answers[key]) for key in keys]


def program(text):
    return RuleSet(tuple(parse_rules(text, "prolog")))


def test_a_costly_input_gets_its_answer():
    with background(DOWN, [3, 400_000, 5]) as task:
        assert (counts(task, ("down", 1)), task.gaps) == ([1, 1, 1], [])


def test_an_endless_input_is_a_gap_and_spares_the_others():
    with background(DOWN, [3, -1, 400_000]) as task:
        assert counts(task, ("down", 1)) == [1, 0, 1]
        assert "down/1" in task.gaps[0]
        assert task.text.strip() == DOWN.strip()


def test_many_loops_spare_the_others():
    with background("p(X) :- X > 0, p(X).\np(0).", [*range(1, 200), 0]) as task:
        assert counts(task, ("p", 1)) == [0] * 199 + [1]
        assert "without end" in task.gaps[0]


def test_a_large_answer_is_kept():
    with background("upto(N,L) :- numlist(1,N,L).", [2, 900]) as task:
        assert (counts(task, ("upto", 2)), task.gaps) == ([1, 1], [])


def test_running_out_of_stack_is_a_gap():
    bk = ":- set_prolog_flag(stack_limit, 4 000 000).\nbig(N) :- length(L,N), L = [_|_]."
    with background(bk, [1, 10**7, 2]) as task:
        assert counts(task, ("big", 1)) == [1, 0, 1]
        assert "stack" in task.gaps[0]


def test_the_final_run_proves_what_a_query_would():
    with background(DOWN, [3, 400_000, "a", *range(-1, -500, -1), 0]) as task:
        outcomes = task.run(program("f(A) :- down(A)."), "f", task.positives["f", 1], final=True)
    assert outcomes == [3, 3, *[STUCK] * 500, 3]


@pytest.mark.parametrize("declared", ["", ":- table f/1.", ":- dynamic f/1.", ":- table g/1."])
def test_the_background_may_define_and_use_the_target(declared):
    bk = f"{declared}\nf(1).\ng(X) :- f(Y), X is Y+1, X < 3.\np(3)."
    with background(bk, [1, 2, 3]) as task:
        examples = task.positives["f", 1]
        assert task.run(program("f(A) :- p(A)."), "f", examples, final=True) == [1, 0, 3]
        assert task.count(program("f(A) :- p(A)."), ("f", 1)) == 2
        assert task.run(program(""), "f", examples, final=True) == [1, 0, 0]
