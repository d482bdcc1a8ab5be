"""Checked reading of the JSON data in a stored model: types by msgspec, meaning by `check`."""

import sys
from typing import Annotated, Any, TypeVar, overload

import msgspec
from msgspec import Meta

from pysym.errors import DamageError

_T = TypeVar("_T")
_LARGEST = 2**63 - 1

Int = Annotated[int, Meta(ge=-_LARGEST, le=_LARGEST)]
Count = Annotated[int, Meta(ge=0, le=_LARGEST)]
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Share = Annotated[float, Meta(ge=0, le=1)]


@overload
def decode(data: object, shape: type[_T], field: str = "") -> _T: ...
@overload
def decode(data: object, shape: Any, field: str = "") -> Any: ...
def decode(data: object, shape: Any, field: str = "") -> Any:
    """`data` as the type `shape`, such as a TypedDict, a dataclass or `list[tuple[str, Count]]`.

    `field` is where the data lies in the model, such as "state.frame".
    """
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        raise DamageError((field + place.removesuffix("`")).lstrip("."), cause) from None


def check(sound: object, field: str, cause: str) -> None:
    """Refuse a model whose `field` has the right type and cannot be right."""
    if not sound:
        raise DamageError(field, cause)
