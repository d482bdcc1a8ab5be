"""A block that steps left and right above a bar which counts its steps."""

import numpy as np

import pysym

UNRUNNABLE = ("law(9,E,vanish) :- sparkles(E).", "sparkles(E)")
BACKGROUND = "far_right(E) :- column(E,X), X > 12."


def picture(x, count):
    frame = np.zeros((24, 24), int)
    frame[8:10, x : x + 2] = 3
    frame[23] = 4
    frame[23, : 24 - count] = 14
    return frame


def learn_more(model):
    model.reset()
    x = 10
    for count, action in enumerate([1, 1, 2, 1, 2, 2, 2, 1, 1, 1]):
        before, x = picture(x, count), x + (1 if action == 1 else -1)
        model.learn(before, action, picture(x, count + 1))


def fit(background=""):
    learn_more(model := pysym.FrameModel(background))
    return model


def cases(_):
    return [(picture(5, 12), 1), (picture(17, 3), 2)]


def facts(model, case):
    return model.facts(*case)


def answer(model, case):
    """How far the block goes, and how many slices the bar loses."""
    frame, after = case[0], model.predict(*case)
    (y, x), (to_y, to_x) = (np.argwhere(each == 3)[0] for each in (frame, after))
    return int(to_x - x), int(to_y - y), np.count_nonzero(after[23] != frame[23])


def read(model, case, atoms):
    ways = [atom.args[1:] for atom in atoms if atom.name == "moves"]
    return *(ways or [(0, 0)])[0], sum(atom.args[1] for atom in atoms if atom.name == "spends")


def edit(text):
    text = text.replace("law(1,E,follow(heading,1,1))", "law(1,E,follow(heading,3,1))")
    return text.replace("gauge(0,24,1,24,", "gauge(0,24,1,12,")
