"""The `models/` folder: what a sweep induced, as text, and the controls' checkpoints."""

import json
from collections.abc import Iterable
from pathlib import Path

from pysym.bench.records import WEIGHTS, RunRecord, slug
from pysym.core import seals
from pysym.core.outputs import Kind, Output, check, check_folder, write
from pysym.errors import InputError
from pysym.files import parse_json, read_text

PROGRAMS = "induced_programs.json"
MAX_PROGRAM_BYTES = 64_000
MAX_CHECKPOINT_BYTES = 2_000_000


def _is_unsealed(path: Path) -> bool:
    data = path.read_bytes()
    return data.startswith(b'{\n "models": {') and b'\n "seal": ' not in data


_PROGRAMS = Kind("file of induced programs", (".json",), seals.JSON, _is_unsealed, backup=False)


def write_models(records: Iterable[RunRecord], runs: Path, folder: Path) -> None:
    """Add each learner's model at its lowest seed to those that the folder already holds.

    The folder is meant to be shared, so nothing learned from outside data goes in.
    """
    chosen: dict[str, RunRecord] = {}
    for record in sorted(records, key=lambda record: record.seed):
        if not record.inputs:
            name = record.name
            if name in chosen and chosen[name].table != record.table:
                name += f".{slug(record.table)}"
            chosen.setdefault(name, record)

    programs = {
        name: record.theory
        for name, record in chosen.items()
        if record.theory
        and record.theory["rules"]
        and record.settings.get("keep", True)
        and len(json.dumps(record.theory)) <= MAX_PROGRAM_BYTES
    }
    contents: dict[Output, str | bytes] = {}
    if programs:
        models = dict(sorted((_read_programs(folder / PROGRAMS) | programs).items()))
        text = json.dumps({"models": models}, indent=1, ensure_ascii=False)
        contents[Output(folder / PROGRAMS, _PROGRAMS)] = text + "\n"

    for name, record in chosen.items():
        weights = record.path(runs).with_suffix(".pt")
        if weights.exists() and weights.stat().st_size <= MAX_CHECKPOINT_BYTES and not record.quick:
            contents[Output(folder / f"{name}.pt", WEIGHTS)] = weights.read_bytes()
    if contents:
        write(contents)


def check_models(folder: Path) -> None:
    """Refuse, before the sweep, a folder that could not take its models."""
    check_folder(folder, folder)
    check([Output(folder / PROGRAMS, _PROGRAMS)])


def _read_programs(path: Path) -> dict[str, object]:
    data = parse_json(read_text(path), str(path)) if path.exists() else {"models": {}}
    if not isinstance(data, dict) or not isinstance(data.get("models"), dict):
        raise InputError(f"{path}: not a file of induced programs, so it is left as it is")
    return dict(data["models"])
