import pickle

import pysym

BACKGROUND = "crowded(R) :- number(R,queue,N), N >= 40.\n"
UNRUNNABLE = ("rule(1,R,db) :- glows(R,red).", "glows(R,red)")


def examples(db="db"):
    kinds = {"pgbouncer": db, "nginx": "web", "redis": "cache"}
    return [({"service": s, "queue": n % 7}, kinds[s]) for n in range(20) for s in kinds]


def fit(background=""):
    labeler = pysym.Labeler(background=background)
    labeler.teach_many(examples())
    labeler.train()
    return labeler


def learn_more(labeler):
    labeler.teach_many(examples())
    labeler.train()


def cases(labeler):
    return [{"service": service, "queue": 9} for service in ("pgbouncer", "nginx", "redis")]


def facts(labeler, case):
    return labeler.facts(case)


def answer(labeler, case):
    return labeler.decide(case).label


def read(labeler, case, atoms):
    return next((atom.args[1] for atom in atoms if atom.signature == ("outcome", 2)), None)


def edit(text):
    return text.replace(",R,db)", ",R,storage)")


def reload(labeler, folder):
    return pickle.loads(pickle.dumps(labeler))
