"""Code lengths. A theory costs L(T) + L(D|T): its rules, then the list of its exceptions."""

import math

END = 1.0
"""The flag after each literal or rule that says whether another follows."""


def choice(options: float) -> float:
    """Name one of so many equally likely things."""
    return math.log2(options) if options > 1 else 0.0


def natural(number: int) -> float:
    """Name any integer from 0 up, with no bound agreed (the length of Elias's delta code)."""
    digits = math.log2(number + 1)
    return digits + 2 * math.log2(digits + 1) + 1


def integer(number: int) -> float:
    return natural(abs(number)) + (number != 0)


def exception(examples: float, outcomes: int = 2) -> float:
    """Correct one wrong prediction: name the example, then its true outcome."""
    return END + choice(examples) + choice(outcomes - 1)


def subset(size: int, chosen: int) -> float:
    """Name a subset with no theory at all: its size, then which one of that size."""
    ways = math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)
    return choice(size + 1) + ways / math.log(2)
