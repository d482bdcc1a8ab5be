"""The theory is what the labeler runs: with edits, a background and replaced encodings."""

import json
import pickle
import random
import shutil
from itertools import islice
from pathlib import Path

import pytest

import pysym
from pysym import InputError, Labeler
from pysym.cli.main import main
from pysym.core.export import asp_program
from pysym.envs.ops_signals import ops_signals
from pysym.logic.printer import format_facts
from pysym.solvers import asp
from pysym.solvers.encodings import BUNDLED

KNOWLEDGE = """
zone(paris,eu). zone(rome,eu). zone(boston,us). zone(austin,us).
region(R,Z) :- value(R,city,C), zone(C,Z).
backlog(R) :- number(R,sent,S), number(R,done,D), S > D.
"""


def by_clingo(labeler, features):
    """The label that the printed theory gives, and the name of the rule that gives it."""
    theory = labeler.theory
    facts = format_facts(labeler.facts(features))
    shown = asp.consequences(f"{asp_program(theory)}{facts}#show outcome/2. #show decided_by/2.")
    found = {atom.name: atom.args[1] for atom in shown}
    if not found:
        return None, None
    return found["outcome"], theory.rules[found["decided_by"] - 1].gloss.partition(",")[0]


def agreed(labeler, features):
    """A decision, once it is seen to credit a rule only as the theory does."""
    expected, decision = by_clingo(labeler, features), labeler.decide(features)
    if decision.source in ("rule", "trial"):
        assert (decision.label, decision.pattern) == expected
    else:
        assert decision.pattern is None
        assert decision.source != "none" or expected == (None, None)
    return decision


def queues(count, seed=0):
    rng = random.Random(seed)
    signals = [{"sent": rng.randrange(500), "done": rng.randrange(500)} for _ in range(count)]
    return [(each, "late" if each["sent"] > each["done"] else "fine") for each in signals]


def services(**changed):
    kinds = {"pg": "db", "nginx": "web", "redis": "cache"} | changed
    return [({"service": s, "port": f"to{s}", "n": n}, kinds[s]) for n in range(12) for s in kinds]


def taught(examples, **options):
    labeler = Labeler(**options)
    labeler.teach_many(examples)
    labeler.train()
    return labeler


def replaced(folder, name, old="", new=""):
    text = (BUNDLED / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new) if old else text + new)
    return pysym.encodings(folder)


def test_each_credited_decision_is_the_theorys():
    signals, rng, sources = ops_signals(4), random.Random(0), set()
    labeler = taught(islice(signals, 25))
    for number, (features, cause) in enumerate(islice(signals, 200), 1):
        sources.add((decision := agreed(labeler, features)).source)
        if rng.random() < 0.5:
            labeler.reinforce(decision, 1 if decision.label == cause else -1)
        if number % 70 == 0:
            labeler.train()
    assert sources >= {"rule", "trial", "network"}


def test_odd_cells_are_read_alike_by_the_labeler_and_its_facts():
    cells = [None, "", " ", 0, 1, True, -3, 2.5, 1e12, "1_000", "1e3", "007", "nan", "inf", "٣"]
    cells += ["1,5", "5%", "$7", "No Space", "no space left", ["a", "b"], 'a"b\\']
    bodies = ["number(R,x,N), N >= 1", "number(R,x,N), N < 1", "scaled(R,x,1,N), N >= 25"]
    bodies += ['number_from(R,x,"100000000000")', "missing(R,x)", "not missing(R,x)"]
    bodies += ['value(R,x,"no space")', 'spelt(R,x,"No Space")', "row(R), not word(R,x,a)"]
    for body in bodies:
        labeler = Labeler().adopt(f"label(R,yes) :- row(R), {body}.")
        alone = [agreed(labeler, {"x": cell}).source for cell in cells]
        assert [d.source for d in labeler.decide_many({"x": cell} for cell in cells)] == alone
        assert [source == "rule" for source in alone] == [
            by_clingo(labeler, {"x": cell})[0] == "yes" for cell in cells
        ]


def test_a_near_match_and_a_silenced_pattern_credit_no_rule(tmp_path):
    (tmp_path / "own.lp").write_text("label(R,hot) :- number(R,cpu,N), N >= 90.")
    labeler = Labeler(patterns=tmp_path / "own.lp")
    assert agreed(labeler, {"cpu": 88})[1::2][:2] == ("hot", "near")
    labeler.reinforce_many((d, -1) for d in labeler.decide_many([{"cpu": 95}] * 6))
    assert agreed(labeler, {"cpu": 95}).source == "none"
    assert "With no say: p1" in str(labeler.theory)


