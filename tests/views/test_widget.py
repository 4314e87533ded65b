"""The widgets in JupyterLab, each time checked against the Python game.

Screenshots go to the folder in SCREENSHOTS, if that is set.
"""

import pytest
from helpers import ONE_MOVE_LEFT, board_of
from lab import eventually, expect_picture, keep_screenshot, press
from playwright.sync_api import expect

import game2048

SEEDED = "env = Game2048({}); env.reset(seed=1)\n"
FROM_BOARD = "env = Game2048(); env.reset(seed=0, options={{'board': {}}})\n"
ACTIONS = "env.replay().actions.tolist()"


def legal_ones(actions):
    env = game2048.Game2048()
    env.reset(seed=1)
    return [action for action in actions if not env.step(action)[4]["illegal"]]


def test_fast_keys_are_all_played_and_the_notebook_gets_none(lab):
    [root] = lab.show(SEEDED.format("") + "play(env)")
    root.get_by_role("grid").click()
    with lab.left_alone():
        lab.press(*["ArrowLeft", "ArrowDown", "ArrowRight", "ArrowUp", *"asddw"] * 6)
        played = legal_ones([3, 2, 1, 0, 3, 2, 1, 1, 0] * 6)
        eventually(lambda: lab.value(ACTIONS), lambda: played)
        lab.expect_game(root)
    keep_screenshot(root, "4x4")


