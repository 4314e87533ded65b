"""AlphaZero for 2048. Needs `pip install torch tensorboard tyro`.

The network plays against chance with `MCTS`, and learns to predict what the search finds: its
improved policy, and its value. Ctrl-C ends the training early, and keeps its weights.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import game2048
from game2048.agents import MCTS

try:
    import torch
    import tyro
    from torch import Tensor, nn
    from torch.utils.tensorboard import SummaryWriter
except ModuleNotFoundError as error:
    sys.exit(f"{error}: run pip install torch tensorboard tyro")

from run_folder import Run, check_ranges

# The points below which a value's error no longer counts in proportion to it.
SMALL_VALUE = 100.0


@dataclass
class Args:
    run: Path = Path("runs/self_play")
    """The folder for the TensorBoard logs and the weights."""
    size: int = 3
    """The board's side. Up to 3, the game can be solved, and the exact regret is printed."""
    minutes: float = 14.0
    """How long to train."""
    steps: int | None = None
    """Train for this many steps instead, rounded up to whole rounds. This repeats exactly."""
    seed: int = 0
    eval_games: int = 500
    """The fresh games of the final evaluation."""
    simulations: int = 12
    games: int = 512
    """The games played side by side."""
    horizon: int = 16
    """The steps of each game between two rounds of updates."""
    replays: int = 2
    """How often each position is trained on."""
    minibatch: int = 256
    width: int = 192
    """The width of the network."""
    learning_rate: float = 2e-3
    """At the start; it falls linearly to 0."""
    td_lambda: float = 0.7

    def __post_init__(self) -> None:
        check_ranges(self, above_0="minutes steps eval_games simulations games horizon replays")
        check_ranges(self, above_0="minibatch width learning_rate", from_0_to_1="td_lambda")
        if not 2 <= self.size <= 16 or not 0 <= self.seed < 2**64:
            sys.exit("--size must be from 2 to 16, and --seed from 0 to 2**64 - 1")


class Network(nn.Module):
    """Gives each position's logits and value. It sees only the canonical image."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        inputs = game2048.encode(np.zeros((size, size), int), "onehot").size
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, 5),
        )

    def forward(self, exponents: np.ndarray) -> tuple[Tensor, Tensor]:
        images, actions = game2048.orient(exponents)
        onehot = game2048.encode(images, "onehot", flatten=True, dtype="float32")
        outputs = self.layers(torch.from_numpy(onehot))
        # Values range over orders of magnitude, so the last output is a logarithm.
        values = SMALL_VALUE * outputs[:, 4].clamp(max=10).exp()
        return outputs.gather(1, torch.from_numpy(actions)), values


def collect(
    searcher: MCTS, envs: game2048.VecGame2048, rng: np.random.Generator, args: Args
) -> tuple[list[np.ndarray], list[int]]:
    """Positions with their targets for the policy and the value, and the finished games' scores."""
    boards, steps, scores = game2048.decode(envs.boards, "values", args.size), [], []
    for _ in range(args.horizon):
        found = searcher.search(boards, seed=rng.integers(2**63))
        following, rewards, terminated, _, info = envs.step(found.actions)
        steps.append((boards, found.policy, found.value, rewards, terminated))
        scores += info["final_info"]["score"][terminated].tolist()
        boards = following
    positions, policies, values, rewards, terminated = map(np.stack, zip(*steps, strict=True))

    # TD(lambda) over the search's values. After a game's end comes another episode's position.
    for t in reversed(range(args.horizon - 1)):
        played = rewards[t] + np.where(terminated[t], 0, values[t + 1])
        values[t] += args.td_lambda * (played - values[t])
    return [np.concatenate(each) for each in (positions, policies, values)], scores


def losses(
    network: Network, positions: np.ndarray, policies: np.ndarray, targets: np.ndarray
) -> tuple[Tensor, Tensor]:
    logits, values = network(positions)
    logits = logits.masked_fill(~torch.from_numpy(game2048.legal_moves(positions)), -1e9)
    errors = (values - torch.from_numpy(targets)) / (values.detach() + SMALL_VALUE)
    return nn.functional.cross_entropy(logits, torch.from_numpy(policies)), errors.square().mean()


def train(args: Args, run: Run, seed: int) -> Network:
    torch.manual_seed(args.seed)
    network, rng = Network(args.size, args.width), np.random.default_rng(args.seed)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    searcher = MCTS(torch.no_grad()(network), args.simulations)
    envs = game2048.VecGame2048(args.games, args.size, autoreset_mode="same_step")
    envs.reset(seed=seed)

    def weights() -> dict[str, object]:
        return {"size": args.size, "width": args.width, "network": network.state_dict()}

    for remaining in run.rounds(weights, torch.save, SummaryWriter(args.run, purge_step=1)):
        optimizer.param_groups[0]["lr"] = args.learning_rate * remaining
        data, scores = collect(searcher, envs, rng, args)
        order = rng.permutation(args.replays * len(data[0])) % len(data[0])
        for chosen in np.array_split(order, max(len(order) // args.minibatch, 1)):
            policy_loss, value_loss = losses(network, *(each[chosen] for each in data))
            optimizer.zero_grad()
            (policy_loss + 20 * value_loss).backward()
            optimizer.step()
        run.record(len(data[0]), scores, policy=policy_loss.item(), value=value_loss.item())
    return network


def main(args: Args) -> None:
    training_seed, evaluation_seed = game2048.game_seeds(args.seed, 2)
    with Run(args.run / "weights.pt", args.minutes, args.steps) as run:
        network = torch.no_grad()(train(args, run, training_seed))
    # With one simulation, the search plays the move that the network's policy prefers.
    players = {"The policy alone": MCTS(network, 1), "The search": MCTS(network, args.simulations)}
    for name, player in players.items():
        report = game2048.evaluate(player, args.eval_games, evaluation_seed, size=args.size)
        print(f"\n{name}, on fresh games:\n{report}", flush=True)
    if args.size <= 3:
        perfect = game2048.solve(args.size)
        positions = game2048.rollout(perfect, 50, seed=evaluation_seed).exponents
        print(f"\nPerfect play scores {perfect.expected_score:,.0f}. In its games:")
        for name, player in players.items():
            regret = perfect.regret(positions, player.act(positions)).mean()
            print(f"{name} loses {regret:.2f} a move.")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
