"""`caromlab gaze`."""

from pathlib import Path

import msgspec
from cyclopts import App

from caromlab.services.cli.output import Json, print_fields, print_json

gaze = App(
    name="gaze",
    help="Inspect eye-tracker files, or fetch one from the tracker.",
    result_action="return_value",
)

_EVENT_FIELDS = (
    *("kind", "eye", "start_s", "end_s"),
    *("x_px", "y_px", "end_x_px", "end_y_px", "detected_by"),
)


@gaze.command
def info(file: Path, /, *, stream: str = "", json: Json = False) -> None:
    """Count the samples and events in an eye-tracker file.

    Parameters
    ----------
    file
        An ASC, EDF or XDF file.
    stream
        The name or source id of the stream to read, if an XDF file has several gaze streams.
    """
    from caromlab.streaming.gaze.channels import GazeInlet
    from caromlab.streaming.gaze.files import gaze_info

    fields = msgspec.structs.asdict(gaze_info(file, GazeInlet(stream)))
    if not json:
        for number, found in enumerate(fields.pop("streams"), 1):
            fields[f"stream {number}"] = "{name!r}, type {type!r}, {samples} samples".format(
                **found
            )
        fields["screen_px"] = " x ".join(map(str, fields["screen_px"] or ())) or None
        fields["other_rates_hz"] = ", ".join(f"{rate:g}" for rate in fields["other_rates_hz"])
        fields = {k: "not known" if v is None else v for k, v in fields.items() if v != ""}
    print_fields(fields, json)


@gaze.command
def events(file: Path, /, *, px_per_deg: float, json: Json = False) -> None:
    """List the events in an EyeLink's file, with smooth pursuit cut out of its fixations.

    Parameters
    ----------
    file
        An ASC or EDF file.
    px_per_deg
        The number of pixels in one degree of visual angle, at the centre of the screen.
    """
    from caromlab.streaming.gaze.files import read_gaze

    found = read_gaze(file).events_with_pursuit(px_per_deg)
    if json:
        print_json([{name: getattr(event, name) for name in _EVENT_FIELDS} for event in found])
    else:
        print(*_EVENT_FIELDS, sep="\t")
        for event in found:
            values = (getattr(event, name) for name in _EVENT_FIELDS)
            print(*(round(v, 4) if isinstance(v, float) else v for v in values), sep="\t")


@gaze.command
def fetch(recording: Path, /, *, address: str = "", json: Json = False) -> int:
    """Copy a session's files from the tracker, if that failed when the session ended.

    This takes over the tracker, so do not run it during another session.

    Parameters
    ----------
    recording
        The session's recording. The files and the pictures of the scenes are put beside it.
    address
        The tracker's address, if it has changed since the session.
    """
    from caromlab.services.runtime.tracking.files import fetch_files, write_backdrops
    from caromlab.streaming.errors import StreamingError

    files = list(fetch_files(recording, address))
    if not files:
        raise StreamingError(f"{recording}: no tracker of this session kept a file of its own")
    write_backdrops(recording)
    if json:
        print_json([{"name": f.name, "path": str(f.path), "problem": f.problem} for f in files])
    else:
        print_fields(
            {f.name: f"not fetched: {f.problem}" if f.problem else f.path for f in files}, False
        )
    return int(any(file.problem for file in files))
