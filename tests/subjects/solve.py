"""`solve` on an ASP task. Its model is the theory itself, and Prolog gives its answers."""

import pysym

FAMILY = "parent(a,b). parent(b,c). parent(c,d). parent(b,e). parent(e,f)."
UNRUNNABLE = ("grand(A,B) :- parent(A,B), A < Age.", "A < Age")
BACKGROUND = "elder(X) :- parent(X,_)."


class Solved:
    def __init__(self, theory):
        self.theory = theory

    def adopt(self, text):
        self.theory = self.theory.edited(text)


def fit(background=""):
    pos = ["grand(a,c)", "grand(b,d)", "grand(a,e)"]
    neg = ["grand(a,b)", "grand(a,d)", "grand(c,a)"]
    return Solved(pysym.solve(f"{FAMILY}\n{background}", pos=pos, neg=neg, max_body=2, max_vars=3))


def learn_more(learner):
    """A theory goes on as the background of the next task."""
    known = f"{learner.theory}\n{learner.theory.background}"
    assert pysym.solve(known, pos=["top(a)"], neg=["top(b)", "top(c)"]).rules


def reload(learner, folder):
    learner.theory.save(folder / "model.json")
    return Solved(pysym.load(folder / "model.json"))


def cases(learner):
    return ["a", "e"]


def facts(learner, case):
    return [f"parent(new,{case})"]


def answer(learner, case):
    return {each["X"] for each in learner.theory.query("grand(new,X)", facts(learner, case))}


def read(learner, case, atoms):
    return {args[1] for name, args in atoms if name == "grand" and args[0] == "new"}


def edit(text):
    return text.replace("\ngrand(", "\ngrand(A,B) :- parent(A,B).\ngrand(", 1)
