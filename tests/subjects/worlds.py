"""`WorldAgent` in the key-and-goal world. An answer is what the laws say that one action does."""

from pysym import WorldAgent
from pysym.envs.episodes import make, recording
from pysym.worlds.laws.law import motion_heads
from pysym.worlds.perceive.belief import NOTHING

UNRUNNABLE = ("move(1,0) :- does(4), raining(hard).", "raining(hard)")
BACKGROUND = "on_key :- at(agent,X,Y), at(key,X,Y)."


def steps(count, seed):
    return recording(make("pysym/KeyGoal-v0"), count, seed)


def fit(background=""):
    return WorldAgent(background=background).fit(steps(150 if background else 600, 0))


def learn_more(agent):
    agent.fit(steps(200, 1))


def cases(agent):
    return [step[:2] for step in steps(40, 2)]


def facts(agent, case):
    return agent.facts(*case)


def answer(agent, case):
    context = agent.believe(agent.read(case[0])).context(agent.model.offsets)
    motion, effects = agent.model.forecast(context).changes.get(case[1], NOTHING)
    return sorted(map(str, [*motion_heads(motion), *effects]))


def read(agent, case, atoms):
    return sorted(str(each) for each in atoms if each.name in ("move", "turn", "add", "del"))


def edit(text):
    return text.replace("move(1,0) :- does(1),", "move(1,0) :- does(1), now(holds(agent,key)),")
