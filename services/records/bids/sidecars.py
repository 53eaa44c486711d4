"""The JSON files that describe the files of a BIDS data set."""

from collections.abc import Sequence
from typing import Any

from caromlab.services.records.exported import ExportedRecording

Sidecar = dict[str, Any]

README = """\
Behaviour and eye tracking from an intuitive-physics experiment, exported by caromlab.

Each events file has a row for each trial that was shown. Analyse those whose column `counted` is
true: the others are practice, catch trials, or were aborted, repeated or left unanswered.

Times count from the first gaze sample. Gaze can have gaps, such as during a calibration, so use its
column `timestamp`, and not the number of the row.

`sourcedata` holds the scenes and caromlab's other tables, such as the keys and the models'
predictions. Their times are on the session clock, as is the column `onset_s` of the events.
"""

_SECONDS = {"Units": "s"}
_PIXELS = {"Units": "pixel"}
_EVENTS: Sidecar = {
    "onset": {"Description": "The flip that first showed the stimulus.", **_SECONDS},
    "duration": {"Description": "From the onset to the trial's end.", **_SECONDS},
    "trial_type": {"Description": "The trial's block, or else its condition."},
    "response_time": {"Description": "To the response, or the first key held.", **_SECONDS},
    "onset_s": {"Description": "The onset on the session clock.", **_SECONDS},
    "counted": {"Description": "Whether analyses should use the trial."},
}
EYE_EVENTS: Sidecar = {
    "Description": "One eye's events, and the stretches whose samples were lost.",
    "Columns": ["onset", "duration", "trial_type", "x_coordinate", "y_coordinate"],
    "OnsetSource": "timestamp",
    "trial_type": {
        "Description": "The kind of event: fixation, saccade, pursuit, blink or lost. A"
        " tracker_fixation is the tracker's own fixation that held pursuit. Its parts follow it."
    },
    "x_coordinate": {"Description": "A fixation's mean, or where a movement began.", **_PIXELS},
    "y_coordinate": {"Description": "A fixation's mean, or where a movement began.", **_PIXELS},
}


def description(version: str) -> Sidecar:
    return {
        "Name": "An intuitive-physics experiment",
        "BIDSVersion": "1.11.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "caromlab", "Version": version}],
    }


def participants(columns: Sequence[str]) -> Sidecar:
    own = {"Description": "A label of the person, or their answer to the question of this name."}
    named = {"participant": {"Description": "The id in the events, and in sourcedata."}}
    return dict.fromkeys(columns[1:], own) | named


def events(recording: ExportedRecording, columns: Sequence[str]) -> Sidecar:
    shown: Sidecar = {"SoftwareName": "caromlab"}
    if screen := recording.screen:
        shown |= {
            "ScreenDistance": screen.distance_cm / 100,
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": screen.size_px,
            "ScreenSize": [round(cm / 100, 6) for cm in (screen.width_cm, screen.height_cm)],
        }
    other = {"Description": "As in the table `trials` of caromlab's export."}
    described = {name: _EVENTS.get(name, other) for name in columns}
    return described | {"TaskName": recording.task or "x", "StimulusPresentation": shown}


def gaze(recording: ExportedRecording, eye: str, rate_hz: float) -> Sidecar:
    """BIDS allows `gaze-on-screen` only where the screen's size and distance are known."""
    place = {"Description": "On the screen, from its top left.", **_PIXELS}
    return {
        "PhysioType": "eyetrack",
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen" if recording.screen else "custom",
        "SamplingFrequency": rate_hz,
        "StartTime": 0,
        "TaskName": recording.task or "x",
        "GazeSource": recording.gaze_kind,
        "GazeSimulated": recording.gaze_simulated,
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "timestamp": {"Description": "The time since the first sample.", **_SECONDS},
        "x_coordinate": place,
        "y_coordinate": place,
        "pupil_size": {
            "Description": "The area or diameter, as the tracker was set.",
            "Units": "arbitrary",
        },
    }
