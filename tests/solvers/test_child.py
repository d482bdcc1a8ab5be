"""The limited child: it is reused, it is replaced after a limit, and it never outlives pysym."""

import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import pysym
from pysym.deadline import NEVER, Deadline, TimeUpError
from pysym.envs.episodes import make
from pysym.envs.lessons import generate
from pysym.envs.text_game import play
from pysym.envs.tidy import TidyGame
from pysym.errors import InputError, LimitError
from pysym.logic.terms import atom
from pysym.solvers import asp_source
from pysym.solvers.asp_source import Source, consequences, evaluate, optimise
from pysym.solvers.worker import Worker

ENDLESS = "endless(0). endless(s(X)) :- endless(X).\n"
BUSY = """
import os, sys, threading
from pysym.solvers.worker import Worker
def start():
    global child
    child = Worker(["sh", "-c", "sleep 100 & echo $$ $!; while :; do sleep 1; done"], "busy")
thread = threading.Thread(target=start)
thread.start()
thread.join()
if not os.fork():  # a forked worker that lives on must not keep the child alive
    sys.stdin.read()
    os._exit(0)
from pysym.deadline import NEVER
print(child.receive(NEVER, 20), flush=True)
"""


def double(number):
    return evaluate([Source("bk.lp", f"p(2*{number}..2*{number}).")]).atoms[0].args[0]


def running(pid):
    if os.path.isdir("/proc/self"):
        try:
            with open(f"/proc/{pid}/stat") as status:
                return status.read().rpartition(") ")[2][0] not in "ZX"
        except (FileNotFoundError, ProcessLookupError):
            return False
    return subprocess.run(["ps", "-p", pid], capture_output=True).returncode == 0


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(asp_source, "GROUNDING_BYTES", 80 << 20)


@pytest.mark.parametrize(
    "end",
    [
        *(
            f"os.kill(os.getpid(), {int(n)})"
            for n in (signal.SIGTERM, signal.SIGKILL, signal.SIGHUP)
        ),
        "raise RuntimeError",
        "threading.Thread(target=os._exit, args=[0]).start()",
    ],
)
def test_no_child_outlives_its_parent(end):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", BUSY + end], text=True, **pipes) as parent:
        pids, patience = parent.stdout.readline().split(), Deadline(10)
        parent.wait()
        while any(map(running, pids)) and patience.left():
            time.sleep(0.01)
        assert len(pids) == 2 and not any(map(running, pids))


def test_one_child_serves_every_call_and_outlives_the_thread_that_started_it():
    asp_source._idle.clear()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(double, 1).result() == 2
    (child,) = asp_source._idle
    with pytest.raises(InputError, match=r"bk\.lp:2: syntax"):
        evaluate([Source("bk.lp", "a.\nb c.")])
    assert double(2) == 4 and asp_source._idle == [child]


def test_a_large_parent_keeps_its_child():
    program = (
        "from pysym.solvers import asp_source as s; ballast = b'x' * (600 << 20);"
        "s.evaluate([s.Source('bk.lp', 'p(1..2*2).')]); print(len(s._idle))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_threads_and_forks_get_their_own_answers():
    numbers = range(60)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(double, numbers)) == [2 * n for n in numbers]
    with multiprocessing.get_context("fork").Pool(2) as forks:
        pending = forks.map_async(double, numbers)
        assert list(map(double, numbers)) == pending.get(30) == [2 * n for n in numbers]
    assert double(4) == 8


def test_the_child_is_replaced_after_each_limit(monkeypatch):
    with pytest.raises(TimeUpError):
        evaluate([Source("bk.lp", ENDLESS)], deadline=Deadline(0.1))
    assert double(1) == 2
    with monkeypatch.context() as patch, pytest.raises(LimitError, match=r"bk\.lp .* 0\.2 s"):
        patch.setattr(asp_source, "GROUNDING_SECONDS", 0.2)
        evaluate([Source("bk.lp", ENDLESS)])
    assert double(2) == 4


def test_a_deadline_holds_while_a_request_is_sent():
    with Worker(["sleep", "100"], "deaf") as child, pytest.raises(TimeUpError):
        child.send("x" * 10**7)
        child.receive(Deadline(0.1), 60)


def test_any_child_has_a_memory_limit():
    code = "try: bytearray(1 << 30)\nexcept MemoryError: print('refused')"
    with Worker([sys.executable, "-Sc", code], "greedy", memory=100 << 20) as child:
        assert child.receive(NEVER, 20) == "refused"


def test_no_answer_set_is_told_from_several():
    with pytest.raises(asp_source.NoAnswerSetError):
        evaluate([Source("bk.lp", "a :- not a.")])
    with pytest.raises(asp_source.SeveralAnswerSetsError, match=r"\(a holds"):
        consequences([Source("bk.lp", "{ a }.")])


