"""An exported .pl gives clingo's answers or throws, also once facts are added."""

import os
import random

import pytest

from pysym.core.export import swipl_program
from pysym.core.theory import Theory
from pysym.logic.parser import parse_atom
from pysym.logic.terms import ANY, Struct
from pysym.solvers.asp_syntax import read_program

from .programs import (
    COMPARE,
    DERIVED,
    GIVEN,
    as_goal,
    clingo_models,
    random_fact,
    random_program,
    swipl,
)

SEEDS = range(*map(int, os.environ.get("PYSYM_TEST_SEEDS", "0:40").split(":")))


def verdicts(folder, cases):
    """For each program and its added facts: `right`, `wrong(..)` or `throws(..)` by predicate."""
    script, keys = [COMPARE], []
    for number, (program, stages) in enumerate(cases):
        text = swipl_program(Theory((), "solve", background=program))
        (folder / f"m{number}.pl").write_text(text, encoding="utf-8")
        script.append(f":- load_files(m{number}:m{number}, []).")
        signatures = read_program(program, "test").signatures
        for added in stages:
            program += "".join(f"{fact}.\n" for fact in added)
            models = clingo_models(program)
            pairs = []
            for name, arity in signatures:
                found = [as_goal(a) for m in models for a in m if a.signature == (name, arity)]
                wanted = f"[{','.join(found)}]" if len(models) == 1 else "none"
                pairs.append(f"({as_goal(Struct(name, (ANY,) * arity))})-{wanted}")
                keys.append((program, f"{name}/{arity}", len(models), "asp_then" in text))
            changes = ",".join(f"assertz({as_goal(parse_atom(fact))})" for fact in added)
            script.append(f":- compared(m{number}, [{changes}], [{','.join(pairs)}]).")
    return list(zip(keys, swipl(folder, "\n".join(script)), strict=True))


def test_random_programs_agree_with_clingo(tmp_path):
    cases = []
    for seed in SEEDS:
        rng, program = random.Random(seed), random_program(seed)
        if clingo_models(program) is not None:
            known = [s for s in read_program(program, "test").signatures if s in GIVEN + DERIVED]
            added = [random_fact(rng, known) for _ in range(4)]
            added = [fact for fact in added if "k" not in fact or "#const" not in program]
            cases.append((program, [[], added[:1], added[1:]]))
    results = verdicts(tmp_path, cases)
    for (program, predicate, models, frozen), verdict in results:
        may_throw = models != 1 or frozen
        is_fine = verdict == "right" or (may_throw and verdict.startswith("throws(existence_error"))
        assert is_fine or "int_overflow" in verdict, f"{predicate}: {verdict} in\n{program}"
    assert sum(verdict == "right" for _, verdict in results) > 0.6 * len(results)


TRANSLATED = {
    "term order": """v(#inf;-3;4;b;-a;();"a";"B c";"'x'";"#inf";(1,);(1,2);(1,2,0);f(0);-f(0);#sup).
        v('a). below(X,Y) :- v(X), v(Y), X < Y.""",
    "tuples": """t((1,2);(1,2,3);(1,(2,3));((1,2),3)). last(Y) :- t((1,Y)). bare :- not t((2,_)).
        pair((X,Y)) :- last(X), last(Y). again(Y) :- pair((_,Y)).""",
    "division": "n(-7;-2;0;2;7;a). d(X,Y,X/Y,X\\Y,X**Y) :- n(X), n(Y).",
    "solved terms": """n(-3..6;a;-a). half(X) :- n(2*X). down(X) :- n(3-X*2). flip(X) :- n(-X).
        small(X) :- n(X), X < 2*2. numeric(X) :- n(X), X+0 >= 1.""",
    "constants": """#const a=b+1. #const b=2. #const b=5. [override] a. b(a,-b,f(b),"b").
        r(X) :- X = b..a.""",
    "recursion": """e(1,2). e(2,1). r(X,Y) :- r(X,Z), e(Z,Y). r(X,Y) :- e(X,Y). far(X) :- r(X,9).
        s(f(f(0))). s(X) :- s(f(X)). up(0). up(X+1) :- up(X), X < 5.
        -r(X) :- e(X,_), not far(X).""",
    "aggregates": """e(1,2). e(1,a). e(2,-3). n(0..2). all(X) :- n(X), Y > 0 : e(X,Y).
        s(X,C,S,L,H) :- n(X), C = #count{Y: e(X,Y)}, S = #sum{Y: e(X,Y); 1,k}, L = #min{Y: e(X,Y)},
        H = #max{Y: e(X,Y)}. some(X) :- n(X), 1 { e(X,Y) : e(_,Y) } 1.""",
    "names": """length(a,1). length_(b,2). member(a,b). between(a,b,c). table(mod). asp(1). true.
        portray(x). end_of_file. name(dynamic,is). append(X,Y) :- member(X,Y), not length(Y,_).
        succ(X',_Y) :- name(X',_Y), X' != table. n(1..2). asp_check. format(X,X) :- n(X).""",
    "parts": "e(1,2). #program step(t). e(t,t). #program base. n(X) :- e(X,_). #show n/1.",
}


@pytest.mark.parametrize("name", TRANSLATED)
def test_these_are_translated_whole(name, tmp_path):
    program = TRANSLATED[name] + "\n#defined e/2. #defined n/1.\n"
    results = verdicts(tmp_path, [(program, [[], ["e(2,9)", "n(3)"]])])
    assert {verdict for _, verdict in results} == {"right"}


