"""Runs the real protocol in this process against a clock that only moves when it sleeps."""

import heapq
import itertools
import math

import msgspec

from caromlab.services.live.enrolment import enrol
from caromlab.services.live.experiment.progress import Progress
from caromlab.services.live.experiment.protocol import Experiment
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.live.screen.display import Headless, Key
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.setup import SessionSetup
from caromlab.services.rig.file import make_rig
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import Phase, Trial


class Rehearsal(Headless):
    """Both the bus and the display. `on` scripts what the outside world does."""

    source = "experiment#0"

    def __init__(self, task, simulated=False, tick_s=0.0, study=None, **tables):
        tables["protocol"] = {"instructions": [], "examples": 0} | tables.get("protocol", {})
        tables["stimuli"] = {"practice": []} | tables.get("stimuli", {})
        if tables["protocol"]["instructions"] == "paper":
            del tables["protocol"]["instructions"], tables["protocol"]["examples"]
        self.rig = make_rig(task, **tables)
        super().__init__(self.rig)
        self.t, self.tick_s, self.sent, self.views, self.tones = 0.0, tick_s, [], [], []
        self._rules, self._coming, self._order = [], [], itertools.count()
        self._inputs, self._inbox, self.study = [], [], study
        self._setup = SessionSetup("p1", "", enrol(self.rig, None, "p1", []).keys, simulated)
        if not simulated:
            for name in ("instructions", "feedback", "break"):
                self.on(Phase, *tap(0.3, "space"), name=name)

    def on(self, kind, *cues, **fields):
        """After each matching message, bring about some (delay_s, input or message) cues."""
        self._rules.append((kind, fields, cues))
        return self

    def later(self, delay_s, event):
        heapq.heappush(self._coming, (self.t + delay_s, next(self._order), event))

    def run(self):
        presenter = Presenter(self.rig, self, self, self._setup, lambda: self.t < 5000, self.sleep)
        plan = make_plan(self.rig, "p1", self.study)
        Experiment(presenter, plan, Progress()).run()
        return self

    def of(self, kind, /, **fields):
        return [message for message in self.sent if _matches(message, kind, fields)]

    @property
    def ends(self):
        return self.of(Trial, event="end")

    def sleep(self, seconds):
        self.t += max(seconds, self.tick_s, 1e-9)
        while self._coming and self._coming[0][0] <= self.t:
            event = heapq.heappop(self._coming)[2]
            if isinstance(event, Message):
                source = event.source or "monitor#0"
                self._inbox.append(msgspec.structs.replace(event, t=self.t, source=source))
            elif callable(event):
                event()
            else:
                self._inputs.append(event)

    # The bus

    def now(self):
        return self.t

    def send(self, message):
        self.sent.append(
            msgspec.structs.replace(message, t=self.t) if math.isnan(message.t) else message
        )
        for kind, fields, cues in self._rules:
            for cue in cues if _matches(message, kind, fields) else ():
                self.later(*cue)

    def poll(self, timeout_s=0):
        messages, self._inbox = self._inbox, []
        return messages

    def flush(self):
        pass

    # The display

    def flip(self, view):
        self.views.append((self.t, view))

    def play(self, tones):
        self.tones.append((self.t, tones))

    def inputs(self):
        inputs, self._inputs = self._inputs, []
        return inputs


def tap(time_s, key, held_s=0.05):
    return (time_s, Key(key, True)), (time_s + held_s, Key(key, False))


def _matches(message, kind, fields):
    return isinstance(message, kind) and all(getattr(message, k) == v for k, v in fields.items())
