import pytest


@pytest.fixture
def folder(tmp_path):
    """Write a task whose target holds of a and b, and not of c."""

    def write(bk, **others):
        files = {"bk.pl": bk, "exs.pl": "pos(f(a)). pos(f(b)).\nneg(f(c)).\n"}
        files |= {name.replace("__", "/").replace("_", "."): text for name, text in others.items()}
        for name, text in files.items():
            path = tmp_path / "task" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("TASK", str(tmp_path / "task")), "utf-8")
        return tmp_path / "task"

    return write
