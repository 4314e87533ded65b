"""TRL's trainer, with a real tokenizer. The models are tiny, except where answers must be real."""

import functools
import json
import signal

import llm_grpo
import pytest
import torch
from datasets import Dataset
from models import MODEL, tiny_model, tokenizer_with_tools
from transformers import AutoModelForCausalLM
from trl import GRPOConfig, GRPOTrainer

from game2048 import Action, Game2048, parse_board, text
from game2048.trl import Environment

NAMES = ["up", "right", "down", "left"]


def test_the_trainer_plays_games_through_the_tool(tmp_path):
    # The model's whole vocabulary is in effect four tool calls, each of which ends its turn.
    tokenizer = tokenizer_with_tools()
    calls = [json.dumps({"name": "move", "arguments": {"direction": name}}) for name in NAMES]
    tokenizer.add_tokens(tokens := [f"<tool_call>\n{call}\n</tool_call>" for call in calls])
    ids = tokenizer.convert_tokens_to_ids(tokens)
    bias = [[[each], 50.0] for each in ids] + [
        [[each, tokenizer.eos_token_id], 99.0] for each in ids
    ]
    games = []

    def check(completions, environments, seed, **_):
        for messages, env, its_seed in zip(completions, environments, seed, strict=True):
            plain = Game2048(3)
            plain.reset(seed=its_seed)
            for asked, told in zip(messages[::2], messages[1::2], strict=False):
                plain.step(
                    Action[asked["tool_calls"][0]["function"]["arguments"]["direction"].upper()]
                )
                assert (parse_board(told["content"]) == plain.board).all()
            games.append((plain.score, env.get_reward(), len(messages) // 2))
        return [0.0] * len(completions)

    config = GRPOConfig(
        str(tmp_path),
        max_steps=2,
        per_device_train_batch_size=4,
        num_generations=4,
        max_completion_length=1024,
        max_tool_calling_iterations=5,
        generation_kwargs={"sequence_bias": bias},
        logging_steps=2,
        use_cpu=True,
        bf16=False,
    )
    rows = [{"prompt": [{"role": "user", "content": "Play."}], "seed": seed} for seed in range(2)]
    trainer = GRPOTrainer(
        tiny_model(tokenizer),
        reward_funcs=check,
        args=config,
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        environment_factory=functools.partial(Environment, size=3),
    )
    trainer.train()
    scores, rewards, moves = zip(*games, strict=True)
    assert (scores, moves) == (rewards, (5,) * 8)
    assert len(set(scores)) > 1
    log = trainer.state.log_history[0]
    assert log["rewards/Environment/mean"] == pytest.approx(sum(scores) / 8)
    assert log["tools/failure_frequency"] == 0
    assert [tool.__name__ for tool in trainer.tools] == ["move"]


def test_the_example_trains_a_real_model_until_ctrl_c(tmp_path, monkeypatch):
    rewarded, puzzle_reward = [], text.puzzle_reward

    def interrupting(**columns):
        rewarded.append(puzzle_reward(**columns))
        if len(rewarded) == 2:
            signal.raise_signal(signal.SIGINT)
        return rewarded[-1]

    monkeypatch.setattr(text, "puzzle_reward", interrupting)
    before, after = llm_grpo.main(llm_grpo.Args(MODEL, tmp_path, puzzles=1, test_puzzles=4))
    assert len(rewarded) == 2
    assert before.random_reward == after.random_reward
    old, new = (AutoModelForCausalLM.from_pretrained(each).float() for each in (MODEL, tmp_path))
    first, *_, last = zip(old.model.layers, new.model.layers, strict=True)
    assert torch.equal(*(layer.mlp.up_proj.weight for layer in first))
    assert not torch.equal(*(layer.mlp.up_proj.weight for layer in last))
    with pytest.raises(SystemExit, match="is in use"):
        llm_grpo.Args(run=tmp_path)


@pytest.mark.parametrize("name", ["steps", "layers", "generations", "learning_rate"])
def test_the_example_refuses_bad_arguments(name, tmp_path):
    with pytest.raises(SystemExit, match=name.replace("_", "-")):
        llm_grpo.Args(run=tmp_path, **{name: 0})
