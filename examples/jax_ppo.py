"""Masked PPO with its whole loop under `jax.jit`. Needs `pip install jax optax tyro`.

Ctrl-C saves a checkpoint in the folder `--run`, and the same command with `--resume` goes on
from it.
"""

import functools
import pickle
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

try:
    import jax
    import jax.numpy as jnp
    import optax
    import tyro
    from jax import Array, lax
except ModuleNotFoundError as error:
    sys.exit(f"{error}: run pip install jax optax tyro")

from run_folder import Run, check_ranges

from game2048.jax import Game2048, State

MAY_CHANGE_ON_RESUME = {"run", "resume", "minutes", "steps", "eval_games"}
UPDATES_PER_CALL = 4
"""Python sees the training only between two calls, to show progress, save and stop."""
TILES = 16

ENV = Game2048(reward="survival")
OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam())

Network = dict[str, dict[str, Array]]


@dataclass(frozen=True)
class Args:
    run: Path = Path("runs/jax_ppo")
    """The folder for the checkpoint."""
    resume: bool = False
    """Go on from the folder's checkpoint. It is a pickle: load only your own."""
    minutes: float = 14.0
    """How long to train, compilation and resumed time included."""
    steps: int | None = None
    """Train for at least this many steps instead. This repeats exactly."""
    seed: int = 0
    eval_games: int = 1000
    """The fresh games of the final evaluation."""
    games: int = 1024
    """The games played side by side, which is also the size of a minibatch."""
    horizon: int = 16
    """The steps of each game between two updates."""
    width: int = 192
    """The width of the network."""
    learning_rate: float = 1.5e-3
    """At the start; it falls linearly to 0."""
    gamma: float = 0.995
    gae_lambda: float = 0.7
    clip: float = 0.2
    entropy_bonus: float = 0.03
    """At the start; it falls linearly to 0."""

    def __post_init__(self) -> None:
        check_ranges(self, above_0="minutes steps eval_games games horizon learning_rate clip")
        if not (0 <= self.gamma < 1 and 0 <= self.gae_lambda <= 1):
            sys.exit("--gamma and --gae-lambda must be from 0 to 1, and --gamma below 1")
        if self.width < 4 or not 0 <= self.seed < 2**32:
            sys.exit("--width must be at least 4, and --seed from 0 to 2**32 - 1")


