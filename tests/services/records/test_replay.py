import contextlib
import threading

import numpy as np
import pytest

from caromlab.services.records.replay import _start_t, replay_file
from caromlab.services.rig.settings import MonitorSettings
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.gaze import Gaze, Tracker
from caromlab.streaming.messages.system import Control, Note
from caromlab.streaming.messages.task import Prediction, Scene, Session, Trial
from tests.recordings import PARTICIPANT, record, session, trial


def listen_to(path, **options):
    """All that a subscriber gets from a replay, by type."""
    heard, over = [], threading.Event()

    def listen(bus):
        with contextlib.suppress(ConnectionError), bus:
            while (messages := bus.poll(0.1)) or not over.is_set():
                heard.extend(messages)
            bus.timeout_s = 0  # The hub is gone.

    def join(address, _):
        threads.append(threading.Thread(target=listen, args=[Bus(address, topics=None)]))
        threads[0].start()

    threads = []
    try:
        replay_file(path, monitor=MonitorSettings(enabled=False), on_ready=join, **options)
    finally:
        over.set()
    threads[0].join()
    return lambda kind: [message for message in heard if type(message) is kind]


def test_a_recording_plays_from_a_trial_on_a_new_clock_marked_and_without_commands(tmp_path):
    messages = sorted([*session(), Control(t=11.5, command="abort")], key=lambda message: message.t)
    heard = listen_to(record(tmp_path / "p1.sqlite", messages), trial=6)
    assert [m.text for m in heard(Note) if m.kind == "replay"] == ["Replay of p1.sqlite"]
    assert [(m.kind, m.simulated) for m in heard(Tracker)] == [("replay", True)]
    assert [m.participant for m in heard(Session)] == [PARTICIPANT]
    assert ([m.trial for m in heard(Scene)], heard(Control)) == ([6], [])
    (onset,), last = heard(Trial), heard(Prediction)[-1]
    assert (last.t - onset.t, last.t - last.input_t) == pytest.approx((0.2, 0.002))
    time_s = np.concatenate([message.array()["time_s"] for message in heard(Gaze)]) - onset.t
    assert time_s == pytest.approx(np.arange(-200, 1000) / 1000 + 0.0005)


def test_a_gaze_file_plays_once(data):
    heard = listen_to(data / "gaze/pymovements_bino1000_duo.asc")
    assert sum(len(message.array()) for message in heard(Gaze)) == 368
    assert {(m.kind, m.simulated) for m in heard(Tracker)} == {("replay", True)}


def test_a_trial_that_is_not_there_is_refused(known, cli):
    assert "there is no trial 9; its trials are 1 to 6" in cli("replay", known, "--trial", 9).err


def test_a_renumbered_trial_is_found_by_its_number_in_the_export(tmp_path):
    first, again = list(trial(1, 1.0)), list(trial(1, 3.0))
    path = record(tmp_path / "r.sqlite", first + again)
    announced_t = [message.t for message in first + again if isinstance(message, Scene)]
    assert [_start_t(path, number) for number in (1, 2)] == announced_t
