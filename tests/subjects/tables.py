"""`RuleClassifier`, for the test over all learners."""

import random

import pandas as pd

import pysym

UNRUNNABLE = ("rule(0,R,review) :- weekend(R).", "weekend(R)")
BACKGROUND = "luxury(wine). luxury(spa).\nperk(R) :- word(R,purpose,W), luxury(W).\n"


def claims(seed, size=200):
    dice = random.Random(seed)
    purposes = [dice.choice(["taxi", "hotel", "wine", "lunch"]) for _ in range(size)]
    X = pd.DataFrame({"purpose": purposes, "amount": [dice.randrange(4000) / 4 for _ in purposes]})
    y = pd.Series("approve", X.index).mask(X.amount > 700, "review")
    return X, y.mask(X.purpose == "wine", "reject")


def fit(background=""):
    return pysym.RuleClassifier(background=background).fit(*claims(0))


def learn_more(learner):
    learner.fit(*claims(1))


def cases(learner):
    X, _ = claims(2, 12)
    return [X[row : row + 1] for row in range(len(X))]


def facts(learner, case):
    return learner.facts(case)


def answer(learner, case):
    return learner.predict(case).tolist()


def read(learner, case, atoms):
    return [atom.args[1] for atom in atoms if atom.name == "outcome"]


def edit(text):
    return text.replace("value(R,purpose,wine)", "value(R,purpose,taxi)")


def learned(theory):
    return theory.rules[:-1]
