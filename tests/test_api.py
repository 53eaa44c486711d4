"""What `import caromlab` offers, and the rules of the design that no linter holds."""

import ast
import doctest
import inspect
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

import caromlab as cl

ROOT = Path(__file__).parents[1]
SOURCE = [
    file
    for folder in ("envs", "agents", "streaming", "services")
    for file in sorted((ROOT / folder).rglob("*"))
    if file.suffix in (".py", ".js")
]
each_name = pytest.mark.parametrize("name", cl.__all__)


def test_the_import_loads_nothing_of_ours_and_no_large_library():
    script = (
        "import sys, caromlab; print(*(m for m in sys.modules if '.' not in m or 'carom' in m))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert {"numpy", "gymnasium", "polars", "caromlab.envs"} & set(loaded.split()) == set()
    assert "caromlab" in loaded.split()


@each_name
def test_every_parameter_and_result_is_described(name):
    public = getattr(cl, name)
    sections = dict(
        re.findall(r"^(\w+)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(public), re.M | re.S)
    )
    if inspect.isfunction(public):
        described = re.findall(
            r"\w+", " ".join(re.findall(r"^\S.*", sections.get("Parameters", ""), re.M))
        )
        assert set(inspect.signature(public).parameters) <= set(described)
        assert "Returns" in sections
    assert "Examples" in sections


@each_name
def test_every_example_gives_what_it_shows(name, tmp_path, monkeypatch, request):
    text = inspect.getdoc(getattr(cl, name))
    if re.search("plinko2022|bumper2016|jtap2025|CAROMLAB_DATA", text.partition("Examples\n")[2]):
        request.getfixturevalue("data")
    monkeypatch.chdir(tmp_path)
    stored = Path(shutil.copy(ROOT / "tests/formats/recording-v2.sqlite", "001.sqlite"))
    names = {"cl": cl, "np": np, "stored_recording": stored, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.DocTestRunner(optionflags=options).run(example)
    assert (result.failed, result.attempted > 0) == (0, True)


def test_the_reference_lists_every_name():
    page = (ROOT / "docs/guides/python.md").read_text(encoding="utf-8")
    assert [name for name in cl.__all__ if f"`{name}`" not in page] == []


def test_the_tutorial_notebook_runs_and_shows_its_results(data, tmp_path):
    notebook = nbformat.read(ROOT / "examples/tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        out["data"] for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out
    ]
    assert sum("image/png" in each for each in shown) >= 2
    assert sum("text/html" in each for each in shown) >= 5


def test_no_two_public_classes_share_a_name():
    names = Counter(
        name
        for file in SOURCE
        if file.suffix == ".py"
        for name in re.findall(r"^class (?!_)(\w+)", file.read_text(encoding="utf-8"), re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []


def code_of(file):
    """A file's code, without its docstrings and comments."""
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".js":
        return re.sub(r"//.*", "", text)
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


@pytest.mark.parametrize(
    ("names", "homes"),
    [
        ("plinko|bumper|collision", {"plinko", "bumper", "collision"}),
        ("eyelink|pylink", {"streaming"}),
    ],
    ids=["task", "tracker_outside_streaming"],
)
def test_shared_code_names_no(names, homes):
    found = {
        file.relative_to(ROOT).as_posix()
        for file in SOURCE
        if not homes & set(file.relative_to(ROOT).parts)
        and re.search(names, file.read_text(encoding="utf-8"), re.I)
        and re.search(names, code_of(file), re.I)
    }
    assert found == set()