def run(folder, program, *goals):
    """What each goal prints in turn: its answers, or the error."""
    text = swipl_program(Theory((), "solve", background=program))
    (folder / "m.pl").write_text(text, encoding="utf-8")
    shown = ":- catch((findall(X, ({}), L), sort(L, S)), error(S, _), true), print(S), nl."
    script = ":- style_check(-singleton).\n:- consult(m).\n" + "\n".join(map(shown.format, goals))
    return swipl(folder, script)


def test_kept_answers_are_given_only_while_their_facts_stand(tmp_path):
    program = "top(3). mid(X) :- top(T), 0 < X < T, X < 9. q(X) :- top(X). other(1)."
    goals = ["assertz(other(2)), mid(X)", "assertz(top(4)), mid(X)", "q(X)"]
    assert run(tmp_path, program, *goals, "retract(top(4)), mid(X)", "assertz(mid(7)), mid(X)") == [
        "[1,2]",
        "existence_error(translation,'mid/1')",
        "[3,4]",
        "[1,2]",
        "existence_error(translation,'mid/1')",
    ]


@pytest.mark.parametrize(
    ("program", "culprit"),
    [
        ("1 { pick(X) : n(X) } 1.", "'pick/1'"),
        ("odd :- n(2), not odd.", "'odd/0'"),
        (":- n(X), X > 1.", "n(X)"),
        ("-n(2).", "-n("),
    ],
)
def test_every_call_throws_once_there_may_be_no_single_answer_set(tmp_path, program, culprit):
    goals = ["q(X)", "assertz(n(2)), q(X)", "q(X)", "retract(n(2)), q(X)"]
    before, broken, still, mended = run(tmp_path, f"n(1). q(a). {program}", *goals)
    assert before == mended == "[a]"
    assert culprit in broken and still == broken


def test_overflow_and_foreign_terms_throw(tmp_path):
    goals = ["assertz(n(70000)), square(X)", "assertz(n(1.5))", "assertz(n(_))", "n(X)"]
    overflow, decimal, variable, left = run(tmp_path, "n(2). square(X*X) :- n(X).", *goals)
    assert overflow == "evaluation_error(int_overflow)"
    assert "asp_term" in decimal and "asp_term" in variable
    assert left == "[2,70000]"


def test_strings_may_be_written_as_in_asp(tmp_path):
    program = 'name(a,"Al B"). name(b,"al"). name(c,al). same(X) :- name(X,"Al B").'
    (tmp_path / "more.pl").write_text('name(e,"Al B").\n')
    goals = ['assertz(name(d,"Al B")), same(X)', 'name(X,"Al B")', 'name(X,"al")']
    answers = run(tmp_path, program, *goals, "consult(more), same(X)")
    assert answers == ["[a,d]", "[a,d]", "[b]", "[a,d,e]"]


def test_a_fact_under_a_name_that_prolog_keeps_is_not_overlooked(tmp_path):
    program = "string(a). length(a,1). resource(a,1). q(X) :- string(X), resource(X,_)."
    goals = ["assertz(string_(b)), assertz(resource(b,1)), q(X)", "assertz(length(b,1))"]
    answers, refused, misplaced = run(tmp_path, program, *goals, "assertz(string(c)), q(X)")
    assert answers == "[a,b]" and "permission_error" in refused and "string/1" in misplaced


def test_facts_given_with_the_theory_are_read_as_clingo_reads_them():
    theory = Theory((), "solve", background="#const k=3.")
    assert "\nn(3).\n" in swipl_program(theory, [parse_atom("n(k)")])


def test_a_constant_is_not_taken_for_a_name(tmp_path):
    program = "#const k=3. n(1..k). k :- n(9). q(X) :- n(X), k."
    goals = ["assertz(n(f(k)))", "assertz(k), retractall(n(2)), q(X)"]
    assert run(tmp_path, program, *goals) == ["existence_error(asp_term,k)", "[1,3]"]


def test_a_file_can_be_loaded_again(tmp_path):
    program = "e(1,2). r(X,Y) :- e(X,Y). r(X,Y) :- r(X,Z), e(Z,Y). :- r(X,X)."
    goals = ["r(1,X)", "consult(m), assertz(e(2,3)), r(1,X)", "assertz(e(3,1)), r(1,X)"]
    before, after, broken = run(tmp_path, program, *goals)
    assert (before, after) == ("[2]", "[2,3]") and "answer_set" in broken


def test_ordinary_rules_stay_as_they_were_written():
    rules = "aunt(A,B) :- parent(C,B), sister(A,C), not male(A). old(A) :- age(A,B), B+0 >= 60."
    text = swipl_program(Theory((), "solve", background=rules))
    assert "aunt(A,B) :- parent(C,B), sister(A,C), \\+ male(A).\n" in text
    assert "old(A) :- age(A,B), integer(B), B >= 60.\n" in text


def test_the_library_loads_a_translation_with_its_checks(tmp_path, root):
    program = "n(1;2). many :- #count{X: n(X)} > 1. 1 { m(1) } 1 :- many. :- n(3)."
    (tmp_path / "m.pl").write_text(swipl_program(Theory((), "solve", background=program)))
    script = f"""
        :- use_module('{root}/prolog/pysym'), load_theory('m.pl').
        :- m(X), why(many, proof(_, [_|_])), writeln(X).
        :- assertz(n(3)), catch(many, error(existence_error(Kind, _), _), writeln(Kind))."""
    assert swipl(tmp_path, script) == ["1", "answer_set"]
