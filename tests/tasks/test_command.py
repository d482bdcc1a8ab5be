"""`pysym solve` and `pysym query`, from the command line."""

import json
import signal
import subprocess
import sys
import time

import pytest

import pysym
from pysym.solvers import asp, asp_source

EXAMPLES = "pos(f(a)). neg(f(b)).\n"
BIAS = "head_pred(f,1).\nbody_pred(parent,1).\n"


def test_the_output_is_a_program_and_the_model_answers(cli, root, tmp_path):
    family = root / "examples/family"
    done = cli("solve", family, "-o", "m.json", "--test", family / "test.lp")
    assert done.returncode == 0 and "balanced accuracy 1.000" in done.stdout
    derived = asp.consequences(done.stdout + (family / "bk.lp").read_text())
    assert "grandparent(carl,ivy)" in map(str, derived)
    assert derived == asp.consequences((tmp_path / "m.lp").read_text())
    assert cli("query", "m.json", "grandparent(gus,X)").stdout == "X = dan\nX = eve\n"
    assert "  parent(gus,bea)" in cli("query", "m.json", "grandparent(gus,dan)", "--why").stdout
    blocked = cli("query", "m.json", "grandparent(gus,fay)", "--why-not")
    assert blocked.stdout == "parent(bea,fay) fails after parent(gus,bea)\n"
    assert cli("query", "m.json", "grandparent(hal,X)").returncode == 1
    assert "did you mean grandparent" in cli("query", "m.json", "granparent(X,Y)").stderr
    assert "true" in cli("query", "m.json", stdin="grandparent(gus,dan).\n").stdout


def test_json_and_dump(cli, root, tmp_path):
    data = json.loads(cli("solve", root / "examples/birds.lp", "--json", "--dump", "d.lp").stdout)
    assert data["size"] == 3 and data["rules"][0]["support"] == 5
    dump = (tmp_path / "d.lp").read_text()
    (pick,) = asp.optimise(dump, 1000).atoms
    assert f"% {pick.args[0]}: {data['rules'][0]['rule']}" in dump


def test_includes_constants_and_more_files(cli, task, tmp_path):
    folder = task(
        bk_lp='#include "more.lp".\n',
        more_lp="#const n=2.\nsmall(1..n).",
        exs_lp="pos(f(1..4)). neg(f(5..9)).",
    )
    (tmp_path / "extra.lp").write_text("head_pred(f,1). body_pred(small,1).")
    done = cli("solve", folder, "extra.lp", "-c", "n=4", "-o", "m.json")
    assert "f(A) :- small(A)." in done.stdout
    assert len(pysym.load(tmp_path / "m.json").query("f(X)")) == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("suffix", ["lp", "pl"])
def test_files_as_windows_saves_them(encoding, suffix, tmp_path, rules):
    text = '% Café\r\np(a). q("é").\r\n' + EXAMPLES
    (path := tmp_path / f"task.{suffix}").write_bytes(text.encode(encoding))
    assert rules(pysym.solve(path)) == ["f(A) :- p(A)."]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"bk_lp": "p(a).\np(b.\n"}, "bk.lp:2: syntax error"),
        ({"bk_lp": "p(a).\nq(X) :- not p(X)."}, "bk.lp:2: unsafe variables"),
        ({"bk_pl": "p(a).\np(b.\n"}, "bk.pl:2: Syntax error"),
        ({"bk_lp": "p(a).", "exs_lp": "% none yet"}, "no positive examples"),
        (
            {"bk_lp": "parents(a).", "bias_lp": BIAS},
            "bias.lp:2: nothing defines parent/1; did you mean parents/1?",
        ),
        (
            {"bk_lp": "parent(a).\nq(X) :- parnet(X)."},
            "bk.lp:2: nothing defines parnet/1; did you mean parent/1?",
        ),
        ({"bk_pl": "parent(a).\nq(X) :- parnet(X)."}, "did you mean parent/1?"),
        ({"bk_lp": "p(a).", "bias_lp": "max_var(3)."}, "did you mean max_vars?"),
        ({"bk_lp": "p(a).", "bias_lp": "head_pred(f,1).\n:- clause(C."}, "bias.lp:2: syntax error"),
        ({"bk_lp": "p(a). :- p(a)."}, "no answer set"),
        ({"bk_lp": "p(a).\n#script (python)\nimport os\n#end."}, "bk.lp:2: #script"),
        ({"bk_lp": "p(a).\nt(3000000000)."}, "bk.lp:2: 3000000000 does not fit"),
        ({"bk_lp": "t(a,1.5)."}, "bk.lp:1: clingo has no decimals"),
        ({"bk_pl": "p(a).\n:- halt.\n"}, "bk.pl:2: halt"),
        ({"bk_pl": "p(_) :- halt(0)."}, "p/1 calls halt"),
        ({"bk_pl": "length(a,3)."}, "bk.pl:1: length/2 is built into Prolog"),
    ],
)
def test_bad_input_names_its_cause(files, message, task):
    with pytest.raises(pysym.InputError) as raised:
        pysym.solve(task(**{"exs_lp": EXAMPLES, **files}))
    assert message in str(raised.value)


