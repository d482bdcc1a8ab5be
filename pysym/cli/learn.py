"""Learn laws or a policy from an environment, from recorded experience, or from text games.

examples:
  pysym learn pysym/KeyGoal-v0 -o laws.json         # explore a Gymnasium environment
  pysym learn examples/worlds/key_goal.jsonl        # recorded transitions
  pysym learn examples/planning/*.traj -o tug.json  # trajectories; also writes tug.pddl
  pysym learn arc:maze --steps 200 --plot run.png   # a game's frames
  pysym learn tidy:easy --episodes 20 -o tidy.json  # text games
"""

import argparse

from pysym.cli import common, frames, lifted, textgames, worlds
from pysym.errors import InputError
from pysym.worlds.lifted.sources import is_pddl


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="what to learn from")
    common.add_shared(parser, "--steps", help="how many steps to learn from")
    common.add_shared(parser, "--episodes", help="how many episodes to play")
    common.add_shared(parser, "--seed")
    knowledge = "your own knowledge, or a PDDL domain with the signatures; may be repeated"
    common.add_shared(parser, "--background", help=knowledge)
    common.add_output(parser)
    for door in (worlds, frames, textgames):
        door.configure_learn(parser)


def execute(args: argparse.Namespace) -> int:
    doors = (lifted, frames, textgames)
    door = next((door for door in doors if door.accepts(args.sources[0])), worlds)
    if door is worlds and any(map(is_pddl, args.background)):
        raise InputError(f"a PDDL domain goes with trajectories, and {args.sources[0]} holds none")
    common.refuse_other_kinds(args, {frames: "frames", textgames: "text games"}.get(door, "worlds"))
    return common.deliver(door.learn(args), args)
