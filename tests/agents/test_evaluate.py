import dataclasses
import json
import pickle
import re

import numpy as np
import pytest
import scipy.stats
from helpers import ctrl_c_after
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048 import Game2048, Trajectories, evaluate, rollout
from game2048.agents import Expectimax, Greedy, MonteCarlo, NTuple, Random, Report


def results(report):
    return report.scores, report.max_tiles, report.moves, report.truncated, report.illegal_moves


def first_legal(obs, mask):
    return mask.argmax(1)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"size": (3, 5), "max_episode_steps": 150}, {"target": 64, "stop_at_target": True}],
)
def test_each_game_is_its_seeds_first_episode(arguments):
    agent, games = Greedy(), []
    for seed in game2048.game_seeds(7, 40):
        env = Game2048(**arguments)
        obs, _ = env.reset(seed=seed)
        while not env.done:
            obs, _, terminated, _, _ = env.step(agent.act(obs))
        games.append((env.score, env.max_tile, env.moves, not terminated))
    *columns, truncated = np.transpose(games)
    for player in (agent, lambda obs, mask: agent.act(obs)):
        report = evaluate(player, 40, 7, illegal="raise", **arguments)
        assert_equal(results(report), (*columns, truncated.sum(), 0))


@pytest.mark.parametrize("agent", [Random(), MonteCarlo(2), Expectimax(3, cutoff=0.05)], ids=repr)
def test_threads_and_shards_change_nothing(agent):
    whole = results(evaluate(agent, 12, 3, threads=1, size=3))
    assert_equal(results(evaluate(agent, 12, 3, threads=5, size=3)), whole)
    shards = [evaluate(agent, 4, 3, first_game=first, size=3) for first in (0, 4, 8)]
    assert_equal(results(Report.combine(shards)), whole)


def test_a_policy_in_several_batches_plays_the_same_games():
    tail = evaluate(first_legal, 10, first_game=4090, size=2)
    assert_equal(evaluate(first_legal, 4100, size=2).scores[4090:], tail.scores)


def test_random_play_scores_the_reference():
    low, high = evaluate(Random(), 20_000).score_interval(0.9999)
    assert low < 1095.1 < high


def test_a_policy_gets_its_encoding_and_only_running_games():
    def policy(obs, mask):
        assert obs["observations"].shape == (len(mask), 288)
        assert mask.dtype == bool
        assert mask.any(1).all()
        return mask.argmax(1).tolist()

    view = {"obs": "onehot", "flatten": True, "mask_in_obs": True}
    assert_equal(results(evaluate(policy, 30, **view)), results(evaluate(first_legal, 30)))


def test_a_subclass_is_asked_through_its_own_act():
    class FirstLegal(Greedy):
        def act(self, exponents):
            return game2048.legal_moves(exponents).argmax(-1)

    assert_equal(evaluate(FirstLegal(), 20).scores, evaluate(first_legal, 20).scores)


def test_a_stuck_policy_ends_and_is_flagged():
    report = evaluate(lambda obs, mask: np.full(len(obs), 3), 10)
    assert (report.truncated, report.illegal_moves) == (10, 1000)
    assert "10 games got stuck" in str(report)
    assert "Warning" not in str(evaluate(Greedy(), 10))


def report_of(scores, tiles):
    return Report(np.array(scores), np.array(tiles), np.ones(len(scores), int), 0, 0, 1.0)


def test_intervals_match_the_tables():
    report = report_of(range(10), [2048] * 8 + [1024] * 2)
    margin = 2.262157 * np.std(range(10), ddof=1) / 10**0.5
    assert_allclose(report.score_interval(), (4.5 - margin, 4.5 + margin), rtol=1e-6)
    assert_allclose(report_of([-1, 1], [2, 2]).score_interval(), (-12.7062, 12.7062), rtol=1e-5)
    assert [report.tile_rate(tile) for tile in (2, 2048, 4096)] == [1, 0.8, 0]
    assert_allclose(report.tile_interval(2048), (0.4902, 0.9433), atol=1e-4)
    assert_allclose(report.tile_interval(4096), (0, 0.2775), atol=1e-4)
    with pytest.raises(ValueError, match="such as 2048"):
        report.tile_rate(11)
    with pytest.raises(ValueError, match="confidence"):
        report.score_interval(95)


