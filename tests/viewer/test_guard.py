"""Who may reach a viewer, and what they can make it do."""

import json
import logging
import socket
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import pytest

import sunlit
from support.viewing import converse, get, part

NAMES = "", "main.js", "style.css", "python", "picture.png", "picture.exr", "socket", "nothing"
STILL = {"type": "move", "turn": 0, "tilt": 0, "right": 0, "down": 0, "zoom": 0}


def test_it_listens_on_loopback_with_a_token_of_its_own(viewer):
    with sunlit.view("scene.xml", block=False, browser=False, device="cpu") as other:
        first, second = urlsplit(viewer.url), urlsplit(other.url)
        assert first.hostname == "127.0.0.1"
        assert len(first.path) > 32
        assert get(viewer.url, second.path).status == 403


def test_nothing_is_served_without_the_token(viewer):
    token = urlsplit(viewer.url).path.strip("/")
    for key in "", "x", token[:-1], f"{token}0", token.upper(), "%ff", f"x/../{token}":
        for name in NAMES:
            reply = get(viewer.url, f"/{key}/{name}".replace("//", "/"))
            assert (reply.status, token.encode() in reply.body) == (403, False)
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        converse(viewer.url.replace(token, "x" * len(token)), None)
    assert get(viewer.url, f"/{token}").getheader("Location") == f"/{token}/"


def test_other_origins_and_other_host_names_are_refused(viewer):
    port = urlsplit(viewer.url).port
    for origin in "null", "http://example.test", f"http://127.0.0.1:{port + 1}":
        assert get(viewer.url, Origin=origin).status == 403
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            converse(viewer.url, None, origin=origin)
    assert get(f"{viewer.url}python", Sec_Fetch_Site="same-site").status == 403
    for name in "example.test", "localhost.example.test", "127.0.0.1.example.test", "[":
        host = f"{name}:{port}"
        assert get(viewer.url, Host=host, Origin=f"http://{host}").status in (400, 403)
    for host in "localhost:9", "[::1]:9", f"127.0.0.1:{port}":
        assert get(viewer.url, Host=host, Origin=f"http://{host}").status == 200


def test_no_file_is_served_by_name(viewer):
    own = urlsplit(viewer.url).path
    here = str(Path("scene.xml").absolute())
    for name in "scene.xml", here, "../server.py", "%2e%2e/server.py", "..%2fguard.py", "page/":
        assert get(viewer.url, own + name).status == 404


def test_the_token_is_not_passed_on_or_logged(viewer, caplog):
    caplog.set_level(logging.DEBUG)
    parts = urlsplit(viewer.url)
    reply = get(viewer.url)
    assert reply.getheader("Referrer-Policy") == "no-referrer"
    assert reply.getheader("Set-Cookie") is None
    policy = reply.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    with socket.create_connection((parts.hostname, parts.port)) as connection:
        connection.sendall(f"GET {parts.path} HTTP/9\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert parts.path.strip("/") not in caplog.text


def test_bad_messages_are_refused_and_change_nothing(viewer):
    viewer.scene = sunlit.Scene(viewer.scene.objects, viewer.scene.camera, (), sunlit.Environment())
    before = viewer.python
    sky = {"type": "edit", "target": ["environment", "", 0], "path": ["radiance"]}
    size = {"type": "edit", "target": ["camera", "", 0], "path": ["width"]}
    messages = [
        *([], 5, None, {}, {"type": []}, {"type": "save", "path": "out.png"}, {"type": "move"}),
        *(STILL | {"zoom": each} for each in (float("nan"), 1e300, 10**400, "1", [1])),
        *({"type": "select", "index": each} for each in (-1, 3, 0.5, "ball")),
        {"type": "pick", "x": 2, "y": 0},
        *(sky | {"value": each} for each in ("floor.obj", ["1", "1", "1"], [1, 1], [-1, 0, 0], {})),
        *(sky | {"path": each, "value": 1} for each in (["__class__"], ["radiance", "source"], 1)),
        *(size | {"value": each} for each in (0, 60000, 1.5, None)),
        size | {"target": {"a": 1}, "type": "revert"},
    ]

    async def talk(connection):
        for text in "{", "[" * 50_000, *map(json.dumps, messages):
            await connection.send_str(text)
            assert await part(connection, "refusal"), text
        await connection.send_bytes(b"\0")
        await connection.send_str(" " * (1 << 20))
        async for _ in connection:
            pass

    converse(viewer.url, talk)
    assert viewer.python == before
    assert get(f"{viewer.url}picture.png").body.startswith(b"\x89PNG")


def test_a_page_that_does_not_keep_up_gets_no_backlog(viewer):
    async def talk(connection):
        frames = 0
        for width in 40, 41, 42, 43:
            target = {"target": ["camera", "", 0], "path": ["width"]}
            await connection.send_json({"type": "edit", "value": width} | target)
            async for message in connection:
                frames += message.type is aiohttp.WSMsgType.BINARY
                if isinstance(message.data, str) and f"spp \\u00b7 {width} " in message.data:
                    break
        return frames

    assert converse(viewer.url, talk) == 2
