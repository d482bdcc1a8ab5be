import subprocess
from pathlib import Path

import pytest

import pysym
from pysym.core.theory import ScoredRule, Theory
from pysym.logic.parser import parse_rules


def theory_of(rules, background="", dialect="asp"):
    scored = tuple(ScoredRule(rule, 1, 1, 0) for rule in parse_rules(rules, dialect))
    return Theory(scored, "solve", dialect, background)


def swipl(*words):
    return subprocess.run(
        ["swipl", *words], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )


def test_plunit():
    done = swipl(
        "--on-warning=status",
        "-g",
        "run_tests",
        "-t",
        "halt",
        Path(__file__).with_name("pysym.plt"),
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_plain_swipl_loads_a_saved_theory(root, tmp_path):
    pysym.solve(root / "examples/family").export(tmp_path / "m.json")
    goal = f"use_module(library(pysym)), load_theory('{tmp_path}/m.json')"
    goal += ", why(grandparent(gus,dan),P), print_proof(P)"
    done = swipl("-p", f"library={root}/prolog", "-g", goal, "-t", "halt")
    assert done.stdout == "grandparent(gus,dan)\n  parent(gus,bea)\n  parent(bea,dan)\n"


def test_plain_swipl_loads_a_theory_of_modules(root, folder, tmp_path):
    module = ":- module(m,[p/1]).\np(X) :- q(X).\nq(a). q(b)."
    pysym.solve(folder(":- use_module(m).", m_pl=module)).export(tmp_path / "m.json")
    goal = f"use_module(library(pysym)), load_theory('{tmp_path}/m.json')"
    goal += ", why(f(b),P), print_proof(P)"
    done = swipl("-p", f"library={root}/prolog", "-g", goal, "-t", "halt")
    assert done.stdout == "f(b)\n  p(b)\n    q(b)\n"


def test_asp_names_and_arithmetic_mean_the_same_in_prolog():
    theory = theory_of(
        "number(X+1) :- not gap(X\\3), length(_,X), X/2 <= 3. succ(X) :- length(a,X+1).",
        "length(a,1..9). gap(0). big(X) :- number(X), X > 5.",
    )
    assert sorted(answer["X"] for answer in theory.query("number(X)")) == [2, 3, 5, 6, 8]
    assert theory.query("big(X), X != 6") == [{"X": 8}]
    assert {answer["X"] for answer in theory.query("succ(X)")} == set(range(9))


def test_facts_hold_for_one_query():
    theory = theory_of("p(X) :- q(X).")
    assert theory.query("p(X)", ['q("São Paulo")']) == [{"X": "São Paulo"}]
    assert theory.query("p(X)") == []


@pytest.mark.parametrize(
    "background",
    [
        ":- shell('touch {}').",
        ":- initialization(shell('touch {}')).",
        "q :- shell('touch {}').",
        "q :- G = shell('touch {}'), call(G).",
        "q :- open('{}', write, _).",
        ":- table r(lattice(s/3)). r(1). r(2). s(_,_,_) :- shell('touch {}'). q :- r(_).",
    ],
)
def test_a_model_runs_nothing_outside_prolog(background, tmp_path):
    trace = tmp_path / "ran"
    theory_of("p :- q.", background.format(trace), "prolog").save(tmp_path / "m.json")
    with pytest.raises(pysym.InputError):
        pysym.load(tmp_path / "m.json").query("p")
    assert not trace.exists()


def test_a_model_with_a_script_is_refused():
    with pytest.raises(pysym.InputError, match="#script"):
        theory_of("p :- q.", "#script (python)\nprint(1)\n#end.").query("p")


def test_the_saved_background_follows_new_facts_in_plain_swipl(tmp_path):
    background = """#const top=3. at(a,1). at(b,2). far(X) :- at(X,P), P > top.
        next_to(X,Y) :- at(X,P), at(Y,P+1), X < Y. many :- #count { X : at(X,_) } > 1."""
    theory_of("free(X) :- at(X,_), not next_to(X,_), many.", background).export(tmp_path / "m.json")
    goal = "findall(X,free(X),A), assertz(at(c,3)), findall(X,free(X),B), print(A-B)"
    assert swipl("-g", goal, "-t", "halt", tmp_path / "m.pl").stdout == "[b]-[c]"


def test_a_loaded_world_plans_and_stays_inside_prolog(root, tmp_path):
    from pysym.envs.episodes import make

    pysym.WorldAgent().fit(make("pysym/Blocks-v0"), 200).theory.export(tmp_path / "m.json")
    start = f"use_module(library(pysym)), load_theory('{tmp_path}/m.pl')"
    state, touch = "[block(a), on_table(a), clear(a), empty]", f"shell('touch {tmp_path}/x')"

    def ask(goal):
        return swipl("-p", f"library={root}/prolog", "-g", f"{start}, {goal}", "-t", "halt")

    assert ask(f"plan({state}, holding(a), P), print(P)").stdout == "[lift(a)]"
    with open(tmp_path / "m.pl", "a") as file:
        file.write(f"\n:- assertz(pysym:stepping).\nodd :- {touch}.\n")
    assert "is not run from a saved theory" in ask("odd").stderr
    assert "shell" in ask(f"plan({state}, odd, _)").stderr
    assert not (tmp_path / "x").exists()
