"""Learn a task's program by the way that suits it."""

from pysym.deadline import Deadline
from pysym.las.dependence import dependence
from pysym.las.general import learn_any
from pysym.las.task import Induced, LasTask


def induce(task: LasTask, prove: bool, deadline: Deadline) -> Induced:
    """The cheapest program found. A run that is cut short raises `CutShortError` with its best."""
    return learn_any(task, dependence(task), prove, deadline)
