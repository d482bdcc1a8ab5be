"""`pysym learn` and `pysym play` for recorded frames and arcengine games."""

import argparse
from typing import TYPE_CHECKING

from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def accepts(source: str) -> bool:
    return source.lower().endswith(".npz")


def configure_learn(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plot", metavar="FILE.png", help="frames: plot the run")


def configure_play(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--game", metavar="NAME", help="frames: which game of the folder")


def learn(args: argparse.Namespace) -> "Theory":
    raise InputError("frames cannot be learned from the command line yet")


def play(theory: "Theory", args: argparse.Namespace) -> int:
    raise InputError("frames models cannot be played from the command line yet")
