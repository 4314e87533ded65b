"""Teaches a small language model 2048 with TRL's GRPO. Needs `pip install '.[trl]' tyro`.

The model answers each puzzle several times, and is moved towards the answers that earned more.
Other puzzles grade it before and after. The defaults are for a CPU: the answer is one word, and
only the model's last layers learn. Ctrl-C ends the training early, and keeps the model.
"""

import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from game2048 import text

try:
    import torch
    import tyro
    from datasets import Dataset
    from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback, set_seed
    from trl import GRPOConfig, GRPOTrainer
except ModuleNotFoundError as error:
    sys.exit(f"{error}: run pip install '.[trl]' tyro in your clone of game2048")

from run_folder import check_ranges, reserved, save_folder, stop_requests

# `TextGame2048().instructions` has the whole rules, which would make each step far slower.
SYSTEM_PROMPT = "You play 2048."
REQUEST = "Say only the direction."
GRADING_BATCH = 16


@dataclass
class Args:
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    """A chat model's name on the Hugging Face Hub, or its folder."""
    run: Path = Path("runs/llm_grpo")
    """A new folder for the trained model."""
    steps: int = 70
    """The updates to make."""
    puzzles: int = 2
    """The puzzles of each update."""
    generations: int = 4
    """The answers to each puzzle."""
    answer_tokens: int = 2
    """The longest answer. A model that reasons needs hundreds."""
    layers: int = 4
    """How many of the last layers learn."""
    learning_rate: float = 5e-5
    entropy: float = 0.2
    """A bonus for varied answers. Without it, the model soon names one move whatever the board."""
    test_puzzles: int = 200
    """The held-out puzzles that grade the model."""
    seed: int = 0

    def __post_init__(self) -> None:
        counts = "steps puzzles generations answer_tokens layers test_puzzles"
        check_ranges(self, above_0=f"{counts} learning_rate")
        if self.generations < 2 or not 0 <= self.seed < 2**32:
            sys.exit("--generations must be at least 2, and --seed from 0 to 2**32 - 1")
        if self.run.is_file() or any(self.run.glob("*")):
            sys.exit(f"{self.run} is in use: give --run a new or empty folder")


@dataclass
class StopWhenAsked(TrainerCallback):
    requested: threading.Event

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop |= self.requested.is_set()


def as_chat(puzzle: dict[str, Any]) -> dict[str, Any]:
    system = {"role": "system", "content": SYSTEM_PROMPT}
    user = {"role": "user", "content": f"{puzzle['prompt']}\n{REQUEST}"}
    return puzzle | {"prompt": [system, user]}


def answer(model: Any, tokenizer: Any, chats: list[Any], tokens: int) -> list[str]:
    """The model's likeliest answer to each chat."""
    model.eval()
    answers = []
    for first in range(0, len(chats), GRADING_BATCH):
        inputs = tokenizer.apply_chat_template(
            chats[first : first + GRADING_BATCH],
            add_generation_prompt=True,
            enable_thinking=False,
            padding=True,
            return_tensors="pt",
        ).to(model.device)
        outputs = model.generate(**inputs, max_new_tokens=tokens, do_sample=False, use_cache=True)
        written = outputs[:, inputs["input_ids"].shape[1] :]
        answers += tokenizer.batch_decode(written, skip_special_tokens=True)
    print("\nThe commonest answers:", Counter(answers).most_common(5))
    return answers


def main(args: Args) -> tuple[text.Grade, text.Grade]:
    start = time.monotonic()
    set_seed(args.seed)
    held_out = text.puzzles(args.test_puzzles, seed=2 * args.seed + 1)
    training = text.puzzles(args.steps * args.puzzles + len(held_out), seed=2 * args.seed)
    # Two seeds can share a position from the first few moves.
    held_out_prompts = {puzzle["prompt"] for puzzle in held_out}
    training = [puzzle for puzzle in training if puzzle["prompt"] not in held_out_prompts]

    tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    model.requires_grad_(False)
    model.base_model.layers[-args.layers :].requires_grad_(True)

    config = GRPOConfig(
        output_dir=str(args.run),
        max_steps=args.steps,
        per_device_train_batch_size=args.puzzles * args.generations,
        num_generations=args.generations,
        max_completion_length=args.answer_tokens,
        learning_rate=args.learning_rate,
        entropy_coef=args.entropy,
        chat_template_kwargs={"enable_thinking": False},
        bf16=False,
        activation_checkpointing=False,
        dataloader_pin_memory=False,
        save_strategy="no",
        seed=args.seed,
    )
    trainer = GRPOTrainer(
        model,
        reward_funcs=text.puzzle_reward,
        args=config,
        train_dataset=Dataset.from_list([as_chat(puzzle) for puzzle in training]),
        processing_class=tokenizer,
    )

    def graded(title: str) -> text.Grade:
        result = text.grade(
            lambda chats: answer(model, tokenizer, chats, args.answer_tokens),
            map(as_chat, held_out),
        )
        print(f"{title}, at {time.monotonic() - start:.0f} s:\n{result}\n")
        return result

    before = graded("Before training")
    with stop_requests(may_abandon=True) as requested:
        trainer.add_callback(StopWhenAsked(requested))
        trainer.train()
        save_folder(args.run, lambda folder: trainer.save_model(str(folder)))
    return before, graded("After training")


if __name__ == "__main__":
    args = tyro.cli(Args, description=__doc__)
    with reserved(args.run):
        main(args)
