"""Shaders that are renewed from their saved files."""

import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit.images.reading import read_image
from sunlit.rendering.live import LiveRenderer
from sunlit.viewer.reloading import Reloader
from support.viewing import converse, eventually, get, part, save_by_renaming

HEAD = """\
import sunlit
from sunlit import Diffuse, Point, Scene, Sphere
"""
LOOK = f"""{HEAD}
print("top")

def level():
    print("level")
    return 0.5

LEVEL = level()
GAIN = 1.0

def dim(x):
    return x * GAIN

@sunlit.texture
def shade(at: Point, tint: float = 1.0, extra: float = 1.0):
    return dim(LEVEL + 0 * at.uv.x) * tint * extra

scene = Scene(Sphere(material=Diffuse(shade(extra=0.5))), environment=sunlit.Environment())
"""


@pytest.fixture(autouse=True)
def importable(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    known = {*sys.modules}
    yield
    for name in sys.modules.keys() - known:
        if name.startswith(("look", "kit")):
            del sys.modules[name]


def imported(text):
    Path("look.py").write_text(text)
    return importlib.import_module("look")


def albedo(scene):
    result = sunlit.render(
        scene, width=8, spp=1, passes="albedo", integrator="path_mis", device="cpu"
    )
    return pytest.approx(float(result.passes["albedo"].max()), abs=1e-6)


def error_with(viewer, text):
    def has_it(error):
        return error and text in error["text"]

    return converse(viewer.url, lambda connection: part(connection, "error", has_it))["text"]


def test_only_definitions_are_run_again(capsys):
    module = imported(LOOK)
    reloader = Reloader(module.scene)
    assert reloader.scene() is module.scene
    changed = LOOK.replace("GAIN = 1.0", "GAIN = 0.5").replace("tint: float = 1.0", "tint=0.8")
    Path("look.py").write_text(changed)
    assert albedo(reloader.scene()) == 0.1
    assert capsys.readouterr().out.split() == ["top", "level"]
    assert (module.GAIN, albedo(module.scene)) == (1, 0.25)

    Path("look.py").write_text(LOOK.replace("return 0.5", "return 0.2"))
    assert albedo(reloader.scene()) == 0.1
    assert capsys.readouterr().out.split() == ["level"]
    Path("look.py").write_text(LOOK.replace("def shade", "def other"))
    with pytest.raises(sunlit.SceneError, match="no longer has the shader shade"):
        reloader.scene()


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("from kit.tones import tone", "tone"),
        ("from kit import tone", "tone"),
        ("from kit import tones", "tones.tone"),
        ("import kit.tones", "kit.tones.tone"),
    ],
)
def test_a_helper_in_another_file_and_a_shader_in_a_function(statement, name):
    Path("kit").mkdir()
    Path("kit/__init__.py").write_text("from .tones import tone")
    Path("kit/tones.py").write_text("def tone():\n    return 0.5")
    module = imported(f"""{HEAD}{statement}
def make(factor):
    @sunlit.texture
    def shade(at: Point):
        return {name}() * factor
    return Scene(Sphere(material=Diffuse(shade())), environment=sunlit.Environment())
""")
    reloader = Reloader(module.make(0.5))
    assert Path("kit/tones.py").absolute() in reloader.files()
    Path("kit/tones.py").write_text("LOW = 0.2\ndef tone():\n    return LOW")
    assert albedo(reloader.scene()) == 0.1


def test_a_viewer_shows_a_saved_shader_and_survives_a_broken_one():
    with sunlit.view(
        imported(LOOK).scene, block=False, browser=False, width=8, spp=1, device="cpu"
    ) as viewer:
        first = type(viewer.scene.materials[0].albedo)
        for mistake in "x */ 2", "x * MISSING", "(x, x)[int(x * 9)]":
            save_by_renaming("look.py", LOOK.replace("x * GAIN", mistake))
            error = error_with(viewer, mistake)
            assert re.search(r'look.py(", line |:)14', error)
            assert get(f"{viewer.url}picture.png").status == 200
            assert type(viewer.scene.materials[0].albedo) is first
        save_by_renaming(
            "look.py",
            LOOK.replace("GAIN = 1.0", "GAIN = 0.5").replace("tint: float = 1.0", "tint=0.8"),
        )
        eventually(lambda: type(viewer.scene.materials[0].albedo) is not first)
        assert albedo(viewer.scene) == 0.1
        converse(viewer.url, lambda connection: part(connection, "error", lambda error: not error))


def test_a_shader_that_is_saved_during_the_first_load_is_not_missed(monkeypatch):
    outline = LiveRenderer.outline

    def save_meanwhile(renderer):
        monkeypatch.setattr(LiveRenderer, "outline", outline)
        Path("look.py").write_text(LOOK.replace("tint: float = 1.0", "tint=0.8"))
        return outline(renderer)

    monkeypatch.setattr(LiveRenderer, "outline", save_meanwhile)
    with sunlit.view(
        imported(LOOK).scene, block=False, browser=False, width=8, spp=1, device="cpu"
    ) as viewer:
        eventually(lambda: viewer.scene.materials[0].albedo.tint == 0.8)


def test_a_saved_image_is_read_again():
    def paint(level):
        sunlit.Result(np.full((2, 2, 3), level, np.float32), None, None).save("sky.exr")

    def brightness():
        Path("got.exr").write_bytes(get(f"{viewer.url}picture.exr").body)
        return read_image(Path("got.exr"))[0, 0, 0]

    paint(0.25)
    scene = sunlit.Scene(sunlit.Sphere(), environment=sunlit.Environment("sky.exr"), spp=1)
    with sunlit.view(scene, block=False, browser=False, width=8, device="cpu") as viewer:
        eventually(lambda: viewer.scene and brightness() == pytest.approx(0.25))
        Path("sky.exr").write_bytes(b"broken")
        error_with(viewer, "sky.exr")
        assert brightness() == pytest.approx(0.25)
        paint(0.5)
        eventually(lambda: brightness() == pytest.approx(0.5))
