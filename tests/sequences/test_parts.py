"""The library in both languages, the bank against the evaluator, and the controls."""

from itertools import product
from random import Random

import numpy as np
import pytest

from pysym.baselines.recurrence import guess_next
from pysym.envs.sequences import FAMILIES, puzzles
from pysym.errors import InputError
from pysym.sequences import library
from pysym.sequences.bank import Bank, block_of, grow
from pysym.sequences.integer_terms import K, N, evaluator
from pysym.sequences.predict import sequence_theory
from pysym.sequences.primitives import in_use, primitives

NUMBERS = range(-2, 14)


def defined(function, arity):
    for args in product(NUMBERS, repeat=arity):
        try:
            yield (*args, function(*args))
        except ArithmeticError:
            continue


@pytest.fixture(scope="module")
def theory():
    return sequence_theory([1, 2, 3, 4])


@pytest.mark.parametrize("name", [*library.UNARY, *library.BINARY])
def test_the_library_is_the_same_in_prolog(theory, name):
    names = "A" if name in library.UNARY else "AB"
    ranges = "".join(f"between({NUMBERS[0]}, {NUMBERS[-1]}, {v}), " for v in names)
    answers = theory.query(f"{ranges}{name}({','.join(names)}, X)")
    function = (library.UNARY | library.BINARY)[name]
    assert [tuple(a[v] for v in (*names, "X")) for a in answers] == list(
        defined(function, len(names))
    )


@pytest.mark.parametrize("name", library.DOMAINS)
def test_the_domains_are_the_same_in_prolog(theory, name):
    answers = theory.query(f"between(1, 30, N), in_domain({name}(N), K)")
    expected = [(n, k) for n in range(1, 31) for k in library.DOMAINS[name](n)]
    assert [(answer["N"], answer["K"]) for answer in answers] == expected


def test_the_bank_holds_the_values_of_its_expressions():
    in_use.set(primitives("", ()))
    points = list(product((1, 2, 5, 9), (-3, 1, 2, 4)))
    n, k = np.array(points, float).T
    bank = Bank(grow({1: [block_of({N: n, K: k, 2: 0 * n + 2})]}, 5, slice(1, 4)))
    assert len(bank.bits) > 1000
    for index in Random(0).sample(range(len(bank.bits)), 400):
        value = evaluator(bank.expression(index))
        for point, held in zip(points, bank.values[:, index], strict=True):
            assert np.isnan(held) or value(*point, None) == held, bank.expression(index)


def test_puzzles_follow_their_seed():
    assert list(puzzles("fib", 5, 1)) == list(puzzles("fib", 5, 1)) != list(puzzles("fib", 5, 2))
    assert {len(p.terms) for family in FAMILIES for p in puzzles(family, 3, length=11)} == {11}
    with pytest.raises(InputError, match="did you mean poly2"):
        next(puzzles("poly", 1))


def test_recurrence_guessing():
    assert all(guess_next(p.terms) == p.answer for f in FAMILIES for p in puzzles(f, 5))
    assert guess_next([1, 2, 6, 24, 120, 720, 5040]) == 40320
    assert guess_next([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31]) is None
    assert guess_next([8, 4, 2, 1]) is None
