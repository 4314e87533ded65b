"""Nothing is public by accident, and everything public is explained."""

import ast
import graphlib
import inspect
import pkgutil
import re

import pytest
from helpers import ROOT

import game2048
from game2048 import agents, text

PACKAGE = ROOT / "python" / "game2048"
PUBLIC = {
    name: getattr(module, name)
    for module in (game2048, agents, text)
    for name in module.__all__
    if name != "__version__"
}


@pytest.mark.parametrize("module", [game2048, agents, text], ids=lambda module: module.__name__)
def test_a_module_shows_only_what_it_lists(module):
    files = {each.name for each in pkgutil.iter_modules(module.__path__)}
    shown = {name for name in {*dir(module), *files} if not name.startswith("_")}
    assert shown - {"jax", "openenv", "sb3", "tianshou", "trl"} == set(module.__all__) - {
        "__version__"
    }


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


def named_from_the_root(source):
    """The first part of each path that begins at `crate`, also inside `crate::{a::b, c}`."""
    names = set(re.findall(r"\bcrate::(\w+)", source))
    for group in re.findall(r"\bcrate::\{(.*?)\};", source, re.DOTALL):
        while "{" in group:
            group = re.sub(r"\{[^{}]*\}", "", group)
        names |= set(re.findall(r"(?:^|,)\s*(\w+)", group))
    return names


def test_the_check_of_the_layers_reads_grouped_imports():
    source = "use crate::{\n    env::{Game, view::View},\n    Size,\n};\nlet _ = crate::rng::mix;"
    assert named_from_the_root(source) == {"env", "Size", "rng"}


def test_the_engines_imports_run_one_way():
    folders = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
    games = folders - {"simd", "env", "agents", "python"}
    allowed = {"simd": set(), "env": {"simd"}, "agents": folders - {"python"}}
    allowed |= {game: {"simd", "env"} for game in games}
    # The root exports names from the layers, and a name counts as the layer that it comes from.
    exports = re.findall(r"pub use (\w+)::(.*?);", (ROOT / "src/lib.rs").read_text("utf-8"), re.S)
    homes = {name: home for home, names in exports for name in re.findall(r"\w+", names)}
    for folder, below in allowed.items():
        for path in (ROOT / "src" / folder).rglob("*.rs"):
            source = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
            used = {homes.get(name, name) for name in named_from_the_root(source)}
            assert used & folders <= below | {folder}, path
            assert "pyo3" not in source
