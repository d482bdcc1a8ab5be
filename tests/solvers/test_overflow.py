"""Arithmetic that passes 32 bits is an error; all other arithmetic is clingo's, untouched."""

import operator
import random

import pytest

import pysym
from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.logic.terms import atom
from pysym.solvers import asp
from pysym.solvers.asp_source import Source, evaluate, optimise, read_background

FACTS = "n(3). n(50000). top(2147483647). low(-2147483647-1). w(1..3,2000000000). skip(50000).\n"
EDGES = [0, 1, 2, 3, 31, 32, 1290, 1291, 46340, 46341, 65536, 2**30, 2**31 - 2, 2**31 - 1]


def atoms(text, constants=None):
    return evaluate([Source("bk.lp", text)], constants).atoms


@pytest.mark.parametrize(
    "statement",
    [
        "p(X*X) :- n(X).",
        "p :- n(X), X*X > 10, X > 3.",
        "p :- n(X), X*X > 10, X*X*2 < 10.",
        "p(Y) :- n(X), Y = X*X, Y > 0.",
        "p(Z) :- n(X), Y = X*X, Z = Y/2, not skip(Z), Z > 0.",
        "p :- n(X), n(X*X/50000), X > 3.",
        "p :- n(X), not n(X*X).",
        "p(X+1) :- top(X).",
        "p(X-1) :- low(X).",
        "p(X -1) :- low(X).",
        "p(-X) :- low(X).",
        "p(|X|) :- low(X).",
        "p(X**2) :- n(X).",
        "p(2**31).",
        "p(2147483647+1).",
        "p(0x7fffffff+1).",
        "p(k+k). #const k = 2000000000.",
        "p(f(1;(a,65536*(1..2)*32768))).",
        "p(1..50000*50000).",
        "p(X) :- low(X+1).",
        "p(X) :- low(Y), X+1 = Y.",
        "-p(X*X) :- n(X).",
        "p(S) :- S = #sum{ W,I : w(I,W) }.",
        "p(S) :- S = #sum{ -W,I : w(I,W) }.",
        "p(S) :- n(I), S = #sum+{ W,a : w(I,W); W,b : w(I,W); -W : w(I,W) }.",
        "p(S*2) :- S = #sum{ W : w(_,W) }.",
        "p(M) :- M = #max{ X*X : n(X) }, 1 = #count{ X : top(X) }.",
        "p :- 1 { n(X) : X*X > 100 }.",
        "p :- X*X > 0 : n(X).",
        "2 { p(X*X) : n(X) } 2.",
        "p(X) :- 1 <= X <= 2, n(Y), Y*Y*X > 100.",
        ":- n(X), X*X < 0.",
        "p(1). p(X*1000) :- p(X), X > 0.",
        "#const k = 50000*50000.",
        "#const k = 50000. p(k*k).",
        "#minimize{ X*X : n(X) }.",
        "1 { c(X) : n(X) } 1. :- c(3). p(X*X) :- c(X).",
        "1 { c(X) : n(X) } 1. :- c(3). :- c(X), X*X < 0.",
        "p(0b10000000000000000000000000000000).",
    ],
)
def test_an_overflow_is_named_with_its_line(statement):
    with pytest.raises(InputError, match=r"^bk\.lp:2: .*32-bit"):
        atoms(FACTS + statement)


@pytest.mark.parametrize(
    "statement",
    [
        "p(X*X) :- n(X), X < 1000.",
        "p :- n(X), X*X*X > 5, X < 1000.",
        "p :- n(X), X*X*X > 5, X+1 < 1000.",
        "p(Y) :- n(X), Y = X*X, X+1 < 1000, Y > 0.",
        "p(X*X) :- n(X), not skip(X).",
        "p(X*X) :- n(X), absent(X).",
        "p(X*X) :- n(X), #count{ X : skip(X) } = 0.",
        "p(S) :- S = #sum{ X*X : n(X), not skip(X) }.",
        "p(S) :- S = #sum{ W : w(_,W) }.",
        "p(S) :- S = #sum{ W,I : w(I,W), I < 3; -W : w(_,W) }.",
        "p(I,S) :- w(I,_), S = #sum{ W,I : w(I,W) }.",
        "p(-65536*32768, (-2)**31, 2**(-1), 1**2000000000).",
        "p(X/0) :- n(X). p(a*2). p(-a). p(-X) :- p(X).",
        "p(X) :- n(X+1). q :- n(_+1). r(X) :- n(2*X).",
        "1 { c(X) : n(X) } 1. :- c(50000). p(X*X) :- c(X).",
        'p("50000*50000"). % 50000*50000',
        "#program later(t). p(50000*50000).",
        "p(_A+_B) :- n(_A), n(_B), w(_W,_), #sum{ _W : n(V0) } > 0.",
    ],
)
def test_instances_that_never_arise_raise_no_alarm(statement):
    assert atoms(FACTS + statement) == asp.consequences(FACTS + statement)


