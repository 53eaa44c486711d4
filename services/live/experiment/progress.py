"""How far a session has come, read from its recording."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.senders import EXPERIMENT
from caromlab.streaming.messages.system import PLAN_NOTE, Control, Note, OperatorState
from caromlab.streaming.messages.task import Scene, Trial
from caromlab.streaming.recording import Recording


class Progress(NamedTuple):
    finished: set[tuple[int, str]]
    """The position and scene name of each trial that counts."""
    unfinished: list[int]
    """The trials that have neither an end nor an abort."""
    last_trial: int = 0
    crashes: tuple[str, ...] = ()
    """How the experiment's process died, each time since a trial last ended."""
    digest: str | None = None
    """That of the plan it was started with; None if it has not been started."""
    planned: int | None = None
    attempts: Mapping[tuple[int, str], int] = {}
    """How often each planned trial has been shown."""
    paused: bool = False
    """Whether the operator's last word was to pause."""
    redoable: Scene | None = None
    """The finished trial that a redo would have taken back."""

    @property
    def counted(self) -> int:
        """How many trials are finished, apart from practice."""
        return sum(position > 0 for position, _ in self.finished)


def read_progress(path: Path) -> Progress:
    with Recording(path) as recording:
        accepted = Accepted(recording)
        announced = {scene.trial: scene for scene in accepted.read(Scene)}
        states, controls = accepted.read(OperatorState), accepted.read(Control)
        steps = accepted.read(Trial)
        notes = accepted.read(Note)
    scenes = {trial: (scene.position, scene.name) for trial, scene in announced.items()}
    # A command counts too, since it may have come while there was no window to take it.
    pauses = [(c.t, c.command == "pause") for c in controls if c.command in ("pause", "resume")]
    pauses += [(state.t, state.paused) for state in states[-1:]]
    redo_trial = states[-1].redo_trial if states else 0
    plan = next((note.data for note in notes if note.kind == PLAN_NOTE), {})
    ended_t = max((step.t for step in steps if step.event == "end"), default=0.0)
    died = [n for n in notes if n.kind == "crash" and n.data.get("worker") == EXPERIMENT]
    ended, aborted = ({s.trial for s in steps if s.event == event} for event in ("end", "abort"))
    return Progress(
        finished={scenes[trial] for trial in (ended - aborted) & scenes.keys()},
        unfinished=sorted(scenes.keys() - ended - aborted),
        last_trial=max([0, *scenes, *(step.trial for step in steps)]),
        crashes=tuple(note.text for note in died if note.t > ended_t),
        digest=plan.get("digest"),
        planned=plan.get("trials"),
        attempts=Counter(
            scenes[s.trial] for s in steps if s.event == "onset" and s.trial in scenes
        ),
        paused=max(pauses, default=(0.0, False))[1],
        redoable=announced.get(redo_trial) if redo_trial in ended - aborted else None,
    )
