"""`PolicyAgent`, imitating a teacher in the key-and-goal world."""

from pysym import PolicyAgent
from pysym.envs.episodes import demonstrations, make

UNRUNNABLE = ("rule(0,now,1) :- did(2).", "did(2)")
BACKGROUND = "on_key :- at(agent,X,Y), at(key,X,Y)."


def shown(count, seed):
    return demonstrations(make("pysym/KeyGoal-v0"), count, seed)


def fit(background=""):
    return PolicyAgent(background=background).fit(shown(10 if background else 30, 0))


def learn_more(agent):
    agent.fit(shown(5, 100))


def cases(agent):
    return [step.observation for run in shown(3, 200) for step in run]


def facts(agent, case):
    return agent.facts(case)


def answer(agent, case):
    return agent.act(case)


def read(agent, case, atoms):
    (outcome,) = [each for each in atoms if each.name == "outcome"]
    return outcome.args[1]


def edit(text):
    return text.replace("rule(1,", "rule(0,now,2) :- present(at(key)).\nrule(1,", 1)


def learned(theory):
    return [scored for scored in theory.rules if scored.rule.body]
