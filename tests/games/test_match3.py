"""Match-3 by example. test_contract.py has what it shares, and tests/engine the naive game."""

import json
import pickle

import numpy as np
import pytest
from helpers import DATA, assert_chi_square_fits
from numpy.testing import assert_equal
from PIL import Image

from game2048 import Game2048, Match3, Replay, VecMatch3, agents, evaluate, solve
from game2048._cli import main

DEAD = [[0, 1, 2], [3, 4, 5], [6, 7, 0]]


def board_of(picture):
    """Digits stand for themselves, and dots for kinds from 3 up that make no line."""
    rows = picture.split()
    return [
        [3 + (2 * r + c) % 5 if cell == "." else int(cell) for c, cell in enumerate(row)]
        for r, row in enumerate(rows)
    ]


def started(picture, seed=0, **arguments):
    board = board_of(picture)
    env = Match3(np.shape(board), kinds=8, **arguments)
    env.reset(seed=seed, options={"board": board})
    return env


@pytest.mark.parametrize(
    ("board", "cells", "cleared"),
    [
        ("000 ... ...", [(0, 2)], "xxx ... ..."),
        ("0.. 0.. 000", [(0, 0)], "x.. x.. xxx"),
        ("000 .0. .0.", [(2, 1)], "xxx .x. .x."),
        ("000.. ..0.. ..000 ....0 ....0", [(0, 0)], "xxx.. ..x.. ..xxx ....x ....x"),
        ("000 000 ...", [(0, 1)], "xxx ... ..."),
        ("0000 ...0 111.", [(0, 0)], "xxxx .... ...."),
        ("001 110 ...", [(0, 2), (1, 2)], "xxx xxx ..."),
        ("00.0 .... 111.", [(0, 2), (0, 3)], "xxx. .... ...."),
        (
            "." * 13 + "000 " + ("." * 15 + "0 ") * 2,
            [(2, 15)],
            "." * 13 + "xxx " + ("." * 15 + "x ") * 2,
        ),
    ],
    ids=["edge", "L", "T", "chain", "parallel", "stub", "two kinds", "untouched", "corner"],
)
def test_what_a_move_clears_without_gravity(board, cells, cleared):
    expected = np.array([[cell == "x" for cell in row] for row in cleared.split()])
    results = []
    for seed in range(20):
        env = started(board, seed)
        obs, reward, *_ = env.step(env.cells_to_action(*cells))
        assert reward == env.score == expected.sum()
        results.append(obs)
    assert_equal(np.ptp(results, axis=0) > 0, expected)


def test_equal_neighbours_cannot_be_swapped_even_in_a_line():
    env = started("000 ... ...")
    assert env.step(env.cells_to_action((0, 0), (0, 1)))[4]["illegal"]
    assert (env.moves, env.moves_left) == (0, 30)


def test_with_gravity_cells_fall_and_new_lines_clear():
    env = started(".... .... .... 1... 00.0 .11.", gravity=True)
    before = env.board
    obs, reward, *_ = env.step(env.cells_to_action((4, 2), (4, 3)))
    assert reward == 3
    assert_equal(obs[1:5, :3], before[:4, :3])

    env = started(".... .... 1... 0... 0... .0.. 1... 1...", gravity=True)
    assert env.step(env.cells_to_action((5, 0), (5, 1)))[1] >= 6


@pytest.mark.parametrize("gravity", [False, True])
def test_action_numbers_and_cells(gravity):
    env = VecMatch3(1, (3, 4), gravity=gravity)
    expected = [((r, c), (r + 1, c)) for r in range(2) for c in range(4)]
    expected += [((r, c), (r, c + 1)) for r in range(3) for c in range(3)]
    expected += [] if gravity else [((r, c),) for r in range(3) for c in range(4)]
    assert [env.action_to_cells(a) for a in np.arange(env.single_action_space.n)] == expected
    for action, cells in enumerate(expected):
        assert env.cells_to_action(*cells) == env.cells_to_action(*np.array(cells[::-1])) == action


