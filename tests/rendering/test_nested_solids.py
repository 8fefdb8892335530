"""Solids in and across one another: their indices, their colours, and what starts inside them."""

import numpy as np
import pytest

from sunlit import Camera, Environment, Glass, PointLight, Scene, Sphere, Unlit, look_at, translate
from support.caustics import DARK_FLOOR, clear, from_above, on_the_cpu
from support.glassware import block, flipped, part
from support.optics import reflectance, through_faces
from support.scenes import floor, joined, picture
from tools.shapes import cube

SCREEN = floor(Unlit(1), 1).moved(translate((0, -10, 0)))
AMBER = np.array([0.9, 0.45, 0.08])


def tinted(ior, color=AMBER):
    return clear(ior, attenuation_color=color, attenuation_distance=1)


def slab(thickness, material, width=2, y=0, **fields):
    return block((width, thickness / 2, width), (0, y, 0), material, **fields)


def seen_through(objects, device, height=3):
    """A white screen far behind the objects, in the dark. Bent rays miss it."""
    scene = Scene([*objects, SCREEN], from_above(height, 0.4), environment=None)
    return picture(scene, device, spp=256).mean(axis=(0, 1), dtype=float)


@pytest.mark.parametrize(("outer", "inner"), [(1.5, 1.5), (1.33, 2.4), (2.0, 1.0), (1.33, 1.31)])
def test_a_boundary_goes_by_the_indices_on_both_sides(device, outer, inner):
    found = seen_through([slab(1, clear(outer)), slab(0.5, clear(inner), 1.5)], device)
    expected = through_faces(*[reflectance(outer), reflectance(inner / outer)] * 2)
    np.testing.assert_allclose(found, expected, rtol=0.004)


@on_the_cpu
def test_solids_nest_eight_deep(device):
    indices = [1.3, 1.8, 1.1, 2.2, 1.4, 1.0, 1.7, 1.2]
    slabs = [slab(2 - depth / 5, clear(ior), 3 - depth / 5) for depth, ior in enumerate(indices)]
    steps = np.divide(indices, [1, *indices[:-1]])
    expected = through_faces(*reflectance(steps), *reflectance(steps))
    np.testing.assert_allclose(seen_through(slabs[::-1], device), expected, rtol=0.01)


@on_the_cpu
def test_solids_that_touch_have_one_boundary(device):
    found = seen_through([slab(1, clear(1.5), y=0.5), slab(1, clear(2), y=-0.5)], device)
    expected = through_faces(*reflectance(np.array([1.5, 2 / 1.5, 2])))
    np.testing.assert_allclose(found, expected, rtol=0.004)


@pytest.mark.parametrize("ior", [1.1, 1.6])
def test_a_ball_of_water_does_not_show_in_water(device, ior):
    water = [slab(2, clear(ior)), Sphere((0.1, 0, 0), 0.5, clear(ior))]
    expected = through_faces(reflectance(ior), reflectance(ior))
    np.testing.assert_allclose(seen_through(water, device), expected, rtol=0.004)


@pytest.mark.parametrize("overlap", [0, 0.001, 0.04])
def test_a_drink_keeps_its_colour_and_its_glass_keeps_its_walls(device, overlap):
    jar = joined(block(0.6, material=clear()), block(0.5, inward=True))
    drinks = (block(0.5 + overlap, material=tinted(1.33, each)) for each in (AMBER, 1))
    amber, plain = (seen_through([jar, each], device) for each in drinks)
    np.testing.assert_allclose(amber / plain, AMBER, rtol=0.015)


@pytest.mark.parametrize(("priority", "length"), [(0, 0.6), (1, 1.0), (-1, 0.6)])
def test_the_smaller_solid_fills_an_overlap_unless_the_other_has_priority(device, priority, length):
    ink = slab(1, tinted(1), priority=priority)
    found = seen_through([ink, slab(0.8, clear(1), 1, y=0.5)], device)
    np.testing.assert_allclose(found, AMBER**length, rtol=0.02)


@on_the_cpu
def test_relative_glass_keeps_its_own_ratio(device):
    bubble = slab(0.5, Glass(1 / 1.5, relative=True), 1.5)
    found = seen_through([slab(1, clear(2)), bubble], device)
    expected = through_faces(*[reflectance(2), reflectance(1.5)] * 2)
    np.testing.assert_allclose(found, expected, rtol=0.004)


@pytest.mark.parametrize("integrator", ["auto", "path_mis"])
@pytest.mark.parametrize("distance", [0.6, 1.7])
def test_light_is_absorbed_on_its_way_from_a_lamp_inside(device, integrator, distance):
    lamp = PointLight((0, distance, 0))
    ink = slab(2 * distance + 1, tinted(1), 3)
    pictures = (
        picture(Scene(each, from_above(9, 0.02), [lamp]), device, integrator=integrator)
        for each in ([DARK_FLOOR, ink], [DARK_FLOOR])
    )
    dimmed, bare = (each.mean(axis=(0, 1)) for each in pictures)
    np.testing.assert_allclose(dimmed / bare, AMBER ** (2 * distance + 0.5), rtol=0.01)


@pytest.mark.parametrize("height", [0.3, 1.9])
def test_a_camera_may_start_inside_several_solids(device, height):
    card = SCREEN.moved(translate((0, 10, 0)))
    water = [slab(8, tinted(1.33, 0.1), 4), slab(4, tinted(1.5), 3)]
    found = picture(Scene([card, *water], from_above(height, 0.4), [], None), device).mean(
        axis=(0, 1)
    )
    np.testing.assert_allclose(found, AMBER**height, rtol=0.002)


@on_the_cpu
def test_a_camera_may_be_half_under_water(device):
    wall = block((5, 5, 0.1), (0, 0, -2.1), Unlit(1))
    view = Camera(look_at((0, 0, 0), (0, 0, -1)), ortho_width=1, width=8, height=8)
    rgb = picture(Scene([wall, slab(4, tinted(1.33), 4, y=-2)], view, [], None), device)
    np.testing.assert_allclose(rgb[:2], 1, rtol=0.002)
    np.testing.assert_allclose(rgb[6:].mean(axis=(0, 1)), AMBER**2, rtol=0.002)


@pytest.mark.parametrize("faces", [[4], [0, 4, 10], [1, 2, 3, 7, 8]])
@on_the_cpu
def test_a_solid_with_flipped_faces_looks_the_same(device, faces):
    whole = block(0.5, material=tinted(1.5))
    view = Camera(look_at((2, 3, 4), (0, 0, 0)), 20, 16, 16)
    pictures = (
        picture(Scene([each], view, environment=Environment(1)), device, spp=256)
        for each in (whole, flipped(whole, faces))
    )
    np.testing.assert_allclose(*(each.mean(axis=(0, 1)) for each in pictures), rtol=0.005)


@on_the_cpu
def test_a_path_that_leaves_by_a_hole_forgets_the_solid(device):
    bottomless = ~(cube().positions[cube().triangles][..., 1] == -1).all(axis=1)
    ink = part(block(0.5, material=tinted(1)), bottomless)
    np.testing.assert_allclose(seen_through([ink], device), AMBER, rtol=0.01)


@on_the_cpu
def test_an_open_sheet_absorbs_nothing(device):
    np.testing.assert_allclose(seen_through([floor(tinted(1), 2)], device), 1, rtol=0.002)
