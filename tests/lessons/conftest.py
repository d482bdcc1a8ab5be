from functools import cache

import pytest

import pysym
from pysym.envs.lessons import generate


@pytest.fixture(scope="session")
def fitted():
    """A reasoner for each generated lesson and form, fitted once."""

    @cache
    def fit(lesson, form):
        train = generate(lesson, 60)
        return pysym.Reasoner(effort=0.2 if lesson == "coin" else 1).fit(
            [getattr(episode, form) for episode in train],
            [episode.answer for episode in train],
            choices=[episode.choices for episode in train],
        )

    return lambda lesson, form="symbols": fit(lesson, form)  # one key, given or not