@pytest.mark.parametrize("gravity", [False, True])
@pytest.mark.parametrize(("size", "kinds"), [(3, 8), (3, 3), (16, 3), (16, 8), ((3, 16), 5)])
def test_a_reset_leaves_a_legal_action_and_cascades_end(size, kinds, gravity):
    envs = VecMatch3(500, size, kinds=kinds, gravity=gravity)
    obs, info = envs.reset(seed=0)
    assert info["action_mask"].any(1).all()
    for _ in range(10 * gravity):
        for boards in (obs, obs.swapaxes(1, 2)):
            assert not (
                (boards[:, 2:] == boards[:, 1:-1]) & (boards[:, 2:] == boards[:, :-2])
            ).any()
        obs, rewards, terminated, _, info = envs.step(envs.sample_actions())
        assert rewards.min() >= 3
        assert info["action_mask"].any(1).all()
        assert not terminated.any()


def test_new_cells_and_sampled_actions_are_uniform():
    envs = VecMatch3(20_000, (3, 5), kinds=8)
    _, info = envs.reset(seed=0, options={"board": board_of("000.0 ..0.. 11.1.")})
    counts = np.bincount(envs.sample_actions(), minlength=37)
    legal = info["action_mask"][0] == 1
    assert not counts[~legal].any()
    assert_chi_square_fits(counts[legal], 20_000 / legal.sum())
    new = envs.step(np.full(20_000, envs.cells_to_action((0, 0))))[0][:, 0, :3]
    assert_chi_square_fits(np.bincount(new @ np.array([64, 8, 1]), minlength=512), 20_000 / 512)
    assert_chi_square_fits(np.bincount(VecMatch3(500).reset(seed=0)[0].ravel()), 10_000)


def test_max_moves_truncates_and_a_dead_board_terminates():
    env = Match3(max_moves=2)
    assert env.reset(seed=0)[1]["moves_left"] == 2
    steps = [env.step(env.legal_actions()[0]) for _ in range(2)]
    assert [(*step[2:4], step[4]["moves_left"]) for step in steps] == [
        (False, False, 1),
        (False, True, 0),
    ]

    env = Match3(3, kinds=8, max_moves=None)
    env.reset(seed=0)
    while not env.done:
        _, _, terminated, truncated, info = env.step(env.legal_actions()[0])
    assert (terminated, truncated, info["moves_left"], info["action_mask"].any()) == (
        True,
        False,
        -1,
        False,
    )


