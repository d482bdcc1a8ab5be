"""A frames model's whole state as JSON data, so that it goes on from where it was saved.

Only the record types listed here are ever built from a file, and only by setting their fields.
"""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, get_type_hints

import msgspec
import numpy as np
from numpy.typing import NDArray

from pysym.core.stored import Count, Finite, check, decode
from pysym.errors import DamageError, opening
from pysym.frames import migration, soundness
from pysym.frames.cells import stored as stored_cells
from pysym.frames.describe import Action, Headings, Memory, State, Vector
from pysym.frames.gauges import Gauge, Gauges, Lane
from pysym.frames.history import Moment, StepHistory, Successors
from pysym.frames.lattice import Lattice
from pysym.frames.looks import CLEAR, Entity, Grid, Look, look_of
from pysym.frames.model_parts import ModelParts
from pysym.frames.perception import Perception, Scene
from pysym.induce.past import pack, unpack

_KINDS = (Entity, Lane, Memory, State, Gauge, Perception, Scene, StepHistory, Moment, Lattice)
_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in _KINDS}
_SEQUENCES = {kind.__name__: kind for kind in (tuple, list, set, frozenset, Gauges)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Headings, Successors)}
_ARRAYS = ("<i2", "<f4")
_PARTS: dict[str, Any] = {
    "perception": Perception,
    "headings": dict[tuple[int, ...], dict[Vector, Count]],
    "gauges": list[Gauge],
    "patches": dict[tuple[str, Action], Entity | None],
    "now": State | None,
    "then": State | None,
    "last": tuple[Grid, Action, Grid] | None,
    "steps": Count,
    "credit": int,
    "raw_bits": Finite,
    "lost_bits": Finite,
}
_NEWER_PARTS: dict[str, Any] = {
    "lattice": Lattice,
    "successors": dict[Count, Grid],
    "patched": dict[tuple[str, Action], Count],
}
"""Earlier versions saved none of these."""
_LARGEST = 1 << 40
_MAX_ARRAY_BYTES = 1 << 20
_Kinds = tuple[tuple[int, ...], ...]
_Side = Annotated[int, msgspec.Meta(ge=0, le=_MAX_ARRAY_BYTES)]


class Codec:
    """Each compound value is a list that starts with the name of its type."""

    def __init__(self, pictures: Mapping[str, Any] | None = None) -> None:
        self.pictures = dict(pictures or {})

    def encode(self, value: Any) -> Any:
        """A value as JSON data. The pixels of its looks go into `pictures`."""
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
        """The inverse of `encode`. A record is checked as it is built."""
        if not isinstance(data, list):
            check(not isinstance(data, dict), "", "a value has no type")
            check(not isinstance(data, int) or abs(data) <= _LARGEST, "", "a number is too large")
            check(not isinstance(data, str) or data.isprintable(), "", "a name is not text")
            return data
        check(data and isinstance(data[0], str), "", "a value has no type")
        name, *rest = data
        if name == "Look":
            (key,) = decode(rest, tuple[str], name)
            pixels = self._array(self.pictures.get(key))
            check(
                soundness.is_grid(pixels, CLEAR) and pixels.max() > CLEAR, name, "it is no picture"
            )
            return look_of(pixels)
        if name in _ARRAYS:
            return self._array(data)
        parts = list(map(self.decode, rest))
        if name == "Memory":  # earlier versions saved fewer fields
            parts += Memory()[len(parts) :]
        if name in _RECORDS:
            record = _RECORDS[name](*decode(parts, _field_types(name), name))
            check(soundness.is_sound(record), name, "its fields do not fit together")
            return record
        if name in _MAPPINGS:
            check(len(parts) % 2 == 0 and _are_keys(parts[::2]), name, "a key is wrong")
            return _MAPPINGS[name](zip(parts[::2], parts[1::2], strict=True))
        check(name in _SEQUENCES, "", f"the type {name!r} is unknown")
        check(name not in ("set", "frozenset") or _are_keys(parts), name, "a member is wrong")
        return _SEQUENCES[name](parts)

    def _array(self, data: Any) -> NDArray[Any]:
        kind, shape, text = decode(data, tuple[str, tuple[_Side, _Side], str], "array")
        check(kind in _ARRAYS, "array", f"the type {kind!r} is unknown")
        cells = unpack(text, _MAX_ARRAY_BYTES)
        check(len(cells) == math.prod(shape) * np.dtype(kind).itemsize, "array", "the wrong size")
        return np.frombuffer(cells, kind).reshape(shape).copy()


