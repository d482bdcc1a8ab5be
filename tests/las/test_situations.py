"""Contexts solved side by side give what each gives alone."""

import random

import pytest

from pysym.deadline import NEVER
from pysym.errors import InputError
from pysym.las import coverage
from pysym.las.coverage import as_source, covered, is_covered
from pysym.las.directives import read_las
from pysym.las.situations import Situations
from pysym.logic.parser import parse_statement
from pysym.solvers import asp_source
from pysym.solvers.asp_source import Source

STATEMENTS = [
    "p(1).",
    "q(2..3).",
    "r(X) :- p(X), not q(X).",
    "r(X+1) :- r(X), X < 3.",
    "s :- q(X), p(X).",
    "s :- not p(_).",
    ":- p(2), q(2).",
    "{ a }.",
    "a :- not b. b :- not a.",
    "q(1) :- a.",
    "{ q(3) } :- p(1).",
    "{ p(3) }.",
    "s :- not t, p(1). t :- not s.",
    "s :- 2 { p(X) }.",
    "-p(3).",
    "inclusion(r(X)) :- q(X).",
    "exclusion(s) :- p(3).",
    "#const n=2. p(n).",
    "#show s/0. :~ s. [1]",
    's :- name("a. b,(c").',
]
FACTS = ["p(1).", "p(2).", "p(3).", "q(1).", "q( 2 ).", "s.", "q(1..2). % both.\n", "p(1+1)."]
FACTS += ['name("a. b,(c").', "q(1;3).", "r(3) :- p(3)."]
ATOMS = ["p(1)", "q(1)", "r(1)", "r(2)", "r(3)", "s", "u(2)"]
THEORY = ["u(X) :- r(X), not q(X).", "p(2) :- s.", ":- q(1), s.", "u(2)."]


def task_of(text):
    return read_las([Source("task.las", text)])


@pytest.mark.parametrize("seed", range(30))
def test_covered_agrees_with_solving_each_example_alone(seed, monkeypatch):
    monkeypatch.setattr(coverage, "MANY_EXAMPLES", 0)
    rng = random.Random(seed)

    def some(items, most, between):
        return between.join(rng.sample(items, rng.randint(0, most)))

    examples = [
        f"#{rng.choice(['pos', 'neg'])}(e{n}, {{{some(ATOMS, 1, ',')}}}, {{{some(ATOMS, 1, ',')}}},"
        f" {{{some(FACTS, 3, ' ')}}})."
        for n in range(12)
    ]
    task = task_of("\n".join([*rng.sample(STATEMENTS, 5), *examples]))
    rules = list(map(parse_statement, rng.sample(THEORY, 2)))
    alone = [is_covered(task, as_source(rules), each, NEVER) for each in task.examples]
    assert covered(task, rules, NEVER) == alone


def test_contexts_of_facts_take_one_call(monkeypatch):
    calls, solve = [], asp_source.printed_answer_sets
    monkeypatch.setattr(asp_source, "printed_answer_sets", lambda *a: calls.append(a) or solve(*a))
    examples = " ".join(f"#pos(e{n}, {{big}}, {{}}, {{size({n}).}})." for n in range(200))
    task = task_of(f"{{ strict }}. big :- size(N), N > 9. :- size(0), strict. {examples}")
    situations = Situations(task, [], NEVER)
    assert [len(situations.of(each)) for each in task.examples[:2]] == [1, 2]
    assert len(calls) == 1


def test_a_fault_in_one_of_many_contexts_is_named_by_its_line():
    examples = [f"#pos(e{n}, {{p}}, {{}}, {{q({n}).}})." for n in range(40)]
    examples[30] = "#pos(bad, {p}, {}, {q(X).})."
    with pytest.raises(InputError, match=r"task\.las:31"):
        covered(task_of("\n".join(examples)), [parse_statement("p :- q(_).")], NEVER)
