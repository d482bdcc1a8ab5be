"""What every learner promises: seeding, saving, a theory that runs, and safe loading."""

import copy
import json
import os
import pickle
import random
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pytest

import pysym
from pysym.envs import episodes, lessons, text_game
from pysym.envs.ops_signals import ops_signals
from pysym.envs.tidy import TidyGame
from pysym.sequences.predict import sequence_theory

MARKUP = "<script>alert('&')</script>"
FUZZED_FILES = 100


class Case(NamedTuple):
    fit: Callable
    """Gives a learner or, where a theory is all there is, the theory."""
    act: Callable
    """What it does on new input."""
    ask: Callable
    """A goal that holds in its theory, and the facts to ask it with."""


def family():
    facts = "parent(a,b). parent(b,c). parent(c,d). parent(b,e). parent(e,f)."
    pos, neg = (
        ["grand(a,c)", "grand(b,d)", "grand(a,e)"],
        ["grand(a,b)", "grand(a,d)", "grand(c,a)"],
    )
    return pysym.solve(facts, pos=pos, neg=neg, seed=1)


def key_goal():
    return episodes.make("pysym/KeyGoal-v0", size=5)


def walk(agent):
    return [step.action for step in islice(episodes.episode(key_goal(), agent, seed=99), 12)]


def dot(x):
    frame = np.zeros((16, 16), int)
    frame[4:6, x : x + 2] = 3
    return frame


def frames():
    model, x = pysym.FrameModel(), 5
    for action in [1, 1, 2, 1, 2, 2, 2, 1] * 2:
        model.learn(dot(x), action, dot(x := x + (1 if action == 1 else -1)))
    return model


def reasoner():
    train = lessons.generate("reference", 20)
    texts, answers = [e.symbols for e in train], [e.answer for e in train]
    return pysym.Reasoner(seed=1).fit(texts, answers, choices=[e.choices for e in train])


def questions():
    return [(e.symbols, e.choices) for e in lessons.generate("reference", 3, seed=99)]


def text_agent():
    agent = pysym.TextAgent(fallback="explorer", seed=1)
    for seed in range(4):
        text_game.play(agent, TidyGame("easy", seed))
    return agent


def commands(agent):
    given = []
    text_game.play(agent, TidyGame("easy", 0), 6, lambda command, _: given.append(command))
    return given


def signals(seed, count):
    return list(islice(ops_signals(seed=seed), count))


def labeler(path=":memory:"):
    labeler = pysym.Labeler(path, seed=1)
    labeler.teach_many(signals(0, 40))
    labeler.train()
    return labeler


def labels(labeler):
    return [labeler.decide(features)[1:] for features, _ in signals(9, 10)]


ROWS = np.array([[n, n % 3] for n in range(40)])
CASES = {
    "solve": Case(family, lambda t: t.query("grand(b,X)"), lambda _: ("grand(b,f)", [])),
    "sequence": Case(
        lambda: sequence_theory([1, 1, 2, 3, 5, 8, 13]),
        lambda theory: theory.query("term(20,X)"),
        lambda _: ("term(8,21)", []),
    ),
    "world": Case(
        lambda: pysym.WorldAgent().fit(key_goal(), steps=300, seed=1),
        walk,
        lambda _: ("move(0,1)", ["at(agent,0,2)", "size(5)", "does(3)"]),
    ),
    "policy": Case(
        lambda: pysym.PolicyAgent(imagine=False).fit(episodes.demonstrations(key_goal(), 10)),
        walk,
        lambda _: ("rule(_,now,_)", key_goal().reset(seed=0)[0]),
    ),
    "frames": Case(
        frames,
        lambda model: model.predict(dot(10), 1).tolist(),
        lambda model: ("moves(_,1,0)", model.facts(dot(10), 1)),
    ),
    "lesson": Case(
        reasoner,
        lambda reasoner: [reasoner.answer(*question) for question in questions()],
        lambda reasoner: ("answer(_)", reasoner.facts(*questions()[0])),
    ),
    "text": Case(text_agent, commands, lambda _: ("put(_,_) ; insert(_,_)", [])),
    "labels": Case(labeler, labels, lambda it: ("outcome(1,_)", it.facts(signals(0, 1)[0][0]))),
    "table": Case(
        lambda: pysym.RuleClassifier().fit(ROWS, np.where(ROWS[:, 0] < 15, "low", "high")),
        lambda model: model.predict([[3, 1], [50, 0]]).tolist(),
        lambda model: ("outcome(1,low)", model.facts([[3, 1]])),
    ),
}
# A labeler's file is its store, which has tests of its own below.
SAVED_AS_JSON = [name for name in CASES if name != "labels"]
every_learner = pytest.mark.parametrize("name", CASES)


@cache
def _fitted(name):
    return CASES[name].fit()


def fitted(name):
    """A copy of its own for each use, since acting may change a learner."""
    return copy.deepcopy(_fitted(name))


def theory_of(learner):
    return getattr(learner, "theory", learner)


def load(name, path):
    learner = _fitted(name)
    return (pysym if isinstance(learner, pysym.Theory) else type(learner)).load(path)


@pytest.fixture(scope="module")
def learned_elsewhere():
    """Each theory as another process learns it, with strings hashed in another order."""
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    return json.loads(subprocess.check_output([sys.executable, __file__], env=environment))


