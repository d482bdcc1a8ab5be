"""Push the box onto the target square."""

from collections.abc import Iterator

from pysym.envs.grid import Cell, Grid

State = tuple[Cell, Cell]


class BoxPush(Grid[State]):
    """`pysym/BoxPush-v0`.

    Facts: `player(X,Y)`, `box(X,Y)`, `target(X,Y)`, `wall(X,Y)` and `size(N)`.
    Actions: left, right, up, down. Walking into the box pushes it, if the cell beyond is free.
    Reward: 1, and the episode ends, with the box on the target. It is cut off after 10N steps.
    Layouts: 3 walls at size 5 and 24 at size 20, unless `walls` says otherwise; always solvable.
    """

    action_names = ("left", "right", "up", "down")

    def place(self, cells: list[Cell]) -> State:
        player, box, self.target = cells
        return player, box

    def successor(self, state: State, action: int) -> State:
        player, box = state
        ahead = self.beyond(player, action)
        if ahead != box:
            return ahead or player, box
        pushed = self.beyond(box, action)
        return (box, pushed) if pushed else state

    def won(self, state: State) -> bool:
        return state[1] == self.target

    def facts(self) -> Iterator[str]:
        yield "player({},{})".format(*self.state[0])
        yield "box({},{})".format(*self.state[1])
        yield "target({},{})".format(*self.target)

    def marks(self) -> Iterator[tuple[Cell, tuple[int, int, int]]]:
        yield self.target, (70, 170, 90)
        yield self.state[1], (170, 120, 60)
        yield self.state[0], (210, 70, 60)
