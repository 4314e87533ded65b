import json
import re
import sys

import numpy as np
import pytest
from helpers import (
    run_python,
)

import game2048
from game2048._cli import demo, main
from game2048._envs.registry import GAMES


@pytest.mark.heavy
def test_the_demo_learns(capsys):
    assert main(["demo", "--moves", "1000000", "--games", "200"]) == 0
    output = capsys.readouterr()
    score = re.search(r"Mean score of 200 fresh games: ([\d,]+)", output.out)[1]
    assert int(score.replace(",", "")) > 5000  # random play scores 1,095
    assert re.search(r"reached 2048: +[\d.]+%", output.out)
    assert "100%" in output.err


@pytest.mark.heavy
def test_bench_prints_a_rate_for_each_line(capsys):
    assert main(["bench", "--seconds", "0.001"]) == 0
    lines = capsys.readouterr().out.splitlines()[2:]
    assert len(lines) == 16
    assert all(float(line.split()[-1].replace(",", "")) > 0 for line in lines)


@pytest.mark.parametrize(
    "arguments", [[], ["fly"], ["demo", "--moves", "0"], ["bench", "--seconds", "nan"]]
)
def test_bad_arguments_get_no_traceback(arguments):
    result = run_python("-m", "game2048", *arguments)
    assert result.returncode == 2
    assert "error:" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def as_json(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_train_resume_and_eval(folder, capsys):
    short = "--threads 1 --games 20 --episodes"
    whole = as_json(capsys, f"train whole --network small --size 3 {short} 300")
    as_json(capsys, f"train --network small --size 3 {short} 100")
    resumed = as_json(capsys, f"train --resume {short} 200 --plot curve.png")
    assert (resumed["episodes"], resumed["moves"]) == (300, whole["moves"])
    score = as_json(capsys, "eval agent.safetensors --games 20")["mean_score"]
    assert score == whole["evaluation"]["mean_score"]
    assert as_json(capsys, "eval agent.safetensors --games 20 --depth 3")["mean_score"] != score
    assert sorted(path.name for path in folder.iterdir()) == [
        "agent.safetensors",
        "curve.png",
        "whole",
    ]


@pytest.mark.parametrize("agent", ["random", "greedy", "montecarlo", "expectimax", "perfect"])
def test_eval_prints_a_table(agent, capsys):
    assert main(["eval", agent, "--size", "2x2", "--games", "5"]) == 0
    assert re.search(r"Games +5\nMean score +\d", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train notes", "already exists. Continue with --resume"),
        ("train notes --resume", "not a safetensors file"),
        ("train --resume", "agent.safetensors: No such file"),
        ("train notes --resume --size 3", "--size cannot go with --resume"),
        ("train missing/agent", "agent: No such file"),
        ("train .", "Is a directory"),
        ("train --plot curve.doc", "must end in .png"),
        ("train --network 0,1,99", "must be a cell"),
        ("train --network small --learning-rate 7", "learning_rate must be"),
        ("train a.png --plot a.png", "--plot must not be"),
        ("eval gredy", "there is no file 'gredy'"),
        ("eval greedy --depth 2", "not for greedy"),
        ("eval greedy --gravity", "--gravity does not apply to 2048. It needs --game match3"),
        ("eval greedy --game match3 --rules chain", "It needs --game 2048"),
        ("watch notes --save new", "--save is for an agent"),
        ("eval perfect --game match3", "cannot play match3. Choose random or greedy"),
        ("eval perfect", "4x4 board cannot be solved"),
    ],
)
def test_refusals_come_before_the_work_and_lose_nothing(command, cause, folder, capsys):
    (folder / "notes").write_text("notes of a researcher")
    assert main(command.split()) == 1
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in folder.iterdir()] == ["notes of a researcher"]


@pytest.mark.parametrize("game", GAMES)
def test_every_registered_game_can_be_evaluated_and_watched(game, folder, capsys):
    for agent in ("random", "greedy"):
        assert as_json(capsys, f"eval {agent} --game {game} --max-moves 9 --games 3")["mean_score"]
    assert (
        main(f"watch --game {game} --size 5 --max-moves 3 --seed 0 --save game.json".split()) == 0
    )
    assert main(["watch", "game.json"]) == 0
    assert "Step: 3 of 3" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command", ["demo", "bench", "train", "eval", "play", "watch", "hint", "serve"]
)
def test_help_describes_the_command_in_a_sentence(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert re.fullmatch(r"[A-Z].*\.", capsys.readouterr().out.split("\n\n")[1])


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_closed_standard_stream_is_no_terminal(stream, folder, capsys, monkeypatch):
    monkeypatch.setattr(sys, stream, None)
    assert main(["watch", "greedy", "--save", "game.json"]) == 0
    assert main(["play", "mine.json"]) == 1
    assert "needs a terminal" in capsys.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["game.json"]


def test_the_demo_learns_nothing_across_episodes_and_survives_final_masks():
    """A dead board's target must be 0: not NaN, not -inf, and not the next game's value."""
    network = demo.Network()
    network.weights[:] = 1
    dead = np.array([[[1, 2, 1, 2], [2, 1, 2, 1]] * 2], np.uint8)
    assert network.choose(dead)[1].tolist() == [0]

    class Spy(demo.Network):
        """Gives each dead board entries that no live one uses, which must stay untouched."""

        deaths = 0

        def choose(self, boards):
            actions, targets, entries = super().choose(boards)
            over = ~game2048.legal_moves(boards).any(1)
            self.deaths += over.sum()
            entries[:, over] = len(self.weights) - 1
            return actions, targets, entries

    spy = Spy()
    demo.train(spy, 100_000, seed=0)
    assert spy.deaths > 50
    assert spy.weights[-1] == 0
    assert np.isfinite(spy.weights).all()
