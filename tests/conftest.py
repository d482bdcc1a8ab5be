import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from pysym.solvers import encodings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return Path(__file__).parent.parent


@pytest.fixture
def cli(tmp_path):
    """Run `python -m pysym` in a scratch folder. No run may end in a traceback."""

    def run(*words, stdin=""):
        command = [sys.executable, "-m", "pysym", *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def replaced(tmp_path_factory):
    """A block in which one encoding has some text added, or `new` in place of `old`."""

    def block(name, added="", old="", new=""):
        folder, text = tmp_path_factory.mktemp("encodings"), encodings.bundled(name).text
        assert old in text
        (folder / f"{name}.lp").write_text(text.replace(old, new) + added)
        return encodings.encodings(folder)

    return block
