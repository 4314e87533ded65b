"""The learning agent, and its file."""

import hashlib
import json
import pickle
import signal
import sys
import threading
import zlib

import numpy as np
import pytest
from helpers import (
    DATA,
    ROOT,
    ctrl_c_after,
    python_blocks,
    random_positions,
    run_python,
)
from numpy.testing import assert_allclose, assert_equal
from safetensors import safe_open
from safetensors.numpy import save_file
from test_teachers import fates

import game2048
from game2048 import (
    evaluate,
)
from game2048.agents import Expectimax, MonteCarlo, NTuple, Random


def sample_agent():
    agent = NTuple([(0, 1, 3), (1, 4)], size=(2, 3), stages=[32], initial_value=100)
    agent.train(episodes=200, seed=1)
    return agent


def contents(path):
    with safe_open(path, "numpy") as file:
        return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118


def saved_tables(agent, tmp_path):
    agent.save(tmp_path / "tables")
    return {k: v for k, v in contents(tmp_path / "tables")[0].items() if "." in k}


@pytest.mark.parametrize(
    ("design", "learning"),
    [
        ({}, {}),
        ({}, {"threads": 2}),
        ({"coherence": False, "stages": [512]}, {"threads": 8}),
        ({"coherence": False}, {"td_lambda": 0, "restarts": False}),
        ({"stages": [256, 512], "initial_value": 5000}, {"learning_rate": 0.5}),
    ],
)
@pytest.mark.heavy
def test_the_score_rises(design, learning):
    agent = NTuple("small", **design)
    before = evaluate(agent, 100).mean_score
    history = agent.train(episodes=1500, **learning)
    assert len(history) == agent.episodes == 1500
    assert sorted(history.episodes) == list(range(1500))
    assert (np.diff(history.moves) >= 0).all()
    assert history.scores[-200:].mean() > 1.3 * history.scores[:100].mean()
    assert evaluate(agent, 100).mean_score > 3 * before


@pytest.mark.parametrize("design", [{}, {"coherence": False}, {"stages": [16, 64]}], ids=str)
def test_a_threads_copies_of_the_small_tables_reach_the_agent(design, tmp_path):
    """Only one thread gets an episode, so two must learn what one does, but for rounding."""
    agent = NTuple([(0, 1, 2), (0, 1, 2, 4, 5), (5, 6)], initial_value=50, **design)
    agent.train(episodes=3, restarts=False)
    agent.save(tmp_path / "before")
    for threads in (1, 2):
        agent = NTuple.load(tmp_path / "before")
        agent.train(episodes=1, threads=threads, learning_rate=1e-3)
        agent.save(tmp_path / str(threads))
    before, one, two = (contents(tmp_path / name)[0] for name in ("before", "1", "2"))
    for name in before.keys() - {"history", "checksum"}:
        learned = np.abs(one[name] - before[name]).sum()
        assert np.abs(two[name] - one[name]).sum() < 0.05 * learned, name


@pytest.mark.heavy
def test_it_learns_the_true_values_of_2x2():
    agent, solution = NTuple(size=2, initial_value=200, coherence=False), game2048.solve(2)
    # In small steps: a large one can rule out the best move by bad luck, for good.
    agent.train(episodes=100_000, learning_rate=0.01)
    start = [[1, 1], [0, 0]]
    assert_allclose(
        agent.action_values(start).max(), solution.action_values(start).max(), rtol=0.03
    )


def test_one_thread_repeats_exactly_also_across_a_save(tmp_path):
    whole, first, other = (NTuple("small", stages=[128]) for _ in range(3))
    history = whole.train(episodes=60, seed=5, td_lambda=0.3)
    first.train(episodes=25, seed=5, td_lambda=0.3)
    first.save(tmp_path / "agent")
    resumed = NTuple.load(tmp_path / "agent")
    assert_equal(resumed.train(episodes=35).scores, history.scores[25:])
    assert_equal(resumed.history.moves, history.moves)
    assert_equal(saved_tables(resumed, tmp_path), saved_tables(whole, tmp_path))
    assert (other.train(episodes=60, seed=6, td_lambda=0.3).scores != history.scores).any()


