"""Match-3 in JupyterLab, each time checked against the Python game."""

import re

import pytest
from lab import eventually, expect_picture, keep_screenshot, press
from playwright.sync_api import expect

from game2048 import Match3

# A line along the top. Swapping the last two cells of the third row makes another.
BOARD = [[0, 0, 0, 5], [3, 4, 6, 7], [1, 1, 2, 1], [5, 6, 7, 3]]
START = "env = Match3(4, kinds=8, {}); env.reset(seed=0, options={{'board': {}}})\n"
PLAYED = "[env.action_to_cells(action) for action in env.replay().actions]"
SWAP = ((2, 2), (2, 3))
WATCH = """root => {
  const animate = (window.realAnimate ??= Element.prototype.animate);
  window.seen = [];
  Element.prototype.animate = function (frames, timing) {
    const cell = this.closest("[data-cell]")?.dataset.cell;
    if (cell) seen.push([Number(cell), frames.transform ?? frames.scale]);
    return animate.call(this, frames, timing);
  };
}"""


def show(lab, gravity=False, arguments="", agent=None):
    board = [[2, 0, 0, 5], *BOARD[1:]] if gravity else BOARD
    [root] = lab.show(
        START.format(f"gravity={gravity}, {arguments}", board) + f"play(env, {agent})"
    )
    lab.expect_game(root)
    return root


def cell(root, row, column):
    return root.get_by_role("gridcell").nth(4 * row + column)


def centre(root, place):
    box = cell(root, *place).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def expect_played(lab, root, *moves):
    eventually(lambda: lab.value(PLAYED), lambda: list(moves))
    lab.expect_game(root)


def test_a_click_on_a_line_clears_it(lab):
    root = show(lab)
    cell(root, 0, 1).click()
    expect_played(lab, root, ((0, 1),))
    expect(root.locator("[data-counter='moves left']")).to_have_text("29")
    press(root, "Undo")
    expect_played(lab, root)


def test_two_clicks_swap_and_the_chosen_cell_is_highlighted(lab):
    root = show(lab)
    chosen = root.locator("[aria-selected=true]")
    for place in ((3, 0), (2, 2)):
        cell(root, *place).click()
        expect(cell(root, *place)).to_have_attribute("aria-selected", "true")
        expect(chosen).to_have_count(1)
    ring = "cell => getComputedStyle(cell, '::before').boxShadow"
    assert cell(root, 2, 2).evaluate(ring) != cell(root, 3, 0).evaluate(ring)
    keep_screenshot(root, "match3-chosen")
    cell(root, 2, 3).click()
    expect_played(lab, root, SWAP)
    expect(chosen).to_have_count(0)


@pytest.mark.parametrize("gravity", [False, True])
def test_a_drag_swaps_and_each_part_is_animated(gravity, lab):
    root = show(lab, gravity)
    root.evaluate(WATCH)
    lab.page.mouse.move(*centre(root, SWAP[1]))
    lab.page.mouse.down()
    lab.page.mouse.move(*centre(root, SWAP[0]), steps=5)
    lab.page.mouse.up()
    expect_played(lab, root, SWAP)
    seen = lab.page.evaluate("seen")
    assert [cell for cell, _ in seen[:2]] == [10, 11]
    assert seen[0][1] == seen[1][1][::-1]
    assert [frames[-1] for _, frames in seen[2:5]] == [0, 0, 0]
    if gravity:
        assert [cell for cell, _ in seen[5:14]] == [0, 1, 2, 4, 5, 6, 8, 9, 10]
        assert all("translateY(-100%)" in frames[0] for _, frames in seen[5:14])
    else:
        assert seen[5:] == [[cell, [0, 1]] for cell in (8, 9, 10)]


def test_a_swap_that_clears_nothing_slides_back(lab):
    root = show(lab, gravity=True)
    root.evaluate(WATCH)
    cell(root, 3, 0).click()
    cell(root, 3, 1).click()
    eventually(lambda: len(lab.page.evaluate("seen")), lambda: 2)
    for _, (start, middle, end) in lab.page.evaluate("seen"):
        assert start == end != middle
    expect_played(lab, root)


