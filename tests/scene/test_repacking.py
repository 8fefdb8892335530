"""An update packs what a fresh load packs, and leaves alone what has not changed."""

import copy
import dataclasses
import gc
import pickle
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import OpenImageIO
import pytest

import sunlit
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.records import COINCIDENT, LAYERED
from sunlit.pack import image_files
from sunlit.pack.anticipation import anticipate_edits
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.casters import pack_casters
from sunlit.pack.refitting import plant_bvh
from sunlit.pack.world import Habits, pack_scene
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene.memo import Memo
from sunlit.scene.staging import stage
from sunlit.shading import Point
from support import edits
from support.trees import check_tree

BUDGET = sunlit.TextureBudget()
KEPT_FLAGS = {COINCIDENT, LAYERED}
TINT = 0.25


def leaves_of(value, name=""):
    """Each array and plain value in a packed scene, by its path."""
    if isinstance(value, Buffer):
        yield name, value.array
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if field.name not in ("stored", "is_exact"):
                yield from leaves_of(getattr(value, field.name), f"{name}.{field.name}")
    else:
        yield name, value


def contents(packed):
    """All that a render can tell. Vertices may lie in any order, so each corner gets its own."""
    found = dict(leaves_of(packed))
    triangles = found.pop(".world.geometry.triangles")
    corners = np.column_stack([triangles[corner] for corner in "abc"])
    found["objects"] = triangles["object"]
    for name in ".world.geometry.vertices", ".world.geometry.extras":
        found[name] = found[name][corners] if len(found[name]) else found[name]
    found[".flags"] -= KEPT_FLAGS
    for name in [each for each in found if ".contacts." in each and not packed.touching]:
        del found[name]
    found[".solid_pieces"] = np.sort(found[".solid_pieces"], axis=0)
    found[".piece_solids"] = np.sort(found[".piece_solids"])
    return found | pack_casters(packed, Memo())._asdict()


def are_equal(first, second):
    if isinstance(first, np.ndarray):
        return first.shape == second.shape and first.tobytes() == second.tobytes()
    return first == second


def differences(found, expected):
    return [name for name in expected if not are_equal(found[name], expected[name])]


def updates(scene, kinds, seed, count):
    prepared = PreparedScene(scene, BUDGET)
    for each in edits.edited(scene, kinds, seed, count):
        prepared = PreparedScene(each, BUDGET, prepared)
        yield prepared