@pytest.mark.parametrize(
    ("design", "digest"),
    [
        ({}, "4f26945790aa1141"),
        ({"coherence": False}, "2df8a5b93c90a1d8"),
        ({"stages": [128], "initial_value": 500}, "41865756e5f3348f"),
    ],
    ids=str,
)
def test_one_thread_learns_the_released_weights(design, digest, tmp_path):
    agent = NTuple("small", **design)
    agent.train(episodes=30, seed=3)
    tables = sorted(saved_tables(agent, tmp_path).items())
    content = b"".join(table.tobytes() for _, table in tables)
    assert hashlib.sha256(content).hexdigest()[:16] == digest


def test_both_back_ends_learn_and_search_alike():
    code = (
        "from game2048 import agents, evaluate; a = agents.NTuple('small');"
        "print(a.train(episodes=30).scores.tolist(), evaluate(agents.Expectimax(2, a), 2).scores,"
        "evaluate(agents.MonteCarlo(3), 2).scores)"
    )
    results = [run_python("-c", code, GAME2048_SIMD=name) for name in ("", "portable")]
    assert results[0].returncode == 0
    assert results[0].stdout == results[1].stdout


def test_training_draws_other_games_than_evaluation():
    # One game cannot be learned from before it ends, so both play the same policy.
    pairs = [
        (evaluate(agent, 1, seed).scores[0], agent.train(episodes=1, seed=seed).scores[0])
        for seed, agent in enumerate(NTuple("small", size=3) for _ in range(10))
    ]
    assert sum(played == learned for played, learned in pairs) < 3


@pytest.mark.parametrize(
    ("size", "tuples"),
    [(4, [(0, 1, 2, 5, 9), (15,), (6, 5, 3)]), ((3, 2), [(0, 1, 2, 3)]), (5, [(0, 1, 6), (12, 7)])],
)
def test_values_are_the_documented_sums_of_the_files_tensors(size, tuples, tmp_path):
    agent = NTuple(tuples, size=size, stages=[16, 32], initial_value=50)
    agent.train(episodes=30)
    tables = saved_tables(agent, tmp_path)
    positions = np.concatenate([random_positions(60, size, highest=top) for top in (2, 4, 5, 20)])
    after, points, legal = game2048.afterstates(positions)
    stage = (after.max((-1, -2))[..., None] >= [4, 5]).sum(-1, keepdims=True)
    images = np.minimum(game2048.symmetries(after)[0], 15).reshape(
        *legal.shape, -1, after[0, 0].size
    )
    expected = points + 50.0
    for index, cells in enumerate(tuples):
        weights = tables[f"weights.{index}"]
        for later in (1, 2):
            weights[later] = np.where(weights[later] == 0, weights[later - 1], weights[later])
        entries = weights[(stage, *np.moveaxis(images[..., cells], -1, 0))]
        expected += 8 * entries.mean(-1)
    assert_allclose(agent.values(after), expected - points, rtol=1e-5, atol=0.01)
    safe = fates(positions)[1]
    assert_allclose(agent.action_values(positions)[safe], expected[safe], rtol=1e-5, atol=0.01)


def test_tiles_above_32768_merge():
    board = np.zeros((4, 4), int)
    board[0] = [17, 16, 15, 15]
    assert NTuple("small").action_values(board).tolist() == [-np.inf, 65536, 0, 65536]
    assert Expectimax(2).act(board) in (1, 3)


@pytest.mark.parametrize("name", ["small", "4x6", "8x6"])
@pytest.mark.parametrize("size", [2, 3, 4, (3, 5), (8, 2), 7], ids=str)
def test_named_networks_cover_any_board(name, size):
    agent = NTuple(name, size=size, coherence=False)
    numbers = np.arange(np.prod(agent.size)).reshape(agent.size)
    images = game2048.symmetries(numbers)[0].reshape(-1, numbers.size)
    assert {*images[:, np.concatenate(agent.tuples)].flat} == {*numbers.flat}
    if size == 4:
        plain = NTuple(name, short_tuples=False, coherence=False).tuples
        assert len(plain) == {"small": 5, "4x6": 4, "8x6": 8}[name]
        assert agent.tuples == [*plain, (0, 1, 2), (4, 5, 6), (1, 5, 6), (5, 6)]


def test_the_time_limit_holds_in_an_endless_game():
    agent = NTuple("small", size=12)
    assert len(agent.train(seconds=0.2)) == 0
    assert agent.moves > 0


