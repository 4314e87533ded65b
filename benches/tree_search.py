"""The tree search: the regret that it leaves and its cost, beside mctx's Stochastic MuZero.

Needs JAX and mctx. Both searches get the same noisy 3x3 network, and run on one core.
"""

import functools
import os
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from noisy_network import NoisyNetwork, normal_hashes, positions_of, regret, regret_left

import game2048
from game2048.agents import MCTS, NTuple
from game2048.jax import chance_logits, legal_moves, place, slide

Network = Callable[[Any], tuple[Any, Any]]


def stochastic_muzero(
    network: Network, afterstate_value: Callable[[Any], Any], simulations: int
) -> Callable[[Any], Any]:
    """Each of its simulations uses one evaluation: of a position, or of an afterstate."""

    def predict(boards: Any) -> tuple[Any, Any, Any]:
        (logits, values), legal = network(boards), legal_moves(boards)
        return jnp.where(legal, logits, -1e9), values * legal.any(-1), legal

    def decide(_params: Any, _key: Any, actions: Any, boards: Any) -> Any:
        after, points = slide(boards, actions)
        output = mctx.DecisionRecurrentFnOutput(
            chance_logits=chance_logits(after), afterstate_value=points + afterstate_value(after)
        )
        return output, (after, points.astype(jnp.float32))

    def add_tile(_params: Any, _key: Any, outcomes: Any, afterstate: Any) -> Any:
        boards = place(afterstate[0], outcomes)
        logits, values, legal = predict(boards)
        running = legal.any(-1).astype(jnp.float32)
        output = mctx.ChanceRecurrentFnOutput(
            action_logits=logits, value=values, reward=afterstate[1], discount=running
        )
        return output, boards

    @jax.jit
    def search(boards: Any) -> Any:
        logits, values, legal = predict(boards)
        return mctx.stochastic_muzero_policy(
            None,
            jax.random.key(0),
            mctx.RootFnOutput(prior_logits=logits, value=values, embedding=boards),
            decide,
            add_tile,
            simulations,
            invalid_actions=~legal,
            dirichlet_fraction=0.0,
            temperature=0.0,
        ).action

    return search


def regrets() -> None:
    truth = game2048.solve(3)
    network, positions = NoisyNetwork(truth), positions_of(truth)
    own = regret(network, positions, network(positions)[0].argmax(1))

    exact = NoisyNetwork(truth, value_noise=0)

    def predict(boards: Any, network: NoisyNetwork = network) -> tuple[Any, Any]:
        """mctx also asks about positions that no game reaches, and drops the answers."""
        boards = np.asarray(boards)
        logits, values = np.zeros((len(boards), 4), "f4"), np.zeros(len(boards), "f4")

        def fill(rows: Any) -> None:
            try:
                logits[rows], values[rows] = network(boards[rows])
            except ValueError:
                for half in np.array_split(rows, 2) if len(rows) > 1 else ():
                    fill(half)

        distinct, firsts, owners = np.unique(boards, True, True, axis=0)
        fill(firsts[game2048.legal_moves(distinct).any(1)])
        return logits[firsts[owners]], values[firsts[owners]]

    def afterstate_value(after: Any) -> Any:
        """The exact value, with the noise that a position's has."""
        after, owners = np.unique(after, return_inverse=True, axis=0)
        outcomes, shares = game2048.spawn_outcomes(after)
        values = np.zeros(shares.shape)
        values[shares > 0] = predict(outcomes[shares > 0], exact)[1]
        noise = 1 + network.value_noise * normal_hashes(after, 1)[:, 0]
        return ((shares * values).sum(1) * noise).astype("f4")[owners]

    def shaped(*axes: int) -> Any:
        return jax.ShapeDtypeStruct((len(positions), *axes), np.float32)

    in_jax = functools.partial(jax.pure_callback, predict, (shaped(4), shaped()))
    after_in_jax = functools.partial(jax.pure_callback, afterstate_value, shaped())
    print("evaluations  MCTS  mctx  (the share of the policy's regret that is left)")
    for simulations in (4, 16, 64):
        ours = regret_left(MCTS(network, simulations), network, positions)
        actions = np.asarray(stochastic_muzero(in_jax, after_in_jax, simulations)(positions))
        print(f"{simulations:>11}  {ours:.2f}  {regret(network, positions, actions) / own:.2f}")


def costs() -> None:
    steps = game2048.rollout(NTuple.pretrained(), 3).exponents
    positions = steps[np.random.default_rng(0).choice(len(steps), 1024)]
    weights, inside = np.random.default_rng(0).normal(0, 0.1, (16, 5)).astype("f4"), [0.0]

    def linear(boards: Any) -> tuple[Any, Any]:
        outputs = boards.reshape(-1, 16).astype("f4") @ weights
        return outputs[:, :4], 1000 + 100 * outputs[:, 4]

    def timed(boards: Any) -> tuple[Any, Any]:
        start = time.perf_counter()
        answer = linear(boards)
        inside[0] += time.perf_counter() - start
        return answer

    def nanoseconds(search: Callable[[Any], Any], simulations: int, rounds: int) -> float:
        times = []
        for _ in range(rounds):
            inside[0], start = 0.0, time.perf_counter()
            jax.block_until_ready(search(positions))
            times.append(time.perf_counter() - start - inside[0])
        return 1e9 * min(times) / simulations / len(positions)

    for simulations in (32, 320):
        search = functools.partial(MCTS(timed, simulations).act, progress=False)
        print(
            f"MCTS, {simulations} simulations: {nanoseconds(search, simulations, 10):,.0f} ns each"
        )
    peer = stochastic_muzero(linear, lambda after: linear(after)[1], 32)
    print(f"mctx, 32 simulations: {nanoseconds(peer, 32, 4):,.0f} ns each")


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    costs()
    regrets()
