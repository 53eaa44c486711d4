"""One model, live: it works on the newest state of the trial, and never on a backlog."""

import contextlib
import gc
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from caromlab.agents.agent import Agent, Decision
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import get_task
from caromlab.services.agent_names import resolve_agent
from caromlab.services.rig.settings import ModelSettings, Rig
from caromlab.services.tasks.adapter import get_adapter
from caromlab.services.worker import Worker
from caromlab.streaming.bus import Bus
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Gaze
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Ball, Prediction, Scene, Thought, Trial

GAZE_RATE_HZ = 70.0
"""How often an agent that reads gaze is asked, if the rig does not say: safely over 60."""
_IDLE_S = 0.05


def run_model(worker: Worker, rig: Rig, settings: ModelSettings) -> None:
    with open_agent(settings, rig.task) as agent:
        warm_up(agent, rig)
        gc.freeze()  # A full collection over all that numba has loaded takes several frames.
        if hasattr(os, "nice"):
            os.nice(5)  # When cores are short, frames and samples go first.
        bus = worker.connect([Scene, Trial, Ball, *[Gaze] * hasattr(agent, "look")])
        model = LiveModel(agent, rig, settings, bus)
        worker.ready()
        while worker.running():
            model.step()


@contextlib.contextmanager
def open_agent(settings: ModelSettings, task: str) -> Iterator[Agent]:
    agent = resolve_agent(settings.agent, task, settings.set)
    try:
        yield agent
    finally:
        if hasattr(agent, "close"):
            agent.close()


def warm_up(agent: Any, rig: Rig) -> None:
    """Make one live decision, so that every kernel is compiled or loaded before a trial."""
    adapter = get_adapter(rig.task)
    scene, ball = adapter.sample()
    agent.reset(rig.stimuli.seed)
    if hasattr(agent, "look"):
        agent.look(np.zeros(1), np.zeros(1), np.zeros(1), 0.0)
    decision = agent.act(adapter.observe(scene, rig.protocol.condition, ball))
    list(adapter.thoughts(decision.trace, "", 0))


