"""Run one model in a live session.

It always predicts from the newest state, and skips a backlog.
"""

import contextlib
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from caromlab.agents.agent import Agent, Closable, CountsSimulations, HasNote, Learns, ReadsGaze
from caromlab.agents.loading.fit_format import is_fit_file
from caromlab.agents.loading.parameters import flatten
from caromlab.agents.registry import find_agent, make_agent
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import get_task
from caromlab.services.live.presentation import get_presentation
from caromlab.services.records.model_identity import MODEL_NOTE
from caromlab.services.rig.senders import Senders, is_part_of
from caromlab.services.rig.settings import ModelSettings, Rig
from caromlab.services.runtime.worker import Worker, settle
from caromlab.streaming.bus import Bus
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.viewings import scene_times_s
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import SAMPLE, Gaze, Samples
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import (
    BallSample,
    GazeReading,
    Prediction,
    Scene,
    Thought,
    Traits,
    Trial,
    Viewing,
)

if TYPE_CHECKING:
    from caromlab.services.live.learner import LiveLearner

_GAZE_EVERY_S = 0.013
"""An agent that reads gaze predicts at least this often, which is safely above 60 Hz."""
_IDLE_S = 0.05
_EARLY_GAZE_S = 0.1
_FOLLOWS_FOR_S = 0.25
"""A reading that is older than this no longer says what the eye is following."""


def run_model(
    worker: Worker,
    rig: Rig,
    settings: ModelSettings,
    recording: Path,
    conditions: Sequence[str] = (),
) -> None:
    if worker.restarts:
        settle(urgent=False)  # A trial may be running while it warms up again.
    with open_agent(settings, rig.task) as agent, contextlib.ExitStack() as stack:
        for condition in conditions or [rig.protocol.condition]:
            warm_up(agent, rig, condition)
        settle(urgent=False)
        gaze = [Gaze] * isinstance(agent, ReadsGaze)
        bus = worker.connect([Note, Scene, Trial, Viewing, BallSample, *gaze])
        if is_fit_file(settings.agent):  # The rig names only the file, which may be rewritten.
            found = find_agent(settings.agent, rig.task, settings.set)
            data = {"name": settings.label, "agent": found.name, "params": flatten(found.params)}
            bus.send(Note(kind=MODEL_NOTE, text=f"{settings.label} is {found.name}", data=data))
        learner = None
        if isinstance(agent, Learns):
            from caromlab.services.live.learner import LiveLearner  # Only this needs polars.

            spec = find_agent(settings.agent, rig.task, settings.set)
            learner = LiveLearner(spec, recording, rig.stimuli.seed, worker.running)
            stack.callback(learner.close)
        model = LiveModel(agent, rig, settings, bus, learner)
        worker.ready()
        while worker.running():
            model.step()


@contextlib.contextmanager
def open_agent(settings: ModelSettings, task: str) -> Iterator[Agent]:
    agent = make_agent(settings.agent, task, settings.set)
    try:
        yield agent
    finally:
        if isinstance(agent, Closable):
            agent.close()


def warm_up(agent: Any, rig: Rig, condition: str | None = None) -> None:
    """Make a few live decisions, so that every kernel is compiled or loaded before a trial."""
    presentation = get_presentation(rig.task)
    scene, balls = presentation.warm_up_trial()
    condition = rig.protocol.condition if condition is None else condition
    agent.reset(rig.stimuli.seed)
    for ball in balls:
        if isinstance(agent, ReadsGaze):
            agent.look(np.zeros(1), np.zeros(1), np.zeros(1), 0.0)
        decision = agent.act(presentation.observe(scene, condition, ball))
        list(presentation.thoughts(decision.trace, Thought(model="", trial=0)))


