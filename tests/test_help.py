"""`--help` and the reference cover every option, and the examples in `--help` are valid."""

import argparse
import re
import shlex
from importlib import import_module

import pytest

from pysym.cli.main import COMMANDS, main


@pytest.fixture(params=COMMANDS)
def parser(request):
    module = import_module(f"pysym.cli.{request.param}")
    parser = argparse.ArgumentParser(prog=request.param, description=module.__doc__, add_help=False)
    module.configure(parser)
    return parser


def arguments(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from arguments(command)
        elif action.dest != "help":
            yield action


def test_every_option_has_help_and_is_in_the_reference(parser, root):
    page = (root / "docs/cli.md").read_text(encoding="utf-8")
    sections = {text.split("\n")[0]: text for text in page.split("\n## ")}
    named = re.findall(r"`(-[\w-]+)", sections[parser.prog] + sections["Shared options"])
    assert [action.dest for action in arguments(parser) if not action.help] == []
    options = {option for action in arguments(parser) for option in action.option_strings}
    assert options - set(named) == set()


def test_the_help_leads_with_examples(parser, capsys):
    with pytest.raises(SystemExit):
        main([parser.prog, "--help"])
    usage, *lines = capsys.readouterr().out.splitlines()
    assert usage.endswith("[options]")
    assert "examples:" in lines[:8]


def test_the_examples_parse_and_their_files_exist(parser, root):
    examples = re.findall(
        rf"pysym {parser.prog}\b([^|\n]*)", parser.description.split("examples:")[1]
    )
    assert len(examples) >= 2
    for example in examples:
        words = shlex.split(example, comments=True)
        parser.parse_args(words)
        paths = [word.rstrip("/") for word in words if word.startswith("examples/")]
        assert all(any(root.glob(path)) for path in paths)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve examples/birds.lp --detail 2", "--detail is for tables, not for tasks"),
        ("solve examples/tables/rents.csv --target rent --max-body 1", "--max-body is for tasks"),
        ("solve --sequence 1,2,3 --dump d.lp", "--dump is for tasks, not for sequences"),
        ("learn pysym/KeyGoal-v0 --lift none", "--lift is for text games, not for worlds"),
        ("play world.json pysym/KeyGoal-v0 --game a", "--game is for frames, not for worlds"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(line, cause, root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    assert main(line.replace("world.json", "tests/fixtures/format-1/world.json").split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("line", ["bench --pres small", "learn x --encoding latin1"])
def test_no_option_stands_for_a_longer_one(line, capsys):
    with pytest.raises(SystemExit):
        main(line.split())
    assert "unrecognized arguments" in capsys.readouterr().err