def test_text_that_was_never_read_from_a_file_is_checked_too():
    for text in ('#include "other.lp".', "#script (python)\n#end.", "a. % \0\nb."):
        with pytest.raises(InputError, match=r"model:1: .* not allowed"):
            consequences([Source("model", text)])


def test_a_large_answer_set_is_read_as_a_small_one_is():
    odd = r"""a. -b(1). c(-1,-d,"e","f,g)",h(i(j),"\"("),(1,),(),(k,l)). m(("(",")"),n'). o(())."""
    small = evaluate([Source("bk.lp", odd)]).atoms
    large = evaluate([Source("bk.lp", odd + "z(1..10000).")]).atoms
    assert large[: len(small)] == small and len(large) == len(small) + 10_000


def test_optimising_over_a_background():
    background = [Source("bk.lp", "cost(1,5). cost(2,3). cost(3,1). :- pick(3).")]
    encoding = "1 { pick(X) : cost(X,_) }. #minimize{ C,X : pick(X), cost(X,C) }. #show pick/1."
    assert optimise(background, encoding, 1000) == ([atom("pick", 2)], True)
    assert optimise(background, encoding + ":- pick(_).", 1000) == (None, True)


def test_a_search_that_meets_the_deadline_keeps_its_best():
    pigeons = [Source("bk.lp", "{ in(P,1..13) } 1 :- P = 1..14. :- in(P,H), in(Q,H), P < Q.")]
    double(0)
    best = optimise(pigeons, "#maximize{ 1,P : in(P,_) }.", 10**9, deadline=Deadline(0.5))
    assert best.atoms and not best.proved


def test_an_endless_world_background(impatient):
    with pytest.raises(LimitError):
        pysym.WorldAgent(background=ENDLESS).fit(make("pysym/KeyGoal-v0"), steps=5)


def test_a_text_background_that_is_endless_only_in_a_game(impatient, tmp_path):
    (tmp_path / "loop.lp").write_text("n(X) :- thing(X). n(s(X)) :- n(X).")
    agent = pysym.TextAgent(fallback="explorer", background=tmp_path / "loop.lp")
    for each in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        with pytest.raises(LimitError):
            play(each, TidyGame("easy", 0))


def test_a_bias_that_is_endless_only_beside_a_rule(impatient, tmp_path):
    (tmp_path / "bk.lp").write_text("q(a).")
    (tmp_path / "exs.lp").write_text("pos(p(a)). neg(p(b)).")
    (tmp_path / "bias.lp").write_text(
        "head_pred(p,1). body_pred(q,1).\n"
        "n(P) :- body_literal(_,P,_,_). n(s(X)) :- n(X). :- n(none)."
    )
    with pytest.raises(LimitError, match=r"bias\.lp"):
        pysym.solve(tmp_path)


def test_an_endless_background_inside_a_lesson_model(impatient):
    train = generate("reference", 30)
    texts, answers, choices = zip(*((e.symbols, e.answer, e.choices) for e in train), strict=True)
    theory = pysym.Reasoner().fit(texts, answers, choices).theory
    with pytest.raises(LimitError):
        edited = replace(theory, background=theory.background + "\n" + ENDLESS)
        pysym.Reasoner.from_theory(edited).answer(texts[0], choices[0])


def test_a_few_facts_and_joins_need_no_child():
    asp_source._idle.clear()
    found = evaluate([Source("bias.pl", "c(a). t(P,(x,)) :- c(P), not d(P,P), not e(_).")])
    assert list(map(str, found.atoms)) == ["c(a)", "t(a,(x,))"]
    assert found.undefined == {"d/2": "bias.pl:1", "e/1": "bias.pl:1"}
    assert not asp_source._idle


def test_undefined_predicates_are_named_whatever_their_arguments():
    program = (
        'n(1). a :- n(X), b, -c, -d(X,"#,)"), e(X+1,1..2,(X,)), not f(_,g(_)), h(@k(X),|X|,#sup).'
    )
    found = evaluate([Source("bk.lp", program)]).undefined
    assert set(found) == {"b/0", "-c/0", "-d/2", "e/3", "f/2", "h/3"}


@pytest.mark.parametrize(
    "program",
    [
        "n(z). n(s(X)) :- n(X).",
        "n(1..9).",
        "n(1;2).",
        "n(1). m(X/Y) :- n(X), n(Y).",
        "".join(f"n({i})." for i in range(30)) + "m :- n(A), n(B), n(C), n(D).",
        "p0(a)." + "".join(f"p{i + 1}(f(X,X)) :- p{i}(X)." for i in range(40)),
    ],
)
def test_what_may_grow_is_left_to_the_child(program):
    assert not asp_source._is_small(program)
