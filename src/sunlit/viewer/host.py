"""A session and its server, on a thread and an event loop of their own."""

import asyncio
import ipaddress
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from sunlit.errors import SceneError
from sunlit.viewer.guard import Guard
from sunlit.viewer.server import serving
from sunlit.viewer.session import Session

T = TypeVar("T")


class Host:
    """`opened` and `ended` both hold any error of the first reading."""

    def __init__(self, session: Session, host: str, port: int) -> None:
        self.session = session
        self.opened: Future[None] = Future()
        self.ended: Future[None] = Future()
        listener = _listen(host, port)
        number, port, *_ = listener.getsockname()
        address = ipaddress.ip_address(number)
        name = socket.gethostname() if address.is_unspecified else host
        self.is_loopback = address.is_loopback
        if self.is_loopback:  # "localhost" may also stand for an address that another user holds.
            name = number
        self.origin = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        self.guard = Guard(host, self.is_loopback)
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._stopping = asyncio.Event()
        threading.Thread(None, self._run, "sunlit viewer", [listener], daemon=True).start()

    def call(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Do something on the loop, once the scene is read."""
        self.opened.result()
        if self.ended.done():
            raise SceneError("the viewer is closed")
        return asyncio.run_coroutine_threadsafe(work(), self._loop).result()

    def close(self) -> None:
        """This frees the port, and does not wait for a compile that is under way."""
        with suppress(RuntimeError):  # The loop has closed already.
            self._loop.call_soon_threadsafe(self._stopping.set)
        self.ended.exception()

    def _run(self, listener: socket.socket) -> None:
        with self._runner:
            try:
                self._runner.run(self._serve(listener))
            except BaseException as error:
                failure = error
                self.ended.set_exception(error)
            else:
                failure = SceneError("the viewer was closed before its scene was read")
                self.ended.set_result(None)
            if not self.opened.done():
                self.opened.set_exception(failure)

    async def _serve(self, listener: socket.socket) -> None:
        async with serving(self.session, self.guard, listener):
            running = asyncio.create_task(self.session.run(lambda: self.opened.set_result(None)))
            running.add_done_callback(lambda _: self._stopping.set())
            await self._stopping.wait()
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise OSError(f"cannot listen on {host!r}, port {port}: {reason}") from None
