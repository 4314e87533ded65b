"""`game2048.play`, from the Python side."""

import copy
import gc
import io
import pickle
import weakref

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, python_blocks, run_python
from PIL import Image

from game2048 import Game2048, Match3, Rules, VecGame2048, agents, play, solve
from game2048._play.controller import ask_agent


def test_the_docs_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in python_blocks((ROOT / "docs/playing.md").read_text(encoding="utf-8")):
        exec(example, namespace)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".gif", ".html"}


def test_the_game_is_the_agents_or_the_wrappers():
    assert play(agent=agents.NTuple("small", size=(2, 3))).env.board.shape == (2, 3)
    wrapped = gymnasium.make("game2048/Game2048-v0")
    assert play(wrapped).env is wrapped.unwrapped


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((VecGame2048(2),), "must be a Game2048"),
        ((agents.Greedy(),), "as agent="),
        ((None, agents.Greedy), r"Greedy\(\)"),
        ((Game2048(5), agents.NTuple("small")), "size"),
        ((Game2048(rules="combo"), agents.Expectimax()), "combo rules"),
        ((Game2048(2, rules=Rules(1)), solve(2)), "rules"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        play(*arguments)


def test_copies_of_a_shown_game_are_not_shown():
    widget = play()
    for twin in (
        copy.copy(widget.env),
        widget.env.clone(0),
        pickle.loads(pickle.dumps(widget.env)),
    ):
        twin.step(twin.legal_actions()[0])
    assert widget._changes == 0
    widget.env.reset()
    widget.close()
    widget.env.reset()
    assert widget._changes == 1


def test_a_new_widget_relieves_its_game_of_those_that_no_page_shows():
    env = Game2048()
    widgets = [play(env) for _ in range(5)]
    env.reset()
    widgets[-1].close()
    env.reset()
    assert [widget._changes for widget in widgets] == [0, 0, 0, 0, 1]


def test_the_experts_hints_are_percentages():
    class Sure(agents.Expert):
        def __init__(self):
            pass

        def action_values(self, exponents):
            return np.tile([0, 100, 99.9876, 5], (len(exponents), 1))

    labels = ask_agent(Sure(), np.array([[1, 1, 0, 0], *[[0] * 4] * 3], np.uint8)).labels()
    assert labels == ["illegal", "100.000%", "99.988%", "5.000%"]


@pytest.mark.parametrize(
    "close",
    [lambda widget: widget.close(), lambda widget: widget.comm.handle_close({})],
    ids=["by code", "by the page"],
)
def test_a_closed_widget_and_its_game_are_freed(close):
    widget = play()
    kept = [weakref.ref(widget), weakref.ref(widget.env)]
    close(widget)
    del widget
    gc.collect()
    assert [each() for each in kept] == [None, None]


@pytest.mark.parametrize("show", [play, lambda env: env.replay()], ids=["game", "replay"])
@pytest.mark.parametrize(("game", "size"), [(Game2048, 4), (Game2048, (16, 2)), (Match3, 10)])
def test_an_output_has_anywidgets_metadata_and_a_captioned_still(show, game, size, monkeypatch):
    colab = {"application/vnd.jupyter.widget-view+json": {"colab": {"custom_widget_manager": {}}}}
    monkeypatch.setattr("anywidget._util.get_repr_metadata", lambda: colab)
    env = game(size, record=True, render_mode="rgb_array")
    data, metadata = show(env)._repr_mimebundle_()
    assert colab.items() < metadata.items()
    assert set(data) == {*colab, "image/png", "text/plain"}

    still, board = np.asarray(Image.open(io.BytesIO(data["image/png"]))), env.render()
    assert (still[: len(board)] == board).all()
    assert np.ptp(still[len(board) :]) > 100


@pytest.mark.parametrize(
    ("module", "use", "extra"),
    [
        ("anywidget", "game2048.play()", "widget"),
        ("PIL", "game2048.Game2048(record=True).replay().to_gif('unwritten.gif')", "gif"),
        ("prompt_toolkit", "from game2048._cli import main; main(['play'])", "terminal"),
    ],
)
def test_a_missing_extra_is_named(module, use, extra):
    code = f"import sys; sys.modules['{module}'] = None; import game2048; {use}"
    assert f"pip install '.[{extra}]'" in run_python("-c", code).stderr
