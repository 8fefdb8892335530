"""Keeping other users of the machine, and other web pages, away from a viewer.

The token is the first part of every path. So the page's relative addresses carry it, and no cookie
is needed, which a browser would also send to the machine's other ports.
"""

import ipaddress
import secrets
import socket
import time

from aiohttp import web
from aiohttp.typedefs import Handler

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TICKET_SECONDS = 60
_NO_TOKEN = (
    "This is not the viewer's whole address. Open the one that Sunlit printed.\n"
    "In a notebook, a viewer's frame opens only once: show the viewer again.\n"
)


class Guard:
    def __init__(self, host: str, is_loopback: bool) -> None:
        self.token = _secret()
        self._tickets: dict[str, float] = {}  # With the times at which they lapse.
        self._may_be_framed = False
        self._names = {"localhost", host.lower()}
        if not is_loopback:
            own = socket.gethostname().lower()
            self._names |= {own, f"{own}.local", socket.getfqdn().lower()}

    def new_ticket(self) -> str:
        """It stands for the token once, in a frame. Others may read a saved notebook."""
        self._may_be_framed = True
        ticket = _secret()
        self._tickets[ticket] = time.monotonic() + _TICKET_SECONDS
        return ticket

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        key, slash, name = request.rel_url.raw_path[1:].partition("/")
        is_page = not name
        if not self._is_for_us(request):
            raise web.HTTPForbidden(text="The viewer does not go by this host name.\n")
        if not _is_from_us(request, is_page):
            raise web.HTTPForbidden(text="The viewer takes no requests from other pages.\n")
        if _is_same(key, self.token) and slash:
            return await handler(request)
        if is_page and (_is_same(key, self.token) or self._redeem(key)):
            raise web.HTTPSeeOther(f"/{self.token}/")
        raise web.HTTPForbidden(text=_NO_TOKEN)

    async def add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        framing = "" if self._may_be_framed else "; frame-ancestors 'none'"
        response.headers.update(_HEADERS | {"Content-Security-Policy": _POLICY + framing})

    def _redeem(self, key: str) -> bool:
        found = [each for each in [*self._tickets] if _is_same(key, each)]
        return any(self._tickets.pop(each) > time.monotonic() for each in found)

    def _is_for_us(self, request: web.Request) -> bool:
        """Another site can point its name at us, but not a number. A tunnel may change the port."""
        try:
            name = request.url.host or ""
            return name.lower() in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _is_from_us(request: web.Request, is_page: bool) -> bool:
    """Browsers say where a request is from. A link to the page itself may be anywhere."""
    if request.headers.get("Origin", f"http://{request.host}") != f"http://{request.host}":
        return False
    is_link = is_page and request.headers.get("Sec-Fetch-Mode") == "navigate"
    return is_link or request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")


def _secret() -> str:
    return secrets.token_hex(20)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