@dataclass
class _CurrentTrial:
    """The trial that a model is following, as far as it has heard."""

    announced: Scene
    scene: Any
    condition: str
    """The part of the announced condition that changes what agents observe."""
    unread: bool = True
    """Whether the scene or the ball is newer than the last prediction."""
    ball: BallSample | None = None
    onset_t: float | None = None
    viewings: list[Viewing] = field(default_factory=list)
    gaze: list[Gaze] = field(default_factory=list)
    gaze_t: float = -math.inf
    trace: Any = None
    shown_trace: Any = None
    thoughts: Iterator[Thought] = field(default_factory=lambda: iter(()))

    def scene_times_s(self, times_t: Floats) -> Floats:
        return scene_times_s(
            times_t, math.inf if self.onset_t is None else self.onset_t, self.viewings
        )

    def keep_newest_gaze(self) -> None:
        """Drop all but the newest gaze, which may belong to an onset that is not yet announced."""
        while self.gaze and self.gaze[0].t < self.gaze[-1].t - _EARLY_GAZE_S:
            del self.gaze[0]

    def take_gaze(self) -> tuple[Samples, Floats]:
        """The new samples on the scene, with the scene's time of each."""
        samples = np.frombuffer(b"".join(batch.samples for batch in self.gaze), SAMPLE)
        time_s = self.scene_times_s(samples["time_s"])
        if (new := np.isfinite(time_s) & (samples["time_s"] > self.gaze_t)).any():
            self.gaze_t = float(samples["time_s"][new][-1])
        if len(time_s) and np.isfinite(time_s[-1]):
            self.gaze.clear()
        self.keep_newest_gaze()
        return samples[new], time_s[new]


