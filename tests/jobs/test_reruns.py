"""A rerun gives what a first run would."""

import base64
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import sunlit
from sunlit.devices.base import DeviceError
from sunlit.files.atomic import replacing
from sunlit.files.provenance import tracking
from sunlit.images.writing import write_image
from sunlit.jobs.batch import items, runner
from sunlit.jobs.batch.inputs import InputChecker, list_inputs
from sunlit.jobs.batch.isolation import Outcome
from sunlit.jobs.options import RenderOptions
from support.commands import EXAMPLE
from support.commands import sunlit as command

FIXTURES = Path(__file__).parent / "fixtures"
MODEL = Path("set/in/model.obj")
OPTIONS = ["-w", 12, "-h", 8, "--spp", 2, "--device", "cpu"]

pytestmark = pytest.mark.filterwarnings("ignore::sunlit.SceneWarning")


def paint(name, value=0.5):
    Path(name).parent.mkdir(exist_ok=True)
    write_image(Path(name), np.full((2, 2, 3), value, np.float32))


def use_texture(name):
    MODEL.with_suffix(".mtl").write_text(f"newmtl paint\nKd 1 1 1\nmap_Kd {name}\n")


def edit_in_secret(path, old, new):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture(autouse=True)
def model(in_an_empty_folder):
    MODEL.parent.mkdir(parents=True)
    MODEL.write_text(
        "mtllib model.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.5 0.5\nusemtl paint\nf 1/1 2/1 3/1\n"
    )


def record(source=MODEL, **options):
    order = items.Order(RenderOptions(**options), (".png",), None, 0)
    return json.loads(json.dumps(items.prepare(source, order).inputs))


def holds(inputs, source=MODEL):
    return InputChecker().are_unchanged(inputs, source)


@pytest.mark.parametrize(
    ("reference", "before", "after"),
    [
        ("wood.png", [], "wood.png"),
        ("wood.png", [], "WOOD.PNG"),
        ("wood.png", [], "textures/wood.png"),
        ("../maps/wood.png", [], "../maps/wood.png"),
        ("wood.png", ["Wood.png"], "wood.png"),
        ("maps/wood.png", ["wood.png"], "maps/wood.png"),
        ("wood.png", ["wood.png"], "wood.png"),
    ],
)
def test_a_texture_that_appears_or_matches_better_is_a_change(reference, before, after):
    use_texture(reference)
    for name in before:
        paint(MODEL.parent / name)
    inputs = record()
    paint(MODEL.parent / "unrelated.png")
    assert holds(inputs)
    paint(MODEL.parent / after, 0.1)
    assert not holds(inputs)


def test_a_new_udim_tile_is_a_change():
    shutil.copytree(FIXTURES, "set/scene")
    scene = Path("set/scene/scene.xml")
    scene.write_text(scene.read_text().replace("tiles.png", "tile.&lt;UDIM&gt;.png"))
    paint("set/scene/tile.1001.png")
    inputs = record(scene)
    paint("set/scene/other.1002.png")
    assert holds(inputs, scene)
    paint("set/scene/tile.1002.png")
    assert not holds(inputs, scene)


@pytest.mark.skipif(os.name == "nt", reason="it needs symbolic links")
def test_a_link_that_comes_to_life_or_leads_elsewhere_is_a_change():
    use_texture("wood.png")
    link = MODEL.with_name("wood.png")
    link.symlink_to("first.png")
    inputs = record()
    assert holds(inputs)
    paint(MODEL.with_name("first.png"))
    assert not holds(inputs)
    inputs = record()
    paint(MODEL.with_name("second.png"), 0.1)
    link.unlink()
    link.symlink_to("second.png")
    assert not holds(inputs)


def test_bytes_count_and_times_and_places_do_not():
    use_texture("../maps/wood.png")
    paint("set/maps/wood.png")
    inputs = record()
    shutil.copytree("set", "copy", copy_function=shutil.copy)
    edit_in_secret(MODEL, b"v 1", b"v 2")
    assert holds(inputs, Path("copy/in/model.obj"))
    assert not holds(inputs)


def test_a_changed_environment_is_a_change():
    paint("sky.exr")
    inputs = record(environment=sunlit.Environment("sky.exr"))
    assert holds(inputs)
    paint("sky.exr", 0.1)
    assert not holds(inputs)


def test_a_file_that_changes_as_it_is_read_is_never_trusted():
    original = MODEL.read_text()
    with tracking() as provenance:
        sunlit.load(MODEL)
        MODEL.write_text(original + "f 3 2 1\n")
        inputs = list_inputs(provenance, MODEL)
    assert not holds(inputs)
    MODEL.write_text(original)
    assert not holds(inputs)


