import contextlib
import functools
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access
from caromlab.services.runtime.monitor.page_state import TOPICS
from caromlab.services.runtime.monitor.server import serve_monitor
from caromlab.streaming.bus import Bus
from caromlab.streaming.client import HubError
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.system import Control


@pytest.fixture
def bus(tmp_path):
    """The experiment's end of a new session. It hears the operator's commands."""
    with running_hub(tmp_path / "r.sqlite") as address, Bus(address, "test", [Control]) as bus:
        yield bus


@contextlib.contextmanager
def serving(address, settings=None, controls=True):
    """Serve a session's page from a thread, and give its link and its `Access`."""
    access = Access(settings or MonitorSettings(), controls)
    ports, stop = queue.Queue(), threading.Event()

    def run():
        with Bus(address, "monitor", TOPICS) as own:
            serve_monitor(own, access, ports.put, lambda: not stop.is_set())
            own.timeout_s = 0  # The hub may be gone.

    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(run)
        try:
            yield access.url(ports.get(timeout=60)), access
        finally:
            stop.set()
            with contextlib.suppress(HubError):
                served.result()


@pytest.fixture
def monitor(bus):
    """`with monitor() as (url, access)` serves the page of that session."""
    return functools.partial(serving, bus.address)


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or if it asks any other host for anything."""
    errors, hosts = [], set()
    expect.set_options(timeout=60_000)
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert (errors, hosts) == ([], {"127.0.0.1"})
