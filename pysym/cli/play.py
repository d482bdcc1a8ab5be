"""Act in an environment with a saved model.

examples:
  pysym play laws.json pysym/KeyGoal-v0 --goal "holds(agent,key)" --record run.gif
  pysym play tidy.json tidy:easy --episodes 3
"""

import argparse

from pysym.cli import common, frames, lifted, textgames, worlds
from pysym.cli.common import positive_int, seconds
from pysym.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model saved by pysym learn")
    parser.add_argument("env", metavar="ENV", help="a Gymnasium id, games, or a PDDL problem")
    parser.add_argument("--steps", type=positive_int, help="the most steps in an episode")
    parser.add_argument("--episodes", type=positive_int, default=1, help="how many (default 1)")
    parser.add_argument("--seed", type=int, default=0, help="the random seed (default 0)")
    parser.add_argument("--record", metavar="FILE.gif", help="save an animation of the play")
    parser.add_argument(
        "--timeout", type=seconds, metavar="SECONDS", help="the longest search for one plan"
    )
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
    if theory.learner == "world" and theory.state.get("form") == "lifted":
        return lifted.play(theory, args)
    return int(doors[theory.learner].play(theory, args))
