"""Work done so far. Searches stop by work, not by the clock, so results do not depend on load."""

from collections.abc import Callable

from pysym.relational.knowledge.background import Background

SECOND = 1_000_000
"""A unit of work is about a microsecond, on a task of up to a thousand examples."""
_SOLVER_CALL = 9
_SMALL_TASK = 1000


class Work:
    """Estimates in microseconds: (once, for each item, for each row of a table).

    They decide where a search stops, so changing one may change what is learned.
    """

    ITEM = 0, 1, 0
    # Join tables
    JOIN = 90, 0, 0.02
    LIST_PATTERNS = 10, 1, 0
    LIST_JOINS = 5, 6, 0
    PROPOSE_CONSTANTS = 0, 100, 0.3
    RUN_TESTS = 60, 11, 0.006
    INHERIT_TESTS = 30, 2, 0.0015
    # Mining and conjoining parts
    VISIT_TABLE = 10, 0, 1 / 200
    SEARCH_TABLE = 40, 1.2, 1 / 1500
    RANK_CONJUNCTS = 4, 0.08, 0
    TRY_CONJUNCT = 0, 0.3, 1 / 3000
    BRANCH = 2, 0, 0
    KEEP_PART = 14, 0, 1 / 3000
    RECHECK_PART = 1000, 0, 0.5
    RUN_BODY = 0, 200, 2
    CHECK_RULE = 20, 0, 0
    STACKED_TEST = 45, 0.02, 0
    STACKED_JOIN = 50, 0.008, 0
    SUMMARISE = 100, 40, 0.04
    # Choosing rules
    PRICE = 150, 60, 0
    RANK_RULES = 0, 4, 0
    LOCAL_SEARCH = 0, 10, 0
    TUNE = 1500, 0, 1
    # Paths, recursion and invention
    MEET = 300, 0.3, 0
    QUEUE_STEP = 8, 0, 0
    ORDER_GOALS = 0, 3, 0
    INSERT_GOAL = 2, 1.5, 0
    RUN_GOAL = 6, 0.8, 0
    RECORD_BASE = 0, 0.6, 0
    FIXPOINT = 15, 1.3, 0
    FACTOR = 0, 30, 0
    # Solvers
    CHECK_RULE_IN_CLINGO = 1000, 0, 0
    SELECT_RULES = 1500, 100, 0
    SELECT_BASES = 3000, 0, 0
    ENDLESS_TABLES = 200_000, 0, 0
    RUN_PROGRAM = 2000, 0, 30


class Meter:
    def __init__(self, background: Background, examples: int, show: Callable[[], None]) -> None:
        self._background, self._show, self._own = background, show, 0.0
        self.per_row = 1 / max(1.0, examples / _SMALL_TASK)
        """Rows count for less in a larger task, which so gets the same search in linear time."""

    @property
    def spent(self) -> float:
        return self._own + self._background.calls * _SOLVER_CALL * self.per_row

    def add(self, work: tuple[float, float, float], items: float = 0, rows: float = 0) -> None:
        """Count one kind of `Work`."""
        once, per_item, per_row = work
        self._own += once + per_item * items + per_row * rows * self.per_row

    def check(self) -> None:
        """Show progress, and raise `TimeUpError` once the user's time is up."""
        self._show()
        self._background.deadline.check()
