"""Lead one person through a study, step by step.

To resume a session or redo a trial, the study is run again from the start with the results so far.
"""

import collections
import contextlib
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from caromlab.envs.errors import InputError, count_of
from caromlab.envs.task import get_task
from caromlab.services.rig.questions import Question
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import History, Participant, Study
from caromlab.services.rig.study.placing import TrialPlacer
from caromlab.services.rig.study.steps import (
    Ask,
    Break,
    Dismissal,
    Instructions,
    PastTrial,
    PlacedBreak,
    PlacedStep,
    PlacedTrial,
    PlannedTrial,
    ReadingStep,
    TextPage,
    TrialKey,
    trial_key,
)
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.task import Scene, Trial

_MOST_PAGES = 1000


class StudyError(InputError):
    """A study has failed, or no longer gives the trials that were recorded."""


class FinishedTrial(NamedTuple):
    """The `scene` and `end` messages of a trial that was finished and not taken back."""

    announced: Scene
    end: Trial


def key_of(announced: Scene) -> TrialKey:
    return trial_key(announced.position, announced.name, announced.practice_round)


class Sequencer:
    """Gives the `step` that is due, and takes its result. It needs no window.

    `finished`, `answers` and `begun` are what the recording already holds. After a redo, an
    adaptive study may no longer give a later trial that was finished. `on_stale` is then called
    with that trial's number.
    """

    def __init__(
        self,
        study: Study,
        rig: Rig,
        participant: Participant,
        finished: Iterable[FinishedTrial] = (),
        answers: Iterable[Answer] = (),
        begun: Iterable[TrialKey] = (),
        on_stale: Callable[[int], None] = lambda trial: None,
        is_stand_in: bool = False,
    ) -> None:
        self._is_stand_in = is_stand_in
        self._study, self._rig, self._participant = study, rig, participant
        self._task, self._on_stale = get_task(study.task), on_stale
        self._finished = {key_of(trial.announced): trial for trial in finished}
        self._answers = list(answers)
        self.begun = set(begun)
        """The trials that have been announced. The pages before them are not shown again."""
        self._restart()

    @property
    def step(self) -> PlacedStep | None:
        """The step that is due now, or None at the end."""
        if not self._due:
            with self._as_study_error():
                self._look_ahead()
        return self._due[0] if self._due else None

    def go_on(self) -> None:
        """Record that the page that was due has been read."""
        self._due.popleft()

    def answer(self, answer: Answer) -> None:
        """Record the answer to the question that was due."""
        self._answers.append(answer)
        self.history.answers[answer.name] = answer.value
        self._due.popleft()

    def finish(self, finished: FinishedTrial) -> None:
        """Record the result of the trial that was due."""
        trial = self._due.popleft()
        assert isinstance(trial, PlacedTrial)
        self._finished[trial.key] = finished
        self._take(trial, finished)

    def take_back(self, number: int) -> None:
        """Forget a finished trial, so that it is due again."""
        self._finished = {k: t for k, t in self._finished.items() if t.end.trial != number}
        self._restart()

    def _restart(self) -> None:
        self.history = History(self._rig, self._participant, self._study.seed)
        shown = (trial.announced for trial in self._finished.values())
        self.history.recorded = {scene.position: scene.name for scene in shown}
        self.history.is_stand_in = self._is_stand_in
        self._steps = self._placed_steps()
        self._due: collections.deque[PlacedStep] = collections.deque()
        self._number = self._highest = 0
        """That of the last trial in the history, and the highest in it."""
        self._unused = collections.defaultdict[Any, collections.deque[Answer]](collections.deque)
        for answer in self._answers:
            self._unused[answer.trial, answer.block, answer.name].append(answer)

    def _look_ahead(self) -> None:
        """Queue the next step that has no result yet, with the pages before it.

        Pages that come before a recorded result have already been read, and are dropped.
        """
        for step in self._steps:
            if self._replay(step):
                self._due.clear()
                continue
            if isinstance(step, PlacedTrial) and step.key in self.begun:
                self._due.clear()
            self._due.append(step)
            if not isinstance(step, ReadingStep):
                return
            if len(self._due) > _MOST_PAGES:
                raise InputError(f"it gives over {_MOST_PAGES} pages in a row; see history.steps")

    def _replay(self, step: PlacedStep) -> bool:
        """Put a step's known result into the history, and say whether there was one."""
        if isinstance(step, PlacedTrial) and (finished := self._known(step)):
            self._take(step, finished)
            return True
        if isinstance(step, Ask):
            answers = self._unused.get((step.trial, step.block, step.question.name))
            while answers:
                answer = answers.popleft()
                if answer.correct is not False or step.question.if_wrong == "go-on":
                    self.history.answers[answer.name] = answer.value
                    return True
        return False

    def _known(self, trial: PlacedTrial) -> FinishedTrial | None:
        if not (finished := self._finished.get(trial.key)):
            return None
        shown = finished.announced
        then = shown.name, shown.block, shown.swapped, shown.condition, shown.labels
        now = trial.scene.name, trial.block, trial.swapped, trial.condition, trial.labels
        if then == now:
            return finished
        if shown.trial > self._highest:
            before, after = next(pair for pair in zip(then, now, strict=True) if pair[0] != pair[1])
            raise InputError(f"{shown.label} was run with {before!r}, but is now to have {after!r}")
        del self._finished[trial.key]
        self._on_stale(shown.trial)
        return None

    def _take(self, trial: PlacedTrial, finished: FinishedTrial) -> None:
        end, kind, swap = finished.end, self._task.response, self._task.swap
        correct = end.response is not None and kind.is_correct(
            kind.decode(end.response), kind.decode(end.answer)
        )
        response, answer, *polls = (
            swap.outcome(value) if swap and trial.swapped else value
            for value in (end.response, end.answer, *end.polls)
        )
        made = [v for v in (polls if kind.changes_over_time else [response]) if v is not None]
        result = PastTrial(trial, response, answer, correct, end.score, end.rt_s, end.flags, made)
        self.history.trials.append(result)
        self._number, self._highest = end.trial, max(self._highest, end.trial)

    def _placed_steps(self) -> Iterator[PlacedStep]:
        placer, breaks = TrialPlacer(self._study, self._rig, self._participant), 0
        for step in self._study.steps(self.history):
            self.history.steps.append(step)
            match step:
                case PlannedTrial():
                    yield placer.place(step)
                    yield from (Ask(question, step.block, self._number) for question in step.ask)
                case Question():
                    yield Ask(step)
                case Ask() | TextPage() | Instructions() | PlacedBreak():
                    yield step
                case Break():
                    yield PlacedBreak(breaks := breaks + 1, placer.position)
                case Dismissal():
                    yield step
                    return
                case _:
                    raise InputError(
                        f"it gave {step!r:.60}, where a PlannedTrial, Question, TextPage, "
                        "Instructions, Break or Dismissal is needed"
                    )

    @contextlib.contextmanager
    def _as_study_error(self) -> Iterator[None]:
        source = self._study.source
        try:
            yield
        except InputError as error:
            raise StudyError(f"{source}: {error}" if source else str(error)) from None
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
            raise StudyError(
                f"{source}: after {count_of(len(self.history.trials), 'trial')}: {cause}"
            ) from error
