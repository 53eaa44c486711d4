import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.streaming.intake import admit
from caromlab.streaming.messages.base import TYPES
from caromlab.streaming.recorder import Recorder, create_recording

ENVELOPE = {"v": 1, "source": "lab#1", "seq": 1, "t": 2.5}
NOTE = ENVELOPE | {"kind": "marker", "text": "hello"}
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-(2**63), 2**64 - 1) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    create_recording(path := tmp_path_factory.mktemp("intake") / "a.sqlite", {})
    recorder = Recorder(path)
    yield recorder
    recorder.close()


@pytest.mark.parametrize(
    ("payload", "problem"),
    [
        (msgpack.packb(NOTE | {"v": 2}), "protocol version 2"),
        (msgpack.packb(NOTE | {"t": float("inf")}), "not a finite time"),
        (msgpack.packb(NOTE | {"seq": 2**63}), "seq"),
        (msgpack.packb(ENVELOPE), "kind"),
        (b"\x81\xa1x" + b"\x91" * 1_000_000, "while deserializing"),
    ],
    ids=["version", "time", "seq", "field", "nesting"],
)
def test_a_bad_message_is_given_its_cause(payload, problem):
    assert problem in admit([b"note", payload], 0.0).problem


@given(st.sampled_from(sorted(TYPES)), st.dictionaries(st.sampled_from([*NOTE, "trial"]), values))
def test_any_message_can_be_stored(recorder, topic, changes):
    entry = admit([topic.encode(), msgpack.packb(NOTE | changes)], 0.0)
    recorder.append([entry])
    assert entry.topic == topic
    assert entry.problem or entry.seq == changes.get("seq", 1)
