"""The rule sets, from their examples to the commands. tests/engine has the naive games."""

import dataclasses
import json
import pickle

import numpy as np
import pytest
from helpers import assert_chi_square_fits, board_of, exponents_of, started, values_of
from numpy.testing import assert_equal

import game2048
from game2048 import Action, Game2048, Rules, VecGame2048, agents, evaluate, parse_board, solve
from game2048._cli import main

PRESETS = ["classic", "coinflip", "chain", "combo"]


def test_the_presets_are_rules_values():
    assert [Rules.preset(name) for name in PRESETS] == [
        Rules(),
        Rules(1, 0.5),
        Rules(1, 0, chain_merges=True),
        Rules(2, 0, combo=3, half_points=True),
    ]
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().combo = 3


@pytest.mark.parametrize(
    ("rules", "row", "after", "points"),
    [
        ("classic", [2, 2, 4, 8], [4, 4, 8, 0], 4),
        ("coinflip", [2, 2, 2, 2], [4, 4, 0, 0], 8),
        ("chain", [2, 2, 4, 8], [16, 0, 0, 0], 4 + 8 + 16),
        ("chain", [4, 2, 2, 0], [4, 4, 0, 0], 4),
        ("chain", [2, 2, 2, 2], [4, 4, 0, 0], 8),
        ("chain", [2, 0, 2, 4], [8, 0, 0, 0], 4 + 8),
        ("combo", [4096, 4096, 2, 2], [8192, 4, 0, 0], 4096 + 2),
    ],
)
def test_merging_and_points(rules, row, after, points):
    slid, gained = game2048.slide(exponents_of(board_of(row)), Action.LEFT, rules=rules)
    assert (values_of(slid)[0].tolist(), gained) == (after, points)
    env = started(board_of(row), rules=rules)
    assert env.step(Action.LEFT)[1] == env.score == points


@pytest.mark.parametrize(
    ("rules", "tiles", "fours"),
    [("classic", 2, 0.1), ("coinflip", 1, 0.5), ("chain", 1, 0), ("combo", 2, 0)],
)
def test_first_tiles(rules, tiles, fours):
    obs, _ = VecGame2048(20_000, rules=rules).reset(seed=0)
    assert (np.count_nonzero(obs, axis=(1, 2)) == tiles).all()
    counts = np.bincount(obs.ravel(), minlength=3)[1:]
    if fours:
        assert_chi_square_fits(counts, np.array([1 - fours, fours]) * counts.sum())
    else:
        assert counts.tolist() == [20_000 * tiles, 0]


def test_the_third_merging_move_in_a_row_brings_a_four():
    env = started(board_of([2, 2, 4, 8], [32, 64]), rules="combo")
    seen = []
    for action in (Action.LEFT, Action.UP, Action.LEFT, Action.LEFT):
        before = env.board.sum()
        info = env.step(action)[4]
        seen.append((info["streak"], env.board.sum() - before, info["illegal"]))
    assert seen == [(1, 0, False), (1, 0, True), (2, 0, False), (0, 4, False)]
    assert "streak" not in Game2048(rules="chain").reset()[1]


def test_a_move_without_a_merge_brings_a_two_and_ends_the_streak():
    env = Game2048(rules="combo", render_mode="ansi")
    assert (
        env.reset(options={"board": board_of([2, 4]), "streak": 2})[1]["streak"] == env.streak == 2
    )
    assert "Streak: 2 of 3" in env.render()
    assert_equal(parse_board(env.render()), env.board)
    assert (env.step(Action.DOWN)[4]["streak"], env.board.sum()) == (0, 8)


