"""The transformer behind the learners' interfaces: it acts, answers and continues sequences."""

import io
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

from pysym.baselines.transformer import Position, Tensor, Transformer, torch
from pysym.envs.episodes import Transition
from pysym.envs.observe import to_facts
from pysym.errors import InputError
from pysym.files import StrPath

ASK, DO, END = "<ask>", "<do>", "<end>"


class Control:
    """What the transformer's uses share: a preset, a budget of steps, a seed and a checkpoint."""

    ordered: ClassVar[bool] = True
    batch: ClassVar[int]

    def __init__(self, preset: str = "small", steps: int = 1000, seed: int = 0) -> None:
        self.preset, self.steps, self.seed = preset, steps, seed
        self._network: Transformer | None = None

    @property
    def network(self) -> Transformer:
        if self._network is None:
            raise InputError(f"this {type(self).__name__} has not been trained: call fit first")
        return self._network

    @property
    def training(self) -> str:
        """Which preset ran, and for how long."""
        network = self.network
        device = "GPU" if network.embedding.is_cuda else "CPU"
        return (
            f"The {self.preset} preset, trained for {self.steps:,} steps in"
            f" {network.seconds:,.0f} s of {device}."
        )

    def checkpoint(self) -> bytes:
        stream = io.BytesIO()
        self.network.dump(stream, type(self).__name__)
        return stream.getvalue()

    def save(self, path: StrPath) -> None:
        self.network.save(path, type(self).__name__)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        network = Transformer.load(path, cls.__name__)
        control = cls(network.preset)
        control._network = network
        return control

    def _fit(self, examples: Sequence[tuple[Sequence[Position], Sequence[str]]]) -> Self:
        if not examples:
            raise InputError("there are no episodes to learn from")
        names = {name for prompt, _ in examples for position in prompt for name in position}
        vocabulary = sorted(names.union(*(answer for _, answer in examples)))
        self._network = network = Transformer(vocabulary, self.preset, self.ordered, self.seed)
        network.fit(network.shuffled(network.encode(examples), self.batch).__next__, self.steps)
        return self

    def _odds(
        self, prompt: Sequence[Position], choices: Sequence[str], written: Sequence[str] = ()
    ) -> list[float]:
        """The log probability that each choice comes next."""
        network = self.network
        scores = network.predict(network.encode([(prompt, [*written, END])]))[-1].tolist()
        return [scores[network.index[c]] if c in network.index else -1e9 for c in choices]

    def _best(
        self, prompt: Sequence[Position], choices: Sequence[str], written: Sequence[str] = ()
    ) -> int:
        odds = self._odds(prompt, choices, written)
        return odds.index(max(odds))


class TransformerPolicy(Control):
    """Copies a teacher. It reads an observation as a set of facts, one to a position."""

    ordered, batch = False, 64

    def fit(self, episodes: Iterable[Iterable[Transition]]) -> Self:
        steps = (step for episode in episodes for step in episode)
        return self._fit([(_observed(s.observation), [f"{DO}{s.action}"]) for s in steps])

    def reset(self) -> None:
        self._visited.clear()

    def act(self, observation: Any) -> int:
        """The likeliest action; or a sampled one where it has been before, to get out of loops."""
        state = frozenset(to_facts(observation))
        if state in self._visited:
            chances = (self._visited[state] / 2).softmax(0)
            choice = torch.multinomial(chances, 1, generator=self.network.random)
        else:
            self._visited[state] = torch.tensor(self._odds(_observed(observation), self._actions))
            choice = self._visited[state].argmax()
        return int(self._actions[int(choice)].removeprefix(DO))

    def likeliest(self, observation: Any) -> int:
        return int(
            self._actions[self._best(_observed(observation), self._actions)].removeprefix(DO)
        )

    @property
    def _actions(self) -> list[str]:
        return [token for token in self.network.index if token.startswith(DO)]

    @cached_property
    def _visited(self) -> dict[frozenset[str], Tensor]:
        """This episode's states, with the odds of the actions in each."""
        return {}


def _observed(observation: Any) -> list[Position]:
    return [*map(_fact, to_facts(observation)), {ASK: 1.0}]


@lru_cache(maxsize=1 << 14)
def _fact(fact: str) -> Position:
    """Each argument as a token of its place. A number also gives its size, so that the network
    has something to go on when it meets one that it was not trained on."""
    predicate, *arguments = re.findall(r"[^(),]+", fact)
    features = {predicate: 1.0}
    for place, argument in enumerate(arguments):
        if re.fullmatch(r"-?\d+", argument):
            features[f"number {place - len(arguments)}"] = int(argument) / 2
            features[f"number {place - len(arguments)}={argument}"] = 0.3
        else:
            features[f"{predicate} {place}={argument}"] = 1.0
    return features


class TransformerSequences(Control):
    """Continues integer sequences. A term is the bag of its digits; it writes units first."""

    batch = 64
    _WRITTEN = (END, "-", *"0123456789")

    def fit(self, sequences: Iterable[Sequence[int]]) -> Self:
        """Learn to give the last term of each from the terms before it."""
        return self._fit([(_terms(s[:-1]), [*str(s[-1])[::-1], END]) for s in sequences])

    def next_term(self, terms: Sequence[int]) -> int | None:
        """None when what it writes is no number."""
        prompt, written = _terms(terms), list[str]()
        longest = 2 + 2 * max((len(str(term)) for term in terms), default=0)
        while END not in written and len(written) <= longest:
            written.append(self._WRITTEN[self._best(prompt, self._WRITTEN, written)])
        number = re.fullmatch(rf"(\d+-?){END}", "".join(written))
        return int(number[1][::-1]) if number else None


def _terms(terms: Sequence[int]) -> list[Position]:
    digits = (enumerate(str(term)[::-1]) for term in terms)
    return [*({f"digit {place}={digit}": 1.0 for place, digit in d} for d in digits), {ASK: 1.0}]


class TransformerReasoner(Control):
    """Answers episodes of text with one of their choices."""

    batch = 16

    def fit(self, episodes: Iterable[str], answers: Iterable[str]) -> Self:
        pairs = zip(episodes, answers, strict=True)
        return self._fit([(_words(episode), [answer]) for episode, answer in pairs])

    def answer(self, episode: str, choices: Sequence[str]) -> str:
        return choices[self._best(_words(episode), choices)]


def _words(text: str) -> list[Position]:
    """Words and marks. Each also says whether it has come before, and the same mark goes on its
    first use: nothing else ties an invented word to its meaning."""
    words = re.findall(r"\w+|[^\w\s]", text)
    repeated = [word.isalnum() and words.count(word) > 1 for word in words]
    marked = [{w: 1.0, "<repeated>": float(r)} for w, r in zip(words, repeated, strict=True)]
    return [*marked, {ASK: 1.0}]
