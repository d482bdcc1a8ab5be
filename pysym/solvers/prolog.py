"""SWI-Prolog in this process, through janus-swi: for questions about a theory."""

import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import pysym.prolog
from pysym.errors import InputError, require

QUERY_INFERENCES = 100_000_000
LIBRARY = Path(pysym.prolog.__file__).parent

_lock = threading.Lock()
_loaded: dict[str, str] = {}
"""The one program in memory, and its module."""


def ask(program: str, kind: str, goal: str) -> Any:
    """One request of `prolog/pysym_janus.pl`, about a program that stays loaded for the next."""
    with _lock:
        _load(program)
        return _request(kind, goal)


def toplevel(program: str) -> None:
    """Talk to Prolog about the program until the end of input."""
    _load(program)
    _janus().query_once("pysym_janus:toplevel")


def _load(program: str) -> str:
    if program not in _loaded:
        _loaded.clear()
        _loaded[program] = _request("load", program)
    return _loaded[program]


def _request(kind: str, text: str) -> Any:
    status, value = _janus().apply_once("pysym_janus", "request", kind, text, QUERY_INFERENCES)
    if status == "interrupted":
        raise KeyboardInterrupt
    if status == "error":
        raise InputError(value)
    return value


@cache
def _janus() -> ModuleType:
    janus = require("janus_swi", "prolog")
    janus.query_once("asserta(user:file_search_path(library, Home))", {"Home": str(LIBRARY)})
    janus.query_once("use_module(library(pysym_janus))")
    janus.heartbeat()  # without it, Ctrl-C waits for the query to end
    return janus
