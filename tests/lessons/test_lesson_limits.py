"""A time limit holds at every stage of a lesson, and a damaged model is named when it opens."""

import json
import random
import time
from dataclasses import replace

import pytest

from pysym import Reasoner
from pysym.envs.lessons import generate
from pysym.errors import DamageError, InputError
from pysym.lessons import reasoner as reasoning
from pysym.lessons.jsonl import read_lesson, solve_lesson


def columns(name, count, form="symbols"):
    rows = [(getattr(each, form), each.answer, each.choices) for each in generate(name, count)]
    return [list(column) for column in zip(*rows, strict=True)]


@pytest.fixture(scope="module")
def theory():
    return Reasoner().fit(*columns("reference", 30)).theory


@pytest.mark.parametrize("form", ["symbols", "english"])
def test_a_time_limit_holds_while_episodes_are_read(form):
    many = [column * 2000 for column in columns("reference", 30, form)]
    start = time.process_time()
    theory = Reasoner().fit(*many, timeout=0.2).theory
    assert time.process_time() - start < 1.5
    assert not theory.rules and not theory.figures and "time limit" in theory.notes[0]


def test_a_time_limit_holds_while_the_file_is_read(tmp_path):
    path = tmp_path / "lesson.jsonl"
    path.write_text('{"episode": "{a: b}", "answer": "b"}\n' * 200_000 + "never reached")
    assert solve_lesson(Reasoner(), path, timeout=0.01).notes == (reasoning.TOO_LATE,)


def test_a_time_limit_holds_in_an_endless_primitive(tmp_path):
    (tmp_path / "loop.lp").write_text("n(X) :- choice(X). n(s(X)) :- n(X).")
    reasoner = Reasoner(tmp_path / "loop.lp").fit(*columns("reference", 10), timeout=0.5)
    assert reasoner.theory.notes == (reasoning.TOO_LATE,)


def test_a_primitive_that_overflows_in_a_late_episode(tmp_path):
    (tmp_path / "area.lp").write_text("% squares\narea(X*X) :- side(X).")
    episodes = [f"{{side: {side}}}" for side in (1, 2, 3, 50000)]
    with pytest.raises(InputError, match=r"area\.lp:2: .*32-bit"):
        Reasoner(tmp_path / "area.lp").fit(episodes, [1, 4, 9, 0])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("grammar", [[["a"], [[7]], True]]),
        ("spelt", [["a"]]),
        ("sources", [["magic", ["a", "b", 1], ["a", "b", 2], None, {}]]),
        ("sources", [["parity", ["a", "b", -9], ["a", "b", 2], None, {}]]),
        ("vocabulary", [{"a": ["no word"]}, {}]),
        ("vocabulary", [{}, {"a": [1.0]}]),
        ("answers", [{}]),
    ],
)
def test_damaged_state_is_named(theory, tmp_path, field, value):
    theory.save(path := tmp_path / "m.json")
    data = json.loads(path.read_text())
    data["state"][field] = value
    path.write_text(json.dumps(data))
    with pytest.raises(DamageError, match=rf"state\.{field}"):
        Reasoner.load(path)


def test_a_background_that_does_not_parse_is_named(theory):
    with pytest.raises(DamageError, match="background:1: syntax"):
        Reasoner.from_theory(replace(theory, background="a b."))


def test_an_exported_table_loses_neither_its_choices_nor_its_training_lines(tmp_path):
    record = {"Episode": "{a: b}", "Answer": "b", "Choices": ["b", "c"]}
    lines = [json.dumps(record | {"split": split}) for split in (None, "", " Train", "dev")]
    (tmp_path / "lesson.jsonl").write_text("\n".join(lines))
    read = read_lesson(tmp_path / "lesson.jsonl")
    assert [line.split for line in read] == ["train", "train", "train", "dev"]
    assert all(line[1:4] == ("{a: b}", "b", ["b", "c"]) for line in read)


def test_the_timeout_covers_the_library_on_a_long_list():
    episode = f"{{seen: [{' '.join(map(str, range(9000)))}]}}"
    assert Reasoner().fit([episode] * 2, ["a", "b"], timeout=1).theory.notes == (
        reasoning.TOO_LATE,
    )


def offer(budget, prices):
    rows = " ".join(f"(price {name} {each})" for name, each in zip("abc", prices, strict=True))
    return f"{{budget: {budget}, shop: [{rows}]}}"


@pytest.mark.parametrize("part", [0.5, 0])
def test_whole_numbers_and_decimals_are_never_compared_on_two_scales(part, tmp_path):
    rng, episodes, answers = random.Random(0), [], []
    for _ in range(40):
        budget, *prices = (number + part for number in rng.sample(range(1, 60), 4))
        if fitting := [each for each in prices if each < budget]:
            episodes.append(offer(budget, prices))
            answers.append("abc"[prices.index(max(fitting))])
    reasoner = Reasoner().fit(episodes, answers, choices=[list("abc")] * len(answers))
    reasoner.save(tmp_path / "m.json")
    reasoner = Reasoner.load(tmp_path / "m.json")
    assert reasoner.answer(offer(5.5 if part else 5, [9, 4, 2]), list("abc")) == "b"
    if part:
        assert reasoner.answer(offer(5, [9.5, 1.5, 4.5]), list("abc")) == "c"
    else:
        with pytest.raises(InputError, match="shop has a decimal where training had none"):
            reasoner.answer(offer(5, [9.5, 1.5, 4.5]), list("abc"))
