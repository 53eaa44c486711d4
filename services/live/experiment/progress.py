"""How far a session has come, read from its recording."""

from pathlib import Path
from typing import NamedTuple

from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.senders import EXPERIMENT
from caromlab.streaming.messages.system import PLAN_NOTE, Note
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

    @property
    def counted(self) -> int:
        """How many trials are finished, apart from practice."""
        return sum(position > 0 for position, _ in self.finished)


def read_progress(path: Path) -> Progress:
    with Recording(path) as recording:
        accepted = Accepted(recording)
        scenes = {scene.trial: (scene.position, scene.name) for scene in accepted.read(Scene)}
        steps = accepted.read(Trial)
        notes = accepted.read(Note)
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
    )