class LiveModel:
    """Follows the trials on a bus, and publishes an agent's predictions and thoughts."""

    def __init__(self, agent: Any, rig: Rig, settings: ModelSettings, bus: Bus) -> None:
        self._agent, self._rig, self._settings, self._bus = agent, rig, settings, bus
        self._name, self._task, self._adapter = (
            settings.label,
            get_task(rig.task),
            get_adapter(rig.task),
        )
        self._reads_gaze = hasattr(agent, "look")
        rate_hz = settings.rate_hz or (GAZE_RATE_HZ if self._reads_gaze else math.inf)
        self._period_s = 1 / rate_hz
        self._announced: Scene | None = None
        self._scene: Any = None
        """The announced scene, from its announcement until its trial is over."""
        self._onset: Trial | None = None
        self._ball: Ball | None = None
        self._over: Trial | None = None
        self._gaze: list[Gaze] = []
        self._gaze_t = self._used_t = self._due_t = self._thought_due_t = -math.inf
        self._trace = self._shown_trace = None
        self._thoughts: Iterator[Thought] = iter(())

    def step(self) -> None:
        """Take in all that waits, then predict from the newest of it."""
        for message in self._bus.poll(self._wait_s()):
            self._take(message)
        if self._scene is None or self._of_this_trial(self._over):
            self._gaze.clear()
            return
        now = self._bus.now()
        if now >= self._due_t and self._has_work():
            self._due_t = max(self._due_t + self._period_s, now + self._period_s / 2)
            self._predict()
        if now >= self._thought_due_t and self._has_begun():
            self._think_aloud(now)

    def _wait_s(self) -> float:
        if self._scene is not None and not self._of_this_trial(self._over) and self._has_work():
            return min(max(self._due_t - self._bus.now(), 0.0), _IDLE_S)
        return _IDLE_S

    def _take(self, message: Message) -> None:
        match message:
            case Scene():
                self._begin(message)
            case Trial(event="onset"):
                self._onset = message
            case Trial():
                # The abort of an earlier trial, which is to be done again, ends nothing.
                if not self._of_this_trial(self._over):
                    self._over = message
            case Ball():
                self._ball = message
            case Gaze():
                self._gaze.append(message)

    def _begin(self, announced: Scene) -> None:
        self._announced, self._scene, self._trace = announced, None, None
        self._used_t = self._due_t = -math.inf
        self._thoughts = iter(())
        # An outside script that was started again may use a trial's number a second time.
        self._onset, self._over = (
            s if s and s.t >= announced.t else None for s in (self._onset, self._over)
        )
        self._ball = self._ball if self._ball and self._ball.t >= announced.t else None
        try:
            scene = decode_scene(announced.scene, announced.name, self._task)[1]
            self._adapter.observe(scene, announced.condition, None)
        except InputError as error:
            text = f"trial {announced.trial}, scene {announced.name}: {error}"
            self._bus.send(Note(kind="scene", text=text, level="alarm"))
        else:
            self._scene = scene
            self._agent.reset(self._rig.stimuli.seed)

    def _of_this_trial(self, message: Trial | Ball | None) -> bool:
        return bool(message and self._announced and message.trial == self._announced.trial)

    def _has_begun(self) -> bool:
        return self._of_this_trial(self._onset) or self._of_this_trial(self._ball)

    def _newest_t(self) -> float:
        assert self._announced is not None
        return self._ball.t if self._ball and self._of_this_trial(self._ball) else self._announced.t

    def _has_work(self) -> bool:
        watching = self._reads_gaze and self._of_this_trial(self._onset)
        return watching or self._newest_t() != self._used_t

    def _predict(self) -> None:
        assert self._announced is not None
        ball = self._ball if self._of_this_trial(self._ball) else None
        input_t = self._used_t = self._newest_t()
        observation = self._adapter.observe(self._scene, self._announced.condition, ball)
        if observation is None:
            return
        time_s, asked_t = ball.time_s if ball else 0.0, input_t
        if self._reads_gaze and self._onset and self._of_this_trial(self._onset):
            asked_t = self._bus.now()
            input_t = max(input_t, self._look(self._onset.t, asked_t))
            time_s = ball.time_s if ball else asked_t - self._onset.t
        self._publish(self._agent.act(observation), time_s, input_t, asked_t)

    def _look(self, onset_t: float, now: float) -> float:
        """Hand the agent the gaze since its last decision, and give the newest sample's time."""
        assert self._announced is not None
        batches, self._gaze, placement = self._gaze, [], self._announced.placement
        if batches and placement:
            samples = np.concatenate([batch.array() for batch in batches])
            samples = samples[samples["time_s"] >= onset_t]
            if len(samples):
                x, y = placement.to_scene(*mean_position(samples))
                self._agent.look(samples["time_s"] - onset_t, x, y, now - onset_t)
                self._gaze_t = float(samples["time_s"][-1])
                return self._gaze_t
        self._agent.look(*np.empty((3, 0)), now - onset_t)
        return self._gaze_t

    def _publish(self, decision: Decision, time_s: float, input_t: float, asked_t: float) -> None:
        assert self._announced is not None
        actions, t = self._task.actions, self._bus.now()
        self._trace = decision.trace
        self._bus.send(
            Prediction(
                t=t,
                model=self._name,
                trial=self._announced.trial,
                input_t=input_t,
                time_s=time_s,
                belief=dict(zip(actions, map(float, decision.belief), strict=True)),
                action=actions[decision.action],
                log_effort=float(decision.log_effort),
                late=bool(1000 * (t - asked_t) > self._settings.late_ms),
                note=getattr(self._agent, "note", ""),
            )
        )

    def _think_aloud(self, now: float) -> None:
        assert self._announced is not None
        if self._trace is not self._shown_trace:
            self._shown_trace = self._trace
            self._thoughts = self._adapter.thoughts(self._trace, self._name, self._announced.trial)
        if thought := next(self._thoughts, None):
            self._thought_due_t = now + self._adapter.thought_s
            self._bus.send(thought)