def packed_about(origin, scene, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sunlit.pack.origin._MOST_DISTANCE", np.inf)
        return pack_scene(stage(scene), habits=Habits(origin))


@pytest.mark.parametrize("seed", range(3))
def test_a_small_scene_is_packed_as_by_a_fresh_load_to_the_bit(seed):
    for prepared in updates(edits.crowded_table(), edits.ALL_EDITS, seed, 15):
        fresh = PreparedScene(prepared.scene, BUDGET)
        assert prepared.packed.flags >= fresh.packed.flags
        assert differences(contents(prepared.packed), contents(fresh.packed)) == []
        assert prepared.subject.parts == fresh.subject.parts
        assert np.array_equal(prepared.outline.points, fresh.outline.points)


@pytest.mark.parametrize("seed", range(3, 6))
def test_a_large_scene_differs_only_in_its_origin_if_nothing_is_carried(seed, monkeypatch):
    edits.scale_down(monkeypatch, carried=False)
    before = None
    for prepared in updates(edits.crowded_table(), edits.ALL_EDITS, seed, 15):
        fresh = packed_about(prepared.packed.origin, prepared.scene, monkeypatch)
        assert differences(contents(prepared.packed), contents(fresh)) == []
        if before:  # What an earlier render holds is as it was.
            assert differences(contents(before[0]), before[1]) == []
        before = prepared.packed, copy.deepcopy(contents(prepared.packed))


@pytest.mark.parametrize("seed", range(6, 9))
def test_what_is_carried_differs_only_by_rounding(seed, monkeypatch):
    edits.scale_down(monkeypatch)
    carried = 0
    kinds = (*edits.MOVES, *edits.ALL_EDITS)
    for prepared in updates(edits.crowded_table(), kinds, seed, 15):
        packed = prepared.packed
        fresh = packed_about(packed.origin, prepared.scene, monkeypatch)
        found, expected = contents(packed), contents(fresh)
        carried += len(packed.world.geometry.drifts) > 0
        for name in "position", "normal", "uv":
            pair = (each[".world.geometry.vertices"][name] for each in (found, expected))
            np.testing.assert_allclose(*pair, atol=2e-6)
        tangents = (each[".world.geometry.tangents"] for each in (found, expected))
        np.testing.assert_allclose(*tangents, atol=1e-3)
        exact = [".flags", ".touching", ".leaky", ".smooth", ".world.media.panes", "objects"]
        assert differences(found, {name: expected[name] for name in exact}) == []
        tables = (each.world.geometry.objects.array for each in (packed, fresh))
        assert np.array_equal(*(each["solid"] for each in tables))
        assert {*packed.nested} >= {*fresh.nested}
        assert found["areas"].sum() == pytest.approx(expected["areas"].sum(), rel=0.2)
    assert carried


def test_a_refitted_tree_has_the_leaves_of_a_new_one_inside_its_boxes(monkeypatch):
    edits.scale_down(monkeypatch)
    planted = None
    refits = 0
    for prepared in updates(edits.studio_table(), edits.MOVES, 12, 12):
        last = planted
        planted = plant_bvh(last, prepared.packed, 0, with_triangles=True)
        refits += bool(last and last.built_size == planted.built_size and last is not planted)
        fresh, _ = pack_bvh(prepared.packed, 0, with_triangles=True)
        leaves = [each.leaves.array for each in (planted.bvh, fresh)]
        found, expected = (each[np.argsort(each["primitive"])] for each in leaves)
        for name in "primitive", "a", "b", "c", "normal", "is_hidden":
            assert np.array_equal(found[name], expected[name])
        corners = np.stack([leaves[0][each] for each in "abc"])
        bounds = corners.min(axis=0), corners.max(axis=0)
        roots = planted.bvh.root, *planted.bvh.roots.array
        check_tree(planted.bvh.nodes.array, roots, *bounds, leaves[0]["is_last"])
    assert refits


def new_buffers(scene, changed):
    first = PreparedScene(scene, BUDGET)
    before = dict(leaves_of(first.packed.world))
    after = leaves_of(PreparedScene(changed, BUDGET, first).packed.world)
    arrays = ((name, each) for name, each in after if isinstance(each, np.ndarray))
    large = ((name, each) for name, each in arrays if each.nbytes > 2000)
    return {name for name, each in large if not np.shares_memory(each, before[name])}


def test_only_what_differs_is_packed_again(monkeypatch):
    edits.scale_down(monkeypatch)
    scene = edits.crowded_table()
    assert new_buffers(scene, scene.edit("lamp", radiance=3)) == set()
    assert new_buffers(scene, scene.edit("clay", albedo=0.1)) == set()
    moved = new_buffers(scene, scene.move("globe", (0.1, 0, 0)))
    assert ".geometry.vertices" in moved
    assert not moved & {".geometry.triangles", ".geometry.tangents", ".textures.texels"}


def test_equal_contents_in_new_arrays_are_found_to_be_the_same(monkeypatch):
    edits.scale_down(monkeypatch)
    scene = edits.crowded_table()
    reloaded = pickle.loads(pickle.dumps(scene))
    assert new_buffers(scene, reloaded) == set()
    prepared = PreparedScene(scene, BUDGET)
    meshes = prepared.packed.stored.meshes
    for each in reloaded.remove("globe"), reloaded.remove("globe").edit("paint", albedo=0.1):
        prepared = PreparedScene(each, BUDGET, prepared)
        assert {*prepared.packed.stored.meshes} < {*meshes}
        fresh = packed_about(prepared.packed.origin, each, monkeypatch)
        assert differences(contents(prepared.packed), contents(fresh)) == []


def test_no_mesh_is_studied_again_once_edits_are_anticipated(monkeypatch):
    edits.scale_down(monkeypatch)
    scene = edits.studio_table()
    first = PreparedScene(scene, BUDGET)
    anticipate_edits(first.packed)
    changed = scene.edit("globe", material=sunlit.Glass()).edit("rug", material=sunlit.Mirror())
    expected = contents(PreparedScene(changed, BUDGET).packed)
    monkeypatch.setattr("sunlit.pack.bodies.weld", pytest.fail)
    monkeypatch.setattr("sunlit.pack.casters._cut_runs", pytest.fail)
    assert differences(contents(PreparedScene(changed, BUDGET, first).packed), expected) == []


def paint(name, value):
    assert OpenImageIO.ImageBuf(np.full((4, 4, 3), value, np.float32)).write(name)
    return sunlit.Diffuse(sunlit.ImageTexture(name))


def test_an_image_is_read_again_only_if_its_file_has_changed(monkeypatch):
    read = []

    def noting(source, original=image_files.read_pixels):
        read.append(source.name)
        return original(source)

    monkeypatch.setattr(image_files, "read_pixels", noting)
    materials = paint("a.exr", 0.25), paint("b.exr", 0.5), paint("c.exr", 0.75)
    balls = [sunlit.Sphere((3 * x, 0, 0), material=each) for x, each in enumerate(materials)]
    scene = sunlit.Scene(balls[:2], environment=None)
    prepared = PreparedScene(scene, BUDGET)
    scene = replace(scene, objects=balls[::-1])
    prepared = PreparedScene(scene, BUDGET, prepared)
    assert read == ["a.exr", "b.exr", "c.exr"]
    paint("b.exr", 0.125)
    prepared = PreparedScene(scene, BUDGET, prepared)
    assert read[3:] == ["b.exr"]
    fresh = PreparedScene(scene, BUDGET)
    assert differences(contents(prepared.packed), contents(fresh.packed)) == []
    assert prepared.subject.parts == fresh.subject.parts


@sunlit.texture
def tinted(at: Point):
    return TINT


def test_graphs_that_are_partly_equal_keep_their_own_values():
    def scene(scale, shift):
        image = sunlit.ImageTexture(edits.PIXELS[0].copy())
        color = (image * (scale, 0.5, 0.25) + tinted()) * 0.5 - shift
        ramp = sunlit.Ramp(image, stops=[(0, (0.5, shift, 0.5)), (scale, image)])
        return sunlit.Scene(sunlit.Sphere(material=sunlit.Plastic(color, ramp)))

    prepared = PreparedScene(scene(0.5, 0.125), BUDGET)
    for values in (0.5, 0.125), (0.75, 0.125), (0.75, 0.25):
        prepared = PreparedScene(scene(*values), BUDGET, prepared)
        fresh = PreparedScene(scene(*values), BUDGET)
        assert differences(contents(prepared.packed), contents(fresh.packed)) == []


def test_a_shader_follows_the_names_that_it_reads(monkeypatch):
    scene = sunlit.Scene(sunlit.Sphere(material=sunlit.Diffuse(tinted())))
    first = PreparedScene(scene, BUDGET)
    monkeypatch.setitem(globals(), "TINT", 0.75)
    flags = PreparedScene(scene, BUDGET, first).packed.flags
    assert flags != first.packed.flags
    assert flags == PreparedScene(scene, BUDGET).packed.flags


def test_repeated_updates_do_not_leak(monkeypatch):
    edits.scale_down(monkeypatch)
    scene = edits.studio_table()
    renderer = sunlit.Renderer(scene, device="cpu")

    def held_after(steps):
        for step in steps:
            changed = scene.move("globe", (0.01 * step, 0, 0)).move("box", (0.01 * step, 0, 0))
            changed = changed.edit("rug", positions=scene.find("rug").positions * (1 + step / 99))
            renderer.update(pickle.loads(pickle.dumps(changed.edit("clay", albedo=step / 99))))
        gc.collect()
        # Python's cache of attributes keeps up to 4,096 names, such as those that a pickle made.
        sys._clear_type_cache()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early = held_after(range(1, 6))
        late = held_after(range(6, 21))
    finally:
        tracemalloc.stop()
    assert late - early < len(pickle.dumps(scene)) / 5
