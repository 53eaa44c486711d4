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
    """Run the recorder, the models and the monitor beside your own experiment, until Ctrl-C.

    Your script connects to the hub, which is the process that passes messages on and records them.

    Parameters
    ----------
    rig
        A rig file. Its task, screen, tracker, LSL settings and models are used.
    task
        The task, if you give no rig file. The default is the first choice.
    participant
        The participant's id, which is stored in the recording. The default is "anonymous".
    resume
        Add to the recording that --out names. The recording keeps its id, task and screen.
    port
        The hub's port. The default is the rig's port, or else 5770. 0 takes any free port.
    listen
        The address that the hub listens on. Any address other than 127.0.0.1 needs --key.
    key
        A key file, which `caromlab key` writes.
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
