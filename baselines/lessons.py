"""Controls for lessons, behind the Reasoner's `fit` and `answer`. Neither writes a program."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

_TOKEN = re.compile(r"\w+|[^\w\s]")
_GROUP_END = re.compile(r"[();\n]")

Feature = tuple[object, ...]


class Majority:
    """Gives, of the choices on offer, the one that was most often the answer in training."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    @property
    def parameters(self) -> int:
        return len(self._counts)

    def fit(self, episodes: Iterable[str], answers: Iterable[str], choices: object = None) -> Self:
        self._counts = Counter(answers)
        return self

    def answer(self, episode: str, choices: Sequence[str]) -> str:
        return max(choices, key=self._counts.__getitem__)


class Relational:
    """Scores each choice by counted relational features, with an averaged perceptron.

    The text is cut into groups at brackets, semicolons and line ends. A choice's features are how
    often and where it occurs, and which positions tie its groups to others, one or two links away.
    """

    def __init__(self, passes: int = 10, seed: int = 0) -> None:
        self.passes, self.seed = passes, seed
        self._weights: dict[Feature, float] = {}

    @property
    def parameters(self) -> int:
        return sum(weight != 0 for weight in self._weights.values())

    def fit(
        self, episodes: Iterable[str], answers: Iterable[str], choices: Iterable[Sequence[str]]
    ) -> Self:
        data = [
            (_features(episode, offered), list(offered).index(answer))
            for episode, answer, offered in zip(episodes, answers, choices, strict=True)
        ]
        rng, steps = np.random.default_rng(self.seed), self.passes * len(data)
        self._weights, average = defaultdict(float), defaultdict[Feature, float](float)
        for step, index in enumerate(rng.permutation(steps) % len(data)):
            features, right = data[index]
            if (guess := self._best(features)) != right:
                for choice, sign in ((right, 1), (guess, -1)):
                    for feature in features[choice]:
                        self._weights[feature] += sign
                        average[feature] += sign * (steps - step)
        self._weights = dict(average)
        return self

    def answer(self, episode: str, choices: Sequence[str]) -> str:
        return choices[self._best(_features(episode, choices))]

    def _best(self, features: Sequence[set[Feature]]) -> int:
        scores = [sum(self._weights.get(feature, 0) for feature in each) for each in features]
        return scores.index(max(scores))


def _features(episode: str, choices: Sequence[str]) -> list[set[Feature]]:
    groups = [tokens for part in _GROUP_END.split(episode) if (tokens := _TOKEN.findall(part))]
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, tokens in enumerate(groups):
        for at, token in enumerate(tokens):
            places[token].append((number, at - len(tokens)))
    links = [
        [
            ((at - len(tokens), len(groups[other]), where), other)
            for at, token in enumerate(tokens)
            if token.isalnum() and len(places[token]) <= 4
            for other, where in places[token]
            if other != number
        ]
        for number, tokens in enumerate(groups)
    ]
    found = []
    for choice in choices:
        own = places.get(choice, [])
        features: set[Feature] = {("is", choice), ("occurs", len(own))}
        if not own:
            features |= {("is", choice, "with", token) for token in places}
        for number, at in own:
            features |= {("at", at, len(groups[number])), ("group", number, at)}
            for link, other in links[number]:
                features.add(("link", at, link))
                features |= {("links", at, link, on) for on, end in links[other] if end != number}
        found.append(features)
    return found
