"""The widget in JupyterLab while its kernel is busy, and once it is gone."""

import pytest
from lab import eventually, keep_screenshot, press
from playwright.sync_api import expect

START = "env = Game2048(); env.reset(seed=1); widget = play(env, agents.Greedy())\n"
WAIT = """import os, time
while not os.path.exists("go on"): time.sleep(0.02)
os.remove("go on")"""


def expect_buttons(root, enabled):
    expect(root.get_by_role("button", disabled=False)).to_have_text(enabled)


@pytest.mark.parametrize("is_its_own_cell", [False, True])
def test_keys_are_dropped_while_a_cell_runs(is_its_own_cell, lab, server):
    if is_its_own_cell:
        lab.show("", count=0)
        lab.start(0, START + "display(widget)\n" + WAIT)
    else:
        lab.show(START + "widget")
        lab.start(1, WAIT)
    root = lab.page.locator(".g2048-root")
    try:
        expect(root).to_contain_text("The kernel is busy")
        expect_buttons(root, [])
        root.get_by_role("grid").click()
        lab.press(*"asdw")
        keep_screenshot(root, "busy")
    finally:
        (server.folder / "go on").touch()
    expect_buttons(root, ["New Game", "Hint", "Autoplay"])
    expect(root).not_to_contain_text("busy")
    lab.press("d")
    eventually(lambda: lab.value("env.replay().actions.tolist()"), lambda: [1])
    lab.expect_game(root)


def test_autoplay_waits_for_a_cell(lab, server):
    [root] = lab.show(START + "widget")
    press(root, "Autoplay")
    lab.start(1, "moves = env.moves\n" + WAIT)
    try:
        expect(root).to_contain_text("The kernel is busy")
        expect_buttons(root, ["Pause"])
    finally:
        (server.folder / "go on").touch()
    eventually(lambda: lab.value("env.moves > moves"), lambda: True)


def test_a_closed_widget_is_freed(lab):
    lab.show(START + "display(widget)")
    lab.run("import gc, weakref; kept = weakref.ref(widget); widget.close(); del widget")
    assert lab.run("gc.collect()", "kept() is None")


@pytest.mark.parametrize("end", ["restartKernel()", "changeKernel({name: 'python3'})"])
def test_a_game_whose_kernel_is_gone_says_so(end, lab):
    [root] = lab.show(START + "widget")
    press(root, "Autoplay")
    lab.page.evaluate(f"async () => {{ await {lab.PANEL}.sessionContext.{end}; }}")
    lab.connect()
    expect(root).to_contain_text("This game's kernel has stopped")
    expect_buttons(root, [])
    root.get_by_role("button", name="Autoplay").click(force=True)
    with lab.left_alone():
        lab.press(*"addx")
    expect(root.get_by_role("button", name="Autoplay")).to_be_visible()
    keep_screenshot(root, "gone")


def test_a_game_that_sends_nothing_also_learns_of_a_restart(lab):
    [root] = lab.show(START + "widget")
    expect_buttons(root, ["New Game", "Hint", "Autoplay"])
    lab.page.evaluate(f"async () => {{ await {lab.PANEL}.sessionContext.restartKernel(); }}")
    lab.connect()
    expect(root).to_contain_text("This game's kernel has stopped")


def test_an_untrusted_notebook_shows_the_captioned_picture(lab):
    lab.show(START + "widget")
    lab.page.evaluate(f"() => {{ {lab.PANEL}.content.model.cells.get(0).trusted = false; }}")
    picture = lab.page.locator(".jp-OutputArea img")
    still = "base64.b64encode(widget._repr_mimebundle_()[0]['image/png']).decode()"
    assert picture.get_attribute("src").strip().endswith(lab.run("import base64", still))
    keep_screenshot(picture, "untrusted")
