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


SLOW = f"""def slow(obs, mask):
    open("thinking", "w").close()
    exec({WAIT!r})
    return mask.argmax(1)
env = Game2048(); env.reset(seed=1); play(env, slow)"""


def ask_slow_agent(lab, button):
    (lab.server.folder / "thinking").unlink(missing_ok=True)
    [root] = lab.show(SLOW)
    expect_buttons(root, ["New Game", "Hint", "Autoplay"])
    press(root, button)
    eventually((lab.server.folder / "thinking").exists, lambda: True)
    return root


def test_a_slow_hint_shows_and_keys_meanwhile_are_dropped(lab, server):
    root = ask_slow_agent(lab, "Hint")
    try:
        expect(root).to_contain_text("The agent is thinking")
        lab.press(*"asdw")
        keep_screenshot(root, "thinking")
    finally:
        (server.folder / "go on").touch()
    expect(root.locator("[data-best=true]")).to_be_visible()
    lab.press("d")
    eventually(lambda: lab.value("env.replay().actions.tolist()"), lambda: [1])


def test_an_interrupt_stops_autoplay_and_it_can_start_again(lab):
    root = ask_slow_agent(lab, "Autoplay")
    lab.page.evaluate(f"{lab.CONNECTION}.interrupt()")
    expect(root).to_contain_text("interrupted")
    expect_buttons(root, ["New Game", "Hint", "Autoplay"])
    lab.run("slow.__code__ = (lambda obs, mask: mask.argmax(1)).__code__")
    press(root, "Autoplay")
    eventually(lambda: lab.value("env.moves") > 1, lambda: True)


def test_autoplay_goes_on_after_a_reconnect_that_loses_an_answer(lab):
    [root] = lab.show(START + "widget")
    lab.run("widget.send = lambda reply: globals().update(lost=reply); lost = None")
    press(root, "Autoplay")
    eventually(lambda: lab.value("lost is not None"), lambda: True)
    lab.page.evaluate(f"{lab.CONNECTION}.reconnect()")
    lab.run("del widget.send; moves = env.moves")
    eventually(lambda: lab.value("env.moves > moves + 2"), lambda: True)
    press(root, "Pause")
    lab.expect_game(root)


WATCHERS = "len(game2048._envs.single._WATCHERS[id(env)])"


def test_only_widgets_that_are_shown_watch_their_game(lab):
    lab.run("env = Game2048()")
    for _ in range(3):
        [root] = lab.show("widget = play(env); widget")
    lab.run("env.step(env.legal_actions()[0])")
    lab.expect_game(root)
    assert lab.value(WATCHERS) == 1
    lab.show("", count=0)
    eventually(lambda: lab.value(WATCHERS), lambda: 0)


def test_widgets_of_one_game_all_follow_it(lab):
    lab.show(START + "widget")
    lab.start(1, "play(env)")
    roots = lab.page.locator(".g2048-root")
    try:
        expect(roots).to_have_count(2)
        eventually(lambda: lab.value(WATCHERS), lambda: 2)
        roots.last.get_by_role("grid").press("d")
        eventually(lambda: lab.value("env.moves"), lambda: 1)
        for root in roots.all():
            lab.expect_game(root)
    finally:
        lab.start(1, "")


def test_a_saved_notebook_has_its_widgets_with_their_kernel_and_pictures_without(lab):
    bar = "with game2048._common.progress.ProgressBar('working', 1, delay=0) as bar: bar.update(0)"
    lab.show(f"{START}{bar}\ndisplay(env.replay()); widget", count=2)
    outputs, roots = lab.page.locator(".jp-OutputArea").first, lab.page.locator(".g2048-root")

    def save_and_reload():
        lab.page.evaluate(f"{lab.PANEL}.context.save()")
        lab.page.reload()
        lab.connect()

    save_and_reload()
    expect(roots).to_have_count(2)
    expect_buttons(roots.last, ["New Game", "Hint", "Autoplay"])
    roots.last.get_by_role("grid").press("d")
    eventually(lambda: lab.value("env.moves"), lambda: 1)

    lab.page.evaluate(f"async () => {{ await {lab.PANEL}.sessionContext.restartKernel(); }}")
    save_and_reload()
    expect(outputs.locator("img")).to_have_count(2)
    expect(outputs).to_contain_text("working: 100%")
    expect(outputs).not_to_contain_text("widget")
    keep_screenshot(outputs, "reopened")
