import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import OpenImageIO
import pytest

from sunlit import load, render
from sunlit.images.reading import read_image, read_pixels
from sunlit.images.writing import write_image
from support.commands import EXAMPLE, start, sunlit, wait_for

SMALL = ["-w", 32, "-h", 18, "--spp", 2, "--device", "cpu"]


def test_the_default_output_is_named_after_the_scene():
    assert "on cpu" in sunlit("render", EXAMPLE, *SMALL).stderr
    assert [file.name for file in Path().iterdir()] == ["scene.png"]


def test_options_outputs_and_stats():
    options = ["--seed", 3, "--max-depth", 2, "--filter", "tent", "--integrator", "path_ems"]
    sunlit(
        "render",
        EXAMPLE,
        "a.exr",
        "-o",
        "b.jpg",
        "-o",
        "c.ppm",
        "--stats",
        "s.json",
        *SMALL,
        *options,
    )
    settings = {"seed": 3, "max_depth": 2, "filter": "tent", "integrator": "path_ems"}
    expected = render(load(EXAMPLE), width=32, height=18, spp=2, device="cpu", **settings)
    np.testing.assert_array_equal(read_image(Path("a.exr")), expected.rgb)
    assert read_image(Path("b.jpg")).shape == read_image(Path("c.ppm")).shape == (18, 32, 3)
    stats = json.loads(Path("s.json").read_text())
    assert stats.keys() == vars(expected.stats).keys()
    assert (stats["spp"], stats["paths"], stats["nonfinite_samples"]) == (2, 1152, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.xml"], "missing.xml: No such file"),
        ([EXAMPLE, "-o", "nowhere/out.png"], "does not exist"),
        ([EXAMPLE, "-o", "out.bmp"], "must end in"),
        ([EXAMPLE, "--stats", "."], "is a folder"),
        ([EXAMPLE, "--spp", 0], "spp must be"),
        ([EXAMPLE, "-w", 99999], "width must be"),
        ([EXAMPLE, "out.png", 4, "--spp", 8], "SAMPLES is 4, but --spp is 8"),
    ],
)
def test_bad_input_is_reported_before_rendering(arguments, message):
    said = sunlit("render", *arguments, status=2).stderr
    assert message in said
    assert "Rendering" not in said
    assert not any(Path().iterdir())


def test_a_bad_scene_gets_one_line_and_leaves_the_old_picture():
    Path("bad.xml").write_text('<scene>\n<camera type="fisheye"/></scene>')
    Path("bad.png").write_text("old")
    [line] = sunlit("render", "bad.xml", status=2).stderr.splitlines()
    assert line.startswith('error: bad.xml:2: unknown camera type "fisheye"')
    assert Path("bad.png").read_text() == "old"


def test_warnings_are_single_lines():
    Path("dark.xml").write_text('<scene><camera type="perspective"/></scene>')
    assert "\nwarning: the picture is black" in sunlit("render", "dark.xml", *SMALL).stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_saves_the_picture_so_far():
    with start("render", EXAMPLE, "out.exr", 1_000_000, "-w", 64, "--device", "cpu") as process:
        wait_for(process, "left")
        process.send_signal(signal.SIGINT)
        assert "Interrupted; wrote out.exr" in process.stderr.read()
    assert process.returncode == 130
    assert read_image(Path("out.exr")).mean() > 0.05


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_while_compiling_leaves_no_trace(tmp_path_factory):
    cold = os.environ | {"SUNLIT_CACHE": str(tmp_path_factory.mktemp("cache"))}
    with start("render", EXAMPLE, "--device", "cpu", env=cold) as process:
        wait_for(process, "Compiling")
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not any(Path().iterdir())


def test_compare_prints_figures_and_writes_the_difference():
    write_image(Path("a.exr"), np.full((7, 9, 3), 0.75, np.float32))
    write_image(Path("b.exr"), np.full((7, 9, 3), 0.5, np.float32))
    printed = sunlit("compare", "a.exr", "b.exr", "-o", "d.exr").stdout
    figures = [float(line[19:].split()[0]) for line in printed.splitlines()]
    assert figures == pytest.approx([0.25, 0.0625 / 0.26, 1.5, 37.09, 37.09], rel=1e-3)
    assert (read_image(Path("d.exr")) == 0.25).all()


