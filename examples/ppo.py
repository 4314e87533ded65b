"""Masked PPO on the native batch. Needs `pip install torch tensorboard tqdm tyro`.

Logs go to TensorBoard in the folder `--run`. Ctrl-C saves a checkpoint there, and the same
command with `--resume` goes on from it.
"""

import contextlib
import io
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import filelock
import numpy as np

import game2048

try:
    import torch
    import tyro
    from torch import Tensor, nn
    from torch.utils.tensorboard import SummaryWriter
    from tqdm import tqdm
except ModuleNotFoundError as error:
    sys.exit(f"{error}: run pip install torch tensorboard tqdm tyro")

BAR_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
CHECKPOINT_SECONDS = 60
CHECKPOINT_VERSION = 1
POSITIVE = {"minutes", "steps", "eval_games", "max_episode_steps", "games", "horizon", "epochs"}
POSITIVE |= {"minibatch", "learning_rate", "clip"}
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
        for name, value in vars(self).items():
            flag = "--" + name.replace("_", "-")
            if name in ("start_probability", "gamma", "gae_lambda") and not 0 <= value <= 1:
                sys.exit(f"{flag} must be from 0 to 1, got {value}")
            if name in POSITIVE and value is not None and not value > 0:
                sys.exit(f"{flag} must be above 0, got {value}")
        if self.width < 4 or not 0 <= self.seed < 2**64 or self.gamma == 1:
            sys.exit("--width must be at least 4, --seed from 0 to 2**64 - 1, and --gamma below 1")
        if self.run.is_file():
            sys.exit(f"--run must be a folder, and {self.run} is a file")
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


@torch.no_grad()
def evaluate(agent: Agent, games: int, seed: int, device: str) -> tuple[np.ndarray, np.ndarray]:
    """The score and the largest tile of each game's first episode, played greedily to its end."""
    envs = make_envs(games)
    obs, _ = envs.reset(seed=seed)
    scores, tiles = np.zeros((2, games), np.int64)
    while not tiles.all():
        actions = agent(*to_tensors(obs, device))[0].argmax(1).cpu().numpy()
        obs, _, terminated, _, info = envs.step(actions)
        first, final = terminated & (tiles == 0), info["final_info"]
        scores[first], tiles[first] = final["score"][first], final["max_tile"][first]
    return scores, tiles


def load_checkpoint(path: Path, settings: dict[str, object]) -> dict:
    if not path.exists():
        sys.exit(f"There is no checkpoint {path} to resume from.")
    try:
        saved = torch.load(path, map_location="cpu", weights_only=False)
        version, trained_with = saved["version"], dict(saved["settings"])
    except Exception as error:
        sys.exit(f"{path} is damaged, or is no checkpoint: {error!r}")
    if version != CHECKPOINT_VERSION:
        sys.exit(f"{path} has version {version}, and this script reads {CHECKPOINT_VERSION}.")
    changed = [name for name in settings if settings[name] != trained_with.get(name)]
    if flags := [f"--{name.replace('_', '-')} {trained_with.get(name)}" for name in changed]:
        sys.exit(f"{path} was trained with {' '.join(flags)}: give that too.")
    return saved


def set_curriculum(envs: game2048.VecGame2048, args: Args) -> None:
    try:
        boards = np.load(args.start_boards) if args.start_boards else None
        envs.set_start_boards(boards, args.start_probability)
    except (OSError, EOFError, TypeError, ValueError) as error:
        sys.exit(f"--start-boards {args.start_boards}: {error}")


@contextlib.contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Keeps other runs out of the folder. The lock ends with this process, even if it is killed."""
    lock = filelock.FileLock(folder / ".lock", fallback_to_soft=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"Cannot make the folder {folder}: {error.strerror}.")
    with contextlib.suppress(OSError):  # some network file systems have no locks
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            sys.exit(f"Another run is using {folder}. Stop it, or choose another --run.")
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal set this event, so that training can stop and save."""
    requested, numbers = threading.Event(), [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    with contextlib.ExitStack() as stack:
        for number in numbers:
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: requested.set()))
        yield requested


class Forgiving:
    """Wraps a stream or a logger, so that a broken pipe or a full disk does not end training."""

    def __init__(self, target: object) -> None:
        self.target = target

    def __getattr__(self, name: str) -> object:
        def call(*arguments: object) -> object:
            with contextlib.suppress(OSError):
                return member(*arguments)

        member = getattr(self.target, name)
        return call if callable(member) else member


