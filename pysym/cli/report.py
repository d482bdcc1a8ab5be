"""Write the runs that `pysym bench` recorded as one self-contained HTML page.

examples:
  pysym report                   # from runs/ to report.html
  pysym report runs -o results.html
  pysym report --chart best.png  # also save the best chart
  pysym report --chart f.svg --table "rule families"
"""

import argparse
from pathlib import Path

from pysym.cli.main import DONE
from pysym.core import seals
from pysym.core.outputs import Kind, Output, check, is_stream, picture, write
from pysym.errors import InputError


def _is_unsealed(path: Path) -> bool:
    data = path.read_bytes()
    return b"<title>pysym: learners beside" in data and seals.LABEL.encode() not in data


REPORT = Kind("report", (".html", ".htm"), seals.MARKUP, _is_unsealed)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="?", type=Path, default="runs", metavar="DIR", help="records (default runs)")
    add("-o", "--output", default="report.html", metavar="FILE", help="default report.html")
    add("--chart", type=Path, metavar="FILE", help="also save one chart, as .png or .svg")
    add("--table", metavar="TITLE", help="the table to chart (default: the best scaling curve)")


def execute(args: argparse.Namespace) -> int:
    from pysym.bench.records import read_records
    from pysym.bench.report import best_chart, page

    kind = args.chart and args.chart.suffix.lower()[1:]
    if (args.chart or args.table) and kind not in ("png", "svg"):
        raise InputError("name the picture with --chart FILE.png or --chart FILE.svg")
    report, charts = Output(args.output, REPORT), [picture(args.chart)] if args.chart else []
    check([report, *charts])
    if not (records := read_records(args.runs)):
        raise InputError(f"{args.runs} holds no runs: make some with pysym bench --quick")
    images = {chart: best_chart(records, args.table).image(kind) for chart in charts}
    write({**images, report: page(records)})
    if not is_stream(args.output):
        print(args.output)
    return DONE