def test_each_operation_agrees_with_pythons_integers():
    rng = random.Random(0)
    operations = {"+": operator.add, "-": operator.sub, "*": operator.mul, "**": operator.pow}
    numbers = [*EDGES, *(-n for n in EDGES), -(2**31)]
    for _ in range(150):
        sign, a, b = rng.choice(list(operations)), rng.choice(numbers), rng.choice(numbers)
        b = abs(b) % 40 if sign == "**" else b
        text = f"n({a + 1}-1,{b + 1}-1).".replace("2147483648-1", "2147483647")
        text += f"p(A {sign} B) :- n(A,B)."
        if -(2**31) <= (value := operations[sign](a, b)) < 2**31:
            assert atom("p", value) in atoms(text)
        else:
            with pytest.raises(InputError, match="32-bit"):
                atoms(text)


def test_random_rules_give_the_true_answer_or_the_error():
    rng, refused = random.Random(1), 0

    def term(names, depth=2):
        if not depth or rng.random() < 0.4:
            return rng.choice([*names, *names, "7", "40000"])
        return f"({term(names, depth - 1)}{rng.choice('+-*')}{term(names, depth - 1)})"

    for _ in range(80):
        numbers = rng.sample([-70000, -3, 0, 2, 900, 40000, 2**31 - 1], 2)
        value, head = term("XY"), term("XYZ")
        tests = [f"{term('XYZ', 1)} {rng.choice(['<', '>=', '!='])} {term('XY', 1)}" for _ in "ab"]
        body = ["n(X)", "n(Y)", f"Z = {value}", *tests]
        rng.shuffle(body)
        scopes = [{"X": x, "Y": y} for x in numbers for y in numbers]
        scopes = [scope | {"Z": eval(value, scope)} for scope in scopes]
        true = {eval(head, scope) for scope in scopes if all(eval(t, scope) for t in tests)}
        try:
            found = atoms(f"n({numbers[0]};{numbers[1]}). p({head}) :- {', '.join(body)}.")
        except InputError as error:
            assert not -(2**31) <= eval(str(error).split(": ")[1].split(" overflows")[0]) < 2**31
            refused += 1
        else:
            assert {args[0] for name, args in found if name == "p"} == true
    assert 10 < refused < 70


def test_many_facts_with_signs_are_not_parsed_one_by_one():
    facts = "".join(f'-p({i}, -3, a-b, 2024-1-31, "X*Y").\n' for i in range(30_000))
    assert not evaluate([Source("bk.lp", facts)], deadline=Deadline(10), only=[]).atoms


def test_constants_from_the_command_line():
    with pytest.raises(InputError, match=r"^-c k=50000\*50000: .*32-bit"):
        atoms("p(k).", {"k": "50000*50000"})
    with pytest.raises(InputError, match=r"^bk\.lp:1: .*32-bit"):
        atoms("#const k=2. p(k*k).", {"k": 50000})
    assert atoms("#const k=50000*50000. p(k).", {"k": 2}) == [atom("p", 2)]


def test_the_one_division_that_overflows():
    with pytest.raises(InputError, match="32-bit"):
        atoms(FACTS + "p(X/ -1) :- low(X).")


def test_an_optimum_is_not_taken_among_wrapped_costs():
    program = [Source("bk.lp", "1 { c(3;50000) } 1.\ncost(X*X) :- c(X).")]
    with pytest.raises(InputError, match=r"bk\.lp:2: .*32-bit"):
        optimise(program, "#minimize{ C : cost(C) }.", 1000)


def test_facts_that_arrive_later_name_the_file_of_a_stored_background(tmp_path):
    (tmp_path / "first.lp").write_text("a.\nb.\n")
    (tmp_path / "area.lp").write_text("% squares\narea(X*X) :- side(X).\n")
    stored = read_background([tmp_path / "first.lp", tmp_path / "area.lp"])
    with pytest.raises(InputError, match=r"^area\.lp:2: 50000 \* 50000 .*32-bit"):
        evaluate([Source("model", stored), Source("facts", "side(50000).")])


def test_an_observation_that_overflows_a_worlds_background():
    agent = pysym.WorldAgent(background="area(X*X) :- side(X).")
    with pytest.raises(InputError, match=r"background:1: .*32-bit"):
        agent.fit([(["side(1)"], 0, ["side(50000)"], 0.0, False, False)])
