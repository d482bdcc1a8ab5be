import gzip
import json

import pytest


@pytest.fixture
def examples(root):
    return root / "examples" / "lessons"


def test_solve_scores_a_test_file_and_saves(cli, examples, tmp_path):
    lesson = examples / "glossary.jsonl"
    (tmp_path / "lesson.jsonl.gz").write_bytes(gzip.compress(lesson.read_bytes()))
    done = cli("solve", "lesson.jsonl.gz", "--test", lesson, "-o", "model.json")
    assert done.returncode == 0
    assert "glossary.jsonl: 1.000" in done.stdout
    assert "fits(1,A) :- " in (tmp_path / "model.lp").read_text()


def test_an_episode_with_no_answer_is_a_question(cli, examples):
    done = cli("solve", examples / "glossary_english.jsonl", "--json")
    [question] = json.loads(done.stdout)["figures"]["questions"].values()
    assert question["candidates"] == [question["answer"]]


def test_a_primitive_of_the_users_own(cli, examples):
    lesson = examples / "multiples.jsonl"
    assert "support 30, errors 0" not in cli("solve", lesson, "--effort", "0.1").stdout
    done = cli("solve", lesson, examples / "divides.lp")
    assert "divides(" in done.stdout
    assert "support 30, errors 0" in done.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"episode": "{a: (b}", "answer": "b"}', "bad.jsonl:2: expected ')' at character 7"),
        ('{"episod": "{a: b}"}', "bad.jsonl:2: no text in a field 'episode'; did you mean episod?"),
        ('{"episode": "{a: b}", "choices": "b"}', "bad.jsonl:2: the choices must be a list"),
        ("[1]", "bad.jsonl:2: expected an object"),
    ],
)
def test_bad_lines_are_named(cli, tmp_path, line, message):
    (tmp_path / "bad.jsonl").write_text('{"episode": "{a: c}", "answer": "c"}\n' + line)
    done = cli("solve", "bad.jsonl")
    assert done.returncode == 2
    assert message in done.stderr