@pytest.mark.parametrize("games", [(2, 2), (3, 40), (200, 150), (30_000, 200_000)], ids=str)
@pytest.mark.parametrize("shift", [0, 20, -400])
def test_a_comparison_is_welchs_test(games, shift):
    rng = np.random.default_rng(0)
    ours = rng.integers(1000, 2000, games[0]) + shift
    theirs = rng.integers(0, 3000, games[1])
    found = report_of(ours, [2] * games[0]).compare(report_of(theirs, [2] * games[1]))
    expected = scipy.stats.ttest_ind(ours, theirs, equal_var=False)
    assert found.difference == pytest.approx(ours.mean() - theirs.mean())
    assert_allclose(found.p_value, expected.pvalue, rtol=1e-8)
    assert_allclose(found.interval, expected.confidence_interval(), rtol=1e-8)


def test_a_comparison_prints_as_a_sentence_and_needs_a_spread():
    greedy, random = evaluate(Greedy(), 50), evaluate(Random(), 50)
    assert re.fullmatch(
        r"The mean .* lower .*p < 0.0001.* unlikely .*\.", str(random.compare(greedy))
    )
    assert "could be chance" in str(greedy.compare(greedy))
    fours, eights = report_of([4, 4], [2, 2]), report_of([8, 8], [2, 2])
    assert (fours.compare(fours).p_value, fours.compare(eights).p_value) == (1, 0)
    with pytest.raises(ValueError, match="at least two games"):
        greedy.compare(evaluate(Greedy(), 1))


def test_a_policys_first_game_is_shown_when_asked(capsys):
    report = evaluate(first_legal, 3, size=2, render_mode="human")
    assert capsys.readouterr().out.count("Score: ") == report.moves[0] + 1
    with pytest.warns(UserWarning, match="not shown"):
        evaluate(Greedy(), 1, render_mode="human")


