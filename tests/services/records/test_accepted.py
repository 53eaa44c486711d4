"""What readers make of clients that had no right to speak, and of a model on the screen."""

import re

import pytest

from caromlab.services.live.experiment.progress import read_progress
from caromlab.services.records.session import read_session
from caromlab.services.records.tables import Tables
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import BallSample, KeyEdge, Session, Trial
from caromlab.streaming.recording import Recording
from tests.recordings import trial


def record_clients(path, rig, *clients):
    """A session of `run`, or with no rig of `serve`. Each client is a name and its messages."""
    settings = {"rig": rig, "sitting": {"participant": "p"}} if rig is not None else {}
    with running_hub(path, settings) as address:
        for name, messages in clients:
            with Bus(address, name) as bus:
                for message in messages:
                    bus.send(message)
    return Recording(path)


def window(**plan):
    start = Note(t=0, kind="plan", text="", data={"digest": "d", "trials": 2, **plan})
    session = Session(t=0, participant="p", task="bumper")
    return "experiment", [start, session, *trial(1, 1.0), *trial(2, 3.0)]


GREEN = [KeyEdge(t=1.05, action="green", down=True), KeyEdge(t=2.1, action="green", down=False)]


@pytest.mark.parametrize("name", ["stranger", "experiment", "lsl-keys"])
def test_in_run_another_client_changes_nothing_but_a_flag(tmp_path, name):
    others = [
        *GREEN,
        Session(t=1.1, participant="someone else", task="bumper", simulated=True),
        Trial(t=1.2, trial=1, event="end", response="green"),
        BallSample(t=1.2, trial=1, time_s=0.2),
        *trial(3, 5.0),
    ]
    own = window(key_sources=[])
    with (
        record_clients(tmp_path / "a.sqlite", {}, own) as alone,
        record_clients(tmp_path / "b.sqlite", {}, own, (name, others)) as disturbed,
    ):
        assert len(disturbed.read(KeyEdge)) == 8
        plain, tables = Tables(alone), Tables(disturbed)
        assert tables.trials()["flags"].to_list() == ["outside_messages", ""]
        assert tables.trials().drop("flags").equals(plain.trials().drop("flags"))
        for table in (Tables.keys, Tables.key_series, Tables.ball, Tables.flips):
            assert table(tables).equals(table(plain))
    # Each start of a client has a random mark in its name.
    a, b = (re.sub(r"#\w+", "", repr(read_progress(tmp_path / f"{n}.sqlite"))) for n in "ab")
    assert a == b


@pytest.mark.parametrize(
    ("name", "rig"),
    [("box", {"keys": {"sources": ["box"]}}), ("lsl-keys", {"lsl": {"keys_stream": "s"}})],
)
def test_a_key_source_that_the_rig_names_answers(tmp_path, name, rig):
    with record_clients(tmp_path / "a.sqlite", rig, window(), (name, GREEN)) as recording:
        first, _ = read_session(recording).trials
    assert (first.actions.tolist(), first.flags) == ([2] * 3 + [0] * 8, [])


def test_a_trial_in_which_an_older_window_obeyed_a_stranger_does_not_count(tmp_path):
    with record_clients(tmp_path / "a.sqlite", {}, window(), ("stranger", GREEN)) as recording:
        first, second = read_session(recording).trials
    assert (first.counted, "outside_keys" in first.flags, second.counted) == (False, True, True)


def test_two_clients_with_one_trial_number_keep_their_own_ball(tmp_path):
    late = BallSample(t=1.9, trial=1, time_s=0.9)
    clients = ("one", [*trial(1, 1.0), late]), ("two", trial(1, 1.5))
    with record_clients(tmp_path / "a.sqlite", None, *clients) as recording:
        assert Tables(recording).ball()["trial"].to_list() == [1, 2, 1]


def test_trials_with_a_models_belief_on_the_screen_are_a_condition_of_their_own(tmp_path):
    rig = {"window": {"show_model": "online"}}
    with record_clients(tmp_path / "a.sqlite", rig, window()) as recording:
        tables = Tables(recording)
        marks = tables.trials().select("shown_model", "condition").rows()
        assert marks == [("online", "model-shown:online")] * 2
        assert set(tables.key_series()["condition"]) == {"model-shown:online"}
