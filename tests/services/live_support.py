"""Helpers for tests that run `caromlab` as a lab does: in its own processes, on a real X server."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil

from caromlab.envs.bumper.table import Ball, Box, Table
from caromlab.streaming.bus import Bus
from tests.conftest import need_program
from tests.warm_start import at_work

SCREEN = """
[screen]
width_px = 640
height_px = 400
width_cm = 32
height_cm = 20
distance_cm = 54
"""

CTRL_C_ON_WINDOWS = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def short_table(name, duration_s=0.6, **parts):
    """The ball flies straight to the right, and reaches red after this long."""
    ball = Ball(x=780 - 300 * duration_s, y=300, vx=300, vy=0, radius=20)
    red, green = Box(800, 200, 900, 400), Box(20, 20, 120, 120)
    return Table(name=name, width=1000, height=620, ball=ball, red=red, green=green, **parts)


class Command:
    """A running command, with a subscriber to all that it publishes."""

    def __init__(self, *arguments, folder, env=None):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "caromlab.services", *map(str, arguments)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            text=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # A console of its own.
        )
        self.bus, self.printed, self.heard, self._read = None, {}, [], 0
        self._family = [psutil.Process(self.process.pid)]

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.kill)
            while "Recording" not in self.printed:
                line = self.process.stdout.readline()
                assert line, "the command ended before it was ready"
                label, _, value = line.strip().partition(": ")
                self.printed[label] = value
            self._family += self._relatives()
            self.bus = Bus(self.printed["Hub"], "test", None, timeout_s=60)
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self.kill()

    def expect(self, kind, /, ever=False, **fields):
        """The next message of a type that has these values; with `ever`, an earlier one too."""
        self._read *= not ever
        deadline = time.monotonic() + 60
        while True:
            for message in self.heard[self._read :]:
                self._read += 1
                values = (getattr(message, name) == value for name, value in fields.items())
                if isinstance(message, kind) and all(values):
                    return message
            assert time.monotonic() < deadline, f"no {kind.__name__} with {fields} came"
            self.heard += self.bus.poll(0.05)

    def interrupt(self):
        """Press Ctrl-C."""
        if sys.platform == "win32":
            command = [sys.executable, "-c", CTRL_C_ON_WINDOWS, str(self.process.pid)]
            subprocess.run(command, check=True)
        else:
            self.process.send_signal(signal.SIGINT)

    def finish(self):
        """Wait for the end, and give the rest of what was printed."""
        self._hang_up()
        rest = self.process.communicate(timeout=60)[0]
        assert self.process.returncode == 0
        assert not self.survivors()
        return rest

    def survivors(self):
        deadline = time.monotonic() + 10
        while (alive := [p for p in self._family if _is_alive(p)]) and time.monotonic() < deadline:
            time.sleep(0.02)
        return alive

    def kill(self):
        """kill -9 of every process at once."""
        with contextlib.suppress(psutil.NoSuchProcess):
            self._family += self._relatives()
        for process in self._family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        self.process.stdout.close()
        self._hang_up()

    def _relatives(self):
        command = at_work(self.process.pid)
        return [command, *(at_work(child.pid) for child in command.children())]

    def _hang_up(self):
        if self.bus:
            self.bus.timeout_s = 0
            with contextlib.suppress(ConnectionError):
                self.bus.close()


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Desktop:
    """An X server of our own, with a keyboard, a mouse and a camera."""

    def __init__(self, width, height):
        self._xdotool = need_program("xdotool")
        command = [need_program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
        screen = ["-screen", "0", f"{width}x{height}x24"]
        self._server = subprocess.Popen([*command, *screen], stdout=subprocess.PIPE, text=True)
        self.env = {
            "DISPLAY": f":{self._server.stdout.readline().strip()}",
            "SDL_VIDEODRIVER": "x11",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.terminate()
        self._server.communicate()

    def do(self, *arguments):
        command = [self._xdotool, *map(str, arguments)]
        return subprocess.check_output(command, env=os.environ | self.env, text=True).strip()

    def take_focus(self):
        """Give the keyboard to no window."""
        self.do("windowfocus", self.do("search", "--maxdepth", 0, "--name", "").split()[0])

    def photograph(self):
        from PIL import ImageGrab

        return ImageGrab.grab(xdisplay=self.env["DISPLAY"])
