"""OpenEnv's own client against `game2048 serve`."""

import asyncio
import contextlib
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from helpers import DEAD
from openenv.core import GenericEnvClient
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import game2048
from game2048 import Action, Game2048, parse_board
from game2048._adapters import openenv as adapter
from game2048.text import TextGame2048


def client_of(address):
    return GenericEnvClient(base_url=address).sync()


def socket_of(address, path="/ws", **settings):
    return connect(address.replace("http", "ws") + path, proxy=None, **settings)


@contextlib.contextmanager
def bystander(address):
    """Another client, whose game must go on as if nothing had happened."""
    plain = Game2048()
    plain.reset(seed=9), plain.step(Action.LEFT)
    with client_of(address) as client:
        client.reset(seed=9)
        yield
        assert client.step({"answer": "left"}).observation["board"] == plain.board.tolist()


def test_it_listens_on_this_machine_only(server):
    assert server.startswith("http://127.0.0.1:")


def test_32_clients_each_play_their_own_whole_game(server):
    async def play(seed, all_started):
        plain = Game2048()
        plain.reset(seed=seed)
        async with GenericEnvClient(base_url=server) as client:
            result = await client.reset(seed=seed, episode_id=f"game {seed}")
            await all_started.wait()
            while not result.done:
                name = result.observation["legal_moves"][0]
                result = await client.step({"answer": f"<move>{name}</move>"})
                assert result.reward == plain.step(Action[name.upper()])[1]
                assert result.observation["board"] == plain.board.tolist()
            assert plain.done
            assert (parse_board(result.observation["prompt"]) == plain.board).all()
            assert await client.state() == {"episode_id": f"game {seed}", "step_count": plain.moves}
            with pytest.raises(RuntimeError, match="call reset"):
                await client.step({"answer": "up"})
        return str(plain.board)

    async def play_all():
        all_started = asyncio.Barrier(32)
        return await asyncio.gather(*(play(seed, all_started) for seed in range(32)))

    assert len(set(asyncio.run(play_all()))) == 32


