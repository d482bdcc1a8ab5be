"""Every `python` block and every `$ ` line of a `console` block in the manual runs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FIRST_STEPS = ("README.md", "tutorial.md")
"""A newcomer compares line by line, so on these pages each line that is shown must be printed."""
RUNNER = """
def _run(command, shown):
    import subprocess
    done = subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True)
    assert all(line in done.stdout for line in shown if line != "..."), done
"""


def script(page):
    """The page as one Python program, so that its blocks share their variables and files."""
    lines = [RUNNER]
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            lines.append(block)
            continue
        for command, output in COMMAND.findall(block):
            shown = output.splitlines() if page.name in FIRST_STEPS else []
            lines.append(f"_run({command!r}, {shown!r})")
    return "\n".join(lines)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text(encoding="utf-8"))], ids=lambda p: p.name
)
def test_the_commands_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "models", tmp_path / "models")
    (tmp_path / "page.py").write_text(script(page), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, input=""
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
