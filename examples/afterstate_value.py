"""A neural afterstate-value learner. Needs `pip install torch tensorboard tyro`.

An afterstate is the board after a move and before the new tile. A network that values afterstates
needs no policy: it plays the move whose afterstate is best. Nor does it have to learn the rules.
Ctrl-C ends the training early, and keeps its weights.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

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


@dataclass
class Args:
    run: Path = Path("runs/afterstate_value")
    """The folder for the TensorBoard logs and the weights."""
    minutes: float = 14.0
    """How long to train."""
    steps: int | None = None
    """Train for this many steps instead, rounded up to whole rounds. This repeats exactly."""
    seed: int = 0
    device: str = "cpu"
    eval_games: int = 1000
    """The fresh games of the final evaluation without search."""
    search_games: int = 50
    """The fresh games of the final evaluation with search."""
    depth: int = 3
    """The most moves that the search looks ahead."""
    games: int = 512
    """The games played side by side."""
    horizon: int = 16
    """The steps of each game between two rounds of updates."""
    capacity: int = 16_384
    """The afterstates in the replay buffer. Their targets age, so it is short."""
    replays: float = 1.0
    """How often each afterstate is trained on, on average."""
    minibatch: int = 1024
    width: int = 192
    """The width of the network."""
    learning_rate: float = 1.5e-3
    """At the start; it falls linearly to 0."""
    gamma: float = 0.995
    td_lambda: float = 0.5

    def __post_init__(self) -> None:
        check_ranges(self, above_0="minutes steps eval_games search_games depth games horizon")
        check_ranges(self, above_0="capacity replays minibatch learning_rate")
        check_ranges(self, from_0_to_1="gamma td_lambda")
        if self.width < 4 or not 0 <= self.seed < 2**64 or self.gamma == 1:
            sys.exit("--width must be at least 4, --seed from 0 to 2**64 - 1, and --gamma below 1")
        try:
            torch.zeros(1, device=self.device)
        except (RuntimeError, AssertionError) as error:
            sys.exit(f"--device {self.device} cannot be used: {error}")


class Network(nn.Module):
    """Reads each row and column with one shared layer, and then all eight together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(4 * 18 + 3, width // 4),
            nn.ReLU(inplace=True),
            nn.Flatten(),
            nn.Linear(8 * (width // 4), width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width // 2),
            nn.ReLU(inplace=True),
            nn.Linear(width // 2, 1),
        )
        for layer in self.layers[:-1]:
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, 2**0.5)

    def forward(self, exponents: np.ndarray) -> Tensor:
        onehot = torch.from_numpy(game2048.encode(exponents, "onehot", dtype="float32"))
        onehot = onehot.to(self.layers[0].weight.device)
        lines = torch.cat([onehot.permute(0, 2, 3, 1), onehot.permute(0, 3, 2, 1)], 1)
        # Equal neighbours matter alike for every tile, which one-hot planes alone do not show.
        pairs = (lines[:, :, 1:, 1:] * lines[:, :, :-1, 1:]).sum(3)
        return self.layers(torch.cat([lines.flatten(2), pairs], 2)).squeeze(1)


@torch.no_grad()
def choose(network: Network, boards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each board's best move, that move's afterstate as the network saw it, and its value."""
    after, _, legal = game2048.afterstates(boards)
    # All eight images have one value, so the network need learn only the canonical one.
    after[legal] = turned = game2048.orient(after[legal])[0]
    values = np.full(legal.shape, -np.inf, np.float32)
    values[legal] = network(turned).sigmoid().cpu().numpy()
    actions = values.argmax(1)
    return actions, after[np.arange(len(boards)), actions], values.max(1)


def collect(
    network: Network, envs: game2048.VecGame2048, boards: np.ndarray, args: Args
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]]:
    """The afterstates played, their TD(lambda) targets, the last boards and finished games' scores.

    Each move survived pays 1 - gamma, so values lie from 0 to 1, and the network gives their
    logits. The score follows from survival, and has rare huge steps that a network fits badly.
    """
    steps, scores = [], []
    for _ in range(args.horizon):
        actions, after, values = choose(network, boards)
        boards, _, terminated, _, info = envs.step(actions)
        steps.append((after, values, terminated))
        scores += info["final_info"]["score"][terminated].tolist()
    afters, values, terminated = map(np.stack, zip(*steps, strict=True))

    targets = np.zeros_like(values)
    future = choose(network, boards)[2]
    for t in reversed(range(args.horizon)):
        # After a game's end the next board is another episode's, and is worth nothing here.
        targets[t] = np.where(terminated[t], 0, 1 - args.gamma + args.gamma * future)
        future = args.td_lambda * targets[t] + (1 - args.td_lambda) * values[t]
    return afters.reshape(-1, 4, 4), targets.ravel(), boards, scores


class ReplayBuffer:
    """The latest afterstates as exponents, 16 bytes each, with their targets."""

    def __init__(self, capacity: int, seed: int) -> None:
        self.capacity, self.rng = capacity, np.random.default_rng(seed)
        self.afters, self.targets = np.zeros((0, 4, 4), np.uint8), np.zeros(0, np.float32)

    def add(self, afters: np.ndarray, targets: np.ndarray) -> None:
        self.afters = np.concatenate([self.afters, afters])[-self.capacity :]
        self.targets = np.concatenate([self.targets, targets])[-self.capacity :]

    def sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        chosen = self.rng.integers(len(self.targets), size=count)
        return self.afters[chosen], self.targets[chosen]


def searcher(network: Network, gamma: float, depth: int) -> game2048.agents.Expectimax:
    """An agent that looks `depth` moves ahead. At 1, it plays as the training does."""

    @torch.no_grad()
    def value(afterstates: np.ndarray) -> Tensor:
        # In the search's unit, where each move survived pays 1.
        turned, _ = game2048.orient(afterstates)
        return network(turned).sigmoid().double() * gamma / (1 - gamma)

    # With this cutoff it looks beyond the second move only on crowded boards, where games are lost.
    return game2048.agents.Expectimax(
        depth, value, reward="survival", discount=gamma, cutoff=0.25, batch_size=1024
    )


def train(args: Args, run: Run, seed: int) -> Network:
    torch.manual_seed(args.seed)
    network = Network(args.width).to(args.device)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    buffer = ReplayBuffer(args.capacity, args.seed)
    envs = game2048.VecGame2048(args.games, autoreset_mode="same_step")
    boards, _ = envs.reset(seed=seed)

    def weights() -> dict[str, object]:
        return {"width": args.width, "network": network.state_dict()}

    for remaining in run.rounds(weights, torch.save, SummaryWriter(args.run, purge_step=1)):
        optimizer.param_groups[0]["lr"] = args.learning_rate * remaining
        afters, targets, boards, scores = collect(network, envs, boards, args)
        buffer.add(afters, targets)
        for _ in range(max(round(args.replays * len(targets) / args.minibatch), 1)):
            afters, wanted = buffer.sample(args.minibatch)
            wanted = torch.from_numpy(wanted).to(args.device)
            loss = nn.functional.binary_cross_entropy_with_logits(network(afters), wanted)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        run.record(len(targets), scores, value=loss.item())
    return network


def main(args: Args) -> None:
    training_seed, evaluation_seed = game2048.game_seeds(args.seed, 2)
    with Run(args.run / "weights.pt", args.minutes, args.steps) as run:
        network = train(args, run, training_seed)
    reports = []
    for depth, games in ((1, args.eval_games), (args.depth, args.search_games)):
        report = game2048.evaluate(searcher(network, args.gamma, depth), games, evaluation_seed)
        print(f"\n{'With' if reports else 'Without'} search, on fresh games:\n{report}", flush=True)
        reports.append(report)
    if min(args.eval_games, args.search_games) > 1:
        print(f"\nWith search against without: {reports[1].compare(reports[0])}")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
