"""Chromium, and a JupyterLab on loopback. Set CHROMIUM if the browser is not on the PATH."""

import os
import shutil

import pytest
from lab import Notebook, Server
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    assert path, "these tests need Chromium: install it, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        # Nothing but loopback can be reached, so whatever works here needs no network.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=path, args=[offline])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="session")
def opened(browser, server):
    context = browser.new_context(viewport={"width": 1100, "height": 1500}, has_touch=True)
    notebook = Notebook(server, context.new_page())
    yield notebook
    notebook.kernel.stop_channels()
    context.close()


@pytest.fixture
def lab(opened):
    errors = []
    opened.page.on("pageerror", lambda error: errors.append(error))
    yield opened
    assert errors == []
