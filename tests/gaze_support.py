"""Helpers that drive a gaze source by a clock of their own."""

import numpy as np

from caromlab.streaming.gaze.samples import as_samples
from caromlab.streaming.messages.gaze import Gaze


class ManualClock:
    def __init__(self):
        self.now_s = 100.0

    def __call__(self):
        return self.now_s


class ScriptedWindow:
    """Gives one item of the script at each call: a list of keys, or None to cancel."""

    def __init__(self, clock, *script):
        self.clock, self.script, self.shown = clock, list(script), []

    def show(self, message):
        self.shown.append(message)

    def keys(self):
        self.clock.now_s += 0.02
        return self.script.pop(0) if self.script else []


def play(source, clock, seconds, step_s=0.01):
    heard = []
    for _ in range(round(seconds / step_s)):
        clock.now_s += step_s
        heard += source.poll()
    return heard


def only(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


def samples_of(messages):
    return np.concatenate([as_samples([]), *(gaze.array() for gaze in only(Gaze, messages))])


def write_asc(path, *lines, layout="GAZE\tRIGHT", rate=1000):
    head = [
        "** A file made for a test",
        "MSG\t900 DISPLAY_COORDS 0 0 999 499",
        "START\t1000 \tRIGHT\tSAMPLES\tEVENTS",
        f"SAMPLES\t{layout}\tRATE\t{rate}.00\tTRACKING\tCR\tFILTER\t2",
    ]
    path.write_text("\n".join([*head, *lines, ""]), encoding="utf-8")
    return path
