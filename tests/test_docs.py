"""The examples in the docs run, and their own assertions hold."""

import ast
import re

import pytest
from helpers import ROOT, python_blocks, shrink_expert

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(path):
    text = path.read_text(encoding="utf-8")
    # tests/trainers, tests/views, tests/jit and tests/llm run these pages'.
    elsewhere = ("training.md", "own-network.md", "playing.md", "jax.md", "language-models.md")
    return [] if path.name in elsewhere else python_blocks(text)


@pytest.mark.parametrize("path", [p for p in PAGES if examples(p)], ids=lambda p: p.name)
def test_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shrink_expert(monkeypatch, tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(path):
        exec(compile(example, path.name, "exec"), namespace)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files(path):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [link for link in links if not (path.parent / link).exists()] == []


def anchors(path):
    """The anchors that GitHub gives a page's headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", path.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_headings(path):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", path.read_text(encoding="utf-8"))
    broken = [
        f"{page}#{anchor}"
        for page, anchor in links
        if anchor not in anchors(path.parent / (page or path.name))
    ]
    assert broken == []


def test_the_index_lists_exactly_the_public_names():
    """It reads the source, since some modules need libraries that are not installed here."""
    package, public = ROOT / "python", {}
    for path in [
        *package.glob("game2048/[!_]*.py"),
        *package.glob("game2048/[!_]*/__init__.py"),
        package / "game2048/__init__.py",
    ]:
        (listed,) = re.findall(r"(?ms)^__all__ = (\[.*?\])", path.read_text(encoding="utf-8"))
        module = ".".join(path.relative_to(package).with_suffix("").parts).removesuffix(".__init__")
        public[module] = set(ast.literal_eval(listed))
    public["game2048"] -= {"agents", "text"}
    _, *parts = re.split(r"(?m)^## `(.*)`", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    sections = zip(parts[::2], parts[1::2], strict=True)
    assert {name: set(re.findall(r"\[`(\w+)`\]", text)) for name, text in sections} == public
