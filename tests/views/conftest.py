"""Chromium, and a JupyterLab on loopback. Set CHROMIUM if the browser is not on the PATH."""

import os
import shutil

import pytest
from lab import Server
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
