import multiprocessing
import signal
import subprocess
import sys
import time

import psutil
import pytest

from caromlab.services.runtime.supervisor import Supervisor
from caromlab.streaming.bus import Bus
from caromlab.streaming.client import Client
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.system import Note
from caromlab.streaming.recording import Recording
from tests.support import collect, not_under_wine
from tests.warm_start import at_work

WORKERS = "tests.services.workers"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.sqlite"


def counted(path):
    with Recording(path) as recording:
        return [account for account in recording.accounts() if account.topic == "count"]


def test_a_killed_hub_comes_back_and_nothing_is_lost(path, cold_start):
    with Supervisor(path, {}) as session:
        session.start("counter", f"{WORKERS}:count", 400)
        assert session.wait_ready("counter") == {"counter": "counting"}
        psutil.Process(session.pids()["hub"]).kill()
        assert session.wait("counter") == 400
    assert [(a.sent, a.stored, a.closed) for a in counted(path)] == [(400, 400, True)]
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize("second", [signal.SIGINT, signal.SIGTERM])
def test_a_second_signal_does_not_interrupt_the_stop_that_the_first_began(path, second):
    interrupts = []
    with Supervisor(path, {}):
        for number in (signal.SIGINT, second):
            try:
                signal.raise_signal(number)
            except KeyboardInterrupt:
                interrupts.append(number)
    assert interrupts == [signal.SIGINT]


def test_a_killed_worker_restarts_and_the_gap_is_logged(path):
    with Supervisor(path, {}) as session, Client(session.address, topics=["note"]) as watcher:
        session.start("counter", f"{WORKERS}:count")
        session.wait_ready()
        psutil.Process(session.pids()["counter"]).kill()

        def restarts(wait_s):
            session.check()
            return [note for _, note in watcher.receive(wait_s) if note["kind"] == "restart"]

        collect(restarts, 1)
    with Recording(path) as recording:
        notes = {note.kind: note for note in recording.read(Note)}
    assert notes["crash"].level == "alarm"
    assert notes["restart"].data["gap_s"] > 0


def test_a_late_joiner_learns_of_each_worker_that_is_dead_or_silent(path):
    def states(wait_s):
        session.check(wait_s)
        with Bus(session.address, topics=[Note]) as late:
            return {(note.data["worker"], note.kind) for note in late.poll()}

    with Supervisor(path, {}) as session:
        for name in "abc":
            session.start(name, f"{WORKERS}:count", stall_s=600)  # However slow the restarts.
        session.wait_ready()
        a, b, c = (at_work(session.pids()[name]) for name in "abc")
        a.kill()
        b.kill()
        c.suspend()
        try:
            expected = {("a", "restart"), ("b", "restart"), ("c", "silent")}
            collect(lambda wait_s: [True] * (states(wait_s) == expected), 1)
        finally:
            c.resume()
        collect(lambda wait_s: [True] * (("c", "recovered") in states(wait_s)), 1)


def test_a_hung_worker_is_replaced(path):
    with Supervisor(path, {}) as session:
        session.start("sleeper", f"{WORKERS}:hang_once", stall_s=0.5)
        assert session.wait("sleeper") >= 1


def test_a_worker_that_cannot_start_stops_the_session_with_its_reason(path):
    with Supervisor(path, {}) as session:
        session.start("gaze", f"{WORKERS}:refuse")
        with pytest.raises(StreamingError, match=r"^gaze: rig\.toml: no such tracker$"):
            session.wait_ready()
    assert multiprocessing.active_children() == []


def test_a_file_that_a_worker_leaves_open_is_saved(path, cold_start):
    with Supervisor(path, {}) as session:
        session.start("writer", f"{WORKERS}:leave_open", path.with_name("log.txt"))
        [writer] = (p for p in multiprocessing.active_children() if p.name.endswith("writer"))
        writer.join()
    assert path.with_name("log.txt").read_text() == "the last line"


def test_a_recording_is_never_overwritten(path):
    path.write_text("precious")
    with pytest.raises(StreamingError, match="never overwritten"), Supervisor(path, {}):
        pass
    assert path.read_text() == "precious"


def test_when_the_supervisor_is_killed_its_workers_save_and_go(path, cold_start):
    script = f"""
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.streaming.client import Client
with Supervisor({str(path)!r}, {{}}) as session:
    with Client(session.address, topics=["count"]) as watcher:
        session.start("counter", "{WORKERS}:count")
        session.wait_ready()
        assert watcher.receive(60)
    print(flush=True)
    session.wait()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
        process.stdout.read()  # Ends when the last process that inherited the pipe has gone.
    [account] = counted(path)
    assert account.closed
    assert account.stored == account.sent > 0


def test_workers_go_on_while_the_supervisor_is_busy_with_something_else(path):
    with Supervisor(path, {}) as session, Client(session.address, topics=["beaten"]) as watcher:
        session.start("beater", f"{WORKERS}:beat", 15_000)
        assert collect(watcher.receive, 1, 20)


@not_under_wine("Asking whether a process is suspended")
def test_a_pause_of_the_whole_machine_is_no_stall(path, monkeypatch):
    with Supervisor(path, {}) as session:
        session.start("idler", f"{WORKERS}:idle")
        session.wait_ready()
        pids = session.pids()
        paused = at_work(pids["idler"])
        paused.suspend()
        while paused.status() != psutil.STATUS_STOPPED:
            session.check(0.01)
        session.check()
        monotonic = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 600)
        session.check()
        assert session.pids() == pids
        paused.resume()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows protects a file that is open")
def test_a_deleted_recording_raises_an_alarm_and_loses_nothing(path):
    with Supervisor(path, {}) as session, Client(session.address, topics=["note"]) as watcher:
        watcher.publish("count")
        watcher.flush()
        path.unlink()
        watcher.publish("count")

        def alarms(wait_s):
            session.check()
            return [note for _, note in watcher.receive(wait_s) if note["level"] == "alarm"]

        assert "was moved, replaced or deleted" in collect(alarms, 1)[0]["text"]
    assert [(a.sent, a.stored) for a in counted(path)] == [(2, 2)]
