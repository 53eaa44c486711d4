"""The far end here uses only pyzmq and msgpack, as the documented protocol promises."""

import threading
from contextlib import closing, contextmanager, suppress

import msgpack
import numpy as np
import pytest
import zmq

from caromlab.agents.loading.checked import AgentError
from caromlab.agents.loading.names import agent_label
from caromlab.agents.loading.remote import RemoteAgent
from caromlab.agents.predict import predict
from caromlab.agents.registry import make_agent
from caromlab.envs.errors import InputError
from caromlab.envs.pixels import to_pixels
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task
from caromlab.services.leaderboard import benchmark

PLINKO = get_task("plinko")
ROW = PLINKO.episode(split_scenes("plinko", "test", 1)[0]).observations[0]


@contextmanager
def serving(act, hello=None):
    """Yield the address and the list of requests."""
    requests, done = [], threading.Event()

    def serve():
        while not done.is_set():
            if socket.poll(20):
                requests.append(request := msgpack.unpackb(socket.recv()))
                reply = act(request) if request["type"] == "act" else {}
                reply = hello or {} if request["type"] == "hello" else reply
                socket.send(reply if isinstance(reply, bytes) else msgpack.packb(reply))

    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        socket.linger = 0
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        (thread := threading.Thread(target=serve)).start()
        try:
            yield f"tcp://127.0.0.1:{port}", requests
        finally:
            done.set()
            thread.join()


def connect(address, task="plinko", **settings):
    return closing(make_agent(address, task, {"timeout_s": 60} | settings))


def test_the_agent_hears_hello_reset_and_act():
    reply = {"belief": [0, 0.25, 0.75], "log_effort": 2, "simulations": 9}
    with serving(lambda _: reply) as (address, requests), connect(address, depth="3") as agent:
        agent.reset(0)
        decision = agent.act(ROW)
    assert (decision.belief.tolist(), decision.log_effort) == ([0, 0.25, 0.75], 2)
    assert decision.action in (1, 2)
    assert agent.simulations == 9
    hello, reset, act = requests
    assert hello == {"type": "hello", "version": 1, "settings": {"depth": "3"}}
    assert (reset["type"], reset["env_id"]) == ("reset", "caromlab/Plinko-v0")
    assert act == {"type": "act", "observation": ROW.tolist(), "shape": [21]}


@pytest.mark.parametrize(
    ("task", "action"), [("toy-choice", 3), ("toy-rating", 12.5), ("toy-point", [150, 20.5])]
)
def test_an_action_of_every_type_travels(task, action):
    with serving(lambda _: {"action": action}) as (address, _):
        found = predict(address, get_task(task), get_task(task).generate(1))
    assert found.action.ravel().tolist() == np.ravel(action).tolist()


def test_pixels_travel_as_bytes():
    with (
        serving(lambda _: {"action": 0}, {"obs_type": "pixels"}) as (address, requests),
        connect(address) as agent,
    ):
        agent.act(ROW)
    image = np.frombuffer(requests[-1]["observation"], np.uint8).reshape(requests[-1]["shape"])
    np.testing.assert_array_equal(image, to_pixels("plinko", [ROW])[0])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"error": "out of memory"}, "out of memory"),
        ({}, "neither action nor belief"),
        ({"acton": 1}, "unknown field `acton`"),
        ({"action": 9}, "from 0 to 2"),
        (b'{"action": 1}', "a bad reply to act"),
    ],
)
def test_a_bad_reply_names_the_cause(reply, cause):
    with (
        serving(lambda _: reply) as (address, _),
        connect(address) as agent,
        pytest.raises(AgentError, match=cause),
    ):
        agent.act(ROW)


def test_silence_ends_in_an_error():
    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        with pytest.raises(AgentError, match=r"no reply to hello within 0\.1 s"):
            connect(f"tcp://127.0.0.1:{port}", timeout_s=0.1)


@pytest.mark.parametrize("lost", [{"action": 1}, {"error": "x" * 2**21}], ids=["late", "too large"])
def test_a_lost_reply_neither_blocks_nor_answers_a_later_request(lost):
    replies, first, rest = iter([lost]), threading.Event(), threading.Event()

    def act(_):
        reply = next(replies, None)
        (first if reply else rest).wait(60)
        return reply or {"action": 2}

    def patiently(ask):
        for _ in range(300):  # The timeout is short, and the machine may be slow.
            with suppress(AgentError):
                return ask()
        return ask()

    with serving(act) as (address, _):
        agent = patiently(lambda: RemoteAgent(address, PLINKO.env_id, {"timeout_s": 0.2}))
        with closing(agent):
            for _ in range(3):
                with pytest.raises(AgentError, match="no reply to act"):
                    agent.act(ROW)
                first.set()
            rest.set()
            assert patiently(lambda: agent.act(ROW)).action == 2


def test_a_bad_address_or_another_task_is_refused():
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        connect("tcp://127.0.0.1")
    with (
        serving(None, {"env_id": "caromlab/Plinko-v0"}) as (address, _),
        pytest.raises(InputError, match="is a plinko agent"),
    ):
        connect(address, "bumper")


def test_the_benchmark_plays_it_one_episode_at_a_time_on_its_own_task():
    def side(request):
        return {"action": 2 * (request["observation"][0] > 0)}

    with serving(side, {"env_id": "caromlab/Plinko-v0"}) as (address, requests):
        suites = ["plinko-ood", "bumper-qualitative"]
        result = benchmark([address], {"timeout_s": 60}, suites=suites, baselines=False)
        order = [request["type"] for request in requests if request["type"] != "hello"]
        with connect(address) as agent:
            direct = predict(agent, PLINKO, split_scenes("plinko", "ood", 300))
    assert order == ["reset", "act"] * (300 + 30)  # With the altered copies.
    assert (list(result.standings), result.failures) == (["plinko-ood-v1"], [])
    entry = result.standings["plinko-ood-v1"].entries[address]
    np.testing.assert_array_equal(entry.belief, direct.belief)


def test_labels_are_short():
    names = ["online", "fits/p7.json", "tcp://127.0.0.1:5800"]
    assert list(map(agent_label, names)) == ["online", "p7", "127.0.0.1:5800"]
