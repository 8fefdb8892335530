"""An updated renderer gives the pictures of a fresh one."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Renderer, rotate, translate
from sunlit.compiler import native
from sunlit.devices import opencl_runtime
from sunlit.pack.world import Habits
from support import edits
from support.cluster import LoopbackCluster

PLAIN = {"spp": 2, "integrator": "path_mis"}


def with_anchors(scene):
    """Out of sight, things that keep the set of kernels the same whatever the edits take away."""
    far = [each.moved(translate((0, 0, 30))) for each in edits.studio_table().objects]
    return scene.add(*far[1:3], far[0], *far[6:], far[-1].moved(translate((0, 1, 0))))


def rendered(scene, device="cpu", origin=None, **settings):
    """By a fresh load, which may be told its origin. Ties need one thread to fall one way."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sunlit.rendering.prepared.Habits", lambda: Habits(origin))
        return sunlit.render(scene, device=device, threads=1, **settings)


def updated(kinds, seed, count, device):
    """A renderer, after each of some random edits."""
    scene = edits.studio_table()
    renderer = Renderer(with_anchors(scene), device=device, threads=1)
    for each in edits.edited(scene, kinds, seed, count):
        renderer.update(with_anchors(each))
        yield renderer


def assert_equal_but_for_rounding(found, expected):
    """Rounding sends a few paths another way."""
    assert np.isclose(found, expected, rtol=2e-3, atol=1e-5).all(axis=2).mean() > 0.99
    assert np.minimum(found, 2).mean() == pytest.approx(np.minimum(expected, 2).mean(), rel=0.01)


@pytest.fixture
def instanced(monkeypatch):
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 1000)
    monkeypatch.setattr("sunlit.pack.origin.MOST_REPACKED", 10**6)


@pytest.mark.usefixtures("instanced")
def test_a_small_scene_gives_the_same_bits(device):
    for renderer in updated(edits.PLAIN_EDITS, 1, 12, device):
        expected = rendered(renderer.scene, device, **PLAIN).rgb
        np.testing.assert_array_equal(renderer.render(**PLAIN).rgb, expected)


def test_parts_that_keep_moving_are_not_packed_again(monkeypatch):
    edits.scale_down(monkeypatch, carried=False)
    monkeypatch.setattr("sunlit.pack.restless.LEAST_RESTLESS", 1)
    scene = edits.studio_table()
    poses = [with_anchors(scene.move("globe", (0.05 * step, 0, 0))) for step in range(4)]
    renderer = Renderer(poses[0], device="cpu", threads=1)
    for each in poses[1:3]:
        renderer.update(each)
    with monkeypatch.context() as patch:
        patch.setattr("sunlit.pack.storage.pack_meshes", None)
        renderer.update(poses[3])
    expected = rendered(poses[3], **PLAIN).rgb
    assert_equal_but_for_rounding(renderer.render(**PLAIN).rgb, expected)
    assert renderer._packed.prototypes != Renderer(poses[3], device="cpu")._packed.prototypes
    for each in poses[:3]:  # That render was long enough to be worth the packing.
        renderer.update(each)
    assert renderer._packed.prototypes == Renderer(poses[2], device="cpu")._packed.prototypes


def test_a_large_scene_gives_the_same_picture_but_for_rounding(device, monkeypatch):
    edits.scale_down(monkeypatch)
    for renderer in updated((*edits.MOVES, edits.glaze), 2, 15, device):
        expected = rendered(renderer.scene, device, **PLAIN).rgb
        assert_equal_but_for_rounding(renderer.render(**PLAIN).rgb, expected)


def test_so_it_does_with_lamps_of_many_faces_about_one_origin(device, monkeypatch):
    """The tree over a round lamp's faces is full of ties, and another origin breaks them anew."""
    edits.scale_down(monkeypatch)
    for renderer in updated((*edits.PLAIN_EDITS, edits.kindle), 3, 15, device):
        expected = rendered(renderer.scene, device, renderer._packed.origin, **PLAIN).rgb
        assert_equal_but_for_rounding(renderer.render(**PLAIN).rgb, expected)


def test_materials_and_lights_of_a_large_scene_give_the_same_bits_with_photons(monkeypatch):
    edits.scale_down(monkeypatch)
    scene = with_anchors(edits.studio_table())
    renderer = Renderer(scene, device="cpu", threads=1)
    for key, fields in [
        (3, {"material": sunlit.Glass(1.4)}),
        (3, {"ior": 1.2}),
        (4, {"material": sunlit.Diffuse()}),
        (7, {"radiance": 20}),
        (1, {"light": sunlit.AreaLight(1)}),
        ("environment", {"radiance": 0.05}),
    ]:
        scene = scene.edit(key, **fields)
        renderer.update(scene)
        expected = rendered(scene, spp=2).rgb
        np.testing.assert_array_equal(renderer.render(spp=2).rgb, expected)


@pytest.fixture
def table(monkeypatch):
    """A large scene, the same with things moved, and a renderer that has seen both."""
    edits.scale_down(monkeypatch)
    scene = with_anchors(edits.studio_table())
    moved = scene.move(3, rotate((1, 2, 3), 40), about="center").move(2, (-0.5, 0, 0))
    renderer = Renderer(scene, device="cpu", threads=1)
    renderer.update(moved)
    return scene, moved, renderer


def test_a_carried_mesh_stays_in_its_tree_and_casts_no_shadow_on_itself(table):
    scene, _, renderer = table
    moved = scene.move(3, translate((1, 0.3, 2)) @ rotate((3, 1, 2), 70), about="center")
    renderer.update(moved)
    layers = renderer._executor._loaded._embree.calls.layers.array
    assert layers["is_carried"].sum() == 1
    settings = PLAIN | {"spp": 16, "max_depth": 1}
    found = renderer.render(**settings).rgb
    assert_equal_but_for_rounding(found, rendered(moved, **settings).rgb)


