"""Faces that lie on one another: in any order, at any scale, and across any gap."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import sunlit
from sunlit import (
    AreaLight,
    BoxFilter,
    Camera,
    Diffuse,
    Environment,
    Glass,
    Mesh,
    Polyhedron,
    Principled,
    Scene,
    Sphere,
    SunLight,
    Unlit,
    look_at,
    rotate,
    scale,
    translate,
)
from sunlit.kernels.geometry.records import COINCIDENT
from sunlit.pack.world import pack_scene
from support.scenes import camera, floor, joined, lamp, picture
from tools.shapes import cube, quad, sphere, surface

SKY = Environment(1)
RED, GREEN, BLUE = map(tuple, np.eye(3))

placements = st.builds(
    lambda size, angle, far: (
        translate((far * size, 0, -far * size)) @ rotate((1, 2, 3), angle) @ scale(size)
    ),
    size=st.sampled_from([1, 1e-4, 0.03, 700, 1e5]),
    angle=st.sampled_from([0, 1e-5, 25, 77]),
    far=st.sampled_from([0, 1000]),
)
gaps = st.sampled_from([0, 0, 1e-9, 1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-3])
sides = st.sampled_from([1, -1])


def sheet(material, size=1.0, cuts=1, way=1, height=0.0, **fields):
    """A square in the plane z = `height`, whose front is toward `way`."""

    def point(u, v):
        return np.stack([2 * u - 1, 2 * v - 1, 0 * u], -1), np.zeros((len(u), 3))

    flat = surface(point, cuts, cuts)
    to_world = translate((0, 0, height)) @ rotate((0, 0, 1), 20 * cuts) @ scale(size)
    return Mesh(
        flat.positions, flat.triangles[:, ::way], material=material, to_world=to_world, **fields
    )


def seen(objects, device, place=None, eye=(1, 0.5, 4), lights=(), sky=SKY, **settings):
    """The mean colour around the origin, with everything moved to `place`."""
    place = np.eye(4) if place is None else place
    size = np.linalg.norm(place[:3, 0])
    view = Camera(
        place @ look_at(eye, (0, 0, 0)),
        width=8,
        height=8,
        ortho_width=0.2 * size,
        filter=BoxFilter(),
    )
    objects = [each.moved(place) if isinstance(each, Mesh) else each for each in objects]
    scene = Scene(objects, view, lights, sky)
    return picture(scene, device, **{"spp": 64} | settings).mean(axis=(0, 1))


@st.composite
def veils(draw, one_sided=False):
    """Black, half-clear sheets, with their opacities and the sides that they face."""
    gap = draw(gaps)
    found = []
    for height in draw(st.permutations(range(draw(st.integers(2, 4))))):
        opacity = draw(st.sampled_from([0, 0.25, 0.5]))
        material = Diffuse(0, opacity=opacity, one_sided=one_sided and draw(st.booleans()))
        way = draw(sides)
        size = draw(st.sampled_from([1, 1, 0.5, 3]))
        found.append(
            (sheet(material, size, draw(st.sampled_from([1, 2, 7])), way, gap * height), way)
        )
    return found


def bystanders():
    """Far to the side. They give every example of a test the same kernel."""
    odd = sheet(Diffuse(opacity=0.5, one_sided=True), cuts=6).moved(translate((0, 9, 0)))
    return [odd, odd]


@settings(max_examples=200, phases=[Phase.generate])
@given(veils(one_sided=True), placements, sides)
def test_the_camera_meets_each_face_once(device, veils, place, side):
    counted = [mesh for mesh, way in veils if way == side or not mesh.material.one_sided]
    expected = np.prod([1 - mesh.material.opacity for mesh in counted])
    objects = [*(mesh for mesh, _ in veils), *bystanders()]
    found = seen(objects, device, place, (1, 0.5, 4 * side))
    np.testing.assert_allclose(found, expected, atol=0.005)


@settings(max_examples=100, phases=[Phase.generate])
@given(veils(), placements)
def test_a_shadow_ray_meets_each_face_once(device, veils, place):
    overhead = [mesh.moved(translate((0, 0, 5))) for mesh, _ in veils]
    sun = SunLight(place[:3, :3] @ (0, 0, -1), np.pi)
    objects = [sheet(Diffuse(1)), *overhead, *bystanders()]
    found = seen(objects, device, place, lights=[sun], sky=None, max_depth=1, spp=4)
    np.testing.assert_allclose(
        found, np.prod([1 - mesh.material.opacity for mesh, _ in veils]), rtol=0.005
    )


@settings(max_examples=100, phases=[Phase.generate])
@given(st.data(), placements, sides, st.sampled_from([1, 0.3, 40]), st.sampled_from([1, 2, 7]))
def test_the_face_toward_the_ray_shows(device, data, place, side, size, cuts):
    front = sheet(Diffuse(RED))
    back = sheet(Diffuse(BLUE, one_sided=data.draw(st.booleans())), size, cuts, -1)
    objects = data.draw(st.permutations([front, back, sheet(Diffuse(GREEN, opacity=0), 0.5)]))
    found = seen([*objects, *bystanders()], device, place, (1, 0.5, 4 * side), spp=4)
    np.testing.assert_allclose(found, RED if side > 0 else BLUE, atol=0.005)


@settings(max_examples=100, phases=[Phase.generate])
@given(st.data(), placements, gaps, st.sampled_from([1, 0.999]), st.sampled_from([2, 1000]))
def test_a_rug_lies_on_its_floor(device, data, place, gap, opacity, size):
    ground = sheet(Diffuse(RED, opacity=opacity), size)
    rug = sheet(Diffuse(BLUE), 0.5, 2, height=gap)
    objects = [*data.draw(st.permutations([ground, rug])), *bystanders()]
    np.testing.assert_allclose(seen(objects, device, place, spp=4), BLUE, atol=0.005)
    np.testing.assert_allclose(seen(objects, device, place, (1, 0.5, -4), spp=4), RED, atol=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_a_decal_lies_on_a_floor_of_smaller_tiles(order):
    tiles = [
        sheet(Diffuse(RED), 0.5).moved(translate((x, y, 0))) for x in (-3, 0, 3) for y in (-3, 0, 3)
    ]
    decal = sheet(Diffuse(BLUE, opacity=0.999))
    found = seen([*[*tiles, decal][::order], *bystanders()], "cpu")
    np.testing.assert_allclose(found, BLUE, atol=0.005)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("opacity", [1, 0.999])
def test_a_label_shows_though_much_else_has_its_material(order, opacity):
    paper = Diffuse(BLUE, opacity=opacity)
    objects = [sheet(paper, 0.5), sheet(Diffuse(RED)), sheet(paper, 9, height=-1)]
    np.testing.assert_allclose(seen([*objects[::order], *bystanders()], "cpu"), BLUE, atol=0.005)


def row_of(count, size, materials, step=3):
    return [
        sheet(materials(i), size).moved(translate((step * (i - count // 2), 0, 0)))
        for i in range(count)
    ]


def own_red(number):
    return Diffuse(RED, name=f"wall {number}")


@settings(max_examples=40, phases=[Phase.generate])
@given(st.data(), placements, st.sampled_from([2, 9, 30]), st.booleans(), st.booleans())
def test_the_windows_of_many_houses_show(data, place, count, is_one_mesh, has_frames):
    windows = row_of(count, 0.7, lambda _: Diffuse(BLUE))
    if is_one_mesh:
        windows = [joined(*windows, material=Diffuse(BLUE))]
    frames = [joined(*row_of(count, 0.9, own_red), material=Diffuse(GREEN))] * has_frames
    objects = data.draw(st.permutations([*row_of(count, 1, own_red), *windows, *frames]))
    np.testing.assert_allclose(
        seen([*objects, *bystanders()], "cpu", place, spp=4), BLUE, atol=0.005
    )


@pytest.mark.parametrize("way", [1, -1])
def test_one_mesh_of_lamps_shines_from_many_panels(device, way):
    lamps = joined(
        *row_of(20, 0.5, own_red), material=Diffuse(0), light=AreaLight(BLUE, two_sided=True)
    )
    objects = [replace(lamps, triangles=lamps.triangles[:, ::way]), *row_of(20, 1, own_red)]
    np.testing.assert_allclose(seen([*objects, *bystanders()], device, sky=None), BLUE, atol=0.005)


def tiles(materials, gap=0.0):
    return [
        sheet(materials(i), 0.25 - gap).moved(
            rotate((0, 0, 1), 20) @ translate((x, y, 0)) @ rotate((0, 0, 1), -20)
        )
        for i, (x, y) in enumerate(np.mgrid[-2:2.1:0.5, -2:2.1:0.5].reshape(2, -1).T)
    ]


BENEATH = {
    "tiles that all differ": tiles(own_red),
    "like tiles with gaps": tiles(lambda _: Diffuse(RED), 0.02),
    "one mesh of tiles with gaps": [joined(*tiles(own_red, 0.02), material=Diffuse(RED))],
    "a floor": [sheet(Diffuse(RED), 2)],
    "a pane": [sheet(Principled(RED, roughness=0, transmission=1, thin_walled=True), 1.1)],
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", BENEATH)
def test_a_rug_lies_on_any_floor(name, order):
    objects = [sheet(Diffuse(BLUE)), *BENEATH[name], *bystanders()]
    np.testing.assert_allclose(seen(objects[::order], "cpu"), BLUE, atol=0.005)


@pytest.mark.parametrize("name", BENEATH)
def test_a_solid_inlay_shows_in_a_rug_and_brings_up_no_tile(name):
    flat = translate((0, 0, -0.001)) @ scale((0.12, 0.12, 0.001))
    objects = [cube(material=Diffuse(GREEN), to_world=flat), sheet(Diffuse(BLUE))]
    objects += [*BENEATH[name], *bystanders()]
    beside = [each.moved(translate((-0.36, 0, 0))) for each in objects]
    np.testing.assert_allclose(seen(beside, "cpu"), BLUE, atol=0.005)
    red, green, _ = seen(objects, "cpu")
    assert red < 0.005
    # Among tiles that all differ, nothing tells an inlay from one more tile.
    assert green > 0.995 or name == "tiles that all differ"


@pytest.mark.parametrize("order", [1, -1])
def test_a_mosaic_lies_on_the_backing_that_it_covers(order):
    mosaic = tiles(lambda i: Diffuse(BLUE, name=str(i)))
    objects = [sheet(Diffuse(RED), 2.25), *mosaic, *bystanders()]
    np.testing.assert_allclose(seen(objects[::order], "cpu"), BLUE, atol=0.005)


@pytest.mark.parametrize("order", [1, -1])
def test_a_filter_tints_the_lamp_that_it_covers(order):
    gel = sheet(Principled(BLUE, roughness=0, ior=1, transmission=1, thin_walled=True))
    objects = [sheet(Diffuse(0), light=AreaLight(1)), gel][::order]
    np.testing.assert_allclose(seen(objects, "cpu", sky=None), BLUE, atol=0.005)


def test_an_instance_is_no_larger_for_being_stretched_along_its_normal(monkeypatch):
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    ground = sheet(Diffuse(RED), cuts=3)
    decal = replace(ground, material=Diffuse(BLUE)).moved(scale((0.9, 0.9, 50)))
    assert pack_scene(Scene([decal, ground])).prototypes
    np.testing.assert_allclose(seen([decal, ground], "cpu"), BLUE, atol=0.005)


@pytest.mark.parametrize("way", [1, -1])
def test_a_shadow_catcher_lies_under_everything(way):
    objects = [sheet(Diffuse(BLUE), way=way), sheet(sunlit.ShadowCatcher())]
    np.testing.assert_allclose(seen(objects, "cpu"), BLUE, atol=0.005)


def test_strips_that_only_cross_are_found():
    strip = Mesh(
        [(-9, -0.3, 0), (9, -0.3, 0), (9, 0.9, 0)], [(0, 1, 2)], material=Diffuse(0, opacity=0.5)
    )
    objects = [strip, strip.moved(rotate((0, 0, 1), 90)), *bystanders()]
    np.testing.assert_allclose(seen(objects, "cpu"), 0.25, atol=0.005)


def ceiling(material=Diffuse(0), size=2, **fields):
    return replace(lamp((0, 2, 0), size=size), material=material, **{"light": None} | fields)


def reversed_(mesh):
    return replace(mesh, triangles=mesh.triangles[:, ::-1])


LAMP = lamp((0, 2, 0), size=1)
BESIDE_A_LAMP = {
    "a ceiling": (ceiling(), 1),
    "a ceiling that faces up": (reversed_(ceiling()), 1),
    "a backing of its size": (ceiling(size=1), 1),
    "a backing a little smaller": (ceiling(size=0.9), 1),
    "its double": (LAMP, 1),
    "a veil": (ceiling(Diffuse(0, opacity=0.25), 1), 0.75),
    "a veil behind": (reversed_(ceiling(Diffuse(0, opacity=0.25), 1)), 1),
    "a sticker": (ceiling(size=0.5), None),
}


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
@pytest.mark.parametrize("name", BESIDE_A_LAMP)
def test_light_sampling_agrees_with_the_stack(device, name, integrator):
    other, share = BESIDE_A_LAMP[name]

    def brightness(*objects):
        place = rotate((1, 2, 3), 25)
        objects = [floor(), *objects, *bystanders()]
        return seen(objects, device, place, (0, 1, 1), sky=None, spp=2048, integrator=integrator)

    expected = brightness(LAMP) * share if share else brightness(LAMP) - brightness(lamp((0, 2, 0)))
    np.testing.assert_allclose(brightness(LAMP, other), expected, rtol=0.005)
    np.testing.assert_allclose(brightness(other, LAMP), expected, rtol=0.005)


TWO_SIDED = replace(LAMP, light=replace(LAMP.light, two_sided=True))
IN_A_CEILING = {
    "facing down, in one that faces down": [TWO_SIDED, ceiling()],
    "facing up, in one that faces down": [reversed_(TWO_SIDED), ceiling()],
    "facing up, in one that faces up": [reversed_(TWO_SIDED), reversed_(ceiling())],
    "facing up, on its double": [reversed_(TWO_SIDED)] * 2,
    "one of many": [LAMP, ceiling(size=1.1), *(LAMP.moved(translate((0, -y, 0))) for y in (5, 6))],
}


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
@pytest.mark.parametrize("name", IN_A_CEILING)
def test_a_flush_lamp_shines(device, name, integrator):
    def brightness(objects):
        place = rotate((1, 2, 3), 25)
        objects = [floor(), *objects, *bystanders()]
        return seen(objects, device, place, (0, 1, 1), sky=None, spp=2048, integrator=integrator)

    expected = brightness([LAMP])
    for order in 1, -1:
        np.testing.assert_allclose(brightness(IN_A_CEILING[name][::order]), expected, rtol=0.005)


def test_a_two_sided_lamp_does_not_shine_through_a_back_of_its_size():
    sign = [sheet(Diffuse(0), light=AreaLight(RED, two_sided=True)), sheet(Diffuse(BLUE), way=-1)]
    np.testing.assert_allclose(seen([*sign, *bystanders()], "cpu"), RED, atol=0.005)
    behind = seen([*sign, *bystanders()], "cpu", eye=(1, 0.5, -4))
    np.testing.assert_allclose(behind, BLUE, atol=0.005)


@pytest.mark.parametrize("screen", [sheet(Diffuse(0), light=AreaLight(1)), sheet(Unlit(1))])
@pytest.mark.parametrize("gap", [0, 1e-7, 1e-3])
def test_a_screen_keeps_its_brightness_under_cover_glass(screen, gap):
    cover = cube(material=Glass(1.5), to_world=translate((0, 0, 0.1 + gap)) @ scale((2, 2, 0.1)))
    body = sheet(Diffuse(0), 3)
    found = seen([body, screen, cover], "cpu", eye=(0, 0, 4), sky=None, spp=256)
    np.testing.assert_allclose(found, 0.96 / 1.04, rtol=0.005)


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
def test_a_lamp_lights_the_veil_that_lies_on_it(integrator):
    glow = sheet(Diffuse(1), light=AreaLight(1))
    veil = sheet(Diffuse(1, opacity=0.5), 0.9)
    # All light that the veil sends back comes out again.
    found = seen([glow, veil, *bystanders()], "cpu", sky=None, spp=1024, integrator=integrator)
    np.testing.assert_allclose(found, 1, rtol=0.01)


GLASS = {
    "blocks": [cube(material=Glass(), to_world=translate((0, 0, z))) for z in (-1, -3)],
    "a block on a white wall": [
        cube(material=Glass(), to_world=translate((0, 0, -1))),
        sheet(Diffuse(1), 5, height=-2),
    ],
    "a block behind a white wall": [
        cube(material=Glass(), to_world=translate((0, 0, -1))),
        sheet(Diffuse(1), 5, way=-1),
    ],
    "a pane of no thickness": [sheet(Glass()), sheet(Glass(), way=-1)],
}


@pytest.mark.parametrize("name", GLASS)
@pytest.mark.parametrize("order", [1, -1])
def test_glass_in_contact_neither_gains_nor_loses_light(device, name, order):
    found = seen(GLASS[name][::order], device, rotate((1, 2, 3), 25), spp=1024)
    np.testing.assert_allclose(found, 1, atol=0.01)


def test_glass_on_a_wall_opens_no_hole_in_it(device):
    block = cube(material=Glass(), to_world=translate((0, 0, -1)))
    for way in 1, -1:
        found = seen([block, sheet(Diffuse(0), 5, way=way)], device)
        assert found.max() < 0.05  # What the glass reflects, if it is in front.


def test_solids_that_touch_each_absorb_along_their_own_length():
    def block(color, z):
        material = Principled(
            1, roughness=0, ior=1, transmission=1, attenuation_color=color, attenuation_distance=2
        )
        return cube(material=material, to_world=translate((0, 0, z)))

    found = seen(
        [block((0.5, 1, 0.8), -1), block((1, 0.25, 0.5), -3)], "cpu", eye=(0, 0, 4), spp=1024
    )
    np.testing.assert_allclose(found, (0.5, 0.25, 0.4), rtol=0.01)


def test_exact_shapes_stack_too(device):
    veil = Diffuse(0, opacity=0.5)
    ball = Sphere((0, 0, -1), 1, veil)
    slab = Polyhedron([(0, 0, 1, 0), (0, 0, -1, -1)], veil)
    below = Polyhedron([(0, 0, 1, 1)], veil)
    np.testing.assert_allclose(seen([ball, ball], device), 1 / 16, atol=0.005)
    np.testing.assert_allclose(seen([slab, sheet(veil)], device), 1 / 8, atol=0.005)
    np.testing.assert_allclose(seen([slab, below], device), 1 / 8, atol=0.005)


@pytest.mark.parametrize("side", [1, -1])
def test_instances_stack_within_themselves_and_with_others(device, monkeypatch, side):
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 0)
    veil = sheet(Diffuse(0, opacity=0.5), cuts=3)
    doubled = replace(veil, triangles=np.concatenate([veil.triangles, veil.triangles[:, ::-1]]))
    elsewhere = translate((0, 30, 0))
    cases = {
        4: [doubled, doubled.moved(elsewhere)],
        8: [veil, veil.moved(rotate((0, 0, 1), 50) @ scale(2)), sheet(veil.material)],
        16: [doubled, doubled.moved(scale(0.7))],
    }
    for inverse, objects in cases.items():
        assert pack_scene(Scene(objects)).prototypes
        found = seen(objects, device, rotate((1, 2, 3), 25), (1, 0.5, 4 * side))
        np.testing.assert_allclose(found, 1 / inverse, atol=0.005)


def test_a_hidden_lamp_in_a_wall_leaves_the_wall_in_view():
    objects = [sheet(Unlit(RED), 2), sheet(Diffuse(0), light=AreaLight(BLUE, visible=False))]
    np.testing.assert_allclose(seen(objects, "cpu", sky=None), RED)


def test_the_passes_report_the_face_that_shows():
    objects = [sheet(Diffuse(), 9), sheet(Diffuse(0.1), 5, way=-1), sheet(Diffuse(0.2), 2)]
    scene = Scene(objects, camera((0, 0, 5), fov=10, size=(8, 8)), environment=SKY)
    passes = sunlit.render(scene, spp=1, passes="id,depth").passes
    assert (passes["id.object"] == 3).all()
    np.testing.assert_allclose(passes["depth"], 5, rtol=1e-6)


def test_no_vertex_is_moved():
    objects = [cube(material=Glass()), quad(material=Diffuse(opacity=0.5))]
    packed = pack_scene(Scene(objects))
    stored = packed.world.geometry.vertices.array["position"] + packed.origin
    assert {*map(tuple, stored)} == {tuple(each) for mesh in objects for each in mesh.positions}


@given(placements)
@settings(max_examples=20)
def test_a_scene_whose_faces_only_abut_or_cross_does_not_pay(place):
    objects = [sphere(16), sheet(Diffuse(), 5, 9, height=0.3), cube(to_world=translate((2, 0, 0)))]
    assert COINCIDENT not in pack_scene(Scene([each.moved(place) for each in objects])).flags
