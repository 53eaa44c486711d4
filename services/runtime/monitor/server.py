"""Serve the page, stream the session to each browser, and pass the operator's commands on."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import PurePath
from typing import Protocol

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from caromlab.envs.errors import InputError
from caromlab.services.rig.senders import VIEWER
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access, page_path
from caromlab.services.runtime.monitor.live_feed import LiveFeed
from caromlab.services.runtime.monitor.page_state import TOPICS
from caromlab.services.runtime.worker import Worker, settle
from caromlab.streaming.bus import Bus
from caromlab.streaming.errors import StreamingError

MAX_BROWSERS = 32

_FRAME_S = 1 / 30
_LAST_FRAMES = 8
_MAX_REQUEST_BYTES = 1024
# Not from `mimetypes`: on Windows the registry may call JavaScript plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class PageFeed(Protocol):
    """What a page shows and steers: a running session, or a recording."""

    period_s: float
    """How often `follow` is called."""

    def follow(self, watched: bool) -> None:
        """Keep up with the present. `watched` says whether any page is open."""

    def parts(self) -> dict[str, bytes]:
        """Return the page's parts, as `PageState.parts` does."""

    def command(self, request: bytes) -> None:
        """Carry out a page's command, or raise a ValueError."""


def run_monitor(worker: Worker, access: Access) -> None:
    """The monitor as a worker of a session."""
    settle(urgent=False)
    serve_monitor(worker.connect(TOPICS), access, worker.ready, worker.running)


def watch(
    address: str,
    key: os.PathLike[str] | None,
    port: int,
    listen: str,
    controls: bool,
    on_url: Callable[[str], None],
) -> None:
    """Serve the page for a session that is already running, until Ctrl-C."""
    try:
        access = Access(MonitorSettings(port=port, listen=listen), controls)
    except ValueError as error:
        raise InputError(str(error)) from None
    with (
        Bus(address, VIEWER, TOPICS, key=key) as bus,
        contextlib.suppress(KeyboardInterrupt),
    ):
        serve_monitor(bus, access, lambda port: on_url(access.url(port)), lambda: True)


def serve_monitor(
    bus: Bus, access: Access, ready: Callable[[int], None], running: Callable[[], bool]
) -> None:
    """Serve the page for the session on a bus, which subscribes to `TOPICS`."""
    with ThreadPoolExecutor(1) as loader:
        serve_page(LiveFeed(bus, loader), access, ready, running)


def serve_page(
    feed: PageFeed, access: Access, ready: Callable[[int], None], running: Callable[[], bool]
) -> None:
    """Serve while `running()` holds. `ready` is told the port."""
    listen, port = access.settings.listen, access.settings.port
    try:
        listener = socket.create_server((listen, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise StreamingError(f"the monitor cannot listen on {listen}:{port}: {reason}") from None
    with listener:
        ready(listener.getsockname()[1])
        asyncio.run(_Server(feed, access).run(listener, running))


class _Server:
    def __init__(self, feed: PageFeed, access: Access) -> None:
        self._feed, self._access = feed, access
        self._tick = asyncio.Event()
        self._browsers: set[web.WebSocketResponse] = set()
        static = files(__package__) / "static"
        self._files = {file.name: file.read_bytes() for file in static.iterdir() if file.is_file()}

    async def run(self, listener: socket.socket, running: Callable[[], bool]) -> None:
        app = web.Application(middlewares=[self._guard], client_max_size=_MAX_REQUEST_BYTES)
        for prefix in ("", "/{token:[0-9a-f]{32}}"):
            app.router.add_get(f"{prefix}/stream", self._stream)
            app.router.add_post(f"{prefix}/control", self._control)
            app.router.add_get(prefix + "/{file:[a-z.]*}", self._file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        try:
            frames = asyncio.create_task(self._mark_frames())
            while running():
                self._feed.follow(bool(self._browsers))
                await asyncio.sleep(self._feed.period_s)
            for _ in range(_LAST_FRAMES):  # So that pages are left showing how the session ended.
                self._feed.follow(bool(self._browsers))
                await asyncio.sleep(_FRAME_S * bool(self._browsers))
            frames.cancel()
        finally:
            await runner.cleanup()

    async def _mark_frames(self) -> None:
        while True:
            await asyncio.sleep(_FRAME_S)
            self._tick.set()
            self._tick.clear()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not self._access.is_own_host(host):
            raise web.HTTPForbidden(text="Open the monitor by the address that was printed.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Another site's page may not use the monitor.")
        if not self._access.may_view(_token(request)):
            raise web.HTTPForbidden(text="This needs the whole link that the session printed.")
        return await handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info["file"] or "index.html"
        if name not in self._files:
            raise web.HTTPNotFound
        kind = _TYPES[PurePath(name).suffix]
        return web.Response(body=self._files[name], content_type=kind, headers=_HEADERS)

    async def _control(self, request: web.Request) -> web.Response:
        if not self._access.may_control(_token(request)):
            raise web.HTTPForbidden(text="Controls need the link that this run printed.")
        try:
            self._feed.command(await request.read())
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"Not a command: {error}") from None
        return web.Response(status=204)

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        """Send a frame only when the browser asks, so that nothing queues up for a slow one."""
        if len(self._browsers) >= MAX_BROWSERS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_BROWSERS} pages are open already.")
        browser = web.WebSocketResponse(
            heartbeat=20, compress=False, max_msg_size=_MAX_REQUEST_BYTES, timeout=0.1
        )
        rights = {
            "controls": self._access.may_control(_token(request)),
            "viewer_path": page_path(self._access.viewer_token),
        }
        self._browsers.add(browser)
        try:
            await browser.prepare(request)
            sent: dict[str, bytes] = {}
            with contextlib.suppress(ConnectionError):
                async for _ in browser:
                    await self._tick.wait()
                    parts = self._feed.parts() | {"rights": msgspec.json.encode(rights)}
                    news = {k: msgspec.Raw(v) for k, v in parts.items() if v != sent.get(k)}
                    await browser.send_frame(msgspec.json.encode(news), WSMsgType.TEXT)
                    sent = parts
        except ConnectionError:  # The page gave up while this process hung.
            return web.Response()
        finally:
            self._browsers.discard(browser)
        return browser


def _token(request: web.Request) -> str:
    return request.match_info.get("token", "")
