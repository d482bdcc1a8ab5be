"""`pysym solve DATABASE --target TABLE.COLUMN`: a decision list that follows keys."""

import argparse

from pysym.cli import tables


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the option for databases to `solve`. Those for tables hold for them too."""
    parser.add_argument_group("databases (with --target TABLE.COLUMN)").add_argument(
        "--link",
        action="append",
        default=[],
        metavar="CHILD.COLUMN=PARENT.COLUMN",
        help="a foreign key that is not declared, or is inferred wrongly",
    )


solve = tables.solve