def test_compare_refuses_different_sizes():
    write_image(Path("a.png"), np.zeros((2, 3, 3), np.float32))
    write_image(Path("b.png"), np.zeros((3, 2, 3), np.float32))
    assert "3x2 and 2x3" in sunlit("compare", "a.png", "b.png", status=2).stderr


CLTRACER = """0 0 5  0 0 0  0 1 0  40
1 solid 1 1 1
1 1 0 1 0 0 0
1 0 0 sphere 0 0 0 100  {0} {0} {0}
"""


def stored_level(name):
    return int(read_pixels(Path(name))[0, 0, 0])


def test_cltracers_command_line_writes_linear_bytes():
    Path("scene.in").write_text(CLTRACER.format(0.2))
    sunlit("render", "scene.in", "out.ppm", 3, "-w", 8, "-h", 6, "-aa", 2, "--stats", "s.json")
    assert json.loads(Path("s.json").read_text())["spp"] == 12
    assert stored_level("out.ppm") == 51


@pytest.mark.parametrize(("view", "level"), [("linear", 102), ("srgb", 170), ("aces", 132)])
def test_view_and_exposure_change_8_bit_files_only(view, level):
    Path("scene.in").write_text(CLTRACER.format(0.2))
    sunlit(
        "render", "scene.in", "-o", "a.png", "-o", "a.exr", "--view", view, "--exposure", 1, *SMALL
    )
    assert stored_level("a.png") == level
    np.testing.assert_allclose(read_image(Path("a.exr")), 0.2, rtol=1e-6)


def test_a_clipped_picture_comes_with_an_exposure_that_cures_it():
    Path("scene.in").write_text(CLTRACER.format(7))
    assert "try --exposure -3" in sunlit("render", "scene.in", *SMALL).stderr
    assert "clipped" not in sunlit("render", "scene.in", "--exposure", -3, *SMALL).stderr
    assert "clipped" not in sunlit("render", "scene.in", "-o", "a.exr", *SMALL).stderr


def test_env_replaces_the_background_and_is_never_overwritten():
    Path("sky.xml").write_text('<scene><camera type="perspective"/></scene>')
    sunlit("render", "sky.xml", "--env", "0.25,0.5,1", "-o", "sky.exr", "-o", "sky.png", *SMALL)
    sunlit("render", "sky.xml", "--env", "sky.exr", "--env-rotation", 90, "-o", "b.exr", *SMALL)
    np.testing.assert_allclose(read_image(Path("b.exr")) - (0.25, 0.5, 1), 0, atol=1e-6)
    assert "one of the inputs" in sunlit("render", "sky.xml", "--env", "sky.png", status=2).stderr


def test_passes_and_alpha_are_exr_channels():
    sunlit("render", EXAMPLE, "--passes", "all", "--transparent", "--look-from", "0,3,9", *SMALL)
    spec = OpenImageIO.ImageBuf("scene.exr").spec()
    vectors = [f"{name}.{axis}" for name in ("position", "normal") for axis in "XYZ"]
    others = ["depth.Z", "id.object", "id.material", "albedo.R", "albedo.G", "albedo.B"]
    assert {*spec.channelnames} == {*"RGBA", *vectors, *others}
    assert json.loads(spec.getattribute("sunlit:id.object"))["3"] == "backdrop"
    assert json.loads(spec.getattribute("sunlit:id.material"))["2"].startswith("diffuse (line")
    assert read_pixels(Path("scene.png")).shape[2] == 4


def test_no_input_and_no_strangers_picture_is_overwritten():
    shutil.copytree(EXAMPLE.parent, "here")
    Path("scene.png").write_text("a photograph")
    assert "did not make it" in sunlit("render", "here/scene.xml", *SMALL, status=2).stderr
    sunlit("render", "here/scene.xml", "-o", "scene.png", *SMALL)
    sunlit("render", "here/scene.xml", *SMALL)
    for arguments in (
        ["render", "here/scene.xml", "--stats", "here/quad.obj"],
        ["compare", *["scene.png"] * 2, "-o", "scene.png"],
    ):
        assert "one of the inputs" in sunlit(*arguments, status=2).stderr
