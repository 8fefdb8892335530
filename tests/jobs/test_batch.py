import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit.images.reading import read_image
from support.commands import sunlit as command
from tools.shapes import cube, sphere, write_obj

OPTIONS = ["-o", "out", "-w", 24, "-h", 16, "--spp", 2, "--device", "cpu"]


@pytest.fixture(autouse=True)
def models(in_an_empty_folder):
    for folder, mesh in ("in/a", cube()), ("in/b", sphere(6)):
        Path(folder).mkdir(parents=True)
        write_obj(Path(folder, "model.obj"), mesh)


def report():
    lines = map(json.loads, Path("out/report.jsonl").read_text().splitlines())
    return {Path(line["input"]).as_posix(): line for line in lines}


def test_orbits_come_with_poses_that_remake_them():
    command("batch", "in", *OPTIONS, "--views", 3, "--passes", "depth,id")
    folders = [Path("out", line["output"]) for line in report().values()]
    assert len(set(folders)) == 2
    assert {file.name for file in folders[0].iterdir()} == {
        "transforms.json", *(f"00{i}.{suffix}" for i in range(3) for suffix in ("png", "exr"))
    }  # fmt: skip
    folder = Path("out", report()["in/a/model.obj"]["output"])
    poses = json.loads((folder / "transforms.json").read_text())
    assert poses["fl_x"] == pytest.approx(12 / np.tan(poses["camera_angle_x"] / 2))
    k = [[poses["fl_x"], 0, poses["cx"]], [0, poses["fl_y"], poses["cy"]], [0, 0, 1]]
    view = sunlit.Camera.from_intrinsics(
        k, poses["frames"][2]["transform_matrix"], 24, 16, "opengl"
    )
    again = sunlit.render(sunlit.load("in/a/model.obj"), device="cpu", camera=view, spp=2)
    np.testing.assert_allclose(read_image(folder / "002.exr"), again.rgb, atol=1e-4)


def test_a_bad_item_is_reported_and_a_rerun_does_only_what_is_missing():
    Path("in/bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    Path("list.txt").write_text("in/gone.glb\r\n\r\nin/a/model.obj\r\n")
    assert "2 done" in command("batch", "in", "--list", "list.txt", *OPTIONS, status=1).stderr
    assert "bad.obj:2:" in report()["in/bad.obj"]["error"]
    assert re.search("No such file|cannot find|not found", report()["in/gone.glb"]["error"])
    write_obj(Path("in/bad.obj"), cube())
    Path("out", report()["in/b/model.obj"]["output"], "000.png").unlink()
    assert "1 skipped, 2 done" in command("batch", "in", *OPTIONS, "--jobs", 1).stderr
    assert "3 done" in command("batch", "in", *OPTIONS, "--seed", 1).stderr


def test_a_changed_mesh_is_redone_and_old_views_are_cleared():
    shutil.copytree(Path(__file__).parent / "fixtures", "scene")
    command("batch", "scene/scene.xml", *OPTIONS, "--views", 2)
    write_obj(Path("scene/square.obj"), cube())
    assert "1 done" in command("batch", "scene/scene.xml", *OPTIONS, "--views", 2).stderr
    command("batch", "scene/scene.xml", *OPTIONS)
    assert {file.name for file in Path("out").glob("*/*")} == {"000.png", "transforms.json"}


@pytest.mark.parametrize("option", [["--device", "gpu"], ["--threads", 0], ["--env", "no.exr"]])
def test_a_bad_option_stops_the_batch_before_it_starts(option):
    command("batch", "in", *OPTIONS, *option, status=2)
    assert not Path("out").exists()


def test_apple_double_files_are_not_inputs():
    Path("in/__MACOSX/a").mkdir(parents=True)
    for name in "in/a/._model.obj", "in/__MACOSX/a/._model.obj":
        Path(name).write_bytes(b"\0\5\x16\7\0\2\0\0Mac OS X")
    assert "2 done, of 2" in command("batch", "in", "in/a/._model.obj", *OPTIONS).stderr


def test_a_file_in_the_current_folder_does_not_stand_in_for_a_library():
    Path("pickle.py").write_text("raise ImportError")
    command("batch", "in/a", *OPTIONS)


def test_an_item_that_takes_too_long_does_not_hold_up_the_next():
    Path("in/0.xml").write_text(
        '<scene><camera type="perspective"/><sampler type="independent">'
        '<integer name="sampleCount" value="16000000"/></sampler></scene>'
    )
    Path("in/1.xml").write_text('<scene><camera type="perspective"/></scene>')
    arguments = ["-o", "out", "-w", 128, "--timeout", 2, "--device", "cpu", "--jobs", 1]
    command("batch", "in/0.xml", "in/1.xml", *arguments, status=1)
    assert [report()[name]["status"] for name in ("in/0.xml", "in/1.xml")] == ["timeout", "done"]
    assert "the picture is black" in report()["in/1.xml"]["warnings"][0]


@pytest.mark.parametrize("sharing", [[], ["--shared-files"]], ids=["sent", "shared"])
def test_a_batch_on_a_cluster_makes_the_same_files(cluster, sharing):
    shutil.copytree(Path(__file__).parent / "fixtures", "in/textured")
    Path("in/bad.ply").write_text("ply?")
    cluster.add_worker(nanny=not sharing)
    arguments = ["batch", "in", *OPTIONS, "--views", 2]
    command(*arguments, "--cluster", cluster.address, *sharing, status=1)
    assert [line["status"] for line in report().values()].count("failed") == 1
    Path("out").rename("far")
    command(*arguments, status=1)
    files = [file.relative_to("out") for file in Path("out").glob("*/*")]
    assert len(files) == 12
    assert all(
        (Path("out") / file).read_bytes() == (Path("far") / file).read_bytes() for file in files
    )