@every_learner
def test_the_same_seed_gives_the_same_theory(name, learned_elsewhere):
    theory = theory_of(fitted(name))
    assert theory.rules
    assert str(theory) == learned_elsewhere[name]


@pytest.mark.parametrize("name", SAVED_AS_JSON)
def test_saving_keeps_the_rules_and_the_behaviour(name, tmp_path):
    learner = fitted(name)
    learner.save(tmp_path / "model.json")
    again = load(name, tmp_path / "model.json")
    assert str(theory_of(again)) == str(theory_of(learner))
    assert CASES[name].act(again) == CASES[name].act(learner)


def test_a_labeler_goes_on_from_its_store(tmp_path):
    labeler(tmp_path / "labels.db").close()
    with pysym.Labeler(tmp_path / "labels.db") as again:
        assert str(again.theory) == str(fitted("labels").theory)
        assert labels(again) == labels(fitted("labels"))


@every_learner
def test_pickling_keeps_the_rules_and_the_behaviour(name):
    learner = CASES[name].fit()
    again = pickle.loads(pickle.dumps(learner))
    assert str(theory_of(again)) == str(theory_of(learner))
    assert CASES[name].act(again) == CASES[name].act(learner)


@every_learner
def test_plain_solvers_load_the_printed_theory(name, tmp_path):
    theory = theory_of(fitted(name))
    theory.export(tmp_path / "model.json")
    if theory.dialect == "asp":
        import clingo

        assert str(theory) in (tmp_path / "model.lp").read_text(encoding="utf-8")
        control = clingo.Control(["--warn=none"])
        control.load(str(tmp_path / "model.lp"))
        control.ground([("base", [])])
        assert control.solve().satisfiable
    swipl = ["swipl", "-q", "--on-error=status", "-g", "true", "-t", "halt", "model.pl"]
    done = subprocess.run(swipl, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@every_learner
def test_the_theory_answers_a_query(name, tmp_path):
    learner = fitted(name)
    goal, facts = CASES[name].ask(learner)
    theory_of(learner).save(tmp_path / "model.json")
    theory = pysym.load(tmp_path / "model.json")
    assert theory.query(goal, facts)
    assert theory.why(goal, facts)


@every_learner
def test_a_notebook_shows_text_as_text(name):
    theory = theory_of(fitted(name))
    first = theory.rules[0]
    rule = first.rule._replace(head=first.rule.head._replace(args=(MARKUP,)))
    marked = first._replace(rule=rule, gloss=MARKUP)
    html = replace(theory, rules=(marked, *theory.rules), notes=(MARKUP,))._repr_html_()
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 3
    assert html.count("<code>") == len(theory.rules) + 1


@pytest.mark.parametrize("name", SAVED_AS_JSON)
def test_a_file_that_is_no_whole_model_is_refused(name, tmp_path):
    path = tmp_path / "model.json"
    fitted(name).save(path)
    whole = path.read_bytes()
    newer = json.dumps({**json.loads(whole), "format": 99}).encode()
    halved = whole.replace(b'"notes": [', b'"notes": ["\\ud800"], "rest": [')
    for content in (
        halved,
        b"",
        whole[: len(whole) // 2],
        b"[]",
        b"[" * 10**5,
        pickle.dumps([]),
        newer,
    ):
        path.write_bytes(content)
        with pytest.raises(pysym.InputError, match=r"model\.json"):
            load(name, path)


def spoil(data, dice):
    """JSON data with one part of it, at any depth, lost, cut short or replaced."""
    if isinstance(data, dict | list) and data and dice.random() < 0.8:
        data = data.copy()
        key = dice.choice(list(data) if isinstance(data, dict) else range(len(data)))
        if dice.random() < 0.1:
            del data[key]
        else:
            data[key] = spoil(data[key], dice)
        return data
    if isinstance(data, str) and data and dice.random() < 0.5:
        cut = dice.randrange(len(data))
        return data[:cut] + dice.choice(["", "A" + data[cut + 1 :], "\0" + data[cut:]])
    odd = [None, True, -1, 10**400, float("inf"), float("nan"), "", "x", "\ud800", [], [[]], {}]
    return dice.choice(odd)


@pytest.mark.parametrize("name", SAVED_AS_JSON)
def test_a_fuzzed_model_loads_or_is_refused(name, tmp_path):
    data, dice, refused = theory_of(fitted(name)).to_data(), random.Random(0), 0
    for number in range(FUZZED_FILES):
        damaged = {**data, "state": spoil(data["state"], dice)} if number % 2 else spoil(data, dice)
        (tmp_path / "model.json").write_text(json.dumps(damaged))
        try:
            learner = load(name, tmp_path / "model.json")
        except pysym.InputError as error:
            assert "model.json" in str(error)
            refused += 1
        else:
            assert "literals" in str(theory_of(learner))
            learner.save(tmp_path / "again.json")
            # Agents act in test_damage.py. A table that lost a column is a model of other data.
            if name == "lesson" or getattr(learner, "n_features_in_", None) == ROWS.shape[1]:
                CASES[name].act(learner)
    assert refused


@pytest.mark.parametrize("share", [0.01, 0.5])
def test_a_store_that_is_cut_short_is_refused(share, tmp_path):
    path = tmp_path / "labels.db"
    labeler(path).close()
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(pysym.InputError, match=r"labels\.db"), pysym.Labeler(path) as damaged:
        labels(damaged)


if __name__ == "__main__":
    print(json.dumps({name: str(theory_of(case.fit())) for name, case in CASES.items()}))
