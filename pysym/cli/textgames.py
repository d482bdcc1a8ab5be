"""`pysym learn` and `pysym play` for text games."""

from __future__ import annotations

import argparse


def accepts(source: str) -> bool:
    return source.startswith(("tidy:", "cooking:")) or source.endswith((".z8", ".ulx"))


def configure_learn(parser: argparse.ArgumentParser) -> None:
    pass


def configure_play(parser: argparse.ArgumentParser) -> None:
    pass
