"""Lamps: a click switches a lamp and those beside it. Light them all.

Action 6 is the click. The bar shows 64 cells for a budget of 40 clicks.
"""

from arcengine import ARCBaseGame, Camera, Level, Sprite

from pysym.envs.arc_maze import Bar

SIZE, PITCH, BUDGET = 8, 10, 40
BACKDROP, DARK, LIT = 4, 13, 11
BOARDS = ("o.. ..o", "..o .oo o.o", "..o. o... .o..")


class Lamps(ARCBaseGame):
    def __init__(self) -> None:
        self.bar = Bar(BUDGET)
        camera = Camera(background=BACKDROP, letter_box=BACKDROP, interfaces=[self.bar])
        super().__init__("lamps", list(map(_level, BOARDS)), camera, available_actions=[6])

    def on_set_level(self, level: Level) -> None:
        self.bar.left = BUDGET

    def step(self) -> None:
        if self.action.data:
            self.bar.left -= 1
            self._click(self.action.data["x"], self.action.data["y"])
        self.complete_action()

    def _click(self, x: int, y: int) -> None:
        lamps = self.current_level.get_sprites()
        for clicked in [s for s in lamps if 0 <= x - s.x < SIZE and 0 <= y - s.y < SIZE]:
            for lamp in lamps:
                if abs(lamp.x - clicked.x) + abs(lamp.y - clicked.y) <= PITCH:
                    lamp.color_remap(None, DARK + LIT - int(lamp.pixels[0, 0]))
        if all(lamp.pixels[0, 0] == LIT for lamp in lamps):
            self.next_level()
        elif not self.bar.left:
            self.lose()


def _level(presses: str) -> Level:
    """A lit board after the presses marked `o`, so that it can always be solved."""
    cells = {(x, y): mark for y, row in enumerate(presses.split()) for x, mark in enumerate(row)}
    lamps = []
    for x, y in cells:
        flips = sum(m == "o" and abs(u - x) + abs(v - y) <= 1 for (u, v), m in cells.items())
        picture = [[DARK if flips % 2 else LIT] * SIZE] * SIZE
        lamps.append(Sprite(picture, f"lamp {x} {y}", 12 + x * PITCH, 14 + y * PITCH))
    return Level(lamps)
