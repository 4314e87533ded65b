"""Episodes in plain XLA: what src/env/referee.rs does with the rules."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from . import _planes
from ._float64 import sum_entries
from ._settings import Settings
from ._state import State
from ._stream import CLONE, EPISODE, Stream, chance
from ._uint64 import Uint64


def init(
    settings: Settings, seed: Uint64, exponents: Array | None, tasks: tuple[Array, Array] | None
) -> State:
    # Made from the seeds, so that every field is sharded as they are. `zeros_like` may forget that.
    zero = 0 * seed.low
    stream = Stream.derive(seed, EPISODE, Uint64.of(0))
    four_chances = targets = None
    if tasks is not None:
        four_chances, targets = zero + tasks[0], zero.astype(np.uint8) + tasks[1]
    if exponents is None:
        planes, stream = _deal(settings, stream, four_chances)
    else:
        exponents = jnp.expand_dims(exponents, range(zero.ndim + 2 - exponents.ndim))
        planes = _planes.from_boards(exponents + zero.astype(np.uint8)[..., None, None])
    boards, legal = _planes.to_boards(planes), _planes.legal_moves(planes)
    return State(
        exponents=boards,
        action_mask=jnp.stack(legal, -1),
        reward=zero.astype(np.float32),
        terminated=_is_over(settings, planes, legal, targets),
        truncated=zero.astype(bool),
        illegal=zero.astype(bool),
        score=zero.astype(np.int32),
        final_exponents=boards,
        final_score=zero.astype(np.int32),
        _streak=zero.astype(np.uint8),
        _illegal_run=zero,
        _steps_left=zero + np.uint32(settings.max_episode_steps or 0),
        _seed_high=seed.high,
        _seed_low=seed.low,
        _episode=zero,
        _stream_key=stream.key,
        _stream_counter=stream.counter,
        _four_chance=four_chances,
        _target=targets,
    )


def clone(state: State, seed: Uint64) -> State:
    stream = Stream.derive(seed, CLONE, Uint64.of(0))
    return replace(
        state,
        _seed_high=seed.high,
        _seed_low=seed.low,
        _episode=0 * seed.low,
        _stream_key=stream.key,
        _stream_counter=stream.counter,
    )


def step(settings: Settings, state: State, actions: Array, outcomes: Array | None) -> State:
    """Steps every game, whether it has ended or not."""
    state = _spend_limits(settings, _move(settings, state, actions, outcomes))
    return _restart_ended(settings, state) if settings.autoreset else state


def _move(settings: Settings, state: State, actions: Array, outcomes: Array | None) -> State:
    rules, before = settings.rules, _planes.from_boards(state.exponents)
    planes, made = _planes.slide(before, actions, rules.chain_merges)
    moved = (planes != before).any((0, 1))

    streak, spawning, fours = state._streak, moved, jnp.zeros_like(moved)
    if rules.combo:
        merged = made.any(0)
        fours = streak + merged == rules.combo
        spawning = moved & (fours | ~merged)
        streak = jnp.where(spawning, 0, streak + merged)
    stream = Stream(state._stream_key, state._stream_counter)
    drawing = spawning
    if outcomes is not None:
        placed = _planes.where(spawning, _planes.place(planes, outcomes), planes)
        planes, drawing = placed, spawning & (placed == planes).all((0, 1))
    four_chances = _chances(settings, state._four_chance)
    planes = _planes.spawn(planes, stream.peek(), four_chances, drawing, fours)

    points, reward = _planes.points(made, rules.half_points)
    if settings.reward == "log2":
        reward = _planes.total(made.astype(np.int32)).astype(np.float32)
    elif settings.reward == "survival":
        reward = jnp.ones_like(reward)
    elif isinstance(settings.reward, tuple):
        table = settings.reward[: _planes.MAX_EXPONENT + 2]
        reward = sum_entries(table, made, counted=made != 0)

    boards, legal = _planes.to_boards(planes), _planes.legal_moves(planes)
    is_over = _is_over(settings, planes, legal, state._target)
    return replace(
        state,
        exponents=boards,
        action_mask=jnp.stack(legal, -1),
        reward=jnp.where(moved, reward, np.float32(settings.illegal_reward or 0)),
        terminated=is_over | ~moved & (settings.illegal == "terminate"),
        illegal=~moved,
        score=state.score + points,
        final_exponents=boards,
        final_score=state.score + points,
        _streak=streak,
        _stream_counter=stream.advanced(spawning).counter,
    )


def _chances(settings: Settings, own: Array | None) -> Array:
    return chance(np.float64(settings.rules.four_probability)) if own is None else own


def _is_over(settings: Settings, planes: Array, legal: list[Array], targets: Array | None) -> Array:
    up, right, down, left = legal
    over = ~(up | right | down | left)
    if settings.stop_at_target:
        target = settings.target.bit_length() - 1 if targets is None else targets[None, None]
        over |= (planes >= target).any((0, 1))
    return over


def _spend_limits(settings: Settings, state: State) -> State:
    reached, run, steps_left = state.illegal & False, state._illegal_run, state._steps_left
    if settings.max_illegal:
        run = jnp.where(state.illegal, run + 1, 0)
        reached |= run == np.uint32(settings.max_illegal)
    if settings.max_episode_steps:
        steps_left = steps_left - 1
        reached |= steps_left == 0
    return replace(state, truncated=reached, _illegal_run=run, _steps_left=steps_left)


def _restart_ended(settings: Settings, state: State) -> State:
    ended = state.terminated | state.truncated
    episode = Uint64(jnp.uint32(0), state._episode) + Uint64.of(1)
    seed = Uint64(state._seed_high, state._seed_low)
    planes, stream = _deal(settings, Stream.derive(seed, EPISODE, episode), state._four_chance)
    legal = jnp.stack(_planes.legal_moves(planes), -1)
    steps = np.uint32(settings.max_episode_steps or 0)
    return replace(
        state,
        exponents=jnp.where(ended[..., None, None], _planes.to_boards(planes), state.exponents),
        action_mask=jnp.where(ended[..., None], legal, state.action_mask),
        score=jnp.where(ended, 0, state.score),
        _streak=jnp.where(ended, 0, state._streak),
        _illegal_run=jnp.where(ended & bool(settings.max_illegal), 0, state._illegal_run),
        _steps_left=jnp.where(ended & (steps > 0), steps, state._steps_left),
        _episode=jnp.where(ended, episode.low, state._episode),
        _stream_key=jnp.where(ended, stream.key, state._stream_key),
        _stream_counter=jnp.where(ended, stream.counter, state._stream_counter),
    )


def _deal(settings: Settings, stream: Stream, four_chances: Array | None) -> tuple[Array, Stream]:
    def add_tile(_: int, dealt: tuple[Array, Stream]) -> tuple[Array, Stream]:
        planes, stream = dealt
        planes = _planes.spawn(planes, stream.peek(), _chances(settings, four_chances))
        return planes, stream.advanced()

    empty = jnp.broadcast_to(0 * stream.key.astype(np.uint8), (*settings.size, *stream.key.shape))
    tiles = settings.rules.start_tiles
    dealt: tuple[Array, Stream] = lax.fori_loop(
        0, tiles, add_tile, (empty, stream), unroll=tiles <= 2
    )
    return dealt
