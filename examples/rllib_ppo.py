"""Masked PPO in RLlib, where each env runner holds a native batch.

Needs `pip install 'ray[rllib]' torch tyro`. It starts a local Ray, or joins a cluster through
`--address`. Each node of a cluster needs game2048 and those libraries, but no script.
"""

import contextlib
import os
import signal
import site
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

JOINS_CLUSTER = any(argument.startswith("--address") for argument in sys.argv)
# Ray reads this on import. It keeps a local Ray on loopback, as on macOS and Windows.
if not JOINS_CLUSTER:
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")

try:
    import ray
    import torch
    import tyro
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.columns import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from torch import Tensor, nn
except ModuleNotFoundError as error:
    raise SystemExit(f"{error}: run pip install 'ray[rllib]' torch tyro") from None

from run_folder import check_ranges, reserved, save_folder, stop_requests  # noqa: E402


@dataclass
class Args:
    address: str | None = None
    """The cluster to join, such as auto or HOST:6379. Without one, a local Ray is started."""
    env_runners: int = 2
    """The processes that play, on whichever nodes have room."""
    games: int = 64
    """The games in each runner's batch."""
    cpus_per_runner: float = 0.5
    """What each runner reserves."""
    iterations: int = 20
    batch: int = 8192
    """The steps of an iteration."""
    seed: int = 0
    checkpoint: Path | None = None
    """A folder to save the trained algorithm in, at the end or on Ctrl-C."""

    def __post_init__(self) -> None:
        # Ray would start a new instance for these, and not keep it on loopback.
        if self.address in ("", "local") or (JOINS_CLUSTER and self.address is None):
            sys.exit("--address must name a running cluster: leave it out for a local Ray")
        check_ranges(self, above_0="env_runners games cpus_per_runner iterations batch")


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """A policy and a value on one small network, with illegal moves masked."""

    def setup(self) -> None:
        inputs = self.observation_space["observations"].shape[0]
        self.body = nn.Sequential(nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU())
        self.policy, self.value = nn.Linear(128, 4), nn.Linear(128, 1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        obs = batch[Columns.OBS]
        features = self.body(obs["observations"])
        # Finite: RLlib also asks for an action on a final board, whose mask is all false.
        logits = torch.where(obs["action_mask"].bool(), self.policy(features), -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: features}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        if embeddings is None:
            embeddings = self.body(batch[Columns.OBS]["observations"])
        return self.value(embeddings).squeeze(-1)


def make_config(args: Args) -> PPOConfig:
    # The default autoreset, next_step, is the one that RLlib assumes.
    env_arguments = {"obs": "onehot", "flatten": True, "dtype": "float32", "mask_in_obs": True}
    return (
        PPOConfig()
        # The prefix has Gymnasium import game2048, and so register it, in each runner.
        .environment(
            "game2048:game2048/Game2048-v0",
            env_config=env_arguments | {"reward": "survival", "threads": 1},
        )
        .env_runners(
            num_env_runners=args.env_runners,
            num_envs_per_env_runner=args.games,
            num_cpus_per_env_runner=args.cpus_per_runner,
            gym_env_vectorize_mode="vector_entry_point",
        )
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(
            train_batch_size_per_learner=args.batch,
            minibatch_size=512,
            num_epochs=2,
            lr=1e-3,
            gamma=0.99,
            lambda_=0.8,
            vf_loss_coeff=0.01,
            vf_clip_param=float("inf"),
        )
        .debugging(seed=args.seed)
    )


@contextlib.contextmanager
def connected_ray(address: str | None) -> Iterator[str]:
    """Joins the cluster, or runs a Ray that keeps to this machine. Gives its address."""
    with contextlib.ExitStack() as stack:
        if address in (None, "", "local"):
            # Even with usage reporting off, Ray asks the clouds' metadata servers where it is,
            # unless it finds a cluster file in its home folder.
            home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            variables = {"HOME": home, "USERPROFILE": home, "RAY_USAGE_STATS_ENABLED": "0"}
            stack.enter_context(
                patch.dict(os.environ, variables, PYTHONUSERBASE=site.getuserbase())
            )
        with contextlib.ExitStack() as starting:
            if hasattr(signal, "SIGHUP"):
                # Ray's processes inherit this, and so outlive a closed terminal until the save.
                earlier = signal.signal(signal.SIGHUP, signal.SIG_IGN)
                starting.callback(signal.signal, signal.SIGHUP, earlier)
            context = ray.init(address or "local", include_dashboard=False)
        stack.callback(ray.shutdown)
        yield context.address_info["address"]


def report(line: str) -> None:
    """A broken pipe or a full disk must not end training."""
    with contextlib.suppress(OSError):
        print(line, flush=True)


def main(args: Args) -> None:
    reservation = reserved(args.checkpoint) if args.checkpoint else contextlib.nullcontext()
    with reservation, connected_ray(args.address):
        algorithm = make_config(args).build_algo()
        # An iteration may wait for ever on a cluster.
        with stop_requests(may_abandon=True) as interrupted:
            for _ in range(args.iterations):
                played = algorithm.train()["env_runners"]
                steps = played["num_env_steps_sampled_lifetime"]
                report(f"{steps:,.0f} steps, {played.get('episode_len_mean', 0):.0f} moves a game")
                if interrupted.is_set():
                    break
            if args.checkpoint:
                save_folder(args.checkpoint, algorithm.save_to_path)
                report(f"Saved {args.checkpoint.resolve()}")
        algorithm.stop()
    if interrupted.is_set():
        sys.exit("Training was interrupted.")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
