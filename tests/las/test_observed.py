"""Learning where no body depends on what is learned."""

import random

import pytest

from pysym.deadline import NEVER, Deadline
from pysym.las import covering, tables
from pysym.las.coverage import as_source, covered, is_covered
from pysym.las.dependence import dependence
from pysym.las.directives import read_las
from pysym.las.general import learn_any
from pysym.las.observed import learn_observed
from pysym.las.programs import UnsuitedError
from pysym.las.task import CutShortError
from pysym.logic.printer import format_rule
from pysym.solvers.asp_source import Source
from pysym.solvers.encodings import encoding, encodings

LENGTH = '#bias("penalty(1,head). penalty(1,body(X)) :- in_body(X).").'
BACKGROUNDS = [
    "",
    "h(1).",
    "ok :- h(X), p(X).",
    "bad :- q(X), not h(X). ok :- not bad.",
    ":- h(X), q(X), p(X).",
    "h(Y) :- h(X), e(X,Y).",
    "{ q(1) }.",
    "1 { c ; d } 1. p(2) :- c. ok :- h(2), d.",
    "exclusion(h(X)) :- e(X,X).",
]
MODES = [
    "p(var(t))",
    "not p(var(t))",
    "q(const(t))",
    "not q(const(t))",
    "not q(var(t))",
    "e(var(t),var(t))",
    "not e(var(t),var(t))",
    "var(t) < var(t)",
    "var(t) != var(t)",
    "var(t) = var(t) + 1",
]
FACTS = ["p(1).", "p(2).", "p(3).", "q(1).", "q(2).", "e(1,2).", "e(2,3).", "e(3,3).", "t(3)."]


def task_of(text):
    return read_las([Source("task.las", text)])


def learn(text, deadline=NEVER):
    task = task_of(text)
    return task, learn_observed(task, dependence(task), False, deadline)


def printed(found):
    return sorted(format_rule(rule) for rule, _ in found.rules)


def total(task, found):
    """The cost and penalties, with each example solved alone."""
    theory = as_source(rule for rule, _ in found.rules)
    missed = [e.weight for e in task.examples if not is_covered(task, theory, e, NEVER)]
    assert None not in missed
    return sum(cost for _, cost in found.rules) + sum(missed)


def random_task(seed):
    rng = random.Random(seed)
    lines = [LENGTH, "t(1..2). #maxv(2). #maxbl(2). #modeh(h(var(t)))."]
    lines += [*rng.sample(BACKGROUNDS, 2), *(f"#modeb({m})." for m in rng.sample(MODES, 3))]
    for number in range(5):
        first, second = rng.sample(["h(1)", "h(2)", "h(3)", "ok"], 2)
        sides = rng.choice([(first, second), (first, ""), ("", second)])
        lines.append(
            f"#{rng.choice(['pos', 'pos', 'neg'])}(e{number}{rng.choice(['', '@2', '@5', '@9'])},"
            f" {{{sides[0]}}}, {{{sides[1]}}}, {{{' '.join(rng.sample(FACTS, 4))}}})."
        )
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(15))
def test_the_optimum_is_that_of_selecting_among_all_rules(seed):
    task, found = learn(random_task(seed))
    general = learn_any(task, dependence(task), True, NEVER)
    assert bool(found.conflict) == bool(general.conflict)
    if not found.conflict:
        assert found.proved
        assert total(task, found) == total(task, general)


def test_no_rule_joins_one_example_to_another():
    _, found = learn(
        f"{LENGTH} t(a). #modeh(h). #modeb(p(var(t))). #modeb(q(var(t)))."
        "#pos(both,{h},{},{p(a). q(a).}). #pos(p,{},{h},{p(a).}). #pos(q,{},{h},{q(a).})."
    )
    assert [cost for _, cost in found.rules] == [3]


def test_of_equal_rules_the_one_about_its_head_is_taken():
    _, found = learn(
        f"{LENGTH} t(1..2). #modeh(h(var(t))). #modeb(p(var(t))). #modeb(e(var(t),var(t)))."
        "#pos({h(2)},{},{p(1..2). e(2,1).}). #pos({},{h(2)},{e(2,1).}). #pos({},{h(2)},{p(1..2).})."
    )
    ((rule, _),) = found.rules
    assert "p(A)" in map(str, rule.body)