@pytest.mark.parametrize("games", [1, 50])
def test_reports_and_histories_print_and_plot(games, tmp_path):
    report, history = evaluate(Greedy(), games), NTuple("small").train(episodes=games)
    assert f"{report.mean_score:,.1f}" in str(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["games"] == games
    assert sum(bar.get_height() for bar in report.plot().axes[0].patches) == games
    assert report.plot()._repr_png_().startswith(b"\x89PNG")
    assert history.plot(tmp_path / "curve.png").axes[0].lines[0].get_ydata().min() > 0
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("agent", "arguments", "cause"),
    [
        (Greedy, {}, r"write Greedy\(\)"),
        ("greedy", {}, "agent must be"),
        (Greedy(), {"games": 0}, "games must be"),
        (Greedy(), {"games": 1.5}, "games must be"),
        (Greedy(), {"first_game": -1}, "first_game must be"),
        (Greedy(), {"seed": None}, "seed must be"),
        (Greedy(), {"threads": 0}, "threads must be"),
        (Greedy(), {"record": True}, "record does not apply"),
        (Greedy(), {"sice": 3}, "sice"),
        (lambda obs, mask: 0, {}, "one action for each game"),
        (lambda obs, mask: mask.mean(1), {}, "integer actions"),
        (lambda obs, mask: mask.argmax(1) + 256, {}, "must be 0 .up."),
    ],
)
def test_bad_arguments_are_named(agent, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        evaluate(agent, **arguments)


def test_ctrl_c_ends_an_endless_game():
    with ctrl_c_after(0.1):
        evaluate(Greedy(), size=16)


def join_reports(*parts):
    return Report.combine(part.report() for part in parts).games


def join_trajectories(*parts):
    return len(Trajectories.concatenate(parts).scores)


@pytest.mark.parametrize("join", [join_reports, join_trajectories])
@pytest.mark.parametrize("size", [2, 4])
def test_parts_may_share_seeds_but_not_games(join, size):
    def games(agent, count=40, **more):
        return rollout(agent, count, size=size, **more)

    random, greedy = games(Random()), games(Greedy())
    assert join(random, greedy, games(Random(), seed=1), games(Random(), first_game=40)) == 160
    both = Trajectories.concatenate([greedy, random])
    for repeat, count in ((random, 40), (games(Random(), first_game=39), 1), (both, 40)):
        with pytest.raises(ValueError, match=rf"\[2\] repeats {count} of the games of \w+\[0\]"):
            join(random, games(Greedy(), seed=1), repeat)


def test_a_combined_or_pickled_report_still_knows_its_games():
    first, second = (evaluate(Random(), 20, first_game=start) for start in (0, 20))
    whole = pickle.loads(pickle.dumps(Report.combine([first, second])))
    with pytest.raises(ValueError, match="repeats 20"):
        Report.combine([whole, second])
    with pytest.raises(ValueError, match="repeats 2"):
        Report.combine([report_of([4, 8], [4, 4])] * 2)


def test_a_comparison_gives_no_verdict_on_truncated_games():
    greedy = evaluate(Greedy(), 50)
    capped = evaluate(Expectimax(2), 10, max_episode_steps=50).compare(greedy)
    assert (capped.difference < 0, capped.truncated) == (True, (10, 0))
    assert "10 of its games and 0 of the other's were truncated" in str(capped)
    assert "chance" not in str(capped)
    assert "not the algorithms" in str(evaluate(Random(), 50).compare(greedy))


def test_reports_as_dicts_have_the_same_tiles():
    reports = evaluate(Random(), 20, size=2), evaluate(Expectimax(2), 3)
    weak, strong = (report.to_dict() for report in reports)
    assert weak["tile_rates"].keys() == strong["tile_rates"].keys() == weak["tile_intervals"].keys()
    assert (weak["tile_rates"]["2"], weak["tile_rates"]["256"]) == (1, 0)
    assert (strong["tile_rates"]["256"], strong["tile_rates"]["131072"]) == (1, 0)
    assert str(2**26) in evaluate(Random(), 1, size=5).to_dict()["tile_rates"]


def test_parts_that_mostly_repeat_one_another_are_refused():
    whole, capped = evaluate(Random(), 100), evaluate(Random(), 100, max_episode_steps=200)
    assert 0 < capped.truncated < 50
    with pytest.raises(ValueError, match="would count twice"):
        Report.combine([whole, capped])
    plain, noisy = rollout(Greedy(), 100), rollout(Greedy(), 100, epsilon=0.0005)
    assert (plain.scores != noisy.scores).any()
    with pytest.raises(ValueError, match="would count twice"):
        Trajectories.concatenate([plain, noisy])


@pytest.mark.parametrize("game", [{"size": 2}, {"max_episode_steps": 3}, {"max_episode_steps": 25}])
def test_different_agents_may_end_many_short_games_alike(game):
    parts = [evaluate(agent, 200, **game) for agent in (Random(), Greedy())]
    assert (parts[0].scores == parts[1].scores).any()
    assert Report.combine(parts).games == 400


def test_a_report_without_seeds_is_not_joined_with_its_own_games():
    report = evaluate(Random(), 50)
    as_of_the_first_release = dataclasses.replace(report, _seeds=None)
    with pytest.raises(ValueError, match="repeats 50 of the games"):
        Report.combine([as_of_the_first_release, report])
    assert Report.combine([as_of_the_first_release, evaluate(Random(), 50, seed=1)]).games == 100


def scores_among_fours(agent):
    fours = {"four_probability": 0.9}
    return evaluate(agent, 2, threads=1, rules=fours, max_episode_steps=200).scores.tolist()


def test_a_varied_planner_has_rules_of_its_own_only_if_its_original_had():
    informed, mistaken = Expectimax(2), Expectimax(2, rules="classic")
    assert scores_among_fours(informed) != scores_among_fours(mistaken)
    for original, changes, expected in [
        (Expectimax(1), {}, informed),
        (pickle.loads(pickle.dumps(Expectimax(1))), {}, informed),
        (Expectimax(1), {"rules": "classic"}, mistaken),
        (Expectimax(1, rules="classic"), {}, mistaken),
    ]:
        varied = dataclasses.replace(original, depth=2, **changes)
        assert scores_among_fours(varied) == scores_among_fours(expected)


@pytest.mark.parametrize("given", [{}, {"rules": "coinflip"}])
def test_a_planner_of_the_first_release_keeps_rules_that_were_not_its_default(given):
    state = Expectimax(2, **given).__getstate__()
    del state["attributes"]["_assumed_rules"]
    (old := Expectimax.__new__(Expectimax)).__setstate__(state)
    assert scores_among_fours(old) == scores_among_fours(Expectimax(2, **given))
