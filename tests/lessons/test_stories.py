"""Stories: meanings are learned from answers alone, and the printed theory is what runs."""

import gzip
import json
import pickle
import random
from functools import cache

import pytest

from pysym import InputError, Reasoner
from pysym.cli.main import main
from pysym.envs.stories import generate
from pysym.lessons.babi import read_stories
from pysym.lessons.held_out import HeldOutScore, split
from pysym.logic.printer import format_facts
from pysym.solvers import asp

STORY = "Ada sailed to Lima.\nBruno drifted to Oslo.\nShe steamed to Kobe.\n"
ASK = "Which port has Ada reached?"


def fit(episodes, **options):
    return Reasoner(**options).fit(*zip(*episodes, strict=True))


@cache
def fitted(world, made_up=False):
    return fit(generate(world, 150, made_up=made_up))


def wrong(reasoner, episodes):
    return [text for text, answer in episodes if reasoner.answer(text) != answer]


@pytest.mark.parametrize("world", ["voyages", "cargo", "holds", "lamps", "kinds", "decks"])
def test_worlds_are_learned_in_made_up_words(world):
    reasoner = fitted(world, made_up=True)
    assert wrong(reasoner, generate(world, 20, seed=1, made_up=True)) == []
    assert reasoner.theory.figures["held_out_accuracy"] > 0.9


def test_dates_reorder_a_story():
    def dated(rng):
        times = sorted(rng.sample(range(3), 2))
        stays = list(zip(times, rng.sample("pqrs", 2), strict=True))
        lines = [f"At {('dawn', 'noon', 'dusk')[at]} we camp near {spot}." for at, spot in stays]
        return " ".join([*rng.sample(lines, 2), "Where do we sleep?"]), stays[-1][1]

    rng = random.Random(0)
    reasoner = fit([dated(rng) for _ in range(100)])
    assert "rank(dusk," in str(reasoner.theory)
    assert wrong(reasoner, [dated(rng) for _ in range(20)]) == []


def test_the_theory_runs_in_plain_clingo_and_in_prolog():
    reasoner = fitted("voyages")
    theory, facts = reasoner.theory, reasoner.facts(STORY + ASK)
    program = f"{theory.background}\n{theory}\n{format_facts(facts)}#show answer/2."
    assert list(map(str, asp.consequences(program))) == ["answer(1,kobe)"]
    assert theory.query("answer(1,W)", facts) == [{"W": "kobe"}]


def test_new_names_are_answered_and_what_is_not_understood_is_not():
    voyages, lamps = fitted("voyages"), fitted("lamps")
    assert voyages.answer("Zoe sailed to San Juan. Which port has Zoe reached?") == "San Juan"
    assert voyages.answer(STORY + ASK, ["OSLO", "KOBE"]) == "KOBE"
    assert voyages.answer(STORY + "Ada never came back.\n" + ASK) is None
    assert voyages.explain(STORY + "Who is she?", ["a", "b"])[:2] == (None, ["a", "b"])
    assert lamps.answer("Ada lit lamp1. Zoe polished lamp1. Does lamp1 burn?") == "aye"
    assert lamps.answer("Ada lit lamp1. Ada drowned lamp1. Does lamp1 burn?") is None


def test_answers_come_back_as_they_were_given():
    episodes = generate("decks", 100)
    reasoner = fit([(text, answer.split(",")) for text, answer in episodes])
    assert all(reasoner.answer(text) == answer.split(",") for text, answer in episodes[:5])


def test_it_abstains_on_the_questions_that_it_gets_wrong():
    rng = random.Random(0)
    episodes = [
        (text.replace("Which port has", "What lies beyond where"), rng.choice([answer, "Lima"]))
        if rng.random() < 0.5
        else (text, answer)
        for text, answer in generate("voyages", 300)
    ]
    reasoner, beyond = fit(episodes, effort=0.15), STORY + "What lies beyond where Ada reached?"
    assert (reasoner.answer(STORY + ASK), reasoner.answer(beyond)) == ("Kobe", None)
    assert "abstains on 'what lies beyond" in str(reasoner.theory)
    assert "Held out from training" in str(reasoner.theory)


def test_a_few_wrong_answers_are_left_as_exceptions():
    episodes = generate("lamps", 200)
    noisy = [
        (t, a if n % 50 else {"aye": "nay", "nay": "aye"}[a]) for n, (t, a) in enumerate(episodes)
    ]
    assert wrong(fit(noisy, effort=0.1), episodes[:51]) == []