def new_network(key: Array, width: int) -> Network:
    shapes = {
        "line": (4 * TILES + 3, width // 4),
        "board": (8 * (width // 4), width),
        "hidden": (width, width // 2),
        "policy": (width // 2, 4),
        "value": (width // 2, 1),
    }
    network = {}
    for (name, shape), layer_key in zip(shapes.items(), jax.random.split(key, 5), strict=True):
        orthogonal = jax.nn.initializers.orthogonal(0.01 if name == "policy" else 2**0.5)
        network[name] = {"weights": orthogonal(layer_key, shape), "bias": jnp.zeros(shape[1])}
    # A slight taste for down and left. With none, some seeds stall for long without a corner.
    network["policy"]["bias"] = jnp.array([-1.0, 0.0, 1.0, 1.0])
    return network


def predict(network: Network, boards: Array, masks: Array) -> tuple[Array, Array]:
    """The actions' log-probabilities, and the value.

    One shared layer reads each row and column, and the next reads all eight together.
    """

    def layer(name: str, inputs: Array) -> Array:
        return inputs @ network[name]["weights"] + network[name]["bias"][None]

    lines = jnp.concatenate([boards, boards.mT], 1).reshape(-1, 4)
    onehot = jax.nn.one_hot(jnp.minimum(lines, TILES - 1), TILES).reshape(len(lines), -1)
    # Equal neighbours matter alike for every tile, which one-hot planes alone do not show.
    pairs = (lines[:, 1:] == lines[:, :-1]) & (lines[:, 1:] > 0)
    features = jax.nn.relu(layer("line", jnp.concatenate([onehot, pairs], 1)))
    features = jax.nn.relu(layer("board", features.reshape(len(boards), -1)))
    features = jax.nn.relu(layer("hidden", features))
    logits = jnp.where(masks, layer("policy", features), -1e9)
    return jax.nn.log_softmax(logits), layer("value", features)[:, 0]


class Learner(NamedTuple):
    network: Network
    optimizer: optax.OptState
    state: State
    key: Array


class Rollout(NamedTuple):
    """Each field is (horizon, games, ...)."""

    boards: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array
    rewards: Array
    ended: Array
    final_scores: Array


def collect(network: Network, state: State, key: Array, args: Args) -> tuple[State, Rollout]:
    def move(state: State, noise: Array) -> tuple[State, Rollout]:
        seen = ENV.observe(state), state.action_mask
        log_probs, values = predict(network, *seen)
        actions = (log_probs + noise).argmax(1)  # with Gumbel noise, a sample of the policy
        state = ENV.step(state, actions)
        # No episode is truncated, since the policy makes no illegal move.
        outcome = state.reward, state.terminated, state.final_score
        return state, Rollout(*seen, actions, of_actions(log_probs, actions), values, *outcome)

    return lax.scan(move, state, jax.random.gumbel(key, (args.horizon, args.games, 4)))


def of_actions(log_probs: Array, actions: Array) -> Array:
    return (log_probs * jax.nn.one_hot(actions, 4)).sum(1)


def estimate_advantages(rollout: Rollout, last_values: Array, args: Args) -> Array:
    """Generalised advantage estimation, which stops at each episode's end."""

    def step_back(later: tuple[Array, Array], step: Rollout) -> tuple[tuple[Array, Array], Array]:
        next_values, next_advantages = later
        # A game that never ends is then worth 5, whatever the discount.
        rewards, discount = step.rewards * 5 * (1 - args.gamma), args.gamma * ~step.ended
        errors = rewards + discount * next_values - step.values
        advantages = errors + discount * args.gae_lambda * next_advantages
        return (step.values, advantages), advantages

    return lax.scan(step_back, (last_values, 0 * last_values), rollout, reverse=True)[1]


def loss(network: Network, minibatch: list[Array], entropy_bonus: Array, args: Args) -> Array:
    boards, masks, actions, old_log_probs, advantages, returns = minibatch
    log_probs, values = predict(network, boards, masks)
    ratio = jnp.exp(of_actions(log_probs, actions) - old_log_probs)
    clipped = ratio.clip(1 - args.clip, 1 + args.clip)
    policy_loss = -jnp.minimum(ratio * advantages, clipped * advantages).mean()
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1).mean()
    return policy_loss + jnp.square(values - returns).mean() - entropy_bonus * entropy


def update(learner: Learner, remaining: Array, args: Args) -> tuple[Learner, Array]:
    """A rollout, and one epoch on it. Also gives the scores of the games that ended, or 0."""
    key, action_key, order_key = jax.random.split(learner.key, 3)
    state, rollout = collect(learner.network, learner.state, action_key, args)
    _, last_values = predict(learner.network, ENV.observe(state), state.action_mask)
    advantages = estimate_advantages(rollout, last_values, args)
    returns = advantages + rollout.values
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    columns = [lax.collapse(each, 0, 2) for each in (*rollout[:4], advantages, returns)]

    def descend(learner: Learner, indices: Array) -> tuple[Learner, None]:
        minibatch = [column[indices] for column in columns]
        gradient = jax.grad(loss)(learner.network, minibatch, args.entropy_bonus * remaining, args)
        change, optimizer = OPTIMIZER.update(gradient, learner.optimizer)
        rate = args.learning_rate * remaining
        network = jax.tree.map(lambda old, each: old - rate * each, learner.network, change)
        return learner._replace(network=network, optimizer=optimizer), None

    order = jax.random.permutation(order_key, returns.size).reshape(returns.shape)
    learner, _ = lax.scan(descend, learner, order)
    return learner._replace(state=state, key=key), rollout.final_scores * rollout.ended


@functools.partial(jax.jit, static_argnames="args")
def learn(learner: Learner, remaining: Array, args: Args) -> tuple[Learner, Array]:
    return lax.scan(lambda now, _: update(now, remaining, args), learner, length=UPDATES_PER_CALL)


@jax.jit
def evaluate(network: Network, keys: Array) -> State:
    """One game for each key, played greedily to its end."""
    env = Game2048(autoreset_mode="disabled")

    def move(state: State) -> State:
        log_probs, _ = predict(network, env.observe(state), state.action_mask)
        return env.step(state, log_probs.argmax(1))

    return lax.while_loop(lambda s: ~(s.terminated | s.truncated).all(), move, env.init(keys))


def train(args: Args, run: Run, key: Array) -> Network:
    settings = {k: v for k, v in asdict(args).items() if k not in MAY_CHANGE_ON_RESUME}
    key, network_key, games_key = jax.random.split(key, 3)
    network = new_network(network_key, args.width)
    state = ENV.init(jax.random.split(games_key, args.games))
    learner = Learner(network, OPTIMIZER.init(network), state, key)
    if args.resume:
        saved = run.load(pickle.load, settings)
        learner = jax.tree.structure(learner).unflatten(saved["arrays"])
        run.steps, run.seconds = saved["steps"], saved["seconds"]

    def checkpoint() -> dict[str, object]:
        arrays = jax.device_get(jax.tree.leaves(learner))
        return {"settings": settings, "steps": run.steps, "seconds": run.seconds, "arrays": arrays}

    for remaining in run.rounds(checkpoint, pickle.dump):
        learner, scores = learn(learner, remaining, args)
        scores = np.asarray(scores)
        run.record(scores.size, scores[scores > 0].tolist())
    return learner.network


def main(args: Args) -> None:
    training_key, evaluation_key = jax.random.split(jax.random.PRNGKey(args.seed))
    with Run(args.run / "checkpoint.pickle", args.minutes, args.steps, args.resume) as run:
        network = train(args, run, training_key)

    games = jax.device_get(evaluate(network, jax.random.split(evaluation_key, args.eval_games)))
    scores, margin = games.score, 1.96 * games.score.std() / args.eval_games**0.5
    print(f"Mean score of {len(scores):,} fresh games: {scores.mean():,.0f} +- {margin:,.0f}")
    for exponent in range(10, 14):
        print(f"  reached {2**exponent}: {np.mean(games.exponents.max((1, 2)) >= exponent):6.1%}")


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
