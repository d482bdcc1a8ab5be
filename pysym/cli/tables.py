"""`pysym solve FILE --target COLUMN`: a decision list from a table."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tables (with --target)")
    group.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="a column not to use"
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: first)")
    group.add_argument(
        "--decimal", choices=[".", ","], help="the decimal mark, where the file leaves it in doubt"
    )
    group.add_argument(
        "--dates", choices=["dmy", "mdy"], help="the order in dates, where it is in doubt"
    )


def solve(args: argparse.Namespace) -> "Theory":
    from pysym.tables.solve import solve_table

    return solve_table(args)
