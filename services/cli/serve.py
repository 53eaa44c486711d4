"""`caromlab serve`."""

import contextlib
from pathlib import Path

from caromlab.envs.errors import InputError
from caromlab.services.cli import session_options as options
from caromlab.services.cli.monitor import Port
from caromlab.services.cli.output import Flag


def serve(
    rig: Path | None = None,
    *,
    task: options.Task | None = None,
    models: options.Models = (),
    participant: str | None = None,
    out: options.Out = None,
    resume: Flag = False,
    port: Port | None = None,
    listen: str | None = None,
    key: Path | None = None,
    headless: Flag = False,
) -> None:
    """Run the hub, the models and the monitor beside your own experiment, until Ctrl-C.

    Parameters
    ----------
    rig
        A rig file, for its task, screen, tracker, LSL and models.
    task
        Without a rig: the first of the choices if not given.
    participant
        A coded id, stored in the recording: "anonymous" if not given.
    resume
        Add to the recording that --out names. It keeps its id, task and screen.
    port
        The hub's port: the rig's, or else 5770. 0 takes any that is free.
    listen
        The hub's address. Any but 127.0.0.1 needs a key.
    key
        A key file, from `caromlab key`.
    headless
        Open no browser.
    """
    from caromlab.services.live.default_rigs import serve_rig
    from caromlab.services.live.session import serving
    from caromlab.services.live.setup import fresh_path

    if resume and not out:
        raise InputError("--resume needs --out, to name the recording")
    settings = serve_rig(rig, task, models, port, listen, key, out if resume else None)
    recording = out or fresh_path(f"serve-{settings.task}")
    with serving(settings, participant, recording, resume=resume, browser=not headless) as live:
        options.print_places(live)
        with contextlib.suppress(KeyboardInterrupt):
            live.supervisor.wait()
    print(f"The session is in {recording}")
