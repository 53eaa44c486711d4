import asyncio
import http.client
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import aiohttp
import pytest

from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access
from caromlab.streaming.messages.task import Phase
from tests.streaming.test_outside_clients import hosts  # noqa: F401
from tests.support import collect

PAUSE = b'{"command": "pause"}'


class AsIfPublic(MonitorSettings, frozen=True):
    """The rules for listening beyond this machine, on a socket that does not."""

    is_local = False


def status(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as response:
        connection.close()
        return response.status


def test_only_the_runs_token_from_its_own_page_gives_a_command(bus, monitor):
    with monitor() as (url, access):
        own, host = f"/{access.token}/control", urlsplit(url).netloc
        assert status(url, "/") == 200
        assert status(url, "/control", PAUSE) == 403
        assert status(url, f"/{'0' * 32}/control", PAUSE) == 403
        assert status(url, own, PAUSE, Origin="http://example.invalid") == 403
        assert status(url, own, PAUSE, Origin="http://127.0.0.1:1") == 403
        assert (
            status(url, own, PAUSE, Host="example.invalid", Origin="http://example.invalid") == 403
        )
        assert status(url, "/stream", Origin="null") == 403
        for body in (b"", b"\xff", b'{"command": "format"}', b"[" * 1000):
            assert status(url, own, body) == 400
        assert status(url, own, b" " * 5000) == 413
        assert status(url, own, b'{"command": "redo", "t": -5}', Origin=f"http://{host}") == 204
        assert [(m.command, m.t > 0) for m in collect(bus.poll, 1)] == [("redo", True)]


def test_a_monitor_without_controls_takes_none(monitor):
    with monitor(controls=False) as (url, access):
        assert access.token not in url
        assert status(url, f"/{access.token}/control", PAUSE) == 403


def test_beyond_this_machine_everything_needs_a_token_and_a_viewer_cannot_steer(monitor):
    with monitor(AsIfPublic()) as (url, access):
        for path in ("/", "/main.js", "/stream", f"/{'0' * 32}/"):
            assert status(url, path) == 403
        for token in (access.token, access.viewer_token):
            assert status(url, f"/{token}/main.js") == 200
        assert status(url, f"/{access.viewer_token}/control", PAUSE) == 403


LAB = """
import sys
from caromlab.services.rig.settings import MonitorSettings
from caromlab.streaming.hub import running_hub
from tests.services.runtime.monitor.conftest import serving

settings = MonitorSettings(listen="0.0.0.0", port=5780)
for name in "ab":
    with running_hub(f"{name}.sqlite") as address, serving(address, settings) as (_, access):
        print(access.token, access.viewer_token, flush=True)
        sys.stdin.readline()
"""
DISPLAY = """
import http.client, sys
for token in sys.argv[1:]:
    command = ("POST", f"/{token}/control", '{"command": "pause"}')
    for request in (("GET", f"/{token}/?bare"), command):
        connection = http.client.HTTPConnection("10.77.0.1:5780")
        connection.request(*request)
        print(connection.getresponse().status)
"""


def test_on_a_fixed_port_another_host_keeps_its_view_but_not_its_controls(hosts, tmp_path):  # noqa: F811
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen(
        [*hosts[0], LAB], env=os.environ | {"HOME": str(tmp_path)}, **options
    ) as lab:
        try:
            old_operator, old_viewer = lab.stdout.readline().split()
            print(file=lab.stdin, flush=True)
            operator, _ = lab.stdout.readline().split()
            tokens = [old_viewer, old_operator, "0" * 32, operator]
            seen = subprocess.check_output([*hosts[1], DISPLAY, *tokens], text=True)
        finally:
            lab.kill()
    assert seen.split() == ["200", "403", *["403"] * 4, "200", "204"]


@pytest.mark.parametrize(
    ("host", "local", "public"),
    [
        ("localhost:80", True, True),
        ("127.0.0.1:9000", True, True),
        ("192.0.2.7:80", False, True),
        ("127.0.0.1.example.invalid", False, False),
        ("[", False, False),
        ("1.2", False, False),
        ("", False, False),
    ],
)
def test_host_names_that_are_not_ours_are_refused(host, local, public):
    assert Access(MonitorSettings(), True).is_own_host(host) is local
    assert Access(AsIfPublic(), True).is_own_host(host) is public


def test_a_stalled_browser_holds_up_no_one_and_then_skips_to_the_present(bus, monitor):
    async def until(browser, phase):
        while True:
            await browser.send_str("next")
            if (await browser.receive_json(timeout=60)).get("phase") == phase:
                return

    async def watch(url):
        async with aiohttp.ClientSession() as client:
            stalled, quick = [await client.ws_connect(f"{url}stream") for _ in range(2)]
            await stalled.send_str("next")
            await stalled.receive_json(timeout=60)
            for phase in map(str, range(10)):
                bus.send(Phase(name=phase))
                await until(quick, phase)
            await stalled.send_str("next")
            return await stalled.receive_json(timeout=60)

    with monitor() as (url, _), ThreadPoolExecutor() as thread:  # Playwright has this one's loop.
        assert thread.submit(asyncio.run, watch(url)).result()["phase"] == "9"


def test_a_port_that_is_taken_is_reported_in_one_line(bus, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, _, err = cli("monitor", bus.address, "--port", port, "--headless")
    assert (code, f"the monitor cannot listen on 127.0.0.1:{port}" in err) == (1, True)