def test_observations():
    env = Match3((4, 6), kinds=7, obs="onehot", render_mode="ansi")
    obs, info = env.reset(seed=0)
    assert (obs.shape, obs.dtype, list(info)) == (
        (7, 4, 6),
        np.uint8,
        ["action_mask", "score", "moves_left", "illegal"],
    )
    assert_equal(obs, np.arange(7)[:, None, None] == env.board)
    assert f"| {' '.join(map(str, env.board[3]))} |" in env.render()


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Match3(2), "size must be an integer from 3 to 16"),
        (lambda: VecMatch3(2, (3, 17)), "size must be"),
        (lambda: Match3(kinds=9), "kinds must be an integer from 3 to 8, got 9"),
        (lambda: Match3(gravity="yes"), "gravity must be True or False"),
        (lambda: Match3(max_moves=0), "max_moves must be"),
        (lambda: Match3(obs="exponents"), "obs must be 'kinds' or 'onehot'"),
        (lambda: Match3().step(65536), "from 0 to 279, got 65536"),
        (lambda: VecMatch3(2).step([0, -1]), r"actions\[1\] must be an integer from 0 to 279"),
        (
            lambda: Match3(3).reset(options={"board": DEAD}),
            r"board\[1, 2\] must be a kind from 0 to 4",
        ),
        (lambda: Match3(3, kinds=8).reset(options={"board": DEAD}), "no legal move"),
        (lambda: Match3(3).reset(options={"exponents": DEAD}), "does not apply"),
        (lambda: Match3().reset(options={"moves_left": 3}), "max_moves sets it"),
        (lambda: started("000 ... ...", gravity=True), "has a line"),
        (lambda: Match3().action_to_cells(280), "from 0 to 279, got 280"),
        (lambda: Match3().action_to_cells(True), "got True"),
        (lambda: Match3().cells_to_action((0, 0), (1, 1)), "side by side"),
        (lambda: Match3().cells_to_action((0, -1)), "on the 10x10 board"),
        (lambda: Match3().cells_to_action(3, 4), r"cell must be a \(row, column\)"),
        (lambda: Match3(gravity=True).cells_to_action((0, 0)), "no taps"),
        (lambda: Match3.from_json(Game2048().to_json()), 'got "game2048/Game2048"'),
        (lambda: Game2048.from_json(Match3().to_json()), 'got "game2048/Match3"'),
        (lambda: evaluate(agents.Expectimax(), game="match3"), "Expectimax cannot play match3"),
        (lambda: evaluate(solve(2), game="match3"), "Solution cannot play match3"),
        (
            lambda: evaluate(agents.Random(), game="match3", gravity=True, max_moves=None),
            "never ends",
        ),
        (lambda: evaluate(agents.Random(), 2, game="match3").tile_rate(8), "no tiles"),
        (lambda: agents.Greedy(gravity=True), "gravity is for game='match3'"),
        (lambda: agents.Greedy(game="match-3"), "game must be '2048' or 'match3'"),
    ],
)
def test_bad_input(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()


@pytest.mark.parametrize("gravity", [False, True])
def test_the_baselines(gravity):
    envs = VecMatch3(200, 6, gravity=gravity)
    obs, info = envs.reset(seed=0)
    greedy, random = (
        each(game="match3", gravity=gravity) for each in (agents.Greedy, agents.Random)
    )
    values = greedy.action_values(obs)
    assert_equal(np.isfinite(values), info["action_mask"])
    assert info["action_mask"][np.arange(200), random.act(obs)].all()
    assert (
        greedy.act(obs[0]) == pickle.loads(pickle.dumps(greedy)).act(obs)[0] == values[0].argmax()
    )
    rewards = envs.step(greedy.act(obs))[1]
    assert (rewards >= values.max(1)).all()
    assert (rewards > values.max(1)).any() == gravity

    worse, better = (evaluate(each, 200) for each in (random, greedy))
    assert worse.score_interval()[1] < better.score_interval()[0]
    assert (better.truncated, better.illegal_moves, better.max_tiles, *set(better.moves)) == (
        0,
        0,
        None,
        30,
    )
    assert "Tile" not in str(better)
    assert len(better.plot().axes) == 1
    shard = evaluate(agents.Random(), 50, game="match3", gravity=gravity, first_game=150)
    assert_equal(shard.scores, worse.scores[150:])


def test_evaluate_takes_a_policy_and_flags_a_stuck_one():
    report = evaluate(lambda obs, mask: mask.argmin(1), 5, game="match3", obs="onehot")
    assert (report.mean_score, report.truncated, report.illegal_moves) == (0, 5, 500)


def test_the_commands(tmp_path, capsys):
    game = [
        "greedy",
        "--game",
        "match3",
        "--gravity",
        "--kinds",
        "4",
        "--size",
        "5x6",
        "--max-moves",
        "7",
    ]
    assert main(["eval", *game, "--games", "20", "--json"]) == 0
    expected = evaluate(
        agents.Greedy(), 20, game="match3", gravity=True, kinds=4, size=(5, 6), max_moves=7
    )
    assert json.loads(capsys.readouterr().out)["mean_score"] == expected.mean_score
    path = str(tmp_path / "game.json")
    assert main(["watch", *game, "--save", path]) == 0
    assert main(["watch", path]) == 0
    assert "Step: 7 of 7" in capsys.readouterr().out
    assert main(["eval", "expectimax", "--game", "match3"]) == 1
    assert "expectimax cannot play match3" in capsys.readouterr().err

    Replay.load(path).to_gif(tmp_path / "game.gif")
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 8


def sample_game():
    env = Match3((5, 7), kinds=4, gravity=True, obs="onehot", max_moves=20, record=True)
    env.reset(seed=2**64 - 1)
    for move in range(12):
        env.step(env.legal_actions()[-1] if move % 4 else move)
    return env


def sample_batch():
    envs = VecMatch3(3, 4, kinds=6, max_moves=None, autoreset_mode="same_step")
    envs.reset(seed=7)
    for _ in range(25):
        envs.step(envs.sample_actions())
    return envs


def test_version_1_files_open():
    saved = Match3.from_json((DATA / "match3-v1.json").read_bytes())
    game, envs = pickle.loads((DATA / "match3-v1.pickle").read_bytes())
    assert saved.to_json() == game.to_json() == sample_game().to_json()
    assert_equal(Replay.load(DATA / "match3-replay-v1.json").boards, sample_game().replay().boards)
    twin = sample_batch()
    for _ in range(50):
        assert_equal(envs.step(envs.sample_actions()), twin.step(twin.sample_actions()))
