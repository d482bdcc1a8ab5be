import json
import subprocess

from pysym.bench.jobs import Options
from pysym.bench.suites import sequences


def test_the_saved_program_runs_in_plain_prolog(cli, tmp_path):
    done = cli("solve", "--sequence", "1,1,2,3,5", "-o", "model.json")
    assert done.returncode == 0
    assert "% next term: 8" in done.stdout
    goal = "term(100, X), print(X)"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "model.pl"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("354224848179261915075", "")


def test_json_and_exit_statuses(cli):
    data = json.loads(cli("solve", "--sequence", "acegi", "--json").stdout)
    assert (data["learner"], data["figures"]["next_term"]) == ("sequence", "k")
    nothing = cli("solve", "--sequence", "731,12,405,988,257")
    assert nothing.returncode == 1
    assert "nothing found compresses" in nothing.stdout
    for bad in ("1,2,x3", "5"):
        assert cli("solve", "--sequence", bad).returncode == 2


def test_the_suite_reports_the_halves_apart(tmp_path):
    rows = [
        {"terms": [1, 2, 4, 8, 16, 32]},
        {"task": "impute", "sequence": "abab"},
        {"task": "predict", "sequence": "abcdez"},
    ]
    (tmp_path / "sequences").mkdir()
    (tmp_path / "sequences/oeis_core.jsonl").write_text("\n".join(map(json.dumps, rows)))
    jobs = [job for job in sequences.jobs(Options(data=tmp_path)) if job.inputs]
    assert [job.control for job in jobs] == [False, True]
    for result in map(sequences.run, jobs):
        assert result.metrics["accuracy"] == 0.5
        assert [half["accuracy"] for half in result.also.values()] == [1, 0]


def test_the_quick_suite():
    results = {job.task: sequences.run(job) for job in sequences.jobs(Options(quick=True))}
    assert {result.metrics["accuracy"] for result in results.values()} == {1}
