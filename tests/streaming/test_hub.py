import socket
import time

import msgpack
import numpy as np
import pytest
import zmq

from caromlab.streaming.bus import Bus
from caromlab.streaming.client import Client, HubError
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.hub import Place, running_hub
from caromlab.streaming.keys import write_key
from caromlab.streaming.messages.base import TYPES
from caromlab.streaming.messages.system import Control, Note
from caromlab.streaming.recorder import create_recording
from caromlab.streaming.recording import Recording
from tests.support import collect, hello


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.sqlite"


@pytest.fixture
def context():
    context = zmq.Context()
    yield context
    context.destroy(linger=0)


def test_no_topic_is_a_prefix_of_another():
    assert [(a, b) for a in TYPES for b in TYPES if a != b and b.startswith(a)] == []


def test_a_subscriber_gets_the_very_first_message_and_all_the_rest(path):
    with running_hub(path) as address, Client(address, "a") as a, Client(address, "b", ["x"]) as b:
        for number in range(3000):
            a.publish("x", number=np.int64(number))
        assert [message["number"] for _, message in collect(b.receive, 3000)] == list(range(3000))
        assert b.missed == 0
    with Recording(path) as recording:
        assert [msgpack.unpackb(row.payload)["number"] for row in recording.rows(["x"])] == list(
            range(3000)
        )
        assert all(account.closed and not account.lost for account in recording.accounts())
        assert recording.info.closed
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_flush_returns_only_when_the_message_is_on_disk(path):
    with running_hub(path) as address, Bus(address) as bus:
        bus.send(Control(command="pause"))
        bus.flush()
        with Recording(path) as recording:
            assert [control.command for control in recording.read(Control)] == ["pause"]


def test_a_late_joiner_starts_with_the_newest_of_each_kind(path):
    with running_hub(path) as address, Bus(address) as early:
        for kind, text in [("a", "old"), ("b", "other"), ("a", "new")]:
            early.send(Note(kind=kind, text=text, level="alarm"))
        early.flush()
        with Bus(address, topics=[Note]) as late:
            assert [note.text for note in late.poll()] == ["other", "new"]
            assert late.missed == 0


def test_a_stalled_display_slows_no_one_and_knows_what_it_missed(path):
    total = 40_000
    with (
        running_hub(path) as address,
        Client(address, "source", timeout_s=60) as source,
        Client(address, "stalled", ["x", "note"], display=True) as display,
    ):
        for _ in range(total):
            source.publish("x", filler=bytes(600))
        source.publish("note", kind="k", text="sent while stalled", level="alarm")
        source.flush()
        got = []
        while batch := display.receive(0.5):
            got += batch
        source.publish("x")
        while got[-1][0] != "note":
            got += collect(display.receive, 1)
        assert got[-1][1]["text"] == "sent while stalled"
        assert display.missed > 0
        assert len(got) + display.missed == total + 2


def test_what_is_sent_while_the_hub_is_down_is_saved_once_and_in_order(path):
    with running_hub(path) as address:
        client = Client(address)
        client.publish("x", number=0)
        place = hello(address)
    for number in range(1, 50):
        client.publish("x", number=number)
    with running_hub(path, place=Place(*(place[name] for name in Place._fields))):
        client.publish("x", number=50)
        client.close()
    with Recording(path) as recording:
        assert [row.seq for row in recording.rows(["x"])] == list(range(1, 52))


def test_closing_says_so_when_data_could_not_be_saved(path):
    with running_hub(path) as address:
        client = Client(address)
    client.timeout_s = 0.2
    client.publish("x")
    with pytest.raises(HubError, match="has not saved"):
        client.close()


def test_all_clients_on_one_machine_share_the_hubs_clock_exactly(path):
    with running_hub(path) as address, Client(address) as client:
        assert client.clock_offset_s == hello(address)["clock_offset_s"]


def test_a_client_with_another_clock_measures_the_offset_again_at_each_flush(path, monkeypatch):
    class Shifted:
        sleep = staticmethod(time.sleep)
        perf_counter = staticmethod(lambda: time.perf_counter() + 1000)

    monkeypatch.setattr("caromlab.streaming.client.time", Shifted)
    with running_hub(path) as address, Client(address) as client:
        true_offset_s = hello(address)["clock_offset_s"] - 1000
        assert client.clock_offset_s == pytest.approx(true_offset_s, abs=1)
        Shifted.perf_counter = staticmethod(lambda: time.perf_counter() + 1005)
        client.flush()
        assert client.clock_offset_s == pytest.approx(true_offset_s - 5, abs=1)


