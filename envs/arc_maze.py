"""Maze: fetch the key, which opens the door, and reach the exit before the bar runs out.

Actions 1 to 4 go up, down, left and right. The bar shows 64 cells for a budget of 90 steps.
"""

from typing import Any

from arcengine import ARCBaseGame, Camera, Level, RenderableUserDisplay, Sprite

TILE, BUDGET = 6, 90
FLOOR, FULL, SPENT = 5, 14, 3
PICTURES = {
    "#": [[2] * TILE] * TILE,
    "D": [[8] * TILE] * TILE,
    "K": [[-1] * 6, *[[-1, -1, 11, 11, -1, -1]] * 4, [-1] * 6],
    "X": [[-1] * 6, *[[-1, 10, 10, 10, 10, -1]] * 4, [-1] * 6],
    "@": [[-1] * 6, *[[-1, 12, 12, 12, 12, -1]] * 1, *[[-1, 9, 9, 9, 9, -1]] * 3, [-1] * 6],
}
MAPS = (
    "######## #@..#..# #.#.D.X# #K..#..# ########",
    "######### #..K#..X# #.###.### #...#...# ###.###D# #@......# #########",
    "########## #X.D.....# ####.###.# #....#K#.# #.####.#.# #.#....#.#"
    " #.#.####.# #.......@# ##########",
)
WAYS = {1: (0, -1), 2: (0, 1), 3: (-1, 0), 4: (1, 0)}


class Bar(RenderableUserDisplay):
    """Shows the steps left along the bottom row."""

    def __init__(self, budget: int) -> None:
        self.budget = self.left = budget

    def render_interface(self, frame: Any) -> Any:
        frame[-1] = SPENT
        frame[-1, : round(frame.shape[1] * self.left / self.budget)] = FULL
        return frame


class Maze(ARCBaseGame):
    def __init__(self) -> None:
        self.bar = Bar(BUDGET)
        camera = Camera(background=FLOOR, letter_box=FLOOR, interfaces=[self.bar])
        super().__init__("maze", list(map(_level, MAPS)), camera, available_actions=list(WAYS))

    def on_set_level(self, level: Level) -> None:
        self.bar.left = BUDGET

    def step(self) -> None:
        if way := WAYS.get(self.action.id.value):
            self.bar.left -= 1
            self._walk(way[0] * TILE, way[1] * TILE)
        self.complete_action()

    def _walk(self, dx: int, dy: int) -> None:
        level = self.current_level
        (player,) = level.get_sprites_by_name("@")
        ahead = {
            s.name for s in level.get_sprites() if (s.x, s.y) == (player.x + dx, player.y + dy)
        }
        if not ahead & {"#", "D"}:
            player.move(dx, dy)
        if "K" in ahead:
            for sprite in level.get_sprites_by_name("K") + level.get_sprites_by_name("D"):
                level.remove_sprite(sprite)
        if "X" in ahead:
            self.next_level()
        elif not self.bar.left:
            self.lose()


def _level(plan: str) -> Level:
    return Level(
        [
            Sprite(PICTURES[mark], mark, 2 + x * TILE, 4 + y * TILE, layer=int(mark == "@"))
            for y, row in enumerate(plan.split())
            for x, mark in enumerate(row)
            if mark in PICTURES
        ]
    )
