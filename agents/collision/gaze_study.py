"""Fit the gaze model to the people of the study of 2017, and score it on people it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize_scalar

from caromlab.agents.collision.gaze_targets import KNOTS, UNITS_PER_DEG, clip_targets, seen_targets
from caromlab.agents.collision.studies import NAME, study_people
from caromlab.agents.collision.study_files import StudyPerson
from caromlab.agents.data.studies import study_scenes
from caromlab.agents.gaze_model.filter import OFFSETS, Readings, belief
from caromlab.agents.gaze_model.fitting import GazeAtFrames, fit_gaze
from caromlab.agents.gaze_model.model import ExpectedGaze, TaskGaze
from caromlab.agents.gaze_model.movements import TrackedViewing, fit_movements
from caromlab.agents.gaze_model.params import Shares
from caromlab.agents.gaze_model.samples import FrameSampler, FrameSamples
from caromlab.agents.gaze_model.targets import joined
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.collision.clip import (
    DURATION_S,
    FPS,
    FRAMES,
    HEIGHT,
    QUESTIONS,
    VIEWINGS,
    WIDTH,
    Clip,
)
from caromlab.envs.collision.observation import observe

M = TypeVar("M")

TEST_CLIPS = 18
SCORED = np.arange(15, 181)
"""The frames from 0.5 to 6 s."""
_FITTED = np.r_[2:185:5, 190:FRAMES:15]
_PENALTIES = np.array([2.0, 100.0, 100.0])
"""The large penalties make the counterfactual and causal questions share their effects."""


class StudyGaze(NamedTuple):
    """The gaze of some of the study's people on the test clips."""

    clips: Sequence[Clip]
    people: Sequence[StudyPerson]

    @property
    def questions(self) -> Ints:
        return np.array([QUESTIONS.index(person.question) for person in self.people])

    @property
    def gaze(self) -> Floats:
        """The gaze as (person, clip, viewing, frame, xy), with NaN outside the scene."""
        gaze = np.array([person.gaze[: len(self.clips)] for person in self.people])
        inside = ((gaze >= 0) & (gaze <= (WIDTH, HEIGHT))).all(axis=-1, keepdims=True)
        return np.where(inside, gaze, np.nan)

    @property
    def folds(self) -> Ints:
        """The fold of each person. A fold has one person for each question."""
        folds: Ints = np.tril(self.questions[:, None] == self.questions, -1).sum(axis=1)
        return folds

    def of(self, chosen: Bools) -> "StudyGaze":
        return StudyGaze(
            self.clips, [p for p, keep in zip(self.people, chosen, strict=True) if keep]
        )


class ViewingEvidence(NamedTuple):
    """The filter's readings after each viewing. Arrays start with (person, clip, viewing)."""

    tracker: Floats
    by_offset: Floats

    def questions(self, strength: float = 1.0) -> Floats:
        """Each question's probability, if the evidence counted `strength` times."""
        even = np.full(len(QUESTIONS), 1 / len(QUESTIONS))
        return belief(self.tracker, strength * self.by_offset, even)

    def best_strength(self, asked: Ints) -> float:
        """The strength at which the questions that people had are the most probable."""

        def loss(strength: float) -> float:
            return -float(
                np.log(self.questions(strength)[np.arange(len(asked)), ..., asked]).mean()
            )

        return float(minimize_scalar(loss, bounds=(0.05, 5), method="bounded").x)


def study_gaze() -> StudyGaze:
    """Load the gaze of the people whom the authors kept."""
    return StudyGaze(study_scenes(NAME)[:TEST_CLIPS], [p for p in study_people() if not p.excluded])


def fit_model(study: StudyGaze, paths: bool = True) -> TaskGaze:
    """Fit the shapes, the shares and the trackers' offsets, with or without simulated paths."""
    targets = clip_targets if paths else seen_targets
    shown = joined([targets(observe(clip), _FITTED) for clip in study.clips])
    by_frame = study.gaze[:, :, :, _FITTED].transpose(1, 3, 0, 2, 4)
    gaze = by_frame.reshape(len(shown.cues), len(study.people), VIEWINGS, 2)
    frame, person, viewing = np.array(np.nonzero(np.isfinite(gaze[..., 0])))
    seen = GazeAtFrames(frame, person, study.questions[person], gaze[frame, person, viewing])
    fit = fit_gaze(shown, seen, Shares(QUESTIONS, KNOTS), _PENALTIES)
    return TaskGaze(targets, VIEWINGS * DURATION_S, fit.eye, fit.shares)


def with_movements(model: TaskGaze, study: StudyGaze) -> TaskGaze:
    """One step of expectation maximisation for the dwell times and the gains."""
    viewings = [
        TrackedViewing(samples, readings.following, expected.spots.velocity)
        for _, samples, expected, readings in _read(model, study)
    ]
    targets = model.targets(observe(study.clips[0]), SCORED)
    return model._replace(eye=fit_movements(model.eye, targets, viewings))


def bits(model: TaskGaze, study: StudyGaze) -> Floats:
    """The log2 of the map's density at each scored sample, over the uniform density.

    As (person, clip, viewing, frame), with NaN for lost gaze.
    """
    gaze, asked, found = study.gaze[:, :, :, SCORED], np.repeat(study.questions, VIEWINGS), []
    for clip, own in zip(study.clips, gaze.swapaxes(0, 1), strict=True):
        expected = model.expect(model.targets(observe(clip), SCORED))
        density = model.density(expected, asked, np.concatenate(own).swapaxes(0, 1))
        found.append(np.log2(density).T.reshape(own.shape[:-1]))
    return np.stack(found, axis=1)


def evidence(model: TaskGaze, study: StudyGaze) -> ViewingEvidence:
    """Read the scored frames of each viewing alone. One with no gaze has no evidence."""
    shape, offsets = study.gaze.shape[:3], len(OFFSETS)
    found = ViewingEvidence(
        np.full((*shape, offsets + 1), 1 / (offsets + 1)),
        np.zeros((*shape, offsets, len(QUESTIONS))),
    )
    for at, _, _, readings in _read(model, study):
        found.tracker[at], found.by_offset[at] = readings.tracker[-1], readings.evidence[-1]
    return found


def held_out(study: StudyGaze, fit: Callable[[StudyGaze], M]) -> list[tuple[M, StudyGaze]]:
    """Pair each person with a model that was fitted without anyone of their fold."""
    folds, people = study.folds, np.arange(len(study.people))
    models = [fit(study.of(folds != fold)) for fold in range(folds.max() + 1)]
    return [(models[fold], study.of(people == person)) for person, fold in enumerate(folds)]


def _read(
    model: TaskGaze, study: StudyGaze
) -> Iterator[tuple[tuple[int, int, int], FrameSamples, ExpectedGaze, Readings]]:
    gaze = study.gaze[:, :, :, SCORED]
    for index, clip in enumerate(study.clips):
        whole = model.expect(model.targets(observe(clip), np.arange(SCORED[-1] + 1)))
        for person, viewing in np.ndindex(len(gaze), VIEWINGS):
            rows = np.vstack([SCORED / FPS, gaze[person, index, viewing].T])
            if samples := FrameSampler(UNITS_PER_DEG).take(rows):
                expected = whole.at(samples.frame)
                yield (person, index, viewing), samples, expected, model.read(samples, expected)
