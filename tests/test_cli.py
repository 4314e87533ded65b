import re

import pytest
from helpers import run_python

from game2048._cli import main


def test_the_demo_learns(capsys):
    assert main(["demo", "--moves", "1000000", "--games", "200"]) == 0
    output = capsys.readouterr()
    score = re.search(r"Mean score of 200 fresh games: ([\d,]+)", output.out)[1]
    assert int(score.replace(",", "")) > 5000  # random play scores 1,095
    assert re.search(r"reached 2048: +[\d.]+%", output.out)
    assert "100%" in output.err


def test_bench_prints_a_rate_for_each_line(capsys):
    assert main(["bench", "--seconds", "0.001"]) == 0
    lines = capsys.readouterr().out.splitlines()[2:]
    assert len(lines) == 10
    assert all(float(line.split()[-1].replace(",", "")) > 0 for line in lines)


@pytest.mark.parametrize(
    "arguments", [[], ["fly"], ["demo", "--moves", "0"], ["bench", "--seconds", "nan"]]
)
def test_bad_arguments_get_no_traceback(arguments):
    result = run_python("-m", "game2048", *arguments)
    assert result.returncode == 2
    assert "error:" in result.stderr
    assert "Traceback" not in result.stderr
