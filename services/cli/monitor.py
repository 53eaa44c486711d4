"""`caromlab monitor`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from caromlab.services.cli.output import Flag

Port = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))]
Headless = Annotated[bool, Parameter(negative="", help="Open no browser.")]


def monitor(
    address: str = "127.0.0.1:5770",
    *,
    key: Path | None = None,
    port: Port = 0,
    listen: str = "127.0.0.1",
    controls: Flag = False,
    headless: Headless = False,
) -> None:
    """Show a running session in the browser, until Ctrl-C.

    Parameters
    ----------
    address
        The host and port of the session's hub, which the session prints as it starts.
    key
        The session's key file, if it has one.
    port
        The port of the web page. 0 takes any free port.
    listen
        The address that serves the web page. Other computers need the printed link to open it.
    controls
        Let anyone with the printed link pause, recalibrate, redo a trial and abort.
    """
    from caromlab.services.runtime.monitor.launch import announce
    from caromlab.services.runtime.monitor.server import watch

    watch(address, key, port, listen, controls, lambda url: announce(url, browser=not headless))