def test_adopted_rules_decide_in_their_order_and_outlast_verdicts(tmp_path):
    labeler = taught(services(), path=tmp_path / "labels.db")
    other = Labeler(tmp_path / "labels.db")
    labeler.adopt("rule(7,R,any) :- value(R,service,pg). rule(2,R,big) :- number(R,n,N), N > 9.")
    assert [str(s.rule.head) for s in other.theory.rules] == ["rule(1,R,big)", "rule(2,R,any)"]
    assert {s.support for s in other.theory.rules} == {None}
    signals = [{"service": "pg", "port": "topg", "n": n} for n in (3, 11)]
    for _ in range(3):
        other.teach_many(services())
        other.reinforce_many((d, -1) for d in other.decide_many(signals * 5))
        other.train()
        assert [agreed(labeler, s)[1::2][:2] for s in signals] == [("any", "rule"), ("big", "rule")]
    assert agreed(labeler, {"service": "nginx", "port": "tonginx", "n": 0}).label == "web"
    assert not {"any", "big"} & {episode["pattern_label"] for episode in labeler.episodes()}


def test_an_edit_keeps_the_records_and_episodes_of_the_rules_that_it_leaves(tmp_path):
    shutil.copy(Path(__file__).with_name("store-v1.sqlite"), tmp_path / "labels.db")
    with Labeler(tmp_path / "labels.db") as labeler:
        text, before = str(labeler.theory), labeler.episodes()
        records = {(p.name, p.right, p.status) for p in labeler.patterns()}
        labeler.adopt(f"{text}\nrule(0,R,drill) :- word(R,note,drill).")
        assert labeler.episodes() == before
        assert records < {(p.name, p.right, p.status) for p in labeler.patterns()}
        labeler.adopt("label(R,drill) :- word(R,note,drill).")
        assert {episode["source"] for episode in labeler.episodes()} == {"hitl"}
    with Labeler(tmp_path / "labels.db") as labeler:
        assert agreed(labeler, {"service": "pgbouncer", "note": "a drill"}).label == "drill"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label(R,a) :- backlogg(R).", r"backlogg\(R\).*did you mean backlog"),
        ("label(R,a) :- number(R,a,X), number(R,b,Y), X > Y.", "X > Y"),
        ("label(R,a) :- date(R,day,D), D > 20240101.", "date/3"),
        ('label(R,"") :- row(R).', "not empty"),
        ("label(R,Z) :- region(R,Z).", "constant name"),
        ("label(R,a) :- zone(R,x). zone(oslo,x).", "define it there"),
    ],
)
def test_a_refused_edit_changes_nothing(text, cause):
    labeler = Labeler(background=KNOWLEDGE).adopt("label(R,late) :- backlog(R).")
    before = labeler.theory
    with pytest.raises(InputError, match=cause):
        labeler.adopt(text)
    assert labeler.theory == before


def test_patterns_are_learned_over_the_background_which_the_store_keeps(tmp_path):
    taught(queues(60), path=tmp_path / "labels.db", background=KNOWLEDGE).close()
    labeler = Labeler(tmp_path / "labels.db")
    assert {str(p) for p in labeler.patterns()} == {
        "if backlog(R) then late",
        "if not backlog(R) then fine",
    }
    for features, label in queues(30, seed=1):
        labeler.reinforce(decision := agreed(labeler, features), 1)
        assert decision.label == label
    assert labeler.train().rule_made
    assert labeler.episodes()[-1]["signal_features"].keys() == {"sent", "done"}
    assert labeler.theory.query("outcome(1,L)", labeler.facts({"sent": 9, "done": 8})) == [
        {"L": "late"}
    ]
    Labeler(tmp_path / "labels.db", background="").close()
    assert "backlog" not in asp_program(labeler.theory)


def test_rules_may_call_the_background_and_an_edit_may_change_it():
    labeler = Labeler(background=KNOWLEDGE).adopt(
        "label(R,gdpr) :- region(R,eu). label(R,Z) :- value(R,office,C), zone(C,Z)."
    )
    signals = [{"City": "Rome"}, {"office": "austin"}, {"city": "oslo"}]
    assert labeler.decide({"city": "half \ud800"}).label is None
    assert [agreed(labeler, each).label for each in signals] == ["gdpr", "us", None]
    labeler.adopt(asp_program(labeler.theory).replace("zone(rome,", "zone(oslo,"))
    assert [d.label for d in labeler.decide_many(signals)] == [None, "us", "gdpr"]
    with pytest.raises(InputError, match=r"lacks region\(R,eu\)"):
        labeler.adopt(asp_program(labeler.theory).replace("region(R,Z)", "area(R,Z)"))


def test_a_signal_is_derived_alike_alone_and_in_any_batch():
    knowledge = """wide(R) :- row(R), #count { C : value(R,C,_) } > 2.
        gap(R) :- missing(R,owner), not wide(R).
        tiny(R) :- scaled(R,_,4,N), N < 3, not spelt(R,a,"X")."""
    rules = "label(R,a) :- tiny(R). label(R,b) :- gap(R). label(R,c) :- wide(R)."
    labeler, rng = Labeler(background=knowledge).adopt(rules), random.Random(0)
    signals = [
        {name: rng.choice([None, "X", "x", 0.0002, 7]) for name in rng.sample(["owner", *"abc"], 3)}
        for _ in range(40)
    ]
    labels = [decision.label for decision in labeler.decide_many(signals)]
    assert labels == [by_clingo(labeler, each)[0] for each in signals]
    assert set(labels) == {"a", "b", "c", None}


