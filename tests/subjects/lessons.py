"""A reasoner that finds the thing of a colour and a kind."""

import pysym
from pysym.envs.lessons import generate

UNRUNNABLE = ("fits(2,A) :- choice(A), shelf(A,_).", "shelf(A,_)")
BACKGROUND = "warm(A) :- room(object,A,red,_,_)."


def learn_more(reasoner):
    train = generate("reference", 20)
    return reasoner.fit(*zip(*((e.symbols, e.answer, e.choices) for e in train), strict=True))


def fit(background=""):
    return learn_more(pysym.Reasoner(background=background, effort=0.02))


def cases(reasoner):
    return generate("reference", 6, seed=1)


def facts(reasoner, case):
    return reasoner.facts(case.symbols, case.choices)


def answer(reasoner, case):
    return reasoner.answer(case.symbols, case.choices)


def read(reasoner, case, atoms):
    return next((atom.args[0] for atom in atoms if atom.signature == ("answer", 1)), None)


def edit(text):
    return text.replace("room(object,A,B,C,_), query(_,B,C)", "room(object,A,_,_,0)")
