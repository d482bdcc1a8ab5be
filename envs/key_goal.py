"""Fetch the key, then stand on the goal square."""

from collections.abc import Iterator

from pysym.envs.grid import STEPS, Cell, Grid

State = tuple[Cell, bool]


class KeyGoal(Grid[State]):
    """`pysym/KeyGoal-v0`.

    Facts: `at(agent|key|goal,X,Y)`, `holds(agent,key|nothing)`, `wall(X,Y)` and `size(N)`.
    Actions: left, right, up, down, pickup (of the key, from its own cell).
    Reward: 1, and the episode ends, on the goal with the key. It is cut off after 10N steps.
    Layouts: 3 walls at size 5 and 24 at size 20, unless `walls` says otherwise; always solvable.
    """

    action_names = ("left", "right", "up", "down", "pickup")

    def place(self, cells: list[Cell]) -> State:
        agent, self.key, self.goal = cells
        return agent, False

    def successor(self, state: State, action: int) -> State:
        agent, held = state
        if action == len(STEPS):
            return agent, held or agent == self.key
        return self.beyond(agent, action) or agent, held

    def won(self, state: State) -> bool:
        return state == (self.goal, True)

    def facts(self) -> Iterator[str]:
        agent, held = self.state
        yield "at(agent,{},{})".format(*agent)
        yield "at(goal,{},{})".format(*self.goal)
        yield f"holds(agent,{'key' if held else 'nothing'})"
        if not held:
            yield "at(key,{},{})".format(*self.key)

    def marks(self) -> Iterator[tuple[Cell, tuple[int, int, int]]]:
        agent, held = self.state
        yield self.goal, (70, 170, 90)
        yield agent, (210, 70, 60)
        yield agent if held else self.key, (240, 195, 40)
