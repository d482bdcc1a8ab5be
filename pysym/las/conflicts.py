"""Which examples are to blame when no program fits."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pysym.solvers.session import Session

T = TypeVar("T")


def conflict(suspects: list[T], fits: Callable[[list[T]], bool], kept: Sequence[T] = ()) -> list[T]:
    """Suspects, none of which can be spared, that do not fit beside those kept (QuickXplain)."""
    if len(suspects) <= 1:
        return suspects
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    if not fits([*kept, *first]):
        return conflict(first, fits, kept)
    second = conflict(second, fits, [*kept, *first])
    if not fits([*kept, *second]):
        return second
    return conflict(first, fits, [*kept, *second]) + second


def unwaivable(session: Session, required: list[int], conflicts: int) -> list[int]:
    """The numbers of a conflict, in an encoding that gives an example up by `waived/1`."""

    def fits(numbers: list[int]) -> bool:
        denied = [f"waived({number})" for number in numbers]
        return not session.solve(conflicts, "usc,oll", denied).is_unsatisfiable

    return sorted(conflict(required, fits)) if fits([]) else []
