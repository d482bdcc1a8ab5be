"""What each event of a stream asks of a labeler: a decision, a label to learn, or feedback."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from pysym.errors import InputError
from pysym.labels.background import DerivationError
from pysym.labels.events import StreamEvent
from pysym.labels.feedback import Decision, to_label, to_reward, to_source
from pysym.labels.labeler import Labeler
from pysym.tabular.cells import fold

_Replies = list[dict[str, Any]]
_NONE: dict[str, Any] = {}
_FEEDBACK = frozenset({"decision", "reward", "pattern_label", "source"})


class _Request(NamedTuple):
    action: str
    source: str
    line: int
    subject: Any
    """A signal, the id of a decision, or what is wrong with the line."""
    value: Any = None


def _reply(request: _Request, decision: Decision) -> dict[str, Any]:
    return {
        "line": request.line,
        "decision": decision.id,
        "label": decision.label,
        "confidence": round(decision.confidence, 4),
        "source": decision.source,
        "pattern": decision.pattern,
    }


@dataclass
class Stream:
    """Events with the field `target` are labelled, by `source`. With `teaching`, all must be."""

    labeler: Labeler
    target: str = "pattern_label"
    source: str = "hitl"
    teaching: bool = False
    _others: set[str] = field(default_factory=set)  # names that were found not to be the target
    _begun: bool = False

    def feed(self, events: Sequence[StreamEvent]) -> Iterator[_Replies]:
        """A reply for each event, in order, given only once it is stored. Faults have `error`."""
        parts = [self._parts(event.record) for event in events]
        if self.teaching and not self._begun and len(events) > 1:
            self._require_label(parts)
        self._begun |= bool(events)
        self.labeler.notation.learn(features for features, label, _ in parts if label is not None)
        if any(features and label is None for features, label, _ in parts) and not self.teaching:
            self.labeler.prepare()
        for (action, source), run in groupby(map(self._request, events, parts), lambda r: r[:2]):
            yield from self._serve(action, source, list(run))

    def _require_label(self, parts: Sequence[tuple[Any, Any, Any]]) -> None:
        """Where none of the first events has one, that is one fault, and not one for each."""
        if all(
            isinstance(features, dict) and features and label is None
            for features, label, _ in parts
        ):
            names = ", ".join(map(str, list(parts[0][0])[:20]))
            raise InputError(f"there is no {self.target}: give --target, one of {names}")

    def _serve(self, action: str, source: str, requests: Sequence[_Request]) -> Iterator[_Replies]:
        try:
            if action == "decide":
                decisions = self.labeler.decide_many([request.subject for request in requests])
                yield list(map(_reply, requests, decisions))
            elif action == "teach":
                self.labeler.teach_many([(r.subject, r.value) for r in requests], source)
                yield [{"line": request.line, "taught": request.value} for request in requests]
            elif action in ("reward", "correct"):
                # Only now is it known which decisions exist: some come earlier in this very batch.
                for exists, part in groupby(requests, lambda r: r.subject in self.labeler):
                    yield self._settle(list(part), exists)
            else:
                yield [{"line": request.line, "error": request.subject} for request in requests]
        except DerivationError as error:
            if action not in ("decide", "teach"):
                raise
            if len(requests) == 1:
                yield [{"line": requests[0].line, "error": str(error)}]
                return
            yield from self._serve(action, source, requests[: len(requests) // 2])
            yield from self._serve(action, source, requests[len(requests) // 2 :])

    def _settle(self, requests: Sequence[_Request], exist: bool) -> _Replies:
        if not exist:
            return [
                {"line": r.line, "error": f"there is no decision {r.subject}"} for r in requests
            ]
        if requests[0].action == "reward":
            self.labeler.reinforce_many([(r.subject, r.value) for r in requests])
        else:
            for request in requests:
                self.labeler.correct(request.subject, request.value, request.source)
        return [{"line": request.line, "feedback": request.subject} for request in requests]

    def _parts(self, record: dict[str, Any]) -> tuple[Any, Any, Any]:
        """An event's features, label and source. Feedback has no features."""
        if "decision" in record and len(record) > 1 and record.keys() <= _FEEDBACK:
            return _NONE, None, None
        if "signal_features" in record:
            label, source = record.get("pattern_label"), record.get("source", self.source)
            return record["signal_features"], label, source
        if self.target in record:
            return record, record.pop(self.target), self.source
        if not self._others.issuperset(record):
            for name in record:
                if fold(name) == fold(self.target):
                    return record, record.pop(name), self.source
            self._others = set(record)
        return record, None, self.source

    def _request(self, event: StreamEvent, parts: tuple[Any, Any, Any]) -> _Request:
        line, record, problem = event
        try:
            if problem:
                raise InputError(problem)
            features, label, source = parts
            if features is _NONE:
                return self._feedback(line, record)
            if label is None and self.teaching:
                raise InputError(f"there is no {self.target}; name the label's field with --target")
            if label is None:
                return _Request("decide", "", line, self.labeler.read(features))
            signal = self.labeler.read(features, taught=True)
            return _Request("teach", to_source(source), line, signal, to_label(label))
        except InputError as error:
            return _Request("refuse", "", line, str(error))

    def _feedback(self, line: int, record: dict[str, Any]) -> _Request:
        number = record["decision"]
        if type(number) is not int:
            raise InputError(f"{number!r:.40} is not the id of a decision")
        if "pattern_label" not in record:
            return _Request("reward", "", line, number, to_reward(record.get("reward")))
        source = to_source(record.get("source", self.source))
        return _Request("correct", source, line, number, to_label(record["pattern_label"]))
