import contextlib
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access
from caromlab.services.runtime.monitor.page_state import TOPICS
from caromlab.services.runtime.monitor.server import serve_monitor
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.system import Control


@pytest.fixture
def bus(tmp_path):
    """The experiment's end of a new session. It hears the operator's commands."""
    with running_hub(tmp_path / "r.sqlite") as address, Bus(address, "test", [Control]) as bus:
        yield bus


@pytest.fixture
def monitor(bus):
    """`with monitor() as (url, access)` serves the page from a thread."""

    @contextlib.contextmanager
    def serve(settings=None, controls=True, access=None):
        access, ports, stop = (
            access or Access(settings or MonitorSettings(), controls),
            queue.Queue(),
            threading.Event(),
        )

        def run():
            with Bus(bus.address, "monitor", TOPICS, display=True) as own:
                serve_monitor(own, access, ports.put, lambda: not stop.is_set())

        with ThreadPoolExecutor(1) as pool:
            served = pool.submit(run)
            try:
                yield access.url(ports.get(timeout=60)), access
            finally:
                stop.set()
                served.result()

    return serve
