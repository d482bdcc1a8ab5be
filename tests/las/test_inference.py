"""Examples with contexts, and no modes."""

import random

import pytest

import pysym
from pysym import Example


def requests(count):
    """Each context, and whether it is accepted. Every age occurs, so the threshold is decided."""
    rng = random.Random(count)
    for number in range(count):
        role, age = ("admin", "staff", "guest")[number % 3], 10 + number // 3 % 12
        context = f"role({role}). age({age}). site({rng.choice('abc')})."
        yield context, role == "admin" or (role == "staff" and age >= 16)


def animals(count):
    rng = random.Random(count)
    for _ in range(count):
        kinds = {name: rng.choice(["bird", "bird", "penguin", "cat"]) for name in "abc"}
        context = "".join(f"{kind}({name})." for name, kind in kinds.items())
        context += "".join(f"bird({name})." for name in kinds if kinds[name] == "penguin")
        fliers = [f"flies({name})" for name in kinds if kinds[name] == "bird"]
        yield Example(fliers, sorted({f"flies({name})" for name in kinds} - {*fliers}), context)


def rules(theory):
    return sorted(str(scored.rule) for scored in theory.rules)


@pytest.mark.parametrize(
    ("background", "count", "size"), [("", 36, 6), ("", 240, 6), ("accept :- role(admin).", 36, 4)]
)
def test_constants_and_thresholds_are_inferred(background, count, size):
    given = [Example(["accept"], [], text, positive=ok) for text, ok in requests(count)]
    theory = pysym.solve(background, examples=given)
    assert theory.figures["covered"] == count and theory.size == size
    assert ">= 16" in str(theory)


def test_negative_examples_without_atoms_call_for_constraints():
    theory = pysym.solve("", examples=[Example([], [], c, positive=ok) for c, ok in requests(36)])
    assert theory.figures["covered"] == 36 and ":- role(guest)." in rules(theory)


def test_what_is_used_and_never_defined_is_learned():
    theory = pysym.solve("flies(X) :- bird(X), not ab(X).", examples=list(animals(10)))
    assert rules(theory) == ["ab(A) :- penguin(A)."]


def test_without_exclusions_other_atoms_are_assumed_false():
    given = [Example(each.includes, [], each.context) for each in animals(15)]
    assert rules(pysym.solve("", examples=given)) == ["flies(A) :- bird(A), not penguin(A)."]


def test_a_bias_narrows_the_rules():
    bias = "head_pred(flies,1). body_pred(bird,1). body_pred(penguin,1)."
    assert pysym.solve("", examples=list(animals(10)), bias=bias).figures["conflict"]
    assert pysym.solve("", examples=list(animals(10)), bias=bias + "enable_negation.").size == 3
    with pytest.raises(pysym.InputError, match="flys/1"):
        pysym.solve("", examples=list(animals(2)), bias="head_pred(flys,1).")


def test_a_puzzles_constraint_is_learned():
    rng, given = random.Random(0), []
    for _ in range(24):
        picked, (a, b) = rng.sample("abcd", 2), rng.sample("abcd", 2)
        left = [f"in({x})" for x in "abcd" if x not in picked]
        context = f"foe({a},{b}). friend({','.join(rng.sample('abcd', 2))})."
        is_fine = {a, b} != {*picked}
        given.append(Example([f"in({x})" for x in picked], left, context, positive=is_fine))
    theory = pysym.solve("guest(a;b;c;d). { in(X) } :- guest(X).", examples=given)
    (scored,) = theory.rules
    assert sorted(goal.atom.name for goal in scored.rule.body) == ["foe", "in", "in"]


def placements(count, things, places, is_fine, context=lambda rng: ({}, "")):
    """As many examples of each sign, each with a place for every thing."""
    rng, found = random.Random(count), {True: [], False: []}
    while min(map(len, found.values())) < count:
        given, text = context(rng)
        placed = {thing: rng.choice(places) for thing in things}
        atoms = [f"at({thing},{place})" for thing, place in placed.items()]
        sign = is_fine(placed, given)
        found[sign].append(Example(atoms, [], text, positive=sign))
    return found[True][:count] + found[False][:count]


PLACING = "thing(t;u;v;w;x). place(a;b;c). 1 { at(T,P) : place(P) } 1 :- thing(T)."


def numbers(name, keys, most):
    def context(rng):
        given = {key: rng.randint(1, most) for key in keys}
        return given, "".join(f"{name}({key},{value})." for key, value in given.items())

    return context


def load(placed, place, weights=None):
    return sum(weights[t] if weights else 1 for t in placed if placed[t] == place)


@pytest.mark.parametrize(
    ("is_fine", "context", "expected"),
    [
        (
            lambda placed, weights: all(load(placed, p, weights) < 8 for p in "abc"),
            numbers("weight", "tuvwx", 4),
            ":- place(A), #sum { B,C : at(C,A), weight(C,B) } >= 8.",
        ),
        (
            lambda placed, room: all(load(placed, p) <= room[p] for p in "abc"),
            numbers("room", "abc", 3),
            ":- room(A,B), #count { C : at(C,A) } > B.",
        ),
    ],
)
def test_a_constraint_sums_or_counts_what_is_chosen(is_fine, context, expected):
    theory = pysym.solve(PLACING, examples=placements(25, "tuvwx", "abc", is_fine, context))
    assert rules(theory) == [expected] and theory.figures["covered"] == 50


def test_a_constraint_may_deny_that_anything_is_there():
    given = placements(12, "tuvwx", "abc", lambda placed, _: len({*placed.values()}) == 3)
    assert rules(pysym.solve(PLACING, examples=given)) == [":- place(A), not at(_,A)."]


def test_a_count_and_an_order_are_learned_together():
    def context(rng):
        kinds, (early, late) = {t: rng.choice("pq") for t in "tuvwx"}, rng.sample("tuvwx", 2)
        text = "".join(f"kind({thing},{kind})." for thing, kind in kinds.items())
        return (kinds, early, late), text + f"before({early},{late})."

    def is_fine(placed, given):
        kinds, early, late = given
        return placed[early] < placed[late] and len({(kinds[t], placed[t]) for t in placed}) == 5

    background = PLACING.replace("a;b;c", "1..6")
    theory = pysym.solve(
        background, examples=placements(30, "tuvwx", range(1, 7), is_fine, context)
    )
    unseen = placements(50, "tuvwx", range(1, 7), is_fine, context)
    completed = background + "".join(rules(theory))
    assert len(theory.rules) == 2 and not pysym.solve(completed, examples=unseen).rules