@cache
def _field_types(name: str) -> Any:
    kind = _RECORDS[name]
    hints = get_type_hints(kind)
    names = [f.name for f in fields(kind) if f.init] if is_dataclass(kind) else list(hints)
    return GenericAlias(tuple, tuple(hints[each] for each in names))


def _are_keys(values: Iterable[Any]) -> bool:
    return all(_are_keys(v) if isinstance(v, tuple) else isinstance(v, int | str) for v in values)


def dump(model: ModelParts) -> dict[str, Any]:
    """The model's state, without its rules and background: the theory holds those."""
    return {"model": packed(_data(model, Codec()))}


def looks(model: ModelParts) -> list[Look]:
    """Every look that the model remembers."""
    _data(model, codec := Codec())
    return [codec.decode(["Look", name]) for name in codec.pictures]


def restore(model: ModelParts, state: Mapping[str, Any]) -> list[Look]:
    """Take up, in a new model, what `dump` gave. Gives the looks that the user's rules draw."""
    with opening(field="state.model"):
        data = unpacked(state.get("model"), [*_PARTS, "descent", "pictures"])
        codec = Codec(decode(data["pictures"], dict[str, Any], "pictures"))
        newer = {part: shape for part, shape in _NEWER_PARTS.items() if part in data}
        for part, shape in (_PARTS | newer).items():
            with opening(field=part):
                setattr(model, part, decode(codec.decode(data[part]), shape))
        model.headings, model.gauges = Headings(model.headings), Gauges(model.gauges)
        model.successors = Successors(model.successors)
        model.gauges.refuted = decode(data.get("refuted", []), _Kinds, "refuted")
        count = len(model.gauges)
        numbers = decode(data.get("numbers", [*range(count)]), list[Count], "numbers")
        check(len(set(numbers)) == len(numbers) == count, "numbers", "each gauge needs its own")
        for gauge, number in zip(model.gauges, numbers, strict=True):
            gauge.number = number
        soundness.vet_model(model)
        with opening(field="descent"):
            model.descent.restore(data["descent"], codec.decode, soundness.vet_terms)
        with opening(field="cells"):
            if "undos" in data:
                migration.restore_undos(model, data["undos"], codec.decode)
            else:
                model.cells = stored_cells.from_data(
                    data.get("cells"), codec.decode, model.language
                )
        names = decode(data.get("drawn", []), list[str], "drawn")
        return [codec.decode(["Look", name]) for name in names]


def _data(model: ModelParts, codec: Codec) -> dict[str, Any]:
    data = {part: codec.encode(getattr(model, part)) for part in _PARTS | _NEWER_PARTS}
    data["cells"] = stored_cells.to_data(model.cells, codec.encode)
    data["descent"] = model.descent.to_data(codec.encode)
    data["numbers"] = [gauge.number for gauge in model.gauges]
    data["refuted"] = model.gauges.refuted
    data["drawn"] = [codec.encode(look)[1] for look in model.given.looks.values()]
    return {**data, "pictures": codec.pictures}


def packed(data: Any) -> str:
    """JSON data as one short string."""
    return pack(json.dumps(data, separators=(",", ":")).encode())


def unpacked(text: Any, keys: Iterable[str]) -> dict[str, Any]:
    """The inverse of `packed`, for an object with these keys."""
    try:
        data = msgspec.json.decode(unpack(decode(text, str)), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DamageError("", f"packed data cannot be read: {error}") from None
    for key in keys:
        check(key in data, key, "it is missing")
    return data
