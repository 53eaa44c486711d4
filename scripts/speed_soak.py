"""A long session under full load: is any sample lost, does memory grow, are frames missed?

The bumper table runs in a real window on its own Xvfb, with a fake EyeLink at 2000 Hz on both eyes,
two models, the recorder, LSL outlets with a reader, the monitor with a connected page, and one
subscriber that never reads. Xvfb has no vsync, so a frame's deadline is the 60 Hz timer's.
"""

import argparse
import asyncio
import os
import tempfile
import threading
import time
from pathlib import Path

import aiohttp
import numpy as np
import psutil
from support import virtual_screen

from caromlab.services.live.session import Live, run_participant
from caromlab.services.records.verify import verify_recording
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.senders import VIEWER
from caromlab.streaming.bus import Bus
from caromlab.streaming.lsl.library import load_pylsl
from caromlab.streaming.messages.gaze import SAMPLE, Gaze
from caromlab.streaming.messages.system import Control, Note
from caromlab.streaming.messages.task import Flip, Prediction, Trial
from caromlab.streaming.recording import Recording

RATE_HZ = 2000


class Audience:
    """The session's outside clients: a page, an LSL reader and a stalled subscriber.

    It ends the session when the time is up.
    """

    def __init__(self, lsl_name: str, seconds: float) -> None:
        self.memory_mb: list[dict[str, float]] = []
        self.cpu_percent: dict[str, float] = {}
        self.page_updates = self.lsl_samples = 0
        self._lsl_name, self._seconds = lsl_name, seconds

    def start(self, live: Live) -> None:
        threading.Thread(target=asyncio.run, args=[self._watch(live)], daemon=True).start()

    async def _watch(self, live: Live) -> None:
        processes = {name: psutil.Process(pid) for name, pid in live.supervisor.pids().items()}
        pylsl = load_pylsl(network=False)
        inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", f"{self._lsl_name}-gaze")[0])
        page = asyncio.create_task(self._read_page(live.monitor_url))
        with Bus(live.supervisor.address, VIEWER, None, display=True) as stalled:
            for process in processes.values():
                process.cpu_percent()  # Starts the count.
            until = time.monotonic() + self._seconds
            while time.monotonic() < until:
                await asyncio.sleep(1)
                self.lsl_samples += len(inlet.pull_chunk(max_samples=4 * RATE_HZ)[1])
                self.memory_mb.append({n: p.memory_info().rss / 1e6 for n, p in processes.items()})
            self.cpu_percent = {name: process.cpu_percent() for name, process in processes.items()}
            page.cancel()
            stalled.send(Control(command="abort"))

    async def _read_page(self, url: str) -> None:
        async with aiohttp.ClientSession() as http, http.ws_connect(f"{url}stream") as socket:
            await socket.send_str("")  # A page asks for each update.
            async for _ in socket:
                self.page_updates += 1
                await socket.send_str("")


def report(path: str, audience: Audience) -> None:
    audit = verify_recording(path)
    with Recording(path) as recording:
        samples = b"".join(gaze.samples for batch in recording.batches(Gaze) for gaze in batch)
        first_t, flips = recording.read(Trial)[0].t, recording.read(Flip)
        predictions = recording.read(Prediction)
        alarms = [note.text for note in recording.read(Note) if note.level == "alarm"]
    times_s = np.frombuffer(samples, SAMPLE)["time_s"]
    steps = np.round(np.diff(times_s[times_s >= first_t]) * RATE_HZ)
    dropped, shown = sum(flip.dropped for flip in flips), len(flips)
    print(f"trials {audit.trials}, messages {audit.messages}, lost {audit.lost}, alarms {alarms}")
    print(f"samples {len(steps) + 1} since the first trial, missing {int(np.sum(steps - 1))}")
    print(f"frames {shown}, missed {dropped} = {dropped / (shown + dropped):.3%}")
    print(f"predictions {len(predictions)}, late {sum(p.late for p in predictions)}")
    print(
        f"read by LSL {audience.lsl_samples} samples, by the page {audience.page_updates} updates"
    )
    settled = min(60, len(audience.memory_mb) // 2)
    print(f"memory in MB after {settled} s and at the end, and share of a core:")
    for name, end_mb in audience.memory_mb[-1].items():
        early_mb, cpu = audience.memory_mb[settled][name], audience.cpu_percent[name]
        print(f"  {name:<16}{early_mb:7.1f}{end_mb:7.1f}{cpu:6.0f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    lsl_name = f"soak{os.getpid()}"
    with tempfile.TemporaryDirectory() as folder, virtual_screen():
        rig = make_rig(
            "bumper",
            screen={"width_px": 1920, "height_px": 1080},
            protocol={"instructions": []},
            stimuli={"repeats": 10},
            tracker={"kind": "fake-eyelink", "eye": "both", "rate_hz": RATE_HZ},
            lsl={"outlets": True, "name": lsl_name},
            models=[{"agent": "online"}, {"agent": "particle"}],
            output={"folder": folder},
        )
        audience = Audience(lsl_name, 60 * arguments.minutes)
        summary = run_participant(rig, "soak", simulated=True, on_ready=audience.start)
        print(f"recording {Path(summary.recording).stat().st_size / 1e6:.0f} MB")
        report(summary.recording, audience)


if __name__ == "__main__":
    main()