def test_ctrl_c_keeps_and_saves_what_was_learned(tmp_path):
    agent = NTuple("small")
    with ctrl_c_after(0.5):
        agent.train(seconds=10_000, threads=2, checkpoint=tmp_path / "agent")
    assert NTuple.load(tmp_path / "agent").moves == agent.moves > 0
    assert len(agent.history) > 0
    assert len(agent.train(episodes=3)) == 3


def test_one_ctrl_c_does_not_stop_the_last_save(tmp_path, monkeypatch):
    agent, save = NTuple("small"), NTuple.save
    monkeypatch.setattr(
        NTuple, "save", lambda *a, **k: signal.raise_signal(signal.SIGINT) or save(*a, **k)
    )
    with pytest.raises(KeyboardInterrupt):
        agent.train(episodes=3, checkpoint=tmp_path / "agent")
    assert NTuple.load(tmp_path / "agent").episodes == 3


def test_training_that_diverges_says_so_and_leaves_the_file(tmp_path):
    agent = NTuple("small", coherence=False)
    agent.train(episodes=20, checkpoint=tmp_path / "agent")
    with pytest.raises(ValueError, match=r"diverged.*learning_rate below 1"):
        agent.train(episodes=10_000, learning_rate=1, checkpoint=tmp_path / "agent")
    for save in (lambda: agent.save(tmp_path / "agent"), lambda: pickle.dumps(agent)):
        with pytest.raises(ValueError, match="cannot be saved: its training diverged"):
            save()
    assert NTuple.load(tmp_path / "agent").episodes == 20


def manuals_td_loop(*changes):
    """Its code, without the assertion at its end, and with these pairs of old and new text."""
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    (code,) = (block for block in python_blocks(pages) if "learner.update(" in block)
    for old, new in changes:
        assert old in code
        code = code.replace(old, new)
    return code.partition("\nassert ")[0]


def test_updates_that_diverge_say_so_and_the_agent_neither_plays_nor_is_saved(tmp_path):
    agent, board = NTuple("small"), random_positions(1)
    searcher = Expectimax(2, agent)
    agent.train(episodes=20, checkpoint=(path := tmp_path / "agent"))
    good = path.read_bytes()
    at_once = manuals_td_loop(("32", "4096"), ("3000", "20"), ('agents.NTuple("small")', "agent"))
    with pytest.raises(ValueError, match=r"diverged.*fewer afterstates"):
        exec(at_once, {"agent": agent, "game2048": game2048, "np": np})
    for use in (
        lambda: agent.save(path),
        lambda: agent.train(episodes=1, checkpoint=path),
        lambda: evaluate(agent, 1),
        lambda: agent.values(board),
        lambda: agent.act(board),
        lambda: searcher.act(board),
    ):
        with pytest.raises(ValueError, match="diverged"):
            use()
    assert path.read_bytes() == good


@pytest.mark.heavy
def test_training_keeps_the_strength_of_the_pretrained_network():
    agent = NTuple.pretrained()
    before = evaluate(agent, 500).mean_score
    for episodes in (5, 495):
        agent.train(episodes=episodes)
        assert evaluate(agent, 500).mean_score > 0.9 * before


@pytest.mark.heavy
@pytest.mark.parametrize("threads", [1, 2])
def test_an_agent_of_weights_only_keeps_its_strength_and_learns_on(threads, tmp_path):
    agent = NTuple("small")
    agent.train(episodes=300)
    agent.save(tmp_path / "agent", weights_only=True)
    agent = NTuple.load(tmp_path / "agent")
    before = evaluate(agent, 500).mean_score
    agent.train(episodes=5, threads=threads)
    assert evaluate(agent, 500).mean_score > 0.9 * before
    agent.train(episodes=1000, threads=threads)
    assert evaluate(agent, 500).mean_score > 1.1 * before


