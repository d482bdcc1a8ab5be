"""The open nodes of a search, in the order in which they are searched from.

One queue weighs frames as exploration does, by nearness to all aims and by novelty. That spreads a
search thin, so known goals have a queue for each distance, and the nearer have the more turns.
"""

import heapq
from collections import Counter, defaultdict, deque

from pysym.frames.play.aims import Aims, Features
from pysym.frames.play.interest import Visits

# These trade one way of searching against another. They were set on the development games.
DEPTH = 30
"""A frame so many steps away is searched from half as eagerly."""
BROAD = 4
"""While a goal is known, one turn in so many goes by all aims and by novelty."""
GREED = 2
"""The turns of a distance to the goals fall as this power of its rank."""
_STALE = 0.7
"""A frame waits its turn again if it is worth less than this share of the next."""


class OpenFrames:
    """Nodes are numbered in the order in which they are added."""

    def __init__(self, aims: Aims) -> None:
        self._aims, self._visits = aims, Visits(aims)
        self._nodes: list[tuple[Features, int]] = []
        self._closed: set[int] = set()
        self._heap: list[tuple[float, int]] = []
        self._by_distance: dict[int, deque[int]] = defaultdict(deque)
        self._turns: Counter[int] = Counter()

    def __bool__(self) -> bool:
        return len(self._closed) < len(self._nodes)

    def add(self, features: Features, depth: int) -> None:
        """Open a node."""
        number = len(self._nodes)
        self._nodes.append((features, depth))
        heapq.heappush(self._heap, (-self._urge(number), number))
        if self._aims.goals:
            distance = int(features.grades[self._aims.standing].sum())
            self._by_distance[distance].append(number)

    def pop(self) -> int:
        """Close the next node, and give its number."""
        is_broad = not self._aims.goals or len(self._closed) % BROAD == BROAD - 1
        take = self._worthiest if is_broad else self._nearest
        while (number := take()) in self._closed:
            pass
        self._closed.add(number)
        self._visits.count(self._nodes[number][0])
        return number

    def _urge(self, number: int) -> float:
        features, depth = self._nodes[number]
        return self._visits.worth(features) / (1 + depth / DEPTH)

    def _worthiest(self) -> int:
        while True:
            number = heapq.heappop(self._heap)[1]
            if number in self._closed or not self._heap:
                return number
            if (urge := self._urge(number)) >= -_STALE * self._heap[0][0]:
                return number
            heapq.heappush(self._heap, (-urge, number))

    def _nearest(self) -> int:
        ranked = enumerate(sorted(far for far, queue in self._by_distance.items() if queue), 1)
        _, distance = min(((1 + self._turns[far]) * rank**GREED, far) for rank, far in ranked)
        self._turns[distance] += 1
        return self._by_distance[distance].popleft()
