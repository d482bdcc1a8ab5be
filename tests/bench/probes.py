"""Functions for the tests to call in other processes."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from pysym.errors import InputError, require


def behave(how, inputs):
    print("chatter, which must not spoil the answer")
    if how == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "refuse":
        raise InputError(f"{inputs['task']}/a.lp:3: bad")
    if how == "lack":
        require("no_such_module", "extra")
    return 1 / how


def look(_, inputs):
    path = inputs["task"]
    files = sorted(path.rglob("*.lp")) if path.is_dir() else [path]
    return path, {str(f.relative_to(path.parent)): f.read_text() for f in files}


def wait(gate, inputs):
    """Say which processes hold this call, and finish once the gate exists."""
    Path(f"{gate}-{os.getppid()}-{os.getpid()}").touch()
    while not Path(gate).exists():
        time.sleep(0.02)
    return inputs["task"].read_text()


def spawn_and_spin(gate, _):
    """Start a process, say which, and then never let another thread of this one run."""
    helper = subprocess.Popen(["sleep", "60"])
    Path(f"{gate}-{helper.pid}-{os.getpid()}").touch()
    re.match("(a*)*b", "a" * 31)
