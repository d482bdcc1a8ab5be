import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from PIL import Image

from pysym import Theory
from pysym.cli.main import main
from pysym.core.theory import ScoredRule
from pysym.logic.parser import parse_rule

pytest.importorskip("matplotlib")
pytest.importorskip("jinja2")

NASTY = "<script>alert(1)</script>'$\\x{$ & {{7*7}}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)
        pictures = re.findall(r"base64,([^\"]+)", html)
        self.charts = [ElementTree.fromstring(b64decode(picture)) for picture in pictures]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def report(tmp_path, monkeypatch):
    def write(records, *words):
        monkeypatch.chdir(tmp_path)
        for each in records:
            each.save(tmp_path / "runs")
        assert main(["report", *words]) == 0
        return Page((tmp_path / "report.html").read_text())

    return write


def test_users_text_stays_text_and_the_page_needs_nothing_else(report, record):
    rule = ScoredRule(parse_rule('p("<img src=x>").', "asp"), 1, 1, 0, NASTY)
    names = dict.fromkeys(("suite", "table", "task", "note", "machine"), NASTY)
    figures = {"metrics": {NASTY: 1}, "curves": {NASTY: [(0, 1), (1, 2)]}}
    theory = Theory((rule,), "ilp").to_data()
    page = report(
        [record(**names, **figures, learner=name, theory=theory) for name in (NASTY, "_\x01")]
    )
    assert "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert 'p("<img src=x>").' in page.text
    assert NASTY in page.text
    assert len(page.charts) == 2
    for chart in page.charts:
        assert NASTY in "".join(chart.itertext())


def test_sizes_make_a_scaling_curve_which_is_the_best_chart(report, record, tmp_path):
    runs = [record(table="other", task=task) for task in "ab"]
    for size in 5, 12, 8:
        runs.append(record(table="sizes", task=f"{size}x{size}"))
        runs.append(record(table="sizes", task=f"{size}x{size}", learner="net", control=True))
    report(runs, "--chart", "best.svg")
    words = set(ElementTree.parse(tmp_path / "best.svg").getroot().itertext())
    assert {"sizes", "size", "12x12", "net, 3 parameters"} <= words
    report([], "--chart", "other.png", "--table", "other")
    assert Image.open(tmp_path / "other.png").format == "PNG"


def test_long_tables_are_summed_up_and_gaps_do_no_harm(report, record):
    runs = [record(task=f"t{k}", metrics={"accuracy": k % 2}) for k in range(22)]
    runs += [
        record(task="none", metrics={}),
        record(task="nan", metrics={"accuracy": float("nan")}),
    ]
    assert "Mean accuracy over 22 tasks: l 0.500." in report(runs).text


def test_bad_requests_are_named(cli, record, tmp_path):
    assert "holds no runs" in cli("report").stderr
    record(table="gridworld").save(tmp_path / "runs")
    assert "--chart FILE.png" in cli("report", "--chart", "a.bmp").stderr
    done = cli("report", "--chart", "a.png", "--table", "gridwrld")
    assert (done.returncode, "did you mean gridworld" in done.stderr) == (2, True)
    assert not (tmp_path / "a.png").exists()
