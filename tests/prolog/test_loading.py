"""A background means what it does under consult/1: in solve, in a query and in the export."""

import random
import shutil
import subprocess
from contextlib import closing

import pytest

import pysym
from pysym.deadline import NEVER
from pysym.solvers.asp_source import Source
from pysym.tasks.prolog_background import PrologBackground

M = ":- module(m,[p/1]).\np(X) :- h(X).\nh(a). h(b).\n"
PROGRAMS = {
    "flag": (
        ':- set_prolog_flag(double_quotes,codes).\nt(a,"x"). t(b,"xy"). t(c,"y").\n'
        "p(X) :- t(X,[120|_]).",
        {},
    ),
    "module": (":- module(bk,[p/1,op(200,xfx,has)]).\na has x. b has x.\np(X) :- X has x.", {}),
    "private": (":- use_module(m,[p/1]).\nh(c).", {"m_pl": M}),
    "renamed": (
        ":- use_module(lib/n,[q/1 as p]).",
        {"lib__n_pl": ":- module(n,[q/1]).\n:- use_module('../m').\nq(X) :- p(X).", "m_pl": M},
    ),
    "include": ("p(a).\n:- include(more).", {"more_pl": ":- encoding(utf8).\np(b). é('大').\r\n"}),
    "absolute": (":- consult('TASK/m.pl').", {"m_pl": M}),
    "computed": (
        ":- prolog_load_context(directory,D), atom_concat(D,'/m',F), use_module(F).",
        {"m_pl": M},
    ),
    "expansion": ("z(0).\nterm_expansion(q(X),p(X)).\nq(a). q(b).", {}),
    "goal": ("goal_expansion(old(X),member(X,[a,b])).\np(X) :- old(X).", {}),
    "conditional": ("p(a).\n:- if(fail).\np(c).\n:- else.\np(b).\n:- endif.", {}),
    "grammar": ("s --> [a].\ns --> [b].\np(X) :- phrase(s,[X]).", {}),
    "tabled": (":- table p/1.\np(X) :- p(X).\np(a). p(b).", {}),
    "late": (
        ":- dynamic p/1.\n:- initialization(fill).\nfill :- assertz(p(a)), assertz(p(b)).",
        {},
    ),
    "ended": ("#!/usr/bin/env swipl\np(a). p(b).\nend_of_file.\np(c).", {}),
    "library_names": (
        "append(a). forall(_,_,_). succ(a,b). between(_,_,_) :- fail.\np(a). p(X) :- succ(a,X).",
        {},
    ),
    "ordinary": (
        ":- nb_setval(store,[a,b]), writeln(user_error,''), nb_setval(trie,0).\n"
        "p(X) :- nb_getval(store,L), G = member(X), call(G,L), assertz(seen(X)).",
        {},
    ),
    "data": (
        ":- use_module(library(csv)).\n"
        ":- csv_read_file('rows.csv',R,[functor(r),encoding(utf8)]), maplist(assertz,R).\n"
        "p(X) :- r(X,'é').",
        {"rows_csv": "a,é\nb,é\nc,e\n"},
    ),
    "read_when_called": (
        "p(X) :- read_file_to_terms('TASK/d.txt',L,[]), member(X,L).",
        {"d_txt": "a. b."},
    ),
    "reset_target": (":- dynamic f/1.\n:- retractall(f(_)).\np(a). p(b).", {}),
    "imported_target": (":- use_module(m,[p/1,f/1]).", {"m_pl": M.replace("]).", ",f/1]). f(c).")}),
    "no_autoload": (":- set_prolog_flag(autoload,false).\np(a). p(b).", {}),
    "iso": (":- set_prolog_flag(iso,true).\np(X) :- q(X).\nq(a). q(b).", {}),
    "own_target": (":- use_module(m).\n:- table f/1.\nf(a).", {"m_pl": M}),
    "facts_with_examples": ("p(a).", {"exs_pl": "pos(f(a)). p(b). pos(f(b)).\nneg(f(c))."}),
    "facts_and_modules": (
        ":- use_module(m,[]).\np(a).",
        {"m_pl": M, "exs_pl": "p(b). pos(f(a)). pos(f(b)). neg(f(c))."},
    ),
    "included_examples": (
        "p(a). p(b).",
        {"exs_pl": ":- [e].", "e_pl": "pos(f(a)). pos(f(b)). neg(f(c))."},
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_solve_query_and_export_agree(name, folder, tmp_path, monkeypatch):
    bk, others = PROGRAMS[name]
    task = folder(bk, bias_pl="head_pred(f,1). body_pred(p,1).", **others)
    monkeypatch.chdir(task)
    theory = pysym.solve(task)
    monkeypatch.chdir(tmp_path)
    assert theory.figures["exact"]
    theory.export(tmp_path / "m.json")
    shutil.rmtree(task)
    assert str(tmp_path) not in theory.background
    assert "pos(" not in theory.background
    assert {answer["X"] for answer in pysym.load(tmp_path / "m.json").query("f(X)")} == {"a", "b"}
    goal = "setof(X,f(X),L), print(L)"
    done = subprocess.run(
        ["swipl", "-q", "-g", goal, "-t", "halt", tmp_path / "m.pl"], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr.strip()) == ("[a,b]", "")


@pytest.mark.parametrize(
    ("bk", "others", "message"),
    [
        ("p(a).\np(b).\np(c d).\np(e).", {}, r"bk.pl:3: Syntax"),
        (":- [m].", {"m_pl": "p(a).\n\np(b c)."}, r"m.pl:3: Syntax"),
        ("p(a).\n:- [absent].", {}, r"bk.pl:2: .*absent"),
        ("p(a).\np(b).\nlength(a,b).", {}, r"bk.pl:3: length/2 is built into"),
        ("p(a).\n:- throw(up).", {}, r"bk.pl:2: uncaught exception up"),
        ("p(a).\n:- initialization(halt).", {}, r"bk.pl:2: halt"),
        ("p(a).\n:- nothing.", {}, r"bk.pl:2: unknown predicate nothing/0"),
        ("n(0).\np(_) :- retract(n(_)).", {}, r"n/1 .* dynamic"),
        ("p(a).\nlid-shape(a,flat).", {}, r"bk.pl:2: .*'lid-shape'"),
        ("p(a).\nis-very-flat(X) :- p(X).", {}, r"bk.pl:2: .*very-flat"),
        ("p(a).\nlid/shape(a,flat).", {}, r"bk.pl:2: .*lid/shape"),
        ("p(a).\nlid:shape(a,flat).", {}, r"bk.pl:2: .*lid:shape"),
        ("p(a).\nlid.shape(a,flat).", {}, r"bk.pl:2: .*quote"),
        ("p(a).\nfile(a,notes.txt).", {}, r"bk.pl:2: .*quote"),
        ("p(a).", {"exs_pl": "pos(f(a)).\npos(is-flat(a))."}, r"exs.pl:2: .*is-flat"),
        ("p(a).", {"exs_pl": "pos(f(a)).\n\nneg(f([_]))."}, r"exs.pl:3: .*f\(\[_\]\)"),
        ("p(a).", {"exs_pl": "pos(f(a)).\nneg(f(b),0.5)."}, r"exs.pl:2: the weight"),
        (":- use_module(m).", {"m_pl": M, "bias_pl": "body_pred(h,1)."}, "private to the module m"),
    ],
)
def test_a_fault_is_named_with_its_place(bk, others, message, folder):
    with pytest.raises(pysym.InputError, match=message):
        pysym.solve(folder(bk, **others))


def background(bk, exs):
    return closing(PrologBackground([Source("bk", bk)], [Source("exs", exs)], NEVER, False))


def test_weighted_examples_are_examples_and_positions_are_not():
    exs = "pos(f(a)). pos(f(b),3). neg(f(c),2). pos(c,7)."
    with background("pos(a,1). pos(at(b),2).", exs) as task:
        weights = {(sign, *task.terms(key)): n for (sign, _, key), n in task.weights.items()}
        assert weights == {("pos", "b"): 3, ("neg", "c"): 2}
        assert task.positives["f", 1].shape == (1, 2)
        assert task.defined == [("pos", 2)]
        assert task.relation(("pos", 2)).tuples.shape == (2, 3)
        assert "f(" not in task.text
        assert "pos(c,7)" in task.text


def test_examples_may_all_have_weights():
    with background("p(a).", "pos(f(a),5). neg(f(b),1).") as task:
        assert (list(task.positives), list(task.negatives)) == ([("f", 1)], [("f", 1)])
        assert (task.defined, task.text) == ([("p", 1)], "p(a).\n")


def test_dependants_are_found_through_meta_calls():
    bk = """direct(X) :- f(X). far(X) :- \\+ direct(X). mapped(L) :- maplist(f,L).
        each(G,X) :- call(G,X). passed(X) :- each(f,X). built(X) :- G =.. [f,X], G.
        data(X) :- X = f(a). other(X) :- f(X,X). f(a,a)."""
    with background(bk, "pos(f(a)).") as task:
        names = {name for name, _ in task.dependants([("f", 1)])}
    assert names == {"f", "direct", "far", "mapped", "passed", "built"}


@pytest.mark.parametrize("seed", range(3))
def test_runs_of_facts_load_as_under_consult(seed, tmp_path):
    pieces = ["p({}).", "q({},'é').", "p(f([{}])). % c", "q({},_).", "p(X) :- q(X,{}).",
              'p("{}").', ":- set_prolog_flag(double_quotes,atom).", "user:p(-{}).", "/* . */",
              ":- if(fail). p({}). :- endif."]  # fmt: skip
    rng = random.Random(seed)
    text = "".join(rng.choice(pieces).format(n) + "\n" for n in range(200))
    (tmp_path / "bk.pl").write_text(":- encoding(utf8).\n" + text, "utf-8")
    goal = "findall(X,p(X),L), variant_sha1(L,H)"
    command = ["swipl", "-g", f"{goal}, write(H)", "-t", "halt", tmp_path / "bk.pl"]
    expected = subprocess.run(command, capture_output=True, text=True).stdout
    assert pysym.Theory((), "solve", "prolog", text).query(goal)[0]["H"] == expected
