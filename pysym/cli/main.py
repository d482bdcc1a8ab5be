"""The entry point: picks a command, and turns errors into messages and exit statuses."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import NoReturn

import pysym
from pysym.cli import streams
from pysym.cli.parser import CommandParser
from pysym.errors import InputError, MissingExtraError
from pysym.files import files_read

DONE, NO_ANSWER, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

# Each is a module here with `configure(parser)` and `execute(args)`; its docstring is its help.
COMMANDS = {
    "solve": "learn rules from a task, a table, a database, a lesson or a sequence",
    "learn": "learn laws or a policy from an environment, a trace or text games",
    "play": "act in an environment with a saved model",
    "apply": "use a saved model on new data",
    "query": "ask Prolog about a saved model",
    "label": "label a stream of events with rules that earn their place",
    "bench": "measure the learners beside their controls",
    "report": "write the benchmark results as one HTML page",
}
_EXAMPLES = """
examples:
  pysym solve examples/family -o family.json       # learn rules, and save them
  pysym query family.json "grandparent(ann, X)"    # ask about them
  pysym solve examples/tables/expenses.csv --target decision
  pysym solve --help                               # any command's examples and options"""
_SOLVING = ("solve", "learn", "play", "label", "bench")
"""The commands that learn or act, and so take --encodings."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = CommandParser(
        prog="pysym",
        description=f"{pysym.__doc__}\n{_EXAMPLES}",
        epilog="Exit status: 0 done, 1 no theory or no answer, 2 bad input, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"pysym {pysym.__version__}")
    commands = parser.add_subparsers(
        title="commands", dest="command", required=True, metavar="COMMAND"
    )
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary)
            if words[:1] == [name]:  # start-up counts: import only the command that was asked for
                module = import_module(f"pysym.cli.{name}")
                command.description = module.__doc__
                module.configure(command)
                if name in _SOLVING:
                    _add_encodings(command)
        args = parser.parse_args(words)
        args.kinds = commands.choices[args.command].kinds_of(args)
        files_read.clear()
        with pysym.encodings(args.encodings) if "encodings" in args else nullcontext():
            _check_outputs(args)
            return int(module.execute(args))
    except (InputError, MissingExtraError) as error:
        print(f"pysym: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def _add_encodings(parser: argparse.ArgumentParser) -> None:
    """To the command, and to each of its actions if it has any."""
    parser.add_argument(
        "--encodings",
        default=argparse.SUPPRESS,
        metavar="DIR",
        help="its .lp files replace the bundled ones of the same name",
    )
    for option in parser._actions:
        if isinstance(option, argparse._SubParsersAction):
            for action in option.choices.values():
                _add_encodings(action)


def _check_outputs(args: argparse.Namespace) -> None:
    if any(getattr(args, name, None) for name in ("output", "dump", "plot", "record")):
        streams.carry_on()
        if args.command != "report":
            from pysym.cli import precheck

            precheck.check(args)


def run() -> NoReturn:
    """The `pysym` program."""
    # Idle BLAS threads would cost more CPU than most commands need in all.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stdout = streams.install()
    # Collecting during imports, and once more at exit, would be a fifth of a short run.
    gc.set_threshold(400_000, 5, 100)
    status: int | str | None
    try:
        status = main()
    except streams.OutputLostError:
        status = DONE
    except SystemExit as leaving:  # argparse has printed help or usage
        status = leaving.code
    streams.carry_on()
    sys.stdout.flush()
    # A reader that has seen enough, such as head, is no failure.
    if stdout.error and not isinstance(stdout.error, BrokenPipeError):
        cause = stdout.error.strerror
        print(f"pysym: error: cannot write to standard output: {cause}", file=sys.stderr)
        status = BAD_INPUT
    gc.freeze()
    sys.exit(status)
