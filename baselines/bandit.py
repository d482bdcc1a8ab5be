"""Control for the labeler: plain logistic regression on taught labels and rewarded decisions."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pysym.errors import require


class Guess(NamedTuple):
    features: Mapping[str, Any]
    label: str


class BanditRegression:
    """Numbers enter as logarithms, and texts as words and pairs of words."""

    def __init__(self) -> None:
        self._examples: list[tuple[Mapping[str, Any], str]] = []

    def teach_many(self, examples: Iterable[tuple[Mapping[str, Any], str]]) -> None:
        self._examples += examples

    def reinforce(self, guess: Guess, reward: float) -> None:
        self._examples += [guess] * (reward > 0)

    def train(self) -> None:
        labels = [label for _, label in self._examples]
        linear = require("sklearn.linear_model", "sklearn").LogisticRegression(max_iter=1000)
        constant = require("sklearn.dummy", "sklearn").DummyClassifier()
        self._model = require("sklearn.pipeline", "sklearn").make_pipeline(
            require("sklearn.feature_extraction", "sklearn").DictVectorizer(),
            linear if len(set(labels)) > 1 else constant,
        )
        self._model.fit([_inputs(features) for features, _ in self._examples], labels)

    def decide(self, features: Mapping[str, Any]) -> Guess:
        return self.decide_many([features])[0]

    def decide_many(self, batch: list[Mapping[str, Any]]) -> list[Guess]:
        return list(map(Guess, batch, self._model.predict(list(map(_inputs, batch))).tolist()))


def _inputs(features: Mapping[str, Any]) -> dict[str, float]:
    inputs = {}
    for name, value in features.items():
        if isinstance(value, str):
            words = ["^", *value.lower().split()]
            for index in range(1, len(words)):
                inputs[f"{name}:{words[index]}"] = 1.0
                inputs[f"{name}:{words[index - 1]} {words[index]}"] = 1.0
        else:
            inputs[name] = math.log1p(abs(value))
    return {name: 3 * value for name, value in inputs.items()}  # lightens the default penalty
