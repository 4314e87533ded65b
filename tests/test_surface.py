"""Nothing is public by accident, and everything public is explained."""

import ast
import graphlib
import inspect
import pkgutil

import pytest
from helpers import ROOT

import game2048
from game2048 import agents

PACKAGE = ROOT / "python" / "game2048"
PUBLIC = {
    name: getattr(module, name)
    for module in (game2048, agents)
    for name in module.__all__
    if name != "__version__"
}


@pytest.mark.parametrize("module", [game2048, agents], ids=lambda module: module.__name__)
def test_a_module_shows_only_what_it_lists(module):
    files = {each.name for each in pkgutil.iter_modules(module.__path__)}
    shown = {name for name in {*vars(module), *files} if not name.startswith("_")}
    assert shown - {"sb3", "tianshou"} == set(module.__all__) - {"__version__"}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_has_a_docstring(name):
    assert PUBLIC[name].__doc__
    ours = [
        each
        for each in getattr(PUBLIC[name], "__mro__", ())
        if each.__module__.startswith("game2048")
    ]
    members = [item for each in ours for item in vars(each).items() if not item[0].startswith("_")]
    bare = [
        key
        for key, member in members
        if (inspect.isroutine(member) or inspect.isdatadescriptor(member)) and not member.__doc__
    ]
    assert bare == []


def imported_by(path):
    """The package's files that a file imports from, at any point of it."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            candidates = [base, *(base / alias.name for alias in node.names)]
            files = [file for each in candidates if (file := each.with_suffix(".py")).exists()]
            yield from files or ([base / "__init__.py"] if node.module and base.is_dir() else [])


def test_imports_run_one_way():
    graph = {path: set(imported_by(path)) for path in PACKAGE.rglob("*.py")}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)

    forbidden = {
        "simd": ["env", "game2048", "match3", "agents", "python"],
        "env": ["game2048", "match3", "agents", "python"],
        "game2048": ["match3", "agents", "python"],
        "match3": ["game2048", "agents", "python"],
        "agents": ["python"],
    }
    for folder, above in forbidden.items():
        for path in (ROOT / "src" / folder).rglob("*.rs"):
            text = path.read_text(encoding="utf-8")
            assert [name for name in above if f"crate::{name}::" in text] == [], path
            assert "pyo3" not in text
