import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from sunlit import load, render
from sunlit.formats.image import write_image
from sunlit.formats.image_files import read_image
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
        ([EXAMPLE, "-o", "out.gif"], "must end in"),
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
