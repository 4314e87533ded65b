"""`rgb_array`, `human`, and a cell's static picture."""

import io
import itertools
import pickle

import numpy as np
import pytest
from helpers import board_of, play, started
from PIL import Image

from game2048 import Game2048, Match3, VecGame2048, parse_board
from game2048._views import picture
from game2048._views.palette import THEMES, Snapshot, rgb


def luminance(colour):
    shares = np.array(rgb(colour)) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_tiles_are_distinct_and_readable():
    for one, other in itertools.combinations(THEMES["2048"].looks[:19], 2):
        assert np.linalg.norm(np.subtract(rgb(one.colour), rgb(other.colour))) > 25
    for look in THEMES["2048"].looks[1:]:
        darker, lighter = sorted([luminance(look.colour), luminance(look.ink)])
        assert (lighter + 0.05) / (darker + 0.05) >= 4  # WCAG asks 3 for large text


@pytest.mark.parametrize("size", [2, 4, (3, 5), (16, 2), 8, 16], ids=str)
def test_a_frames_size_is_fixed(size):
    env = Game2048(size, render_mode="rgb_array")
    frame = env.render()
    assert frame.dtype == np.uint8
    assert (frame.shape[0] % 16, frame.shape[1] % 16, frame.shape[2]) == (0, 0, 3)
    frames = [
        picture.draw(Snapshot("2048", np.full(env.board.shape, e), 2**e))
        for e in (1, 10, 17, 19, 20, 62)
    ]
    assert {each.shape for each in frames} == {frame.shape}
    assert len({each.tobytes() for each in frames}) == len(frames)


def test_each_tile_is_drawn_in_its_place():
    frame = started(board_of([0, 0, 0, 64], [0], [0], [4096]), render_mode="rgb_array").render()
    for exponent, corner in ((6, [0, 1]), (12, [1, 0])):
        centre = np.argwhere((frame == rgb(THEMES["2048"].looks[exponent].colour)).all(-1)).mean(0)
        assert (centre / frame.shape[:2]).round().tolist() == corner


def test_kinds_differ_in_shape_as_well_as_colour():
    env = Match3((3, 8), kinds=8, render_mode="rgb_array")
    env.reset(options={"board": [range(8)] * 3})
    shapes, lefts = [], []
    for look in THEMES["match3"].looks:
        rows, columns = np.nonzero((env.render()[64:] == rgb(look.colour)).all(-1))
        lefts.append(columns.min())
        shapes.append(set(zip(rows, columns - columns.mean().round(), strict=True)))
    assert lefts == sorted(lefts)
    for one, other in itertools.combinations(shapes, 2):
        assert len(one ^ other) > 0.05 * len(one | other)


def test_a_cells_picture_is_the_frame():
    env = Game2048(render_mode="rgb_array")
    assert (np.asarray(Image.open(io.BytesIO(env._repr_png_()[0]))) == env.render()).all()
    envs = VecGame2048(2, render_mode="rgb_array")
    assert (envs.render()[1] == started(envs.boards[1], render_mode="rgb_array").render()).all()


def test_human_shows_each_step_but_not_a_search(capsys):
    env = Game2048(render_mode="human")
    env.reset(seed=0)
    play(env.clone(1), 5)
    env = pickle.loads(pickle.dumps(env))
    play(env, 3)
    frames = capsys.readouterr().out.split("Score")[1:]
    assert len(frames) == 4
    assert (parse_board("Score" + frames[-1]) == env.board).all()

    envs = VecGame2048(3, render_mode="human")
    envs.reset(seed=0)
    envs.step(envs.sample_actions())
    assert (
        parse_board("Score" + capsys.readouterr().out.split("Score")[2]) == envs.boards[0]
    ).all()
