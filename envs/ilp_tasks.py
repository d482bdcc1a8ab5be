"""Generated list and graph tasks whose answers are recursive, as task folders with test splits."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

LISTS = """\
head([H|_],H).
tail([_|T],T).
empty([]).
cons(H,T,[H|T]).
zero(0).
even(N) :- 0 =:= N mod 2.
odd(N) :- 1 =:= N mod 2.
decrement(N,M) :- N > 0, M is N-1.
add(A,B,C) :- C is A+B.
larger(A,B,C) :- C is max(A,B).
"""
_MODES = {
    "head": "+list -int",
    "tail": "+list -list",
    "empty": "-list",
    "cons": "+int +list -list",
    "zero": "-int",
    "even": "+int",
    "odd": "+int",
    "decrement": "+int -int",
    "add": "+int +int -int",
    "larger": "+int +int -int",
}


class ListTask(NamedTuple):
    modes: str
    uses: str
    """The background predicates on offer, besides those that take lists apart."""
    example: Callable[[list[int], random.Random], tuple[Any, ...]]


LIST_TASKS = {
    "contains": ListTask("+list -int", "even odd", lambda xs, r: (xs, r.choice(xs))),
    "maximum": ListTask("+list -int", "add larger", lambda xs, _: (xs, max(xs))),
    "nth": ListTask(
        "+list +int -int", "decrement even", lambda xs, r: (xs, i := r.randrange(len(xs)), xs[i])
    ),
    "concat": ListTask(
        "+list +list -list",
        "cons",
        lambda xs, r: (xs[: (i := r.randrange(len(xs) + 1))], xs[i:], xs),
    ),
    "doubled": ListTask("+list -list", "cons add", lambda xs, _: (xs, [2 * x for x in xs])),
    "evens": ListTask(
        "+list -list", "cons even odd", lambda xs, _: (xs, [x for x in xs if x % 2 == 0])
    ),
}
GRAPH_TASKS = ("reachable", "open_route", "same_generation", "on_cycle")
NAMES = (*LIST_TASKS, *GRAPH_TASKS)


def write_task(name: str, folder: Path, seed: int = 0) -> Path:
    """Write `bk`, `exs`, `bias`, `test` and `test_bk` in Popper's format."""
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for background, examples, count in (("bk", "exs", 20), ("test_bk", "test", 100)):
        if name in LIST_TASKS:
            facts, labelled = LISTS, list(_list_examples(LIST_TASKS[name], rng, count))
        else:
            facts, labelled = _graph_examples(name, rng, 3 * count)
        lines = [f"{'pos' if true else 'neg'}(f({_arguments(a)})).\n" for true, a in labelled]
        (folder / f"{background}.pl").write_text(facts)
        (folder / f"{examples}.pl").write_text("".join(sorted(lines, reverse=True)))
    (folder / "bias.pl").write_text(
        _list_bias(LIST_TASKS[name]) if name in LIST_TASKS else _graph_bias(name)
    )
    return folder


def _arguments(values: Iterable[Any]) -> str:
    return ",".join(str(value).replace(" ", "") for value in values)


def _list_examples(task: ListTask, rng: random.Random, count: int) -> Iterator[tuple[bool, Any]]:
    """Right answers, and near misses: one number changed, dropped or added."""
    for _ in range(count):
        numbers = rng.sample(range(40), rng.randint(1, 9))
        *inputs, answer = task.example(numbers, rng)
        yield True, (*inputs, answer)
        wrong: list[Any]
        if isinstance(answer, list):
            place, extra = rng.randrange(len(answer) + 1), rng.choice(numbers)
            wrong = [
                answer[:place] + answer[place + 1 :],
                [*answer[:place], extra, *answer[place:]],
            ]
            wrong += [answer[::-1], numbers, answer[1:]]
        else:
            wrong = (
                [*numbers, answer + 1]
                if task is not LIST_TASKS["contains"]
                else [n for n in range(40) if n not in numbers]
            )
        wrong = [each for each in wrong if each != answer]
        for each in rng.sample(wrong, min(2, len(wrong))):
            yield False, (*inputs, each)


def _list_bias(task: ListTask) -> str:
    names = ["head", "tail", "empty", "zero", *task.uses.split()]
    lines = ["enable_recursion.", "max_clauses(3).", "max_vars(6).", "max_body(5)."]
    lines += ["non_datalog."] * (task.modes.count("list") == 3)  # for a base such as f([],B,B)
    for name, modes in {"f": task.modes, **{name: _MODES[name] for name in names}}.items():
        words = modes.split()
        lines.append(f"{'head' if name == 'f' else 'body'}_pred({name},{len(words)}).")
        lines.append(f"type({name},({''.join(word[1:] + ',' for word in words)})).")
        lines.append(
            f"direction({name},({''.join('in,' if w[0] == '+' else 'out,' for w in words)}))."
        )
    return "\n".join(lines) + "\n"


def _graph_examples(
    name: str, rng: random.Random, count: int
) -> tuple[str, list[tuple[bool, Any]]]:
    nodes = range(40)
    if name == "same_generation":
        edges = {(rng.randrange(max(0, n - 8), n), n) for n in nodes[1:]}
    else:
        edges = {(n, (n + rng.randint(1, 4)) % 8 + n // 8 * 8) for n in nodes}
        edges |= {(a, b) for a, b in (sorted(rng.sample(nodes, 2)) for _ in range(10))}
    marked = set(rng.sample(nodes, 28))
    related = set(edges)
    if name == "same_generation":
        related = {(a, b) for p, a in edges for q, b in edges if p == q}
    for _ in nodes:
        if name == "same_generation":
            related |= {(a, b) for p, a in edges for q, b in edges if (p, q) in related}
        else:
            onward = [(a, b) for a, b in edges if name != "open_route" or b in marked]
            related |= {(a, c) for a, b in onward for c in nodes if (b, c) in related}
    cases = [((a, b) in related, (a, b)) for a, b in itertools.product(nodes, nodes)]
    atoms: list[tuple[bool, Any]]
    if name == "on_cycle":
        atoms = [(true, (f"n{a}",)) for true, (a, b) in cases if a == b]
    else:
        atoms = [(true, (f"n{a}", f"n{b}")) for true, (a, b) in rng.sample(cases, len(cases))]
    chosen = [each for sign in (True, False) for each in [a for a in atoms if a[0] == sign][:count]]
    facts = [f"edge(n{a},n{b}).\n" for a, b in sorted(edges)] + [
        f"marked(n{n}).\n" for n in sorted(marked)
    ]
    return "".join(facts), chosen


def _graph_bias(name: str) -> str:
    head = "head_pred(f,1).\nenable_pi." if name == "on_cycle" else "head_pred(f,2)."
    limits = "enable_recursion.\nmax_clauses(3).\nmax_vars(4).\nmax_body(4)."
    return f"{head}\nbody_pred(edge,2).\nbody_pred(marked,1).\n{limits}\n"
