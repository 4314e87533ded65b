"""A network whose errors are known: an exact solution, plus noise that is a position's hash."""

import numpy as np
from numpy.typing import NDArray

import game2048
from game2048.agents import MCTS, Solution


class NoisyNetwork:
    """Each noise is a standard deviation, as a share of the true number."""

    def __init__(
        self, truth: Solution, value_noise: float = 0.05, policy_noise: float = 0.1
    ) -> None:
        self.truth, self.value_noise, self.policy_noise = truth, value_noise, policy_noise

    def __call__(
        self, exponents: NDArray[np.uint8]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        true, noise = self.truth.action_values(exponents), normal_hashes(exponents, 5)
        value = true.max(1)
        # A move loses a logit for each standard deviation that it seems to be behind.
        deviation = self.policy_noise * (np.abs(value[:, None]) + 1)
        logits = (
            true * (1 + self.policy_noise * noise[:, :4].clip(-0.9 / self.policy_noise))
            - value[:, None]
        ) / deviation
        return logits.clip(-1e9), value * (1 + self.value_noise * noise[:, 4])


def normal_hashes(exponents: NDArray[np.uint8], count: int) -> NDArray[np.float64]:
    cells = exponents.reshape(len(exponents), -1).astype(np.uint64)
    keys = cells @ 16 ** np.arange(cells.shape[1], dtype=np.uint64)
    bits = keys[:, None] * np.uint64(count) + np.arange(1, count + 1, dtype=np.uint64)
    for _ in range(3):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    radius, angle = ((half + 0.5) / 2**32 for half in np.divmod(bits, np.uint64(2**32)))
    return np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)


def positions_of(truth: Solution, count: int = 3000, seed: int = 0) -> NDArray[np.uint8]:
    """From all stages of perfect play's games."""
    steps = game2048.rollout(truth, 100, seed=seed).exponents
    return steps[np.random.default_rng(seed).choice(len(steps), count, replace=False)]


def regret(
    network: NoisyNetwork, positions: NDArray[np.uint8], actions: NDArray[np.int64]
) -> float:
    true = network.truth.action_values(positions)
    return float((true.max(1) - true[np.arange(len(true)), actions]).mean())


def regret_left(searcher: MCTS, network: NoisyNetwork, positions: NDArray[np.uint8]) -> float:
    """As a share of the regret of the network's own policy."""
    own = regret(network, positions, network(positions)[0].argmax(1))
    return regret(network, positions, searcher.act(positions)) / own
