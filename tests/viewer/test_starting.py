"""Starting and ending a viewer: from the command line, a script and a notebook."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from jupyter_client.manager import run_kernel

import sunlit
from sunlit.images.reading import read_pixels
from support import commands
from support.viewing import PATIENCE_SECONDS, converse, eventually, get, part, scene_file

posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals")


@contextmanager
def running(*arguments):
    """The process, and the address that it prints."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, *arguments], text=True, **pipes) as process:
        try:
            url = next(line.split()[-1] for line in process.stderr if "Viewing at" in line)
            converse(url, lambda connection: part(connection, "items"))
            yield process, url
        finally:
            process.kill()


async def widen(connection):
    edit = {"type": "edit", "target": ["camera", "", 0], "path": ["fov"], "value": 55}
    await connection.send_json(edit)
    await part(connection, "camera", lambda groups: groups[0]["controls"][0]["is_edited"])


def until_done(url):
    converse(url, lambda c: part(c, "status", lambda status: status["activity"] == "Done"))


@posix
def test_the_command_prints_its_edits_as_it_ends():
    with running("-m", "sunlit", "view", str(scene_file()), "--no-browser") as (process, url):
        converse(url, widen)
        process.send_signal(signal.SIGINT)
        names = {}
        exec(process.stdout.read(), names)
        assert names["scene"].camera.fov == 55


@posix
def test_the_command_shows_what_render_writes_and_ends_at_ctrl_c():
    options = [str(scene_file()), "-D", "spp=3", "-w", "32", "--env", "1,1,2", "--device", "cpu"]
    options += ["--env-rotation", "10", "--exposure", "-1", "--look-from", "2,2,5", "--seed", "4"]
    commands.sunlit("render", *options, "-o", "expected.png", "-o", "expected.exr")
    with running("-m", "sunlit", "view", *options, "--no-browser") as (process, url):
        until_done(url)
        assert get(f"{url}picture.png").body == Path("expected.png").read_bytes()
        names = {}
        exec(get(f"{url}python").body, names)
        copied = sunlit.render(names["scene"], device="cpu").rgb
        # Where a scene's own camera stands has a say in how its coordinates are rounded.
        assert copied == pytest.approx(read_pixels(Path("expected.exr")), abs=1e-5)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
        assert "Traceback" not in process.stderr.read()
        assert not process.stdout.read()


def test_a_missing_scene_and_a_taken_port_are_plain_errors(viewer):
    assert "missing.xml" in commands.sunlit("view", "missing.xml", "--no-browser", status=2).stderr
    taken = urlsplit(viewer.url).port
    assert "cannot listen" in commands.sunlit("view", "scene.xml", "--port", taken, status=1).stderr
    with pytest.raises(TypeError, match="unknown setting"):
        sunlit.view(viewer.scene, browser=False, sp=4)


def test_it_takes_a_figure_s_settings():
    style = {"ground": True, "environment": "soft", "background": "steelblue", "view": "agx"}
    with sunlit.view(sunlit.Box(), block=False, browser=False, width=32, spp=1, **style) as viewer:
        assert (viewer.scene.ground, viewer.scene.environment) == (True, "soft")
        Path("got.png").write_bytes(get(f"{viewer.url}picture.png").body)
    assert read_pixels(Path("got.png"))[0, 0].tolist() == [70, 130, 180]


def test_a_script_that_fails_at_once_shows_only_its_own_lines():
    Path("look.py").write_text("\n1 / 0")
    said = commands.sunlit("view", "look.py", "--no-browser", status=2).stderr
    assert re.findall(r'File ".*?(\w+.py)", line (\d+)', said) == [("look.py", "2")]
    assert "ZeroDivisionError" in said


