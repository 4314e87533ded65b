"""Masked PPO on the native batch. Needs `pip install torch tensorboard tyro`.

Logs go to TensorBoard in the folder `--run`. Ctrl-C saves a checkpoint there, and the same
command with `--resume` goes on from it.
"""

import sys
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

import game2048

try:
    import torch
    import tyro
    from torch import Tensor, nn
    from torch.utils.tensorboard import SummaryWriter
except ModuleNotFoundError as error:
    sys.exit(f"{error}: run pip install torch tensorboard tyro")

from run_folder import Run, check_ranges

MAY_CHANGE_ON_RESUME = {"run", "resume", "minutes", "steps", "device", "eval_games"}
MAY_CHANGE_ON_RESUME |= {"start_boards", "start_probability"}


@dataclass
class Args:
    run: Path = Path("runs/ppo")
    """The folder for the logs and the checkpoint."""
    resume: bool = False
    """Go on from the folder's checkpoint. It is a pickle: load only your own."""
    minutes: float = 14.0
    """How long to train, resumed time included. The learning rate falls over this whole time."""
    steps: int | None = None
    """Train for this many steps instead, rounded up to whole rollouts. This repeats exactly."""
    seed: int = 0
    device: str = "cpu"
    eval_games: int = 1000
    """The fresh games of the final evaluation."""
    start_boards: Path | None = None
    """A .npy file of tile values (count, 4, 4) that some episodes start from."""
    start_probability: float = 0.5
    """The share of episodes that start from one of them."""
    max_episode_steps: int | None = None
    """Truncate training episodes after this many steps."""
    reward: Literal["survival", "log2"] = "survival"
    games: int = 1024
    """The games played side by side."""
    horizon: int = 16
    """The steps of each game between two updates."""
    epochs: int = 1
    minibatch: int = 1024
    width: int = 192
    """The width of the network."""
    learning_rate: float = 1.5e-3
    """At the start; it falls linearly to 0."""
    gamma: float = 0.995
    gae_lambda: float = 0.7
    clip: float = 0.2
    entropy_bonus: float = 0.03
    """At the start; it falls linearly to 0."""
    value_weight: float = 1.0

    def __post_init__(self) -> None:
        check_ranges(self, above_0="minutes steps eval_games max_episode_steps games horizon")
        check_ranges(self, above_0="epochs minibatch learning_rate clip")
        check_ranges(self, from_0_to_1="start_probability gamma gae_lambda")
        if self.width < 4 or not 0 <= self.seed < 2**64 or self.gamma == 1:
            sys.exit("--width must be at least 4, --seed from 0 to 2**64 - 1, and --gamma below 1")
        try:
            torch.zeros(1, device=self.device)
        except (RuntimeError, AssertionError) as error:
            sys.exit(f"--device {self.device} cannot be used: {error}")


class Agent(nn.Module):
    """Reads each row and column with one shared layer, and then all eight together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.line = nn.Sequential(nn.Linear(4 * 18 + 3, width // 4), nn.ReLU(), nn.Flatten())
        self.board = nn.Sequential(
            nn.Linear(8 * (width // 4), width), nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(width // 2, 4), nn.Linear(width // 2, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, 0.01 if layer is self.policy else 2**0.5)
                nn.init.zeros_(layer.bias)

    def features(self, onehot: Tensor) -> Tensor:
        lines = torch.cat([onehot.permute(0, 2, 3, 1), onehot.permute(0, 3, 2, 1)], 1).float()
        # Equal neighbours matter alike for every tile, which one-hot planes alone do not show.
        pairs = (lines[:, :, 1:, 1:] * lines[:, :, :-1, 1:]).sum(3)
        return self.board(self.line(torch.cat([lines.flatten(2), pairs], 2)))

    def forward(self, onehot: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' log-probabilities, and the value."""
        features = self.features(onehot)
        # Finite, since a finished game's mask is all false, and -inf would give NaN there.
        logits = self.policy(features).masked_fill(~mask, -1e9)
        return logits.log_softmax(1), self.value(features).squeeze(1)


def make_envs(games: int, **arguments: object) -> game2048.VecGame2048:
    # Under same_step, no step is spent on a restart, so none crosses two episodes.
    return game2048.VecGame2048(
        games,
        obs="onehot",
        mask_in_obs=True,
        autoreset_mode="same_step",
        **arguments,
    )


def to_tensors(obs: dict[str, np.ndarray], device: str) -> tuple[Tensor, Tensor]:
    return tuple(torch.from_numpy(obs[key]).to(device) for key in ("observations", "action_mask"))


class Rollout(NamedTuple):
    """Each field is (horizon, games, ...)."""

    boards: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    rewards: Tensor
    ended: Tensor
    final_values: Tensor
    """Where an episode ended: 0 if the game was over, its last board's value if it was cut off."""


@torch.no_grad()
def collect(
    agent: Agent, envs: game2048.VecGame2048, obs: dict[str, np.ndarray], args: Args
) -> tuple[Rollout, dict[str, np.ndarray], list[int], float]:
    """A rollout, the observation after it, the finished games' scores, and the env's seconds."""
    steps, scores, env_seconds = [], [], 0.0
    for _ in range(args.horizon):
        boards, masks = to_tensors(obs, args.device)
        log_probs, values = agent(boards, masks)
        actions = torch.multinomial(log_probs.exp(), 1)
        moves = actions.squeeze(1).cpu().numpy()

        start = time.perf_counter()
        from_start_board = envs.from_start_board
        obs, rewards, terminated, truncated, info = envs.step(moves)
        env_seconds += time.perf_counter() - start

        final_values = torch.zeros_like(values)
        if (cut_off := truncated & ~terminated).any():
            final = {key: array[cut_off] for key, array in info["final_obs"].items()}
            final_values[cut_off] = agent(*to_tensors(final, args.device))[1]
        ended = terminated | truncated
        scores += info["final_info"]["score"][ended & ~from_start_board].tolist()
        rewards, ended = (torch.from_numpy(each).to(args.device) for each in (rewards, ended))
        chosen = log_probs.gather(1, actions).squeeze(1)
        steps.append((boards, masks, actions, chosen, values, rewards, ended, final_values))
    return Rollout(*map(torch.stack, zip(*steps, strict=True))), obs, scores, env_seconds


