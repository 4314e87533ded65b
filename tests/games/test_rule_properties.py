"""The rules of 2048 against naive ones, on boards and rule sets that Hypothesis chooses."""

import numpy as np
from helpers import exponents_of, values_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import game2048
from game2048 import Game2048, Rules, VecGame2048

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
SIDES = st.integers(2, 5) | st.integers(2, 16)
SEEDS = st.integers(0, 2**64 - 1)
RULES = st.builds(
    Rules,
    start_tiles=st.integers(1, 3),
    four_probability=st.sampled_from([0.1, 0.0, 0.5, 1.0]),
    chain_merges=st.booleans(),
    combo=st.none() | st.integers(1, 4),
    half_points=st.booleans(),
)


@st.composite
def boards(draw):
    """Values. They are of a few neighbouring tiles, so that many merge."""
    rows, columns = draw(SIDES), draw(SIDES)
    cells = rows * columns
    lowest = draw(st.integers(1, min(max(cells - 5, 1), 34)))
    tiles = [0, *(2 ** (lowest + step) for step in range(2 if cells == 4 else 4))]
    choices = draw(st.binary(min_size=cells, max_size=cells))
    board = np.reshape([tiles[each % len(tiles)] for each in choices], (rows, columns))
    assume(board.sum() < 2 ** min(cells + 2, 48))
    return board


def slide_left(line, chain_merges):
    """The new line, and the tiles that its merges made."""
    placed, made, may_merge = [], [], False
    for tile in filter(None, line):
        if may_merge and placed[-1] == tile:
            placed[-1] *= 2
            made.append(placed[-1])
            may_merge = chain_merges
        else:
            placed.append(tile)
            may_merge = True
    return placed + [0] * (len(line) - len(placed)), made


def slide(board, action, rules):
    """The afterstate, and the move's points."""
    turns = (action + 1) % 4
    slid = [slide_left(line, rules.chain_merges) for line in np.rot90(board, turns).tolist()]
    points = sum(sum(made) for _, made in slid) // (2 if rules.half_points else 1)
    return np.rot90([line for line, _ in slid], -turns), points


def legal(board, rules):
    return [(slide(board, action, rules)[0] != board).any() for action in range(4)]


def usual_tiles(rules):
    chances = {2: 1 - rules.four_probability, 4: rules.four_probability}
    return [tile for tile, chance in chances.items() if chance]


@seeded
@given(boards(), RULES)
def test_the_array_functions_follow_the_naive_rules(board, rules):
    exponents = exponents_of(board)
    assert game2048.legal_moves(exponents, rules=rules).tolist() == legal(board, rules)
    for action in range(4):
        after, points = game2048.slide(exponents, action, rules=rules)
        expected, expected_points = slide(board, action, rules)
        assert (values_of(after).tolist(), points) == (expected.tolist(), expected_points)


@seeded
@given(SIDES, SIDES, RULES, SEEDS)
def test_a_new_board_holds_the_start_tiles(rows, columns, rules, seed):
    env = Game2048((rows, columns), rules=rules)
    env.reset(seed=seed)
    tiles = env.board[env.board > 0].tolist()
    assert len(tiles) == rules.start_tiles
    assert set(tiles) <= set(usual_tiles(rules))


@seeded
@given(boards(), RULES, SEEDS, st.lists(st.integers(0, 3), min_size=1, max_size=20))
def test_a_game_and_a_batch_follow_the_naive_rules(board, rules, seed, actions):
    assume(any(legal(board, rules)))
    env, envs = Game2048(board.shape, rules=rules), VecGame2048(1, board.shape, rules=rules)
    env.reset(seed=seed, options={"board": board})
    envs.reset(seed=[seed], options={"board": board})
    score = streak = 0
    for action in actions:
        after, points = slide(board, action, rules)
        is_legal = (after != board).any()
        if not is_legal:
            possible = [[]]
        elif not (rules.combo and points):
            possible, streak = [[tile] for tile in usual_tiles(rules)], 0
        else:
            streak = (streak + 1) % rules.combo
            possible = [[]] if streak else [[4]]
        score += points

        _, reward, terminated, _, info = env.step(action)
        board = env.board
        assert (board[after > 0] == after[after > 0]).all()
        assert board[board != after].tolist() in possible
        assert (reward, env.score, env.streak) == (points, score, streak)
        assert (info["illegal"], info["max_tile"]) == (not is_legal, board.max())
        assert env.action_masks().tolist() == legal(board, rules)
        assert terminated == (not env.action_masks().any())

        assert envs.step([action])[2] == [terminated]
        assert (envs.boards[0].tolist(), envs.scores[0]) == (board.tolist(), score)
        assert envs.action_masks()[0].tolist() == env.action_masks().tolist()
        if terminated:
            break
