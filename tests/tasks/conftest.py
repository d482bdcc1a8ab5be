import pytest


@pytest.fixture
def task(tmp_path):
    """Write a task folder from keyword arguments such as `bk_pl="..."`."""

    def write(**files):
        folder = tmp_path / "task"
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / name.replace("_", ".")).write_text(text, encoding="utf-8")
        return folder

    return write


@pytest.fixture
def labelled():
    """Examples as text, from a mapping of atoms to their truth."""
    return lambda truth: "".join(f"{'pos' if t else 'neg'}({atom}).\n" for atom, t in truth.items())


@pytest.fixture
def rules():
    """A theory's rules as sorted text."""
    from pysym.logic.printer import format_rule

    return lambda theory: sorted(
        format_rule(scored.rule, theory.dialect) for scored in theory.rules
    )