def test_a_conflict_names_just_the_examples_that_disagree():
    others = " ".join(f"#pos(e{n},{{h}},{{}},{{p({n}).}})." for n in range(3, 9))
    _, found = learn(
        f"{LENGTH} t(1..9). #modeh(h). #modeb(p(const(t)))."
        f"#pos(narrow,{{h}},{{}},{{p(1).}}). {others} #pos(wide,{{}},{{h}},{{p(1). p(2).}})."
    )
    assert sorted(found.conflict) == ["narrow", "wide"]


def test_bounds_on_a_number_share_its_variable():
    examples = " ".join(
        f"#pos(e{n},{'{adult},{}' if 18 <= n <= 65 else '{},{adult}'},{{age({n}).}})."
        for n in range(90)
    )
    _, found = learn(f"{LENGTH} #modeh(adult). #modeb(age(num_var(years))). {examples}")
    ((rule, cost),) = found.rules
    assert sorted(map(str, rule.body)) == ["A <= 65", "A >= 18", "age(A)"]
    assert cost == 4


def test_bounds_on_a_number_with_several_values_keep_apart():
    task, found = learn(
        f"{LENGTH} #modeh(h). #modeb(n(num_var(t))). #pos({{h}},{{}},{{n(1). n(9).}})."
        "#pos({},{h},{n(1).}). #pos({},{h},{n(9).})."
    )
    assert total(task, found) == 5


def test_a_large_type_is_reached_through_the_literals_that_bind_it(monkeypatch):
    monkeypatch.setattr(tables, "BINDINGS", 1000)
    examples = " ".join(
        f"#pos(e{n},{{far({n},{n + 2})}},{{far({n},{n + 1}),far({n},{n + 3})}},{{}})."
        for n in range(1, 40)
    )
    _, found = learn(
        f"{LENGTH} t(1..3000). next(X,X+1) :- t(X). {examples}"
        "#modeh(far(var(t),var(t))). #modeb(next(var(t),var(t)))."
    )
    assert [cost for _, cost in found.rules] == [3]
    assert not found.proved


def records(count, noise):
    """Examples of `h :- a0, not a1.` and `h :- a2, a3, a4.`, some with the wrong label."""
    rng, lines = random.Random(0), ["#modeh(h)."]
    lines += [f"#modeb(a{n}). #modeb(not a{n})." for n in range(9)]
    for number in range(count):
        true = {n for n in range(9) if rng.random() < 0.5}
        label = ((0 in true and 1 not in true) or true >= {2, 3, 4}) != (rng.random() < noise)
        context = " ".join(f"a{n}." for n in true)
        lines.append(f"#pos(e{number}@1,{'{h},{}' if label else '{},{h}'},{{{context}}}).")
    return "\n".join(lines)


def test_priced_searches_find_the_rules_behind_noise(monkeypatch):
    monkeypatch.setattr(covering, "BRIEF", 0)
    monkeypatch.setattr(covering, "THOROUGH", 0)
    task, found = learn(records(300, 0.05) + LENGTH)
    assert sorted(cost for _, cost in found.rules) == [3, 4]
    assert sum(covered(task, [rule for rule, _ in found.rules], NEVER)) > 275
    assert not found.proved


def test_a_bias_that_prices_literals_apart_decides_between_twins():
    bias = '#bias("penalty(1,X) :- in_body(X). penalty(5,dear) :- in_body(a0).").'
    _, found = learn(f"{records(120, 0)} {bias} twin :- a0. #modeb(twin).")
    assert "twin" in " ".join(printed(found))
    assert "a0" not in " ".join(printed(found))


def test_a_replaced_encoding_decides(tmp_path):
    (tmp_path / "las_cover.lp").write_text(encoding("las_cover") + ":- pick(C), uses(C,p).")
    text = (
        f"{LENGTH} #modeh(h). #modeb(p). #modeb(q). #pos({{h}},{{}},{{p. q.}}). #pos({{}},{{h}})."
    )
    with encodings(tmp_path):
        assert printed(learn(text)[1]) == ["h :- q."]


@pytest.mark.parametrize("more", ["p :- h.", "{ ok } :- h.", "ok :- not ok, h.", "ok :- 1 { h }."])
def test_what_abduction_cannot_settle_is_left_to_the_general_way(more):
    with pytest.raises(UnsuitedError):
        learn(f"{LENGTH} #modeh(h). #modeb(p). #pos({{h}},{{}}). {more}")


def test_a_deadline_cuts_the_run_short():
    with pytest.raises(CutShortError):
        learn(records(50, 0) + LENGTH, Deadline(0))
