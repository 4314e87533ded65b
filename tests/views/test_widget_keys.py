"""Which keys the widgets take in JupyterLab, and which they leave to the notebook."""

import string

from lab import eventually, expect_picture
from playwright.sync_api import expect

START = "env = Game2048(record=True); env.reset(seed=1)\n"
# JupyterLab's one-key shortcuts, with those that need two presses.
UNUSED = [*(key for key in string.ascii_lowercase if key not in "wasdu"), *"i001"]
UNUSED += ["Shift+M", "Shift+J", "Shift+B", "Shift+Z"]


def click_on(lab, part, **offset):
    """With the mouse itself, which does not ask whether the part is enabled."""
    box = part.bounding_box()
    x, y = offset.get("x", box["width"] / 2), offset.get("y", box["height"] / 2)
    lab.page.mouse.click(box["x"] + x, box["y"] + y)


def test_no_plain_key_reaches_the_notebook(lab):
    code = "display(play(env), play(Match3()), env.replay())"
    for root in lab.show(START + code, count=3):
        root.get_by_role("grid").click()
        with lab.left_alone():
            lab.press(*UNUSED, *"addsw", "Enter", "Space", "ArrowDown", "Shift+ArrowDown")


def test_the_games_keys_play_wherever_the_last_click_was(lab):
    [root] = lab.show(START + "play(env, agents.Greedy())")
    menu = root.get_by_label("Speed")
    places = [
        lambda: click_on(lab, root.get_by_role("button", name="Undo", disabled=True)),
        lambda: click_on(lab, root.locator("[data-counter=score]")),
        lambda: click_on(lab, root.locator(".g2048-board"), x=2),
        lambda: click_on(lab, root, x=4),
        lambda: click_on(lab, root.locator(".g2048-note")),
        lambda: click_on(lab, root.get_by_role("button", name="Hint")),
        lambda: (click_on(lab, menu), lab.press("Enter")),
    ]
    for click in places:
        lab.run("env.reset(seed=1)")
        lab.expect_game(root)
        lab.page.locator(".jp-Cell .cm-content").nth(1).click()
        click()
        with lab.left_alone():
            lab.press("Space", "x", "ArrowLeft", *"sd")
            eventually(lambda: lab.value("env.replay().actions.tolist()"), lambda: [3, 2, 1])
    expect(menu).to_have_value("5")


def test_the_controls_work_from_the_keyboard(lab):
    [root] = lab.show(START + "env.step(3); play(env, agents.Greedy())")
    root.get_by_role("grid").click()
    with lab.left_alone():
        lab.press("Shift+Tab", "Shift+Tab", "Space")
        expect(root.get_by_role("button", name="Undo", disabled=True)).to_be_focused()
        lab.press("x", *["Tab"] * 5, "ArrowDown", "x")
        expect(root.get_by_label("Speed")).to_have_value("10")
        assert lab.value("env.moves") == 0
        lab.press("a")
        eventually(lambda: lab.value("env.moves"), lambda: 1)


def test_a_players_keys_work_after_a_click_on_its_scrubber(lab):
    [root] = lab.show(START + "for n in range(8): env.step(n % 4)\nenv.replay()")
    root.get_by_role("slider").click()
    with lab.left_alone():
        lab.press("x", "Home", "ArrowRight")
        board, score = lab.value("(env.replay().boards[1].tolist(), int(env.replay().scores[1]))")
        expect_picture(root, lambda: board, lambda: score)
        lab.press("Space")
        lab.expect_game(root)


def test_the_notebook_keeps_saving_running_and_escape(lab):
    [root] = lab.show("play(Match3(gravity=True))")
    root.get_by_role("grid").click()
    is_dirty = f"{lab.PANEL}.context.model.dirty"
    lab.page.evaluate(f"{is_dirty} = true")  # an autosave may have just come
    lab.press("Control+s")
    lab.page.wait_for_function(f"!{is_dirty}")

    lab.press("Escape")
    expect(root.locator("[aria-selected=true]")).to_have_count(0)
    expect(root.get_by_role("grid")).to_be_focused()
    lab.press("Escape", "j")
    lab.page.wait_for_function(f"{lab.PANEL}.content.activeCellIndex === 1")

    root.get_by_role("grid").click()
    runs = lab.value("get_ipython().execution_count")
    lab.press("Shift+Enter")
    eventually(lambda: lab.value("get_ipython().execution_count"), lambda: runs + 1)
    lab.page.wait_for_function(f"{lab.PANEL}.content.activeCellIndex === 1")


def test_ctrl_z_undoes_a_move_and_leaves_the_code_alone(lab):
    code = "play_it = play(env); env.step(3); env.step(2); display(play_it, env.replay())"
    game, player = lab.show(START + code, count=2)
    for root in (game, player):
        root.get_by_role("grid").click()
        with lab.left_alone():
            lab.press("Control+z", "Control+Shift+z", "Control+y")
            eventually(lambda: lab.value("env.replay().actions.tolist()"), lambda: [3])
