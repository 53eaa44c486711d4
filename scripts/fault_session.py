"""A real `caromlab run` with a simulated participant, for `faults.py` to break and judge."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from caromlab.services.records.gaze import read_track
from caromlab.services.records.verify import verify_recording
from caromlab.streaming.client import Client
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Trial
from caromlab.streaming.recording import Recording

PATIENCE_S = 90
MOST_LOST_S = 0.25
TRIALS = {"plinko": 3, "bumper": 1}
RIG = """\
version = 1
task = "{task}"
[screen]
width_px = 1200
height_px = 700
width_cm = 36
height_cm = 21
distance_cm = 54
[stimuli]
generate = true
trials = {trials}
practice = []
[protocol]
instructions = []
examples = 0
[tracker]
kind = "synthetic"
[[models]]
agent = "{model}"
"""


class Failure(Exception):  # noqa: N818
    """The round did not end well."""


class Session(contextlib.AbstractContextManager["Session"]):
    def __init__(self, folder: Path, task: str, fake_time: bool) -> None:
        model = {"plinko": "sequential", "bumper": "online"}[task]
        (folder / "rig.toml").write_text(RIG.format(task=task, trials=TRIALS[task], model=model))
        self.folder, self.trials = folder, TRIALS[task]
        self.filler, self.wall_clock = folder / "filler", folder / "wall-clock"
        self.must_say = ""
        self.held = contextlib.ExitStack()
        """What a fault keeps until the session has ended."""
        self.lost_s: float | None = None
        """After a kill -9: the time from the last gaze sample that was saved to the kill."""
        self._killed_t: float | None = None
        self._environment = dict(os.environ)
        if fake_time:
            self.wall_clock.write_text("+0")
            source, library = Path(__file__).with_name("wall_clock.c"), folder / "wall_clock.so"
            subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
            self._environment["LD_PRELOAD"] = str(library)
            self._environment["WALL_CLOCK_STEP"] = str(self.wall_clock)
        self._start()
        with Client(self.hub, "faults") as client:
            self._clock_offset_s = client.clock_offset_s

    def __exit__(self, *_: object) -> None:
        self.signal("all", signal.SIGKILL)
        self._process.wait()
        self.held.close()

    def kill(self, name: str) -> None:
        self._killed_t = time.perf_counter() + self._clock_offset_s
        self.signal(name, signal.SIGKILL)

    def signal(self, name: str, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if name == "all":
                os.killpg(self._process.pid, number)
            else:
                os.kill(self._pids[name], number)

    def judge(self) -> str:
        """How the round ended. Raises Failure if it ended badly."""
        code = self._wait()
        said = self._said()
        if self.must_say not in said:
            raise Failure(f"it did not say {self.must_say!r}: {said}")
        if code > 0 and code != 130 and not said.splitlines()[-1].startswith("caromlab: "):
            raise Failure(f"exit code {code} with no clear message: {said}")
        self.held.close()
        self.filler.unlink(missing_ok=True)
        if self._verified_trials() == self.trials:
            return "finished"
        if code == 0 and "--resume" not in said:
            raise Failure(f"it stopped early without saying so: {said}")
        self._start("--resume")
        if self._wait() or self._verified_trials() != self.trials:
            raise Failure(f"the resumed session did not finish: {self._said()}")
        return "stopped and resumed"

    def _start(self, *more: str) -> None:
        command = ["run", "rig.toml", "--participant", "p", "--simulate", "--headless", *more]
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-um", "caromlab.services", *command],
            cwd=self.folder,
            env=self._environment,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        deadline = time.monotonic() + PATIENCE_S
        while "Recording: " not in (said := self._said()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.signal("all", signal.SIGKILL)
                raise Failure(f"it did not start: {self._said()}")
            time.sleep(0.02)
        places = dict(line.split(": ", 1) for line in said.splitlines() if ": " in line)
        self.hub, self.monitor = places["Hub"], places["Monitor"]
        self._recording = self.folder / places["Recording"]
        with Recording(self._recording) as recording:
            started = [note.data for note in recording.read(Note) if note.kind == "process"]
        self._pids = {data["worker"].split()[0]: data["pid"] for data in started}
        self._pids["supervisor"] = self._process.pid

    def _said(self) -> str:
        return os.pread(self._log.fileno(), 2**20, 0).decode().strip()

    def _wait(self) -> int:
        try:
            code = self._process.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            raise Failure(f"it hung: {self._said()}") from None
        deadline = time.monotonic() + (20 if code < 0 else 2)  # Orphans first save their data.
        while left := self._processes():
            if time.monotonic() > deadline:
                raise Failure(f"processes were left: {left}")
            time.sleep(0.05)
        if "Traceback" in self._said():
            raise Failure(self._said())
        return code

    def _processes(self) -> list[int]:
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self._process.pid and process.status() != "zombie":
                    found.append(process.pid)
        return found

    def _verified_trials(self) -> int:
        audit = verify_recording(self._recording)
        if not audit.intact:
            raise Failure(" ".join(audit.problems))
        with Recording(self._recording) as recording:
            times = [trial.t for batch in recording.batches(Trial) for trial in batch]
            gaze_t = read_track(recording).time_s
        if self._killed_t is not None:
            self.lost_s = self._killed_t - gaze_t[gaze_t <= self._killed_t][-1]
            if self.lost_s > MOST_LOST_S:
                raise Failure(f"the kill cost {self.lost_s:.2f} s of gaze")
        if times != sorted(times):
            raise Failure("the session clock went back")
        return audit.trials
