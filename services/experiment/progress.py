"""How far a session has come, read from its recording."""

from pathlib import Path
from typing import NamedTuple

from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Scene, Trial
from caromlab.streaming.recording import Recording

PLAN_NOTE = "plan"


class Progress(NamedTuple):
    finished: set[tuple[int, str]]
    """The position and scene name of each trial that counts."""
    unfinished: list[int]
    """The trials that have neither an end nor an abort."""
    last_trial: int
    digest: str | None
    """That of the plan it was started with; None if it has not been started."""


def read_progress(path: Path) -> Progress:
    with Recording(path) as recording:
        scenes = {scene.trial: (scene.position, scene.name) for scene in recording.read(Scene)}
        steps = recording.read(Trial)
        digests = [note.data["digest"] for note in recording.read(Note) if note.kind == PLAN_NOTE]
    ended, aborted = ({s.trial for s in steps if s.event == event} for event in ("end", "abort"))
    return Progress(
        finished={scenes[trial] for trial in (ended - aborted) & scenes.keys()},
        unfinished=sorted(scenes.keys() - ended - aborted),
        last_trial=max([0, *scenes, *(step.trial for step in steps)]),
        digest=digests[0] if digests else None,
    )