def test_saving_pickling_and_damage(tmp_path):
    reasoner = fitted("voyages")
    reasoner.save(path := tmp_path / "model.json")
    for copy in (Reasoner.load(path), pickle.loads(pickle.dumps(reasoner))):
        assert (str(copy.theory), copy.answer(STORY + ASK)) == (str(reasoner.theory), "Kobe")
    data = json.loads(path.read_text())
    data["state"]["story"]["patterns"][0][0] = 99
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match=r"state\.story\.patterns"):
        Reasoner.load(path)


def test_edits_bind_and_outlast_learning():
    reasoner = Reasoner.from_theory(fitted("voyages").theory)
    kept = "\n".join(str(s.rule) for s in reasoner.theory.rules if s.rule.head.name != "antecedent")
    assert reasoner.adopt(kept).answer(STORY + ASK) == "Lima"
    reasoner.adopt('otherwise(sea) :- asks("which port has _ reached?",_).')
    reasoner.fit(*zip(*generate("voyages", 100), strict=True))
    assert (reasoner.answer(STORY + ASK), reasoner.answer(ASK)) == ("Kobe", "sea")


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ('starts(at(A,B),T) :- says("_ _ too _",A,_,B,T).', "did you mean _ _ to _"),
        ('starts(at(A,B),T) :- says("_ _ to _",A,B,T).', "pattern and slots"),
        ('start(at(A,B),T) :- says("_ _ to _",A,_,B,T).', "did you mean starts"),
        ("offers(A,T) :- nwo(A,T).", "nwo"),
    ],
)
def test_an_edit_that_cannot_run_is_named(rule, named):
    with pytest.raises(InputError, match=named):
        fitted("voyages").adopt(rule)
    assert fitted("voyages").answer(STORY + ASK) == "Kobe"


def test_the_encodings_bind(replaced):
    episodes = generate("kinds", 60)
    with replaced("story_bias", "stage(3,magic)."), pytest.raises(InputError, match="magic"):
        fit(episodes)
    with replaced("las_stratified", ":- pick(C), head(C,now(_,_))."):
        assert "now(" not in [str(s.rule)[:4] for s in fit(episodes, effort=0.03).theory.rules]
    with replaced("event_calculus", "clipped(F,T) :- starts(F,T), time(T+9)."):
        reasoner = fit(generate("voyages", 100))
    assert reasoner.answer(STORY + ASK) == "Kobe"
    assert reasoner.answer(STORY + "Kofi sailed to Oslo.\n" * 9 + ASK) is None


def test_solve_reads_numbered_stories(tmp_path, capsys):
    lines = []
    for text, answer in generate("lamps", 150):
        lines += [f"{n} {line}" for n, line in enumerate(f"{text} \t{answer}\t1".split("\n"), 1)]
    path = tmp_path / "lamps.txt.gz"
    path.write_bytes(
        gzip.compress("\r\n".join([*lines, "1 Ada lit lamp2.", "2 Does lamp2 burn?"]).encode())
    )
    assert main(["solve", str(path), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)["figures"]
    assert [each["answer"] for each in figures["questions"].values()] == ["aye"]
    assert figures["held_out_accuracy"] == 1


def test_a_question_is_no_part_of_the_story_after_it(tmp_path):
    (path := tmp_path / "a.txt").write_text("1 A b.\n2 C?\td\t1\n3 E f.\n4 G?\th\n1 I?\n")
    assert [each[1:] for each in read_stories(path)] == [
        ("A b.\nC?", "d"),
        ("A b.\nE f.\nG?", "h"),
        ("I?", None),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Ada left.", "expected a number"),
        ("2 Ada left.", "follows line 2"),
        ("3 Who? Ada", "a tab"),
    ],
)
def test_bad_lines_of_stories_are_named(tmp_path, line, message):
    (path := tmp_path / "a.txt").write_text(f"1 A b.\n2 C d.\n{line}\n")
    with pytest.raises(InputError, match=f"a.txt:3: .*{message}"):
        read_stories(path)


def test_the_questions_of_one_story_are_held_out_together():
    learning, held = split([at % 4 > 0 for at in range(200)])
    assert len(held) == 40
    assert {at // 4 for at in held}.isdisjoint(at // 4 for at in learning)


def test_a_score_refutes_only_beyond_chance():
    assert not HeldOutScore(12, 9, 3).refutes(0.1)
    assert HeldOutScore(120, 90, 30).refutes(0.1)
    assert HeldOutScore(120, 119, 1).refutes(0)
    assert not HeldOutScore(120, 0, 120).refutes(1)


def test_an_accent_may_be_typed_either_way():
    story = "Zo\u00eb sailed to Lima.\nAda sailed to Oslo.\nWhich port has Zoe\u0308 reached?"
    assert fitted("voyages").answer(story) == "Lima"
