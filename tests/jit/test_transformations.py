"""The functions are pure, under each of JAX's transformations."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from games import assert_same, both_back_ends, keys_of, play, random_actions, trajectory
from jax.sharding import AxisType, NamedSharding, PartitionSpec

from game2048.jax import Game2048, afterstates, chance_logits, orient, place, slide

KEYS, ACTIONS = keys_of(0, 24).reshape(4, 6, 2), random_actions(40, 4, 6)
COLLECTIVES = "all-gather|all-reduce|all-to-all|collective-permute"


def small(backend):
    return Game2048(2, backend=backend)


@pytest.fixture(scope="module")
def expected():
    """Several episodes of each game."""
    env = small(None)
    return jax.device_get(play(env.step, env.init(KEYS), ACTIONS))


def at(states, index):
    return jax.tree.map(lambda field: field[index], states)


@pytest.fixture(params=[False, True], ids=["32-bit", "64-bit"])
def _either_mode(request, expected):
    jax.config.update("jax_enable_x64", request.param)
    yield
    jax.config.update("jax_enable_x64", False)


def test_the_cpu_runs_the_kernel_and_other_platforms_do_not():
    def calls_kernel(env, platform):
        traced = jax.jit(env.step).trace(env.init(KEYS), ACTIONS[0])
        return "@game2048_step" in traced.lower(lowering_platforms=(platform,)).as_text()

    assert [calls_kernel(small(None), each) for each in ("cpu", "cuda", "tpu")] == [1, 0, 0]
    assert not calls_kernel(small("xla"), "cpu")


@both_back_ends
def test_an_old_state_can_be_stepped_again_from_any_thread(backend, expected):
    env, old = small(backend), jax.device_put(at(expected, 9))
    with ThreadPoolExecutor(4) as threads:
        for state in threads.map(lambda _: env.step(old, ACTIONS[10]), range(20)):
            assert_same(state, at(expected, 10))
    assert_same(old, at(expected, 9))
    assert_same(pickle.loads(pickle.dumps(old)), old)


@both_back_ends
@pytest.mark.usefixtures("_either_mode")
class TestTransformations:
    def test_nested_vmap_in_scan(self, backend, expected):
        env = small(backend)
        state = jax.vmap(jax.vmap(env.init))(KEYS)
        step = jax.vmap(jax.vmap(env.step), in_axes=1, out_axes=1)
        assert_same(play(step, state, ACTIONS.astype(int)), expected)

    def test_vmap_over_the_actions_alone_under_cond(self, backend, expected):
        env, state = small(backend), at(expected, (9, 0, 0))

        def step_if_odd(action):
            return jax.lax.cond(action % 2 == 1, env.step, lambda state, _: state, state, action)

        children = jax.jit(jax.vmap(step_if_odd))(jnp.arange(4))
        for action in range(4):
            assert_same(at(children, action), env.step(state, action) if action % 2 else state)

    def test_cond_with_donated_buffers(self, backend, expected):
        env = small(backend)
        step_if = jax.jit(
            lambda state, row, wanted: jax.lax.cond(wanted, env.step, lambda s, _: s, state, row),
            donate_argnums=0,
        )
        state = env.init(KEYS)
        for row in ACTIONS:
            state = step_if(step_if(old := state, row, False), row, True)
        assert old.exponents.is_deleted()
        assert_same(state, at(expected, -1))

    def test_a_batch_of_none(self, backend):
        env = Game2048(2, obs="onehot", flatten=True, backend=backend)
        keys = jax.random.split(jax.random.key(0), (3, 0))
        state = jax.vmap(env.step)(env.clone(env.init(keys), keys), jnp.zeros((3, 0), int))
        assert env.observe(state).shape == (3, 0, 24)

    def test_the_gradient_of_a_policys_loss(self, backend):
        env = Game2048(2, flatten=True, dtype="float32", backend=backend)

        def loss(weights):
            def move(state, _):
                log_probs = jax.nn.log_softmax(env.observe(state) @ weights)
                after = env.step(state, log_probs.argmax(-1))
                return after, (env.observe(state), log_probs.max(-1), after.reward)

            _, (obs, chosen, rewards) = jax.lax.scan(move, env.init(KEYS), length=5)
            return -(chosen * rewards).sum(), (obs, rewards)

        weights = jax.random.normal(jax.random.key(0), (4, 4))
        gradient, (obs, rewards) = jax.jit(jax.grad(loss, has_aux=True))(weights)
        on_fixed_games = jax.grad(lambda w: -(jax.nn.log_softmax(obs @ w).max(-1) * rewards).sum())
        np.testing.assert_allclose(gradient, on_fixed_games(weights), rtol=1e-4, atol=1e-4)
        assert gradient.any()


@both_back_ends
@pytest.mark.parametrize("way", ["auto", "explicit", "explicit vmap", "shard_map"])
def test_a_sharded_state_steps_with_no_gather(way, backend, expected):
    kind = AxisType.Explicit if "explicit" in way else AxisType.Auto
    mesh = jax.make_mesh((2, 2), ("x", "y"), axis_types=(kind, kind))
    games, steps, env = PartitionSpec("x", "y"), PartitionSpec(None, "x", "y"), small(backend)
    keys = jax.device_put(KEYS, NamedSharding(mesh, games))
    actions = jax.device_put(ACTIONS, NamedSharding(mesh, steps))

    def run(keys, actions):
        step = jax.vmap(env.step) if "vmap" in way else env.step
        return trajectory(step, env.init(keys), actions)

    if way == "shard_map":
        run = jax.shard_map(run, mesh=mesh, in_specs=(games, steps), out_specs=steps)
    with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
        compiled = jax.jit(run).lower(keys, actions).compile()
        states = compiled(keys, actions)
    assert re.findall(COLLECTIVES, compiled.as_text()) == []
    assert ('custom_call_target="game2048_step"' in compiled.as_text()) == (backend is None)
    assert states.exponents.addressable_shards[0].data.shape == (40, 2, 3, 2, 2)
    assert_same(states, expected)


@both_back_ends
def test_a_replicated_state_takes_each_devices_own_actions(backend, expected):
    env, state = small(backend), at(expected, (9, 0, 0))
    mesh, each = jax.make_mesh((4,), ("x",), axis_types=(AxisType.Auto,)), PartitionSpec("x")

    def total_reward(action):
        return jax.lax.psum(env.step(state, action[0]).final_score, "x")

    total = jax.shard_map(total_reward, mesh=mesh, in_specs=each, out_specs=PartitionSpec())
    assert jax.jit(total)(jnp.arange(4)) == sum(env.step(state, a).final_score for a in range(4))


def test_observations_and_array_functions_keep_an_explicit_sharding():
    env = Game2048(2, obs="onehot", flatten=True)
    mesh = jax.make_mesh((4,), ("x",), axis_types=(AxisType.Explicit,))

    def results(keys):
        state = env.init(keys)
        boards = state.exponents
        chance = chance_logits(boards), place(boards, 1)
        images = *orient(boards), *orient(boards, 3)
        return env.observe(state), *slide(boards, 1), *afterstates(boards), *chance, *images

    keys = jax.device_put(KEYS, NamedSharding(mesh, PartitionSpec("x")))
    with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
        traced = jax.make_jaxpr(results)(keys)
    assert {result.sharding.spec[0] for result in traced.out_avals} == {"x"}
