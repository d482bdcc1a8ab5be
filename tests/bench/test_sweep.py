import json
from dataclasses import replace

import pytest

import pysym
from pysym.bench import sweep
from pysym.bench.jobs import Job, Options
from pysym.bench.records import read_records
from pysym.bench.sweep import Sweep, plan, suite_names
from pysym.cli.main import main
from pysym.errors import MissingExtraError
from pysym.files import digest

FIB = "bench", "sequences", "--quick", "--task", "fib", "--learner", "next*"


@pytest.fixture
def job(tmp_path):
    (tmp_path / "puzzles").write_text('{"terms": [2, 4, 6, 8, 10, 12, 14]}\n')
    return Job("sequences", "t", "public", "next_term", inputs={"puzzles": tmp_path / "puzzles"})


def test_a_run_is_recorded_and_its_program_is_kept(cli, tmp_path):
    done = cli(*FIB)
    assert (done.returncode, done.stderr) == (0, "")
    assert "| fib  | next_term | 1.000 " in done.stdout
    (record,) = read_records(tmp_path / "runs")
    assert (record.seed, record.versions["pysym"]) == (0, pysym.__version__)
    assert record.cpu_seconds > 0 and record.peak_megabytes > 5
    assert pysym.load(f"{tmp_path}/models/induced_programs.json#sequences.fib.next-term").rules


def test_an_interrupted_sweep_runs_only_what_is_left(job, tmp_path):
    jobs = [job, replace(job, seed=1)]
    outcomes = Sweep(jobs, tmp_path).run(workers=1)
    _, first = next(outcomes)
    outcomes.close()
    assert first.inputs == {"puzzles": digest(job.inputs["puzzles"].read_bytes())}
    again = Sweep(jobs, tmp_path, reuse=True)
    assert [job.seed for job, _ in again.run()] == [1]
    assert again.records[0] == first


def test_a_record_holds_only_while_inputs_settings_and_source_do(job, tmp_path, monkeypatch):
    ((_, record),) = Sweep([job], tmp_path).run()
    monkeypatch.setattr(sweep, "source_hash", lambda: record.versions["source"])
    assert not Sweep([job], tmp_path).waiting
    assert Sweep([job], tmp_path, fresh=True).waiting
    assert Sweep([replace(job, settings={"n": 1})], tmp_path).waiting
    monkeypatch.setattr(sweep, "source_hash", lambda: "edited")
    assert Sweep([job], tmp_path).waiting
    assert not Sweep([job], tmp_path, reuse=True).waiting
    job.inputs["puzzles"].write_text("other")
    assert Sweep([job], tmp_path, reuse=True).waiting


def test_a_failed_run_is_named_and_not_recorded(cli, tmp_path):
    (tmp_path / "data/sequences").mkdir(parents=True)
    (tmp_path / "data/sequences/oeis_core.jsonl").write_text("{")
    done = cli("bench", "sequences", "--data", "data", "--task", "OEIS*", "--learner", "next*")
    assert done.returncode == 1
    assert "oeis_core.jsonl:1: not valid JSON" in done.stderr
    assert not read_records(tmp_path / "runs")


def test_a_cluster_gives_the_local_results(job, cluster, tmp_path):
    jobs = [job, *plan("sequences", Options(quick=True), ["fib"], ["next*"])]

    def results(folder, **where):
        list(Sweep(jobs, tmp_path / folder).run(**where))
        records = read_records(tmp_path / folder)
        return [(r.path(tmp_path), r.metrics["accuracy"], json.dumps(r.theory)) for r in records]

    local = results("local")
    assert len(local) == 2
    assert results("dask", scheduler=cluster.address) == local


@pytest.mark.parametrize("name", suite_names())
def test_quick_jobs_read_no_files(name, tmp_path):
    try:
        jobs = plan(name, Options(quick=True, data=tmp_path, seeds=(0, 1)))
    except MissingExtraError as error:
        pytest.skip(str(error))
    assert jobs
    assert all(job.suite == name and not job.inputs for job in jobs)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sequnces"], "did you mean sequences?"),
        (["sequences", "--data", "/no/such/data"], "no such folder"),
        (["sequences", "--task", "none"], "nothing to run"),
    ],
)
def test_bad_requests_are_named(words, cause, capsys):
    assert main(["bench", *words]) == 2
    assert cause in capsys.readouterr().err
