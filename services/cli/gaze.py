"""`caromlab gaze`."""

from pathlib import Path
from typing import Literal

import msgspec
from cyclopts import App

from caromlab.services.cli.output import Json, print_fields

gaze = App(name="gaze", result_action="return_value")


@gaze.command
def info(
    file: Path,
    /,
    *,
    stream: str = "",
    preset: Literal["eyelink-app"] | None = None,
    json: Json = False,
) -> None:
    """Count the samples and events in an eye-tracker file.

    Parameters
    ----------
    file
        An ASC, EDF or XDF file.
    stream
        The name of an XDF file's gaze stream, if it has several.
    preset
        The program that sent an XDF file's gaze stream, if the stream does not describe itself.
    """
    from caromlab.streaming.gaze.files import gaze_info
    from caromlab.streaming.lsl.settings import GazeInlet

    fields = msgspec.structs.asdict(gaze_info(file, GazeInlet(stream, preset or "")))
    if not json:
        for number, found in enumerate(fields.pop("streams"), 1):
            fields[f"stream {number}"] = "{name!r}, type {type!r}, {samples} samples".format(
                **found
            )
        fields["screen_px"] = " x ".join(map(str, fields["screen_px"] or ())) or "not given"
        fields["eye"] = fields["eye"] or "no gaze stream"
    print_fields(fields, json)
