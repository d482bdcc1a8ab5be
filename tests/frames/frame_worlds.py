"""Small games, as steps."""

import random

import numpy as np

from pysym import FrameModel

WAYS = {1: (0, -3), 2: (0, 3), 3: (-3, 0), 4: (3, 0)}
PIECE = np.array([[9, 9, 9], [9, 7, 9], [12, 12, 12]])


def walk(steps, seed=0, budget=None, undo=False):
    """A three-coloured piece in a walled room with a rug; perhaps a step bar, perhaps undo."""
    rng, trail = random.Random(seed), [(9, 9)]

    def picture(count):
        frame = np.zeros((32, 32), np.uint8)
        frame[3:21, 3:21] = 2
        frame[6:18, 6:18] = 5
        frame[6:9, 9:15] = 11
        x, y = trail[-1]
        frame[y : y + 3, x : x + 3] = PIECE
        if budget:
            frame[31] = 3
            frame[31, : int(32 * (budget - count) / budget + 0.5)] = 14
        return frame

    for t in range(steps):
        count = t % budget if budget else 0
        frame, action = picture(count), rng.choice([1, 2, 3, 4, *[7] * undo])
        if action == 7:
            del trail[max(len(trail) - 1, 1) :]
        else:
            x, y = np.add(trail[-1], WAYS[action])
            trail += [(x, y)] * bool(6 <= x < 18 and 6 <= y < 18)
        yield frame, (action, -1, -1), picture(count + 1)


def learned(steps, background=""):
    model = FrameModel(background)
    return model, [model.learn(*step) for step in steps]


def tiles(colours):
    frame = np.zeros((12, 6 * len(colours)), int)
    for i, colour in enumerate(colours):
        frame[4:8, 6 * i + 1 : 6 * i + 5] = colour
    return frame