def test_drags_and_swipes(lab):
    [root] = lab.show(SEEDED.format("") + "play(env)")
    box = root.get_by_role("grid").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    ways = [(5, -90), (90, 10), (-10, 90), (-90, 0), (3, 3)]
    for right, down in ways:
        lab.page.mouse.move(x, y)
        lab.page.mouse.down()
        lab.page.mouse.move(x + right, y + down, steps=4)
        lab.page.mouse.up()
    screen = lab.page.context.new_cdp_session(lab.page)
    for right, down in ways:
        for kind, share in (("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)):
            finger = {"x": x + share * right, "y": y + share * down}
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    eventually(lambda: lab.value(ACTIONS), lambda: legal_ones([0, 1, 2, 3] * 2))
    lab.expect_game(root)


def test_winning_undo_and_a_new_game(lab):
    board = board_of([1024, 1024]).tolist()
    [root] = lab.show(FROM_BOARD.format(board) + "play(env)")
    expect(root.get_by_role("button", name="Undo")).to_be_disabled()
    root.get_by_role("grid").press("ArrowLeft")
    expect(root.get_by_role("alert")).to_contain_text("You reached 2048!")
    keep_screenshot(root, "won")
    press(root, "Keep going")
    lab.page.keyboard.press("ArrowDown")
    eventually(lambda: lab.value(ACTIONS), lambda: [3, 2])
    expect(root.get_by_role("alert")).to_be_hidden()

    press(root, "New Game")
    eventually(lambda: lab.value("env.score"), lambda: 0)
    lab.expect_game(root)
    press(root, "Undo")
    expect(root.locator("[data-counter=score]")).to_have_text("2,048")
    assert root.get_by_role("alert").is_hidden()
    for _ in range(2):
        press(root, "Undo")
    expect_picture(root, lambda: board, lambda: 0)
    lab.expect_game(root)
    expect(root.locator("[data-counter=best]")).to_have_text("2,048")


def test_game_over(lab):
    [root] = lab.show(FROM_BOARD.format(ONE_MOVE_LEFT) + "play(env)")
    root.get_by_role("grid").press("d")
    expect(root.get_by_role("alert")).to_contain_text("Game over")
    assert lab.value("env.done")
    keep_screenshot(root, "over")
    press(root, "Try again")
    expect(root.get_by_role("alert")).to_be_hidden()
    assert not lab.value("env.done")
    lab.expect_game(root)


def test_a_winning_move_that_fills_the_board_shows_both(lab):
    board = [*ONE_MOVE_LEFT[:3], [32, 64, 1024, 1024]]
    [root] = lab.show(FROM_BOARD.format(board) + "play(env)")
    root.get_by_role("grid").press("d")
    expect(root.get_by_role("alert").locator("p")).to_have_text(["You reached 2048!", "Game over"])
    keep_screenshot(root, "won-and-over")


def test_no_number_breaks_or_leaves_the_widget(lab):
    code = """for score in (123_456, 2**53):
    env = Game2048(rules="combo"); env.reset(options={"board": env.board, "score": score})
    display(play(env))"""
    for index, root in enumerate(lab.show(code, count=2)):
        lines = root.locator("[data-counter]").evaluate_all(
            """numbers => numbers.map(number => {
              const text = new Range();
              text.selectNodeContents(number);
              const fits = number.scrollWidth <= number.parentNode.clientWidth;
              return [text.getClientRects().length, fits];
            })"""
        )
        assert lines == [[1, True]] * 3
        assert root.evaluate("root => root.scrollWidth <= root.clientWidth")
        keep_screenshot(root, f"long-score-{index}")


def test_hint_autoplay_pause_and_speed(lab):
    [root] = lab.show(FROM_BOARD.format(board_of([8, 8]).tolist()) + "play(env, agents.Greedy())")
    press(root, "Hint")
    expect(root.locator(".g2048-chip b")).to_have_text(["illegal", "16.0", "0.0", "16.0"])
    expect(root.locator("[data-best=true]")).to_contain_text("Right")
    keep_screenshot(root, "hint")
    press(root, "Autoplay")
    eventually(lambda: lab.value("env.moves") >= 3, lambda: True)
    press(root, "Pause")
    lab.expect_game(root)
    lab.page.wait_for_timeout(300)
    moves = lab.value("env.moves")
    lab.page.wait_for_timeout(600)
    assert lab.value("env.moves") == moves

    root.get_by_label("Speed").select_option("1000")
    press(root, "Autoplay")
    expect(root.get_by_role("alert")).to_contain_text("Game over")
    lab.expect_game(root)
    assert lab.value(
        "(agents.Greedy().act(env.replay()._frames.cells[:-1]).tolist())"
    ) == lab.value(ACTIONS)


def test_a_policy_plays_and_its_errors_show_as_text(lab):
    code = """def policy(obs, mask):
    assert obs.shape == (1, 18, 4, 4) and env.moves < 2, '<b>enough</b>'
    return mask.argmax(1)
play(env, policy)"""
    [root] = lab.show(SEEDED.format("obs='onehot'") + code)
    press(root, "Autoplay")
    expect(root.locator(".g2048-error")).to_have_text("AssertionError: <b>enough</b>")
    expect(root.get_by_role("button", name="Autoplay")).to_be_visible()
    assert lab.value("env.moves") == 2


def test_two_widgets_keep_apart_and_follow_code(lab):
    code = "other = Game2048((3, 5)); other.reset(seed=2); display(play(env), play(other))"
    first, second = lab.show(SEEDED.format("") + code, count=2)
    for key in "asdw":
        second.get_by_role("grid").press(key)
    eventually(lambda: lab.value("other.moves") >= 3, lambda: True)
    assert lab.value("env.moves") == 0
    lab.run("for n in range(5000): env.reset() if env.done else env.step(n % 4)")
    lab.run("for n in range(60): other.step(n % 4)")
    lab.expect_game(first)
    lab.expect_game(second, "other")
    keep_screenshot(second, "3x5")


@pytest.mark.parametrize(
    ("motion", "durations"), [("reduce", set()), ("no-preference", {100, 160})]
)
def test_tiles_move_unless_motion_is_reduced(motion, durations, lab):
    lab.page.emulate_media(reduced_motion=motion)
    [root] = lab.show(FROM_BOARD.format(board_of([0, 2, 0, 2]).tolist()) + "play(env)")
    root.locator(".g2048-tiles").evaluate(
        """tiles => new MutationObserver((_, observer) => {
          observer.disconnect();
          const running = tiles.getAnimations({ subtree: true });
          window.seen = running.map(animation => animation.effect.getTiming().duration);
        }).observe(tiles, { childList: true })"""
    )
    root.get_by_role("grid").press("a")
    eventually(lambda: lab.value("env.moves"), lambda: 1)
    lab.expect_game(root)
    assert set(lab.page.evaluate("seen")) == durations
    expect(root.locator(".g2048-merging")).to_have_count(0)


@pytest.mark.parametrize(("theme", "is_dark"), [("Dark", True), ("Light", False)])
def test_every_label_fits_its_tile_in_both_themes(theme, is_dark, lab):
    lab.page.evaluate(
        f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {theme}'}})"
    )
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
    code = """import numpy as np
env, large = Game2048(), Game2048(8)
env.reset(options={'exponents': np.r_[17:2:-1, 0].reshape(4, 4), 'score': 3_800_000})
large.reset(options={'exponents': np.arange(64).reshape(8, 8) % 25})
display(play(env, agents.Greedy()), play(large))"""
    for root, name in zip(lab.show(code, count=2), ("env", "large"), strict=True):
        lab.expect_game(root, name)
        shares = root.locator(".g2048-face").evaluate_all(
            """faces => faces.map(face => {
              const text = new Range();
              text.selectNodeContents(face);
              return text.getBoundingClientRect().width / face.clientWidth;
            })"""
        )
        assert 0.2 < min(shares) <= max(shares) < 0.97
        red = root.evaluate("root => getComputedStyle(root).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) < 100) == is_dark
        keep_screenshot(root, f"{name}-{theme}")


def test_a_replays_player(lab):
    code = "for n in range(40): env.step(n % 4)\nreplay = env.replay(); replay"
    [root] = lab.show(SEEDED.format("record=True") + code)
    boards, scores = lab.value("(replay.boards.tolist(), replay.scores.tolist())")
    root.get_by_role("slider").fill("25")
    press(root, "Next")
    expect_picture(root, lambda: boards[26], lambda: scores[26])
    root.get_by_label("Speed").select_option("100")
    press(root, "Play")
    lab.expect_game(root)


def test_human_mode_keeps_one_picture(lab):
    lab.show(SEEDED.format("render_mode='human'") + "for n in range(4): env.step(n)", count=0)
    picture = lab.page.locator(".jp-OutputArea img")
    expect(picture).to_have_count(1)
    last = lab.run("import base64", "base64.b64encode(env._repr_png_()[0]).decode()")
    eventually(lambda: picture.get_attribute("src").strip().endswith(last), lambda: True)


@pytest.mark.parametrize("rules", ["chain", "combo"])
def test_other_rules(rules, lab):
    board = board_of([2, 2, 4, 8]).tolist()
    start = f"env = Game2048(rules={rules!r}); env.reset(seed=0, options={{'board': {board}}})\n"
    [root] = lab.show(start + f"play(env, agents.Greedy(rules={rules!r}))")
    root.get_by_role("grid").press("ArrowLeft")
    eventually(lambda: lab.value("env.score"), lambda: {"chain": 28, "combo": 2}[rules])
    lab.expect_game(root)
    expect(root.locator("[data-counter=streak]")).to_have_text(["1 of 3"] * (rules == "combo"))
    keep_screenshot(root, rules)


def test_a_step_limit_after_a_win_is_not_announced_as_the_win(lab):
    start = FROM_BOARD.replace("()", "(max_episode_steps=2)").format(board_of([1024] * 2).tolist())
    [root] = lab.show(start + "play(env)")
    root.get_by_role("grid").press("a")
    press(root, "Keep going")
    lab.press("s")
    expect(root.get_by_role("alert").locator("p")).to_have_text(["The episode has ended"])


@pytest.mark.parametrize("size", [(4, 4), (2, 16), (16, 2)], ids=str)
def test_nothing_spills_out_of_a_narrow_window(size, lab):
    code = f"""import numpy as np
board = np.zeros({size}, int); board[0, :2] = 1024
env = Game2048({size}, stop_at_target=True); env.reset(seed=0, options={{"board": board}})
play(env, agents.Greedy())"""
    [root] = lab.show(code)
    spilled = """box => [...box.querySelectorAll("p, .g2048-button")].filter(part => {
      const [inner, outer] = [part, box].map(each => each.getBoundingClientRect());
      return inner.left < outer.left || inner.right > outer.right || inner.top < outer.top
        || inner.bottom > outer.bottom || part.scrollWidth > part.clientWidth;
    }).map(part => part.textContent)"""
    root.get_by_role("grid").press("a")
    expect(root.get_by_role("alert").locator("p")).to_have_count(2)
    window = lab.page.viewport_size
    try:
        for width in (window["width"], 320):
            lab.page.set_viewport_size(window | {"width": width})
            lab.page.wait_for_function(f"{lab.PANEL}.node.offsetWidth <= {width}")
            keep_screenshot(root, f"narrow-{size[0]}x{size[1]}-{width}")
            assert root.evaluate(spilled) == root.get_by_role("alert").evaluate(spilled) == []
    finally:
        lab.page.set_viewport_size(window)


def test_an_agent_with_only_act_gives_a_hint(lab):
    code = """class Last(agents.Agent):
    def act(self, exponents):
        return env.legal_actions()[-1]
play(env, Last())"""
    [root] = lab.show(FROM_BOARD.format(board_of([8, 8]).tolist()) + code)
    press(root, "Hint")
    expect(root.locator(".g2048-chip")).to_contain_text(["Left"])
