"""What a learner prints is what it runs, before and after an edit.

Each file in `subjects/` describes one learner:

    fit(background="")          a learner, fitted quickly and always alike
    learn_more(learner)         later learning, in place
    cases(learner)              new inputs, which rules decide
    facts(learner, case)        the facts of one
    answer(learner, case)       the learner's own answer
    read(learner, case, atoms)  the same, from the atoms that a plain solver derives
    goal(learner, case)         for a Prolog theory: the goal whose instances are those atoms
    edit(text)                  the export, edited so that some answer changes
    UNRUNNABLE                  a rule that is refused, and the literal that the error names
    BACKGROUND                  some knowledge of a user's
    learned(theory)             optional: those of the rules that selection picked
    reload(learner, folder)     optional: the learner, saved and loaded
"""

import json
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import clingo
import pytest

import pysym
from pysym.logic.parser import parse_atom
from pysym.logic.printer import format_facts
from pysym.solvers.encodings import BUNDLED


@pytest.fixture(
    scope="module",
    params=sorted(Path(__file__).with_name("subjects").glob("*.py")),
    ids=lambda path: path.stem,
)
def subject(request):
    spec = spec_from_file_location(f"subject_{request.param.stem}", request.param)
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def pickled(subject):
    return pickle.dumps(subject.fit())


@pytest.fixture
def learner(pickled):
    return pickle.loads(pickled)


@pytest.fixture
def export(tmp_path_factory):
    def text(learner):
        theory, folder = learner.theory, tmp_path_factory.mktemp("export")
        theory.export(folder / "model.json")
        return (folder / ("model.lp" if theory.dialect == "asp" else "model.pl")).read_text("utf-8")

    return text


def by_clingo(program):
    control = clingo.Control(["--warn=none", "--models=2", "--opt-mode=ignore"])
    control.add("base", [], program)
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        (symbols,) = [list(model.symbols(atoms=True)) for model in models]
    return [parse_atom(str(symbol)) for symbol in symbols]


def by_swipl(program, goal):
    show = f"\n:- forall(({goal}), (writeq({goal}), nl)).\n"
    command = ["swipl", "-q", "-g", "load_files(model, [stream(user_input)])", "-t", "halt"]
    done = subprocess.run(command, input=program + show, capture_output=True, text=True, check=True)
    return [parse_atom(line, "prolog") for line in done.stdout.replace("|: ", "").splitlines()]


def plain_answers(subject, learner, program, cases):
    found, dialect = [], learner.theory.dialect
    for case in cases:
        given = subject.facts(learner, case)
        facts = [parse_atom(each, dialect) if isinstance(each, str) else each for each in given]
        if dialect == "asp":
            atoms = by_clingo(f"{program}\n#program base.\n{format_facts(facts)}")
        else:
            atoms = by_swipl(program + format_facts(facts, dialect), subject.goal(learner, case))
        found.append(subject.read(learner, case, atoms))
    return found


def answers(subject, learner, cases):
    return [subject.answer(learner, case) for case in cases]


def reload(subject, learner, folder):
    if hasattr(subject, "reload"):
        return subject.reload(learner, folder)
    learner.save(folder / "model.json")
    return type(learner).load(folder / "model.json")


def rules(learner):
    return [scored.rule for scored in learner.theory.rules]


def test_a_plain_solver_gives_the_learners_answers(subject, learner, export):
    cases = subject.cases(learner)
    assert cases
    assert plain_answers(subject, learner, export(learner), cases) == answers(
        subject, learner, cases
    )


def test_an_edit_changes_answers_as_it_does_in_a_plain_solver(subject, learner, export):
    cases, text = subject.cases(learner), subject.edit(export(learner))
    before = answers(subject, learner, cases)
    learner.adopt(text)
    after = answers(subject, learner, cases)
    assert after != before
    assert plain_answers(subject, learner, text, cases) == after
    assert plain_answers(subject, learner, export(learner), cases) == after


def test_an_edit_outlasts_saving_pickling_and_learning(subject, learner, export, tmp_path):
    cases, before = subject.cases(learner), rules(learner)
    learner.adopt(subject.edit(export(learner)))
    edited, written = answers(subject, learner, cases), set(rules(learner)) - set(before)
    copies = [pickle.loads(pickle.dumps(learner)), reload(subject, learner, tmp_path)]
    for each in copies:
        assert answers(subject, each, cases) == edited
        subject.learn_more(each)
        assert {rule.body for rule in written} <= {rule.body for rule in rules(each)}
        assert plain_answers(subject, each, export(each), cases) == answers(subject, each, cases)


def test_an_unedited_export_changes_nothing(subject, learner, export):
    cases, text = subject.cases(learner), export(learner)
    before = str(learner.theory), learner.theory.background, answers(subject, learner, cases)
    learner.adopt(text)
    after = str(learner.theory), learner.theory.background, answers(subject, learner, cases)
    assert after == before


def test_a_rule_that_cannot_run_is_refused_by_its_literal(subject, learner):
    (rule, literal), before = subject.UNRUNNABLE, learner.theory.to_data()
    with pytest.raises(pysym.InputError) as refusal:
        learner.adopt(f"{learner.theory}\n{rule}")
    assert literal in str(refusal.value)
    assert learner.theory.to_data() == before


def test_no_rule_is_learned_if_selection_may_pick_none(subject, learner, tmp_path):
    learned = getattr(subject, "learned", lambda theory: theory.rules)
    assert learned(learner.theory)
    for name in ("select.lp", "select_list.lp"):
        (tmp_path / name).write_text((BUNDLED / name).read_text() + ":- pick(_).\n")
    with pysym.encodings(tmp_path), suppress(pysym.InputError):
        theory = subject.fit().theory
        assert not learned(theory)
        assert sorted(theory.provenance["encodings"]) == ["select.lp", "select_list.lp"]


def test_the_background_is_stored_once(subject, tmp_path):
    line = json.dumps(subject.BACKGROUND.strip().splitlines()[0])[1:-1]
    learner = subject.fit(subject.BACKGROUND)
    for each in (learner, reload(subject, learner, tmp_path)):
        assert json.dumps(each.theory.to_data()).count(line) == 1


def test_a_model_keeps_a_replaced_encoding_that_it_stores(subject, learner, export, tmp_path):
    background = learner.theory.background
    stored = [path for path in BUNDLED.glob("*.lp") if path.read_text() in background]
    (folder := tmp_path / "encodings").mkdir()
    for path in (*stored, BUNDLED / "select.lp"):
        (folder / path.name).write_text(f"{path.read_text()}replaced_{path.stem}.\n")
    with pysym.encodings(folder):
        saved = pickle.dumps(reload(subject, subject.fit(), tmp_path))
    again = pickle.loads(saved)
    cases, text = subject.cases(again), export(again)
    assert [text.count(f"replaced_{path.stem}.") for path in stored] == [1] * len(stored)
    assert plain_answers(subject, again, text, cases) == answers(subject, again, cases)
