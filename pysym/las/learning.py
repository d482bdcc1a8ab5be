"""Learn a task's program by the way that suits it."""

from contextlib import suppress

from pysym.deadline import Deadline
from pysym.las.dependence import dependence
from pysym.las.general import learn_any
from pysym.las.preferences import has_preferences, learn_with_preferences
from pysym.las.programs import UnsuitedError
from pysym.las.task import Induced, LasTask


def induce(task: LasTask, prove: bool, deadline: Deadline) -> Induced:
    """The cheapest program found. A run that is cut short raises `CutShortError` with its best."""
    if has_preferences(task):
        return learn_with_preferences(
            task, lambda rest: induce(rest, prove, deadline), prove, deadline
        )
    depends = dependence(task)
    if task.modes.typed_by_background:
        from pysym.las.observed import learn_observed

        with suppress(UnsuitedError):
            return learn_observed(task, depends, prove, deadline)
    return learn_any(task, depends, prove, deadline)
