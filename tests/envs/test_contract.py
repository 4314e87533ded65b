"""What every game and rule set promises."""

import copy
import functools
import inspect
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import rows
from numpy.testing import assert_equal

import game2048
from game2048 import IllegalMoveError, Replay, Rules, game_seeds

VARIANTS = [
    *[("Game2048", {"rules": name}) for name in ("classic", "coinflip", "chain", "combo")],
    ("Game2048", {"size": 3, "rules": Rules(4, 0.3, chain_merges=True, combo=2, half_points=True)}),
    ("Game2048", {"size": 2, "obs": "onehot", "reward": "log2", "max_illegal": 2}),
    ("Game2048", {"size": (2, 5), "obs": "values", "flatten": True, "reward": [0, 0, 0.1, 0.7]}),
    ("Game2048", {"size": 3, "mask_in_obs": True, "dtype": "float32", "max_episode_steps": 9}),
    ("Game2048", {"size": 5, "illegal": "terminate", "illegal_reward": -0.3, "reward": "survival"}),
    (
        "Game2048",
        {
            "target": 16,
            "stop_at_target": True,
            "rules": {"start_tiles": 6, "four_probability": 0.5},
        },
    ),
    ("Match3", {}),
    ("Match3", {"gravity": True}),
    ("Match3", {"size": 3, "kinds": 8, "max_moves": None, "obs": "onehot", "reward": "survival"}),
    ("Match3", {"size": (3, 4), "gravity": True, "max_illegal": 2, "illegal_reward": -0.3}),
    ("Match3", {"size": (16, 5), "mask_in_obs": True, "dtype": "float32", "max_episode_steps": 9}),
    (
        "Match3",
        {"size": (4, 16), "kinds": 3, "obs": "onehot", "flatten": True, "illegal": "terminate"},
    ),
]


class Variant:
    def __init__(self, name, arguments):
        self.id, self.arguments = f"game2048/{name}-v0", arguments
        self.classes = getattr(game2048, name), getattr(game2048, f"Vec{name}")
        self.single, self.batch = (functools.partial(each, **arguments) for each in self.classes)


@pytest.fixture(params=VARIANTS, ids=lambda each: " ".join(map(str, (each[0], *each[1].values()))))
def variant(request):
    return Variant(*request.param)


def choose(rng, masks):
    """Mostly legal actions."""
    return (rng.random(masks.shape) + masks * (rng.random((*masks.shape[:-1], 1)) < 0.8)).argmax(-1)


def play(env, steps):
    rng = np.random.default_rng(0)
    return [
        env.reset() if env.done else env.step(choose(rng, env.action_masks())) for _ in range(steps)
    ]


def play_batch(envs, steps):
    rng = np.random.default_rng(0)
    return [
        (envs.step(choose(rng, envs.action_masks())), envs.sample_actions()) for _ in range(steps)
    ]


def test_gymnasiums_checker_passes(variant):
    env = gymnasium.make(variant.id, **variant.arguments).unwrapped
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*unconventional shape")
        check_env(env)
    assert type(env) is variant.classes[0]
    assert type(gymnasium.make_vec(variant.id, 2, **variant.arguments)) is variant.classes[1]


def test_the_batch_takes_the_single_games_arguments(variant):
    single, batch = (dict(inspect.signature(each.__init__).parameters) for each in variant.classes)
    del single["record"]
    assert batch.keys() - single.keys() == {"num_envs", "autoreset_mode", "threads", "copy"}
    assert single == {name: batch[name] for name in single}


