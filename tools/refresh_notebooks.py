"""Runs the notebooks that are named, or else all, and stores outputs that need no kernel."""

import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from game2048._common.files import replacing
from game2048._views.picture import WIDGET_VIEW

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))


def refreshed(path: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, 4)
    metadata = notebook.metadata.copy()
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True)
        client.execute(cwd=folder)
    notebook.metadata = metadata
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Whether a call shows a progress bar depends on the machine.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET_VIEW, None)
                output.get("metadata", {}).pop("game2048", None)
    return notebook


if __name__ == "__main__":
    for path in list(map(Path, sys.argv[1:])) or NOTEBOOKS:
        text = nbformat.writes(refreshed(path)) + "\n"
        with replacing(path) as file:
            file.write(text.encode())
        print(f"Refreshed {path.name}")
