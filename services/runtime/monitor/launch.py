"""Start the monitor as a process of a session."""

import threading
import webbrowser

import msgspec

from caromlab.services.rig.senders import MONITOR
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access
from caromlab.services.runtime.supervisor import Supervisor


class Monitor:
    """Starts the monitor's process without waiting for it. The token is never sent over the hub."""

    def __init__(
        self, supervisor: Supervisor, settings: MonitorSettings, controls: bool = True
    ) -> None:
        self._supervisor, self._access = supervisor, Access(settings, controls)
        supervisor.start(
            MONITOR, "caromlab.services.runtime.monitor.server:run_monitor", self._access
        )

    def url(self) -> str:
        """Wait until the page is served, and give the operator's link."""
        port = self._supervisor.wait_ready(MONITOR)[MONITOR]
        # A restarted worker is handed this object again, and open pages look for it on this port.
        self._access.settings = msgspec.structs.replace(self._access.settings, port=port)
        return self._access.url(port)


def open_browser(url: str) -> None:
    """Open the page without waiting. A new window may take the focus: open it before the task's."""
    threading.Thread(target=webbrowser.open, args=(url, 0, False), daemon=True).start()


def announce(url: str, browser: bool) -> None:
    """Print the link, and open it if asked."""
    print(f"Monitor: {url}", flush=True)
    if browser:
        open_browser(url)
