"""Weak constraints from orderings, against the costs of every answer set in plain clingo."""

import operator
from itertools import combinations, product
from random import Random

import clingo
import pytest

import pysym
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.las import preferences
from pysym.las.directives import read_las
from pysym.las.learning import induce
from pysym.las.orderings import ordered
from pysym.logic.parser import parse_statement
from pysym.logic.printer import format_rule
from pysym.solvers.asp_source import Source

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
ATOMS = ["p(1)", "p(2)", "q(1)", "q(2)"]
BODIES = ["p(X)", "q(X)", "p(X), q(X)", "p(X), not q(X)", "q(X), not p(X)"]


def read(text):
    return read_las([Source("task.las", text)])


def learned(text):
    found = induce(read(text), False, Deadline(60))
    return [format_rule(rule) for rule, _ in found.rules], found


def costs(task, rules, example):
    demands = [f":- not {a}." for a in example.includes] + [f":- {a}." for a in example.excludes]
    control = clingo.Control(["0", "--warn=none", "--opt-mode=enum,1000000"])
    control.add("base", [], "\n".join([task.background[0].text, *rules, example.context, *demands]))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        found = [dict(zip(model.priority, model.cost, strict=True)) for model in models]
    return {tuple(cost.get(level, 0) for level in (3, 2, 1, 0)) for cost in found}


def respected(task, rules):
    named = {each.name: costs(task, rules, each) for each in task.examples}
    return [
        (all if each.cautious else any)(
            OPERATORS[each.operator](*pair)
            for pair in product(named[each.first], named[each.second])
        )
        for each in task.orderings
    ]


def random_weak(random):
    weight, level = random.choice(["1", "-1", "2", "X"]), random.choice(["1", "2", "1", "X"])
    return f":~ {random.choice(BODIES)}. [{weight}@{level}{random.choice(['', ',X'])}]"


def random_task(seed):
    """A task, and its candidates with their costs."""
    random = Random(seed)
    lines = ["{ p(1..2) ; q(1..2) }.", random.choice(["", ":- p(1), q(2).", "q(1) :- not p(2)."])]
    lines += [random_weak(random) for _ in range(random.choice([0, 0, 1, 2]))]
    if seed % 2:
        candidates = {random_weak(random): random.randint(1, 3) for _ in range(4)}
        lines += [f"{cost} ~ {rule}" for rule, cost in candidates.items()]
    else:
        weight = random.choice(["-1", "2", "t"])
        lines.append(f"#modeo(1, p(var(t))). #modeo(1, q(var(t))). #weight({weight}).")
        lines.append("#maxv(1). #maxp(2).")
        candidates = {
            f":~ {body}. [{weight.replace('t', 'X')}@{level},own({n}),X]": body.count("(")
            for level in (1, 2)
            for n, body in enumerate(BODIES)
        }
    for n in range(4):
        said = random.sample(ATOMS, random.randint(1, 4))
        cut = random.randint(0, len(said))
        context = random.choice(["", "", ":- p(2), q(2).", random_weak(random)])
        sets = (", ".join(said[:cut]), ", ".join(said[cut:]), context)
        lines.append(f"#pos(e{n}@1, {{%s}}, {{%s}}, {{%s}})." % sets)
    for n in range(random.randint(1, 4)):
        kind, weight = random.choice(["brave", "cautious"]), random.choice(["", "@2", "@5"])
        first, second = random.sample(range(4), 2)
        sign = random.choice(list(OPERATORS))
        lines.append(f"#{kind}_ordering(o{n}{weight}, e{first}, e{second}, {sign}).")
    return "\n".join([*lines, "#max_penalty(3)."]), candidates


def check(seed):
    text, candidates = random_task(seed)
    task, (rules, found) = read(text), learned(text)

    def missed(rules):
        return [o for o, ok in zip(task.orderings, respected(task, rules), strict=True) if not ok]

    programs = [
        (cost, missed(chosen))
        for size in range(4)
        for chosen in combinations(candidates, size)
        if (cost := sum(map(candidates.get, chosen))) <= 3
    ]
    assert ordered(task, map(parse_statement, rules), NEVER) == respected(task, rules), text
    if found.conflict:
        assert all({o.name for o in each} & {*found.conflict} for _, each in programs), text
        return
    scores = [
        cost + sum(o.weight or 1000 for o in each)
        for cost, each in [(sum(cost for _, cost in found.rules), missed(rules)), *programs]
    ]
    assert scores[0] == min(scores[1:]) < 1000, text
    assert found.proved, text


@pytest.mark.parametrize("few_pairs", [preferences.FEW_PAIRS, 0])
def test_the_cheapest_weak_constraints_are_found_with_listed_or_guessed_sides(
    few_pairs, monkeypatch
):
    monkeypatch.setattr(preferences, "FEW_PAIRS", few_pairs)
    for seed in range(6):
        check(seed + few_pairs)


def test_ordered_agrees_with_the_costs_of_every_answer_set():
    for seed in range(20):
        text, candidates = random_task(seed)
        task, rules = read(text), Random(seed).sample(list(candidates), 2)
        assert ordered(task, map(parse_statement, rules), NEVER) == respected(task, rules), text