def estimate_advantages(rollout: Rollout, last_values: Tensor, args: Args) -> Tensor:
    """Generalised advantage estimation, which stops at each episode's end."""
    # A game that never ends is then worth 5 under the survival reward, whatever the discount.
    rewards = rollout.rewards * 5 * (1 - args.gamma)
    advantages = torch.zeros_like(rewards)
    next_values, next_advantages = last_values, 0.0
    for t in reversed(range(len(rewards))):
        next_values = torch.where(rollout.ended[t], rollout.final_values[t], next_values)
        errors = rewards[t] + args.gamma * next_values - rollout.values[t]
        advantages[t] = errors + args.gamma * args.gae_lambda * ~rollout.ended[t] * next_advantages
        next_values, next_advantages = rollout.values[t], advantages[t]
    return advantages


def update(
    agent: Agent,
    optimizer: torch.optim.Optimizer,
    rollout: Rollout,
    advantages: Tensor,
    entropy_bonus: float,
    args: Args,
) -> dict[str, float]:
    """Clipped policy steps. Returns the last minibatch's losses."""
    returns = advantages + rollout.values
    advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
    columns = [each.flatten(0, 1) for each in (*rollout[:4], advantages, returns)]
    for _ in range(args.epochs):
        for indices in torch.randperm(returns.numel()).to(args.device).split(args.minibatch):
            boards, masks, actions, old, advantage, target = (
                column.index_select(0, indices) for column in columns
            )
            log_probs, values = agent(boards, masks)
            ratio = (log_probs.gather(1, actions).squeeze(1) - old).exp()
            clipped = ratio.clamp(1 - args.clip, 1 + args.clip)
            policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
            value_loss = (values - target).square().mean()
            entropy = -(log_probs.exp() * log_probs).sum(1).mean()

            optimizer.zero_grad()
            (policy_loss + args.value_weight * value_loss - entropy_bonus * entropy).backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
            optimizer.step()
    return {"policy": policy_loss.item(), "value": value_loss.item(), "entropy": entropy.item()}


def set_curriculum(envs: game2048.VecGame2048, args: Args) -> None:
    try:
        boards = np.load(args.start_boards) if args.start_boards else None
        envs.set_start_boards(boards, args.start_probability)
    except (OSError, EOFError, TypeError, ValueError) as error:
        sys.exit(f"--start-boards {args.start_boards}: {error}")


def train(args: Args, run: Run, seed: int) -> Agent:
    settings = {k: v for k, v in asdict(args).items() if k not in MAY_CHANGE_ON_RESUME}
    torch.manual_seed(args.seed)
    agent = Agent(args.width).to(args.device)
    optimizer = torch.optim.Adam(agent.parameters(), fused=True)
    envs = make_envs(args.games, reward=args.reward, max_episode_steps=args.max_episode_steps)
    set_curriculum(envs, args)
    obs, _ = envs.reset(seed=seed)
    env_seconds = 0.0

    if args.resume:
        saved = run.load(partial(torch.load, map_location="cpu", weights_only=False), settings)
        agent.load_state_dict(saved["agent"])
        optimizer.load_state_dict(saved["optimizer"])
        torch.set_rng_state(saved["rng"])
        envs, (run.steps, run.seconds, env_seconds) = saved["envs"], saved["progress"]
        obs, _ = envs.reset(options={"reset_mask": np.zeros(args.games, bool)})  # only observes
        set_curriculum(envs, args)

    def checkpoint() -> dict[str, object]:
        state = {"settings": settings, "envs": envs, "rng": torch.get_rng_state()}
        state |= {"agent": agent.state_dict(), "optimizer": optimizer.state_dict()}
        return state | {"progress": (run.steps, run.seconds, env_seconds)}

    log = SummaryWriter(args.run, purge_step=run.steps + 1)
    for remaining in run.rounds(checkpoint, torch.save, log):
        optimizer.param_groups[0]["lr"] = args.learning_rate * remaining
        rollout, obs, scores, spent = collect(agent, envs, obs, args)
        with torch.no_grad():
            last_values = agent(*to_tensors(obs, args.device))[1]
        advantages = estimate_advantages(rollout, last_values, args)
        losses = update(agent, optimizer, rollout, advantages, args.entropy_bonus * remaining, args)
        run.record(args.games * args.horizon, scores, **losses)
        env_seconds += spent
    print(f"The environment took {env_seconds / run.seconds:.2%} of that time")
    return agent


def main(args: Args) -> None:
    training_seed, evaluation_seed = game2048.game_seeds(args.seed, 2)
    with Run(args.run / "checkpoint.pt", args.minutes, args.steps, args.resume) as run:
        agent = train(args, run, training_seed)

    @torch.no_grad()
    def likeliest_moves(onehot: np.ndarray, mask: np.ndarray) -> np.ndarray:
        inputs = (torch.from_numpy(each).to(args.device) for each in (onehot, mask))
        return agent(*inputs)[0].argmax(1).cpu().numpy()

    report = game2048.evaluate(likeliest_moves, args.eval_games, evaluation_seed, obs="onehot")
    print(f"\nOn fresh games:\n{report}")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