def test_the_command_runs_a_script_again_when_it_or_its_module_is_saved():
    scene_file()
    Path("kit").mkdir()
    sizes = Path("kit/sizes.py")
    sizes.write_text("WIDTH = 21")
    Path("look.py").write_text(
        "import sunlit\nfrom kit import sizes\n"
        "sunlit.view(sunlit.load('scene.xml').edit('camera', width=sizes.WIDTH))\n"
        "raise SystemExit('not reached')"
    )
    with running("-m", "sunlit", "view", "look.py", "--no-browser", "--device=cpu") as (_, url):
        assert b"width=21" in get(f"{url}python").body
        sizes.write_text("\nWIDTH = 1 / 0")
        error = converse(url, lambda connection: part(connection, "error", bool))
        assert re.search(r'sizes.py", line 2.*ZeroDivisionError', error["text"], re.S)
        assert "runpy" not in error["text"]
        sizes.write_text("WIDTH = 22")
        eventually(lambda: b"width=22" in get(f"{url}python").body)
        Path("kit/new.py").write_text("WIDTH = (")
        sizes.write_text("from kit.new import WIDTH")
        converse(url, lambda connection: part(connection, "error", bool))
        Path("kit/new.py").write_text("WIDTH = 23")
        eventually(lambda: b"width=23" in get(f"{url}python").body)


@posix
def test_a_script_waits_until_ctrl_c_and_then_has_the_edited_scene():
    scene_file()
    program = (
        "import signal, sunlit; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "print(sunlit.view(sunlit.load('scene.xml'), browser=False, device='cpu').scene.camera.fov)"
    )

    with running("-c", program) as (process, url):
        converse(url, widen)
        until_done(url)
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE_SECONDS), process.stdout.read()) == (0, "55.0\n")


def test_a_scripts_own_shader_is_renewed_and_the_script_is_not_run_again():
    script = """import sys, sunlit, sunlit.shading
print("running")
@sunlit.material
def paint(at: sunlit.Point, level: sunlit.shading.Fraction = 0.25):
    return sunlit.shading.diffuse(level)
scene = sunlit.Scene(sunlit.Sphere(material=paint()), spp=2**24)
sunlit.view(scene, browser=False, block=False, width=16, device="cpu")
sys.stdin.read()
"""
    Path("look.py").write_text(script)

    async def level(connection):
        await connection.send_json({"type": "select", "index": 0})
        [control, *_] = (await part(connection, "selection", bool))[-1]["controls"]
        return control["label"], control["value"], control["low"], control["high"]

    with running("look.py") as (process, url):
        assert converse(url, level) == ("Level", 0.25, 0, 1)
        Path("look.py").write_text(script.replace("0.25", "0.75"))
        eventually(lambda: converse(url, level)[1] == 0.75)
        converse(url, lambda c: part(c, "status", lambda status: "spp" in status["figures"]))
        process.stdin.close()  # It ends in the middle of a render.
        assert (process.wait(PATIENCE_SECONDS), process.stdout.read()) == (0, "running\n")
        assert "rror" not in process.stderr.read()


def test_a_notebook_shows_it_once_and_goes_on(monkeypatch, tmp_path):
    scene_file()
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))

    def run(cell):
        outputs = []
        reply = client.execute_interactive(
            cell, output_hook=outputs.append, timeout=PATIENCE_SECONDS
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return [each["content"]["data"] for each in outputs if "data" in each["content"]]

    with run_kernel() as client:
        [shown] = run("import sunlit\nviewer = sunlit.view('scene.xml', device='cpu')\nviewer")
        frame = re.search('src="(.*?)"', shown["text/html"])[1]
        url = frame.rsplit("/", 1)[0] + get(frame).getheader("Location")
        assert urlsplit(url).path.strip("/") not in str(shown)
        run("import asyncio\nawait asyncio.sleep(0)\nviewer.scene = viewer.scene.remove('ball')")
        assert len(converse(url, lambda connection: part(connection, "items"))) == 2
        assert len(run("viewer")) == 1
        run("viewer.close()\nassert len(viewer.scene.objects) == 2")
        with pytest.raises(ConnectionRefusedError):
            get(url)


def test_a_scene_that_cannot_be_shown_leaves_the_last(viewer):
    with pytest.raises(sunlit.SceneError, match=r"missing\.png"):
        viewer.scene = viewer.scene.edit("paint", albedo=sunlit.ImageTexture("missing.png"))
    assert viewer.scene.find("paint").albedo[0] == pytest.approx(0.8)
    assert get(f"{viewer.url}picture.png").status == 200


def test_rendering_does_not_import_the_server():
    program = "import sys, sunlit, sunlit.cli; sunlit.view; print('aiohttp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
