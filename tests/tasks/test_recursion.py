import itertools
import random
import subprocess

import pytest

import pysym
from pysym.envs.ilp_tasks import write_task


def solve_and_test(folder, **options):
    return pysym.solve(
        folder, test=folder / "test.pl", test_background=folder / "test_bk.pl", **options
    )


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("contains", 5),
        ("maximum", 8),
        ("nth", 7),
        ("concat", 7),
        ("open_route", 6),
        ("same_generation", 7),
    ],
)
def test_generated_tasks(name, size, tmp_path):
    theory = solve_and_test(write_task(name, tmp_path))
    assert theory.figures["test"]["accuracy"] >= 0.99 and theory.size <= size


def test_the_bundled_list_task_answers_open_queries(root):
    theory = pysym.solve(root / "examples/lists")
    assert theory.query("total([10,20,30,40,50,60,70], X)") == [{"X": 280}]


def test_recursion_is_tried_with_no_bias_and_stops_on_cycles(labelled, tmp_path):
    edges = [(n, n + 1) for n in range(9)] + [(9, 4)] + [(n, n + 1) for n in range(10, 19)]
    reach = set(edges)
    for _ in range(10):
        reach |= {(a, d) for a, b in reach for c, d in edges if b == c}
    text = "".join(f"road(t{a},t{b}).\n" for a, b in edges)
    pairs = itertools.product(range(20), repeat=2)
    theory = pysym.solve(text + labelled({f"route(t{a},t{b})": (a, b) in reach for a, b in pairs}))
    assert theory.size == 5 and theory.figures["exact"]
    theory.export(tmp_path / "route.json")
    goal = "aggregate_all(count, route(_,_), N), print(N)"
    command = ["swipl", "-g", goal, "-t", "halt", tmp_path / "route.pl"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == str(len(reach))


def test_recursion_through_noise_with_a_constant(task, labelled):
    rng = random.Random(0)
    lists = [rng.sample(range(14), rng.randint(2, 9)) for _ in range(150)]
    truth = {f"f({xs})": (7 in xs) != (rng.random() < 0.06) for xs in lists}
    bias = """head_pred(f,1). body_pred(head,2). body_pred(tail,2). enable_recursion.
        type(f,(list,)). type(head,(list,item)). type(tail,(list,list)). magic_value_type(item)."""
    folder = task(bk_pl="head([H|_],H).\ntail([_|T],T).", exs_pl=labelled(truth), bias_pl=bias)
    theory = pysym.solve(folder)
    assert theory.size == 5 and "head(A,7)" in str(theory)


def test_exploding_terms_do_not_hang(task):
    folder = task(
        bk_pl="wrap(X,f(X,X)).\ngrow(X,Y) :- Y is X*X+2.",
        exs_pl="pos(g(1)). pos(g(3)). neg(g(2)). neg(g(4)).",
        bias_pl="""head_pred(g,1). body_pred(wrap,2). body_pred(grow,2). enable_recursion.
            direction(wrap,(in,out)). direction(grow,(in,out)). max_body(2).""",
    )
    theory = pysym.solve(folder, timeout=60)
    assert not theory.rules and theory.figures["stopped"] == "finished"


def test_a_closure_is_invented(tmp_path):
    theory = solve_and_test(write_task("on_cycle", tmp_path))
    assert theory.figures["test"]["accuracy"] == 1 and theory.tabled == (("f_1", 2),)


def test_a_union_is_invented(labelled):
    rng = random.Random(0)
    edges = {(rng.randrange(40), rng.randrange(40)): rng.choice(["bus", "tram"]) for _ in range(60)}
    text = "".join(f"{kind}(s{a},s{b}).\n" for (a, b), kind in edges.items())
    hops = {(a, d) for a, b in edges for c, d in edges if b == c}
    truth = {f"f(s{a},s{b})": (a, b) in hops for a in range(40) for b in range(40)}
    bias = "head_pred(f,2). body_pred(bus,2). body_pred(tram,2)."
    assert pysym.solve(text + labelled(truth), bias=bias).size == 12
    assert pysym.solve(text + labelled(truth), bias=bias + "enable_pi.").size == 7


def test_what_rules_share_is_factored_out(labelled):
    rng = random.Random(0)
    sets = {name: {n for n in range(900) if rng.random() < 0.6} for name in "abcxyz"}
    true = sets["a"] & sets["b"] & sets["c"] & (sets["x"] | sets["y"] | sets["z"])
    text = "".join(f"{name}(i{n}).\n" for name, items in sets.items() for n in items)
    theory = pysym.solve(text + labelled({f"f(i{n})": n in true for n in range(900)}))
    assert theory.figures["exact"] and theory.size == 11


def test_a_recursive_theory_is_proved(tmp_path):
    assert pysym.solve(write_task("contains", tmp_path), prove=True).figures["optimal"]


@pytest.mark.parametrize("step", [2, 3])
def test_a_recursion_over_numbers_starts_at_the_small_end(step, labelled, rules):
    examples = labelled({f"multiple({n})": n % step == 0 for n in range(26)})
    theory = pysym.solve("succ(N,N+1) :- N = 0..24." + examples)
    assert rules(theory)[0] == "multiple(0)." and theory.size == step + 3


def family(size):
    """Each person but the first six has an earlier mother (even) and father (odd)."""
    rng = random.Random(0)
    pairs = [(2 * rng.randrange(c // 2 - 2) + sex, c) for c in range(6, size) for sex in (0, 1)]
    text = "".join(f"{'father' if p % 2 else 'mother'}(p{p},p{c}).\n" for p, c in pairs)
    return text, set(pairs)


@pytest.mark.parametrize(("generations", "size"), [("two", 7), ("any", 10)])
def test_either_parent_is_found_with_no_bias(generations, size, labelled):
    text, parents = family(30)
    wanted = {(a, d) for a, b in parents for c, d in parents if b == c}
    for _ in range(10 * (generations == "any")):
        wanted |= parents | {(a, d) for a, b in parents for c, d in wanted if b == c}
    pairs = itertools.product(range(30), repeat=2)
    theory = pysym.solve(text + labelled({f"t(p{a},p{b})": (a, b) in wanted for a, b in pairs}))
    assert theory.figures["exact"] and theory.size <= size


@pytest.mark.parametrize("name", ["nth", "maximum"])
def test_directions_and_types_are_guessed_when_there_is_no_bias(name, tmp_path):
    folder = write_task(name, tmp_path)
    (folder / "bias.pl").unlink()
    assert solve_and_test(folder).figures["test"]["accuracy"] >= 0.99
