"""The labeler on streams with few labels, its ablations, a replay in time order, and its speed.

Of a shuffled table, 30% is kept for the test. The labeler is taught 50 rows. The rest stream by;
one decision in four is rewarded, and the network trains every 200 rows. Abstaining is an error.
Where it asks, it is taught 10 rows and chooses the other 40, in eight even rounds.
"""

import csv
import random
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import TYPE_CHECKING, Any

from pysym.bench.jobs import Job, Options, Result
from pysym.core.metrics import ClassScore
from pysym.envs.ops_signals import ops_signals
from pysym.envs.restart_stream import LOOP, restart_stream

if TYPE_CHECKING:
    from pysym.labels.labeler import Decision, Labeler

Rows = list[tuple[dict[str, Any], str]]

TAUGHT, REWARDED, TRAIN_EVERY = 50, 0.25, 200
ROUNDS, ASKED = 8, 5
CONTROLS = ("logistic regression", "fully supervised")
EPISODES = (10, 25, 50, 100, 200, 400)


def jobs(options: Options) -> Iterator[Job]:
    files = {path.stem: {"table": path} for path in options.find("signals/*.csv")}
    for seed in options.seeds:
        for task, inputs in ({"ops": dict[str, Path]()} | files).items():
            yield Job("labels", "labels", task, "pysym", seed, inputs=inputs)
            for control in CONTROLS:
                yield Job("labels", "labels", task, control, seed, True, inputs=inputs)
            if not options.quick:
                yield Job("labels", "labels", task, "pysym, asking", seed, inputs=inputs)
                yield Job("labels", "what the network gains", task, "pysym", seed, inputs=inputs)
        if "bgl" in files:
            yield Job(
                "labels", "new kinds in time order", "bgl", "pysym", seed, inputs=files["bgl"]
            )
        yield Job("labels", "looking back", "restarts", "pysym", seed)
        size = {"events": 20_000 if options.quick else 1_000_000}
        yield Job("labels", "labelling speed", "ops", "pysym", seed, settings=size)


def run(job: Job) -> Result:
    from pysym.labels.labeler import Labeler

    rng = random.Random(job.seed)
    if job.table == "labelling speed":
        return _speed(job.settings["events"], job.seed)
    if job.table == "looking back":
        return _looking_back(job.seed)
    rows = _read(job.inputs["table"]) if job.inputs else list(islice(ops_signals(job.seed), 1500))
    if job.table == "new kinds in time order":
        return _replay(rows, rng)
    rows, cut = rng.sample(rows, len(rows)), len(rows) * 7 // 10
    stream, test = rows[:cut], rows[cut:]
    if job.control:
        from pysym.baselines.bandit import BanditRegression

        control = BanditRegression()
        if job.learner == "fully supervised":
            control.teach_many(stream)
            control.train()
        else:
            _stream(control, stream, rng)
        return Result({"accuracy": _accuracy(control, test)})
    with Labeler(seed=job.seed) as labeler:
        taught = _stream(labeler, stream, rng, job.learner != "pysym")
        if job.table != "labels":
            return _ablations(labeler, test)
        truth: dict[str, set[str]] = {}
        for features, label in stream:
            truth.setdefault(str(sorted(features.items())), set()).add(label)
        right = [
            episode["pattern_label"] in truth[str(sorted(episode["signal_features"].items()))]
            for episode in labeler.episodes()
            if episode["source"] == "rule"
        ]
        metrics = {
            "accuracy": _accuracy(labeler, test),
            "ceiling": mean(label in taught for _, label in test),
            "labelled by rules": len(right) / (cut - TAUGHT),
            "precision": mean(right or [0]),
        }
        network = labeler.network
        return Result(metrics, network.parameters if network else 0, labeler.theory)


def _read(path: Path) -> Rows:
    with path.open(encoding="utf-8", newline="") as lines:
        rows = [(row, row.pop("label")) for row in csv.DictReader(lines)]
    return [({k: int(v) if v.isdecimal() else v for k, v in row.items()}, y) for row, y in rows]


