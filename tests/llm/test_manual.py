import itertools
import json

import pytest
import torch
import trl
from helpers import ROOT, python_blocks
from models import tiny_model, tokenizer_with_tools
from transformers import LlamaForCausalLM

from game2048 import text

PAGE = (ROOT / "docs/language-models.md").read_text("utf-8")
NAMES = ["left", "down", "right", "up"]


@pytest.fixture(autouse=True)
def tokenizer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokenizer = tokenizer_with_tools()
    tokenizer.save_pretrained("tiny")
    tiny_model(tokenizer).save_pretrained("tiny")
    return tokenizer


def run(examples, changes, **namespace):
    code = "\n".join(examples)
    for old, new in (changes | {"Qwen/Qwen3-0.6B": "./tiny"}).items():
        assert old in code
        code = code.replace(old, new)
    exec(compile(code, "language-models.md", "exec"), namespace)
    return namespace


def test_the_examples_run(server):
    changes = {
        "max_steps=100": "max_steps=1, num_generations=2, per_device_train_batch_size=2",
        "max_completion_length=3072": "max_completion_length=4",
        "http://127.0.0.1:8000": server,
    }
    assert run(python_blocks(PAGE), changes)["result"].observation["score"] > 0


@pytest.fixture
def played(tokenizer, monkeypatch):
    """The games of the recipe's first update, by a model that makes this many calls in a turn."""

    def play(calls_a_turn, changes):
        names, games = itertools.cycle(NAMES), []

        def generate(model, input_ids, **_):
            calls = (
                json.dumps({"name": "move", "arguments": {"direction": name}})
                for name in itertools.islice(names, calls_a_turn)
            )
            turn = "\n".join(f"<tool_call>\n{call}\n</tool_call>" for call in calls)
            ids = torch.tensor(tokenizer.encode(turn + tokenizer.eos_token))
            return torch.cat([input_ids, ids.expand(len(input_ids), -1)], 1)

        class Trainer(trl.GRPOTrainer):
            def compute_loss(self, model, *_, **__):
                games[:] = self.environments
                return next(model.parameters()).sum() * 0

        recipe = [each for each in python_blocks(PAGE) if "GRPOTrainer" in each]
        recipe[0] = recipe[0].partition("\nGRPOTrainer(")[0]
        with monkeypatch.context() as patch:
            patch.setattr(LlamaForCausalLM, "generate", generate)
            run(
                recipe,
                {"max_steps=100": "max_steps=1", "\nGRPOTrainer(": "\nTrainer("} | changes,
                text=text,
                Trainer=Trainer,
            )
        return games

    return play


def test_the_recipe_holds_its_game_and_pays_for_looking(played):
    looking, blind = played(1, {}), played(17, {})
    assert [game._env._steps for game in looking] == [20] * 8
    assert max(game.get_reward() for game in blind) <= 1
    assert min(game.get_reward() for game in looking) > 10


def test_playing_blind_pays_less_in_a_short_completion_too(played):
    changes = {"length=3072": "length=512", 'reward="regret"': 'reward="survival"'}
    looking, blind = played(1, changes), played(8, changes)
    assert blind[0].get_reward() <= 1 < looking[0].get_reward() < 8


def test_games_start_from_puzzles(played):
    puzzles = "Dataset.from_list(text.puzzles(1))"
    with pytest.raises(TypeError, match=r"remove_columns\('prompt'\)"):
        played(1, {"Dataset.from_list(games)": puzzles})
    cure = {"Dataset.from_list(games)": f"{puzzles}.remove_columns('prompt')"}
    game = played(1, cure | {"max_episode_steps=20": "max_episode_steps=1"})[0]._env.game
    assert game.board.sum() - sum(map(sum, text.puzzles(1)[0]["board"])) in (0, 2, 4)
    assert game.board.sum() > 12
