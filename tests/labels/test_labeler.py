import json
import pickle
from itertools import islice

import numpy as np
import pytest

from pysym import InputError, Labeler
from pysym.envs.ops_signals import ops_signals
from pysym.logic.printer import format_facts
from pysym.solvers import asp

OWN = "label(E,db) :- value(E,service,pgbouncer), number(E,restarts,N), N >= 10."


def signal(number):
    return {"service": "pgbouncer", "restarts": 10 + number}


@pytest.fixture
def labeler(tmp_path):
    (tmp_path / "own.lp").write_text(OWN)
    with Labeler(tmp_path / "labels.db", patterns=tmp_path / "own.lp") as labeler:
        yield labeler


@pytest.fixture
def graduated(labeler):
    for number in range(12):
        labeler.reinforce(labeler.decide(signal(number)), +1)
    return labeler


def rule_made(labeler):
    return [episode for episode in labeler.episodes() if episode["source"] == "rule"]


def streamed(seed=0, **options):
    labeler, signals = Labeler(**options), ops_signals(seed)
    labeler.teach_many(islice(signals, 60))
    for _ in range(3):
        labeler.train()
        features, causes = zip(*islice(signals, 150), strict=True)
        checked = list(zip(labeler.decide_many(features), causes, strict=True))[::3]
        labeler.reinforce_many((d, 1 if d.label == cause else -1) for d, cause in checked)
    return labeler


@pytest.fixture(scope="module")
def seasoned():
    return streamed()


@pytest.fixture
def copy(seasoned):
    return pickle.loads(pickle.dumps(seasoned))


def test_it_abstains_when_nothing_fits(labeler, copy):
    assert Labeler().decide({"a": 1}).label is None
    assert labeler.decide({"service": "web", "restarts": 50}).label is None
    assert copy.decide({"colour": "blue"}).label is None
    assert copy.decide({}).label is None


def test_matching_is_fuzzy(labeler):
    strengths = [labeler.decide(signal(number)).strength for number in (0, -0.2, -1, -5)]
    assert 1 == strengths[0] > strengths[1] > strengths[2] > strengths[3] == 0
    assert labeler.decide({"service": "PgBouncer-2", "restarts": 12})[1::2] == (
        "db",
        "near",
        pytest.approx(0.6),
    )


def test_a_pattern_on_trial_emits_nothing(labeler):
    assert {labeler.decide(signal(number)).source for number in range(30)} == {"trial"}
    assert labeler.episodes() == []


def test_a_graduated_pattern_emits_the_features_as_they_stood(graduated):
    features = signal(99)
    graduated.decide(features)
    features["restarts"] = 0
    episode = graduated.episodes()[-1]
    assert episode.pop("time").endswith("+00:00")
    assert episode.pop("confidence") > 0.9
    assert episode == {
        "signal_features": signal(99),
        "pattern_label": "db",
        "source": "rule",
        "pattern": "p1",
    }


def test_a_near_match_emits_nothing(graduated):
    before = graduated.episodes()
    assert graduated.decide(signal(-1)).label == "db"
    assert graduated.episodes() == before


def test_demotion_withdraws_labels_for_good(graduated):
    decisions = graduated.decide_many(map(signal, range(100, 120)))
    assert len(rule_made(graduated)) > 20
    graduated.reinforce_many((decision, -1) for decision in decisions[:4])
    assert (graduated.patterns()[0].status, rule_made(graduated)) == ("trial", [])
    graduated.reinforce_many((d, +1) for d in graduated.decide_many(map(signal, range(200, 260))))
    graduated.decide(signal(300))
    assert [episode["signal_features"] for episode in rule_made(graduated)] == [signal(300)]


def test_a_wrong_decision_is_no_episode(graduated):
    graduated.reinforce(graduated.decide(signal(99)), -0.2)
    assert rule_made(graduated)
    assert signal(99) not in [episode["signal_features"] for episode in graduated.episodes()]


def test_narrowing_withdraws_only_what_the_new_rule_would_not_label():
    labeler = Labeler()
    labeler.teach_many(
        [({"kind": kind, "zone": "a", "n": n % 3}, kind) for kind in "xy" for n in range(30)]
    )
    labeler.reinforce_many((d, 1) for d in labeler.decide_many([{"kind": "x", "zone": "a"}] * 30))
    decisions = labeler.decide_many(
        {"kind": "x", "zone": z, "n": n} for n in (0, 1, 2) for z in "ab"
    )
    assert len(rule_made(labeler)) == 6
    labeler.reinforce_many([(decisions[1], -1), (decisions[3], -1)])
    labeler.train()
    assert [episode["signal_features"]["zone"] for episode in rule_made(labeler)] == ["a"] * 3


def test_a_late_reward_counts_once(labeler, tmp_path):
    decision = labeler.decide(signal(0))
    labeler.decide_many(map(signal, range(50)))
    with Labeler(tmp_path / "labels.db") as later:
        later.reinforce(decision.id, +1)
        later.reinforce(decision.id, +1)
    assert labeler.patterns()[0].right == 1


def test_a_person_outranks_rules_and_machines(graduated):
    graduated.decide(signal(99))
    graduated.teach(signal(99), "drill")
    graduated.teach(signal(99), "spike", source="anomaly_stream")
    same = [e for e in graduated.episodes() if e["signal_features"] == signal(99)]
    assert [(e["pattern_label"], e["source"]) for e in same] == [("drill", "hitl")]
    assert graduated.decide(signal(99))[1:4] == ("drill", 1, "hitl")


