"""The engine's shortcuts give what the long way does."""

import random

import pytest

from pysym.deadline import NEVER
from pysym.logic.terms import atom
from pysym.relational.bias.directives import Bias
from pysym.relational.knowledge.facts import FactBase
from pysym.relational.recursion.fixpoint import Bases
from pysym.relational.recursion.refinement import Clause, ClauseSpace
from pysym.relational.search.problem import Problem, find_relations
from pysym.solvers.asp_source import Source
from pysym.tasks.bias_file import read_directives


def constraints(text):
    return read_directives([Source("bias.lp", text)], [], NEVER).constraints


@pytest.mark.parametrize(
    "text",
    [
        ":- clause(C), #count{V : var_type(C,V,car)} > 2.",
        ":- clause(C), % not var_type(C,V,load)\n 3 <= #count{V : var_type(C, V, car)}.",
    ],
)
def test_a_limit_on_a_type_is_read_however_it_is_written(text):
    read = constraints(text)
    assert [read.type_limit(kind, ["car"], 5) for kind in ("car", "load")] == [2, 5]
    assert not read.opaque


def test_other_constraints_are_left_to_clingo():
    required = constraints(":- not body_var(_, %* the second *% 1).")
    assert required.required == 0b10 and not required.opaque
    assert constraints(":- body_var(_,1).").opaque
    assert constraints(":- clause(C), #count{V : var_type(C,V,(car;load))} > 2.").opaque


@pytest.mark.parametrize("inputs", [(0,), (0, 1)])
def test_bases_answer_alike_with_and_without_their_last_rows(inputs, monkeypatch):
    rng, people = random.Random(0), [f"p{i}" for i in range(20)]
    facts = [atom("knows", each, rng.choice(people)) for each in people]
    facts += [atom("team", each, rng.choice("abc")) for each in people[5:]]
    background = FactBase(facts, [], {}, NEVER)
    background.set_examples("pos", {atom("f", each, rng.choice(people)): 1 for each in people})
    problem = Problem(("f", 2), find_relations(Bias(), background, [("f", 2)]), Bias(), background)
    calls = list(map(tuple, problem.pos.columns[list(inputs)].T.tolist()))

    def answers():
        space = ClauseSpace(problem.language, problem.meter, inputs, problem.language.head)
        before = problem.meter.spent
        return Bases(space, 2).answers(calls), problem.meter.spent - before

    short, short_work = answers()
    monkeypatch.setattr(Clause, "semijoin", Clause.rows)
    long, long_work = answers()
    assert short == long and any(long.values())
    assert short_work < long_work
