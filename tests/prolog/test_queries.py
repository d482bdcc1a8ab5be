import math
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pysym


def theory_of(background):
    return pysym.Theory((), "solve", "prolog", background)


def test_threads_get_their_own_answers():
    theories = [theory_of(f"p({number}).") for number in range(2)] * 3
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda theory: theory.query("p(X)"), theories))
    assert answers == [[{"X": 0}], [{"X": 1}]] * 3


def test_values_come_back_whole(capsys):
    goal = """A is 0 - 10**5000, B = 0.1, C is inf, D = ['é"', "s", [], f(_), 7], writeln(hi)"""
    assert theory_of("").query(goal) == [
        {"A": -(10**5000), "B": 0.1, "C": math.inf, "D": ['é"', "s", [], "f(_)", 7]}
    ]
    assert capsys.readouterr().out == "hi\n"


def test_facts_reach_modules_and_tables_for_one_query(folder):
    module = ":- module(m,[p/1,q/1]).\n:- table p/1.\np(X) :- q(X).\nq(a). q(b)."
    theory = pysym.solve(folder(":- use_module(m).", m_pl=module, bias_pl="body_pred(p,1)."))
    asked = [bool(theory.query("f(z)", facts)) for facts in ([], ["q(z)"], [])]
    assert asked == [False, True, False]
    assert str(theory.why("f(a)")) == "f(a)\n  p(a)\n    q(a)"


def test_reasons_go_into_modules(folder):
    module = ":- module(m,[]).\nr(X) :- q(X).\nq(a). q(b)."
    theory = pysym.solve(folder(":- use_module(m).\np(X) :- m:r(X).", m_pl=module))
    assert str(theory.why("p(a)")) == "p(a)\n  m:r(a)\n    q(a)"
    assert theory.why_not("m:r(c)") == ["q(c) fails"]


def test_a_proof_may_be_deep():
    proof = theory_of("r(0).\nr(N) :- succ(M,N), r(M).").why("r(1100)")
    assert str(proof).splitlines()[-1] == "  " * 1100 + "r(0)"


def test_a_stored_background_of_joined_files_still_answers():
    text = ":- [people].\np(X) :- q(X).\n:- module(people,[q/1]).\nq(a).\n"
    assert theory_of(text).query("p(X)") == [{"X": "a"}]


def test_an_interrupted_query_leaves_the_next_one_working():
    theory = theory_of("p(a).")
    theory.query("true")
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        theory.query("sleep(30)")
    assert theory.query("p(X)") == [{"X": "a"}]


@pytest.mark.parametrize("goal", ["halt", "abort", "p(", "throw(up)"])
def test_a_bad_goal_leaves_the_next_one_working(goal):
    theory = theory_of("p(a).")
    with pytest.raises(pysym.InputError):
        theory.query(goal)
    assert theory.query("p(X)") == [{"X": "a"}]


@pytest.mark.parametrize("end", ["", "halt.\n"])
def test_the_toplevel_answers(end, tmp_path):
    theory_of("p(X) :- q(X).").save(tmp_path / "m.json")
    command = [sys.executable, "-m", "pysym", "query", tmp_path / "m.json", "--fact", "q(ann)"]
    typed = f"why(p(_),P), print_proof(P).\n\n{end}"
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=30)
    assert "  q(ann)" in done.stdout
    assert done.returncode == 0
