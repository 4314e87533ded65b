"""A replay's own page."""

import pytest
from helpers import play
from lab import expect_picture, keep_screenshot
from playwright.sync_api import expect

from game2048 import Game2048


@pytest.mark.parametrize(("size", "steps"), [(8, 30_000), (16, 2000), ((2, 3), 0)], ids=str)
def test_the_page_shows_every_moment_that_is_asked_for(size, steps, browser, tmp_path):
    env = Game2048(size, record=True)
    env.reset(seed=0)
    play(env, steps)
    replay, title = env.replay(), "</title><script>alert(1)</script> & so on"
    replay.to_html(path := tmp_path / "page.html", title=title)

    with browser.new_context() as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        assert page.title() == page.locator("h1").text_content() == title
        root = page.locator(".g2048-root")

        def expect_moment(moment):
            expect_picture(root, replay.boards[moment].tolist, lambda: replay.scores[moment])

        for moment in (steps, steps // 3, 0, steps // 2):
            root.get_by_role("slider").fill(str(moment))
            expect_moment(moment)
        page.mouse.click(3, 300)  # beside the board
        page.keyboard.press("ArrowRight")
        expect_moment(min(steps // 2 + 1, steps))
        root.get_by_role("grid").press("End")
        expect_moment(steps)
        expect(page.get_by_role("figure")).to_have_count(0)
    assert (requests, errors) == ([path.as_uri()], [])


def test_without_scripts_the_page_shows_the_last_board(browser, tmp_path):
    env = Game2048(record=True, render_mode="rgb_array")
    env.reset(seed=0)
    play(env, 50)
    env.replay().to_html(path := tmp_path / "page.html")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        expect(page.get_by_role("figure")).to_contain_text("allow JavaScript")
        picture = page.get_by_alt_text(f"score of {env.score:,}")
        assert picture.evaluate("image => image.naturalHeight") == len(env.render())
        keep_screenshot(page.locator("body"), "no-scripts")
