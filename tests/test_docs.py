"""The examples in the docs and the notebooks run, and their own assertions hold."""

import json
import re

import pytest
from helpers import ROOT, python_blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def examples(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    # tests/trainers runs that page's.
    return [] if path.name == "training.md" else python_blocks(text)


@pytest.mark.parametrize(
    "path", [p for p in PAGES + NOTEBOOKS if examples(p)], ids=lambda p: p.name
)
def test_examples_run(path):
    namespace = {"__name__": "__main__"}
    for example in examples(path):
        exec(compile(example, path.name, "exec"), namespace)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files(path):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [link for link in links if not (path.parent / link).exists()] == []
