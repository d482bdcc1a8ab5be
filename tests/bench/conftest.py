import json
import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import pytest

from pysym.bench.records import RunRecord

HERE = str(Path(__file__).parent)
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def _until(condition):
    end = time.monotonic() + 180
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return value


@pytest.fixture
def until():
    return _until


@pytest.fixture
def probes(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    monkeypatch.setenv("PYTHONPATH", HERE)
    return import_module("probes")


class Cluster:
    """A real Dask scheduler and its workers, each a process, in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, role, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *words, *LOOPBACK]
        env = {**os.environ, "PYTHONPATH": HERE, "TMPDIR": str(self.folder)}
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=env, stderr=log)
        self.processes.append(process)
        return process

    def add_worker(self):
        return self.start("worker", self.address, "--nthreads", "1", "--no-nanny")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    file = cluster.folder / "scheduler.json"
    try:
        cluster.start("scheduler", "--port", "0", "--scheduler-file", str(file))
        _until(lambda: file.exists() and file.read_text().endswith("}"))
        cluster.address = json.loads(file.read_text())["address"]
        cluster.add_worker()
        cluster.add_worker()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def record():
    """Makes a record, with defaults for whatever a test does not care about."""

    def make(**fields):
        usual = {
            "suite": "s",
            "table": "t",
            "task": "a",
            "learner": "l",
            "seed": 0,
            "control": False,
            "quick": False,
            "settings": {},
            "inputs": {},
            "metrics": {"accuracy": 1.0},
            "parameters": 3,
            "curves": {},
            "note": "",
            "theory": None,
            "cpu_seconds": 1.0,
            "wall_seconds": 1.0,
            "peak_megabytes": 20.0,
            "versions": {"pysym": "0"},
            "machine": "m",
            "finished": "2020-01-01",
        }
        return RunRecord(**usual | fields)

    return make
