import math
from itertools import accumulate, count, islice
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pysym
from pysym.envs.sequences import FAMILIES, puzzles
from pysym.errors import InputError, LimitError
from pysym.sequences.predict import sequence_theory


def recur(seeds, step, length):
    terms = list(seeds)
    while len(terms) < length:
        terms.append(step(terms))
    return terms


def divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0]


def ways_to_pay(amount, coins):
    if not coins:
        return int(amount == 0)
    return sum(ways_to_pay(left, coins[1:]) for left in range(amount, -1, -coins[0]))


PRIMES = list(islice((n for n in count(2) if len(divisors(n)) == 2), 30))
# One for each way of finding a program. The last term is the one asked for.
KINDS = {
    "polynomial": [n**5 - 7 * n for n in range(12)],
    "huge": recur([10**40 + 1, 3], lambda x: 5 * x[-1] - 10**20 * x[-2], 9),
    "long recurrence": recur([3, 1, 4, 1, 5], lambda x: x[-1] + 2 * x[-4] - x[-5], 20),
    "polynomial coefficients": [math.comb(3 * n, n) for n in range(20)],
    "product of terms": recur([2, 3], lambda x: x[-1] * x[-2] - 1, 9),
    "convolution": recur([1], lambda x: 3 * sum(map(math.prod, zip(x, x[::-1], strict=True))), 11),
    "parity": recur([27], lambda x: 3 * x[-1] + 1 if x[-1] % 2 else x[-1] // 2, 16),
    "halving": recur([1], lambda x: 3 * x[(len(x) + 1) // 2 - 1] + (len(x) + 1) % 2, 20),
    "modulus": recur([5], lambda x: (137 * x[-1] + 71) % 1009, 10),
    "last digit": recur([2, 7], lambda x: (x[-1] + x[-2]) % 10, 14),
    "nested": recur([1, 1], lambda x: x[x[-1] - 1] + x[-x[-1]], 24),
    "later primes": PRIMES[14:24],
    "primes that look periodic": PRIMES[:10],
    "steps": list(accumulate(p * p for p in PRIMES[:10])),
    "ratios": list(accumulate((p + 1 for p in PRIMES[:10]), lambda a, b: a * b)),
    "interleaving": [x for n in range(8) for x in (3**n, PRIMES[n])],
    "runs": [p for n, p in enumerate(PRIMES[:6], 1) for _ in range(n)][:16],
    "divisor sum": [sum(d**3 + 1 for d in divisors(n)) for n in range(1, 15)],
    "multiplicative": [len(divisors(n**3)) for n in range(1, 25)],
    "members": [n for n in range(1, 50) if len(divisors(n)) == 4],
    "members of either kind": [n for n in range(1, 56) if n % 3 == 0 or n % 5 == 0],
    "members of both kinds": [n for n in range(1, 60) if len(divisors(n)) > 2 and n % 5 > 1],
    "extremes": [divisors(n)[1] for n in range(2, 26)],
    "two formulas": [p * len(divisors(n)) for n, p in enumerate(PRIMES[:14], 1)],
    "digits": [3 * bin(n).count("1") + 2 for n in range(24)],
    "bags": [ways_to_pay(n, range(1, 20, 3)) for n in range(20)],
    "own runs": recur([1, 2, 2], lambda x: 1 + x[len(x) - x[x[-1] - 1]], 24),
    "triangle": [math.comb(r, c) * 2**c for r in range(6) for c in range(r + 1)][:19],
    "stretches": [x for r in range(1, 5) for x in (*range(r), 9 - r, 9)],
    "signs": [(-1) ** (n // 2) * p for n, p in enumerate(PRIMES[:14])],
    "a wrong term": [3, 6, 9, 12, 14, 18, 21, 24, 27],
}


def test_the_first_example():
    assert pysym.next_term([1, 1, 2, 3, 5, 8]) == 13


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_followed(family):
    for puzzle in puzzles(family, 30, seed=5):
        assert pysym.next_term(puzzle.terms) == puzzle.answer, puzzle


@pytest.mark.parametrize("kind", KINDS)
def test_prolog_runs_the_program_to_the_same_terms(kind):
    terms = KINDS[kind]
    theory = sequence_theory(terms[:-1])
    assert theory.figures["next_term"] == terms[-1], str(theory)
    assert theory.bits < theory.raw_bits
    stored = pysym.Theory.from_data(theory.to_data())
    answers = stored.query(f"between(1, {len(terms)}, N), term(N, X)")
    assert [answer["X"] for answer in answers] == terms, str(theory)


@settings(max_examples=25)
@given(st.integers(), st.integers(), st.integers(-9, 9), st.integers(1, 9))
def test_any_recurrence_of_order_two(first, second, p, q):
    terms = recur([first, second], lambda x: p * x[-1] + q * x[-2], 14)
    assert pysym.next_term(terms[:-1]) == terms[-1]


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ("abacada", "e"),
        ("Z, X, V, T", "R"),
        (list("wxyz"), "a"),
        ("t v x z b d f", "h"),
        ("[2, 4, 6, 8, ...]", 10),
        ("5; 0; \u22125; \u221210; ?", -15),
        (np.array([1, 3, 9, 27, 81], np.uint8), 243),
        ((float(n) for n in range(5)), 5),
    ],
)
def test_ways_to_give_a_sequence(given, answer):
    assert pysym.next_term(given) == answer


def test_letters_come_from_prolog_too():
    theory = sequence_theory("UVWXY")
    assert theory.query("letter(6, L)") == [{"L": "Z"}]
    assert theory.query("letter(7, L)") == [{"L": "A"}]


def test_noise_does_not_compress():
    random = Random(0)
    noise = [[random.randrange(top) for _ in range(n)] for top, n in ((10, 16), (2, 40), (999, 8))]
    rising = list(accumulate(random.randrange(1, 30) for _ in range(12)))
    explosive = list(accumulate(range(2, 14), lambda a, n: a * n + random.randrange(a), initial=5))
    for terms in (*noise, rising, explosive, [7], []):
        assert pysym.next_term(terms) is None, terms


def test_a_long_sequence_is_checked_to_its_end():
    assert pysym.next_term([n * n % 37 for n in range(1000)]) == 1000**2 % 37
    random = Random(1)
    assert pysym.next_term([*range(60), *random.sample(range(10**6), 60)]) is None


def test_without_time_only_simple_rules_are_tried():
    assert pysym.next_term([2, 4, 8, 16, 32], timeout=0) == 64
    theory = sequence_theory(KINDS["divisor sum"], timeout=0)
    assert not theory.rules
    assert "time ran out" in str(theory)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ([1, 2.5, 3], InputError, "term 2, 2.5"),
        ("1,,3", InputError, "term 2"),
        ("1,2,halt.,4", InputError, "term 3"),
        ([1, "a"], InputError, "mixes"),
        ({1, 2, 3}, InputError, "not set"),
        (7, InputError, "not int"),
        (count(), LimitError, "at most 1000 terms"),
        ("1," + "9" * 5000, LimitError, "term 2 has more"),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "",
)
def test_bad_input_is_named(given, error, message):
    with pytest.raises(error, match=message):
        pysym.next_term(given)


def test_a_program_that_chance_could_give_is_said_to_be_doubtful():
    assert "coincidence" in str(sequence_theory([3, 1, 2, 1, 3]))
    assert "coincidence" not in str(sequence_theory([1, 1, 2, 3, 5]))
