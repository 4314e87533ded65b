"""A real notebook in a real browser, and a side door to its kernel."""

import ast
import contextlib
import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
from jupyter_client import BlockingKernelClient
from playwright.sync_api import expect

from game2048._views.palette import THEMES

expect.set_options(timeout=30_000)

# What eyes and what screen readers are shown, each as rows of values.
READ_BOARD = """root => {
  const rows = [...root.querySelectorAll("[role=row]")].map(row => [...row.children]);
  const shapes = SHAPES;
  const number = text => (text.startsWith("2^") ? 2 ** text.slice(2) : Number(text) || 0);
  const value = text => (shapes.includes(text) ? shapes.indexOf(text) : number(text));
  if (root.querySelector("[data-moving]")) return "moving";
  const tiles = [...root.querySelectorAll(".g2048-tile")];
  const over = cell => {
    const { x, y } = cell.getBoundingClientRect();
    const near = box => Math.hypot(box.x - x, box.y - y) < 2;
    const face = tiles.find(tile => near(tile.getBoundingClientRect()))?.firstChild;
    return face?.dataset.kind ?? face?.textContent ?? "";
  };
  return [over, cell => cell.ariaLabel].map(read => rows.map(row => row.map(read).map(value)));
}""".replace("SHAPES", json.dumps([look.shape for look in THEMES["match3"].looks]))


def eventually(read, wanted):
    deadline = time.monotonic() + 30
    while (found := read()) != wanted():
        assert time.monotonic() < deadline, f"{found} is not {wanted()}"
        time.sleep(0.05)
    return found


def expect_picture(root, board, score):
    """`board` and `score` are functions, since the game may still be moving."""

    def read():
        return root.evaluate(READ_BOARD), root.locator("[data-counter=score]").text_content()

    eventually(read, lambda: ([board()] * 2, f"{score():,}"))


def press(root, name):
    root.get_by_role("button", name=name).click()


def keep_screenshot(root, name):
    if folder := os.environ.get("SCREENSHOTS"):
        root.screenshot(path=f"{folder}/{name}.png", animations="disabled")


class Server:
    def __init__(self, folder, *arguments):
        self.folder, self.arguments, self.token = folder, arguments, secrets.token_hex()

    def __enter__(self):
        places = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
        settings = ["--ServerApp.ip=127.0.0.1", "--ServerApp.port=0", "--ServerApp.allow_root=True"]
        settings += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
        settings += [
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        variables = {name: str(self.folder / name) for name in places} | {
            "JUPYTER_TOKEN": self.token
        }
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", "--no-browser", *settings, *self.arguments],
                cwd=self.folder,
                env=os.environ | variables,
                stdout=log,
                stderr=log,
            )
        self.runtime = self.folder / "JUPYTER_RUNTIME_DIR"
        try:
            eventually(lambda: any(self.runtime.glob("jpserver-*-open.html")), lambda: True)
        except AssertionError:
            self.__exit__()
            raise AssertionError((self.folder / "log").read_text()) from None
        self.url = json.loads(next(self.runtime.glob("jpserver-*.json")).read_text())["url"]
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)


class Notebook:
    """One page for all tests. `show` replaces its first cell and runs it."""

    PANEL = "jupyterapp.shell.currentWidget"
    CONNECTION = f"{PANEL}.sessionContext.session.kernel"

    def __init__(self, server, page):
        cells = [nbformat.v4.new_code_cell(f"# {number}") for number in range(40)]
        kernel = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}),
            server.folder / "test.ipynb",
        )
        self.server, self.page, self.kernel = server, page, None
        page.goto(f"{server.url}doc/tree/test.ipynb?token={server.token}")
        self.connect()

    def connect(self):
        """Opens the side door to the kernel that the page now has."""
        if self.kernel:
            self.kernel.stop_channels()
        server, page = self.server, self.page
        kernel = f"window.{self.PANEL}?.sessionContext?.session?.kernel".replace("app.", "app?.")
        page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=120_000)
        self.kernel = BlockingKernelClient()
        self.kernel.load_connection_file(
            server.runtime / f"kernel-{page.evaluate(kernel + '.id')}.json"
        )
        self.kernel.start_channels(iopub=False, stdin=False, hb=False, control=False)
        self.run("import game2048; from game2048 import Game2048, Match3, agents, play")

    def run(self, code, expression="None"):
        """Runs `code` in the kernel, behind the page's back, and gives `expression`'s value."""
        wanted = {"value": f"repr({expression})"}
        # A silent request is no cell, so the widget drops no key for it.
        reply = self.kernel.execute(
            code, silent=True, user_expressions=wanted, reply=True, timeout=120
        )["content"]
        assert reply["status"] == "ok", reply
        return ast.literal_eval(
            ast.literal_eval(reply["user_expressions"]["value"]["data"]["text/plain"])
        )

    def value(self, expression):
        return self.run("", expression)

    def start(self, cell, code):
        """Replaces a cell and runs it, without waiting for its end."""
        self.page.evaluate(
            f"""([cell, code]) => {{
              {self.PANEL}.content.activeCellIndex = cell;
              {self.PANEL}.content.activeCell.model.sharedModel.setSource(code);
              window.running = jupyterapp.commands.execute("notebook:run-cell");
            }}""",
            [cell, code],
        )

    def show(self, code, count=1):
        """The roots of the widgets that the code shows."""
        self.start(0, code)
        self.page.evaluate("async () => { await running; }")
        roots = self.page.locator(".g2048-root")
        expect(roots).to_have_count(count)
        return roots.all()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @contextlib.contextmanager
    def left_alone(self):
        """Checks that JupyterLab runs no command meanwhile, and that the notebook stays put."""
        state = f"""[{self.PANEL}.content.model.toJSON().cells.map(cell => cell.source),
                     {self.PANEL}.content.activeCellIndex, {self.PANEL}.content.mode,
                     document.querySelector('.jp-WindowedPanel-outer').scrollTop]"""
        before = self.page.evaluate(state)
        self.page.evaluate(
            """() => {
              window.commands = [];
              window.noteCommand ??= (_, { id }) => commands.push(id);
              jupyterapp.commands.commandExecuted.connect(noteCommand);
            }"""
        )
        yield
        self.page.wait_for_timeout(100)  # JupyterLab holds a shortcut back, and scrolls smoothly
        after, commands = self.page.evaluate(state), self.page.evaluate("commands")
        assert (after, commands) == (before, []), f"{commands} ran, and {before} became {after}"

    def expect_game(self, root, env="env"):
        expect_picture(
            root, lambda: self.value(f"{env}.board.tolist()"), lambda: self.value(f"{env}.score")
        )
