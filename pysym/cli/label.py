"""Label a stream of events with rules that earn their place, and train a network on their labels.

examples:
  pysym label demo                                   # watch it work on generated ops signals
  pysym label teach examples/labels/known.jsonl      # start from some labelled events
  pysym label train                                  # train the network; it proposes patterns
  pysym label generate --events 20 | pysym label run # a decision for each event, as JSON Lines
  pysym label feedback 17 --label disk_full          # give the true label of decision 17
  pysym label ask 5                                  # the 5 labels that would teach it most
  pysym label status                                 # each pattern with its record
  pysym label rules -o m.json                        # writes m.lp too, for you to edit
  pysym label rules --rules m.lp                     # put the edited rules in force
  pysym label export -o episodes.jsonl               # the labels that stand
"""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pysym.cli import common
from pysym.cli.common import positive_int
from pysym.cli.main import BAD_INPUT, DONE, NO_ANSWER
from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.labels.labeler import Labeler

STORE = "labels.db"


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the actions and their options."""
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def add(act: Callable[[argparse.Namespace], int], store: str = STORE) -> Any:
        action = actions.add_parser(act.__name__[1:], help=act.__doc__, description=act.__doc__)
        action.set_defaults(act=act)
        if store:
            where = "kept in memory" if store == ":memory:" else store
            action.add_argument("--store", default=store, metavar="FILE", help=f"default: {where}")
        return action

    run, teach, feedback, train = add(_run), add(_teach), add(_feedback), add(_train)
    for action in (run, teach):
        action.add_argument(
            "events",
            nargs="?",
            default="-",
            metavar="FILE",
            help="JSON Lines or CSV (default: stdin)",
        )
        action.add_argument(
            "--target",
            default="pattern_label",
            metavar="FIELD",
            help="the field that holds a label, if any (default: pattern_label)",
        )
        action.add_argument("--format", choices=["jsonl", "csv"], help="default: detected")
        common.add_shared(action, "--encoding", "--decimal", "--dates")
        action.add_argument(
            "--patterns", metavar="FILE.lp", help="your own patterns, to put on trial"
        )
    ask = add(_ask)
    ask.add_argument(
        "count", nargs="?", type=positive_int, default=10, metavar="N", help="how many (default 10)"
    )
    ask.add_argument("--json", action="store_true", help="print JSON Lines, even on a terminal")
    status, export, rules = add(_status), add(_export), add(_rules)
    for action in (run, teach, train, rules):
        knowledge = "your own knowledge, which the store keeps; may be repeated"
        common.add_shared(action, "--background", help=knowledge)
        action.add_argument(
            "--clock",
            metavar="FIELD",
            help="the time by which patterns look back (default: a field that rises)",
        )
        common.add_rules(action)
    for action in (run, teach, feedback, ask):
        action.add_argument(
            "--source",
            default="hitl",
            help="of labels: hitl (default), retrospective, investigation or anomaly_stream",
        )
    run.add_argument(
        "--train-every", type=positive_int, metavar="N", help="train after every N events"
    )
    run.add_argument(
        "--override",
        type=float,
        default=0.7,
        metavar="P",
        help="let a network this sure overrule graduated patterns (default 0.7)",
    )
    feedback.add_argument("decision", type=positive_int, help="the decision's id")
    feedback.add_argument(
        "verdict", nargs="?", choices=["right", "wrong"], help="how it turned out"
    )
    feedback.add_argument("--label", help="the true label")
    status.add_argument("--all", action="store_true", help="retired patterns too")
    status.add_argument("--json", action="store_true", help="print JSON")
    export.add_argument("-o", "--output", metavar="FILE.jsonl", help="default: stdout")
    common.add_output(rules)
    demo, generate = add(_demo, store=":memory:"), add(_generate, store="")
    for action, count in ((demo, 3000), (generate, 1000)):
        action.add_argument(
            "--events", type=positive_int, default=count, help=f"how many (default {count})"
        )
    generate.add_argument("--labelled", action="store_true", help="with their true pattern_label")
    for action in (run, train, demo):
        action.add_argument(
            "--model",
            choices=["logistic", "mlp"],
            default="logistic",
            help="the network (default: logistic)",
        )
    for action in (run, train, demo, generate):
        common.add_shared(action, "--seed")


def execute(args: argparse.Namespace) -> int:
    """Run the chosen action, and give the exit status."""
    return int(args.act(args))


def _open(args: argparse.Namespace, create: bool = False) -> "Labeler":
    from pysym.labels.labeler import Labeler

    options = vars(args)
    rules, background, patterns = map(options.get, ("rules", "background", "patterns"))
    settings = {
        name: options[name] for name in options.keys() & {"model", "override", "seed", "clock"}
    }
    if background:
        from pysym.solvers.asp_source import read_background

        settings["background"] = read_background(background)

    def opened(store: str) -> Labeler:
        with ExitStack() as on_failure:
            labeler = on_failure.enter_context(Labeler(store, **settings))
            if rules:
                common.adopt_rules(labeler, args)
            if patterns:
                labeler.add_patterns(patterns)
            on_failure.pop_all()
        return labeler

    if not Path(args.store).exists():
        if not create and not rules:
            raise InputError(f"{args.store}: no such label store; run or teach makes one")
        if rules or patterns:
            opened(":memory:").close()  # a fault leaves no file
    return opened(args.store)


def _run(args: argparse.Namespace) -> int:
    """decide each event; events with a label teach, and feedback may come in the same stream"""
    from pysym.labels.events import read_events
    from pysym.labels.feedback import to_source
    from pysym.labels.stream import Stream
    from pysym.progress import progress

    name, teaching = "<stdin>" if args.events == "-" else args.events, args.action == "teach"
    every, source = getattr(args, "train_every", None), to_source(args.source)
    try:
        file: Any = nullcontext(sys.stdin.buffer) if args.events == "-" else open(name, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    done = faults = 0
    with file as data, _open(args, create=True) as labeler, progress(None, "events") as bar:
        stream = Stream(labeler, args.target, source, teaching)
        marks, labeler.notation.dates = labeler.notation.marks, args.dates or ""
        for events in read_events(
            data, args.format, args.encoding, args.target, args.decimal, marks
        ):
            while events:
                size = every - done % every if every else len(events)
                part, events = events[:size], events[size:]
                for replies in stream.feed(part):
                    if "error" in replies[0]:
                        faults += len(replies)
                        for reply in replies:
                            bar.write(f"{name}:{reply['line']}: {reply['error']}", sys.stderr)
                    elif not teaching:
                        print("\n".join(map(json.dumps, replies)), flush=True)
                done += len(part)
                bar.update(len(part))
                if every and done % every == 0:
                    labeler.train()
        if teaching:
            labeler.prepare(eager=True)
    if teaching and not done and not (args.patterns or args.rules or args.background or args.clock):
        raise InputError(f"{name}: there are no events to learn from")
    if teaching:
        print(f"taught {done - faults:,} labels")
    if faults:
        print(f"pysym: {faults:,} of {done:,} events were malformed and left out", file=sys.stderr)
    return BAD_INPUT if faults else DONE


def _teach(args: argparse.Namespace) -> int:
    """learn from labelled events"""
    return _run(args)


def _feedback(args: argparse.Namespace) -> int:
    """say that a decision was right or wrong, or give its true label"""
    if args.label is None and not args.verdict:
        raise InputError("say right or wrong, or give --label")
    with _open(args) as labeler:
        if args.label is not None:
            labeler.correct(args.decision, args.label, args.source)
        else:
            labeler.reinforce(args.decision, 1 if args.verdict == "right" else -1)
    return DONE


def _ask(args: argparse.Namespace) -> int:
    """give the past signals whose true labels would teach most; on a terminal, take the answers"""
    from pysym.labels.feedback import to_source
    from pysym.labels.interview import interview

    source = to_source(args.source)
    with _open(args) as labeler:
        if not (asked := labeler.ask(args.count)):
            print("pysym: there is no decision left to ask about", file=sys.stderr)
        elif sys.stdin.isatty() and sys.stdout.isatty() and not args.json:
            print(f"taught {interview(labeler, args.count, source):,} labels")
        else:
            for each in asked:
                about = {"decision": each.id, "label": each.label, "reason": each.reason}
                print(json.dumps({**about, "signal_features": each.features}))
    return DONE


def _train(args: argparse.Namespace) -> int:
    """train the network on the episodes, and put the patterns that it proposes on trial"""
    with _open(args) as labeler:
        verdicts, rule_made, proposed = labeler.train()
    if not verdicts + rule_made:
        print("pysym: nothing to train on yet: teach some labels first", file=sys.stderr)
        return NO_ANSWER
    print(f"trained on {verdicts:,} labels and rewards, and {rule_made:,} rule-made episodes")
    for pattern in proposed:
        print(f"proposed {pattern.name}: {pattern}")
    return DONE


def _status(args: argparse.Namespace) -> int:
    """show each pattern with its record"""
    with _open(args) as labeler:
        _print_status(labeler, args.all, args.json)
    return DONE


def _print_status(labeler: "Labeler", retired: bool = False, as_json: bool = False) -> None:
    status, record = labeler.status(), ("status", "origin", "fired", "right", "wrong", "demotions")
    patterns = sorted(labeler.patterns(retired), key=lambda p: (p.status != "graduated", -p.fired))
    if as_json:
        names = ("name", "label", "weight", "place", *record)
        rows = [{n: getattr(p, n) for n in names} | {"rule": str(p.rule)} for p in patterns]
        print(json.dumps(status | {"patterns": rows}, indent=1))
        return
    counts = [f"{count:,} {source}" for source, count in status["episodes"].items() if count]
    episodes = ", ".join(counts) or "none"
    print(f"{status['decisions']:,} decisions, {status['rewards']:,} rewards; episodes: {episodes}")
    if network := status["network"]:
        line = "network: {model}, {parameters:,} parameters"
        if network["tested"]:
            line += "; right on {right} of the {tested} labels taught since"
        print(line.format_map(network))
    layout = "{:7} {:9} {:7} {:>7} {:>5} {:>5} {:>9} {:>6}  {}"
    print(layout.format("pattern", *record, "weight", "rule"))
    for p in patterns:
        rule = f"{p} (adopted)" if p.place else p
        print(layout.format(p.name, *(getattr(p, n) for n in record), f"{p.weight:.2f}", rule))


def _export(args: argparse.Namespace) -> int:
    """write the episodes as JSON Lines"""
    with _open(args) as labeler:
        if args.output:
            print(f"wrote {labeler.export(args.output):,} episodes to {args.output}")
        else:
            labeler.export(sys.stdout)
    return DONE


def _rules(args: argparse.Namespace) -> int:
    """print the patterns as a program, or save them as a model to query"""
    with _open(args) as labeler:
        return common.deliver(labeler.theory, args)


def _demo(args: argparse.Namespace) -> int:
    """watch patterns graduate on generated ops signals"""
    from pysym.labels.demo import run_demo

    if Path(args.store).exists():
        raise InputError(f"{args.store} exists: the demo would add made-up events to it")
    with _open(args, create=True) as labeler:
        for line in run_demo(labeler, args.events, args.seed):
            print(line, flush=True)
        print()
        _print_status(labeler)
    return DONE


def _generate(args: argparse.Namespace) -> int:
    """write generated ops signals as JSON Lines"""
    from pysym.envs.ops_signals import ops_signals

    for features, cause in islice(ops_signals(args.seed), args.events):
        print(json.dumps(features | {"pattern_label": cause} if args.labelled else features))
    return DONE
