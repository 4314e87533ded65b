"""The array functions. tests/engine holds their moves against a naive implementation."""

import numpy as np
import pytest
from helpers import assert_chi_square_fits, play
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048 import Game2048, Rules

SIZES = [(4, 4), (3, 3), (2, 5), (16, 16)]


def positions(*shape):
    return np.random.default_rng(0).integers(4, size=shape)


@pytest.mark.parametrize("leading", [(), (0,), (5,), (2, 0), (7, 9)])
def test_shapes_and_dtypes(leading):
    boards = positions(*leading, 3, 5)
    results = [
        (game2048.slide(boards, np.zeros(leading, int)), [(3, 5), ()], "u1 i8"),
        (game2048.afterstates(boards), [(4, 3, 5), (4,), (4,)], "u1 i8 ?"),
        ([game2048.legal_moves(boards)], [(4,)], "?"),
        (game2048.spawn_outcomes(boards), [(30, 3, 5), (30,)], "u1 f8"),
        ([game2048.spawn(boards, 0)], [(3, 5)], "u1"),
        (game2048.symmetries(boards)[:1], [(4, 3, 5)], "u1"),
        ([game2048.encode(boards, "onehot")], [(17, 3, 5)], "u1"),
        ([game2048.decode(boards, "exponents", (3, 5))], [(3, 5)], "u1"),
    ]
    for arrays, shapes, dtypes in results:
        assert [array.shape for array in arrays] == [leading + shape for shape in shapes]
        assert [array.dtype for array in arrays] == [np.dtype(each) for each in dtypes.split()]


def test_spawn_outcomes():
    outcomes, probabilities = game2048.spawn_outcomes([[0, 5], [6, 0]], rules=Rules(2, 0.25))
    assert_allclose(probabilities, [0.375, 0.125, 0, 0, 0, 0, 0.375, 0.125])
    assert outcomes[[0, 1, 2, 7]].reshape(4, 4).tolist() == [
        [1, 5, 6, 0],
        [2, 5, 6, 0],
        [0, 5, 6, 0],
        [0, 5, 6, 2],
    ]
    assert not game2048.spawn_outcomes([[1, 2], [3, 4]])[1].any()


@pytest.mark.parametrize("size", SIZES)
def test_spawn_samples_those_outcomes(size):
    after = np.zeros((60_000, *size), np.uint8)
    spawned = game2048.spawn(after, 1).reshape(len(after), -1)
    counts = np.stack([(spawned == tile).sum(0) for tile in (1, 2)], axis=1)
    assert counts.sum() == len(after)
    assert_chi_square_fits(counts.ravel(), len(after) * game2048.spawn_outcomes(after[0])[1])
    assert (game2048.spawn(after, 2).reshape(spawned.shape) != spawned).any()
    assert (game2048.spawn(after[:40] + 3, 1) == 3).all()


@pytest.mark.parametrize("size", SIZES)
def test_symmetries_carry_moves_along(size):
    boards = positions(40, *size)
    images, actions = game2048.symmetries(boards)
    turns = range(0, 4, 1 if size[0] == size[1] else 2)
    expected = [np.rot90(each, turn) for each in (boards[0], boards[0][::-1]) for turn in turns]
    assert sorted(images[0].tolist()) == sorted(each.tolist() for each in expected)
    assert_equal(images[:, 0], boards)
    for move in range(4):
        moved, _ = game2048.slide(images, np.broadcast_to(actions[:, move], images.shape[:2]))
        assert_equal(moved, game2048.symmetries(game2048.slide(boards, move)[0])[0])


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
@pytest.mark.parametrize(("flatten", "dtype"), [(False, None), (True, "float32")])
def test_encode_and_decode_match_the_env(size, obs, flatten, dtype):
    env, plain = Game2048(size, obs=obs, flatten=flatten, dtype=dtype), Game2048(size)
    env.reset(seed=0), plain.reset(seed=0)
    observations, exponents = (np.array([step[0] for step in play(e, 50)]) for e in (env, plain))
    encoded = game2048.encode(exponents, obs, flatten, dtype)
    assert encoded.dtype == observations.dtype
    assert_equal(encoded, observations)
    for form in (encoded, encoded.astype(">f8"), encoded.tolist(), {"observations": encoded}):
        assert_equal(game2048.decode(form, obs, size), exponents)


@pytest.mark.parametrize("size", [*SIZES, (2, 2), (5, 5), (6, 3)])
def test_place_gives_the_outcomes_of_spawn_outcomes(size):
    boards = positions(70, *size)
    outcomes, shares = game2048.spawn_outcomes(boards)
    owners, indices = shares.nonzero()
    assert_equal(game2048.place(boards[owners], indices), outcomes[owners, indices])
    assert_equal(game2048.place(np.zeros((2, 3, *size), int), 3)[..., 0, 1], np.full((2, 3), 2))


@pytest.mark.parametrize(
    ("outcomes", "error", "cause"),
    [
        ([2, 1], ValueError, r"outcomes, for position 1.*occupied"),
        (8, ValueError, "outcomes.*8"),
        (-1, ValueError, "outcomes.*-1"),
        ([2] * 3, ValueError, "shape of outcomes"),
        (2.0, TypeError, "outcomes"),
    ],
)
def test_place_refuses_other_outcomes(outcomes, error, cause):
    with pytest.raises(error, match=cause):
        game2048.place([[[1, 0], [0, 0]]] * 2, outcomes)


@pytest.mark.parametrize("size", [*SIZES, (2, 2), (5, 5), (6, 3)])
def test_orient_picks_one_of_the_symmetries(size):
    boards = positions(70, *size)
    images, actions = game2048.symmetries(boards)
    chosen = np.arange(70) % len(actions)
    assert_equal(game2048.orient(boards, chosen), (images[np.arange(70), chosen], actions[chosen]))
    assert_equal(game2048.orient(boards[0], 3), (images[0, 3], actions[3]))
    with pytest.raises(ValueError, match="symmetry"):
        game2048.orient(boards, len(actions))


@pytest.mark.parametrize("size", [*SIZES, (2, 2), (5, 5), (6, 3)])
@pytest.mark.parametrize("scale", [1, 15])
def test_the_canonical_image_is_shared_and_has_the_largest_tile_at_the_top_left(size, scale):
    boards = positions(70, *size) * scale
    boards[:30] *= np.random.default_rng(1).random((30, *size)) < 0.2
    images, _ = game2048.symmetries(boards)
    canonical, actions = game2048.orient(images)
    assert (canonical == canonical[:, :1]).all()
    assert (images == canonical).all((2, 3)).any(1).all()
    quarter = canonical[..., : (size[0] + 1) // 2, : (size[1] + 1) // 2]
    assert_equal(quarter.max((2, 3)), canonical.max((2, 3)))
    for action in range(4):
        moved = (
            game2048.slide(images, action)[0],
            game2048.slide(canonical, actions[..., action])[0],
        )
        assert_equal(*(game2048.orient(each)[0] for each in moved))
