"""`caromlab replay`."""

import contextlib
from pathlib import Path

from caromlab.services.cli.monitor import Port
from caromlab.services.cli.output import Flag


def replay(
    file: Path, /, *, trial: int | None = None, port: Port = 5770, headless: Flag = False
) -> None:
    """Review a recording in the browser, or play a recording or a gaze file as a live stream.

    Parameters
    ----------
    file
        A recording, or an ASC, EDF or XDF file.
    trial
        The trial to start from, numbered as in the `trial` column of an export.
    port
        The port at which clients can receive the replayed messages. 0 takes any free port.
    headless
        Play once to the end and stop, without opening a browser or waiting for one.
    """
    from caromlab.services.records.replay import replay_file
    from caromlab.services.runtime.monitor.launch import announce

    def on_ready(address: str, url: str | None) -> None:
        print(f"Replaying {file} at {address}. Ctrl-C ends it.", flush=True)
        if url:
            announce(url, browser=not headless)

    with contextlib.suppress(KeyboardInterrupt):
        replay_file(file, trial=trial, port=port, review=not headless, on_ready=on_ready)
