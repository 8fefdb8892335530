"""Ordinary geometry that breaks renderers."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    Diffuse,
    Environment,
    Glass,
    Kiss,
    Mesh,
    Scene,
    SceneWarning,
    Sphere,
    SunLight,
    rotate,
    scale,
    translate,
)
from sunlit.pack.world import pack_scene
from support.scenes import FACE_DOWN, assert_same_light, camera, floor, lamp, picture, still_life
from tools.shapes import cube, quad, sphere, surface

PLACEMENTS = {
    "tiny": scale(1e-3),
    "huge": scale(1e3),
    "minute": scale(1e-6),
    "far": translate((1e4, -1e4, 1e4)) @ rotate((1, 2, 3), 40),
}


def moved(scene, matrix):
    objects = [replace(each, to_world=matrix @ each.to_world) for each in scene.objects]
    view = replace(scene.camera, to_world=matrix @ scene.camera.to_world)
    return replace(scene, objects=objects, camera=view)


@pytest.mark.parametrize("matrix", PLACEMENTS.values(), ids=PLACEMENTS)
def test_a_moved_or_scaled_scene_looks_the_same(device, matrix):
    there = picture(moved(still_life(), matrix), device, spp=256)
    assert_same_light(there, picture(still_life(), device, spp=256))


@pytest.mark.parametrize("matrix", PLACEMENTS.values(), ids=PLACEMENTS)
def test_no_light_leaks_into_a_closed_room(device, matrix):
    sky = cube(inward=True, light=AreaLight(1), material=Diffuse(0), to_world=scale(3))
    scene = Scene([cube(material=Diffuse(0.7)), sky], camera((0, 0, 0), (1, 1, 1), fov=120))
    with pytest.warns(SceneWarning, match="no light reaches"):
        assert not picture(moved(scene, matrix), device, spp=16).any()


def test_a_small_object_keeps_its_shadow_on_a_vast_floor(device):
    scene = still_life()
    near, vast = (replace(scene, objects=[floor(size=s), *scene.objects[1:]]) for s in (300, 1e6))
    assert_same_light(picture(vast, device, spp=128), picture(near, device, spp=128))


def test_long_slivers_have_no_acne(device):
    def point(u, v):
        return np.stack([8 * u - 4, 0 * u, 4 - 8 * v], -1), np.zeros((len(u), 3))

    tilt = rotate((1, 2, 3), 40)
    slivers, plain = (
        moved(Scene([ground, lamp((0, 2, 0))], camera((0, 1.5, 2))), tilt)
        for ground in (surface(point, 4000, 1), floor())
    )
    np.testing.assert_allclose(picture(slivers, device), picture(plain, device), rtol=0.02)


def test_a_negative_determinant_gives_the_mirror_image(device):
    scene = replace(still_life(), camera=camera((0, 3, 6), (0, 0.8, 0)))
    mirrored = replace(moved(scene, scale((-1, 1, 1))), camera=scene.camera)
    assert_same_light(picture(mirrored, device, spp=256), picture(scene, device, spp=256)[:, ::-1])


def test_a_mirrored_camera_mirrors_the_picture(device):
    scene = still_life()
    flipped = replace(scene.camera, to_world=scene.camera.to_world @ scale((-1, 1, 1)))
    rgb = picture(scene, device, spp=256, camera=flipped)
    assert_same_light(rgb, picture(scene, device, spp=256)[:, ::-1])


def test_faces_with_no_area_change_nothing(device):
    def padded(mesh):
        return replace(mesh, triangles=[[0, 0, 0], [0, 1, 1], *mesh.triangles])

    scene = still_life()
    littered = replace(scene, objects=[padded(mesh) for mesh in scene.objects])
    np.testing.assert_array_equal(picture(littered, device, spp=8), picture(scene, device, spp=8))


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_broken_normals_give_flat_shading(device, value):
    def with_normals(normals):
        ground, ball, *lamps = still_life().objects
        return replace(still_life(), objects=[ground, replace(ball, normals=normals), *lamps])

    broken = picture(with_normals(np.full_like(sphere(12).normals, value)), device, spp=8)
    np.testing.assert_array_equal(broken, picture(with_normals(None), device, spp=8))


def test_a_light_shines_on_the_side_of_its_normals(device):
    upward = lamp((0, 2, 0)).triangles[:, ::-1]
    by_normals = replace(lamp((0, 2, 0)), triangles=upward, normals=[(0, 0, 1)] * 4)
    a, b = (Scene([floor(), each], camera((0, 1, 5))) for each in (by_normals, lamp((0, 2, 0))))
    assert_same_light(picture(a, device), picture(b, device))


def test_opaque_materials_have_two_sides(device):
    back = quad(material=Kiss(), to_world=FACE_DOWN @ scale(4))
    a, b = (Scene([each, lamp((0, 2, 0))], camera((0, 1, 5))) for each in (back, floor(Kiss())))
    assert_same_light(picture(a, device), picture(b, device))


def test_a_hidden_light_is_hidden_from_the_camera_only(device):
    view = camera((0, 5, 0), fov=5, size=(4, 4))
    key = lamp((0, 3, 0), size=0.1, visible=False)
    shade = lamp((0, 1, 0), (0, 0, 1), 2, visible=False)
    rgb = picture(Scene([floor(), key, shade], view, max_depth=1), device)
    assert not rgb[..., :2].any()
    assert (rgb[..., 2] > 0.1).all()


@pytest.mark.parametrize("visible", [False, True])
def test_a_light_of_no_power_is_not_there(device, visible):
    scene = still_life()
    dark = replace(scene, objects=[*scene.objects, lamp((0, 2.2, 1), 0, 2, visible=visible)])
    np.testing.assert_array_equal(picture(dark, device, spp=8), picture(scene, device, spp=8))


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        ([], "no light"),
        ([floor()], "no light"),
        ([Mesh(np.zeros((3, 3)), [[0, 1, 2]], light=AreaLight())], "no light"),
        ([lamp((0, 9, 20))], "nothing is in the camera's view"),
    ],
)
def test_a_black_picture_comes_with_its_reason(device, objects, reason):
    with pytest.warns(SceneWarning, match=reason):
        assert not picture(Scene(objects, camera((0, 3, 6)), environment=None), device, spp=1).any()


def test_paths_end_in_a_room_that_absorbs_nothing(device):
    scene = Scene([cube(material=Diffuse(1)), lamp((0, 9, 0))], camera((0, 0, 0.5), size=(8, 8)))
    with pytest.warns(SceneWarning, match="no light reaches"):
        picture(scene, device, spp=2)


def test_a_coarse_sphere_has_a_smooth_shadow_edge(device):
    def lit_from_the_side(ball):
        scene = Scene([ball], camera((0, 0, 8), fov=12, size=(48, 48)), [SunLight((-1, -0.4, 0))])
        return picture(scene, device, spp=16)[..., 0]

    coarse = lit_from_the_side(sphere(6))
    exact = lit_from_the_side(Sphere())
    middle = np.s_[12:36, 12:36]
    assert np.abs(coarse - exact)[middle].max() < 0.04 * exact.max()


@pytest.mark.parametrize(
    "diagonal", [[[2, 1, 0], [3, 2, 0]], [[3, 2, 1], [3, 1, 0]]], ids=["same", "other"]
)
@pytest.mark.parametrize("side", [1, -1])
def test_coincident_faces_each_show_their_own_side(device, diagonal, side):
    tilt = rotate((1, 2, 3), 25)
    front = quad(material=Diffuse((1, 0, 0)), to_world=tilt)
    back = replace(front, triangles=diagonal, material=Diffuse((0, 0, 1)))
    scene = Scene([front, back], camera((0, 0, 5 * side), fov=10), environment=Environment(1))
    rgb = picture(scene, device, spp=4)
    np.testing.assert_allclose(rgb - (np.eye(3)[1 - side]), 0, atol=1e-5)


def test_instances_look_like_copies(device, monkeypatch):
    ball = sphere(8, material=Kiss((0.8, 0.3, 0.2), metallic=1, anisotropy=0.8))
    places = [
        translate((-1.5, 0.7, 0)) @ rotate((1, 1, 0), 50) @ scale((0.4, 0.7, 0.6)),
        translate((1.5, 0.5, 0)) @ scale(0.5),
        translate((0, 0.5, 1)) @ rotate((0, 0, 1), 70) @ scale((-0.5, 0.5, 0.5)),
        translate((0, 1, -1)) @ scale(-1),
    ]
    objects = [floor(), lamp((0, 4, 1), 20, 1), *map(ball.moved, places)]
    objects[-1] = replace(objects[-1], material=Diffuse((0.1, 0.2, 0.9)))
    scene = Scene(objects, camera((0, 3, 7), (0, 0.5, 0)))
    copies = picture(scene, device, spp=128)
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    assert len(pack_scene(scene).prototypes) == 2
    assert_same_light(picture(scene, device, spp=128), copies)


def test_neighbours_that_differ_in_winding_keep_their_own_materials():
    left = quad(material=Diffuse((1, 0, 0)), to_world=translate((-1, 0, 0)))
    right = replace(left, triangles=left.triangles[:, ::-1], material=Diffuse((0, 1, 0)))
    scene = Scene(
        [left, right.moved(translate((2, 0, 0)))], camera((0, 0, 3)), environment=Environment(1)
    )
    np.testing.assert_allclose(picture(scene, spp=4).mean(axis=(0, 1)), (0.5, 0.5, 0), atol=1e-5)


@pytest.mark.parametrize("order", [1, -1])
def test_a_hidden_light_shines_though_a_panel_backs_it(order):
    light = lamp((0, 1, 0), visible=False)
    panel = replace(light, triangles=light.triangles[:, ::-1], light=AreaLight(1, visible=False))
    a, b = (
        Scene([floor(), *rest], camera((0, 0.5, 3))) for rest in ([light, panel][::order], [light])
    )
    assert_same_light(picture(a), picture(b))


def test_no_light_leaks_past_a_shell_that_hugs_a_coarse_sphere(device):
    shell = sphere(4, material=Diffuse(0), to_world=scale(1.01))
    view = camera((0, 1.005, 0), (0.7, 0.7, 0), fov=30)
    scene = Scene([sphere(4, material=Diffuse(1)), shell], view, environment=Environment(1))
    with pytest.warns(SceneWarning, match="no light reaches"):
        picture(scene, device)


@pytest.mark.parametrize("order", [1, -1])
def test_glass_on_a_floor_and_a_decal_on_it_leave_no_hole(order):
    glass = cube(material=Glass(), to_world=translate((-1.5, 1, 0)))
    decal = floor(Diffuse(opacity=0), 1).moved(translate((1.5, 0, 0)))
    beneath = floor().moved(translate((0, -1, 0)))
    objects = [floor(Diffuse(0)), glass, decal, replace(beneath, light=AreaLight())][::order]
    with pytest.warns(SceneWarning, match="no light reaches"):
        picture(Scene(objects, camera((0, 7, 1))), spp=4)


def test_glass_blocks_that_share_a_face_lose_no_light():
    blocks = [cube(material=Glass(), to_world=translate((0, 0, z))) for z in (0, -2)]
    scene = Scene(blocks, camera((0.3, 0.2, 5), fov=10), environment=Environment(1))
    assert picture(scene).mean() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("side", [1, -1])
def test_instanced_sheets_show_each_side(monkeypatch, side):
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    front = quad(material=Diffuse((1, 0, 0)))
    back = replace(front, triangles=front.triangles[:, ::-1], material=Diffuse((0, 0, 1)))
    places = rotate((1, 2, 3), 25), translate((0, 1e3, 0))
    sheets = [each.moved(place) for each in (front, back) for place in places]
    rgb = picture(
        Scene(sheets, camera((0, 0, 5 * side), fov=10), environment=Environment(1)), spp=4
    )
    np.testing.assert_allclose(rgb.mean(axis=(0, 1)), np.eye(3)[1 - side], atol=1e-3)
