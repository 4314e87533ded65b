"""The notebooks run in a real kernel, their stored outputs are current, and their links work."""

import base64
import io
import re
import runpy
import shutil
import zlib

import nbformat
import pytest
from helpers import ROOT
from lab import Server
from PIL import Image
from playwright.sync_api import expect

TOOL = runpy.run_path(ROOT / "tools/refresh_notebooks.py")


def outline(output):
    """What no timing or score changes: the words, and the foot of a board with its caption."""
    data = output.get("data", {})
    text = re.sub(r"\d [mun]?s\b", "", output.get("text") or data["text/plain"])
    found = {"kinds": set(data), "words": set(re.findall(r"\b[A-Za-z_]{2,}\b", text))}
    if "image/png" in data and not text.startswith("<Figure"):
        image = Image.open(io.BytesIO(base64.b64decode(data["image/png"])))
        foot = image.crop((0, image.height - 56, *image.size))
        found["picture"] = image.size, zlib.crc32(foot.tobytes())
    return found


def outlines(notebook):
    return [[outline(output) for output in cell.get("outputs", [])] for cell in notebook.cells]


@pytest.mark.parametrize("path", TOOL["NOTEBOOKS"], ids=lambda path: path.name)
def test_a_notebook_runs_and_its_stored_outputs_are_current(path):
    stored, fresh = outlines(nbformat.read(path, 4)), outlines(TOOL["refreshed"](path))
    assert stored == fresh, "run `make refresh-notebooks`"
    assert {kind for cell in stored for output in cell for kind in output["kinds"]} == {
        "image/png",
        "text/plain",
    }
    assert path.stat().st_size < 300_000


def test_under_make_notebooks_a_link_opens_the_docs(browser, tmp_path):
    for folder in ("notebooks", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    [arguments] = re.findall(r"jupyter lab (.*)", (ROOT / "Makefile").read_text())
    with Server(tmp_path, *arguments.split()) as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}?token={server.token}")
        page.get_by_text("5-your-own-network.ipynb").dblclick(timeout=120_000)
        page.get_by_role("link", name="the manual").click(timeout=120_000)
        title = (ROOT / "docs/own-network.md").read_text().splitlines()[0].removeprefix("# ")
        expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text(title)
