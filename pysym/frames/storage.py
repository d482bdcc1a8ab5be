"""A frames model's whole state as JSON data, so that it goes on from where it was saved.

Only the record types listed here are ever built from a file, and only by setting their fields.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pysym.core.past import pack, unpack
from pysym.frames.describe import Headings, Memory, State
from pysym.frames.gauges import Gauge, Gauges, Lane
from pysym.frames.looks import Entity, Look, look_of
from pysym.frames.perception import Perception, Scene
from pysym.frames.undo import Undo, Undos

if TYPE_CHECKING:
    from pysym.frames.model import FrameModel

_KINDS = (Entity, Lane, Memory, State, Gauge, Perception, Scene, Undo, Undos)
_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in _KINDS}
_SEQUENCES = {kind.__name__: kind for kind in (tuple, list, set, frozenset, Gauges)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Headings)}
_ARRAYS = ("<i2", "<f4")
_PARTS: dict[str, Any] = {
    "perception": Perception,
    "headings": Headings,
    "gauges": Gauges,
    "undos": Undos,
    "patches": dict,
    "now": State | None,
    "then": State | None,
    "last": tuple | None,
    "steps": int,
    "credit": int | float,
    "raw_bits": int | float,
    "lost_bits": int | float,
}


class Codec:
    """Each compound value is a list that starts with the name of its type."""

    def __init__(self, pictures: Mapping[str, Any] | None = None) -> None:
        self.pictures = dict(pictures or {})

    def encode(self, value: Any) -> Any:
        name = type(value).__name__
        if isinstance(value, Look):
            if value not in self.pictures:
                self.pictures[str(value)] = self.encode(value.pixels)
            return [name, str(value)]
        if isinstance(value, np.ndarray):
            data = value.astype(value.dtype.newbyteorder("<"))
            return [data.dtype.str, list(data.shape), pack(data.tobytes())]
        if is_dataclass(value):
            return [name, *(self.encode(getattr(value, f.name)) for f in fields(value) if f.init)]
        if isinstance(value, dict):
            return [name, *(self.encode(part) for item in value.items() for part in item)]
        if isinstance(value, set | frozenset):
            return [name, *map(self.encode, sorted(value))]
        return [name, *map(self.encode, value)] if isinstance(value, tuple | list) else value

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            return data
        name, *rest = data
        if name == "Look":
            return look_of(self.decode(self.pictures[rest[0]]))
        if name in _ARRAYS:
            return np.frombuffer(unpack(rest[1], 1 << 20), name).reshape(rest[0]).copy()
        parts = list(map(self.decode, rest))
        if name in _MAPPINGS:
            return _MAPPINGS[name](zip(parts[::2], parts[1::2], strict=True))
        return _RECORDS[name](*parts) if name in _RECORDS else _SEQUENCES[name](parts)


def dump(model: "FrameModel") -> dict[str, Any]:
    codec = Codec()
    data = {part: codec.encode(getattr(model, part)) for part in _PARTS}
    data["descent"] = model.descent.to_data(codec.encode)
    return {"model": packed({**data, "pictures": codec.pictures})}


def restore(model: "FrameModel", state: Mapping[str, Any]) -> None:
    data = unpacked(state["model"])
    codec = Codec(data["pictures"])
    for part in _PARTS:
        if not isinstance(value := codec.decode(data[part]), _PARTS[part]):
            raise TypeError(f"{part} is of the wrong kind")
        setattr(model, part, value)
    model.descent.restore(data["descent"], codec.decode)


def packed(data: Any) -> str:
    return pack(json.dumps(data, separators=(",", ":")).encode())


def unpacked(text: str) -> Any:
    return json.loads(unpack(text))
