"""Measure the learners beside their controls, and print the tables.

Each run is recorded as it ends, so the same command takes up an interrupted sweep.

examples:
  pysym bench --quick                           # every suite, briefly, with no outside data
  pysym bench --data data --seeds 3             # every table
  pysym bench ilp --data data --task 'zendo*'   # part of one suite
  pysym bench las --data data --peer 'mine=./learn.sh {task}'
  pysym bench --scheduler tcp://scheduler:8786  # on a Dask cluster
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from pysym.cli.common import add_shared, positive_int
from pysym.cli.main import DONE, NO_ANSWER
from pysym.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from pysym.bench.jobs import Job


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="which suites to run (default: all)")
    add("--quick", action="store_true", help="short runs that need no outside data")
    add("--data", type=Path, metavar="DIR", help="the public data sets; see docs/benchmarks.md")
    add("--seeds", type=positive_int, default=1, metavar="N", help="how many seeds (default 1)")
    add_shared(parser, "--seed", help="the first seed (default 0)")
    for name in ("task", "learner"):
        summary = f"only the {name}s that match; may be repeated"
        add(f"--{name}", action="append", default=[], metavar="PATTERN", help=summary)
    add(
        "--peer",
        type=_peer,
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="run this shell command beside pysym, on {task}; it prints a program; may be repeated",
    )
    limit = "the limit on each search, in the suites that take peers (default 30)"
    add_shared(parser, "--timeout", default=30.0, help=limit)
    add(
        "--preset",
        choices=("small", "full"),
        default="small",
        help="the transformer's size (default small; full is for a GPU)",
    )
    add("--list", action="store_true", help="list the runs and make none")
    records = "where the records go (default runs)"
    add("-o", "--output", "--out", dest="out", type=Path, metavar="DIR", help=records)
    add(
        "--models",
        type=Path,
        metavar="DIR",
        help="where programs and checkpoints go (default models, or DIR/models with -o)",
    )
    again = parser.add_mutually_exclusive_group().add_argument
    again("--fresh", action="store_true", help="run again what is already recorded")
    again("--reuse", action="store_true", help="keep records made before pysym's source changed")
    where = parser.add_mutually_exclusive_group()
    add_shared(where, "--workers", help="runs at once (default: one a core)")
    add_shared(where, "--scheduler")


def execute(args: argparse.Namespace) -> int:
    from pysym.bench.models import check_models, write_models
    from pysym.bench.sweep import Sweep
    from pysym.bench.tables import tabulate
    from pysym.evaluation.parallel import CallFailure
    from pysym.progress import progress

    jobs = _jobs(args)
    if args.list:
        print("\n".join(map(_describe, jobs)))
        return DONE
    out, models = _folders(args)
    check_models(models)
    sweep = Sweep(jobs, out, args.quick, args.fresh, args.reuse)
    if sweep.done:
        print(f"pysym: {len(sweep.done)} of {len(jobs)} runs are in {out}", file=sys.stderr)
    failed, left_out = 0, Counter[str]()
    with progress(None, "runs", len(sweep.waiting)) as bar:
        for job, outcome in sweep.run(args.workers, args.scheduler):
            bar.update()
            if isinstance(outcome, CallFailure) and outcome.cause == "extra" and not args.suites:
                left_out[outcome.message] += 1
            elif isinstance(outcome, CallFailure):
                failed += 1
                bar.write(f"pysym: {_describe(job)} failed: {outcome.message}", sys.stderr)
    write_models(sweep.records, out, models)
    print("\n\n".join(map(str, tabulate(sweep.records))))
    for reason, count in left_out.items():
        print(f"pysym: leaving out {count} runs: {reason}", file=sys.stderr)
    if failed:
        print(f"pysym: {failed} of {len(jobs)} runs failed", file=sys.stderr)
    return NO_ANSWER if failed else DONE


def _folders(args: argparse.Namespace) -> tuple[Path, Path]:
    """Where records and models go. Runs under other encodings are kept apart from the rest."""
    from pysym.files import digest
    from pysym.solvers import encodings

    out, models = args.out or Path("runs"), (args.out or Path()) / "models"
    if replaced := encodings.digests():
        out /= f"encodings-{digest(str(replaced))[:12]}"
        models = out / "models"
        print(f"pysym: the records of these encodings go in {out}", file=sys.stderr)
    return out, args.models or models


def _jobs(args: argparse.Namespace) -> "list[Job]":
    from pysym.bench.jobs import Options
    from pysym.bench.sweep import plan, suite_names

    if args.data and not args.data.is_dir():
        raise InputError(f"--data {args.data}: no such folder")
    if not (args.data or args.quick):
        print("pysym: with no --data, the runs on public data are left out", file=sys.stderr)
    seeds, peers = tuple(range(args.seed, args.seed + args.seeds)), dict(args.peer)
    if len(peers) < len(args.peer):
        raise InputError("two peers have one name")
    if peers and not args.suites:
        raise InputError("a peer reads one format of tasks: name its suite")
    options = Options(args.quick, args.data, seeds, args.preset, args.timeout, peers)
    jobs = []
    for name in dict.fromkeys(args.suites or suite_names()):
        try:
            jobs += plan(name, options, args.task, args.learner)
        except MissingExtraError as error:
            if args.suites:
                raise
            print(f"pysym: leaving out {name}: {error}", file=sys.stderr)
    if not jobs:
        raise InputError("there is nothing to run: check --task, --learner and --data")
    return jobs


def _peer(text: str) -> tuple[str, str]:
    name, _, command = text.partition("=")
    if not re.fullmatch(r"[\w.-]+", name) or "{task}" not in command:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=COMMAND, with {{task}} in it")
    return name, command


def _describe(job: "Job") -> str:
    return f"{job.suite}: {job.table}: {job.task}: {job.learner}: seed {job.seed}"
