"""`pysym solve` over several tasks, on local processes or a Dask cluster."""

import argparse
import json
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import pysym
from pysym.cli.main import BAD_INPUT, DONE, NO_ANSWER
from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory


def solve(args: argparse.Namespace) -> int:
    """Print the theories in the order given, and give the worst of the tasks' exit statuses.

    `args.output` is a folder, into which each model is saved as soon as it is found.
    """
    from pysym.bench.parallel import Call, Failure, spread
    from pysym.logic.printer import format_comment
    from pysym.progress import progress

    tasks = list(dict.fromkeys(Path(task) for task in (args.task, *args.more)))
    if missing := [task for task in tasks if not task.exists()]:
        raise InputError(f"{missing[0]}: no such task")
    targets = _targets(tasks, Path(args.output)) if args.output else []
    mode = "exact" if args.exact else "noisy" if args.noisy else "auto"
    calls = [Call(_solve, (args.timeout, mode), {"task": task}) for task in tasks]
    status, shown, texts = DONE, 0, {}
    with closing(spread(calls, args.workers, args.scheduler)) as outcomes:
        bar = progress(outcomes, "tasks", len(tasks))
        for index, outcome in bar:
            task = str(tasks[index])
            error = outcome.message if isinstance(outcome, Failure) else ""
            if not error and not outcome.rules:
                status = max(status, NO_ANSWER)
            elif not error and targets:
                error = _save(outcome, targets[index])
            if error:
                status = BAD_INPUT
                bar.write(
                    f"pysym: error: {error if task in error else f'{task}: {error}'}", sys.stderr
                )
            if isinstance(outcome, Failure):
                texts[index] = json.dumps({"task": task, "error": error}) if args.json else ""
            elif args.json:
                texts[index] = json.dumps({"task": task, **_data(outcome)}, ensure_ascii=False)
            else:
                texts[index] = f"{format_comment(f'task {task}')}\n{outcome}\n"
            while shown in texts:
                if text := texts.pop(shown):
                    bar.write(text, sys.stdout)
                shown += 1
    return status


def _solve(settings: tuple[float | None, str], inputs: Mapping[str, Path]) -> "Theory":
    theory: Theory = pysym.solve(inputs["task"], timeout=settings[0], mode=settings[1])
    return theory


def _targets(tasks: list[Path], folder: Path) -> list[Path]:
    """A file for each task, named by as much of its path as tells it from the others."""
    if folder.suffix == ".json" or folder.is_file():
        raise InputError(f"with several tasks, -o names a folder for their models, not {folder}")
    paths = [task.resolve().parts[1:] for task in tasks]
    for depth in range(1, max(map(len, paths)) + 1):
        names = [Path(*parts[-depth:]) for parts in paths]
        if len(set(names)) == len(names):
            return [folder / f"{name}.json" for name in names]
    raise InputError("the same task is given twice")


def _save(theory: "Theory", path: Path) -> str:
    try:
        theory.export(path)
    except InputError as error:
        return str(error)
    return ""


def _data(theory: "Theory") -> dict[str, object]:
    return {k: v for k, v in theory.to_data().items() if k not in ("background", "state")}
