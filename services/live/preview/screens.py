"""Take pictures of a study's screens, by running the real experiment on a simulated clock."""

import io
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from msgspec.structs import replace

from caromlab.services.live.experiment.progress import Progress
from caromlab.services.live.experiment.protocol import Experiment
from caromlab.services.live.experiment.trial_list import TrialList
from caromlab.services.live.screen.display import Frame, Headless
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.question_layout import QuestionLayout
from caromlab.services.live.setup import SessionSetup
from caromlab.services.rig.file import tracker_settings
from caromlab.services.rig.questions import Question
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import History, Participant, Study
from caromlab.services.rig.study.steps import (
    Ask,
    Dismissal,
    PlacedBreak,
    PlacedStep,
    PlacedTrial,
    Step,
)
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Gaze, Look
from caromlab.streaming.messages.task import Phase, Scene

_REFRESH_HZ = 10
_WIDTH_PX = 960
_MOVING = ("stimulus", "example")
"""These screens are pictured halfway through, and the others as they come up."""
_OCCASIONAL = {
    "check_failed": "after a wrong answer to a check",
    "stopped": "if the study ends a session early",
    "waiting_operator": "in a pause",
    "resumed": "when a session is resumed",
}


class ScreenPicture(NamedTuple):
    phase: str
    """The screen's name in the `phase` message."""
    about: str
    text: str
    png: bytes


def picture_screens(
    rig: Rig, setup: SessionSetup, plans: Sequence[TrialList]
) -> list[ScreenPicture]:
    """Picture each page and question in the plans, and one trial of each kind."""
    protocol = replace(rig.protocol, example_plays=1, recalibrate_every_breaks=0)
    rig = replace(
        rig,
        tracker=tracker_settings({"kind": "synthetic"}),  # A hook that follows the gaze needs one.
        window=replace(rig.window, refresh_hz=_REFRESH_HZ),
        protocol=protocol if protocol.fixation == "none" else replace(protocol, fixation="timed"),
    )
    steps = _distinct(plans)
    sample = _SampleStudy(plans[0].study, steps)
    recorder = _ScreenRecorder(rig)
    presenter = Presenter(
        rig,
        cast(Bus, recorder),
        recorder,
        replace(setup, simulated=True),
        lambda: True,
        recorder.sleep,
    )
    plan = plans[0]._replace(study=sample, participant=Participant(setup.participant))
    Experiment(presenter, plan, Progress()).run()
    shown = list(_chosen_frames(recorder.screens, _questions(steps), presenter))
    for name, when in _OCCASIONAL.items():
        footer = presenter.how_to_go_on * (name in ("check_failed", "resumed"))
        shown.append(("occasional", when, Frame(presenter.words(name), footer)))
    return list(dict.fromkeys(_paint(shown, rig)))


def _distinct(plans: Sequence[TrialList]) -> list[PlacedStep]:
    """List the first step of each kind. Questions about a trial are shown with that trial."""
    first: dict[Hashable, PlacedStep] = {}
    for step in (step for plan in plans for step in plan.steps):
        if isinstance(step, PlacedTrial):
            settings = step.condition, step.feedback, step.hook, step.set, step.ask
            first.setdefault(repr((step.block, step.is_catch, settings)), step)
        elif not (isinstance(step, Dismissal) or (isinstance(step, Ask) and step.trial)):
            first.setdefault(PlacedBreak if isinstance(step, PlacedBreak) else repr(step), step)
    return list(first.values())


def _questions(steps: Iterable[PlacedStep]) -> Iterator[Question]:
    for step in steps:
        if isinstance(step, Ask):
            yield step.question
        elif isinstance(step, PlacedTrial):
            yield from step.ask


class _SampleStudy(Study):
    """A study that gives a fixed list of another study's steps."""

    adapts = False

    def __init__(self, study: Study, steps: Sequence[Step]) -> None:
        self.task, self.folder, self._steps = study.task, study.folder, steps

    def steps(self, history: History) -> Iterator[Step]:
        return iter(self._steps)


class _Screen(NamedTuple):
    phase: str
    about: str
    frames: list[Frame]


class _ScreenRecorder(Headless):
    """Stands in for the window, the hub and the tracker, and keeps the frames of each screen."""

    source = "preview"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.screens = [_Screen("blank", "", [])]
        self._t, self._trial, self._gaze_px = 0.0, "", rig.screen.centre_px

    def flip(self, frame: Frame) -> None:
        self.screens[-1].frames.append(frame._replace(mark=""))

    def sleep(self, seconds: float) -> None:
        self._t += max(seconds, 0.25 / _REFRESH_HZ)

    def now(self) -> float:
        return self._t

    def send(self, message: Message) -> None:
        match message:
            case Scene():
                self._trial = ": ".join(filter(None, [message.block, message.name]))
            case Look():
                self._gaze_px = message.x_px, message.y_px
            case Phase(name=name):
                about = self._trial * (name in ("sound", "stimulus", "feedback"))
                self.screens.append(_Screen(name, about, []))

    def poll(self, timeout_s: float = 0.0) -> list[Message]:
        x_px, y_px = self._gaze_px
        return [Gaze(source="gaze", t=self._t, x_px=x_px, y_px=y_px, samples=b"")]

    def flush(self) -> None:
        pass


def _chosen_frames(
    screens: Iterable[_Screen], questions: Iterator[Question], presenter: Presenter
) -> Iterator[tuple[str, str, Frame]]:
    for phase, about, frames in screens:
        if phase == "question":  # Its later pages may have come up with an answer on them.
            question = next(questions)
            layout = QuestionLayout(question, presenter.typesetter, presenter.words)
            yield from ((phase, question.name, frame) for frame in layout.frames())
        elif frames and phase != "blank":
            yield phase, about, frames[len(frames) // 2 if phase in _MOVING else 0]


def _paint(shown: Iterable[tuple[str, str, Frame]], rig: Rig) -> Iterator[ScreenPicture]:
    import pygame

    from caromlab.services.live.screen.painter import Painter

    width, height = rig.screen.size_px
    size = min(width, _WIDTH_PX), math.ceil(height * min(1, _WIDTH_PX / width))
    surface = pygame.Surface((width, height), depth=32)
    for phase, about, frame in shown:
        Painter(surface, rig.window).paint(frame)
        pygame.image.save(pygame.transform.smoothscale(surface, size), file := io.BytesIO(), "png")
        words = [label.text for label in frame.form.labels] if frame.form else [frame.text]
        yield ScreenPicture(phase, about, "\n".join(filter(None, words)), file.getvalue())