def test_a_taught_label_stops_deciding_once_it_is_rewarded_as_wrong(graduated):
    graduated.teach(signal(99), "drill")
    graduated.reinforce(graduated.decide(signal(99)), -1)
    assert graduated.decide(signal(99)).source != "hitl"
    assert graduated.episodes()[0]["pattern_label"] == "drill"


def test_one_label_gives_a_new_kind_a_pattern(copy):
    features = next(ops_signals(5))[0] | {"message": "certificate has expired"}
    copy.correct(copy.decide(features), "certificate")
    assert copy.decide(features | {"namespace": "other"})[1::2] == ("certificate", "trial", 1)


def test_one_label_is_enough_to_start():
    labeler = Labeler()
    labeler.teach_many(({"level": "info", "n": n % 5}, "normal") for n in range(30))
    labeler.train()
    assert labeler.decide({"level": "info", "n": 9}).label == "normal"


def test_it_learns_the_stream(copy):
    features, causes = zip(*islice(ops_signals(1), 400), strict=True)
    decisions = copy.decide_many(features)
    right = np.array([d.label for d in decisions]) == causes
    ruled = np.array([d.source for d in decisions]) == "rule"
    assert right.mean() > 0.9
    assert ruled.mean() > 0.5
    assert right[ruled].mean() > 0.96


def test_the_network_proposes_rules_for_trial():
    labeler, signals = Labeler(), ops_signals(2)
    labeler.teach_many(islice(signals, 60))
    labeler.decide_many(features for features, _ in islice(signals, 500))
    proposed = labeler.train().proposed
    assert {(pattern.origin, pattern.status) for pattern in proposed} == {("network", "trial")}
    assert all(str(pattern.rule).startswith("label(R,") for pattern in proposed)


def test_guesses_are_neither_labels_nor_tests():
    labeler, signals = Labeler(), ops_signals(2)
    labeler.teach_many(islice(signals, 30))
    labeler.train()
    decisions = labeler.decide_many(features for features, _ in islice(signals, 200))
    assert "network" in {decision.source for decision in decisions}
    assert labeler.train()[:2] == (30, 0)
    assert len(labeler.episodes()) == 30
    labeler.reinforce_many((decision, +1) for decision in decisions)
    labeler.teach_many(islice(signals, 7))
    assert labeler.status()["network"]["tested"] == 7


def test_the_theory_gives_the_graduated_decisions_in_plain_clingo(copy):
    theory, checked = copy.theory, 0
    for features, _ in islice(ops_signals(3), 25):
        facts = format_facts(copy.facts(features))
        shown = asp.consequences(f"{theory.background}\n{theory}\n{facts}#show outcome/2.")
        if (decision := copy.decide(features)).source == "rule":
            checked += 1
            assert [fact.args for fact in shown] == [(1, decision.label)]
    assert checked > 10


def test_it_is_seeded(seasoned):
    assert str(streamed().theory) == str(seasoned.theory)


def test_the_mlp(copy):
    pytest.importorskip("torch")
    copy.model = "mlp"
    copy.train()
    features, causes = zip(*islice(ops_signals(1), 200), strict=True)
    guesses = np.array(copy.network.labels)[copy.network.probabilities(features).argmax(axis=1)]
    assert len(copy.network.layers) == 4
    assert np.mean(guesses == causes) > 0.85


def test_text_stays_text(tmp_path):
    labeler, odd = Labeler(), "'); DROP TABLE patterns; -- \"). :- \\ \ud800"
    labeler.teach_many(
        [
            ({odd: 1, "note": odd, "deep": {"n": np.int8(1)}}, 'a"). b'),
            ({odd: 2, "note": "plain"}, "not"),
        ]
        * 3
    )
    labeler.train()
    assert labeler.decide({"note": odd}).label == 'a"). b'
    assert labeler.export(tmp_path / "e.jsonl") == 6
    first = json.loads((tmp_path / "e.jsonl").read_text().splitlines()[0])
    assert first["signal_features"] == {odd: 1, "note": odd, "deep": {"n": 1}}


def test_bad_input_changes_nothing(labeler, tmp_path):
    decision = labeler.decide(signal(0))
    for call in (
        lambda: labeler.decide([1]),
        lambda: labeler.decide({"a": float("inf")}),
        lambda: labeler.decide({"a": "x" * 2**21}),
        lambda: labeler.teach({}, ""),
        lambda: labeler.teach({}, "a", source="rule"),
        lambda: labeler.reinforce(decision, float("nan")),
        lambda: labeler.reinforce_many([(decision, 1), (99, 1)]),
        lambda: labeler.export(tmp_path / "labels.db"),
    ):
        with pytest.raises(InputError):
            call()
    assert (labeler.status()["decisions"], labeler.status()["rewards"]) == (1, 0)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("label(E,a) :- valu(E,b,c).", "did you mean value"),
        ("label(E,a) :- value(E,b,N), N > 3.", "number"),
        ("other(E) :- row(E).", "head"),
        ("label(E,a) :-\n value(E,b c).", "own.lp:2"),
    ],
)
def test_a_bad_pattern_is_named(tmp_path, rule, cause):
    (tmp_path / "own.lp").write_text(rule)
    with pytest.raises(InputError, match=cause):
        Labeler(patterns=tmp_path / "own.lp")