def test_the_commands_options_and_its_limit_on_games(small_server):
    local = TextGame2048(
        (2, 3), rules="coinflip", format="json", reward="regret", max_episode_steps=3
    )
    board = [[2, 2, 4], [0, 8, 0]]
    with client_of(small_server) as first, client_of(small_server) as second:
        second.reset()
        started = first.reset(seed=1, board=board).observation
        assert started["prompt"] == local.reset(seed=1, options={"board": board})[0]
        assert started["instructions"] == local.instructions
        with socket_of(small_server) as third:
            assert json.loads(third.recv())["data"]["code"] == "CAPACITY_REACHED"
        for answer in ("down", "no idea", "left"):
            result = first.step({"answer": answer})
            assert (result.observation["prompt"], result.reward) == local.step(answer)[:2]
        assert result.done
        assert result.observation["truncated"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": "one"}, "seed"),
        ({"size": 100}, "chosen when the server is started"),
        ({"teacher": "agent.safetensors"}, "reset takes seed"),
        ({"board": [[2] * 100] * 100}, "board"),
        ({"board": "board.txt"}, "board"),
        ({"board": DEAD}, "move"),
        ({"episode_id": 3}, "Invalid message"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_reset_changes_no_game(server, arguments, message):
    with bystander(server), client_of(server) as client:
        board = client.reset(seed=0).observation["board"]
        with pytest.raises(RuntimeError, match=message):
            client.reset(**arguments)
        assert client.step({"answer": ""}).observation["board"] == board


def test_a_bad_step_changes_no_game(server):
    with bystander(server), client_of(server) as client:
        client.reset(seed=0)
        for action in ({}, {"answer": 3}, {"move": "left"}, {"answer": "x" * 100_001}):
            with pytest.raises(RuntimeError, match="VALIDATION_ERROR"):
                client.step(action)
        assert client.state()["step_count"] == 0
        assert client.step({"answer": "x" * 99_994 + "[left]"}).observation["action"] == 3


def test_an_answer_that_is_cut_inside_a_character(server):
    with client_of(server) as client:
        client.reset(seed=0)
        assert client.step({"answer": "<move>left</move> \ud83d"}).observation["action"] == 3


def test_a_new_connection_does_not_play_before_a_reset(server):
    with client_of(server) as client, pytest.raises(RuntimeError, match="call reset first"):
        client.step({"answer": "left"})


def test_a_broken_or_huge_message_costs_others_nothing(server):
    with bystander(server), socket_of(server) as socket:
        socket.send("{")
        assert json.loads(socket.recv())["data"]["code"] == "INVALID_JSON"
        socket.send("x" * (2**20 + 1))
        with pytest.raises(ConnectionClosed, match="too big"):
            socket.recv()


def test_no_bad_message_ends_its_senders_game(server):
    bad = ["[]", "null", "3", '"step"', "", b"{}", b"\xff", "[" * 100_000, "9" * 10_000]
    for kind in ("step", "reset", "state", "mcp"):
        deep = ["[" * depth + "]" * depth for depth in (1, 99, 196, 197, 198, 254, 500, 5000)]
        for value in ["9" * 10_000, "NaN", r'["\ud83d"]', *deep]:
            bad.append(f'{{"type": "{kind}", "data": {{"episode_id": {value}}}}}')
    bad += [r'{"type": "\ud83d"}', r'{"type": "state", "\ud83d": 1}', '{"type": {}}']
    with socket_of(server) as socket:

        def reply_to(message):
            socket.send(message)
            return json.loads(socket.recv(60))

        reply_to('{"type": "reset", "data": {"episode_id": "mine"}}')
        for message in bad:
            reply = reply_to(message)
            assert reply["type"] == "error" or "error" in reply["data"], message[:60]
            assert reply_to('{"type": "state"}')["data"]["episode_id"] == "mine"


def test_a_deep_answer_from_openenvs_client_changes_no_game(server):
    with client_of(server) as client:
        client.reset(seed=0)
        with pytest.raises(RuntimeError, match="INVALID_JSON"):
            client.step({"answer": json.loads("[" * 300 + "]" * 300)})
        assert client.step({"answer": "left"}).observation["action"] == 3


def test_a_client_may_block_while_its_model_thinks(hurried_server):
    async def play():
        async with GenericEnvClient(base_url=hurried_server) as client:
            await client.reset(seed=0)
            time.sleep(1)
            return await client.step({"answer": "left"})

    assert asyncio.run(play()).observation["action"] == 3


def test_long_answers_wait_for_each_other_and_short_ones_do_not():
    def step(answer):
        env = adapter.Environment()
        env.reset(seed=0)
        return env.step(adapter.Action(answer=answer)).action

    with ThreadPoolExecutor() as pool:
        with adapter._TURN_TO_READ:
            long = pool.submit(step, "Hmm. " * 1000 + "<move>left</move>")
            assert pool.submit(step, "down").result(60) == 2
            with pytest.raises(TimeoutError):
                long.result(0.2)
        assert long.result(60) == 3


@pytest.mark.parametrize("origin", ["https://site.example", "null", "http://127.0.0.1:1", "//["])
def test_another_sites_page_is_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        socket_of(server, origin=origin)
    reply = requests.post(server + "/reset", json={}, headers={"Origin": origin}, timeout=60)
    assert reply.status_code == 403


def test_only_the_servers_own_address_is_its_origin(server):
    for host, status in {"localhost:8000": 200, "site.example:8000": 403}.items():
        headers = {"Origin": f"http://{host}", "Host": host}
        assert requests.get(server + "/health", headers=headers, timeout=60).status_code == status
    with socket_of(server, origin=server) as socket:
        socket.send('{"type": "reset"}')
        assert json.loads(socket.recv(60))["type"] == "observation"


def test_mcp_holds_no_games_place(small_server):
    call = {"jsonrpc": "2.0", "id": 7, "method": "openenv/session/create"}
    for _ in range(2):
        reply = requests.post(small_server + "/mcp", json=call, timeout=60).json()
        assert (reply["id"], reply["error"]["code"]) == (7, -32601)
    for body in (b"[]", b"\xff", b"[" * 100_000):
        assert "error" in requests.post(small_server + "/mcp", data=body, timeout=60).json()
    with pytest.raises(InvalidStatus, match="403"):
        socket_of(small_server, "/mcp")
    with client_of(small_server) as client:
        assert not client.reset().done


def test_openenvs_validator(server):
    command = [Path(sys.executable).with_name("openenv"), "validate", "--url", server]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_plain_http(server):
    def post(path, body):
        return requests.post(server + path, json=body, timeout=60)

    prompt = TextGame2048().reset(seed=4)[0]
    assert post("/reset", {"seed": 4}).json()["observation"]["prompt"] == prompt
    assert post("/reset", {"board": DEAD}).status_code == 422
    assert post("/step", {"action": {"answer": "left"}}).status_code == 422
    assert post("/step", {"action": {"answer": "x" * 2**20}}).status_code == 413
    assert requests.get(server + "/metadata", timeout=60).json()["name"] == "game2048"


def test_a_closed_game_is_over():
    env = game2048.openenv.Environment(size=5)
    assert len(env.reset().board) == 5
    env.close()
    with pytest.raises(ValueError, match="connect again"):
        env.reset()


def test_the_app_and_its_arguments():
    assert "/ws" in {route.path for route in game2048.openenv.app.routes}
    for arguments in ({"max_games": 0}, {"size": 17}):
        with pytest.raises(ValueError, match=next(iter(arguments))):
            game2048.openenv.create_app(**arguments)
