"""`caromlab replay`."""

import contextlib
from pathlib import Path

from caromlab.services.cli.monitor import Port
from caromlab.services.cli.output import Flag


def replay(
    file: Path, /, *, trial: int | None = None, port: Port = 5770, headless: Flag = False
) -> None:
    """Review a recording in the browser, or play it or a gaze file as a live stream.

    Parameters
    ----------
    file
        A recording, or an ASC, EDF or XDF file.
    trial
        The trial of the recording to start from.
    port
        The hub's port; 0 takes any that is free.
    headless
        Open no browser and wait for none: play to the end, and stop.
    """
    from caromlab.services.records.replay import replay_file
    from caromlab.services.runtime.monitor.launch import announce

    def on_ready(address: str, url: str | None) -> None:
        print(f"Replaying {file} at {address}. Ctrl-C ends it.", flush=True)
        if url:
            announce(url, browser=not headless)

    with contextlib.suppress(KeyboardInterrupt):
        replay_file(file, trial=trial, port=port, review=not headless, on_ready=on_ready)
