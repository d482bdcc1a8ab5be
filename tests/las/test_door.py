"""Tasks about answer sets, as a user meets them: the command, the function and the saved model."""

import gzip
import json
import shutil
import subprocess
import sys

import clingo
import pytest

import pysym
from pysym import Example
from pysym.cli.main import main
from pysym.deadline import TimeUpError
from pysym.las.task import CutShortError, Induced, PricedRule
from pysym.logic.parser import parse_rule
from pysym.tasks import las_search

MODES = "#modeh(fly(var(t))). #modeb(bird(var(t))). #modeb(ill(var(t))).\n"
FLY = ["fly(A) :- bird(A), not ill(A)."]
FLOCK = "bird(a;b). ill(b). cat(c). "


def rules(theory):
    return sorted(str(scored.rule) for scored in theory.rules)


@pytest.fixture
def run(root, tmp_path, monkeypatch, capsys):
    """Run a command in this process, beside a copy of the examples: its status and its output."""
    shutil.copytree(root / "examples/answer_sets", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.fixture(scope="module")
def seating(root):
    return pysym.solve(root / "examples/answer_sets/seating.las")


def test_a_policy_is_completed_scored_and_tested(run, tmp_path):
    for name in ("policy", "policy_test"):
        packed = gzip.compress((tmp_path / f"{name}.las").read_bytes())
        (tmp_path / f"{name}.las.gz").write_bytes(packed)
    status, printed = run("solve policy.las.gz --test policy_test.las.gz --prove --json")
    data = json.loads(printed)
    assert (status, "barred :- alarm." in [row["rule"] for row in data["rules"]]) == (0, True)
    figures = data["figures"]
    assert [figures[key] for key in ("covered", "length", "penalty")] == [10, 7, 1]
    assert (figures["uncovered"], figures["optimal"]) == (["friday1"], True)
    assert (figures["test"]["covered"], data["compression"]) == (4, None)


def test_a_conflict_is_named(run, tmp_path):
    (tmp_path / "more.lp").write_text("#pos(odd@2, {}, {opens}, {badge(chemist).}).")
    assert run("solve policy.las more.lp")[0] == 0
    status, printed = run("solve policy.las more.lp --exact")
    assert (status, "conflict: monday1, odd" in printed) == (1, True)


def test_limits_hold(run, tmp_path):
    for most, status in ((7, 1), (8, 0)):
        (tmp_path / "most.lp").write_text(f"#max_penalty({most}).")
        assert run("solve policy.las most.lp")[0] == status
    assert run("solve kettle.las --max-body 1")[0] == 1
    assert "not empty(A)" in run("solve kettle.las --max-body 2")[1]


def test_no_rules_may_be_the_answer(run, tmp_path):
    (tmp_path / "t.las").write_text("p. #modeh(q). #pos({p}, {q}).")
    status, printed = run("solve t.las")
    assert (status, "Covers 1 of 1" in printed) == (0, True)


def test_a_las_file_keeps_predicates_that_are_named_as_directives(run, tmp_path):
    text = "pos(a). max_vars(1). #modeh(p). #modeb(pos(a)). #pos({p, max_vars(1), pos(a)}, {})."
    (tmp_path / "t.las").write_text(text)
    assert "Covers 1 of 1 examples; length 1," in run("solve t.las")[1]


def test_directives_mix_with_atoms_and_popper_in_a_folder(tmp_path):
    (tmp_path / "bk.lp").write_text(f'{FLOCK} pos(1..2). #include "more.lp".')
    (tmp_path / "more.lp").write_text("#modeb(ill(var(t))). #pos(e, {}, {fly(d)}, {cat(d).}).")
    (tmp_path / "exs.lp").write_text("pos(fly(a)). neg(fly(b), 5). pos(fly(c), 1).")
    bias = "#modeh(fly(var(t))). body_pred(bird,1). type(bird,(t,)). max_vars(1)."
    (tmp_path / "bias.lp").write_text(bias)
    theory = pysym.solve(tmp_path)
    assert (rules(theory), theory.figures["uncovered"]) == (FLY, ["pos(fly(c),1)"])
    assert "pos(1..2)" in theory.background
    assert "cat(d)" not in theory.background
    (tmp_path / "bias.lp").write_text(f"{bias}\nenable_pi.")
    with pytest.raises(pysym.InputError, match=r"bias\.lp:2: .*enable_pi"):
        pysym.solve(tmp_path)


def test_examples_from_python_keep_their_facts_apart():
    examples = [
        Example(["fly(a)"], context="bird(a)."),
        Example(["fly(a)"], context="bird(a). ill(a).", positive=False),
        Example(excludes=["fly(a)"], context="cat(a).", weight=3),
    ]
    assert rules(pysym.solve(MODES, examples=examples)) == FLY
    assert pysym.solve("", examples=examples).figures["covered"] == 3


@pytest.mark.parametrize(
    "make",
    [
        lambda: Example("fly(a)"),
        lambda: Example(["fly(X)"]),
        lambda: Example([3]),
        lambda: Example(["fly(a)"], weight=0),
        lambda: Example(["fly(a)"], weight=1.5),
        lambda: Example(["fly(a)"], context=["bird(a)."]),
        lambda: Example(["fly(a)"], context="bird(a)"),
        lambda: "fly(a)",
    ],
)
def test_a_bad_example_is_refused(make):
    with pytest.raises(pysym.InputError, match="example"):
        pysym.solve(MODES, examples=[make()])


def test_the_atoms_of_examples_are_evaluated():
    text = f"#const n=1. {MODES} bird(1..4). ill(4). #pos({{fly(n+1)}}, {{fly(n*2)}})."
    theory = pysym.solve(text, constants={"n": 2})
    assert (rules(theory), theory.query("fly(n+1)", brave=True)) == (FLY, [{}])


def test_an_ordinary_theory_is_tested_in_contexts(tmp_path):
    (tmp_path / "t.lp").write_text("#pos({fly(z)}, {}, {bird(z).}). pos(fly(b)).")
    theory = pysym.solve(FLOCK, pos=["fly(a)"], neg=["fly(b)", "fly(c)"], test=tmp_path / "t.lp")
    assert theory.figures["test"]["uncovered"] == ["pos(fly(b))"]


@pytest.mark.parametrize(("cause", "status"), [(TimeUpError, 0), (KeyboardInterrupt, 130)])
def test_rules_that_were_not_solved_have_no_figures(cause, status, run, monkeypatch):
    def cut_short(*_):
        raise CutShortError(Induced((PricedRule(parse_rule("cleared."), 1),), True), cause())

    def no_time(*_):
        raise TimeUpError

    monkeypatch.setattr(las_search, "induce", cut_short)
    assert "Covers 5 of 11" in run("solve policy.las")[1]
    monkeypatch.setattr("pysym.las.coverage.covered", no_time)
    code, printed = run("solve policy.las")
    assert (code, "Not checked" in printed, "cleared." in printed) == (status, True, True)
    assert not any(word in printed for word in ("Covers", "bits", "Proved"))


def test_a_puzzle_saves_and_runs_in_plain_clingo(seating, root, tmp_path):
    seating.export(tmp_path / "m.json")
    loaded = pysym.load(tmp_path / "m.json")
    assert (loaded.rules, str(loaded)) == (seating.rules, str(seating))
    control = clingo.Control(["0", "--warn=none"])
    control.load(str(tmp_path / "m.lp"))
    control.load(str(root / "examples/answer_sets/party.lp"))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        assert sum(1 for _ in models) == 2


def test_its_prolog_throws_once_there_is_a_choice(seating, tmp_path):
    seating.export(tmp_path / "m.json")
    goal = r"\+ sits(_,_), assertz(guest(a)), catch((sits(a,_), fail ; fail), _, writeln(threw))"
    command = ["swipl", "-g", goal, "-t", "halt", tmp_path / "m.pl"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "threw\n"


def test_a_goal_holds_in_some_answer_set_or_in_all(seating):
    facts = ["guest(a)", "guest(b)", "rivals(a,b)"]
    assert seating.query("sits(a,T)", facts, brave=True) == [{"T": "north"}, {"T": "south"}]
    assert seating.query("sits(a,T)", facts, cautious=True) == []
    assert seating.query("sits(a,_)", facts, cautious=True) == [{}]
    assert seating.query("sits(a,T), sits(b,T)", facts, brave=True) == []
    assert seating.query("not sits(a,north)", facts, brave=True) == [{}]
    for goal, more, how, cause in [
        ("sits(a,T)", [], {}, "--brave or --cautious"),
        ("sit(a,T)", [], {"brave": True}, "did you mean sits"),
        ("not sits(a,T)", [], {"brave": True}, "unsafe"),
        ("sits(a,T)", ["rivals(a,a)"], {"cautious": True}, "no answer set"),
        ("sits(a,T)", [], {"brave": True, "cautious": True}, "not both"),
    ]:
        with pytest.raises(pysym.InputError, match=cause):
            seating.query(goal, [*facts, *more], **how)


def test_preferences_choose_among_answer_sets(run, tmp_path):
    assert "3 of 3 orderings" in run("solve commute.las -o m.json")[1]
    status, printed = run("query m.json go(X) --fact rain --cautious")
    assert (status, printed.split("\n")[0], "optimal" in printed) == (0, "X = bus", True)
    assert run("query m.json go(X) --brave --ignore-costs")[1].count("X = ") == 3
    assert pysym.load("m.json").edited((tmp_path / "m.lp").read_text()) == pysym.load("m.json")


def test_edited_rules_of_any_kind_are_run(run, seating, tmp_path):
    seating.export("m.json")
    text = (tmp_path / "m.lp").read_text()
    (constraint,) = (rule for rule in rules(seating) if rule.startswith(":-"))
    query = "query m.json sits(eli,T) --context party.lp --brave --rules new.lp"
    for new, tables in [
        (text, ["south"]),
        (text.replace(constraint, ""), ["north", "south"]),
        (text.replace(constraint, ":- sits(eli,south)."), ["north"]),
        ("{ sits(G,(north;east)) } = 1 :- guest(G).", ["east", "north"]),
    ]:
        (tmp_path / "new.lp").write_text(new)
        assert run(query) == (0, "".join(f"T = {table}\n" for table in tables))
    edited = seating.edited(text.replace(constraint, ":- sits(eli,south)."))
    assert (len(edited.rules), edited.background, edited.figures) == (2, seating.background, {})


def test_an_ordinary_task_loads_nothing_about_contexts(root):
    code = "import pysym, sys; pysym.solve(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, root / "examples/family"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "pysym.las.learning" not in loaded