class LiveModel:
    """Follows the trials on a bus, and publishes an agent's predictions and thoughts."""

    def __init__(
        self,
        agent: Agent,
        rig: Rig,
        settings: ModelSettings,
        bus: Bus,
        learner: "LiveLearner | None" = None,
    ) -> None:
        """With a `learner`, its agent takes over, and learns whenever no trial is running."""
        self._agent, self._settings, self._bus, self._name = agent, settings, bus, settings.label
        self._task, self._presentation = get_task(rig.task), get_presentation(rig.task)
        self._seed = rig.stimuli.seed
        self._learner, self._reads_gaze = learner, isinstance(agent, ReadsGaze)
        self._trial: _CurrentTrial | None = None
        self._senders = Senders()
        self._starters: set[str] = set()
        self._allowed_t = self._gaze_due_t = self._thought_due_t = -math.inf
        self._learn(announce=True)

    def step(self) -> None:
        """Take in all that waits, then predict from the newest of it."""
        wait_s = min(max(self._due_t() - self._bus.now(), 0.0), _IDLE_S)
        for message in self._senders.follow(self._bus.poll(wait_s)):
            self._take(message)
        if not (trial := self._trial):
            self._learn()
            return
        if (now := self._bus.now()) >= self._due_t():
            self._predict(trial, now)
        if now >= self._thought_due_t and (trial.ball or trial.onset_t is not None):
            self._send_thought(trial, now)

    def _due_t(self) -> float:
        if self._trial and self._trial.unread:
            return self._allowed_t
        if self._trial and self._reads_gaze and self._trial.onset_t is not None:
            return max(self._allowed_t, self._gaze_due_t)
        return math.inf

    def _take(self, message: Message) -> None:
        trial = self._trial
        if self._learner:
            self._learner.notice(message)
        match message:
            case Scene():
                self._begin(message)
            case Gaze() if trial:
                trial.gaze.append(message)
                if trial.onset_t is None:
                    trial.keep_newest_gaze()
            case Viewing() if trial and is_part_of(message, trial.announced, self._starters):
                trial.viewings.append(message)
            case BallSample() if trial and is_part_of(message, trial.announced, self._starters):
                trial.ball, trial.unread = message, True
            case Trial() if trial and is_part_of(message, trial.announced, self._starters):
                trial.onset_t = message.t
                self._trial = trial if message.event == "onset" else None

    def _learn(self, announce: bool = False) -> None:
        if (learner := self._learner) and (learner.catch_up() or announce):
            self._agent, estimates = learner.agent, dict(learner.estimates)
            self._bus.send(Traits(model=self._name, trials=learner.trials, estimates=estimates))

    def _begin(self, announced: Scene) -> None:
        self._learn()
        self._trial, self._allowed_t = None, -math.inf
        self._starters.add(announced.source)
        condition = self._task.known_condition(announced.condition)
        try:
            scene = decode_scene(announced.scene, announced.name, self._task)[1]
            self._presentation.observe(scene, condition, None)
        except InputError as error:
            text = f"{announced.label}, scene {announced.name}: {error}"
            self._bus.send(Note(kind="scene", text=text, level="alarm"))
            logging.getLogger("caromlab").warning("caromlab: %s", text)
        else:
            self._trial = _CurrentTrial(announced, scene, condition)
            self._agent.reset(self._seed)

    def _predict(self, trial: _CurrentTrial, now: float) -> None:
        input_t = (trial.ball or trial.announced).t
        asked_t, trial.unread = input_t if trial.unread else now, False
        self._gaze_due_t = now + _GAZE_EVERY_S
        observation = self._presentation.observe(trial.scene, trial.condition, trial.ball)
        if observation is None:
            return
        self._pace(now)
        time_s = trial.ball.time_s if trial.ball else 0.0
        if self._reads_gaze and trial.onset_t is not None:
            self._look(cast(ReadsGaze, self._agent), trial, trial.onset_t, now)
            input_t = max(input_t, trial.gaze_t)
            time_s = time_s if trial.ball else now - trial.onset_t
        decision = self._agent.act(observation)
        trial.trace, response, t = decision.trace, self._task.response, self._bus.now()
        belief = zip(response.outcomes, map(float, decision.belief), strict=True)
        self._bus.send(
            Prediction(
                t=t,
                model=self._name,
                trial=trial.announced.trial,
                input_t=input_t,
                time_s=time_s,
                belief={name: p for name, p in belief if p or response.keys},
                action=response.encode(decision.action),
                log_effort=float(decision.log_effort),
                late=1000 * (t - asked_t) > self._settings.late_ms,
                note=self._agent.note if isinstance(self._agent, HasNote) else "",
                gaze=self._reading(trial, now),
            )
        )

    def _reading(self, trial: _CurrentTrial, now: float) -> GazeReading | None:
        reading = self._presentation.gaze_reading(trial.trace)
        if reading:
            (now_s,) = trial.scene_times_s(np.array([now]))
            if not now_s < reading.time_s + _FOLLOWS_FOR_S:  # It is NaN between viewings.
                reading.following = ""
        return reading

    def _pace(self, now: float) -> None:
        period_s = 1 / (self._settings.rate_hz or math.inf)
        on_time = now - self._allowed_t < period_s
        self._allowed_t = (self._allowed_t if on_time else now) + period_s

    def _look(self, agent: ReadsGaze, trial: _CurrentTrial, onset_t: float, now: float) -> None:
        """Hand the agent the gaze since its last decision, even if there is none."""
        samples, time_s = trial.take_gaze()
        now_s = now - onset_t
        if trial.viewings:
            last = trial.viewings[-1]
            now_s = last.time_s + min(now - last.t, last.duration_s)
        if len(samples) and (placement := trial.announced.placement):
            agent.look(time_s, *placement.to_scene(*mean_position(samples)), now_s)
        else:
            agent.look(np.empty(0), np.empty(0), np.empty(0), now_s)

    def _send_thought(self, trial: _CurrentTrial, now: float) -> None:
        if trial.trace is not trial.shown_trace:
            agent = self._agent
            count = round(agent.simulations) if isinstance(agent, CountsSimulations) else 0
            blank = Thought(model=self._name, trial=trial.announced.trial, simulations=count)
            trial.shown_trace = trial.trace
            trial.thoughts = self._presentation.thoughts(trial.trace, blank)
        if thought := next(trial.thoughts, None):
            self._thought_due_t = now + self._presentation.thought_s
            self._bus.send(thought)
