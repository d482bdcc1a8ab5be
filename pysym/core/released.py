"""Telling the models that pysym 0.1 saved, which have no seals, from those edited since.

Each of a model's three files repeats the others, so an edit to one shows as a disagreement.
"""

import json
import re
from pathlib import Path

from pysym.core.seals import LABEL
from pysym.core.theory import Theory
from pysym.errors import InputError

MARK = "% Saved by pysym: a theory and its background.\n"
_PREAMBLE = ":- encoding(utf8).\n:- style_check(-discontiguous).\n"
_WORD = r"[^\W\d]\w*"
_ONE_SAVE_SECONDS = 2
"""How far apart the times of files that were written, or copied, together may lie."""


def is_model(path: Path) -> bool:
    """Whether this is a model in the layout of 0.1, whose totals are those of its rules."""
    return _model(path) is not None


def is_program(path: Path) -> bool:
    """Whether this is what 0.1 wrote beside the model of the same name."""
    if not (theory := _model(path.with_suffix(".json"))):
        return False
    text, whole = _text(path), f"{theory}\n\n{theory.background}"
    if path.suffix == ".lp":
        return text == MARK + whole
    if theory.dialect == "prolog":
        return text == MARK + _PREAMBLE + whole
    # This one was translated, and ends with the background's answer set. The .lp came last.
    last = path.with_suffix(".lp" if path.with_suffix(".lp").exists() else ".json")
    facts = text.rpartition("\n\n")[2]
    return (
        text.startswith(MARK)
        and LABEL not in text
        and set(re.findall(_WORD, facts)) <= set(re.findall(_WORD, whole))
        and path.stat().st_mtime <= last.stat().st_mtime + _ONE_SAVE_SECONDS
    )


def _model(path: Path) -> Theory | None:
    text = _text(path) if path.is_file() else ""
    if not text.startswith('{\n "format": 1,\n "learner": '):
        return None
    try:
        data = json.loads(text)
        theory = Theory.from_data(data, str(path))
    except (json.JSONDecodeError, RecursionError, InputError):
        return None
    again = theory.to_data() | {"provenance": data["provenance"]}
    return theory if text == json.dumps(again, indent=1, ensure_ascii=False) + "\n" else None


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")