def _stream(labeler: Any, rows: Rows, rng: random.Random, asks: bool = False) -> set[str]:
    """Returns the labels that were taught."""
    first, truth = TAUGHT - ROUNDS * ASKED if asks else TAUGHT, dict[int, str]()
    rounds = {(len(rows) - first) * k // ROUNDS - 1 for k in range(1, ROUNDS + 1)}
    labeler.teach_many(rows[:first])
    taught = {label for _, label in rows[:first]}
    for index, (features, label) in enumerate(rows[first:]):
        if index % TRAIN_EVERY == 0:
            labeler.train()
        decision = labeler.decide(features)
        if rng.random() < REWARDED and decision.label is not None:
            labeler.reinforce(decision, 1 if decision.label == label else -1)
        if asks:
            truth[decision.id] = label
            if index in rounds:
                for question in labeler.ask(ASKED):
                    labeler.correct(question, truth[question.id])
                    taught.add(truth[question.id])
    labeler.train()
    return taught


def _looking_back(seed: int) -> Result:
    """300 events in order are taught, and 2,000 more tested. The control is shown no clock."""
    from pysym.labels.labeler import Labeler

    rows, metrics = list(islice(restart_stream(seed), 2300)), {}
    timeless = [({k: v for k, v in row.items() if k != "time"}, label) for row, label in rows]
    for name, events in ((", no clock", timeless), ("", rows)):
        with Labeler() as labeler:
            labeler.teach_many(events[:300])
            labeler.train()
            said = [each.label for each in labeler.decide_many(row for row, _ in events[300:])]
            pairs = Counter(
                (a == LOOP, b == LOOP) for a, (_, b) in zip(said, events[300:], strict=True)
            )
            score = ClassScore.of(pairs[True, True], pairs[True, False], pairs[False, True])
            metrics[f"F1 of crash loops{name}"], theory = score.f1, labeler.theory
    return Result(metrics, theory=theory)


def _accuracy(labeler: Any, test: Rows) -> float:
    decisions: list[Decision] = labeler.decide_many([features for features, _ in test])
    return mean(
        decision.label == label for decision, (_, label) in zip(decisions, test, strict=True)
    )


def _ablations(labeler: "Labeler", test: Rows) -> Result:
    """After one stream, networks are trained on parts of what it left, and tested alone."""
    from pysym.labels.arbiter import Arbiter
    from pysym.labels.background import LabelBackground
    from pysym.labels.evidence import LabelEvidence
    from pysym.labels.network import INPUTS, Network

    evidence, emitted = labeler.experience()
    patterns, signals = labeler.patterns(), [features for features, _ in test]
    none = LabelBackground()
    bodies, unjudged = (
        [pattern.checks for pattern in patterns],
        LabelEvidence([], [], patterns, none),
    )

    def score(arbiter: Arbiter, override: float | None = None) -> float:
        rulings = zip(arbiter.rule(signals, override), test, strict=True)
        return mean(ruling.label == label for ruling, (_, label) in rulings)

    def alone(training: Any, inputs: tuple[str, ...] = INPUTS, model: str = "logistic") -> float:
        network = Network.train(training, evidence.table, bodies, model, inputs, labeler.seed)
        return score(Arbiter([], network))

    training, whole = evidence.training_set(emitted), Arbiter(patterns, labeler.network)
    # Without the patterns among its inputs, a network has only their labels to go by.
    plain = tuple(name for name in INPUTS if name != "patterns")
    taught = LabelEvidence(
        [v for v in evidence.verdicts if v.source != "reward"], [], patterns, none
    )
    metrics = {
        "supplement": score(whole),
        "override at 0.7": score(whole, 0.7),
        "always override": score(whole, 1e-9),
        "patterns alone": score(Arbiter(patterns, None)),
        "graduated alone": score(Arbiter([p for p in patterns if p.status == "graduated"], None)),
        "network alone": alone(training),
        "no rule labels": alone(evidence.training_set([])),
        "taught only": alone(taught.training_set([]), plain),
        "taught and rule labels": alone(taught.training_set(emitted), plain),
        "rule labels only": alone(unjudged.training_set(emitted), plain) if emitted else 0,
        "mlp": alone(training, model="mlp"),
    }
    for name in INPUTS:
        metrics[f"no {name}"] = alone(training, tuple(each for each in INPUTS if each != name))
    known = [v for v in evidence.verdicts if v.reward > 0]
    curve = [
        (float(size), alone(LabelEvidence(known[:size], [], [], none).training_set([]), plain))
        for size in EPISODES
        if size <= len(known)
    ]
    return Result(metrics, curves={"accuracy by episodes": curve})


def _replay(rows: Rows, rng: random.Random) -> Result:
    """In time order. An operator checks one decision in four, and names the kind if it is wrong."""
    from pysym.labels.labeler import Labeler

    seen, right = Counter(label for _, label in rows[:TAUGHT]), 0
    new = list(dict.fromkeys(label for _, label in rows if label not in seen))
    stages: dict[str, dict[str, int]] = {"named": {}, "pattern": {}, "graduated": {}}
    with Labeler() as labeler:
        labeler.teach_many(rows[:TAUGHT])
        for index, (features, label) in enumerate(rows[TAUGHT:]):
            if index % TRAIN_EVERY == 0:
                labeler.train()
            decision = labeler.decide(features)
            seen[label] += 1
            right += decision.label == label
            if decision.label == label and decision.pattern:
                stages["pattern"].setdefault(label, seen[label])
                if decision.source == "rule":
                    stages["graduated"].setdefault(label, seen[label])
            if rng.random() < REWARDED:
                labeler.reinforce(decision, 1 if decision.label == label else -1)
                if decision.label != label:
                    labeler.correct(decision, label)
                    stages["named"].setdefault(label, seen[label])
        patterned = {pattern.label for pattern in labeler.patterns(retired=True)}
    named = [label for label in new if label in stages["named"]]
    delays = [stages["pattern"][k] - stages["named"][k] for k in named if k in stages["pattern"]]
    metrics = {
        "accuracy": right / (len(rows) - TAUGHT),
        "new kinds": len(new),
        "named": len(named),
        "with a pattern": len(patterned.intersection(new)),
        "events from naming to first catch": median(delays or [0]),
    }
    lines = [
        f"{kind} ({seen[kind]}): " + "/".join(str(at.get(kind, "-")) for at in stages.values())
        for kind in new
    ]
    return Result(
        metrics, note="Event of its kind when named/caught/graduated: " + "; ".join(lines)
    )


def _speed(events: int, seed: int) -> Result:
    """Batches of 1,000 into a file, with a reward for one decision in a hundred."""
    from pysym.labels.labeler import Labeler

    signals, seconds, peaks = ops_signals(seed), 0.0, []
    with tempfile.TemporaryDirectory() as folder, Labeler(Path(folder, "labels.db")) as labeler:
        labeler.teach_many(islice(signals, 200))
        labeler.train()
        for done in range(0, events, 1000):
            features, causes = zip(*islice(signals, 1000), strict=True)
            start = time.process_time()
            checked = list(zip(labeler.decide_many(features), causes, strict=True))[::100]
            labeler.reinforce_many((d, 1 if d.label == cause else -1) for d, cause in checked)
            seconds += time.process_time() - start
            peaks.append((float(done), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    metrics = {
        "events a second": events / seconds,
        "MB at a tenth": peaks[len(peaks) // 10][1],
        "MB at the end": peaks[-1][1],
    }
    return Result(metrics, curves={"peak MB by events": peaks[:: len(peaks) // 20]})