def assert_same_info(info, expected):
    info = dict(info)
    if "final_obs" in info:
        keys = ("final_obs", "_final_obs", "final_info", "_final_info")
        final_obs, ended, final_info, also_ended = (info.pop(key) for key in keys)
        assert_equal(ended, expected.pop("_final_obs", False))
        assert_equal(also_ended, expected.pop("_final_info", False))
        observations, infos = expected.pop("final_obs", None), expected.pop("final_info", None)
        for game in np.flatnonzero(ended):
            assert_equal(rows(final_obs, game), observations[game])
            assert_equal(rows(final_info, game), rows(infos, game))
    assert_equal(info, expected)
    assert [info[key].dtype for key in expected] == [each.dtype for each in expected.values()]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_batch_equals_single_games(variant, mode):
    count = 35
    envs = variant.batch(count, autoreset_mode=mode)
    sync = SyncVectorEnv([variant.single] * count, autoreset_mode=mode)
    assert (envs.observation_space, envs.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    start = variant.single().board
    for each in (envs, sync):
        each.call("set_start_boards", start, 0.2)
    assert_equal(envs.reset(seed=3), sync.reset(seed=game_seeds(3, count)))
    rng, ends = np.random.default_rng(0), 0
    while ends <= count:
        actions = choose(rng, envs.action_masks())
        obs, rewards, terminated, truncated, info = envs.step(actions)
        expected = sync.step(actions)
        assert_equal((obs, terminated, truncated), (expected[0], *expected[2:4]))
        assert rewards.dtype == np.float32
        assert_equal(rewards, expected[1].astype(np.float32))
        assert_same_info(info, expected[4])
        assert_equal(envs.from_start_board, sync.get_attr("from_start_board"))
        assert_equal(envs.boards, sync.get_attr("board"))
        assert obs in envs.observation_space
        ended = terminated | truncated
        ends += ended.sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            got, wanted = (each.reset(options={"reset_mask": ended})[0] for each in (envs, sync))
            assert_equal(got, wanted)


def test_the_mask_says_which_moves_do_something(variant):
    env = variant.single()
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(40):
        info = env.reset()[1] if env.done else env.step(choose(rng, env.action_masks()))[4]
        assert_equal(info["action_mask"], env.action_masks())
        assert env.legal_actions() == np.flatnonzero(info["action_mask"]).tolist()
        for action in range(0 if env.done else env.action_space.n):
            twin = copy.copy(env)
            illegal = twin.step(action)[4]["illegal"]
            # A cleared line may be refilled with its own kind, and then only the score shows it.
            changed = (twin.board != env.board).any() or twin.score != env.score
            assert bool(info["action_mask"][action]) == changed == (not illegal)
            assert twin.moves == env.moves + changed


def test_an_illegal_move_can_be_refused_and_leaves_the_stream(variant):
    env, other, envs = (
        variant.single(illegal="raise"),
        variant.single(),
        variant.batch(40, illegal="raise"),
    )
    seed = next(seed for seed in range(500) if not env.reset(seed=seed)[1]["action_mask"].all())
    other.reset(seed=seed), envs.reset(seed=[seed] * 40)
    legal, illegal = env.action_masks().argmax(), env.action_masks().argmin()
    with pytest.raises(IllegalMoveError, match=f"action {illegal} "):
        env.step(illegal)
    with pytest.raises(IllegalMoveError, match="in game 39"):
        envs.step([legal] * 39 + [illegal])
    with pytest.raises(ValueError, match=f"must be .*, got {env.action_space.n}"):
        env.step(int(env.action_space.n))
    assert_equal(env.step(legal), other.step(legal))
    envs.step([legal] * 40)
    assert (envs.boards == env.board).all()


@pytest.mark.parametrize("how", ["copy", "deepcopy", "pickle", "json"])
def test_copies_and_saves_continue_identically(variant, how):
    duplicate = {
        "copy": copy.copy,
        "deepcopy": copy.deepcopy,
        "pickle": lambda env: pickle.loads(pickle.dumps(env)),
        "json": lambda env: type(env).from_json(env.to_json()),
    }[how]
    env = variant.single(record=True)
    env.reset(seed=1)
    for steps in range(1, 12):
        twin = duplicate(env)
        assert (twin.observation_space, twin.action_space) == (
            env.observation_space,
            env.action_space,
        )
        assert_equal(play(twin, steps), play(env, steps))
    if how != "json":
        envs = variant.batch(33)
        play_batch(envs, 25)
        assert_equal(play_batch(duplicate(envs), 40), play_batch(envs, 40))


def test_seeds_fix_the_games_at_any_thread_count(variant):
    env, other = variant.single(), variant.single()
    assert_equal(env.reset(seed=5), other.reset(seed=5))
    assert_equal(play(env, 100), play(other, 100))
    env.reset(seed=5), other.reset(seed=5), play(env, 1)
    assert_equal(env.reset(), other.reset())

    one, three = (variant.batch(100, threads=threads) for threads in (1, 3))
    assert_equal(one.reset(seed=5), three.reset(seed=game_seeds(5, 100)))
    assert_equal(play_batch(one, 40), play_batch(three, 40))
    one.reset(seed=5), three.reset(seed=6)
    assert (one.boards != three.boards).any()


def test_a_clone_keeps_the_position_and_hides_the_stream(variant):
    env = variant.single()
    env.reset(seed=0)
    futures = set()
    for seed in range(30):
        clone = env.clone(seed)
        assert_equal(clone.observation(), env.observation())
        play(clone, 5)
        futures.add(clone.board.tobytes())
    assert len(futures) > 1


def test_a_replay_holds_the_episode(variant, tmp_path):
    env, rng = variant.single(record=True), np.random.default_rng(0)
    env.reset(seed=0)
    boards, scores, actions = [env.board], [0], []
    while not env.done:
        actions.append(choose(rng, env.action_masks()))
        env.step(actions[-1])
        boards.append(env.board), scores.append(env.score)
    env.replay().save(tmp_path / "replay.json")
    for replay in (Replay.load(tmp_path / "replay.json"), pickle.loads(pickle.dumps(env.replay()))):
        assert_equal((replay.boards, replay.scores, replay.actions), (boards, scores, actions))


@pytest.mark.parametrize("limit", [255, 256, 257, 512, 600])
@pytest.mark.parametrize("name", ["max_illegal", "max_episode_steps", "max_moves"])
def test_limits_that_outgrow_a_byte(name, limit):
    arguments = {"max_illegal": None, "max_moves": None, name: limit}
    envs = game2048.VecMatch3(33, 5, gravity=True, **arguments)
    envs.reset(seed=0)
    for step in range(1, limit + 1):
        if step % 100 == 0:
            envs = pickle.loads(pickle.dumps(envs))
        stuck = name == "max_illegal"
        actions = envs.action_masks().argmin(1) if stuck else envs.sample_actions()
        assert envs.step(actions)[3].tolist() == [step == limit] * 33
