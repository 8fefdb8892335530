"""A small scene file for the viewer, and ways to talk to one without a browser."""

import asyncio
import http.client
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp

PATIENCE_SECONDS = 120
HOSTILE = """<img src=x onerror="window.pwned=1">'); import os #\\"""

SCENE = """<scene version="3.0.0">
  <default name="spp" value="20"/>
  <sensor type="perspective">
    <float name="fov" value="40"/>
    <transform name="to_world"><lookat origin="0, 2, 6" target="0, 1, 0" up="0, 1, 0"/></transform>
    <sampler type="independent"><integer name="sample_count" value="$spp"/></sampler>
    <film type="hdrfilm">
      <integer name="width" value="64"/><integer name="height" value="48"/>
    </film>
  </sensor>
  <bsdf type="diffuse" id="paint"><rgb name="reflectance" value="0.8, 0.05, 0.05"/></bsdf>
  <shape type="sphere" id="ball"><point name="center" y="1"/><ref id="paint"/></shape>
  <shape type="obj" id="floor"><string name="filename" value="floor.obj"/></shape>
  <shape type="rectangle">
    <transform name="to_world"><rotate x="1" angle="120"/><translate y="5" z="3"/></transform>
    <emitter type="area"><rgb name="radiance" value="20"/></emitter>
  </shape>
</scene>
"""
FLOOR = "v -4 0 4\nv 4 0 4\nv 4 0 -4\nv -4 0 -4\nf 1 2 3 4\n"


def scene_file():
    Path("floor.obj").write_text(FLOOR)
    Path("scene.xml").write_text(SCENE)
    return Path("scene.xml").absolute()


def save_by_renaming(path, text):
    draft = Path(f"{path}.draft")
    draft.write_text(text)
    os.replace(draft, path)  # noqa: PTH105


def eventually(condition, pause=time.sleep):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never came about"
        pause(0.05)
    return outcome


def get(url, path=None, **headers):
    """The reply to a request whose path is sent just as it is given."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE_SECONDS)
    try:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET", parts.path if path is None else path, headers=named)
        reply = connection.getresponse()
        reply.body = reply.read()
        return reply
    finally:
        connection.close()


def converse(url, talk, **options):
    """Run `talk(socket)`, as a page that is connected."""

    async def connect():
        async with (
            asyncio.timeout(PATIENCE_SECONDS),
            aiohttp.ClientSession() as client,
            client.ws_connect(f"{url}socket", **options) as connection,
        ):
            return await talk(connection)

    return asyncio.run(connect())


async def part(connection, name, is_wanted=lambda _: True):
    """The next such part of the state."""
    async for message in connection:
        parts = message.json() if message.type is aiohttp.WSMsgType.TEXT else {}
        if name in parts and is_wanted(parts[name]):
            return parts[name]
    raise AssertionError(f"the connection ended with no {name}")


class Tunnel:
    """Forwards another port to a viewer's, as SSH does."""

    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self.is_up = True
        self.url = f"http://localhost:{self._listener.getsockname()[1]}{urlsplit(url).path}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._ends.append(self._listener)
        self.cut()

    def cut(self):
        self.is_up = False
        while self._ends:
            with self._ends.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                self._ends.append(near)
                if not self.is_up:
                    self.cut()
                    continue
                self._ends.append(far := socket.create_connection(("127.0.0.1", self._port)))
                for pair in (near, far), (far, near):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
