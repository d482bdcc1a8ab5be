"""Ten families of integer sequences, each a rule whose parameters are drawn at random.

A learner that is trained sees only `TRAIN`; `HELD_OUT` shows whether it can follow a new rule.
"""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from pysym.errors import InputError, did_you_mean

TRAIN = ("add", "mul", "alt", "fib", "repeat")
HELD_OUT = ("poly2", "back2", "double", "minus", "altstep")
FAMILIES = TRAIN + HELD_OUT

Step = Callable[[list[int]], int]
"""The next term, from all the terms so far."""


class Puzzle(NamedTuple):
    family: str
    terms: tuple[int, ...]
    answer: int
    """The term that follows."""


def puzzles(family: str, count: int, seed: int = 0, length: int = 8) -> Iterator[Puzzle]:
    """So many puzzles of one family, each showing `length` terms."""
    if family not in FAMILIES:
        raise InputError(f"no family {family!r}{did_you_mean(family, FAMILIES)}")
    random = Random(f"{family}/{seed}")
    for _ in range(count):
        terms, step = _draw(family, random)
        while len(terms) <= length:
            terms.append(step(terms))
        yield Puzzle(family, tuple(terms[:length]), terms[length])


def _draw(family: str, random: Random) -> tuple[list[int], Step]:
    """The first terms, and the rule for the rest."""
    a, b, c, d = random.sample(range(1, 30), 4)
    k, m = random.sample(range(1, 10), 2)
    ratio, period = random.randint(2, 4), random.randint(3, 4)
    rules: dict[str, tuple[list[int], Step]] = {
        "add": ([a], lambda x: x[-1] + k),
        "mul": ([a], lambda x: x[-1] * ratio),
        "alt": ([a, b], lambda x: x[-2]),
        "fib": ([a, b], lambda x: x[-1] + x[-2]),
        "repeat": ([a, b, c, d][:period], lambda x: x[-period]),
        "poly2": ([], lambda x: (ratio - 1) * len(x) ** 2 + k * len(x) + a),
        "back2": ([a, b], lambda x: x[-2] + k),
        "double": ([a], lambda x: 2 * x[-1] + k),
        "minus": ([a, b], lambda x: x[-1] - x[-2]),
        "altstep": ([a], lambda x: x[-1] + (k if len(x) % 2 else m)),
    }
    return rules[family]