def test_saving_twice_gives_the_same_bytes(tmp_path):
    agent = NTuple([(0, 1)])
    agent.train(episodes=2)
    for index in range(8):
        agent.save(tmp_path / str(index))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_other_threads_run_meanwhile_and_see_checkpoints(tmp_path):
    agent, seen = NTuple("small"), []

    def look():
        while not (tmp_path / "agent").exists():
            pass
        seen.append(NTuple.load(tmp_path / "agent").moves)
        try:
            agent.train(episodes=1)
        except ValueError as error:
            seen.append(str(error))
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=look, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        agent.train(seconds=120, checkpoint=tmp_path / "agent", checkpoint_seconds=0.1)
    assert 0 < seen[0] < agent.moves
    assert "training already" in seen[1]


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"network": [range(12)]}, "memory"),
        ({"network": [range(7)] * 15, "stages": [2**e for e in range(1, 60)]}, "GiB of memory"),
        ({"network": "9x6"}, "network must be one of"),
        ({"network": []}, "from 1 to 1024 tuples"),
        ({"network": [[]]}, r"network\[0\]"),
        ({"network": [[0, 0]]}, "distinct"),
        ({"network": [[0, 16]]}, r"network\[0\]\[1\] must be a cell"),
        ({"network": [0, 1, 2]}, r"network\[0\] must be a list"),
        ({"stages": [2048, 1024]}, "rising"),
        ({"stages": [1000]}, "stages must be tiles"),
        ({"initial_value": float("nan")}, "initial_value"),
        ({"coherence": 1}, "coherence"),
    ],
)
def test_bad_designs_are_refused(design, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        NTuple(**design)


def test_bad_training_is_refused_and_changes_nothing(tmp_path):
    agent = NTuple("small")
    with pytest.raises(ValueError, match="seconds or episodes"):
        agent.train()
    bad = {"seconds": -1, "seed": 2**64, "threads": 0, "learning_rate": 2, "td_lambda": -1}
    for name, value in (bad | {"restarts": "yes", "checkpoint_seconds": 0}).items():
        with pytest.raises((ValueError, TypeError), match=f"{name} must be"):
            agent.train(episodes=1, **{"checkpoint": tmp_path / "agent", name: value})
    with pytest.raises(FileNotFoundError):
        agent.train(episodes=1, checkpoint=tmp_path / "missing" / "agent")
    with pytest.raises(ValueError, match="must be 4x4"):
        agent.act(np.ones((3, 3), int))
    assert agent.moves == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("weights_only", [False, True])
def test_a_loaded_agent_plays_identically(weights_only, tmp_path):
    agent, positions = sample_agent(), random_positions(200, (2, 3))
    agent.save(tmp_path / "agent", weights_only=weights_only)
    assert ("coherence.0" not in contents(tmp_path / "agent")[0]) == weights_only
    for loaded in (NTuple.load(tmp_path / "agent"), pickle.loads(pickle.dumps(agent))):
        assert_equal(loaded.action_values(positions), agent.action_values(positions))
        assert_equal(vars(loaded.history), vars(agent.history))
        assert_equal(evaluate(loaded, 20).scores, evaluate(agent, 20).scores)


def sample_pickles():
    return [Random(seed=1), MonteCarlo(3, seed=1), Expectimax(2, sample_file()), game2048.solve(2)]


def sample_file():
    """Not trained: its two weights were set directly."""
    return NTuple.load(DATA / "agent-v1.safetensors")


def test_version_1_files_open():
    agent = sample_file()
    assert (agent.size, agent.tuples, agent.episodes) == ((2, 2), [(0, 1)], 2)
    assert agent.history.scores.tolist() == [20, 36]
    assert agent.action_values([[1, 1], [0, 0]]).tolist() == [-np.inf, 15.5, 6.0, 15.5]
    assert agent.train(episodes=1).episodes.tolist() == [2]


def test_version_2_files_open_and_hold_the_documented_checksum():
    """The sample is `sample_file()`, saved again."""
    agent = NTuple.load(path := DATA / "agent-v2.safetensors")
    assert_equal(agent.weights, sample_file().weights)
    assert_equal(vars(agent.history), vars(sample_file().history))
    tensors, texts = contents(path)
    stated = tensors.pop("checksum")
    parts = [texts["design"].encode(), texts["record"].encode(), *tensors.values()]
    assert (texts["version"], stated) == ("2", sum(map(zlib.crc32, parts)) % 2**32)


def test_a_flipped_bit_anywhere_in_a_file_is_refused(tmp_path):
    agent = NTuple([(0,), (1,)], size=2)
    agent.train(episodes=2)
    agent.save(path := tmp_path / "agent")
    whole = path.read_bytes()
    for place in range(len(whole)):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cannot load the agent"):
            NTuple.load(path)


def test_an_edited_file_opens_without_its_checksum(tmp_path):
    sample_agent().save(path := tmp_path / "agent")
    tensors, metadata = contents(path)
    del tensors["checksum"]
    save_file(tensors | {"weights.1": np.ones_like(tensors["weights.1"])}, path, metadata)
    assert (NTuple.load(path).weights[1] == 1).all()


@pytest.mark.skipif(np.__version__.startswith("1."), reason="it holds a generator of NumPy 2")
def test_version_1_pickles_open():
    positions = [[[1, 1], [0, 0]]] * 20
    opened = pickle.loads((DATA / "agents-v1.pickle").read_bytes())
    for old, new in zip(opened, sample_pickles(), strict=True):
        assert_equal(old.act(positions), new.act(positions))


def changed(metadata, key, **fields):
    return metadata | {key: json.dumps(json.loads(metadata[key]) | fields)}


REWRITES = {
    "its format must be": lambda t, m: (t, None),
    "format version 3": lambda t, m: (t, m | {"version": "3"}),
    "its design": lambda t, m: (t, m | {"design": "{"}),
    r"weights.0 must be F32 \[1, 16, 16, 16\]": lambda t, m: (t, changed(m, "design", stages=[])),
    "distinct cells from 0 to 3": lambda t, m: (t, changed(m, "design", size=[2, 2])),
    "record of training": lambda t, m: (t, changed(m, "record", stride=0)),
    "weights.1 must be .* got none": lambda t, m: ({k: t[k] for k in t if k != "weights.1"}, m),
    "got F64": lambda t, m: (t | {"weights.1": t["weights.1"].astype(float)}, m),
    "has no place": lambda t, m: (t | {"bias": np.zeros(1)}, m),
    "match its checksum": lambda t, m: (t | {"weights.1": t["weights.1"] + 1}, m),
    "weights.1 holds a number": lambda t, m: (t | {"weights.1": t["weights.1"] * np.nan}, m),
}


@pytest.mark.parametrize("cause", REWRITES)
def test_foreign_and_mismatched_files_are_refused(cause, tmp_path):
    sample_agent().save(path := tmp_path / "agent")
    tensors, metadata = contents(path)
    save_file(tensors, path, metadata)
    assert NTuple.load(path).episodes == 200
    tensors, metadata = REWRITES[cause](tensors, metadata)
    save_file(tensors, path, metadata)
    with pytest.raises(ValueError, match=f"cannot load the agent .*{cause}"):
        NTuple.load(path)


def test_truncated_and_damaged_files_are_refused(tmp_path):
    sample_agent().save(path := tmp_path / "agent")
    whole = path.read_bytes()
    cases = [(whole[:length], "truncated") for length in (0, 5, 100, 5000, len(whole) - 1)]
    cases += [(whole + b"0", "after its last tensor"), (whole[:9] + b"?" + whole[10:], "damaged")]
    for content, cause in [*cases, (pickle.dumps(list(range(99))), "not a safetensors file")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            NTuple.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    (path := tmp_path / "agent").write_text("old")
    agent = sample_agent()
    monkeypatch.setattr("game2048._common.progress.ProgressBar.update", fail)
    with pytest.raises(KeyboardInterrupt):
        agent.save(path)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
def test_a_child_that_is_forked_during_training_can_use_the_agent():
    # It forks all through the thread's start and first reports, when things are made on first use.
    code = """if True:
        import faulthandler, os, signal, sys, threading, time, game2048
        agent = game2048.agents.NTuple([(0, 1)], size=2)
        arguments = {"threads": 2, "progress": False}
        forks_go_on, parent_only = os.pipe()
        sys.setswitchinterval(1e-5)
        threading.Thread(target=agent.train, args=[600], kwargs=arguments, daemon=True).start()
        children, start = 0, time.monotonic()
        while children < 60 or time.monotonic() - start < 0.15:
            children += 1
            if os.fork() == 0:
                os.close(parent_only)
                os.read(forks_go_on, 1)
                faulthandler.register(signal.SIGALRM, chain=True)
                signal.alarm(20)
                first = agent.episodes
                agent.train(episodes=1, progress=False)
                os._exit(agent.episodes - first - 1)
        os.close(parent_only)
        print({os.wait()[1] for _ in range(children)}, agent.episodes > 0, flush=True)
        os._exit(0)
    """
    ran = run_python("-c", code)
    assert ran.stdout == "{0} True\n", ran.stderr
