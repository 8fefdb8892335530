"""What a script, a terminal and a notebook show while they wait."""

import contextlib
import os
import subprocess
import sys

import pytest
from jupyter_client.manager import run_kernel

import sunlit
from sunlit.rendering import progress_bars

SCENE = "sunlit.Scene(sunlit.Sphere(), environment=sunlit.Environment(1))"
HASTY = (
    "import sunlit; from sunlit.rendering import progress_bars; progress_bars._DELAY_SECONDS = 0\n"
)
LONG_RENDER = f"result = sunlit.render({SCENE}, width=16, time_limit=0.5, device='cpu')"


@pytest.fixture
def render(monkeypatch, capsys):
    def rendered(delay, **settings):
        monkeypatch.setattr(progress_bars, "_DELAY_SECONDS", delay)
        sunlit.render(eval(SCENE), width=16, time_limit=0.3, device="cpu", **settings)
        return capsys.readouterr()

    return rendered


def test_a_long_render_shows_its_progress_on_standard_error(render):
    shown = render(0)
    assert "%, " in shown.err
    assert not shown.out


@pytest.mark.parametrize(("delay", "progress"), [(600, None), (0, False), (0, lambda _: False)])
def test_nothing_is_shown_if_it_is_short_or_unwanted(render, delay, progress):
    assert "%" not in render(delay, progress=progress).err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_a_terminal_gets_a_bar():
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    command = [sys.executable, "-c", HASTY + LONG_RENDER]
    with subprocess.Popen(command, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while text := terminal.read(4096):
                shown += text
    assert process.returncode == 0
    assert "━" in shown.decode()


def test_a_notebook_is_told_of_a_compile_and_gets_a_bar(tmp_path):
    messages = []
    impatient = "from sunlit.compiler import notices; notices.PATIENCE_SECONDS = 0\n"
    with run_kernel(env=os.environ | {"SUNLIT_CACHE": str(tmp_path / "cache")}) as client:
        code = HASTY + impatient + LONG_RENDER
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=240)
    assert reply["content"]["status"] == "ok"
    contents = [message["content"] for message in messages]
    assert any("Compiling for this CPU" in each.get("text", "") for each in contents)
    pages = [each["data"].get("text/html", "") for each in contents if "data" in each]
    assert any("<progress" in page for page in pages)
    assert pages[-1] == ""