def test_examples_with_a_billion_answer_sets_are_not_enumerated():
    rules, _ = learned("""
        item(1..32). heavy(1..2). { take(X) } :- item(X).
        #modeo(1, take(var(item)), (positive)). #modeo(1, heavy(var(item))). #maxv(1).
        #pos(light, {}, {take(1), take(2)}). #pos(laden, {take(1)}, {}).
        #cautious_ordering(light, laden).
        #brave_ordering(laden, laden, >).
    """)
    assert rules == [":~ take(A), heavy(A). [1@1, weak1, A]"]


def test_two_weak_constraints_with_one_weight_and_level_both_count():
    text = """
        { p(1) ; q(1) }. :~ r(X). [1@1,weak1,X]
        #modeo(1, p(var(t)), (positive)). #modeo(1, q(var(t)), (positive)). #weight(1). #maxv(1).
        #pos(none, {}, {p(1), q(1)}). #pos(p, {p(1)}, {q(1)}). #pos(q, {q(1)}, {p(1)}).
        #pos(both, {p(1), q(1)}, {}).
        #brave_ordering(none, p). #brave_ordering(none, q). #brave_ordering(p, both).
    """
    rules, _ = learned(text)
    assert len(rules) == 2
    assert "weak1" not in "".join(rules)
    assert all(respected(read(text), rules))


def test_a_shortlist_finds_the_preferences_behind_noisy_orderings(monkeypatch):
    monkeypatch.setattr(preferences, "NOISY_CONFLICTS", 1)
    random, atoms = Random(0), [f"{name}({n})" for name in "pq" for n in (1, 2, 3)]
    lines = ["{ p(1..3) ; q(1..3) }. #modeo(1, p(var(t))). #modeo(1, q(var(t)))."]
    lines.append("#maxv(1). #maxp(2). #weight(1).")
    ranks = []
    for n in range(30):
        true = [each for each in atoms if random.random() < 0.5]
        false = [each for each in atoms if each not in true]
        lines.append(f"#pos(e{n}, {{{', '.join(true)}}}, {{{', '.join(false)}}}).")
        ranks.append([sum(each[0] == name for each in true) for name in "pq"])
    for n in range(29):
        sign = next(each for each in "<=>" if OPERATORS[each](ranks[n], ranks[n + 1]))
        sign = sign if n % 10 else {"<": ">"}.get(sign, "<")
        lines.append(f"#brave_ordering(o{n}@1, e{n}, e{n + 1}, {sign}).")
    rules, found = learned("\n".join(lines))
    assert rules == [":~ p(A). [1@2, weak1, A]", ":~ q(A). [1@1, weak2, A]"]
    assert not found.proved
    assert induce(read("\n".join(lines)), True, Deadline(60)) == found._replace(proved=True)


def test_the_bias_refuses_weak_constraints():
    text = """
        { p }. q :- p. #modeo(p, (positive)). #modeo(q, (positive)).
        #pos(off, {}, {p}). #pos(on, {p}, {}). #brave_ordering(off, on).
    """
    for refused, kept in ("pq", "qp"):
        rules, _ = learned(text + f'#bias(":- body({refused}).").')
        assert rules == [f":~ {kept}. [1@1, weak1]"]


def test_rules_and_weak_constraints_are_learned_together():
    rules, _ = learned("""
        1 ~ { p }.
        1 ~ p.
        1 ~ :~ p. [1@1]
        1 ~ :~ p. [-1@1]
        #pos(off, {}, {p}). #pos(on, {p}, {}). #cautious_ordering(on, off).
    """)
    assert rules == ["{ p }.", ":~ p. [-1@1]"]


def test_a_conflict_names_only_the_orderings_that_clash():
    _, found = learned("""
        { p ; q }. #modeo(p). #modeo(q).
        #pos(a, {p}, {q}). #pos(b, {q}, {p}). #pos(c, {p, q}, {}).
        #brave_ordering(fine, a, c). #brave_ordering(up, a, b). #brave_ordering(down, b, a).
    """)
    assert found.conflict == ("up", "down")


def test_no_conflict_is_claimed_where_other_rules_might_have_met_the_orderings():
    rules, found = learned("""
        { p ; q }. :~ bad. [1@2]
        1 ~ bad :- q.
        #modeo(p, (positive)).
        #pos(none, {}, {p, q}). #pos(p, {p}, {q}). #pos(q, {q}, {p}).
        #brave_ordering(first, none, p). #brave_ordering(second, none, q).
    """)
    assert rules == [":~ p. [1@1, weak1]"]
    assert not found.conflict
    assert "second" in found.notes[0]


def test_a_weight_of_no_type_is_an_error():
    with pytest.raises(InputError, match=r"#weight\(size\)"):
        learned("{ p }. #modeo(p). #weight(size). #pos(a, {p}, {}). #brave_ordering(a, a).")


@pytest.mark.parametrize("free", [0, 8])
@pytest.mark.parametrize("kind", ["brave", "cautious"])
def test_an_ordering_obeys_derived_inclusions(kind, free):
    theory = pysym.solve(f"""
        1 {{ walk ; drive }} 1. {{ other(1..{free}) }}. #modeo(1, drive, (positive)). #weight(1).
        #pos(a, {{}}, {{}}, {{ inclusion(walk). }}). #pos(b, {{}}, {{}}, {{ exclusion(walk). }}).
        #pos(c, {{}}, {{}}, {{ inclusion(drive). }}).
        #{kind}_ordering(a, b). #{kind}_ordering(reversed@1, c, a).""")
    assert len(theory.rules) == 1 and theory.figures["uncovered"] == ["reversed"]
