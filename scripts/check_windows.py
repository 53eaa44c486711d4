"""Run what a lab does on its first day, in real processes and a real window, on Windows.

    python -m scripts.check_windows

Run it from a checkout, with the `test` extra installed. It opens a window and presses keys in it,
so leave the keyboard alone. Under Wine, `--press "/usr/bin/xdotool key"` sends them through X.
"""

import argparse
import ctypes
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from caromlab.services.records.session import read_session
from caromlab.streaming.client import Client, HubError
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Phase, Prediction, Trial
from caromlab.streaming.recording import Recording
from tests.services.live_support import Command
from tests.support import collect

RIG = """
version = 1
task = "plinko"
[screen]
width_px = {}
height_px = {}
width_cm = {}
height_cm = {}
distance_cm = 60
[stimuli]
generate = true
trials = 3
practice = []
[protocol]
instructions = ["Please leave the keyboard alone."]
examples = 0
fixation = "none"
[monitor]
enabled = false
[[models]]
agent = "nearest"
"""
CHECKS = ("key", "session", "plinko", "bumper")
KEY_UP = 2
REAL_WINDOW = {"SDL_VIDEODRIVER": "windows"}  # The tests' helpers turn the screen off.


def caromlab(*arguments, folder):
    command = [sys.executable, "-m", "caromlab.services", *map(str, arguments)]
    return subprocess.check_output(command, cwd=folder, text=True)


def verified(path):
    audit = json.loads(caromlab("verify", path, "--json", folder=path.parent))
    assert audit["lost"] == 0
    return audit["trials"]


def press(key, command):
    if command:
        # Wine gives no handle to a Linux program, which `subprocess` would need.
        ctypes.windll.kernel32.WinExec(f"{command} {key}".encode(), 0)
        return
    user = ctypes.windll.user32
    code = ord(" " if key == "space" else key)
    for flags in (0, KEY_UP):
        user.keybd_event(code, user.MapVirtualKeyW(code, 0), flags, 0)


def check_key(folder):
    for name in ("ours.key", "other.key"):
        caromlab("key", name, folder=folder)
    with running_hub(folder / "keyed.sqlite", key=folder / "ours.key") as address:
        with Client(address, topics=["x"], key=folder / "ours.key") as client:
            client.publish("x")
            collect(client.receive, 1)
        for key in (None, folder / "other.key"):
            try:
                Client(address, key=key, timeout_s=1).close()
            except HubError:
                continue
            raise AssertionError(f"a client with the key {key} was let in")
    print("A hub admits a client with its key, and no other.")


def check_demo(task, folder):
    path = folder / f"{task}.sqlite"
    caromlab("demo", "--task", task, "--headless", "--trials", 2, "--out", path, folder=folder)
    assert verified(path) == 2
    with Recording(path) as recording:
        assert recording.read(Prediction)
    caromlab("export", path, "--out", folder / task, folder=folder)
    print(f"The {task} demo runs, verifies and exports.")


def check_session(folder, command):
    ctypes.windll.user32.SetProcessDPIAware()
    width, height = map(ctypes.windll.user32.GetSystemMetrics, (0, 1))
    (folder / "rig.toml").write_text(RIG.format(width, height, width / 40, height / 40))
    run, path = ("run", "rig.toml", "--participant", "007"), folder / "recordings" / "007.sqlite"

    def answer(session, holes):
        session.expect(Phase, name="instructions")
        deadline, due = time.monotonic() + 120, 0.0
        while [m.name for m in session.heard if isinstance(m, Phase)][-1] == "instructions":
            assert time.monotonic() < deadline, "the window does not take keys"
            if time.monotonic() > due:  # The window may not have the keyboard yet.
                press("space", command)
                due = time.monotonic() + 2
            session.heard += session.bus.poll(0.1)
        for hole in holes:
            session.expect(Trial, event="onset")
            press(hole, command)
            session.expect(Trial, event="end", response=hole)

    with Command(*run, folder=folder, env=REAL_WINDOW) as first:
        answer(first, "3")
        first.expect(Trial, event="onset")
        first.bus.send(Note(kind="test", text="what came before this is on disk once it is"))
        first.bus.flush()
        with Recording(path) as recording:
            pids = {
                n.data["worker"]: n.data["pid"] for n in recording.read(Note) if "pid" in n.data
            }
        assert psutil.Process(pids["experiment"]).nice() == psutil.ABOVE_NORMAL_PRIORITY_CLASS
        assert psutil.Process(pids["model nearest"]).nice() == psutil.BELOW_NORMAL_PRIORITY_CLASS
        first.kill()
    print("A window takes real keys, and its process goes before the model's.")
    with Command(*run, "--resume", folder=folder, env=REAL_WINDOW) as second:
        answer(second, "12")
        assert "3 of 3 trials" in second.finish()
    with Recording(path) as recording:
        assert [trial.response for trial in read_session(recording).counted] == list("312")
    print("A killed session is resumed, and keeps every finished trial.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--press", help="a command that presses the key named after it")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=CHECKS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="caromlab é ") as name:
        for check in options.only:
            if check == "key":
                check_key(Path(name))
            elif check == "session":
                check_session(Path(name), options.press)
            else:
                check_demo(check, Path(name))