def test_an_image_inside_a_model_is_not_a_file_of_its_own():
    def uri(data):
        return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"

    paint("wood.png")
    corners = np.eye(3, dtype="<f4").tobytes()
    view = {"bufferView": 0, "componentType": 5126, "count": 3}
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": [view | {"type": "VEC3"}, view | {"type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": uri(corners), "byteLength": 36}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": uri(Path("wood.png").read_bytes())}],
    }
    Path("model.gltf").write_text(json.dumps(document))
    assert [*record(Path("model.gltf"))["files"]] == ["model.gltf"]


def leave_a_draft(path):
    with replacing(path) as draft:
        pass
    draft.write_text("half")


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).glob("*/*")}


def test_a_rerun_leaves_the_files_of_a_first_run(monkeypatch):
    command("batch", MODEL, "-o", "again", *OPTIONS, "--views", 2, "--format", "jpg")
    MODEL.with_suffix(".mtl").write_text("newmtl paint\nKd 1 0 0\n")
    [folder] = Path("again").glob("model-*")
    leave_a_draft(folder / "007.png")
    for output in "again", "first":
        command("batch", MODEL, "-o", output, *OPTIONS)
    assert contents("again") == contents("first")

    Path("again/report.jsonl").write_text('{"input": "set/in/mo')
    for _ in range(2):
        assert "1 skipped" in command("batch", MODEL, "-o", "again", *OPTIONS).stderr
    assert json.loads(Path("again/report.jsonl").read_text())["status"] == "done"

    monkeypatch.setattr(items, "LOOK", items.LOOK + 1)
    assert "1 done" in command("batch", MODEL, "-o", "again", *OPTIONS).stderr


def batch(output, *options, status=0):
    return command("batch", MODEL, "-o", output, *OPTIONS, *options, status=status).stderr


def test_an_input_that_now_fails_is_not_finished_and_loses_nothing():
    batch("out")
    [folder] = Path("out").glob("model-*")
    before = contents("out")
    good = MODEL.read_text()
    MODEL.write_text("v 0 0 0\nf 1 2 3\n")
    for _ in range(2):
        batch("out", status=1)
        assert {each.name for each in folder.iterdir()} == {"000.png", "outdated.json"}
    MODEL.write_text(good)
    batch("out")
    assert contents("out") == before


def test_a_failure_keeps_files_that_are_not_results():
    batch("out")
    [folder] = Path("out").glob("model-*")
    (folder / "notes.txt").touch()
    batch("out", "--spp", 16_000_000, "-w", 128, "--timeout", 0.5, status=1)
    assert [*folder.iterdir()] == [folder / "notes.txt"]


def test_an_interrupt_or_a_lost_cluster_destroys_nothing(monkeypatch):
    batch("out")
    before = contents("out")
    order = items.Order(RenderOptions(), (".png",), None, 0)
    plan = runner.Batch(order, Path("out"), 1, None, None, shared_files=True)
    signals = []

    def be_killed(*_):
        signals.append("SIGTERM")
        return Outcome("crashed", "the process ended: Terminated")

    monkeypatch.setattr(runner.Children, "call", be_killed)
    assert not [*runner.run_batch(plan, [MODEL], lambda: bool(signals))]
    lost = Mock(slots=lambda: 1, pool=Mock(side_effect=DeviceError("the cluster failed")))
    with pytest.raises(DeviceError):
        next(runner.run_batch(replace(plan, cluster=lost), [MODEL], bool))
    assert contents("out") == before


@pytest.mark.parametrize("size", [0, 50, 9999])
def test_a_picture_of_another_size_is_made_again(size):
    batch("out")
    before = contents("out")
    os.truncate(next(Path("out").glob("*/000.png")), size)
    assert "1 done" in batch("out")
    assert contents("out") == before


def test_a_lost_report_gets_its_warnings_back():
    batch("out")
    report = Path("out/report.jsonl")
    [warning] = json.loads(report.read_text())["warnings"]
    report.unlink()
    assert "1 skipped" in batch("out")
    assert json.loads(report.read_text())["warnings"] == [warning]
    assert "model.mtl" in warning


def test_a_render_clears_the_drafts_of_its_own_files_only():
    for name in "a.png", "s.json", "other.png":
        leave_a_draft(Path(name))
    command("render", EXAMPLE, "-o", "a.png", "--stats", "s.json", *OPTIONS)
    assert len([*Path().glob(".*")]) == 1