def test_exit_statuses(cli, task):
    assert cli("solve", "nowhere").returncode == 2
    assert cli("solve", task(bk_lp="p(a;b).", exs_lp=EXAMPLES)).returncode == 1


def test_an_endless_grounding_meets_the_limit(monkeypatch):
    monkeypatch.setattr(asp_source, "GROUNDING_BYTES", 100 << 20)
    with pytest.raises(pysym.InputError, match="limit"):
        pysym.solve("n(0). n(s(X)) :- n(X).\n" + EXAMPLES)


def test_a_timeout_holds_during_grounding():
    start = time.monotonic()
    theory = pysym.solve("n(0). n(X+1) :- n(X).\n" + EXAMPLES, timeout=0.5)
    assert theory.figures["stopped"] == "timeout" and time.monotonic() - start < 5


@pytest.fixture
def endless(task):
    """A task whose proof would take hours, and whose theory is found at once."""
    edges = "".join(
        f"e{k}(n{n},n{(n * (k + 2) + k) % 97}).\n" for k in range(12) for n in range(97)
    )
    examples = "".join(f"{'pos' if n < 40 or n % 7 == 0 else 'neg'}(f(n{n})).\n" for n in range(97))
    return task(bk_lp=edges + "".join(f"p(n{n}).\n" for n in range(40)), exs_lp=examples)


def test_a_timeout_prints_the_best_so_far(cli, endless):
    done = cli("solve", endless, "--noisy", "--prove", "--timeout", "3")
    assert done.returncode == 0 and "f(A) :- p(A)." in done.stdout and "time ran out" in done.stdout


def test_ctrl_c_prints_the_best_so_far(endless):
    # The child interrupts itself when the proof begins, so the test does not depend on load.
    script = (
        "import signal; from pysym.cli.main import run\n"
        "from pysym.relational.search.generation import RuleSearch\n"
        f"RuleSearch.prove = lambda self: signal.raise_signal({int(signal.SIGINT)})\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler); run()"
    )
    command = [sys.executable, "-c", script, "solve", endless, "--noisy", "--prove"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 130 and "f(A) :- p(A)." in done.stdout and not done.stderr


def test_the_same_input_gives_the_same_theory(root, cli):
    for example in ("family", "lists"):
        path = root / "examples" / example
        printed = {f"{pysym.solve(path)}\n" for _ in range(3)}
        assert printed == {cli("solve", path).stdout}


def test_saving_never_overwrites_the_task(cli, root, tmp_path):
    text = (root / "examples/birds.lp").read_text()
    (tmp_path / "birds.lp").write_text(text)
    done = cli("solve", "birds.lp", "-o", "birds.json")
    assert done.returncode == 2 and (tmp_path / "birds.lp").read_text() == text


def test_a_prolog_test_file_replaces_what_it_defines(task):
    folder = task(bk_pl="p(a). q(b).", exs_pl=EXAMPLES, test_pl="p(b). pos(f(b)). neg(f(a)).")
    assert pysym.solve(folder, test=folder / "test.pl").figures["test"]["accuracy"] == 1


@pytest.mark.parametrize("text", ["pos(f). q.", "p(a). pos(g(a))."])
def test_one_example_alone_gives_no_theory(text):
    assert not pysym.solve(text).rules


def test_a_few_examples_are_not_memorised_through_recursion():
    text = "h(a,x). h(b,y). h(c,z). h(d,w). pos(f(a)). pos(f(d)). neg(f(b)). neg(f(c))."
    assert not pysym.solve(text).rules


def test_a_bias_inside_a_prolog_background_is_refused(task):
    with pytest.raises(pysym.InputError, match="own bias"):
        pysym.solve(task(bk_pl="p(a). head_pred(f,1).", exs_pl=EXAMPLES))


def test_the_program_is_utf8_in_any_locale(cli, tmp_path, monkeypatch):
    text = 'to(a,"Köln"). to(b,bonn). to(c,"Köln"). pos(f(a;c)). neg(f(b)).'
    (tmp_path / "t.lp").write_text(text, encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert '"Köln"' in cli("solve", "t.lp").stdout
