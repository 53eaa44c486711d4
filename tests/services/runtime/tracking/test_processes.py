"""The gaze and key processes' own logic, run on this thread against a real hub."""

import contextlib
import time
from types import SimpleNamespace

import pytest

from caromlab.services.runtime.tracking.gaze import GazeProcess, _fetch_files
from caromlab.services.runtime.tracking.lsl import run_key_inlet
from caromlab.streaming.bus import Bus
from caromlab.streaming.client import HubError
from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.geometry import Screen
from caromlab.streaming.hub import running_hub
from caromlab.streaming.lsl.settings import LslSettings
from caromlab.streaming.messages.gaze import SetupRequest, SetupResult
from caromlab.streaming.messages.task import KeyEdge, Session, Trial
from caromlab.streaming.recording import Recording
from caromlab.streaming.trackers.fake_eyelink.settings import FakeEyeLinkSettings
from tests.lsl_support import confined_pylsl

SESSION = Session(participant="p", task="bumper", keys={"z": "red"})


TRACKER = FakeEyeLinkSettings(kind="fake-eyelink")


@pytest.fixture
def context(tmp_path):
    return SourceContext(Screen(), None, tmp_path / "p.db")


@pytest.mark.parametrize("moved_on", [SESSION, Trial(trial=1, event="onset")])
def test_a_setup_ends_when_the_window_that_asked_for_it_has_moved_on(moved_on, context):
    topics = [SetupRequest, Session, Trial]
    with running_hub(context.recording) as address, Bus(address, "gaze", topics) as bus:
        deadline = time.monotonic() + 10
        source = TRACKER.open(context._replace(clock=bus.now))
        process = GazeProcess(source, bus, context.screen, lambda: time.monotonic() < deadline)
        bus.send(SetupRequest(action="drift_check"))
        bus.send(moved_on)
        bus.flush()
        process.step()
        recording_again = source.host.recording and time.monotonic() < deadline
        process.close()
    assert recording_again
    with Recording(context.recording) as recording:
        assert [result.ok for result in recording.read(SetupResult)] == [False]


def test_asking_for_keys_never_waits():
    waits_s = []

    def poll(timeout_s=0.0):
        waits_s.append(timeout_s)
        return []

    source = SimpleNamespace(reports_events=True)
    process = GazeProcess(source, SimpleNamespace(poll=poll), Screen(), lambda: True)
    assert (process.keys(), waits_s) == ([], [0])


def test_the_tracker_s_file_is_fetched_even_if_the_hub_has_gone(context):
    with running_hub(context.recording) as address:
        bus = Bus(address)
        process = GazeProcess(
            TRACKER.open(context._replace(clock=bus.now)), bus, context.screen, lambda: True
        )
        process.step()
        bus.flush()
    bus.timeout_s = 0.1
    with contextlib.suppress(HubError), bus:
        process.close()
        _fetch_files(SimpleNamespace(running=lambda: True), bus, TRACKER, context.recording)
    assert len(list(context.recording.parent.glob("p-*.asc"))) == 1


def test_a_restarted_key_inlet_releases_the_keys_that_it_may_have_left_down(tmp_path):
    pylsl, path = confined_pylsl(), tmp_path / "p.db"
    box = pylsl.StreamOutlet(pylsl.StreamInfo("restart-box", "Markers", 1, 0, "string", ""))
    with running_hub(path) as address, Bus(address) as window, contextlib.ExitStack() as stack:
        window.send(SESSION)
        window.flush()
        worker = SimpleNamespace(
            connect=lambda topics: stack.enter_context(Bus(address, "lsl-keys", topics)),
            ready=lambda: None,
            running=iter([True, True, False]).__next__,
            restarts=1,
        )
        run_key_inlet(worker, LslSettings(keys_stream="restart-box"), ["z"])
    del box
    with Recording(path) as recording:
        edges = [(e.key, e.action, e.down, e.forced) for e in recording.read(KeyEdge)]
    assert edges == [("z", "red", False, True)]


def test_typing_on_a_stream_of_keys_leaves_no_trace(tmp_path):
    pylsl, path = confined_pylsl(), tmp_path / "p.db"
    box = pylsl.StreamOutlet(pylsl.StreamInfo("typing-box", "Markers", 1, 0, "string", ""))
    with running_hub(path) as address, contextlib.ExitStack() as stack:
        window = stack.enter_context(Bus(address, topics=[KeyEdge]))

        def type_until_heard():
            for key in ("s", "3", "space"):
                box.push_sample([key])
            return not window.poll()

        worker = SimpleNamespace(
            connect=lambda topics: stack.enter_context(Bus(address, "lsl-keys", topics)),
            ready=lambda: None,
            running=type_until_heard,
            restarts=0,
        )
        run_key_inlet(worker, LslSettings(keys_stream="typing-box"), ["z", "space"])
    with Recording(path) as recording:
        assert {edge.key for edge in recording.read(KeyEdge)} == {"space"}