def test_an_exact_update_and_a_long_render_give_the_same_bits(table, monkeypatch):
    scene, moved, renderer = table
    expected = rendered(moved, **PLAIN).rgb
    assert not np.array_equal(renderer.render(**PLAIN).rgb, expected)
    renderer.update(moved, exact=True)
    np.testing.assert_array_equal(renderer.render(**PLAIN).rgb, expected)
    renderer.update(scene)
    renderer.update(moved.move(3, (0, 0.1, 0)))
    renderer.update(moved)
    monkeypatch.setattr("sunlit.rendering.renderer._PATHS_TO_SETTLE", 0.01)
    np.testing.assert_array_equal(renderer.render(**PLAIN).rgb, expected)


def test_a_checkpoint_is_that_of_a_fresh_load(table):
    scene, moved, renderer = table
    renderer.render(checkpoint="a.ckpt", **PLAIN | {"spp": 1})
    resumed = rendered(moved, checkpoint="a.ckpt", **PLAIN)
    assert resumed.stats.paths == resumed.rgb[..., 0].size
    np.testing.assert_array_equal(resumed.rgb, rendered(moved, **PLAIN).rgb)
    renderer.update(scene)
    with pytest.raises(sunlit.SceneError, match="objects, materials and textures differ"):
        renderer.render(checkpoint="a.ckpt", **PLAIN)


def test_passes_and_their_names_follow_the_scene(table):
    _, moved, renderer = table
    changed = moved.remove("box").edit("clay", name="wax")
    renderer.update(changed)
    found = renderer.render(passes="id", **PLAIN)
    expected = rendered(changed, passes="id", **PLAIN)
    assert found.names == expected.names
    assert "wax" in found.names["id.material"].values()
    for name in "id.object", "id.material":
        assert np.mean(found.passes[name] == expected.passes[name]) > 0.998


def test_denoising_follows_the_scene(table):
    _, moved, renderer = table
    found = renderer.render(denoise=True, **PLAIN).rgb
    assert np.abs(found - rendered(moved, denoise=True, **PLAIN).rgb).mean() < 1e-3 * found.mean()


def test_a_failed_update_leaves_the_last_scene(table):
    _, moved, renderer = table
    expected = renderer.render(**PLAIN).rgb
    broken = moved.move(3, (1, 0, 0)).edit("clay", albedo=sunlit.ImageTexture("missing.png"))
    with pytest.raises(sunlit.SceneError, match=r"missing\.png"):
        renderer.update(broken)
    with pytest.raises(sunlit.SceneError, match="scene must be a Scene"):
        renderer.update([*moved.objects, 5])
    assert renderer.scene is moved
    np.testing.assert_array_equal(renderer.render(**PLAIN).rgb, expected)
    further = moved.move(3, (0.5, 0, 0))
    renderer.update(further)
    fresh = rendered(further, **PLAIN).rgb
    assert_equal_but_for_rounding(renderer.render(**PLAIN).rgb, fresh)


def test_a_render_under_way_ends_with_its_own_scene(table):
    scene, _, renderer = table
    settings = PLAIN | {"spp": 32, "passes": "id"}
    expected = renderer.render(**settings)
    others = edits.edited(scene, [edits.slide, edits.turn], 5, 1000)
    found = renderer.render(progress=lambda _: renderer.update(next(others)), **settings)
    np.testing.assert_array_equal(found.rgb, expected.rgb)
    np.testing.assert_array_equal(found.passes["id.object"], expected.passes["id.object"])


def test_values_and_places_compile_nothing(monkeypatch):
    scene = replace(edits.studio_table(), integrator="path_mis", spp=1)
    renderer = Renderer(scene, device="cpu", threads=1)
    renderer.render()
    scene = scene.edit("clay", albedo=0.1).edit("lamp", radiance=2).edit("glass", ior=1.4)
    for name in "rug", "box", "pane":  # Then nothing lies on anything.
        scene = scene.move(name, (0, 0.01 * len(name) + 0.01 * (name == "box"), 0))
    with monkeypatch.context() as patch:
        patch.setattr("sunlit.devices.cpu.compile_native", pytest.fail)
        patch.setattr(native, "_compile", pytest.fail)
        renderer.update(scene)
        found = renderer.render().rgb
    assert not renderer._packed.touching
    np.testing.assert_array_equal(found, rendered(scene).rgb)


def test_opencl_uploads_only_what_has_changed(monkeypatch):
    edits.scale_down(monkeypatch)
    scene = replace(with_anchors(edits.studio_table()), integrator="path_mis")
    renderer = Renderer(scene, device="opencl")
    sizes = []

    class Noted(opencl_runtime.cl.Buffer):
        def __init__(self, *arguments, hostbuf=None, **options):
            sizes.append(0 if hostbuf is None else hostbuf.nbytes)
            super().__init__(*arguments, hostbuf=hostbuf, **options)

    monkeypatch.setattr(opencl_runtime.cl, "Buffer", Noted)
    renderer.update(scene.edit("clay", albedo=0.2).edit("lamp", radiance=3))
    assert 0 < sum(sizes) < renderer._packed.world.geometry.triangles.array.nbytes / 2


def test_a_cluster_renders_the_updated_scene(table, tmp_path):
    scene, moved, _ = table
    with LoopbackCluster(tmp_path) as cluster:
        cluster.add_worker()
        renderer = Renderer(scene, cluster=cluster.client)
        renderer.update(moved)
        found = renderer.render(**PLAIN).rgb
    assert_equal_but_for_rounding(found, rendered(moved, **PLAIN).rgb)
