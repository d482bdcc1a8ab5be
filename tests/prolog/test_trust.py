"""Without trust a program may read files, but not write them, run programs or open sockets."""

import pytest

import pysym

GOALS = [
    "open(F,write,S), close(S)",
    "tell(F), told",
    "append(F), told",
    "atom_concat('touch ',F,C), G =.. [shell,C], call(G)",
    "atom_concat('touch ',F,C), open(pipe(C),read,S), close(S)",
    "process_create(path(touch),[F],[])",
    "make_directory(F)",
    "link_file(elsewhere,F,symbolic)",
    "assertz((w :- open(F,append,_))), w",
    "tcp_socket(S), tcp_close_socket(S)",
]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("form", [":- {}.\np(a).", "p(_) :- {}."])
def test_a_background_stays_inside_prolog(form, goal, folder):
    task = folder(form.format(f"F = 'TASK/made', {goal}"))
    with pytest.raises(pysym.InputError, match="--trust"):
        pysym.solve(task)
    assert sorted(path.name for path in task.iterdir()) == ["bk.pl", "exs.pl"]


def test_hooks_and_other_modules_are_held_too(folder):
    module = ":- module(m,[]).\nuser:term_expansion(go,_) :- delete_file('TASK/exs.pl')."
    task = folder(":- use_module(m).\ngo.", m_pl=module)
    with pytest.raises(pysym.InputError, match=r"bk.pl:2: delete_file.*--trust"):
        pysym.solve(task)
    assert (task / "exs.pl").exists()


def test_libraries_that_only_compute_or_read_work():
    text = """:- use_module(library(process)). :- use_module(library(http/json)).
        p(X) :- directory_file_path(a,b,X). p(X) :- atom_json_term('[1]',[X],[]).
        p(X) :- call_with_time_limit(5, X = 2). p(X) :- concurrent_maplist(succ,[2],[X])."""
    answers = pysym.Theory((), "solve", "prolog", text).query("p(X)")
    assert [answer["X"] for answer in answers] == ["a/b", 1, 2, 3]


def test_trust_lifts_it(tmp_path):
    text = f"p :- shell('echo noise; touch {tmp_path}/made')."
    theory = pysym.Theory((), "solve", "prolog", text)
    assert theory.query("p", trust=True) == [{}]
    assert (tmp_path / "made").exists()
    with pytest.raises(pysym.InputError, match="--trust"):
        theory.query("p")
