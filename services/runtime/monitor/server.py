"""Serve the page, stream the session to each browser, and pass the operator's commands on."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from caromlab.envs.errors import InputError
from caromlab.services.rig.senders import VIEWER
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access, page_path
from caromlab.services.runtime.monitor.page_state import TOPICS, PageState
from caromlab.services.runtime.monitor.scenes import load_scene
from caromlab.services.runtime.worker import Worker, settle
from caromlab.streaming.bus import Bus
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.system import Control

MAX_BROWSERS = 32

_FRAME_S = 1 / 30
_MAX_REQUEST_BYTES = 1024
_MAX_UNLOADED = 30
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


def run_monitor(worker: Worker, access: Access) -> None:
    """The monitor as a worker of a session."""
    settle(urgent=False)
    serve_monitor(worker.connect(TOPICS, display=True), access, worker.ready, worker.running)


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
        Bus(address, VIEWER, TOPICS, key=key, display=True) as bus,
        contextlib.suppress(KeyboardInterrupt),
    ):
        serve_monitor(bus, access, lambda port: on_url(access.url(port)), lambda: True)


def serve_monitor(
    bus: Bus, access: Access, ready: Callable[[int], None], running: Callable[[], bool]
) -> None:
    """Serve while `running()` holds. `bus` subscribes to `TOPICS`; `ready` is told the port."""
    listen, port = access.settings.listen, access.settings.port
    try:
        listener = socket.create_server((listen, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise StreamingError(f"the monitor cannot listen on {listen}:{port}: {reason}") from None
    with listener:
        ready(listener.getsockname()[1])
        asyncio.run(_Server(bus, access).run(listener, running))


class _Server:
    def __init__(self, bus: Bus, access: Access) -> None:
        self._bus, self._access = bus, access
        self._state, self._source = PageState(), bus.source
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
            async with asyncio.TaskGroup() as tasks:
                loading = tasks.create_task(self._load_scenes())
                while running():
                    self._follow()
                    await asyncio.sleep(_FRAME_S)
                loading.cancel()
            self._follow()  # So that pages are left showing how the session ended.
            await asyncio.sleep(_FRAME_S)
        finally:
            await runner.cleanup()

    def _follow(self) -> None:
        messages = self._bus.poll()
        if self._bus.source != self._source:  # Another session has taken this one's address.
            self._state, self._source = PageState(), self._bus.source
        self._state.update(messages, self._bus.now())
        self._tick.set()
        self._tick.clear()

    async def _load_scenes(self) -> None:
        """Load the newest scene first, on a thread.

        The first scene loads the physics. So this waits until someone looks, or until the trials
        that wait for their result would take much memory.
        """
        while not self._browsers and len(self._state.unloaded) <= _MAX_UNLOADED:
            await self._tick.wait()
        while True:
            while (state := self._state).unloaded:
                trial = state.unloaded.pop()
                state.show(trial, await asyncio.to_thread(load_scene, trial.scene))
            await self._tick.wait()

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
            asked = msgspec.json.decode(await request.read(), type=Control)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"Not a command: {error}") from None
        self._bus.send(Control(command=asked.command))
        return web.Response(status=204)

    async def _stream(self, request: web.Request) -> web.WebSocketResponse:
        """A browser asks for each frame, so a slow one gets fewer and nothing queues up for it."""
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
                    parts = self._state.parts() | {"rights": msgspec.json.encode(rights)}
                    news = {k: msgspec.Raw(v) for k, v in parts.items() if v != sent.get(k)}
                    await browser.send_frame(msgspec.json.encode(news), WSMsgType.TEXT)
                    sent = parts
        finally:
            self._browsers.discard(browser)
        return browser


def _token(request: web.Request) -> str:
    return request.match_info.get("token", "")
