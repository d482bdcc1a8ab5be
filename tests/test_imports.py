"""Imports point one way, and nothing heavy is loaded before it is needed."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import pysym

ROOT = Path(__file__).parent.parent
LEARNERS = {"frames", "labels", "lessons", "sequences", "tables", "tasks", "textgames", "worlds"}
# Lowest first. A part may import from its own layer and from those before it.
LAYERS = [
    {"asp", "deadline", "errors", "files", "progress", "prolog", "wordnet"},
    {"logic"},
    {"solvers"},
    {"core"},
    {"induce", "relational", "sentences", "tabular"},
    {"las"},
    {"envs"},
    {"baselines"},
    {*LEARNERS, "databases"},
    {"bench", "evaluation"},
    {"cli"},
    {"__init__", "__main__"},
]
LEVEL = {part: level for level, layer in enumerate(LAYERS) for part in layer}
# Their classes have methods, such as `str(rule)` and `theory.query`, that call up when first used.
FACADES = {"pysym/logic/terms.py", "pysym/core/theory.py"}
HEAVY = {"clingo", "janus_swi", "torch", "gymnasium", "minigrid", "textworld", "arcengine", "numpy"}


def modules_named(node):
    """What a statement imports, or a call of `require` or `import_module` does."""
    match node:
        case ast.Import(names=names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module=module, names=names):
            assert not node.level, "imports are absolute"
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Call(func=ast.Name("require" | "import_module"), args=[ast.Constant(name), *_]):
            return [name]
    return []


@pytest.fixture(scope="module")
def imports():
    """(importing part, imported module, file:line), including imports inside functions."""
    found = []
    for folder in ("pysym", "envs", "baselines"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            file = path.relative_to(ROOT)
            part = file.with_suffix("").parts[folder == "pysym"]
            assert part in LEVEL, f"give {part} a layer"
            for node in ast.walk(ast.parse(path.read_bytes())):
                found += [(part, name, f"{file}:{node.lineno}") for name in modules_named(node)]
    return found


@pytest.fixture(scope="module")
def edges(imports):
    """(importing part, imported part, file:line)."""
    own = [(part, name.split("."), place) for part, name, place in imports]
    return [
        (part, name[1] if name[1] in LEVEL else "__init__", place)
        for part, name, place in own
        if name[0] == "pysym" and name[1:] and name[1] != part
    ]


def test_no_part_imports_from_a_layer_above_it(edges):
    assert len(edges) > 100
    upward = [place for part, used, place in edges if LEVEL[used] > LEVEL[part]]
    assert [place for place in upward if place.partition(":")[0] not in FACADES] == []


def test_parts_of_one_layer_form_no_cycle(edges):
    graph = TopologicalSorter()
    for part, used, _ in edges:
        if LEVEL[part] == LEVEL[used]:
            graph.add(part, used)
        else:
            graph.add(part)
    assert set(graph.static_order()) >= LEARNERS


def test_environments_hold_no_learning(edges):
    assert [place for part, used, place in edges if part == "envs" and used == "core"] == []


def test_only_the_solver_wrappers_touch_a_solver(imports):
    users = {part for part, name, _ in imports if name.split(".")[0] in ("clingo", "janus_swi")}
    assert users == {"solvers"}


def loaded_by(code):
    program = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_importing_pysym_loads_nothing_else():
    loaded = loaded_by("import pysym")
    assert not loaded & HEAVY
    assert {name for name in loaded if name.startswith("pysym")} == {"pysym"}


def test_reading_a_model_loads_no_solver_or_environment():
    model = ROOT / "tests/fixtures/format-1/solve.json"
    assert not loaded_by(f"import pysym; print(pysym.load({str(model)!r}))") & HEAVY


@pytest.mark.parametrize("name", dir(pysym))
def test_each_public_name_is_there_and_in_the_reference(name):
    assert getattr(pysym, name).__name__ == name
    assert f"`pysym.{name}" in (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_no_modules_import_each_other_in_a_circle(imports):
    homes = {
        ".".join(("pysym", *file.with_suffix("").parts[file.parts[0] == "pysym" :])): str(file)
        for file in {Path(place.partition(":")[0]) for _, _, place in imports}
    }
    graph = TopologicalSorter()
    for _, name, place in imports:
        used = homes.get(name) or homes.get(name.rpartition(".")[0])
        if used and (user := place.partition(":")[0]) not in FACADES:
            graph.add(user, used)
    assert len(list(graph.static_order())) > 100


def test_no_class_name_means_two_things():
    names = [
        node.name
        for folder in ("pysym", "envs", "baselines")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    ]
    assert [name for name, count in Counter(names).items() if count > 1] == []