def save(state: dict[str, object], path: Path) -> str | None:
    """Replaces the file whole or not at all. Returns what went wrong, if anything did."""
    torch.save(state, content := io.BytesIO())
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            with contextlib.suppress(OSError):
                shutil.copymode(path, partial)
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        return f"Could not save {path}: {error.strerror}. Any earlier checkpoint is unchanged."
    try:
        partial.replace(path)
    except OSError as error:
        return f"Could not save {path}: {error.strerror}. The complete file is kept as {partial}."
    return None


def train(args: Args, seed: int) -> Agent:
    checkpoint = args.run / "checkpoint.pt"
    if checkpoint.exists() and not args.resume:
        sys.exit(f"{checkpoint} exists: go on with --resume, or choose another --run.")
    settings = {k: v for k, v in asdict(args).items() if k not in MAY_CHANGE_ON_RESUME}
    torch.manual_seed(args.seed)
    agent = Agent(args.width).to(args.device)
    optimizer = torch.optim.Adam(agent.parameters(), fused=True)
    envs = make_envs(args.games, reward=args.reward, max_episode_steps=args.max_episode_steps)
    set_curriculum(envs, args)
    obs, _ = envs.reset(seed=seed)
    step, seconds, env_seconds = 0, 0.0, 0.0

    if args.resume:
        saved = load_checkpoint(checkpoint, settings)
        agent.load_state_dict(saved["agent"])
        optimizer.load_state_dict(saved["optimizer"])
        torch.set_rng_state(saved["rng"])
        envs, (step, seconds, env_seconds) = saved["envs"], saved["progress"]
        obs, _ = envs.reset(options={"reset_mask": np.zeros(args.games, bool)})  # only observes
        set_curriculum(envs, args)

    def save_checkpoint() -> str | None:
        state = {"version": CHECKPOINT_VERSION, "settings": settings, "envs": envs}
        state |= {"agent": agent.state_dict(), "optimizer": optimizer.state_dict()}
        state |= {"rng": torch.get_rng_state(), "progress": (step, seconds, env_seconds)}
        return save(state, checkpoint)

    def share_done() -> float:
        return min(step / args.steps if args.steps else seconds / (60 * args.minutes), 1.0)

    start, saved_at, recent = time.perf_counter() - seconds, seconds, []
    stderr = Forgiving(sys.stderr or io.StringIO())
    with (
        stop_requests() as interrupted,
        tqdm(
            total=1.0, initial=share_done(), bar_format=BAR_FORMAT, file=stderr, dynamic_ncols=True
        ) as bar,
        contextlib.closing(Forgiving(SummaryWriter(args.run, purge_step=step + 1))) as log,
    ):
        # A stop waits for the update's end, so that the checkpoint is of one moment.
        while share_done() < 1 and not interrupted.is_set():
            remaining = 1 - share_done()
            optimizer.param_groups[0]["lr"] = args.learning_rate * remaining
            rollout, obs, scores, spent = collect(agent, envs, obs, args)
            with torch.no_grad():
                last_values = agent(*to_tensors(obs, args.device))[1]
            advantages = estimate_advantages(rollout, last_values, args)
            losses = update(
                agent, optimizer, rollout, advantages, args.entropy_bonus * remaining, args
            )

            step += args.games * args.horizon
            seconds, env_seconds = time.perf_counter() - start, env_seconds + spent
            for name, loss in losses.items():
                log.add_scalar(f"loss/{name}", loss, step)
            if recent := (recent + scores)[-500:]:
                log.add_scalar("score", np.mean(recent), step)
                bar.set_postfix_str(f"{step:,} steps, score {np.mean(recent):,.0f}", refresh=False)
            bar.update(share_done() - bar.n)
            if seconds - saved_at > CHECKPOINT_SECONDS:
                if failure := save_checkpoint():
                    bar.write(f"Warning: {failure} Training goes on, and will try again.", stderr)
                saved_at = seconds
        if failure := save_checkpoint():
            sys.exit(failure)
    if interrupted.is_set():
        sys.exit(f"Saved {checkpoint}. Go on with --resume.")

    print(f"Trained for {step:,} steps in {seconds:.0f} s")
    print(f"The environment took {env_seconds / seconds:.2%} of that time")
    return agent


def main(args: Args) -> None:
    training_seed, evaluation_seed = game2048.game_seeds(args.seed, 2)
    with reserved(args.run):
        agent = train(args, training_seed)
    scores, tiles = evaluate(agent, args.eval_games, evaluation_seed, args.device)
    margin = 1.96 * scores.std() / len(scores) ** 0.5
    print(f"Mean score of {len(scores):,} fresh games: {scores.mean():,.0f} +- {margin:,.0f}")
    for tile in (1024, 2048, 4096, 8192):
        print(f"  reached {tile}: {np.mean(tiles >= tile):6.1%}")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
