"""How far a session has come, read from its recording."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.senders import EXPERIMENT
from caromlab.services.rig.study.sequence import FinishedTrial, key_of
from caromlab.services.rig.study.steps import TrialKey
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import (
    OUTCOME_NOTE,
    PLAN_NOTE,
    Control,
    Note,
    OperatorState,
    Outcome,
)
from caromlab.streaming.messages.task import Scene, Trial
from caromlab.streaming.recording import Recording


class Progress(NamedTuple):
    finished: Sequence[FinishedTrial] = ()
    """The trials that ended and were not redone, including practice."""
    unfinished: Sequence[int] = ()
    """The trials that have neither an end nor an abort."""
    last_trial: int = 0
    crashes: tuple[str, ...] = ()
    """The cause of each crash of the experiment's process since the last trial ended."""
    digest: str | None = None
    """The digest of the plan that the session started with, or None if it has not started."""
    planned: int | None = None
    attempts: Mapping[TrialKey, int] = {}
    """How often each planned trial has been shown."""
    paused: bool = False
    """Whether the operator last chose to pause, and not to resume."""
    redoable: Scene | None = None
    """The finished trial that the operator could last have redone."""
    begun: Collection[TrialKey] = ()
    """The trials that have been announced."""
    answers: Sequence[Answer] = ()
    outcome: Outcome = ""
    outcome_text: str = ""

    @property
    def counted(self) -> int:
        """How many trials are finished, apart from practice."""
        return sum(trial.announced.position > 0 for trial in self.finished)


def read_progress(path: Path) -> Progress:
    with Recording(path) as recording:
        accepted = Accepted(recording)
        scenes = {scene.trial: scene for scene in accepted.read(Scene)}
        states, controls = accepted.read(OperatorState), accepted.read(Control)
        steps, notes, answers = accepted.read(Trial), accepted.read(Note), accepted.read(Answer)
    # A command counts too, since it may have come while there was no window to take it.
    pauses = [(c.t, c.command == "pause") for c in controls if c.command in ("pause", "resume")]
    pauses += [(state.t, state.paused) for state in states[-1:]]
    redo_trial = states[-1].redo_trial if states else 0
    plan = next((note.data for note in notes if note.kind == PLAN_NOTE), {})
    outcome = next((n for n in notes if n.kind == OUTCOME_NOTE and n.sender == EXPERIMENT), None)
    ends = {step.trial: step for step in steps if step.event == "end"}
    ended_t = max((end.t for end in ends.values()), default=0.0)
    died = [n for n in notes if n.kind == "crash" and n.data.get("worker") == EXPERIMENT]
    aborted = {step.trial for step in steps if step.event == "abort"}
    standing = sorted((ends.keys() - aborted) & scenes.keys())
    return Progress(
        finished=[FinishedTrial(scenes[trial], ends[trial]) for trial in standing],
        unfinished=sorted(scenes.keys() - ends.keys() - aborted),
        last_trial=max([0, *scenes, *(step.trial for step in steps)]),
        crashes=tuple(note.text for note in died if note.t > ended_t),
        digest=plan.get("digest"),
        planned=plan.get("trials"),
        attempts=Counter(
            key_of(scenes[s.trial]) for s in steps if s.event == "onset" and s.trial in scenes
        ),
        paused=max(pauses, default=(0.0, False))[1],
        redoable=scenes[redo_trial] if redo_trial in standing else None,
        begun={key_of(scene) for scene in scenes.values()},
        answers=answers,
        outcome=outcome.data["outcome"] if outcome else "",
        outcome_text=outcome.text if outcome else "",
    )