def test_malformed_messages_are_kept_apart_and_reach_no_typed_subscriber(path, context):
    envelope = {"v": 1, "source": "raw", "t": 0.0}
    bad = [
        [b"note"],
        [b"note", b"\xc1"],
        [b"\xff", msgpack.packb(envelope | {"seq": 1})],
        [b"note", b"\x91" * 100_000],
        [b"note", b"a", b"b"],
        [b"note", msgpack.packb(envelope | {"seq": 1, "kind": 3})],
        [b"note", msgpack.packb(envelope | {"seq": 2, "v": 2, "kind": "k", "text": "t"})],
    ]
    good = [b"note", msgpack.packb(envelope | {"seq": 3, "kind": "k", "text": "good"})]
    with running_hub(path) as address, Bus(address, topics=None) as bus:
        push = context.socket(zmq.PUSH)
        push.connect(f"tcp://127.0.0.1:{hello(address)['publish_port']}")
        for frames in [*bad, good]:
            push.send_multipart(frames)
        notes = collect(lambda wait: [m for m in bus.poll(wait) if isinstance(m, Note)], 1)
        assert [note.text for note in notes] == ["good"]
    with Recording(path) as recording:
        assert len(recording.refused()) == len(bad)
        assert "protocol version 2" in recording.refused()[-1].problem
        assert [note.text for note in recording.read(Note)] == ["good"]


def test_a_script_is_told_why_its_message_was_refused(path):
    with running_hub(path) as address, Client(address) as client:
        client.publish("note", kind="marker")
        with pytest.warns(UserWarning, match="missing required field `text`"):
            client.flush()


def test_an_oversized_message_is_refused_before_it_is_counted(path):
    with running_hub(path) as address, Client(address) as client:
        with pytest.raises(HubError, match="1 MiB"):
            client.publish("x", blob=bytes(2**20))
        client.publish("x", blob=bytes(2**20 - 100))
    with Recording(path) as recording:
        assert [row.seq for row in recording.rows(["x"])] == [1]


def test_another_protocol_version_is_told_so(path):
    with running_hub(path) as address:
        assert "speaks protocol 1" in hello(address, v=2)["error"]


def test_a_taken_port_is_named_and_leaves_no_recording(path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(StreamingError, match=f"{port}: address (already )?in use"),
            running_hub(path, port=port),
        ):
            pass
    assert not path.exists()


def test_listening_beyond_loopback_needs_a_key(path):
    with pytest.raises(StreamingError, match="needs a key"), running_hub(path, listen="0.0.0.0"):
        pass


def test_only_the_sessions_key_connects(path, tmp_path):
    ours, other = tmp_path / "ours.key", tmp_path / "other.key"
    write_key(ours)
    write_key(other)
    with running_hub(path, key=ours) as address:
        with Client(address, topics=["x"], key=ours) as client:
            client.publish("x", blob=bytes(2**20 - 100))
            assert len(collect(client.receive, 1)) == 1
        for key in (None, other):
            with pytest.raises(HubError, match="need a key"):
                Client(address, key=key, timeout_s=0.3)


@pytest.mark.parametrize("t", [None, "0.5"])
def test_a_time_that_is_no_number_is_refused_and_holds_up_nothing(path, t):
    with running_hub(path) as address, Client(address) as client:
        client.publish("x", t=t)
        client.publish("x")
        with pytest.warns(UserWarning, match="`t` is not a finite time"):
            client.flush()
    with Recording(path) as recording:
        (account,) = [account for account in recording.accounts() if account.topic == "x"]
    assert (account.stored, account.refused, account.lost) == (1, 1, 0)


def test_a_script_s_odd_but_sound_messages_are_saved_and_delivered(path):
    with running_hub(path) as address, Client(address, topics=["x"]) as client:
        client.publish("~mine")
        client.publish("x", holes={1: 0.5})
        client.flush()
        assert collect(client.receive, 1, 10)[0][1]["holes"] == {1: 0.5}


def test_a_display_that_follows_into_the_next_session_misses_nothing_after_its_snapshot(path):
    with running_hub(path) as address:
        display = Client(address, topics=["x"])
        place = Place(*(hello(address)[name] for name in Place._fields))
    create_recording(following := path.with_name("next.sqlite"), {})
    with running_hub(following, place=place), Client(address) as source, display:
        old_source, take_snapshot = display.source, display._take_snapshot

        def overtaken(snapshot):
            source.publish("x")
            assert display._in.poll(30_000)
            display._drain(0)
            take_snapshot(snapshot)

        display._take_snapshot = overtaken
        assert collect(display.receive, 1, 10)[0][1]["source"] == source.source
        assert display.source != old_source


def test_a_subscriber_probes_its_link_since_it_never_sends_on_it(path):
    with running_hub(path) as address, Client(address) as client:
        assert client._in.tcp_keepalive == 1
