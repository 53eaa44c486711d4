"""Delete the recording of anyone who has not agreed to take part."""

import glob
from pathlib import Path

from caromlab.services.live.experiment.progress import Progress
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.recording import Recording
from caromlab.streaming.recording_file import fold_side_files


def lacks_consent(progress: Progress, question: str) -> bool:
    """Whether a session was declined, or never got past the question that asks for consent."""
    agreed = any(answer.name == question and answer.correct for answer in progress.answers)
    return progress.outcome == "declined" or bool(question and not agreed)


def erase(path: Path) -> None:
    """Delete a recording that holds no trial, with the tracker's files that lie beside it."""
    with Recording(path) as recording:
        names = {Path(tracker.edf).stem for tracker in recording.read(Tracker) if tracker.edf}
    for name in names:
        for file in path.parent.glob(f"{glob.escape(f'{path.stem}-{name}')}.*"):
            file.unlink()
    fold_side_files(path)
    path.unlink()
