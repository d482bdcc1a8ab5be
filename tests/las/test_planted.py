"""The planted tasks: the answer fits what it labelled, and what is learned passes the test."""

from dataclasses import replace

import pytest

from pysym.deadline import NEVER, Deadline
from pysym.envs import las_tasks
from pysym.envs.las_problems import PROBLEMS
from pysym.las.coverage import covered
from pysym.las.directives import read_las
from pysym.las.learning import induce
from pysym.las.orderings import ordered
from pysym.logic.parser import parse_statement
from pysym.solvers.asp_source import Source


@pytest.fixture
def planted(tmp_path, monkeypatch):
    def write(name, examples, tests):
        monkeypatch.setitem(PROBLEMS, name, PROBLEMS[name]._replace(examples=examples))
        monkeypatch.setattr(las_tasks, "TEST_EXAMPLES", tests)
        path = las_tasks.write_task(name, tmp_path)
        task, test = (
            read_las([Source(each.name, each.read_text())])
            for each in (path, path.with_suffix(".test.las"))
        )
        answer = path.with_suffix(".answer.lp").read_text().splitlines()
        return task, replace(test, background=task.background), list(map(parse_statement, answer))

    return write


def misses(task, rules):
    return [*covered(task, rules, NEVER), *ordered(task, rules, NEVER)].count(False)


@pytest.mark.parametrize("name", las_tasks.NAMES)
def test_the_answer_misses_only_the_noise(name, planted):
    examples = 20 if PROBLEMS[name].noise else 2
    task, test, answer = planted(name, examples, 1)
    assert misses(task, answer) == round(examples * PROBLEMS[name].noise)
    assert misses(test, answer) == 0


def test_preferences_at_two_levels_are_right_on_larger_instances(planted):
    task, test, answer = planted("rota", 50, 15)
    rules = [rule for rule, _ in induce(task, False, Deadline(60)).rules]
    assert misses(test, rules) == 0 < misses(test, answer[:1])