def test_a_refused_swap_shows_without_motion(lab):
    root = show(lab, gravity=True)
    lab.page.emulate_media(reduced_motion="reduce")
    try:
        cell(root, 3, 0).click()
        cell(root, 3, 1).click()
        expect(root.locator(".g2048-note")).to_have_text("That makes no line.")
        expect(root.locator("[data-refused=true]")).to_have_count(2)
        keep_screenshot(root, "match3-refused")
        cell(root, 0, 0).click()
        expect(root.locator("[data-refused=true]")).to_have_count(0)
    finally:
        lab.page.emulate_media(reduced_motion="no-preference")


@pytest.mark.parametrize("clicks", [((0, 2), (1, 2)), ((1, 2), (0, 2))], ids=str)
def test_a_hinted_swap_is_not_taken_for_a_tap(clicks, lab):
    board, swap = [[0, 0, 0, 5], [3, 4, 1, 7], [2, 6, 0, 1], [5, 6, 0, 3]], sorted(clicks)
    policy = f"lambda obs, mask: [env.cells_to_action(*{swap})]"
    [root] = lab.show(START.format("", board) + f"play(env, {policy})")
    cell(root, 1, 3).click()  # a choice from before the hint
    press(root, "Hint")
    expect(root.locator("[data-hinted=true]")).to_have_count(2)
    for place in clicks:
        cell(root, *place).click()
    expect_played(lab, root, tuple(swap))


def test_a_finger_and_the_keyboard(lab):
    root = show(lab)
    lab.page.touchscreen.tap(*centre(root, (0, 0)))
    expect_played(lab, root, ((0, 0),))
    for key in ["ArrowDown"] * 2 + ["ArrowRight"] * 2 + ["Shift+ArrowRight"]:
        root.get_by_role("grid").press(key)
    expect_played(lab, root, ((0, 0),), SWAP)


def test_hints_autoplay_and_the_end(lab):
    root = show(lab, True, "max_moves=3", "agents.Greedy()")
    press(root, "Hint")
    expect(root.locator("[data-hinted=true]")).to_have_count(2)
    expect(root.locator(".g2048-note")).to_have_text(
        re.compile("Swap row 3, column 3 with row 3, column 4")
    )
    press(root, "Autoplay")
    expect(root.get_by_role("alert")).to_contain_text("No moves left")
    lab.expect_game(root)
    keep_screenshot(root, "match3-end")
    press(root, "Try again")
    expect(root.locator("[data-counter='moves left']")).to_have_text("3")


def test_a_double_click_on_try_again_spends_no_move(lab):
    root = show(lab, arguments="max_moves=1")
    lab.run("env.step(env.legal_actions()[0])")
    box = root.get_by_role("button", name="Try again").bounding_box()
    lab.page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(root.get_by_role("alert")).to_be_hidden()
    lab.page.mouse.down(click_count=2)
    lab.page.mouse.up(click_count=2)
    # The click would have chosen its cell, or cleared its line.
    expect(root.locator("[aria-selected=true]")).to_have_count(0)
    expect_played(lab, root)


def test_it_follows_code_beside_a_game_of_2048(lab):
    code = "env, other = Match3(gravity=True), Game2048(); display(play(env)); play(other)"
    ours, other = lab.show(code, count=2)
    lab.run("for _ in range(9): env.step(env.legal_actions()[0])")
    lab.expect_game(ours)
    lab.expect_game(other, "other")
    keep_screenshot(ours, "match3")
    [player] = lab.show("env.replay()")
    player.get_by_role("grid").press("End")
    lab.expect_game(player)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"size": 16, "kinds": 3, "gravity": True}, {"size": 3, "gravity": True}],
    ids=str,
)
def test_a_replays_page(arguments, browser, tmp_path):
    env = Match3(**arguments, record=True)
    env.reset(seed=0)
    for step in range(8):
        env.step(env.legal_actions()[-1] if step % 3 else 0)
    replay = env.replay()
    replay.to_html(path := tmp_path / "page.html")
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        root = page.locator(".g2048-root")
        for moment in range(3):
            expect_picture(root, replay.boards[moment].tolist, replay.scores[moment].item)
            press(root, "Next")
        root.get_by_label("Speed").select_option("5")
        press(root, "Play")
        expect_picture(root, env.board.tolist, lambda: env.score)
        assert (page.title(), errors) == ("Match-3 replay", [])
