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
        The session's hub.
    key
        The session's key file, if it has one.
    port
        The page's port; 0 takes any that is free.
    listen
        The page's address. Beyond this machine, even looking needs the printed link.
    controls
        Offer pause, recalibrate, redo and abort to whoever has the printed link.
    """
    from caromlab.services.runtime.monitor.launch import announce
    from caromlab.services.runtime.monitor.server import watch

    watch(address, key, port, listen, controls, lambda url: announce(url, browser=not headless))