@pytest.mark.parametrize(
    ("knowledge", "cause"),
    [
        ("top(R) :- number(R,a,N), N >= #max { M : number(_,a,M) }.", "one variable"),
        ("alarm :- number(R,a,9).", "one variable"),
        ("first(R) :- row(R), R < 2.", "one variable"),
        ("hot(1). hot(R) :- word(R,a,b).", "one variable"),
        (":- number(R,a,N), N < 0.", "constraint"),
        ("gap(R) :- missing(R,_).", "must name"),
        ("value(R,a,b) :- row(R).", "cannot be defined"),
        ("outcome(R,a) :- row(R).", "outcome/2"),
        ("p(R) :- numbr(R,a,1).", "background:1: nothing defines numbr/3"),
        ("absent.lp", "absent.lp"),
        ("{ a }.", "answer set"),
        ("p(R) :- row(R)\nq.", "background:2"),
    ],
)
def test_a_background_that_cannot_run_is_refused_and_leaves_no_file(tmp_path, knowledge, cause):
    with pytest.raises(InputError, match=cause):
        Labeler(tmp_path / "labels.db", background=knowledge)
    assert not list(tmp_path.iterdir())


def test_the_command_keeps_rules_and_a_background(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("known.lp").write_text("big(R) :- number(R,n,N), N * 1000 > 5000.")
    Path("own.lp").write_text("label(R,large) :- big(R).")
    Path("events.jsonl").write_text('{"n": 6}\n{"n": 2000000000}\n{"n": 5}\n')
    assert main(["label", "rules", "--rules", "own.lp"]) == 2
    assert not Path("labels.db").exists()
    assert (
        main(["label", "rules", "--rules", "own.lp", "--background", "known.lp", "-o", "m.json"])
        == 0
    )
    Path("m.lp").write_text(Path("m.lp").read_text().replace("R,large)", "R,huge)"))
    assert main(["label", "rules", "--rules", "m.lp"]) == 0
    capsys.readouterr()
    assert main(["label", "run", "events.jsonl"]) == 2
    out, err = capsys.readouterr()
    assert [json.loads(line)["label"] for line in out.splitlines()] == ["huge", None]
    assert "events.jsonl:2: known.lp:1" in err


def used(labeler):
    return {check.column for pattern in labeler.patterns() for check in pattern.checks}


def test_a_constraint_on_selection_and_a_price_change_what_is_learned(tmp_path):
    assert used(taught(services())) == {"port"}
    with replaced(tmp_path, "select.lp", new=":- pick(C), head(C,label(_,db))."):
        assert {pattern.label for pattern in taught(services()).patterns()} == {"web", "cache"}
    with replaced(tmp_path, "select.lp", new=":- not pick(-1)."):
        theory = taught(services()).theory
        assert not theory.rules
        assert "select.lp" in theory.notes[0]
    (tmp_path / "select.lp").unlink()
    with replaced(tmp_path, "labels_bias.lp", new="price(column(port),100)."):
        assert used(taught(services())) == {"service"}
    with (
        replaced(tmp_path, "labels_bias.lp", new="condition(rhymes,1)."),
        pytest.raises(InputError, match="rhymes"),
    ):
        taught(services())


@pytest.mark.parametrize(
    ("name", "old", "new", "columns"),
    [
        ("select.lp", "", "", {"kind", "zone"}),
        ("select.lp", "", ":- pick(C), uses(C,zone).", {"kind"}),
        ("labels_bias.lp", "sheds(refuted), 200", "sheds(refuted), 0", {"kind"}),
    ],
)
def test_the_encodings_bind_narrowing(tmp_path, name, old, new, columns):
    with replaced(tmp_path, name, old, new):
        labeler = Labeler()
        labeler.teach_many([({"kind": k, "zone": "a"}, k) for k in "xy"] * 30)
        labeler.reinforce_many(
            (d, 1) for d in labeler.decide_many([{"kind": "x", "zone": "a"}] * 30)
        )
        labeler.reinforce_many(
            (d, -1) for d in labeler.decide_many([{"kind": "x", "zone": "b"}] * 2)
        )
        labeler.train()
    assert {check.column for check in labeler.patterns()[0].checks} == columns


def test_a_replaced_first_match_decides_and_stays_in_the_store(tmp_path):
    labeler = Labeler().adopt("label(R,a) :- row(R). label(R,b) :- word(R,text,b).")
    assert labeler.decide({"text": "b"}).label == "a"
    with replaced(tmp_path, "first_match.lp", "M < N", "M > N"):
        assert agreed(labeler, {"text": "b"}).label == "b"
    assert agreed(pickle.loads(pickle.dumps(labeler)), {"text": "b"}).label == "b"
    with (
        replaced(tmp_path, "first_match.lp", new="outcome(C,c) :- rule(_,C,_)."),
        pytest.raises(InputError, match=r"first_match\.lp"),
    ):
        labeler.decide({})
