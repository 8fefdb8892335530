"""The web server: the page's own files, one WebSocket for each tab, and what can be saved."""

import asyncio
import functools
import json
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import resources

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from sunlit.errors import SceneError
from sunlit.viewer.board import Board
from sunlit.viewer.guard import Guard
from sunlit.viewer.session import Session

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_PICTURES = {"png": "image/png", "exr": "image/x-exr"}
_MAX_MESSAGE_BYTES = 1 << 16
_FRAMES_IN_FLIGHT = 2  # One is shown while the next travels.
_CLOSED_FOR_GOOD = 4000
_HEARTBEAT_SECONDS = 30
_FAREWELL_SECONDS = 1

# What aiohttp logs of a request may hold its address, and so the token.
_silent = logging.Logger("sunlit.viewer.http", logging.CRITICAL + 1)


@asynccontextmanager
async def serving(session: Session, guard: Guard, listener: socket.socket) -> AsyncIterator[None]:
    tabs: set[_Tab] = set()

    async def connect(request: web.Request) -> web.StreamResponse:
        tab = _Tab(session)
        await tab.socket.prepare(request)
        tabs.add(tab)
        try:
            await tab.run()
        finally:
            tabs.remove(tab)
        return tab.socket

    app = web.Application(middlewares=[_refusals, guard.check])
    app.on_response_prepare.append(guard.add_headers)
    routes: dict[str, Handler] = {"socket": connect, "python": functools.partial(_python, session)}
    routes |= {f"picture.{kind}": functools.partial(_picture, session, kind) for kind in _PICTURES}
    routes |= {name: functools.partial(_asset, *asset) for name, asset in _assets().items()}
    app.add_routes([web.get(f"/{{token}}/{name}", handler) for name, handler in routes.items()])
    runner = web.AppRunner(app, access_log=None, logger=_silent, shutdown_timeout=_FAREWELL_SECONDS)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await asyncio.gather(*(tab.socket.close(code=_CLOSED_FOR_GOOD) for tab in tabs))
        await runner.cleanup()


class _Tab:
    def __init__(self, session: Session) -> None:
        self.socket = web.WebSocketResponse(
            max_msg_size=_MAX_MESSAGE_BYTES, heartbeat=_HEARTBEAT_SECONDS, compress=False
        )
        self._session = session
        self._room = _FRAMES_IN_FLIGHT

    async def run(self) -> None:
        with self._session.board.reading() as news:
            sending = asyncio.create_task(self._send(self._session.board, news))
            try:
                async for message in self.socket:
                    if message.type is WSMsgType.TEXT:
                        await self._receive(message.data, news)
                    await asyncio.sleep(0)  # A flood of messages must leave room for the rest.
            finally:
                sending.cancel()

    async def _receive(self, text: str, news: asyncio.Event) -> None:
        try:
            match json.loads(text):
                case {"type": "shown"}:
                    self._room = min(self._room + 1, _FRAMES_IN_FLIGHT)
                    news.set()
                case dict(message):
                    self._session.receive(message)
                case _:
                    raise SceneError("a message must be an object")
        except (ValueError, ArithmeticError, RecursionError) as error:
            await self.socket.send_json({"refusal": str(error)})

    async def _send(self, board: Board, news: asyncio.Event) -> None:
        sent: dict[str, str] = {}
        frame = b""
        with suppress(ConnectionError):
            while await news.wait():
                news.clear()
                if self._room and board.frame is not frame:
                    frame = board.frame
                    self._room -= 1
                    await self.socket.send_bytes(frame)
                parts = {name: text for name, text in board.parts.items() if sent.get(name) != text}
                sent |= parts
                if parts:
                    members = ", ".join(f'"{name}": {text}' for name, text in parts.items())
                    await self.socket.send_str(f"{{{members}}}")


@web.middleware
async def _refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (SceneError, OSError) as error:
        raise web.HTTPConflict(text=str(error)) from None


def _assets() -> dict[str, tuple[bytes, str]]:
    """Read once, so that no request ever leads to a file."""
    files = resources.files("sunlit.viewer").joinpath("page").iterdir()
    kinds = ((each, _TYPES.get(each.name.rpartition(".")[2])) for each in files)
    return {
        each.name.removesuffix("index.html"): (each.read_bytes(), kind)
        for each, kind in kinds
        if kind
    }


async def _asset(body: bytes, kind: str, _: web.Request) -> web.StreamResponse:
    return web.Response(body=body, content_type=kind, charset="utf-8")


async def _python(session: Session, _: web.Request) -> web.StreamResponse:
    return web.Response(text=session.python())


async def _picture(session: Session, kind: str, _: web.Request) -> web.StreamResponse:
    return web.Response(body=await session.picture(kind), content_type=_PICTURES[kind])
