"""The notebooks run, in a real kernel, and their own assertions hold."""

import re

import nbformat
import pytest
from helpers import ROOT
from nbclient import NotebookClient


def is_result(output):
    """A call that takes over a second also shows a progress bar, which depends on the machine."""
    return "data" in output and not re.match(r"[\w .]+: +0%\|", output["data"]["text/plain"])


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_and_is_stored_with_small_static_outputs(path, tmp_path):
    notebook = nbformat.read(path, 4)
    stored = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = {kind for output in stored for kind in output.get("data", {})}
    assert kinds == {"image/png", "text/plain"}
    assert path.stat().st_size < 300_000

    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    fresh = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum(map(is_result, fresh)) == sum("data" in output for output in stored)
