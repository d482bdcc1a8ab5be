"""Act in an environment with a saved model.

examples:
  pysym play laws.json pysym/KeyGoal-v0 --goal "holds(agent,key)" --record run.gif
  pysym play tug.json examples/planning/problem.pddl
  pysym play tidy.json tidy:easy --episodes 3
"""

import argparse

from pysym.cli import common, frames, lifted, textgames, worlds
from pysym.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model saved by pysym learn")
    parser.add_argument("env", metavar="ENV", help="a Gymnasium id, games, or a PDDL problem")
    common.add_shared(parser, "--steps", help="the most steps in an episode")
    common.add_shared(parser, "--episodes", default=1, help="how many episodes to play (default 1)")
    common.add_shared(parser, "--seed")
    parser.add_argument("--record", metavar="FILE.gif", help="save an animation of the play")
    common.add_shared(parser, "--timeout", help="the limit on each search for a plan")
    common.add_rules(parser)
    for door in (worlds, frames, textgames):
        door.configure_play(parser)


def execute(args: argparse.Namespace) -> int:
    theory = common.read_model(args)
    doors = {"world": worlds, "policy": worlds, "frames": frames, "text": textgames}
    if theory.learner not in doors:
        raise InputError(f"{args.model} is a {theory.learner} model, which does not act")
    if args.timeout and doors[theory.learner] is not worlds:
        raise InputError(
            f"--timeout limits a world's planner: {args.model} is a {theory.learner} model"
        )
    kinds = {"frames": "frames", "text": "text games"}
    common.refuse_other_kinds(args, kinds.get(theory.learner, "worlds"))
    if theory.learner == "world" and theory.state.get("form") == "lifted":
        return lifted.play(theory, args)
    return int(doors[theory.learner].play(theory, args))