def test_a_batch_takes_a_streak_for_all_or_for_each():
    envs, board = VecGame2048(3, rules="combo"), board_of([2, 2])
    assert envs.reset(options={"board": [board] * 3, "streak": 1})[1]["streak"].tolist() == [1] * 3
    options = {"board": board, "streak": [0, 0, 2], "reset_mask": [True, False, True]}
    assert envs.reset(options=options)[1]["streak"].tolist() == [0, 1, 2]
    assert envs.step([3] * 3)[4]["streak"].tolist() == [1, 2, 0]
    assert envs.boards.sum((1, 2)).tolist() == [4, 4, 8]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Rules(combo=0), "combo must be"),
        (lambda: Rules(combo=True), "combo must be"),
        (lambda: Rules(chain_merges=1), "chain_merges must be"),
        (lambda: Game2048(rules="chains"), "'coinflip' or 'chain' or 'combo'"),
        (lambda: Game2048(rules={"chain": True}), "'chain_merges'"),
        (lambda: Game2048(rules="combo").reset(options={"streak": 1}), "needs a 'board'"),
        (
            lambda: Game2048(rules="combo").reset(options={"board": board_of([2]), "streak": 3}),
            "below 3",
        ),
        (lambda: Game2048().reset(options={"board": board_of([2]), "streak": 0}), "keep no streak"),
    ],
)
def test_bad_rules_and_streaks(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()


@pytest.mark.parametrize(
    ("name", "attempt"),
    [
        ("spawn", lambda: game2048.spawn(np.zeros((4, 4), int), 0, rules="combo")),
        ("spawn_outcomes", lambda: game2048.spawn_outcomes(np.zeros((4, 4), int), rules="combo")),
        ("MonteCarlo", lambda: agents.MonteCarlo(rules="combo")),
        ("Expectimax", lambda: agents.Expectimax(rules="combo")),
        ("Expectimax", lambda: evaluate(agents.Expectimax(1), 1, rules="combo")),
        ("NTuple", lambda: agents.NTuple("small", rules="combo")),
        ("NTuple", lambda: evaluate(agents.NTuple("small"), 1, rules="combo")),
        ("the solver", lambda: solve(2, rules="combo")),
    ],
)
def test_what_cannot_see_the_streak_refuses_combo_by_name(name, attempt):
    with pytest.raises(ValueError, match=f"{name} cannot serve combo rules"):
        attempt()


@pytest.mark.parametrize(
    "rules", ["coinflip", "chain", Rules(chain_merges=True, half_points=True)], ids=str
)
def test_perfect_play_scores_what_it_expects_and_no_agent_more(rules):
    perfect = solve((2, 3), rules=rules)
    low, high = evaluate(perfect, 20_000).score_interval(0.9999)
    assert low - 1e-9 < perfect.expected_score < high + 1e-9  # under chain, every game scores 516
    learner = agents.NTuple(size=(2, 3), rules=rules)
    learner.train(episodes=2000)
    random = evaluate(agents.Random(rules=rules), 1000, size=(2, 3)).mean_score
    for agent in (learner, agents.Expectimax(3, rules=rules), agents.MonteCarlo(10, rules=rules)):
        report = evaluate(agent, 300, size=(2, 3))
        assert 1.5 * random < report.score_interval(0.9999)[0] <= perfect.expected_score


def test_an_agent_plays_by_the_rules_of_the_game_that_it_is_given():
    class Own(agents.Greedy):
        def __init__(self, note):
            super().__init__()
            vars(self)["note"] = note

        def act(self, exponents):
            assert self.note == "kept"
            return super().act(exponents)

    for arguments in ({"rules": "chain"}, {"game": "match3", "gravity": True}):
        own, plain = (evaluate(each, 5, **arguments) for each in (Own("kept"), agents.Greedy()))
        assert_equal(own.scores, plain.scores)
    with pytest.raises(ValueError, match="must be 'classic', as were solved, got 'chain'"):
        evaluate(solve(2), rules="chain")


@pytest.mark.parametrize(
    "make",
    [
        agents.Greedy,
        lambda **rules: agents.Expectimax(2, agents.NTuple.pretrained(), **rules),
        lambda **rules: agents.Expectimax(2, lambda after: (after == 0).sum((1, 2)), **rules),
    ],
    ids=["greedy", "network", "function"],
)
@pytest.mark.parametrize("copied", [False, True])
def test_a_planner_keeps_the_rules_that_it_was_given(make, copied):
    game = {"rules": Rules(four_probability=0.9, chain_merges=True), "max_episode_steps": 150}

    def scores(agent):
        return evaluate(pickle.loads(pickle.dumps(agent)) if copied else agent, 4, **game).scores

    def behind_a_function(agent):
        return evaluate(lambda obs, mask: agent.act(obs), 4, **game).scores

    told, untold = make(rules="classic"), make()
    copied = copied and not callable(getattr(told, "value", None))
    assert_equal(scores(told), behind_a_function(told))
    assert_equal(scores(untold), behind_a_function(make(rules=game["rules"])))
    assert (scores(told) != scores(untold)).any()


@pytest.mark.parametrize("rules", ["classic", "chain"])
def test_an_agent_of_ones_own_is_told_the_rules(rules):
    class Own(agents.Agent):
        rules = "classic"

        def act(self, exponents):
            _, points, legal = game2048.afterstates(exponents, rules=self.rules)
            return np.where(legal, points, -1).argmax(-1)

    assert_equal(*(evaluate(each(), 5, rules=rules).scores for each in (Own, agents.Greedy)))


def test_a_trained_agents_file_keeps_its_rules(tmp_path):
    agents.NTuple("small", rules="chain").save(tmp_path / "agent")
    assert agents.NTuple.load(tmp_path / "agent").rules == Rules.preset("chain")


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        *zip(PRESETS, PRESETS, strict=True),
        ("combo,combo=2", Rules(2, 0, combo=2, half_points=True)),
        ("chain-merges=True, four_probability=0.25", Rules(2, 0.25, chain_merges=True)),
    ],
)
def test_eval_takes_rules(text, rules, capsys):
    assert main(["eval", "greedy", "--rules", text, "--size", "3", "--games", "50", "--json"]) == 0
    expected = evaluate(agents.Greedy(), 50, size=3, rules=rules).mean_score
    assert json.loads(capsys.readouterr().out)["mean_score"] == expected


@pytest.mark.parametrize("text", ["chains", "combo=0", "combo=x", "speed=1", "combo=2,chain", ""])
def test_bad_rules_on_the_command_line(text, capsys):
    with pytest.raises(SystemExit):
        main(["eval", "greedy", "--rules", text])
    assert "argument --rules: " in capsys.readouterr().err


def test_train_watch_and_hint_take_rules(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert (
        main(
            [
                "train",
                "--network",
                "small",
                "--size",
                "3",
                "--rules",
                "chain",
                "--episodes",
                "20",
                "--games",
                "0",
            ]
        )
        == 0
    )
    assert main(["watch", "agent.safetensors", "--save", "game.json"]) == 0
    assert json.loads((tmp_path / "game.json").read_text())["settings"]["rules"]["chain_merges"]
    assert main(["watch", "agent.safetensors", "--rules", "combo"]) == 1
    assert "NTuple cannot serve combo rules" in capsys.readouterr().err

    (tmp_path / "board").write_text("2 2 4 8\n0 0 0 0")
    (tmp_path / "save").write_text(started(board_of([2, 2, 4, 8]), rules="chain").to_json())
    for source in ("board --rules chain", "save"):
        assert main(f"hint {source} --agent greedy --json".split()) == 0
        assert json.loads(capsys.readouterr().out)["values"][Action.LEFT] == 28
    assert main(["hint", "board", "--rules", "combo"]) == 0
    assert main(["hint", "save", "--rules", "combo"]) == 1
    assert "--rules combo does not fit the game, which has chain" in capsys.readouterr().err
